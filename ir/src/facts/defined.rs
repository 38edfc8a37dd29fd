//! Values that are certain to be neither poison nor `undef`.

use crate::{AttrKind, ConstKind, Context, Flags, Function, MdKind, Op, Value, ValueKind};

/// Whether `value` is certain to be neither poison nor `undef`, in any part.
pub fn is_well_defined(ctx: &Context, func: &Function, value: Value) -> bool {
    /// Enough for a comparison of a converted argument.
    const DEPTH: u32 = 3;
    is_well_defined_within(ctx, func, value, DEPTH)
}

fn is_well_defined_within(ctx: &Context, func: &Function, value: Value, depth: u32) -> bool {
    use crate::BinOp::{Add, And, Mul, Or, Sub, Xor};
    use crate::CastOp::{BitCast, IntToPtr, PtrToInt, SExt, Trunc, ZExt};
    let holds_for = |operand: Value| depth > 0 && is_well_defined_within(ctx, func, operand, depth - 1);
    match value.kind() {
        ValueKind::Arg(arg) => func.arg_attrs(ctx, arg).has(AttrKind::NoUndef),
        ValueKind::Block(_) => false,
        ValueKind::Const(constant) => match &ctx.constant(constant).kind {
            ConstKind::Undef | ConstKind::Poison | ConstKind::Expr(_) => false,
            ConstKind::Aggregate(members) => members.iter().all(|&member| holds_for(member.into())),
            &ConstKind::Splat(lane) => holds_for(lane.into()),
            _ => true,
        },
        ValueKind::Inst(inst) => match func.op(inst) {
            Op::Freeze | Op::Alloca { .. } => true,
            Op::Load(_) => func.metadata(ctx, inst, MdKind::NOUNDEF).is_some(),
            Op::Binary(Add | Sub | Mul | And | Or | Xor)
            | Op::Cast(Trunc | ZExt | SExt | BitCast | PtrToInt | IntToPtr)
            | Op::ICmp(_)
            | Op::Select => func.flags(inst) == Flags::NONE && func.operands(inst).iter().copied().all(holds_for),
            _ => func.as_call(ctx, inst).is_some_and(|call| call.result_has(AttrKind::NoUndef)),
        },
    }
}
