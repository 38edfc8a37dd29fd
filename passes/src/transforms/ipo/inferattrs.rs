//! `inferattrs`: writes what the library table knows of a declared function into its attributes.
//!
//! ```llvm
//! declare i64 @strlen(ptr)    =>    declare i64 @strlen(ptr captures(none)) nofree nounwind memory(argmem: read) ...
//! ```
//!
//! Our passes read the table itself, so no level runs this. It serves the tools that read our output.

use memopt_ir::GlobalKind;
use memopt_memssa::library_attributes;

use crate::pass::Action;
use crate::report::statistics;
use crate::{ModuleUnit, PassInfo};

statistics!("inferattrs" {
    DESCRIBED "library functions given attributes",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("inferattrs", "Gives declared library functions their attributes", Action::Module(run))
};

fn run(unit: &mut ModuleUnit) {
    let mut described = 0;
    for (global, attrs) in library_attributes(unit.module) {
        if let GlobalKind::Function(decl) = &mut unit.module.ctx.global_mut(global).kind {
            described += u64::from(std::mem::replace(&mut decl.attrs, attrs) != attrs);
        }
    }
    unit.count(&DESCRIBED, described);
}
