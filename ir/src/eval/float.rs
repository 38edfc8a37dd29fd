//! Floating-point constants, computed in software so that the host does not matter.
//!
//! An operation that gives a NaN, or touches a denormal, is left to the target: which NaN it gives, and whether it
//! flushes denormals, are its own affair. `ppc_fp128` is never folded.

use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, FloatConvert, Status};

use crate::{CastOp, Const, ConstKind, Context, Type};

/// Evaluates `$body` with `$format` as the software type for the scalar type `$ty`.
macro_rules! with_format {
    ($ctx:expr, $ty:expr, $format:ident => $body:expr) => {
        with_format!($ctx, $ty, $format => $body;
            Half Half, BFloat BFloat, Float Single, Double Double, X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    ($ctx:expr, $ty:expr, $format:ident => $body:expr; $($kind:ident $soft:ident),*) => {
        match $ctx.type_kind($ty) {
            $($crate::TypeKind::Float($crate::FloatKind::$kind) => {
                type $format = rustc_apfloat::ieee::$soft;
                $body
            })*
            _ => None,
        }
    };
}
pub(crate) use with_format;

pub(crate) fn read<F: Float>(ctx: &Context, constant: Const) -> Option<F> {
    let ConstKind::Float([low, high]) = ctx.constant(constant).kind else { return None };
    Some(F::from_bits(u128::from(high) << 64 | u128::from(low))).filter(|number| !number.is_denormal())
}

pub(crate) fn write<F: Float>(ctx: &Context, ty: Type, number: F) -> Option<Const> {
    (!number.is_nan() && !number.is_denormal()).then(|| ctx.float_from_bits(ty, number.to_bits()))
}

/// A conversion of a scalar to, from or between floating-point formats.
pub(crate) fn convert(ctx: &Context, op: CastOp, value: Const, to: Type) -> Option<Const> {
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
