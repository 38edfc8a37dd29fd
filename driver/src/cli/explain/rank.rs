//! Groups the accesses that an obstacle keeps by that obstacle, and ranks the groups by what they cost.
//!
//! Obstacles are told apart by their place in the user's source. So the copies that inlining and unrolling have made of
//! one store are one finding, and so are those in several files of a build.

use std::collections::HashMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use memopt_ir::{Global, Inst, Module};
use memopt_passes::ranking::{Basis, Trials};
use memopt_passes::{Cause, Finding, Outcome, Subject};
use rayon::prelude::*;
use serde::Serialize;

use super::advice::{self, Offer};
use super::{Explanation, page};
use crate::places::{Excerpt, Place, Speaker, demangled_name, subprogram_name, symbol_name};

/// A place in the user's own code.
#[derive(Clone, Serialize)]
pub(super) struct Spot {
    #[serde(flatten)]
    pub place: Place,
    /// The line, in the parts before and from the column.
    pub quote: [String; 2],
    /// The function of the source that it is in.
    pub function: String,
    /// The library function that is called there, if the instruction has been inlined from one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
    #[serde(skip)]
    pub path: PathBuf,
    /// The column in UTF-16 code units, if the line can be read.
    #[serde(skip)]
    pub wide_column: Option<usize>,
}

impl Spot {
    pub fn new(speaker: &Speaker, inst: Inst) -> Self {
        /// With both sides, a quoted line fits a terminal of 120 columns.
        const CONTEXT_BYTES: usize = 52;
        let (ctx, frame) = (speaker.sources.ctx, speaker.nearest_frame(inst));
        let place = frame.map_or_else(|| speaker.place(inst), |frame| frame.place(ctx));
        let excerpt = frame.and_then(|frame| speaker.frame_excerpt(frame));
        let before = excerpt
            .as_ref()
            .filter(|it| it.column == place.column)
            .and_then(|it| it.text.get(..it.column.checked_sub(1)?));
        Self {
            wide_column: before.map(|before| String::from_utf8_lossy(before).encode_utf16().count() + 1),
            quote: excerpt
                .unwrap_or_else(|| Excerpt { text: speaker.instruction(inst).into(), column: 0 })
                .around(CONTEXT_BYTES),
            function: frame
                .map_or_else(|| demangled_name(ctx, speaker.func.global()), |it| subprogram_name(ctx, it.subprogram)),
            through: speaker.library_function(inst),
            path: frame.map_or_else(|| PathBuf::from(&*place.file), |frame| frame.path(ctx)),
            place,
        }
    }
}

/// The copies of one access of the source.
#[derive(Serialize)]
pub(super) struct Kept {
    pub kind: &'static str,
    /// The memory that it touches, in the source's words.
    pub object: Option<String>,
    pub at: Spot,
    pub cost: f64,
}

/// One obstacle, and all that it keeps.
#[derive(Serialize)]
pub(super) struct Group {
    pub cause: &'static str,
    #[serde(skip)]
    pub description: &'static str,
    /// What stands in the way, such as "this store". `None` if the access stays for a reason of its own.
    pub obstacle: Option<String>,
    pub at: Spot,
    /// The words of memory that the accesses read and write.
    pub cost: f64,
    pub accesses: Vec<Kept>,
    /// The remedies that have been tried and remove something, the best first.
    pub cures: Vec<Offer>,
    /// The symbol of the function with the costliest access, and that access's address in the page.
    pub symbol: String,
    pub anchor: String,
}

pub(super) struct Ranking {
    pub basis: Basis,
    /// The cost of all accesses, and of those that an obstacle keeps.
    pub total: f64,
    pub avoidable: f64,
    /// The cost of those that an obstacle keeps with good reason, as the run or a callee's body shows.
    pub needed: f64,
    pub groups: Vec<Group>,
}

/// What the accesses of one group have in common.
#[derive(PartialEq, Eq, Hash)]
enum Root {
    Place(Place, Option<Cause>),
    Inst(Global, Inst),
}

type Costed<'a> = (Global, &'a Finding, f64);

/// The instruction that a finding is filed under, and whether that is an obstacle and not the access itself.
fn blamed(finding: &Finding) -> (Inst, bool) {
    finding.culprit.map_or((finding.inst, false), |culprit| (culprit, true))
}

impl Ranking {
    /// The `count` costliest groups of one module, each with its cures.
    pub fn new(explanation: &Explanation, module: &Module, outcome: &Outcome, count: usize) -> Self {
        let Explanation { sources, profile, .. } = *explanation;
        let mut this = Self { basis: profile.basis, total: 0.0, avoidable: 0.0, needed: 0.0, groups: Vec::new() };
        let mut groups = IndexMap::<Root, Vec<Costed>>::new();
        for explained in &explanation.functions {
            let (function, speaker) = (explained.function, sources.of(explained.function));
            let cost_of = |finding: &Finding| profile.cost(sources.ctx, speaker.func, finding.inst);
            this.total += explained.findings.iter().map(cost_of).sum::<f64>();
            // Where only some paths know a value, nothing stands in the way that a programmer could remove.
            for finding in explained.selected().filter(|it| it.cause.is_avoidable() && it.cause != Cause::SomePaths) {
                let (cost, (inst, is_obstacle)) = (cost_of(finding), blamed(finding));
                if finding.is_needed() || profile.has_changed(function, finding.inst) == Some(true) {
                    this.needed += cost;
                    continue;
                }
                this.avoidable += cost;
                if cost > 0.0 && count > 0 {
                    let by_place = |it: crate::places::Frame| {
                        Root::Place(it.place(sources.ctx), (!is_obstacle).then_some(finding.cause))
                    };
                    let root = speaker.nearest_frame(inst).map_or(Root::Inst(function, inst), by_place);
                    groups.entry(root).or_default().push((function, finding, cost));
                }
            }
        }
        let mut groups: Vec<(f64, Vec<Costed>)> =
            groups.into_values().map(|it| (it.iter().map(|it| it.2).sum(), it)).collect();
        groups.sort_by(|a, b| b.0.total_cmp(&a.0));
        groups.truncate(count);
        if groups.is_empty() {
            return this;
        }
        let explained: HashMap<Global, _> = explanation.functions.iter().map(|it| (it.function, it)).collect();
        let trials = Trials::new(module, outcome, profile, |function| &explained[&function].findings);
        let describe = |(cost, mut accesses): (f64, Vec<Costed>)| {
            accesses.sort_by(|a, b| b.2.total_cmp(&a.2));
            let (function, first, _) = accesses[0];
            let (speaker, (inst, is_obstacle)) = (sources.of(function), blamed(first));
            let bare: Vec<_> = accesses.iter().map(|it| (it.0, it.1)).collect();
            let cures = trials.cures(&bare, |parameter| advice::may_edit(sources, parameter));
            Group {
                cause: first.cause.name(),
                description: first.cause.describe(),
                obstacle: is_obstacle.then(|| obstacle(&speaker, inst)),
                at: Spot::new(&speaker, inst),
                cost,
                accesses: by_place(explanation, &accesses),
                cures: cures.iter().map(|cure| advice::offer(&speaker, profile, cure)).collect(),
                symbol: symbol_name(sources.ctx, function),
                anchor: page::anchor(&speaker, explained[&function], first),
            }
        };
        this.groups = groups.into_par_iter().with_max_len(1).map(describe).collect();
        this
    }

    pub fn add(&mut self, other: Self) {
        (self.total, self.avoidable, self.needed) =
            (self.total + other.total, self.avoidable + other.avoidable, self.needed + other.needed);
        self.basis = self.basis.min(other.basis);
        self.groups.extend(other.groups);
    }

    /// Joins the groups that several modules have at one place, and keeps the `count` costliest.
    pub fn settle(&mut self, count: usize) {
        let mut joined = IndexMap::<_, Group>::new();
        self.groups.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        for (rank, group) in self.groups.drain(..).enumerate() {
            // Bitcode without debug info has no places.
            let key = (
                group.at.path.clone(),
                group.at.place.line,
                group.at.place.column,
                group.obstacle.is_none().then_some(group.cause),
            );
            let Some(known) = joined.get_mut(&(key.clone(), (key.1 == 0).then_some(rank))) else {
                joined.insert((key.clone(), (key.1 == 0).then_some(rank)), group);
                continue;
            };
            known.cost += group.cost;
            for access in group.accesses {
                match known
                    .accesses
                    .iter_mut()
                    .find(|it| (it.kind, &it.at.place, &it.object) == (access.kind, &access.at.place, &access.object))
                {
                    Some(same) => same.cost += access.cost,
                    None => known.accesses.push(access),
                }
            }
            for cure in group.cures {
                match known.cures.iter_mut().find(|it| it.advice == cure.advice) {
                    Some(same) => same.saving += cure.saving,
                    None => known.cures.push(cure),
                }
            }
        }
        self.groups = joined.into_values().collect();
        self.groups.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        self.groups.truncate(count);
    }
}

impl Group {
    /// Such as "this store keeps 3 loads and 1 store".
    pub fn title(&self) -> String {
        let count = |kind: Subject| (self.accesses.iter().filter(|it| it.kind == kind.name()).count(), kind.name());
        let counts = [Subject::Load, Subject::Store, Subject::Copy, Subject::Fill].map(count);
        let kept: Vec<String> =
            counts.iter().filter(|it| it.0 > 0).map(|it| super::text::counted(it.0 as u64, it.1)).collect();
        match &self.obstacle {
            Some(obstacle) => format!("{obstacle} keeps {}", kept.join(" and ")),
            None => format!("this {} stays: {}", self.accesses[0].kind, self.description),
        }
    }
}

fn obstacle(speaker: &Speaker, inst: Inst) -> String {
    let (ctx, func) = (speaker.sources.ctx, speaker.func);
    let what = match (Subject::of(ctx, func, inst), func.as_call(ctx, inst).map(|call| call.target)) {
        (Some(subject), _) => subject.name().into(),
        (None, Some(Some(callee))) => format!("call of `{}`", super::top::short(&demangled_name(ctx, callee))),
        (None, Some(None)) => "indirect call".into(),
        (None, None) => format!("`{}`", func.op(inst).keyword()),
    };
    match speaker.library_function(inst) {
        Some(library) => format!("a {what} inside `{library}`"),
        None => format!("this {what}"),
    }
}

fn by_place(explanation: &Explanation, accesses: &[Costed]) -> Vec<Kept> {
    let (mut speakers, mut kept) = (HashMap::new(), IndexMap::<_, Kept>::new());
    for &(function, finding, cost) in accesses {
        let speaker = speakers.entry(function).or_insert_with(|| explanation.sources.of(function));
        let (at, kind, object) = (
            Spot::new(speaker, finding.inst),
            finding.subject.name(),
            speaker.lvalue(finding.inst).map(|it| advice::phrase(&it)),
        );
        let unplaced = (at.place.line == 0).then_some((function, finding.inst));
        kept.entry((kind, at.place.clone(), object.clone(), unplaced))
            .or_insert(Kept { kind, object, at, cost: 0.0 })
            .cost += cost;
    }
    kept.sort_by(|_, a, _, b| b.cost.total_cmp(&a.cost));
    kept.into_values().collect()
}
