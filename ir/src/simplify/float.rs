//! Folding of floating-point arithmetic and comparisons.

use std::cmp::Ordering;

use rustc_apfloat::Float;

use super::fold_lanes;
use crate::eval::float::{read, with_format, write};
use crate::{AttrKind, BinOp, Const, Context, FloatPred, Function, Op, Type, Value};

/// Whether operations round to nearest and raise no exception that anyone sees.
pub(super) fn is_default_environment(ctx: &Context, func: &Function) -> bool {
    !func.attrs(ctx).has(AttrKind::StrictFP)
}

pub(super) fn simplify_binary(
    ctx: &Context,
    func: &Function,
    op: BinOp,
    ty: Type,
    left: Value,
    right: Value,
) -> Option<Value> {
    let operands = [left.as_const()?, right.as_const()?];
    let rule = |ty, left, right| with_format!(ctx, ty, F => write(ctx, ty, apply::<F>(op, read(ctx, left)?, read(ctx, right)?)?));
    is_default_environment(ctx, func).then(|| fold_lanes(ctx, ty, operands, rule))?.map(Value::from)
}

fn apply<F: Float>(op: BinOp, left: F, right: F) -> Option<F> {
    let result = match op {
        BinOp::FAdd => left + right,
        BinOp::FSub => left - right,
        BinOp::FMul => left * right,
        BinOp::FDiv => left / right,
        BinOp::FRem => left.c_fmod(right),
        _ => return None,
    };
    Some(result.value)
}

pub(super) fn simplify_fneg(ctx: &Context, func: &Function, ty: Type, value: Value) -> Option<Value> {
    if let Some((inner, Op::FNeg)) = func.def(value) {
        return Some(func.operand(inner, 0));
    }
    let rule = |ty, lane, _| with_format!(ctx, ty, F => write(ctx, ty, -read::<F>(ctx, lane)?));
    fold_lanes(ctx, ty, [value.as_const()?; 2], rule).map(Value::from)
}

pub(super) fn simplify_fcmp(
    ctx: &Context,
    func: &Function,
    condition: FloatPred,
    ty: Type,
    left: Value,
    right: Value,
) -> Option<Value> {
    if matches!(condition, FloatPred::False | FloatPred::True) {
        return Some(ctx.uint(ty, (condition == FloatPred::True).into()).into());
    }
    let operands = [left.as_const()?, right.as_const()?];
    let rule = |_, left, right| {
        let order =
            with_format!(ctx, ctx.constant(left).ty, F => Some(read::<F>(ctx, left)?.partial_cmp(&read(ctx, right)?)))?;
        let bit = match order {
            Some(Ordering::Equal) => FloatPred::Oeq,
            Some(Ordering::Greater) => FloatPred::Ogt,
            Some(Ordering::Less) => FloatPred::Olt,
            None => FloatPred::Uno,
        };
        Some(Const::bool(condition as u8 & bit as u8 != 0))
    };
    is_default_environment(ctx, func).then(|| fold_lanes(ctx, ty, operands, rule))?.map(Value::from)
}
