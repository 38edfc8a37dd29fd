//! A pointer that steps from the start of an array to an offset from that start becomes a counter of bytes. Its range then
//! bounds the loop's accesses, and the loop no longer looks at the array's address.

use memopt_ir::{BinOp, Context, Cursor, Flags, Function, Gep, Inst, Op, Type, Value, constant_gep_offset};

use crate::analysis::counted_loop::{Counter, SimpleLoop};

/// A pointer that the latch compares with an offset from the same base as its start has.
pub(super) struct Walk {
    pub(super) counter: Counter,
    test: Inst,
    /// The bound's distance from the start: a constant, and perhaps an index with its scale.
    distance: (i64, Option<(Value, u64)>),
}

impl Walk {
    pub(super) fn find(ctx: &Context, func: &Function, it: &SimpleLoop) -> Option<Self> {
        let exit = it
            .exit_test(ctx, func)
            .filter(|exit| func.inst_type(exit.counter.phi) == Type::PTR && exit.is_countable(ctx, func))?;
        let (counter, test) = (exit.counter, func.operand(func.terminator(it.latch), 0).as_inst()?);
        let split = |pointer| constant_gep_offset(ctx, func, pointer).unwrap_or((pointer, 0));
        let ((base, first), (other, last)) = (split(counter.start), split(exit.bound));
        let distance = match Gep::of(ctx, func, exit.bound) {
            _ if base == other => (last.checked_sub(first)?, None),
            _ if other == counter.start => (last, None),
            // With a length that varies, it pays only for an object of this function, which may then go.
            Some(Gep { element, operands, .. }) if operands.len() == 2 && operands[0] == counter.start => {
                let is_word = func.type_of(ctx, operands[1]) == Type::I64;
                let is_own = func.def(base).is_some_and(|(_, op)| matches!(op, Op::Alloca { .. } | Op::Call(_)));
                (0, Some((operands[1], ctx.alloc_bytes(element).filter(|_| is_word && is_own)?)))
            }
            _ => return None,
        };
        let stores = it.insts(func).any(|inst| func.as_store(inst).is_some());
        (stores && ctx.index_bits(Type::PTR) == 64 && it.contains(func.block_of(test))).then_some(Self {
            counter,
            test,
            distance,
        })
    }

    pub(super) fn apply(self, ctx: &Context, func: &mut Function, it: &SimpleLoop) {
        let (Counter { phi, next, start, step }, number) =
            (self.counter, |value: i64| Value::from(ctx.int(Type::I64, value.into())));
        let (jump, offset) = (func.terminator(it.preheader), func.create_phi(it.header, Type::I64));
        func.derive_name(offset, phi, ".offset");
        let bound = match self.distance {
            (_, Some((index, scale))) => {
                Cursor::before(ctx, func, jump).binary(BinOp::Mul, index, number(scale as i64))
            }
            (bytes, None) => number(bytes),
        };
        let further = Cursor::before(ctx, func, next).binary(BinOp::Add, offset.into(), number(step));
        func.add_incoming(offset, number(0), it.preheader);
        func.add_incoming(offset, further, it.latch);
        for position in 0..2 {
            let counterpart = match func.operand(self.test, position) {
                operand if operand == phi.into() => offset.into(),
                operand if operand == next.into() => further,
                _ => bound,
            };
            func.set_operand(self.test, position, counterpart);
        }
        func.set_flags(self.test, Flags::NONE);
        // Every step was `inbounds`, so their sum is.
        let first = func.first_insertion_point(it.header).expect("a loop with a preheader starts with no pad");
        let pointer = Cursor::before(ctx, func, first).gep(Type::I8, start, &[offset.into()], Flags::INBOUNDS);
        func.replace_and_erase(phi, pointer);
    }
}
