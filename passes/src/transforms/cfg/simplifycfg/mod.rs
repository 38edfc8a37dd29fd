//! Tidies the control-flow graph: decided branches, unreachable blocks, needless jumps and phis, and empty blocks.
//!
//! Each step is one sweep over the function. Edges change at once, and the phis that name them are repaired together at
//! the sweep's end, so a phi with many operands is rewritten once and not once for each.
//!
//! Between those sweeps the switches allow rewrites that change the shape of the code, each of which looks at one block
//! and its neighbours: `dead_ends`, `switches`, `speculate`, `common` and `tables`.
//!
//! A block whose address is taken is never removed.

mod branches;
mod common;
mod dead_ends;
mod empty;
mod merge;
mod phis;
mod speculate;
mod switches;
mod tables;

use crate::Switch;
use memopt_ir::cfg::Cfg;
use memopt_ir::{AttrKind, Block, Function};

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::edges::remove_unreachable_blocks;
use crate::{PassInfo, Statistic, Unit};

static SPECULATE: Switch = Switch { name: "speculate-blocks", default: false };
static CONDITIONS: Switch = Switch { name: "simplify-cond-branch", default: true };
static HOIST: Switch = Switch { name: "hoist-common-insts", default: false };
static SINK: Switch = Switch { name: "sink-common-insts", default: false };
static LOOKUP: Switch = Switch { name: "switch-to-lookup", default: false };

statistics!("simplifycfg" {
    DECIDED "branches with one possible target made jumps",
    UNREACHABLE "unreachable blocks removed",
    MERGED "blocks merged into their predecessor",
    BYPASSED "empty blocks removed",
    TRIVIAL_PHIS "phis with one value removed",
    DEAD_ENDS "edges that cannot be taken removed",
    SWITCHES "switches formed or narrowed",
    SELECTS "branches turned into selects",
    CONDITIONS_MERGED "branches merged with the one before",
    HOISTED "instructions common to both successors hoisted",
    SUNK "instructions common to all predecessors sunk",
    TABLES "switches turned into tables",
});

pub(crate) static PASS: PassInfo = PassInfo {
    switches: &[&SPECULATE, &CONDITIONS, &HOIST, &SINK, &LOOKUP],
    statistics: STATISTICS,
    ignored_parameters: &[
        "bonus-inst-threshold",
        "forward-switch-cond",
        "hoist-loads-stores-with-cond-faulting",
        "keep-loops",
        "speculate-unpredictables",
        "switch-range-to-icmp",
        "switch-to-arithmetic",
    ],
    ..PassInfo::new(
        "simplifycfg",
        "Removes needless branches and blocks, and forms selects and switches",
        Action::Function(run),
    )
};

/// One round can expose work for the next, as when a nest of empty conditionals loses its innermost. The limit keeps
/// the pass linear; real code settles in two or three rounds.
const MAX_ROUNDS: usize = 16;

/// Likewise for the rewrites that change the shape, as when a nest of conditionals becomes selects from the inside out.
const MAX_RESHAPES: usize = 6;
/// Each rewrite searches the phis of the blocks that it leads to, so larger ones would make it quadratic.
const MAX_INCOMING: usize = 128;

fn run(unit: &mut Unit) {
    tidy(unit);
    for _ in 0..MAX_RESHAPES {
        if !reshape(unit) {
            break;
        }
        tidy(unit);
    }
}

fn has_small_phis(func: &Function, block: Block) -> bool {
    func.phis(block).next().is_none_or(|phi| func.incoming(phi).len() <= MAX_INCOMING)
}

/// One sweep of the rewrites that the switches allow. Says whether the graph has changed.
fn reshape(unit: &mut Unit) -> bool {
    let on = [&SPECULATE, &CONDITIONS, &HOIST, &SINK, &LOOKUP].map(|switch| unit.is_on(switch));
    if on == [false; 5] {
        return false;
    }
    let [speculates, simplifies, hoists, sinks, makes_tables] = on;
    // Fuzzers want to see every branch, and a debugger's user every line.
    let attrs = unit.func().attrs(unit.ctx);
    let speculates = speculates && !attrs.has(AttrKind::OptForFuzzing) && !attrs.has(AttrKind::OptimizeForDebugging);
    let (ctx, facts, flow) = (unit.ctx, unit.facts, unit.flow());
    let (func, report) = unit.edit_freely();
    for &block in flow.cfg.reverse_postorder() {
        // A rewrite that takes in a block leaves it with no predecessor.
        if block != func.entry() && !func.is_used(block) {
            continue;
        }
        while sinks && common::sink(ctx, func, block).is_some() {
            report.count(&SUNK);
        }
        if simplifies && dead_ends::cut_after_last_call(ctx, func, block) {
            report.count(&DEAD_ENDS);
        }
        loop {
            let statistic = if simplifies && dead_ends::drop_edges(ctx, func, block) {
                &DEAD_ENDS
            } else if simplifies && switches::simplify(ctx, func, block) {
                &SWITCHES
            } else if hoists && common::hoist(ctx, func, block).is_some() {
                &HOISTED
            } else if makes_tables && tables::make_lookup(ctx, func, block).is_some() {
                &TABLES
            } else if speculates && speculate::make_selects(ctx, facts, func, block).is_some() {
                &SELECTS
            } else if speculates && speculate::merge_conditions(ctx, facts, func, block).is_some() {
                &CONDITIONS_MERGED
            } else {
                break;
            };
            report.count(statistic);
        }
    }
    !flow.is_current(func)
}

fn tidy(unit: &mut Unit) {
    let flow = unit.flow();
    let (ctx, facts, func, cfg) = (unit.ctx, unit.facts, unit.func(), &flow.cfg);
    let has_work = func.blocks().any(|block| {
        branches::find_only_target(ctx, func, block).is_some()
            || merge::find_absorbed(func, block).is_some()
            || empty::find_target(ctx, func, cfg, block).is_some()
            || phis::has_trivial_phi(func, block)
    });
    if !has_work && func.blocks().count() == cfg.reverse_postorder().len() {
        return;
    }
    let (func, report) = unit.edit_freely();
    let mut count = |statistic: &'static Statistic, times: usize| (0..times).for_each(|_| report.count(statistic));
    for _ in 0..MAX_ROUNDS {
        let version = func.cfg_version();
        count(&DECIDED, branches::fold_decided_branches(ctx, facts, func));
        let cfg = Cfg::new(func);
        count(&UNREACHABLE, remove_unreachable_blocks(func, &cfg));
        let trivial = phis::remove_trivial_phis(func, cfg.reverse_postorder());
        count(&TRIVIAL_PHIS, trivial);
        count(&MERGED, merge::merge_and_count(func));
        count(&BYPASSED, empty::bypass_empty_blocks(ctx, func, &cfg));
        if func.cfg_version() == version && trivial == 0 {
            break;
        }
    }
}

impl Unit<'_> {
    /// Drops unreachable blocks, and tidies decided branches, needless jumps and empty blocks, as `simplifycfg` does.
    pub fn tidy_flow(&mut self) {
        tidy(self);
    }
}
