//! Which globals a body or an initializer names. Constants have no use lists, so passes across functions scan for this.

use memopt_ir::{Const, ConstKind, Context, Function, Global, GlobalKind};
use rustc_hash::FxHashSet;

/// Visits each global that `constant` is built from.
#[inline]
pub(crate) fn in_constant(ctx: &Context, constant: Const, visit: &mut impl FnMut(Global)) {
    let kind = &ctx.constant(constant).kind;
    if let Some(global) = kind.global() {
        visit(global);
    } else if !kind.operands().is_empty() {
        in_members(ctx, kind, visit);
    }
}

fn in_members(ctx: &Context, kind: &ConstKind, visit: &mut impl FnMut(Global)) {
    let (mut pending, mut seen) = (kind.operands().to_vec(), FxHashSet::default());
    while let Some(member) = pending.pop() {
        let kind = &ctx.constant(member).kind;
        if let Some(global) = kind.global() {
            visit(global);
        } else if !kind.operands().is_empty() && seen.insert(member) {
            pending.extend_from_slice(kind.operands());
        }
    }
}

/// Visits each global that the instructions of `func` name, once for each operand.
pub(crate) fn in_body(ctx: &Context, func: &Function, visit: &mut impl FnMut(Global)) {
    for inst in func.all_insts() {
        for constant in func.operands(inst).iter().filter_map(|operand| operand.as_const()) {
            in_constant(ctx, constant, visit);
        }
    }
}

/// Visits each global that `global` names outside its body: in its initializer, target or personality.
pub(crate) fn in_header(ctx: &Context, global: Global, visit: &mut impl FnMut(Global)) {
    let constants = match &ctx.global(global).kind {
        GlobalKind::Variable(variable) => [variable.initializer, None, None],
        GlobalKind::Function(decl) => [decl.personality, decl.prefix, decl.prologue],
        &(GlobalKind::Alias(target) | GlobalKind::IFunc(target)) => [Some(target), None, None],
    };
    constants.into_iter().flatten().for_each(|constant| in_constant(ctx, constant, visit));
}

/// Whether the module may drop `global` once nothing in it names it.
pub(crate) fn is_discardable(ctx: &Context, global: Global) -> bool {
    use memopt_ir::Linkage::{AvailableExternally, Internal, LinkOnce, LinkOnceOdr, Private};
    matches!(ctx.global(global).linkage, Internal | Private | LinkOnce | LinkOnceOdr | AvailableExternally)
}
