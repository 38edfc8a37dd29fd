//! Runs the analyses that start from Andersen's sets and make them smaller: contexts, and then flow.

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;
use memopt_ir::{Context, Global};

use super::body::Body;
use super::callees::Callees;
use super::constraints::Constraints;
use super::context::ContextSensitivity;
use super::context::expand::{Plan, expand};
use super::context::project::{Copies, project};
use super::context::select::select;
use super::entry::find_entry;
use super::flow::{self, FirstStage};
use super::solution::Solution;

/// A copied constraint or node takes about the room of this many steps of the solver.
const STEPS_PER_COPY: u64 = 4;
/// With the default budget, a selective context adds at most half as much again to the constraints.
const STEPS_PER_SELECTED_COPY: u64 = 100;
/// Both stages run again, on the calls that the last run has left, only if that takes well under a second.
const MAX_REPEATED_CONSTRAINTS: usize = 10_000;
const MAX_REPEATS: usize = 3;
/// The copies are solved with this many times the steps of the original constraints.
const SOLVER_STEPS_FACTOR: u64 = 8;
/// If that is not enough, the solver starts again with this many times fewer copies.
const RETREAT: usize = 8;
/// A walk of the flow-sensitive stage passes an event for much less than a step of the solver costs.
const EVENTS_PER_STEP: u64 = 4;

pub(crate) struct Request<'a> {
    pub(crate) ctx: &'a Context,
    pub(crate) constraints: &'a Constraints,
    pub(crate) bodies: &'a SecondaryMap<Global, Body>,
    pub(crate) sensitivity: ContextSensitivity,
    pub(crate) follows_flow: bool,
    /// The steps for each unit of size, and for the whole module.
    pub(crate) budget: (u64, u64),
}

pub(crate) struct Refined {
    pub(crate) solution: Solution,
    pub(crate) copies: Copies,
    /// How many functions have coarser sets than were asked for.
    pub(crate) fallen_back: usize,
}

/// Why Andersen's sets stay as they are.
pub(crate) enum Unrefined {
    /// Not even a few copies can be solved within the budget.
    OutOfBudget,
    /// No function is worth a selective context.
    NothingToGain,
}

pub(crate) fn refine(request: &Request, andersen: &Solution) -> Result<Refined, Unrefined> {
    let original = request.constraints;
    let mut callees = Callees::new(original, andersen);
    let is_selective = request.sensitivity == ContextSensitivity::Selective;
    let selected = is_selective.then(|| select(original, andersen, &callees));
    if !request.follows_flow && selected.as_ref().is_some_and(FixedBitSet::is_clear) {
        return Err(Unrefined::NothingToGain);
    }
    let mut refined = refine_with(request, &callees, selected.as_ref()).ok_or(Unrefined::OutOfBudget)?;
    let repeats = if request.follows_flow && original.list.len() <= MAX_REPEATED_CONSTRAINTS { MAX_REPEATS } else { 0 };
    for _ in 0..repeats {
        // The order of the stores to a function pointer may rule out a callee, and with it all that the callee does.
        let before = std::mem::replace(&mut callees, Callees::new(original, &refined.solution));
        if callees.edge_count() >= before.edge_count() {
            break;
        }
        match refine_with(request, &callees, selected.as_ref()) {
            Some(again) if again.fallen_back <= refined.fallen_back => refined = again,
            _ => break,
        }
    }
    Ok(refined)
}

fn refine_with(request: &Request, callees: &Callees, selected: Option<&FixedBitSet>) -> Option<Refined> {
    let &Request { ctx, constraints: original, bodies, follows_flow, budget: (per_unit, steps), .. } = request;
    let sensitivity = match request.sensitivity {
        // A summary has no order to follow.
        ContextSensitivity::Summaries if follows_flow => ContextSensitivity::Cloning,
        asked => asked,
    };
    let steps_per_copy = if selected.is_some() { STEPS_PER_SELECTED_COPY } else { STEPS_PER_COPY };
    let room = usize::try_from(steps / steps_per_copy).unwrap_or(usize::MAX);
    let steps = steps.saturating_mul(if selected.is_some() { 1 } else { SOLVER_STEPS_FACTOR });
    let plan = |room| Plan { sensitivity, copies_all: follows_flow, selected, room, steps };
    let attempt = |room| expand(original, callees, plan(room)).ok();
    let (expansion, mut solution) = attempt(room).or_else(|| attempt(room / RETREAT))?;
    let mut fallen_back = expansion.fallen_back.count_ones(..);
    if follows_flow {
        let entry = find_entry(ctx, original, bodies, callees);
        let first = FirstStage { ctx, original, bodies, callees, expansion: &expansion, solution: &solution, entry };
        match flow::solve(first, per_unit * EVENTS_PER_STEP, steps) {
            Ok((second, fallen)) => (solution, fallen_back) = (second, fallen.count_ones(..)),
            Err(_) => fallen_back = original.groups.len(),
        }
    }
    let (solution, copies) = project(original, expansion, solution, sensitivity != ContextSensitivity::Summaries);
    Some(Refined { solution, copies, fallen_back })
}
