//! Floating-point constants, computed in software so that the host does not matter.
//!
//! An operation that gives a NaN, or touches a denormal, is left to the target: which NaN it gives, and whether it
//! flushes denormals, are its own affair. `ppc_fp128` is never folded.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Status};

use super::fold_lanes;
use crate::{
    AttrKind, BinOp, CastOp, Const, ConstKind, Context, FloatKind, FloatPred, Function, Op, Type, TypeKind, Value,
};

/// Evaluates `$body` with `$format` as the software type for the scalar type `$ty`.
macro_rules! with_format {
    ($ctx:expr, $ty:expr, $format:ident => $body:expr) => {
        with_format!($ctx, $ty, $format => $body;
            Half Half, BFloat BFloat, Float Single, Double Double, X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    ($ctx:expr, $ty:expr, $format:ident => $body:expr; $($kind:ident $soft:ident),*) => {
        match $ctx.type_kind($ty) {
            $(TypeKind::Float(FloatKind::$kind) => {
                type $format = $soft;
                $body
            })*
            _ => None,
        }
    };
}

/// Whether operations round to nearest and raise no exception that anyone sees.
pub(super) fn is_default_environment(ctx: &Context, func: &Function) -> bool {
    !func.attrs(ctx).has(AttrKind::StrictFP)
}

fn read<F: Float>(ctx: &Context, constant: Const) -> Option<F> {
    let ConstKind::Float([low, high]) = ctx.constant(constant).kind else { return None };
    Some(F::from_bits(u128::from(high) << 64 | u128::from(low))).filter(|number| !number.is_denormal())
}

fn write<F: Float>(ctx: &Context, ty: Type, number: F) -> Option<Const> {
    (!number.is_nan() && !number.is_denormal()).then(|| ctx.float_from_bits(ty, number.to_bits()))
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

/// A conversion of a scalar to, from or between floating-point formats.
pub(super) fn convert(ctx: &Context, op: CastOp, value: Const, to: Type) -> Option<Const> {
    let from = ctx.constant(value).ty;
    match op {
        CastOp::UiToFp => with_format!(ctx, to, F => write(ctx, to, F::from_u128(ctx.as_int(value)?.unsigned()).value)),
        CastOp::SiToFp => with_format!(ctx, to, F => write(ctx, to, F::from_i128(ctx.as_int(value)?.signed()).value)),
        CastOp::FpToUi | CastOp::FpToSi => {
            let bits = ctx.int_bits(to).filter(|bits| (2..=128).contains(bits))? as usize;
            let result = with_format!(ctx, from, F => read::<F>(ctx, value).map(|number| match op {
                CastOp::FpToUi => number.to_u128(bits),
                _ => number.to_i128(bits).map(|signed| signed as u128),
            }))?;
            (!result.status.contains(Status::INVALID_OP)).then(|| ctx.uint(to, result.value))
        }
        _ => {
            // Every other format fits in `fp128` exactly, so the value is rounded only once.
            let exact: Quad = with_format!(ctx, from, F => Some(read::<F>(ctx, value)?.convert(&mut false).value))?;
            with_format!(ctx, to, F => write::<F>(ctx, to, exact.convert(&mut false).value))
        }
    }
}
