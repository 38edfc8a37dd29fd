//! `shape-aa`: three-valued shape analysis (Sagiv, Reps and Wilhelm, "Parametric shape analysis via 3-valued logic").
//!
//! ```llvm
//! %next = load ptr, ptr %node    ; both come from one `malloc`, but the list has no cycle, so they differ
//! ```
//!
//! It runs each function on sets of abstract [heaps](heap), to a fixed point. A call is followed into its callee if it
//! passes or may return a block that is being followed. Any other callee is analyzed on its own, knowing nothing of its
//! arguments. A block is followed from its allocation until a pointer to it goes anywhere but a variable or a field of
//! another such block, so neither the outside nor another thread can reach it.
//!
//! An access through null ends a run, so what is found of a value holds only while it stays in its block.

mod heap;
mod program;

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::{EntityRef, SecondaryMap};
use memopt_ir::{Global, Module, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::heap::Shape;
use self::heap::{Heap, Link, Name};
use self::program::{Operand, Program, Step};
use super::body::Body;
use super::callees::{Callees, HiddenCallers, procedures};
use super::constraints::{Constraint, Constraints};
use super::solution::{OutOfBudget, Solution};
use crate::{CallGraph, Effects, ModuleFacts};

/// How many calls deep a block is followed. This also bounds the recursion of the analysis itself.
const MAX_DEPTH: usize = 8;
/// One start may take the steps that the budget allows for this many constraints: enough for a few nested list loops.
const START_SIZE: u64 = 1 << 14;
/// All starts together may take this many times the steps of Andersen's solver.
const MODULE_STEPS_FACTOR: u64 = 16;

/// What has been seen in all runs of one function.
#[derive(Clone, Default)]
struct Findings {
    /// The worst shape of each variable, and the block that defines it.
    variables: FxHashMap<Value, (Shape, usize)>,
    /// The pairs that may point to one block at some times in one call, the lesser first.
    ever_equal: FxHashSet<[Value; 2]>,
    /// The pairs that may point to one block at the moment that one of them is defined.
    equal_at_once: FxHashSet<[Value; 2]>,
    has_fallen_back: bool,
}

pub(crate) struct Shapes {
    findings: SecondaryMap<Global, Findings>,
}

fn pair(a: Value, b: Value) -> [Value; 2] {
    [a.min(b), a.max(b)]
}

impl Shapes {
    /// `budget` has the steps for each unit of size, and for the whole module.
    pub(crate) fn new(
        (module, facts): (&Module, &ModuleFacts),
        (constraints, andersen): (&Constraints, &Solution),
        bodies: &SecondaryMap<Global, Body>,
        budget: (u64, u64),
    ) -> Self {
        let mut programs = FxHashMap::default();
        for func in module.functions.iter().filter(|func| !bodies[func.global()].is_open) {
            let program =
                Program::new(Effects { ctx: &module.ctx, func, facts }, constraints.cell_bytes, budget.0 as usize);
            programs.extend(program.map(|program| (func.global(), program)));
        }
        let mut allocates = SecondaryMap::<Global, bool>::new();
        for &function in CallGraph::new(module).bottom_up().flatten() {
            let mut steps =
                programs.get(&function).into_iter().flat_map(|program| &program.blocks).flat_map(|block| &block.steps);
            allocates[function] = steps.any(|step| {
                matches!(step, Step::Allocate(_)) || matches!(*step, Step::Call { callee, .. } if allocates[callee])
            });
        }
        let (findings, starts, is_start, stack, steps_left) = Default::default();
        let mut analysis = Analysis { programs: &programs, allocates, findings, starts, is_start, stack, steps_left };
        let callees = Callees::new(constraints, andersen);
        for (procedure, group) in procedures(constraints).zip(&constraints.groups) {
            let is_indirect = |&place: &usize| matches!(constraints.list[place], Constraint::Call { .. });
            if callees.hidden_callers[procedure] != HiddenCallers::None
                || callees.callers[procedure].iter().any(is_indirect)
            {
                analysis.start_at(group.function);
            }
        }
        let groups: FxHashMap<_, _> = constraints.groups.iter().map(|group| (group.function, group)).collect();
        let mut module_steps = budget.1.saturating_mul(MODULE_STEPS_FACTOR);
        while let Some(function) = analysis.starts.pop() {
            let given = module_steps.min(budget.0 * START_SIZE);
            (analysis.steps_left, analysis.stack) = (given, Vec::new());
            if analysis.call(function, vec![Heap::default()], None).is_err() {
                analysis.findings[function].has_fallen_back = true;
                for place in groups[&function].constraints.clone() {
                    if let Constraint::DirectCall { .. } = constraints.list[place] {
                        let targets = callees.targets(place).procedures.iter();
                        targets.for_each(|&callee| analysis.start_at(constraints.groups[callee.index()].function));
                    }
                }
            }
            module_steps -= given - analysis.steps_left;
        }
        Self { findings: analysis.findings }
    }

    pub(crate) fn functions_fallen_back(&self) -> usize {
        self.findings.values().filter(|findings| findings.has_fallen_back).count()
    }

    fn variable(&self, function: Global, value: Value) -> Option<(Shape, usize)> {
        let findings = &self.findings[function];
        findings.variables.get(&value).copied().filter(|_| !findings.has_fallen_back)
    }

    pub(crate) fn shape(&self, function: Global, value: Value) -> Shape {
        self.variable(function, value).map_or(Shape::Unknown, |found| found.0)
    }

    /// Whether two values point to different blocks. If `are_current`, no cycle that defines one lies between them.
    pub(crate) fn are_apart(&self, function: Global, [a, b]: [Value; 2], are_current: bool) -> bool {
        let known = |value| self.variable(function, value).filter(|found| found.0 != Shape::Unknown);
        let Some((first, second)) = known(a).zip(known(b)).filter(|_| a != b) else { return false };
        // Any cycle that defines one of two values of a block defines the other too, so they are from one iteration.
        let is_one_iteration = are_current && first.1 == second.1;
        let findings = &self.findings[function];
        !if is_one_iteration { &findings.equal_at_once } else { &findings.ever_equal }.contains(&pair(a, b))
    }
}

struct Analysis<'a> {
    programs: &'a FxHashMap<Global, Program>,
    /// Whether a function, or one that it calls, makes a block that can be followed.
    allocates: SecondaryMap<Global, bool>,
    findings: SecondaryMap<Global, Findings>,
    /// The functions that are still to be analyzed with unknown arguments.
    starts: Vec<Global>,
    is_start: SecondaryMap<Global, bool>,
    stack: Vec<Global>,
    steps_left: u64,
}

impl Analysis<'_> {
    fn start_at(&mut self, function: Global) {
        if !std::mem::replace(&mut self.is_start[function], true) {
            self.starts.push(function);
        }
    }

    fn depth(&self) -> usize {
        self.stack.len() - 1
    }

    fn spend(&mut self, steps: usize) -> Result<(), OutOfBudget> {
        self.steps_left = self.steps_left.saturating_sub(steps as u64);
        if self.steps_left == 0 { Err(OutOfBudget) } else { Ok(()) }
    }

    /// The values of operands that are read together.
    fn evaluate(&self, heap: &mut Heap, operands: impl Iterator<Item = Operand> + Clone) -> Vec<Link> {
        for operand in operands.clone() {
            if let Operand::Interior(base) = operand {
                heap.give_up([heap.value_of((self.depth(), base))]);
            }
        }
        let value = |operand| match operand {
            Operand::Null => Link::Null,
            Operand::Unknown | Operand::Interior(_) => Link::Unknown,
            Operand::Variable(value) => heap.value_of((self.depth(), value)),
        };
        operands.map(value).collect()
    }

    fn value(&self, heap: &mut Heap, operand: Operand) -> Link {
        self.evaluate(heap, [operand].into_iter())[0]
    }

    /// Assigns a variable of the running function, and notes which others have had its block.
    fn define(&mut self, heap: &mut Heap, value: Value, link: Link) {
        let (depth, function) = (self.depth(), self.stack[self.depth()]);
        heap.assign((depth, value), link);
        let findings = &mut self.findings[function];
        let shape =
            &mut findings.variables.entry(value).or_insert((Shape::Null, self.programs[&function].homes[&value])).0;
        *shape = heap.shape(link).max(*shape);
        if let Link::Node(node) = link {
            let own = |&(frame, other): &(usize, Value)| (frame == depth).then(|| pair(value, other));
            findings.ever_equal.extend(heap.nodes[node].history.iter().filter_map(own));
            findings.equal_at_once.extend(heap.nodes[node].variables.iter().filter_map(own));
        }
    }

    /// Runs `function` on each heap, with the caller's `args` or else unknown ones. Gives each heap at a return, with
    /// the result.
    fn call(
        &mut self,
        function: Global,
        heaps: Vec<Heap>,
        args: Option<&[Operand]>,
    ) -> Result<Vec<(Heap, Link)>, OutOfBudget> {
        let program = self.programs.get(&function).ok_or(OutOfBudget)?;
        self.spend(program.blocks.len())?;
        let pass = |mut heap: Heap| {
            let links = args.map(|args| self.evaluate(&mut heap, args.iter().copied()));
            (heap, links)
        };
        let passed: Vec<_> = heaps.into_iter().map(pass).collect();
        self.stack.push(function);
        let depth = self.depth();
        let mut entry = Vec::new();
        for (mut heap, links) in passed {
            for (position, param) in
                program.params.iter().enumerate().filter_map(|(position, &param)| Some((position, param?)))
            {
                self.define(&mut heap, param, links.as_ref().map_or(Link::Unknown, |links| links[position]));
            }
            entry.push(heap);
        }

        let mut states = vec![BTreeMap::<Vec<Name>, Heap>::new(); program.blocks.len()];
        let (mut pending, mut returns) = (BTreeSet::<(usize, Vec<Name>)>::new(), Vec::new());
        let mut next = Some((0, entry));
        while let Some((block, mut heaps)) = next {
            for step in &program.blocks[block].steps {
                heaps = self.step(step, heaps, &mut returns)?;
            }
            for (heap, (successor, phis)) in
                heaps.iter().flat_map(|heap| program.blocks[block].edges.iter().map(move |edge| (heap, edge)))
            {
                self.spend(heap.size() * (1 + heap.nodes.len() + phis.len()))?;
                let mut heap = heap.clone();
                let links = self.evaluate(&mut heap, phis.iter().map(|phi| phi.1));
                heap.retain_variables(|(frame, value)| {
                    *frame < depth || program.blocks[*successor].live.contains(value)
                });
                phis.iter().zip(links).for_each(|(phi, link)| self.define(&mut heap, phi.0, link));
                let (names, heap) = heap.abstracted();
                let is_new = match states[*successor].get_mut(&names) {
                    Some(known) => known.join(&heap),
                    None => states[*successor].insert(names.clone(), heap).is_none(),
                };
                pending.extend(is_new.then_some((*successor, names)));
            }
            next = pending.pop_first().map(|(block, names)| (block, vec![states[block][&names].clone()]));
        }
        self.stack.pop();
        for (heap, _) in &mut returns {
            heap.retain_variables(|variable| variable.0 < depth);
            heap.nodes.iter_mut().for_each(|node| node.history.retain(|variable| variable.0 < depth));
        }
        Ok(returns)
    }

    fn step(
        &mut self,
        step: &Step,
        heaps: Vec<Heap>,
        returns: &mut Vec<(Heap, Link)>,
    ) -> Result<Vec<Heap>, OutOfBudget> {
        let mut after = Vec::new();
        for mut heap in heaps {
            self.spend(heap.size())?;
            // Each case that the step leaves, with what it defines.
            let mut cases: Vec<(Heap, Option<(Value, Link)>)> = Vec::new();
            match *step {
                Step::Allocate(value) => {
                    let block = heap.allocate();
                    cases.push((heap, Some((value, block))));
                }
                Step::Choose(value, ref arms) => {
                    let links = BTreeSet::from_iter(self.evaluate(&mut heap, arms.iter().copied()));
                    cases.extend(links.into_iter().map(|link| (heap.clone(), Some((value, link)))));
                }
                Step::Load { to, base, cell } => match self.value(&mut heap, base) {
                    Link::Null => {}
                    Link::Unknown => cases.push((heap, Some((to, Link::Unknown)))),
                    Link::Node(node) => {
                        let focused = heap.field(node, cell).into_iter().map(|link| heap.focus(node, cell, link));
                        cases.extend(focused.map(|(heap, link)| (heap, Some((to, link)))));
                    }
                },
                Step::Store { base, cell, from } => {
                    match self.evaluate(&mut heap, [base, from].into_iter())[..] {
                        [Link::Node(node), link] => heap.store(node, cell, link),
                        [Link::Unknown, link] => heap.give_up([link]),
                        _ => continue,
                    }
                    cases.push((heap, None));
                }
                Step::Scalar { base, ref cells, writes } => {
                    for cell in cells.clone() {
                        // The bytes of a pointer may be put together again.
                        if let Link::Node(node) = self.value(&mut heap, base) {
                            heap.give_up(heap.field(node, cell));
                        }
                        if let (Link::Node(node), true) = (self.value(&mut heap, base), writes) {
                            heap.store(node, cell, Link::Unknown);
                        }
                    }
                    cases.push((heap, None));
                }
                Step::GiveUp(operand) => {
                    let link = self.value(&mut heap, operand);
                    heap.give_up([link]);
                    cases.push((heap, None));
                }
                Step::Call { callee, ref args, result } => {
                    let links = self.evaluate(&mut heap, args.iter().copied());
                    let matters = links.iter().any(|link| matches!(link, Link::Node(_)))
                        || result.is_some() && self.allocates[callee];
                    if matters
                        && self.stack.len() < MAX_DEPTH
                        && !self.stack.contains(&callee)
                        && self.programs.contains_key(&callee)
                    {
                        let returned = self.call(callee, vec![heap], Some(args))?;
                        cases.extend(returned.into_iter().map(|(heap, link)| (heap, result.zip(Some(link)))));
                    } else {
                        self.start_at(callee);
                        heap.give_up(links);
                        cases.push((heap, result.zip(Some(Link::Unknown))));
                    }
                }
                Step::Enter(callee) => {
                    self.start_at(callee);
                    cases.push((heap, None));
                }
                Step::Return(operand) => {
                    let link = self.value(&mut heap, operand);
                    returns.push((heap, link));
                }
            }
            for (mut heap, defined) in cases {
                defined.into_iter().for_each(|(value, link)| self.define(&mut heap, value, link));
                after.push(heap);
            }
        }
        if matches!(step, Step::Call { .. }) && after.len() > 1 { self.merge(after) } else { Ok(after) }
    }

    /// Joins the heaps whose nodes have the same names, so that a run of calls does not multiply them.
    fn merge(&mut self, heaps: Vec<Heap>) -> Result<Vec<Heap>, OutOfBudget> {
        let mut merged = BTreeMap::<Vec<Name>, Heap>::new();
        for heap in heaps {
            self.spend(heap.size() * (1 + heap.nodes.len()))?;
            let (names, heap) = heap.abstracted();
            merged.entry(names).and_modify(|known| _ = known.join(&heap)).or_insert(heap);
        }
        Ok(merged.into_values().collect())
    }
}
