//! Removing edges: branches with one possible target, and the blocks that nothing reaches any more.

use cranelift_entity::SecondaryMap;
use memopt_ir::cfg::Cfg;
use memopt_ir::{Block, Const, Context, Function, Inst, MdKind, Op, Position, Type};
use memopt_memssa::ModuleFacts;

use crate::dce::erase_dead;

/// The one block that the conditional branch or switch of `block` can go to.
pub(super) fn find_only_target(ctx: &Context, func: &Function, block: Block) -> Option<Block> {
    let terminator = func.terminator(block);
    let target = match (func.op(terminator), func.operands(terminator)) {
        (Op::CondBr, &[condition, if_true, _]) if condition == Const::TRUE.into() => if_true,
        (Op::CondBr, &[condition, _, if_false]) if condition == Const::FALSE.into() => if_false,
        (Op::Switch, [value, default, cases @ ..]) if ctx.as_int(*value).is_some() => {
            cases.chunks_exact(2).find(|case| case[0] == *value).map_or(*default, |case| case[1])
        }
        (Op::CondBr | Op::Switch, &[_, first, ..]) if func.successors(block).all(|other| first == other.into()) => {
            first
        }
        _ => return None,
    };
    target.as_block()
}

pub(super) fn fold_decided_branches(ctx: &Context, facts: &ModuleFacts, func: &mut Function) -> usize {
    let decided: Vec<_> =
        func.blocks().filter_map(|block| Some((block, find_only_target(ctx, func, block)?))).collect();
    let (mut abandoned, mut conditions) = (Vec::new(), Vec::new());
    for &(block, target) in &decided {
        let branch = func.terminator(block);
        conditions.extend(func.operand(branch, 0).as_inst());
        let jump = replace_with_jump(func, block, target, &mut abandoned);
        func.set_metadata(ctx, jump, MdKind::LOOP, func.metadata(ctx, branch, MdKind::LOOP));
    }
    prune_phis(func, &mut abandoned);
    erase_dead(ctx, facts, func, &mut conditions, || ());
    decided.len()
}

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
