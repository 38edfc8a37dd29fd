//! Bounds on an integer, from the arithmetic that computes it, from its induction, and from the branches that guard it.

use crate::cfg::Flow;
use crate::{BinOp, Block, CastOp, Context, Flags, Function, Inst, IntPred, MdKind, Op, Value};

use super::induction::split_step;

/// How many instructions deep a bound is sought. Each level can branch in two.
const MAX_DEPTH: u32 = 4;
/// How many of a value's uses are searched for comparisons.
const MAX_USES: usize = 12;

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
        block.map_or(computed, |block| self.guarded_range(value, computed, block))
    }

    fn computed_range(&self, inst: Inst, block: Option<Block>, depth: u32) -> Option<Interval> {
        let (ctx, func) = (self.ctx, self.func);
        let bits = self.bits_of(inst.into());
        let all = Interval::signed(bits);
        let of = |position| self.signed_range(func.operand(inst, position), block, depth);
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
            Op::Cast(CastOp::ZExt) => of(0).unsigned(self.bits_of(func.operand(inst, 0))),
            Op::Cast(CastOp::SExt) => of(0),
            Op::Select => of(1).hull(of(2)),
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

    /// A phi that only steps one way from its starting values, without wrapping, never passes them the other way.
    fn phi_range(&self, phi: Inst, depth: u32) -> Option<Interval> {
        /// A loop counter has two, or a few more where the loop has several entries or latches.
        const MAX_INCOMING: usize = 4;
        let func = self.func;
        let all = Interval::signed(self.bits_of(phi.into()));
        let (mut starts, mut rises, mut falls) = (None::<Interval>, false, false);
        for (value, from) in Some(func.incoming(phi)).filter(|incoming| incoming.len() <= MAX_INCOMING)? {
            let is_unwrapped = value.as_inst().is_some_and(|add| func.flags(add).contains(Flags::NSW));
            if is_unwrapped
                && let Some((from, step)) = split_step(self.ctx, func, value)
                && from == phi.into()
            {
                (rises, falls) = (rises || step > 0, falls || step < 0);
            } else if self.flow.is_none_or(|flow| flow.cfg.is_reachable(from)) {
                let start = self.signed_range(value, Some(from), depth.min(1));
                starts = Some(starts.map_or(start, |others| others.hull(start)));
            }
        }
        let starts = starts?;
        Some(Interval {
            low: if falls { all.low } else { starts.low },
            high: if rises { all.high } else { starts.high },
        })
    }

    /// Narrows `range` by the comparisons of `value` with a constant whose outcome is known in `block`.
    fn guarded_range(&self, value: Value, mut range: Interval, block: Block) -> Interval {
        let func = self.func;
        for compare in func.users(value).take(MAX_USES) {
            let Op::ICmp(condition) = func.op(compare) else { continue };
            let Some(bound) = self.ctx.as_i64(func.operand(compare, 1)).map(i128::from) else { continue };
            let Some(outcome) = self.outcome_in(compare, block) else { continue };
            let Interval { low, high } = range;
            let (low, high) = match if outcome { condition } else { condition.inverse() } {
                IntPred::Eq => (bound, bound),
                IntPred::Ne if bound == low => (low + 1, high),
                IntPred::Slt => (low, bound - 1),
                IntPred::Sle => (low, bound),
                IntPred::Sgt => (bound + 1, high),
                IntPred::Sge => (bound, high),
                IntPred::Ult if bound >= 0 => (0, bound - 1),
                IntPred::Ule if bound >= 0 => (0, bound),
                IntPred::Ugt if bound >= 0 && low >= 0 => (bound + 1, high),
                IntPred::Uge if bound >= 0 && low >= 0 => (bound, high),
                _ => continue,
            };
            range = range.intersect(Interval { low, high });
        }
        range
    }

    /// The value that `condition` has wherever `block` runs, if a branch on it decides that.
    fn outcome_in(&self, condition: Inst, block: Block) -> Option<bool> {
        let (func, flow) = (self.func, self.flow?);
        func.users(condition).take(MAX_USES).filter(|&user| func.op(user) == Op::CondBr).find_map(|branch| {
            let &[if_true, if_false] = flow.cfg.successors(func.block_of(branch)) else { return None };
            let decides = |target| flow.cfg.predecessors(target).len() == 1 && flow.dom.dominates(target, block);
            decides(if_true).then_some(true).or(decides(if_false).then_some(false))
        })
    }
}
