//! Hoisting: an instruction whose operands, and the memory that it reads, do not change in a loop goes before it.
//!
//! ```llvm
//! ; before                         ; after
//!   br label %loop                   %n = load i32, ptr @limit
//! loop:                              br label %loop
//!   %n = load i32, ptr @limit      loop:
//!   %more = icmp slt i32 %i, %n      %more = icmp slt i32 %i, %n
//! ```
//!
//! The instruction has to be certain to run once the loop is entered, or else unable to fault. A load under
//! `if (p != NULL)` is neither, and stays.

use memopt_ir::{Inst, Op, Position};
use memopt_memssa::{AccessKind, Clobber, Editor, State, View, merge};

use super::{HOISTED, HOISTED_CALLS, HOISTED_LOADS, MustExecute, Nest};
use crate::{Missed, Report};

struct Plan {
    /// The end of the preheader that it goes to.
    before: Inst,
    is_speculative: bool,
}

pub(super) fn run(editor: &mut Editor, report: &mut Report, must_execute: &MustExecute, speculates: bool) {
    let (ctx, loops) = (editor.ctx(), editor.flow().loops());
    let mut nest = Nest::default();
    // Operands come before their users in this order, so a whole invariant expression leaves in one pass.
    for &block in loops.order() {
        let mut next = nest.enter(&editor.view(), block).then(|| editor.func().first_non_phi(block));
        while let Some(inst) = next {
            next = editor.func().next_inst(inst);
            let op = editor.func().op(inst);
            if !op.is_arithmetic() && !matches!(op, Op::Load(_) | Op::Call(_)) {
                continue;
            }
            match check(&editor.view(), &nest, must_execute, inst, speculates) {
                Ok(Plan { before, is_speculative }) => {
                    match op {
                        Op::Load(_) => report.passed(&HOISTED_LOADS, inst),
                        Op::Call(_) => report.passed(&HOISTED_CALLS, inst),
                        _ => report.count(&HOISTED),
                    }
                    editor.modify(inst, |func| {
                        if is_speculative {
                            merge::weaken_to_speculate(ctx, func, inst);
                        }
                        merge::weaken_to_leave_loop(ctx, func, inst);
                        func.move_to(inst, Position::Before(before));
                    });
                }
                Err(reason) if matches!(op, Op::Load(_)) => report.missed(inst, reason),
                Err(_) => {}
            }
        }
    }
}

#[inline]
fn check(view: &View, nest: &Nest, must_execute: &MustExecute, inst: Inst, speculates: bool) -> Result<Plan, Missed> {
    let (func, loops, effects) = (view.func, view.flow.loops(), view.effects());
    let mut level = nest.lowest_level();
    if level == nest.depth() {
        return Err(Missed::Unprofitable);
    }
    for operand in func.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
        level = level.max(nest.level_of(loops, func.block_of(operand)));
        if level == nest.depth() {
            return Err(Missed::AddressVaries);
        }
    }
    let behavior = view.ssa().behavior(inst);
    if behavior.has_side_effects() || matches!(func.op(inst), Op::Call(_)) && !effects.is_repeatable_call(inst) {
        return Err(Missed::VolatileOrAtomic);
    }

    let certain = must_execute.level(view, inst);
    if certain > level && !(speculates && effects.is_speculatable(inst)) {
        level = certain;
    }
    let preheader_end = |level| {
        let preheader = (level < nest.depth()).then(|| loops.preheader(&view.flow.cfg, nest.below(level))).flatten();
        preheader.map(|block| func.terminator(block)).filter(|&end| func.op(end) == Op::Br)
    };
    let mut before = preheader_end(level).ok_or(Missed::MayFault)?;

    if view.ssa().kind(inst) == Some(AccessKind::Use) {
        let clobber = view.clobber_of_access(inst, Some(before));
        let written_in = match clobber {
            Clobber::None | Clobber::OutOfBudget(State::LiveOnEntry) => None,
            Clobber::Def(def) | Clobber::OutOfBudget(State::Def(def)) => Some(func.block_of(def)),
            Clobber::Phi(block) | Clobber::OutOfBudget(State::Phi(block)) => Some(block),
        };
        if let Some(block) = written_in {
            level = level.max(nest.level_of(loops, block));
            before =
                preheader_end(level).ok_or_else(|| Missed::unless_clear(clobber).expect_err("there is a clobber"))?;
        }
    }
    Ok(Plan { before, is_speculative: level < certain })
}
