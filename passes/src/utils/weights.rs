//! Branch weights, and the blocks that they and other signs show to be cold.

use cranelift_entity::EntitySet;
use memopt_ir::cfg::Cfg;
use memopt_ir::{Block, Context, Function, Inst, MdKind, Op, Type};
use smallvec::SmallVec;

/// An edge that is taken less than once in this many times is cold.
const COLD_RATIO: u64 = 50;

pub(crate) type Weights = SmallVec<[u64; 2]>;

/// The weight of each edge of a branch or switch, or of each arm of a select.
pub(crate) fn weights(ctx: &Context, func: &Function, inst: Inst) -> Option<Weights> {
    let mut operands = ctx.md_tuple(func.metadata(ctx, inst, MdKind::PROF)?)?.flatten();
    if ctx.md_string(operands.next()?)? != b"branch_weights" {
        return None;
    }
    // Weights have 32 bits, so that sums of them cannot overflow.
    let weight = |operand| Some(ctx.as_u64(ctx.md_const(operand)?)?.min(u32::MAX.into()));
    let weights: Weights = operands.filter_map(weight).collect();
    let edges = if func.op(inst) == Op::Switch { func.operands(inst).len() / 2 } else { 2 };
    (weights.len() == edges).then_some(weights)
}

/// Sets or removes the weights of `inst`, scaled to fit 32 bits.
pub(crate) fn set_weights(ctx: &Context, func: &mut Function, inst: Inst, weights: Option<&[u64]>) {
    let node = weights.map(|weights| {
        let excess = 32u32.saturating_sub(weights.iter().max().map_or(64, |largest| largest.leading_zeros()));
        let numbers = weights.iter().map(|&weight| ctx.intern_md_const(ctx.uint(Type::I32, (weight >> excess).into())));
        let operands: Vec<_> = [ctx.intern_md_string(b"branch_weights")].into_iter().chain(numbers).map(Some).collect();
        ctx.intern_md_tuple(&operands)
    });
    func.set_metadata(ctx, inst, MdKind::PROF, node);
}

/// Exchanges the targets of a conditional branch, or the arms of a select, with their weights.
pub(crate) fn swap_arms(ctx: &Context, func: &mut Function, inst: Inst) {
    let (first, second) = (func.operand(inst, 1), func.operand(inst, 2));
    func.set_operand(inst, 1, second);
    func.set_operand(inst, 2, first);
    if let Some(old) = weights(ctx, func, inst) {
        set_weights(ctx, func, inst, Some(&[old[1], old[0]]));
    }
}

/// Whether the weights of a conditional branch say that it nearly always goes one way.
pub(crate) fn is_predictable(ctx: &Context, func: &Function, branch: Inst) -> bool {
    weights(ctx, func, branch).is_some_and(|it| it[0].min(it[1]).saturating_mul(COLD_RATIO) < it[0].max(it[1]))
}

/// Whether the edge from `from` to `to`, or one just before it that is the only way there, has a small share of its
/// branch's weights.
pub(crate) fn is_rare_edge(ctx: &Context, func: &Function, from: Block, to: Block) -> bool {
    /// An edge is rare if it is taken once in so many times, or less often.
    const RARITY: u64 = 20;
    const MAX_STEPS: usize = 4;
    let edges = std::iter::successors(Some((from, to)), |&(from, _)| Some((func.single_predecessor(from)?, from)));
    edges.take(MAX_STEPS).any(|(from, to)| {
        weights(ctx, func, func.terminator(from)).is_some_and(|all| {
            let own: u64 = func.successors(from).zip(&all).filter(|edge| edge.0 == to).map(|edge| edge.1).sum();
            own.saturating_mul(RARITY) <= all.iter().sum()
        })
    })
}

/// The blocks that run only after an unlikely branch or an exception, or on the way to an `unreachable`.
pub(crate) fn cold_blocks(ctx: &Context, func: &Function, cfg: &Cfg) -> EntitySet<Block> {
    let mut cold = EntitySet::new();
    for &block in cfg.reverse_postorder().iter().rev() {
        let successors = cfg.successors(block);
        let is_doomed = !successors.is_empty() && successors.iter().all(|&next| cold.contains(next));
        if is_doomed || matches!(func.op(func.terminator(block)), Op::Unreachable | Op::Resume) {
            cold.insert(block);
        }
    }
    // A function that never returns is not cold from its own point of view.
    if cold.contains(func.entry()) {
        cold.clear();
    }
    for &block in &cfg.reverse_postorder()[1..] {
        let is_cold_edge = |&from: &Block| {
            let branch = func.terminator(from);
            let is_unlikely = |it: Weights| {
                let own = func.successors(from).zip(&it).filter(|edge| edge.0 == block).map(|edge| edge.1);
                own.sum::<u64>().saturating_mul(COLD_RATIO) < it.iter().sum()
            };
            cold.contains(from)
                || cfg.rank(from) >= cfg.rank(block)
                || func.op(branch) == Op::CondBr && weights(ctx, func, branch).is_some_and(is_unlikely)
        };
        if func.op(func.first_non_phi(block)).is_pad() || cfg.predecessors(block).iter().all(is_cold_edge) {
            cold.insert(block);
        }
    }
    cold
}
