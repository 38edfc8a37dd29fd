//! A memset or copy whose ends nothing reads is cut down.

use memopt_ir::{Flags, MdKind, MemIntrinsic, MemSource};
use memopt_memssa::{ByteSet, Editor};

use super::SHORTENED;

use crate::Report;
use crate::transfers::{arg_align, set_pointer};

/// Cuts `transfer`, whose length is constant, down to the stretch that holds the `needed` bytes.
pub(super) fn to_needed(editor: &mut Editor, report: &mut Report, transfer: MemIntrinsic, needed: &ByteSet) {
    let (ctx, inst) = (editor.ctx(), transfer.inst);
    let (Some(hull), Some(length)) = (needed.hull(), ctx.as_u64(transfer.length)) else { return };
    // Code generation works in aligned pieces, so cutting into one would save nothing and lose the alignment.
    let piece = arg_align(ctx, editor.func(), inst, 0).bytes().min(16);
    let (start, end) = (hull.start as u64 / piece * piece, (hull.end as u64).next_multiple_of(piece).min(length));
    if end - start == length {
        return;
    }

    report.passed(&SHORTENED, inst);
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
