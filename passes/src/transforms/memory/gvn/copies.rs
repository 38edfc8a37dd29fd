//! Reading through a copy: what a load finds in the destination is what the source held when it was copied.
//!
//! ```llvm
//! ; before                                             ; after
//! call void @llvm.memcpy(ptr %copy, ptr %p, i64 64)    call void @llvm.memcpy(ptr %copy, ptr %p, i64 64)
//! %v = load i32, ptr %copy                             %v = load i32, ptr %p
//! ```
//!
//! The read of `%p` moves later, so it has to pass the check on [motion](memopt_memssa::Motion).

use memopt_ir::{Align, Inst, Intrinsic, Load, MemIntrinsic, MemSource, Op};
use memopt_memssa::{Address, BaseKind, Clobber, Editor, Location, View, merge};

use crate::analysis::redundancy::{EarlierAccesses, Source, check_source};
use crate::utils::addresses::build_address;
use crate::utils::transfers::arg_align;

/// How many copies in a row a value is followed back through.
const MAX_COPIES: usize = 4;

/// The copy that `def` is, and where in its source the bytes of `location` came from.
fn find_original(view: &View, def: Inst, location: &Location) -> Option<(MemIntrinsic, Location)> {
    let copy = view.func.as_mem_intrinsic(view.ctx, def).filter(|copy| !copy.volatile)?;
    let MemSource::Pointer(source) = copy.source else { return None };
    let dest = view.dest_location(copy);
    // Whatever its index, an access to an object lies within a copy of all of it.
    let fills_object = || {
        dest.address.base == location.address.base
            && dest.size.bytes().is_some_and(|bytes| Some(bytes) == view.object_bytes(&dest.address))
    };
    if dest.offset_of(location).is_none() && !fills_object() {
        return None;
    }
    Some((copy, Location::new(view.rebase(location.address, dest.address, view.address(source))?, location.size)))
}

/// The value of `load`, if it was known in the source before `def`, the copy that last wrote `location`.
pub(super) fn find_value(
    view: &View,
    accesses: Option<&EarlierAccesses>,
    mut def: Inst,
    mut location: Location,
    load: Load,
) -> Option<Source> {
    for _ in 0..MAX_COPIES {
        location = find_original(view, def, &location)?.1;
        if view.depends_on(location.address, |inst| !view.flow.precedes(view.func, inst, def)) {
            return None;
        }
        let earlier = accesses.and_then(|accesses| accesses.find_before(view, &location, def));
        let candidate = earlier.and_then(|earlier| Some((earlier, check_source(view, earlier, &location, load).ok()?)));
        let state = view.ssa().state_before(view.func, def);
        def = match view.clobber_since(state, &location, candidate.map(|(earlier, _)| earlier)) {
            Clobber::None => return candidate.map(|(_, source)| source),
            Clobber::Def(earlier) => earlier,
            _ => return None,
        };
        if let Ok(source) = check_source(view, def, &location, load) {
            return Some(source);
        }
    }
    None
}

/// Where `load` can read the original in place of a local copy, which may then die.
pub(super) fn check_redirect(view: &View, def: Inst, location: &Location, load: Load) -> Option<(Address, Align)> {
    let (ctx, func) = (view.ctx, view.func);
    let base = location.address.base;
    if location.address.kind != BaseKind::Stack || !view.is_private(base, BaseKind::Stack) {
        return None;
    }
    let (copy, original) = find_original(view, def, location)?;
    // A memmove within the slot overwrites its own source.
    let is_elsewhere = copy.intrinsic != Intrinsic::Memmove || view.mod_ref(def, &original) == memopt_ir::ModRef::REF;
    let is_fit = func.type_of(ctx, original.address.base) == func.type_of(ctx, load.pointer);
    let align = load.access.align.min(arg_align(ctx, func, def, 0)).min(arg_align(ctx, func, def, 1));
    (is_elsewhere && is_fit && view.may_read_later(def, load.inst, &original)).then_some((original.address, align))
}

pub(super) fn redirect(editor: &mut Editor, load: Load, (address, align): (Address, Align)) {
    let (ctx, terms) = (editor.ctx(), editor.view().terms(address));
    let pointer = editor.insert_before(load.inst, |cursor| build_address(cursor, address, &terms, load.pointer));
    editor.modify(load.inst, |func| {
        func.set_operand(load.inst, 0, pointer);
        func.set_op(load.inst, Op::Load(memopt_ir::Access::plain(align)));
        merge::drop_alias_tags(ctx, func, load.inst);
    });
}
