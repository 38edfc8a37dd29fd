//! The call graph that Andersen's sets give, for the analyses that refine them.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use memopt_ir::{Components, Type};
use rustc_hash::FxHashMap;

use super::constraints::{Constraint, Constraints, Object};
use super::solution::{Set, Solution};

/// A call with more targets than this is *wide*. It gets no edges, so that N calls through a table of N stay linear.
const MAX_CALLEES: usize = 64;

/// A function with a body: the place of its [`Group`](super::constraints::Group).
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub(crate) struct Procedure(u32);
entity_impl!(Procedure);

/// Who may call a function, besides the calls that have an edge to it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub(crate) enum HiddenCallers {
    #[default]
    None,
    /// Code that has only what has escaped.
    Outside,
    /// A wide call.
    Any,
}

/// What one call may enter.
#[derive(Clone, Default)]
pub(crate) struct Targets {
    /// The functions of the call's own type. Empty if the call is wide.
    pub(crate) procedures: Vec<Procedure>,
    pub(crate) has_outside: bool,
    pub(crate) is_wide: bool,
}

pub(crate) struct Callees {
    pub(crate) procedure: SecondaryMap<Object, Option<Procedure>>,
    pub(crate) hidden_callers: SecondaryMap<Procedure, HiddenCallers>,
    /// The places of the calls that have an edge to each function.
    pub(crate) callers: SecondaryMap<Procedure, Vec<usize>>,
    /// The functions that call one another have one number, which is higher than those of all that they call.
    pub(crate) component: SecondaryMap<Procedure, usize>,
    targets: Vec<Targets>,
    /// For the place of each call, its place in `targets`.
    of_call: FxHashMap<usize, usize>,
}

pub(crate) fn procedures(constraints: &Constraints) -> impl Iterator<Item = Procedure> + use<> {
    (0..constraints.groups.len()).map(Procedure::new)
}

/// The function that holds the constraint at `place`.
pub(crate) fn holder(constraints: &Constraints, place: usize) -> Option<Procedure> {
    let after = constraints.groups.partition_point(|group| group.constraints.start <= place);
    after.checked_sub(1).map(Procedure::new)
}

impl Callees {
    pub(crate) fn new(constraints: &Constraints, solution: &Solution) -> Self {
        let objects = &constraints.objects;
        let (procedure, hidden_callers, callers, component, targets, of_call) = Default::default();
        let mut graph = Self { procedure, hidden_callers, callers, component, targets, of_call };
        for (procedure, group) in procedures(constraints).zip(&constraints.groups) {
            graph.procedure[group.object] = Some(procedure);
            if objects.data[group.object].signature.is_none() || solution.has_escaped(objects, group.object) {
                graph.hidden_callers[procedure] = HiddenCallers::Outside;
            }
        }
        let mut edges = PrimaryMap::<Procedure, Vec<Procedure>>::new();
        let mut known = FxHashMap::<Result<Object, (Set, Type)>, usize>::default();
        for group in &constraints.groups {
            let caller = edges.push(Vec::new());
            for place in group.constraints.clone() {
                let key = match &constraints.list[place] {
                    Constraint::DirectCall { function, .. } => Ok(*function),
                    Constraint::Call { callee, signature } => Err((solution.set_of(*callee), signature.ty)),
                    _ => continue,
                };
                let index = *known.entry(key).or_insert_with(|| {
                    let targets = match key {
                        Ok(function) => Targets {
                            procedures: graph.procedure[function].into_iter().collect(),
                            ..Targets::default()
                        },
                        Err((set, ty)) => graph.resolve(constraints, solution, set, ty),
                    };
                    graph.targets.push(targets);
                    graph.targets.len() - 1
                });
                graph.of_call.insert(place, index);
                for &callee in &graph.targets[index].procedures {
                    graph.callers[callee].push(place);
                    edges[caller].push(callee);
                }
            }
        }
        let mut components = Components::default();
        components.search(edges.keys(), |caller, nth| edges[caller].get(nth).copied());
        for (number, members) in components.iter().enumerate() {
            members.iter().for_each(|&member| graph.component[member] = number);
        }
        graph
    }

    fn resolve(&mut self, constraints: &Constraints, solution: &Solution, set: Set, ty: Type) -> Targets {
        let listed = &solution.sets[set].objects.listed;
        let is_wide = listed.iter().filter(|&object| self.procedure[object].is_some()).nth(MAX_CALLEES).is_some();
        let mut targets = Targets { is_wide, ..Targets::default() };
        for object in listed.iter() {
            let is_expected = constraints.objects.data[object].signature.as_ref().is_some_and(|callee| callee.ty == ty);
            targets.has_outside |= !is_expected;
            let Some(callee) = self.procedure[object] else { continue };
            if is_wide {
                self.hidden_callers[callee] = HiddenCallers::Any;
            } else if is_expected {
                targets.procedures.push(callee);
            } else {
                self.hidden_callers[callee] = self.hidden_callers[callee].max(HiddenCallers::Outside);
            }
        }
        targets
    }

    /// How many pairs of a call and a function there are.
    pub(crate) fn edge_count(&self) -> usize {
        self.callers.values().map(Vec::len).sum()
    }

    /// The targets of the call at `place`. The outside stands for the functions that have escaped, listed or not.
    pub(crate) fn targets(&self, place: usize) -> &Targets {
        &self.targets[self.of_call[&place]]
    }
}
