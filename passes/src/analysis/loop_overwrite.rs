//! A counted loop that stores to one element after another has overwritten the whole stretch by the time that it ends.

use std::ops::Range;

use memopt_ir::cfg::Loop;
use memopt_ir::facts::{Induction, split_step};
use memopt_ir::{BinOp, Block, Inst, IntPred, Op, Value};
use memopt_memssa::{Address, Location, Size, View};
use smallvec::SmallVec;

/// A loop with more accesses than this is not searched.
const MAX_ACCESSES: usize = 32;
/// Up to this, counts and offsets can be multiplied without overflow.
const MAX_COUNT: i64 = 1 << 30;
/// How many loops deep the rows of an array are followed.
const MAX_INNER_LOOPS: u32 = 2;

/// How many whole iterations have run, at least, when an exit is taken.
#[derive(Clone, Copy)]
enum Trips {
    Constant(i64),
    /// This value, less a constant.
    Variable(Value, i64),
}

/// Bytes that each iteration writes, `stride` further on than the one before.
#[derive(Clone, Copy)]
struct Sweep {
    /// Where the first iteration starts.
    first: Address,
    bytes: i64,
    stride: i64,
    /// Whether they are written before the exit is taken, and so in the last iteration too.
    is_before_exit: bool,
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
    let loops = view.flow.loops();
    let around = loops
        .innermost(from)
        .filter(|&around| !loops.contains(around, to) && !loops.contains(around, view.func.block_of(origin)))?;
    let (counter, trips) = read_exit(view, around, from, to)?;
    find_sweeps(view, around, counter, from, MAX_INNER_LOOPS).into_iter().find_map(|sweep| {
        let first = Location::new(sweep.first, Size::After)
            .distance_from(location)
            .filter(|first| first.unsigned_abs() < MAX_COUNT as u64)?;
        match trips {
            Trips::Constant(trips) if location.size.bytes().is_some() => {
                let Range { start, end } = sweep.extent(view, counter, trips);
                Some(first + start..first + end)
            }
            Trips::Variable(count, less)
                if first == 0 && sweep.stride > 0 && i64::from(sweep.is_before_exit) >= less =>
            {
                is_length(view, origin, location, count, sweep.stride).then_some(i64::MIN..i64::MAX)
            }
            _ => None,
        }
    })
}

impl Sweep {
    /// The offsets from its first address that it has covered after so many whole iterations.
    fn extent(&self, view: &View, counter: Induction, trips: i64) -> Range<i64> {
        // A counter that has gone below zero is, as an unsigned index, at the far end of the array.
        let start = view.ctx.as_i64(counter.start).filter(|_| counter.step < 0);
        let count =
            (trips + i64::from(self.is_before_exit)).min(start.map_or(i64::MAX, |start| start / -counter.step + 1));
        let size = self.stride.abs();
        if self.stride > 0 { 0..count * size } else { size - count * size..size }
    }
}

/// The sweeps of `around`, which is left from `from`, that leave no gaps. Several writes may share in one, as fields do.
fn find_sweeps(view: &View, around: Loop, counter: Induction, from: Block, depth: u32) -> SmallVec<[Sweep; 4]> {
    let (func, flow, loops) = (view.func, view.flow, view.flow.loops());
    let &[_, latch] = flow.cfg.predecessors(loops.header(around)) else { return SmallVec::new() };
    let blocks =
        loops.blocks(around).iter().take(MAX_ACCESSES).copied().filter(|&block| flow.dom.dominates(block, latch));
    let accesses = blocks.clone().flat_map(|block| view.ssa().accesses(block)).take(MAX_ACCESSES);
    let writes = accesses.filter(|&write| !view.ssa().behavior(write).is_ordered).filter_map(|write| {
        let written = view.written_location(write)?;
        Some((func.block_of(write), written.address, i64::try_from(written.size.bytes()?).ok()?))
    });
    let rows = blocks.filter(|_| depth > 0).flat_map(|block| find_rows(view, around, block, depth - 1));
    let is_counter = |value: Value| value == counter.phi.into();
    let varies = |inst| !is_counter(Value::from(inst)) && loops.contains(around, func.block_of(inst));
    let as_sweep = |(block, address, bytes): (Block, Address, i64)| {
        let terms = view.terms(address);
        let scale = terms.iter().filter(|term| is_counter(term.value)).map(|term| term.scale).reduce(i64::wrapping_add);
        let stride = scale.or(is_counter(address.base).then_some(1))?.checked_mul(counter.step)?;
        if stride == 0
            || stride.unsigned_abs() >= MAX_COUNT as u64
            || bytes >= MAX_COUNT
            || view.depends_on(address, varies)
        {
            return None;
        }
        let first = view.substitute(address, |value| if is_counter(value) { counter.start } else { value })?;
        Some(Sweep { first, bytes, stride, is_before_exit: flow.dom.dominates(block, from) })
    };
    let mut parts: SmallVec<[Sweep; 4]> = writes.chain(rows).filter_map(as_sweep).collect();
    parts.sort_by_key(|part| part.first.offset);
    let mut sweeps = SmallVec::<[Sweep; 4]>::new();
    for part in parts {
        let joined =
            sweeps.iter_mut().filter(|it| it.stride == part.stride && it.bytes < it.stride.abs()).find_map(|it| {
                Some((part.first.distance_from(&it.first).filter(|distance| (0..=it.bytes).contains(distance))?, it))
            });
        match joined {
            Some((distance, sweep)) => {
                sweep.bytes = sweep.bytes.max(distance + part.bytes);
                sweep.is_before_exit &= part.is_before_exit;
            }
            None => sweeps.push(part),
        }
    }
    sweeps.retain(|sweep| sweep.bytes >= sweep.stride.abs());
    sweeps
}

/// What a loop directly inside `around` has written, if `block` is reached only by leaving it: the block, an address and a length.
fn find_rows(view: &View, around: Loop, block: Block, depth: u32) -> SmallVec<[(Block, Address, i64); 2]> {
    let loops = view.flow.loops();
    let find = || {
        let &[from] = view.flow.cfg.predecessors(block) else { return None };
        let inner =
            loops.innermost(from).filter(|&it| loops.parent(it) == Some(around) && !loops.contains(it, block))?;
        let (counter, Trips::Constant(trips)) = read_exit(view, inner, from, block)? else { return None };
        let row = |sweep: Sweep| {
            let Range { start, end } = sweep.extent(view, counter, trips);
            (block, sweep.first.plus(start), end - start)
        };
        Some(find_sweeps(view, inner, counter, from, depth).into_iter().map(row).collect())
    };
    find().unwrap_or_default()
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
