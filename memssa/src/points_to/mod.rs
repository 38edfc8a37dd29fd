//! Points-to analysis: which objects each pointer of a module may point to.
//!
//! One builder turns the module into [`constraints`], a solver turns those into a [`solution`], and [`footprints`]
//! close each function's accesses over the calls that the solution resolves. Those solvers ignore
//! order and callers. The analyses that do not, [`context`], [`flow`], [`demand`] and [`shape`], start from Andersen's solution.
//!
//! The module may be part of a larger program. Whatever other code can name, or is handed, has escaped.

mod andersen;
pub(crate) mod body;
mod builder;
mod callees;
mod carriers;
pub(crate) mod constraints;
mod context;
mod datalog;
mod demand;
mod entry;
mod export;
mod fields;
mod flow;
pub(crate) mod footprints;
mod globals;
mod locks;
mod outline;
mod refine;
mod shape;
pub(crate) mod solution;
#[cfg(test)]
mod tests;
mod unification;
mod wrappers;

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use memopt_ir::{Context, Global, ModRef, Module, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::andersen::Propagation;
use self::body::Body;
use self::builder::Order;
pub use self::constraints::Site;
use self::constraints::{Constraints, Node, Object, Objects};
pub use self::context::ContextSensitivity;
use self::context::project::Copies;
use self::demand::Demand;
pub use self::export::points_to_relations;
pub use self::fields::FieldUses;
use self::footprints::Footprints;
use self::refine::{Refined, Request, Unrefined};
pub use self::shape::Shape;
use self::shape::Shapes;
use self::solution::{OutOfBudget, SetData, Solution};
use self::unification::Assignment;
use self::wrappers::WrapperCalls;
use crate::ModuleFacts;

/// A way to solve the constraints.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Solver {
    /// `andersen-aa`: by inclusion, with fields.
    Andersen,
    /// `das-aa`: by inclusion at the top level, and by unification below it.
    Das,
    /// `steensgaard-aa`: by unification.
    Steensgaard,
    /// `globals-aa`: only the globals whose address is never taken.
    Globals,
    /// `sfs-aa`: Andersen's sets, refined by the order of the stores.
    FlowSensitive,
    /// `demand-aa`: Andersen's sets, each refined by matching calls and fields when a query asks for it.
    Demand,
    /// `datalog-aa`: Andersen's sets, from rules.
    Datalog,
    /// `shape-aa`: Andersen's sets, and which pointers into linked structures differ.
    Shape,
}

impl Solver {
    /// Its name in `-aa-pipeline`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Andersen => "andersen-aa",
            Self::Das => "das-aa",
            Self::Steensgaard => "steensgaard-aa",
            Self::Globals => "globals-aa",
            Self::FlowSensitive => "sfs-aa",
            Self::Demand => "demand-aa",
            Self::Datalog => "datalog-aa",
            Self::Shape => "shape-aa",
        }
    }

    /// Solvers of one rank answer the same questions, so the facts keep the sets of only one. The finest come first.
    pub(crate) fn rank(self) -> u8 {
        match self {
            Self::FlowSensitive => 0,
            Self::Demand => 1,
            Self::Shape => 2,
            Self::Andersen | Self::Datalog | Self::Das | Self::Steensgaard => 3,
            Self::Globals => 4,
        }
    }

    /// The solution, and the solver that found it: this one, or a cheaper one if this ran out of steps.
    fn solve(mut self, constraints: &Constraints, propagation: Propagation, budget: u64) -> (Solution, Self) {
        loop {
            let (result, cheaper) = match self {
                Self::Datalog => (datalog::solve(constraints, budget), Self::Andersen),
                Self::Andersen | Self::FlowSensitive | Self::Demand | Self::Shape => {
                    (andersen::solve(constraints, &constraints.list, propagation, budget), Self::Das)
                }
                Self::Das => (unification::solve(constraints, Assignment::Flows, budget), Self::Steensgaard),
                Self::Steensgaard => (unification::solve(constraints, Assignment::Merges, u64::MAX), self),
                Self::Globals => (Ok(globals::solve(constraints)), self),
            };
            match result {
                Ok(solution) => return (solution, self),
                Err(OutOfBudget) => self = cheaper,
            }
        }
    }
}

/// The nodes that have other targets in `finer` than in `andersen`.
fn find_narrowed(constraints: &Constraints, andersen: &Solution, finer: &Solution) -> FixedBitSet {
    let mut differs = FxHashMap::default();
    let is_narrowed = |&node: &Node| {
        let sets = (andersen.set_of(node), finer.set_of(node));
        *differs.entry(sets).or_insert_with(|| andersen.of(node).targets != finer.of(node).targets)
    };
    constraints.nodes().filter(is_narrowed).map(Node::index).collect()
}

/// The points-to sets of a module, as it was when they were computed. A value that is newer has none.
pub struct PointsTo {
    pub(crate) solver: Solver,
    pub(crate) objects: Objects,
    pub(crate) cell_bytes: i64,
    pub(crate) solution: Solution,
    pub(crate) globals: SecondaryMap<Global, Option<(Object, Node)>>,
    pub(crate) bodies: SecondaryMap<Global, Body>,
    pub(crate) footprints: Footprints,
    pub(crate) freed_elsewhere: FixedBitSet,
    wrapper_calls: WrapperCalls,
    /// The nodes whose sets the order of the stores may have made smaller than Andersen's.
    pub(crate) narrowed_by_order: FixedBitSet,
    /// The solver that was asked for.
    pub(crate) asked: Solver,
    pub(crate) copies: Option<Copies>,
    demand: Option<Demand>,
    pub(crate) shapes: Option<Shapes>,
    fallen_back: usize,
}

impl PointsTo {
    pub(crate) fn new(module: &Module, facts: &ModuleFacts, asked: Solver) -> Self {
        /// Counted as part of any module, so that a small one may take many steps for its size.
        const MIN_SIZE: u64 = 1 << 12;
        /// A query of `demand-aa` may take as many steps as a solver has for this many constraints.
        const QUERY_SIZE: u64 = 100;
        let order = if asked == Solver::FlowSensitive { Order::Kept } else { Order::Dropped };
        let (builder, mut bodies) = builder::build(module, facts, order);
        if matches!(asked, Solver::FlowSensitive | Solver::Shape) {
            module.functions.iter().for_each(|func| bodies[func.global()].remember_blocks(func));
        }
        // What a callee does to its own name for the memory, its caller must see done to the caller's.
        for &(callee, result) in &builder.wrapped {
            bodies[callee].accesses.push((result, ModRef::BOTH));
        }
        let constraints = builder.constraints;
        let size = MIN_SIZE + (constraints.list.len() + constraints.node_count) as u64;
        let budget = u64::from(facts.options.points_to_budget);
        let (mut solution, solver) = asked.solve(&constraints, facts.options.points_to_propagation, size * budget);
        let mut fallen_back = if solver == asked { 0 } else { constraints.groups.len() };

        let (sensitivity, follows_flow) = (facts.options.points_to_context, solver == Solver::FlowSensitive);
        let (mut copies, mut narrowed_by_order) = (None, FixedBitSet::new());
        if follows_flow || solver == Solver::Andersen && sensitivity != ContextSensitivity::None {
            let (ctx, budget) = (&module.ctx, (budget, size * budget));
            let request =
                Request { ctx, constraints: &constraints, bodies: &bodies, sensitivity, follows_flow, budget };
            match refine::refine(&request, &solution) {
                Ok(Refined { solution: finer, copies: made, fallen_back: count }) => {
                    if follows_flow {
                        narrowed_by_order = find_narrowed(&constraints, &solution, &finer);
                    }
                    (solution, copies, fallen_back) = (finer, Some(made), count.max(fallen_back));
                }
                Err(Unrefined::OutOfBudget) => fallen_back = constraints.groups.len(),
                Err(Unrefined::NothingToGain) => {}
            }
            bodies.values_mut().for_each(|body| body.outline = None);
        }
        let shapes = (solver == Solver::Shape)
            .then(|| Shapes::new((module, facts), (&constraints, &solution), &bodies, (budget, size * budget)));
        fallen_back += shapes.as_ref().map_or(0, Shapes::functions_fallen_back);
        let footprints = Footprints::new(&constraints.objects, &solution, &bodies, &builder.wrapper_calls);
        let cell_bytes = constraints.cell_bytes;
        let (objects, demand) = match solver {
            Solver::Demand => {
                (constraints.objects.clone(), Some(Demand::new(constraints, &solution, QUERY_SIZE * budget)))
            }
            _ => (constraints.objects, None),
        };
        let (globals, freed_elsewhere) = (builder.globals, FixedBitSet::new());
        let mut sets = Self {
            solver,
            objects,
            cell_bytes,
            solution,
            globals,
            bodies,
            footprints,
            freed_elsewhere,
            wrapper_calls: builder.wrapper_calls,
            narrowed_by_order,
            asked,
            copies,
            demand,
            shapes,
            fallen_back,
        };
        sets.freed_elsewhere = sets.find_freed_elsewhere();
        sets
    }

    /// The objects that a function other than the one that made them may free.
    fn find_freed_elsewhere(&self) -> FixedBitSet {
        let mut freed = FixedBitSet::with_capacity(self.objects.data.len());
        // Each set is read once, with the one function that frees through it if there is only one.
        let mut freers = SecondaryMap::<solution::Set, Option<Option<Global>>>::new();
        for (function, body) in self.bodies.iter() {
            for &(_, node) in &body.frees {
                let freer = &mut freers[self.solution.set_of(node)];
                *freer = Some(freer.is_none_or(|known| known == Some(function)).then_some(function));
            }
        }
        for (set, freer) in freers.iter().filter_map(|(set, &freer)| Some((set, freer?))) {
            let is_foreign = |&object: &Object| !matches!(self.objects.data[object].site, Site::Heap(owner, _) if Some(owner) == freer);
            freed.extend(self.solution.sets[set].objects.listed.iter().filter(is_foreign).map(Object::index));
        }
        freed
    }

    /// The global variables that only this module can reach, and that nothing in it writes.
    #[doc(hidden)]
    pub fn unwritten_globals(&self) -> Vec<Global> {
        let writes = self.bodies.values().flat_map(|body| &body.accesses).filter(|access| access.1.may_write());
        let mut is_read = FixedBitSet::with_capacity(self.solution.sets.len());
        let sets = writes.map(|access| self.solution.set_of(access.0)).filter(|set| !is_read.put(set.index()));
        let mut written = FixedBitSet::with_capacity(self.objects.data.len());
        written.extend(sets.flat_map(|set| self.solution.sets[set].objects.listed.iter()).map(Object::index));
        let is_unwritten =
            |object: Object| !written.contains(object.index()) && !self.solution.has_escaped(&self.objects, object);
        self.globals
            .iter()
            .filter(|(_, known)| known.is_some_and(|(object, _)| is_unwritten(object)))
            .map(|(global, _)| global)
            .collect()
    }

    /// The objects that `pointer`, a value of `function`, may point to, each with whether it has escaped. `None` if they
    /// are not known, or are more than `most`.
    #[doc(hidden)]
    pub fn sites(
        &self,
        ctx: &Context,
        function: Global,
        pointer: Value,
        most: usize,
    ) -> Option<SmallVec<[(Site, bool); 4]>> {
        let objects = &self.solution.of(self.node_of(ctx, function, pointer)?).objects.listed;
        let is_known = !self.bodies[function].is_open && !objects.is_empty() && objects.iter().nth(most).is_none();
        let describe = |object| (self.objects.data[object].site, self.solution.has_escaped(&self.objects, object));
        is_known.then(|| objects.iter().map(describe).collect())
    }

    /// The node of `value`, unless its set holds only where it stood when the sets were found.
    fn node_of(&self, ctx: &Context, function: Global, value: Value) -> Option<Node> {
        match value.is_const() {
            true => Some(self.globals[ctx.as_global(value)?]?.1),
            false => self.bodies[function].node(value).filter(|node| !self.narrowed_by_order.contains(node.index())),
        }
    }

    /// The finest set of `node`.
    #[inline]
    pub(crate) fn of(&self, node: Node) -> &SetData {
        self.demand.as_ref().map_or_else(|| self.solution.of(node), |demand| demand.of(&self.solution, node))
    }

    /// How many functions have coarser sets than were asked for, because a budget ran out. For `demand-aa` these are
    /// the functions with such a pointer among those that have been asked about.
    pub fn functions_fallen_back(&self) -> usize {
        self.fallen_back + self.demand.as_ref().map_or(0, Demand::functions_fallen_back)
    }

    /// The solver that found the sets. It is cheaper than the one asked for if that ran out of its budget.
    pub fn solver(&self) -> Solver {
        self.solver
    }
}
