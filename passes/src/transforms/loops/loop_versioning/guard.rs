//! Builds, before a loop, the test of whether any of its ranges overlap.

use memopt_ir::{BinOp, CastOp, Cursor, IntPred, Op, Type, Value};
use memopt_memssa::Extension;
use rustc_hash::FxHashMap;

use super::Plan;
use super::sweeps::Sweep;
use crate::analysis::counted_loop::{SimpleLoop, resize};

/// A loop that may run more often than this takes the old version.
const MAX_TRIPS: i128 = 1 << 32;

pub(super) struct Guard<'a> {
    pub(super) cursor: Cursor<'a>,
    it: &'a SimpleLoop,
    plan: &'a Plan,
    /// What values of the loop are in its first iteration.
    firsts: FxHashMap<Value, Value>,
    /// Each value is frozen once, so that all parts of the test see the same choice.
    frozen: FxHashMap<Value, Value>,
}

impl<'a> Guard<'a> {
    pub(super) fn new(cursor: Cursor<'a>, it: &'a SimpleLoop, plan: &'a Plan) -> Self {
        Self { cursor, it, plan, firsts: FxHashMap::default(), frozen: FxHashMap::default() }
    }

    pub(super) fn build(&mut self) -> Value {
        let (plan, mut exit) = (self.plan, self.plan.exit);
        let bound = self.first(exit.bound);
        exit.bound = self.frozen(bound);
        exit.counter.start = self.frozen(exit.counter.start);
        let back_edges = exit.build_back_edges(&mut self.cursor);
        let back_edges = resize(&mut self.cursor, back_edges, Type::I64);
        let trips = self.add(back_edges, 1);
        let mut ranges = FxHashMap::default();
        let mut overlap = self.cursor.icmp(IntPred::Uge, back_edges, self.cursor.ctx.int(Type::I64, MAX_TRIPS).into());
        for &phi in &plan.carriers {
            let [first, later] = [self.it.preheader, self.it.latch].map(|from| {
                let value = self.first(self.cursor.func.incoming_from(phi, from).expect("the phi is the header's"));
                self.frozen(value)
            });
            let differs = self.cursor.icmp(IntPred::Ne, first, later);
            overlap = self.cursor.binary(BinOp::Or, overlap, differs);
        }
        for &(fixed, other) in &plan.tests {
            let [(ours, our_length), (theirs, their_length)] = [fixed, other]
                .map(|place| *ranges.entry(place).or_insert_with(|| self.range(&plan.sweeps[place], trips)));
            // Two ranges overlap if the last byte of one is less than both lengths past the start of the other. The
            // difference is taken modulo 2^64, so that it is also right for a range that wraps.
            let reach = self.add(our_length, -1);
            let last = self.cursor.binary(BinOp::Add, ours, reach);
            let distance = self.cursor.binary(BinOp::Sub, last, theirs);
            let both = self.cursor.binary(BinOp::Add, their_length, reach);
            let overlaps = self.cursor.icmp(IntPred::Ult, distance, both);
            overlap = self.cursor.binary(BinOp::Or, overlap, overlaps);
        }
        overlap
    }

    /// The first address of a sweep and its length, as integers.
    fn range(&mut self, sweep: &Sweep, trips: Value) -> (Value, Value) {
        let base = self.first(sweep.base);
        let base = self.frozen(base);
        let mut start = self.cursor.cast(CastOp::PtrToInt, base, Type::I64);
        for term in &sweep.terms {
            let index = self.first(term.value);
            let index = self.frozen(index);
            let widening = if term.extension == Extension::Signed { CastOp::SExt } else { CastOp::ZExt };
            let index = self.cursor.cast(widening, index, Type::I64);
            start = self.add_product(start, index, term.scale);
        }
        let [down, up] = sweep.strides;
        let (start, size) = (self.add(start, sweep.bytes.start), sweep.bytes.end - sweep.bytes.start);
        let size = self.cursor.ctx.int(Type::I64, size.into()).into();
        (self.add_product(start, trips, down), self.add_product(size, trips, up - down))
    }

    fn add(&mut self, value: Value, constant: i64) -> Value {
        self.add_product(value, self.cursor.ctx.int(Type::I64, 1).into(), constant)
    }

    fn add_product(&mut self, sum: Value, value: Value, factor: i64) -> Value {
        let ctx = self.cursor.ctx;
        let product = match ctx.as_i64(value) {
            _ if factor == 0 => return sum,
            Some(value) => ctx.int(Type::I64, value.wrapping_mul(factor).into()).into(),
            None if factor == 1 => value,
            None => self.cursor.binary(BinOp::Mul, value, ctx.int(Type::I64, factor.into()).into()),
        };
        match ctx.as_i64(sum).zip(ctx.as_i64(product)) {
            Some((a, b)) => ctx.int(Type::I64, a.wrapping_add(b).into()).into(),
            None => self.cursor.binary(BinOp::Add, sum, product),
        }
    }

    /// The loop may never use a value that the test does, and a branch on poison is undefined.
    fn frozen(&mut self, value: Value) -> Value {
        if memopt_ir::facts::is_well_defined(self.cursor.ctx, self.cursor.func, value) {
            return value;
        }
        let cursor = &mut self.cursor;
        *self.frozen.entry(value).or_insert_with(|| cursor.inst(Op::Freeze, cursor.type_of(value), &[value]).into())
    }

    /// What a steady value or a counter is when the loop starts.
    fn first(&mut self, value: Value) -> Value {
        let func = &*self.cursor.func;
        let Some(inst) = value.as_inst().filter(|_| !self.it.is_invariant(func, value)) else { return value };
        if let Some(&known) = self.firsts.get(&value) {
            return known;
        } else if matches!(func.op(inst), Op::Phi) {
            let start = func.incoming_from(inst, self.it.preheader).expect("a counter has a start");
            return self.frozen(start);
        }
        let operands: Vec<Value> =
            func.operands(inst).to_vec().into_iter().map(|operand| self.first(operand)).collect();
        let (op, ty) = (self.cursor.func.op(inst), self.cursor.func.inst_type(inst));
        // The copy has none of the flags and tags, which hold only where the instruction runs.
        let copy = self.cursor.inst(op, ty, &operands).into();
        *self.firsts.entry(value).or_insert(copy)
    }
}
