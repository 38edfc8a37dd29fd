//! Adding and removing accesses.
//!
//! Removing a block's last def leaves the phis that it caused. They are then needless, but still correct.

use cranelift_entity::EntityRef;
use memopt_ir::cfg::Flow;
use memopt_ir::{Block, Function, Inst};

use super::{AccessKind, BlockNode, MemorySsa, Node};
use crate::Effects;

impl MemorySsa {
    /// The last access before `inst` in its block. Looks both ways, so it costs the distance to the nearest.
    pub(crate) fn access_before(&self, func: &Function, inst: Inst) -> Option<Inst> {
        let (mut earlier, mut later) = (inst, inst);
        loop {
            if self.kind(later).is_some() {
                return self.previous_access(later);
            }
            earlier = func.previous_inst(earlier)?;
            if self.kind(earlier).is_some() {
                return Some(earlier);
            }
            let Some(next) = func.next_inst(later) else { return self.last_access(func.block_of(inst)) };
            later = next;
        }
    }

    /// `access` if it is a def, and otherwise the def before it in its block.
    pub(super) fn def_up_to(&self, access: Option<Inst>) -> Option<Inst> {
        let access = access?;
        if self.kind(access) == Some(AccessKind::Def) { Some(access) } else { self.previous_def(access) }
    }

    /// Links a new access into its block, after `previous` or first.
    #[inline]
    pub(super) fn link(
        &mut self,
        inst: Inst,
        kind: AccessKind,
        behavior: crate::Behavior,
        block: Block,
        previous: Option<Inst>,
    ) {
        let defining = self.def_up_to(previous).into();
        let owner = &mut self.blocks[block.index()];
        owner.access_count += 1;
        owner.exits += u32::from(!behavior.always_continues());
        let link = previous.map_or(&mut owner.first, |previous| &mut self.nodes[previous.index()].next);
        let next = std::mem::replace(link, inst.into());
        *next.expand().map_or(&mut owner.last, |next| &mut self.nodes[next.index()].previous) = inst.into();
        self.nodes[inst.index()] = Node {
            kind: Some(kind),
            behavior,
            previous: previous.into(),
            next,
            defining: std::cell::Cell::new(defining),
        };
        self.access_count += 1;
        self.has_barriers |= behavior.may_synchronize || behavior.may_recycle;
        if kind == AccessKind::Def {
            self.redefine(next.expand(), Some(inst), block);
        }
    }

    /// Makes `def` the defining access of `first` and of what follows it, as far as the next def.
    fn redefine(&mut self, first: Option<Inst>, def: Option<Inst>, block: Block) {
        let mut current = first;
        while let Some(access) = current {
            let node = &self.nodes[access.index()];
            node.defining.set(def.into());
            if node.kind == Some(AccessKind::Def) {
                return;
            }
            current = node.next.expand();
        }
        self.blocks[block.index()].last_def = def.into();
    }

    /// Gives `inst`, which is in a reachable block, the part that it needs. Adds phis if it is its block's first def.
    pub(crate) fn add(&mut self, effects: Effects, flow: &Flow, inst: Inst) -> Option<AccessKind> {
        let (func, behavior) = (effects.func, effects.behavior(inst));
        let kind = AccessKind::of(behavior)?;
        self.nodes.resize(func.inst_capacity(), Node::default());
        let block = func.block_of(inst);
        let made_state = self.blocks[block.index()].makes_state();
        self.link(inst, kind, behavior, block, self.access_before(func, inst));
        // A block that has a phi already has phis at its frontier.
        if kind == AccessKind::Def && !made_state {
            let mut changed = Vec::new();
            flow.frontiers().iterated_until(&flow.dom, [block], |found| self.has_phi(found), &mut changed);
            for &join in &changed {
                self.blocks[join.index()].has_phi = true;
            }
            changed.push(block);
            self.reset_shortcuts_below(flow, changed);
        }
        Some(kind)
    }

    /// Takes in the blocks that have been put on edges. Each has one predecessor and no access, so no phi changes.
    pub(crate) fn follow_splits(&mut self, old: &Flow, new: &Flow) {
        self.blocks.resize(new.cfg.block_capacity(), BlockNode::default());
        for &block in new.cfg.reverse_postorder() {
            self.blocks[block.index()].above.set(new.dom.parent(block).into());
        }
        for position in &mut self.declaring_blocks {
            *position = new.loops().position(old.loops().order()[*position as usize]);
        }
        self.declaring_blocks.sort_unstable();
    }

    /// Undoes the shortcuts that lead past blocks which now make a state.
    fn reset_shortcuts_below(&mut self, flow: &Flow, mut pending: Vec<Block>) {
        while let Some(block) = pending.pop() {
            for child in flow.dom.children(block) {
                let node = &self.blocks[child.index()];
                node.above.set(block.into());
                pending.extend((!node.makes_state()).then_some(child));
            }
        }
    }

    /// Takes away the part of `inst`, which is still in its block. If it is to be added again, nothing may be left
    /// that names it; otherwise the accesses after it find their new def when they next need it.
    pub(crate) fn remove(&mut self, func: &Function, inst: Inst, will_return: bool) {
        let Some(kind) = self.kind(inst) else { return };
        let (block, defining) = (func.block_of(inst), self.previous_def(inst));
        let node = &mut self.nodes[inst.index()];
        let (previous, next, behavior) = (node.previous, node.next, std::mem::take(&mut node.behavior));
        node.kind = None;
        self.access_count -= 1;
        let owner = &mut self.blocks[block.index()];
        owner.access_count -= 1;
        owner.exits -= u32::from(!behavior.always_continues());
        *previous.expand().map_or(&mut owner.first, |previous| &mut self.nodes[previous.index()].next) = next;
        *next.expand().map_or(&mut owner.last, |next| &mut self.nodes[next.index()].previous) = previous;
        if owner.last_def == inst.into() {
            owner.last_def = defining.into();
        }
        if kind == AccessKind::Def && will_return {
            self.redefine(next.expand(), defining, block);
        }
    }
}
