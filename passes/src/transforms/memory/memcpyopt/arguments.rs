//! A call that cannot tell a copy from its original is handed the original.
//!
//! ```llvm
//! ; before                                             ; after
//! call void @llvm.memcpy(ptr %copy, ptr %p, i64 64)    call void @llvm.memcpy(ptr %copy, ptr %p, i64 64)
//! call void @f(ptr byval([64 x i8]) %copy)             call void @f(ptr byval([64 x i8]) %p)
//! ```
//!
//! That is so for a `byval` argument, which the callee copies again, and for one that it neither writes nor captures.

use memopt_ir::{Align, AttrKind, Call, CaptureInfo, Flags, Inst, ModRef, Op};
use memopt_memssa::{BaseKind, Clobber, Direction, Editor, Location, Size, View, merge};

use super::forward::{Original, check_original};
use super::{BYVAL, READ_ONLY};
use crate::utils::transfers::{can_align, drop_tail, raise_align};
use crate::{Report, Statistic};

pub(super) fn forward(editor: &mut Editor, report: &mut Report, inst: Inst) {
    let ctx = editor.ctx();
    let Some(call) = editor
        .func()
        .as_call(ctx, inst)
        .filter(|call| call.intrinsic.is_none() && !editor.view().effects().is_guaranteed_tail_call(inst))
    else {
        return;
    };
    for position in 0..call.args.len() {
        let view = editor.view();
        let call = view.func.as_call(ctx, inst).expect("it is a call");
        let Some((statistic, original, align)) = check(&view, &call, position) else { continue };
        report.passed(statistic, inst);
        if original.align < align {
            raise_align(editor, original.location.address, align);
        }
        let pointer =
            editor.insert_before(inst, |cursor| cursor.offset(original.pointer, original.offset, Flags::INBOUNDS));
        editor.modify(inst, |func| {
            func.set_operand(inst, position + 1, pointer);
            merge::drop_alias_tags(ctx, func, inst);
            drop_tail(ctx, func, inst);
        });
    }
}

/// The original to pass, and the alignment that it needs.
fn check(view: &View, call: &Call, position: usize) -> Option<(&'static Statistic, Original, Align)> {
    let (ctx, func, arg) = (view.ctx, view.func, call.args[position]);
    // `writable` lets the callee write back what it has read, even if it promises only to read.
    if !ctx.is_pointer(func.type_of(ctx, arg)) || call.arg_has(position, AttrKind::Writable) {
        return None;
    }
    let is_byval = call.arg_has(position, AttrKind::ByVal);
    let (location, align) = match is_byval {
        true => (view.arg_location(call, position).without_promises(), call.arg_align(position)?),
        false => check_read_only(view, call, position)?,
    };
    let Clobber::Def(copy) = view.clobber(call.inst, &location) else { return None };
    let original = check_original(view, copy, call.inst, &location, None).ok()?;
    let is_fit = func.type_of(ctx, original.pointer) == func.type_of(ctx, arg)
        && (original.align >= align || can_align(view, original.location.address, align));
    // A callee that may write the original, through any pointer, would see its argument change.
    let is_stable =
        is_byval || ![&original.location, &location].iter().any(|place| view.mod_ref(call.inst, place).may_write());
    // The callee reads the original as late as it likes, perhaps after a release of its own.
    let is_stable = is_stable
        && (is_byval || view.obstacle(&view.moved_read(&original.location, Direction::Later), call.inst).is_none());
    (is_fit && is_stable).then_some((if is_byval { &BYVAL } else { &READ_ONLY }, original, align))
}

/// The whole stack slot that an argument is, if the callee only reads it and learns nothing of its address.
fn check_read_only(view: &View, call: &Call, position: usize) -> Option<(Location, Align)> {
    let address = view.address(call.args[position]);
    if address.kind != BaseKind::Stack || address.constant_offset() != Some(0) {
        return None;
    }
    let Op::Alloca { align, kind: memopt_ir::AllocaKind::Plain, .. } = view.func.op(address.base.as_inst()?) else {
        return None;
    };
    let on_arguments = view.ssa().behavior(call.inst).memory.on(memopt_ir::MemoryKind::Argument);
    let is_read_only = view.effects().arg_effects(call, position, on_arguments) == ModRef::REF
        && view.effects().arg_captures(call, position) == CaptureInfo::NONE;
    is_read_only.then_some((Location::new(address, Size::Exact(view.object_bytes(&address)?)), align))
}
