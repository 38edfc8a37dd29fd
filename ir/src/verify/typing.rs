//! The types that each operation takes and gives. Instructions and constant expressions share these rules.

use crate::{BinOp, CastOp, ConstKind, Context, Flags, Indices, Op, StructBody, Type, TypeKind, Value};

/// The flags that `op` may have.
#[inline]
pub(crate) fn allowed_flags(op: Op) -> Flags {
    use BinOp::*;
    match op {
        Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => Flags::NUW | Flags::NSW,
        Op::Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
        Op::Binary(Or) => Flags::DISJOINT,
        Op::Cast(CastOp::ZExt | CastOp::UiToFp) => Flags::NNEG,
        Op::ICmp(_) => Flags::SAMESIGN,
        Op::Gep(_) => Flags::INBOUNDS | Flags::NUW,
        Op::Binary(FAdd | FSub | FMul | FDiv | FRem) | Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => Flags::FAST,
        Op::FNeg | Op::FCmp(_) | Op::Select | Op::Phi | Op::Call(_) => Flags::FAST,
        _ => Flags::NONE,
    }
}

/// The type of the result of an operation whose text does not state one. It is arbitrary if the operands are wrong.
#[inline]
pub(crate) fn infer(ctx: &Context, op: Op, types: &[Type]) -> Type {
    let shaped_like = |shape: Type, scalar| if is_simple(shape) { scalar } else { ctx.shaped_like(shape, scalar) };
    match (op, types) {
        (Op::ICmp(_) | Op::FCmp(_), &[left, ..]) => shaped_like(left, Type::I1),
        (Op::Gep(_), &[base, ..]) => match types.iter().find(|&&ty| !is_simple(ty) && ctx.is_vector(ty)) {
            Some(&shape) => shaped_like(shape, ctx.scalar_type(base)),
            None => base,
        },
        (Op::Select, &[_, ty, ..]) => ty,
        (Op::ExtractElement, &[vector, ..]) => ctx.scalar_type(vector),
        (Op::ShuffleVector, &[first, _, mask]) => shaped_like(mask, ctx.scalar_type(first)),
        (Op::ExtractValue(indices), &[aggregate]) => member_at(ctx, aggregate, indices).unwrap_or(Type::VOID),
        (Op::CmpXchg { .. }, &[_, ty, _]) => {
            ctx.intern_type(TypeKind::Struct(StructBody { fields: [ty, Type::I1].into(), packed: false }))
        }
        _ => types.first().copied().unwrap_or(Type::VOID),
    }
}

/// Whether `ty` is one of the scalars with a fixed index, about which the context need not be asked.
#[inline]
fn is_simple(ty: Type) -> bool {
    ty <= Type::DOUBLE
}

#[inline]
pub(super) fn is_int(ctx: &Context, ty: Type) -> bool {
    (Type::I1..=Type::I128).contains(&ty) || ctx.int_bits(ty).is_some()
}

#[inline]
fn has_int_lanes(ctx: &Context, ty: Type) -> bool {
    is_int(ctx, ty) || is_int(ctx, ctx.scalar_type(ty))
}

#[inline]
pub(super) fn has_pointer_lanes(ctx: &Context, ty: Type) -> bool {
    ty == Type::PTR || ctx.is_pointer(ctx.scalar_type(ty))
}

pub(super) fn has_float_lanes(ctx: &Context, ty: Type) -> bool {
    matches!(ctx.type_kind(ctx.scalar_type(ty)), TypeKind::Float(_))
}

/// Whether values of this type exist: it is not `void`, a label, metadata or a function type.
#[inline]
pub(super) fn is_value_type(ctx: &Context, ty: Type) -> bool {
    ty > Type::METADATA && (is_simple(ty) || ctx.function_type(ty).is_none())
}

#[inline]
pub(super) fn is_sized(ctx: &Context, ty: Type) -> bool {
    (Type::PTR..=Type::DOUBLE).contains(&ty) || ctx.layout(ty).is_some()
}

#[inline]
fn lanes(ctx: &Context, ty: Type) -> Option<(u32, bool)> {
    if is_simple(ty) {
        return None;
    }
    match *ctx.type_kind(ty) {
        TypeKind::Vector { lanes, scalable, .. } => Some((lanes, scalable)),
        _ => None,
    }
}

fn member_at(ctx: &Context, aggregate: Type, indices: Indices) -> Option<Type> {
    ctx.indices(indices).iter().try_fold(aggregate, |ty, &index| {
        let is_member = ctx.is_aggregate(ty) && u64::from(index) < ctx.member_count(ty)?;
        ctx.member_type(ty, index.into()).filter(|_| is_member)
    })
}

/// Checks an operation with no effects, whose result has type `result` and whose `operands` have these `types`.
#[inline]
pub(crate) fn check(
    ctx: &Context,
    op: Op,
    result: Type,
    operands: &[Value],
    types: &[Type],
) -> Result<(), &'static str> {
    let (holds, otherwise) = match (op, types) {
        (Op::Gep(ty), [base, indices @ ..]) => return check_gep(ctx, ty, result, *base, &operands[1..], indices),
        (Op::Cast(op), &[from]) => {
            return if is_valid_cast(ctx, op, from, result) {
                Ok(())
            } else {
                Err("this cast cannot convert between these types")
            };
        }
        (Op::Binary(op), &[left, right]) if op.is_float() => {
            (left == right && has_float_lanes(ctx, left), "the operands must be floating-point values of one type")
        }
        (Op::Binary(_), &[left, right]) => {
            (left == right && has_int_lanes(ctx, left), "the operands must be integers of one type")
        }
        (Op::ICmp(_), &[left, right]) => (
            left == right && (has_pointer_lanes(ctx, left) || has_int_lanes(ctx, left)),
            "the operands must be integers or pointers of one type",
        ),
        (Op::FCmp(_), &[left, right]) => {
            (left == right && has_float_lanes(ctx, left), "the operands must be floating-point values of one type")
        }
        (Op::FNeg, &[ty]) => (has_float_lanes(ctx, ty), "the operand must be a floating-point value"),
        (Op::Freeze, &[ty]) => (is_value_type(ctx, ty), "the operand must be a value"),
        (Op::Select, &[condition, left, right]) => (
            left == right
                && is_value_type(ctx, left)
                && left != Type::TOKEN
                && (condition == Type::I1 || condition == ctx.shaped_like(left, Type::I1)),
            "'select' takes an i1, or one for each lane, and two values of one type",
        ),
        (Op::ExtractElement, &[vector, index]) => {
            (ctx.is_vector(vector) && is_int(ctx, index), "'extractelement' takes a vector and an integer")
        }
        (Op::InsertElement, &[vector, lane, index]) => (
            ctx.is_vector(vector) && ctx.scalar_type(vector) == lane && is_int(ctx, index),
            "'insertelement' takes a vector, a value of its element type and an integer",
        ),
        (Op::ShuffleVector, &[first, second, mask]) => (
            first == second && is_valid_mask(ctx, first, operands[2], mask),
            "'shufflevector' takes two vectors of one type, and a constant mask of i32 that names their lanes",
        ),
        (Op::ExtractValue(indices), &[aggregate]) => {
            (member_at(ctx, aggregate, indices).is_some(), "the indices do not name a member of the aggregate")
        }
        (Op::InsertValue(indices), &[aggregate, member]) => (
            member_at(ctx, aggregate, indices) == Some(member),
            "the indices do not name a member of the inserted type",
        ),
        _ => (false, "the number of operands is wrong"),
    };
    match holds {
        true if result == infer(ctx, op, types) => Ok(()),
        true => Err("the result's type does not follow from the operands'"),
        false => Err(otherwise),
    }
}

#[inline]
fn check_gep(
    ctx: &Context,
    mut ty: Type,
    result: Type,
    base: Type,
    indices: &[Value],
    types: &[Type],
) -> Result<(), &'static str> {
    if !has_pointer_lanes(ctx, base) {
        return Err("the base of 'getelementptr' must be a pointer");
    }
    if !is_simple(ty) || ty < Type::PTR {
        let layout = ctx.layout(ty).ok_or("'getelementptr' must step over a sized type")?;
        if layout.scalable && ctx.struct_body(ty).is_some() {
            return Err("'getelementptr' cannot step over a struct of scalable vectors");
        }
    }
    let (shape, mut has_vector) = (lanes(ctx, result), !is_simple(base) && ctx.is_vector(base));
    if result != base && (has_vector || ctx.scalar_type(result) != base) {
        return Err("the result's type does not follow from the operands'");
    }
    for (position, (&index, &index_type)) in indices.iter().zip(types).enumerate() {
        let index_shape = lanes(ctx, index_type);
        has_vector |= index_shape.is_some();
        if !has_int_lanes(ctx, index_type) || (index_shape.is_some() && index_shape != shape) {
            return Err("the indices of 'getelementptr' must be integers, and its vectors of one length");
        }
        if position == 0 {
            continue;
        }
        let field = match ctx.const_kind(index) {
            _ if ctx.struct_body(ty).is_none() => Some(0),
            _ if index_type != Type::I32 && ctx.scalar_type(index_type) != Type::I32 => None,
            Some(&ConstKind::Int(field)) => Some(field),
            Some(&ConstKind::Splat(lane)) => ctx.as_u64(lane),
            Some(ConstKind::Zero) => Some(0),
            _ => None,
        };
        ty = field
            .and_then(|field| ctx.member_type(ty, field))
            .ok_or("the indices of 'getelementptr' do not fit its type")?;
    }
    if has_vector == shape.is_some() { Ok(()) } else { Err("the result's type does not follow from the operands'") }
}

fn is_valid_mask(ctx: &Context, vector: Type, mask: Value, mask_type: Type) -> bool {
    let (Some((count, scalable)), Some((_, mask_scalable))) = (lanes(ctx, vector), lanes(ctx, mask_type)) else {
        return false;
    };
    let names_lane =
        |&lane: &_| ctx.is_undef_or_poison(lane) || ctx.as_u64(lane).is_some_and(|lane| lane < 2 * u64::from(count));
    let fits = match ctx.const_kind(mask) {
        Some(ConstKind::Zero | ConstKind::Undef | ConstKind::Poison) => true,
        Some(ConstKind::Splat(lane)) => !scalable && names_lane(lane),
        Some(ConstKind::Aggregate(members)) => members.iter().all(names_lane),
        _ => false,
    };
    fits && scalable == mask_scalable && ctx.scalar_type(mask_type) == Type::I32
}

fn is_valid_cast(ctx: &Context, op: CastOp, from: Type, to: Type) -> bool {
    use TypeKind::{Float, Int, Pointer};
    let same_shape = lanes(ctx, from) == lanes(ctx, to);
    let scalars = (ctx.type_kind(ctx.scalar_type(from)), ctx.type_kind(ctx.scalar_type(to)));
    match (op, scalars) {
        (CastOp::BitCast, (Pointer { address_space: a }, Pointer { address_space: b })) => {
            a == b && lanes(ctx, from).unwrap_or((1, false)) == lanes(ctx, to).unwrap_or((1, false))
        }
        (CastOp::BitCast, (Int { .. } | Float(_) | TypeKind::X86Amx, Int { .. } | Float(_) | TypeKind::X86Amx)) => {
            let size = |ty| ctx.layout(ty).map(|layout| (layout.size_bits, layout.scalable));
            size(from) == size(to)
        }
        _ if !same_shape => false,
        (CastOp::Trunc, (Int { bits: a }, Int { bits: b })) => a > b,
        (CastOp::ZExt | CastOp::SExt, (Int { bits: a }, Int { bits: b })) => a < b,
        (CastOp::FpTrunc, (Float(a), Float(b))) => a.bits() > b.bits(),
        (CastOp::FpExt, (Float(a), Float(b))) => a.bits() < b.bits(),
        (CastOp::FpToUi | CastOp::FpToSi, (Float(_), Int { .. })) => true,
        (CastOp::UiToFp | CastOp::SiToFp, (Int { .. }, Float(_))) => true,
        (CastOp::PtrToInt, (Pointer { .. }, Int { .. })) | (CastOp::IntToPtr, (Int { .. }, Pointer { .. })) => true,
        (CastOp::PtrToAddr, (Pointer { .. }, Int { bits })) => *bits == ctx.index_bits(from),
        (CastOp::AddrSpaceCast, (Pointer { address_space: a }, Pointer { address_space: b })) => a != b,
        _ => false,
    }
}
