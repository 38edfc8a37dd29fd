//! A copy takes its bytes from wherever its source got them.
//!
//! ```llvm
//! ; before                                          ; after
//! call void @llvm.memcpy(ptr %b, ptr %a, i64 64)    call void @llvm.memcpy(ptr %b, ptr %a, i64 64)
//! call void @llvm.memcpy(ptr %c, ptr %b, i64 64)    call void @llvm.memcpy(ptr %c, ptr %a, i64 64)
//! ```
//!
//! A copy of a memset becomes a memset, and a copy of unwritten memory goes.

use memopt_ir::{Align, Flags, Inst, Intrinsic, MdKind, MemIntrinsic, MemSource, Type, Value, bytes};
use memopt_memssa::{Clobber, Editor, Location, View};

use super::{Copy, EMPTY, FORWARDED, FROM_MEMSET, FROM_UNDEFINED, are_disjoint};
use crate::analysis::undefined::{is_uninitialized, may_leave_out_undef};
use crate::utils::transfers::arg_align;
use crate::{Missed, Report, Statistic};

pub(super) enum Plan {
    /// The copy changes nothing that is defined.
    Erase(&'static Statistic),
    /// It writes this byte, this many times.
    Fill { byte: Value, length: Value },
    /// It can read the original, as this intrinsic.
    Read(Original, Intrinsic),
}

/// Where the bytes of a copy's destination came from.
#[derive(Clone, Copy)]
pub(super) struct Original {
    pub(super) pointer: Value,
    pub(super) offset: i64,
    pub(super) align: Align,
    pub(super) location: Location,
}

/// The offset at which `part` lies in what `transfer` writes. `length` is its size, which need not be constant.
fn offset_in(view: &View, transfer: MemIntrinsic, part: &Location, length: Option<Value>) -> Option<u64> {
    let written = view.dest_location(transfer);
    written
        .offset_of(part)
        .or((Some(transfer.length) == length && part.distance_from(&written) == Some(0)).then_some(0))
}

/// The source of the copy `earlier`, if it still holds at `user` what that wrote to `location`.
pub(super) fn check_original(
    view: &View,
    earlier: Inst,
    user: Inst,
    location: &Location,
    length: Option<Value>,
) -> Result<Original, Missed> {
    let clobbered = Missed::ClobberedBy(earlier);
    let transfer =
        view.func.as_mem_intrinsic(view.ctx, earlier).filter(|transfer| !transfer.volatile).ok_or(clobbered)?;
    let MemSource::Pointer(pointer) = transfer.source else { return Err(clobbered) };
    let offset = offset_in(view, transfer, location, length).ok_or(clobbered)? as i64;
    let original = Location::new(view.address(pointer).plus(offset), location.size);
    // A memmove may overwrite its own source.
    if transfer.intrinsic == Intrinsic::Memmove && !are_disjoint(view, &original, &view.dest_location(transfer)) {
        return Err(clobbered);
    }
    Missed::unless_clear(view.obstacle_to_later_read(earlier, view.ssa().state_before(view.func, user), &original))?;
    let align = arg_align(view.ctx, view.func, earlier, 1).at_offset(offset);
    Ok(Original { pointer, offset, align, location: original })
}

pub(super) fn check(view: &View, copy: Copy) -> Result<Plan, Missed> {
    let (ctx, func) = (view.ctx, view.func);
    let transfer = func.as_mem_intrinsic(ctx, copy.writer).expect("a pair is not forwarded");
    if copy.source.distance_from(&copy.dest) == Some(0) || ctx.is_zero(transfer.length) {
        return Ok(Plan::Erase(&EMPTY));
    }
    // `llvm.memcpy.inline` promises not to become a library call, and any other intrinsic could.
    let may_become = |name: &[u8]| transfer.intrinsic != Intrinsic::MemcpyInline && view.effects().allows_builtin(name);
    if let Some(byte) = constant_byte(view, &copy.source).filter(|_| may_become(b"memset")) {
        return Ok(Plan::Fill { byte, length: transfer.length });
    }

    let clobber = view.clobber(copy.writer, &copy.source);
    if is_uninitialized(view, clobber, &copy.source) {
        if may_leave_out_undef(view, copy.writer, &copy.dest) {
            return Ok(Plan::Erase(&FROM_UNDEFINED));
        } else if may_become(b"memset") {
            return Ok(Plan::Fill { byte: ctx.undef(Type::I8).into(), length: transfer.length });
        }
    }
    let Clobber::Def(earlier) = clobber else {
        return Err(Missed::unless_clear(clobber).err().unwrap_or(Missed::NoEarlierAccess));
    };
    if let Some(memset @ MemIntrinsic { source: MemSource::Byte(byte), volatile: false, .. }) =
        func.as_mem_intrinsic(ctx, earlier)
    {
        let length = filled_length(view, memset, transfer, &copy.source).filter(|_| may_become(b"memset"));
        return length.map(|length| Plan::Fill { byte, length }).ok_or(Missed::ClobberedBy(earlier));
    }

    let original = check_original(view, earlier, copy.writer, &copy.source, Some(transfer.length))?;
    if original.location.distance_from(&copy.dest) == Some(0) {
        Ok(Plan::Erase(&EMPTY))
    } else if are_disjoint(view, &original.location, &copy.dest) {
        let is_relaxed = transfer.intrinsic == Intrinsic::Memmove && may_become(b"memcpy");
        Ok(Plan::Read(original, if is_relaxed { Intrinsic::Memcpy } else { transfer.intrinsic }))
    } else if may_become(b"memmove") {
        Ok(Plan::Read(original, Intrinsic::Memmove))
    } else {
        Err(Missed::Unprofitable)
    }
}

/// The byte that a constant global is made of.
fn constant_byte(view: &View, source: &Location) -> Option<Value> {
    let global = view.ctx.global(view.ctx.as_global(source.address.base)?);
    let contents =
        global.definitive_initializer().filter(|_| global.variable().is_some_and(|variable| variable.is_constant))?;
    bytes::repeated_byte(view.ctx, view.func, contents.into())
}

/// How many bytes `copy` must set, if all that it reads was written by `memset` or never written.
fn filled_length(view: &View, memset: MemIntrinsic, copy: MemIntrinsic, source: &Location) -> Option<Value> {
    if offset_in(view, memset, source, Some(copy.length)).is_some() {
        return Some(copy.length);
    }
    let filled = view.dest_location(memset);
    let is_prefix =
        source.offset_of(&filled) == Some(0) && is_uninitialized(view, view.clobber(memset.inst, source), source);
    // The rest of the destination keeps what it held, in place of `undef`.
    (is_prefix && may_leave_out_undef(view, copy.inst, &view.dest_location(copy))).then_some(memset.length)
}

/// Carries out the plan, and gives the copy that takes the old one's place, if there is one.
pub(super) fn apply(editor: &mut Editor, report: &mut Report, copy: Copy, plan: Plan) -> Option<Inst> {
    let (ctx, old) = (editor.ctx(), copy.writer);
    let dest = (copy.dest_pointer, arg_align(ctx, editor.func(), old, 0));
    let length = editor.func().operand(old, 3);
    // The new call has none of the old one's tags, and no `tail` marker: it may now read a stack slot.
    let (statistic, new) = editor.insert_before(old, |cursor| {
        let (statistic, new) = match plan {
            Plan::Erase(statistic) => return (statistic, None),
            Plan::Fill { byte, length } => (&FROM_MEMSET, cursor.memset(dest, byte, length)),
            Plan::Read(original, intrinsic) => {
                let source = cursor.offset(original.pointer, original.offset, Flags::INBOUNDS);
                (&FORWARDED, cursor.copy(intrinsic, dest, (source, original.align), length))
            }
        };
        let assignment = cursor.func.metadata(ctx, old, MdKind::DI_ASSIGN_ID);
        cursor.func.set_metadata(ctx, new, MdKind::DI_ASSIGN_ID, assignment);
        (statistic, Some(new))
    });
    report.passed(statistic, old);
    editor.erase(old);
    new
}
