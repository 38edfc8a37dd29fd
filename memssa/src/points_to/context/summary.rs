//! Bottom-up summaries: the part of a function's constraints that its callers can observe.
//!
//! A summary holds the stores, calls and allocations, and whatever they or the result are computed from. It needs an
//! argument of a call only if the callee's summary needs that parameter, so callees come first. The summary is applied
//! at each call. The *rest* is solved once for all callers.
//!
//! What goes to the outside, or is stored from there, is in the rest too. It ties no pointer of a caller to another,
//! so doing it to all callers' pointers at once gives the same sets.

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::points_to::callees::{Callees, Procedure, procedures};
use crate::points_to::constraints::{Constraint, Constraints, Node};

pub(super) struct Summaries {
    /// The places of the constraints that are in some summary.
    pub(super) kept: FixedBitSet,
    /// The nodes that a summary computes.
    pub(super) needed: FixedBitSet,
    /// The nodes whose sets the rest of each function takes from the applications of its summary.
    pub(super) exported: SecondaryMap<Procedure, Vec<Node>>,
}

impl Summaries {
    pub(super) fn new(constraints: &Constraints, callees: &Callees) -> Self {
        let (kept, needed) =
            (FixedBitSet::with_capacity(constraints.list.len()), FixedBitSet::with_capacity(constraints.node_count));
        let mut summaries = Self { kept, needed, exported: SecondaryMap::new() };
        let mut order: Vec<Procedure> = procedures(constraints).collect();
        order.sort_by_key(|&procedure| callees.component[procedure]);
        for &procedure in &order {
            summaries.slice(constraints, callees, procedure);
        }
        order.into_iter().for_each(|procedure| summaries.find_exported(constraints, procedure));
        summaries
    }

    fn slice(&mut self, constraints: &Constraints, callees: &Callees, procedure: Procedure) {
        let (group, objects) = (&constraints.groups[procedure.index()], &constraints.objects);
        let mut definitions = FxHashMap::<Node, SmallVec<[(usize, Node); 2]>>::default();
        let mut pending = Vec::new();
        pending.extend(objects.data[group.object].signature.as_ref().and_then(|signature| signature.result));
        for place in group.constraints.clone() {
            match &constraints.list[place] {
                Constraint::Copy { to: Node::OUTSIDE, .. }
                | Constraint::Load { to: Node::OUTSIDE, .. }
                | Constraint::Store { from: Node::OUTSIDE, .. } => continue,
                &(Constraint::Copy { to, from, .. } | Constraint::Load { to, pointer: from, .. }) => {
                    definitions.entry(to).or_default().push((place, from));
                    continue;
                }
                &Constraint::AddressOf { to, .. } => pending.push(to),
                &Constraint::Store { pointer, from, .. } => pending.extend([pointer, from]),
                Constraint::Call { callee, signature } => pending.extend(signature.nodes().chain([*callee])),
                Constraint::DirectCall { function, signature } => {
                    let is_below = |callee| callees.component[callee] != callees.component[procedure];
                    let is_known = callees.procedure[*function].is_some_and(is_below);
                    let arguments = signature.arguments(objects.signature(*function));
                    let used = arguments.filter(|(param, _)| !is_known || self.needed.contains(param.index()));
                    pending.extend(used.map(|(_, arg)| arg).chain(signature.result));
                }
                Constraint::Watch { .. } => {}
            }
            self.kept.insert(place);
        }
        while let Some(node) = pending.pop() {
            self.needed.insert(node.index());
            for (place, from) in definitions.remove(&node).unwrap_or_default() {
                self.kept.insert(place);
                pending.push(from);
            }
        }
    }

    fn find_exported(&mut self, constraints: &Constraints, procedure: Procedure) {
        let group = &constraints.groups[procedure.index()];
        let mut read = Vec::new();
        for place in group.constraints.clone() {
            match &constraints.list[place] {
                &(Constraint::Copy { from, .. }
                | Constraint::Load { pointer: from, .. }
                | Constraint::Store { pointer: from, .. })
                    if !self.kept.contains(place) =>
                {
                    read.push(from);
                }
                Constraint::DirectCall { function, signature } => {
                    let arguments = signature.arguments(constraints.objects.signature(*function));
                    read.extend(
                        arguments.filter(|(param, _)| !self.needed.contains(param.index())).map(|(_, arg)| arg),
                    );
                }
                _ => {}
            }
        }
        read.retain(|node| self.needed.contains(node.index()) && group.nodes.contains(&node.index()));
        let signature = constraints.objects.data[group.object].signature.iter();
        read.extend(signature.flat_map(|signature| signature.nodes()));
        read.sort_unstable();
        read.dedup();
        self.exported[procedure] = read;
    }
}
