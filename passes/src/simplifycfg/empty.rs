//! Removes blocks that only jump, by sending their predecessors straight on.
//!
//! A phi has one value for each predecessor, so a block must stay if it is what tells two edges apart:
//!
//! ```llvm
//! entry:  br i1 %c, label %empty, label %join
//! empty:  br label %join
//! join:   %x = phi i32 [ 0, %entry ], [ 1, %empty ]
//! ```

use memopt_ir::{Block, Context, Function, Inst, MdKind, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::prune_phis;

/// Where `block` jumps to, if it does nothing else and every edge into it can be redirected.
pub(super) fn find_target(ctx: &Context, func: &Function, block: Block) -> Option<Block> {
    let jump = func.first_inst(block).filter(|&first| func.op(first) == Op::Br)?;
    let is_plain = |branch| matches!(func.op(branch), Op::Br | Op::CondBr | Op::Switch | Op::Invoke(_));
    let is_needed = block == func.entry()
        || func.address_label(block).is_some()
        || func.metadata(ctx, jump, MdKind::LOOP).is_some()
        || !func.users(block).all(is_plain);
    func.operand(jump, 0).as_block().filter(|&target| target != block && !is_needed)
}

pub(super) fn bypass_empty_blocks(ctx: &Context, func: &mut Function) -> usize {
    // Starting from where each chain of empty blocks ends, no edge moves twice.
    let mut targets: Vec<Block> = func.blocks().filter_map(|block| find_target(ctx, func, block)).collect();
    targets.sort_unstable();
    targets.dedup();
    targets.retain(|&target| find_target(ctx, func, target).is_none());
    let (mut count, mut staying) = (0, Vec::new());
    for &target in &targets {
        count += bypass_into(ctx, func, target, &mut staying);
    }
    while let Some(target) = staying.pop() {
        count += bypass_into(ctx, func, target, &mut staying);
    }
    prune_phis(func, &mut targets);
    count
}

/// Removes the empty blocks that lead to `target`, and adds to `staying` those that its phis need.
fn bypass_into(ctx: &Context, func: &mut Function, target: Block, staying: &mut Vec<Block>) -> usize {
    let phis: Vec<Inst> = func.phis(target).collect();
    let mut values_from: FxHashMap<Block, SmallVec<[Value; 4]>> = FxHashMap::default();
    for (index, &phi) in phis.iter().enumerate() {
        for (value, source) in func.incoming(phi) {
            values_from.entry(source).or_default().resize(index + 1, value);
        }
    }
    let (mut candidates, mut count): (Vec<Block>, _) = (func.predecessors(target).collect(), 0);
    while let Some(empty) = candidates.pop() {
        if !func.is_placed(empty) || find_target(ctx, func, empty) != Some(target) {
            continue;
        }
        let values = values_from.get(&empty).cloned().unwrap_or_default();
        if func.predecessors(empty).any(|source| values_from.get(&source).is_some_and(|theirs| *theirs != values)) {
            staying.push(empty);
            continue;
        }
        for source in func.predecessors(empty).collect::<Vec<_>>() {
            phis.iter().zip(&values).for_each(|(&phi, &value)| func.add_incoming(phi, value, source));
            values_from.insert(source, values.clone());
            candidates.push(source);
        }
        func.replace_uses(empty, target);
        func.erase(func.terminator(empty));
        func.unplace_block(empty);
        count += 1;
    }
    count
}
