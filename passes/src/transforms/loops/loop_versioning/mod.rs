//! `loop-versioning-licm`: a loop gets a second version for the usual case, in which its pointers do not overlap.
//!
//! ```llvm
//! ; before                                       ; after
//! loop:                                            br i1 %overlap, label %loop, label %loop.apart
//!   %data = load ptr, ptr %vector                loop:          ; as before
//!   %at = getelementptr i8, ptr %data, i64 %i    loop.apart:
//!   store i8 0, ptr %at    ; may change %vector    %data = load ptr, ptr %vector, !alias.scope !0
//!                                                  store i8 0, ptr %at, !noalias !0
//! ```
//!
//! The test comes before the loop, so it uses what the *fixed* locations, those with an invariant address, hold there. If
//! the ranges that follow from those values miss the locations, then by induction the values are the ones that the loop
//! sees. `sweeps` finds the ranges, and `guard` builds the test. The new version has only alias scopes to show for it:
//! `licm` and the vectorizer do the rest.
//!
//! Cost: a loop has at most [`MAX_ACCESSES`] accesses, and each pair of them is one alias query.

mod guard;
mod sweeps;

use memopt_ir::{ConstKind, Context, Cursor, Function, Inst, Md, MdKind, Op, Type};
use memopt_memssa::{Alias, Location, View};
use smallvec::SmallVec;

use self::guard::Guard;
use self::sweeps::{Fixed, Sweep, Sweeps};
use crate::analysis::counted_loop::{ExitTest, SimpleLoop};
use crate::analysis::must_execute::MustExecute;
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::copies::{Copies, repair_uses_after_loop};
use crate::utils::loop_form::simplify_loops;
use crate::utils::scopes;
use crate::utils::weights::{cold_blocks, set_weights};
use crate::{Missed, PassInfo, Unit};

statistics!("loop-versioning-licm" { VERSIONED "loops given a version in which their pointers do not overlap", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new(
        "loop-versioning-licm",
        "Copies a loop for the case that a run-time test finds no overlap",
        Action::Function(run),
    )
};

/// The property that LLVM also gives to a loop that is not to be versioned again.
const DISABLED: &str = "llvm.loop.licm_versioning.disable";
/// In a larger loop, a few loads are too small a share to pay for the copy.
const MAX_SIZE: usize = 48;
const MAX_BLOCKS: usize = 12;
const MAX_ACCESSES: usize = 24;
/// Each test of two ranges is about five instructions.
const MAX_TESTS: usize = 4;
/// A loop that is known to run fewer times gains less than the tests cost.
const MIN_TRIPS: u64 = 8;

struct Plan {
    exit: ExitTest,
    fixed: Vec<Fixed>,
    sweeps: Vec<Sweep>,
    /// The phis that are taken to be steady, because their first value is the same as their later ones.
    carriers: Vec<Inst>,
    /// Each test: a fixed location, and a sweep that must miss it.
    tests: SmallVec<[(usize, usize); MAX_TESTS]>,
}

fn run(unit: &mut Unit) {
    let flow = unit.flow();
    let (ctx, func, loops) = (unit.ctx, unit.func(), flow.loops());
    // Only a loop that stores, and that makes an access at an invariant address, can gain.
    let is_promising = |around| {
        let insts = || loops.blocks(around).iter().flat_map(|&block| func.insts(block));
        let is_outside =
            |value: memopt_ir::Value| value.as_inst().is_none_or(|it| !loops.contains(around, func.block_of(it)));
        loops.blocks(around).len() <= MAX_BLOCKS
            && insts().all(|inst| !func.is_real_call(ctx, inst))
            && insts().any(|inst| func.as_store(inst).is_some())
            && insts()
                .any(|inst| func.as_load(inst).is_some_and(|load| is_outside(sweeps::base_of(ctx, func, load.pointer))))
    };
    let effects = unit.effects();
    if effects.avoids_growth() || !effects.allows_speculative_loads() || !loops.iter().any(is_promising) {
        return;
    }
    simplify_loops(unit);
    let (editor, report) = unit.edit();
    let view = editor.view();
    let (must_execute, cold) = (MustExecute::new(&view), cold_blocks(ctx, view.func, &view.flow.cfg));
    let mut plans = Vec::new();
    for it in SimpleLoop::all(view.func, view.flow, MAX_BLOCKS) {
        match (it.is_innermost && !cold.contains(it.header)).then(|| check(&view, &must_execute, &it)) {
            Some(Ok(plan)) => plans.push((it, plan)),
            Some(Err(reason @ (Missed::TooLarge | Missed::UnknownTripCount))) => {
                report.missed(view.func.terminator(it.latch), reason)
            }
            _ => {}
        }
    }
    // A plan names values of the loops before it, whose uses change when those are copied. So the last goes first.
    plans.sort_by_key(|(it, _)| std::cmp::Reverse(view.position(it.header)));
    for (it, plan) in plans {
        let (func, report) = unit.edit_freely();
        report.passed(&VERSIONED, func.terminator(it.latch));
        apply(ctx, func, &it, &plan);
    }
}

fn check(view: &View, must_execute: &MustExecute, it: &SimpleLoop) -> Result<Plan, Missed> {
    let (ctx, func) = (view.ctx, view.func);
    let accesses: Vec<Inst> = it.blocks.iter().flat_map(|&block| view.ssa().accesses(block)).collect();
    let is_plain = |&access: &Inst| matches!(func.op(access), Op::Load(kind) | Op::Store(kind) if kind.is_simple());
    let is_disabled = [DISABLED, "llvm.loop.isvectorized", "llvm.licm.disable", "llvm.loop.disable_nonforced"]
        .iter()
        .any(|name| func.has_loop_property(ctx, it.latch, name));
    if is_disabled || accesses.len() > MAX_ACCESSES || !accesses.iter().all(is_plain) {
        return Err(Missed::Unprofitable);
    }
    let depth = view.flow.loops().block_depth(it.header) as usize;
    let mut sweeps = Sweeps::new(view, it, &accesses, |access| must_execute.level(view, access) < depth);
    let in_any_iteration = |access| -> Location {
        let own = view.location(access).expect("a plain access has a location");
        view.across_edge(own, it.latch, it.header)
    };
    let mut tests = SmallVec::new();
    for place in 0..sweeps.fixed.len() {
        let members = sweeps.fixed[place].accesses.clone();
        let is_written = members.iter().any(|&member| func.as_store(member).is_some());
        for &other in accesses.iter().filter(|other| !members.contains(other)) {
            let is_store = func.as_store(other).is_some();
            let may_overlap =
                |&member: &Inst| view.alias(&in_any_iteration(member), &in_any_iteration(other)) != Alias::No;
            if !(is_store || is_written) || !members.iter().any(may_overlap) {
                continue;
            }
            match sweeps.sweep_of(other) {
                // Two fixed locations need only one test.
                Some(sweep) if sweep < place || tests.contains(&(place, sweep)) => {}
                Some(sweep) => tests.push((place, sweep)),
                None if is_store => return Err(Missed::AddressVaries),
                // The stores then stay in the loop.
                None => {}
            }
        }
    }
    let has_load =
        |&(place, _): &(usize, usize)| sweeps.fixed[place].accesses.iter().any(|&it| func.as_load(it).is_some());
    if !tests.iter().any(has_load) {
        return Err(Missed::Unprofitable);
    }
    let exit = it.exit_test_with(ctx, func, |bound| sweeps.is_steady(bound));
    // A pointer that steps over its bound goes on until another exit is taken.
    let is_bounded = |exit: &ExitTest| {
        exit.is_countable(ctx, func) && (exit.counter.step.abs() == 1 || it.exits_only_at_latch(func))
    };
    let exit = exit.filter(is_bounded).ok_or(Missed::UnknownTripCount)?;
    if it.copy_size(ctx, func).is_none_or(|size| size > MAX_SIZE) || tests.len() > MAX_TESTS {
        return Err(Missed::TooLarge);
    }
    if exit.constant_trips(ctx, func, MIN_TRIPS).is_some() || it.is_short_by_weights(ctx, func, MIN_TRIPS) {
        return Err(Missed::Unprofitable);
    }
    Ok(Plan { exit, carriers: sweeps.carriers.take(), fixed: sweeps.fixed, sweeps: sweeps.sweeps, tests })
}

fn apply(ctx: &Context, func: &mut Function, it: &SimpleLoop, plan: &Plan) {
    let mut copies = Copies::default();
    copies.copy_blocks(ctx, func, &it.blocks, it.preheader);
    for (from, to) in it.exits(func) {
        copies.add_edge(func, to, from, copies.block(from));
    }
    let (jump, domain) = (func.terminator(it.preheader), ctx.new_md_self_tuple(&[]));
    let mut guard = Guard::new(Cursor::after(ctx, func, jump), it, plan);
    let overlap = guard.build();
    let mut cursor = guard.cursor;
    let copy_of = |access: &Inst| copies.get((*access).into()).as_inst().expect("it was copied");
    for tests in plan.tests.chunk_by(|a, b| a.0 == b.0) {
        // Each entry to the loop has its own test, and so its own instance of the scope.
        let scope = ctx.new_md_self_tuple(&[Some(domain)]);
        let list = ctx.intern_const(Type::METADATA, ConstKind::Metadata(ctx.intern_md_tuple(&[Some(scope)])));
        cursor.call_intrinsic("llvm.experimental.noalias.scope.decl", Type::VOID, &[list.into()], Default::default());
        let members = plan.fixed[tests[0].0].accesses.iter().map(|access| (access, MdKind::ALIAS_SCOPE));
        let others =
            tests.iter().flat_map(|test| &plan.sweeps[test.1].accesses).map(|access| (access, MdKind::NOALIAS));
        members
            .chain(others)
            .for_each(|(access, kind)| scopes::append(ctx, cursor.func, copy_of(access), kind, &[scope]));
    }
    let test = cursor.branch(overlap, it.header, copies.block(it.header));
    set_weights(ctx, func, test, Some(&[1, 2000]));
    func.erase(jump);
    for latch in [it.latch, copies.block(it.latch)] {
        let branch = func.terminator(latch);
        func.set_metadata(ctx, branch, MdKind::LOOP, Some(disabled(ctx, func.metadata(ctx, branch, MdKind::LOOP))));
    }
    repair_uses_after_loop(ctx, func, &it.blocks, &[copies]);
}

/// A loop's metadata with [`DISABLED`] added.
fn disabled(ctx: &Context, old: Option<Md>) -> Md {
    let property = ctx.intern_md_tuple(&[Some(ctx.intern_md_string(DISABLED.as_bytes()))]);
    let kept = old.and_then(|old| ctx.md_tuple(old)).into_iter().flatten().skip(1);
    ctx.new_md_self_tuple(&kept.chain([Some(property)]).collect::<Vec<_>>())
}
