//! Conversions of constants, and conversions that undo others.

use super::{bits, build_vector, float, has_flags};
use crate::CastOp::{self, *};
use crate::{Const, ConstExpr, ConstKind, Context, Flags, Function, Op, Type, Value, bytes};

/// A value that may replace the conversion of `value` to `to`.
pub fn simplify_cast(ctx: &Context, func: &Function, op: CastOp, value: Value, to: Type) -> Option<Value> {
    if let Some(constant) = value.as_const() {
        let rounds = matches!(op, FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp);
        return cast(ctx, op, constant, to)
            .filter(|_| !rounds || float::is_default_environment(ctx, func))
            .map(Value::from);
    }
    if op == BitCast && func.type_of(ctx, value) == to {
        return Some(value);
    }
    match func.def(value)? {
        (inner, Op::Cast(inner_op)) if func.type_of(ctx, func.operand(inner, 0)) == to => {
            let is_undone = match (inner_op, op) {
                (ZExt | SExt, Trunc) => true,
                // Through a scalar, one poison lane spreads to all; leaving that out only makes the result more defined.
                (BitCast, BitCast) => true,
                (Trunc, ZExt) => has_flags(func, value, Flags::NUW),
                (Trunc, SExt) => has_flags(func, value, Flags::NSW),
                (IntToPtr, PtrToInt) => holds_all_bits(ctx, func.inst_type(inner), to),
                _ => false,
            };
            is_undone.then(|| func.operand(inner, 0))
        }
        (_, Op::Binary(_) | Op::Cast(_)) if op == Trunc => bits::find_low_bits(ctx, func, value, ctx.int_bits(to)?),
        _ => None,
    }
}

/// Whether an integer survives a trip through a pointer.
fn holds_all_bits(ctx: &Context, pointer: Type, integer: Type) -> bool {
    bytes::plain_size(ctx, pointer).zip(ctx.store_bytes(integer)).is_some_and(|(pointer, integer)| integer <= pointer)
}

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
