//! A counted loop that stores to one element after another has overwritten the whole stretch by the time that it ends.

use memopt_ir::facts::{Induction, split_step};
use std::ops::Range;

use memopt_ir::cfg::Loop;
use memopt_ir::{BinOp, Block, Inst, IntPred, Op, Value};
use memopt_memssa::{Location, View};

/// A loop with more accesses than this is not searched.
const MAX_ACCESSES: usize = 32;
/// Up to this, counts and offsets can be multiplied without overflow.
const MAX_COUNT: i64 = 1 << 30;

/// How many whole iterations have run, at least, when an exit is taken.
#[derive(Clone, Copy)]
enum Trips {
    Constant(i64),
    /// This value, less a constant.
    Variable(Value, i64),
}

/// The offsets in `location` that a loop has overwritten when it leaves by the edge from `from` to `to`, having been
/// entered after `origin`, the write of `location`.
pub(super) fn find_overwritten(
    view: &View,
    origin: Inst,
    location: &Location,
    from: Block,
    to: Block,
) -> Option<Range<i64>> {
    let (func, flow, loops) = (view.func, view.flow, view.flow.loops());
    let around = loops
        .innermost(from)
        .filter(|&around| !loops.contains(around, to) && !loops.contains(around, func.block_of(origin)))?;
    let (counter, trips) = read_exit(view, around, from, to)?;
    let &[_, latch] = flow.cfg.predecessors(loops.header(around)) else { return None };
    let accesses = loops.blocks(around).iter().take(MAX_ACCESSES).flat_map(|&block| view.ssa().accesses(block));
    let is_sweeping =
        |&write: &Inst| !view.ssa().behavior(write).is_ordered && flow.dom.dominates(func.block_of(write), latch);
    accesses.take(MAX_ACCESSES).filter(is_sweeping).find_map(|write| {
        let written = view.written_location(write)?;
        let is_counter = |value: Value| value == counter.phi.into();
        let varies = |inst| !is_counter(Value::from(inst)) && loops.contains(around, func.block_of(inst));
        let terms = view.terms(written.address);
        let scale = terms.iter().filter(|term| is_counter(term.value)).map(|term| term.scale).reduce(i64::wrapping_add);
        let stride = scale.or(is_counter(written.address.base).then_some(1))?.checked_mul(counter.step)?;
        let size = i64::try_from(written.size.bytes()?).ok().filter(|&size| size < MAX_COUNT)?;
        if stride.unsigned_abs() != size as u64 || view.depends_on(written.address, varies) {
            return None;
        }
        let first = view.substitute(written.address, |value| if is_counter(value) { counter.start } else { value })?;
        let first = Location::new(first, written.size)
            .distance_from(location)
            .filter(|first| first.unsigned_abs() < MAX_COUNT as u64)?;
        let in_last = i64::from(flow.dom.dominates(func.block_of(write), from));
        match trips {
            Trips::Constant(trips) if location.size.bytes().is_some() => {
                // A counter that has gone below zero is, as an unsigned index, at the far end of the array.
                let start = view.ctx.as_i64(counter.start).filter(|_| counter.step < 0);
                let length = (trips + in_last).min(start.map_or(i64::MAX, |start| start / -counter.step + 1)) * size;
                Some(if stride > 0 { first..first + length } else { first + size - length..first + size })
            }
            Trips::Variable(count, less) if first == 0 && stride > 0 && in_last >= less => {
                is_length(view, origin, location, count, size).then_some(i64::MIN..i64::MAX)
            }
            _ => None,
        }
    })
}

/// Whether `origin` writes `count` times `size` bytes at `location`.
fn is_length(view: &View, origin: Inst, location: &Location, count: Value, size: i64) -> bool {
    let (ctx, func) = (view.ctx, view.func);
    let Some(transfer) = func.as_mem_intrinsic(ctx, origin) else { return false };
    let (units, factor) = match func.def(transfer.length) {
        Some((inst, Op::Binary(op @ (BinOp::Mul | BinOp::Shl)))) if transfer.length != count => {
            let constant = ctx.as_i64(func.operand(inst, 1));
            let factor =
                if op == BinOp::Mul { constant } else { constant.filter(|by| (0..30).contains(by)).map(|by| 1 << by) };
            (func.operand(inst, 0), factor)
        }
        _ => (transfer.length, Some(1)),
    };
    let is_one_value = count.as_inst().is_none_or(|inst| !view.flow.loops().may_repeat(func.block_of(inst)));
    units == count
        && factor == Some(size)
        && is_one_value
        && view.address(transfer.dest).key() == location.address.key()
}

/// The counter that decides the exit from `from` to `to`.
fn read_exit(view: &View, around: Loop, from: Block, to: Block) -> Option<(Induction, Trips)> {
    let (ctx, func) = (view.ctx, view.func);
    let branch = func.terminator(from);
    let (Op::CondBr, &[condition, if_true, _]) = (func.op(branch), func.operands(branch)) else { return None };
    let (compare, Op::ICmp(predicate)) = func.def(condition)? else { return None };
    let leaves_if = if if_true == to.into() { predicate } else { predicate.inverse() };
    let (tested, bound) = (func.operand(compare, 0), func.operand(compare, 1));
    let (phi, ahead) = split_step(ctx, func, tested).unwrap_or((tested, 0));
    let counter = Induction::of(ctx, func, view.flow, around, phi)?;
    if counter.step.unsigned_abs() >= MAX_COUNT as u64 || ahead != 0 && ahead != counter.step {
        return None;
    }
    let less = i64::from(ahead != 0);
    let is_pointer = ctx.is_pointer(func.inst_type(counter.phi));
    let beyond = match (leaves_if, counter.step > 0) {
        (IntPred::Eq, _) => 0,
        _ if is_pointer => return None,
        (IntPred::Uge | IntPred::Sge, true) | (IntPred::Ule | IntPred::Sle, false) => 0,
        (IntPred::Ugt | IntPred::Sgt, true) | (IntPred::Ult | IntPred::Slt, false) => 1,
        _ => return None,
    };
    let distance = if is_pointer {
        let is_fixed = |inst| !view.flow.loops().contains(around, func.block_of(inst));
        bound
            .as_inst()
            .is_none_or(is_fixed)
            .then(|| view.address(bound).distance_from(&view.address(counter.start)))??
    } else if let Some(end) = ctx.as_i64(bound) {
        // Between these bounds the counter does not wrap, and reads the same signed and unsigned.
        let limit = (1i64 << (ctx.int_bits(func.inst_type(counter.phi))?.min(31) - 1)) - counter.step.abs();
        let is_tame = |value: &i64| (0..limit).contains(value);
        Some(end).filter(is_tame)? - ctx.as_i64(counter.start).filter(is_tame)?
    } else {
        // A negative bound ends a signed loop at once, whatever length it gives when multiplied.
        let counts_up =
            counter.step == 1 && ctx.is_zero(counter.start) && func.inst_type(counter.phi) == memopt_ir::Type::I64;
        let is_natural = || !leaves_if.is_signed() || view.unsigned_bound(bound, from) <= i64::MAX as u64;
        return (counts_up && is_natural()).then_some((counter, Trips::Variable(bound, less)));
    };
    let distance = distance.checked_mul(counter.step.signum()).filter(|distance| (0..MAX_COUNT).contains(distance))?;
    let steps = ((distance + beyond) as u64).div_ceil(counter.step.unsigned_abs()) as i64;
    Some((counter, Trips::Constant((steps - less).max(0))))
}
