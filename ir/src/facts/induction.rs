//! Induction variables: the phis of a loop's header that move by a constant in each iteration.
//!
//! ```llvm
//! loop:
//!   %i = phi i64 [ %start, %preheader ], [ %next, %loop ]
//!   %next = add i64 %i, 4        ; or `getelementptr inbounds`, for a pointer
//! ```

use crate::cfg::{Flow, Loop};
use crate::eval::constant_gep_offset;
use crate::{BinOp, Context, Flags, Function, Inst, Op, Value};

/// A phi that moves by a constant: so many units, or bytes for a pointer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Induction {
    /// The phi.
    pub phi: Inst,
    /// Its value in the first iteration.
    pub start: Value,
    /// What each iteration adds, which is not zero.
    pub step: i64,
}

impl Induction {
    /// `value`, if it is an induction variable of the loop `around`.
    pub fn of(ctx: &Context, func: &Function, flow: &Flow, around: Loop, value: Value) -> Option<Self> {
        let (start, next) = header_phi(func, flow, around, value)?;
        let (stepped, step) = split_step(ctx, func, next)?;
        (stepped == value && step != 0).then_some(Self { phi: value.as_inst()?, start, step })
    }
}

/// What `value` is on entry to the loop and after an iteration, if it is a phi of the header with just those two edges.
pub fn header_phi(func: &Function, flow: &Flow, around: Loop, value: Value) -> Option<(Value, Value)> {
    let header = flow.loops().header(around);
    let (phi, Op::Phi) = func.def(value)? else { return None };
    let &[entry, latch] = flow.cfg.predecessors(header) else { return None };
    if func.block_of(phi) != header {
        return None;
    }
    func.incoming_from(phi, entry).zip(func.incoming_from(phi, latch))
}

/// `value` as another value plus a constant.
pub fn split_step(ctx: &Context, func: &Function, value: Value) -> Option<(Value, i64)> {
    match func.def(value)? {
        (add, Op::Binary(BinOp::Add)) => Some((func.operand(add, 0), ctx.as_i64(func.operand(add, 1))?)),
        (gep, Op::Gep(_)) if func.flags(gep).contains(Flags::INBOUNDS) => constant_gep_offset(ctx, func, value),
        _ => None,
    }
}
