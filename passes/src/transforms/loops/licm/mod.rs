//! Loop-invariant code motion: what a loop does the same each time round is done once.
//!
//! - `hoist` moves loads, pure calls and arithmetic to a preheader.
//! - `sink` moves what only code after the loop uses to there.
//! - `transfers` moves a memset or copy that every iteration repeats.
//! - `promote` keeps a location that the loop writes in a register; `group` finds its accesses and `rewrite` changes them.
//!
//! Invariant: nothing faults, and nothing is written, that would not have been before.
//! Cost: each instruction moves once, straight to the outermost loop that it can leave, so the depth of a nest does not
//! multiply the work. Values that leave a loop need no LCSSA phis.

mod cold;
mod group;
mod hoist;
mod lifetimes;
mod promote;
mod rewrite;
mod sink;
mod transfers;

use memopt_ir::Block;
use memopt_ir::cfg::{Loop, Loops};
use memopt_memssa::View;

use crate::analysis::must_execute::MustExecute;
use crate::pass::Action;
use crate::report::statistics;
use crate::{PassInfo, Switch, Unit};

static SPECULATION: Switch = Switch { name: "allowspeculation", default: true };
pub(crate) static FLAGGED_STORES: Switch = Switch { name: "flagged-stores", default: false };
static EARLIER_STORES: Switch = Switch { name: "earlier-stores", default: true };
static COLD_CALLS: Switch = Switch { name: "cold-calls", default: true };

/// Which of promotion's switches are on.
#[derive(Clone, Copy)]
struct Mechanisms {
    flags: bool,
    earlier_stores: bool,
    cold_calls: bool,
}

statistics!("licm" {
    HOISTED "instructions hoisted",
    HOISTED_LOADS "loads hoisted",
    HOISTED_CALLS "calls hoisted",
    HOISTED_TRANSFERS "memsets and copies hoisted",
    SUNK_TRANSFERS "memsets and copies sunk",
    SUNK "instructions sunk",
    SUNK_LOADS "loads sunk",
    PROMOTED "locations promoted with their stores",
    FLAGGED "locations promoted with a flag for their stores",
    AROUND_COLD_CALLS "locations promoted around a cold call",
    PROMOTED_LOADS "locations promoted for their loads alone",
});

pub(crate) static PASS: PassInfo = PassInfo {
    switches: &[&SPECULATION, &FLAGGED_STORES, &EARLIER_STORES, &COLD_CALLS],
    statistics: STATISTICS,
    ..PassInfo::new("licm", "Moves invariant code out of loops and promotes their memory", Action::Function(run))
};

fn run(unit: &mut Unit) {
    // Every register that a loop gains can cost a spill, and code that has moved is hard to step through.
    if unit.flow().loops().iter().len() == 0 || unit.effects().avoids_growth() {
        return;
    }
    crate::utils::loop_form::simplify_loops(unit);
    let [speculates, flags, earlier_stores, cold_calls] =
        [&SPECULATION, &FLAGGED_STORES, &EARLIER_STORES, &COLD_CALLS].map(|switch| unit.is_on(switch));
    let (mut editor, report) = unit.edit();
    let must_execute = MustExecute::new(&editor.view());
    sink::run(&mut editor, report);
    hoist::run(&mut editor, report, &must_execute, speculates);
    transfers::run(&mut editor, report, &must_execute);
    let guards = promote::run(&mut editor, report, &must_execute, Mechanisms { flags, earlier_stores, cold_calls });
    let ctx = unit.ctx;
    // From the bottom up, so that splitting a block many times moves each instruction once.
    guards.into_iter().for_each(|guard| guard.apply(ctx, unit.edit_freely().0));
}

/// The loops around the current block of a walk in [`Loops::order`], outermost first.
///
/// A *level* is a number of them: code at level `n` is in the first `n`, so level 0 is outside all.
#[derive(Default)]
struct Nest {
    loops: Vec<Loop>,
    /// For each of them, the lowest level that code in it may move to.
    lowest: Vec<usize>,
}

impl Nest {
    /// Moves on to `block`, the next in the order. False if it is in no loop.
    fn enter(&mut self, view: &View, block: Block) -> bool {
        let loops = view.flow.loops();
        let own = loops.headed_by(block);
        let outer = loops.block_depth(block) as usize - usize::from(own.is_some());
        self.loops.truncate(outer);
        self.lowest.truncate(outer);
        if let Some(own) = own {
            self.lowest.push(if is_disabled(view, own) { outer + 1 } else { self.lowest_level() });
            self.loops.push(own);
        }
        !self.loops.is_empty()
    }

    fn depth(&self) -> usize {
        self.loops.len()
    }

    /// The lowest level that code of the current block may move to.
    fn lowest_level(&self) -> usize {
        self.lowest.last().copied().unwrap_or(0)
    }

    /// How many of the loops contain `block`.
    #[inline]
    fn level_of(&self, loops: &Loops, block: Block) -> usize {
        self.loops.partition_point(|&around| loops.contains(around, block))
    }

    /// The largest loop that code at `level` is outside of.
    fn below(&self, level: usize) -> Loop {
        self.loops[level]
    }
}

/// Whether `llvm.licm.disable` asks that nothing leave the loop.
fn is_disabled(view: &View, of: Loop) -> bool {
    let mut latches = view.flow.loops().latches(&view.flow.cfg, of);
    latches.any(|latch| view.func.has_loop_property(view.ctx, latch, "llvm.licm.disable"))
}
