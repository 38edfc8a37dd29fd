//! A copy whose source was written in pieces is split, and each piece takes its bytes from where they were made.
//!
//! ```llvm
//! ; before                                             ; after
//! call void @llvm.memset(ptr %t, i8 0, i64 256)        call void @llvm.memset(ptr %out, i8 0, i64 256)
//! store i64 %n, ptr %t.256                             store i64 %n, ptr %out.256
//! call void @llvm.memcpy(ptr %out, ptr %t, i64 4096)   ; nothing has written the other bytes
//! ```
//!
//! The source may also be a constant, whose undefined bytes need not be copied.

use std::ops::Range;

use memopt_ir::{Const, ConstKind, Context, Flags, Intrinsic, MemSource, Type, Value, bytes};
use memopt_memssa::{BaseKind, Clobber, Editor, Location, Size, View};
use smallvec::SmallVec;

use super::forward::{Original, check_original};
use super::{Copy, are_disjoint};
use crate::analysis::undefined::{is_uninitialized, may_leave_out_undef};
use crate::utils::transfers::arg_align;

/// Each piece becomes a store or a call.
const MAX_PIECES: usize = 8;
/// Leaving out fewer bytes saves less than one more call costs. SROA takes the smaller slots apart.
const MIN_SAVED_BYTES: u64 = 64;
/// How many members of a constant are searched for undefined ones.
const MAX_MEMBERS: usize = 256;

/// What a piece of the source holds.
#[derive(Clone, Copy)]
pub(super) enum Contents {
    /// Nothing that the destination needs: `undef`, or the destination's own bytes.
    Needless,
    Filled(Value),
    Stored(Value),
    Copied(Original),
    /// Something else, so it is still copied from the source.
    Unknown,
}

pub(super) type Pieces = SmallVec<[(Range<u64>, Contents); 4]>;

fn part(whole: &Location, bytes: &Range<u64>) -> Location {
    Location::new(whole.address.plus(bytes.start as i64), Size::Exact(bytes.end - bytes.start))
}

pub(super) fn check(view: &View, copy: Copy) -> Option<Pieces> {
    let (ctx, func, effects) = (view.ctx, view.func, view.effects());
    let total = copy.source.size.bytes().filter(|&bytes| bytes > MIN_SAVED_BYTES)?;
    let is_plain =
        func.intrinsic(ctx, copy.writer) == Some(Intrinsic::Memcpy) && are_disjoint(view, &copy.source, &copy.dest);
    if !is_plain || !effects.allows_builtin(b"memset") || effects.avoids_growth() {
        return None;
    }
    let mut pieces = match copy.source.address.kind {
        BaseKind::Global => of_constant(view, copy, total)?,
        BaseKind::Stack => of_slot(view, copy, total)?,
        _ => return None,
    };
    pieces.dedup_by(|next, last| {
        let joins = matches!((next.1, last.1), (Contents::Unknown, Contents::Unknown));
        last.0.end = if joins { next.0.end } else { last.0.end };
        joins
    });
    let sum =
        |counts: fn(&Contents) -> bool| pieces.iter().filter(|it| counts(&it.1)).map(|it| it.0.end - it.0.start).sum();
    let (saved, left): (u64, u64) =
        (sum(|it| matches!(it, Contents::Needless)), sum(|it| matches!(it, Contents::Unknown)));
    let frees_source = left == 0 && pieces.len() > 1 && is_only_reader(view, copy);
    (pieces.len() <= MAX_PIECES && (frees_source || saved >= MIN_SAVED_BYTES.max(total / 4))).then_some(pieces)
}

/// Whether the writes to the source are dead once `copy` has gone.
fn is_only_reader(view: &View, copy: Copy) -> bool {
    let func = view.func;
    let mut pending: SmallVec<[Value; 8]> = smallvec::smallvec![copy.source.address.base];
    for _ in 0..4 * MAX_PIECES {
        let Some(pointer) = pending.pop() else { return true };
        for slot in func.uses(pointer).take(4 * MAX_PIECES) {
            let user = func.user(slot);
            let is_written = func.use_position(slot) == 1
                && (func.as_store(user).is_some() || func.as_mem_intrinsic(view.ctx, user).is_some());
            if matches!(func.op(user), memopt_ir::Op::Gep(_)) {
                pending.push(user.into());
            } else if !is_written && user != copy.writer && !func.is_lifetime_marker(view.ctx, user) {
                return false;
            }
        }
    }
    false
}

/// What stands for `undef` in `bytes`: nothing, unless the destination may hold something worse.
fn undefined(view: &View, copy: Copy, bytes: &Range<u64>) -> Contents {
    match may_leave_out_undef(view, copy.writer, &part(&copy.dest, bytes)) {
        true => Contents::Needless,
        false => Contents::Filled(view.ctx.undef(Type::I8).into()),
    }
}

fn of_slot(view: &View, copy: Copy, total: u64) -> Option<Pieces> {
    let (mut pieces, mut bytes) = (Pieces::new(), 0..total);
    for _ in 0..3 * MAX_PIECES {
        let wanted = part(&copy.source, &bytes);
        let clobber = view.clobber(copy.writer, &wanted);
        let contents = match clobber {
            _ if is_uninitialized(view, clobber, &wanted) => undefined(view, copy, &bytes),
            Clobber::Def(def) => {
                let written = view.written_location(def).filter(|_| !view.ssa().behavior(def).is_ordered)?;
                let first = written.distance_from(&copy.source)?;
                let last = first.checked_add(written.size.bytes()? as i64)?;
                // The latest write to the stretch either holds its first bytes, or says where an earlier one's must end.
                if first > bytes.start as i64 && first < bytes.end as i64 {
                    bytes.end = first as u64;
                    continue;
                }
                bytes.end = bytes.end.min(u64::try_from(last).ok().filter(|&last| last > bytes.start)?);
                written_by(view, copy, def, &bytes, written.size == Size::Exact(bytes.end - bytes.start))
            }
            _ => return None,
        };
        pieces.push((bytes.clone(), contents));
        bytes = bytes.end..total;
        if bytes.is_empty() {
            return Some(pieces);
        }
    }
    None
}

/// What `def` has put in `bytes` of the source. `is_whole` says that it wrote no others.
fn written_by(view: &View, copy: Copy, def: memopt_ir::Inst, bytes: &Range<u64>, is_whole: bool) -> Contents {
    if let Some(store) = view.func.as_store(def) {
        let carries_every_bit = bytes::plain_size(view.ctx, view.func.type_of(view.ctx, store.value)).is_some();
        return if is_whole && carries_every_bit { Contents::Stored(store.value) } else { Contents::Unknown };
    }
    if let Some(MemSource::Byte(byte)) = view.func.as_mem_intrinsic(view.ctx, def).map(|transfer| transfer.source) {
        return Contents::Filled(byte);
    }
    match check_original(view, def, copy.writer, &part(&copy.source, bytes), None) {
        Ok(original) if original.location.distance_from(&copy.dest) == Some(bytes.start as i64) => Contents::Needless,
        Ok(original) if are_disjoint(view, &original.location, &copy.dest) => Contents::Copied(original),
        _ => Contents::Unknown,
    }
}

fn of_constant(view: &View, copy: Copy, total: u64) -> Option<Pieces> {
    let (ctx, global) = (view.ctx, view.ctx.global(view.ctx.as_global(copy.source.address.base)?));
    let contents = global.definitive_initializer().filter(|_| global.variable().is_some_and(|it| it.is_constant))?;
    let start = u64::try_from(copy.source.address.constant_offset()?).ok()?;
    let (mut pieces, mut done) = (Pieces::new(), 0);
    for hole in undefined_stretches(ctx, contents)? {
        let hole = hole.start.saturating_sub(start)..hole.end.saturating_sub(start).min(total);
        if hole.end >= hole.start + MIN_SAVED_BYTES {
            pieces.extend((done < hole.start).then_some((done..hole.start, Contents::Unknown)));
            pieces.push((hole.clone(), undefined(view, copy, &hole)));
            done = hole.end;
        }
    }
    pieces.extend((done < total).then_some((done..total, Contents::Unknown)));
    Some(pieces)
}

/// The members of `contents` that are `undef`, in order, with neighbours joined.
fn undefined_stretches(ctx: &Context, contents: Const) -> Option<Vec<Range<u64>>> {
    let (mut stretches, mut pending) = (Vec::<Range<u64>>::new(), vec![(0, contents)]);
    for _ in 0..MAX_MEMBERS {
        let Some((offset, member)) = pending.pop() else { break };
        let data = ctx.constant(member);
        match &data.kind {
            ConstKind::Undef => {
                let start = stretches.pop_if(|last| last.end == offset).map_or(offset, |last| last.start);
                stretches.push(start..offset + ctx.store_bytes(data.ty)?);
            }
            ConstKind::Aggregate(members) if ctx.is_aggregate(data.ty) && members.len() <= MAX_MEMBERS => {
                for (index, &inner) in members.iter().enumerate().rev() {
                    pending.push((offset + ctx.member_offset(data.ty, index as u64)?, inner));
                }
            }
            _ => {}
        }
    }
    Some(stretches)
}

pub(super) fn apply(editor: &mut Editor, copy: Copy, pieces: Pieces) {
    let (ctx, old) = (editor.ctx(), copy.writer);
    let [to, from] = [0, 1].map(|position| arg_align(ctx, editor.func(), old, position));
    let (source, length_type) =
        (editor.func().operand(old, 2), editor.func().type_of(ctx, editor.func().operand(old, 3)));
    editor.insert_before(old, |cursor| {
        for (bytes, contents) in pieces.into_iter().filter(|piece| !matches!(piece.1, Contents::Needless)) {
            let (start, length) = (bytes.start as i64, ctx.uint(length_type, (bytes.end - bytes.start).into()).into());
            let dest = (cursor.offset(copy.dest_pointer, start, Flags::INBOUNDS), to.at_offset(start));
            let (pointer, offset, align) = match contents {
                Contents::Filled(byte) => {
                    cursor.memset(dest, byte, length);
                    continue;
                }
                Contents::Stored(value) => {
                    cursor.store(value, dest.0, dest.1);
                    continue;
                }
                Contents::Copied(original) => (original.pointer, original.offset, original.align),
                Contents::Unknown | Contents::Needless => (source, start, from.at_offset(start)),
            };
            let source = (cursor.offset(pointer, offset, Flags::INBOUNDS), align);
            cursor.copy(Intrinsic::Memcpy, dest, source, length);
        }
    });
    editor.erase(old);
}
