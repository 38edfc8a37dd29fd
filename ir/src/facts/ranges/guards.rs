//! What the branches on the way to a block, or the condition of a `select`, say of a value.

use super::{Choices, Interval, Ranges};
use crate::facts::{is_well_defined, split_step};
use crate::{Block, Inst, IntPred, Op, Value};

/// How many of a value's uses are searched for comparisons.
const MAX_USES: usize = 12;
const MAX_CASES: usize = 32;

/// A block, or with a successor the edge to that.
type Place = (Block, Option<Block>);

impl Ranges<'_> {
    pub(super) fn range_on_edge(&self, value: Value, (from, to): (Block, Block), depth: u32) -> Interval {
        let range = self.signed_range(value, Some(from), depth);
        if value.is_const() { range } else { self.guarded_range(value, range, (from, Some(to)), 0) }
    }

    /// Narrows `range` by the comparisons of `value` whose outcome is known at `place`.
    pub(super) fn guarded_range(&self, value: Value, range: Interval, place: Place, depth: u32) -> Interval {
        let tested = self.tests(value, place).fold(range, |range, (relation, bound)| {
            let bound = self.signed_range(bound, Some(place.0).filter(|_| depth > 0), depth.saturating_sub(1).min(1));
            narrowed(range, relation, bound).map_or(range, |narrower| range.intersect(narrower))
        });
        // `1 <= n && n <= 32` is written as `n - 1 <u 32`.
        let all = Interval::signed(self.bits_of(value));
        let shifted = self.func.users(value).take(MAX_USES).filter_map(|sum| {
            let (_, addend) = split_step(self.ctx, self.func, sum.into())?;
            let mut tests = self.tests(sum.into(), place);
            let range = tests.find_map(|(relation, bound)| {
                narrowed(all, relation, Interval::single(self.ctx.as_i64(bound)?.into()))
            })?;
            Some(range.plus(Interval::single(-i128::from(addend)))).filter(|&range| all.contains(range))
        });
        shifted.fold(tested, Interval::intersect)
    }

    /// What is left of `range`, that of one arm of `select`, where the condition chooses that arm.
    pub(super) fn arm_range(&self, select: Inst, outcome: bool, range: Interval) -> Interval {
        let (ctx, func) = (self.ctx, self.func);
        let narrow = || {
            let (compare, Op::ICmp(relation)) = func.def(func.operand(select, 0))? else { return None };
            let (tested, bound) = (func.operand(compare, 0), ctx.as_i64(func.operand(compare, 1))?);
            let arm = func.operand(select, if outcome { 1 } else { 2 });
            let addend = if arm == tested { 0 } else { split_step(ctx, func, arm).filter(|it| it.0 == tested)?.1 };
            let (all, relation) =
                (Interval::signed(self.bits_of(arm)), if outcome { relation } else { relation.inverse() });
            let narrower =
                narrowed(all, relation, Interval::single(bound.into()))?.plus(Interval::single(addend.into()));
            // The test and the arm could read `undef` as two values.
            (all.contains(narrower) && is_well_defined(ctx, func, tested)).then_some(narrower)
        };
        narrow().map_or(range, |narrower| range.intersect(narrower))
    }

    /// The cases by which a `switch` on `value` leads to `block`, if nothing else does.
    pub(super) fn cases_at(&self, value: Value, block: Block) -> Option<Choices> {
        let (func, flow) = (self.func, self.flow?);
        let switch =
            func.users(value).take(MAX_USES).find(|&it| func.op(it) == Op::Switch && func.operand(it, 0) == value)?;
        let (&[_, default], cases) = func.operands(switch).split_first_chunk()?;
        let cases = cases.chunks_exact(2).take(MAX_CASES + 1);
        let is_only_way = |target: Block| {
            flow.dom.dominates(target, block)
                && flow.cfg.predecessors(target).iter().all(|&it| it == func.block_of(switch))
        };
        let target = cases.clone().map(|case| case[1]).find(|it| it.as_block().is_some_and(is_only_way))?;
        let chosen = cases.clone().filter(|case| case[1] == target).map(|case| self.ctx.as_i64(case[0]));
        (target != default && cases.len() <= MAX_CASES).then(|| chosen.collect())?
    }

    /// Each relation in which `value` is known to stand at `place`, with the other side.
    pub(super) fn tests(&self, value: Value, place: Place) -> impl Iterator<Item = (IntPred, Value)> {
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

/// What is left of `range` if its values stand in `relation` to one in `bound`.
pub(super) fn narrowed(range: Interval, relation: IntPred, bound: Interval) -> Option<Interval> {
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
