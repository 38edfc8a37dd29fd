//! What is certain to run, above all once a loop has been entered.
//!
//! In the order where loops are intervals, a block is certain to run in a loop's first iteration if nothing before it in
//! the loop can get past it: no edge to a later block, out of the loop or back to the header, no instruction that may
//! unwind or not return, and no inner cycle that may run for ever. One pass keeps the furthest that control can get.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use memopt_ir::cfg::Loop;
use memopt_ir::facts::header_phi;
use memopt_ir::{AttrKind, Block, Inst, IntPred, Op};
use memopt_memssa::{AccessKind, View};

use crate::utils::tables::filled;

/// Further than any block.
const AWAY: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct BlockFacts {
    /// The lowest level from which, once control enters the loop below, the block is certain to start.
    level: u32,
    /// Its first instruction that may not continue.
    first_exit: PackedOption<Inst>,
}

pub(crate) struct MustExecute {
    blocks: SecondaryMap<Block, BlockFacts>,
}

/// How far control can get from the blocks of one loop seen so far.
struct Progress {
    of: Loop,
    in_first_iteration: u32,
    in_any_iteration: u32,
    /// The level of its header.
    level: u32,
    /// Whether it has a side effect that counts as progress, so that it may run for ever even if it must progress.
    is_observable: bool,
}

impl MustExecute {
    pub(crate) fn new(view: &View) -> Self {
        let (loops, cfg, ssa) = (view.flow.loops(), &view.flow.cfg, view.ssa());
        let mut blocks = filled::<Block, BlockFacts>(cfg.block_capacity());
        let mut open: Vec<Progress> = Vec::new();
        for &block in loops.order() {
            while let Some(inner) = open.pop_if(|inner| !loops.contains(inner.of, block)) {
                if let Some(outer) = open.last_mut() {
                    let reach =
                        if !inner.is_observable && must_end(view, inner.of) { inner.in_any_iteration } else { AWAY };
                    outer.advance(reach, true);
                    outer.is_observable |= inner.is_observable;
                }
            }
            let position = loops.position(block);
            let level = open.last().map_or(0, |around| {
                if around.in_first_iteration <= position { around.level } else { open.len() as u32 }
            });
            if let Some(own) = loops.headed_by(block) {
                open.push(Progress {
                    of: own,
                    in_first_iteration: 0,
                    in_any_iteration: 0,
                    level,
                    is_observable: false,
                });
            }
            let Some(current) = open.last_mut() else { continue };

            let first_exit = ssa.accesses(block).find(|&access| !ssa.behavior(access).always_continues());
            blocks[block] = BlockFacts { level, first_exit: first_exit.into() };
            current.is_observable |= ssa.accesses(block).any(|access| may_be_observed(view, access));
            if first_exit.is_some() || cfg.successors(block).is_empty() {
                current.advance(AWAY, true);
            }
            for &target in cfg.successors(block) {
                let reach = match loops.headed_by(target) {
                    _ if loops.position(target) > position => loops.position(target),
                    Some(repeated) if loops.contains(repeated, block) => loops.span(repeated).end,
                    _ => AWAY,
                };
                current.advance(reach, !is_skipped_at_first(view, current.of, block, target));
            }
        }
        Self { blocks }
    }

    /// The lowest level from which `inst`, in a loop, is certain to run; its own depth if there is none.
    #[inline]
    pub(crate) fn level(&self, view: &View, inst: Inst) -> usize {
        let block = view.func.block_of(inst);
        let facts = self.blocks[block];
        let is_cut_off = facts
            .first_exit
            .expand()
            .is_some_and(|exit| !view.func.is_live(exit) || view.func.comes_before(exit, inst));
        (if is_cut_off { view.flow.loops().block_depth(block) } else { facts.level }) as usize
    }
}

impl Progress {
    fn advance(&mut self, reach: u32, is_in_first_iteration: bool) {
        self.in_any_iteration = self.in_any_iteration.max(reach);
        if is_in_first_iteration {
            self.in_first_iteration = self.in_first_iteration.max(reach);
        }
    }
}

/// Whether the access `goal` is certain to run once the access `start` has begun.
pub(crate) fn always_reaches(view: &View, start: Inst, goal: Inst) -> bool {
    const MAX_STEPS: usize = 128;
    let (func, ssa, cfg) = (view.func, view.ssa(), &view.flow.cfg);
    let will_return = func.attrs(view.ctx).has(AttrKind::WillReturn);
    let (mut pending, mut seen, mut steps) = (vec![(func.block_of(start), Some(start))], Vec::new(), 0);
    'paths: while let Some((block, first)) = pending.pop() {
        for access in std::iter::successors(first, |&access| ssa.next_access(access)) {
            steps += 1;
            if access == goal {
                continue 'paths;
            } else if steps > MAX_STEPS || !ssa.behavior(access).always_continues() {
                return false;
            }
        }
        let may_stay = !will_return && cfg.successors(block).iter().any(|&next| cfg.rank(next) <= cfg.rank(block));
        let leaves =
            matches!(func.op(func.terminator(block)), Op::CatchSwitch { .. }) || cfg.successors(block).is_empty();
        if may_stay || leaves || seen.len() + cfg.successors(block).len() > MAX_STEPS {
            return false;
        }
        for &next in cfg.successors(block) {
            if !seen.contains(&next) {
                seen.push(next);
                pending.push((next, ssa.first_access(next)));
            }
        }
    }
    true
}

/// Whether `access` may be volatile, synchronize or do input or output. Any call that writes may.
fn may_be_observed(view: &View, access: Inst) -> bool {
    let is_opaque_call = || view.func.op(access).call_sig().is_some() && !is_plain_memory_intrinsic(view, access);
    view.ssa().behavior(access).is_ordered || view.ssa().kind(access) == Some(AccessKind::Def) && is_opaque_call()
}

fn is_plain_memory_intrinsic(view: &View, call: Inst) -> bool {
    view.func.as_mem_intrinsic(view.ctx, call).is_some() || view.func.is_lifetime_marker(view.ctx, call)
}

/// Whether the language forbids a loop to run for ever without side effects.
fn must_end(view: &View, of: Loop) -> bool {
    let (ctx, func, loops) = (view.ctx, view.func, view.flow.loops());
    let must_progress = |latch| func.has_loop_property(ctx, latch, "llvm.loop.mustprogress");
    func.attrs(ctx).has(AttrKind::MustProgress)
        || func.attrs(ctx).has(AttrKind::WillReturn)
        || loops.latches(&view.flow.cfg, of).all(must_progress)
}

/// Whether the first iteration cannot take the edge, as that of `for (i = 0; i < 8; i++)` cannot take the exit.
fn is_skipped_at_first(view: &View, of: Loop, from: Block, to: Block) -> bool {
    let (ctx, func) = (view.ctx, view.func);
    let branch = func.terminator(from);
    let at_first = |value| ctx.as_int(header_phi(func, view.flow, of, value).map_or(value, |(start, _)| start));
    let outcome = || {
        let (compare, Op::ICmp(condition)) = func.def(func.operand(branch, 0))? else { return None };
        let (left, right) = (at_first(func.operand(compare, 0))?, at_first(func.operand(compare, 1))?);
        let order = if condition.is_signed() {
            left.signed().cmp(&right.signed())
        } else {
            left.unsigned().cmp(&right.unsigned())
        };
        Some(match condition {
            IntPred::Eq => order.is_eq(),
            IntPred::Ne => order.is_ne(),
            IntPred::Ult | IntPred::Slt => order.is_lt(),
            IntPred::Ule | IntPred::Sle => order.is_le(),
            IntPred::Ugt | IntPred::Sgt => order.is_gt(),
            IntPred::Uge | IntPred::Sge => order.is_ge(),
        })
    };
    func.op(branch) == Op::CondBr
        && outcome().is_some_and(|holds| func.operand(branch, if holds { 1 } else { 2 }) != to.into())
}
