//! Comparisons of integers and pointers.

use std::cmp::Ordering;

use super::{as_uniform_int, fold_lanes, pointer};
use crate::IntPred::{self, *};
use crate::facts::bits::known_bits;
use crate::{CastOp, Const, Context, Function, Int, Op, Type, Value};

/// A value that may replace `icmp condition left, right`, whose type is `ty`.
pub fn simplify_icmp(
    ctx: &Context,
    func: &Function,
    condition: IntPred,
    ty: Type,
    left: Value,
    right: Value,
) -> Option<Value> {
    let answer =
        |holds: bool| Some(if ty == Type::I1 { Const::bool(holds) } else { ctx.uint(ty, holds.into()) }.into());
    if left.is_const() && !right.is_const() {
        return simplify_icmp(ctx, func, condition.swapped(), ty, right, left);
    }
    // An `undef` may be taken to equal the other side.
    if left == right || ctx.is_undef_or_poison(right) || ctx.is_undef_or_poison(left) {
        return answer(holds_for(condition, Ordering::Equal));
    }
    if let (Some(left), Some(right)) = (left.as_const(), right.as_const())
        && let Some(folded) = fold_lanes(ctx, ty, [left, right], |_, left, right| {
            Some(Const::bool(compare(condition, ctx.as_int(left)?, ctx.as_int(right)?)))
        })
    {
        return Some(folded.into());
    }
    if let Some(constant) = as_uniform_int(ctx, right) {
        return find_tested_flag(ctx, func, condition, ty, left, constant)
            .or_else(|| answer(decide_by_bits(ctx, func, condition, left, constant)?));
    }
    if matches!(condition, Eq | Ne) && ctx.is_pointer(func.type_of(ctx, left)) {
        return answer(pointer::are_equal(ctx, func, left, right)? == (condition == Eq));
    }
    None
}

fn holds_for(condition: IntPred, order: Ordering) -> bool {
    match condition {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

fn compare(condition: IntPred, left: Int, right: Int) -> bool {
    let is_signed = condition.is_signed();
    holds_for(
        condition,
        if is_signed { left.signed().cmp(&right.signed()) } else { left.unsigned().cmp(&right.unsigned()) },
    )
}

/// The flag itself, where a flag is tested for being true, perhaps after it was widened.
fn find_tested_flag(
    ctx: &Context,
    func: &Function,
    condition: IntPred,
    ty: Type,
    left: Value,
    right: Int,
) -> Option<Value> {
    let flag = match func.def(left) {
        Some((widened, Op::Cast(CastOp::ZExt))) => func.operand(widened, 0),
        _ => left,
    };
    (matches!((condition, right.unsigned()), (Ne | Ugt, 0) | (Eq, 1)) && func.type_of(ctx, flag) == ty).then_some(flag)
}

/// Decides a comparison that has the same answer for the least and the greatest value that the known bits allow.
fn decide_by_bits(ctx: &Context, func: &Function, condition: IntPred, left: Value, right: Int) -> Option<bool> {
    let known = known_bits(ctx, func, left, right.bits());
    if matches!(condition, Eq | Ne) {
        let differs = known.zeros & right.unsigned() != 0 || known.ones & !right.unsigned() != 0;
        return differs.then_some(condition == Ne);
    }
    let sign = if condition.is_signed() { 1 << (right.bits() - 1) & !(known.zeros | known.ones) } else { 0 };
    let [least, greatest] = [known.ones | sign, !known.zeros & !sign].map(|bound| Int::new(bound, right.bits()));
    Some(compare(condition, least, right)).filter(|&holds| holds == compare(condition, greatest, right))
}
