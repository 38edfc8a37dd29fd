//! Frees a slot whose address goes into a phi or select, by doing each access on the paths and not after them.
//!
//! A load moves above the choice where that is safe:
//!
//! ```llvm
//! %p = select i1 %c, ptr %a, ptr %b       %x = load i32, ptr %a
//! %v = load i32, ptr %p              =>   %y = load i32, ptr %b
//!                                         %v = select i1 %c, i32 %x, i32 %y
//! ```
//!
//! Any other access is put behind a branch on whether the slot was chosen. It then runs exactly when and where it did,
//! so it cannot fault, race, or write to a slot outside its lifetime.

use memopt_ir::Intrinsic;
use memopt_ir::{
    Block, CastOp, Const, Context, Cursor, Flags, Function, Inst, MemoryEffects, Op, Position, Type, Value, fold,
};
use memopt_memssa::{Effects, constant_gep_offset, merge};
use smallvec::SmallVec;

use super::slices::Obstacle;
use super::{BRANCHED, SPECULATED, is_static_slot};
use crate::Unit;

/// Each access is copied for each choice, so both are limited. `std::min` and its like have two choices and one load.
const MAX_CHOICES: usize = 16;
const MAX_USERS: usize = 16;
/// How far below its phi a load may be, to be moved into the predecessors.
const MAX_DISTANCE: usize = 64;

/// A pointer at a constant offset in a slot.
#[derive(Clone, Copy)]
pub(super) struct Arm {
    pub(super) alloca: Inst,
    pub(super) pointer: Value,
    pub(super) offset: i64,
}

/// An access whose operand at `position` is `offset` bytes past the merged pointer.
#[derive(Clone, Copy)]
struct Access {
    inst: Inst,
    position: usize,
    offset: i64,
    size: u64,
}

/// How `merge`, a phi or select with the operand `arm`, can be cleared away.
pub(super) fn check(effects: Effects, merge: Inst, arm: Arm, may_branch: bool) -> Option<Obstacle> {
    let Effects { ctx, func, .. } = effects;
    if func.op(merge) == Op::Select && ctx.as_u64(func.operand(merge, 0)).is_some() {
        let chosen = func.operand(merge, if ctx.is_zero(func.operand(merge, 0)) { 2 } else { 1 });
        return (chosen != merge.into()).then_some(Obstacle::Decided(chosen));
    }
    if func.inst_type(merge) != func.inst_type(arm.alloca) || func.operands(merge).len() > 2 * MAX_CHOICES {
        return None;
    }
    if !is_only_choice(ctx, func, merge, arm) {
        let slot_size = func.alloca_bytes(ctx, arm.alloca)?;
        for access in find_accesses(ctx, func, merge)?.0 {
            let start = u64::try_from(arm.offset.checked_add(access.offset)?).ok()?;
            if start.checked_add(access.size)? > slot_size || !(may_branch || can_speculate(effects, merge, access)) {
                return None;
            }
        }
    }
    Some(Obstacle::Merge(arm))
}

fn choices(func: &Function, merge: Inst) -> impl Iterator<Item = Value> {
    let (first, step) = if matches!(func.op(merge), Op::Phi) { (0, 2) } else { (1, 1) };
    func.operands(merge)[first..].iter().copied().step_by(step)
}

fn is_only_choice(ctx: &Context, func: &Function, merge: Inst, arm: Arm) -> bool {
    choices(func, merge).all(|choice| choice == arm.pointer || choice == merge.into() || ctx.is_undef_or_poison(choice))
}

type Accesses = (SmallVec<[Access; 4]>, SmallVec<[Inst; 4]>);

/// The accesses through `merge`, and the pointers on the way to them, if it is used for nothing else.
fn find_accesses(ctx: &Context, func: &Function, merge: Inst) -> Option<Accesses> {
    let (mut accesses, mut pointers): Accesses = Default::default();
    let mut stack: SmallVec<[(Inst, i64); 4]> = smallvec::smallvec![(merge, 0)];
    while let Some((pointer, offset)) = stack.pop() {
        pointers.push(pointer);
        for slot in func.uses(pointer) {
            let (inst, position) = (func.user(slot), func.use_position(slot));
            if accesses.len() + pointers.len() + stack.len() > MAX_USERS || accesses.iter().any(|it| it.inst == inst) {
                return None;
            }
            let size = match func.op(inst) {
                Op::Gep(_) if ctx.is_pointer(func.inst_type(inst)) => {
                    stack.push((inst, offset.checked_add(constant_gep_offset(ctx, func, inst.into())?.1)?));
                    continue;
                }
                Op::Load(access) if access.is_simple() => ctx.store_bytes(func.inst_type(inst)),
                Op::Store(access) if access.is_simple() && position == 1 => {
                    ctx.store_bytes(func.type_of(ctx, func.operand(inst, 0)))
                }
                _ => ctx.as_u64(func.as_mem_intrinsic(ctx, inst).filter(|it| !it.volatile && position <= 2)?.length),
            };
            accesses.push(Access { inst, position, offset, size: size? });
        }
    }
    Some((accesses, pointers))
}

fn can_speculate(effects: Effects, merge: Inst, access: Access) -> bool {
    let func = effects.func;
    let Some(load) = func.as_load(access.inst) else { return false };
    let is_readable = |pointer: Value| {
        let end = u64::try_from(access.offset).ok().and_then(|offset| offset.checked_add(access.size));
        effects.allows_speculative_loads()
            && load.access.align.at_offset(access.offset) == load.access.align
            && end.is_some_and(|end| effects.is_readable(pointer, end, load.access.align))
    };
    if func.op(merge) == Op::Select {
        return choices(func, merge).all(is_readable);
    }
    // With nothing in between that writes or stops, the load runs on entry to the block as well as where it is.
    let is_harmless = |&inst: &Inst| {
        let behavior = effects.behavior(inst);
        behavior.always_continues() && !behavior.memory.intersects(MemoryEffects::WRITE)
    };
    let below = std::iter::successors(Some(merge), |&inst| func.next_inst(inst));
    below.take(MAX_DISTANCE).take_while(is_harmless).any(|inst| inst == load.inst)
        && func.incoming(merge).all(|(pointer, from)| match func.op(func.terminator(from)) {
            Op::Br => true,
            Op::CondBr | Op::Switch => is_readable(pointer),
            _ => false,
        })
}

/// Takes `arm` out of `merge`. Clearing another obstacle may have changed `merge`, and then this does nothing.
pub(super) fn separate(unit: &mut Unit, merge: Inst, arm: Arm, may_branch: bool) {
    let (ctx, func) = (unit.ctx, unit.func());
    let is_current = choices(func, merge).any(|choice| choice == arm.pointer)
        && matches!(check(unit.effects(), merge, arm, may_branch), Some(Obstacle::Merge(_)));
    if !is_current {
        return;
    }
    if is_only_choice(ctx, func, merge, arm) {
        let (func, _) = unit.edit_freely();
        let position = func.after(arm.alloca);
        let pointer = Cursor::new(ctx, func, position).offset(arm.alloca.into(), arm.offset, Flags::NONE);
        return func.replace_and_erase(merge, pointer);
    }

    let (accesses, pointers) = find_accesses(ctx, func, merge).expect("the merge was just checked");
    let (loads, others): (Vec<_>, Vec<_>) =
        accesses.into_iter().partition(|&it| can_speculate(unit.effects(), merge, it));
    let (func, report) = unit.edit_freely();
    for &load in &loads {
        report.passed(&SPECULATED, load.inst);
        speculate(ctx, func, merge, load);
    }
    if others.is_empty() {
        return pointers.into_iter().for_each(|pointer| func.erase(pointer));
    }
    let (flag, chosen_if) = split_off_arm(ctx, func, merge, arm);
    for &access in &others {
        report.passed(&BRANCHED, access.inst);
        branch_around(ctx, func, access, arm, flag, chosen_if);
    }
    if func.op(merge) == Op::Select {
        func.replace_and_erase(merge, func.operand(merge, if chosen_if { 2 } else { 1 }));
    }
}

fn speculate(ctx: &Context, func: &mut Function, merge: Inst, access: Access) {
    let (load, ty) = (access.inst, func.inst_type(access.inst));
    let load_before = |func: &mut Function, at: Inst, pointer: Value, suffix: &str| -> Value {
        let address = Cursor::before(ctx, func, at).offset(pointer, access.offset, Flags::NONE);
        let copy = func.clone_inst(load);
        func.set_operand(copy, 0, address);
        func.insert(copy, Position::Before(at));
        // A load that still runs only when the original did keeps its promises about the value.
        if func.op(at) == Op::Br {
            merge::weaken_to_run_earlier(ctx, func, copy);
        } else {
            merge::weaken_to_speculate(ctx, func, copy);
        }
        name_after(func, copy, load, suffix);
        copy.into()
    };
    let mut operands: SmallVec<[Value; 4]> = func.operands(merge).into();
    let position = if func.op(merge) == Op::Select {
        operands[1] = load_before(func, load, operands[1], ".sroa.speculate.load.true");
        operands[2] = load_before(func, load, operands[2], ".sroa.speculate.load.false");
        load
    } else {
        for pair in (0..operands.len()).step_by(2) {
            let from = operands[pair + 1].as_block().expect("a phi's value is followed by its block");
            operands[pair] = match operands[..pair].iter().position(|&earlier| earlier == from.into()) {
                Some(earlier) => operands[earlier - 1],
                None => load_before(func, func.terminator(from), operands[pair], ".sroa.speculate.load"),
            };
        }
        merge
    };
    let op = func.op(merge);
    let value = Cursor::before(ctx, func, position).inst(op, ty, &operands);
    name_after(func, value, load, ".sroa.speculated");
    func.replace_and_erase(load, value);
}

/// A flag, and the value that it has when `merge` chooses `arm`. A phi no longer has `arm` as an operand.
fn split_off_arm(ctx: &Context, func: &mut Function, merge: Inst, arm: Arm) -> (Value, bool) {
    if func.op(merge) == Op::Select {
        let mut flag = func.operand(merge, 0);
        // A select on `undef` takes either arm, but a branch on it is undefined.
        if !fold::is_well_defined(ctx, func, flag) {
            flag = Cursor::before(ctx, func, merge).inst(Op::Freeze, Type::I1, &[flag]).into();
        }
        return (flag, func.operand(merge, 1) == arm.pointer);
    }
    let flag = func.create_phi(func.block_of(merge), Type::I1);
    for (index, (pointer, from)) in func.incoming(merge).enumerate().collect::<Vec<_>>() {
        func.add_incoming(flag, Const::bool(pointer == arm.pointer).into(), from);
        if pointer == arm.pointer {
            func.set_operand(merge, 2 * index, ctx.poison(func.inst_type(merge)).into());
        }
    }
    (flag.into(), true)
}

fn branch_around(ctx: &Context, func: &mut Function, access: Access, arm: Arm, flag: Value, chosen_if: bool) {
    let (original, head) = (access.inst, func.block_of(access.inst));
    let tail = split_after(ctx, func, original);
    let [otherwise, chosen] = [".else", ".then"].map(|suffix| add_block_after(func, head, suffix));
    let mut cursor = Cursor::before(ctx, func, original);
    let (if_true, if_false) = if chosen_if { (chosen, otherwise) } else { (otherwise, chosen) };
    cursor.position = Position::End(head);
    cursor.branch(flag, if_true, if_false);

    cursor.position = Position::End(chosen);
    let address = cursor.offset(arm.alloca.into(), arm.offset + access.offset, Flags::INBOUNDS);
    let copy = cursor.func.clone_inst(original);
    cursor.func.set_operand(copy, access.position, address);
    for (inst, block) in [(copy, chosen), (original, otherwise)] {
        cursor.position = Position::End(block);
        if cursor.func.is_live(inst) {
            cursor.func.detach(inst);
        }
        cursor.func.insert(inst, cursor.position);
        cursor.jump(tail);
    }
    if func.inst_type(original) != Type::VOID {
        let value = func.create_phi(tail, func.inst_type(original));
        func.replace_uses(original, value);
        func.add_incoming(value, copy.into(), chosen);
        func.add_incoming(value, original.into(), otherwise);
    }
}

/// Moves what follows `inst` to a new block, and leaves the old one with no terminator.
fn split_after(ctx: &Context, func: &mut Function, inst: Inst) -> Block {
    let head = func.block_of(inst);
    // These mean something else, or nothing, outside the entry block or the header of their cycle.
    let must_stay = |&it: &Inst| match head == func.entry() {
        true => names_static_slot(ctx, func, it.into()) || is_entry_intrinsic(ctx, func, it),
        false => func.intrinsic(ctx, it) == Some(Intrinsic::ConvergenceLoop),
    };
    let staying: Vec<Inst> = std::iter::successors(Some(inst), |&it| func.next_inst(it)).filter(must_stay).collect();
    staying.into_iter().for_each(|it| func.move_to(it, Position::Before(inst)));
    let tail = add_block_after(func, head, ".cont");
    func.move_tail(func.next_inst(inst).expect("an access is no terminator"), tail);
    for successor in func.successors(tail).collect::<Vec<_>>() {
        func.rename_incoming(successor, |from| if from == head { tail } else { from });
    }
    tail
}

/// Whether `pointer` is a static slot, perhaps behind casts and offsets of zero.
fn names_static_slot(ctx: &Context, func: &Function, mut pointer: Value) -> bool {
    while let Some((inst, op)) = func.def(pointer) {
        match op {
            Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) => {}
            Op::Gep(_) if func.operands(inst)[1..].iter().all(|&index| ctx.is_zero(index)) => {}
            _ => return is_static_slot(ctx, func, inst),
        }
        pointer = func.operand(inst, 0);
    }
    false
}

/// Whether `inst` may be called only in the entry block, and its operands can stay there with it.
fn is_entry_intrinsic(ctx: &Context, func: &Function, inst: Inst) -> bool {
    func.intrinsic(ctx, inst).is_some_and(Intrinsic::belongs_in_entry)
        && func.operands(inst).iter().all(|&operand| operand.is_const() || names_static_slot(ctx, func, operand))
}

fn add_block_after(func: &mut Function, head: Block, suffix: &str) -> Block {
    let block = func.create_block();
    func.place_block_after(block, Some(head));
    name_after(func, block, head, suffix);
    block
}

/// Names `value` after `source`, unless that is only numbered.
pub(super) fn name_after(func: &mut Function, value: impl Into<Value>, source: impl Into<Value> + Copy, suffix: &str) {
    if !func.name(source).is_empty() {
        func.derive_name(value, source, suffix);
    }
}
