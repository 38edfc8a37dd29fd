//! Uses what is known of the operands: a result with one possible value is that constant, and a flag that cannot be
//! broken is added, for the table's rules and for the code generator.
//!
//! ```llvm
//! ; before                           ; after
//! %byte = zext i8 %b to i32          %byte = zext i8 %b to i32
//! %next = add i32 %byte, 1           %next = add nuw nsw i32 %byte, 1
//! %fits = icmp ult i32 %next, 300    ; %fits is true
//! ```

use memopt_ir::facts::Known;
use memopt_ir::{BinOp, CastOp, Flags, Inst, IntPred, Intrinsic, Op, Value};

use super::Combiner;
use super::algebra::Shape;
use crate::utils::flags::proven_flags;

impl Combiner<'_> {
    pub(super) fn apply_known_bits(&mut self, inst: Inst) -> Option<Value> {
        let (ctx, bits) = (self.ctx, self.width(inst.into())?);
        let known = Known::of_inst(ctx, self.func, inst, bits, &mut |value, bits| self.known(value, bits));
        if let Some(constant) = known.constant()
            && self.effects().is_removable(inst)
        {
            return Some(ctx.uint(self.func.inst_type(inst), constant.into()).into());
        }
        if known != Known::any(bits) {
            self.knowledge.push(known);
            self.knowledge_at[inst] = self.knowledge.len() as u32;
        }
        let flags = proven_flags(ctx, self.func, inst, &mut |value, bits| self.known(value, bits));
        self.func.set_flags(inst, self.func.flags(inst) | flags);
        match (self.func.op(inst), self.func.operands(inst)) {
            (Op::Binary(op @ (BinOp::And | BinOp::Or)), &[left, right]) => {
                let (a, b) = (self.known(left, bits), self.known(right, bits));
                let (kept, other) = if op == BinOp::And { (a, b) } else { (b, a) };
                (kept.possible_ones() & !other.ones == 0).then_some(left)
            }
            (Op::ICmp(relation), &[left, right]) => self.sharpen_comparison(relation, left, right),
            (Op::Cast(CastOp::ZExt), &[narrow]) => self.mask_in_place(narrow, bits),
            (Op::Call(_), &[_, left, right]) => {
                let relation = match self.func.intrinsic(ctx, inst)? {
                    Intrinsic::UMin => IntPred::Ule,
                    Intrinsic::UMax => IntPred::Uge,
                    Intrinsic::SMin => IntPred::Sle,
                    Intrinsic::SMax => IntPred::Sge,
                    _ => return None,
                };
                Some(if self.known(left, bits).compare(relation, self.known(right, bits))? { left } else { right })
            }
            _ => None,
        }
    }

    /// An ordering that only one value satisfies is an equality, and one of two non-negative numbers needs no sign.
    fn sharpen_comparison(&mut self, relation: IntPred, left: Value, right: Value) -> Option<Value> {
        if matches!(relation, IntPred::Eq | IntPred::Ne) {
            return None;
        }
        let bits = self.width(left)?;
        let (a, b) = (self.known(left, bits), self.known(right, bits));
        for (tested, equality) in [(relation, IntPred::Eq), (relation.inverse(), IntPred::Ne)] {
            if let Some(only) = b.constant().and_then(|_| a.given(tested, b)?.constant()) {
                let only = self.ctx.uint(self.ctx.int_type(bits), only.into()).into();
                return Some(self.emit(Shape::Compare(equality), Flags::NONE, 1, &[left, only]));
            }
        }
        let unsigned = match relation {
            _ if a.smin < 0 || b.smin < 0 => return None,
            IntPred::Slt => IntPred::Ult,
            IntPred::Sle => IntPred::Ule,
            IntPred::Sgt => IntPred::Ugt,
            IntPred::Sge => IntPred::Uge,
            _ => return None,
        };
        Some(self.emit(Shape::Compare(unsigned), Flags::NONE, 1, &[left, right]))
    }

    /// `zext (trunc x)` is `x` with a mask. The mask depends on a width, which a rule of the table cannot name.
    fn mask_in_place(&mut self, narrow: Value, bits: u32) -> Option<Value> {
        let (trunc, Op::Cast(CastOp::Trunc)) = self.func.def(narrow)? else { return None };
        let wide = self.func.operand(trunc, 0);
        if self.width(wide)? != bits || self.func.flags(trunc).contains(Flags::NUW) {
            return None;
        }
        let mask = self.ctx.uint(self.ctx.int_type(bits), (1 << self.width(narrow)?) - 1);
        Some(self.emit(Shape::Binary(BinOp::And), Flags::NONE, bits, &[wide, mask.into()]))
    }
}
