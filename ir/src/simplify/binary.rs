//! Integer arithmetic: constants of up to 128 bits, and identities.
//!
//! Flags are ignored when folding constants: where one is broken the result is poison, and any number refines that.

use super::{as_uniform_int, float, fold_lanes, has_flags, operands_of};
use crate::BinOp::{self, *};
use crate::facts::bits::known_bits;
use crate::{Const, Context, Flags, Function, Int, Op, Type, Value};

/// A value that may replace `left op right`, whose type is `ty`.
pub fn simplify_binary(
    ctx: &Context,
    func: &Function,
    op: BinOp,
    ty: Type,
    left: Value,
    right: Value,
) -> Option<Value> {
    if op.is_float() {
        return float::simplify_binary(ctx, func, op, ty, left, right);
    }
    if let (Some(left), Some(right)) = (left.as_const(), right.as_const())
        && let Some(folded) = fold_lanes(ctx, ty, [left, right], |ty, left, right| fold(ctx, op, ty, left, right))
    {
        return Some(folded.into());
    }
    let (left, right) = if left.is_const() && op.is_commutative() { (right, left) } else { (left, right) };
    if ctx.is_undef_or_poison(left) || ctx.is_undef_or_poison(right) {
        return Some(fold_undefined(ctx, op, ty, left, right).into());
    }
    if let Some(constant) = as_uniform_int(ctx, right) {
        if let Some(found) = with_constant(ctx, func, op, ty, (left, right), constant) {
            return Some(found);
        }
    } else if op != Sub && (ctx.is_zero(left) || op == AShr && is_all_ones(ctx, left)) {
        return Some(if matches!(op, Add | Or | Xor) { right } else { left });
    }
    if left == right {
        match op {
            And | Or => return Some(left),
            Sub | Xor | URem | SRem => return Some(ctx.zero(ty).into()),
            UDiv | SDiv => return Some(ctx.uint(ty, 1).into()),
            _ => {}
        }
    }
    undo(ctx, func, op, ty, left, right)
        .or_else(|| op.is_commutative().then(|| undo(ctx, func, op, ty, right, left))?)
}

fn fold(ctx: &Context, op: BinOp, ty: Type, left: Const, right: Const) -> Option<Const> {
    if ctx.is_undef_or_poison(left) || ctx.is_undef_or_poison(right) {
        return Some(fold_undefined(ctx, op, ty, left.into(), right.into()));
    }
    let (left, right) = (ctx.as_int(left)?, ctx.as_int(right)?);
    let (a, b) = (left.unsigned(), right.unsigned());
    let overflows = right.signed() == -1 && a == 1 << (left.bits() - 1);
    let result = match op {
        UDiv | URem | SDiv | SRem if b == 0 => return Some(ctx.poison(ty)),
        SDiv | SRem if overflows => return Some(ctx.poison(ty)),
        Shl | LShr | AShr if b >= left.bits().into() => return Some(ctx.poison(ty)),
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        UDiv => a / b,
        URem => a % b,
        SDiv => (left.signed() / right.signed()) as u128,
        SRem => (left.signed() % right.signed()) as u128,
        Shl => a << b,
        LShr => a >> b,
        AShr => (left.signed() >> b) as u128,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        FAdd | FSub | FMul | FDiv | FRem => return None,
    };
    Some(ctx.uint(ty, result))
}

/// The result when an operand is `undef` or poison. Each `undef` is taken as the value that decides the result.
fn fold_undefined(ctx: &Context, op: BinOp, ty: Type, left: Value, right: Value) -> Const {
    match op {
        _ if ctx.is_poison(left) || ctx.is_poison(right) => ctx.poison(ty),
        // Front ends write `xor undef, undef` to mean zero.
        Xor if left == right => ctx.zero(ty),
        Add | Sub | Xor => ctx.undef(ty),
        Or => ctx.int(ty, -1),
        _ => ctx.zero(ty),
    }
}

fn is_all_ones(ctx: &Context, value: Value) -> bool {
    as_uniform_int(ctx, value).is_some_and(|int| int.signed() == -1)
}

fn with_constant(
    ctx: &Context,
    func: &Function,
    op: BinOp,
    ty: Type,
    (left, right): (Value, Value),
    constant: Int,
) -> Option<Value> {
    let (number, zero) = (constant.unsigned(), || Some(ctx.zero(ty).into()));
    let ones = Int::new(u128::MAX, constant.bits()).unsigned();
    match op {
        Add | Sub | Or | Xor | Shl | LShr | AShr if number == 0 => Some(left),
        Mul | And if number == 0 => Some(right),
        Mul | UDiv | SDiv if number == 1 => Some(left),
        URem | SRem if number == 1 => zero(),
        Shl | LShr | AShr if number >= constant.bits().into() => Some(ctx.poison(ty).into()),
        And | Or | LShr | Shl | URem | UDiv => {
            let known = known_bits(ctx, func, left, constant.bits());
            let largest = ones & !known.zeros;
            match op {
                And if largest & !number == 0 => Some(left),
                And if number & !(known.zeros | known.ones) == 0 => Some(ctx.uint(ty, known.ones & number).into()),
                Or if number & !known.ones == 0 => Some(left),
                Or if largest & !number == 0 => Some(right),
                LShr if largest >> number == 0 => zero(),
                Shl if (largest << number) & ones == 0 => zero(),
                URem if largest < number => Some(left),
                UDiv if largest < number => zero(),
                _ => unpack(ctx, func, op, left, constant),
            }
        }
        _ => None,
    }
}

/// Takes one half back out of `high | low`, as front ends and SROA pack two fields into an integer.
fn unpack(ctx: &Context, func: &Function, op: BinOp, packed: Value, constant: Int) -> Option<Value> {
    let (first, second) = operands_of(func, packed, Or)?;
    let (number, bits) = (constant.unsigned(), constant.bits());
    let may_be_set = |value| Int::new(!known_bits(ctx, func, value, bits).zeros, bits).unsigned();
    [(first, second), (second, first)].into_iter().find_map(|(wanted, other)| match op {
        And => (may_be_set(other) & number == 0 && may_be_set(wanted) & !number == 0).then_some(wanted),
        LShr if may_be_set(other) >> number == 0 => {
            let (field, amount) = operands_of(func, wanted, Shl)?;
            let loses_nothing = || may_be_set(field) >> (u128::from(bits) - number) == 0;
            let is_same_amount = as_uniform_int(ctx, amount) == Some(constant);
            (is_same_amount && (has_flags(func, wanted, Flags::NUW) || loses_nothing())).then_some(field)
        }
        _ => None,
    })
}

/// Rules in which `op` undoes or absorbs the instruction that computed `left`.
fn undo(ctx: &Context, func: &Function, op: BinOp, ty: Type, left: Value, right: Value) -> Option<Value> {
    if op == Sub
        && let Some((minuend, subtrahend)) = operands_of(func, right, Sub)
        && minuend == left
    {
        return Some(subtrahend);
    }
    let (inner, Op::Binary(inner_op)) = func.def(left)? else { return None };
    let (a, b, flags) = (func.operand(inner, 0), func.operand(inner, 1), func.flags(inner));
    let other = if b == right { Some(a) } else { (a == right && inner_op.is_commutative()).then_some(b) };
    match (op, inner_op) {
        (Sub, Add) | (Add, Sub) | (Xor, Xor) if other.is_some() => other,
        (Add, Add) => {
            let (first, second) = (as_uniform_int(ctx, b)?, as_uniform_int(ctx, right)?);
            (Int::new(first.unsigned().wrapping_add(second.unsigned()), first.bits()).unsigned() == 0).then_some(a)
        }
        (And, And) | (Or, Or) | (URem, URem) | (SRem, SRem) => other.and(Some(left)),
        (And, Or) | (Or, And) => other.and(Some(right)),
        (And, Xor) if is_all_ones(ctx, other?) => Some(ctx.zero(ty).into()),
        (Or | Add, Xor) if is_all_ones(ctx, other?) => other,
        (LShr, Shl) | (UDiv, Mul) if flags.contains(Flags::NUW) => other,
        (AShr, Shl) | (SDiv, Mul) if flags.contains(Flags::NSW) => other,
        (Shl, LShr | AShr) | (Mul, UDiv | SDiv) if flags.contains(Flags::EXACT) => other,
        _ => None,
    }
}
