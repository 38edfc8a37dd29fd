//! The read-only face of the memory analyses.

use memopt_ir::facts::Ranges;
use std::cell::{Cell, OnceCell, RefCell};

use memopt_ir::cfg::Flow;
use memopt_ir::{Block, Context, Function, Inst, Value};

use crate::address::{Addresses, TermList};
use crate::local::alias::AliasCaches;
use crate::local::captures::Escapes;
use crate::local::index::LazyIndex;
use crate::local::reach::Reach;
use crate::local::walker::WalkerState;
use crate::{Address, AliasAnalysis, Effects, MemorySsa, ModuleFacts};

/// A function's MemorySSA, and the caches of the analyses around it. It holds while the function changes only through
/// an [`Editor`](crate::Editor).
pub struct Memory {
    pub(crate) ssa: MemorySsa,
    pub(crate) addresses: RefCell<Addresses>,
    pub(crate) escapes: RefCell<Escapes>,
    pub(crate) reach: OnceCell<Reach>,
    pub(crate) alias: AliasCaches,
    pub(crate) walker: RefCell<WalkerState>,
    pub(crate) index: LazyIndex,
    pub(crate) uses_basic_aa: bool,
    /// Counts the alias queries that took more than a comparison of bases and offsets. Budgets are spent only on these.
    pub(crate) hard_queries: Cell<u32>,
}

impl Memory {
    /// Builds MemorySSA for a function.
    pub fn new(effects: Effects, flow: &Flow) -> Self {
        let ssa = MemorySsa::new(effects, flow);
        Self {
            index: LazyIndex::new(ssa.access_count()),
            ssa,
            addresses: RefCell::default(),
            escapes: RefCell::default(),
            reach: OnceCell::new(),
            alias: AliasCaches::default(),
            walker: RefCell::default(),
            uses_basic_aa: effects.facts.options.alias_chain.contains(&AliasAnalysis::Basic),
            hard_queries: Cell::new(0),
        }
    }

    /// Forgets the answers that a pass's edits may have made needlessly cautious.
    pub fn refresh(&mut self) {
        self.escapes.get_mut().clear();
        self.alias.forget_origins();
        self.walker.get_mut().forget();
        self.index = LazyIndex::new(self.ssa.access_count());
    }
}

/// Everything that a legality check may ask about one function. Only reachable code may be asked about.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The module's tables.
    pub ctx: &'a Context,
    /// The function.
    pub func: &'a Function,
    /// Its control flow.
    pub flow: &'a Flow,
    pub(crate) facts: &'a ModuleFacts,
    pub(crate) memory: &'a Memory,
}

impl<'a> View<'a> {
    /// A view of the function that `flow` and `memory` were built for.
    pub fn new(Effects { ctx, func, facts }: Effects<'a>, flow: &'a Flow, memory: &'a Memory) -> Self {
        Self { ctx, func, flow, facts, memory }
    }

    /// The effects model.
    #[inline]
    pub fn effects(&self) -> Effects<'a> {
        Effects { ctx: self.ctx, func: self.func, facts: self.facts }
    }

    /// MemorySSA.
    #[inline]
    pub fn ssa(&self) -> &'a MemorySsa {
        &self.memory.ssa
    }

    /// The value of `-memssa-check-limit`.
    #[doc(hidden)]
    pub fn walk_budget(&self) -> u32 {
        self.facts.options.walk_budget
    }

    /// How many alias queries so far were about real candidates. The difference between two readings is what a search
    /// has spent of its budget.
    #[inline]
    #[doc(hidden)]
    pub fn effort(&self) -> u32 {
        self.memory.hard_queries.get()
    }

    /// `pointer` as a base, an offset and indices.
    #[inline]
    pub fn address(&self, pointer: Value) -> Address {
        self.memory.addresses.borrow_mut().of(self.effects(), pointer)
    }

    /// The scaled indices of an address.
    pub fn terms(&self, address: Address) -> TermList {
        TermList::from_slice(self.memory.addresses.borrow().terms(address.terms))
    }

    /// Whether `test` holds for any instruction that an address is computed from: its base or an index.
    #[inline]
    pub fn depends_on(&self, address: Address, mut test: impl FnMut(Inst) -> bool) -> bool {
        let mut holds = |value: Value| value.as_inst().is_some_and(&mut test);
        holds(address.base)
            || address.constant_offset().is_none()
                && self.memory.addresses.borrow().terms(address.terms).iter().any(|term| holds(term.value))
    }

    /// `address` with its base and indices replaced as `substitute` says.
    pub fn substitute(&self, address: Address, substitute: impl Fn(Value) -> Value) -> Option<Address> {
        self.memory.addresses.borrow_mut().substitute(self.effects(), address, substitute)
    }

    /// The address that is as far from `to` as `address` is from `from`, which has the same base.
    pub fn rebase(&self, address: Address, from: Address, to: Address) -> Option<Address> {
        self.memory.addresses.borrow_mut().rebase(address, from, to)
    }

    pub(crate) fn ranges(&self) -> Ranges<'_> {
        Ranges { ctx: self.ctx, func: self.func, flow: Some(self.flow) }
    }

    /// The largest that an integer of at most 64 bits can be, read as unsigned, where `block` runs.
    pub fn unsigned_bound(&self, value: Value, block: Block) -> u64 {
        self.ranges().unsigned(value, Some(block)).high as u64
    }

    /// The place of a block in the order where loops are intervals.
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.flow.loops().position(block)
    }

    /// Whether `value` may be computed anew while the function runs, so that one name is several run-time values.
    #[inline]
    pub(crate) fn may_vary(&self, value: Value) -> bool {
        value
            .as_inst()
            .is_some_and(|inst| !self.func.is_live(inst) || self.flow.loops().may_repeat(self.func.block_of(inst)))
    }
}
