//! Memory that nothing has written, and memory that may hold poison.
//!
//! Unwritten bytes are `undef`, which may be replaced by any value except poison. So a write of `undef` can be left out
//! only where the bytes that then stay are not poison:
//!
//! ```llvm
//! %sum = add nsw i32 %a, %b
//! store i32 %sum, ptr %p                                    ; may be poison
//! call void @llvm.memcpy(ptr %p, ptr %unwritten, i64 4)     ; without this ...
//! %old = load i32, ptr %p
//! %cleared = and i32 %old, 0                                ; ... this is poison, and not 0
//! ```
//!
//! Like LLVM, we leave out such a write over bytes that the function's caller wrote. `docs/semantics.md` states this.

use memopt_ir::{Attr, AttrKind, Inst, Intrinsic, MemSource, MemoryEffects, MemoryKind, ModRef, Value, fold};
use memopt_memssa::{BaseKind, Clobber, InitialBytes, Location, View};

/// How many harmless writes are looked past. Front ends set a tag and a field or two before they copy.
const MAX_WRITES: usize = 8;

/// Whether `access` is the allocation of `location`, and gives it these first contents.
pub(crate) fn is_new(view: &View, access: Inst, location: &Location, initial: InitialBytes) -> bool {
    location.address.base == access.into()
        && location.is_current()
        && view.effects().allocation(access).is_some_and(|allocation| allocation.initial == initial)
}

/// Whether nothing has been stored at `location`, given its last clobber.
pub(crate) fn is_uninitialized(view: &View, clobber: Clobber, location: &Location) -> bool {
    let address = location.address;
    match clobber {
        // The walker also reports no clobber for memory that is only promised to be constant.
        Clobber::None => {
            (address.kind == BaseKind::Stack || is_to_be_initialized(view, location)) && !view.is_constant(location)
        }
        Clobber::Def(def) if view.func.intrinsic(view.ctx, def) == Some(Intrinsic::LifetimeStart) => {
            view.func.operand(def, 1) == address.base
        }
        Clobber::Def(def) => is_new(view, def, location, InitialBytes::Uninitialized),
        _ => false,
    }
}

/// Whether `location` is in a `noalias` argument whose `initializes` says that it holds nothing on entry.
fn is_to_be_initialized(view: &View, location: &Location) -> bool {
    let covers = || {
        let attrs = view.func.arg_attrs(view.ctx, location.address.base.as_arg()?);
        let Attr::Initializes(ranges) = attrs.get(AttrKind::Initializes)? else { return None };
        let start = location.address.constant_offset()?;
        let end = start.checked_add(location.size.bytes()? as i64)?;
        Some(ranges.iter().any(|range| range.0 <= start && end <= range.1))
    };
    location.address.kind == BaseKind::ExclusiveArgument && covers() == Some(true)
}

/// Whether a write may be needed only to keep the promise of `initializes`.
///
/// Until a byte under it has been written, even with `undef`, it reads as poison. At the return it becomes `undef`,
/// whatever another pointer has written to it.
pub(crate) fn must_initialize(view: &View) -> bool {
    let (ctx, func) = (view.ctx, view.func);
    let is_only_pointer = || {
        MemoryEffects::only(MemoryKind::Argument, ModRef::BOTH).contains(func.attrs(ctx).memory())
            && func.args().filter(|&arg| ctx.is_pointer(func.type_of(ctx, arg.into()))).count() == 1
    };
    func.args()
        .map(|arg| func.arg_attrs(ctx, arg))
        .filter(|attrs| attrs.has(AttrKind::Initializes))
        .any(|attrs| !attrs.has(AttrKind::WriteOnly) || !attrs.has(AttrKind::NoAlias) && !is_only_pointer())
}

/// Whether the access `at` need not write `undef` to `location`.
pub(crate) fn may_leave_out_undef(view: &View, at: Inst, location: &Location) -> bool {
    !must_initialize(view) && !may_hold_poison(view, at, location)
}

/// Whether a write of this function may have left poison in `location` by the time of the access `at`.
pub(crate) fn may_hold_poison(view: &View, mut at: Inst, location: &Location) -> bool {
    let location = location.without_promises();
    for _ in 0..MAX_WRITES {
        at = match view.clobber(at, &location) {
            Clobber::None => return false,
            clobber if is_uninitialized(view, clobber, &location) => return false,
            Clobber::Def(def) if is_new(view, def, &location, InitialBytes::Zero) => return false,
            Clobber::Def(def) if writes_no_poison(view, def) => def,
            _ => return true,
        };
        if view.written_location(at).is_some_and(|written| written.offset_of(&location).is_some()) {
            return false;
        }
    }
    true
}

/// Whether `write` is a store or a memset of something other than poison.
pub(crate) fn writes_no_poison(view: &View, write: Inst) -> bool {
    let is_not_poison = |value: Value| is_undef(view, value) || fold::is_well_defined(view.ctx, view.func, value);
    written_value(view, write).is_some_and(is_not_poison)
}

/// Whether `write` is a store or a memset of `undef`.
pub(crate) fn writes_undef(view: &View, write: Inst) -> bool {
    written_value(view, write).is_some_and(|value| is_undef(view, value))
}

fn is_undef(view: &View, value: Value) -> bool {
    view.ctx.is_undef_or_poison(value) && !view.ctx.is_poison(value)
}

fn written_value(view: &View, write: Inst) -> Option<Value> {
    match view.func.as_mem_intrinsic(view.ctx, write) {
        Some(transfer) => match transfer.source {
            MemSource::Byte(byte) if !transfer.volatile => Some(byte),
            _ => None,
        },
        None => view.func.as_store(write).filter(|store| store.access.is_simple()).map(|store| store.value),
    }
}

/// Whether a read of `location` at the access `at` may give poison, because it is in an argument with `initializes` or `writeonly` and
/// has not been written yet.
pub(crate) fn reads_as_poison(view: &View, at: Inst, location: &Location) -> bool {
    let has_attribute = |arg| {
        let attrs = view.func.arg_attrs(view.ctx, arg);
        attrs.has(AttrKind::Initializes) || !attrs.has(AttrKind::ByVal) && view.effects().is_write_only(arg.into())
    };
    let is_written = || match view.clobber(at, location) {
        Clobber::Def(def) => view.written_location(def).is_some_and(|written| written.offset_of(location).is_some()),
        _ => false,
    };
    location.address.base.as_arg().is_some_and(has_attribute) && !is_written()
}
