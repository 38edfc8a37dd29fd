//! The inclusion-based solver: each copy makes one set a subset of another.
//!
//! It works in waves (Pereira and Berlin, "Wave propagation and deep propagation for pointer analysis"). A wave
//! collapses the cycles that the changed nodes reach, pushes what is new in each set along the edges in topological
//! order, and then adds the edges that loads, stores and calls ask for through the new targets.
//!
//! A cycle that moves its pointers, as `p = p + 8` does, would walk them through every cell and out of the object. It
//! is collapsed to a node that holds only "anywhere", which is where that walk ends.

use memopt_ir::UnionFind;
use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::constraints::{Constraint, Constraints, Node, Object, Objects, Shift, Signature, Target};
use super::solution::{OutOfBudget, Set, Solution, TargetSet};
use memopt_ir::Components;

/// More new targets than this wait until nothing else is left to do.
const MAX_PROMPT_TARGETS: usize = 4;

#[derive(Clone, Default)]
struct NodeData {
    set: TargetSet,
    /// The part of `set` that has not been sent along the edges yet.
    delta: TargetSet,
    edges: SmallVec<[(Node, Shift); 2]>,
    /// The loads, stores and calls through this node, as places in the list of constraints.
    users: SmallVec<[u32; 4]>,
    /// Whether it lies on a cycle that moves its pointers.
    loses_offsets: bool,
}

struct Solver<'a> {
    objects: &'a Objects,
    constraints: &'a [Constraint],
    nodes: SecondaryMap<Node, NodeData>,
    /// The nodes that have been collapsed into one.
    classes: UnionFind<Node>,
    /// Includes every node that has delta.
    changed: Vec<Node>,
    /// Large sets of new targets whose users have not been applied. Most of their objects are about to escape.
    deferred: VecDeque<(Node, TargetSet)>,
    added_edges: FxHashSet<(Node, Node)>,
    /// All the targets of the objects that have escaped.
    escaped: TargetSet,
    steps: u64,
    budget: u64,
}

const TARGETS_PER_STEP: u64 = 4;

/// Solves `constraints`, over the objects and nodes of `layout` and any further nodes, in at most `budget` steps.
pub(crate) fn solve(layout: &Constraints, constraints: &[Constraint], budget: u64) -> Result<Solution, OutOfBudget> {
    let mut solver = Solver {
        classes: UnionFind::default(),
        objects: &layout.objects,
        constraints,
        nodes: SecondaryMap::with_capacity(layout.node_count),
        changed: Vec::new(),
        deferred: VecDeque::new(),
        added_edges: FxHashSet::default(),
        escaped: TargetSet::default(),
        steps: 0,
        budget,
    };
    solver.read_constraints();
    let mut components = Components::default();
    while !solver.changed.is_empty() || !solver.deferred.is_empty() {
        solver.run_wave(&mut components)?;
    }
    let mut solution = Solution::new(solver.objects, solver.escaped.clone());
    let mut sets = SecondaryMap::<Node, Option<Set>>::new();
    for node in solver.nodes.keys() {
        let root = solver.classes.find(node);
        let known = solution.sets.len();
        let set = *sets[root].get_or_insert_with(|| solution.intern(solver.objects, &solver.nodes[root].set));
        if solution.sets.len() > known {
            // Propagation moves a word of targets in a step, but a new set is written out one target at a time.
            solver.steps += solution.sets[set].targets.iter().count() as u64 / TARGETS_PER_STEP;
            solver.check_budget()?;
        }
        solution.assign(node, set);
    }
    Ok(solution)
}

impl Solver<'_> {
    fn read_constraints(&mut self) {
        for (place, constraint) in self.constraints.iter().enumerate() {
            match *constraint {
                Constraint::AddressOf { to, object } => self.add_target(to, self.objects.start(object)),
                Constraint::Copy { to, from: Node::OUTSIDE, .. } => self.add_target(to, Target::OUTSIDE),
                Constraint::Copy { to, from, shift } => self.nodes[from].edges.push((to, shift)),
                Constraint::Load { pointer, .. }
                | Constraint::Store { pointer, .. }
                | Constraint::Call { callee: pointer, .. } => self.nodes[pointer].users.push(place as u32),
            }
        }
    }

    fn check_budget(&self) -> Result<(), OutOfBudget> {
        if self.steps > self.budget { Err(OutOfBudget) } else { Ok(()) }
    }

    fn run_wave(&mut self, components: &mut Components<Node>) -> Result<(), OutOfBudget> {
        let mut roots = std::mem::take(&mut self.changed);
        roots.retain(|&node| !self.nodes[node].delta.is_empty());
        components.search(roots, |node, nth| {
            self.steps += 1;
            let to = self.nodes[node].edges.get(nth)?.0;
            Some(self.classes.find(to))
        });
        components.iter().for_each(|component| self.collapse(component));

        let mut arrivals = Vec::new();
        for &node in components.iter().rev().flatten() {
            let delta = std::mem::take(&mut self.nodes[node].delta);
            if delta.is_empty() {
                continue;
            }
            for nth in 0..self.nodes[node].edges.len() {
                let (to, shift) = self.nodes[node].edges[nth];
                self.send(&delta, to, shift);
            }
            self.check_budget()?;
            if node == Node::OUTSIDE {
                delta.iter().for_each(|target| self.escape(self.objects.owner(target)));
            }
            arrivals.extend((!self.nodes[node].users.is_empty()).then_some((node, delta)));
        }
        self.deferred.extend(arrivals.extract_if(.., |(_, delta)| delta.iter().nth(MAX_PROMPT_TARGETS).is_some()));
        if arrivals.is_empty() && self.changed.iter().all(|&node| self.nodes[node].delta.is_empty()) {
            arrivals.extend(self.deferred.pop_front());
        }
        arrivals.into_iter().try_for_each(|(node, delta)| self.follow(node, &delta))?;
        self.check_budget()
    }

    /// Applies the loads, stores and calls through `node` to its new targets.
    fn follow(&mut self, node: Node, delta: &TargetSet) -> Result<(), OutOfBudget> {
        let node = self.classes.find(node);
        // The cells of an escaped object hold just what the outside's does.
        let mut distinct = delta.without(&self.escaped);
        if distinct != *delta {
            distinct.insert(Target::OUTSIDE);
        }
        let callees = if self.nodes[node].set.contains(Target::OUTSIDE) { &distinct } else { delta };
        for nth in 0..self.nodes[node].users.len() {
            let constraint = &self.constraints[self.nodes[node].users[nth] as usize];
            let targets = if matches!(constraint, Constraint::Call { .. }) { callees } else { &distinct };
            targets.iter().for_each(|target| self.apply(constraint, target));
            self.check_budget()?;
        }
        Ok(())
    }

    /// Merges the nodes of a component that are certain to end with equal sets.
    fn collapse(&mut self, component: &[Node]) {
        let first = component[0];
        let loops_and_moves = |edge: &(Node, Shift)| edge.0 == first && edge.1 != Shift::NONE;
        if component.len() == 1 && !self.nodes[first].edges.iter().any(loops_and_moves) {
            return;
        }
        // How far a pointer has moved since `first`. If two paths disagree, some cycle moves it.
        let mut distances: FxHashMap<Node, Option<i64>> = component.iter().map(|&node| (node, None)).collect();
        distances.insert(first, Some(0));
        let (mut pending, mut moves) = (vec![(first, 0)], false);
        while let Some((node, distance)) = pending.pop() {
            for nth in 0..self.nodes[node].edges.len() {
                let (to, shift) = self.nodes[node].edges[nth];
                let to = self.classes.find(to);
                let Some(known) = distances.get_mut(&to) else { continue };
                let moved = distance + if let Shift::Cells(by) = shift { i64::from(by) } else { 0 };
                pending.extend(known.is_none().then_some((to, moved)));
                moves |= *known.get_or_insert(moved) != moved || shift == Shift::Unknown;
            }
        }
        let mut keepers = FxHashMap::default();
        for &node in component {
            let keeper = *keepers.entry(distances[&node].filter(|_| !moves)).or_insert(node);
            if keeper != node {
                self.merge(keeper, node);
            }
        }
        if moves {
            let data = &mut self.nodes[first];
            data.loses_offsets = true;
            data.set = data.set.iter().map(|target| self.objects.shifted(target, Shift::Unknown)).collect();
        }
        for &node in component {
            let mut edges = std::mem::take(&mut self.nodes[node].edges);
            edges.retain(|edge| {
                edge.0 = self.classes.find(edge.0);
                edge.0 != node
            });
            self.nodes[node].edges = edges;
        }
        // What one of the merged nodes has sent, the edges of another may not have carried.
        if moves || keepers.len() < component.len() {
            component.iter().for_each(|&node| self.nodes[node].delta = self.nodes[node].set.clone());
        }
    }

    fn merge(&mut self, keeper: Node, gone: Node) {
        self.classes.join(keeper, gone);
        let gone = std::mem::take(&mut self.nodes[gone]);
        let keeper = &mut self.nodes[keeper];
        self.steps += (gone.set.word_count() + gone.edges.len() + gone.users.len()) as u64;
        keeper.set.add_all(&gone.set);
        keeper.edges.extend(gone.edges);
        keeper.users.extend(gone.users);
        keeper.loses_offsets |= gone.loses_offsets;
    }

    fn add_target(&mut self, to: Node, target: Target) {
        self.send(&[target].into_iter().collect(), to, Shift::NONE);
    }

    fn send(&mut self, targets: &TargetSet, to: Node, shift: Shift) {
        let to = self.classes.find(to);
        let data = &mut self.nodes[to];
        let shift = if data.loses_offsets { Shift::Unknown } else { shift };
        let mut delta = match shift {
            Shift::NONE => targets.without(&data.set),
            _ => targets
                .iter()
                .map(|target| self.objects.shifted(target, shift))
                .collect::<TargetSet>()
                .without(&data.set),
        };
        self.steps += targets.word_count() as u64;
        if !delta.is_empty() && (data.set.contains(Target::OUTSIDE) || delta.contains(Target::OUTSIDE)) {
            delta = delta.without(&self.escaped);
        }
        if !delta.is_empty() {
            self.changed.extend(data.delta.is_empty().then_some(to));
            data.set.add_all(&delta);
            data.delta.add_all(&delta);
        }
    }

    fn add_edge(&mut self, from: Node, to: Node) {
        self.steps += 1;
        // What the outside holds has escaped, so the one target says it all. That also keeps the node off every cycle.
        if from == Node::OUTSIDE {
            return self.add_target(to, Target::OUTSIDE);
        }
        let (from, to) = (self.classes.find(from), self.classes.find(to));
        if from != to && self.added_edges.insert((from, to)) {
            self.nodes[from].edges.push((to, Shift::NONE));
            let set = std::mem::take(&mut self.nodes[from].set);
            self.send(&set, to, Shift::NONE);
            self.nodes[from].set = set;
        }
    }

    fn apply(&mut self, constraint: &Constraint, target: Target) {
        let objects = self.objects;
        match *constraint {
            Constraint::Load { to, extent, .. } => {
                objects.cells(target, extent).for_each(|cell| self.add_edge(cell, to))
            }
            Constraint::Store { from, extent, .. } => {
                objects.cells(target, extent).for_each(|cell| self.add_edge(from, cell));
            }
            Constraint::Call { ref signature, .. } => match &objects.data[objects.owner(target)].signature {
                Some(callee) if callee.ty == signature.ty => self.bind(Some(signature), Some(callee)),
                callee => {
                    self.bind(Some(signature), None);
                    self.bind(None, callee.as_ref());
                }
            },
            Constraint::AddressOf { .. } | Constraint::Copy { .. } => unreachable!("it goes through no pointer"),
        }
    }

    /// Connects a call with a function, either of which may be outside.
    fn bind(&mut self, call: Option<&Signature>, callee: Option<&Signature>) {
        let Some(shape) = call.or(callee) else { return };
        let mut connect = |from: Option<Node>, to: Option<Node>| from.zip(to).map(|(from, to)| self.add_edge(from, to));
        for position in 0..shape.params.len() {
            let param = |side: Option<&Signature>| side.map_or(Some(Node::OUTSIDE), |side| side.params[position]);
            connect(param(call), param(callee));
        }
        let result = |side: Option<&Signature>| side.map_or(Some(Node::OUTSIDE), |side| side.result);
        connect(result(callee), result(call));
    }

    fn escape(&mut self, object: Object) {
        let objects = self.objects;
        if object == Object::OUTSIDE || self.escaped.contains(objects.anywhere(object)) {
            return;
        }
        objects.targets(object).for_each(|target| self.escaped.insert(target));
        for cell in objects.all_cells(object) {
            self.add_edge(Node::OUTSIDE, cell);
            self.add_edge(cell, Node::OUTSIDE);
        }
        self.bind(None, objects.data[object].signature.as_ref());
    }
}
