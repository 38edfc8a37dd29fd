//! Type-based alias analysis: `!tbaa` tags with struct paths.
//!
//! A tag is a base type, an access type and an offset. Two accesses may alias if one's base type is reached from the
//! other's by following the fields at its offset, at the same offset there; a scalar type's only field is its parent.
//! Tags under different roots say nothing about each other.

use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use memopt_ir::{Context, Md, Type};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

/// Deeper type descriptions, and cyclic ones, give no answer.
const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy)]
struct Tag {
    base: Md,
    access: Md,
    offset: u64,
    is_constant: bool,
}

fn number(ctx: &Context, operand: Option<Md>) -> Option<u64> {
    ctx.as_u64(ctx.md_const(operand?)?)
}

/// Reads a tag. The experimental format with sizes, whose types do not start with a name, is not understood.
fn read_tag(ctx: &Context, tag: Md) -> Option<Tag> {
    let mut operands = ctx.md_tuple(tag)?;
    let (base, access) = (operands.next()??, operands.next()??);
    ctx.md_string(ctx.md_tuple(base)?.next()??)?;
    let offset = number(ctx, operands.next()?)?;
    Some(Tag {
        base,
        access,
        offset,
        is_constant: number(ctx, operands.next().flatten()).is_some_and(|flag| flag & 1 != 0),
    })
}

/// The field of `ty` that holds `offset`, and the offset within it. A root has none.
fn field_at(ctx: &Context, ty: Md, offset: u64) -> Option<(Md, u64)> {
    let operand = |position| ctx.md_operand(ty, position);
    let start = |field: usize| number(ctx, operand(2 * field + 2)).unwrap_or(0);
    // The verifier has seen that the offsets rise.
    let (mut low, mut high) = (0, ctx.md_tuple(ty)?.len() / 2);
    while low < high {
        let middle = low.midpoint(high);
        if start(middle) <= offset { low = middle + 1 } else { high = middle }
    }
    let field = low.checked_sub(1)?;
    Some((operand(2 * field + 1)?, offset - start(field)))
}

fn path(ctx: &Context, ty: Md, offset: u64) -> impl Iterator<Item = (Md, u64)> {
    std::iter::successors(Some((ty, offset)), |&(ty, offset)| field_at(ctx, ty, offset)).take(MAX_DEPTH)
}

/// The lowest scalar type above both, if they have the same root.
fn common_type(ctx: &Context, a: Md, b: Md) -> Option<Md> {
    let [above_a, above_b] = [a, b].map(|ty| path(ctx, ty, 0).map(|(ty, _)| ty).collect::<SmallVec<[Md; 8]>>());
    let shared = above_a.iter().rev().zip(above_b.iter().rev()).take_while(|(a, b)| a == b);
    shared.last().map(|(&ty, _)| ty).filter(|_| above_a.len().max(above_b.len()) < MAX_DEPTH)
}

/// Recent answers of [`are_disjoint`], for all the functions and threads of a module.
///
/// A pair of tags has one slot, which it takes from any other. A slot holds both tags, and the answer in its lowest bit.
#[derive(Default)]
pub(crate) struct TagPairs(OnceLock<Box<[AtomicU64]>>);

impl TagPairs {
    pub(crate) fn are_disjoint(&self, ctx: &Context, a: Md, b: Md) -> bool {
        const SLOTS: usize = 1 << 12;
        let slots = self.0.get_or_init(|| (0..SLOTS).map(|_| AtomicU64::new(u64::MAX)).collect());
        // A tag is a node, whose index has 30 bits.
        let pair = u64::from(a.as_u32()) << 32 | u64::from(b.as_u32()) << 1;
        let slot = &slots[FxBuildHasher.hash_one(pair) as usize % SLOTS];
        let known = slot.load(Ordering::Relaxed);
        if known & !1 == pair {
            return known & 1 == 1;
        }
        let answer = are_disjoint(ctx, a, b);
        slot.store(pair | u64::from(answer), Ordering::Relaxed);
        answer
    }
}

/// Whether the tags prove that two accesses do not overlap.
pub(crate) fn are_disjoint(ctx: &Context, a: Md, b: Md) -> bool {
    let (Some(a), Some(b)) = (read_tag(ctx, a), read_tag(ctx, b)) else { return false };
    let Some(common) = common_type(ctx, a.access, b.access) else { return false };
    let may_overlap = |outer: Tag, inner: Tag| {
        if outer.base == outer.access && outer.access == common {
            return Some(true);
        }
        let mut steps = 0;
        let met = path(ctx, outer.base, outer.offset).inspect(|_| steps += 1).find(|&(ty, _)| ty == inner.base);
        met.map(|(ty, offset)| offset == inner.offset || ty == outer.access || inner.base == inner.access)
            .or((steps == MAX_DEPTH).then_some(true))
    };
    may_overlap(a, b).or_else(|| may_overlap(b, a)) != Some(true)
}

/// Whether the tag says that the memory is never written.
pub(crate) fn is_constant(ctx: &Context, tag: Md) -> bool {
    ctx.md_tuple(tag).is_some_and(|operands| operands.len() == 4)
        && read_tag(ctx, tag).is_some_and(|tag| tag.is_constant)
}

/// A tag that aliases whatever either of two does.
pub(crate) fn generalize(ctx: &Context, a: Md, b: Md) -> Option<Md> {
    let common = common_type(ctx, read_tag(ctx, a)?.access, read_tag(ctx, b)?.access)?;
    // A root is no access type.
    field_at(ctx, common, 0)?;
    Some(ctx.intern_md_tuple(&[Some(common), Some(common), Some(ctx.intern_md_const(ctx.uint(Type::I64, 0)))]))
}
