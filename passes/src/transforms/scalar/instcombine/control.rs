//! The conditions of branches and switches, and instructions that only one successor needs.
//!
//! ```llvm
//! ; before                                       ; after
//! %not = xor i1 %c, true                         br i1 %c, label %b, label %a
//! %sum = add i32 %x, %y                        a:
//! br i1 %not, label %a, label %b                 %sum = add i32 %x, %y
//! a:                                             ret i32 %sum
//!   ret i32 %sum
//! ```

use memopt_ir::{BinOp, CastOp, Inst, Int, IntPred, Op, Position, Value};

use super::{Combiner, SUNK};
use crate::utils::weights::swap_arms;

/// How many instructions a load may pass on its way to the end of its block.
const MAX_PASSED: usize = 24;
/// How many uses are looked at.
const MAX_USES: usize = 8;

impl Combiner<'_> {
    pub(super) fn simplify_condition(&mut self, terminator: Inst) -> Option<Value> {
        let (ctx, condition) = (self.ctx, *self.func.operands(terminator).first()?);
        match (self.func.op(terminator), self.func.def(condition)?) {
            (Op::CondBr, _) if let Some(inverse) = self.negated(condition) => {
                self.set_operand(terminator, 0, inverse);
                swap_arms(ctx, self.func, terminator);
            }
            // One of each two opposite comparisons is used for both, so that equal tests look equal.
            (
                Op::CondBr,
                (test, Op::ICmp(relation @ (IntPred::Ne | IntPred::Ule | IntPred::Uge | IntPred::Sle | IntPred::Sge))),
            ) if self.func.single_user(test).is_some() => {
                let operands = [self.func.operand(test, 0), self.func.operand(test, 1)];
                let inverse =
                    memopt_ir::Cursor::before(ctx, self.func, test).icmp(relation.inverse(), operands[0], operands[1]);
                self.func.derive_name(inverse, test, "");
                self.set_operand(terminator, 0, inverse);
                swap_arms(ctx, self.func, terminator);
            }
            (Op::Switch, (inner, op)) => self.switch_on_operand(terminator, inner, op)?,
            _ => return None,
        }
        Some(terminator.into())
    }

    /// Switches on `x` and not on `x + C` or a widened `x`.
    fn switch_on_operand(&mut self, switch: Inst, inner: Inst, op: Op) -> Option<()> {
        let (ctx, source) = (self.ctx, *self.func.operands(inner).first()?);
        let (ty, bits) = (self.func.type_of(ctx, source), self.width(source)?);
        let undo = |case: Int| match op {
            Op::Binary(BinOp::Add) => {
                Some(case.unsigned().wrapping_sub(ctx.as_int(self.func.operand(inner, 1))?.unsigned()))
            }
            Op::Cast(CastOp::ZExt) if self.is_legal(bits) => (case.unsigned() >> bits == 0).then_some(case.unsigned()),
            Op::Cast(CastOp::SExt) if self.is_legal(bits) => {
                (Int::new(case.unsigned(), bits).signed() == case.signed()).then_some(case.unsigned())
            }
            _ => None,
        };
        let cases = self.func.operands(switch)[2..].iter().step_by(2);
        let cases: Vec<u128> =
            cases.map(|&case| undo(ctx.as_int(case)?)).collect::<Option<_>>().filter(|it: &Vec<_>| !it.is_empty())?;
        for (place, case) in cases.into_iter().enumerate() {
            self.func.set_operand(switch, 2 + 2 * place, ctx.uint(ty, case).into());
        }
        self.set_operand(switch, 0, source);
        Some(())
    }

    /// Moves `inst` into the successor that has all its uses, if only its block leads there.
    pub(super) fn sink(&mut self, inst: Inst) {
        let func = &*self.func;
        let is_load = matches!(func.op(inst), Op::Load(access) if access.is_simple());
        if !func.is_live(inst) || !is_load && !func.op(inst).is_arithmetic() {
            return;
        }
        let (block, mut blocks) = (func.block_of(inst), func.uses(inst).map(|slot| func.use_block(slot)));
        let Some(target) = blocks.next().filter(|&target| target != block) else { return };
        if !blocks.by_ref().take(MAX_USES).all(|other| other == target) || blocks.next().is_some() {
            return;
        }
        if func.single_predecessor(target) != Some(block)
            || !matches!(func.op(func.terminator(block)), Op::CondBr | Op::Switch)
        {
            return;
        }
        // A load passes nothing that writes or synchronizes, so it has no obstacle to ask about.
        let mut passed = std::iter::successors(func.next_inst(inst), |&next| func.next_inst(next));
        let is_inert =
            |other| !self.effects().behavior(other).has_side_effects() && func.op(other).call_sig().is_none();
        if is_load && !(passed.by_ref().take(MAX_PASSED).all(is_inert) && passed.next().is_none()) {
            return;
        }
        drop(blocks);
        let place = func.first_non_phi(target);
        self.func.move_to(inst, Position::Before(place));
        self.report.count(&SUNK);
    }
}
