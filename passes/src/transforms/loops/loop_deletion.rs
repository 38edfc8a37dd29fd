//! `loop-deletion`: removes a loop that has no effect, whose values nothing uses, and that is certain to end.
//!
//! ```llvm
//! ; before                                      ; after
//! entry: br label %loop                         entry: br label %done
//! loop:  %i = phi i32 ...
//!        br i1 %more, label %loop, label %done
//! ```
//!
//! A loop that may run for ever has an effect, unless `mustprogress` says that it does not.

use memopt_ir::{AttrKind, Block};
use memopt_memssa::Effects;

use crate::analysis::counted_loop::SimpleLoop;
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::copies::Copies;
use crate::utils::edges::{phis_agree, remove_cut_off_blocks, remove_edge};
use crate::utils::loop_form::simplify_loops;
use crate::{Missed, PassInfo, Unit};

statistics!("loop-deletion" {
    DELETED "loops without effect deleted",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("loop-deletion", "Removes loops that have no effect", Action::Function(run))
};

/// Each loop lists its blocks, so a nest of larger ones would take quadratic time.
const MAX_BLOCKS: usize = 64;

fn run(unit: &mut Unit) {
    simplify_loops(unit);
    let flow = unit.flow();
    for it in SimpleLoop::all(unit.func(), &flow, MAX_BLOCKS) {
        let Some((from, exit)) = find_idle_exit(unit.effects(), &it) else { continue };
        let branch = unit.func().terminator(it.latch);
        if !must_end(unit.effects(), &it) {
            unit.report.missed(branch, Missed::UnknownTripCount);
            continue;
        }
        let (func, report) = unit.edit_freely();
        Copies::default().add_edge(func, exit, from, it.preheader);
        remove_edge(func, it.preheader, it.header);
        func.set_operand(func.terminator(it.preheader), 0, exit.into());
        report.passed(&DELETED, branch);
    }
    if !flow.is_current(unit.func()) {
        remove_cut_off_blocks(unit.edit_freely().0);
    }
}

/// An edge out of the loop, if all of them come to the same and the loop does nothing on the way.
fn find_idle_exit(effects: Effects, it: &SimpleLoop) -> Option<(Block, Block)> {
    let func = effects.func;
    let is_idle = |inst| {
        let is_jump = matches!(func.op(inst), memopt_ir::Op::Br | memopt_ir::Op::CondBr | memopt_ir::Op::Switch);
        is_jump || effects.is_removable(inst) && !it.is_used_outside(func, inst)
    };
    if !it.insts(func).all(is_idle) {
        return None;
    }
    let exits = it.exits(func);
    let &(first, exit) = exits.first()?;
    exits.iter().all(|&(from, to)| to == exit && phis_agree(func, exit, first, from)).then_some((first, exit))
}

fn must_end(effects: Effects, it: &SimpleLoop) -> bool {
    let Effects { ctx, func, .. } = effects;
    let is_countable = || it.exit_test(ctx, func).is_some_and(|test| test.is_countable(ctx, func));
    func.attrs(ctx).has(AttrKind::MustProgress)
        || it.is_innermost && (func.has_loop_property(ctx, it.latch, "llvm.loop.mustprogress") || is_countable())
}
