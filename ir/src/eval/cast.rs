//! Casts of constants.

use super::{build_vector, bytes, float};
use crate::CastOp::{self, *};
use crate::{Const, ConstExpr, ConstKind, Context, Flags, Op, Type};

/// `value` converted to `to`, in the default floating-point environment.
pub fn cast(ctx: &Context, op: CastOp, value: Const, to: Type) -> Option<Const> {
    let data = ctx.constant(value);
    ctx.layout(to).filter(|_| !matches!(ctx.type_kind(to), crate::TypeKind::X86Amx))?;
    match (op, &data.kind) {
        _ if data.ty == to => Some(value),
        (_, ConstKind::Poison) => Some(ctx.poison(to)),
        (Trunc | BitCast | IntToPtr | PtrToInt, ConstKind::Undef) if is_onto(ctx, data.ty, to) => Some(ctx.undef(to)),
        (AddrSpaceCast, _) => None,
        (_, ConstKind::Undef) => Some(ctx.zero(to)),
        _ if ctx.is_zero(value) => Some(ctx.zero(to)),
        (BitCast, _) => bytes::plain_size(ctx, to).and_then(|_| bytes::read_constant(ctx, value, 0, to)),
        _ if ctx.is_vector(to) => {
            build_vector(ctx, to, |index| cast(ctx, op, ctx.member(value, index)?, ctx.scalar_type(to)))
        }
        (Trunc | ZExt, _) => Some(ctx.uint(to, ctx.as_int(value)?.unsigned())),
        (SExt, _) => Some(ctx.int(to, ctx.as_int(value)?.signed())),
        (PtrToInt, ConstKind::Expr(inner)) if inner.op == Op::Cast(IntToPtr) => {
            let number = inner.operands[0];
            (ctx.constant(number).ty == to && holds_all_bits(ctx, data.ty, to)).then_some(number)
        }
        (PtrToInt | IntToPtr, _) => {
            let expr = ConstExpr { op: Op::Cast(op), flags: Flags::NONE, operands: [value].into(), in_range: None };
            Some(ctx.intern_const(to, ConstKind::Expr(Box::new(expr))))
        }
        (PtrToAddr, _) => None,
        (FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp, _) => float::convert(ctx, op, value, to),
    }
}

/// Whether a conversion that keeps low bits can give every value of `to`.
fn is_onto(ctx: &Context, from: Type, to: Type) -> bool {
    ctx.layout(from).zip(ctx.layout(to)).is_some_and(|(from, to)| from.size_bits >= to.size_bits)
}

/// Whether an integer survives a trip through a pointer.
pub(crate) fn holds_all_bits(ctx: &Context, pointer: Type, integer: Type) -> bool {
    bytes::plain_size(ctx, pointer).zip(ctx.store_bytes(integer)).is_some_and(|(pointer, integer)| integer <= pointer)
}
