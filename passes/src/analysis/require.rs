//! `require<globals-aa>` and `require<points-to>`: the snapshots that later function passes consult.

use memopt_memssa::{AliasAnalysis, ContextSensitivity, Solver};

use crate::pass::Action;
use crate::report::statistics;
use crate::{ModuleUnit, PassInfo};

statistics!("points-to" {
    ANALYZED "functions analyzed by a points-to analysis that the chain or a context names",
    FALLEN_BACK "functions fallen back to a coarser points-to analysis",
});

pub(crate) static GLOBALS: PassInfo = PassInfo::new(
    "require<globals-aa>",
    "Finds which functions touch the globals whose address is never taken",
    Action::Module(|unit| require(unit, Solver::Globals)),
);
pub(crate) static POINTS_TO: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new(
        "require<points-to>",
        "Computes points-to sets, with the solvers that -aa-pipeline names or else Andersen's",
        Action::Module(|unit| require(unit, Solver::Andersen)),
    )
};
pub(crate) static SELECTIVE: PassInfo = PassInfo::new(
    "require<selective-points-to>",
    "As require<points-to>, with a context for the functions where it may change an answer",
    Action::Module(require_selectively),
);

pub(crate) fn computes_sets(pass: &str) -> bool {
    [POINTS_TO.name, SELECTIVE.name].contains(&pass)
}

/// Makes the points-to sets as new as the module. Older ones still tell what may alias, but not what is ever read.
pub(crate) fn renew_sets(unit: &mut ModuleUnit) {
    if !unit.has_new_sets {
        unit.forget_facts();
        require(unit, Solver::Andersen);
    }
}

/// A context or a chain that the user has named is left as it is.
fn require_selectively(unit: &mut ModuleUnit) {
    let options = &mut unit.facts.options;
    if options.points_to_context != ContextSensitivity::None || options.alias_chain != AliasAnalysis::DEFAULT {
        return require(unit, Solver::Andersen);
    }
    options.points_to_context = ContextSensitivity::Selective;
    let sets = unit.facts.solve(unit.module, Solver::Andersen);
    // Nobody has asked for a context, so only the loss of Andersen's sets is worth a word.
    let (used, fallen_back) = (sets.solver(), sets.functions_fallen_back());
    unit.facts.options.points_to_context = ContextSensitivity::None;
    if used != Solver::Andersen {
        report_fallback(unit, Solver::Andersen, used, fallen_back);
    }
}

fn named_solvers(chain: &[AliasAnalysis]) -> impl Iterator<Item = Solver> {
    chain.iter().filter_map(|link| if let AliasAnalysis::PointsTo(solver) = *link { Some(solver) } else { None })
}

/// As in LLVM, the default chain uses what has been required, and any other chain only what it names.
fn require(unit: &mut ModuleUnit, usual: Solver) {
    let chain = &unit.facts.options.alias_chain;
    let mut named: Vec<Solver> =
        named_solvers(chain).filter(|&solver| (solver == Solver::Globals) == (usual == Solver::Globals)).collect();
    if named.is_empty() && AliasAnalysis::DEFAULT.iter().all(|link| chain.contains(link)) {
        named.push(usual);
    }
    // Of two solvers of one kind the facts keep the later, and the chain prefers the earlier.
    named.into_iter().rev().for_each(|solver| solve(unit, solver));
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

pub(crate) fn solve(unit: &mut ModuleUnit, solver: Solver) {
    let context = unit.facts.options.points_to_context;
    let is_named = context != ContextSensitivity::None
        || named_solvers(&unit.facts.options.alias_chain).any(|named| named == solver);
    let sets = unit.facts.solve(unit.module, solver);
    let (used, fallen_back) = (sets.solver(), sets.functions_fallen_back());
    unit.count(&ANALYZED, if is_named { unit.module.functions.len() as u64 } else { 0 });
    report_fallback(unit, solver, used, fallen_back);
}

fn report_fallback(unit: &mut ModuleUnit, solver: Solver, used: Solver, fallen_back: usize) {
    unit.count(&FALLEN_BACK, fallen_back as u64);
    if used == solver && fallen_back > 0 {
        unit.note("points-to", format!("{} ran past -points-to-budget in {fallen_back} functions", solver.name()));
    } else if used != solver {
        unit.note("points-to", format!("{} ran past -points-to-budget, so {} was used", solver.name(), used.name()));
    }
}

/// Counts the functions in which the queries of `demand-aa` have run out of budget, which is known only at the end.
pub(crate) fn count_late_fallbacks(unit: &mut ModuleUnit) {
    let lazy = unit.facts.snapshots().filter(|sets| sets.solver() == Solver::Demand);
    unit.count(&FALLEN_BACK, lazy.map(|sets| sets.functions_fallen_back() as u64).sum());
}
