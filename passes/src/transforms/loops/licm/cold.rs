//! Which calls of a loop are seldom made, by what the front end or a profile has said.

use memopt_ir::{AttrKind, Block, Inst, MdKind, Op};
use memopt_memssa::View;

/// An edge that is taken once in so many times, or less often, leads to cold code.
const RARITY: u64 = 20;
/// How far up the dominator tree such an edge is sought.
const MAX_STEPS: usize = 8;

/// Whether `inst` is a call that most iterations of its innermost loop do not make.
pub(super) fn is_cold_call(view: &View, inst: Inst) -> bool {
    let (func, flow, loops) = (view.func, view.flow, view.flow.loops());
    let block = func.block_of(inst);
    let (Op::Call(_), Some(around)) = (func.op(inst), loops.innermost(block)) else { return false };
    let header = loops.header(around);
    let is_avoidable = !flow.cfg.predecessors(header).iter().any(|&latch| flow.dom.dominates(block, latch));
    let mut above = std::iter::successors(Some(block), |&block| flow.dom.parent(block))
        .take_while(|&block| block != header)
        .take(MAX_STEPS);
    // Outside its lifetime a slot may not be stored to, and the exits would do that.
    is_avoidable
        && !func.is_lifetime_marker(view.ctx, inst)
        && (func.as_call(view.ctx, inst).is_some_and(|call| call.has(AttrKind::Cold))
            || above.any(|block| is_seldom_entered(view, block)))
}

/// Whether the only edge into `block` has a small share of its branch's weights.
pub(super) fn is_seldom_entered(view: &View, block: Block) -> bool {
    let (ctx, func) = (view.ctx, view.func);
    let share = || {
        let from = func.single_predecessor(block)?;
        let profile = ctx.md_tuple(func.metadata(ctx, func.terminator(from), MdKind::PROF)?)?;
        let weights = profile.filter_map(|operand| ctx.as_u64(ctx.md_const(operand?)?));
        let ours = weights.clone().zip(func.successors(from)).find(|&(_, to)| to == block)?.0;
        Some(ours.saturating_mul(RARITY) <= weights.fold(0, u64::saturating_add))
    };
    share() == Some(true)
}
