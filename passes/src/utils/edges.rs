//! Removing edges, and the blocks that nothing reaches any more. MemorySSA is not kept in step.

use cranelift_entity::SecondaryMap;
use memopt_ir::cfg::Cfg;
use memopt_ir::{Block, Function, Inst, Op, Position, Type};

/// Ends `block` with a jump to `target`, one of its successors. Adds those to `abandoned`, for [`prune_phis`].
pub(crate) fn replace_with_jump(func: &mut Function, block: Block, target: Block, abandoned: &mut Vec<Block>) -> Inst {
    abandoned.extend(func.successors(block));
    let (old, jump) = (func.terminator(block), func.create_inst(Op::Br, Type::VOID, &[target.into()]));
    func.set_location(jump, func.location(old));
    func.insert(jump, Position::End(block));
    func.erase(old);
    jump
}

/// Empties `blocks`, dropping from their phis the operands for edges that no longer exist.
pub(crate) fn prune_phis(func: &mut Function, blocks: &mut Vec<Block>) {
    blocks.sort_unstable();
    blocks.dedup();
    let mut edges_from: SecondaryMap<Block, u32> = SecondaryMap::new();
    for block in blocks.drain(..) {
        for phi in func.phis(block).collect::<Vec<_>>() {
            func.predecessors(block).for_each(|source| edges_from[source] += 1);
            func.retain_incoming(phi, |_, source| {
                let left = edges_from[source];
                edges_from[source] = left.saturating_sub(1);
                left > 0
            });
        }
    }
}

/// Removes the blocks that `cfg` does not reach, and counts them. One whose address is taken stays, emptied.
pub(crate) fn remove_unreachable_blocks(func: &mut Function, cfg: &Cfg) -> usize {
    let is_emptied = |block| func.first_inst(block).is_some_and(|first| func.op(first) == Op::Unreachable);
    let is_dead =
        |&block: &Block| !(cfg.is_reachable(block) || func.address_label(block).is_some() && is_emptied(block));
    let dead: Vec<Block> = func.blocks().filter(is_dead).collect();
    let mut abandoned = Vec::new();
    for &block in &dead {
        abandoned.extend(func.successors(block).filter(|&target| cfg.is_reachable(target)));
        while let Some(inst) = func.last_inst(block) {
            func.erase(inst);
        }
        if func.address_label(block).is_some() {
            let end = func.create_inst(Op::Unreachable, Type::VOID, &[]);
            func.insert(end, Position::End(block));
        } else {
            func.unplace_block(block);
        }
    }
    prune_phis(func, &mut abandoned);
    dead.len()
}
