//! `simple-loop-unswitch`: a test that gives the same answer in every iteration is made once, before the loop.
//!
//! ```llvm
//! ; before                                          ; after
//! loop: br i1 %verbose, label %log, label %next     entry: br i1 %verbose, label %loop.logging, label %loop.quiet
//! ```
//!
//! If the test opens the loop and one of its arms leaves, it simply moves. Otherwise, under `nontrivial`, a small loop is
//! copied, once for each answer. The moved test may then run where the loop would not have reached it, so its condition
//! is frozen: a branch on poison is undefined behaviour.
//!
//! Cost: each innermost loop is copied at most once in a run.

use memopt_ir::facts::is_well_defined;
use memopt_ir::{Const, Context, Cursor, Function, Inst, MdKind, Op, Type};
use memopt_memssa::Effects;

use crate::analysis::counted_loop::SimpleLoop;
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::copies::{Copies, repair_uses_after_loop};
use crate::utils::edges::jump_to;
use crate::utils::loop_form::simplify_loops;
use crate::{Missed, PassInfo, Switch, Unit};

static TRIVIAL: Switch = Switch { name: "trivial", default: true };
static NONTRIVIAL: Switch = Switch { name: "nontrivial", default: false };

statistics!("simple-loop-unswitch" {
    MOVED "invariant exits moved before their loop",
    COPIED "loops copied for an invariant condition",
});

pub(crate) static PASS: PassInfo = PassInfo {
    switches: &[&TRIVIAL, &NONTRIVIAL],
    statistics: STATISTICS,
    ..PassInfo::new("simple-loop-unswitch", "Moves invariant branches out of loops", Action::Function(run))
};

/// The size of a loop that may be copied. In a larger one, a test is too small a share of each iteration.
const MAX_SIZE: usize = 40;
const MAX_BLOCKS: usize = 64;

fn run(unit: &mut Unit) {
    simplify_loops(unit);
    let (ctx, flow) = (unit.ctx, unit.flow());
    let (moves, copies) = (unit.is_on(&TRIVIAL), unit.is_on(&NONTRIVIAL) && !unit.effects().avoids_growth());
    for it in SimpleLoop::all(unit.func(), &flow, MAX_BLOCKS).into_iter().filter(|it| it.is_innermost) {
        let func = unit.func();
        let is_invariant = |&branch: &Inst| {
            func.op(branch) == Op::CondBr
                && !func.operand(branch, 0).is_const()
                && it.is_invariant(func, func.operand(branch, 0))
        };
        let Some(branch) = it.blocks.iter().map(|&block| func.terminator(block)).find(is_invariant) else { continue };
        if moves && is_opening_exit(unit.effects(), &it, branch) {
            let (func, report) = unit.edit_freely();
            report.passed(&MOVED, branch);
            move_exit(ctx, func, &it, branch);
        } else if copies {
            match it.copy_size(ctx, func) {
                None => unit.report.missed(branch, Missed::CannotBeCopied),
                Some(size) if size > MAX_SIZE => unit.report.missed(branch, Missed::TooLarge),
                Some(_) => {
                    let (func, report) = unit.edit_freely();
                    report.passed(&COPIED, branch);
                    copy_loop(ctx, func, &it, branch);
                }
            }
        }
    }
}

/// Whether `branch` ends the header, and leaves before the loop has done or computed anything that matters.
fn is_opening_exit(effects: Effects, it: &SimpleLoop, branch: Inst) -> bool {
    let func = effects.func;
    let is_idle = |inst| inst == branch || effects.is_removable(inst) && !it.is_used_outside(func, inst);
    func.block_of(branch) == it.header
        && func.successors(it.header).any(|to| !it.contains(to))
        && func.insts(it.header).all(is_idle)
}

fn move_exit(ctx: &Context, func: &mut Function, it: &SimpleLoop, branch: Inst) {
    let (exit, stay) = func.successors(it.header).partition::<Vec<_>, _>(|&target| !it.contains(target));
    let (jump, copy) = (func.terminator(it.preheader), func.clone_inst(branch));
    func.set_metadata(ctx, copy, MdKind::LOOP, None);
    func.set_operand(copy, if func.operand(branch, 1) == stay[0].into() { 1 } else { 2 }, it.header.into());
    func.insert(copy, func.after(jump));
    func.erase(jump);
    Copies::default().add_edge(func, exit[0], it.header, it.preheader);
    jump_to(ctx, func, it.header, stay[0]);
}

fn copy_loop(ctx: &Context, func: &mut Function, it: &SimpleLoop, branch: Inst) {
    let (mut copies, mut condition) = (Copies::default(), func.operand(branch, 0));
    copies.copy_blocks(ctx, func, &it.blocks, it.latch);
    for (from, to) in it.exits(func) {
        copies.add_edge(func, to, from, copies.block(from));
    }
    let jump = func.terminator(it.preheader);
    if !is_well_defined(ctx, func, condition) {
        condition = Cursor::before(ctx, func, jump).inst(Op::Freeze, Type::I1, &[condition]).into();
    }
    let test = Cursor::after(ctx, func, jump).branch(condition, it.header, copies.block(it.header));
    func.set_metadata(ctx, test, MdKind::PROF, func.metadata(ctx, branch, MdKind::PROF));
    func.erase(jump);
    func.set_operand(branch, 0, Const::TRUE.into());
    func.set_operand(copies.get(branch.into()).as_inst().expect("it was copied"), 0, Const::FALSE.into());
    repair_uses_after_loop(ctx, func, &it.blocks, &[copies]);
}
