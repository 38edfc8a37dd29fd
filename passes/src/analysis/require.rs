//! `require<globals-aa>` and `require<points-to>`: the snapshots that later function passes consult.

use memopt_memssa::{AliasAnalysis, Solver};

use crate::pass::Action;
use crate::{ModuleUnit, PassInfo};

pub(crate) static GLOBALS: PassInfo = PassInfo::new(
    "require<globals-aa>",
    "Finds which functions touch the globals whose address is never taken",
    Action::Module(|unit| require(unit, Solver::Globals)),
);
pub(crate) static POINTS_TO: PassInfo = PassInfo::new(
    "require<points-to>",
    "Computes points-to sets, with the solver that -aa-pipeline names or else Andersen's",
    Action::Module(|unit| require(unit, Solver::Andersen)),
);

fn named_solvers(chain: &[AliasAnalysis]) -> impl Iterator<Item = Solver> {
    chain.iter().filter_map(|link| if let AliasAnalysis::PointsTo(solver) = *link { Some(solver) } else { None })
}

/// As in LLVM, the default chain uses what has been required, and any other chain only what it names.
fn require(unit: &mut ModuleUnit, usual: Solver) {
    let chain = &unit.facts.options.alias_chain;
    let named = named_solvers(chain).find(|&solver| (solver == Solver::Globals) == (usual == Solver::Globals));
    if let Some(solver) = named.or(AliasAnalysis::DEFAULT.iter().all(|link| chain.contains(link)).then_some(usual)) {
        solve(unit, solver);
    }
}

/// Computes the sets that the chain names, unless a pass has.
pub(crate) fn named_in_chain(unit: &mut ModuleUnit) {
    for solver in named_solvers(&unit.facts.options.alias_chain).collect::<Vec<_>>() {
        if !unit.facts.has_solved(solver) {
            solve(unit, solver);
        }
    }
}

/// Computes some points-to sets, whatever the chain is, unless a pass has.
pub(crate) fn any_points_to(unit: &mut ModuleUnit) {
    named_in_chain(unit);
    if unit.facts.points_to().is_none() {
        solve(unit, Solver::Andersen);
    }
}

fn solve(unit: &mut ModuleUnit, solver: Solver) {
    let used = unit.facts.solve(unit.module, solver).solver();
    if used != solver {
        unit.note("points-to", format!("{} ran past -points-to-budget, so {} was used", solver.name(), used.name()));
    }
}
