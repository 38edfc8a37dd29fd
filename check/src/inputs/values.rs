//! Random numbers of each sort, drawn from where faults show.

use memopt_ir::FloatKind;

use super::{Pool, Temper};
use crate::values::{Number, Random, Result, float};

/// An integer of `width` bits. `earlier` has those that the input already holds.
pub(super) fn integer(random: &mut Random, temper: Temper, width: u32, pool: &Pool, earlier: &[Number]) -> Number {
    let from_pool = |random: &mut Random| random.pick(&pool.integers).cloned().unwrap_or(Number::ONE);
    let nudge = |random: &mut Random, base: Number| &base + &Number::from(random.below(3) as i32 - 1);
    let number = match (temper, random.below(16)) {
        (Temper::Calm, 0..4) | (_, 0) => Number::ZERO,
        (Temper::Calm, 4..13) | (_, 1..4) => (random.below(5) as u64).into(),
        (Temper::Calm, _) => from_pool(random).clamp(Number::ZERO, 64.into()),
        (_, 4..6) => from_pool(random),
        (_, 6) => {
            let base = from_pool(random);
            nudge(random, base)
        }
        (_, 7) => {
            let base = &Number::ZERO - &from_pool(random);
            nudge(random, base)
        }
        (_, 8) => nudge(random, (-1).into()),
        (_, 9) => nudge(random, Number::ONE.shl(width - 1)),
        (_, 10) => {
            let base = Number::ONE.shl(random.below(width as usize) as u32);
            nudge(random, base)
        }
        (_, 11) => (random.below(width as usize + 2) as u64).into(),
        (_, 12) => random.pick(earlier).cloned().unwrap_or(Number::ZERO),
        _ => random.bits(width),
    };
    number.wrap(width)
}

pub(super) fn float(random: &mut Random, temper: Temper, kind: FloatKind, pool: &Pool) -> Result<Number> {
    const SPECIAL: [f64; 10] = [0.0, -0.0, -1.0, 0.1, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e-40, 3e38, 1e308];
    match (temper, random.below(8), random.pick(&pool.floats)) {
        (Temper::Calm, ..) | (_, 0, _) => float::from_native(kind, random.below(9) as f64 / 2.0),
        (_, 1, Some((width, bits))) if *width == kind.bits() => Ok(bits.clone()),
        // Not all of its bit patterns are numbers.
        (_, 2 | 3, _) if kind != FloatKind::X86Fp80 => Ok(random.bits(kind.bits())),
        (_, 4, _) => float::from_native(kind, (random.next() as i32) as f64 / 1000.0),
        _ => float::from_native(kind, SPECIAL[random.below(SPECIAL.len())]),
    }
}
