//! The library table, spelled as attributes.

use memopt_ir::{
    AllocKind, Attr, AttrKind, AttrList, AttrSet, CaptureInfo, Context, Global, MemoryEffects, MemoryKind, ModRef,
    Module, Symbol,
};
use rustc_hash::FxHashSet;

use super::library::{self, LibraryFunction, Role};

/// Each library function that `module` declares, with its attributes and those that the table implies.
///
/// A declaration speaks for every call, so a function is left out if any caller may not take it for the library's.
pub fn library_attributes(module: &Module) -> Vec<(Global, AttrList)> {
    let ctx = &module.ctx;
    let keys = module.functions.iter().flat_map(|func| func.attrs(ctx).strings());
    let keys: FxHashSet<&[u8]> = keys.map(|(key, _)| ctx.symbol(key)).collect();
    let is_opaque = |attrs: &memopt_ir::AttrSetData| attrs.has(AttrKind::NoBuiltin) || attrs.has(AttrKind::StrictFP);
    let calls = module.functions.iter().flat_map(|func| func.all_insts().filter_map(|inst| func.as_call(ctx, inst)));
    let opaque: FxHashSet<Global> = calls
        .filter(|call| is_opaque(call.function_attrs()[0]))
        .filter_map(|call| ctx.as_global(call.callee))
        .collect();
    let describe = |global| {
        let (known, data) = (library::recognize(ctx, global)?, ctx.global(global));
        let decl = data.function()?;
        let (list, params) = (ctx.attr_list(decl.attrs), ctx.function_type(data.value_type)?.params.len());
        let attrs = ctx.attrs(list.function);
        let is_refused = keys.contains(b"no-builtins".as_slice())
            || keys.contains([b"no-builtin-", ctx.symbol(data.name)].concat().as_slice())
            || opaque.contains(&global)
            || !library::is_c_convention(decl.calling_convention)
            || attrs.has(AttrKind::AllocKind)
            || attrs.strings().any(|(key, _)| ctx.symbol(key) == b"alloc-family")
            || is_opaque(attrs);
        // Neither may stand beside an attribute that forbids the write.
        let is_writable =
            |at| [AttrKind::Writable, AttrKind::InAlloca].iter().any(|&it| ctx.attrs(list.param(at)).has(it));
        (!is_refused && !(0..params).any(is_writable))
            .then_some((global, extended(ctx, decl.attrs, known, known.effects?, params)))
    };
    ctx.globals().filter_map(describe).collect()
}

pub(super) fn extended(
    ctx: &Context,
    old: AttrList,
    known: &LibraryFunction,
    memory: MemoryEffects,
    params: usize,
) -> AttrList {
    use AttrKind::{
        AllocAlign, AllocatedPointer, Memory, MustProgress, NoAlias, NoCallback, NoFree, NoUndef, NoUnwind,
    };
    use AttrKind::{ReadNone, ReadOnly, WillReturn, WriteOnly};
    let mut list = ctx.attr_list(old).clone();
    let add = |set: AttrSet, attrs: Vec<Attr>| {
        let is_new = |attr: &Attr| attr.kind().is_none_or(|kind| kind == Memory || !ctx.attrs(set).has(kind));
        attrs.into_iter().filter(is_new).fold(set, |set, attr| ctx.with_attr(set, attr))
    };
    let on_arguments = (0..params).filter(|&at| b"rwmRWM".contains(&known.letter(at)));
    let reach = on_arguments.clone().fold(ModRef::NONE, |reach, at| reach | known.arg_effects(at));
    let memory = memory.without(MemoryEffects::only(MemoryKind::Argument, ModRef::BOTH.without(reach)));
    let mut function = vec![Attr::Memory(memory & ctx.attrs(list.function).memory())];
    function.extend([MustProgress, NoUnwind, WillReturn].map(Attr::Flag));
    if memory.on(MemoryKind::Inaccessible) == ModRef::NONE {
        function.extend([NoCallback, NoFree].map(Attr::Flag));
    }
    let (kind, size) = match known.role {
        Role::Allocate(size) => (AllocKind::ALLOC | AllocKind::UNINITIALIZED, Some((size as u32, None))),
        Role::AllocateZeroed => (AllocKind::ALLOC | AllocKind::ZEROED, Some((0, Some(1)))),
        Role::Free => (AllocKind::FREE, None),
        Role::None => (AllocKind::NONE, None),
    };
    if known.role != Role::None {
        let symbol = |text: &str| -> Symbol { ctx.intern_symbol(text.as_bytes()) };
        function.extend([Attr::AllocKind(kind), Attr::String(symbol("alloc-family"), symbol("malloc"))]);
    }
    if let Some((size, count)) = size {
        function.extend([Attr::AllocSize(size, count), Attr::Flag(NoFree)]);
        list.result = add(list.result, vec![Attr::Flag(NoAlias), Attr::Flag(NoUndef)]);
    }
    if let Role::Allocate(size @ 1) = known.role {
        list.set_param(size - 1, add(list.param(size - 1), vec![Attr::Flag(AllocAlign)]));
    }
    for at in on_arguments {
        let mut attrs = Vec::from_iter((known.role == Role::Free).then_some(Attr::Flag(AllocatedPointer)));
        attrs.extend((known.arg_captures(at) == CaptureInfo::NONE).then_some(Attr::Captures(CaptureInfo::NONE)));
        let has_access = [ReadNone, ReadOnly, WriteOnly].iter().any(|&it| ctx.attrs(list.param(at)).has(it));
        match known.arg_effects(at) {
            access if access == reach || has_access => {}
            ModRef::REF => attrs.push(Attr::Flag(ReadOnly)),
            _ => attrs.push(Attr::Flag(WriteOnly)),
        }
        list.set_param(at, add(list.param(at), attrs));
    }
    list.function = add(list.function, function);
    ctx.intern_attr_list(list)
}
