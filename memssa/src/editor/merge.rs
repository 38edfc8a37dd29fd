//! What an instruction may still promise once it stands for another, or runs where it did not.
//!
//! Flags, metadata and attributes hold only where the instruction ran. Every pass that merges or hoists comes here.

use memopt_ir::{Attr, AttrKind, AttrListData, AttrSet, Context, Function, Inst, Md, MdKind, Op};
use smallvec::SmallVec;

use crate::effects::speculation::DEMANDS;
use crate::local::alias::{scoped, tbaa};

/// Weakens `kept` so that its result can replace that of `gone`, which computes the same and which `kept` precedes.
///
/// ```llvm
/// %kept = add nsw i32 %x, 1   ; poison on overflow, which did no harm while it was unused
/// %gone = add i32 %x, 1
/// ```
pub fn weaken_to_replace(ctx: &Context, func: &mut Function, kept: Inst, gone: Inst) {
    func.set_flags(kept, func.flags(kept) & func.flags(gone));
    if func.attachments(kept) != func.attachments(gone) || func.inst_type(kept) != func.inst_type(gone) {
        let extra =
            extra_promises(ctx, func, kept, Some(gone).filter(|&gone| func.inst_type(kept) == func.inst_type(gone)));
        func.retain_metadata(ctx, kept, |kind| !extra.contains(&kind));
    }
    if let (Op::Call(ours), Op::Call(theirs)) = (func.op(kept), func.op(gone))
        && ours != theirs
    {
        let other = ctx.attr_list(ctx.call_sig(theirs).attrs);
        let shared = |ours: AttrSet, theirs: AttrSet| {
            ctx.filter_attrs(ours, |attr| !may_give_poison(attr) || ctx.attrs(theirs).attrs().contains(attr))
        };
        func.edit_call_attrs(ctx, kept, |list| {
            list.result = shared(list.result, other.result);
            for (position, param) in list.params.iter_mut().enumerate() {
                *param = shared(*param, other.param(position));
            }
        });
    }
}

/// The metadata of `kept` that may make its result poison or less exact, and that `like` does not have too.
fn extra_promises(ctx: &Context, func: &Function, kept: Inst, like: Option<Inst>) -> SmallVec<[MdKind; 2]> {
    let entries = ctx.attachments(func.attachments(kept));
    // With `!noundef` a broken promise is undefined behaviour at `kept`, so the promises hold wherever it has run.
    let is_certain = entries.iter().any(|entry| entry.0 == MdKind::NOUNDEF);
    let affects_result =
        |kind| kind == MdKind::FPMATH || !is_certain && matches!(kind, MdKind::RANGE | MdKind::NONNULL | MdKind::ALIGN);
    let is_extra = |&&(kind, node): &&(MdKind, Md)| {
        affects_result(kind) && like.and_then(|like| func.metadata(ctx, like, kind)) != Some(node)
    };
    entries.iter().filter(is_extra).map(|entry| entry.0).collect()
}

/// Whether the result of the load `kept` may be poison where that of `other`, which has the same type, is not.
pub fn promises_more(ctx: &Context, func: &Function, kept: Inst, other: Inst) -> bool {
    func.attachments(kept) != func.attachments(other) && !extra_promises(ctx, func, kept, Some(other)).is_empty()
}

/// Weakens the metadata of `kept`, an access that now also does the work of `other`, to what holds for both.
pub fn merge_access_metadata(ctx: &Context, func: &mut Function, kept: Inst, other: Inst) {
    if func.attachments(kept) == func.attachments(other) {
        return;
    }
    let merged = ctx.attachments(func.attachments(kept)).iter().filter_map(|&(kind, ours)| {
        let theirs = func.metadata(ctx, other, kind);
        let node = match kind {
            _ if theirs == Some(ours) || kind == MdKind::DI_ASSIGN_ID => ours,
            MdKind::TBAA => tbaa::generalize(ctx, ours, theirs?)?,
            MdKind::ALIAS_SCOPE => scoped::generalize_scopes(ctx, ours, theirs?)?,
            MdKind::NOALIAS => scoped::intersect(ctx, ours, theirs?)?,
            _ => return None,
        };
        Some((kind, node))
    });
    let merged: SmallVec<[(MdKind, Md); 4]> = merged.collect();
    func.set_attachments(kept, ctx.intern_attachments(&merged));
}

/// Drops what would be undefined behaviour if `inst` ran on a path where it did not before. What only makes its result
/// poison can stay, since nothing new uses the result.
pub fn weaken_to_speculate(ctx: &Context, func: &mut Function, inst: Inst) {
    use MdKind as K;
    func.retain_metadata(ctx, inst, |kind| {
        matches!(kind, K::RANGE | K::NONNULL | K::ALIGN | K::FPMATH | K::ANNOTATION)
    });
    if func.op(inst).call_sig().is_some() {
        let is_harmless = |attr: &Attr| attr.kind().is_none_or(|kind| !DEMANDS.contains(&kind));
        func.edit_call_attrs(ctx, inst, |AttrListData { result, params, .. }| {
            for set in params.iter_mut().chain([result]) {
                *set = ctx.filter_attrs(*set, is_harmless);
            }
        });
    }
}

/// Drops what may not hold yet if the access `inst` runs in a block before its own. Its scopes may not have been
/// declared, or be those of the iteration before, and the loop that an access group names may not have begun.
pub fn weaken_to_run_earlier(ctx: &Context, func: &mut Function, inst: Inst) {
    use MdKind as K;
    func.retain_metadata(ctx, inst, |kind| {
        !matches!(kind, K::ALIAS_SCOPE | K::NOALIAS | K::ACCESS_GROUP | K::PARALLEL_LOOP_ACCESS)
    });
}

/// Drops what holds only inside the loop that `inst` is leaving. Its line goes too, so that stepping does not jump; a
/// call must keep one, in case it is inlined.
pub fn weaken_to_leave_loop(ctx: &Context, func: &mut Function, inst: Inst) {
    func.retain_metadata(ctx, inst, |kind| !matches!(kind, MdKind::ACCESS_GROUP | MdKind::PARALLEL_LOOP_ACCESS));
    if func.op(inst).call_sig().is_none() {
        func.set_location(inst, None);
    }
}

/// Drops the tags that tell alias analysis what `inst` does not touch.
pub fn drop_alias_tags(ctx: &Context, func: &mut Function, inst: Inst) {
    use MdKind as K;
    func.retain_metadata(ctx, inst, |kind| {
        !matches!(kind, K::TBAA | K::TBAA_STRUCT | K::ALIAS_SCOPE | K::NOALIAS | K::INVARIANT_LOAD | K::INVARIANT_GROUP)
    });
}

fn may_give_poison(attr: &Attr) -> bool {
    matches!(attr.kind(), Some(AttrKind::NonNull | AttrKind::Alignment | AttrKind::Range | AttrKind::NoFPClass))
}

/// Whether later reads, which the tags of `gone` allow, may be left to rely on `earlier`.
///
/// A store gives memory a type. If `store i32 0, !tbaa !int` goes because `store float 0.0, !tbaa !float` wrote the same
/// bits, a later `load i32` would be free to move above that one. Likewise `!captures` limits what may be done with
/// the pointer that is read back.
pub fn may_stand_for(ctx: &Context, func: &Function, earlier: Inst, gone: Inst) -> bool {
    let tag = |inst, kind| func.metadata(ctx, inst, kind);
    let is_shared = |kind| tag(earlier, kind).is_none_or(|ours| Some(ours) == tag(gone, kind));
    is_shared(MdKind::TBAA) && is_shared(MdKind::CAPTURES) || matches!(func.op(earlier), Op::Load(_))
}
