//! Replaces each instruction that [`fold::simplify`] has a simpler value for, and erases what is then unused.
//!
//! ```llvm
//! ; before                    ; after
//! %sum = add i32 %x, %y       ret i32 %x
//! %back = sub i32 %sum, %y
//! ret i32 %back
//! ```
//!
//! In reverse postorder an instruction's operands are simplified before it, except around a cycle. So one sweep does
//! nearly all the work, and only the users that it has already passed are visited again.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use memopt_ir::{Inst, fold};

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::dead_code::erase_dead;
use crate::{PassInfo, Unit};

statistics!("instsimplify" {
    SIMPLIFIED "instructions replaced by a simpler value",
    ERASED "unused instructions erased",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("instsimplify", "Folds constants and simple identities", Action::Function(run))
};

fn run(unit: &mut Unit) {
    let (ctx, facts, flow) = (unit.ctx, unit.facts, unit.flow());
    let mut queue: VecDeque<Inst> =
        flow.cfg.reverse_postorder().iter().flat_map(|&block| unit.func().insts(block)).collect();
    // An instruction in an unreachable block is never done, so it is never queued.
    let mut done = FixedBitSet::with_capacity(unit.func().inst_capacity());
    let mut maybe_dead = Vec::new();
    while let Some(inst) = queue.pop_front() {
        if unit.effects().is_dead(inst) {
            maybe_dead.push(inst);
        } else if let Some(value) = fold::simplify(ctx, unit.func(), &flow, inst) {
            let (func, report) = unit.edit_freely();
            maybe_dead.extend(func.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            func.erase(inst);
            for user in func.users(inst) {
                if done.contains(user.as_u32() as usize) {
                    done.remove(user.as_u32() as usize);
                    queue.push_back(user);
                }
            }
            func.replace_uses(inst, value);
            report.count(&SIMPLIFIED);
        } else {
            done.insert(inst.as_u32() as usize);
        }
    }
    if !maybe_dead.is_empty() {
        let (func, report) = unit.edit_freely();
        erase_dead(ctx, facts, func, &mut maybe_dead, || report.count(&ERASED));
    }
}
