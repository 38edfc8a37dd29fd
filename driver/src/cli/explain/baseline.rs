//! `-explain-baseline`: fails if a hot loop reads memory more often than it did in an earlier run.
//!
//! Loops have no names that last from one build to the next, and unrolling multiplies their loads. So what is compared is
//! how often the loads in the loops of each source function run, which neither unrolling nor inlining changes.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::Survey;
use crate::cli::report::{printable, say};
use crate::cli::{Failure, error};

/// A function is hot if it has this share of all the loads in loops, and has gained if they rise by as large a share.
const SHARE: f64 = 0.01;
const LINES_SHOWN: usize = 3;

#[derive(Deserialize)]
struct Document {
    version: u32,
    /// The files of the first release have no costs.
    profile: Option<String>,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    findings: Vec<Finding>,
}

#[derive(Deserialize)]
struct Finding {
    kind: String,
    loop_depth: u32,
    at: At,
    own_at: Option<At>,
    source_function: Option<String>,
    runs: Option<f64>,
}

#[derive(Deserialize)]
struct At {
    file: String,
    line: usize,
    text: String,
}

/// The loads in the loops of one function. Lines are known by their text, since their numbers shift.
#[derive(Default)]
struct Loads {
    runs: f64,
    by_line: BTreeMap<String, (f64, String)>,
}

fn loads(functions: Vec<Function>, has_costs: bool) -> BTreeMap<String, Loads> {
    let mut all = BTreeMap::<String, Loads>::new();
    for Function { name, findings } in functions {
        for load in findings.into_iter().filter(|it| it.kind == "load" && it.loop_depth > 0) {
            let runs = load.runs.filter(|_| has_costs).unwrap_or(8f64.powi(load.loop_depth.min(16) as i32));
            let (owner, at) =
                (load.source_function.filter(|_| has_costs), load.own_at.filter(|_| has_costs).unwrap_or(load.at));
            let loads = all.entry(owner.unwrap_or_else(|| name.clone())).or_default();
            loads.runs += runs;
            loads.by_line.entry(at.text.trim().into()).or_insert((0.0, format!("{}:{}", at.file, at.line))).0 += runs;
        }
    }
    all
}

/// What to say of each function that has gained loads.
pub(super) struct Comparison(Vec<String>);

pub(super) fn compare(path: &Path, survey: &Survey) -> Result<Comparison, Failure> {
    let name = path.display();
    let text = std::fs::read(path).map_err(|cause| error(format!("cannot read '{name}': {cause}")))?;
    let old: Document = serde_json::from_slice(&text).map_err(|cause| {
        let message = cause.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |parts| parts.0);
        Failure::User(format!(
            "opt: {name}:{}:{}: error: this is no file of -explain-json: {message}\n",
            cause.line(),
            cause.column()
        ))
    })?;
    let basis = super::basis_name(survey.ranking.basis);
    if old.version != super::json::VERSION {
        return Err(error(format!(
            "'{name}' has version {} of -explain-json, which this memopt does not know",
            old.version
        )));
    } else if let Some(theirs) = old.profile.as_ref().filter(|&theirs| theirs != basis) {
        return Err(error(format!(
            "the costs in '{name}' are '{theirs}' and this run's are '{basis}', so they cannot be compared"
        )));
    }
    let new = survey.records.iter().map(|it| serde_json::from_str(it.get()).expect("we read what we write")).collect();
    let [old, new] = [old.functions, new].map(|functions| loads(functions, old.profile.is_some()));
    let (total, none) = (new.values().map(|it| it.runs).sum::<f64>(), Loads::default());
    let describe = |(function, now): (&String, &Loads)| {
        let before = old.get(function).unwrap_or(&none);
        if now.runs < SHARE * total || now.runs <= before.runs * (1.0 + SHARE) {
            return None;
        }
        let gain = |(text, (runs, place)): (&String, &(f64, String))| {
            (runs - before.by_line.get(text).map_or(0.0, |it| it.0), printable(&format!("{place}: {text}")))
        };
        let mut lines: Vec<(f64, String)> = now.by_line.iter().map(gain).filter(|it| it.0 > 0.0).collect();
        lines.sort_by(|a, b| b.0.total_cmp(&a.0));
        let lines: String =
            lines.iter().take(LINES_SHOWN).map(|(gain, line)| format!("  +{gain:.0} at {line}\n")).collect();
        Some(format!(
            "the loops of `{}` run {:.0} loads, and ran {:.0}\n{lines}",
            printable(function),
            now.runs,
            before.runs
        ))
    };
    Ok(Comparison(new.iter().filter_map(describe).collect()))
}

impl Comparison {
    pub(super) fn conclude(self) -> Result<(), Failure> {
        if self.0.is_empty() {
            say("No hot loop has gained a load.\n");
            return Ok(());
        }
        Err(Failure::User(self.0.iter().map(|gain| format!("opt: error: {gain}")).collect()))
    }
}
