//! Brings the sets of the instances back to the functions that they are copies of.

use cranelift_entity::{EntityRef, SecondaryMap};
use memopt_ir::Global;

use super::expand::{Expansion, Renaming};
use crate::points_to::constraints::{Constraints, Node, Objects, Target};
use crate::points_to::solution::{Set, SetData, Solution, TargetSet};

/// A query compares two pointers in each instance of their function, if it has no more than this.
const MAX_COMPARED_INSTANCES: usize = 16;

/// The sets in terms of the copies of objects, which tell apart the blocks that one site makes for different callers.
pub(crate) struct Copies {
    pub(crate) objects: Objects,
    solution: Solution,
    /// The union over all instances, for each original node.
    merged: SecondaryMap<Node, Set>,
    /// Empty for a function with too many.
    instances: SecondaryMap<Global, Vec<Renaming>>,
    pub(crate) is_uncalled: SecondaryMap<Global, bool>,
}

impl Copies {
    pub(crate) fn merged(&self, node: Node) -> &SetData {
        &self.solution.sets[self.merged[node]]
    }

    /// The sets of two nodes of `function` in each of its instances, if there are few enough.
    pub(crate) fn in_each_instance(
        &self,
        function: Global,
        nodes: [Node; 2],
    ) -> Option<impl Iterator<Item = [&SetData; 2]>> {
        let instances = Some(&self.instances[function]).filter(|instances| !instances.is_empty())?;
        Some(instances.iter().map(move |renaming| nodes.map(|node| self.solution.of(renaming.node(node)))))
    }
}

/// A solution of the `original` constraints, and the finer sets behind it. If `has_whole_instances`, every run of a
/// function lies within one instance.
pub(crate) fn project(
    original: &Constraints,
    expansion: Expansion,
    mut solution: Solution,
    has_whole_instances: bool,
) -> (Solution, Copies) {
    let Expansion { constraints: Constraints { objects, .. }, instances, origins, uncalled, .. } = expansion;
    let mut is_uncalled = SecondaryMap::new();
    uncalled.iter().for_each(|procedure| is_uncalled[original.groups[procedure.index()].function] = true);
    let mut parts: Vec<(Node, Set)> = original.nodes().map(|node| (node, solution.set_of(node))).collect();
    let mut renamings = SecondaryMap::<Global, Vec<Renaming>>::new();
    for (_, instance) in instances {
        let renaming = instance.renaming;
        let sets = renaming.originals().map(|node| (node, solution.set_of(renaming.node(node))));
        parts.extend(sets.filter(|part| part.1 != Set::default()));
        let known = &mut renamings[original.groups[instance.procedure.index()].function];
        known.extend((has_whole_instances && known.len() <= MAX_COMPARED_INSTANCES).then_some(renaming));
    }
    renamings.values_mut().filter(|known| known.len() > MAX_COMPARED_INSTANCES).for_each(Vec::clear);
    for (copy, &(object, _)) in origins.iter().skip(original.objects.data.len()) {
        parts.extend(objects.all_cells(object).zip(objects.all_cells(copy).map(|cell| solution.set_of(cell))));
    }
    parts.sort_unstable_by_key(|&(node, set)| (node, set.index()));
    parts.dedup();

    let to_original = |target: Target| {
        let copy = objects.owner(target);
        Target::new(objects.anywhere(origins[copy].0).index() + target.index() - objects.anywhere(copy).index())
    };
    let to_originals = |targets: &TargetSet| sorted(targets.iter().map(to_original).collect());
    let mut projected = Solution::new(&original.objects, to_originals(&solution.escaped));
    let (mut merged, mut images) = (SecondaryMap::new(), SecondaryMap::<Set, Option<Set>>::new());
    for sets in parts.chunk_by(|a, b| a.0 == b.0) {
        let (node, mut set) = sets[0];
        if sets.len() > 1 {
            let union = sorted(sets.iter().flat_map(|&(_, set)| solution.sets[set].targets.iter()).collect());
            set = solution.intern(&objects, &union);
        }
        merged[node] = set;
        let image = *images[set]
            .get_or_insert_with(|| projected.intern(&original.objects, &to_originals(&solution.sets[set].targets)));
        projected.assign(node, image);
    }
    (projected, Copies { objects, solution, merged, instances: renamings, is_uncalled })
}

/// A set is built in linear time from elements that are in order.
fn sorted(mut targets: Vec<Target>) -> TargetSet {
    targets.sort_unstable();
    targets.into_iter().collect()
}
