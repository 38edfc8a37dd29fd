//! A load whose bytes were written by several stores is put together from their values.
//!
//! ```llvm
//! ; before                    ; after
//! store i8 %low, ptr %p       %a = zext i8 %low to i16      ; the stores stay
//! store i8 %high, ptr %p.1    %b = zext i8 %high to i16
//! %v = load i16, ptr %p       %c = shl i16 %b, 8
//!                             %v = or i16 %a, %c
//! ```

use memopt_ir::{Load, Position, Value, bytes};
use memopt_memssa::{Clobber, Editor, Location, Size, View};
use smallvec::SmallVec;

use crate::analysis::redundancy::{Source, check_source};

/// A word that was written byte by byte. More shifts and masks would cost more than the load.
const MAX_PIECES: usize = 8;
/// Each piece that is not constant costs an extension, a shift and an `or`. A few still beat the stall of a load that
/// spans several recent stores.
const MAX_VARIABLE_PIECES: usize = 4;
const MAX_BYTES: u64 = 16;

/// The pieces in order: each one's offset, a load of it as an integer, and its source.
pub(super) type Pieces = SmallVec<[(u64, Load, Source); 4]>;

pub(super) fn check(view: &View, load: Load, location: &Location) -> Option<Pieces> {
    let (ctx, func) = (view.ctx, view.func);
    // Pieces of a pointer have no provenance, and a vector is poison lane by lane.
    let is_number = |ty| !ctx.is_vector(ty) && !ctx.is_pointer(ty) && bytes::plain_size(ctx, ty).is_some();
    let total = location.size.bytes().filter(|&bytes| bytes <= MAX_BYTES && is_number(load.ty))?;
    let part = |start: u64, end: u64| Location::new(location.address.plus(start as i64), Size::Exact(end - start));
    let (mut pieces, mut start, mut end) = (Pieces::new(), 0, total);
    while start < total {
        let wanted = part(start, end);
        let Clobber::Def(def) = view.clobber(load.inst, &wanted) else { return None };
        let written = view.written_location(def)?;
        let first = written.distance_from(location)?;
        let last = first.checked_add(written.size.bytes()? as i64)?;
        // The latest write to the stretch either holds its first bytes, or says where an earlier one's must end.
        if first > start as i64 && first < end as i64 {
            end = first as u64;
            continue;
        } else if last <= start as i64 || first >= end as i64 || pieces.len() == MAX_PIECES {
            return None;
        }
        end = end.min(last as u64);
        let piece = load.with_type(ctx.int_type(8 * (end - start) as u32));
        let source = check_source(view, def, &part(start, end), piece).ok()?;
        if matches!(source, Source::Stored(value, _) if !is_number(func.type_of(ctx, value))) {
            return None;
        }
        pieces.push((start, piece, source));
        (start, end) = (end, total);
    }
    let varies =
        |source: Source| matches!(source, Source::Stored(value, _) | Source::Filled(value) if !value.is_const());
    (pieces.iter().filter(|piece| varies(piece.2)).count() <= MAX_VARIABLE_PIECES).then_some(pieces)
}

pub(super) fn apply(editor: &mut Editor, load: Load, pieces: Pieces) {
    let value_of = |(offset, piece, source): (u64, Load, Source)| {
        (offset, source.materialize(editor, piece, Position::Before(load.inst)))
    };
    let parts: SmallVec<[(u64, Value); 4]> = pieces.into_iter().map(value_of).collect();
    let whole = editor.insert_before(load.inst, |cursor| bytes::concatenate(cursor, &parts, load.ty));
    editor.replace_uses(load.inst, whole);
}
