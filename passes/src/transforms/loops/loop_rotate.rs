//! `loop-rotate`: a loop that tests at its top comes to test at its bottom, with one copy of the test before it.
//!
//! ```llvm
//! ; before                                      ; after
//! entry: br label %head                         entry: %any = icmp slt i32 0, %n
//! head:  %i = phi i32 [ 0, %entry ], ...               br i1 %any, label %body, label %done
//!        %more = icmp slt i32 %i, %n            body:  %i = phi i32 [ 0, %entry ], [ %next, %body ]
//!        br i1 %more, label %body, label %done         ...
//! body:  ...                                           %more = icmp slt i32 %next, %n
//!        br label %head                                br i1 %more, label %body, label %done
//! ```
//!
//! Each iteration saves a jump. More important, the body is now certain to run once the loop is entered, which is what
//! lets `licm` move its loads and stores.
//!
//! Cost: one copy of a small header for each loop. No rotation changes another loop's header, preheader or latch.

use memopt_ir::cfg::{Flow, Loop};
use memopt_ir::{Block, Context, Function, Inst, Md, MdKind, Op, Position};
use memopt_memssa::merge;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::copies::{Copies, can_copy, declared_scopes, is_intrinsic_call, size_of};
use crate::utils::edges::remove_edge;
use crate::utils::loop_form::simplify_loops;
use crate::{Missed, PassInfo, Unit};

statistics!("loop-rotate" {
    ROTATED "loops rotated",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ignored_parameters: &["header-duplication", "prepare-for-lto", "check-exit-count"],
    ..PassInfo::new("loop-rotate", "Moves a loop's test from its top to its bottom", Action::Function(run))
};

/// The size of a header that may be copied: enough for a test that loads and compares a few fields.
const MAX_SIZE: usize = 16;
/// The values of a header get phis wherever they are used, which in a deeper nest would take quadratic time.
const MAX_DEPTH: u32 = 16;

#[derive(Clone, Copy)]
struct Rotation {
    preheader: Block,
    header: Block,
    latch: Block,
}

fn run(unit: &mut Unit) {
    let ctx = unit.ctx;
    if unit.flow().loops().iter().len() == 0 || unit.func().attrs(ctx).has(memopt_ir::AttrKind::MinSize) {
        return;
    }
    simplify_loops(unit);
    let flow = unit.flow();
    let mut rotations: Vec<Rotation> =
        flow.loops().iter().filter_map(|it| find_rotation(unit.func(), &flow, it)).collect();
    rotations.retain(|rotation| {
        let branch = unit.func().terminator(rotation.header);
        check_copy(ctx, unit.func(), rotation.header).map_err(|reason| unit.report.missed(branch, reason)).is_ok()
    });
    if rotations.is_empty() {
        return;
    }
    let (func, report) = unit.edit_freely();
    drop_spanning_scopes(ctx, func, &flow, &rotations);
    for rotation in rotations {
        report.passed(&ROTATED, func.terminator(rotation.header));
        rotate(ctx, func, rotation);
    }
}

/// A scope that a loop declares holds for one iteration. After rotation, the header and what follows the loop come after
/// the body of the iteration before with no back edge between, so such a scope must no longer tell their accesses apart.
fn drop_spanning_scopes(ctx: &Context, func: &mut Function, flow: &Flow, rotations: &[Rotation]) {
    let (loops, members) = (flow.loops(), |list| ctx.md_tuple(list).into_iter().flatten().flatten());
    let headers: FxHashSet<Block> = rotations.iter().map(|rotation| rotation.header).collect();
    let mut declaring = FxHashMap::<Md, Vec<Loop>>::default();
    for block in func.blocks().filter(|&block| (1..=MAX_DEPTH).contains(&loops.block_depth(block))) {
        for scope in func.insts(block).filter_map(|inst| declared_scopes(ctx, func, inst)).flat_map(members) {
            let rotated = loops.nest(block).filter(|&it| headers.contains(&loops.header(it)));
            declaring.entry(scope).or_default().extend(rotated);
        }
    }
    if declaring.is_empty() {
        return;
    }
    let spans = |&inst: &Inst| {
        let lists = [MdKind::ALIAS_SCOPE, MdKind::NOALIAS].into_iter().filter_map(|it| func.metadata(ctx, inst, it));
        let (mut around, block) =
            (lists.flat_map(members).filter_map(|it| declaring.get(&it)).flatten(), func.block_of(inst));
        around.any(|&it| block == loops.header(it) || !loops.contains(it, block))
    };
    for inst in func.all_insts().filter(spans).collect::<Vec<_>>() {
        merge::weaken_to_run_earlier(ctx, func, inst);
    }
}

fn find_rotation(func: &Function, flow: &Flow, of: Loop) -> Option<Rotation> {
    let (loops, header) = (flow.loops(), flow.loops().header(of));
    let &[preheader, latch] = flow.cfg.predecessors(header) else { return None };
    let exits = |block| func.successors(block).any(|target| !loops.contains(of, target));
    let is_jump = |block| func.op(func.terminator(block)) == Op::Br;
    // A latch that does nothing, after a test, is a test at the bottom already.
    let is_rotated =
        func.first_inst(latch) == func.last_inst(latch) && func.single_predecessor(latch).is_some_and(exits);
    let tests_at_top = func.op(func.terminator(header)) == Op::CondBr && exits(header) && is_jump(latch) && !is_rotated;
    (tests_at_top && is_jump(preheader) && loops.depth(of) <= MAX_DEPTH).then_some(Rotation {
        preheader,
        header,
        latch,
    })
}

fn check_copy(ctx: &Context, func: &Function, header: Block) -> Result<(), Missed> {
    if !func.insts(header).all(|inst| can_copy(ctx, func, inst)) {
        return Err(Missed::CannotBeCopied);
    }
    let size: usize = func.insts(header).map(|inst| size_of(ctx, func, inst)).sum();
    // Next to a call a jump costs little, and nothing that the call may touch could leave the loop anyway.
    let has_call =
        func.insts(header).any(|inst| func.op(inst).call_sig().is_some() && !is_intrinsic_call(ctx, func, inst));
    if size > MAX_SIZE || has_call { Err(Missed::TooLarge) } else { Ok(()) }
}

fn rotate(ctx: &Context, func: &mut Function, Rotation { preheader, header, latch }: Rotation) {
    let body: Vec<_> = func.insts(header).filter(|&inst| !matches!(func.op(inst), Op::Phi)).collect();
    let (mut copies, jump) = (Copies::entering(func, header, preheader), func.terminator(preheader));
    for &inst in &body {
        copies.copy_or_fold(ctx, func, inst, Position::End(preheader));
    }
    func.erase(jump);
    remove_edge(func, preheader, header);
    for target in func.successors(header).collect::<Vec<_>>() {
        copies.add_edge(func, target, header, preheader);
    }
    copies.repair_uses(ctx, func, header, preheader);
    let hints = func.metadata(ctx, func.terminator(latch), MdKind::LOOP);
    func.set_metadata(ctx, func.terminator(latch), MdKind::LOOP, None);
    func.set_metadata(ctx, func.terminator(header), MdKind::LOOP, hints);
    func.unplace_block(header);
    func.place_block_after(header, Some(latch));
}
