//! Removing edges, and the blocks that nothing reaches any more. MemorySSA is not kept in step.

use memopt_ir::cfg::Cfg;
use memopt_ir::{Block, Context, Function, Inst, MdKind, Op, Position, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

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
    let mut edges_from = FxHashMap::<Block, u32>::default();
    for block in blocks.drain(..) {
        for phi in func.phis(block).collect::<smallvec::SmallVec<[Inst; 8]>>() {
            // A phi has an operand for each edge that there is, so with no more than that it has none to lose.
            if func.predecessors(block).count() == func.incoming(phi).len() {
                continue;
            }
            func.predecessors(block).for_each(|source| *edges_from.entry(source).or_default() += 1);
            func.retain_incoming(phi, |_, source| {
                let left = edges_from.get_mut(&source).filter(|left| **left > 0);
                left.map(|left| *left -= 1).is_some()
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

/// Drops from the phis of `to` the operands for one edge from `from`.
pub(crate) fn remove_edge(func: &mut Function, from: Block, to: Block) {
    for phi in func.phis(to).collect::<smallvec::SmallVec<[Inst; 8]>>() {
        let mut is_found = false;
        func.retain_incoming(phi, |_, source| source != from || std::mem::replace(&mut is_found, true));
    }
}

/// Ends `block` with a new terminator, whose targets were all among those of the old one, and mends their phis.
pub(crate) fn set_terminator(ctx: &Context, func: &mut Function, block: Block, op: Op, operands: &[Value]) -> Inst {
    let (old, new) = (func.terminator(block), func.create_inst(op, Type::VOID, operands));
    let mut gained = FxHashMap::<Block, i32>::default();
    operands.iter().filter_map(|operand| operand.as_block()).for_each(|target| *gained.entry(target).or_default() += 1);
    let targets: Vec<Block> = func.successors(block).collect();
    targets.iter().for_each(|&target| *gained.entry(target).or_default() -= 1);
    for target in targets {
        let change = gained.remove(&target).unwrap_or(0);
        for phi in func.phis(target).filter(|_| change != 0).collect::<Vec<_>>() {
            let value = func.incoming_from(phi, block).expect("a phi has a value for each edge");
            (0..change).for_each(|_| func.add_incoming(phi, value, block));
            let mut excess = -change;
            func.retain_incoming(phi, |_, source| {
                excess -= i32::from(source == block);
                source != block || excess < 0
            });
        }
    }
    func.set_location(new, func.location(old));
    func.set_metadata(ctx, new, MdKind::LOOP, func.metadata(ctx, old, MdKind::LOOP));
    func.insert(new, Position::End(block));
    func.erase(old);
    new
}

/// Ends `block` with a jump to `target`, one of its successors, and mends the phis of the others.
pub(crate) fn jump_to(ctx: &Context, func: &mut Function, block: Block, target: Block) {
    set_terminator(ctx, func, block, Op::Br, &[target.into()]);
}

/// Sends the edges from `sources` to `target` through a new block, which merges their values in phis of its own.
pub(crate) fn gather_edges(func: &mut Function, sources: &[Block], target: Block) -> Block {
    let (middle, is_source) = (func.create_block(), sources.iter().copied().collect::<FxHashSet<Block>>());
    func.place_block_after(middle, sources.last().copied());
    if !func.name(target).is_empty() {
        func.derive_name(middle, target, ".split");
    }
    for &source in sources {
        let terminator = func.terminator(source);
        for position in 0..func.operands(terminator).len() {
            if func.operand(terminator, position) == target.into() {
                func.set_operand(terminator, position, middle.into());
            }
        }
    }
    for phi in func.phis(target).collect::<Vec<_>>() {
        let mut moved: Vec<Value> = Vec::new();
        func.retain_incoming(phi, |value, source| {
            moved.extend(is_source.contains(&source).then_some([value, source.into()]).into_iter().flatten());
            !is_source.contains(&source)
        });
        let mut value = moved[0];
        if moved.iter().step_by(2).any(|&other| other != value) {
            let merge = func.create_inst(Op::Phi, func.inst_type(phi), &moved);
            func.insert(merge, Position::End(middle));
            value = merge.into();
        }
        func.add_incoming(phi, value, middle);
    }
    let jump = func.create_inst(Op::Br, Type::VOID, &[target.into()]);
    func.set_location(jump, func.location(func.terminator(sources[0])));
    func.insert(jump, Position::End(middle));
    middle
}

/// Whether the phis of `target` take the same values from `a` as from `b`.
pub(crate) fn phis_agree(func: &Function, target: Block, a: Block, b: Block) -> bool {
    func.phis(target).all(|phi| func.incoming_from(phi, a) == func.incoming_from(phi, b))
}

/// Removes the blocks that edits have cut off.
pub(crate) fn remove_cut_off_blocks(func: &mut Function) {
    remove_unreachable_blocks(func, &Cfg::new(func));
}
