//! Bounds on an integer, from the arithmetic that computes it, from its induction, and from the branches that guard it.

mod counters;
mod guards;
mod pairs;

use smallvec::SmallVec;

use crate::cfg::Flow;
use crate::{BinOp, Block, CastOp, Context, Flags, Function, Inst, Intrinsic, MdKind, Op, Value};

/// How many instructions deep a bound is sought. Each level can branch in two.
const MAX_DEPTH: u32 = 4;
const MAX_CHOICES: usize = 8;

type Choices = SmallVec<[i64; MAX_CHOICES]>;

/// The integers from `low` to `high`, both included. Arithmetic saturates.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the comment above names the fields")]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

#[allow(missing_docs, reason = "the names are those of interval arithmetic")]
impl Interval {
    pub fn single(value: i128) -> Self {
        Self { low: value, high: value }
    }

    /// Every signed integer of at most 64 bits.
    pub fn signed(bits: u32) -> Self {
        Self { low: -(1 << (bits - 1)), high: (1 << (bits - 1)) - 1 }
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn plus(self, other: Self) -> Self {
        Self { low: self.low.saturating_add(other.low), high: self.high.saturating_add(other.high) }
    }

    pub fn times(self, factor: i128) -> Self {
        /// Far beyond any offset, and small enough that a sum of a few does not saturate.
        const HUGE: i128 = 1 << 120;
        let [a, b] = [self.low, self.high].map(|end| end.saturating_mul(factor));
        let widen = |end: i128, outward: i128| if end.unsigned_abs() > HUGE as u128 { outward } else { end };
        Self { low: widen(a.min(b), -HUGE), high: widen(a.max(b), HUGE) }
    }

    fn intersect(self, other: Self) -> Self {
        let both = Self { low: self.low.max(other.low), high: self.high.min(other.high) };
        // Contradicting facts mean dead code, where any answer will do.
        if both.low <= both.high { both } else { self }
    }

    fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The values of a `bits`-wide integer in this signed range, read as unsigned.
    fn unsigned(self, bits: u32) -> Self {
        if self.low >= 0 { self } else { Self { low: 0, high: (1 << bits) - 1 } }
    }
}

/// The search for bounds. Without the flow, no branch is taken into account.
#[allow(missing_docs, reason = "the fields are the function and its analyses")]
pub struct Ranges<'a> {
    pub ctx: &'a Context,
    pub func: &'a Function,
    pub flow: Option<&'a Flow>,
}

impl Ranges<'_> {
    /// The values that an integer of at most 64 bits can have where `block` runs, read as signed.
    pub fn signed(&self, value: Value, block: Option<Block>) -> Interval {
        self.signed_range(value, block, MAX_DEPTH)
    }

    /// Likewise, read as unsigned.
    pub fn unsigned(&self, value: Value, block: Option<Block>) -> Interval {
        self.signed(value, block).unsigned(self.bits_of(value))
    }

    /// The few constants of which `value` is one where `block` runs, read as signed.
    #[doc(hidden)]
    pub fn choices(&self, value: Value, block: Option<Block>) -> Option<Choices> {
        let constant = |arm: Value| self.ctx.as_i64(arm);
        match self.func.def(value).filter(|&(inst, _)| self.func.is_live(inst)) {
            Some((inst, Op::Select)) => self.func.operands(inst)[1..].iter().copied().map(constant).collect(),
            Some((inst, Op::Phi)) if self.func.incoming(inst).len() <= MAX_CHOICES => {
                self.func.incoming(inst).map(|arm| constant(arm.0)).collect()
            }
            _ => None,
        }
        .or_else(|| self.cases_at(value, block?))
    }

    fn bits_of(&self, value: Value) -> u32 {
        self.ctx.int_bits(self.func.type_of(self.ctx, value)).expect("an index is a scalar integer")
    }

    fn signed_range(&self, value: Value, block: Option<Block>, depth: u32) -> Interval {
        if let Some(constant) = self.ctx.as_i64(value) {
            return Interval::single(constant.into());
        }
        let all = Interval::signed(self.bits_of(value));
        let inst = value.as_inst().filter(|&inst| depth > 0 && self.func.is_live(inst));
        let computed = inst.and_then(|inst| self.computed_range(inst, block, depth - 1)).unwrap_or(all);
        block.map_or(computed, |block| self.guarded_range(value, computed, (block, None), depth))
    }

    fn computed_range(&self, inst: Inst, block: Option<Block>, depth: u32) -> Option<Interval> {
        let (ctx, func) = (self.ctx, self.func);
        let bits = self.bits_of(inst.into());
        let all = Interval::signed(bits);
        let of = |position| self.signed_range(func.operand(inst, position), block, depth);
        // An extension does not count toward the depth: each makes the integer wider, so they cannot go on for long.
        let unextended = || self.signed_range(func.operand(inst, 0), block, depth + 1);
        let constant = || ctx.as_i64(func.operand(inst, 1)).map(i128::from).filter(|&constant| constant >= 0);
        let up_to = |high| Interval { low: 0, high };
        let range = match func.op(inst) {
            Op::Binary(BinOp::And) => up_to(constant()?),
            Op::Binary(BinOp::URem) => up_to(constant().filter(|&by| by > 0)? - 1),
            Op::Binary(BinOp::UDiv) => up_to(of(0).unsigned(bits).high.checked_div(constant()?)?),
            Op::Binary(BinOp::LShr) => up_to(of(0).unsigned(bits).high >> constant().filter(|&by| by < 64)?),
            Op::Binary(BinOp::Add) => of(0).plus(of(1)),
            Op::Binary(BinOp::Sub) => of(0).plus(of(1).times(-1)),
            Op::Binary(BinOp::Mul) => of(0).times(constant()?),
            Op::Binary(BinOp::Shl) => of(0).times(1 << constant().filter(|&by| by < 64)?),
            Op::Cast(CastOp::ZExt) => unextended().unsigned(self.bits_of(func.operand(inst, 0))),
            Op::Binary(BinOp::Or) if func.flags(inst).contains(Flags::DISJOINT) => of(0).plus(of(1)),
            Op::Binary(BinOp::AShr) => {
                let (whole, by) = (of(0), constant().filter(|&by| by < 64)?);
                Interval { low: whole.low >> by, high: whole.high >> by }
            }
            Op::Binary(BinOp::SRem) => {
                let most = constant().filter(|&by| by > 0)? - 1;
                Interval { low: if of(0).low >= 0 { 0 } else { -most }, high: most }
            }
            Op::Cast(CastOp::SExt) => unextended(),
            Op::Cast(CastOp::Trunc) if self.bits_of(func.operand(inst, 0)) <= 64 => of(0),
            Op::Select => self.arm_range(inst, true, of(1)).hull(self.arm_range(inst, false, of(2))),
            Op::Call(_) => {
                let pick = match func.intrinsic(ctx, inst)? {
                    Intrinsic::SMin => i128::min,
                    Intrinsic::SMax => i128::max,
                    Intrinsic::UMin => {
                        return [of(1), of(2)].iter().filter(|it| it.low >= 0).map(|it| it.high).min().map(up_to);
                    }
                    _ => return None,
                };
                let (a, b) = (of(1), of(2));
                Interval { low: pick(a.low, b.low), high: pick(a.high, b.high) }
            }
            Op::Phi => self.phi_range(inst, depth)?,
            Op::Load(_) => {
                let mut bounds =
                    ctx.md_tuple(func.metadata(ctx, inst, MdKind::RANGE)?).filter(|bounds| bounds.len() == 2)?;
                let mut bound = || ctx.as_i64(ctx.md_const(bounds.next()??)?).map(i128::from);
                Some(Interval { low: bound()?, high: bound()? - 1 }).filter(|range| range.low <= range.high)?
            }
            _ => return None,
        };
        let is_unwrapped =
            all.contains(range) || matches!(func.op(inst), Op::Binary(_)) && func.flags(inst).contains(Flags::NSW);
        is_unwrapped.then(|| all.intersect(range))
    }
}
