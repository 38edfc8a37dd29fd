//! The functions whose every call is known, and changes to their parameters and results.

use cranelift_entity::SecondaryMap;
use memopt_ir::{
    Attr, AttrKind, AttrListData, AttrSet, AttrSetData, Context, Cursor, Function, FunctionType, Global, GlobalKind,
    Inst, MdKind, MemoryEffects, MemoryKind, Module, Op, TailKind, Type, TypeKind, Value,
};
use memopt_memssa::map_in_parallel;

use super::references;

/// A call: the place of its function among the module's bodies, and the instruction.
pub(crate) type Site = (usize, Inst);

/// For each body, its calls, if it is local and nothing else names it. Cost: one scan of the module.
pub(crate) fn known_calls(module: &Module) -> Vec<Option<Vec<Site>>> {
    let ctx = &module.ctx;
    let mut calls = SecondaryMap::<Global, Option<Vec<Site>>>::new();
    for func in &module.functions {
        let is_opaque = [AttrKind::Naked, AttrKind::OptimizeNone, AttrKind::PresplitCoroutine]
            .iter()
            .any(|&it| func.attrs(ctx).has(it));
        if ctx.global(func.global()).linkage.is_local() && !is_opaque {
            calls[func.global()] = Some(Vec::new());
        }
    }
    ctx.globals().for_each(|global| references::in_header(ctx, global, &mut |named| calls[named] = None));
    for (place, mentions) in map_in_parallel(&module.functions, |func| mentions(ctx, func)).into_iter().enumerate() {
        for (function, call) in mentions {
            match call {
                Some(call) => calls[function].iter_mut().for_each(|sites| sites.push((place, call))),
                None => calls[function] = None,
            }
        }
    }
    module.functions.iter().map(|func| calls[func.global()].take()).collect()
}

/// The local functions that `func` names, each with the call if that is all it does with it.
fn mentions(ctx: &Context, func: &Function) -> Vec<(Global, Option<Inst>)> {
    let (is_optimized, mut found) = (!func.attrs(ctx).has(AttrKind::OptimizeNone), Vec::new());
    for inst in func.all_insts() {
        let mut operands = func.operands(inst);
        if let Some(sig) = func.op(inst).call_sig() {
            // Both ends of a `musttail` call must keep their types, and its result must be returned.
            if ctx.call_sig(sig).tail == Some(TailKind::MustTail) {
                found.push((func.global(), None));
            } else if ctx.as_global(operands[0]).is_some_and(|callee| !ctx.global(callee).linkage.is_local()) {
                operands = &operands[1..];
            } else if let Some(call) = func.as_call(ctx, inst)
                && let Some(callee) = call.target
                // A replaced `operator new` is known by its prototype, and has to stay the partner of its `delete`.
                && !call.has(AttrKind::Builtin)
                && is_optimized
                && call.sig.bundles.iter().all(|&(tag, _)| ctx.symbol(tag) == b"funclet")
                && ctx.global(callee).function().is_some_and(|it| it.calling_convention == call.sig.calling_convention)
                && !matches!(func.op(inst), Op::CallBr(_))
            {
                found.push((callee, Some(inst)));
                operands = &operands[1..];
            }
        }
        for constant in operands.iter().filter_map(|operand| operand.as_const()) {
            references::in_constant(ctx, constant, &mut |named| found.push((named, None)));
        }
    }
    found
}

/// Whether the way a parameter is passed means more than its value.
pub(crate) fn is_special(ctx: &Context, func: &Function, arg: memopt_ir::Arg) -> bool {
    use AttrKind::{ByRef, ByVal, InAlloca, Nest, Preallocated, SwiftAsync, SwiftError, SwiftSelf};
    [ByVal, ByRef, InAlloca, Preallocated, Nest, SwiftAsync, SwiftError, SwiftSelf]
        .iter()
        .any(|&it| func.arg_attrs(ctx, arg).has(it))
}

/// Whether the parameters of `func` may change. Some attributes refer to them by position.
pub(crate) fn can_change(ctx: &Context, func: &Function) -> bool {
    let data = ctx.global(func.global());
    let has_frame_layout =
        |arg| [AttrKind::InAlloca, AttrKind::Preallocated].iter().any(|&it| func.arg_attrs(ctx, arg).has(it));
    ctx.function_type(data.value_type).is_some_and(|ty| !ty.variadic)
        && data.function().is_some_and(|decl| matches!(decl.calling_convention, 0 | 8 | 9))
        && !memopt_memssa::is_deallocator(ctx.symbol(data.name))
        && ![AttrKind::AllocSize, AttrKind::AllocKind].iter().any(|&it| func.attrs(ctx).has(it))
        && !func.args().any(has_frame_layout)
}

/// Whether the same sanitizers and counters will be added to two functions, so that code may move between them.
pub(crate) fn is_instrumented_alike(first: &AttrSetData, second: &AttrSetData) -> bool {
    use AttrKind::{
        NoProfile, SafeStack, SanitizeAddress, SanitizeHWAddress, SanitizeMemTag, SanitizeMemory, SanitizeThread,
        SanitizeType, ShadowCallStack,
    };
    let sanitizers = [SanitizeAddress, SanitizeHWAddress, SanitizeMemTag, SanitizeMemory, SanitizeThread, SanitizeType];
    sanitizers.into_iter().chain([SafeStack, ShadowCallStack, NoProfile]).all(|it| first.has(it) == second.has(it))
}

/// A function's new signature.
pub(crate) struct Signature {
    /// The old position of each parameter that stays, and then `None` for each new one.
    pub(crate) params: Vec<Option<usize>>,
    pub(crate) keeps_result: bool,
}

impl Signature {
    fn attrs(&self, ctx: &Context, old: memopt_ir::AttrList) -> memopt_ir::AttrList {
        let old = ctx.attr_list(old);
        let param = |&position: &Option<usize>| {
            let attrs = position.map_or(AttrSet::EMPTY, |position| old.param(position));
            ctx.filter_attrs(attrs, |attr| self.keeps_result || attr.kind() != Some(AttrKind::Returned))
        };
        let mut function = ctx.filter_attrs(old.function, |attr| attr.kind() != Some(AttrKind::AllocSize));
        let memory = ctx.attrs(function).memory();
        if self.params.contains(&None) && memory != MemoryEffects::ANY {
            // What was reached through a loaded pointer may now be reached through a parameter.
            function =
                ctx.with_attr(function, Attr::Memory(memory.with(MemoryKind::Argument, memory.on(MemoryKind::Other))));
        }
        ctx.intern_attr_list(AttrListData {
            function,
            result: if self.keeps_result { old.result } else { AttrSet::EMPTY },
            params: self.params.iter().map(param).collect(),
        })
    }

    /// Gives the declaration of the body at `place` the types of the arguments that the body now has.
    pub(crate) fn declare(&self, module: &mut Module, place: usize) {
        let (ctx, func) = (&mut module.ctx, &module.functions[place]);
        let data = ctx.global(func.global());
        let result =
            ctx.function_type(data.value_type).filter(|_| self.keeps_result).map_or(Type::VOID, |ty| ty.result);
        let params = func.args().map(|arg| func.type_of(ctx, arg.into())).collect();
        let ty = ctx.intern_type(TypeKind::Function(FunctionType { result, params, variadic: false }));
        let attrs = self.attrs(ctx, data.function().expect("a body belongs to a function").attrs);
        let data = ctx.global_mut(func.global());
        data.value_type = ty;
        if let GlobalKind::Function(decl) = &mut data.kind {
            decl.attrs = attrs;
        }
    }

    /// Replaces a call of a function that has been declared anew. `added` are the values of the new parameters.
    pub(crate) fn rewrite_call(&self, ctx: &Context, func: &mut Function, call: Inst, added: &[Value]) {
        let (op, old) = (func.op(call), func.operands(call));
        let arg_count = ctx.call_sig(op.call_sig().expect("a site is a call")).arg_count as usize;
        let kept = self.params.iter().flatten().map(|&position| old[position + 1]);
        let operands: Vec<Value> =
            [old[0]].into_iter().chain(kept).chain(added.iter().chain(&old[1 + arg_count..]).copied()).collect();
        let (ty, signature) =
            (func.inst_type(call), ctx.global(ctx.as_global(old[0]).expect("the call is direct")).value_type);
        let new = Cursor::after(ctx, func, call).inst(op, if self.keeps_result { ty } else { Type::VOID }, &operands);
        func.edit_call(ctx, new, |sig| {
            (sig.signature, sig.attrs, sig.arg_count) =
                (signature, self.attrs(ctx, sig.attrs), self.params.len() as u32);
        });
        func.set_attachments(new, func.attachments(call));
        if self.keeps_result {
            func.set_flags(new, func.flags(call));
            func.derive_name(new, call, "");
            func.replace_and_erase(call, new);
        } else {
            func.retain_metadata(ctx, new, |kind| matches!(kind, MdKind::PROF | MdKind::NOALIAS | MdKind::ALIAS_SCOPE));
            func.replace_and_erase(call, ctx.poison(ty));
        }
    }
}
