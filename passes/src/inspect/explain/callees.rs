//! Follows a call into its callees, to the instruction that makes it touch some memory.

use memopt_ir::{Context, Function, Global, Inst, Md, MdKind, MemoryKind, ModRef, Module, Op, Value};
use memopt_memssa::{Effects, ModuleFacts, has_exact_body};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// How many functions one search may look at.
const MAX_VISITED: usize = 48;

/// What a search looks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Goal {
    /// A write, or else a read.
    pub(super) is_write: bool,
    /// An access that names this global will do.
    pub(super) global: Option<Global>,
    /// So will one with this `!tbaa` tag.
    pub(super) field: Option<Md>,
    /// A call of unknown code will do.
    pub(super) is_exposed: bool,
}

/// The instructions of one function that a search can end at or go on through. Each is the first of its kind.
struct Outline<'a> {
    func: &'a Function,
    /// By global, and by whether the access writes.
    named: FxHashMap<(Global, bool), Inst>,
    fields: FxHashMap<(Md, bool), Inst>,
    unknown_call: Option<Inst>,
    calls: Vec<(Global, Inst)>,
}

pub(super) struct Callees<'a> {
    outlines: FxHashMap<Global, Outline<'a>>,
}

impl<'a> Callees<'a> {
    pub(super) fn new(module: &'a Module, facts: &ModuleFacts) -> Self {
        let outline = |func: &'a Function| (func.global(), Outline::new(&module.ctx, func, facts));
        Self { outlines: module.functions.par_iter().map(outline).collect() }
    }

    /// The body of a defined function.
    pub(super) fn body(&self, function: Global) -> &'a Function {
        self.outlines[&function].func
    }

    /// The shortest chain of calls from inside `start` to an instruction that meets `goal`, with that one last.
    pub(super) fn find(&self, start: Global, goal: Goal) -> Vec<(&'a Function, Inst)> {
        // Each function, with the entry and the call that led to it.
        let mut visited: Vec<(Global, Option<(usize, Inst)>)> = vec![(start, None)];
        let mut next = 0;
        while let Some(&(function, mut origin)) = visited.get(next) {
            let outline = &self.outlines[&function];
            let named = goal.global.and_then(|global| outline.named.get(&(global, goal.is_write)).copied());
            let field = goal.field.and_then(|field| outline.fields.get(&(field, goal.is_write)).copied());
            if let Some(end) = named.or(field).or(outline.unknown_call.filter(|_| goal.is_exposed)) {
                let mut chain = vec![(outline.func, end)];
                while let Some((caller, call)) = origin {
                    chain.push((self.outlines[&visited[caller].0].func, call));
                    origin = visited[caller].1;
                }
                chain.reverse();
                return chain;
            }
            for &(callee, call) in outline.calls.iter().take(MAX_VISITED) {
                if visited.len() < MAX_VISITED && visited.iter().all(|entry| entry.0 != callee) {
                    visited.push((callee, Some((next, call))));
                }
            }
            next += 1;
        }
        Vec::new()
    }
}

impl<'a> Outline<'a> {
    fn new(ctx: &Context, func: &'a Function, facts: &ModuleFacts) -> Self {
        let (named, fields) = Default::default();
        let mut this = Self { func, named, fields, unknown_call: None, calls: Vec::new() };
        let effects = Effects { ctx, func, facts };
        for inst in func.all_insts() {
            let (pointer, is_write) = match func.op(inst) {
                Op::Load(_) => (func.operand(inst, 0), false),
                Op::Store(_) => (func.operand(inst, 1), true),
                _ => {
                    let elsewhere = || effects.behavior(inst).memory.on(MemoryKind::Other);
                    match func.as_call(ctx, inst).map(|call| call.target.filter(|&it| has_exact_body(ctx, it))) {
                        Some(Some(callee)) if elsewhere() != ModRef::NONE => this.calls.push((callee, inst)),
                        Some(None) if elsewhere() == ModRef::BOTH => _ = this.unknown_call.get_or_insert(inst),
                        _ => {}
                    }
                    continue;
                }
            };
            if let Some(global) = global_under(ctx, func, pointer) {
                this.named.entry((global, is_write)).or_insert(inst);
            } else if let Some(field) = field_of(ctx, func, inst) {
                this.fields.entry((field, is_write)).or_insert(inst);
            }
        }
        this
    }
}

/// The `!tbaa` tag of `access`, if that names a field of a struct and not only a type.
pub(super) fn field_of(ctx: &Context, func: &Function, access: Inst) -> Option<Md> {
    let tag = func.metadata(ctx, access, MdKind::TBAA)?;
    let mut types = ctx.md_tuple(tag)?;
    (types.next()? != types.next()?).then_some(tag)
}

/// The global that `pointer` is a few offsets from.
fn global_under(ctx: &Context, func: &Function, pointer: Value) -> Option<Global> {
    let step = |&pointer: &Value| match func.def(pointer) {
        Some((gep, op)) => matches!(op, Op::Gep(_)).then(|| func.operand(gep, 0)),
        None => ctx.const_kind(pointer)?.operands().first().map(|&base| base.into()),
    };
    std::iter::successors(Some(pointer), step).take(4).find_map(|pointer| ctx.as_global(pointer))
}
