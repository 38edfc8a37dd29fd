//! The flags that change a module before any pass runs: `-strip-debug`, `-mcpu` and `-mattr`.

use memopt_ir::{Attr, AttrSet, Context, GlobalKind, Module};

use super::flags::Flags;

pub(super) fn apply(flags: &Flags, module: &mut Module) {
    if flags.strip_debug {
        module.strip_debug_info();
    }
    if flags.mcpu.is_none() && flags.mattr.is_empty() {
        return;
    }
    let ctx = &mut module.ctx;
    for global in ctx.globals() {
        let Some(decl) = ctx.global(global).function() else { continue };
        let mut list = ctx.attr_list(decl.attrs).clone();
        list.function = retargeted(flags, ctx, list.function);
        let attrs = ctx.intern_attr_list(list);
        if let GlobalKind::Function(decl) = &mut ctx.global_mut(global).kind {
            decl.attrs = attrs;
        }
    }
}

/// As in LLVM, a function keeps its own processor, and its own features come first.
fn retargeted(flags: &Flags, ctx: &Context, mut set: AttrSet) -> AttrSet {
    let [cpu, features] = ["target-cpu", "target-features"].map(|key| ctx.intern_symbol(key.as_bytes()));
    let [old_cpu, old_features] =
        [cpu, features].map(|key| ctx.attrs(set).strings().find(|it| it.0 == key).map(|it| ctx.symbol(it.1)));
    if let (Some(name), None) = (&flags.mcpu, old_cpu) {
        set = ctx.with_attr(set, Attr::String(cpu, ctx.intern_symbol(name.as_bytes())));
    }
    if !flags.mattr.is_empty() {
        let signed = |name: &String| format!("{}{name}", if name.starts_with(['+', '-']) { "" } else { "+" }).into();
        let all: Vec<Vec<u8>> = old_features
            .filter(|old| !old.is_empty())
            .map(Vec::from)
            .into_iter()
            .chain(flags.mattr.iter().map(signed))
            .collect();
        set = ctx.with_attr(set, Attr::String(features, ctx.intern_symbol(&all.join(&b','))));
    }
    set
}
