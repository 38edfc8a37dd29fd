//! Runs the analyses that start from Andersen's sets and make them smaller: contexts, and then flow.

use cranelift_entity::SecondaryMap;
use memopt_ir::{Context, Global};

use super::body::Body;
use super::callees::Callees;
use super::constraints::Constraints;
use super::context::ContextSensitivity;
use super::context::expand::{Plan, expand};
use super::context::project::{Copies, project};
use super::flow::{self, FirstStage};
use super::solution::Solution;

/// A copied constraint or node takes about the room of this many steps of the solver.
const STEPS_PER_COPY: u64 = 4;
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

/// `None` if not even a few copies can be solved within the budget.
pub(crate) fn refine(request: &Request, andersen: &Solution) -> Option<Refined> {
    let &Request { ctx, constraints: original, bodies, follows_flow, budget: (per_unit, steps), .. } = request;
    let callees = &Callees::new(original, andersen);
    let sensitivity = match request.sensitivity {
        // A summary has no order to follow.
        ContextSensitivity::Summaries if follows_flow => ContextSensitivity::Cloning,
        asked => asked,
    };
    let room = usize::try_from(steps / STEPS_PER_COPY).unwrap_or(usize::MAX);
    let steps = steps.saturating_mul(SOLVER_STEPS_FACTOR);
    let attempt = |room| expand(original, callees, Plan { sensitivity, copies_all: follows_flow, room, steps }).ok();
    let (expansion, mut solution) = attempt(room).or_else(|| attempt(room / RETREAT))?;
    let mut fallen_back = expansion.fallen_back.count_ones(..);
    if follows_flow {
        let first = FirstStage { ctx, original, bodies, callees, expansion: &expansion, solution: &solution };
        match flow::solve(first, per_unit * EVENTS_PER_STEP, steps) {
            Ok((second, fallen)) => (solution, fallen_back) = (second, fallen.count_ones(..)),
            Err(_) => fallen_back = original.groups.len(),
        }
    }
    let (solution, copies) = project(original, expansion, solution, sensitivity != ContextSensitivity::Summaries);
    Some(Refined { solution, copies, fallen_back })
}
