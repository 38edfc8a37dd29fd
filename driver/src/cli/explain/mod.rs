//! The views of why accesses stay: `-explain`, `-explain-top`, `-explain-json`, `-explain-sarif` and `-report`.
//!
//! Each module is boiled down to a [`Survey`], which no longer needs its IR. So the views of a whole build are those of
//! one file, made from the sum of the surveys.

mod advice;
mod baseline;
pub(super) mod build;
mod json;
mod page;
mod rank;
mod sarif;
mod select;
mod text;
mod top;

use std::collections::{BTreeMap, HashMap};

use memopt_ir::{Function, Global, Inst, Module};
use memopt_memssa::View;
use memopt_passes::ranking::{Basis, Profile};
use memopt_passes::{Cause, Finding, Note, Outcome, RemarkKind};
use rayon::prelude::*;
use serde_json::value::RawValue;

use self::page::History;
use self::rank::Ranking;
use self::select::{Selection, Tally};
use super::flags::Flags;
use super::report::say;
use super::{Failure, write};
use crate::places::{Input, Sources};

const WIPE_WARNING: &str =
    "this memset wipes a local buffer, and dse deleted it because nothing reads the buffer again";
const WIPE_HINT: &str = "to clear a secret, call `explicit_bzero` or `memset_explicit`";

/// The findings in one function.
struct Explained {
    function: Global,
    findings: Vec<Finding>,
    /// The places among them of those that are asked for. `None` if the function is not.
    selected: Option<Vec<usize>>,
    /// Its part of the page, if there is to be one.
    listing: Option<page::Listing>,
}

impl Explained {
    fn selected(&self) -> impl Iterator<Item = &Finding> {
        self.selected.iter().flatten().map(|&place| &self.findings[place])
    }
}

/// All that is known of one module.
struct Explanation<'a> {
    sources: &'a Sources<'a>,
    profile: &'a Profile,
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

#[derive(Default)]
struct Totals(BTreeMap<Cause, Total>);

impl Totals {
    fn add(&mut self, cause: Cause, more: Total) {
        let total = self.0.entry(cause).or_default();
        *total = Total { count: total.count + more.count, in_loops: total.in_loops + more.in_loops };
    }

    /// Those that might be avoided first, and then the commonest.
    fn sorted(&self) -> Vec<(Cause, Total)> {
        let mut totals: Vec<_> = self.0.iter().map(|(&cause, &total)| (cause, total)).collect();
        totals.sort_by_key(|(cause, total)| std::cmp::Reverse((cause.is_avoidable(), total.count)));
        totals
    }
}

impl Explanation<'_> {
    fn selected(&self) -> impl Iterator<Item = &Explained> {
        self.functions.iter().filter(|it| it.selected.is_some())
    }

    fn findings(&self) -> impl Iterator<Item = (Global, &Finding)> {
        self.functions.iter().flat_map(|it| it.selected().map(|finding| (it.function, finding)))
    }

    fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        self.findings()
            .for_each(|(_, it)| totals.add(it.cause, Total { count: 1, in_loops: (it.loop_depth > 0).into() }));
        totals
    }
}

/// What has to be noted of a module before the passes change it.
pub(super) struct Prologue {
    selection: Selection,
    tally: Tally,
    history: Option<History>,
}

impl Prologue {
    pub fn new(flags: &Flags, module: &Module) -> Self {
        let selection = Selection::new(flags.explain.as_deref().unwrap_or_default());
        Self {
            tally: selection.in_input(module),
            selection,
            history: flags.report.is_some().then(|| History::new(module)),
        }
    }
}

/// A finished run of the pipeline.
pub(super) struct Run<'a> {
    pub module: &'a mut Module,
    pub input: &'a Input,
    pub outcome: &'a Outcome,
    pub pipeline: String,
    /// What a counting build of it has counted.
    pub counts: Option<Profile>,
}

/// The parts of the views that the flags ask for, for one module or for many.
pub(super) struct Survey {
    /// The file, or the folder of a build.
    name: String,
    pipeline: String,
    tally: Tally,
    totals: Totals,
    ranking: Ranking,
    warnings: Vec<serde_json::Value>,
    /// The text of `-explain`.
    text: String,
    /// Each function's part of the JSON.
    records: Vec<Box<RawValue>>,
    chunks: Vec<page::Chunk>,
}

impl Survey {
    pub fn new(flags: &Flags, prologue: Prologue, run: Run) -> Self {
        let known = run.module.ctx.globals().count();
        let survey = Self::of_module(flags, prologue, &run);
        // A trial of a cure may have declared an intrinsic, and the output must not show that.
        run.module.erase_globals(&run.module.ctx.globals().skip(known).collect::<Vec<_>>());
        survey
    }

    fn of_module(flags: &Flags, Prologue { selection, mut tally, mut history }: Prologue, run: &Run) -> Self {
        let (module, outcome) = (&*run.module, run.outcome);
        let estimate = (run.counts.is_none()).then(|| Profile::estimate(module));
        let profile = run.counts.as_ref().or(estimate.as_ref()).expect("there is one or the other");
        let sources = &Sources::new(module, run.input);
        history.iter_mut().for_each(|history| history.note(&outcome.removals));
        let present = |view: &View, findings: Vec<Finding>| {
            let (function, speaker) = (view.func.global(), sources.of(view.func.global()));
            let (selected, tally) = selection.choose(&speaker, &findings);
            let mut explained = Explained { function, findings, selected, listing: None };
            let history = history.as_ref().filter(|_| explained.selected.is_some());
            explained.listing = history.map(|history| page::Listing::new(&speaker, history, profile, view, &explained));
            (explained, tally)
        };
        let (functions, tallies): (Vec<_>, Vec<_>) =
            memopt_passes::explain(module, outcome, |_: &Function| true, present).into_iter().unzip();
        tallies.into_iter().for_each(|more| tally.add(more));
        let is_selected: HashMap<Global, bool> =
            functions.iter().map(|it| (it.function, it.selected.is_some())).collect();
        let wipes =
            outcome.remarks.iter().filter(|it| matches!(it.kind, RemarkKind::WipeRemoved) && is_selected[&it.function]);
        // A pass may have cut one memset into several.
        let mut wipes: Vec<_> = wipes.filter_map(|remark| Some((remark.function, remark.inst?))).collect();
        wipes.dedup_by_key(|&mut (function, inst)| sources.of(function).place(inst));
        let explanation = Explanation { sources, profile, functions, wipes, notes: &outcome.notes };

        let has_records = flags.explain_json.is_some() || flags.explain_baseline.is_some();
        let recorded = explanation.functions.par_iter().filter(|it| has_records && it.selected.is_some());
        let limit = flags.explain_limit.or(selection.is_narrow().then_some(usize::MAX));
        // With `-explain-top`, `-explain=NAMES` only narrows the ranking.
        let is_listed = flags.explain.is_some() && (flags.explain_top.is_none() || flags.explain_limit.is_some());
        Self {
            name: run.input.name.clone(),
            pipeline: run.pipeline.clone(),
            tally,
            totals: explanation.totals(),
            ranking: Ranking::new(&explanation, module, outcome, flags.ranked_findings()),
            warnings: json::warnings(&explanation),
            text: if is_listed { text::render(&explanation, limit) } else { String::new() },
            records: recorded.map(|it| json::function(&explanation, it)).collect(),
            chunks: page::chunks(&explanation),
        }
    }

    /// Adds another module of the same build.
    fn add(&mut self, other: Self) {
        self.tally.add(other.tally);
        other.totals.0.into_iter().for_each(|(cause, total)| self.totals.add(cause, total));
        self.ranking.add(other.ranking);
        self.warnings.extend(other.warnings);
        self.text += &other.text;
        self.records.extend(other.records);
        self.chunks.extend(other.chunks);
    }

    /// Writes the views that the flags ask for.
    pub fn publish(mut self, flags: &Flags) -> Result<(), Failure> {
        self.tally.check(&Selection::new(flags.explain.as_deref().unwrap_or_default()))?;
        self.ranking.settle(flags.ranked_findings());
        let comparison = flags.explain_baseline.as_deref().map(|path| baseline::compare(path, &self)).transpose()?;
        if let Some(path) = &flags.explain_json {
            write(path, |out| json::write(&self, out))?;
        }
        if let Some(path) = &flags.explain_sarif {
            write(path, |out| sarif::write(&self.ranking, out))?;
        }
        if let Some(path) = &flags.report {
            write(path, |out| page::write(&self, out))?;
        }
        say(&self.text);
        if flags.explain_top.is_some() {
            say(top::render(&self.ranking));
        }
        comparison.map_or(Ok(()), baseline::Comparison::conclude)
    }
}

/// The name of a profile's basis in JSON.
fn basis_name(basis: Basis) -> &'static str {
    match basis {
        Basis::Estimated => "estimated",
        Basis::Weights => "weights",
        Basis::Counted => "counted",
    }
}
