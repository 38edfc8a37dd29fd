//! What a call may touch besides its arguments, and how far each object is known beyond its function.

use cranelift_entity::{EntityRef, SecondaryMap, entity_impl};
use fixedbitset::FixedBitSet;
use memopt_ir::{Global, ModRef, Type};
use rustc_hash::FxHashMap;

use super::body::Body;
use super::constraints::{Node, Object, Objects, Site};
use super::solution::{ObjectSet, Solution};
use memopt_ir::Components;

#[derive(Clone, Default)]
pub(crate) struct Footprint {
    reads: ObjectSet,
    writes: ObjectSet,
    /// What it lets the outside do, to the objects of the outside's own footprint.
    outside: ModRef,
}

impl Footprint {
    fn add(&mut self, objects: &ObjectSet, effects: ModRef) {
        if effects.may_read() {
            self.reads.add_all(objects);
        }
        if effects.may_write() {
            self.writes.add_all(objects);
        }
    }

    fn add_all(&mut self, other: &Self) {
        self.reads.add_all(&other.reads);
        self.writes.add_all(&other.writes);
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
    /// The objects that a global, or the outside, leads to.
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

/// Adds to `reached` the objects that `roots` point to, and those that their cells lead to. Past `limit` new
/// objects it adds all.
pub(crate) fn reach(
    objects: &Objects,
    solution: &Solution,
    roots: impl Iterator<Item = Node>,
    reached: &mut FixedBitSet,
    mut limit: usize,
) {
    let mut seen = FixedBitSet::with_capacity(solution.sets.len());
    let mut pending: Vec<Node> = roots.collect();
    while let Some(node) = pending.pop() {
        if !seen.put(solution.set_of(node).index()) {
            for object in solution.of(node).objects.listed.iter() {
                if limit == 0 {
                    return reached.insert_range(..);
                } else if !reached.put(object.index()) {
                    pending.extend(objects.all_cells(object));
                    limit -= 1;
                }
            }
        }
    }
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
    pub(crate) fn new(objects: &Objects, solution: &Solution, bodies: &SecondaryMap<Global, Body>) -> Self {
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
            accesses.into_iter().for_each(|(set, effects)| footprint.add(&solution.sets[set].objects, effects));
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
                footprint.add_all(&own[member]);
                let below = callees[member].iter().filter_map(|&callee| of_component.get(component[callee]));
                below.for_each(|callee| footprint.add_all(callee));
            }
            of_component.push(footprint);
        }
        let mut footprints =
            Self { of_component, component, outside: Footprint::default(), shared: FixedBitSet::new() };
        footprints.find_outside(objects, solution);
        footprints
    }

    /// The outside can call only what has escaped, and hand it only what has. So of the objects that those functions
    /// touch, it reaches only such instances as a global leads to.
    fn find_outside(&mut self, objects: &Objects, solution: &Solution) {
        self.shared = FixedBitSet::with_capacity(objects.data.len());
        let is_root = |&object: &Object| {
            matches!(objects.data[object].site, Site::Global(_)) || solution.has_escaped(objects, object)
        };
        let roots = || objects.data.keys().filter(is_root);
        roots().for_each(|object| self.shared.insert(object.index()));
        reach(objects, solution, roots().flat_map(|object| objects.all_cells(object)), &mut self.shared, usize::MAX);

        let mut all = Footprint::default();
        let mut is_added = FixedBitSet::with_capacity(self.of_component.len());
        let mut slots = ObjectSet { listed: [Object::OUTSIDE].into_iter().collect(), has_escaped: true };
        for object in self.shared.ones().map(Object::new) {
            match objects.data[object].site {
                Site::Global(function)
                    if solution.has_escaped(objects, object) && !is_added.put(self.component[Caller::of(function)]) =>
                {
                    all.add_all(&self.of_component[self.component[Caller::of(function)]]);
                }
                // No footprint lists what a function does to its own slots, and it may be running on another thread.
                Site::Stack(..) => slots.listed.insert(object),
                _ => {}
            }
        }
        all.add(&slots, ModRef::BOTH);
        for set in [&mut all.reads, &mut all.writes] {
            set.listed = set.listed.iter().filter(|object| self.shared.contains(object.index())).collect();
        }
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
