//! Conversions of constants, and conversions that undo others.

use super::{float, has_flags};
use crate::CastOp::{self, *};
use crate::eval::{cast, holds_all_bits};
use crate::facts::bits;
use crate::{Context, Flags, Function, Op, Type, Value};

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
