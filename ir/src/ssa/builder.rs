//! SSA construction by Braun et al., "Simple and efficient construction of static single assignment form".
//!
//! A read searches backwards for a write, and leaves a phi wherever paths meet. The paper's recursion is a list of phis
//! that still lack operands. Once all have them, those that merge only one value are removed again.
//!
//! Cost: a block is searched at most once for each variable. That is quadratic where many variables live across many
//! blocks, so a builder that is certain to be finished has a budget. Past it, a read is an empty phi, which the
//! [`Promoter`] replaces at the end without passing through the blocks in between.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Event, Promoter, remove_redundant_phis};
use crate::cfg::Flow;
use crate::support::interner::entity;
use crate::{Block, Context, Function, Inst, Type, Value};

/// The blocks that a builder with a budget may search at first, and for each read. Real functions need far fewer.
const INITIAL_BUDGET: usize = 1 << 14;
const BUDGET_PER_READ: usize = 16;

entity!(
    /// A variable of an [`SsaBuilder`].
    Variable,
    "variable"
);

/// Turns reads and writes of variables into SSA values, as the function is built.
///
/// A value that [`SsaBuilder::read`] gave may be a phi that [`SsaBuilder::seal`] later removes. Its uses are updated;
/// a copy kept elsewhere needs [`Function::resolve`].
#[derive(Default)]
pub struct SsaBuilder {
    types: PrimaryMap<Variable, Type>,
    /// A variable's value after all that a block has so far.
    values: FxHashMap<(Variable, Block), Value>,
    sealed: FxHashSet<Block>,
    is_all_sealed: bool,
    /// The phis of each unsealed block. They get operands when it is sealed.
    waiting: FxHashMap<Block, Vec<(Variable, Inst)>>,
    unfilled: Vec<(Variable, Inst)>,
    /// Every phi that has been given operands, oldest first.
    filled: Vec<Inst>,
    /// For each of those, whether it waits for the test of being trivial.
    is_queued: FxHashMap<Inst, bool>,
    path: Vec<Block>,
    /// How many more blocks may be searched, if there is a limit.
    budget: Option<usize>,
    /// The empty phis that stand for reads past the budget.
    deferred: Vec<(Variable, Inst)>,
}

impl SsaBuilder {
    /// A builder with no variables and no sealed blocks.
    pub fn new() -> Self {
        Self::default()
    }

    /// A builder for a function that already has all its edges.
    pub(super) fn sealed() -> Self {
        Self { is_all_sealed: true, ..Self::default() }
    }

    /// A builder that puts reads off once searching has cost too much. It needs [`SsaBuilder::resolve_deferred`].
    pub(crate) fn with_budget() -> Self {
        Self { budget: Some(INITIAL_BUDGET), ..Self::default() }
    }

    /// A new variable. It is `undef` until it is written.
    pub fn declare(&mut self, ty: Type) -> Variable {
        self.types.push(ty)
    }

    /// Gives `variable` a value from the current end of `block` on.
    pub fn write(&mut self, variable: Variable, block: Block, value: Value) {
        self.values.insert((variable, block), value);
    }

    /// The value of `variable` at the current end of `block`.
    pub fn read(&mut self, ctx: &Context, func: &mut Function, variable: Variable, block: Block) -> Value {
        self.budget = self.budget.map(|left| if left == 0 { 0 } else { left + BUDGET_PER_READ });
        let value = self.search(ctx, func, variable, block);
        self.complete(ctx, func);
        func.resolve(value)
    }

    /// The value of `variable` on entry to `block`, whatever the block writes.
    pub(super) fn read_at_start(
        &mut self,
        ctx: &Context,
        func: &mut Function,
        variable: Variable,
        block: Block,
    ) -> Value {
        let value = match func.single_predecessor(block) {
            Some(predecessor) => self.search(ctx, func, variable, predecessor),
            None => self.merge_at(ctx, func, variable, block),
        };
        self.complete(ctx, func);
        func.resolve(value)
    }

    /// Declares that every branch to `block` is in place, and that the blocks they end will write nothing more.
    pub fn seal(&mut self, ctx: &Context, func: &mut Function, block: Block) {
        self.sealed.insert(block);
        self.unfilled.extend(self.waiting.remove(&block).into_iter().flatten());
        self.complete(ctx, func);
    }

    /// Seals every block, and removes the cycles of needless phis that only irreducible control flow leaves.
    pub fn finish(mut self, ctx: &Context, func: &mut Function) {
        self.is_all_sealed = true;
        for block in func.blocks() {
            self.unfilled.extend(self.waiting.remove(&block).into_iter().flatten());
        }
        self.complete(ctx, func);
        remove_redundant_phis(func, &self.filled);
    }

    /// Replaces the reads that were put off, once `func` has all its edges. Gives the phis that this takes.
    pub(crate) fn resolve_deferred(&mut self, ctx: &Context, func: &mut Function) -> Vec<Inst> {
        let mut events = SecondaryMap::<Variable, Vec<Event>>::new();
        self.deferred.retain(|&(_, read)| func.is_live(read));
        if self.deferred.is_empty() {
            return Vec::new();
        }
        self.deferred.iter().for_each(|&(variable, read)| events[variable].push(Event::Read(read)));
        for (&(variable, block), &value) in &self.values {
            if !events[variable].is_empty() && func.is_placed(block) {
                events[variable].push(Event::Write { at: func.terminator(block), value: func.resolve(value) });
            }
        }
        let (flow, mut promoter, mut phis) = (Flow::new(func), Promoter::new(), Vec::new());
        for (variable, events) in events.iter() {
            let Some(&Event::Read(first)) = events.first() else { continue };
            let ty = self.types[variable];
            phis.extend(promoter.promote(ctx, func, &flow, ty, first.into(), events, ctx.undef(ty).into()));
        }
        self.deferred.drain(..).for_each(|(_, read)| func.erase(read));
        phis
    }

    /// The phis that have been given operands, oldest first, with those that have since been removed.
    pub(crate) fn phis(&self) -> &[Inst] {
        &self.filled
    }

    fn is_sealed(&self, block: Block) -> bool {
        self.is_all_sealed || self.sealed.contains(&block)
    }

    /// Follows single predecessors up to a known value or a meeting of paths, and notes the result all the way back.
    fn search(&mut self, ctx: &Context, func: &mut Function, variable: Variable, mut block: Block) -> Value {
        let value = loop {
            match self.values.entry((variable, block)) {
                // The walk has met itself, in a cycle that nothing leads to.
                Entry::Occupied(known) if *known.get() == Value::PENDING => {
                    break ctx.poison(self.types[variable]).into();
                }
                Entry::Occupied(mut known) => {
                    known.insert(func.resolve(*known.get()));
                    break *known.get();
                }
                Entry::Vacant(unknown) => unknown.insert(Value::PENDING),
            };
            self.path.push(block);
            if self.budget == Some(0) {
                let phi = func.create_phi(block, self.types[variable]);
                self.deferred.push((variable, phi));
                break phi.into();
            }
            self.budget = self.budget.map(|left| left - 1);
            match func.single_predecessor(block).filter(|_| self.is_sealed(block)) {
                Some(predecessor) => block = predecessor,
                None => break self.merge_at(ctx, func, variable, block),
            }
        };
        self.values.extend(self.path.drain(..).map(|passed| ((variable, passed), value)));
        value
    }

    fn merge_at(&mut self, ctx: &Context, func: &mut Function, variable: Variable, block: Block) -> Value {
        let ty = self.types[variable];
        if block == func.entry() {
            return ctx.undef(ty).into();
        }
        let phi = func.create_phi(block, ty);
        let list = if self.is_sealed(block) { &mut self.unfilled } else { self.waiting.entry(block).or_default() };
        list.push((variable, phi));
        phi.into()
    }

    fn complete(&mut self, ctx: &Context, func: &mut Function) {
        let first_new = self.filled.len();
        let mut predecessors = Vec::new();
        while let Some((variable, phi)) = self.unfilled.pop() {
            predecessors.extend(func.predecessors(func.block_of(phi)));
            for predecessor in predecessors.drain(..) {
                let value = self.search(ctx, func, variable, predecessor);
                func.add_incoming(phi, value, predecessor);
            }
            self.filled.push(phi);
            self.is_queued.insert(phi, true);
        }
        // The newest phis are nearest to the writes. Taking them first moves each use only once.
        self.remove_trivial(ctx, func, self.filled[first_new..].iter().rev().copied().collect());
    }

    fn remove_trivial(&mut self, ctx: &Context, func: &mut Function, mut queue: VecDeque<Inst>) {
        while let Some(phi) = queue.pop_front() {
            self.is_queued.insert(phi, false);
            let mut others = func.incoming(phi).map(|(value, _)| value).filter(|&value| value != phi.into());
            let first = others.next();
            if others.any(|value| Some(value) != first) {
                continue;
            }
            drop(others);
            func.erase(phi);
            for user in func.users(phi) {
                if self.is_queued.get_mut(&user).is_some_and(|is_queued| !std::mem::replace(is_queued, true)) {
                    queue.push_back(user);
                }
            }
            func.replace_uses(phi, first.unwrap_or_else(|| ctx.poison(func.inst_type(phi)).into()));
        }
    }
}
