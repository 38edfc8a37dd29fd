//! `mem2reg`: the first step of `sroa` alone. It promotes the slots that are only loaded and stored whole.
//!
//! ```llvm
//! ; before                    ; after
//! %slot = alloca i32          ret i32 %x
//! store i32 %x, ptr %slot
//! %v = load i32, ptr %slot
//! ret i32 %v
//! ```

use memopt_ir::{Function, Inst, Op};

use super::registers::Registers;
use super::{Worklist, promote_whole_slots};
use crate::pass::Action;
use crate::report::statistics;
use crate::{Missed, PassInfo, Unit};

statistics!("mem2reg" { PROMOTED "slots promoted", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("mem2reg", "Turns slots that are loaded and stored whole into SSA values", Action::Function(run))
};

fn run(unit: &mut Unit) {
    let mut worklist = Worklist::new(unit.ctx, unit.func());
    let mut registers = Registers::new(unit.ctx, unit.func());
    for (alloca, culprit) in promote_whole_slots(unit, &mut worklist, &mut registers, |_| true, &PROMOTED) {
        let reason = explain(unit.func(), alloca, culprit);
        unit.report.missed(alloca, reason);
    }
    registers.variables.finish(unit);
}

fn explain(func: &Function, alloca: Inst, culprit: Inst) -> Missed {
    match func.op(culprit) {
        Op::Store(_) if func.operand(culprit, 0) == alloca.into() => Missed::Escapes(culprit),
        Op::Load(access) | Op::Store(access) if access.volatile => Missed::VolatileOrAtomic,
        Op::Load(_) | Op::Store(_) | Op::Gep(_) => Missed::TypesDiffer(culprit),
        _ => Missed::Escapes(culprit),
    }
}
