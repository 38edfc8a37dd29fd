//! The range of a phi that counts the iterations of a loop.

use super::guards::narrowed;
use super::{Interval, Ranges};
use crate::facts::split_step;
use crate::{BinOp, Block, Flags, Inst, IntPred, Op};

/// One way round a loop for a phi that moves by a constant.
struct Counter {
    phi: Inst,
    next: Inst,
    latch: Block,
    step: i128,
    /// Its first values, if this is the only way round.
    starts: Option<Interval>,
}

impl Ranges<'_> {
    pub(super) fn phi_range(&self, phi: Inst, depth: u32) -> Option<Interval> {
        let own = self.growing_range(phi).or_else(|| self.own_range(phi, depth));
        let all = Interval::signed(self.bits_of(phi.into()));
        let counted = (depth > 1).then(|| self.range_by_trips(phi)).flatten().filter(|&range| all.contains(range));
        own.into_iter().chain(counted).reduce(Interval::intersect)
    }

    /// A positive counter that is multiplied, and does not wrap, stays at or above its start.
    fn growing_range(&self, phi: Inst) -> Option<Interval> {
        let (ctx, func) = (self.ctx, self.func);
        let mut incoming = Some(func.incoming(phi)).filter(|incoming| incoming.len() == 2)?.map(|arm| arm.0);
        let start = incoming.clone().find_map(|value| ctx.as_i64(value)).filter(|&start| start > 0)?;
        let (next, Op::Binary(BinOp::Mul | BinOp::Shl)) = incoming.find_map(|value| func.def(value))? else {
            return None;
        };
        let grows = func.operand(next, 0) == phi.into()
            && func.flags(next).contains(Flags::NSW)
            && ctx.as_i64(func.operand(next, 1)).is_some_and(|by| by > 0);
        grows.then(|| Interval { low: start.into(), ..Interval::signed(self.bits_of(phi.into())) })
    }

    /// A counter that no test bounds still takes only as many steps as another of its loop, which one does bound.
    fn range_by_trips(&self, phi: Inst) -> Option<Interval> {
        const MAX_PHIS: usize = 4;
        let (latch, start, step) = self.constant_counter(phi)?;
        let others = self.func.phis(self.func.block_of(phi)).take(MAX_PHIS).filter(|&other| other != phi);
        let count = |other: Inst| {
            let (_, first, stride) = self.constant_counter(other).filter(|it| it.0 == latch)?;
            let far = |range: Interval| if stride > 0 { range.high } else { range.low };
            let last = far(self.own_range(other, 1)?);
            // A bound from `nsw` alone says only that the counter becomes poison, which need not end the loop.
            (last != far(Interval::signed(self.bits_of(other.into())))).then_some((last - first) / stride)
        };
        let trips = others.filter_map(count).min()?;
        Some(Interval { low: 0, high: trips }.times(step).plus(Interval::single(start)))
    }

    /// The latch, start and step of an integer phi with two edges, if the last two are constants.
    fn constant_counter(&self, phi: Inst) -> Option<(Block, i128, i128)> {
        let incoming = Some(self.func.incoming(phi)).filter(|incoming| incoming.len() == 2)?;
        self.ctx.int_bits(self.func.inst_type(phi)).filter(|&bits| bits <= 64)?;
        let start = incoming.clone().find_map(|arm| self.ctx.as_i64(arm.0))?;
        incoming.into_iter().find_map(|(next, latch)| {
            let (stepped, step) = split_step(self.ctx, self.func, next)?;
            (stepped == phi.into() && step != 0).then_some((latch, start.into(), step.into()))
        })
    }

    /// A phi that only steps one way from its starting values, without wrapping, never passes them the other way. The
    /// test that lets it go round again bounds it this way, and may be what shows that it does not wrap.
    fn own_range(&self, phi: Inst, depth: u32) -> Option<Interval> {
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
    pub(super) fn is_before(&self, inst: Inst, header: Block) -> bool {
        self.flow.is_some_and(|flow| flow.dom.strictly_dominates(self.func.block_of(inst), header))
    }
}

/// Whether steps from any of `firsts` are certain to arrive at `bound` exactly.
fn meets(firsts: Interval, step: i128, bound: Interval) -> bool {
    let is_ahead = if step > 0 { firsts.high <= bound.low } else { firsts.low >= bound.high };
    let is_exact =
        firsts.low == firsts.high && bound.low == bound.high && step != 0 && (bound.low - firsts.low) % step == 0;
    is_ahead && (step.abs() == 1 || is_exact)
}
