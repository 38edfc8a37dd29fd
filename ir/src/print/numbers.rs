//! The text of floating-point numbers and of wide integers, in both directions.

use num_bigint::{BigInt, BigUint, Sign};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use crate::FloatKind;
use crate::support::limits;

/// The value of `-12`, `u0xFF` or `s0xFF`.
pub(crate) fn parse_integer(text: &[u8]) -> Result<BigInt, String> {
    // Converting digits is quadratic, so their number is bounded before it starts.
    if text.len() > limits::CONSTANT_BITS as usize / 3 {
        return Err(too_wide());
    }
    let value = match text {
        _ if text.contains(&b'_') || text.starts_with(b"+") => None,
        [b'u', b'0', b'x', digits @ ..] => BigUint::parse_bytes(digits, 16).map(BigInt::from),
        // The highest bit that is set is the sign.
        [b's', b'0', b'x', digits @ ..] => BigUint::parse_bytes(digits, 16)
            .map(|bits| BigInt::from(bits.clone()) - (BigInt::from(u8::from(bits.bits() > 0)) << bits.bits())),
        _ => BigInt::parse_bytes(text, 10),
    };
    value.ok_or_else(|| "expected an integer".into())
}

fn too_wide() -> String {
    format!("an integer constant has at most {} significant bits", limits::CONSTANT_BITS)
}

/// The low `bits` bits of `value` in two's complement, least significant word first.
pub(crate) fn integer_words(value: BigInt, bits: u32) -> Result<Vec<u64>, String> {
    let needed = if value.sign() == Sign::Minus { bits.into() } else { value.bits().min(bits.into()) };
    if needed > limits::CONSTANT_BITS.into() {
        return Err(too_wide());
    }
    Ok((value & ((BigInt::from(1) << needed) - 1u8)).to_u64_digits().1)
}

/// The signed decimal text of an integer of `bits` bits.
pub(crate) fn wide_integer_text(words: &[u64], bits: u32) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let value = BigInt::from_bytes_le(Sign::Plus, &bytes);
    if value.bit(u64::from(bits) - 1) { value - (BigInt::from(1) << bits) } else { value }.to_string()
}

/// The bits of the number of type `kind` that `text` spells. The number must be exact in that type.
pub(crate) fn parse_float(text: &[u8], kind: FloatKind) -> Result<u128, &'static str> {
    const MALFORMED: &str = "expected a floating-point number, such as '1.0'";
    let text = str::from_utf8(text).map_err(|_| MALFORMED)?;
    let hex = |digits: &str, most: usize| match digits.len() <= most && !digits.starts_with('+') {
        true => u128::from_str_radix(digits, 16).map_err(|_| MALFORMED),
        false => Err(MALFORMED),
    };
    let double = match text.strip_prefix("0x").map(|rest| (rest, rest.split_at_checked(1).unwrap_or_default())) {
        Some((_, (letter @ ("H" | "R" | "K" | "L" | "M"), digits))) => {
            return match (letter, kind) {
                ("H", FloatKind::Half) | ("R", FloatKind::BFloat) => hex(digits, 4),
                ("K", FloatKind::X86Fp80) => hex(digits, 20),
                // These two are written low word first.
                ("L", FloatKind::Fp128) | ("M", FloatKind::PpcFp128) => {
                    hex(digits, 32).map(|bits| bits.rotate_left(64))
                }
                _ => Err("this floating-point constant is of another type"),
            };
        }
        Some((digits, _)) => hex(digits, 16)? as u64,
        None if text.contains('.') && text.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit()) => {
            text.parse::<f64>().map_err(|_| MALFORMED)?.to_bits()
        }
        None => return Err(MALFORMED),
    };
    let bits = match kind {
        FloatKind::Double => Some(double.into()),
        FloatKind::Float => narrow::<Single>(double),
        FloatKind::Half => narrow::<Half>(double),
        FloatKind::BFloat => narrow::<BFloat>(double),
        _ => return Err("a constant of this type is written in its own hexadecimal form"),
    };
    bits.ok_or("this floating-point constant is not exact in its type")
}

const DOUBLE_FRACTION_BITS: usize = 52;

fn narrow<F: Float>(double: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    if f64::from_bits(double).is_nan() {
        // A conversion would make a signaling NaN quiet.
        let fraction = u128::from(double) & ((1 << DOUBLE_FRACTION_BITS) - 1);
        let dropped = DOUBLE_FRACTION_BITS - (F::PRECISION - 1);
        let infinity = if double >> 63 == 1 { -F::INFINITY } else { F::INFINITY };
        return (fraction.trailing_zeros() as usize >= dropped).then(|| infinity.to_bits() | fraction >> dropped);
    }
    let mut is_inexact = false;
    let narrowed: F = Double::from_bits(double.into()).convert(&mut is_inexact).value;
    (!is_inexact).then(|| narrowed.to_bits())
}

/// The text of a floating-point number: six decimal digits if they give it back exactly, and otherwise its bits.
pub(crate) fn float_text(bits: u128, kind: FloatKind) -> String {
    let double = match kind {
        FloatKind::Half => return format!("0xH{bits:04X}"),
        FloatKind::BFloat => return format!("0xR{bits:04X}"),
        FloatKind::X86Fp80 => return format!("0xK{bits:020X}"),
        FloatKind::Fp128 => return format!("0xL{:032X}", bits.rotate_left(64)),
        FloatKind::PpcFp128 => return format!("0xM{:032X}", bits.rotate_left(64)),
        FloatKind::Double => bits as u64,
        FloatKind::Float if f32::from_bits(bits as u32).is_nan() => {
            (bits as u64 >> 31) << 63 | f64::INFINITY.to_bits() | (bits as u64 & 0x7f_ffff) << 29
        }
        FloatKind::Float => f64::from(f32::from_bits(bits as u32)).to_bits(),
    };
    if f64::from_bits(double).is_finite() {
        // The digits are those of LLVM's algorithm, which does not always round to the nearest.
        let decimal = match kind {
            FloatKind::Float => format!("{:#width$.6}", Single::from_bits(bits), width = 0),
            _ => format!("{:#width$.6}", Double::from_bits(bits), width = 0),
        };
        if decimal.parse().map(f64::to_bits) == Ok(double) {
            return decimal;
        }
    }
    format!("0x{double:X}")
}
