//! `loop-unroll`: writes out the iterations of a loop, all of them if they are few, and otherwise several at a time.
//!
//! ```llvm
//! ; before                                       ; after
//! loop: %i = phi i64 [ 0, %entry ], ...          store i64 0, ptr %a
//!       store i64 %i, ptr (%a + 8 * %i)          store i64 1, ptr (%a + 8)
//!       ... until %i is 2                        store i64 2, ptr (%a + 16)
//! ```
//!
//! Constant indices let SROA split a local array. Under `runtime`, a tiny loop whose count is known on entry gets a
//! second loop before it, which does several iterations for each test while that many are left. The original does the
//! rest, at least one, so every value that leaves still comes from it.
//!
//! Cost: only innermost loops are unrolled, each to a fixed size.

use memopt_ir::{BinOp, Block, Context, Cursor, Function, IntPred, MdKind, Op, Position, Value};
use rustc_hash::FxHashSet;

use crate::analysis::counted_loop::{ExitTest, SimpleLoop};
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::copies::{Copies, is_intrinsic_call, repair_uses_after_loop, size_of};
use crate::utils::edges::{jump_to, remove_cut_off_blocks, remove_edge};
use crate::utils::loop_form::simplify_loops;
use crate::utils::weights::cold_blocks;
use crate::{Missed, PassInfo, Switch, Unit};

static RUNTIME: Switch = Switch { name: "runtime", default: true };
static AGGRESSIVE: Switch = Switch { name: "O3", default: false };

statistics!("loop-unroll" {
    FULLY "loops unrolled fully",
    PARTLY "loops given an unrolled loop before them",
});

pub(crate) static PASS: PassInfo = PassInfo {
    switches: &[&RUNTIME, &AGGRESSIVE],
    statistics: STATISTICS,
    ignored_parameters: &["O1", "O2", "partial", "peeling", "profile-peeling", "upperbound", "full-unroll-max"],
    ..PassInfo::new(
        "loop-unroll",
        "Writes out the iterations of small loops",
        Action::Function(|unit| run(unit, unit.is_on(&RUNTIME))),
    )
};

pub(crate) static FULL: PassInfo = PassInfo::new(
    "loop-unroll-full",
    "Writes out loops with few iterations",
    Action::Function(|unit| run(unit, false)),
);

/// The size that a fully unrolled loop may have, before the copies of its counter and test fold away.
const FULL_SIZE: usize = 200;
/// The same where the source asks for unrolling.
const REQUESTED_SIZE: usize = 4000;
/// The size of the body of a partly unrolled loop. A larger one no longer fits a processor's loop buffer.
const PARTIAL_SIZE: usize = 28;
/// How many iterations it may do at a time. More would leave too many for the original.
const FACTORS: [usize; 2] = [4, 2];
/// The test and the branch, which the iterations share.
const TEST_SIZE: usize = 2;
const MAX_BLOCKS: usize = 32;
/// How many levels of a nest may be unrolled fully in one run.
const MAX_LEVELS: usize = 3;

fn run(unit: &mut Unit, may_unroll_partly: bool) {
    if unit.effects().avoids_growth() {
        return;
    }
    // The loop around one that has gone may have become an innermost one.
    let mut seen = FxHashSet::default();
    for _ in 0..MAX_LEVELS {
        simplify_loops(unit);
        let (flow, mut has_lost_inner_loop) = (unit.flow(), false);
        let loops = SimpleLoop::all(unit.func(), &flow, MAX_BLOCKS);
        let cold = (may_unroll_partly && !loops.is_empty()).then(|| cold_blocks(unit.ctx, unit.func(), &flow.cfg));
        for it in loops {
            let may_unroll_partly = cold.as_ref().is_some_and(|cold| !cold.contains(it.header));
            if it.is_innermost && seen.insert(it.header) && unroll(unit, &it, may_unroll_partly) {
                has_lost_inner_loop |= flow.loops().block_depth(it.header) > 1;
            }
        }
        if !flow.is_current(unit.func()) {
            remove_cut_off_blocks(unit.edit_freely().0);
        }
        if !has_lost_inner_loop {
            break;
        }
    }
}

/// Unrolls a loop as far as that pays, and says whether it has gone.
fn unroll(unit: &mut Unit, it: &SimpleLoop, may_unroll_partly: bool) -> bool {
    let (ctx, func, branch) = (unit.ctx, unit.func(), unit.func().terminator(it.latch));
    let (has, scale) =
        (|property| func.has_loop_property(ctx, it.latch, property), 1 + usize::from(unit.is_on(&AGGRESSIVE)));
    if has("llvm.loop.unroll.disable") || has("llvm.loop.disable_nonforced") {
        return false;
    }
    let Some((test, size)) = it.exit_test(ctx, func).and_then(|test| Some((test, it.copy_size(ctx, func)?))) else {
        unit.report.missed(branch, Missed::UnknownTripCount);
        return false;
    };
    let is_requested = has("llvm.loop.unroll.full") || has("llvm.loop.unroll.enable");
    let room = if is_requested { REQUESTED_SIZE } else { FULL_SIZE * scale };
    if let Some(trips) = test.constant_trips(ctx, func, (room / size).max(1) as u64) {
        let (func, report) = unit.edit_freely();
        report.passed(&FULLY, branch);
        unroll_fully(ctx, func, it, trips);
        return true;
    }
    let may_unroll_partly = may_unroll_partly && !has("llvm.loop.unroll.runtime.disable");
    match may_unroll_partly.then(|| choose_factor(ctx, func, it, test, size, PARTIAL_SIZE * scale)).flatten() {
        Some(factor) => {
            let (func, report) = unit.edit_freely();
            report.passed(&PARTLY, branch);
            unroll_partly(ctx, func, it, test, factor);
        }
        None => unit.report.missed(branch, Missed::TooLarge),
    }
    false
}

/// How many iterations of a loop of this `size` to do at a time, so that they fit in `room`.
fn choose_factor(
    ctx: &Context,
    func: &Function,
    it: &SimpleLoop,
    test: ExitTest,
    size: usize,
    room: usize,
) -> Option<usize> {
    let is_plain = |inst| {
        func.op(inst).call_sig().is_none()
            || is_intrinsic_call(ctx, func, inst) && func.as_mem_intrinsic(ctx, inst).is_none()
    };
    let can_be_grouped = test.is_countable(ctx, func)
        && ctx.int_bits(func.inst_type(test.counter.phi)).is_none_or(|bits| bits >= 8)
        && it.exits_only_at_latch(func)
        && !it.is_short_by_weights(ctx, func, FACTORS[0] as u64)
        && it.insts(func).all(is_plain);
    // An index becomes part of the address of the access that uses it.
    let addresses =
        it.insts(func).filter(|&inst| matches!(func.op(inst), Op::Gep(_))).map(|gep| size_of(ctx, func, gep));
    let work = size.saturating_sub(addresses.sum::<usize>() + TEST_SIZE);
    FACTORS.into_iter().find(|factor| can_be_grouped && work * factor + TEST_SIZE <= room && size <= room)
}

/// Copies `count` iterations, one after another, after the jump that ends `source`. The header's phis start as `values`,
/// which become those for the iteration after the last. Each copy's latch still ends as the original's does.
fn copy_iterations(
    ctx: &Context,
    func: &mut Function,
    it: &SimpleLoop,
    source: Block,
    values: &mut [Value],
    count: u64,
) -> Vec<Copies> {
    let (phis, exits) = (func.phis(it.header).collect::<Vec<_>>(), it.exits(func));
    let mut iterations: Vec<Copies> = Vec::new();
    for _ in 0..count {
        let (mut copies, previous) = (Copies::default(), iterations.last().map_or(source, |last| last.block(it.latch)));
        phis.iter().zip(&*values).for_each(|(&phi, &value)| copies.set(phi, value));
        copies.copy_blocks(ctx, func, &it.blocks, previous);
        exits.iter().for_each(|&(from, to)| copies.add_edge(func, to, from, copies.block(from)));
        for (value, &phi) in values.iter_mut().zip(&phis) {
            *value = copies.get(func.incoming_from(phi, it.latch).expect("a phi has a value for each edge"));
        }
        if let Some(last) = iterations.last() {
            jump_to(ctx, func, previous, last.block(it.header));
        }
        func.set_operand(func.terminator(previous), 0, copies.block(it.header).into());
        func.set_metadata(ctx, func.terminator(copies.block(it.latch)), MdKind::LOOP, None);
        iterations.push(copies);
    }
    iterations
}

fn starting_values(func: &Function, it: &SimpleLoop) -> Vec<Value> {
    func.phis(it.header)
        .map(|phi| func.incoming_from(phi, it.preheader).expect("a phi has a value for each edge"))
        .collect()
}

fn unroll_fully(ctx: &Context, func: &mut Function, it: &SimpleLoop, trips: u64) {
    let exit = func.successors(it.latch).find(|&target| !it.contains(target)).expect("the latch tests");
    let iterations = copy_iterations(ctx, func, it, it.preheader, &mut starting_values(func, it), trips);
    jump_to(ctx, func, iterations[iterations.len() - 1].block(it.latch), exit);
    remove_edge(func, it.preheader, it.header);
    repair_uses_after_loop(ctx, func, &it.blocks, &iterations);
}

fn unroll_partly(ctx: &Context, func: &mut Function, it: &SimpleLoop, test: ExitTest, factor: usize) {
    let (jump, phis, starts) =
        (func.terminator(it.preheader), func.phis(it.header).collect::<Vec<_>>(), starting_values(func, it));
    let header = func.create_block();
    func.place_block_after(header, Some(it.preheader));
    let mut cursor = Cursor::before(ctx, func, jump);
    let back_edges = test.build_back_edges(&mut cursor);
    let ty = cursor.type_of(back_edges);
    let grouped = cursor.binary(BinOp::And, back_edges, ctx.int(ty, -(factor as i128)).into());
    let has_group = cursor.icmp(IntPred::Ne, grouped, ctx.zero(ty).into());
    let end = test.counter.build_value_after(&mut cursor, grouped);
    cursor.position = Position::End(it.preheader);
    cursor.branch(has_group, header, it.header);
    cursor.position = Position::End(header);
    let phi_from = |start: &Value| cursor.inst(Op::Phi, cursor.type_of(*start), &[*start, it.preheader.into()]);
    let new_phis: Vec<_> = starts.iter().map(phi_from).collect();
    cursor.jump(header);
    func.erase(jump);
    let mut values: Vec<Value> = new_phis.iter().map(|&phi| phi.into()).collect();
    let last = copy_iterations(ctx, func, it, header, &mut values, factor as u64).pop().expect("there are copies");
    let latch = last.block(it.latch);
    jump_to(ctx, func, latch, last.block(it.header));
    let jump = func.terminator(latch);
    let mut cursor = Cursor::after(ctx, func, jump);
    let more = cursor.icmp(IntPred::Ne, last.get(test.counter.next.into()), end);
    let branch = cursor.branch(more, header, it.header);
    func.erase(jump);
    for ((phi, new_phi), value) in phis.into_iter().zip(new_phis).zip(values) {
        func.add_incoming(phi, value, latch);
        func.add_incoming(new_phi, value, latch);
    }
    let disable = ctx.intern_md_tuple(&[Some(ctx.intern_md_string(b"llvm.loop.unroll.disable"))]);
    for branch in [branch, func.terminator(it.latch)] {
        func.set_metadata(ctx, branch, MdKind::LOOP, Some(ctx.new_md_self_tuple(&[Some(disable)])));
    }
}
