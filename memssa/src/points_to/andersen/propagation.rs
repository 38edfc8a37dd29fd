//! The other ways to order the solver's work and to find its cycles. They are here to be measured against waves.
//!
//! Lazy and hybrid cycle detection are from Hardekopf and Lin, "The ant and the grasshopper". Deep propagation is from
//! the paper that has waves.

use std::str::FromStr;

use cranelift_entity::{EntityRef, SecondaryMap};
use indexmap::IndexSet;
use memopt_ir::Components;
use rustc_hash::FxBuildHasher;

use super::Solver;
use crate::points_to::constraints::{Constraint, Extent, Node, Object, Shift};
use crate::points_to::solution::{OutOfBudget, TargetSet};

/// How Andersen's solver orders its work and finds cycles: `-points-to-propagation`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub enum Propagation {
    /// `wave`: collapse all cycles, then propagate in topological order.
    #[default]
    Wave,
    /// `deep`: push each change as far as it goes, and collapse a cycle when that meets one.
    Deep,
    /// `lazy`: use a worklist, and look for a cycle when the two ends of an edge have equal sets.
    Lazy,
    /// `hybrid`: as `lazy`, and also collapse at once the cycles through memory that the constraints alone foretell.
    Hybrid,
}

impl FromStr for Propagation {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "wave" => Ok(Self::Wave),
            "deep" => Ok(Self::Deep),
            "lazy" => Ok(Self::Lazy),
            "hybrid" => Ok(Self::Hybrid),
            _ => Err("expected wave, deep, lazy or hybrid"),
        }
    }
}

impl Solver<'_> {
    /// Collapses the cycles that `suspects` reach.
    fn collapse_from(&mut self, suspects: Vec<Node>, components: &mut Components<Node>) {
        self.find_components(suspects, components);
        let members = components.iter().flatten().filter(|&&node| !self.graph.nodes[node].delta.is_empty());
        self.graph.changed.extend(members);
    }

    /// Sends on the delta of each changed node, once.
    pub(super) fn run_worklist(&mut self, components: &mut Components<Node>) -> Result<(), OutOfBudget> {
        let (mut arrivals, mut suspects) = (Vec::new(), Vec::new());
        for node in std::mem::take(&mut self.graph.changed) {
            if self.pass_on(node, &mut arrivals)? {
                for nth in 0..self.graph.nodes[node].edges.len() {
                    let to = self.graph.classes.find(self.graph.nodes[node].edges[nth].0);
                    let is_equal = self.graph.nodes[to].set == self.graph.nodes[node].set;
                    suspects.extend((is_equal && self.graph.searched_edges.insert((node, to))).then_some(to));
                }
            }
        }
        self.collapse_from(suspects, components);
        arrivals.iter().for_each(|(pointer, targets)| self.collapse_foretold(*pointer, targets));
        self.follow_arrivals(arrivals)
    }

    /// Sends on the delta of each changed node, and that of its successors before the next.
    pub(super) fn run_deeply(&mut self, components: &mut Components<Node>) -> Result<(), OutOfBudget> {
        let (mut arrivals, mut suspects) = (Vec::new(), Vec::new());
        let mut path = IndexSet::<Node, FxBuildHasher>::default();
        let mut pending: Vec<(Node, usize)> = self.graph.changed.drain(..).rev().map(|node| (node, 0)).collect();
        while let Some((node, depth)) = pending.pop() {
            path.truncate(depth);
            if self.pass_on(node, &mut arrivals)? {
                path.insert(node);
                let successors = self.graph.nodes[node].edges.iter().map(|edge| self.graph.classes.find(edge.0));
                suspects.extend(successors.filter(|to| path.contains(to)));
                pending.extend(self.graph.changed.drain(..).map(|next| (next, path.len())));
            }
        }
        self.collapse_from(suspects, components);
        self.follow_arrivals(arrivals)
    }

    /// Finds the cycles of copies that pass through one place in memory, such as `x = *p; *p = x`.
    pub(super) fn foretell_cycles(&mut self, node_count: usize) {
        let mut places = IndexSet::<(Node, Extent), FxBuildHasher>::default();
        let mut place = |pointer, extent| Node::new(node_count + places.insert_full((pointer, extent)).0);
        let mut edges = SecondaryMap::<Node, Vec<Node>>::new();
        for constraint in self.constraints {
            match *constraint {
                Constraint::Copy { to, from, shift: Shift::NONE } => edges[from].push(to),
                Constraint::Load { to, pointer, extent } => edges[place(pointer, extent)].push(to),
                Constraint::Store { pointer, extent, from } => edges[from].push(place(pointer, extent)),
                _ => {}
            }
        }
        edges[Node::OUTSIDE].clear();
        let mut components = Components::default();
        components.search(edges.keys(), |node, nth| edges[node].get(nth).copied());
        for members in components.iter() {
            // A cycle through two places closes only if both pointers get targets.
            let mut in_memory = members.iter().filter_map(|member| member.index().checked_sub(node_count));
            let value = members.iter().find(|member| member.index() < node_count);
            if let (Some(nth), None, Some(&value)) = (in_memory.next(), in_memory.next(), value) {
                self.graph.foretold.insert(places[nth].0, (places[nth].1, value));
            }
        }
    }

    fn collapse_foretold(&mut self, pointer: Node, targets: &TargetSet) {
        let Some(&(extent, value)) = self.graph.foretold.get(&pointer) else { return };
        let objects = self.objects;
        let targets = targets.without(&self.graph.escaped);
        let targets = targets.iter().filter(|&target| objects.owner(target) != Object::OUTSIDE);
        for cell in targets.flat_map(|target| objects.cells(target, extent)) {
            let (keeper, gone) = (self.graph.classes.find(value), self.graph.classes.find(cell));
            if keeper != gone {
                self.merge(keeper, gone);
                self.graph.nodes[keeper].delta = self.graph.nodes[keeper].set.clone();
                self.graph.changed.push(keeper);
            }
        }
    }
}
