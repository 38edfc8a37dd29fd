//! Points-to analysis: which objects each pointer of a module may point to.
//!
//! One builder turns the module into [`constraints`], a solver turns those into a [`solution`], and [`footprints`]
//! close each function's accesses over the calls that the solution resolves. The constraints keep neither the order of
//! instructions nor the function and the call that each came from, so every solver is flow- and context-insensitive.
//!
//! The module may be part of a larger program. Whatever other code can name, or is handed, has escaped.

mod andersen;
pub(crate) mod body;
mod builder;
pub(crate) mod constraints;
pub(crate) mod footprints;
mod globals;
pub(crate) mod solution;
#[cfg(test)]
mod tests;
mod unification;

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use memopt_ir::{Global, ModRef, Module};

use self::body::Body;
pub use self::constraints::Site;
use self::constraints::{Constraints, Node, Object, Objects};
use self::footprints::Footprints;
use self::solution::{OutOfBudget, Solution};
use self::unification::Assignment;
use crate::ModuleFacts;

/// A way to solve the constraints, from the most precise to the cheapest.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Solver {
    /// `andersen-aa`: by inclusion, with fields.
    Andersen,
    /// `das-aa`: by inclusion at the top level, and by unification below it.
    Das,
    /// `steensgaard-aa`: by unification.
    Steensgaard,
    /// `globals-aa`: only the globals whose address is never taken.
    Globals,
}

impl Solver {
    /// Its name in `-aa-pipeline`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Andersen => "andersen-aa",
            Self::Das => "das-aa",
            Self::Steensgaard => "steensgaard-aa",
            Self::Globals => "globals-aa",
        }
    }

    /// The solution, and the solver that found it: this one, or a cheaper one if this ran out of steps.
    fn solve(mut self, constraints: &Constraints, budget: u64) -> (Solution, Self) {
        loop {
            let (result, cheaper) = match self {
                Self::Andersen => (andersen::solve(constraints, &constraints.list, budget), Self::Das),
                Self::Das => (unification::solve(constraints, Assignment::Flows, budget), Self::Steensgaard),
                Self::Steensgaard => (unification::solve(constraints, Assignment::Merges, u64::MAX), self),
                Self::Globals => (Ok(globals::solve(constraints)), self),
            };
            match result {
                Ok(solution) => return (solution, self),
                Err(OutOfBudget) => self = cheaper,
            }
        }
    }
}

/// The points-to sets of a module, as it was when they were computed. A value that is newer has none.
pub struct PointsTo {
    pub(crate) solver: Solver,
    pub(crate) objects: Objects,
    pub(crate) cell_bytes: i64,
    pub(crate) solution: Solution,
    pub(crate) globals: SecondaryMap<Global, Option<(Object, Node)>>,
    pub(crate) bodies: SecondaryMap<Global, Body>,
    pub(crate) footprints: Footprints,
    pub(crate) freed_elsewhere: FixedBitSet,
}

impl PointsTo {
    pub(crate) fn new(module: &Module, facts: &ModuleFacts, solver: Solver) -> Self {
        /// Counted as part of any module, so that a small one may take many steps for its size.
        const MIN_SIZE: u64 = 1 << 12;
        let (builder, mut bodies) = builder::build(module, facts);
        // What a callee does to its own name for the memory, its caller must see done to the caller's.
        for &(callee, result) in &builder.wrapped {
            bodies[callee].accesses.push((result, ModRef::BOTH));
        }
        let constraints = builder.constraints;
        let size = MIN_SIZE + (constraints.list.len() + constraints.node_count) as u64;
        let (solution, solver) = solver.solve(&constraints, size * u64::from(facts.options.points_to_budget));
        let Constraints { objects, cell_bytes, .. } = constraints;
        let footprints = Footprints::new(&objects, &solution, &bodies);
        let (globals, freed_elsewhere) = (builder.globals, FixedBitSet::new());
        let mut sets = Self { solver, objects, cell_bytes, solution, globals, bodies, footprints, freed_elsewhere };
        sets.freed_elsewhere = sets.find_freed_elsewhere();
        sets
    }

    /// The objects that a function other than the one that made them may free.
    fn find_freed_elsewhere(&self) -> FixedBitSet {
        let mut freed = FixedBitSet::with_capacity(self.objects.data.len());
        for (function, body) in self.bodies.iter() {
            let objects = body.frees.iter().flat_map(|&(_, node)| self.solution.of(node).objects.listed.iter());
            let is_foreign =
                |&object: &Object| !matches!(self.objects.data[object].site, Site::Heap(owner, _) if owner == function);
            freed.extend(objects.filter(is_foreign).map(Object::index));
        }
        freed
    }

    /// The solver that found the sets. It is cheaper than the one asked for if that ran out of its budget.
    pub fn solver(&self) -> Solver {
        self.solver
    }
}
