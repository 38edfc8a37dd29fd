//! Small helpers for the pointer arguments of memsets, copies and other calls.

use memopt_ir::{Align, Attr, AttrKind, Context, Function, Inst, Op, Value};
use memopt_memssa::{Address, BaseKind, Editor, View};

/// The alignment that a call states for one argument.
pub(crate) fn arg_align(ctx: &Context, func: &Function, call: Inst, position: usize) -> Align {
    func.as_call(ctx, call).and_then(|call| call.arg_align(position)).unwrap_or(Align::ONE)
}

/// Replaces a pointer argument of a memset or copy. What was promised of the old pointer is dropped.
pub(crate) fn set_pointer(
    ctx: &Context,
    func: &mut Function,
    call: Inst,
    position: usize,
    pointer: Value,
    align: Align,
) {
    func.set_operand(call, position + 1, pointer);
    let attrs = ctx.intern_attrs(vec![Attr::Int(AttrKind::Alignment, align.bytes())]);
    func.edit_call_attrs(ctx, call, |list| list.set_param(position, attrs));
}

/// Drops `tail` from a call that may now be given a stack slot of its caller, which the marker promises it is not.
pub(crate) fn drop_tail(ctx: &Context, func: &mut Function, call: Inst) {
    if func.as_call(ctx, call).is_some_and(|call| call.sig.tail == Some(memopt_ir::TailKind::Tail)) {
        func.edit_call(ctx, call, |sig| sig.tail = None);
    }
}

/// Whether `address` has this alignment, or is in a stack slot that can be given it.
pub(crate) fn can_align(view: &View, address: Address, align: Align) -> bool {
    let Some(offset) = address.constant_offset() else { return false };
    // A slot that is aligned more than the stack is would have the frame realigned at run time.
    let is_free =
        address.kind == BaseKind::Stack && view.ctx.data_layout().stack_align().is_none_or(|stack| align <= stack);
    align.at_offset(offset) >= align && (is_free || view.effects().known_align(address.base) >= align)
}

/// Gives `address` an alignment that [`can_align`] allows.
pub(crate) fn raise_align(editor: &mut Editor, address: Address, least: Align) {
    if let Some((slot, Op::Alloca { ty, align, kind })) = editor.func().def(address.base) {
        editor.values_mut().set_op(slot, Op::Alloca { ty, align: align.max(least), kind });
    }
}
