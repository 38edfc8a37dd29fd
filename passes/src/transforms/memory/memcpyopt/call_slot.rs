//! A call that fills a temporary, which is then copied, fills the copy's destination instead.
//!
//! ```llvm
//! call void @make(ptr %temporary)                 ; becomes
//! call void @llvm.memcpy(ptr %dest, ptr %temporary) ;   call void @make(ptr %dest)
//! ```
//!
//! The write to the destination moves earlier, so nothing in between may see it: no access, no caller after an unwind,
//! and not the callee itself, whether by reading the destination or by comparing addresses.

use memopt_ir::{Align, AllocaKind, Captures, Flags, Inst, Intrinsic, ModRef, Op, Position, Type, Value};
use memopt_memssa::{BaseKind, Clobber, Direction, Editor, Location, Obstacle, Unwinding, View, merge};

use super::Copy;
use crate::Missed;
use crate::analysis::undefined::{is_uninitialized, may_hold_poison, must_initialize, reads_as_poison};
use crate::utils::budget::Budget;
use crate::utils::transfers::{arg_align, can_align, drop_tail, raise_align};

pub(super) struct Plan {
    call: Inst,
    temporary: Inst,
    /// The destination's `lifetime.start`, if it has to move before the call.
    start: Option<Inst>,
    /// The alignment that the destination has to be given.
    align: Option<Align>,
    /// Whether the destination has to be made `undef` first, as the temporary was.
    resets: bool,
}

/// The stack slot that `location` is the whole of, and its alignment.
pub(super) fn whole_slot(view: &View, location: &Location) -> Option<(Inst, Align)> {
    let (slot, Op::Alloca { align, kind: AllocaKind::Plain, .. }) = view.func.def(location.address.base)? else {
        return None;
    };
    let is_whole = location.address.constant_offset() == Some(0)
        && location.size.bytes().is_some_and(|bytes| Some(bytes) == view.func.alloca_bytes(view.ctx, slot));
    is_whole.then_some((slot, align))
}

pub(super) fn check(view: &View, copy: Copy) -> Result<Plan, Missed> {
    let (ctx, func) = (view.ctx, view.func);
    let (temporary, slot_align) = whole_slot(view, &copy.source).ok_or(Missed::UnsuitableObject)?;
    let (source, dest) = (copy.source.without_promises(), copy.dest.without_promises());
    let mut others =
        func.users(temporary).filter(|&user| user != copy.reader && !view.func.is_lifetime_marker(view.ctx, user));
    // `llvm.invariant.start` writes nothing, and its promise would pass to the destination.
    let may_fill = |&call: &Inst| {
        matches!(func.op(call), Op::Call(_)) && func.intrinsic(ctx, call) != Some(Intrinsic::InvariantStart)
    };
    let call = others.next().filter(may_fill).ok_or(Missed::UnsuitableObject)?;
    if let Some(other) = others.find(|&other| other != call) {
        return Err(Missed::ReadBy(other));
    }
    let is_direct =
        func.block_of(call) == func.block_of(copy.reader) && view.clobber(copy.reader, &source) == Clobber::Def(call);
    // The callee may read the temporary, which the destination can stand for only while both hold nothing.
    if !is_direct
        || view.ssa().behavior(call).is_ordered
        || !is_uninitialized(view, view.clobber(call, &source), &source)
    {
        return Err(Missed::ClobberedBy(call));
    }

    let is_available = |pointer| view.flow.is_available(func, pointer, call);
    let can_name_dest =
        is_available(copy.dest_pointer) || dest.address.constant_offset().is_some() && is_available(dest.address.base);
    let stated_align =
        func.as_store(copy.writer).map_or_else(|| arg_align(ctx, func, copy.writer, 0), |store| store.access.align);
    if !can_name_dest
        || func.type_of(ctx, copy.dest_pointer) != func.inst_type(temporary)
        || stated_align < slot_align && !can_align(view, dest.address, slot_align)
    {
        return Err(Missed::UnsuitableObject);
    }
    let (start, may_stop) = check_dest_unseen(view, call, copy, &dest, slot_align)?;
    check_address_unseen(view, call, copy, temporary.into())?;
    let align = (stated_align < slot_align || may_stop).then_some(slot_align);
    // What the call leaves unwritten may be read by the call itself, or later in this function.
    let may_read = view.mod_ref(call, &source).may_read() || must_initialize(view);
    let resets =
        start.is_none() && (may_hold_poison(view, call, &dest) || may_read && reads_as_poison(view, call, &dest));
    Ok(Plan { call, temporary, start, align, resets })
}

/// Nothing from `call` up to the copy may touch the destination, or leave it written where it would not have been.
/// Gives the destination's `lifetime.start` if that lies between, and whether the copy may never be reached.
fn check_dest_unseen(
    view: &View,
    call: Inst,
    copy: Copy,
    dest: &Location,
    align: Align,
) -> Result<(Option<Inst>, bool), Missed> {
    let (effects, address) = (view.effects(), dest.address);
    // The alignment that the copy states holds only if the copy runs.
    let can_write_early = effects.is_writable(address.base)
        && can_align(view, address, align)
        && address
            .constant_offset()
            .zip(dest.size.bytes())
            .is_some_and(|(offset, size)| effects.is_readable_at(address.base, offset, size));
    let (motion, mut budget) = (view.moved_write(dest, Direction::Earlier), Budget::new(view));
    let (mut access, mut start, mut may_stop) = (call, None, false);
    while access != copy.writer {
        budget.block(view)?;
        let behavior = view.ssa().behavior(access);
        if view.func.intrinsic(view.ctx, access) == Some(Intrinsic::LifetimeStart)
            && view.func.operand(access, 1) == address.base
            && start.is_none()
        {
            start = Some(access);
        } else if let Some(obstacle) = view.obstacle(&motion, access) {
            return Err(if obstacle == Obstacle::Leaves {
                Missed::VisibleAfter(access)
            } else {
                Missed::ReadBy(access)
            });
        } else if !behavior.always_continues() && !can_write_early {
            return Err(Missed::MayRace);
        }
        may_stop |= !behavior.always_continues();
        access = view.ssa().next_access(access).expect("the copy is in the call's block");
    }
    Ok((start, may_stop))
}

/// If the callee captures the temporary, the program must not be able to tell that it is now the destination.
fn check_address_unseen(view: &View, call: Inst, copy: Copy, temporary: Value) -> Result<(), Missed> {
    let call_view = view.func.as_call(view.ctx, call).expect("it is a call");
    let positions = (0..call_view.args.len()).filter(|&position| call_view.args[position] == temporary);
    if positions.clone().count() != view.func.operands(call).iter().filter(|&&operand| operand == temporary).count() {
        return Err(Missed::Escapes(call));
    }
    let infos = positions.map(|position| view.effects().arg_captures(&call_view, position));
    let captures = infos.fold(Captures::NONE, |captures, info| captures | info.otherwise | info.by_return);
    // A fresh slot equals no other address that the program holds, and `noalias` says nothing about comparisons.
    let dest = copy.dest.address;
    let is_unobserved =
        || matches!(dest.kind, BaseKind::Stack | BaseKind::Fresh) && view.escape(dest.base).observed_by.is_none();
    if captures.contains(Captures::ADDRESS) && !is_unobserved() {
        return Err(Missed::Escapes(call));
    }
    if !captures.intersects(Captures::PROVENANCE) {
        return Ok(());
    }

    // A pointer that the callee has kept must not be used again while the temporary lives.
    let (source, mut budget) = (copy.source.without_promises(), Budget::new(view));
    let mut access = call;
    while let Some(next) = view.candidate_from(view.ssa().next_access(access), &source, Unwinding::Ignored) {
        budget.access(view)?;
        access = next;
        if view.func.is_lifetime_marker(view.ctx, access) && view.func.operand(access, 1) == temporary {
            return Ok(());
        } else if access != copy.reader && access != copy.writer && view.mod_ref(access, &source) != ModRef::NONE {
            return Err(Missed::ReadBy(access));
        }
    }
    let returns = view.func.op(view.func.terminator(view.func.block_of(call))) == Op::Ret;
    if returns { Ok(()) } else { Err(Missed::Escapes(call)) }
}

pub(super) fn apply(editor: &mut Editor, copy: Copy, Plan { call, temporary, start, align, resets }: Plan) {
    let (ctx, dest) = (editor.ctx(), copy.dest.address);
    if let Some(align) = align {
        raise_align(editor, dest, align);
    }
    if let Some(start) = start {
        editor.modify(start, |func| func.move_to(start, Position::Before(call)));
    }
    let pointer = match editor.flow().is_available(editor.func(), copy.dest_pointer, call) {
        true => copy.dest_pointer,
        false => editor.insert_before(call, |cursor| cursor.offset(dest.base, dest.offset, Flags::NONE)),
    };
    if resets {
        let bytes = copy.source.size.bytes().expect("the source is a whole slot");
        let (byte, length) = (ctx.undef(Type::I8).into(), ctx.uint(Type::I64, bytes.into()).into());
        editor.insert_before(call, |cursor| cursor.memset((pointer, Align::ONE), byte, length));
    }
    editor.modify(call, |func| {
        for position in 1..func.operands(call).len() {
            if func.operand(call, position) == temporary.into() {
                func.set_operand(call, position, pointer);
            }
        }
        merge::drop_alias_tags(ctx, func, call);
        drop_tail(ctx, func, call);
    });
    copy.erase(editor);
    for marker in editor.func().users(temporary).collect::<Vec<_>>() {
        editor.erase(marker);
    }
    editor.replace_and_erase(temporary, ctx.poison(editor.func().inst_type(temporary)).into());
}
