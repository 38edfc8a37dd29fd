//! `indvars`: widens a counter that is extended in each iteration, and computes a counter's last value without the loop.
//!
//! ```llvm
//! ; before                                       ; after
//! %i = phi i32 [ 0, %entry ], [ %next, %loop ]   %i.wide = phi i64 [ 0, %entry ], [ %next.wide, %loop ]
//! %index = sext i32 %i to i64                    ; %index is %i.wide
//! %next = add nsw i32 %i, 1                      %next.wide = add nsw i64 %i.wide, 1
//! ```
//!
//! Widening is right because of the flag: where the narrow counter would have wrapped, it was poison. Last values are
//! computed only for a loop that does nothing else, so that `loop-deletion` can then remove it.
//!
//! A pointer that steps from the start of an array to an offset from that start becomes a counter of bytes. Its range then
//! bounds the loop's accesses, and the loop no longer looks at the array's address.
//!
//! Cost: the uses of each counter.

use memopt_ir::{
    BinOp, CastOp, Context, Cursor, Flags, Function, Gep, Inst, IntPred, Op, Type, Value, constant_gep_offset,
};
use memopt_memssa::Effects;

use crate::analysis::counted_loop::{Counter, SimpleLoop};
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::loop_form::simplify_loops;
use crate::{PassInfo, Unit};

statistics!("indvars" {
    WIDENED "counters widened",
    INDEXED "pointers that count to an offset from their start made indices",
    LAST_VALUES "last values of counters computed before their loop",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("indvars", "Widens loop counters, and computes their last values", Action::Function(run))
};

/// Each loop lists its blocks, so a nest of larger ones would take quadratic time.
const MAX_BLOCKS: usize = 200;

fn run(unit: &mut Unit) {
    simplify_loops(unit);
    let (ctx, facts, flow) = (unit.ctx, unit.facts, unit.flow());
    for it in SimpleLoop::all(unit.func(), &flow, MAX_BLOCKS) {
        let (func, report) = unit.edit_freely();
        if let Some(walk) = Walk::find(ctx, func, &it) {
            report.passed(&INDEXED, walk.counter.phi);
            walk.apply(ctx, func, &it);
        }
        if let Some(counters) = find_last_values(Effects { ctx, func, facts }, &it) {
            counters.iter().for_each(|counter| report.passed(&LAST_VALUES, counter.phi));
            replace_last_values(ctx, func, &it, &counters);
        }
        for phi in func.phis(it.header).collect::<Vec<_>>() {
            if let Some(counter) = it.counter(ctx, func, phi)
                && let Some(widening) = Widening::find(ctx, func, counter)
            {
                report.passed(&WIDENED, phi);
                widening.apply(ctx, func, &it, counter);
            }
        }
    }
}

/// The counters that code after the loop uses, if the loop has no other purpose.
fn find_last_values(effects: Effects, it: &SimpleLoop) -> Option<Vec<Counter>> {
    let Effects { ctx, func, .. } = effects;
    it.exit_test(ctx, func)
        .filter(|test| it.is_innermost && test.is_countable(ctx, func) && it.exits_only_at_latch(func))?;
    let is_used = |inst| it.is_used_outside(func, inst);
    let counters: Vec<Counter> = func
        .phis(it.header)
        .filter_map(|phi| it.counter(ctx, func, phi))
        .filter(|it| is_used(it.phi) || is_used(it.next))
        .collect();
    let is_idle = |inst| {
        !effects.behavior(inst).has_side_effects()
            && (!is_used(inst) || counters.iter().any(|it| [it.phi, it.next].contains(&inst)))
    };
    (!counters.is_empty() && it.insts(func).all(is_idle)).then_some(counters)
}

fn replace_last_values(ctx: &Context, func: &mut Function, it: &SimpleLoop, counters: &[Counter]) {
    let (test, jump) = (it.exit_test(ctx, func).expect("the loop is countable"), func.terminator(it.preheader));
    let mut cursor = Cursor::before(ctx, func, jump);
    let back_edges = test.build_back_edges(&mut cursor);
    for counter in counters {
        let last = counter.build_value_after(&mut cursor, back_edges);
        let next = Counter { start: last, ..*counter }.build_value_after(&mut cursor, ctx.uint(Type::I64, 1).into());
        for (inst, value) in [(counter.phi, last), (counter.next, next)] {
            let func = &mut *cursor.func;
            for slot in func.uses(inst).filter(|&slot| !it.contains(func.block_of(func.user(slot)))).collect::<Vec<_>>()
            {
                func.set_use(slot, value);
            }
        }
    }
}

/// A pointer that the latch compares with an offset from the same base as its start has.
struct Walk {
    counter: Counter,
    test: Inst,
    /// The bound's distance from the start: a constant, and perhaps an index with its scale.
    distance: (i64, Option<(Value, u64)>),
}

impl Walk {
    fn find(ctx: &Context, func: &Function, it: &SimpleLoop) -> Option<Self> {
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

    fn apply(self, ctx: &Context, func: &mut Function, it: &SimpleLoop) {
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

#[derive(Clone, Copy)]
struct Widening {
    extension: CastOp,
    /// The flag under which arithmetic commutes with the extension.
    flag: Flags,
    ty: Type,
}

impl Widening {
    fn find(ctx: &Context, func: &Function, counter: Counter) -> Option<Self> {
        ctx.int_bits(func.inst_type(counter.phi)).filter(|&bits| bits > 1)?;
        let ty = ctx.int_type(ctx.index_bits(Type::PTR));
        let kinds = [(CastOp::SExt, Flags::NSW), (CastOp::ZExt, Flags::NUW)].map(|(extension, flag)| Self {
            extension,
            flag,
            ty,
        });
        kinds
            .into_iter()
            .filter(|it| {
                func.flags(counter.next).contains(it.flag)
                    && ctx.data_layout().is_legal_integer(ctx.index_bits(Type::PTR))
            })
            .find(|it| {
                let pays = |user| it.is_extension(func, user) || it.is_extended_arithmetic(func, user);
                func.users(counter.phi).chain(func.users(counter.next)).any(pays)
            })
    }

    /// Whether `inst` extends its operand as the wide counter is extended.
    fn is_extension(self, func: &Function, inst: Inst) -> bool {
        let is_either = func.op(inst) == Op::Cast(CastOp::ZExt) && func.flags(inst).contains(Flags::NNEG);
        func.inst_type(inst) == self.ty && (is_either || func.op(inst) == Op::Cast(self.extension))
    }

    fn is_extended_arithmetic(self, func: &Function, inst: Inst) -> bool {
        matches!(func.op(inst), Op::Binary(BinOp::Add | BinOp::Sub | BinOp::Mul))
            && func.flags(inst).contains(self.flag)
            && func.users(inst).any(|user| self.is_extension(func, user))
    }

    fn apply(self, ctx: &Context, func: &mut Function, it: &SimpleLoop, counter: Counter) {
        let (jump, wide) = (func.terminator(it.preheader), func.create_phi(it.header, self.ty));
        func.derive_name(wide, counter.phi, ".wide");
        let start = Cursor::before(ctx, func, jump).cast(self.extension, counter.start, self.ty);
        let next = self.widen_user(ctx, func, it, counter.next, (counter.phi, wide.into()));
        func.add_incoming(wide, start, it.preheader);
        func.add_incoming(wide, next, it.latch);
        // The step goes first, so that it is no longer among the users of the phi.
        for (narrow, wide) in [(counter.next, next), (counter.phi, wide.into())] {
            let mut users: Vec<Inst> = func.users(narrow).collect();
            users.sort_unstable();
            users.dedup();
            for user in users {
                if func.is_live(user) {
                    self.replace_user(ctx, func, it, user, (narrow, wide));
                }
            }
            self.replace(ctx, func, narrow, wide);
        }
    }

    fn replace_user(self, ctx: &Context, func: &mut Function, it: &SimpleLoop, user: Inst, pair: (Inst, Value)) {
        let is_comparison = |relation: IntPred| {
            let is_cheap =
                func.operands(user).iter().all(|&operand| operand == pair.0.into() || it.is_invariant(func, operand));
            is_cheap && it.contains(func.block_of(user)) && (self.extension == CastOp::SExt || !relation.is_signed())
        };
        if matches!(func.op(user), Op::ICmp(relation) if is_comparison(relation)) {
            let wide = self.widen_user(ctx, func, it, user, pair);
            func.replace_and_erase(user, wide);
        } else if self.is_extended_arithmetic(func, user) {
            let wide = self.widen_user(ctx, func, it, user, pair);
            for extension in func.users(user).filter(|&it| self.is_extension(func, it)).collect::<Vec<_>>() {
                func.replace_and_erase(extension, wide);
            }
        }
    }

    /// The wide form of `user`, given that of one of its operands.
    fn widen_user(
        self,
        ctx: &Context,
        func: &mut Function,
        it: &SimpleLoop,
        user: Inst,
        (narrow, wide): (Inst, Value),
    ) -> Value {
        let operands = [0, 1].map(|position| match func.operand(user, position) {
            operand if operand == narrow.into() => wide,
            operand
                if let Some(constant) =
                    operand.as_const().and_then(|it| memopt_ir::fold::cast(ctx, self.extension, it, self.ty)) =>
            {
                constant.into()
            }
            operand => {
                let is_hoisted = it.is_invariant(func, operand) && it.contains(func.block_of(user));
                let place = if is_hoisted { func.terminator(it.preheader) } else { user };
                Cursor::before(ctx, func, place).cast(self.extension, operand, self.ty)
            }
        });
        let (op, flags) = (func.op(user), func.flags(user) & self.flag);
        let new =
            Cursor::before(ctx, func, user).inst(op, if let Op::ICmp(_) = op { Type::I1 } else { self.ty }, &operands);
        func.set_flags(new, flags);
        func.derive_name(new, user, ".wide");
        new.into()
    }

    /// Puts `wide` in the place of the extensions of `narrow`, and its low bits in the place of `narrow` itself.
    fn replace(self, ctx: &Context, func: &mut Function, narrow: Inst, wide: Value) {
        for extension in func.users(narrow).filter(|&user| self.is_extension(func, user)).collect::<Vec<_>>() {
            func.replace_and_erase(extension, wide);
        }
        let ty = func.inst_type(narrow);
        let low = Cursor::after(ctx, func, narrow).inst(Op::Cast(CastOp::Trunc), ty, &[wide]);
        func.set_flags(low, self.flag);
        func.replace_and_erase(narrow, low);
    }
}
