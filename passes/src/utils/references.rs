//! Which globals a body or an initializer names. Constants have no use lists, so passes across functions scan for this.

use memopt_ir::{Const, ConstKind, Context, Function, Global, GlobalKind, Inst, MdKind, Module};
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

/// Visits each global that `inst` names, once for each operand.
#[inline]
pub(crate) fn in_inst(ctx: &Context, func: &Function, inst: Inst, visit: &mut impl FnMut(Global)) {
    for constant in func.operands(inst).iter().filter_map(|operand| operand.as_const()) {
        in_constant(ctx, constant, visit);
    }
}

/// Likewise for all the instructions of `func`, in no particular order.
pub(crate) fn in_body(ctx: &Context, func: &Function, visit: &mut impl FnMut(Global)) {
    func.live_insts().for_each(|inst| in_inst(ctx, func, inst, visit));
}

/// The globals that each body of `module` names.
pub(crate) fn in_bodies(module: &Module) -> Vec<Vec<Global>> {
    memopt_memssa::map_in_parallel(&module.functions, |func| {
        let mut named = Vec::new();
        in_body(&module.ctx, func, &mut |global| named.push(global));
        named
    })
}

/// Visits each global that `global` names outside its body: in its initializer, target or personality, or in the
/// metadata that ties its section to another's.
pub(crate) fn in_header(ctx: &Context, global: Global, visit: &mut impl FnMut(Global)) {
    let constants = match &ctx.global(global).kind {
        GlobalKind::Variable(variable) => [variable.initializer, None, None],
        GlobalKind::Function(decl) => [decl.personality, decl.prefix, decl.prologue],
        &(GlobalKind::Alias(target) | GlobalKind::IFunc(target)) => [Some(target), None, None],
    };
    constants.into_iter().flatten().for_each(|constant| in_constant(ctx, constant, visit));
    for &(kind, node) in ctx.attachments(ctx.global(global).metadata).iter().filter(|entry| entry.0 != MdKind::DBG) {
        if kind == ctx.md_kind(b"associated") || kind == ctx.md_kind(b"implicit.ref") {
            let named = ctx.md_tuple(node).into_iter().flatten().filter_map(|member| ctx.md_const(member?));
            named.for_each(|constant| in_constant(ctx, constant, visit));
        }
    }
}

/// Whether the module may drop `global` once nothing in it names it.
pub(crate) fn is_discardable(ctx: &Context, global: Global) -> bool {
    use memopt_ir::Linkage::{AvailableExternally, Internal, LinkOnce, LinkOnceOdr, Private};
    matches!(ctx.global(global).linkage, Internal | Private | LinkOnce | LinkOnceOdr | AvailableExternally)
}
