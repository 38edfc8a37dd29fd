//! A memset or copy is cut down to the bytes that something reads: at its ends, and around large holes.
//!
//! ```llvm
//! ; before                                        ; after
//! call void @llvm.memset(ptr %p, i8 0, i64 64)    call void @llvm.memset(ptr %p, i8 0, i64 56)
//! %last = getelementptr i8, ptr %p, i64 56        %last = getelementptr i8, ptr %p, i64 56
//! store i64 %v, ptr %last                         store i64 %v, ptr %last
//! ```

use std::cmp::Reverse;
use std::ops::Range;

use memopt_ir::{Flags, Inst, Intrinsic, MdKind, MemIntrinsic, MemSource, Position};
use memopt_memssa::{ByteSet, Editor};
use smallvec::SmallVec;

use super::{SHORTENED, SPLIT};
use crate::Report;
use crate::utils::transfers::{arg_align, set_pointer};

/// A smaller hole saves less than a second call costs.
const MIN_HOLE_BYTES: u64 = 64;
const MAX_HOLES: usize = 3;

/// Cuts `transfer`, whose length is constant, down to the `needed` bytes. It becomes several if `splits` allows.
pub(super) fn to_needed(
    editor: &mut Editor,
    report: &mut Report,
    transfer: MemIntrinsic,
    needed: &ByteSet,
    splits: bool,
) {
    let (ctx, inst) = (editor.ctx(), transfer.inst);
    let (Some(hull), Some(length)) = (needed.hull(), ctx.as_u64(transfer.length)) else { return };
    // Code generation works in aligned pieces, so cutting into one would save nothing and lose the alignment.
    let piece = arg_align(ctx, editor.func(), inst, 0).bytes().min(16);
    let (down, up) = (
        |offset: i64| offset as u64 / piece * piece,
        |offset: i64| (offset as u64).next_multiple_of(piece).min(length),
    );
    let (start, end) = (down(hull.start), up(hull.end));
    let holes = needed.ranges().zip(needed.ranges().skip(1)).map(|(before, after)| up(before.end)..down(after.start));
    // The first half of a memmove could overwrite what the second reads.
    let is_worthwhile =
        |hole: &Range<u64>| hole.end >= hole.start + MIN_HOLE_BYTES && transfer.intrinsic != Intrinsic::Memmove;
    let mut holes: SmallVec<[Range<u64>; MAX_HOLES]> = holes.filter(|hole| splits && is_worthwhile(hole)).collect();
    holes.sort_by_key(|hole| Reverse(hole.end - hole.start));
    holes.truncate(MAX_HOLES);
    holes.sort_by_key(|hole| hole.start);
    if !holes.is_empty() {
        report.passed(&SPLIT, inst);
        let rest = holes.iter().fold(start, |start, hole| {
            let head = editor.insert(Position::Before(inst), None, |cursor| {
                let head = cursor.func.clone_inst(inst);
                cursor.func.insert(head, cursor.position);
                head
            });
            cut(editor, head, transfer, start..hole.start);
            hole.end
        });
        cut(editor, inst, transfer, rest..end);
    } else if end - start < length {
        report.passed(&SHORTENED, inst);
        cut(editor, inst, transfer, start..end);
    }
}

/// Makes `inst`, which has the operands of `transfer`, write only these bytes.
fn cut(editor: &mut Editor, inst: Inst, transfer: MemIntrinsic, Range { start, end }: Range<u64>) {
    let ctx = editor.ctx();
    let source = if let MemSource::Pointer(source) = transfer.source { Some(source) } else { None };
    for (position, pointer) in [transfer.dest].into_iter().chain(source).enumerate() {
        let align = arg_align(ctx, editor.func(), inst, position).at_offset(start as i64);
        let pointer = editor.insert_before(inst, |cursor| cursor.offset(pointer, start as i64, Flags::INBOUNDS));
        editor.modify(inst, |func| set_pointer(ctx, func, inst, position, pointer, align));
    }
    let length = ctx.uint(editor.func().type_of(ctx, transfer.length), (end - start).into());
    editor.modify(inst, |func| {
        func.set_operand(inst, 3, length.into());
        // Both describe the bytes from the old start to the old end.
        func.retain_metadata(ctx, inst, |kind| !matches!(kind, MdKind::TBAA_STRUCT | MdKind::DI_ASSIGN_ID));
    });
}
