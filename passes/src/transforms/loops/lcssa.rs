//! Loop-closed SSA: a value that is defined in a loop leaves it only through a phi in an exit block.
//!
//! ```llvm
//! ; before                                   ; after
//! loop:                                      loop:
//!   %v = load i32, ptr %p                      %v = load i32, ptr %p
//!   br i1 %more, label %loop, label %exit      br i1 %more, label %loop, label %exit
//! exit:                                      exit:
//!   ret i32 %v                                 %v.lcssa = phi i32 [ %v, %loop ]
//!                                              ret i32 %v.lcssa
//! ```
//!
//! Each value is closed against its innermost loop. The new phis are values of the loops around it, and are closed in
//! their turn.
//!
//! Cost: for each value that leaves a loop, that loop's exits and the blocks between them and the uses.

use cranelift_entity::SecondaryMap;
use memopt_ir::cfg::{Flow, Loop};
use memopt_ir::ssa::SsaUpdater;
use memopt_ir::{Block, Context, Function, Inst, Type, Use};

use crate::pass::Action;
use crate::report::statistics;
use crate::{PassInfo, Unit};

statistics!("lcssa" { CLOSED "values given phis at a loop's exits", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("lcssa", "Passes values out of loops through phis at the exits", Action::Function(run))
};

fn run(unit: &mut Unit) {
    let (ctx, flow, func) = (unit.ctx, unit.flow(), unit.func());
    let in_loops = flow.loops().order().iter().filter(|&&block| flow.loops().innermost(block).is_some());
    let leaves = |&inst: &Inst| uses_outside(func, &flow, inst).next().is_some();
    let mut pending: Vec<Inst> = in_loops.flat_map(|&block| func.insts(block)).filter(leaves).collect();
    if pending.is_empty() {
        return;
    }
    let exits = find_exits(&flow);
    let (func, report) = unit.edit_freely();
    while let Some(inst) = pending.pop() {
        if func.is_live(inst) && uses_outside(func, &flow, inst).next().is_some() {
            let own = flow.loops().innermost(func.block_of(inst)).expect("the value leaves a loop");
            close(ctx, func, &flow, inst, &exits[own], &mut pending);
            report.count(&CLOSED);
        }
    }
}

/// The reachable uses of `inst` outside its innermost loop. No phi can carry a token, so a token has none.
fn uses_outside<'a>(func: &'a Function, flow: &'a Flow, inst: Inst) -> impl Iterator<Item = Use> + 'a {
    let own = flow.loops().innermost(func.block_of(inst)).filter(|_| func.inst_type(inst) != Type::TOKEN);
    func.uses(inst).filter(move |&slot| {
        let block = func.use_block(slot);
        own.is_some_and(|own| !flow.loops().contains(own, block)) && flow.cfg.is_reachable(block)
    })
}

fn find_exits(flow: &Flow) -> SecondaryMap<Loop, Vec<Block>> {
    let (loops, mut exits) = (flow.loops(), SecondaryMap::<Loop, Vec<Block>>::new());
    for &target in flow.cfg.reverse_postorder() {
        for &source in flow.cfg.predecessors(target) {
            for left in loops.nest(source) {
                if loops.contains(left, target) || exits[left].last() == Some(&target) {
                    break;
                }
                exits[left].push(target);
            }
        }
    }
    exits
}

fn close(ctx: &Context, func: &mut Function, flow: &Flow, inst: Inst, exits: &[Block], pending: &mut Vec<Inst>) {
    let ty = func.inst_type(inst);
    let (mut updater, mut phis) = (SsaUpdater::new(ty), Vec::new());
    for &exit in exits {
        if flow.is_available(func, inst.into(), func.terminator(exit)) {
            let phi = func.create_phi(exit, ty);
            for source in func.predecessors(exit).collect::<Vec<_>>() {
                func.add_incoming(phi, inst.into(), source);
            }
            func.derive_name(phi, inst, ".lcssa");
            updater.define(exit, phi.into());
            phis.push(phi);
        }
    }
    // These include the new phis' own operands on edges that do not come from the loop.
    for slot in uses_outside(func, flow, inst).collect::<Vec<_>>() {
        let value = updater.value_at_end(ctx, func, func.use_block(slot));
        func.set_use(slot, value);
    }
    pending.extend(updater.created_phis(func));
    for phi in phis.into_iter().rev() {
        if func.is_used(phi) { pending.push(phi) } else { func.erase(phi) }
    }
}
