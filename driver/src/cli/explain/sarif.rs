//! The ranked findings as SARIF 2.1.0, for editors and code review.

use std::io::{self, Write};
use std::path::{Component, Path};

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::rank::{Group, Ranking, Spot};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// Paths below the current folder are relative to this name, as code review expects.
const ROOT: &str = "SRCROOT";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A message takes brackets for a link, and braces for a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}") })
}

fn uri(path: &Path) -> String {
    percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED).to_string()
}

fn location(root: &Path, spot: &Spot) -> Value {
    let mut path = std::path::PathBuf::new();
    for part in root.join(&spot.path).components() {
        if part == Component::ParentDir { _ = path.pop() } else { path.push(part) }
    }
    let artifact = match path.strip_prefix(root) {
        Ok(relative) => json!({ "uri": uri(relative), "uriBaseId": ROOT }),
        Err(_) => json!({ "uri": format!("file://{}", uri(&path)) }),
    };
    let mut physical = json!({ "artifactLocation": artifact });
    if spot.place.line > 0 {
        physical["region"] = json!({ "startLine": spot.place.line });
        spot.wide_column.into_iter().for_each(|column| physical["region"]["startColumn"] = column.into());
    }
    json!({ "physicalLocation": physical, "logicalLocations": [{ "fullyQualifiedName": spot.function, "kind": "function" }] })
}

fn result(ranking: &Ranking, root: &Path, group: &Group, rule: usize) -> Value {
    let mut text = format!("{} of memory accesses: {}.", ranking.amount(group.cost), group.title());
    for cure in &group.cures {
        text += &format!(" To remove {}, {}. You promise: {}.", ranking.amount(cure.saving), cure.advice, cure.promise);
    }
    let related = group.accesses.iter().zip(1..).map(|(access, id)| {
        let (mut related, object) = (location(root, &access.at), access.object.as_deref().unwrap_or("memory"));
        related["id"] = json!(id);
        related["message"] = message(&format!("This {} of {object} is {}.", access.kind, ranking.amount(access.cost)));
        related
    });
    json!({
        "ruleId": group.cause,
        "ruleIndex": rule,
        "level": if group.cures.is_empty() { "note" } else { "warning" },
        "rank": (100.0 * group.cost / ranking.total).min(100.0),
        "message": message(&text),
        "locations": [location(root, &group.at)],
        "relatedLocations": related.collect::<Vec<_>>(),
        // It has no line number, so a finding keeps its identity when the lines above it change.
        "partialFingerprints": { "functionAndLine/v1": format!("{}: {}", group.at.function, group.at.quote.concat()) },
        "properties": { "cost": group.cost, "profile": super::basis_name(ranking.basis) },
    })
}

pub(super) fn write(ranking: &Ranking, out: &mut dyn Write) -> io::Result<()> {
    let (root, mut rules) = (std::env::current_dir()?, IndexMap::new());
    let to_result = |group: &Group| result(ranking, &root, group, rules.insert_full(group.cause, group.description).0);
    let results: Vec<Value> = ranking.groups.iter().map(to_result).collect();
    let rule = |(id, text)| json!({ "id": id, "shortDescription": message(&format!("An access stays: {text}.")) });
    let driver = json!({ "name": "memopt", "version": env!("CARGO_PKG_VERSION"), "rules": rules.into_iter().map(rule).collect::<Vec<_>>() });
    let run = json!({
        "tool": { "driver": driver },
        "originalUriBaseIds": { ROOT: { "uri": format!("file://{}/", uri(&root).trim_end_matches('/')) } },
        "columnKind": "utf16CodeUnits",
        "results": results,
    });
    writeln!(out, "{:#}", json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}
