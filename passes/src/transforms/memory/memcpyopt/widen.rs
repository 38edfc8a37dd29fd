//! A copy takes in the neighbouring bytes that a load and a store carry between the same two objects.
//!
//! ```llvm
//! ; before                                              ; after
//! %tag = load i64, ptr %a                               call void @llvm.memcpy(ptr %b, ptr %a, i64 64)
//! store i64 %tag, ptr %b
//! call void @llvm.memcpy(ptr %b.8, ptr %a.8, i64 56)
//! ```
//!
//! Splitting an object leaves its copies in such parts, as Rust's enums leave a tag and a payload. Whole again, the copy
//! can be forwarded, or its two sides merged.

use memopt_ir::{Align, Flags, Inst, Intrinsic, MemSource, Type, bytes};
use memopt_memssa::{Direction, Editor, Location, Size, View};

use super::{Copy, are_disjoint};
use crate::utils::transfers::arg_align;

/// How many accesses before the copy are searched for such a store.
const MAX_DISTANCE: usize = 4;

pub(super) struct Plan {
    store: Inst,
    /// Where the wider copy starts, from the old one, and its length.
    start: i64,
    length: u64,
    /// The alignments of its destination and its source.
    aligns: [Align; 2],
}

pub(super) fn check(view: &View, copy: Copy) -> Option<Plan> {
    let (ctx, func) = (view.ctx, view.func);
    let length = copy.dest.size.bytes().filter(|_| func.intrinsic(ctx, copy.writer) == Some(Intrinsic::Memcpy))?;
    let before =
        || std::iter::successors(view.ssa().previous_access(copy.writer), |&access| view.ssa().previous_access(access));
    before().take(MAX_DISTANCE).find_map(|access| {
        let store = func.as_store(access).filter(|store| store.access.is_simple())?;
        let load = func.as_load(store.value.as_inst()?).filter(|load| load.access.is_simple())?;
        let (written, read) = (view.location(access)?.without_promises(), view.location(load.inst)?.without_promises());
        let (offset, size) = (written.distance_from(&copy.dest)?, bytes::plain_size(ctx, load.ty)?);
        if read.distance_from(&copy.source)? != offset || offset != length as i64 && offset != -(size as i64) {
            return None;
        }
        let (start, length) = (offset.min(0), length + size);
        let [dest, source] =
            [copy.dest, copy.source].map(|part| Location::new(part.address.plus(start), Size::Exact(length)));
        // The store moves down to the copy, and so does the load.
        let motion = view.moved_write(&written, Direction::Later);
        let is_passed = |between: Inst| {
            view.ssa().behavior(between).always_continues() && view.obstacle(&motion, between).is_none()
        };
        let is_clear = are_disjoint(view, &source, &dest)
            && before().take_while(|&between| between != access).all(is_passed)
            && view.may_read_later(load.inst, copy.writer, &read);
        let aligns = if start < 0 {
            [store.access.align, load.access.align]
        } else {
            [0, 1].map(|position| arg_align(ctx, func, copy.writer, position))
        };
        is_clear.then_some(Plan { store: access, start, length, aligns })
    })
}

/// Gives the wider copy.
pub(super) fn apply(editor: &mut Editor, copy: Copy, Plan { store, start, length, aligns }: Plan) -> Inst {
    let ctx = editor.ctx();
    let transfer = editor.func().as_mem_intrinsic(ctx, copy.writer).expect("it is a memcpy");
    let MemSource::Pointer(source) = transfer.source else { unreachable!("it is a memcpy") };
    let wider = editor.insert_before(copy.writer, |cursor| {
        let [dest, source] = [transfer.dest, source].map(|pointer| cursor.offset(pointer, start, Flags::INBOUNDS));
        // The old type may be too narrow for the new length: `i8 250` and 8 more would be `i8 2`.
        let old = cursor.type_of(transfer.length);
        let fits = ctx.int_bits(old).is_some_and(|bits| length.ilog2() < bits);
        let length = ctx.uint(if fits { old } else { Type::I64 }, length.into());
        cursor.copy(Intrinsic::Memcpy, (dest, aligns[0]), (source, aligns[1]), length.into())
    });
    editor.erase(copy.writer);
    editor.erase_with_operands(store);
    wider
}
