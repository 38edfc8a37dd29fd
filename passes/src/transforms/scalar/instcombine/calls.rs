//! Calls of intrinsics whose result or effect can be had more simply.
//!
//! ```llvm
//! ; before                                                          ; after
//! %pair = call { i64, i1 } @llvm.uadd.with.overflow(i64 %x, i64 1)  %sum = add i64 %x, 1
//! %sum = extractvalue { i64, i1 } %pair, 0
//! call void @llvm.memcpy(ptr %p, ptr %q, i64 0, i1 false)
//! ```

use memopt_ir::{BinOp, Const, Flags, Inst, IntPred, Intrinsic, MemSource, Op, Type, Value, fold};

use super::Combiner;
use super::algebra::Shape;

impl Combiner<'_> {
    /// For a call without a result, any value but the call itself says that the call is to be erased.
    pub(super) fn fold_call(&mut self, inst: Inst) -> Option<Value> {
        let ctx = self.ctx;
        match self.func.op(inst) {
            Op::ExtractValue(path) => {
                return self.fold_overflow(self.func.operand(inst, 0).as_inst()?, ctx.indices(path)[0]);
            }
            Op::ICmp(relation) => return self.fold_three_way(inst, relation),
            Op::Call(_) => {}
            _ => return None,
        }
        if let Some(transfer) = self.func.as_mem_intrinsic(ctx, inst) {
            let is_idle = ctx.is_zero(transfer.length) || transfer.source == MemSource::Pointer(transfer.dest);
            return (is_idle && !transfer.volatile).then_some(Const::TRUE.into());
        }
        let call = self.func.as_call(ctx, inst).filter(|call| call.sig.tail != Some(memopt_ir::TailKind::MustTail))?;
        if call.intrinsic == Some(Intrinsic::LifetimeStart) {
            // A slot that only markers name is never touched.
            let is_marker = |user| self.func.is_lifetime_marker(ctx, user);
            let markers: Vec<Inst> =
                self.func.users(call.args[0]).map_while(|user| is_marker(user).then_some(user)).take(64).collect();
            if markers.is_empty() || self.func.users(call.args[0]).nth(markers.len()).is_some() {
                return None;
            }
            markers.into_iter().filter(|&marker| marker != inst).for_each(|marker| self.erase(marker));
            return Some(Const::TRUE.into());
        }
        call.intrinsic.is_none().then(|| self.fold_library_call(inst))?
    }

    /// One member of the result of `llvm.*.with.overflow`, if it cannot overflow or the other member is unused.
    fn fold_overflow(&mut self, call: Inst, member: u32) -> Option<Value> {
        let (op, flag) = match self.func.intrinsic(self.ctx, call)? {
            Intrinsic::UAddWithOverflow => (BinOp::Add, Flags::NUW),
            Intrinsic::SAddWithOverflow => (BinOp::Add, Flags::NSW),
            Intrinsic::USubWithOverflow => (BinOp::Sub, Flags::NUW),
            Intrinsic::SSubWithOverflow => (BinOp::Sub, Flags::NSW),
            Intrinsic::UMulWithOverflow => (BinOp::Mul, Flags::NUW),
            Intrinsic::SMulWithOverflow => (BinOp::Mul, Flags::NSW),
            _ => return None,
        };
        let (left, right) = (self.func.operand(call, 1), self.func.operand(call, 2));
        let bits = self.width(left)?;
        let is_safe = self.known(left, bits).no_wrap_flags(op, self.known(right, bits)).contains(flag);
        let is_only_use = self.func.single_user(call).is_some();
        match member {
            0 if is_safe || is_only_use => Some(self.emit(Shape::Binary(op), Flags::NONE, bits, &[left, right])),
            1 if is_safe => Some(Const::FALSE.into()),
            1 if is_only_use && (op, flag) == (BinOp::Sub, Flags::NUW) => {
                Some(self.emit(Shape::Compare(IntPred::Ult), Flags::NONE, 1, &[left, right]))
            }
            _ => None,
        }
    }

    /// A test of the result of `llvm.ucmp` or `llvm.scmp` is one comparison of its operands.
    fn fold_three_way(&mut self, test: Inst, relation: IntPred) -> Option<Value> {
        use IntPred::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let (ctx, call, bound) = (self.ctx, self.func.operand(test, 0).as_inst()?, self.func.operand(test, 1));
        let [less, at_most, at_least, greater] = match self.func.intrinsic(ctx, call)? {
            Intrinsic::UCmp => [Ult, Ule, Uge, Ugt],
            Intrinsic::SCmp => [Slt, Sle, Sge, Sgt],
            _ => return None,
        };
        self.width(call.into())?;
        let holds_for = |order| {
            let order = ctx.int(self.func.inst_type(call), order).into();
            Some(ctx.as_u64(fold::simplify_icmp(ctx, self.func, relation, Type::I1, order, bound)?)? == 1)
        };
        let direct = match (holds_for(-1)?, holds_for(0)?, holds_for(1)?) {
            (true, false, false) => less,
            (true, true, false) => at_most,
            (false, true, false) => Eq,
            (true, false, true) => Ne,
            (false, true, true) => at_least,
            (false, false, true) => greater,
            _ => return None,
        };
        let operands = [self.func.operand(call, 1), self.func.operand(call, 2)];
        Some(self.emit(Shape::Compare(direct), Flags::NONE, 1, &operands))
    }
}
