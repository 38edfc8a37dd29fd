//! Dead store elimination: a write goes if nothing can read it, or if it changes nothing.
//!
//! ```llvm
//! ; before                         ; after
//! store i32 1, ptr %p              %v = load i32, ptr %elsewhere
//! %v = load i32, ptr %elsewhere    store i32 2, ptr %p
//! store i32 2, ptr %p
//! ```
//!
//! The first store stays if anything in between may read `%p`, or may unwind to a caller that can.
//!
//! The [liveness](crate::analysis::liveness) search finds which of a write's bytes may be read on some path.
//!
//! - `shorten` cuts a memset or copy down to those bytes.
//! - `sink` moves a write to the one side of a branch that needs it.
//! - `no_op` finds the stores of what is already there.
//! - `zeroed` has the allocator clear a new block.
//! - `merge` folds a narrow constant store into a wider one before it.
//!
//! Volatile and ordered accesses always stay. Writes are visited last to first, so that removing a copy frees the
//! stores that only it read. Cost: one bounded forward search for each write; most end at the next call.

mod merge;
mod no_op;
mod shorten;
mod sink;
mod zeroed;

use memopt_ir::{Inst, MemoryKind, ModRef, Op};
use memopt_memssa::{AccessKind, CfgEdits, Editor, View};
use smallvec::SmallVec;

use crate::analysis::liveness::{Detail, Liveness};
use crate::pass::Action;
use crate::report::statistics;
use crate::{Missed, PassInfo, Report, Switch, Unit};

static HOLES: Switch = Switch { name: "holes", default: true };
static LOOP_OVERWRITES: Switch = Switch { name: "loop-overwrites", default: true };
static SINK_STORES: Switch = Switch { name: "sink-stores", default: false };

/// How many branches in a row one write is moved past.
const MAX_SINKS: usize = 4;

statistics!("dse" {
    DEAD_STORES "dead stores removed",
    DEAD_TRANSFERS "dead memsets and copies removed",
    DEAD_CALLS "calls that write only dead memory removed",
    NO_OPS "writes of what is already there removed",
    SHORTENED "memsets and copies shortened",
    SPLIT "memsets and copies split around a dead middle",
    SUNK "writes moved to the branch that needs them",
    ZEROED "memsets of a new block left to its allocator",
    MERGED "constant stores merged",
});

pub(crate) static PASS: PassInfo = PassInfo {
    switches: &[&HOLES, &LOOP_OVERWRITES, &SINK_STORES],
    statistics: STATISTICS,
    ..PassInfo::new("dse", "Removes stores that nothing reads, or that change nothing", Action::Function(run))
};

fn run(unit: &mut Unit) {
    let scratch = unit.scratch;
    let [splits, follows_loops, sinks] = [&HOLES, &LOOP_OVERWRITES, &SINK_STORES].map(|switch| unit.is_on(switch));
    let is_small = unit.effects().avoids_growth();
    let (splits, sinks) = (splits && !is_small, sinks && !is_small);
    let (mut editor, report) = unit.edit();
    let ssa = editor.view().ssa();
    let accesses = editor.flow().loops().order().iter().flat_map(|&block| ssa.accesses(block));
    let writes = bumpalo::collections::Vec::from_iter_in(
        accesses.filter(|&access| ssa.kind(access) == Some(AccessKind::Def)),
        scratch,
    );

    let mut liveness = Liveness::default();
    liveness.follows_loops = follows_loops;
    let (mut edits, mut waiting) = (CfgEdits::default(), Vec::new());
    for &write in writes.iter().rev() {
        if editor.func().is_live(write)
            && let Some(allocation) = zeroed::check(&editor.view(), write)
        {
            report.passed(&ZEROED, write);
            zeroed::apply(&mut editor, write, allocation);
        }
        if editor.func().is_live(write) {
            remove_if_dead(&mut editor, report, &mut liveness, write, splits);
        }
        if sinks && editor.func().is_live(write) && sink_to_need(&mut editor, report, &mut liveness, write, &mut edits)
        {
            waiting.push(write);
        }
    }
    // Only now, since a store that changes nothing may be what killed an earlier one.
    for &write in &writes {
        if editor.func().is_live(write) && no_op::is_no_op(&editor.view(), write) {
            report.passed(&NO_OPS, write);
            editor.erase_with_operands(write);
        }
    }
    if !waiting.is_empty() {
        unit.edit_cfg(edits);
        let (mut editor, report) = unit.edit();
        for write in waiting {
            if editor.func().is_live(write) {
                sink_to_need(&mut editor, report, &mut liveness, write, &mut CfgEdits::default());
            }
        }
    }
}

fn remove_if_dead(editor: &mut Editor, report: &mut Report, liveness: &mut Liveness, write: Inst, splits: bool) {
    let view = editor.view();
    let transfer = view.func.as_mem_intrinsic(view.ctx, write);
    let Some(location) = view.written_location(write) else {
        if is_dead_call(&view, liveness, write) {
            report.passed(&DEAD_CALLS, write);
            editor.erase_with_operands(write);
        }
        return;
    };
    // A plain store does not stand in for an atomic one.
    if view.ssa().behavior(write).is_ordered || view.func.as_store(write).is_some_and(|store| !store.access.is_simple())
    {
        return report.missed(write, Missed::VolatileOrAtomic);
    }

    let detail = if transfer.is_some() && location.size.bytes().is_some() { Detail::EachByte } else { Detail::AnyByte };
    let Err(needed) = liveness.check_dead(&view, write, &location, detail) else {
        report.passed(if transfer.is_some() { &DEAD_TRANSFERS } else { &DEAD_STORES }, write);
        return editor.erase_with_operands(write);
    };
    report.missed(write, needed.reason);
    match transfer {
        Some(transfer) if detail == Detail::EachByte => {
            shorten::to_needed(editor, report, transfer, &needed.bytes, splits)
        }
        Some(_) => {}
        None => merge::absorb_later_stores(editor, report, write),
    }
}

/// True if `write` has to wait for the blocks that it has asked `edits` for.
fn sink_to_need(
    editor: &mut Editor,
    report: &mut Report,
    liveness: &mut Liveness,
    write: Inst,
    edits: &mut CfgEdits,
) -> bool {
    for _ in 0..MAX_SINKS {
        let view = editor.view();
        let is_plain = !view.ssa().behavior(write).is_ordered
            && view.func.as_store(write).is_none_or(|store| store.access.is_simple());
        let location = view.written_location(write).filter(|_| is_plain);
        let Some(edges) = location.and_then(|location| sink::check(&view, liveness, write, &location)) else { break };
        let is_critical =
            |to| view.flow.cfg.predecessors(to).len() > 1 && !view.func.op(view.func.first_non_phi(to)).is_pad();
        let mut critical = edges.iter().filter(|edge| is_critical(edge.1)).peekable();
        if critical.peek().is_some() {
            critical.for_each(|&(from, to)| edits.split_edge(from, to));
            return true;
        }
        report.passed(&SUNK, write);
        // Each path may need fewer of the bytes than all did together.
        for moved in sink::apply(editor, write, &edges) {
            if editor.func().as_store(moved).is_none() {
                remove_if_dead(editor, report, liveness, moved, true);
            }
        }
        if !editor.func().is_live(write) {
            break;
        }
    }
    false
}

/// Whether `call` does nothing but write, through its arguments, memory that nothing reads.
fn is_dead_call(view: &View, liveness: &mut Liveness, call: Inst) -> bool {
    let behavior = view.ssa().behavior(call);
    let only_arguments = behavior.memory.without(memopt_ir::MemoryEffects::READ)
        == memopt_ir::MemoryEffects::only(MemoryKind::Argument, ModRef::MOD);
    let is_plain = || {
        let call = view.func.as_call(view.ctx, call).expect("it is a call");
        call.intrinsic.is_none() && call.sig.tail != Some(memopt_ir::TailKind::MustTail)
    };
    if !only_arguments
        || !matches!(view.func.op(call), Op::Call(_))
        || !behavior.always_continues()
        || behavior.is_ordered
        || view.func.is_used(call)
        || !is_plain()
    {
        return false;
    }
    let mut written = SmallVec::<[_; 2]>::new();
    let elsewhere =
        view.for_each_location(call, |location, effects| written.extend(effects.may_write().then_some(location)));
    // `invariant.start` and the like write nothing but must stay, so a call has to name something that dies.
    !elsewhere.may_write()
        && !written.is_empty()
        && written.iter().all(|location| liveness.check_dead(view, call, location, Detail::AnyByte).is_ok())
}
