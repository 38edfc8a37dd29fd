//! MemorySSA: all of memory as one SSA variable.
//!
//! An access that may write is a MemoryDef, and makes a new [`State`]; one that only reads is a MemoryUse; a MemoryPhi
//! stands at the iterated dominance frontier of the defs.
//!
//! Only links within a block are stored. A block starts in its phi if it has one, and otherwise in the state that its
//! immediate dominator ends in, and a phi's operands are the states that its predecessors end in. So nothing outside a
//! block names one of its defs, and removing or adding one is a local edit.

mod check;
mod edit;

use std::cell::Cell;
use std::ops::RangeInclusive;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use memopt_ir::cfg::Flow;
use memopt_ir::{Block, ConstKind, Function, Inst, Intrinsic, Md, MemoryEffects, Op};
use rustc_hash::FxHashSet;

use crate::local::alias::scoped::declared_scopes;
use crate::{Behavior, Effects};

/// A version of memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum State {
    /// As the caller left it.
    LiveOnEntry,
    /// As this instruction left it.
    Def(Inst),
    /// As one of this block's predecessors left it.
    Phi(Block),
}

/// An instruction's part in MemorySSA.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AccessKind {
    /// It touches no memory, but may unwind or not return. It is listed so that passes find the edges the graph lacks.
    Exit,
    /// It only reads.
    Use,
    /// It may write, or orders other accesses.
    Def,
}

impl AccessKind {
    fn of(behavior: Behavior) -> Option<Self> {
        if behavior.memory.intersects(MemoryEffects::WRITE) || behavior.is_ordered {
            Some(Self::Def)
        } else if behavior.memory != MemoryEffects::NONE {
            Some(Self::Use)
        } else {
            (!behavior.always_continues()).then_some(Self::Exit)
        }
    }
}

#[derive(Clone, Default)]
struct Node {
    kind: Option<AccessKind>,
    behavior: Behavior,
    previous: PackedOption<Inst>,
    next: PackedOption<Inst>,
    /// The def before it in its block. It may have been removed since, and then its own link leads on.
    defining: Cell<PackedOption<Inst>>,
}

#[derive(Clone, Default)]
struct BlockNode {
    first: PackedOption<Inst>,
    last: PackedOption<Inst>,
    last_def: PackedOption<Inst>,
    has_phi: bool,
    /// How many of its instructions may unwind or not return.
    exits: u32,
    access_count: u32,
    /// A strict dominator, such that none in between has a def or a phi.
    above: Cell<PackedOption<Block>>,
}

/// The accesses of a function's reachable blocks, and the states between them.
pub struct MemorySsa {
    nodes: Vec<Node>,
    blocks: Vec<BlockNode>,
    access_count: usize,
    calls_returns_twice: bool,
    /// Whether any access may synchronize or recycle memory. It stays true when the last of them is removed.
    has_barriers: bool,
    /// The first `llvm.stacksave` of the entry block.
    first_stack_save: Option<Inst>,
    /// The scopes that are declared in a cycle, and the sorted positions of the blocks that declare them.
    cyclic_scopes: FxHashSet<Md>,
    declaring_blocks: Vec<u32>,
}

impl MemorySsa {
    pub(crate) fn new(effects: Effects, flow: &Flow) -> Self {
        let func = effects.func;
        let mut ssa = Self {
            nodes: vec![Node::default(); func.inst_capacity()],
            blocks: vec![BlockNode::default(); func.block_capacity()],
            access_count: 0,
            calls_returns_twice: false,
            has_barriers: false,
            first_stack_save: None,
            cyclic_scopes: FxHashSet::default(),
            declaring_blocks: Vec::new(),
        };
        let order = flow.cfg.reverse_postorder();
        for &block in order {
            ssa.blocks[block.index()].above.set(flow.dom.parent(block).into());
            for inst in func.insts(block) {
                let behavior = effects.behavior(inst);
                if let Some(kind) = AccessKind::of(behavior) {
                    ssa.link(inst, kind, behavior, block, ssa.last_access(block));
                }
                if matches!(func.op(inst), Op::Call(_) | Op::Invoke(_)) {
                    ssa.note_call(effects, flow, inst, behavior);
                }
            }
        }
        ssa.declaring_blocks.sort_unstable();

        let defining = order.iter().copied().filter(|block| ssa.blocks[block.index()].last_def.is_some());
        let mut frontier = Vec::new();
        if order.len() > 1 {
            flow.frontiers().iterated(&flow.dom, defining, None, &mut frontier);
        }
        for block in frontier {
            ssa.blocks[block.index()].has_phi = true;
        }
        ssa
    }

    fn note_call(&mut self, effects: Effects, flow: &Flow, inst: Inst, behavior: Behavior) {
        let Effects { ctx, func, .. } = effects;
        if func.block_of(inst) == func.entry() && func.intrinsic(ctx, inst) == Some(Intrinsic::StackSave) {
            self.first_stack_save.get_or_insert(inst);
        } else if behavior.memory == MemoryEffects::ANY {
            self.calls_returns_twice |= effects.call(inst).returns_twice();
        } else if behavior.memory == MemoryEffects::NONE
            && func.intrinsic(ctx, inst) == Some(Intrinsic::NoAliasScopeDecl)
            && flow.loops().may_repeat(func.block_of(inst))
            && let Some(&ConstKind::Metadata(list)) = ctx.const_kind(func.operand(inst, 1))
        {
            self.cyclic_scopes.extend(declared_scopes(ctx, list));
            self.declaring_blocks.push(flow.loops().position(func.block_of(inst)));
        }
    }

    pub(crate) fn access_count(&self) -> usize {
        self.access_count
    }

    /// Whether the function calls something like `setjmp`, which adds edges that the graph does not show.
    pub fn calls_returns_twice(&self) -> bool {
        self.calls_returns_twice
    }

    pub(crate) fn has_barriers(&self) -> bool {
        self.has_barriers
    }

    pub(crate) fn first_stack_save(&self) -> Option<Inst> {
        self.first_stack_save
    }

    pub(crate) fn is_declared_in_cycle(&self, scope: Md) -> bool {
        self.cyclic_scopes.contains(&scope)
    }

    #[inline]
    pub(crate) fn declares_scope_within(&self, positions: RangeInclusive<u32>) -> bool {
        let first = self.declaring_blocks.partition_point(|position| position < positions.start());
        self.declaring_blocks.get(first).is_some_and(|position| position <= positions.end())
    }

    /// The part that `inst` has, if it has one.
    #[inline]
    pub fn kind(&self, inst: Inst) -> Option<AccessKind> {
        self.nodes.get(inst.index())?.kind
    }

    /// What `inst` may do.
    #[inline]
    pub fn behavior(&self, inst: Inst) -> Behavior {
        self.nodes.get(inst.index()).map(|node| node.behavior).unwrap_or_default()
    }

    /// How many accesses `block` has.
    #[inline]
    pub(crate) fn accesses_in(&self, block: Block) -> u32 {
        self.blocks[block.index()].access_count
    }

    /// Whether `block` starts with a MemoryPhi.
    #[inline]
    pub fn has_phi(&self, block: Block) -> bool {
        self.blocks[block.index()].has_phi
    }

    /// Whether control that enters `block` is certain to leave it along an edge, or by its terminator.
    #[inline]
    pub fn always_completes(&self, block: Block) -> bool {
        self.blocks[block.index()].exits == 0
    }

    /// Whether control that enters the block of the access `inst` is known to get as far as `inst`.
    pub fn is_reached_from_start(&self, func: &Function, inst: Inst) -> bool {
        /// Searching further for each access would be quadratic in the size of a block.
        const MAX_STEPS: usize = 256;
        let block = func.block_of(inst);
        let mut before = self.accesses(block).take(MAX_STEPS);
        self.always_completes(block)
            || before.find(|&access| access == inst || !self.behavior(access).always_continues()) == Some(inst)
    }

    /// The first access of `block`.
    #[inline]
    pub fn first_access(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].first.expand()
    }

    /// The last access of `block`.
    #[inline]
    pub fn last_access(&self, block: Block) -> Option<Inst> {
        self.blocks[block.index()].last.expand()
    }

    /// The access after `access` in its block.
    #[inline]
    pub fn next_access(&self, access: Inst) -> Option<Inst> {
        self.nodes[access.index()].next.expand()
    }

    /// The access before `access` in its block.
    #[inline]
    pub fn previous_access(&self, access: Inst) -> Option<Inst> {
        self.nodes[access.index()].previous.expand()
    }

    /// The accesses of `block`, in order.
    #[inline]
    pub fn accesses(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        std::iter::successors(self.first_access(block), |&access| self.next_access(access))
    }

    /// The def before `access` in its block.
    #[inline]
    pub(crate) fn previous_def(&self, access: Inst) -> Option<Inst> {
        let link = &self.nodes[access.index()].defining;
        loop {
            let def = &self.nodes[link.get().expand()?.index()];
            if def.kind.is_some() {
                return link.get().expand();
            }
            // Shorten the chain of removed defs for the next access that follows it.
            if let Some(earlier) = def.defining.get().expand().map(|earlier| &self.nodes[earlier.index()])
                && earlier.kind.is_none()
            {
                def.defining.set(earlier.defining.get());
            }
            link.set(def.defining.get());
        }
    }

    /// The state that the access `inst` starts in.
    #[inline]
    pub fn state_before(&self, func: &Function, inst: Inst) -> State {
        self.previous_def(inst).map_or_else(|| self.state_at_start(func.block_of(inst)), State::Def)
    }

    /// The state that any instruction starts in. This searches for an access near it.
    pub fn state_before_inst(&self, func: &Function, inst: Inst) -> State {
        self.def_up_to(self.access_before(func, inst))
            .map_or_else(|| self.state_at_start(func.block_of(inst)), State::Def)
    }

    /// The state that any instruction leaves.
    pub fn state_after_inst(&self, func: &Function, inst: Inst) -> State {
        if self.kind(inst) == Some(AccessKind::Def) { State::Def(inst) } else { self.state_before_inst(func, inst) }
    }

    /// The state that `block` starts in.
    #[inline]
    pub fn state_at_start(&self, block: Block) -> State {
        let node = &self.blocks[block.index()];
        if node.has_phi {
            return State::Phi(block);
        }
        while let Some(above) = node.above.get().expand() {
            let owner = &self.blocks[above.index()];
            if let Some(def) = owner.last_def.expand() {
                return State::Def(def);
            } else if owner.has_phi {
                return State::Phi(above);
            }
            // Halve the path, so that a long run of blocks without defs is crossed only once.
            if let Some(next) = owner.above.get().expand().map(|next| &self.blocks[next.index()])
                && !next.makes_state()
            {
                owner.above.set(next.above.get());
            }
            node.above.set(owner.above.get());
        }
        State::LiveOnEntry
    }

    /// The state that `block` ends in, and so the operand that it gives a successor's phi.
    #[inline]
    pub fn state_at_end(&self, block: Block) -> State {
        self.blocks[block.index()].last_def.expand().map_or_else(|| self.state_at_start(block), State::Def)
    }
}

impl BlockNode {
    fn makes_state(&self) -> bool {
        self.has_phi || self.last_def.is_some()
    }
}
