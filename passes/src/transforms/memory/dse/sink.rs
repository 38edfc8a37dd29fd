//! A write that only one side of a branch needs moves to that side.
//!
//! ```llvm
//! ; before                               ; after
//!   store i32 0, ptr %p                    br i1 %c, label %set, label %keep
//!   br i1 %c, label %set, label %keep    set:
//! set:                                     store i32 1, ptr %p
//!   store i32 1, ptr %p                    ret void
//!   ret void                             keep:
//! keep:                                    store i32 0, ptr %p
//!   ret void                               ret void
//! ```

use memopt_ir::{Block, Inst, MdKind, Op, Position};
use memopt_memssa::{Direction, Editor, Location, Motion, View};

use crate::analysis::liveness::Liveness;
use crate::utils::budget::Budget;

/// Each successor costs a search.
const MAX_SUCCESSORS: usize = 4;

/// The one successor of its block in which `write`, whose bytes are `location`, is needed.
pub(super) fn check(view: &View, liveness: &mut Liveness, write: Inst, location: &Location) -> Option<Block> {
    let (func, cfg) = (view.func, &view.flow.cfg);
    let block = func.block_of(write);
    let successors = cfg.successors(block);
    let is_target = |&next: &Block| cfg.predecessors(next).len() == 1;
    if !matches!(func.op(func.terminator(block)), Op::CondBr | Op::Switch)
        || !(2..=MAX_SUCCESSORS).contains(&successors.len())
        || !successors.iter().any(is_target)
    {
        return None;
    }
    let source = func.as_mem_intrinsic(view.ctx, write).and_then(|copy| view.source_location(copy));
    let is_clear = can_reach_end(view, write, &view.moved_write(location, Direction::Later))
        && source.is_none_or(|source| can_reach_end(view, write, &view.moved_read(&source, Direction::Later)));
    let mut needing =
        successors.iter().copied().filter(|&next| is_clear && !liveness.is_dead_on_edge(view, write, location, next));
    needing.next().filter(|only| is_target(only) && needing.next().is_none())
}

/// Whether `motion` can go from `write` to the end of its block.
fn can_reach_end(view: &View, write: Inst, motion: &Motion) -> bool {
    let (mut access, mut budget) = (write, Budget::new(view));
    while let Some(next) = view.candidate_from(view.ssa().next_access(access), motion.location(), motion.stops()) {
        access = next;
        // A value that is held across a call takes a register that the callee must save.
        let is_call = view.func.is_real_call(view.ctx, access);
        if budget.access(view).is_err() || is_call || view.obstacle(motion, access).is_some() {
            return false;
        }
    }
    true
}

pub(super) fn apply(editor: &mut Editor, write: Inst, target: Block) {
    let ctx = editor.ctx();
    editor.modify(write, |func| {
        // It may pass the start of a new instance of its scopes.
        func.retain_metadata(ctx, write, |kind| !matches!(kind, MdKind::ALIAS_SCOPE | MdKind::NOALIAS));
        func.move_to(write, Position::Before(func.first_non_phi(target)));
    });
}
