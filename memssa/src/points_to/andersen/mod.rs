//! The inclusion-based solver: each copy makes one set a subset of another.
//!
//! It works in waves (Pereira and Berlin, "Wave propagation and deep propagation for pointer analysis"). A wave
//! collapses the cycles that the changed nodes reach, pushes what is new in each set along the edges in topological
//! order, and then adds the edges that loads, stores and calls ask for through the new targets.
//!
//! A cycle that moves its pointers, as `p = p + 8` does, would walk them through every cell and out of the object. It
//! is collapsed to a node that holds only "anywhere", which is where that walk ends.
//!
//! A [`Graph`] can be resumed with more constraints, which is how the analyses with flow and context drive it.

mod memo;
mod propagation;

use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use memopt_ir::{Components, UnionFind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::memo::{Delivery, Memo};
pub use self::propagation::Propagation;
use super::constraints::{Constraint, Constraints, Extent, Node, Object, Objects, Shift, Signature, Target};
use super::solution::{OutOfBudget, Set, Solution, TargetSet};

/// More new targets than this wait until nothing else is left to do.
const MAX_PROMPT_TARGETS: usize = 4;
/// A set that the memo holds is copied when it changes, so a node that keeps growing its own way stops using the memo.
const MAX_MEMO_MISSES: u8 = 32;

#[derive(Clone, Default)]
struct NodeData {
    set: TargetSet,
    /// The part of `set` that has not been sent along the edges yet.
    delta: TargetSet,
    edges: SmallVec<[(Node, Shift); 2]>,
    /// The loads, stores and calls through this node, as places in the list of constraints.
    users: SmallVec<[u32; 4]>,
    /// Whether it lies on a cycle that moves its pointers. If so, `set` holds only "anywhere".
    loses_offsets: bool,
    memo_misses: u8,
}

/// The state of the solver.
#[derive(Default)]
pub(crate) struct Graph {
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
    memo: Memo,
    /// The new targets of each [`Constraint::Watch`], by its place in the list. A target may be reported twice.
    pub(crate) arrivals: Vec<(usize, TargetSet)>,
    /// How many constraints have been read.
    read: usize,
    components: Components<Node>,
    propagation: Propagation,
    /// The edges from which lazy cycle detection has searched.
    searched_edges: FxHashSet<(Node, Node)>,
    /// For hybrid cycle detection: the cells at this extent from a pointer lie on a cycle with this node.
    foretold: FxHashMap<Node, (Extent, Node)>,
    steps: u64,
    budget: u64,
}

struct Solver<'a> {
    objects: &'a Objects,
    constraints: &'a [Constraint],
    graph: &'a mut Graph,
}

const TARGETS_PER_STEP: u64 = 4;
/// The budget bounds memory too. A step may store one word of a set, and an edge takes the room of six.
const STEPS_PER_EDGE: u64 = 6;

/// Solves `constraints`, over the objects and nodes of `layout` and any further nodes, in at most `budget` steps.
pub(crate) fn solve(
    layout: &Constraints,
    constraints: &[Constraint],
    propagation: Propagation,
    budget: u64,
) -> Result<Solution, OutOfBudget> {
    let mut graph = Graph { propagation, ..Graph::new(layout.node_count, budget) };
    if propagation == Propagation::Hybrid {
        Solver { objects: &layout.objects, constraints, graph: &mut graph }.foretell_cycles(layout.node_count);
    }
    graph.resume(&layout.objects, constraints)?;
    graph.finish(&layout.objects)
}

impl Graph {
    pub(crate) fn new(node_count: usize, budget: u64) -> Self {
        Self { nodes: SecondaryMap::with_capacity(node_count), budget, ..Self::default() }
    }

    /// A graph in which the objects of `escaped` have escaped already. What follows from that is up to the caller.
    pub(crate) fn with_escaped(node_count: usize, budget: u64, escaped: TargetSet) -> Self {
        Self { escaped, ..Self::new(node_count, budget) }
    }

    /// Adds `targets` to the set of `node`.
    pub(crate) fn seed(&mut self, objects: &Objects, node: Node, targets: &TargetSet) {
        Solver { objects, constraints: &[], graph: self }.send(targets, node, Shift::NONE);
    }

    /// Solves `constraints`, which start with those of the last call.
    pub(crate) fn resume(&mut self, objects: &Objects, constraints: &[Constraint]) -> Result<(), OutOfBudget> {
        let mut components = std::mem::take(&mut self.components);
        let mut solver = Solver { objects, constraints, graph: self };
        solver.read_constraints()?;
        while !solver.graph.changed.is_empty() || !solver.graph.deferred.is_empty() {
            match solver.graph.propagation {
                Propagation::Wave => solver.run_wave(&mut components)?,
                Propagation::Deep => solver.run_deeply(&mut components)?,
                Propagation::Lazy | Propagation::Hybrid => solver.run_worklist(&mut components)?,
            }
        }
        self.components = components;
        Ok(())
    }

    pub(crate) fn finish(mut self, objects: &Objects) -> Result<Solution, OutOfBudget> {
        let mut solution = Solution::new(objects, self.escaped.clone());
        let mut sets = SecondaryMap::<Node, Option<Set>>::new();
        for node in self.nodes.keys() {
            let root = self.classes.find(node);
            let known = solution.sets.len();
            let set = *sets[root].get_or_insert_with(|| solution.intern(objects, &self.nodes[root].set));
            if solution.sets.len() > known {
                // Propagation moves a word of targets in a step, but a new set is written out one target at a time.
                self.steps += solution.sets[set].targets.iter().count() as u64 / TARGETS_PER_STEP;
                if self.steps > self.budget {
                    return Err(OutOfBudget);
                }
            }
            solution.assign(node, set);
        }
        Ok(solution)
    }
}

impl Solver<'_> {
    fn read_constraints(&mut self) -> Result<(), OutOfBudget> {
        let first = std::mem::replace(&mut self.graph.read, self.constraints.len());
        // Before the first wave every set is all delta, and so will reach each edge and user by itself.
        let is_late = first > 0;
        for (place, constraint) in self.constraints.iter().enumerate().skip(first) {
            match *constraint {
                Constraint::AddressOf { to, object } => self.add_target(to, self.objects.start(object)),
                Constraint::Copy { to, from, shift } => self.read_copy(to, from, shift, is_late),
                Constraint::DirectCall { function, ref signature } => {
                    let bindings = signature.bindings(self.objects.signature(function));
                    bindings.for_each(|(to, from)| self.read_copy(to, from, Shift::NONE, is_late));
                }
                Constraint::Load { pointer, .. }
                | Constraint::Store { pointer, .. }
                | Constraint::Watch { pointer }
                | Constraint::Call { callee: pointer, .. } => {
                    let data = &mut self.graph.nodes[self.graph.classes.find(pointer)];
                    data.users.push(place as u32);
                    if is_late && !data.set.is_empty() {
                        let set = data.set.clone();
                        let distinct = self.graph.memo.distinct(&set, &self.graph.escaped);
                        self.apply_all(place, &set, &distinct);
                    }
                }
            }
            self.check_budget()?;
        }
        Ok(())
    }

    fn read_copy(&mut self, to: Node, from: Node, shift: Shift, is_late: bool) {
        if from == Node::OUTSIDE {
            return self.add_target(to, Target::OUTSIDE);
        }
        let data = &mut self.graph.nodes[self.graph.classes.find(from)];
        data.edges.push((to, shift));
        if is_late && !data.set.is_empty() {
            let set = data.set.clone();
            self.send(&set, to, shift);
        }
    }

    fn check_budget(&self) -> Result<(), OutOfBudget> {
        if self.graph.steps > self.graph.budget { Err(OutOfBudget) } else { Ok(()) }
    }

    fn run_wave(&mut self, components: &mut Components<Node>) -> Result<(), OutOfBudget> {
        let mut roots = std::mem::take(&mut self.graph.changed);
        roots.retain(|&node| !self.graph.nodes[node].delta.is_empty());
        self.find_components(roots, components);
        let mut arrivals = Vec::new();
        for &node in components.iter().rev().flatten() {
            self.pass_on(node, &mut arrivals)?;
        }
        self.follow_arrivals(arrivals)
    }

    /// Finds the components that `roots` reach, and collapses them.
    fn find_components(&mut self, roots: Vec<Node>, components: &mut Components<Node>) {
        components.search(roots, |node, nth| {
            self.graph.steps += 1;
            let to = self.graph.nodes[node].edges.get(nth)?.0;
            Some(self.graph.classes.find(to))
        });
        components.iter().for_each(|component| self.collapse(component));
    }

    /// Sends the delta of `node` along its edges, and adds it to `arrivals` if the node has users. Returns whether
    /// there was any.
    #[inline]
    fn pass_on(&mut self, node: Node, arrivals: &mut Vec<(Node, TargetSet)>) -> Result<bool, OutOfBudget> {
        let delta = std::mem::take(&mut self.graph.nodes[node].delta);
        if delta.is_empty() {
            return Ok(false);
        }
        for nth in 0..self.graph.nodes[node].edges.len() {
            let (to, shift) = self.graph.nodes[node].edges[nth];
            self.send(&delta, to, shift);
        }
        self.check_budget()?;
        if node == Node::OUTSIDE {
            delta.iter().for_each(|target| self.escape(self.objects.owner(target)));
        }
        arrivals.extend((!self.graph.nodes[node].users.is_empty()).then_some((node, delta)));
        Ok(true)
    }

    fn follow_arrivals(&mut self, mut arrivals: Vec<(Node, TargetSet)>) -> Result<(), OutOfBudget> {
        // Paying before the work is done lets a solver that cannot finish stop before it has stored the edges.
        let runs = arrivals.chunk_by(|a, b| a.1.is_shared_with(&b.1));
        self.graph.steps += runs.map(|run| (run[0].1.word_count() + run.len() - 1) as u64).sum::<u64>();
        self.check_budget()?;
        let is_large = |(_, delta): &mut (Node, TargetSet)| delta.iter().nth(MAX_PROMPT_TARGETS).is_some();
        self.graph.deferred.extend(arrivals.extract_if(.., is_large));
        if arrivals.is_empty() && self.graph.changed.iter().all(|&node| self.graph.nodes[node].delta.is_empty()) {
            arrivals.extend(self.graph.deferred.pop_front());
        }
        arrivals.into_iter().try_for_each(|(node, delta)| self.follow(node, &delta))?;
        self.check_budget()
    }

    /// Applies the loads, stores and calls through `node` to its new targets.
    fn follow(&mut self, node: Node, delta: &TargetSet) -> Result<(), OutOfBudget> {
        let node = self.graph.classes.find(node);
        let distinct = self.graph.memo.distinct(delta, &self.graph.escaped);
        let callees = if self.graph.nodes[node].set.contains(Target::OUTSIDE) { &distinct } else { delta };
        // Stores come first, so that the loads all share the cell's new set and do not each get a stage of its growth.
        for are_stores in [true, false] {
            for nth in 0..self.graph.nodes[node].users.len() {
                let place = self.graph.nodes[node].users[nth] as usize;
                if matches!(self.constraints[place], Constraint::Store { .. }) == are_stores {
                    self.apply_all(place, callees, &distinct);
                    self.check_budget()?;
                }
            }
        }
        Ok(())
    }

    fn apply_all(&mut self, place: usize, targets: &TargetSet, distinct: &TargetSet) {
        match &self.constraints[place] {
            Constraint::Watch { .. } => {
                self.graph.steps += targets.iter().count() as u64;
                self.graph.arrivals.push((place, targets.clone()));
            }
            call @ Constraint::Call { .. } => targets.iter().for_each(|target| self.apply(call, target)),
            access if self.graph.memo.is_repeated(access, distinct) => self.graph.steps += 1,
            access => distinct.iter().for_each(|target| self.apply(access, target)),
        }
    }

    /// Merges the nodes of a component that are certain to end with equal sets.
    fn collapse(&mut self, component: &[Node]) {
        let first = component[0];
        let loops_and_moves = |edge: &(Node, Shift)| edge.0 == first && edge.1 != Shift::NONE;
        if component.len() == 1 && !self.graph.nodes[first].edges.iter().any(loops_and_moves) {
            return;
        }
        // How far a pointer has moved since `first`. If two paths disagree, some cycle moves it.
        let mut distances: FxHashMap<Node, Option<i64>> = component.iter().map(|&node| (node, None)).collect();
        distances.insert(first, Some(0));
        let (mut pending, mut moves) = (vec![(first, 0)], false);
        while let Some((node, distance)) = pending.pop() {
            for nth in 0..self.graph.nodes[node].edges.len() {
                let (to, shift) = self.graph.nodes[node].edges[nth];
                let to = self.graph.classes.find(to);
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
            self.lose_offsets(first);
        }
        for &node in component {
            let mut edges = std::mem::take(&mut self.graph.nodes[node].edges);
            edges.retain(|edge| {
                edge.0 = self.graph.classes.find(edge.0);
                edge.0 != node
            });
            self.graph.nodes[node].edges = edges;
        }
        // What one of the merged nodes has sent, the edges of another may not have carried.
        if moves || keepers.len() < component.len() {
            component.iter().for_each(|&node| self.graph.nodes[node].delta = self.graph.nodes[node].set.clone());
        }
    }

    /// Widens the targets of `node` to "anywhere", those that it has and those to come.
    fn lose_offsets(&mut self, node: Node) {
        let data = &mut self.graph.nodes[node];
        if !std::mem::replace(&mut data.loses_offsets, true) {
            data.set = data.set.iter().map(|target| self.objects.shifted(target, Shift::Unknown)).collect();
        }
    }

    fn merge(&mut self, keeper: Node, gone: Node) {
        // A collapsed cycle has no edges left to move the targets that a newcomer brings.
        if self.graph.nodes[keeper].loses_offsets || self.graph.nodes[gone].loses_offsets {
            self.lose_offsets(keeper);
            self.lose_offsets(gone);
        }
        self.graph.classes.join(keeper, gone);
        let gone = std::mem::take(&mut self.graph.nodes[gone]);
        let keeper = &mut self.graph.nodes[keeper];
        self.graph.steps += (gone.set.word_count() + gone.edges.len() + gone.users.len()) as u64;
        keeper.set.add_all(&gone.set);
        keeper.edges.extend(gone.edges);
        keeper.users.extend(gone.users);
    }

    fn add_target(&mut self, to: Node, target: Target) {
        self.send(&[target].into_iter().collect(), to, Shift::NONE);
    }

    fn send(&mut self, targets: &TargetSet, to: Node, shift: Shift) {
        let to = self.graph.classes.find(to);
        let data = &mut self.graph.nodes[to];
        let shift = if data.loses_offsets { Shift::Unknown } else { shift };
        let was_idle = data.delta.is_empty();
        if targets.identity().is_none() && (data.set.copy_cost() == 0 || data.memo_misses == MAX_MEMO_MISSES) {
            self.receive(targets, to, shift);
        } else {
            self.receive_shared(targets, to, shift);
        }
        if was_idle && !self.graph.nodes[to].delta.is_empty() {
            self.graph.changed.push(to);
        }
    }

    /// Nodes that held the same sets and are sent the same targets share the outcome.
    fn receive_shared(&mut self, targets: &TargetSet, to: Node, shift: Shift) {
        let data = &mut self.graph.nodes[to];
        let delivery = Delivery::new(targets, shift, &data.set, &data.delta);
        if let Some(outcome) = self.graph.memo.outcome(&delivery) {
            self.graph.steps += 1;
            [data.set, data.delta] = outcome;
            return;
        }
        data.memo_misses = MAX_MEMO_MISSES.min(data.memo_misses + 1);
        self.receive(targets, to, shift);
        let data = &self.graph.nodes[to];
        self.graph.memo.record(delivery, [data.set.clone(), data.delta.clone()]);
    }

    #[inline]
    fn receive(&mut self, targets: &TargetSet, to: Node, shift: Shift) {
        let Graph { nodes, steps, escaped, .. } = &mut *self.graph;
        let data = &mut nodes[to];
        let mut delta = if shift == Shift::NONE {
            targets.without(&data.set)
        } else {
            *steps += targets.iter().count() as u64 / TARGETS_PER_STEP;
            targets.iter().map(|target| self.objects.shifted(target, shift)).collect::<TargetSet>().without(&data.set)
        };
        let is_adopted = data.set.is_empty() && delta.is_shared_with(targets);
        *steps += if is_adopted { 1 } else { targets.word_count() as u64 };
        if !delta.is_empty() && (data.set.contains(Target::OUTSIDE) || delta.contains(Target::OUTSIDE)) {
            delta = delta.without(escaped);
        }
        if !delta.is_empty() {
            *steps += (data.set.copy_cost() + data.delta.copy_cost()) as u64;
            data.set.add_all(&delta);
            data.delta.add_all(&delta);
        }
    }

    fn add_edge(&mut self, from: Node, to: Node) {
        self.graph.steps += 1;
        // What the outside holds has escaped, so the one target says it all. That also keeps the node off every cycle.
        if from == Node::OUTSIDE {
            return self.add_target(to, Target::OUTSIDE);
        }
        let (from, to) = (self.graph.classes.find(from), self.graph.classes.find(to));
        if from != to && self.graph.added_edges.insert((from, to)) {
            self.graph.steps += STEPS_PER_EDGE;
            self.graph.nodes[from].edges.push((to, Shift::NONE));
            let set = std::mem::take(&mut self.graph.nodes[from].set);
            self.send(&set, to, Shift::NONE);
            self.graph.nodes[from].set = set;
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
            _ => unreachable!("it goes through no pointer"),
        }
    }

    /// Connects a call with a function, either of which may be outside.
    fn bind(&mut self, call: Option<&Signature>, callee: Option<&Signature>) {
        self.graph.steps += 1;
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
        if object == Object::OUTSIDE || self.graph.escaped.contains(objects.anywhere(object)) {
            return;
        }
        objects.targets(object).for_each(|target| self.graph.escaped.insert(target));
        for cell in objects.all_cells(object) {
            self.add_edge(Node::OUTSIDE, cell);
            self.add_edge(cell, Node::OUTSIDE);
        }
        self.bind(None, objects.data[object].signature.as_ref());
    }
}
