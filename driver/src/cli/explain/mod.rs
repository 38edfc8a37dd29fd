//! `-explain`, `-explain-json` and `-report`: three views of the same findings.

mod json;
mod page;
mod text;

use std::collections::{BTreeMap, HashSet};

use memopt_ir::{Function, Global, Inst, Module};
use memopt_memssa::View;
use memopt_passes::{Cause, Finding, Note, Outcome, RemarkKind};

pub(super) use self::page::History;
use super::flags::Flags;
use super::report::say;
use super::{Failure, error, write};
use crate::places::{Sources, demangled_name, symbol_name};

const WIPE_WARNING: &str =
    "this memset wipes a local buffer, and dse deleted it because nothing reads the buffer again";
const WIPE_HINT: &str = "to clear a secret, call `explicit_bzero` or `memset_explicit`";

/// The findings in one function.
struct Explained {
    function: Global,
    findings: Vec<Finding>,
    /// Its part of the page, if there is to be one.
    listing: Option<page::Listing>,
}

/// All that the three views show.
struct Explanation<'a> {
    sources: &'a Sources<'a>,
    functions: Vec<Explained>,
    /// The memsets that wiped a buffer and were deleted.
    wipes: Vec<(Global, Inst)>,
    /// What bears on every finding, such as a solver's spent budget.
    notes: &'a [Note],
}

/// How many findings have one cause.
#[derive(Clone, Copy, Default, serde::Serialize)]
struct Total {
    count: usize,
    in_loops: usize,
}

impl Explanation<'_> {
    fn findings(&self) -> impl Iterator<Item = (Global, &Finding)> {
        self.functions.iter().flat_map(|it| it.findings.iter().map(|finding| (it.function, finding)))
    }

    /// Those that might be avoided first, and then the commonest.
    fn totals(&self) -> Vec<(Cause, Total)> {
        let mut totals = BTreeMap::<Cause, Total>::new();
        for (_, finding) in self.findings() {
            let total = totals.entry(finding.cause).or_default();
            total.count += 1;
            total.in_loops += usize::from(finding.loop_depth > 0);
        }
        let mut totals: Vec<_> = totals.into_iter().collect();
        totals.sort_by_key(|(cause, total)| std::cmp::Reverse((cause.is_avoidable(), total.count)));
        totals
    }
}

/// The functions that `-explain=NAMES` names, by symbol or by demangled name. `None` stands for all.
pub(super) fn select(flags: &Flags, module: &Module) -> Result<Option<HashSet<Global>>, Failure> {
    let Some(wanted) = flags.explain.as_ref().filter(|names| !names.is_empty()) else { return Ok(None) };
    let names_of = |global| [symbol_name, demangled_name].map(|name| (name(&module.ctx, global), global));
    let known: Vec<(String, Global)> = module.functions.iter().map(Function::global).flat_map(names_of).collect();
    if let Some(name) = wanted.iter().find(|&name| known.iter().all(|known| known.0 != *name)) {
        let nearest = known.iter().min_by_key(|known| strsim::levenshtein(name, &known.0));
        let hint = nearest.map(|nearest| format!("; the nearest is '{}'", nearest.0)).unwrap_or_default();
        return Err(error(format!("the input defines no function '{name}'{hint}")));
    }
    Ok(Some(known.into_iter().filter(|known| wanted.contains(&known.0)).map(|known| known.1).collect()))
}

/// A finished run of the pipeline.
pub(super) struct Run<'a> {
    pub module: &'a Module,
    pub outcome: &'a Outcome,
    pub pipeline: String,
    pub selected: Option<HashSet<Global>>,
    /// Kept only for `-report`.
    pub history: Option<History>,
}

/// Writes the views that the flags ask for.
pub(super) fn run(flags: &Flags, sources: &Sources, run: &Run) -> Result<(), Failure> {
    let is_wanted = |global| run.selected.as_ref().is_none_or(|selected| selected.contains(&global));
    let present = |view: &View, findings: Vec<Finding>| {
        let listing = run.history.as_ref().map(|history| page::Listing::new(sources, history, view, &findings));
        Explained { function: view.func.global(), findings, listing }
    };
    let remarks = &run.outcome.remarks;
    let functions = memopt_passes::explain(run.module, run.outcome, |func| is_wanted(func.global()), present);
    let wipes = remarks.iter().filter(|it| matches!(it.kind, RemarkKind::WipeRemoved) && is_wanted(it.function));
    // A pass may have cut one memset into several.
    let mut wipes: Vec<_> = wipes.filter_map(|remark| Some((remark.function, remark.inst?))).collect();
    wipes.dedup_by_key(|&mut (function, inst)| sources.of(function).place(inst));
    let explanation = Explanation { sources, functions, wipes, notes: &run.outcome.notes };

    if let Some(path) = &flags.explain_json {
        write(path, |out| json::write(&explanation, out))?;
    }
    if let Some(path) = &flags.report {
        write(path, |out| page::write(&explanation, &run.pipeline, out))?;
    }
    if flags.explain.is_some() {
        let limit = flags.explain_limit.or(run.selected.as_ref().map(|_| usize::MAX));
        say(text::render(&explanation, limit));
    }
    // The process is about to end, which is quicker than freeing each note.
    std::mem::forget(explanation);
    Ok(())
}
