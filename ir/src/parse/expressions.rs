//! Constant expressions, checked and folded as LLVM does when it reads them from text or from bitcode.

use smallvec::SmallVec;

use crate::verify::typing;
use crate::{BinOp, CastOp, Const, ConstExpr, ConstKind, Context, Op, Type, TypeKind, Value};

/// The constant that `expr` is read as, or the rule that it breaks. Only a cast needs to have its type stated.
pub(crate) fn intern(ctx: &Context, expr: ConstExpr, stated: Option<Type>) -> Result<Const, &'static str> {
    let values: SmallVec<[Value; 4]> = expr.operands.iter().map(|&operand| operand.into()).collect();
    let types: SmallVec<[Type; 4]> = expr.operands.iter().map(|&operand| ctx.constant(operand).ty).collect();
    let ty = stated.unwrap_or_else(|| typing::infer(ctx, expr.op, &types));
    typing::check(ctx, expr.op, ty, &values, &types)?;
    if expr.in_range.is_some_and(|(low, high)| low >= high) {
        return Err("'inrange' is empty");
    }
    Ok(fold(ctx, &expr, ty).unwrap_or_else(|| ctx.intern_const(ty, ConstKind::Expr(Box::new(expr)))))
}

/// The `ptrauth` with these operands: a pointer, a key, and then a discriminator and two addresses if they are not zero.
pub(crate) fn signed_pointer(ctx: &Context, mut operands: Vec<Const>) -> Result<Const, &'static str> {
    let types: Vec<Type> = operands.iter().map(|&operand| ctx.constant(operand).ty).collect();
    let fits = |(position, &ty): (usize, &Type)| match position {
        1 | 2 => ty == [Type::I32, Type::I64][position - 1] && ctx.as_u64(operands[position]).is_some(),
        _ => ctx.is_pointer(ty),
    };
    if !(2..=5).contains(&types.len()) || !types.iter().enumerate().all(fits) {
        return Err("'ptrauth' takes a pointer, an i32 key, and optionally an i64 and two pointers");
    }
    while operands.len() > 2 && operands.last().is_some_and(|&last| ctx.is_zero(last)) {
        operands.pop();
    }
    Ok(ctx.intern_const(types[0], ConstKind::PtrAuth(operands.into())))
}

/// The simpler constant that LLVM reads a well-typed expression as, if there is one.
fn fold(ctx: &Context, expr: &ConstExpr, ty: Type) -> Option<Const> {
    let (&first, rest) = expr.operands.split_first()?;
    let is_same_type = ctx.constant(first).ty == ty;
    match (expr.op, &ctx.constant(first).kind) {
        (Op::Cast(_), _) if is_same_type => Some(first),
        (Op::Cast(_) | Op::Gep(_) | Op::Binary(_) | Op::ExtractElement, ConstKind::Poison) => Some(ctx.poison(ty)),
        (Op::Cast(_) | Op::Gep(_), ConstKind::Undef) => Some(ctx.undef(ty)),
        (Op::Cast(CastOp::AddrSpaceCast), _) => None,
        (Op::Cast(_), _) if ctx.is_zero(first) && *ctx.type_kind(ty) != TypeKind::X86Amx => Some(ctx.zero(ty)),
        (Op::Cast(CastOp::Trunc), _) => Some(ctx.uint(ty, ctx.as_int(first)?.unsigned())),
        (Op::Cast(CastOp::BitCast), &ConstKind::Float([low, high])) if ctx.int_bits(ty).is_some() => {
            Some(ctx.uint(ty, u128::from(high) << 64 | u128::from(low)))
        }
        (Op::Cast(CastOp::BitCast), _) if matches!(ctx.type_kind(ty), TypeKind::Float(_)) => {
            Some(ctx.float_from_bits(ty, ctx.as_int(first)?.unsigned()))
        }
        (Op::Gep(_) | Op::Binary(_), _)
            if is_same_type && expr.in_range.is_none() && rest.iter().all(|&operand| ctx.is_zero(operand)) =>
        {
            Some(first)
        }
        (Op::Binary(op), _) => {
            let (left, right) = (ctx.as_int(first)?.unsigned(), ctx.as_int(rest[0])?.unsigned());
            let value = match op {
                BinOp::Add => left.wrapping_add(right),
                BinOp::Sub => left.wrapping_sub(right),
                _ => left ^ right,
            };
            Some(ctx.uint(ty, value))
        }
        (Op::ExtractElement, _) => {
            let index = ctx.as_u64(rest[0])?;
            if index < ctx.member_count(ctx.constant(first).ty)? {
                ctx.member(first, index)
            } else {
                Some(ctx.poison(ty))
            }
        }
        // The idiom for a splat: a shuffle that takes, for every lane, the lane 0 that was just inserted.
        (Op::ShuffleVector, ConstKind::Expr(inner)) if inner.op == Op::InsertElement => {
            (ctx.is_zero(rest[1]) && ctx.is_zero(inner.operands[2])).then(|| ctx.splat(ty, inner.operands[1]))
        }
        _ => None,
    }
}
