//! Removes blocks that only jump, or only gather values for the next block's phis, by sending their predecessors on.
//!
//! A phi has one value for each predecessor, so a block must stay if it is what tells two edges apart:
//!
//! ```llvm
//! entry:  br i1 %c, label %empty, label %join
//! empty:  br label %join
//! join:   %x = phi i32 [ 0, %entry ], [ 1, %empty ]
//! ```

use memopt_ir::cfg::Cfg;
use memopt_ir::{Block, Context, Function, Inst, MdKind, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::utils::edges::prune_phis;

/// Where `block` jumps to, if it does nothing else and every edge into it can be redirected.
///
/// `order` may be from before blocks were merged or bypassed.
pub(super) fn find_target(ctx: &Context, func: &Function, order: &Cfg, block: Block) -> Option<Block> {
    let jump = func.last_inst(block).filter(|&last| matches!(func.op(last), Op::Br))?;
    let has_phis =
        func.previous_inst(jump).map_or(Some(false), |last| (matches!(func.op(last), Op::Phi)).then_some(true))?;
    let is_passed_on = |phi| func.uses(phi).all(|slot| func.use_block(slot) == block);
    // Without its header, a loop would become one with the loop inside it.
    let is_header = || func.predecessors(block).any(|source| order.rank(source) >= order.rank(block));
    if has_phis && !func.phis(block).all(is_passed_on) || is_header() {
        return None;
    }
    let is_plain = |branch| matches!(func.op(branch), Op::Br | Op::CondBr | Op::Switch | Op::Invoke(_));
    let has_hints = |branch| func.metadata(ctx, branch, MdKind::LOOP).is_some();
    let target = func.operand(jump, 0).as_block()?;
    let is_needed = block == func.entry()
        || func.address_label(block).is_some()
        || has_hints(jump)
        // Without its latch, a loop would take on the hints of the loop inside it, such as that it must end.
        || order.rank(target) <= order.rank(block) && func.users(block).any(has_hints)
        || !func.users(block).all(is_plain);
    (!is_needed).then_some(target)
}

pub(super) fn bypass_empty_blocks(ctx: &Context, func: &mut Function, order: &Cfg) -> usize {
    // Starting from where each chain of empty blocks ends, no edge moves twice.
    let mut targets: Vec<Block> = func.blocks().filter_map(|block| find_target(ctx, func, order, block)).collect();
    targets.sort_unstable();
    targets.dedup();
    targets.retain(|&target| find_target(ctx, func, order, target).is_none());
    let (mut count, mut staying) = (0, Vec::new());
    for &target in &targets {
        count += bypass_into(ctx, func, order, target, &mut staying);
    }
    while let Some(target) = staying.pop() {
        targets.push(target);
        count += bypass_into(ctx, func, order, target, &mut staying);
    }
    prune_phis(func, &mut targets);
    count
}

/// Removes the empty blocks that lead to `target`, and adds to `staying` those that its phis need.
fn bypass_into(ctx: &Context, func: &mut Function, order: &Cfg, target: Block, staying: &mut Vec<Block>) -> usize {
    let phis: SmallVec<[Inst; 8]> = func.phis(target).collect();
    let mut values_from: FxHashMap<Block, SmallVec<[Value; 4]>> = FxHashMap::default();
    for (index, &phi) in phis.iter().enumerate() {
        for (value, source) in func.incoming(phi) {
            values_from.entry(source).or_default().resize(index + 1, value);
        }
    }
    let (mut candidates, mut count): (SmallVec<[Block; 8]>, _) = (func.predecessors(target).collect(), 0);
    while let Some(empty) = candidates.pop() {
        if !func.is_placed(empty) || find_target(ctx, func, order, empty) != Some(target) {
            continue;
        }
        let values = values_from.get(&empty).cloned().unwrap_or_default();
        let own_phis: Vec<Inst> = func.phis(empty).collect();
        let gathered: FxHashMap<(Value, Block), Value> = own_phis
            .iter()
            .flat_map(|&phi| func.incoming(phi).map(move |(value, source)| ((phi.into(), source), value)))
            .collect();
        let values_via = |source| -> SmallVec<[Value; 4]> {
            values.iter().map(|&value| gathered.get(&(value, source)).copied().unwrap_or(value)).collect()
        };
        let clashes = |source| values_from.get(&source).is_some_and(|theirs| *theirs != values_via(source));
        if func.predecessors(empty).any(clashes) {
            staying.push(empty);
            continue;
        }
        for source in func.predecessors(empty).collect::<SmallVec<[Block; 8]>>() {
            let values = values_via(source);
            phis.iter().zip(&values).for_each(|(&phi, &value)| func.add_incoming(phi, value, source));
            values_from.extend((!phis.is_empty()).then_some((source, values)));
            candidates.push(source);
        }
        for phi in own_phis {
            func.replace_uses(phi, ctx.poison(func.inst_type(phi)));
            func.erase(phi);
        }
        func.replace_uses(empty, target);
        func.erase(func.terminator(empty));
        func.unplace_block(empty);
        count += 1;
    }
    count
}
