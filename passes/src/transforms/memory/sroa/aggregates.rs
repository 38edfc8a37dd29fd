//! Turns a load or store of a struct or array into one for each of its scalars. Padding is neither read nor written.
//!
//! ```llvm
//! ; before                            ; after
//! store { i32, i32 } %pair, ptr %p    %a = extractvalue { i32, i32 } %pair, 0
//!                                     store i32 %a, ptr %p
//!                                     %b = extractvalue { i32, i32 } %pair, 1
//!                                     store i32 %b, ptr %p.4
//! ```

use memopt_ir::{Context, Cursor, Flags, Inst, Op, Type, Value, bytes};
use smallvec::SmallVec;

use super::AGGREGATES;
use crate::Unit;

/// An aggregate with more members than this, at all levels together, is left as one value.
const MAX_MEMBERS: usize = 512;

/// A scalar or vector in an aggregate: its indices, its type and its offset in bytes.
type Leaf = (SmallVec<[u32; 4]>, Type, u64);

pub(super) fn can_take_apart(ctx: &Context, ty: Type) -> bool {
    ctx.is_aggregate(ty) && find_leaves(ctx, ty).is_some()
}

fn find_leaves(ctx: &Context, aggregate: Type) -> Option<SmallVec<[Leaf; 4]>> {
    let (mut leaves, mut budget) = (SmallVec::new(), MAX_MEMBERS);
    let mut stack: SmallVec<[Leaf; 4]> = smallvec::smallvec![(SmallVec::new(), aggregate, 0)];
    while let Some((path, ty, offset)) = stack.pop() {
        if !ctx.is_aggregate(ty) {
            leaves.push((path, ty, offset));
            continue;
        }
        let count = ctx.member_count(ty)?;
        budget = budget.checked_sub(count.try_into().ok()?)?;
        for index in (0..count).rev() {
            let longer = path.iter().copied().chain([index as u32]).collect();
            stack.push((longer, ctx.member_type(ty, index)?, offset + ctx.member_offset(ty, index)?));
        }
    }
    Some(leaves)
}

/// Replaces `access`, a load or store that [`can_take_apart`] accepted.
pub(super) fn take_apart(unit: &mut Unit, access: Inst) {
    let ctx = unit.ctx;
    let (func, report) = unit.edit_freely();
    let (stored, pointer, align, ty) = match (func.as_load(access), func.as_store(access)) {
        (Some(load), _) => (None, load.pointer, load.access.align, load.ty),
        (_, Some(store)) => (Some(store.value), store.pointer, store.access.align, func.type_of(ctx, store.value)),
        _ => unreachable!("only loads and stores have an aggregate type"),
    };
    let mut cursor = Cursor::before(ctx, func, access);
    let mut whole: Value = ctx.poison(ty).into();
    for (path, member, offset) in find_leaves(ctx, ty).expect("the scan checked") {
        let address = cursor.offset(pointer, offset as i64, Flags::INBOUNDS);
        let align = align.at_offset(offset as i64);
        if let Some(stored) = stored {
            let value = bytes::extract_member(&mut cursor, stored, &path, member);
            cursor.store(value, address, align);
        } else {
            let value = cursor.load(member, address, align).into();
            whole = cursor.inst(Op::InsertValue(ctx.intern_indices(&path)), ty, &[whole, value]).into();
        }
    }
    if stored.is_none() && !func.name(access).is_empty() {
        func.derive_name(whole, access, ".fca.insert");
    }
    func.replace_and_erase(access, whole);
    report.count(&AGGREGATES);
}
