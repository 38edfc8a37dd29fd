//! Writes that leave memory as it was.
//!
//! ```llvm
//! ; before                               ; after
//! %v = load i32, ptr %p                  %v = load i32, ptr %p
//! call void @use(i32 %v) memory(none)    call void @use(i32 %v) memory(none)
//! store i32 %v, ptr %p
//! ```

use memopt_ir::{Inst, IntPred, MemSource, Op, Store, Type, Value, bytes};
use memopt_memssa::{Clobber, InitialBytes, Location, View, merge};

use crate::analysis::undefined::{may_leave_out_undef, must_initialize, writes_undef};

/// Whether the bytes that `write` writes already hold what it writes.
pub(super) fn is_no_op(view: &View, write: Inst) -> bool {
    let (ctx, func) = (view.ctx, view.func);
    if writes_undef(view, write) {
        return view.written_location(write).is_some_and(|location| may_leave_out_undef(view, write, &location));
    }
    if let Some(store) = func.as_store(write).filter(|store| store.access.is_simple()) {
        let location = view.location(write).expect("a store has a location");
        // Any bytes at all refine poison.
        return ctx.is_poison(store.value) && !must_initialize(view)
            || is_write_back(view, store, &location)
            || is_implied_by_branch(view, store, &location)
            || repeats_earlier_write(view, write, &location, Some(store.value), || {
                bytes::repeated_byte(ctx, func, store.value)
            });
    }
    match func.as_mem_intrinsic(ctx, write).filter(|transfer| !transfer.volatile) {
        Some(transfer) => match transfer.source {
            MemSource::Byte(byte) => {
                repeats_earlier_write(view, write, &view.dest_location(transfer), None, || Some(byte))
            }
            MemSource::Pointer(source) => view.address(source).key() == view.address(transfer.dest).key(),
        },
        None => false,
    }
}

/// Whether `load` is a plain load of exactly `location`, which nothing has written by the time of `store`.
fn is_still_there(view: &View, load: Value, store: Store, location: &Location) -> bool {
    load.as_inst().and_then(|inst| view.func.as_load(inst)).is_some_and(|load| {
        load.access.is_simple()
            && view.address(load.pointer).key() == location.address.key()
            && view.is_unwritten_between(load.inst, store.inst, location)
    })
}

/// `store (load %p), %p`
fn is_write_back(view: &View, store: Store, location: &Location) -> bool {
    is_still_there(view, store.value, store, location)
}

/// `if (*p == x) *p = x`, for integers: equal pointers may differ in provenance, and equal floats in sign.
fn is_implied_by_branch(view: &View, store: Store, location: &Location) -> bool {
    let (func, flow) = (view.func, view.flow);
    let block = func.block_of(store.inst);
    let &[guard] = flow.cfg.predecessors(block) else { return false };
    let branch = func.terminator(guard);
    let (Op::CondBr, &[condition, if_true, if_false]) = (func.op(branch), func.operands(branch)) else { return false };
    let Some((compare, Op::ICmp(predicate))) = func.def(condition) else { return false };
    let says_equal =
        if_true != if_false && predicate == if if_true == block.into() { IntPred::Eq } else { IntPred::Ne };
    let (left, right) = (func.operand(compare, 0), func.operand(compare, 1));
    says_equal
        && view.ctx.int_bits(func.type_of(view.ctx, store.value)).is_some()
        && [(left, right), (right, left)]
            .iter()
            .any(|&(loaded, other)| other == store.value && is_still_there(view, loaded, store, location))
}

/// Whether the last write to `location` stored the same `value`, or filled it with the same `byte`.
fn repeats_earlier_write(
    view: &View,
    write: Inst,
    location: &Location,
    value: Option<Value>,
    byte: impl Fn() -> Option<Value>,
) -> bool {
    let (ctx, func) = (view.ctx, view.func);
    // Another store of the value, if it is not a constant, is among its users.
    let is_stored_twice =
        |value| func.users(value).take(16).any(|user| user != write && matches!(func.op(user), Op::Store(_)));
    if value.is_some_and(|value| !value.is_const() && !is_stored_twice(value)) {
        return false;
    }
    let Clobber::Def(earlier) = view.clobber(write, location) else { return false };
    let covers =
        |written: Location| written.offset_of(location).is_some() && merge::may_stand_for(ctx, func, earlier, write);
    if let Some(store) = func.as_store(earlier).filter(|store| store.access.is_simple()) {
        let written = view.location(earlier).expect("a store has a location");
        let is_same_byte = || {
            bytes::repeated_byte(ctx, func, store.value).is_some_and(|ours| Some(ours) == byte())
                && bytes::sets_every_bit(ctx, func, store.value)
        };
        return covers(written) && (Some(store.value) == value || is_same_byte());
    }
    match func.as_mem_intrinsic(ctx, earlier).filter(|transfer| !transfer.volatile) {
        Some(transfer) => covers(view.dest_location(transfer)) && byte().map(MemSource::Byte) == Some(transfer.source),
        None => {
            location.address.base == earlier.into()
                && view.effects().allocation(earlier).is_some_and(|allocation| allocation.initial == InitialBytes::Zero)
                && byte() == Some(ctx.zero(Type::I8).into())
        }
    }
}
