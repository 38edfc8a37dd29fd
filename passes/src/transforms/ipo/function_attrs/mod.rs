//! `function-attrs`: says what each function does, in attributes and in byte ranges, callees first.
//!
//! ```llvm
//! ; before                     ; after
//! define i32 @get(ptr %p) {    define i32 @get(ptr readonly captures(none) %p)
//!   %v = load i32, ptr %p          nofree norecurse nosync nounwind willreturn memory(argmem: read)
//!   ret i32 %v
//! }
//! ```
//!
//! Functions that call one another start from "does nothing", and are weakened until they agree. Only a body that is
//! certain to be the one that runs is read: any other function keeps what it was declared with.
//!
//! Cost: one scan of each body and one walk of each pointer argument's uses, repeated a few times for recursion.

mod arguments;
mod body;
mod fresh_slots;
mod initializes;

use cranelift_entity::SecondaryMap;
use memopt_ir::{
    Attr, AttrKind, AttrList, AttrSet, CaptureInfo, Context, Function, Global, GlobalKind, MemoryEffects, MemoryKind,
    ModRef,
};
use memopt_memssa::{CallGraph, Effects, has_exact_body, map_in_parallel};

use self::arguments::ArgumentUse;
use self::body::Conclusion;
use crate::pass::Action;
use crate::report::statistics;
use crate::{ModuleUnit, PassInfo};

statistics!("function-attrs" {
    DESCRIBED "functions given more attributes",
    SUMMARIZED "arguments whose accessed bytes are known",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    on_layer: Some(run_on_layer),
    ignored_parameters: &["skip-non-recursive-function-attrs"],
    ..PassInfo::new("function-attrs", "Infers what each function reads, writes and captures", Action::Module(run))
};

/// A larger cycle of calls, or one that has no fixed point after so many rounds, is read once with nothing assumed.
const MAX_MEMBERS: usize = 32;
const MAX_ROUNDS: usize = 16;

fn run(unit: &mut ModuleUnit) {
    let (graph, fresh_slots) = (CallGraph::new(unit.module), fresh_slots::find(unit.module));
    let mut places = SecondaryMap::<Global, usize>::new();
    unit.module.functions.iter().enumerate().for_each(|(place, func)| places[func.global()] = place);
    for layer in graph.layers() {
        let (cycles, singles): (Vec<&[Global]>, Vec<_>) = layer.into_iter().partition(|it| graph.is_recursive(it));
        let find = |unit: &ModuleUnit, function: &Global| Member::new(unit, places[*function], fresh_slots[*function]);
        describe_apart(unit, &singles.iter().filter_map(|it| find(unit, &it[0])).collect::<Vec<_>>());
        for cycle in cycles {
            describe_cycle(unit, &cycle.iter().filter_map(|it| find(unit, it)).collect::<Vec<_>>());
        }
    }
}

/// Reads each body alone. A call that closes a cycle counts for what its callee has been given so far.
fn run_on_layer(unit: &mut ModuleUnit, places: &[usize]) {
    let is_exact = |&&place: &&usize| has_exact_body(&unit.module.ctx, unit.module.functions[place].global());
    let members: Vec<Member> = places.iter().filter(is_exact).filter_map(|&it| Member::new(unit, it, None)).collect();
    describe_apart(unit, &members);
}

/// Gives attributes and summaries to functions that do not wait for one another.
fn describe_apart(unit: &mut ModuleUnit, members: &[Member]) {
    let (module, facts) = (&*unit.module, &*unit.facts);
    let read = |member: &Member| {
        let effects = Effects { ctx: &module.ctx, func: &module.functions[member.place], facts };
        body::read(effects, false, member.fresh_slot)
    };
    for (member, conclusion) in members.iter().zip(map_in_parallel(members, read)) {
        member.set_attrs(unit, combine(&unit.module.ctx, member.declared, &conclusion));
        member.summarize(unit, conclusion);
    }
}

/// Likewise for functions that call one another.
fn describe_cycle(unit: &mut ModuleUnit, members: &[Member]) {
    let fixed_point = (members.len() <= MAX_MEMBERS).then(|| find_fixed_point(unit, members)).flatten();
    let conclusions = fixed_point.unwrap_or_else(|| members.iter().map(|member| member.read(unit).0).collect());
    members.iter().zip(conclusions).for_each(|(member, conclusion)| member.summarize(unit, conclusion));
}

fn attrs_of(ctx: &Context, func: &Function) -> AttrList {
    ctx.global(func.global()).function().expect("a body belongs to a function").attrs
}

struct Member {
    /// Its place among the module's bodies.
    place: usize,
    /// The attributes that it had before the pass.
    declared: AttrList,
    fresh_slot: Option<fresh_slots::Slot>,
}

impl Member {
    /// The function at `place`, unless its body tells nothing.
    fn new(unit: &ModuleUnit, place: usize, fresh_slot: Option<fresh_slots::Slot>) -> Option<Self> {
        let (ctx, func) = (&unit.module.ctx, &unit.module.functions[place]);
        // The body of an allocator's `free` looks like that of a function that frees nothing.
        let opaque = [AttrKind::OptimizeNone, AttrKind::PresplitCoroutine, AttrKind::AllocKind];
        let is_readable = !opaque.iter().any(|&kind| func.attrs(ctx).has(kind));
        is_readable.then(|| Self { place, declared: attrs_of(ctx, func), fresh_slot })
    }

    /// Reads the body of a recursive function, and gives it the attributes that follow. Also says whether they have changed.
    fn read(&self, unit: &mut ModuleUnit) -> (Conclusion, bool) {
        let effects = Effects { ctx: &unit.module.ctx, func: &unit.module.functions[self.place], facts: unit.facts };
        let conclusion = body::read(effects, true, self.fresh_slot);
        let has_changed = self.set_attrs(unit, combine(effects.ctx, self.declared, &conclusion));
        (conclusion, has_changed)
    }

    /// Keeps the bytes that the function touches through each argument, for the passes that follow.
    fn summarize(&self, unit: &mut ModuleUnit, conclusion: Conclusion) {
        let func = &unit.module.functions[self.place];
        let (function, has_changed) = (func.global(), attrs_of(&unit.module.ctx, func) != self.declared);
        let summaries: Vec<_> =
            conclusion.args.into_iter().map(|arg| arg.map(|arg| arg.bytes).unwrap_or_default()).collect();
        let has_ranges = |bytes: &Option<memopt_memssa::ByteSet>| bytes.as_ref().is_some_and(|bytes| !bytes.is_empty());
        unit.count(&DESCRIBED, has_changed.into());
        unit.count(
            &SUMMARIZED,
            summaries.iter().filter(|arg| has_ranges(&arg.reads) || has_ranges(&arg.writes)).count() as u64,
        );
        unit.facts.set_summaries(function, summaries);
    }

    fn set_attrs(&self, unit: &mut ModuleUnit, attrs: AttrList) -> bool {
        let function = unit.module.functions[self.place].global();
        let GlobalKind::Function(decl) = &mut unit.module.ctx.global_mut(function).kind else {
            unreachable!("a body belongs to a function")
        };
        std::mem::replace(&mut decl.attrs, attrs) != attrs
    }
}

/// The strongest conclusions that the members of a cycle support one another in.
fn find_fixed_point(unit: &mut ModuleUnit, members: &[Member]) -> Option<Vec<Conclusion>> {
    for member in members {
        let ctx = &unit.module.ctx;
        let optimistic = Conclusion::of_empty_body(ctx, &unit.module.functions[member.place]);
        member.set_attrs(unit, combine(ctx, member.declared, &optimistic));
    }
    for _ in 0..MAX_ROUNDS {
        let (conclusions, changes): (Vec<_>, Vec<bool>) = members.iter().map(|member| member.read(unit)).unzip();
        if !changes.contains(&true) {
            return Some(conclusions);
        }
    }
    members.iter().for_each(|member| _ = member.set_attrs(unit, member.declared));
    None
}

/// What was `declared` and what has been concluded, together.
fn combine(ctx: &Context, declared: AttrList, conclusion: &Conclusion) -> AttrList {
    let mut list = ctx.attr_list(declared).clone();
    let function = ctx.attrs(list.function);
    let memory = function.memory() & conclusion.memory;
    let mut attrs = function.attrs().to_vec();
    attrs.extend((memory != MemoryEffects::ANY).then_some(Attr::Memory(memory)));
    attrs.extend(conclusion.flags.iter().map(|&kind| Attr::Flag(kind)));
    list.function = ctx.intern_attrs(attrs);
    if conclusion.returns_fresh {
        list.result = ctx.with_attr(list.result, Attr::Flag(AttrKind::NoAlias));
    }
    for (position, arg) in conclusion.args.iter().enumerate() {
        let mut param = arg.as_ref().map_or(list.param(position), |arg| combine_param(ctx, list.param(position), arg));
        // `writable` stands for a store on entry.
        let is_read_only = [AttrKind::ReadOnly, AttrKind::ReadNone].iter().any(|&kind| ctx.attrs(param).has(kind));
        if is_read_only || !memory.on(MemoryKind::Argument).may_write() {
            param = ctx.filter_attrs(param, |attr| attr.kind() != Some(AttrKind::Writable));
        }
        list.set_param(position, param);
    }
    ctx.intern_attr_list(list)
}

fn combine_param(ctx: &Context, declared: AttrSet, arg: &ArgumentUse) -> AttrSet {
    const ACCESSES: [(AttrKind, ModRef); 3] =
        [(AttrKind::ReadNone, ModRef::NONE), (AttrKind::ReadOnly, ModRef::REF), (AttrKind::WriteOnly, ModRef::MOD)];
    let declared = ctx.attrs(declared);
    let effects =
        ACCESSES.iter().filter(|access| declared.has(access.0)).fold(arg.effects, |left, access| left & access.1);
    let is_access = |attr: &&Attr| ACCESSES.iter().any(|access| attr.kind() == Some(access.0));
    let mut attrs: Vec<Attr> = declared.attrs().iter().filter(|attr| !is_access(attr)).cloned().collect();
    attrs.extend(ACCESSES.iter().find(|access| access.1 == effects).map(|access| Attr::Flag(access.0)));
    let captures = declared.captures() & arg.captures;
    attrs.extend((captures != CaptureInfo::ALL).then_some(Attr::Captures(captures)));
    let mut initialized = arg.initializes.clone();
    if let Some(Attr::Initializes(ranges)) = declared.get(AttrKind::Initializes) {
        ranges.iter().for_each(|&(start, end)| initialized.insert(start..end));
    }
    attrs.extend(
        (!initialized.is_empty())
            .then(|| Attr::Initializes(initialized.ranges().map(|range| (range.start, range.end)).collect())),
    );
    ctx.intern_attrs(attrs)
}
