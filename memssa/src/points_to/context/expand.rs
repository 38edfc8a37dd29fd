//! Makes the instances of each function, and solves them.
//!
//! Calls are bound in the order that they are found, breadth first from the functions that the outside can call. So it
//! is the deepest calls that fall back when the budget is spent, unless [`cuts`](super::cuts) has seen it coming.

use std::collections::VecDeque;
use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::ContextSensitivity;
use super::cuts::{Cuts, find_cuts};
use super::summary::Summaries;
use crate::points_to::andersen::Graph;
use crate::points_to::callees::{Callees, HiddenCallers, Procedure, procedures};
use crate::points_to::constraints::{Constraint, Constraints, Group, Node, Object, Shift, Signature, Site, Target};
use crate::points_to::solution::{OutOfBudget, Solution};

/// One copy of a function's constraints.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub(crate) struct Instance(u32);
entity_impl!(Instance);

/// An interned list of call sites or of objects, the latest first.
type Context = usize;
const ROOT: Context = 0;
/// The context of the rest of a function, which its summary leaves out.
const REST: Context = 1;

/// Where the nodes of an instance are. A root instance has the function's own.
#[derive(Clone, Default)]
pub(crate) struct Renaming {
    /// The nodes of the body and of the signature, each with the first of their copies.
    ranges: [(Range<usize>, usize); 2],
}

impl Renaming {
    #[inline]
    pub(crate) fn node(&self, node: Node) -> Node {
        let range = self.ranges.iter().find(|(range, _)| range.contains(&node.index()));
        range.map_or(node, |(range, first)| Node::new(first + node.index() - range.start))
    }

    pub(crate) fn originals(&self) -> impl Iterator<Item = Node> + '_ {
        self.ranges.iter().flat_map(|(range, _)| range.clone()).map(Node::new)
    }
}

pub(crate) struct InstanceData {
    pub(crate) procedure: Procedure,
    context: Context,
    pub(crate) renaming: Renaming,
    /// The copies of the function's objects start here.
    pub(crate) first_object: usize,
    /// The copies of its constraints start here. Unless it is a summary, there is one for each, in order.
    pub(crate) first_constraint: usize,
}

impl InstanceData {
    pub(crate) fn is_root(&self) -> bool {
        self.context == ROOT
    }
}

/// A call in an instance.
pub(crate) struct CallCopy {
    pub(crate) caller: Instance,
    /// Its place among the original constraints.
    pub(crate) original: usize,
    signature: Signature,
    pub(crate) callees: SmallVec<[Instance; 1]>,
    pub(crate) enters_outside: bool,
}

/// The instances of a module, with their sets.
pub(crate) struct Expansion {
    pub(crate) constraints: Constraints,
    pub(crate) instances: PrimaryMap<Instance, InstanceData>,
    pub(crate) calls: Vec<CallCopy>,
    /// The object that each object is a copy of, with the context of the copy.
    pub(crate) origins: PrimaryMap<Object, (Object, Context)>,
    /// The functions with a call that the budget left without an instance of its own.
    pub(crate) fallen_back: FixedBitSet,
    /// The functions that nothing calls, and whose sets are empty for that reason.
    pub(crate) uncalled: Vec<Procedure>,
}

/// What the targets of a watched pointer decide, for the call at this place in [`Expansion::calls`].
#[derive(Clone, Copy)]
enum Watched {
    Callee(usize),
    Receiver(usize, Procedure),
}

/// What to tell apart, and at what cost.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub(crate) sensitivity: ContextSensitivity,
    /// Whether a function that takes and returns no pointer is copied too. That pays only if order is followed.
    pub(crate) copies_all: bool,
    /// The functions that are worth a context, if not all are.
    pub(crate) selected: Option<&'a FixedBitSet>,
    /// How many constraints and nodes the copies may have.
    pub(crate) room: usize,
    pub(crate) steps: u64,
}

struct Expander<'a> {
    original: &'a Constraints,
    callees: &'a Callees,
    plan: Plan<'a>,
    summaries: Option<Summaries>,
    /// For the kinds of context that are whole paths: the functions that call one another have one number.
    component: SecondaryMap<Procedure, usize>,
    out: Expansion,
    contexts: IndexSet<SmallVec<[u32; 2]>, FxBuildHasher>,
    known: FxHashMap<(Procedure, Context), Instance>,
    has_instance: SecondaryMap<Procedure, bool>,
    watches: FxHashMap<usize, Watched>,
    /// The targets that each watch has reported.
    seen: FxHashSet<(usize, Target)>,
    /// The calls whose callee is known and whose context is not.
    unbound: VecDeque<(usize, Procedure)>,
    /// The calls whose receiver has had no target yet.
    without_receiver: IndexSet<(usize, Procedure), FxBuildHasher>,
}

/// Holds the place of a constraint that has been replaced.
pub(crate) const NOTHING: Constraint = Constraint::Copy { to: Node::OUTSIDE, from: Node::OUTSIDE, shift: Shift::NONE };

impl Plan<'_> {
    /// Whether the calls of a function are told apart, as far as there is room.
    pub(super) fn copies(&self, original: &Constraints, procedure: Procedure) -> bool {
        let signature = &original.objects.data[original.groups[procedure.index()].object].signature;
        self.selected.is_none_or(|selected| selected.contains(procedure.index()))
            && signature.as_ref().is_some_and(|signature| self.copies_all || signature.nodes().next().is_some())
    }
}

/// The room that one instance of a function takes.
pub(super) fn instance_size(group: &Group, summaries: Option<&Summaries>) -> usize {
    let kept = summaries.map(|summaries| summaries.kept.count_ones(group.constraints.clone()));
    1 + kept.unwrap_or(group.constraints.len()) + group.nodes.len()
}

pub(crate) fn expand(
    original: &Constraints,
    callees: &Callees,
    plan: Plan,
) -> Result<(Expansion, Solution), OutOfBudget> {
    let of_globals = original.groups.first().map_or(original.list.len(), |group| group.constraints.start);
    let (objects, list) = (original.objects.clone(), original.list[..of_globals].to_vec());
    let mut out = Expansion {
        constraints: Constraints { objects, list, groups: Vec::new(), ..*original },
        instances: PrimaryMap::new(),
        calls: Vec::new(),
        origins: original.objects.data.keys().map(|object| (object, ROOT)).collect(),
        fallen_back: FixedBitSet::with_capacity(original.groups.len()),
        uncalled: Vec::new(),
    };
    let summaries = (plan.sensitivity == ContextSensitivity::Summaries).then(|| Summaries::new(original, callees));
    let mut component = SecondaryMap::new();
    if let ContextSensitivity::Cloning | ContextSensitivity::Summaries | ContextSensitivity::Selective =
        plan.sensitivity
    {
        Cuts { shared: out.fallen_back, component } = find_cuts(original, callees, summaries.as_ref(), plan);
    }
    let contexts = [SmallVec::new(), SmallVec::from_slice(&[u32::MAX])].into_iter().collect();
    let (known, has_instance, watches, seen, unbound, without_receiver) = Default::default();
    let mut expander = Expander {
        original,
        callees,
        plan,
        summaries,
        component,
        out,
        contexts,
        known,
        has_instance,
        watches,
        seen,
        unbound,
        without_receiver,
    };
    let mut graph = Graph::new(original.node_count, plan.steps);
    for procedure in procedures(original).filter(|&procedure| callees.hidden_callers[procedure] != HiddenCallers::None)
    {
        expander.instance(procedure, ROOT);
    }
    expander.run(&mut graph)?;
    // What is left is never called. Callers come first, so that their callees still get contexts.
    let mut order: Vec<Procedure> = procedures(original).filter(|&left| !expander.has_instance[left]).collect();
    expander.out.uncalled.clone_from(&order);
    order.sort_by_key(|&procedure| std::cmp::Reverse(callees.component[procedure]));
    for procedure in order {
        if !expander.has_instance[procedure] {
            expander.instance(procedure, ROOT);
            expander.run(&mut graph)?;
        }
    }
    let solution = graph.finish(&expander.out.constraints.objects)?;
    Ok((expander.out, solution))
}

impl Expander<'_> {
    fn run(&mut self, graph: &mut Graph) -> Result<(), OutOfBudget> {
        loop {
            while let Some((call, callee)) = self.unbound.pop_front() {
                self.dispatch(call, callee);
            }
            graph.resume(&self.out.constraints.objects, &self.out.constraints.list)?;
            if graph.arrivals.is_empty() {
                if self.without_receiver.is_empty() {
                    return Ok(());
                }
                // The receiver is null, and the other arguments still have to arrive.
                for (call, callee) in std::mem::take(&mut self.without_receiver) {
                    self.bind(call, callee, ROOT, None);
                }
            }
            for (place, targets) in std::mem::take(&mut graph.arrivals) {
                for target in targets.iter() {
                    match self.watches[&place] {
                        _ if !self.seen.insert((place, target)) => {}
                        Watched::Callee(call) => self.find_callee(call, target),
                        Watched::Receiver(call, callee) => self.find_receiver(call, callee, target),
                    }
                }
            }
        }
    }

    fn signature(&self, procedure: Procedure) -> Option<&Signature> {
        self.original.objects.data[self.original.groups[procedure.index()].object].signature.as_ref()
    }

    fn watch(&mut self, pointer: Node, watched: Watched) {
        self.watches.insert(self.out.constraints.list.len(), watched);
        self.out.constraints.list.push(Constraint::Watch { pointer });
    }

    fn assign(&mut self, assignments: impl Iterator<Item = (Node, Node)>) {
        assignments.for_each(|(to, from)| self.out.constraints.copy(to, from, Shift::NONE));
    }

    /// The instance of `procedure` for `context`, or its root if there is no room for another.
    fn instance(&mut self, procedure: Procedure, context: Context) -> Instance {
        if let Some(&instance) = self.known.get(&(procedure, context)) {
            return instance;
        }
        let (original, group) = (self.original, &self.original.groups[procedure.index()]);
        if context > REST {
            let Some(room) = self.plan.room.checked_sub(instance_size(group, self.summaries.as_ref())) else {
                self.out.fallen_back.insert(procedure.index());
                return self.instance(procedure, ROOT);
            };
            self.plan.room = room;
        }
        let first = self.signature(procedure).and_then(|signature| signature.nodes().next()).map_or(0, Node::index);
        let slots = first..first + self.signature(procedure).map_or(0, |signature| signature.nodes().count());
        let all = &mut self.out.constraints;
        let ranges = [group.nodes.clone(), slots].map(|range| {
            let first = if context == ROOT { range.start } else { all.node_count };
            all.node_count += if context == ROOT { 0 } else { range.len() };
            (range, first)
        });
        let first_object = if context == ROOT { group.objects.start } else { all.objects.data.len() };
        for object in group.objects.clone().map(Object::new).filter(|_| context > REST) {
            let data = &original.objects.data[object];
            all.add_object(data.site, data.size);
            self.out.origins.push((object, context));
        }
        let (renaming, first_constraint) = (Renaming { ranges }, all.list.len());
        let instance =
            self.out.instances.push(InstanceData { procedure, context, renaming, first_object, first_constraint });
        self.known.insert((procedure, context), instance);
        let is_first = context != REST && !std::mem::replace(&mut self.has_instance[procedure], true);
        for place in group.constraints.clone() {
            if self.summaries.as_ref().is_none_or(|summaries| summaries.kept.contains(place) != (context == REST)) {
                self.copy_constraint(instance, place);
            }
        }
        if context != REST && self.summaries.is_some() {
            self.feed_rest(instance, is_first);
        }
        instance
    }

    /// Adds exactly one constraint.
    fn copy_constraint(&mut self, instance: Instance, place: usize) {
        let data = &self.out.instances[instance];
        let node = |node| data.renaming.node(node);
        let copy = match self.original.list[place] {
            Constraint::AddressOf { to, object } => {
                let nth = object.index() - self.original.groups[data.procedure.index()].objects.start;
                Constraint::AddressOf { to: node(to), object: Object::new(data.first_object + nth) }
            }
            Constraint::Copy { to, from, shift } => Constraint::Copy { to: node(to), from: node(from), shift },
            Constraint::Load { to, pointer, extent } => {
                Constraint::Load { to: node(to), pointer: node(pointer), extent }
            }
            Constraint::Store { pointer, extent, from } => {
                Constraint::Store { pointer: node(pointer), extent, from: node(from) }
            }
            Constraint::Watch { .. } => NOTHING,
            ref
            constraint @ (Constraint::Call { ref signature, .. } | Constraint::DirectCall { ref signature, .. }) => {
                let (call, signature, targets) =
                    (self.out.calls.len(), signature.map(node), self.callees.targets(place));
                let pointer = if let &Constraint::Call { callee, .. } = constraint { Some(node(callee)) } else { None };
                let wide = pointer
                    .filter(|_| targets.is_wide)
                    .map(|callee| Constraint::Call { callee, signature: Box::new(signature.clone()) });
                let callees = SmallVec::new();
                self.out.calls.push(CallCopy {
                    caller: instance,
                    original: place,
                    signature,
                    callees,
                    enters_outside: false,
                });
                match (wide, pointer) {
                    // The solver binds it to the root instances.
                    (Some(wide), _) => wide,
                    (None, Some(pointer)) => return self.watch(pointer, Watched::Callee(call)),
                    (None, None) => {
                        self.unbound.extend(targets.procedures.iter().map(|&callee| (call, callee)));
                        NOTHING
                    }
                }
            }
        };
        self.out.constraints.list.push(copy);
    }

    /// Gives the rest of a function what one application of its summary has computed.
    fn feed_rest(&mut self, instance: Instance, is_first: bool) {
        let procedure = self.out.instances[instance].procedure;
        let rest = self.instance(procedure, REST);
        let summaries = self.summaries.as_ref().expect("only a summary has a rest");
        let [from, to] = [instance, rest].map(|instance| &self.out.instances[instance].renaming);
        let mut copies: Vec<_> =
            summaries.exported[procedure].iter().map(|&node| (to.node(node), from.node(node))).collect();
        // The arguments that no summary needs go from the rest of the caller to the rest of the callee.
        for place in self.original.groups[procedure.index()].constraints.clone().filter(|_| is_first) {
            let Constraint::DirectCall { function, signature } = &self.original.list[place] else { continue };
            let Some(callee) = self.callees.procedure[*function] else { continue };
            let callee = self.instance(callee, REST);
            let needed = &self.summaries.as_ref().expect("it was there above").needed;
            let [from, to] = [rest, callee].map(|instance| &self.out.instances[instance].renaming);
            let arguments = signature.arguments(self.original.objects.signature(*function));
            let unneeded = arguments.filter(|(param, _)| !needed.contains(param.index()));
            copies.extend(unneeded.map(|(param, arg)| (to.node(param), from.node(arg))));
        }
        self.assign(copies.into_iter());
    }

    fn find_callee(&mut self, call: usize, target: Target) {
        let object = self.out.constraints.objects.owner(target);
        let callee = self.callees.procedure[object];
        // The call graph may come from finer sets than these.
        let known = self.callees.targets(self.out.calls[call].original);
        if !known.has_outside && object == Object::OUTSIDE {
            // It stands for the functions that have escaped, which those sets may list by name.
            return self.unbound.extend(known.procedures.iter().map(|&callee| (call, callee)));
        } else if !known.has_outside && callee.is_none_or(|callee| !known.procedures.contains(&callee)) {
            return;
        }
        let signature = self.out.calls[call].signature.clone();
        let theirs = callee.and_then(|callee| self.signature(callee)).cloned();
        if let Some(callee) = callee.filter(|_| theirs.as_ref().is_some_and(|theirs| theirs.ty == signature.ty)) {
            return self.unbound.push_back((call, callee));
        }
        if !std::mem::replace(&mut self.out.calls[call].enters_outside, true) {
            self.assign(signature.bindings(&signature.outside()));
        }
        if let Some(theirs) = theirs {
            self.assign(theirs.outside().bindings(&theirs));
        }
    }

    /// Chooses the context of a call, or waits for its receiver.
    fn dispatch(&mut self, call: usize, callee: Procedure) {
        let CallCopy { caller, original, ref signature, .. } = self.out.calls[call];
        let InstanceData { procedure, context, .. } = self.out.instances[caller];
        let receiver = self.original.groups[callee.index()].receiver.and_then(|position| signature.params[position]);
        let context = match self.plan.sensitivity {
            _ if !self.plan.copies(self.original, callee) => ROOT,
            ContextSensitivity::None => ROOT,
            ContextSensitivity::CallSites(depth) => self.push_context(original, context, depth),
            ContextSensitivity::Objects(_) | ContextSensitivity::Types(_) => match receiver {
                Some(Node::OUTSIDE) => return self.find_receiver(call, callee, Target::OUTSIDE),
                Some(receiver) => {
                    self.without_receiver.insert((call, callee));
                    return self.watch(receiver, Watched::Receiver(call, callee));
                }
                None => context,
            },
            _ if self.component[callee] == self.component[procedure] => context,
            // The cuts have made no room for a function that Andersen's set of callees holds only as "the outside".
            _ if !self.callees.targets(original).procedures.contains(&callee) && !self.out.fallen_back.is_clear() => {
                self.out.fallen_back.insert(callee.index());
                ROOT
            }
            // A path is its last call and the path before that. Nothing is added for a call that would fall back.
            _ if self.out.fallen_back.contains(callee.index()) => ROOT,
            _ => self.contexts.insert_full(SmallVec::from_slice(&[original as u32, context as u32])).0,
        };
        self.bind(call, callee, context, None);
    }

    fn push_context(&mut self, latest: usize, earlier: Context, depth: u8) -> Context {
        let elements = [latest as u32].into_iter().chain(self.contexts[earlier].iter().copied());
        self.contexts.insert_full(elements.take(depth.into()).collect()).0
    }

    fn find_receiver(&mut self, call: usize, callee: Procedure, target: Target) {
        self.without_receiver.swap_remove(&(call, callee));
        let (object, made_in) = self.out.origins[self.out.constraints.objects.owner(target)];
        let context = match (self.plan.sensitivity, self.original.objects.data[object].site) {
            (ContextSensitivity::Types(depth), Site::Stack(..) | Site::Heap(..)) => {
                let holder = self.original.groups.partition_point(|group| group.objects.end <= object.index());
                self.push_context(self.original.groups[holder].object.index(), made_in, depth)
            }
            (ContextSensitivity::Types(depth) | ContextSensitivity::Objects(depth), _) => {
                self.push_context(object.index(), made_in, depth)
            }
            _ => unreachable!("no other kind of context has a receiver"),
        };
        self.bind(call, callee, context, Some(target));
    }

    /// Connects a call with an instance. With a `receiver`, the first `ptr` parameter gets that target only.
    fn bind(&mut self, call: usize, callee: Procedure, context: Context, receiver: Option<Target>) {
        let instance = self.instance(callee, context);
        let renaming = &self.out.instances[instance].renaming;
        let mut theirs = self.signature(callee).expect("it has the type of the call").map(|node| renaming.node(node));
        if let Some((target, position)) = receiver.zip(self.original.groups[callee.index()].receiver) {
            let param = theirs.params[position].take().expect("a pointer parameter has a node");
            let all = &mut self.out.constraints;
            let shift = all.objects.cell_number(target).map_or(Shift::Unknown, |cell| Shift::Cells(cell as i8));
            let start = all.address_of(all.objects.owner(target));
            all.copy(param, start, shift);
        }
        let CallCopy { signature, callees, .. } = &mut self.out.calls[call];
        if !callees.contains(&instance) {
            callees.push(instance);
            for (to, from) in signature.bindings(&theirs) {
                self.out.constraints.copy(to, from, Shift::NONE);
            }
        }
    }
}
