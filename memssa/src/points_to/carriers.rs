//! Aggregates and vectors that carry pointers, as the `{ ptr, i64 }` of a Rust slice does.
//!
//! Such a value has one node for all its pointers. Its other members are like any integer: a pointer that is read as
//! one of them escapes.

use memopt_ir::{Context, Type};
use smallvec::SmallVec;

/// A larger value is not followed, since a load or store of it costs a constraint for each scalar.
const MAX_SCALARS: usize = 8;

/// The offset and the type of each scalar in `ty`, if it is a small aggregate or vector with a pointer among them.
pub(crate) fn scalars(ctx: &Context, ty: Type) -> Option<SmallVec<[(u64, Type); MAX_SCALARS]>> {
    let has_members = |ty| ctx.is_aggregate(ty) || ctx.is_vector(ty) && ctx.scalar_type(ty) == Type::PTR;
    if !has_members(ty) {
        return None;
    }
    let mut found = SmallVec::<[_; MAX_SCALARS]>::new();
    let mut pending = SmallVec::<[_; MAX_SCALARS]>::from_slice(&[(0u64, ty)]);
    while let Some((offset, ty)) = pending.pop() {
        ctx.store_bytes(ty)?;
        if !has_members(ty) {
            found.push((offset, ty));
            continue;
        }
        let count = ctx.member_count(ty)?;
        if count > MAX_SCALARS.saturating_sub(found.len() + pending.len()) as u64 {
            return None;
        }
        for index in 0..count {
            let start =
                if ctx.is_vector(ty) { index * ctx.store_bytes(Type::PTR)? } else { ctx.member_offset(ty, index)? };
            pending.push((start.checked_add(offset)?, ctx.member_type(ty, index)?));
        }
    }
    found.iter().any(|scalar| scalar.1 == Type::PTR).then_some(found)
}

/// Whether a value of type `ty` has a node.
#[inline]
pub(crate) fn holds_pointers(ctx: &Context, ty: Type) -> bool {
    ty == Type::PTR || scalars(ctx, ty).is_some()
}
