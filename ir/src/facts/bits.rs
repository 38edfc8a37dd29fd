//! What is known of the single bits of an integer, from a short look at how it was computed.

use crate::eval::as_uniform_int;
use crate::{BinOp, CastOp, Context, Function, Int, Op, Value};

/// Enough to see through a field that was widened, shifted and merged with another.
const DEPTH: u32 = 4;

/// The bits that are certain to be clear, and those certain to be set, unless the value is poison.
#[derive(Clone, Copy, Default)]
pub(crate) struct KnownBits {
    pub(crate) zeros: u128,
    pub(crate) ones: u128,
}

fn mask(bits: u32) -> u128 {
    Int::new(u128::MAX, bits).unsigned()
}

/// The width of `value`, if it is a scalar integer that fits in [`KnownBits`].
fn width(ctx: &Context, func: &Function, value: Value) -> Option<u32> {
    ctx.int_bits(func.type_of(ctx, value)).filter(|&bits| bits <= 128)
}

/// The known bits of `value`, or of all its lanes, which are `bits` wide.
pub(crate) fn known_bits(ctx: &Context, func: &Function, value: Value, bits: u32) -> KnownBits {
    search(ctx, func, value, bits, DEPTH).unwrap_or_default()
}

fn search(ctx: &Context, func: &Function, value: Value, bits: u32, depth: u32) -> Option<KnownBits> {
    let all = mask(bits);
    let Some((inst, op)) = func.def(value) else {
        return as_uniform_int(ctx, value).map(|int| KnownBits { zeros: all & !int.unsigned(), ones: int.unsigned() });
    };
    let depth = depth.checked_sub(1)?;
    let operand = |position, bits| search(ctx, func, func.operand(inst, position), bits, depth).unwrap_or_default();
    let constant = || as_uniform_int(ctx, func.operand(inst, 1)).map(Int::unsigned);
    let (zeros, ones) = match op {
        Op::Binary(op @ (BinOp::And | BinOp::Or | BinOp::Xor)) => {
            let (a, b) = (operand(0, bits), operand(1, bits));
            match op {
                BinOp::And => (a.zeros | b.zeros, a.ones & b.ones),
                BinOp::Or => (a.zeros & b.zeros, a.ones | b.ones),
                _ => (a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros),
            }
        }
        Op::Binary(op @ (BinOp::Shl | BinOp::LShr)) => {
            let (by, a) = (constant().filter(|&by| by < bits.into())?, operand(0, bits));
            if op == BinOp::Shl {
                (a.zeros << by | !(all << by), a.ones << by)
            } else {
                (a.zeros >> by | !(all >> by), a.ones >> by)
            }
        }
        Op::Binary(BinOp::URem) => (!(constant()?.checked_next_power_of_two()? - 1), 0),
        Op::Cast(CastOp::ZExt | CastOp::Trunc) => {
            let from = width(ctx, func, func.operand(inst, 0))?;
            let a = operand(0, from);
            (a.zeros | !mask(from), a.ones)
        }
        Op::Select => {
            let (a, b) = (operand(1, bits), operand(2, bits));
            (a.zeros & b.zeros, a.ones & b.ones)
        }
        _ => return None,
    };
    Some(KnownBits { zeros: zeros & all, ones: ones & all })
}

/// A value of `bits` bits that equals the low bits of `value`, found by following them back to where they were packed.
pub(crate) fn find_low_bits(ctx: &Context, func: &Function, mut value: Value, bits: u32) -> Option<Value> {
    /// Eight bytes packed one by one take two steps each.
    const STEPS: usize = 20;
    let mut low = 0;
    for _ in 0..STEPS {
        let own = width(ctx, func, value).filter(|&own| low + bits <= own)?;
        if own == bits {
            return Some(value);
        }
        if let Some(constant) = ctx.as_int(value) {
            return Some(ctx.uint(ctx.int_type(bits), constant.unsigned() >> low).into());
        }
        let ((inst, op), field) = (func.def(value)?, mask(bits) << low);
        let amount = || ctx.as_u64(func.operand(inst, 1)).filter(|&by| by < own.into()).map(|by| by as u32);
        let mut follow = 0;
        match op {
            Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) => {}
            Op::Binary(BinOp::LShr | BinOp::AShr) => low += amount()?,
            Op::Binary(BinOp::Shl) => low = low.checked_sub(amount()?)?,
            Op::Binary(op @ (BinOp::And | BinOp::Or)) => {
                let is_neutral = |position: usize| {
                    let known = known_bits(ctx, func, func.operand(inst, position), own);
                    field & !(if op == BinOp::And { known.ones } else { known.zeros }) == 0
                };
                follow = [0, 1].into_iter().find(|&position| is_neutral(1 - position))?;
            }
            _ => return None,
        }
        value = func.operand(inst, follow);
    }
    None
}
