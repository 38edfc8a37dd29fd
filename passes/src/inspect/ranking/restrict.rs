//! Tries `restrict` on a parameter, also of a function that has been inlined.
//!
//! The promise is written as an alias scope, as the inliner writes `noalias`. Debug records say which value each inlined
//! copy has for the parameter, and debug locations which instructions belong to that copy.

use indexmap::IndexMap;
use memopt_ir::{
    Arg, Captures, ConstKind, Context, Cursor, DebugLocation, DebugRecord, Function, Global, Inst, Md, MdKind, Op,
    Type, Value,
};
use memopt_memssa::View;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::utils::scopes;

/// A pointer parameter of a function of the source.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Parameter {
    /// Its `DILocalVariable`.
    Variable(Md),
    /// An argument that has no debug info.
    Unnamed(Global, Arg),
}

/// The parameter in one copy of its function.
pub(super) struct Instance {
    pub(super) parameter: Parameter,
    value: Value,
    /// The location of the inlined call, and the instruction at which the copy starts.
    inlined: Option<(Md, Inst)>,
}

pub(super) fn instances(view: &View) -> Vec<Instance> {
    let (ctx, func, mut found) = (view.ctx, view.func, IndexMap::new());
    for inst in view.flow.cfg.reverse_postorder().iter().flat_map(|&block| func.insts(block)) {
        for record in func.records(inst) {
            if let DebugRecord::Value { location: DebugLocation::Value(value), variable, expression, at } = *record
                && let value = func.resolve(value)
                && ctx.md_int_field(variable, "arg").is_some_and(|position| position > 0)
                && ctx.md_expression(expression).is_some_and(|elements| elements.len() == 0)
                && !value.is_const()
                && func.type_of(ctx, value) == Type::PTR
            {
                let (call, parameter) = (ctx.md_field(at, "inlinedAt"), Parameter::Variable(variable));
                found.entry((variable, call)).or_insert(Instance { parameter, value, inlined: call.zip(Some(inst)) });
            }
        }
    }
    let mut found: Vec<Instance> = found.into_values().collect();
    for arg in func.args().filter(|&arg| func.type_of(ctx, arg.into()) == Type::PTR) {
        if !found.iter().any(|it| it.value == arg.into() && it.inlined.is_none()) {
            found.push(Instance {
                parameter: Parameter::Unnamed(func.global(), arg),
                value: arg.into(),
                inlined: None,
            });
        }
    }
    found
}

/// What a pointer is computed from.
#[derive(Clone, Copy, Default)]
struct Origins {
    parameter: bool,
    /// Another argument, or a named object.
    known: bool,
    /// A load or a call, which may give back a pointer that has escaped.
    unknown: bool,
}

impl Instance {
    fn holds(&self, ctx: &Context, func: &Function, inst: Inst) -> bool {
        /// Metadata may be cyclic.
        const MAX_DEPTH: usize = 256;
        let frames = std::iter::successors(func.location(inst), |&frame| ctx.md_field(frame, "inlinedAt"));
        self.inlined.is_none_or(|(call, _)| frames.take(MAX_DEPTH).any(|frame| frame == call))
    }

    /// The origins of the pointers through which `access` reaches memory.
    fn origins(&self, ctx: &Context, func: &Function, access: Inst) -> Origins {
        const MAX_VALUES: usize = 64;
        let is_pointer = |value: &Value| func.type_of(ctx, *value) == Type::PTR;
        let mut seen: SmallVec<[Value; 8]> = match func.as_call(ctx, access) {
            Some(call) => call.args.iter().copied().filter(is_pointer).collect(),
            None => func
                .as_store(access)
                .map(|it| it.pointer)
                .or(func.operands(access).first().copied())
                .into_iter()
                .collect(),
        };
        let (mut origins, mut done) = (Origins::default(), 0);
        while let Some(&pointer) = seen.get(done) {
            done += 1;
            match func.def(pointer) {
                _ if pointer == self.value => origins.parameter = true,
                _ if done > MAX_VALUES => (origins.parameter, origins.unknown) = (true, true),
                Some((inst, Op::Gep(_) | Op::Phi | Op::Select)) => {
                    let sources =
                        func.operands(inst).iter().copied().filter(|it| it.as_block().is_none()).filter(is_pointer);
                    for source in sources.take(MAX_VALUES + 1) {
                        seen.extend((!seen.contains(&source)).then_some(source));
                    }
                }
                None | Some((_, Op::Alloca { .. })) => origins.known = true,
                Some(_) => origins.unknown = true,
            }
        }
        origins
    }

    /// Whether `access` is in this copy of the function, and goes through the parameter.
    pub(super) fn is_used_by(&self, ctx: &Context, func: &Function, access: Inst) -> bool {
        self.holds(ctx, func, access) && self.origins(ctx, func, access).parameter
    }

    fn escapes(&self, view: &View) -> bool {
        let (func, mut pending, mut seen) = (view.func, vec![self.value], FxHashSet::default());
        while let Some(pointer) = pending.pop() {
            for slot in func.uses(pointer) {
                let (user, effect) = (func.user(slot), view.effects().use_effect(slot, false));
                if effect.captures.intersects(Captures::PROVENANCE) && self.holds(view.ctx, func, user) {
                    return true;
                }
                pending.extend((effect.derives && seen.insert(user)).then_some(Value::from(user)));
            }
        }
        false
    }

    /// Makes the promise in `copy`, a copy of the function of `view`.
    pub(super) fn restrict(&self, view: &View, copy: &mut Function) {
        let (ctx, func, escapes) = (view.ctx, view.func, self.escapes(view));
        let scope = ctx.new_md_self_tuple(&[Some(ctx.new_md_self_tuple(&[]))]);
        let accesses = view.flow.cfg.reverse_postorder().iter().flat_map(|&block| view.ssa().accesses(block));
        for access in accesses.filter(|&it| !func.op(it).is_terminator() || func.op(it).call_sig().is_some()) {
            if !self.holds(ctx, func, access) {
                continue;
            }
            let (from, is_call) = (self.origins(ctx, func, access), func.is_real_call(ctx, access));
            if from.parameter && !(from.known || from.unknown || is_call) {
                scopes::append(ctx, copy, access, MdKind::ALIAS_SCOPE, &[scope]);
            } else if !(from.parameter || escapes && (from.unknown || is_call)) {
                scopes::append(ctx, copy, access, MdKind::NOALIAS, &[scope]);
            }
        }
        // In a loop, the promise holds for one call at a time.
        let start =
            self.inlined.map(|(_, start)| start).filter(|&start| func.op(start) != Op::Phi && !func.op(start).is_pad());
        if let Some(start) = start {
            let list = ctx.intern_const(Type::METADATA, ConstKind::Metadata(ctx.intern_md_tuple(&[Some(scope)])));
            let name = "llvm.experimental.noalias.scope.decl";
            Cursor::before(ctx, copy, start).call_intrinsic(name, Type::VOID, &[list.into()], Default::default());
        }
    }
}
