//! The HTML report. It is a fixed page and its data; the page's script puts the user's text only into text nodes.
//!
//! Functions are packed in chunks, each by its own thread, and a chunk is unpacked when one of its functions is opened. So
//! a large module loads at once.

mod columns;
mod listing;

use std::collections::BTreeMap;
use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use self::columns::{Columns, pack};
pub(super) use self::listing::{History, Listing, anchor};
use super::{Explained, Explanation, Survey, basis_name, json};
use crate::places::{full_name, symbol_name, without_template_arguments};

/// A larger chunk compresses better, and takes longer to unpack.
const CHUNK_ROWS: usize = 80_000;

/// A line of the list of functions.
#[derive(Serialize)]
struct Entry {
    symbol: String,
    /// The demangled name, and the same without template arguments. Each is left out where it says nothing new.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    short: Option<String>,
    removed: BTreeMap<&'static str, usize>,
    causes: BTreeMap<&'static str, usize>,
    /// The cost of its avoidable accesses.
    cost: f64,
    rows: usize,
}

#[derive(Serialize)]
pub(super) struct Chunk {
    /// The module, which tells apart static functions of one name.
    unit: String,
    functions: Vec<Entry>,
    #[serde(skip)]
    packed: Vec<String>,
}

pub(super) fn chunks(explanation: &Explanation) -> Vec<Chunk> {
    let listed: Vec<(&Explained, &Listing)> =
        explanation.functions.iter().filter_map(|it| Some((it, it.listing.as_ref()?))).collect();
    let (mut parts, mut start, mut rows) = (Vec::new(), 0, 0);
    for (end, (_, listing)) in (1..).zip(&listed) {
        rows += listing.rows();
        if rows >= CHUNK_ROWS || end == listed.len() {
            parts.push(&listed[start..end]);
            (start, rows) = (end, 0);
        }
    }
    let chunk = |part: &[(&Explained, &Listing)]| {
        let mut columns = Columns::default();
        part.iter().for_each(|(_, listing)| listing.write(&mut columns));
        let functions = part.iter().map(|&(explained, listing)| entry(explanation, explained, listing)).collect();
        Chunk { unit: explanation.sources.input.name.clone(), functions, packed: columns.pack() }
    };
    parts.into_par_iter().with_max_len(1).map(chunk).collect()
}

fn entry(Explanation { sources, profile, .. }: &Explanation, explained: &Explained, listing: &Listing) -> Entry {
    let (ctx, func, mut causes) = (sources.ctx, sources.of(explained.function).func, BTreeMap::new());
    explained.selected().for_each(|finding| *causes.entry(finding.cause.name()).or_default() += 1);
    let avoidable = explained.selected().filter(|finding| finding.cause.is_avoidable());
    let (symbol, name) = (symbol_name(ctx, explained.function), full_name(ctx, explained.function));
    Entry {
        short: Some(without_template_arguments(&name)).filter(|short| *short != name && name != symbol),
        name: (name != symbol).then_some(name),
        symbol,
        removed: listing.removed(),
        causes,
        cost: avoidable.map(|finding| profile.cost(ctx, func, finding.inst)).sum::<f64>().ceil(),
        rows: listing.rows(),
    }
}

pub(super) fn write(survey: &Survey, out: &mut dyn Write) -> io::Result<()> {
    let ranking = &survey.ranking;
    let titled = |group: &super::rank::Group| {
        let savings: Vec<_> = group.cures.iter().map(|cure| ranking.amount(cure.saving)).collect();
        json!({ "title": group.title(), "amount": ranking.amount(group.cost), "savings": savings, "group": group })
    };
    let index = json!({
        "input": survey.name,
        "pipeline": survey.pipeline,
        "profile": basis_name(ranking.basis),
        "summary": ranking.summary(),
        "total": ranking.total,
        "top": ranking.groups.iter().map(titled).collect::<Vec<_>>(),
        "causes": json::causes(&survey.totals),
        "warnings": survey.warnings,
        "chunks": survey.chunks,
    });
    // All of the user's text is in base 64, where nothing can end the script element.
    let chunks: Vec<_> = survey.chunks.iter().map(|chunk| &chunk.packed).collect();
    let data = json!({ "index": pack(index.to_string().as_bytes()), "chunks": chunks });
    let script = concat!(include_str!("data.js"), include_str!("listing.js"), include_str!("page.js"));
    write!(out, include_str!("page.html"), style = include_str!("page.css"), script = script, data = data)
}
