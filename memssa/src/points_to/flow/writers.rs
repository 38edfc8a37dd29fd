//! What the first stage says of who may write each object.

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use memopt_ir::Components;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cell, FirstStage, Point};
use crate::points_to::callees::{HiddenCallers, Procedure};
use crate::points_to::constraints::{Constraint, Extent, Node, Object, Target};
use crate::points_to::context::expand::Instance;
use crate::points_to::footprints::find_shared;
use crate::points_to::outline::{Barrier, Event};
use crate::points_to::solution::TargetSet;

/// A store that may write more objects than this counts as writing all, so that the lists stay linear.
const MAX_OBJECTS: usize = 256;

pub(super) struct Writers<'a> {
    first: FirstStage<'a>,
    /// The objects that another thread, or a call from the outside, may reach.
    shared: FixedBitSet,
    /// The callees of each call, by its place, and the barrier that its other targets make.
    calls: FxHashMap<usize, (&'a [Instance], Barrier)>,
    callers: SecondaryMap<Instance, Vec<Point>>,
    /// The strongest barrier in an instance or below it.
    barriers: SecondaryMap<Instance, Barrier>,
    is_recursive: SecondaryMap<Instance, bool>,
    runs_once: SecondaryMap<Instance, bool>,
    makers: SecondaryMap<Object, Option<Instance>>,
    /// The instances with a store that may write each object, in order.
    direct: SecondaryMap<Object, Vec<Instance>>,
    /// The same with all their callers, for the objects that have been asked about. `None` stands for all instances.
    transitive: FxHashMap<Object, Option<FxHashSet<Instance>>>,
    steps_left: u64,
}

impl<'a> Writers<'a> {
    pub(super) fn new(first: FirstStage<'a>, steps: u64) -> Self {
        let expansion = first.expansion;
        let shared = find_shared(&expansion.constraints.objects, first.solution);
        let (calls, callers, barriers, is_recursive, runs_once, makers, direct, transitive) = Default::default();
        let mut writers = Self {
            first,
            shared,
            calls,
            callers,
            barriers,
            is_recursive,
            runs_once,
            makers,
            direct,
            transitive,
            steps_left: steps,
        };
        let mut edges = SecondaryMap::<Instance, Vec<Instance>>::new();
        for call in &expansion.calls {
            let caller = &expansion.instances[call.caller];
            let offset = call.original - first.original.groups[caller.procedure.index()].constraints.start;
            let barrier = match call.enters_outside {
                _ if first.callees.targets(call.original).is_wide => Barrier::All,
                true => Barrier::Shared,
                false => Barrier::None,
            };
            writers.calls.insert(caller.first_constraint + offset, (&call.callees, barrier));
            edges[call.caller].extend(&call.callees);
        }
        expansion.instances.keys().for_each(|instance| writers.read_events(instance));

        let mut components = Components::default();
        components.search(expansion.instances.keys(), |caller, nth| edges[caller].get(nth).copied());
        for members in components.iter() {
            let below = members.iter().flat_map(|&member| &edges[member]).chain(members);
            let barrier = below.map(|&instance| writers.barriers[instance]).max().unwrap_or_default();
            for &member in members {
                writers.barriers[member] = barrier;
                writers.is_recursive[member] = members.len() > 1 || edges[member].contains(&member);
            }
        }
        if let Some(entry) = first.entry {
            let mut reached = writers.find_reached_without(entry, &edges);
            reached.intersect_with(&writers.shared);
            writers.shared = reached;
            for &instance in components.iter().rev().flatten() {
                writers.runs_once[instance] = writers.is_entered_once(instance, entry);
            }
        }
        writers
    }

    /// Whether `instance` is entered at most once in the life of the program, given the same of its callers.
    fn is_entered_once(&self, instance: Instance, entry: Procedure) -> bool {
        let data = &self.first.expansion.instances[instance];
        // A `longjmp` makes a cycle that the blocks do not show.
        if self.first.body(instance).is_open {
            return false;
        } else if data.is_root() && self.first.callees.hidden_callers[data.procedure] != HiddenCallers::None {
            return data.procedure == entry;
        }
        let [call] = self.callers[instance][..] else { return false };
        self.runs_once[call.instance] && !self.first.outline(call.instance).blocks[call.block].is_in_cycle
    }

    /// The objects that may be made, read or written in a call from the outside of any function but `entry`.
    fn find_reached_without(&self, entry: Procedure, edges: &SecondaryMap<Instance, Vec<Instance>>) -> FixedBitSet {
        let FirstStage { expansion, callees, solution, original, .. } = self.first;
        let is_called_unseen = |&instance: &Instance| {
            let data = &expansion.instances[instance];
            let has_hidden_callers = data.is_root() && callees.hidden_callers[data.procedure] != HiddenCallers::None;
            // The outside also enters a coroutine, by resuming it.
            has_hidden_callers && data.procedure != entry || self.first.body(instance).is_open
        };
        let mut pending: Vec<Instance> = expansion.instances.keys().filter(is_called_unseen).collect();
        let mut is_seen = FixedBitSet::with_capacity(expansion.instances.len());
        let mut is_read = FixedBitSet::with_capacity(solution.sets.len());
        let mut reached = FixedBitSet::with_capacity(expansion.constraints.objects.data.len());
        while let Some(instance) = pending.pop() {
            if is_seen.put(instance.index()) {
                continue;
            }
            pending.extend(&edges[instance]);
            let data = &expansion.instances[instance];
            let group = &original.groups[data.procedure.index()];
            reached.insert_range(data.first_object..data.first_object + group.objects.len());
            for constraint in &expansion.constraints.list[data.first_constraint..][..group.constraints.len()] {
                if let &(Constraint::Load { pointer, .. } | Constraint::Store { pointer, .. }) = constraint
                    && !is_read.put(solution.set_of(pointer).index())
                {
                    reached.extend(solution.of(pointer).objects.listed.iter().map(Object::index));
                }
            }
        }
        reached
    }

    fn read_events(&mut self, instance: Instance) {
        let (outline, data) = (self.first.outline(instance), &self.first.expansion.instances[instance]);
        for nth in 0..self.first.original.groups[data.procedure.index()].objects.len() {
            self.makers[Object::new(data.first_object + nth)] = Some(instance);
        }
        for (block, events) in outline.blocks.iter().map(|block| block.events.clone()).enumerate() {
            for event in events {
                let barrier = match outline.events[event] {
                    // A pad hides the order of the stores below it, but adds none.
                    Event::Barrier(barrier) => barrier.min(Barrier::Shared),
                    Event::Load { .. } => Barrier::None,
                    Event::Store { offset, .. } => self.read_store(instance, data.first_constraint + offset),
                    Event::Call { offset } => {
                        let (callees, barrier) = self.call(data.first_constraint + offset);
                        callees.iter().for_each(|&callee| self.callers[callee].push(Point { instance, block, event }));
                        barrier
                    }
                };
                self.barriers[instance] = self.barriers[instance].max(barrier);
            }
        }
    }

    fn read_store(&mut self, instance: Instance, place: usize) -> Barrier {
        let objects = &self.first.solution.of(self.first.access(place).0).objects;
        if objects.listed.iter().nth(MAX_OBJECTS).is_some() {
            return Barrier::All;
        }
        for object in objects.listed.iter() {
            let direct = &mut self.direct[object];
            direct.extend((direct.last() != Some(&instance)).then_some(instance));
        }
        if objects.has_outside() { Barrier::Escaped } else { Barrier::None }
    }

    /// The weakest barrier at which `object` may change.
    pub(super) fn exposure(&self, object: Object) -> Barrier {
        if self.first.solution.has_escaped(&self.first.expansion.constraints.objects, object) {
            Barrier::Escaped
        } else if self.shared.contains(object.index()) {
            Barrier::Shared
        } else {
            Barrier::All
        }
    }

    /// Whether the versions of a cell may have different sets, so that they are worth making.
    pub(super) fn may_vary(&self, object: Object, cell: Node) -> bool {
        object != Object::OUTSIDE && !self.direct[object].is_empty() && !self.first.solution.of(cell).targets.is_empty()
    }

    /// Whether an access at `extent` from one of `targets` may touch `cell`.
    pub(super) fn touches(&self, targets: &TargetSet, extent: Extent, cell: Cell) -> bool {
        let objects = &self.first.expansion.constraints.objects;
        let reaches = |target| targets.contains(target) && objects.cells(target, extent).any(|node| node == cell.node);
        targets.contains(Target::OUTSIDE) && self.exposure(cell.object) == Barrier::Escaped
            || objects.targets(cell.object).any(reaches)
    }

    pub(super) fn call(&self, place: usize) -> (&'a [Instance], Barrier) {
        self.calls[&place]
    }

    /// The points before the calls of `instance`.
    pub(super) fn calls_of(&self, instance: Instance) -> &[Point] {
        &self.callers[instance]
    }

    pub(super) fn maker(&self, object: Object) -> Option<Instance> {
        self.makers[object]
    }

    pub(super) fn runs_once(&self, instance: Instance) -> bool {
        self.runs_once[instance]
    }

    /// Whether `instance` may be entered again, other than by the outside, while it runs. A wide call has no edges.
    pub(super) fn may_recur(&self, instance: Instance) -> bool {
        self.is_recursive[instance] || self.barriers[instance] == Barrier::All
    }

    /// Whether a call of `instance` may pass a barrier for `object`, and has no store of its own that could undo that.
    /// Following each such object through all that lies below the call would cost far more than it tells.
    pub(super) fn hides(&self, instance: Instance, object: Object) -> bool {
        self.barriers[instance] >= self.exposure(object) && self.direct[object].binary_search(&instance).is_err()
    }

    /// Whether a call of `instance` may change `object`.
    pub(super) fn may_write(&mut self, instance: Instance, object: Object) -> bool {
        if self.barriers[instance] >= self.exposure(object) {
            return true;
        }
        let writers = self.transitive.entry(object).or_insert_with(|| {
            let (mut found, mut pending) = (FxHashSet::default(), self.direct[object].clone());
            while let Some(writer) = pending.pop() {
                self.steps_left = self.steps_left.checked_sub(1)?;
                if found.insert(writer) {
                    pending.extend(self.callers[writer].iter().map(|call| call.instance));
                }
            }
            Some(found)
        });
        writers.as_ref().is_none_or(|writers| writers.contains(&instance))
    }
}
