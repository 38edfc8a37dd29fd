//! `globaldce` erases the globals that nothing reachable names, and `elim-avail-extern` the bodies that were only lent.
//!
//! ```llvm
//! ; before                                        ; after
//! @table = internal global ptr @helper            define void @main() { ... }
//! define internal void @helper() { ... }
//! define void @main() { ... }
//! ```
//!
//! The roots are the definitions that another module may name. The linker keeps or drops a comdat as a whole, so one
//! live member keeps the others. Cost: one scan of the module.

use cranelift_entity::{EntitySet, SecondaryMap};
use memopt_ir::{Function, Global, GlobalKind, Linkage, Symbol};
use rustc_hash::FxHashMap;

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::references;
use crate::{ModuleUnit, PassInfo};

statistics!("globaldce" {
    ERASED "unreachable globals erased",
    LENT "available_externally bodies dropped",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("globaldce", "Erases functions and variables that nothing reachable names", Action::Module(run))
};

pub(crate) static LENT_BODIES: PassInfo = PassInfo::new(
    "elim-avail-extern",
    "Turns available_externally functions into declarations",
    Action::Module(drop_lent_bodies),
);

fn run(unit: &mut ModuleUnit) {
    let ctx = &unit.module.ctx;
    let mut in_body = SecondaryMap::<Global, Vec<Global>>::new();
    for (func, named) in unit.module.functions.iter().zip(references::in_bodies(unit.module)) {
        in_body[func.global()] = named;
    }
    let globals = ctx.globals_in_order();
    let mut comdats = FxHashMap::<Symbol, Vec<Global>>::default();
    for &global in &globals {
        ctx.global(global).comdat.into_iter().for_each(|comdat| comdats.entry(comdat.name).or_default().push(global));
    }
    let is_root = |&global: &Global| !ctx.global(global).is_declaration() && !references::is_discardable(ctx, global);
    let mut pending: Vec<Global> = globals.iter().copied().filter(is_root).collect();
    let mut live = EntitySet::new();
    while let Some(global) = pending.pop() {
        if !live.insert(global) {
            continue;
        }
        pending.extend(ctx.global(global).comdat.and_then(|comdat| comdats.remove(&comdat.name)).into_iter().flatten());
        let mut reach = |named| pending.extend((!live.contains(named)).then_some(named));
        references::in_header(ctx, global, &mut reach);
        in_body[global].iter().copied().for_each(reach);
    }
    // An unused declaration costs nothing, and one of `setjmp` or of an allocator still says what the program is.
    let dead: Vec<Global> =
        globals.into_iter().filter(|&it| !live.contains(it) && !ctx.global(it).is_declaration()).collect();
    unit.count(&ERASED, dead.len() as u64);
    unit.erase_globals(&dead);
}

fn drop_lent_bodies(unit: &mut ModuleUnit) {
    let ctx = &unit.module.ctx;
    // An alias needs a definition.
    let mut aliased = EntitySet::new();
    for alias in ctx.globals().filter(|&it| matches!(ctx.global(it).kind, GlobalKind::Alias(_))) {
        references::in_header(ctx, alias, &mut |target| _ = aliased.insert(target));
    }
    let is_lent = |func: &&Function| {
        ctx.global(func.global()).linkage == Linkage::AvailableExternally
            && !aliased.contains(func.global())
            && func.blocks().all(|block| func.address_label(block).is_none())
    };
    let lent: Vec<Global> = unit.module.functions.iter().filter(is_lent).map(Function::global).collect();
    unit.count(&LENT, lent.len() as u64);
    unit.module.drop_definitions(&lent);
    unit.forget_remarks_without_body();
}
