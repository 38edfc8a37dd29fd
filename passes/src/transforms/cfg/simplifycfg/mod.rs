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

use std::ops::Deref;
use std::rc::Rc;

use memopt_ir::cfg::{Cfg, Flow};
use memopt_ir::{AttrKind, Block, Function};

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::edges::remove_unreachable_blocks;
use crate::{PassInfo, Statistic, Switch, Unit};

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
    let mut order = tidy(unit);
    for _ in 0..MAX_RESHAPES {
        if !reshape(unit, &order) {
            break;
        }
        order = tidy(unit);
    }
}

/// The graph as it was before its last blocks were merged or bypassed, which leaves the order of the others right.
/// This pass needs no dominators, so it builds no [`Flow`].
enum Order {
    Cached(Rc<Flow>),
    Own(Cfg),
}

impl Order {
    fn of(func: &Function, cached: Option<&Rc<Flow>>) -> Self {
        match cached.filter(|flow| flow.is_current(func)) {
            Some(flow) => Self::Cached(Rc::clone(flow)),
            None => Self::Own(Cfg::new(func)),
        }
    }
}

impl Deref for Order {
    type Target = Cfg;

    fn deref(&self) -> &Cfg {
        match self {
            Self::Cached(flow) => &flow.cfg,
            Self::Own(cfg) => cfg,
        }
    }
}

fn has_small_phis(func: &Function, block: Block) -> bool {
    func.phis(block).next().is_none_or(|phi| func.incoming(phi).len() <= MAX_INCOMING)
}

/// One sweep of the rewrites that the switches allow. Says whether the graph has changed.
fn reshape(unit: &mut Unit, order: &Cfg) -> bool {
    let on = [&SPECULATE, &CONDITIONS, &HOIST, &SINK, &LOOKUP].map(|switch| unit.is_on(switch));
    if on == [false; 5] {
        return false;
    }
    let [speculates, simplifies, hoists, sinks, makes_tables] = on;
    // Fuzzers want to see every branch, and a debugger's user every line.
    let attrs = unit.func().attrs(unit.ctx);
    let speculates = speculates && !attrs.has(AttrKind::OptForFuzzing) && !attrs.has(AttrKind::OptimizeForDebugging);
    let (ctx, facts, version) = (unit.ctx, unit.facts, unit.func().cfg_version());
    let ((func, report), mut tried_names) = (unit.edit_freely(), 0);
    for &block in order.reverse_postorder() {
        // A rewrite that takes in a block leaves it with no predecessor.
        if !func.is_placed(block) || block != func.entry() && !func.is_used(block) {
            continue;
        }
        while sinks && common::sink(ctx, facts, func, block).is_some() {
            report.count(&SUNK);
        }
        if simplifies && dead_ends::cut_after_last_call(ctx, func, block) {
            report.count(&DEAD_ENDS);
        }
        loop {
            let statistic = if simplifies && dead_ends::drop_edges(ctx, facts, func, block) {
                &DEAD_ENDS
            } else if simplifies && switches::simplify(ctx, func, block) {
                &SWITCHES
            } else if hoists && common::hoist(ctx, facts, func, block).is_some() {
                &HOISTED
            } else if makes_tables && tables::make_lookup(ctx, func, block, &mut tried_names).is_some() {
                &TABLES
            } else if speculates && speculate::make_selects(ctx, facts, func, block).is_some() {
                &SELECTS
            } else if speculates && speculate::merge_conditions(ctx, facts, func, order, block).is_some() {
                &CONDITIONS_MERGED
            } else {
                break;
            };
            report.count(statistic);
        }
    }
    func.cfg_version() != version
}

fn tidy(unit: &mut Unit) -> Order {
    let (ctx, facts, cached) = (unit.ctx, unit.facts, unit.cached_flow());
    let has_decided = |func: &Function| func.blocks().any(|it| branches::find_only_target(ctx, func, it).is_some());
    let mut rounds = 0;
    loop {
        if has_decided(unit.func()) {
            let (func, report) = unit.edit_freely();
            let decided = branches::fold_decided_branches(ctx, facts, func);
            (0..decided).for_each(|_| report.count(&DECIDED));
        }
        let (order, func) = (Order::of(unit.func(), cached.as_ref()), unit.func());
        let has_work = |func: &Function| {
            func.blocks().any(|block| {
                merge::find_absorbed(func, block).is_some()
                    || empty::find_target(ctx, func, &order, block).is_some()
                    || phis::has_trivial_phi(func, block)
            })
        };
        if func.blocks().all(|block| order.is_reachable(block)) && !has_work(func) {
            return order;
        }
        let (func, report) = unit.edit_freely();
        let mut count = |statistic: &'static Statistic, times: usize| (0..times).for_each(|_| report.count(statistic));
        count(&UNREACHABLE, remove_unreachable_blocks(func, &order));
        // Only a decided branch cuts a block off, so until there is one the order stays good enough.
        loop {
            let version = func.cfg_version();
            let trivial = phis::remove_trivial_phis(func, &func.blocks().collect::<Vec<_>>());
            count(&TRIVIAL_PHIS, trivial);
            count(&MERGED, merge::merge_and_count(func));
            count(&BYPASSED, empty::bypass_empty_blocks(ctx, func, &order));
            rounds += 1;
            if rounds >= MAX_ROUNDS || func.cfg_version() == version && trivial == 0 {
                return order;
            } else if has_decided(func) {
                break;
            }
        }
    }
}

impl Unit<'_> {
    /// Drops unreachable blocks, and tidies decided branches, needless jumps and empty blocks, as `simplifycfg` does.
    pub fn tidy_flow(&mut self) {
        tidy(self);
    }
}
