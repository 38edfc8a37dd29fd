//! Floating-point arithmetic, in software and in the default environment.

use std::cmp::Ordering;

use memopt_ir::{BinOp, CastOp, Flags, FloatKind, FloatPred};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::{Freedom, Number, Result, Scalar, unsupported};

/// Evaluates `$body` with `$format` as the software type of `$kind`.
macro_rules! with_format {
    ($kind:expr, $format:ident => $body:expr) => {
        with_format!($kind, $format => $body; Half Half, BFloat BFloat, Float Single, Double Double, X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    ($kind:expr, $format:ident => $body:expr; $($name:ident $soft:ident),*) => {
        match $kind {
            $(FloatKind::$name => {
                type $format = $soft;
                $body
            })*
            _ => return unsupported("arithmetic on ppc_fp128"),
        }
    };
}

/// The flags that let an operation be rewritten, so that its result is no one number.
fn is_loose(flags: Flags) -> bool {
    flags.intersects(Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN)
}

fn may_be_poison(flags: Flags) -> bool {
    flags.intersects(Flags::NNAN | Flags::NINF)
}

fn breaks_flags<F: Float>(flags: Flags, number: F) -> bool {
    flags.contains(Flags::NNAN) && number.is_nan() || flags.contains(Flags::NINF) && number.is_infinite()
}

fn read<F: Float>(bits: &Number) -> F {
    F::from_bits(bits.low_128())
}

/// The value that an operation gives. A NaN may have any sign and payload, and under `nsz` a zero may have any sign.
fn finish<F: Float>(is_covering: bool, flags: Flags, operands: &[F], result: F) -> Scalar {
    let sign = Number::ONE.shl(F::BITS as u32 - 1);
    let unknown = if operands.iter().chain([&result]).any(|&number| breaks_flags(flags, number)) {
        return Scalar::POISON;
    } else if !is_covering {
        Number::ZERO
    } else if is_loose(flags) {
        return if may_be_poison(flags) { Scalar::POISON } else { Scalar::undef(F::BITS as u32) };
    } else if result.is_nan() {
        &sign | &Number::mask(F::PRECISION as u32 - 1)
    } else if flags.contains(Flags::NSZ) && (result.is_zero() || result.is_infinite()) {
        sign
    } else {
        Number::ZERO
    };
    Scalar::new(result.to_bits()).with_unknown(unknown)
}

/// An operation that takes and gives numbers of one format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operation<'a> {
    Binary(BinOp),
    /// `llvm.NAME`, or the function of libm with that name.
    Named(&'a str),
}

fn evaluate<F: Float + FloatConvert<Double>>(operation: Operation, numbers: &[F]) -> Option<F>
where
    Double: FloatConvert<F>,
{
    let (a, b) = (numbers[0], *numbers.get(1).unwrap_or(&F::ZERO));
    let round = |mode| a.round_to_integral(mode).value;
    let native = |number: F| f64::from_bits(FloatConvert::<Double>::convert(number, &mut false).value.to_bits() as u64);
    let name = match operation {
        Operation::Binary(BinOp::FAdd) => return Some((a + b).value),
        Operation::Binary(BinOp::FSub) => return Some((a - b).value),
        Operation::Binary(BinOp::FMul) => return Some((a * b).value),
        Operation::Binary(BinOp::FDiv) => return Some((a / b).value),
        Operation::Binary(_) | Operation::Named("fmod") => return Some(a.c_fmod(b).value),
        Operation::Named(name) => name,
    };
    let (x, y) = (native(a), native(b));
    let by_host = match name {
        "fma" => return Some(a.mul_add(b, numbers[2]).value),
        "fmuladd" => return Some(((a * b).value + numbers[2]).value),
        "minnum" | "minimumnum" | "fmin" => return Some(a.min(b)),
        "maxnum" | "maximumnum" | "fmax" => return Some(a.max(b)),
        "minimum" => return Some(a.minimum(b)),
        "maximum" => return Some(a.maximum(b)),
        "floor" => return Some(round(Round::TowardNegative)),
        "ceil" => return Some(round(Round::TowardPositive)),
        "trunc" => return Some(round(Round::TowardZero)),
        "round" => return Some(round(Round::NearestTiesToAway)),
        "rint" | "nearbyint" | "roundeven" => return Some(round(Round::NearestTiesToEven)),
        "canonicalize" => return Some(a),
        _ if F::BITS > 64 => return None,
        "sqrt" => x.sqrt(),
        "sin" => x.sin(),
        "cos" => x.cos(),
        "tan" => x.tan(),
        "asin" => x.asin(),
        "acos" => x.acos(),
        "atan" => x.atan(),
        "atan2" => x.atan2(y),
        "exp" => x.exp(),
        "exp2" => x.exp2(),
        "log" => x.ln(),
        "log2" => x.log2(),
        "log10" => x.log10(),
        "pow" => x.powf(y),
        _ => return None,
    };
    Some(Double::from_bits(by_host.to_bits().into()).convert(&mut false).value)
}

/// Whether [`Operation::Named`] knows `name`.
pub(crate) fn is_known(name: &str) -> bool {
    evaluate(Operation::Named(name), &[Double::ZERO; 3]).is_some()
}

pub(crate) fn compute(
    freedom: &mut Freedom,
    operation: Operation,
    flags: Flags,
    kind: FloatKind,
    operands: &[&Scalar],
) -> Result<Scalar> {
    if operands.iter().any(|operand| operand.is_poison()) {
        return Ok(Scalar::POISON);
    }
    let (width, is_covering) = (kind.bits(), freedom.is_covering());
    let operands: smallvec::SmallVec<[_; 3]> = operands.iter().map(|&operand| (operand, width)).collect();
    freedom.apply(&operands, width, may_be_poison(flags), |known| {
        with_format!(kind, F => {
            let numbers: smallvec::SmallVec<[F; 3]> = known.iter().map(read).collect();
            let Some(result) = evaluate(operation, &numbers) else { return unsupported("this function of a wide float") };
            let is_free = match operation {
                Operation::Named("fmuladd") => !result.bitwise_eq(numbers[0].mul_add(numbers[1], numbers[2]).value),
                Operation::Named("minnum" | "maxnum" | "fmin" | "fmax" | "minimumnum" | "maximumnum") => {
                    numbers.iter().all(|number| number.is_zero()) || numbers.iter().any(|number| number.is_signaling())
                }
                // A library may round these otherwise.
                Operation::Named("sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "atan2") => true,
                Operation::Named(name) => ["exp", "log", "pow"].iter().any(|stem| name.starts_with(stem)),
                Operation::Binary(_) => false,
            };
            Ok(finish(is_covering, if is_free { flags | Flags::AFN } else { flags }, &numbers, result))
        })
    })
}

/// `value` as the result of an instruction that only passes it on or changes its sign, under `flags`.
pub(crate) fn pass_on(freedom: &Freedom, flags: Flags, kind: FloatKind, value: Scalar) -> Result<Scalar> {
    if !flags.intersects(Flags::NNAN | Flags::NINF | Flags::NSZ) || value.is_poison() {
        return Ok(value);
    } else if value.has_unknown() {
        return Ok(if freedom.is_covering() && may_be_poison(flags) { Scalar::POISON } else { value });
    }
    with_format!(kind, F => {
        let number: F = read(&value.bits);
        Ok(match number {
            _ if breaks_flags(flags, number) => Scalar::POISON,
            _ if number.is_zero() => finish(freedom.is_covering(), flags & Flags::NSZ, &[], number),
            _ => value,
        })
    })
}

pub(crate) fn compare(
    freedom: &mut Freedom,
    condition: FloatPred,
    flags: Flags,
    kind: FloatKind,
    a: &Scalar,
    b: &Scalar,
) -> Result<Scalar> {
    if a.is_poison() || b.is_poison() {
        return Ok(Scalar::POISON);
    }
    freedom.apply(&[(a, kind.bits()), (b, kind.bits())], 1, may_be_poison(flags), |known| {
        with_format!(kind, F => {
            let (a, b): (F, F) = (read(&known[0]), read(&known[1]));
            let outcome = match a.partial_cmp(&b) {
                Some(Ordering::Equal) => 1,
                Some(Ordering::Greater) => 2,
                Some(Ordering::Less) => 4,
                None => 8,
            };
            let is_poison = breaks_flags(flags, a) || breaks_flags(flags, b);
            Ok(if is_poison { Scalar::POISON } else { Scalar::new(condition as u8 & outcome != 0) })
        })
    })
}

/// The bit of `nofpclass` and `llvm.is.fpclass` that a number has.
pub(crate) fn class(kind: FloatKind, bits: &Number) -> Result<u64> {
    with_format!(kind, F => {
        let number: F = read(bits);
        let magnitude = if number.is_infinite() { 3 } else if number.is_zero() { 0 } else if number.is_denormal() { 1 } else { 2 };
        Ok(match number {
            _ if number.is_nan() => if number.is_signaling() { 1 } else { 2 },
            _ if number.is_negative() => 0x20 >> magnitude,
            _ => 0x40 << magnitude,
        })
    })
}

/// The bits of the number of this format that is nearest to `value`.
pub(crate) fn from_native(kind: FloatKind, value: f64) -> Result<Number> {
    with_format!(kind, F => Ok(FloatConvert::<F>::convert(Double::from_bits(value.to_bits().into()), &mut false).value.to_bits().into()))
}

/// One side of a conversion.
#[derive(Clone, Copy)]
pub(crate) enum Format {
    Integer(u32),
    Float(FloatKind),
}

impl Format {
    fn width(self) -> u32 {
        match self {
            Self::Integer(width) => width,
            Self::Float(kind) => kind.bits(),
        }
    }
}

/// A cast that involves a float. One to an integer gives poison out of range, unless it `saturates`.
pub(crate) fn convert(
    freedom: &mut Freedom,
    op: CastOp,
    flags: Flags,
    (from, to): (Format, Format),
    saturates: bool,
    a: &Scalar,
) -> Result<Scalar> {
    if a.is_poison() {
        return Ok(Scalar::POISON);
    } else if from.width().max(to.width()) > 128 {
        return unsupported("a conversion between a float and an integer of more than 128 bits");
    }
    let is_covering = freedom.is_covering();
    let may_be_poison = flags != Flags::NONE || matches!(to, Format::Integer(_)) && !saturates;
    freedom.apply(&[(a, from.width())], to.width(), may_be_poison, |known| match (from, to, &known[0]) {
        (Format::Integer(width), _, bits) if flags.contains(Flags::NNEG) && bits.bit(width - 1) => Ok(Scalar::POISON),
        (Format::Integer(width), Format::Float(kind), bits) => with_format!(kind, F => {
            let number = if op == CastOp::SiToFp { F::from_i128(bits.signed(width).low_128() as i128) } else { F::from_u128(bits.low_128()) };
            Ok(Scalar::new(number.value.to_bits()))
        }),
        (Format::Float(kind), Format::Integer(width), bits) => with_format!(kind, F => {
            // The integer part, exactly, if it has at most 128 bits.
            let number: F = read(bits);
            let magnitude = number.abs().to_u128(128);
            let exact = if number.is_negative() { &Number::ZERO - &magnitude.value.into() } else { magnitude.value.into() };
            let (least, most) = match op {
                CastOp::FpToSi => (&Number::ZERO - &Number::ONE.shl(width - 1), Number::mask(width - 1)),
                _ => (Number::ZERO, Number::mask(width)),
            };
            let fits = !magnitude.status.contains(Status::INVALID_OP) && (&least..=&most).contains(&&exact);
            Ok(if fits || saturates { Scalar::new(exact.clamp(least, most).wrap(width)) } else { Scalar::POISON })
        }),
        (Format::Float(from), Format::Float(to), bits) => {
            let wide: Quad = with_format!(from, F => FloatConvert::<Quad>::convert(read::<F>(bits), &mut false).value);
            with_format!(to, F => Ok(finish(is_covering, flags, &[], FloatConvert::<F>::convert(wide, &mut false).value)))
        }
        _ => unreachable!("one side is a float"),
    })
}
