//! Turns an indirect call with one possible target into a direct one.
//!
//! ```llvm
//! %f = load ptr, ptr @handler        ; only @on_key is ever stored there
//! call void %f(i32 %key)        =>   call void @on_key(i32 %key)
//! ```
//!
//! The pointer may also be null or undefined, but then the call has undefined behaviour. Cost: one lookup in the
//! points-to sets for each indirect call.

use memopt_ir::{Global, Inst};
use memopt_memssa::{View, has_exact_body};

use crate::pass::Action;
use crate::report::statistics;
use crate::{PassInfo, Unit};

statistics!("devirtualize" { RESOLVED "indirect calls made direct", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("devirtualize", "Makes an indirect call with one possible target direct", Action::Function(run))
};

fn run(unit: &mut Unit) {
    let func = unit.func();
    let calls = func.find_insts(|inst| func.op(inst).call_sig().is_some() && !func.operand(inst, 0).is_const());
    if calls.is_empty() || unit.facts.points_to().is_none() {
        return;
    }
    let (mut editor, report) = unit.edit();
    for call in calls {
        if let Some(callee) = find_callee(&editor.view(), call) {
            let address = editor.ctx().global_address(callee);
            report.passed(&RESOLVED, call);
            editor.modify(call, |func| func.set_operand(call, 0, address.into()));
        }
    }
}

fn find_callee(view: &View, inst: Inst) -> Option<Global> {
    let call = view.func.as_call(view.ctx, inst)?;
    // A bundle such as `ptrauth` or `kcfi` checks the pointer itself.
    if !call.sig.bundles.is_empty() || !view.flow.cfg.is_reachable(view.func.block_of(inst)) {
        return None;
    }
    let callee = view.effects().facts.snapshots().find_map(|sets| sets.sole_function(view, call.callee))?;
    let data = view.ctx.global(callee);
    // The linker may drop a comdat, and with it a local symbol that code outside the comdat would now name.
    let may_be_dropped = data.comdat.is_some() && data.linkage.is_local();
    let is_expected =
        data.value_type == call.sig.signature && data.function()?.calling_convention == call.sig.calling_convention;
    (is_expected && has_exact_body(view.ctx, callee) && !may_be_dropped).then_some(callee)
}
