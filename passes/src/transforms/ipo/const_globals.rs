//! Marks a global variable constant if nothing writes it, wherever its address goes in the module.
//!
//! ```llvm
//! @limits = internal global [2 x i32] [i32 1, i32 9]   =>   @limits = internal constant [2 x i32] [i32 1, i32 9]
//! ```
//!
//! Loads of it then fold, and no store or call clobbers those that do not. The points-to sets say what each write may
//! reach. A global that other code can name, or that is handed to it, may be written there. Cost: linear in the sets.

use crate::pass::Action;
use crate::report::statistics;
use crate::{ModuleUnit, PassInfo};
use memopt_ir::GlobalKind;

statistics!("const-globals" { MARKED "globals that are never written marked constant", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("const-globals", "Marks the globals that nothing writes constant", Action::Module(run))
};

fn run(unit: &mut ModuleUnit) {
    let unwritten = unit.facts.points_to().map(|sets| sets.unwritten_globals()).unwrap_or_default();
    let mut marked = 0;
    for global in unwritten {
        if let GlobalKind::Variable(variable) = &mut unit.module.ctx.global_mut(global).kind
            && !variable.is_constant
        {
            variable.is_constant = true;
            marked += 1;
        }
    }
    unit.count(&MARKED, marked);
}
