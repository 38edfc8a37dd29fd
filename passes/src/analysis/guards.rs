//! What taking an edge says about values: comparisons that hold, and the bounds that follow from them.

use memopt_ir::facts::Known;
use memopt_ir::{BinOp, Block, CastOp, Const, Context, Flags, Function, IntPred, Op, Value};
use smallvec::SmallVec;

/// How many comparisons one condition is taken apart into.
const MAX_GUARDS: usize = 12;
/// Each edge of a switch reads all the cases, so a larger one would take quadratic time.
const MAX_CASES: usize = 256;

/// A comparison that holds. That a condition is true is `condition == true`.
#[derive(Clone, Copy)]
pub(crate) struct Guard {
    pub(crate) relation: IntPred,
    pub(crate) left: Value,
    pub(crate) right: Value,
}

pub(crate) type Guards = SmallVec<[Guard; 8]>;

/// A set of the five ways in which two integers can be ordered: equal, or less or greater with and without sign.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Orders(u8);

impl Orders {
    pub(crate) const ANY: Self = Self(0b11111);

    pub(crate) fn of(relation: IntPred) -> Self {
        let (equal, unsigned_less, signed_less) = (0b00001, 0b00110, 0b01010);
        match relation {
            IntPred::Eq => Self(equal),
            IntPred::Ult => Self(unsigned_less),
            IntPred::Ule => Self(unsigned_less | equal),
            IntPred::Slt => Self(signed_less),
            IntPred::Sle => Self(signed_less | equal),
            _ => Self(Self::ANY.0 & !Self::of(relation.inverse()).0),
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// The orders of `a` and `c`, if these are the orders of `a` and `b`, and `next` those of `b` and `c`.
    pub(crate) fn then(self, next: Self) -> Self {
        use IntPred::{Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let both = [self, next];
        let chained = [(Ule, Ult), (Uge, Ugt), (Sle, Slt), (Sge, Sgt)].into_iter();
        chained.filter(|&(weak, _)| both.iter().all(|it| it.decide(weak) == Some(true))).fold(
            Self::ANY,
            |orders, (weak, strict)| {
                orders.and(Self::of(if both.iter().any(|it| it.decide(strict) == Some(true)) { strict } else { weak }))
            },
        )
    }

    /// The outcome of a comparison, if it is the same for all the orders.
    pub(crate) fn decide(self, relation: IntPred) -> Option<bool> {
        let holding = self.and(Self::of(relation));
        (holding == self || holding.0 == 0).then_some(holding.0 != 0)
    }
}

/// Adds what holds on the edges from `from` to `to`.
pub(crate) fn on_edge(ctx: &Context, func: &Function, from: Block, to: Block, guards: &mut Guards) {
    let (terminator, to) = (func.terminator(from), Value::from(to));
    match (func.op(terminator), func.operands(terminator)) {
        (Op::CondBr, &[condition, if_true, if_false]) if if_true != if_false => {
            of_condition(func, condition, if_true == to, guards)
        }
        (Op::Switch, &[left, default, ref cases @ ..]) if cases.len() <= 2 * MAX_CASES => {
            let cases = cases.chunks_exact(2);
            if default == to {
                let others = cases.filter(|case| case[1] != to).take(MAX_GUARDS);
                return guards.extend(others.map(|case| Guard { relation: IntPred::Ne, left, right: case[0] }));
            }
            let own = cases.filter(|case| case[1] == to).map(|case| case[0]);
            let number = |case: &Value| ctx.as_int(*case).map(|it| it.unsigned());
            match own.clone().min_by_key(number).zip(own.clone().max_by_key(number)) {
                Some((right, _)) if own.count() == 1 => guards.push(Guard { relation: IntPred::Eq, left, right }),
                Some((least, greatest)) if number(&least).is_some() => {
                    guards.extend([(IntPred::Uge, least), (IntPred::Ule, greatest)].map(|(relation, right)| Guard {
                        relation,
                        left,
                        right,
                    }));
                }
                _ => {}
            }
        }
        _ => {}
    }
}

/// Adds what holds if `condition` has the value `holds`.
pub(crate) fn of_condition(func: &Function, condition: Value, holds: bool, guards: &mut Guards) {
    let mut pending: SmallVec<[(Value, bool); 4]> = smallvec::smallvec![(condition, holds)];
    let ([yes, no], limit) = ([Const::TRUE, Const::FALSE].map(Value::from), guards.len() + MAX_GUARDS);
    while let Some((condition, holds)) = pending.pop().filter(|_| guards.len() < limit) {
        guards.push(Guard { relation: IntPred::Eq, left: condition, right: Const::bool(holds).into() });
        let Some((inst, op)) = func.def(condition) else { continue };
        match (op, func.operands(inst), holds) {
            (Op::Binary(BinOp::And), &[a, b], true) | (Op::Binary(BinOp::Or), &[a, b], false) => {
                pending.extend([(a, holds), (b, holds)])
            }
            (Op::Select, &[a, b, other], true) if other == no => pending.extend([(a, true), (b, true)]),
            (Op::Select, &[a, other, b], false) if other == yes => pending.extend([(a, false), (b, false)]),
            (Op::Binary(BinOp::Xor), &[a, one], _) if one == yes => pending.push((a, !holds)),
            (Op::ICmp(relation), &[left, right], _) => {
                let guard = Guard { relation: if holds { relation } else { relation.inverse() }, left, right };
                guards.push(guard);
                guards.extend(guard.of_addend(func));
            }
            _ => {}
        }
    }
}

/// What holds at the end of `block`, by the few edges before it that are the only way there.
pub(crate) fn on_the_way_to(ctx: &Context, func: &Function, block: Block, edges: usize) -> Guards {
    let mut guards = Guards::new();
    let way = std::iter::successors(Some(block), |&to| func.single_predecessor(to)).take(edges);
    for (from, to) in way.filter_map(|to| Some((func.single_predecessor(to)?, to))) {
        on_edge(ctx, func, from, to, &mut guards);
    }
    guards
}

impl Guard {
    /// If a sum that does not wrap is below a bound, so is its first term.
    fn of_addend(self, func: &Function) -> Option<Self> {
        let (sum, relation, bound) = match self.relation {
            IntPred::Ult | IntPred::Ule => (self.left, self.relation, self.right),
            IntPred::Ugt | IntPred::Uge => (self.right, self.relation.swapped(), self.left),
            _ => return None,
        };
        let (add, Op::Binary(BinOp::Add)) = func.def(sum)? else { return None };
        func.flags(add).contains(Flags::NUW).then(|| Self { relation, left: func.operand(add, 0), right: bound })
    }

    /// The orders of `left` and `right` that the guard allows.
    pub(crate) fn orders(self, left: Value, right: Value) -> Orders {
        match (self.left, self.right) {
            pair if pair == (left, right) => Orders::of(self.relation),
            pair if pair == (right, left) => Orders::of(self.relation.swapped()),
            _ => Orders::ANY,
        }
    }

    /// The integers that the guard bounds, each with its bound, given what was `known` of a value of some width.
    pub(crate) fn bounds(
        self,
        ctx: &Context,
        func: &Function,
        known: impl Fn(Value, u32) -> Known,
    ) -> SmallVec<[(Value, Known); 3]> {
        let mut bounds = SmallVec::new();
        let Some(bits) = Known::width(ctx, func, self.left) else { return bounds };
        let (left, right) = (known(self.left, bits), known(self.right, bits));
        let Some(narrowed) = left.given(self.relation, right) else { return bounds };
        bounds.push((self.left, narrowed));
        bounds.extend(right.given(self.relation.swapped(), left).map(|it| (self.right, it)));
        bounds.extend(self.left.as_inst().and_then(|inst| bound_operand(ctx, func, inst, narrowed)));
        bounds.retain(|bound| !bound.0.is_const());
        bounds
    }
}

/// What follows for the first operand of `inst` from a bound on its result.
fn bound_operand(ctx: &Context, func: &Function, inst: memopt_ir::Inst, result: Known) -> Option<(Value, Known)> {
    let (operand, any) = (*func.operands(inst).first()?, Known::any(result.bits));
    let bound = match func.op(inst) {
        Op::Binary(BinOp::Add) => {
            result.binary(BinOp::Sub, Flags::NONE, Known::exactly(ctx.as_u64(func.operand(inst, 1))?, result.bits))
        }
        Op::Binary(BinOp::And) => {
            let mask = ctx.as_u64(func.operand(inst, 1))?;
            any.intersect(Known { zeros: result.zeros & mask, ones: result.ones, ..any })?
        }
        Op::Cast(CastOp::ZExt | CastOp::SExt) => result.cast(CastOp::Trunc, Known::width(ctx, func, operand)?),
        Op::Cast(CastOp::Trunc) if func.flags(inst).contains(Flags::NUW) => {
            result.cast(CastOp::ZExt, Known::width(ctx, func, operand)?)
        }
        _ => return None,
    };
    Some((operand, bound))
}
