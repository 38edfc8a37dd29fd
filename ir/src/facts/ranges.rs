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
        block.map_or(computed, |block| self.guarded_range(value, computed, (block, None), depth))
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
            Op::Binary(BinOp::Or) if func.flags(inst).contains(Flags::DISJOINT) => of(0).plus(of(1)),
            Op::Binary(BinOp::AShr) => {
                let (whole, by) = (of(0), constant().filter(|&by| by < 64)?);
                Interval { low: whole.low >> by, high: whole.high >> by }
            }
            Op::Binary(BinOp::SRem) => {
                let most = constant().filter(|&by| by > 0)? - 1;
                Interval { low: if of(0).low >= 0 { 0 } else { -most }, high: most }
            }
            Op::Cast(CastOp::SExt) => of(0),
            Op::Cast(CastOp::Trunc) if self.bits_of(func.operand(inst, 0)) <= 64 => of(0),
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

    /// A phi that only steps one way from its starting values, without wrapping, never passes them the other way. The
    /// test that lets it go round again bounds it this way, and may be what shows that it does not wrap.
    fn phi_range(&self, phi: Inst, depth: u32) -> Option<Interval> {
        /// A loop counter has two, or a few more where the loop has several entries or latches.
        const MAX_INCOMING: usize = 4;
        let func = self.func;
        let incoming = Some(func.incoming(phi)).filter(|incoming| incoming.len() <= MAX_INCOMING)?;
        let incoming = incoming.filter(|&(_, from)| self.flow.is_none_or(|flow| flow.cfg.is_reachable(from)));
        let step_of =
            |value| split_step(self.ctx, func, value).filter(|it| it.0 == phi.into()).map(|it| i128::from(it.1));
        let starts = incoming.clone().filter(|&(value, _)| step_of(value).is_none());
        let starts = starts.map(|(value, from)| self.range_on_edge(value, (from, func.block_of(phi)), depth.min(1)));
        let starts = starts.reduce(Interval::hull)?;
        let steps = incoming.filter_map(|(next, latch)| Some((next, latch, step_of(next)?)));
        // A counter that a second latch moves too could step over the bound of a test for equality.
        let is_sole = steps.clone().count() == 1;
        steps.into_iter().try_fold(starts, |range, (next, latch, step)| {
            let counter = Counter { phi, next: next.as_inst()?, latch, step, starts: is_sole.then_some(starts) };
            let end = self.last_value(&counter, depth.min(1))?;
            Some(if step > 0 {
                Interval { high: range.high.max(end), ..range }
            } else {
                Interval { low: range.low.min(end), ..range }
            })
        })
    }

    /// The furthest that a counter can be after a step. `None` if the step may wrap.
    fn last_value(&self, counter: &Counter, depth: u32) -> Option<i128> {
        let &Counter { phi, next, latch, step, starts } = counter;
        let (func, all) = (self.func, Interval::signed(self.bits_of(phi.into())));
        let edge = (latch, Some(func.block_of(phi)));
        let far = |range: Interval| if step > 0 { range.high } else { range.low };
        let nearer = |a: i128, b: i128| if step > 0 { a.min(b) } else { a.max(b) };
        // What the tests say of the counter before its step, and after it.
        let [before, after] = [(phi, 0), (next, step)].map(|(tested, ahead)| {
            self.tests(tested.into(), edge).fold(far(all), |end, (relation, bound)| {
                let is_fixed = bound.as_inst().is_none_or(|it| self.is_before(it, func.block_of(phi)));
                let bound = self.signed_range(bound, Some(latch), depth);
                let limit = match (relation, starts) {
                    (IntPred::Ne, Some(starts))
                        if is_fixed && meets(starts.plus(Interval::single(ahead)), step, bound) =>
                    {
                        Some(far(bound) - step)
                    }
                    // A counter that falls while it is above a bound, unsigned, stops before it can turn negative.
                    (IntPred::Ugt | IntPred::Uge, Some(starts)) if step < 0 && starts.low + ahead >= 0 => {
                        let last = narrowed(Interval { low: 0, ..all }, relation, bound).map(far);
                        last.filter(|last| last + step >= 0)
                    }
                    _ => narrowed(all, relation, bound).map(far),
                };
                limit.map_or(end, |limit| nearer(end, limit))
            })
        });
        // By induction, no step starts further on than this.
        let furthest = starts.map_or(before, |starts| {
            nearer(before, if step > 0 { after.max(starts.high) } else { after.min(starts.low) })
        });
        let is_unwrapped = func.flags(next).contains(Flags::NSW) || all.contains(Interval::single(furthest + step));
        is_unwrapped.then(|| nearer(before + step, after))
    }

    /// Whether `inst` has run before `header` starts, so that it does not change in that loop.
    fn is_before(&self, inst: Inst, header: Block) -> bool {
        self.flow.is_some_and(|flow| flow.dom.strictly_dominates(self.func.block_of(inst), header))
    }

    fn range_on_edge(&self, value: Value, (from, to): (Block, Block), depth: u32) -> Interval {
        let range = self.signed_range(value, Some(from), depth);
        if value.is_const() { range } else { self.guarded_range(value, range, (from, Some(to)), 0) }
    }

    /// Narrows `range` by the comparisons of `value` whose outcome is known at `place`.
    fn guarded_range(&self, value: Value, range: Interval, place: Place, depth: u32) -> Interval {
        self.tests(value, place).fold(range, |range, (relation, bound)| {
            let bound = self.signed_range(bound, Some(place.0).filter(|_| depth > 0), depth.saturating_sub(1).min(1));
            narrowed(range, relation, bound).map_or(range, |narrower| range.intersect(narrower))
        })
    }

    /// Each relation in which `value` is known to stand at `place`, with the other side.
    fn tests(&self, value: Value, place: Place) -> impl Iterator<Item = (IntPred, Value)> {
        let func = self.func;
        func.users(value).take(MAX_USES).filter_map(move |compare| {
            let (Op::ICmp(relation), &[left, right]) = (func.op(compare), func.operands(compare)) else { return None };
            let relation = if self.outcome_at(compare, place)? { relation } else { relation.inverse() };
            Some(if left == value { (relation, right) } else { (relation.swapped(), left) })
        })
    }

    /// The value that `condition` has at `place`, if a branch on it decides that.
    fn outcome_at(&self, condition: Inst, (block, next): Place) -> Option<bool> {
        let (func, flow) = (self.func, self.flow?);
        func.users(condition).take(MAX_USES).filter(|&user| func.op(user) == Op::CondBr).find_map(|branch| {
            let &[if_true, if_false] = flow.cfg.successors(func.block_of(branch)) else { return None };
            let decides = |target| match func.block_of(branch) == block {
                true => next == Some(target) && if_true != if_false,
                false => flow.cfg.predecessors(target).len() == 1 && flow.dom.dominates(target, block),
            };
            decides(if_true).then_some(true).or(decides(if_false).then_some(false))
        })
    }
}

/// A block, or with a successor the edge to that.
type Place = (Block, Option<Block>);

/// One way round a loop for a phi that moves by a constant.
struct Counter {
    phi: Inst,
    next: Inst,
    latch: Block,
    step: i128,
    /// Its first values, if this is the only way round.
    starts: Option<Interval>,
}

/// Whether steps from any of `firsts` are certain to arrive at `bound` exactly.
fn meets(firsts: Interval, step: i128, bound: Interval) -> bool {
    let is_ahead = if step > 0 { firsts.high <= bound.low } else { firsts.low >= bound.high };
    let is_exact =
        firsts.low == firsts.high && bound.low == bound.high && step != 0 && (bound.low - firsts.low) % step == 0;
    is_ahead && (step.abs() == 1 || is_exact)
}

/// What is left of `range` if its values stand in `relation` to one in `bound`.
fn narrowed(range: Interval, relation: IntPred, bound: Interval) -> Option<Interval> {
    let Interval { low, high } = range;
    let (low, high) = match relation {
        IntPred::Eq => (bound.low, bound.high),
        IntPred::Ne if bound.low == bound.high && bound.low == low => (low + 1, high),
        IntPred::Ne if bound.low == bound.high && bound.low == high => (low, high - 1),
        IntPred::Slt => (low, bound.high - 1),
        IntPred::Sle => (low, bound.high),
        IntPred::Sgt => (bound.low + 1, high),
        IntPred::Sge => (bound.low, high),
        IntPred::Ult if bound.low >= 0 => (0, bound.high - 1),
        IntPred::Ule if bound.low >= 0 => (0, bound.high),
        IntPred::Ugt if bound.low >= 0 && low >= 0 => (bound.low + 1, high),
        IntPred::Uge if bound.low >= 0 && low >= 0 => (bound.low, high),
        _ => return None,
    };
    Some(Interval { low, high })
}
