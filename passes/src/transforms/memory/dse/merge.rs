//! A constant store that overwrites part of a wider constant store is folded into it.
//!
//! ```llvm
//! ; before               ; after
//! store i32 0, ptr %p    store i32 7, ptr %p     ; on a little-endian target
//! store i8 7, ptr %p
//! ```

use memopt_ir::{Inst, Store, bytes};
use memopt_memssa::{Direction, Editor, View, merge};

use super::MERGED;
use crate::Report;
use crate::utils::budget::Budget;

/// Folds into `wide` the constant stores that are next to touch its bytes.
pub(super) fn absorb_later_stores(editor: &mut Editor, report: &mut Report, wide: Inst) {
    while let Some((narrow, offset)) = find_later_store(&editor.view(), wide) {
        report.passed(&MERGED, narrow.inst);
        let (ctx, whole) = (editor.ctx(), editor.func().operand(wide, 0));
        let value = editor.insert_before(wide, |cursor| bytes::insert(cursor, whole, offset, narrow.value));
        editor.modify(wide, |func| {
            func.set_operand(wide, 0, value);
            merge::merge_access_metadata(ctx, func, wide, narrow.inst);
        });
        editor.erase_with_operands(narrow.inst);
    }
}

/// The store to fold into `wide`, and its offset there.
fn find_later_store(view: &View, wide: Inst) -> Option<(Store, u64)> {
    let (ctx, func) = (view.ctx, view.func);
    let is_constant =
        |store: &Store| store.access.is_simple() && ctx.as_int(store.value).is_some_and(|int| int.bits() % 8 == 0);
    let whole = func.as_store(wide).filter(is_constant)?;
    // The merged store does the work of both, so it cannot keep the promises of one.
    let location = view.location(wide).filter(|location| location.size.bytes() > Some(1))?.without_promises();
    let motion = view.moved_write(&location, Direction::Earlier);
    let mut budget = Budget::new(view);
    let mut access = wide;
    loop {
        access = view.candidate_from(view.ssa().next_access(access), &location, motion.stops())?;
        budget.access(view).ok()?;
        if let Some(narrow) = func.as_store(access).filter(is_constant)
            && let Some(offset) = location.offset_of(&view.location(access)?)
        {
            let fits = bytes::can_insert(ctx, func.type_of(ctx, whole.value), offset, func.type_of(ctx, narrow.value));
            return fits.then_some((narrow, offset));
        }
        // The narrow store's bytes would be written earlier, so nothing in between may see them.
        if view.obstacle(&motion, access).is_some() {
            return None;
        }
    }
}
