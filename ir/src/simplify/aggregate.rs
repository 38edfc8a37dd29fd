//! Members of structs and arrays, and lanes of vectors.

use smallvec::SmallVec;

use super::{build_vector, is_well_defined};
use crate::{Const, Context, Function, Indices, Op, Type, Value};

/// How many insertions are looked through for a member. Aggregates in registers are seldom larger than pairs.
const MAX_INSERTIONS: usize = 32;
/// A larger constant is not copied to change one member.
const MAX_MEMBERS: u64 = 64;

/// The member of `aggregate` at `path`, if it is a constant or was put there by an `insertvalue`.
#[doc(hidden)]
pub fn find_member_value(ctx: &Context, func: &Function, mut aggregate: Value, mut path: &[u32]) -> Option<Value> {
    for _ in 0..MAX_INSERTIONS {
        if path.is_empty() {
            return Some(aggregate);
        }
        if let Some(constant) = aggregate.as_const() {
            return path.iter().try_fold(constant, |outer, &index| ctx.member(outer, index.into())).map(Value::from);
        }
        let (insertion, Op::InsertValue(written)) = func.def(aggregate)? else { return None };
        let written = ctx.indices(written);
        (aggregate, path) = match path.strip_prefix(written) {
            Some(rest) => (func.operand(insertion, 1), rest),
            None if written.starts_with(path) => return None,
            None => (func.operand(insertion, 0), path),
        };
    }
    None
}

/// `aggregate` with `member` at `path`. The recursion is as deep as the type.
pub(crate) fn insert_value(ctx: &Context, aggregate: Const, path: &[u32], member: Const) -> Option<Const> {
    let Some((&place, rest)) = path.split_first() else { return Some(member) };
    let ty = ctx.constant(aggregate).ty;
    let members = (0..ctx.member_count(ty).filter(|&count| count <= MAX_MEMBERS)?).map(|index| {
        let old = ctx.member(aggregate, index)?;
        if index == u64::from(place) { insert_value(ctx, old, rest, member) } else { Some(old) }
    });
    Some(ctx.aggregate(ty, &members.collect::<Option<SmallVec<[Const; 8]>>>()?))
}

pub(super) fn simplify_insert_value(
    ctx: &Context,
    func: &Function,
    into: Value,
    path: Indices,
    member: Value,
) -> Option<Value> {
    if let (Some(into), Some(member)) = (into.as_const(), member.as_const()) {
        return insert_value(ctx, into, ctx.indices(path), member).map(Value::from);
    }
    if ctx.is_poison(member) {
        return Some(into);
    }
    let (extraction, _) = func.def(member).filter(|&(_, op)| op == Op::ExtractValue(path))?;
    let source = func.operand(extraction, 0);
    let is_replaceable = || ctx.is_poison(into) || ctx.is_undef_or_poison(into) && is_well_defined(ctx, func, source);
    let is_same_type = func.type_of(ctx, source) == func.type_of(ctx, into);
    (source == into || is_same_type && is_replaceable()).then_some(source)
}

pub(super) fn simplify_vector_operation(
    ctx: &Context,
    func: &Function,
    op: Op,
    ty: Type,
    operands: &[Value],
) -> Option<Value> {
    if let Some(folded) = vector_operation(ctx, op, ty, operands) {
        return Some(folded.into());
    }
    match (op, operands) {
        (Op::ExtractElement, &[vector, index]) => find_lane(ctx, func, vector, ctx.as_u64(index)?),
        (Op::InsertElement, &[vector, lane, index]) => {
            let (extraction, Op::ExtractElement) = func.def(lane)? else { return None };
            (func.operands(extraction) == [vector, index]).then_some(vector)
        }
        (Op::ShuffleVector, &[first, _, mask]) if func.type_of(ctx, first) == ty => {
            let stays = |index| ctx.member(mask.as_const()?, index).and_then(|from| ctx.as_u64(from));
            (0..ctx.member_count(ty)?).all(|index| stays(index) == Some(index)).then_some(first)
        }
        _ => None,
    }
}

fn find_lane(ctx: &Context, func: &Function, mut vector: Value, index: u64) -> Option<Value> {
    ctx.member_count(func.type_of(ctx, vector)).filter(|&count| index < count)?;
    for _ in 0..MAX_INSERTIONS {
        if let Some(constant) = vector.as_const() {
            return ctx.member(constant, index).map(Value::from);
        }
        let (insertion, Op::InsertElement) = func.def(vector)? else { return None };
        if ctx.as_u64(func.operand(insertion, 2))? == index {
            return Some(func.operand(insertion, 1));
        }
        vector = func.operand(insertion, 0);
    }
    None
}

/// An `insertelement` or `shufflevector` of constants, whose type is `ty`.
pub(crate) fn vector_operation(ctx: &Context, op: Op, ty: Type, operands: &[Value]) -> Option<Const> {
    let &[first, second, third] = operands else { return None };
    let (first, second, third) = (first.as_const()?, second.as_const()?, third.as_const()?);
    if op == Op::InsertElement {
        let place = ctx.as_u64(third)?;
        return build_vector(ctx, ty, |index| if index == place { Some(second) } else { ctx.member(first, index) });
    }
    let count = ctx.member_count(ctx.constant(first).ty)?;
    build_vector(ctx, ty, |index| match ctx.as_u64(ctx.member(third, index)?) {
        Some(from) if from < count => ctx.member(first, from),
        Some(from) => ctx.member(second, from - count),
        None => Some(ctx.poison(ctx.scalar_type(ty))),
    })
}
