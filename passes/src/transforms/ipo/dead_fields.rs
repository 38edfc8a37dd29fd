//! `dead-fields`: erases the stores to fields that nothing in the module reads, and folds the loads of those that only ever
//! hold one value.
//!
//! ```llvm
//! ; before                                      ; after
//! store i64 %now, ptr %node.created             ; no function loads this field of any such node
//! %kind = load i32, ptr %node.kind              ; every store to it writes 3, so this is 3
//! ```
//!
//! It needs objects that do not escape, so it gains most on a whole program: after `internalize`, or in a linker's LTO.
//! The layout of the objects stays as it is.

use memopt_ir::debug_info::settle_records;
use memopt_ir::{AttrKind, AttrListData, Context, GlobalKind, Module};
use memopt_memssa::edit_in_parallel;

use crate::pass::Action;
use crate::report::statistics;
use crate::{ModuleUnit, PassInfo};

statistics!("dead-fields" {
    UNREAD "stores to fields that are never read erased",
    CONSTANT "loads of fields that hold one value folded",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new(
        "dead-fields",
        "Removes the accesses of fields that are never read or never vary",
        Action::Module(run),
    )
};

fn run(unit: &mut ModuleUnit) {
    crate::analysis::require::renew_sets(unit);
    let Some(sets) = unit.facts.points_to() else { return };
    let (uses, module) = (sets.field_uses(unit.module, unit.facts), &mut *unit.module);
    for &(place, load, value) in &uses.constant_loads {
        module.functions[place].replace_and_erase(load, value);
    }
    for &(place, store) in &uses.unread_stores {
        module.functions[place].erase(store);
    }
    if !uses.unread_stores.is_empty() {
        drop_broken_promises(module);
    }
    module.functions.iter_mut().for_each(|func| settle_records(&module.ctx, func));
    unit.count(&CONSTANT, uses.constant_loads.len() as u64);
    unit.count(&UNREAD, uses.unread_stores.len() as u64);
}

/// A function that has lost a store, or that calls one that has, no longer writes all that it `initializes`. Other
/// modules cannot call such a function with a private object, so it is local.
fn drop_broken_promises(module: &mut Module) {
    let without = |ctx: &Context, list: &mut AttrListData| {
        for set in list.params.iter_mut().filter(|set| ctx.attrs(**set).has(AttrKind::Initializes)) {
            *set = ctx.filter_attrs(*set, |attr| attr.kind() != Some(AttrKind::Initializes));
        }
    };
    let ctx = &mut module.ctx;
    edit_in_parallel(&mut module.functions, |func| {
        let promises = |inst| {
            let lists = func.op(inst).call_sig().map(|sig| &ctx.attr_list(ctx.call_sig(sig).attrs).params);
            lists.is_some_and(|params| params.iter().any(|&set| ctx.attrs(set).has(AttrKind::Initializes)))
        };
        for call in func.find_insts(promises) {
            func.edit_call_attrs(ctx, call, |list| without(ctx, list));
        }
    });
    for func in &module.functions {
        if ctx.global(func.global()).linkage.is_local() {
            let mut list = func.attr_list(ctx).clone();
            without(ctx, &mut list);
            let attrs = ctx.intern_attr_list(list);
            if let GlobalKind::Function(decl) = &mut ctx.global_mut(func.global()).kind {
                decl.attrs = attrs;
            }
        }
    }
}
