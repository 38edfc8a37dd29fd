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
use memopt_memssa::{CallGraph, Effects};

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
    for component in graph.bottom_up() {
        let members: Vec<usize> = component.iter().map(|&member| places[member]).collect();
        describe(unit, &members, graph.is_recursive(component), &fresh_slots);
    }
}

/// Reads each body alone. A call that closes a cycle counts for what its callee has been given so far.
fn run_on_layer(unit: &mut ModuleUnit, places: &[usize]) {
    for &place in places {
        if memopt_memssa::has_exact_body(&unit.module.ctx, unit.module.functions[place].global()) {
            describe(unit, &[place], false, &SecondaryMap::new());
        }
    }
}

/// Gives attributes and summaries to the functions of one component.
fn describe(
    unit: &mut ModuleUnit,
    places: &[usize],
    is_recursive: bool,
    fresh_slots: &SecondaryMap<Global, Option<fresh_slots::Slot>>,
) {
    let ctx = &unit.module.ctx;
    let is_readable = |&place: &usize| {
        let attrs = unit.module.functions[place].attrs(ctx);
        // The body of an allocator's `free` looks like that of a function that frees nothing.
        ![AttrKind::OptimizeNone, AttrKind::PresplitCoroutine, AttrKind::AllocKind].iter().any(|&kind| attrs.has(kind))
    };
    let members = places.iter().copied().filter(is_readable);
    let member = |place: usize| {
        let func = &unit.module.functions[place];
        Member { place, declared: attrs_of(ctx, func), fresh_slot: fresh_slots[func.global()] }
    };
    let members: Vec<Member> = members.map(member).collect();
    let fixed_point =
        (is_recursive && members.len() <= MAX_MEMBERS).then(|| find_fixed_point(unit, &members)).flatten();
    let conclusions =
        fixed_point.unwrap_or_else(|| members.iter().map(|member| member.read(unit, is_recursive).0).collect());
    for (member, conclusion) in members.iter().zip(conclusions) {
        let func = &unit.module.functions[member.place];
        let (function, has_changed) = (func.global(), attrs_of(&unit.module.ctx, func) != member.declared);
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
    /// Reads the body, and gives the function the attributes that follow. Also says whether they have changed.
    fn read(&self, unit: &mut ModuleUnit, is_recursive: bool) -> (Conclusion, bool) {
        let effects = Effects { ctx: &unit.module.ctx, func: &unit.module.functions[self.place], facts: unit.facts };
        let conclusion = body::read(effects, is_recursive, self.fresh_slot);
        let has_changed = self.set_attrs(unit, combine(effects.ctx, self.declared, &conclusion));
        (conclusion, has_changed)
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
        let (conclusions, changes): (Vec<_>, Vec<bool>) = members.iter().map(|member| member.read(unit, true)).unzip();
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
