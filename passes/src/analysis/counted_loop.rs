//! Loops in rotated standard form, and how many times they run.
//!
//! ```llvm
//! loop:
//!   %i = phi i64 [ %start, %preheader ], [ %next, %latch ]
//! latch:
//!   %next = add nsw i64 %i, 1
//!   %more = icmp slt i64 %next, %bound          ; the body runs smax(%bound, %start + 1) - %start times
//!   br i1 %more, label %loop, label %exit
//! ```
//!
//! A [`SimpleLoop`] holds only blocks, so it stays true while other loops of the function are changed.

use memopt_ir::cfg::{Flow, Loop};
use memopt_ir::facts::Known;
use memopt_ir::{
    BinOp, Block, CastOp, Context, Cursor, Flags, Function, Inst, IntPred, Op, Position, Type, Value,
    constant_gep_offset,
};
use rustc_hash::FxHashSet;

use super::guards::{self, Orders};
use crate::utils::copies::{can_copy, size_of};
use crate::utils::weights::weights;

/// A loop with a preheader and one latch.
pub(crate) struct SimpleLoop {
    pub(crate) preheader: Block,
    pub(crate) header: Block,
    pub(crate) latch: Block,
    /// The header first, and each block after its dominators.
    pub(crate) blocks: Vec<Block>,
    pub(crate) is_innermost: bool,
    members: FxHashSet<Block>,
}

/// A phi that moves by a constant, and its value for the next iteration.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    pub(crate) phi: Inst,
    pub(crate) next: Inst,
    pub(crate) start: Value,
    pub(crate) step: i64,
}

/// The latch's test: the loop goes round again while the counter stands in `relation` to `bound`.
#[derive(Clone, Copy)]
pub(crate) struct ExitTest {
    pub(crate) counter: Counter,
    /// Whether the counter is tested after its step.
    tests_next: bool,
    relation: IntPred,
    pub(crate) bound: Value,
}

impl SimpleLoop {
    /// The simple loops of at most `max_blocks` blocks, inner ones first.
    pub(crate) fn all(func: &Function, flow: &Flow, max_blocks: usize) -> Vec<Self> {
        let mut all = Self::all_with_any_entry(func, flow, max_blocks);
        all.retain(|it| func.op(func.terminator(it.preheader)) == Op::Br);
        all
    }

    /// Likewise, with those whose `preheader` also branches elsewhere. They are only for asking about.
    pub(crate) fn all_with_any_entry(func: &Function, flow: &Flow, max_blocks: usize) -> Vec<Self> {
        let loops = flow.loops();
        let of = |it: Loop| {
            let (header, blocks) = (loops.header(it), loops.blocks(it));
            let &[preheader, latch] = flow.cfg.predecessors(header) else { return None };
            if func.users(header).count() != 2
                || blocks.len() > max_blocks
                || blocks.iter().any(|&block| loops.irreducible_region(block).is_some())
            {
                return None;
            }
            let is_innermost = blocks.iter().all(|&block| loops.innermost(block) == Some(it));
            Some(Self {
                preheader,
                header,
                latch,
                blocks: blocks.to_vec(),
                is_innermost,
                members: blocks.iter().copied().collect(),
            })
        };
        loops.iter().filter_map(of).collect()
    }

    pub(crate) fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    pub(crate) fn is_invariant(&self, func: &Function, value: Value) -> bool {
        value.as_inst().is_none_or(|inst| !self.contains(func.block_of(inst)))
    }

    pub(crate) fn insts<'a>(&'a self, func: &'a Function) -> impl Iterator<Item = Inst> + 'a {
        self.blocks.iter().flat_map(|&block| func.insts(block))
    }

    /// The edges that leave the loop.
    pub(crate) fn exits(&self, func: &Function) -> Vec<(Block, Block)> {
        let edges = self.blocks.iter().flat_map(|&from| func.successors(from).map(move |to| (from, to)));
        edges.filter(|edge| !self.contains(edge.1)).collect()
    }

    pub(crate) fn exits_only_at_latch(&self, func: &Function) -> bool {
        matches!(self.exits(func)[..], [(from, _)] if from == self.latch)
    }

    /// Whether code after the loop uses `inst`.
    pub(crate) fn is_used_outside(&self, func: &Function, inst: Inst) -> bool {
        func.users(inst).any(|user| !self.contains(func.block_of(user)))
    }

    /// Whether the weights of the latch say that the loop goes round fewer times than `trips`.
    pub(crate) fn is_short_by_weights(&self, ctx: &Context, func: &Function, trips: u64) -> bool {
        let again = usize::from(func.successors(self.latch).next() != Some(self.header));
        weights(ctx, func, func.terminator(self.latch))
            .is_some_and(|all| all[again] < all[1 - again].saturating_mul(trips))
    }

    /// The size of one copy of the loop, if it can have one.
    pub(crate) fn copy_size(&self, ctx: &Context, func: &Function) -> Option<usize> {
        let can_be_copied = self.blocks.iter().all(|&block| func.address_label(block).is_none())
            && self.insts(func).all(|inst| can_copy(ctx, func, inst));
        // Instructions that cost nothing to run still cost something to copy.
        let size =
            self.insts(func).map(|inst| size_of(ctx, func, inst)).sum::<usize>().max(self.insts(func).count() / 4);
        can_be_copied.then_some(size.max(1))
    }

    pub(crate) fn counter(&self, ctx: &Context, func: &Function, phi: Inst) -> Option<Counter> {
        if !matches!(func.op(phi), Op::Phi) || func.block_of(phi) != self.header {
            return None;
        }
        let (start, next) = func.incoming_from(phi, self.preheader).zip(func.incoming_from(phi, self.latch))?;
        let (stepped, step) = memopt_ir::facts::split_step(ctx, func, next)?;
        let counter = Counter { phi, next: next.as_inst()?, start, step };
        (stepped == phi.into() && step != 0 && step != i64::MIN).then_some(counter)
    }

    pub(crate) fn exit_test(&self, ctx: &Context, func: &Function) -> Option<ExitTest> {
        self.exit_test_with(ctx, func, |bound| self.is_invariant(func, bound))
    }

    /// The exit test, if its bound is one that `is_fixed` takes to stay the same.
    pub(crate) fn exit_test_with(
        &self,
        ctx: &Context,
        func: &Function,
        is_fixed: impl Fn(Value) -> bool,
    ) -> Option<ExitTest> {
        let branch = func.terminator(self.latch);
        let (Op::CondBr, &[condition, if_true, _]) = (func.op(branch), func.operands(branch)) else { return None };
        let (test, Op::ICmp(relation)) = func.def(condition)? else { return None };
        if func.successors(self.latch).all(|target| self.contains(target)) {
            return None;
        }
        let relation = if if_true == self.header.into() { relation } else { relation.inverse() };
        [(0, relation), (1, relation.swapped())].into_iter().find_map(|(side, relation)| {
            let (tested, bound) = (func.operand(test, side).as_inst()?, func.operand(test, 1 - side));
            let tests_next = !matches!(func.op(tested), Op::Phi);
            let phi = if tests_next { func.operands(tested).first()?.as_inst()? } else { tested };
            let counter = self.counter(ctx, func, phi).filter(|it| !tests_next || it.next == tested)?;
            is_fixed(bound).then_some(ExitTest { counter, tests_next, relation, bound })
        })
    }
}

impl ExitTest {
    /// How many times the body runs unless another exit is taken, if that is a constant of at most `limit`.
    pub(crate) fn constant_trips(&self, ctx: &Context, func: &Function, limit: u64) -> Option<u64> {
        let Counter { start, step, .. } = self.counter;
        let (bits, start, bound) = match Known::width(ctx, func, start) {
            Some(bits) => (bits, ctx.as_u64(start)?, ctx.as_u64(self.bound)?),
            None if self.relation == IntPred::Ne => {
                let split = |pointer| constant_gep_offset(ctx, func, pointer).unwrap_or((pointer, 0));
                let ((base, start), (other, bound)) = (split(start), split(self.bound));
                let bits = ctx.index_bits(func.type_of(ctx, base));
                (base == other && bits <= 64).then_some((bits, start as u64, bound as u64))?
            }
            None => return None,
        };
        (1..=limit).find(|trips| {
            let tested = start.wrapping_add((step as u64).wrapping_mul(trips - u64::from(!self.tests_next)));
            Known::exactly(tested, bits).compare(self.relation, Known::exactly(bound, bits)) == Some(false)
        })
    }

    /// Whether the loop is certain to end, and [`ExitTest::build_back_edges`] can say when. A step of one meets the bound
    /// before it can wrap past it. Any other counter needs a flag, by which it would become poison if it missed its bound.
    pub(crate) fn is_countable(&self, ctx: &Context, func: &Function) -> bool {
        let ty = func.inst_type(self.counter.phi);
        if ty == Type::PTR {
            let bits = ctx.index_bits(ty);
            return self.relation == IntPred::Ne
                && ctx.data_layout().pointer_bits(0) == bits
                && !ctx.data_layout().is_non_integral(0);
        }
        let has = |flag| self.tests_next && func.flags(self.counter.next).contains(flag);
        let cannot_pass = match (self.relation, self.counter.step > 0) {
            (IntPred::Ult | IntPred::Ule, true) => has(Flags::NUW),
            (IntPred::Slt | IntPred::Sle, true) | (IntPred::Sgt | IntPred::Sge, false) => has(Flags::NSW),
            _ => false,
        };
        (self.meets_bound() || cannot_pass) && ctx.int_bits(ty).is_some_and(|bits| (2..=64).contains(&bits))
    }

    /// Whether the counter takes every value on its way, and stops at the bound.
    fn meets_bound(&self) -> bool {
        matches!(
            (self.relation, self.counter.step),
            (IntPred::Ne | IntPred::Ult | IntPred::Slt, 1) | (IntPred::Ne | IntPred::Ugt | IntPred::Sgt, -1)
        )
    }

    /// Whether the value that ends a countable loop, which is entered from `block`, is the bound itself.
    fn is_exact(&self, ctx: &Context, func: &Function, block: Block) -> bool {
        self.relation == IntPred::Ne
            || self.meets_bound() && self.tests_next && self.starts_short_of_bound(ctx, func, block)
    }

    /// Whether the last step of an integer counter takes it to the bound, in a countable loop with one exit.
    pub(crate) fn ends_at_bound(&self, ctx: &Context, func: &Function, it: &SimpleLoop) -> bool {
        self.tests_next && func.inst_type(self.counter.phi) != Type::PTR && self.is_exact(ctx, func, it.preheader)
    }

    /// Whether the branches before `block` show that the counter starts short of its bound, as a rotated loop's do.
    fn starts_short_of_bound(&self, ctx: &Context, func: &Function, block: Block) -> bool {
        /// A preheader is seldom further from the test before its loop.
        const MAX_EDGES: usize = 3;
        let (guards, start) = (guards::on_the_way_to(ctx, func, block, MAX_EDGES), self.counter.start);
        let guarded = |value: Value, bits: u32| {
            let leaf = |value, bits| Known::of_leaf(ctx, func, value, bits);
            let bounds = guards.iter().flat_map(|guard| guard.bounds(ctx, func, leaf)).filter(|it| it.0 == value);
            bounds.fold(leaf(value, bits), |known, (_, bound)| known.intersect(bound).unwrap_or(known))
        };
        let by_ranges = || {
            let bits = Known::width(ctx, func, start)?;
            let computed =
                self.bound.as_inst().map(|it| Known::of_inst(ctx, func, it, bits, &mut |it, bits| guarded(it, bits)));
            let bound = guarded(self.bound, bits).intersect(computed.unwrap_or(Known::any(bits)))?;
            guarded(start, bits).compare(self.relation, bound)
        };
        let orders = guards.iter().fold(Orders::ANY, |orders, guard| orders.and(guard.orders(start, self.bound)));
        orders.decide(self.relation).or_else(by_ranges) == Some(true)
    }

    /// Computes how many times a countable loop takes its back edge, unsigned and in the counter's width.
    pub(crate) fn build_back_edges(&self, cursor: &mut Cursor) -> Value {
        let (ctx, Counter { start, step, .. }) = (cursor.ctx, self.counter);
        let ty = if cursor.type_of(start) == Type::PTR {
            ctx.int_type(ctx.index_bits(Type::PTR))
        } else {
            cursor.type_of(start)
        };
        let [start, mut bound] = [start, self.bound].map(|end| cursor.cast(CastOp::PtrToInt, end, ty));
        let first = cursor.binary(BinOp::Add, start, ctx.int(ty, if self.tests_next { step.into() } else { 0 }).into());
        let block = match cursor.position {
            Position::Before(inst) => cursor.func.block_of(inst),
            Position::End(block) => block,
        };
        let goes_on = (!self.is_exact(ctx, cursor.func, block)).then(|| cursor.icmp(self.relation, first, bound));
        if let Some(goes_on) = goes_on.filter(|_| self.meets_bound()) {
            bound = cursor.select(goes_on, bound, first);
        }
        let distance =
            if step > 0 { cursor.binary(BinOp::Sub, bound, first) } else { cursor.binary(BinOp::Sub, first, bound) };
        let [zero, one, stride] = [0, 1, step.unsigned_abs()].map(|it| Value::from(ctx.uint(ty, it.into())));
        let Some(goes_on) = goes_on.filter(|_| !self.meets_bound()) else {
            return cursor.binary(BinOp::UDiv, distance, stride);
        };
        // One back edge for the first value, and one for each whole step from there to the last that passes the test.
        let is_strict = matches!(self.relation, IntPred::Ult | IntPred::Slt | IntPred::Sgt);
        let room = cursor.binary(BinOp::Sub, distance, if is_strict { one } else { zero });
        let steps = cursor.binary(BinOp::UDiv, room, stride);
        let count = cursor.binary(BinOp::Add, steps, one);
        cursor.select(goes_on, count, zero)
    }
}

impl Counter {
    /// Computes the phi's value after `steps` iterations, which is unsigned.
    pub(crate) fn build_value_after(&self, cursor: &mut Cursor, steps: Value) -> Value {
        let (ctx, ty) = (cursor.ctx, cursor.type_of(self.start));
        let offset_type = if ctx.is_pointer(ty) { ctx.int_type(ctx.index_bits(ty)) } else { ty };
        let steps = resize(cursor, steps, offset_type);
        let offset = cursor.binary(BinOp::Mul, steps, ctx.int(offset_type, self.step.into()).into());
        if ctx.is_pointer(ty) {
            cursor.gep(Type::I8, self.start, &[offset], Flags::NONE)
        } else {
            cursor.binary(BinOp::Add, self.start, offset)
        }
    }
}

/// An unsigned integer in another width.
pub(crate) fn resize(cursor: &mut Cursor, value: Value, ty: Type) -> Value {
    let widens = cursor.ctx.int_bits(cursor.type_of(value)) < cursor.ctx.int_bits(ty);
    cursor.cast(if widens { CastOp::ZExt } else { CastOp::Trunc }, value, ty)
}
