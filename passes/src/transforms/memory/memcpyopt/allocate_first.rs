//! A value that is made in a slot and then copied into a new block is made in the block, as `Box::new` would wish.
//!
//! ```llvm
//! ; before                                          ; after
//! call void @make(ptr %slot)                        %box = call ptr @malloc(i64 4096)
//! %box = call ptr @malloc(i64 4096)                 br i1 %failed, label %oom, label %ok
//! br i1 %failed, label %oom, label %ok            ok:
//! ok:                                               call void @make(ptr %box)
//! call void @llvm.memcpy(ptr %box, ptr %slot)
//! ```
//!
//! The allocation and its test for null move above the *making*: the code from the slot's first use on. A failed
//! allocation then skips the making, and an unwind from it would leak the block. So the making may do nothing but
//! compute, read, and write the slot, and may leave only for the allocation. In a loop, each iteration gets a new
//! block, so the slot must hold nothing from the iteration before.

use memopt_ir::{
    AttrKind, Block, Captures, Context, Cursor, Flags, Function, Inst, IntPred, MemoryEffects, MemoryKind, ModRef, Op,
    Position, Value,
};
use memopt_memssa::{View, merge};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Copy;
use super::call_slot::whole_slot;
use crate::analysis::undefined::is_uninitialized;
use crate::utils::transfers::arg_align;

/// The size of the making.
const MAX_BLOCKS: usize = 16;
const MAX_INSTS: usize = 512;

pub(super) struct Plan {
    copy: Inst,
    slot: Inst,
    /// The allocation, and the offset in its block.
    dest: (Inst, i64),
    /// The first instruction of the making, and the slot's accesses in it.
    first: Inst,
    accesses: Vec<Inst>,
    /// The allocation with what belongs to it, in order.
    moved: SmallVec<[Inst; 4]>,
    /// The branch on its result, and where that goes on success and on failure.
    test: Option<(Inst, Block, Block)>,
}

pub(super) fn check(view: &View, copy: Copy) -> Option<Plan> {
    let (ctx, func, effects, flow) = (view.ctx, view.func, view.effects(), view.flow);
    let (slot, align) = whole_slot(view, &copy.source)?;
    let (call, Op::Call(_)) = func.def(copy.dest.address.base)? else { return None };
    let (size, None) = effects.allocation(call)?.size? else { return None };
    let offset = copy.dest.address.constant_offset()?;
    let behavior = view.ssa().behavior(call);
    // A call that may be left out has no effect that the program can rely on, but a replaced `operator new` may have.
    let is_only_allocator = func.as_call(ctx, call).is_some_and(|it| {
        let is_foreign = it.target.is_some_and(|callee| ctx.global(callee).is_declaration());
        effects.is_leaf_library_call(&it) || is_foreign && it.has(AttrKind::AllocKind)
    });
    let is_fit = u64::try_from(offset).ok()? + copy.source.size.bytes()? <= ctx.as_u64(size)?
        && func.inst_type(call) == func.inst_type(slot)
        && arg_align(ctx, func, copy.writer, 0) >= align
        && is_only_allocator
        && !behavior.may_unwind
        && func.operands(call).iter().all(|operand| operand.is_const())
        && !effects.is_heap_watched()
        && !effects.is_unsplit_coroutine()
        && view.escape(slot.into()).through.is_none()
        && view.escape(slot.into()).observed_by.is_none();
    if !is_fit {
        return None;
    }

    // Rust marks its allocations with a call that has no arguments.
    let is_marker = |&inst: &Inst| {
        matches!(func.op(inst), Op::Call(_))
            && func.operands(inst).len() == 1
            && func.operand(inst, 0).is_const()
            && !func.is_used(inst)
            && view.ssa().behavior(inst).always_continues()
            && is_apart_from_program(view.ssa().behavior(inst).memory)
    };
    let mut moved: SmallVec<[Inst; 4]> = func.previous_inst(call).filter(is_marker).into_iter().chain([call]).collect();
    let test = find_test(view, call, copy.writer)?;
    moved.extend(test.and_then(|(branch, ..)| func.operand(branch, 0).as_inst()));
    // The block must hold nothing yet, and the copy must run once for each allocation, so that it vouches for the block.
    let start = test.map_or(func.next_inst(call), |(_, success, _)| func.first_inst(success));
    let before_copy =
        std::iter::successors(start, |&inst| func.next_inst(inst)).take_while(|&inst| inst != copy.writer);
    let leaves_alone = |inst| {
        view.ssa().behavior(inst).always_continues()
            && (view.ssa().kind(inst).is_none() || view.mod_ref(inst, &copy.dest.without_promises()) == ModRef::NONE)
    };
    if !before_copy.take(MAX_INSTS).enumerate().all(|(count, inst)| count + 1 < MAX_INSTS && leaves_alone(inst)) {
        return None;
    }

    let uses = uses_of(view, slot, copy.writer)?;
    let first = start_of_making(view, &uses, func.block_of(call))?;
    let making = making_between(view, first, moved[0])?;
    let held = || view.clobber_since(view.ssa().state_before_inst(func, first), &copy.source.without_promises(), None);
    if flow.loops().may_repeat(func.block_of(first)) && !is_uninitialized(view, held(), &copy.source) {
        return None;
    }
    let is_kept_in = |&inst: &Inst| {
        let is_after_success = |block| test.is_none_or(|(_, success, _)| flow.dom.dominates(success, block));
        func.uses(inst).all(|it| making.contains(&func.user(it)) || is_after_success(func.use_block(it)))
    };
    let writes_only_slot = |&inst: &Inst| {
        let (behavior, mut is_own) = (view.ssa().behavior(inst), true);
        if view.ssa().kind(inst).is_none() || func.is_lifetime_marker(ctx, inst) && func.operand(inst, 1) == slot.into()
        {
            return !matches!(func.op(inst), Op::Alloca { .. });
        }
        // The allocator may set `errno` and its own state, which the making must not be able to read.
        view.for_each_location(inst, |it, effects| {
            is_own &= it.address.base == slot.into() || !effects.may_write() && !view.mod_ref(call, &it).may_write();
        });
        let beyond = behavior.memory.without(all_of(MemoryKind::Argument));
        let allowed = MemoryEffects::only(MemoryKind::Other, ModRef::REF);
        is_own && allowed.contains(beyond) && behavior.always_continues() && !behavior.is_ordered
    };
    let is_inside = uses.iter().all(|inst| making.contains(inst));
    (is_inside && making.iter().all(|inst| is_kept_in(inst) && writes_only_slot(inst))).then_some(Plan {
        copy: copy.writer,
        slot,
        dest: (call, offset),
        first,
        accesses: uses,
        moved,
        test,
    })
}

fn is_apart_from_program(memory: MemoryEffects) -> bool {
    all_of(MemoryKind::Inaccessible).contains(memory)
}

fn all_of(kind: MemoryKind) -> MemoryEffects {
    MemoryEffects::only(kind, ModRef::BOTH)
}

/// The branch between `allocation` and `copy`, with its two targets, or `Some(None)` if the two share a block.
#[allow(clippy::option_option, reason = "the outer one is the failure of the check")]
fn find_test(view: &View, allocation: Inst, copy: Inst) -> Option<Option<(Inst, Block, Block)>> {
    let (func, home) = (view.func, view.func.block_of(allocation));
    if func.block_of(copy) == home {
        return Some(None);
    }
    let (test, branch) = (func.next_inst(allocation)?, func.terminator(home));
    let Op::ICmp(relation @ (IntPred::Eq | IntPred::Ne)) = func.op(test) else { return None };
    let (Op::CondBr, &[condition, if_true, if_false]) = (func.op(branch), func.operands(branch)) else { return None };
    let (success, failure) = if relation == IntPred::Eq { (if_false, if_true) } else { (if_true, if_false) };
    let is_null_test = condition == test.into()
        && func.next_inst(test) == Some(branch)
        && func.operand(test, 0) == allocation.into()
        && view.ctx.is_zero(func.operand(test, 1));
    let is_only_way =
        success == func.block_of(copy).into() && func.single_predecessor(func.block_of(copy)) == Some(home);
    (is_null_test && is_only_way && success != failure).then_some(Some((
        branch,
        success.as_block()?,
        failure.as_block()?,
    )))
}

/// The instructions that use `slot` or an address within it, besides `copy` and the lifetime markers.
fn uses_of(view: &View, slot: Inst, copy: Inst) -> Option<Vec<Inst>> {
    let (func, mut uses, mut pending) = (view.func, Vec::new(), vec![slot]);
    while let Some(pointer) = pending.pop() {
        for operand in func.uses(pointer) {
            let user = func.user(operand);
            if user == copy || func.is_lifetime_marker(view.ctx, user) || uses.contains(&user) {
                continue;
            }
            let is_derived = matches!(func.op(user), Op::Gep(_));
            let is_access =
                view.ssa().kind(user).is_some() && view.effects().use_effect(operand, false).captures == Captures::NONE;
            if !is_derived && !is_access
                || uses.len() == MAX_INSTS / 4
                || !view.flow.cfg.is_reachable(func.block_of(user))
            {
                return None;
            }
            pending.extend(is_derived.then_some(user));
            uses.push(user);
        }
    }
    Some(uses)
}

/// The last instruction that precedes all `uses` or is the first of them, and runs as often as `home` does.
fn start_of_making(view: &View, uses: &[Inst], home: Block) -> Option<Inst> {
    let (func, flow) = (view.func, view.flow);
    let common = uses.iter().try_fold(home, |common, &it| flow.dom.common_ancestor(common, func.block_of(it)))?;
    let mut above = std::iter::successors(Some(common), |&block| flow.dom.parent(block)).take(MAX_BLOCKS);
    let top = above.find(|&block| flow.loops().innermost(block) == flow.loops().innermost(home))?;
    let own = uses.iter().copied().filter(|&it| func.block_of(it) == top);
    Some(own.min_by_key(|&it| func.order_in_block(it)).unwrap_or(func.terminator(top)))
}

/// The instructions from `first` up to `end`, if control enters them only at `first` and leaves them only at `end`.
fn making_between(view: &View, first: Inst, end: Inst) -> Option<FxHashSet<Inst>> {
    let (func, flow) = (view.func, view.flow);
    let (top, mut making, mut starts) = (func.block_of(first), FxHashSet::default(), vec![first]);
    for next in 0..MAX_BLOCKS {
        let Some(&start) = starts.get(next) else { return flow.precedes(func, first, end).then_some(making) };
        for inst in std::iter::successors(Some(start), |&inst| func.next_inst(inst)).take_while(|&inst| inst != end) {
            making.insert(inst);
            let is_jump = matches!(func.op(inst), Op::Br | Op::CondBr | Op::Switch);
            if making.len() > MAX_INSTS || func.op(inst).is_terminator() && !is_jump {
                return None;
            }
            for target in func.successors(func.block_of(inst)).filter(|_| is_jump) {
                let start = func.first_inst(target).filter(|_| flow.dom.strictly_dominates(top, target))?;
                starts.extend((!starts.contains(&start)).then_some(start));
            }
        }
        // A cycle may come back into the making only from within it.
        let is_last = next + 1 == starts.len();
        let is_entered_within = |&start: &Inst| {
            flow.cfg.predecessors(func.block_of(start)).iter().all(|&from| making.contains(&func.terminator(from)))
        };
        if is_last && !starts[1..].iter().all(is_entered_within) {
            return None;
        }
    }
    None
}

pub(super) fn apply(ctx: &Context, func: &mut Function, Plan { copy, slot, dest, first, accesses, moved, test }: Plan) {
    moved.iter().for_each(|&inst| func.move_to(inst, Position::Before(first)));
    if let Some((branch, success, failure)) = test {
        let head = func.block_of(first);
        let (making, tail) = (func.split_block(first), func.block_of(branch));
        let jump = func.terminator(head);
        let early = func.clone_inst(branch);
        func.insert(early, func.after(jump));
        func.erase(jump);
        let position = if func.operand(early, 1) == success.into() { 1 } else { 2 };
        func.set_operand(early, position, making.into());
        func.rename_incoming(failure, |from| if from == tail { head } else { from });
        Cursor::after(ctx, func, branch).jump(success);
        func.erase(branch);
    }
    let place: Value = Cursor::before(ctx, func, first).offset(dest.0.into(), dest.1, Flags::INBOUNDS);
    let markers = func.users(slot).filter(|&user| func.is_lifetime_marker(ctx, user));
    markers.chain([copy]).collect::<Vec<_>>().into_iter().for_each(|inst| func.erase(inst));
    // The copy was what allowed the bytes to be written as one type and read as another.
    accesses.into_iter().for_each(|access| merge::drop_alias_tags(ctx, func, access));
    func.replace_and_erase(slot, place);
}
