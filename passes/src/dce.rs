//! Erases instructions that are unused and have no effect, and then whatever only they used.
//!
//! Cost: linear.

use memopt_ir::{Context, Function, Inst};
use memopt_memssa::{Effects, ModuleFacts};

use crate::registry::Action;
use crate::report::statistics;
use crate::{PassInfo, Unit};

statistics!("dce" { ERASED "unused instructions erased", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("dce", "Erases unused instructions that have no effect", Action::Function(run))
};

fn run(unit: &mut Unit) {
    let (ctx, facts, effects) = (unit.ctx, unit.facts, unit.effects());
    let mut suspects: Vec<Inst> = unit.func().all_insts().filter(|&inst| effects.is_dead(inst)).collect();
    if !suspects.is_empty() {
        let (func, report) = unit.edit_freely();
        erase_dead(ctx, facts, func, &mut suspects, || report.count(&ERASED));
    }
}

/// Empties `suspects`, erasing those that are dead and the operands that die with them. MemorySSA is not kept in step.
pub(crate) fn erase_dead(
    ctx: &Context,
    facts: &ModuleFacts,
    func: &mut Function,
    suspects: &mut Vec<Inst>,
    mut on_erase: impl FnMut(),
) {
    while let Some(inst) = suspects.pop() {
        if func.is_live(inst) && (Effects { ctx, func, facts }).is_dead(inst) {
            suspects.extend(func.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            func.erase(inst);
            on_erase();
        }
    }
}
