//! Adds to an access's `!alias.scope` and `!noalias`.

use memopt_ir::{Context, Function, Inst, Md, MdKind};
use smallvec::SmallVec;

/// An access lists at most this many scopes. Deep inlining would otherwise make every list, and every query, long.
const MAX_LISTED: usize = 8;

/// Adds all of `added` to one of the two lists, or none if that would make it too long.
pub(crate) fn append(ctx: &Context, func: &mut Function, inst: Inst, kind: MdKind, added: &[Md]) {
    let old = func.metadata(ctx, inst, kind).and_then(|list| ctx.md_tuple(list));
    let list: SmallVec<[Option<Md>; 8]> = old.into_iter().flatten().chain(added.iter().copied().map(Some)).collect();
    if !added.is_empty() && list.len() <= MAX_LISTED {
        func.set_metadata(ctx, inst, kind, Some(ctx.intern_md_tuple(&list)));
    }
}
