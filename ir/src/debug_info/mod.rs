//! What passes need to keep debug information true: typed views of its nodes, and the repair of records.

mod inlining;
mod salvage;

use std::ops::Range;

use smallvec::SmallVec;

#[doc(hidden)]
pub use self::inlining::InlinedLocations;
pub use self::salvage::settle_records;
use crate::core::metadata::expression::{FRAGMENT, operations};
use crate::{Context, Md, NodeKind};

/// `DW_OP_deref`
pub const DEREF: u64 = 0x06;
/// `DW_OP_plus_uconst`
pub const PLUS_UCONST: u64 = 0x23;

/// Chains of types and scopes are followed this far, since nothing stops metadata from being cyclic.
const MAX_CHAIN: usize = 256;

/// A `DIExpression`, with its fragment set apart.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Expression {
    /// The DWARF operations, each followed by its arguments.
    pub elements: SmallVec<[u64; 4]>,
    /// The bits of the variable that it describes, if not all.
    pub fragment: Option<Range<u64>>,
}

impl Expression {
    /// Reads `node`, if it is a `DIExpression`.
    pub fn read(ctx: &Context, node: Md) -> Option<Self> {
        let mut elements: SmallVec<[u64; 4]> = ctx.md_expression(node)?.collect();
        let Some((FRAGMENT, &[start, bits])) = operations(&elements).last() else {
            return Some(Self { elements, fragment: None });
        };
        elements.truncate(elements.len() - 3);
        Some(Self { elements, fragment: Some(start..start.checked_add(bits)?) })
    }

    /// The node for this expression.
    pub fn intern(mut self, ctx: &Context) -> Md {
        self.elements.extend(self.fragment.into_iter().flat_map(|bits| [FRAGMENT, bits.start, bits.end - bits.start]));
        ctx.intern_md_expression(&self.elements)
    }
}

/// The size of a `DILocalVariable`, if its type states one.
pub fn variable_bits(ctx: &Context, variable: Md) -> Option<u64> {
    let types = std::iter::successors(ctx.md_field(variable, "type"), |&ty| ctx.md_field(ty, "baseType"));
    for ty in types.take(MAX_CHAIN) {
        // A typedef or qualifier has its base's size, but an array of unknown length does not.
        match ctx.md_int_field(ty, "size")? {
            0 if ctx.md_node_kind(ty) == Some(NodeKind::DerivedType) => {}
            bits => return (bits != 0).then_some(bits),
        }
    }
    None
}

/// A location in the same scope as `location`, on no line.
pub fn without_line(ctx: &Context, location: Md) -> Md {
    let place = |scope| ctx.intern_md_location(0, 0, scope, ctx.md_field(location, "inlinedAt"));
    ctx.md_field(location, "scope").map_or(location, place)
}

/// The location for an instruction that does the work of two: their innermost common scope, and their line if they
/// share it. Keeping either one would make a debugger stop in a branch that was not taken.
pub fn merge_locations(ctx: &Context, a: Option<Md>, b: Option<Md>) -> Option<Md> {
    let (a, b) = (a?, b?);
    if a == b {
        return Some(a);
    }
    let around_a: SmallVec<[_; 16]> = enclosing_scopes(ctx, a).collect();
    let (scope, inlined_at, line) = enclosing_scopes(ctx, b).find_map(|(scope, inlined_at, line)| {
        let (.., other_line) = around_a.iter().find(|other| (other.0, other.1) == (scope, inlined_at))?;
        Some((scope, inlined_at, if *other_line == line { line } else { 0 }))
    })?;
    Some(ctx.intern_md_location(line as u32, 0, scope, inlined_at))
}

/// The scopes around `location` from the inside out, through the calls that it was inlined at. Each comes with the call
/// that it was inlined at, and the line reached within its function.
fn enclosing_scopes(ctx: &Context, location: Md) -> impl Iterator<Item = (Md, Option<Md>, u64)> {
    let frames = std::iter::successors(Some(location), |&frame| ctx.md_field(frame, "inlinedAt"));
    let scopes = frames.take(MAX_CHAIN).flat_map(move |frame| {
        let parent = move |&scope: &Md| {
            ctx.md_field(scope, "scope").filter(|_| ctx.md_node_kind(scope) != Some(NodeKind::Subprogram))
        };
        let (inlined_at, line) = (ctx.md_field(frame, "inlinedAt"), ctx.md_int_field(frame, "line").unwrap_or(0));
        std::iter::successors(ctx.md_field(frame, "scope"), parent).map(move |scope| (scope, inlined_at, line))
    });
    scopes.take(MAX_CHAIN * MAX_CHAIN)
}
