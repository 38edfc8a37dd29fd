//! Loop-invariant code motion: what a loop does the same each time round is done once.
//!
//! - `hoist` moves loads, pure calls and arithmetic to a preheader.
//! - `sink` moves what only code after the loop uses to there.
//! - `promote` keeps a location that the loop writes in a register; `group` finds its accesses and `rewrite` changes them.
//! - `certainty` says what is sure to run once a loop is entered.
//!
//! Invariant: nothing faults, and nothing is written, that would not have been before.
//! Cost: each instruction moves once, straight to the outermost loop that it can leave, so the depth of a nest does not
//! multiply the work. Values that leave a loop need no LCSSA phis.

mod certainty;
mod cold;
mod group;
mod hoist;
mod lifetimes;
mod promote;
mod rewrite;
mod sink;

use memopt_ir::Block;
use memopt_ir::cfg::{Loop, Loops};

pub(crate) use self::certainty::Certainty;
use crate::registry::Action;
use crate::report::statistics;
use crate::{PassInfo, Switch, Unit};

static SPECULATION: Switch = Switch { name: "allowspeculation", default: true };
static FLAGGED_STORES: Switch = Switch { name: "flagged-stores", default: false };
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
    if unit.flow().loops().iter().len() == 0 {
        return;
    }
    crate::loop_simplify::simplify_loops(unit);
    let [speculates, flags, earlier_stores, cold_calls] =
        [&SPECULATION, &FLAGGED_STORES, &EARLIER_STORES, &COLD_CALLS].map(|switch| unit.is_on(switch));
    let (mut editor, report) = unit.edit();
    let certainty = Certainty::new(&editor.view());
    sink::run(&mut editor, report);
    hoist::run(&mut editor, report, &certainty, speculates);
    let guards = promote::run(&mut editor, report, &certainty, Mechanisms { flags, earlier_stores, cold_calls });
    let ctx = unit.ctx;
    // From the bottom up, so that splitting a block many times moves each instruction once.
    guards.into_iter().for_each(|guard| guard.apply(ctx, unit.edit_freely().0));
}

/// The loops around the current block of a walk in [`Loops::order`], outermost first.
///
/// A *level* is a number of them: code at level `n` is in the first `n`, so level 0 is outside all.
#[derive(Default)]
struct Nest(Vec<Loop>);

impl Nest {
    /// Moves on to `block`, the next in the order. False if it is in no loop.
    fn enter(&mut self, loops: &Loops, block: Block) -> bool {
        let own = loops.headed_by(block);
        self.0.truncate(loops.block_depth(block) as usize - usize::from(own.is_some()));
        self.0.extend(own);
        !self.0.is_empty()
    }

    fn depth(&self) -> usize {
        self.0.len()
    }

    /// How many of the loops contain `block`.
    #[inline]
    fn level_of(&self, loops: &Loops, block: Block) -> usize {
        self.0.partition_point(|&around| loops.contains(around, block))
    }

    /// The largest loop that code at `level` is outside of.
    fn below(&self, level: usize) -> Loop {
        self.0[level]
    }
}
