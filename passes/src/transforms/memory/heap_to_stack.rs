//! `heap-to-stack`: a small allocation that does not outlive its function becomes a stack slot.
//!
//! ```llvm
//! ; before                                         ; after
//! %p = call ptr @malloc(i64 24)                    %p = alloca [24 x i8], align 16
//! call void @fill(ptr captures(none) nofree %p)    call void @fill(ptr captures(none) nofree %p)
//! call void @free(ptr %p)
//! ```
//!
//! The slot is in the entry block, so a loop reuses it. That is right only if no iteration can still reach the block of
//! an earlier one, which holds when the pointer goes through no phi and no memory.
//!
//! The stack grows by at most [`FRAME_BYTES`] for each call of a function that is known not to recurse, and by at most
//! [`RECURSIVE_FRAME_BYTES`] for any other. A function that calls itself by name is left alone.

use memopt_ir::{Align, AttrKind, Captures, Cursor, Inst, Intrinsic, Op, Type, Value};
use memopt_memssa::{Allocation, EscapeAnalysis, EscapeLevel, InitialBytes, UseEffect, View};
use rustc_hash::FxHashSet;

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::edges::{prune_phis, replace_with_jump};
use crate::utils::transfers::drop_tail;
use crate::{Missed, PassInfo, Unit};

statistics!("heap-to-stack" { MOVED "allocations moved to the stack", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new(
        "heap-to-stack",
        "Turns small allocations that do not escape into stack slots",
        Action::Function(run),
    )
};

/// A quarter of a page, so that a frame seldom gains a stack probe. A recursion multiplies its frame, and gets less.
const FRAME_BYTES: u64 = 1024;
const RECURSIVE_FRAME_BYTES: u64 = 256;
/// What `malloc` and `operator new` give on the targets that give most.
const HEAP_ALIGN: u64 = 16;
/// More would have the frame realigned at a cost that the allocation does not have.
const MAX_ALIGN: u64 = 64;

struct Plan {
    call: Inst,
    bytes: u64,
    align: Align,
    initial: InitialBytes,
    frees: Vec<Inst>,
    /// The calls that are lent the pointer. `None` if it goes through memory, so that any call may reach the block.
    borrowers: Option<Vec<Inst>>,
}

fn run(unit: &mut Unit) {
    let (ctx, effects, func) = (unit.ctx, unit.effects(), unit.func());
    let candidates = func.find_insts(|inst| func.inst_type(inst) == Type::PTR && effects.allocation(inst).is_some());
    if candidates.is_empty() {
        return;
    }
    let (editor, report) = unit.edit();
    let view = editor.view();
    let (escapes, mut room) = (EscapeAnalysis::new(view), frame_room(&view));
    let mut plans = Vec::new();
    for call in candidates.into_iter().filter(|&call| view.flow.cfg.is_reachable(view.func.block_of(call))) {
        match check(&view, &escapes, call, room) {
            Ok(plan) => {
                room -= plan.bytes;
                report.passed(&MOVED, call);
                plans.push(plan);
            }
            Err(reason) => report.missed(call, reason),
        }
    }
    if plans.is_empty() {
        return;
    }
    let (func, _) = unit.edit_freely();
    let is_any_in_memory = plans.iter().any(|plan| plan.borrowers.is_none());
    let mut borrowers: Vec<Inst> = plans.iter().flat_map(|plan| plan.borrowers.iter().flatten()).copied().collect();
    let mut abandoned = Vec::new();
    for plan in plans {
        let first = func.first_inst(func.entry()).expect("a block has a terminator");
        let slot = Cursor::new(ctx, func, memopt_ir::Position::Before(first))
            .alloca(ctx.array_type(Type::I8, plan.bytes), plan.align);
        func.derive_name(slot, plan.call, ".stack");
        let mut cursor = Cursor::before(ctx, func, plan.call);
        if plan.borrowers.is_some() {
            cursor.lifetime_marker(Intrinsic::LifetimeStart, slot.into());
        }
        if plan.initial == InitialBytes::Zero {
            let length = ctx.uint(ctx.int_type(ctx.index_bits(Type::PTR)), plan.bytes.into());
            cursor.memset((slot.into(), plan.align), ctx.zero(Type::I8).into(), length.into());
        }
        func.replace_uses(plan.call, slot);
        for call in plan.frees.into_iter().chain([plan.call]) {
            if call != plan.call && plan.borrowers.is_some() {
                Cursor::before(ctx, func, call).lifetime_marker(Intrinsic::LifetimeEnd, slot.into());
            }
            let block = func.block_of(call);
            let normal = func.successors(block).next().filter(|_| func.op(call).is_terminator());
            match normal {
                Some(normal) => _ = replace_with_jump(func, block, normal, &mut abandoned),
                None => func.erase(call),
            }
        }
    }
    prune_phis(func, &mut abandoned);
    if is_any_in_memory {
        borrowers = func.all_insts().collect();
    }
    borrowers.into_iter().for_each(|call| drop_tail(ctx, func, call));
}

/// How many bytes the function's frame may gain.
fn frame_room(view: &View) -> u64 {
    let (ctx, func, effects) = (view.ctx, view.func, view.effects());
    let forbids = |inst| {
        func.as_call(ctx, inst).is_some_and(|call| call.target == Some(func.global()))
            || effects.is_guaranteed_tail_call(inst)
    };
    let is_unfit = view.ssa().calls_returns_twice()
        || effects.is_unsplit_coroutine()
        || effects.is_heap_watched()
        || ctx.data_layout().alloca_address_space() != 0
        || func.all_insts().any(forbids);
    let limit = if func.attrs(ctx).has(AttrKind::NoRecurse) { FRAME_BYTES } else { RECURSIVE_FRAME_BYTES };
    if is_unfit { 0 } else { limit }
}

fn check(view: &View, escapes: &EscapeAnalysis, call: Inst, room: u64) -> Result<Plan, Missed> {
    let (func, effects) = (view.func, view.effects());
    let allocation = effects.allocation(call).expect("only allocations are candidates");
    let bytes = size_bound(view, call, allocation)
        .filter(|bytes| (1..=room).contains(bytes))
        .ok_or(Missed::TooLargeForStack)?;
    let mut align = alignment(view, call)
        .filter(|_| allocation.initial != InitialBytes::Unknown)
        .ok_or(Missed::UnsuitableObject)?;
    let repeats = view.flow.loops().may_repeat(func.block_of(call));
    let (frees, borrowers) = match find_direct_frees(view, call, repeats, &mut align) {
        Ok((frees, borrowers)) => (frees, Some(borrowers)),
        Err(reason) if repeats || escapes.level_by_points_to(call) != EscapeLevel::None => return Err(reason),
        Err(reason) => (effects.facts.points_to().and_then(|sets| sets.sole_frees(view, call)).ok_or(reason)?, None),
    };
    // The accesses of a callee, or through a reloaded pointer, may count on more alignment than any use here states.
    let has_body = |&borrower: &Inst| {
        let callee = func.as_call(view.ctx, borrower).and_then(|call| call.target);
        callee.is_none_or(|callee| !view.ctx.global(callee).is_declaration())
    };
    if borrowers.as_ref().is_none_or(|borrowers| borrowers.iter().any(has_body)) {
        align = align.max(effects.facts.largest_access_align());
    }
    if align.bytes() > MAX_ALIGN {
        return Err(Missed::UnsuitableObject);
    }
    let is_erasable = |inst: Inst| func.as_call(view.ctx, inst).is_some_and(|call| call.sig.bundles.is_empty());
    let is_free = |&free: &Inst| {
        func.is_live(free)
            && is_erasable(free)
            && effects.freed_pointer(free).is_some()
            && !func.is_used(free)
            && !effects.are_families_mismatched(call, free)
    };
    if let Some(&other) = frees.iter().find(|free| !is_free(free)) {
        return Err(Missed::MayBeFreedBy(other));
    }
    let plan = Plan { call, bytes, align, initial: allocation.initial, frees, borrowers };
    if is_erasable(call) && !matches!(func.op(call), Op::CallBr(_)) { Ok(plan) } else { Err(Missed::UnsuitableObject) }
}

fn size_bound(view: &View, call: Inst, allocation: Allocation) -> Option<u64> {
    let bound = |factor: Value| {
        let bits = view.ctx.int_bits(view.func.type_of(view.ctx, factor))?;
        (bits <= 64).then(|| view.unsigned_bound(factor, view.func.block_of(call)))
    };
    let (size, count) = allocation.size?;
    bound(size)?.checked_mul(count.map_or(Some(1), bound)?)
}

fn alignment(view: &View, call: Inst) -> Option<Align> {
    if view.effects().is_page_aligned(call) {
        return None;
    }
    let asked = view.effects().allocation(call)?.align.map_or(Some(1), |align| view.ctx.as_u64(align))?;
    let promised = view.effects().known_align(call.into()).bytes();
    Align::from_bytes(asked)?;
    Align::from_bytes(asked.max(promised).max(HEAP_ALIGN))
}

/// The alignment that `user` states for its operand at `position`.
fn stated_align(view: &View, user: Inst, position: usize) -> Option<Align> {
    match (view.func.op(user), position) {
        (Op::Load(access) | Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. }, 0) | (Op::Store(access), 1) => {
            Some(access.align)
        }
        _ => view.func.as_call(view.ctx, user)?.arg_align(position.checked_sub(1)?),
    }
}

/// The calls that free the block and those that borrow it, if its pointer is never given away.
///
/// Raises `align` to what the uses state: under `-fnew-alignment=32` they are all that tells what `operator new` gives.
fn find_direct_frees(
    view: &View,
    allocation: Inst,
    repeats: bool,
    align: &mut Align,
) -> Result<(Vec<Inst>, Vec<Inst>), Missed> {
    let (func, effects) = (view.func, view.effects());
    let (mut frees, mut borrowers, mut pending, mut seen) =
        (Vec::new(), Vec::new(), vec![allocation], FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        for slot in func.uses(pointer) {
            let user = func.user(slot);
            if pointer == allocation && effects.freed_pointer(user) == Some(allocation.into()) {
                frees.extend(seen.insert(user).then_some(user));
                continue;
            }
            *align = stated_align(view, user, func.use_position(slot)).map_or(*align, |stated| stated.max(*align));
            let UseEffect { captures, derives, .. } = effects.use_effect(slot, pointer == allocation);
            // The blocks of two iterations, or of two calls, may have two addresses, and one slot has one.
            let is_carried = repeats && matches!(func.op(user), Op::Phi)
                || captures.contains(Captures::ADDRESS) && !matches!(func.op(user), Op::ICmp(_));
            if captures.intersects(Captures::PROVENANCE) || func.op(user) == Op::Ret || is_carried {
                return Err(Missed::Escapes(user));
            }
            let position = func.use_position(slot).wrapping_sub(1);
            let may_free = |call: memopt_ir::Call| position < call.args.len() && effects.may_free(&call, position);
            if effects.freed_pointer(user).is_some() || func.as_call(view.ctx, user).is_some_and(may_free) {
                return Err(Missed::MayBeFreedBy(user));
            }
            borrowers.extend(func.op(user).call_sig().map(|_| user));
            pending.extend((derives && seen.insert(user)).then_some(user));
            if seen.len() > 16 * view.walk_budget() as usize {
                return Err(Missed::WalkTooLong);
            }
        }
    }
    Ok((frees, borrowers))
}
