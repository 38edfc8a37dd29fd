//! How two integers compare, where neither has useful bounds of its own.
//!
//! ```llvm
//!   %start = add nsw i64 %i, 1
//! inner:
//!   %j = phi i64 [ %start, %outer ], [ %next, %inner ]     ; always greater than %i
//!   %next = add nsw i64 %j, 1
//! ```

use super::Ranges;
use crate::facts::split_step;
use crate::{Block, CastOp, Flags, Inst, IntPred, Op, Value};

const STRICT_ORDERS: [IntPred; 4] = [IntPred::Slt, IntPred::Sgt, IntPred::Ult, IntPred::Ugt];

impl Ranges<'_> {
    /// How `later` stands to `earlier` where `block` runs, both extended by their signs: `slt`, `sgt`, or else `ne`.
    ///
    /// There is an answer only if `earlier` is computed first, so that it cannot change while `later` stays the same.
    #[doc(hidden)]
    pub fn strict_order(&self, later: Value, earlier: Value, block: Option<Block>) -> Option<IntPred> {
        let (func, flow) = (self.func, self.flow?);
        let defined = later.as_inst();
        let is_in_order = earlier.as_inst().is_none_or(|first| {
            func.is_live(first) && defined.is_some_and(|it| func.is_live(it) && flow.precedes(func, first, it))
        });
        if !is_in_order {
            return None;
        }
        let tested = block.and_then(|block| {
            let mut tests = self.tests(later, (block, None)).filter(|test| self.unextended(test.1) == earlier);
            tests.find_map(|(relation, _)| {
                (relation == IntPred::Ne || STRICT_ORDERS.contains(&relation)).then_some(relation)
            })
        });
        let phi = defined.filter(|&it| func.is_live(it) && func.op(it) == Op::Phi && func.incoming(it).len() == 2);
        let phi = phi.filter(|&phi| earlier.as_inst().is_none_or(|it| self.is_before(it, func.block_of(phi))));
        let relation = tested
            .or_else(|| STRICT_ORDERS.into_iter().find(|&it| phi.is_some_and(|phi| self.always(phi, it, earlier))))?;
        Some(if relation.is_signed() { relation } else { IntPred::Ne })
    }

    /// Whether `phi` stands in `relation` to `bound`, by induction on its edges.
    fn always(&self, phi: Inst, relation: IntPred, bound: Value) -> bool {
        let (ctx, func, header) = (self.ctx, self.func, self.func.block_of(phi));
        let is_less = matches!(relation, IntPred::Slt | IntPred::Ult);
        func.incoming(phi).all(|(value, from)| {
            if let Some(start) = ctx.as_i64(value) {
                let range = self.range_on_edge(bound, (from, header), 1);
                let is_nonzero =
                    || self.tests(bound, (from, Some(header))).any(|(it, to)| it == IntPred::Ne && ctx.is_zero(to));
                return match relation {
                    IntPred::Slt => range.low > start.into(),
                    IntPred::Sgt => range.high < start.into(),
                    IntPred::Ult => start >= 0 && (range.low > start.into() || start == 0 && is_nonzero()),
                    _ => false,
                };
            }
            let is_tested = |wanted| {
                self.tests(value, (from, Some(header)))
                    .any(|(it, other)| it == wanted && self.unextended(other) == bound)
            };
            let sum = if relation.is_signed() { self.unextended(value) } else { value };
            let step = split_step(ctx, func, sum).zip(sum.as_inst());
            is_tested(relation)
                || step.is_some_and(|((origin, step), add)| {
                    let moves_away = match relation {
                        IntPred::Ult => false,
                        IntPred::Ugt => step != 0 && func.flags(add).contains(Flags::NUW),
                        _ => step.signum() == if is_less { -1 } else { 1 } && func.flags(add).contains(Flags::NSW),
                    };
                    // A step of one toward the bound cannot pass it without meeting it.
                    let stops_short =
                        origin == phi.into() && step == if is_less { 1 } else { -1 } && is_tested(IntPred::Ne);
                    stops_short || moves_away && (origin == phi.into() || self.unextended(origin) == bound)
                })
        })
    }

    /// The integer that `value` extends by its sign, or else `value`.
    fn unextended(&self, value: Value) -> Value {
        match self.func.def(value) {
            Some((cast, Op::Cast(CastOp::SExt))) => self.func.operand(cast, 0),
            Some((cast, Op::Cast(CastOp::ZExt))) if self.func.flags(cast).contains(Flags::NNEG) => {
                self.func.operand(cast, 0)
            }
            _ => value,
        }
    }
}
