//! Tidies the control-flow graph: decided branches, unreachable blocks, needless jumps and phis, and empty blocks.
//!
//! Each step is one sweep over the function. Edges change at once, and the phis that name them are repaired together at
//! the sweep's end, so a phi with many operands is rewritten once and not once for each.
//!
//! A block whose address is taken is never removed. Nothing is speculated, sunk or turned into a `select`.

mod branches;
mod empty;
mod merge;
mod phis;

use memopt_ir::cfg::Cfg;

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::edges::remove_unreachable_blocks;
use crate::{PassInfo, Statistic, Unit};

statistics!("simplifycfg" {
    DECIDED "branches with one possible target made jumps",
    UNREACHABLE "unreachable blocks removed",
    MERGED "blocks merged into their predecessor",
    BYPASSED "empty blocks removed",
    TRIVIAL_PHIS "phis with one value removed",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ignored_parameters: &[
        "bonus-inst-threshold",
        "forward-switch-cond",
        "hoist-common-insts",
        "hoist-loads-stores-with-cond-faulting",
        "keep-loops",
        "simplify-cond-branch",
        "sink-common-insts",
        "speculate-blocks",
        "speculate-unpredictables",
        "switch-range-to-icmp",
        "switch-to-arithmetic",
        "switch-to-lookup",
    ],
    ..PassInfo::new(
        "simplifycfg",
        "Removes decided branches, unreachable blocks and needless jumps",
        Action::Function(run),
    )
};

/// One round can expose work for the next, as when a nest of empty conditionals loses its innermost. The limit keeps
/// the pass linear; real code settles in two or three rounds.
const MAX_ROUNDS: usize = 16;

fn run(unit: &mut Unit) {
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
        run(self);
    }
}
