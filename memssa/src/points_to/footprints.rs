//! What a call may touch besides its arguments, and how far each object is known beyond its function.

use cranelift_entity::{EntityRef, SecondaryMap, entity_impl};
use fixedbitset::FixedBitSet;
use memopt_ir::{Global, ModRef, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::Body;
use super::constraints::{Node, Object, Objects, Site};
use super::solution::{ObjectSet, Solution};
use super::wrappers::WrapperCalls;
use memopt_ir::Components;

#[derive(Clone, Default)]
pub(crate) struct Footprint {
    reads: ObjectSet,
    writes: ObjectSet,
    /// What it lets the outside do, to the objects of the outside's own footprint.
    outside: ModRef,
}

/// Joins sets of objects, within a budget of words for the module. In a chain of calls each function's set holds those
/// of all below it, so their sizes add up to the square of its length.
struct Joiner {
    everything: ObjectSet,
    words_left: usize,
}

impl Joiner {
    /// Several times what any program of the corpus needs.
    const WORDS_PER_OBJECT: usize = 64;
    const MIN_WORDS: usize = 1 << 21;

    fn new(objects: &Objects) -> Self {
        let everything = ObjectSet { listed: objects.data.keys().collect(), has_escaped: true };
        Self { everything, words_left: Self::MIN_WORDS.max(objects.data.len() * Self::WORDS_PER_OBJECT) }
    }

    /// Past the budget, a union with a large set is taken to be all objects.
    fn join(&mut self, set: &mut ObjectSet, other: &ObjectSet) {
        let (ours, theirs) = (&set.listed, &other.listed);
        if !ours.is_empty() && !theirs.is_empty() && !ours.is_shared_with(theirs) {
            let cost = ours.copy_cost() + theirs.identity().map_or(0, |_| theirs.word_count());
            if cost > self.words_left {
                return set.clone_from(&self.everything);
            }
            self.words_left -= cost;
        }
        set.add_all(other);
    }
}

impl Footprint {
    fn add(&mut self, joiner: &mut Joiner, objects: &ObjectSet, effects: ModRef) {
        if effects.may_read() {
            joiner.join(&mut self.reads, objects);
        }
        if effects.may_write() {
            joiner.join(&mut self.writes, objects);
        }
    }

    fn add_all(&mut self, joiner: &mut Joiner, other: &Self) {
        joiner.join(&mut self.reads, &other.reads);
        joiner.join(&mut self.writes, &other.writes);
        self.outside |= other.outside;
    }

    #[inline]
    fn on(&self, objects: &ObjectSet) -> ModRef {
        let only_if = |set: &ObjectSet, effects| if set.intersects(objects) { effects } else { ModRef::NONE };
        only_if(&self.reads, ModRef::REF) | only_if(&self.writes, ModRef::MOD)
    }
}

pub(crate) struct Footprints {
    /// One for each set of functions that call one another. The first is that of a function with no body.
    of_component: Vec<Footprint>,
    component: SecondaryMap<Caller, usize>,
    /// What code outside the module may do, by itself or by calling into it, on any thread.
    outside: Footprint,
    /// The objects that a global, or the outside, leads to, under any of their [names](super::wrappers).
    pub(crate) shared: FixedBitSet,
}

/// The function that a call of type `ty` enters if its callee points to `object`, and whether it enters as its body
/// expects. Any other call is also taken for one to the outside.
pub(crate) fn entered(objects: &Objects, object: Object, ty: Type) -> (Option<Global>, bool) {
    match (objects.data[object].site, &objects.data[object].signature) {
        (Site::Global(function), Some(signature)) => (Some(function), signature.ty == ty),
        _ => (None, false),
    }
}

/// The objects that `roots` point to and that their cells lead to, without entering those that `is_known` accepts.
/// `None` if there are more than `limit`.
pub(crate) fn reach(
    objects: &Objects,
    solution: &Solution,
    roots: impl Iterator<Item = Node>,
    is_known: impl Fn(Object) -> bool,
    mut limit: usize,
) -> Option<FxHashSet<Object>> {
    let (mut seen, mut reached) = (FxHashSet::default(), FxHashSet::default());
    let mut pending: Vec<Node> = roots.collect();
    while let Some(node) = pending.pop() {
        if seen.insert(solution.set_of(node)) {
            for object in solution.of(node).objects.listed.iter() {
                limit = limit.checked_sub(1)?;
                if !is_known(object) && reached.insert(object) {
                    pending.extend(objects.all_cells(object));
                }
            }
        }
    }
    Some(reached)
}

/// The objects that a global, or the outside, leads to.
pub(crate) fn find_shared(objects: &Objects, solution: &Solution) -> FixedBitSet {
    let is_root =
        |object: Object| matches!(objects.data[object].site, Site::Global(_)) || solution.has_escaped(objects, object);
    let roots = || objects.data.keys().filter(|&object| is_root(object));
    let cells = roots().flat_map(|object| objects.all_cells(object));
    let reached = reach(objects, solution, cells, is_root, usize::MAX).expect("there is no limit");
    let mut shared = FixedBitSet::with_capacity(objects.data.len());
    shared.extend(roots().chain(reached).map(Object::index));
    shared
}

/// A function, with its index, or the functions that one set and type of callees stands for. Many calls through one
/// table then cost an edge each, and not one for each entry.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Caller(u32);
entity_impl!(Caller);

impl Caller {
    fn of(function: Global) -> Self {
        Self::new(function.index())
    }
}

impl Footprints {
    pub(crate) fn new(
        objects: &Objects,
        solution: &Solution,
        bodies: &SecondaryMap<Global, Body>,
        wrapper_calls: &WrapperCalls,
    ) -> Self {
        let joiner = &mut Joiner::new(objects);
        let mut own = SecondaryMap::<Caller, Footprint>::new();
        let mut callees = SecondaryMap::<Caller, Vec<Caller>>::new();
        let functions = objects
            .data
            .values()
            .filter_map(|data| if let Site::Global(global) = data.site { Some(global) } else { None });
        let first_group = functions.chain(bodies.keys()).map(|global| global.index() + 1).max().unwrap_or(0);
        let mut groups = FxHashMap::default();
        for (function, body) in bodies.iter().map(|(function, body)| (Caller::of(function), body)) {
            let footprint = &mut own[function];
            footprint.outside = body.outside;
            let mut accesses: Vec<_> =
                body.accesses.iter().map(|&(node, effects)| (solution.set_of(node), effects)).collect();
            accesses.sort_unstable_by_key(|&(set, effects)| (set.index(), effects.may_write(), effects.may_read()));
            accesses.dedup();
            accesses.into_iter().for_each(|(set, effects)| footprint.add(joiner, &solution.sets[set].objects, effects));
            for &(callee, ty) in &body.callees {
                let new = Caller::new(first_group + groups.len());
                let group = *groups.entry((solution.set_of(callee).index(), ty)).or_insert(new);
                callees[function].push(group);
                for object in solution.of(callee).objects.listed.iter().take_while(|_| group == new) {
                    let (inside, is_expected) = entered(objects, object, ty);
                    callees[group].extend(inside.map(Caller::of));
                    own[group].outside |= if is_expected { ModRef::NONE } else { ModRef::BOTH };
                }
            }
            callees[function].sort_unstable();
            callees[function].dedup();
        }

        let unknown = Footprint { outside: ModRef::BOTH, ..Footprint::default() };
        let (mut of_component, mut component) = (vec![unknown], SecondaryMap::new());
        let mut components = Components::default();
        components.search(bodies.keys().map(Caller::of), |caller, nth| callees[caller].get(nth).copied());
        for members in components.iter() {
            let mut footprint = Footprint::default();
            members.iter().for_each(|&member| component[member] = of_component.len());
            for &member in members {
                footprint.add_all(joiner, &own[member]);
                let below = callees[member].iter().filter_map(|&callee| of_component.get(component[callee]));
                below.for_each(|callee| footprint.add_all(joiner, callee));
            }
            of_component.push(footprint);
        }
        let mut footprints =
            Self { of_component, component, outside: Footprint::default(), shared: FixedBitSet::new() };
        footprints.find_outside(joiner, objects, solution, wrapper_calls);
        footprints
    }

    /// The outside can call only what has escaped, and hand it only what has. So of the objects that those functions
    /// touch, it reaches only such instances as a global leads to.
    fn find_outside(
        &mut self,
        joiner: &mut Joiner,
        objects: &Objects,
        solution: &Solution,
        wrapper_calls: &WrapperCalls,
    ) {
        self.shared = find_shared(objects, solution);
        let mut all = Footprint::default();
        let mut is_added = FixedBitSet::with_capacity(self.of_component.len());
        let mut slots = ObjectSet { listed: [Object::OUTSIDE].into_iter().collect(), has_escaped: true };
        for object in self.shared.ones().map(Object::new) {
            match objects.data[object].site {
                Site::Global(function)
                    if solution.has_escaped(objects, object) && !is_added.put(self.component[Caller::of(function)]) =>
                {
                    all.add_all(joiner, &self.of_component[self.component[Caller::of(function)]]);
                }
                // No footprint lists what a function does to its own slots, and it may be running on another thread.
                Site::Stack(..) => slots.listed.insert(object),
                _ => {}
            }
        }
        all.add(joiner, &slots, ModRef::BOTH);
        for set in [&mut all.reads, &mut all.writes] {
            set.listed = set.listed.iter().filter(|object| self.shared.contains(object.index())).collect();
            let is_touched = |outer| set.listed.contains(outer) || solution.has_escaped(objects, outer);
            wrapper_calls.inner_names(solution, is_touched).into_iter().for_each(|inner| set.listed.insert(inner));
        }
        let published = wrapper_calls.inner_names(solution, |outer| self.shared.contains(outer.index()));
        self.shared.extend(published.into_iter().map(Object::index));
        self.outside = all;
    }

    /// What a call of `function`, or of the outside, may do to `objects` other than through its arguments.
    #[inline]
    pub(crate) fn effects(&self, function: Option<Global>, objects: &ObjectSet) -> ModRef {
        let footprint = &self.of_component[function.map_or(0, |function| self.component[Caller::of(function)])];
        let outside = if footprint.outside == ModRef::NONE { ModRef::NONE } else { self.outside.on(objects) };
        footprint.on(objects) | footprint.outside & outside
    }
}
