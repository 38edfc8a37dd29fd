//! A memset or copy that every iteration repeats runs once, before the loop or after it.
//!
//! ```llvm
//! ; before                                            ; after
//!   br label %loop                                      call void @llvm.memset(ptr %p, i8 0, i64 512)
//! loop:                                                 br label %loop
//!   call void @llvm.memset(ptr %p, i8 0, i64 512)     loop:
//! ```
//!
//! It goes before the loop if it is certain to run, writes the same each time, and is only followed by reads of its
//! bytes. It goes to the exits if only its destination stays the same, and nothing else in the loop touches that.

use memopt_ir::cfg::Loop;
use memopt_ir::{Block, Inst, MemIntrinsic, Op, Position, Value};
use memopt_memssa::{Alias, Direction, Editor, Motion, Obstacle, View, merge};
use smallvec::SmallVec;

use super::{HOISTED_TRANSFERS, MustExecute, Nest, SUNK_TRANSFERS};
use crate::Report;
use crate::utils::budget::Budget;

/// Each exit gets a copy.
const MAX_EXITS: usize = 2;
/// How many loops one write leaves, one after the other.
const MAX_LEVELS: usize = 4;

pub(super) fn run(editor: &mut Editor, report: &mut Report, must_execute: &MustExecute) {
    let (ctx, loops, mut nest) = (editor.ctx(), editor.flow().loops(), Nest::default());
    if editor.view().effects().is_unsplit_coroutine() || editor.view().ssa().calls_returns_twice() {
        return;
    }
    for &block in loops.order() {
        if !nest.enter(&editor.view(), block) {
            continue;
        }
        let view = editor.view();
        let transfers = view.ssa().accesses(block).filter_map(|access| view.func.as_mem_intrinsic(ctx, access));
        for transfer in transfers.filter(|transfer| !transfer.volatile).collect::<SmallVec<[_; 2]>>() {
            let (view, write) = (editor.view(), transfer.inst);
            let levels = || (nest.lowest_level()..nest.depth()).rev().take(MAX_LEVELS);
            let certain = levels().take_while(|&level| level >= must_execute.level(&view, write));
            let before = certain.map_while(|level| check_hoist(&view, transfer, nest.below(level))).last();
            let (statistic, places) = match before {
                Some(end) => (&HOISTED_TRANSFERS, smallvec::smallvec![end]),
                None => match levels().map_while(|level| check_sink(&view, transfer, nest.below(level))).last() {
                    Some(places) => (&SUNK_TRANSFERS, places),
                    None => continue,
                },
            };
            report.passed(statistic, write);
            editor.modify(write, |func| {
                merge::drop_alias_tags(ctx, func, write);
                merge::weaken_to_leave_loop(ctx, func, write);
                func.move_to(write, Position::Before(places[0]));
            });
            for &place in &places[1..] {
                editor.insert_before(place, |cursor| {
                    let copy = cursor.func.clone_inst(write);
                    cursor.func.insert(copy, cursor.position);
                });
            }
        }
    }
}

fn is_invariant(view: &View, around: Loop, value: Value) -> bool {
    value.as_inst().is_none_or(|inst| !view.flow.loops().contains(around, view.func.block_of(inst)))
}

/// Whether `allows` each obstacle that the other accesses of the loop are to `write`, and they leave its source alone.
fn is_alone(
    view: &View,
    write: MemIntrinsic,
    around: Loop,
    way: Direction,
    allows: impl Fn(Inst, Obstacle) -> bool,
) -> bool {
    let loops = view.flow.loops();
    let last = *loops.blocks(around).last().expect("a loop has a block");
    let in_any_iteration =
        |it: memopt_memssa::Location| view.across_edge(it.without_promises(), last, loops.header(around));
    let (dest, source) =
        (in_any_iteration(view.dest_location(write)), view.source_location(write).map(in_any_iteration));
    // A copy that overlaps its source does not write the same each time.
    let is_move = write.intrinsic == memopt_ir::Intrinsic::Memmove || source.is_some_and(|it| !it.is_current());
    if is_move && source.is_some_and(|source| view.alias(&source, &dest) != Alias::No) {
        return false;
    }
    let (written, read) = (view.moved_write(&dest, way), source.map(|source| view.moved_read(&source, way)));
    let mut budget = Budget::new(view);
    loops.blocks(around).iter().all(|&block| {
        let obstacle = |motion: &Motion, other| view.obstacle(motion, other);
        let is_harmless = |other| {
            budget.access(view).is_ok()
                && obstacle(&written, other).is_none_or(|obstacle| allows(other, obstacle))
                && read.is_none_or(|read| obstacle(&read, other).is_none())
        };
        view.ssa().accesses(block).filter(|&other| other != write.inst).all(is_harmless) && budget.block(view).is_ok()
    })
}

/// The end of the preheader that `write`, which is certain to run in the first iteration, can go to.
fn check_hoist(view: &View, write: MemIntrinsic, around: Loop) -> Option<Inst> {
    let (func, flow) = (view.func, view.flow);
    let end = func.terminator(flow.loops().preheader(&flow.cfg, around)?);
    let only_looks = |other, obstacle| {
        matches!(obstacle, Obstacle::Reads | Obstacle::Leaves) && flow.precedes(func, write.inst, other)
    };
    let can_move = func.op(end) == Op::Br
        && func.operands(write.inst).iter().all(|&operand| is_invariant(view, around, operand))
        && is_alone(view, write, around, Direction::Earlier, only_looks);
    can_move.then_some(end)
}

/// The starts of the loop's exits, if the last run of `write` can be made there and the others left out.
fn check_sink(view: &View, write: MemIntrinsic, around: Loop) -> Option<SmallVec<[Inst; MAX_EXITS]>> {
    let (func, flow, loops) = (view.func, view.flow, view.flow.loops());
    let is_fixed = [write.dest, write.length].iter().all(|&operand| is_invariant(view, around, operand));
    if !is_fixed || !is_alone(view, write, around, Direction::Later, |_, _| false) {
        return None;
    }
    let mut exits: SmallVec<[Block; MAX_EXITS]> = SmallVec::new();
    for &to in loops.blocks(around).iter().flat_map(|&block| flow.cfg.successors(block)) {
        exits.extend((!loops.contains(around, to) && !exits.contains(&to)).then_some(to));
    }
    let place = |&exit: &Block| {
        let is_dedicated = flow.cfg.predecessors(exit).iter().all(|&from| loops.contains(around, from));
        let opening = func.op(func.first_non_phi(exit));
        let is_fit = is_dedicated && (!opening.is_pad() || matches!(opening, Op::LandingPad { .. }));
        func.first_insertion_point(exit).filter(|_| is_fit && flow.dom.dominates(func.block_of(write.inst), exit))
    };
    // From an inner loop, an operand may be computed anew after the write's last run.
    let is_own = loops.innermost(func.block_of(write.inst)) == Some(around)
        || func.operands(write.inst).iter().all(|&operand| is_invariant(view, around, operand));
    (is_own && (1..=MAX_EXITS).contains(&exits.len())).then(|| exits.iter().map(place).collect())?
}
