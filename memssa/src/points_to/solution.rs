//! What every solver returns: a set for each node, and the objects that have escaped.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::constraints::{Node, Object, Objects, Target};
use crate::util::sparse_set::SparseSet;

pub(crate) type TargetSet = SparseSet<Target>;

/// A solver has taken more steps than it was given.
#[derive(Debug)]
pub(crate) struct OutOfBudget;

/// Some objects. With [`Object::OUTSIDE`] it holds all that have escaped, listed or not.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct ObjectSet {
    pub(crate) listed: SparseSet<Object>,
    /// Whether any of them has escaped, or is the outside.
    pub(crate) has_escaped: bool,
}

impl ObjectSet {
    #[inline]
    pub(crate) fn has_outside(&self) -> bool {
        self.listed.contains(Object::OUTSIDE)
    }

    #[inline]
    pub(crate) fn intersects(&self, other: &Self) -> bool {
        self.has_escaped && other.has_escaped && (self.has_outside() || other.has_outside())
            || self.listed.intersects(&other.listed)
    }

    pub(crate) fn add_all(&mut self, other: &Self) {
        self.listed.add_all(&other.listed);
        self.has_escaped |= other.has_escaped;
    }
}

/// An interned [`SetData`]. The default is the empty set.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(crate) struct Set(u32);
entity_impl!(Set);

pub(crate) struct SetData {
    /// No target here is implied by another: by the outside, or by "anywhere" in its object.
    pub(crate) targets: TargetSet,
    pub(crate) objects: ObjectSet,
}

pub(crate) struct Solution {
    pub(crate) sets: PrimaryMap<Set, SetData>,
    interned: FxHashMap<TargetSet, Set>,
    /// The same for large sets by their identity, which saves reading them. Each entry keeps its set alive.
    interned_copies: FxHashMap<usize, (TargetSet, Set)>,
    of_node: SecondaryMap<Node, Set>,
    /// All the targets of the objects that have escaped, the outside itself aside.
    pub(crate) escaped: TargetSet,
}

impl Solution {
    pub(crate) fn new(objects: &Objects, escaped: TargetSet) -> Self {
        let (sets, interned, interned_copies, of_node) = Default::default();
        let mut solution = Self { sets, interned, interned_copies, of_node, escaped };
        solution.intern(objects, &TargetSet::default());
        solution
    }

    pub(crate) fn intern(&mut self, objects: &Objects, found: &TargetSet) -> Set {
        let Some(identity) = found.identity() else { return self.intern_by_contents(objects, found) };
        if let Some(&(_, set)) = self.interned_copies.get(&identity) {
            return set;
        }
        let set = self.intern_by_contents(objects, found);
        self.interned_copies.insert(identity, (found.clone(), set));
        set
    }

    fn intern_by_contents(&mut self, objects: &Objects, found: &TargetSet) -> Set {
        if let Some(&set) = self.interned.get(found) {
            return set;
        }
        let data = self.describe(objects, found);
        let set = *self.interned.entry(data.targets.clone()).or_insert_with(|| self.sets.push(data));
        self.interned.insert(found.clone(), set);
        set
    }

    /// Drops the targets of `found` that others imply, and lists its objects.
    pub(crate) fn describe(&self, objects: &Objects, found: &TargetSet) -> SetData {
        let has_outside = found.contains(Target::OUTSIDE);
        let is_implied = |target| {
            let anywhere = objects.anywhere(objects.owner(target));
            has_outside && self.escaped.contains(target) || target != anywhere && found.contains(anywhere)
        };
        let targets: TargetSet = found.iter().filter(|&target| !is_implied(target)).collect();
        let listed = targets.iter().map(|target| objects.owner(target)).collect();
        let objects = ObjectSet { listed, has_escaped: has_outside || targets.intersects(&self.escaped) };
        SetData { targets, objects }
    }

    pub(crate) fn assign(&mut self, node: Node, set: Set) {
        self.of_node[node] = set;
    }

    #[inline]
    pub(crate) fn set_of(&self, node: Node) -> Set {
        self.of_node[node]
    }

    #[inline]
    pub(crate) fn of(&self, node: Node) -> &SetData {
        &self.sets[self.of_node[node]]
    }

    pub(crate) fn has_escaped(&self, objects: &Objects, object: Object) -> bool {
        object == Object::OUTSIDE || self.escaped.contains(objects.anywhere(object))
    }

    /// Widens each target to anywhere in its object, for a solver that does not follow offsets. Ends interning.
    pub(crate) fn forget_fields(&mut self, objects: &Objects) {
        self.interned.clear();
        self.interned_copies.clear();
        for set in self.sets.values_mut() {
            set.targets = set.objects.listed.iter().map(|object| objects.anywhere(object)).collect();
        }
    }
}
