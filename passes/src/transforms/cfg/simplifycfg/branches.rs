//! A branch with one possible target becomes a jump.
//!
//! ```llvm
//! ; before                             ; after
//! br i1 true, label %yes, label %no    br label %yes
//! ```

use memopt_ir::{Block, Const, Context, Function, MdKind, Op};
use memopt_memssa::ModuleFacts;

use crate::utils::dead_code::erase_dead;
use crate::utils::edges::{prune_phis, replace_with_jump};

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
