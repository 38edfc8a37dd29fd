//! `demand-aa`: refines the set of one pointer when a query asks for it, and remembers the answer.
//!
//! The walk goes backwards from the pointer, over only the assignments that can reach it (Heintze and Tardieu,
//! "Demand-driven pointer analysis"). It matches two kinds of brackets (Sridharan and Bodík, "Refinement-based
//! context-sensitive points-to analysis for Java"):
//!
//! - **Calls.** A walk that enters a function through the result of a call leaves it through that call's arguments.
//! - **Fields.** A load takes a store's value only if both pointers reach one cell, each under its own calls.
//!
//! Andersen's sets are the first answer. They also say what has escaped, what each call may enter and which stores are
//! worth trying. Each [`Precision`] then gives a smaller set, and the last one that fits the budget stands. A walk
//! shares no state with another, so the answers do not depend on the order of the queries.

use std::sync::OnceLock;

use cranelift_entity::{EntityRef, SecondaryMap};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::callees::{Callees, HiddenCallers, Procedure, holder, procedures};
use super::constraints::{Constraint, Constraints, Extent, Node, Object, Shift, Signature, Target};
use super::solution::{OutOfBudget, SetData, Solution, TargetSet};

/// The most calls that a walk remembers. Forgetting the outermost is what ends a recursion.
const MAX_CALLS: usize = 6;
/// A store that may write more objects than this is tried for every cell, so that the lists stay linear.
const MAX_OBJECTS: usize = 256;
/// A store is tried for each caller of its function apart, if there are no more than this.
const MAX_CALLERS: usize = 8;

#[derive(Clone, Copy)]
enum Precision {
    /// A load takes all that Andersen's sets have in its cells.
    Calls,
    /// A load is matched with stores, each under this many of the calls that lead to it.
    Fields(usize),
}

const REFINEMENTS: [Precision; 3] = [Precision::Calls, Precision::Fields(1), Precision::Fields(3)];

#[derive(Clone, Copy)]
enum Source {
    /// The address, copy, load or call at this place.
    Constraint(usize),
    Parameter(Procedure, usize),
}

struct Answer {
    set: SetData,
    /// Whether every refinement fitted the budget.
    is_complete: bool,
}

pub(crate) struct Demand {
    constraints: Constraints,
    callees: Callees,
    sources: SecondaryMap<Node, SmallVec<[Source; 1]>>,
    stores: SecondaryMap<Object, Vec<usize>>,
    wide_stores: Vec<usize>,
    answers: Vec<OnceLock<Option<Box<Answer>>>>,
    /// For each refinement of each query.
    steps: u64,
}

impl Demand {
    pub(crate) fn new(constraints: Constraints, solution: &Solution, steps: u64) -> Self {
        let mut sources = SecondaryMap::<Node, SmallVec<_>>::new();
        let (mut stores, mut wide_stores) = (SecondaryMap::<Object, Vec<usize>>::new(), Vec::new());
        for (place, constraint) in constraints.list.iter().enumerate() {
            let defined = match constraint {
                Constraint::AddressOf { to, .. } | Constraint::Copy { to, .. } | Constraint::Load { to, .. } => {
                    Some(*to)
                }
                Constraint::Call { signature, .. } | Constraint::DirectCall { signature, .. } => signature.result,
                Constraint::Store { pointer, .. } => {
                    let objects = &solution.of(*pointer).objects.listed;
                    match objects.iter().nth(MAX_OBJECTS) {
                        Some(_) => wide_stores.push(place),
                        None => objects.iter().for_each(|object| stores[object].push(place)),
                    }
                    None
                }
                Constraint::Watch { .. } => None,
            };
            defined.into_iter().for_each(|node| sources[node].push(Source::Constraint(place)));
        }
        for (procedure, group) in procedures(&constraints).zip(&constraints.groups) {
            let params =
                constraints.objects.data[group.object].signature.iter().flat_map(|signature| &signature.params);
            for (position, param) in params.enumerate() {
                param.iter().for_each(|&param| sources[param].push(Source::Parameter(procedure, position)));
            }
        }
        let (callees, answers) =
            (Callees::new(&constraints, solution), constraints.nodes().map(|_| OnceLock::new()).collect());
        Self { constraints, callees, sources, stores, wide_stores, answers, steps }
    }

    /// The set of `node`, given Andersen's `solution`.
    pub(crate) fn of<'a>(&'a self, solution: &'a Solution, node: Node) -> &'a SetData {
        let refine = || {
            let walk = |precision| Walk::new(self, solution, precision).run(node).ok();
            let (nth, targets) = REFINEMENTS.into_iter().map_while(walk).enumerate().last()?;
            let set = solution.describe(&self.constraints.objects, &targets);
            Some(Box::new(Answer { set, is_complete: nth + 1 == REFINEMENTS.len() }))
        };
        if is_final(solution.of(node)) {
            return solution.of(node);
        }
        self.answers[node.index()].get_or_init(refine).as_ref().map_or(solution.of(node), |answer| &answer.set)
    }

    pub(crate) fn functions_fallen_back(&self) -> usize {
        let ran_out = |answer: &Option<Box<Answer>>| answer.as_ref().is_none_or(|answer| !answer.is_complete);
        let answers = self.constraints.groups.iter().map(|group| &self.answers[group.nodes.clone()]);
        answers.filter(|answers| answers.iter().filter_map(OnceLock::get).any(ran_out)).count()
    }

    fn signature(&self, procedure: Procedure) -> &Signature {
        self.constraints.objects.signature(self.constraints.groups[procedure.index()].object)
    }
}

/// Whether a set is too small to be refined.
fn is_final(set: &SetData) -> bool {
    !set.objects.has_outside() && set.targets.iter().nth(1).is_none()
}

/// The places of the calls that a walk is inside, the innermost last. What lies beyond the first is unknown.
type Calls = SmallVec<[u32; MAX_CALLS]>;

/// A node under some calls: its place in [`Walk::items`].
type Item = usize;

/// What to do with each target of an item.
#[derive(Clone)]
enum Use {
    Copy(Item, Shift),
    Load(Item, Extent),
    /// If the target leads to the cell, that takes the set of the node.
    Store {
        extent: Extent,
        cell: Item,
        from: Node,
        calls: Calls,
    },
}

#[derive(Default)]
struct ItemData {
    targets: TargetSet,
    uses: Vec<Use>,
}

struct Walk<'a> {
    demand: &'a Demand,
    solution: &'a Solution,
    precision: Precision,
    items: IndexMap<(Node, Calls), ItemData, FxBuildHasher>,
    /// The items whose sources have not been read, each with its object if it is a cell.
    unexplored: Vec<(Item, Option<Object>)>,
    pending: Vec<(Use, Target)>,
    copies: FxHashSet<(Item, Item, Shift)>,
    steps: u64,
}

impl<'a> Walk<'a> {
    fn new(demand: &'a Demand, solution: &'a Solution, precision: Precision) -> Self {
        let (items, unexplored, pending, copies, steps) = Default::default();
        Self { demand, solution, precision, items, unexplored, pending, copies, steps }
    }

    fn run(mut self, node: Node) -> Result<TargetSet, OutOfBudget> {
        let query = self.item(node, Calls::new(), None);
        while self.steps <= self.demand.steps {
            self.steps += 1;
            if self.items[query].targets == self.solution.of(node).targets {
                // The set cannot grow beyond Andersen's, so the rest of the walk would add nothing.
                return Ok(std::mem::take(&mut self.items[query].targets));
            } else if let Some((action, target)) = self.pending.pop() {
                self.apply(action, target);
            } else if let Some((item, cell_of)) = self.unexplored.pop() {
                self.explore(item, cell_of)?;
            } else {
                return Ok(std::mem::take(&mut self.items[query].targets));
            }
        }
        Err(OutOfBudget)
    }

    fn spend(&mut self, steps: usize) -> Result<(), OutOfBudget> {
        self.steps += steps as u64;
        if self.steps > self.demand.steps { Err(OutOfBudget) } else { Ok(()) }
    }

    fn item(&mut self, node: Node, calls: Calls, cell_of: Option<Object>) -> Item {
        let (count, entry) = (self.items.len(), self.items.entry((node, calls)));
        let item = entry.index();
        entry.or_default();
        self.unexplored.extend((item == count).then_some((item, cell_of)));
        item
    }

    fn add_target(&mut self, item: Item, target: Target) {
        let data = &mut self.items[item];
        if !data.targets.contains(target) {
            data.targets.insert(target);
            self.steps += data.uses.len() as u64;
            self.pending.extend(data.uses.iter().map(|action| (action.clone(), target)));
        }
    }

    fn add_use(&mut self, item: Item, action: Use) {
        if let Use::Copy(to, shift) = action
            && !self.copies.insert((item, to, shift))
        {
            return;
        }
        self.pending.extend(self.items[item].targets.iter().map(|target| (action.clone(), target)));
        self.items[item].uses.push(action);
    }

    fn follow(&mut self, node: Node, calls: Calls, action: Use) {
        let item = self.item(node, calls, None);
        self.add_use(item, action);
    }

    fn apply(&mut self, action: Use, target: Target) {
        let objects = &self.demand.constraints.objects;
        match action {
            Use::Copy(to, shift) => self.add_target(to, objects.shifted(target, shift)),
            Use::Load(to, _) if self.solution.has_escaped(objects, objects.owner(target)) => {
                self.add_target(to, Target::OUTSIDE)
            }
            Use::Load(to, extent) => {
                for cell in objects.cells(target, extent) {
                    let cell = self.item(cell, Calls::new(), Some(objects.owner(target)));
                    self.add_use(cell, Use::Copy(to, Shift::NONE));
                }
            }
            Use::Store { extent, cell, from, calls } => {
                if objects.cells(target, extent).any(|node| node == self.key(cell).0) {
                    self.follow(from, calls, Use::Copy(cell, Shift::NONE));
                }
            }
        }
    }

    fn key(&self, item: Item) -> &(Node, Calls) {
        self.items.get_index(item).expect("items are never removed").0
    }

    fn take_andersens(&mut self, item: Item) -> Result<(), OutOfBudget> {
        self.solution.of(self.key(item).0).targets.iter().try_for_each(|target| {
            self.add_target(item, target);
            self.spend(1)
        })
    }

    fn explore(&mut self, item: Item, cell_of: Option<Object>) -> Result<(), OutOfBudget> {
        let (demand, (node, calls)) = (self.demand, self.key(item).clone());
        match (cell_of, self.precision) {
            _ if node == Node::OUTSIDE || is_final(self.solution.of(node)) => return self.take_andersens(item),
            (Some(_), Precision::Calls) => return self.take_andersens(item),
            (Some(object), Precision::Fields(depth)) => return self.match_stores(item, object, depth),
            (None, _) => self.spend(demand.sources[node].len())?,
        }
        for &source in &demand.sources[node] {
            match source {
                Source::Parameter(procedure, position) => self.leave(item, procedure, position, calls.clone())?,
                Source::Constraint(place) => match demand.constraints.list[place] {
                    Constraint::AddressOf { object, .. } => {
                        self.add_target(item, demand.constraints.objects.start(object))
                    }
                    Constraint::Copy { from, shift, .. } => self.follow(from, calls.clone(), Use::Copy(item, shift)),
                    Constraint::Load { pointer, extent, .. } => {
                        self.follow(pointer, calls.clone(), Use::Load(item, extent))
                    }
                    _ => self.enter(item, place, calls.clone())?,
                },
            }
        }
        Ok(())
    }

    /// Opens a bracket: goes from the result of the call at `place` into its callees.
    fn enter(&mut self, item: Item, place: usize, mut calls: Calls) -> Result<(), OutOfBudget> {
        let targets = self.demand.callees.targets(place);
        if targets.is_wide {
            return self.take_andersens(item);
        } else if targets.has_outside {
            self.add_target(item, Target::OUTSIDE);
        }
        if calls.len() == MAX_CALLS {
            calls.remove(0);
        }
        calls.push(place as u32);
        for result in targets.procedures.iter().filter_map(|&callee| self.demand.signature(callee).result) {
            self.follow(result, calls.clone(), Use::Copy(item, Shift::NONE));
        }
        self.spend(targets.procedures.len())
    }

    /// Closes a bracket: goes from a parameter to the argument of the call that was entered, or else of every call.
    fn leave(
        &mut self,
        item: Item,
        procedure: Procedure,
        position: usize,
        mut calls: Calls,
    ) -> Result<(), OutOfBudget> {
        let demand = self.demand;
        let entered = calls.pop().map(|place| place as usize);
        match demand.callees.hidden_callers[procedure] {
            _ if entered.is_some() => {}
            HiddenCallers::None => {}
            HiddenCallers::Outside => self.add_target(item, Target::OUTSIDE),
            HiddenCallers::Any => return self.take_andersens(item),
        }
        for &place in if entered.is_some() { entered.as_slice() } else { &demand.callees.callers[procedure] } {
            if let Constraint::Call { signature, .. } | Constraint::DirectCall { signature, .. } =
                &demand.constraints.list[place]
                && let Some(arg) = signature.params[position]
            {
                self.follow(arg, calls.clone(), Use::Copy(item, Shift::NONE));
            }
            self.spend(1)?;
        }
        Ok(())
    }

    /// Tries each store that may write the cell `item`, under each chain of `depth` calls that leads to it.
    fn match_stores(&mut self, item: Item, object: Object, depth: usize) -> Result<(), OutOfBudget> {
        let Demand { constraints, callees, stores, wide_stores, .. } = self.demand;
        for &place in stores[object].iter().chain(wide_stores) {
            let Constraint::Store { pointer, extent, from } = constraints.list[place] else { continue };
            let mut chains = vec![(Calls::new(), place)];
            while let Some((calls, outermost)) = chains.pop() {
                self.spend(1)?;
                let is_split = |&procedure: &Procedure| {
                    calls.len() < depth
                        && callees.hidden_callers[procedure] == HiddenCallers::None
                        && (1..=MAX_CALLERS).contains(&callees.callers[procedure].len())
                };
                let Some(procedure) = holder(constraints, outermost).filter(is_split) else {
                    self.follow(pointer, calls.clone(), Use::Store { extent, cell: item, from, calls });
                    continue;
                };
                let extend = |&call: &usize| ([call as u32].into_iter().chain(calls.iter().copied()).collect(), call);
                chains.extend(callees.callers[procedure].iter().map(extend));
            }
        }
        Ok(())
    }
}
