//! Erases instructions that are unused and have no effect, and then whatever only they used.
//!
//! ```llvm
//! ; before                   ; after
//! %v = load i32, ptr %p      ret void
//! %unused = add i32 %v, 1
//! ret void
//! ```
//!
//! Cost: linear.

use memopt_ir::Inst;

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::dead_code::erase_dead;
use crate::{PassInfo, Unit};

statistics!("dce" { ERASED "unused instructions erased", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("dce", "Erases unused instructions that have no effect", Action::Function(run))
};

fn run(unit: &mut Unit) {
    let (ctx, facts, effects) = (unit.ctx, unit.facts, unit.effects());
    let mut maybe_dead: Vec<Inst> = unit.func().all_insts().filter(|&inst| effects.is_dead(inst)).collect();
    if !maybe_dead.is_empty() {
        let (func, report) = unit.edit_freely();
        erase_dead(ctx, facts, func, &mut maybe_dead, || report.count(&ERASED));
    }
}
