//! Sinking: an instruction that only code after its loop uses runs there, once.
//!
//! ```llvm
//! ; before                                   ; after
//! loop:                                      loop:
//!   %last = load i32, ptr %at                  br i1 %more, label %loop, label %exit
//!   br i1 %more, label %loop, label %exit    exit:
//! exit:                                        %last = load i32, ptr %at
//!   ret i32 %last                              ret i32 %last
//! ```
//!
//! It moves to a block that it dominates, so its operands still have the values that they had when it last ran.

use memopt_ir::{Block, Inst, Op, Position};
use memopt_memssa::{Clobber, Editor, Location, View, merge};

use super::{SUNK, SUNK_LOADS, is_disabled};
use crate::Report;

pub(super) fn run(editor: &mut Editor, report: &mut Report) {
    let (ctx, loops) = (editor.ctx(), editor.flow().loops());
    // Users come before their operands in this order, so a whole expression leaves in one pass.
    for &block in loops.order().iter().rev().filter(|&&block| loops.innermost(block).is_some()) {
        let mut next = editor.func().last_inst(block);
        while let Some(inst) = next {
            next = editor.func().previous_inst(inst);
            let Some(before) = check(&editor.view(), inst, block) else { continue };
            if editor.func().as_load(inst).is_some() {
                report.passed(&SUNK_LOADS, inst);
            } else {
                report.count(&SUNK);
            }
            let phis: Vec<Inst> =
                editor.func().users(inst).filter(|&user| only_passes_on(&editor.view(), user, inst)).collect();
            for phi in phis {
                if editor.func().is_live(phi) {
                    editor.replace_and_erase(phi, inst.into());
                }
            }
            editor.modify(inst, |func| {
                merge::weaken_to_leave_loop(ctx, func, inst);
                func.move_to(inst, Position::Before(before));
            });
        }
    }
}

/// Whether `user` is a phi with no other value than `inst`, as at a loop's exit.
fn only_passes_on(view: &View, user: Inst, inst: Inst) -> bool {
    matches!(view.func.op(user), Op::Phi) && view.func.incoming(user).all(|(value, _)| value == inst.into())
}

/// The instruction before which `inst` can go.
#[inline]
fn check(view: &View, inst: Inst, block: Block) -> Option<Inst> {
    let (func, flow, loops) = (view.func, view.flow, view.flow.loops());
    let load = func.as_load(inst).filter(|load| load.access.is_unordered());
    if load.is_none() && !func.op(inst).is_arithmetic() {
        return None;
    }
    let own = loops.innermost(block)?;
    let mut target = None;
    for slot in func.uses(inst) {
        let user = func.user(slot);
        let is_passed_on = only_passes_on(view, user, inst);
        let needed_in = if is_passed_on { func.block_of(user) } else { func.use_block(slot) };
        // Nothing but phis can go before a pad in its block, so a pad's arguments stay.
        let is_pad = |user| func.op(user).is_pad();
        let reaches_pad = || is_pad(user) || is_passed_on && func.users(user).any(is_pad);
        if loops.contains(own, needed_in) || !flow.cfg.is_reachable(needed_in) || reaches_pad() {
            return None;
        }
        target = target.map_or(Some(needed_in), |others| flow.dom.common_ancestor(others, needed_in));
    }

    // The target has to run less often: outside this loop, and in no other.
    let target = target.filter(|&target| loops.irreducible_region(target).is_none() && !loops.contains(own, target))?;
    if loops.innermost(target).is_some_and(|around| !loops.contains(around, block))
        || view.effects().is_unsplit_coroutine()
    {
        return None;
    }
    let left = std::iter::successors(Some(own), |&inner| loops.parent(inner));
    if left.take_while(|&around| !loops.contains(around, target)).any(|around| is_disabled(view, around)) {
        return None;
    }
    let may_read_later = |location: Location| {
        let state = view.ssa().state_at_start(target);
        view.obstacle_to_later_read(inst, state, &location.without_promises()) == Clobber::None
    };
    func.first_insertion_point(target).filter(|_| load.is_none() || view.location(inst).is_some_and(may_read_later))
}
