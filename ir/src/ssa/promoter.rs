//! Promotes variables one at a time, each at a cost that follows its own reads and writes.
//!
//! A variable may need a phi at the iterated dominance frontier of its writes (Cytron et al.). Between those blocks and
//! its writes, the value that reaches a block is that of the nearest one above it in the dominator tree. In preorder
//! that is a step function, so a binary search takes the place of the renaming walk. A phi is created only when a read,
//! or another phi, asks for it, which prunes the form with no liveness analysis.
//!
//! Cost: `n log n` in the variable's events, frontier and phi operands.

use std::collections::VecDeque;
use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::cfg::Flow;
use crate::{Block, Context, Function, Inst, Op, Type, Value, simplify};

/// Something that happens to a variable. At one instruction, a read comes before a write.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Event {
    /// The variable has `value` from `at` on.
    Write {
        /// Where it is written.
        at: Inst,
        /// What is written. It may be one of the reads.
        value: Value,
    },
    /// This instruction stands for the variable's value at its place.
    Read(Inst),
}

/// What a variable holds at some point.
#[derive(Clone, Copy)]
enum Reaching {
    Value(Value),
    /// The phi of this entry in [`Promoter::joins`], which may not exist yet.
    Join(u32),
}

/// A step of the sweep through the dominator tree.
#[derive(Clone, Copy)]
enum Step {
    Join,
    Event(Event),
}

/// A step, after its block's place in the preorder and its own place in the block.
type PlacedStep = (u32, u64, Step);

/// Replaces reads of variables by the values that reach them. One promoter serves all the variables of one function.
#[derive(Default)]
pub struct Promoter {
    steps: Vec<PlacedStep>,
    frontier: Vec<Block>,
    /// The blocks that may need a phi, and the phi once it exists.
    joins: Vec<(Block, Option<Inst>)>,
    /// The definitions whose subtree the sweep is in, each with the place where that subtree ends.
    scopes: Vec<(u32, Reaching)>,
    /// What reaches the end of each block from this place in the preorder up to the next entry's.
    at_end: Vec<(u32, Reaching)>,
    phis: Vec<Inst>,
    /// What replaced each read so far, of any variable.
    replaced: SecondaryMap<Inst, PackedOption<Value>>,
    queue: VecDeque<Inst>,
    is_queued: SecondaryMap<Inst, bool>,
    operands: Vec<Value>,
}

impl Promoter {
    /// A promoter for one function.
    pub fn new() -> Self {
        Self::default()
    }

    /// Replaces the uses of each read in `events`, which are in any order, and gives the new phis.
    ///
    /// The variable has type `ty` and starts as `initial`. Its phis are named after `name`. The caller erases the reads.
    #[allow(clippy::too_many_arguments, reason = "three for the function, and four that describe the variable")]
    pub fn promote(
        &mut self,
        ctx: &Context,
        func: &mut Function,
        flow: &Flow,
        ty: Type,
        name: Value,
        events: &[Event],
        initial: Value,
    ) -> &[Inst] {
        self.phis.clear();
        self.place_events(ctx, func, flow, events);
        self.place_joins(flow);
        self.sweep(func, flow, ty, initial);
        if !self.phis.is_empty() {
            self.fill_phis(ctx, func, flow, ty);
            self.remove_trivial_phis(ctx, func, flow);
            self.name_phis(func, name);
        }
        &self.phis
    }

    fn place_events(&mut self, ctx: &Context, func: &mut Function, flow: &Flow, events: &[Event]) {
        self.steps.clear();
        for (index, &event) in events.iter().enumerate() {
            let (at, tie) = match event {
                Event::Read(read) => (read, 0),
                Event::Write { at, .. } => (at, index as u64 + 1),
            };
            let block = func.block_of(at);
            if flow.cfg.is_reachable(block) {
                let order = u64::from(func.order_in_block(at)) << 32 | tie;
                self.steps.push((flow.dom.subtree(block).start, order + 1, Step::Event(event)));
            } else if let Event::Read(read) = event {
                self.replace_read(func, read, ctx.poison(func.inst_type(read)).into());
            }
        }
        self.steps.sort_unstable_by_key(|&(place, order, _)| (place, order));
    }

    fn place_joins(&mut self, flow: &Flow) {
        let is_write = |step: &PlacedStep| matches!(step.2, Step::Event(Event::Write { .. }));
        let block_of = |step: &PlacedStep| flow.dom.preorder()[step.0 as usize];
        let by_block = || self.steps.chunk_by(|a, b| a.0 == b.0);
        // No value crosses a block's border if each block writes before it reads.
        if by_block().all(|steps| is_write(&steps[0])) {
            return;
        }
        let (first, last) = (&self.steps[0], &self.steps[self.steps.len() - 1]);
        let below = Some(block_of(first)).filter(|&top| is_write(first) && flow.dom.dominates(top, block_of(last)));
        let writing = by_block().filter(|steps| steps.iter().any(is_write)).map(|steps| block_of(&steps[0]));
        let mut writing = writing.filter(|&block| Some(block) != below).peekable();
        if writing.peek().is_none() {
            return;
        }
        flow.frontiers().iterated(&flow.dom, writing, below, &mut self.frontier);
        self.steps.extend(self.frontier.drain(..).map(|block| (flow.dom.subtree(block).start, 0, Step::Join)));
        self.steps.sort_unstable_by_key(|&(place, order, _)| (place, order));
    }

    /// Answers the reads, and records the step function `at_end`. A written read is met before the write.
    fn sweep(&mut self, func: &mut Function, flow: &Flow, ty: Type, initial: Value) {
        self.joins.clear();
        self.at_end.clear();
        self.scopes.clear();
        self.scopes.push((u32::MAX, Reaching::Value(initial)));
        self.at_end.push((0, Reaching::Value(initial)));
        for index in 0..self.steps.len() {
            let (place, _, step) = self.steps[index];
            let current = self.leave_scopes_before(place);
            let block = flow.dom.preorder()[place as usize];
            let defined = match step {
                Step::Event(Event::Read(read)) => {
                    let value = self.demand(func, ty, current);
                    self.replace_read(func, read, value);
                    continue;
                }
                Step::Event(Event::Write { value, .. }) => Reaching::Value(self.resolve(func, value)),
                Step::Join => {
                    self.joins.push((block, None));
                    Reaching::Join(self.joins.len() as u32 - 1)
                }
            };
            self.scopes.push((flow.dom.subtree(block).end, defined));
            self.at_end.push((place, defined));
        }
    }

    /// Closes the subtrees that end at or before `place`, and gives what reaches it.
    fn leave_scopes_before(&mut self, place: u32) -> Reaching {
        loop {
            match self.scopes[..] {
                [.., (_, outer), (end, _)] if end <= place => self.at_end.push((end, outer)),
                [.., (_, current)] => return current,
                [] => unreachable!("the initial value's scope never ends"),
            }
            self.scopes.pop();
        }
    }

    fn demand(&mut self, func: &mut Function, ty: Type, reaching: Reaching) -> Value {
        let (block, phi) = match reaching {
            Reaching::Value(value) => return self.resolve(func, value),
            Reaching::Join(index) => &mut self.joins[index as usize],
        };
        let phi = phi.get_or_insert_with(|| {
            self.operands.clear();
            self.operands.extend(func.predecessors(*block).flat_map(|from| [Value::PENDING, from.into()]));
            let phi = func.create_inst(Op::Phi, ty, &self.operands);
            func.insert(phi, func.start_of(*block));
            self.phis.push(phi);
            phi
        });
        (*phi).into()
    }

    fn replace_read(&mut self, func: &mut Function, read: Inst, value: Value) {
        func.replace_uses(read, value);
        self.replaced[read] = value.into();
    }

    fn resolve(&self, func: &Function, mut value: Value) -> Value {
        loop {
            value = func.resolve(value);
            match value.as_inst().and_then(|inst| self.replaced[inst].expand()) {
                Some(replacement) => value = replacement,
                None => return value,
            }
        }
    }

    fn fill_phis(&mut self, ctx: &Context, func: &mut Function, flow: &Flow, ty: Type) {
        self.leave_scopes_before(u32::MAX);
        let mut next = 0;
        while let Some(&phi) = self.phis.get(next) {
            next += 1;
            for position in (0..func.operands(phi).len()).step_by(2) {
                let from = func.operand(phi, position + 1).as_block().expect("a phi's value is followed by its block");
                let value = if flow.cfg.is_reachable(from) {
                    let place = flow.dom.subtree(from).start;
                    let (_, reaching) = self.at_end[self.at_end.partition_point(|entry| entry.0 <= place) - 1];
                    self.demand(func, ty, reaching)
                } else {
                    ctx.poison(ty).into()
                };
                func.set_operand(phi, position, value);
            }
        }
    }

    /// Removes the new phis that merge one value, dominators first, so that each use moves only once.
    fn remove_trivial_phis(&mut self, ctx: &Context, func: &mut Function, flow: &Flow) {
        // Indices only grow, so the phis from the first of these on are exactly the new ones.
        let oldest = self.phis[0];
        for phi in self.joins.iter().filter_map(|&(_, phi)| phi) {
            self.queue.push_back(phi);
            self.is_queued[phi] = true;
        }
        while let Some(phi) = self.queue.pop_front() {
            self.is_queued[phi] = false;
            let Some(value) = simplify::simplify(ctx, func, flow, phi) else { continue };
            func.erase(phi);
            for user in func.users(phi).filter(|&user| user >= oldest) {
                if !std::mem::replace(&mut self.is_queued[user], true) {
                    self.queue.push_back(user);
                }
            }
            func.replace_uses(phi, value);
        }
        self.phis.retain(|&phi| func.is_live(phi));
    }

    /// Numbers the phis as LLVM does: `%x.0`, `%x.1`, by block.
    fn name_phis(&mut self, func: &mut Function, name: Value) {
        if func.name(name).is_empty() {
            return;
        }
        self.phis.sort_unstable_by_key(|&phi| func.block_of(phi));
        let mut suffix = String::new();
        for (number, &phi) in self.phis.iter().enumerate() {
            suffix.clear();
            write!(suffix, ".{number}").expect("writing to a string succeeds");
            func.derive_name(phi, name, &suffix);
        }
    }
}
