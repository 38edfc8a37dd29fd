//! A load whose parts are written by different stores on different paths is cut into loads of those parts.
//!
//! ```llvm
//! ; before                      ; after
//! left:                         join:
//!   store i16 %a, ptr %p          %low = phi i16 [ %a, %left ], [ %whole.low, %right ]
//!   store i16 %b, ptr %p.2        %high = phi i16 [ %b, %left ], [ %whole.high, %right ]
//! right:                          %v = ...          ; the two, shifted together
//!   store i32 %whole, ptr %p
//! join:
//!   %v = load i32, ptr %p
//! ```
//!
//! Cutting is always right. It pays only if each part can then be replaced, which the caller checks first.

use std::ops::Range;

use memopt_ir::{Block, Flags, Load, bytes};
use memopt_memssa::{Clobber, Editor, Location, Size, State, View};
use smallvec::SmallVec;

/// Each part costs a phi, an extension, a shift and an `or`.
const MAX_PARTS: usize = 4;
/// How many writes and merges are looked at for the places to cut.
const MAX_STEPS: usize = 12;

pub(super) type Parts = SmallVec<[Range<u64>; MAX_PARTS]>;

pub(super) fn part_of(view: &View, load: Load, location: &Location, bytes: &Range<u64>) -> (Load, Location) {
    let size = bytes.end - bytes.start;
    let location = Location::new(location.address.plus(bytes.start as i64), Size::Exact(size));
    (load.with_type(view.ctx.int_type(8 * size as u32)), location)
}

/// The parts that the writes behind `clobber` cut `location` into, if there are several.
pub(super) fn find_parts(view: &View, load: Load, location: &Location, clobber: Clobber) -> Option<Parts> {
    let (ctx, ssa) = (view.ctx, view.ssa());
    let is_number = !ctx.is_vector(load.ty) && !ctx.is_pointer(load.ty) && bytes::plain_size(ctx, load.ty).is_some();
    let total = location.size.bytes().filter(|bytes| is_number && (2..=16).contains(bytes))?;
    let (mut cuts, mut merges): (SmallVec<[u64; 8]>, SmallVec<[Block; 4]>) =
        (smallvec::smallvec![0, total], SmallVec::new());
    let mut pending: SmallVec<[Clobber; 8]> = smallvec::smallvec![clobber];
    for _ in 0..MAX_STEPS {
        let Some(clobber) = pending.pop() else { break };
        let states: SmallVec<[State; 4]> = match clobber {
            Clobber::Def(def) if view.func.is_lifetime_marker(ctx, def) => continue,
            Clobber::Def(def) => {
                let written = view.written_location(def)?;
                let first = written.distance_from(location)?;
                let ends = [first, first.checked_add(written.size.bytes()? as i64)?];
                cuts.extend(ends.map(|end| end.clamp(0, total as i64) as u64));
                written.offset_of(location).is_none().then(|| ssa.state_before(view.func, def)).into_iter().collect()
            }
            Clobber::Phi(block) if !merges.contains(&block) => {
                merges.push(block);
                let sources = Some(view.flow.cfg.predecessors(block)).filter(|sources| sources.len() <= MAX_PARTS)?;
                sources.iter().map(|&from| ssa.state_at_end(from)).collect()
            }
            _ => continue,
        };
        pending.extend(states.into_iter().map(|state| view.clobber_since(state, location, None)));
    }
    cuts.sort_unstable();
    cuts.dedup();
    let is_cut = (3..=MAX_PARTS + 1).contains(&cuts.len()) && !merges.is_empty();
    is_cut.then(|| cuts.windows(2).map(|ends| ends[0]..ends[1]).collect())
}

/// Replaces `load` by loads of its parts, and gives those.
pub(super) fn apply(editor: &mut Editor, load: Load, parts: Parts) -> SmallVec<[Load; MAX_PARTS]> {
    let ctx = editor.ctx();
    let (loads, whole) = editor.insert_before(load.inst, |cursor| {
        let load_part = |bytes: Range<u64>| {
            let pointer = cursor.offset(load.pointer, bytes.start as i64, Flags::INBOUNDS);
            let ty = ctx.int_type(8 * (bytes.end - bytes.start) as u32);
            (bytes.start, cursor.load(ty, pointer, load.access.align.at_offset(bytes.start as i64)).into())
        };
        let loads: SmallVec<[(u64, memopt_ir::Value); MAX_PARTS]> = parts.into_iter().map(load_part).collect();
        let whole = bytes::concatenate(cursor, &loads, load.ty);
        (loads, whole)
    });
    editor.replace_uses(load.inst, whole);
    loads.iter().filter_map(|part| editor.func().as_load(part.1.as_inst()?)).collect()
}
