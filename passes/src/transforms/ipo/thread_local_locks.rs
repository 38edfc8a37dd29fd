//! Removes the locking and unlocking of a mutex that stays in one thread.
//!
//! ```llvm
//! call i32 @pthread_mutex_lock(ptr %mutex)
//! store i32 1, ptr %data                         =>   store i32 1, ptr %data
//! call i32 @pthread_mutex_unlock(ptr %mutex)
//! ```
//!
//! Either all such calls on an object go or none does, so no pair is ever left by half. They stay if one of them may
//! also reach a mutex that another thread can, or has its result used. Any other use of a mutex, such as waiting on a
//! condition or giving it attributes, lets it escape. Cost: linear in the module, if it has such a mutex at all.

use crate::pass::Action;
use crate::report::statistics;
use crate::{ModuleUnit, PassInfo};
use memopt_ir::debug_info::settle_records;

statistics!("thread-local-locks" { REMOVED "locks and unlocks of mutexes of one thread removed", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("thread-local-locks", "Removes the locking of mutexes that stay in one thread", Action::Module(run))
};

fn run(unit: &mut ModuleUnit) {
    let calls = unit.facts.points_to().map(|sets| sets.needless_locks(unit.module)).unwrap_or_default();
    for calls in calls.chunk_by(|a, b| a.0 == b.0) {
        let func = &mut unit.module.functions[calls[0].0];
        calls.iter().for_each(|&(_, call)| func.erase(call));
        settle_records(&unit.module.ctx, func);
    }
    unit.count(&REMOVED, calls.len() as u64);
}
