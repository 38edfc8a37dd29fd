//! `jump-threading`: a predecessor that decides a block's branch gets its own copy of the block, without the branch.
//!
//! ```llvm
//! ; before                                        ; after
//! found:  br label %join                          found:  br label %use
//! join:   %ok = phi i1 [ true, %found ], ...      join:   %ok = phi i1 ...
//!         br i1 %ok, label %use, label %fail              br i1 %ok, label %use, label %fail
//! ```
//!
//! A predecessor decides the branch by the values that it gives to phis, and by the branches that led to it. The header
//! of a loop is never copied or jumped to, since that would give the loop a second entry or a second shape.
//!
//! Cost: a short search for each edge. The copies may add only a fixed share of the function's size.

use cranelift_entity::EntitySet;
use memopt_ir::cfg::Cfg;
use memopt_ir::facts::Known;
use memopt_ir::{Block, Const, Context, Function, Inst, IntPred, Op, Position, Value, fold};
use rustc_hash::FxHashMap;

use crate::analysis::guards::{self, Guard, Guards, Orders};
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::constants::{taken_target, tested_value};
use crate::utils::copies::{Copies, can_copy, size_of};
use crate::utils::edges::{gather_edges, jump_to, remove_cut_off_blocks, remove_edge};
use crate::{Missed, PassInfo, Unit};

statistics!("jump-threading" {
    THREADED "blocks copied for the predecessors that decide their branch",
    DECIDED "branches that every predecessor decides the same way",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("jump-threading", "Lets predecessors skip branches that they decide", Action::Function(run))
};

/// The size of a block that may be copied. A test and a jump are saved, so a few instructions are worth it.
const MAX_SIZE: usize = 8;
/// How many instructions it may have in all, phis included, since each may need phis further on.
const MAX_INSTS: usize = 48;
/// How many edges before the block are asked for their conditions.
const MAX_EDGES: usize = 4;
/// How deep the tested value is followed.
const MAX_DEPTH: u32 = 4;
/// Editing the phis of a block with more predecessors for each of them would take quadratic time.
const MAX_PREDECESSORS: usize = 256;
/// A copy can let the next block be threaded, which the same round sees, or an earlier one, which is rare.
const MAX_ROUNDS: usize = 3;

fn run(unit: &mut Unit) {
    let ctx = unit.ctx;
    let max_size = if unit.effects().avoids_growth() { 2 } else { MAX_SIZE };
    let mut room = None;
    for _ in 0..MAX_ROUNDS {
        let flow = unit.flow();
        let (headers, mut outcomes) = (find_headers(&flow.cfg), Outcomes::default());
        for &block in flow.cfg.reverse_postorder().iter().filter(|&&block| !headers.contains(block)) {
            for (target, sources) in find_threads(ctx, unit.func(), &outcomes, block) {
                let (branch, outcome) = (unit.func().terminator(block), outcome_of(unit.func(), block, target));
                if unit.func().predecessors(block).all(|source| sources.contains(&source)) {
                    let (func, report) = unit.edit_freely();
                    jump_to(ctx, func, block, target);
                    outcomes.extend(outcome.map(|outcome| (block, outcome)));
                    report.count(&DECIDED);
                } else if !headers.contains(target) {
                    let room = room.get_or_insert_with(|| unit.func().all_insts().count() + 64);
                    match check_copy(ctx, unit.func(), block, max_size.min(*room)) {
                        Ok(insts) => {
                            let (func, report) = unit.edit_freely();
                            let copy = thread(ctx, func, &sources, block, target);
                            outcomes.extend(outcome.map(|outcome| (copy, outcome)));
                            report.passed(&THREADED, branch);
                            *room = room.saturating_sub(insts);
                        }
                        Err(reason) => unit.report.missed(branch, reason),
                    }
                }
            }
        }
        if flow.is_current(unit.func()) {
            break;
        }
        remove_cut_off_blocks(unit.edit_freely().0);
    }
}

/// What the test of a block is known to give, for each block whose branch has gone in this round. A flag that guards one
/// statement after another is then followed however far back its first test is.
type Outcomes = FxHashMap<Block, Guard>;

/// What holds where `block` is certain to branch to `target`, if that speaks of a value from before the block.
fn outcome_of(func: &Function, block: Block, target: Block) -> Option<Guard> {
    let branch = func.terminator(block);
    let (Op::CondBr, &[condition, if_true, if_false]) = (func.op(branch), func.operands(branch)) else { return None };
    let is_earlier = condition.as_inst().is_none_or(|inst| func.block_of(inst) != block);
    let right = Const::bool(if_true == target.into()).into();
    (is_earlier && if_true != if_false).then_some(Guard { relation: IntPred::Eq, left: condition, right })
}

fn find_headers(cfg: &Cfg) -> EntitySet<Block> {
    let closes_cycle = |&&block: &&Block| cfg.predecessors(block).iter().any(|&from| cfg.rank(from) >= cfg.rank(block));
    let mut headers = EntitySet::new();
    headers.extend(cfg.reverse_postorder().iter().filter(closes_cycle).copied());
    headers
}

/// The successors of `block` that some predecessors are certain to reach, each with those predecessors.
fn find_threads(ctx: &Context, func: &Function, outcomes: &Outcomes, block: Block) -> Vec<(Block, Vec<Block>)> {
    let mut threads: Vec<(Block, Vec<Block>)> = Vec::new();
    let Some(tested) = tested_value(func, block) else { return threads };
    let Some(bits) = Known::width(ctx, func, tested) else { return threads };
    let has_phis = func.phis(block).next().is_some();
    if !has_phis && func.single_predecessor(block).is_some() || func.predecessors(block).nth(MAX_PREDECESSORS).is_some()
    {
        return threads;
    }
    let mut sources: smallvec::SmallVec<[Block; 8]> = func.predecessors(block).collect();
    sources.sort_unstable();
    sources.dedup();
    for source in
        sources.into_iter().filter(|&it| matches!(func.op(func.terminator(it)), Op::Br | Op::CondBr | Op::Switch))
    {
        let Some(value) = Path::new(ctx, func, outcomes, source, block).within(tested, bits, MAX_DEPTH).constant()
        else {
            continue;
        };
        let value = ctx.uint(func.type_of(ctx, tested), value.into()).into();
        let Some(target) = taken_target(ctx, func, func.terminator(block), value) else { continue };
        match threads.iter_mut().find(|thread| thread.0 == target) {
            Some(thread) => thread.1.push(source),
            None => threads.push((target, vec![source])),
        }
    }
    threads
}

/// Gives the number of instructions that a copy of `block` has.
fn check_copy(ctx: &Context, func: &Function, block: Block, max_size: usize) -> Result<usize, Missed> {
    let (mut size, mut count, branch) = (0, 0, func.terminator(block));
    for inst in func.insts(block).take_while(|&inst| inst != branch) {
        if !can_copy(ctx, func, inst) {
            return Err(Missed::CannotBeCopied);
        }
        size += if func.single_user(inst) == Some(branch) { 0 } else { size_of(ctx, func, inst) };
        count += 1;
        if size >= max_size || count > MAX_INSTS {
            return Err(Missed::TooLarge);
        }
    }
    Ok(count + 1)
}

/// Sends `sources` to `target` through a copy of `block`, and returns that.
fn thread(ctx: &Context, func: &mut Function, sources: &[Block], block: Block, target: Block) -> Block {
    let copy = gather_edges(func, sources, block);
    let (mut copies, jump) = (Copies::entering(func, block, copy), func.terminator(copy));
    let body = func.insts(block).filter(|&inst| !matches!(func.op(inst), Op::Phi) && !func.op(inst).is_terminator());
    for inst in body.collect::<Vec<Inst>>() {
        copies.copy_or_fold(ctx, func, inst, Position::Before(jump));
    }
    remove_edge(func, copy, block);
    func.set_operand(jump, 0, target.into());
    copies.add_edge(func, target, block, copy);
    copies.repair_uses(ctx, func, block, copy);
    copy
}

/// One way into a block.
struct Path<'a> {
    ctx: &'a Context,
    func: &'a Function,
    source: Block,
    block: Block,
    guards: Guards,
}

impl<'a> Path<'a> {
    fn new(ctx: &'a Context, func: &'a Function, outcomes: &Outcomes, source: Block, block: Block) -> Self {
        let mut guards = Guards::new();
        let edges =
            std::iter::successors(Some((source, block)), |&(from, _)| Some((func.single_predecessor(from)?, from)));
        for (from, to) in edges.take(MAX_EDGES) {
            guards::on_edge(ctx, func, from, to, &mut guards);
            guards.extend(outcomes.get(&from).copied());
        }
        Self { ctx, func, source, block, guards }
    }

    /// What `value` of the block is at the end of the predecessor, unless the block computes it.
    fn translate(&self, value: Value) -> Option<Value> {
        match value.as_inst().filter(|&inst| self.func.is_live(inst) && self.func.block_of(inst) == self.block) {
            Some(phi) if matches!(self.func.op(phi), Op::Phi) => self.func.incoming_from(phi, self.source),
            Some(_) => None,
            None => Some(value),
        }
    }

    /// What is known of `value` within the block.
    fn within(&self, value: Value, bits: u32, depth: u32) -> Known {
        match (self.translate(value), value.as_inst()) {
            (Some(earlier), _) => self.before(earlier, bits, depth.min(2)),
            (None, Some(inst)) if depth > 0 => {
                self.compare(inst, |operand| self.translate(operand)).unwrap_or_else(|| {
                    Known::of_inst(self.ctx, self.func, inst, bits, &mut |it, bits| self.within(it, bits, depth - 1))
                })
            }
            _ => Known::any(bits),
        }
    }

    /// What is known of `value` at the end of the predecessor.
    fn before(&self, value: Value, bits: u32, depth: u32) -> Known {
        let (ctx, func) = (self.ctx, self.func);
        let mut known = match func.def(value) {
            // The operands of a phi may be those of another time round a loop, of which the guards say nothing.
            Some((_, Op::Phi)) => Known::search(ctx, func, value, bits, depth.min(1)),
            Some((inst, _)) if depth > 0 => self.compare(inst, Some).unwrap_or_else(|| {
                Known::of_inst(ctx, func, inst, bits, &mut |it, bits| self.before(it, bits, depth - 1))
            }),
            _ => return self.guarded(value, Known::of_leaf(ctx, func, value, bits)),
        };
        if known.constant().is_none() {
            known = self.guarded(value, known);
        }
        known
    }

    fn guarded(&self, value: Value, mut known: Known) -> Known {
        let (ctx, func) = (self.ctx, self.func);
        let mentions =
            |left: Value| left == value || left.as_inst().is_some_and(|it| func.operands(it).first() == Some(&value));
        for guard in
            self.guards.iter().filter(|guard| !value.is_const() && (mentions(guard.left) || guard.right == value))
        {
            let so_far = |it: Value, bits| if it == value { known } else { Known::search(ctx, func, it, bits, 1) };
            for (_, bound) in guard.bounds(ctx, func, so_far).into_iter().filter(|bound| bound.0 == value) {
                known = known.intersect(bound).unwrap_or(known);
            }
        }
        known
    }

    /// The result of `inst`, if it is a comparison that folds, or that the guards decide.
    fn compare(&self, inst: Inst, translate: impl Fn(Value) -> Option<Value>) -> Option<Known> {
        let (Op::ICmp(relation), &[left, right]) = (self.func.op(inst), self.func.operands(inst)) else { return None };
        let (left, right) = (translate(left)?, translate(right)?);
        let orders = self.guards.iter().fold(Orders::ANY, |orders, guard| orders.and(guard.orders(left, right)));
        let folded =
            || self.ctx.as_u64(fold::simplify_icmp(self.ctx, self.func, relation, memopt_ir::Type::I1, left, right)?);
        orders.decide(relation).map(u64::from).or_else(folded).map(|holds| Known::exactly(holds, 1))
    }
}
