//! `sfs-aa`: staged flow-sensitive analysis (Hardekopf and Lin, "Flow-sensitive pointer analysis for millions of lines
//! of code").
//!
//! ```llvm
//! store ptr @a, ptr @slot
//! store ptr @b, ptr @slot      ; replaces what the cell held, since @slot is one object
//! %p = load ptr, ptr @slot     ; {@b}, where Andersen's set is {@a, @b}
//! ```
//!
//! The first stage is the inclusion-based solver, with any context. Its sets say which stores and calls may write each
//! cell, and so put memory in SSA form: a cell has a *version*, a node of its own, after each of those and at each
//! join. The second stage is the same solver on those versions. They are made only when a load asks for one, by
//! walking back from it, as in Braun's construction of SSA.
//!
//! The cell's own node keeps the first stage's set, and is the version wherever order tells nothing: after a
//! [`Barrier`], on entry from the outside, and once a function's budget is spent. A plain load that races with another
//! thread's store reads `undef`, so other threads matter only at barriers. What only `main` and its callees touch
//! passes every barrier and starts from its initializer, if `main` [runs once](super::entry).

mod writers;

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use memopt_ir::{Context, Global};
use rustc_hash::FxHashMap;

use self::writers::Writers;
use super::andersen::Graph;
use super::body::Body;
use super::callees::{Callees, HiddenCallers, Procedure};
use super::constraints::{Constraint, Constraints, Extent, Node, Object, Shift, Site, Target};
use super::context::expand::{Expansion, Instance, NOTHING};
use super::outline::{Barrier, Event, Outline};
use super::solution::{OutOfBudget, Solution, TargetSet};

/// The results of the first stage.
#[derive(Clone, Copy)]
pub(crate) struct FirstStage<'a> {
    pub(crate) ctx: &'a Context,
    pub(crate) original: &'a Constraints,
    pub(crate) bodies: &'a SecondaryMap<Global, Body>,
    pub(crate) callees: &'a Callees,
    pub(crate) expansion: &'a Expansion,
    pub(crate) solution: &'a Solution,
    /// `main`, if it [runs once](super::entry).
    pub(crate) entry: Option<Procedure>,
}

impl<'a> FirstStage<'a> {
    fn body(&self, instance: Instance) -> &'a Body {
        &self.bodies[self.original.groups[self.expansion.instances[instance].procedure.index()].function]
    }

    fn outline(&self, instance: Instance) -> &'a Outline {
        self.body(instance).outline.as_deref().expect("the builder was asked for outlines")
    }

    fn initial_contents(&self) -> FxHashMap<Node, Vec<Node>> {
        let mut contents = FxHashMap::<Node, Vec<Node>>::default();
        for constraint in &self.original.list[..self.original.groups[0].constraints.start] {
            let &Constraint::Store { pointer, extent, from } = constraint else { continue };
            for target in self.solution.of(pointer).targets.iter() {
                self.original
                    .objects
                    .cells(target, extent)
                    .for_each(|cell| contents.entry(cell).or_default().push(from));
            }
        }
        contents
    }

    /// The pointer, extent and other node of the load or store at `place`.
    fn access(&self, place: usize) -> (Node, Extent, Node) {
        match self.expansion.constraints.list[place] {
            Constraint::Load { to: other, pointer, extent } | Constraint::Store { pointer, extent, from: other } => {
                (pointer, extent, other)
            }
            _ => unreachable!("only loads and stores are watched"),
        }
    }
}

/// The point before an event of an instance, or at the end of a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Point {
    instance: Instance,
    block: usize,
    event: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    object: Object,
    node: Node,
}

/// Where a version is defined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Definition {
    /// By the store or call that follows the point.
    Event(Point),
    /// At the start of a block with several predecessors, or of the function.
    Join(Instance, usize),
    Exit(Instance),
}

/// The version of a cell after a store.
struct Written {
    cell: Cell,
    version: Node,
    point: Point,
    takes_value: bool,
    keeps_old: bool,
}

/// What is known so far of a load or store.
#[derive(Default)]
struct Access {
    targets: TargetSet,
    written: Vec<Written>,
}

struct SecondStage<'a> {
    first: FirstStage<'a>,
    writers: Writers<'a>,
    list: Vec<Constraint>,
    node_count: usize,
    /// The point of each load whose order matters, by its place.
    loads: FxHashMap<usize, Point>,
    accesses: FxHashMap<usize, Access>,
    versions: FxHashMap<(Cell, Definition), Node>,
    /// The versions whose inputs have not been looked for.
    undefined: Vec<(Cell, Definition, Node)>,
    steps_left: SecondaryMap<Procedure, u64>,
    fallen_back: FixedBitSet,
    /// The nodes that the initializers of globals put in each cell, if there is an entry that sees them.
    initial: FxHashMap<Node, Vec<Node>>,
}

/// The second stage's sets, and the functions that fell back. `budget` is in steps for each event and block.
pub(crate) fn solve(first: FirstStage, budget: u64, solver_steps: u64) -> Result<(Solution, FixedBitSet), OutOfBudget> {
    /// Counted as part of any function, since the walks for its callers' and callees' cells cross it too.
    const MIN_SIZE: usize = 64;
    let (all, objects) = (&first.expansion.constraints, &first.expansion.constraints.objects);
    let replace = |constraint: &Constraint| match *constraint {
        Constraint::Load { to: Node::OUTSIDE, .. } | Constraint::Watch { .. } => NOTHING,
        Constraint::Load { pointer, .. } | Constraint::Store { pointer, .. } => Constraint::Watch { pointer },
        _ => constraint.clone(),
    };
    let (loads, accesses, versions, undefined, steps_left) = Default::default();
    let mut stage = SecondStage {
        first,
        writers: Writers::new(first, solver_steps),
        list: all.list.iter().map(replace).collect(),
        node_count: all.node_count,
        loads,
        accesses,
        versions,
        undefined,
        steps_left,
        fallen_back: first.expansion.fallen_back.clone(),
        initial: if first.entry.is_some() { first.initial_contents() } else { FxHashMap::default() },
    };
    for (instance, data) in &first.expansion.instances {
        let outline = first.outline(instance);
        stage.steps_left[data.procedure] += budget * (MIN_SIZE + outline.events.len() + outline.blocks.len()) as u64;
        for (block, event) in outline
            .blocks
            .iter()
            .enumerate()
            .flat_map(|(block, data)| data.events.clone().map(move |event| (block, event)))
        {
            if let Event::Load { offset } = outline.events[event] {
                stage.loads.insert(data.first_constraint + offset, Point { instance, block, event });
            }
        }
    }

    let mut graph = Graph::with_escaped(all.node_count, solver_steps, first.solution.escaped.clone());
    for (object, data) in &objects.data {
        objects.all_cells(object).for_each(|cell| graph.seed(objects, cell, &first.solution.of(cell).targets));
        if let Some(signature) = data.signature.as_ref().filter(|_| first.solution.has_escaped(objects, object)) {
            signature.params.iter().flatten().for_each(|&param| stage.copy(param, Node::OUTSIDE));
        }
    }
    loop {
        graph.resume(objects, &stage.list)?;
        if graph.arrivals.is_empty() {
            return Ok((graph.finish(objects)?, stage.fallen_back));
        }
        for (place, targets) in std::mem::take(&mut graph.arrivals) {
            stage.arrive(place, &targets);
        }
        while let Some((cell, definition, version)) = stage.undefined.pop() {
            stage.define(cell, definition, version);
        }
    }
}

impl SecondStage<'_> {
    fn copy(&mut self, to: Node, from: Node) {
        self.list.extend((to != from).then_some(Constraint::Copy { to, from, shift: Shift::NONE }));
    }

    /// Follows the load or store at `place` to more targets.
    fn arrive(&mut self, place: usize, targets: &TargetSet) {
        let all = &self.first.expansion.constraints;
        let access = self.accesses.entry(place).or_default();
        let new = targets.without(&access.targets);
        access.targets.add_all(&new);
        let Constraint::Load { to, extent, .. } = all.list[place] else {
            let mut written = std::mem::take(&mut access.written);
            written.iter_mut().for_each(|written| self.write(place, written, &new));
            return self.accesses.entry(place).or_default().written = written;
        };
        for target in new.iter() {
            let object = all.objects.owner(target);
            for node in all.objects.cells(target, extent) {
                let point = self.loads.get(&place).copied().filter(|_| self.writers.may_vary(object, node));
                let version = point.map_or(node, |point| self.version(Cell { object, node }, point));
                self.copy(to, version);
            }
        }
    }

    /// Updates the version after a store, given more of the store's targets.
    fn write(&mut self, place: usize, written: &mut Written, targets: &TargetSet) {
        let (all, Written { cell, version, point, .. }) = (&self.first.expansion.constraints, &*written);
        let (cell, version, point) = (*cell, *version, *point);
        let (_, extent, from) = self.first.access(place);
        if !written.takes_value && self.writers.touches(targets, extent, cell) {
            written.takes_value = true;
            self.copy(version, from);
        }
        // While a store has no target, nothing gets past it. That keeps the sets growing as targets are found.
        let is_cell = |target| all.objects.owner(target) == cell.object && self.fills(target, extent, cell.node);
        if !written.keeps_old && !targets.iter().all(is_cell) {
            written.keeps_old = true;
            let old = self.version(cell, point);
            self.copy(version, old);
        }
    }

    /// Whether a store of one cell's size, at `extent` from `target`, is certain to fill `cell`.
    fn fills(&self, target: Target, extent: Extent, cell: Node) -> bool {
        let all = &self.first.expansion.constraints;
        let object = all.objects.owner(target);
        let count = all.objects.all_cells(object).count() as i64;
        let fits = !all.objects.data[object].has_long_tail;
        match all.objects.cell_number(target).map(|start| start + i64::from(extent.first)) {
            None => count == 1 && fits,
            // The last cell of a large object stands for all the rest.
            Some(number) => {
                (0..count - i64::from(!fits)).contains(&number) && all.objects.cells(target, extent).eq([cell])
            }
        }
    }

    /// The version of `cell` at `point`.
    fn version(&mut self, cell: Cell, mut point: Point) -> Node {
        let (outline, data) = (self.first.outline(point.instance), &self.first.expansion.instances[point.instance]);
        if self.first.body(point.instance).is_open {
            return cell.node;
        }
        let exposure = self.writers.exposure(cell.object);
        let definition = loop {
            let Some(left) = self.steps_left[data.procedure].checked_sub(1) else {
                self.fallen_back.insert(data.procedure.index());
                return cell.node;
            };
            self.steps_left[data.procedure] = left;
            let block = &outline.blocks[point.block];
            if point.event == block.events.start {
                let [only] = block.predecessors[..] else { break Definition::Join(point.instance, point.block) };
                point = self.end_of(point.instance, only);
                continue;
            }
            point.event -= 1;
            match outline.events[point.event] {
                Event::Barrier(barrier) if barrier >= exposure => return cell.node,
                Event::Store { offset, .. } => {
                    let (pointer, extent, _) = self.first.access(data.first_constraint + offset);
                    if self.writers.touches(&self.first.solution.of(pointer).targets, extent, cell) {
                        break Definition::Event(point);
                    }
                }
                Event::Call { offset } => {
                    let (callees, barrier) = self.writers.call(data.first_constraint + offset);
                    if barrier >= exposure || callees.iter().any(|&callee| self.writers.hides(callee, cell.object)) {
                        return cell.node;
                    } else if callees.iter().any(|&callee| self.writers.may_write(callee, cell.object)) {
                        break Definition::Event(point);
                    }
                }
                Event::Barrier(_) | Event::Load { .. } => {}
            }
        };
        self.version_at(cell, definition)
    }

    fn version_at(&mut self, cell: Cell, definition: Definition) -> Node {
        *self.versions.entry((cell, definition)).or_insert_with(|| {
            let version = Node::new(self.node_count);
            self.node_count += 1;
            self.undefined.push((cell, definition, version));
            version
        })
    }

    fn end_of(&self, instance: Instance, block: usize) -> Point {
        Point { instance, block, event: self.first.outline(instance).blocks[block].events.end }
    }

    /// Connects a new version with those that it is made from.
    fn define(&mut self, cell: Cell, definition: Definition, version: Node) {
        let mut inputs = Vec::new();
        match definition {
            Definition::Event(point) => {
                let first_constraint = self.first.expansion.instances[point.instance].first_constraint;
                match self.first.outline(point.instance).events[point.event] {
                    Event::Store { offset, fills_cell } => {
                        let (place, keeps_old) =
                            (first_constraint + offset, !fills_cell || !self.is_singleton(cell.object));
                        inputs.extend(keeps_old.then_some(point));
                        let mut written = Written { cell, version, point, takes_value: false, keeps_old };
                        let targets = self.accesses.entry(place).or_default().targets.clone();
                        self.write(place, &mut written, &targets);
                        self.accesses.entry(place).or_default().written.push(written);
                    }
                    Event::Call { offset } => {
                        let place = first_constraint + offset;
                        let (callees, barrier) = self.writers.call(place);
                        let mut may_skip = barrier != Barrier::None;
                        for &callee in callees {
                            if self.writers.may_write(callee, cell.object) {
                                let exit = self.version_at(cell, Definition::Exit(callee));
                                self.copy(version, exit);
                            } else {
                                may_skip = true;
                            }
                        }
                        inputs.extend(may_skip.then_some(point));
                    }
                    Event::Barrier(_) | Event::Load { .. } => unreachable!("it defines no version"),
                }
            }
            Definition::Join(instance, 0) => {
                let data = &self.first.expansion.instances[instance];
                let is_exposed = match self.first.callees.hidden_callers[data.procedure] {
                    HiddenCallers::None => false,
                    HiddenCallers::Outside => self.writers.exposure(cell.object) <= Barrier::Shared,
                    HiddenCallers::Any => true,
                };
                // A function's own slot does not exist before the function is entered.
                if self.writers.maker(cell.object) == Some(instance) && self.is_singleton(cell.object) {
                    return;
                } else if is_exposed && data.is_root() {
                    return self.copy(version, cell.node);
                } else if self.first.entry == Some(data.procedure) {
                    let initial = self.initial.get(&cell.node).cloned().unwrap_or_default();
                    return initial.into_iter().for_each(|from| self.copy(version, from));
                }
                inputs.extend(self.writers.calls_of(instance));
            }
            Definition::Join(instance, block) => {
                let predecessors = &self.first.outline(instance).blocks[block].predecessors;
                inputs.extend(predecessors.iter().map(|&block| self.end_of(instance, block)));
            }
            Definition::Exit(instance) => {
                let returns = self.first.outline(instance).blocks.iter().enumerate().filter(|(_, block)| block.returns);
                inputs.extend(returns.map(|(block, _)| self.end_of(instance, block)));
            }
        }
        for point in inputs {
            let input = self.version(cell, point);
            self.copy(version, input);
        }
    }

    /// Whether `object` stands for at most one block of memory that a running function can reach.
    fn is_singleton(&self, object: Object) -> bool {
        let (site, is_slot) = match self.first.expansion.constraints.objects.data[object].site {
            Site::Global(global) => return !self.first.ctx.global(global).is_thread_local(),
            Site::Stack(_, slot) => (slot, true),
            Site::Heap(_, call) => (call, false),
            Site::Outside => return false,
        };
        let Some(maker) = self.writers.maker(object) else { return false };
        if self.first.outline(maker).repeated_sites.contains(&site) {
            return false;
        }
        // Through a global, a function could reach its slot on another thread, or in a call that has called back.
        self.writers.runs_once(maker)
            || is_slot && self.writers.exposure(object) == Barrier::All && !self.writers.may_recur(maker)
    }
}
