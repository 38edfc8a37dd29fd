//! Both exception models: landing pads, and the funclets of Windows and WebAssembly.

use super::Check;
use super::body::BodyChecker;
use crate::{Block, Inst, Op, Type, Value};

impl BodyChecker<'_> {
    /// Checks a pad, or an instruction that leaves one.
    #[doc(hidden)]
    pub fn exception_instruction(&mut self, inst: Inst, op: Op, types: &[Type]) -> Check {
        let (ctx, func) = (self.ctx, self.func);
        let has_personality = ctx.global(func.global()).function().is_some_and(|decl| decl.personality.is_some());
        ensure!(has_personality, "'{}' needs its function to have a personality", op.keyword());
        if op.is_pad() {
            self.edges_into_pad(inst, op)?;
        }
        let operands = func.operands(inst);
        let first = operands.first().and_then(|&first| func.def(first)).map(|def| def.1);
        let has_parent = matches!(first, Some(Op::CatchPad | Op::CleanupPad))
            || operands.first().is_some_and(|&first| ctx.is_zero(first));
        match (op, operands) {
            (Op::LandingPad { cleanup }, clauses) => {
                ensure!(cleanup || !clauses.is_empty(), "a 'landingpad' needs a clause, or 'cleanup'");
                let is_clause = |(clause, &ty): (&Value, &Type)| {
                    clause.is_const() && (ctx.is_pointer(ty) || ctx.is_aggregate(ty) && ctx.struct_body(ty).is_none())
                };
                ensure!(clauses.iter().zip(types).all(is_clause), "a clause is a constant pointer or array");
                self.same_exception_type(func.inst_type(inst))?;
            }
            (Op::Resume, [_]) => self.same_exception_type(types[0])?,
            (Op::CatchPad, _) => {
                ensure!(matches!(first, Some(Op::CatchSwitch { .. })), "a 'catchpad' is within a 'catchswitch'")
            }
            (Op::CleanupPad, _) => ensure!(has_parent, "a 'cleanuppad' is within 'none' or another pad"),
            (Op::CatchSwitch { unwinds_to_caller }, [_, targets @ ..]) => {
                ensure!(has_parent, "a 'catchswitch' is within 'none' or another pad");
                let (handlers, unwind) =
                    targets.split_at(targets.len().saturating_sub(usize::from(!unwinds_to_caller)));
                ensure!(!handlers.is_empty(), "a 'catchswitch' needs a handler");
                ensure!(
                    handlers.iter().all(|&handler| self.pad_of(handler) == Some(Op::CatchPad)),
                    "a handler starts with 'catchpad'"
                );
                self.funclet_unwind(unwind)?;
            }
            (Op::CatchRet, [_, _]) => ensure!(first == Some(Op::CatchPad), "'catchret' leaves a 'catchpad'"),
            (Op::CleanupRet, [_, unwind @ ..]) => {
                ensure!(first == Some(Op::CleanupPad), "'cleanupret' leaves a 'cleanuppad'");
                self.funclet_unwind(unwind)?;
            }
            _ => return Err("these are not the operands that this instruction takes".into()),
        }
        Ok(())
    }

    /// The pad that `target` starts with, if it is a block that does.
    pub fn pad_of(&self, target: Value) -> Option<Op> {
        Some(self.func.op(self.func.first_non_phi(target.as_block()?))).filter(|op| op.is_pad())
    }

    fn funclet_unwind(&self, unwind: &[Value]) -> Check {
        let is_funclet = |&target: &Value| matches!(self.pad_of(target), Some(Op::CatchSwitch { .. } | Op::CleanupPad));
        ensure!(unwind.iter().all(is_funclet), "this must unwind to a 'catchswitch' or a 'cleanuppad'");
        Ok(())
    }

    fn same_exception_type(&mut self, ty: Type) -> Check {
        ensure!(
            *self.exception_type.get_or_insert(ty) == ty,
            "every 'landingpad' and 'resume' of a function has one type"
        );
        Ok(())
    }

    /// Nothing but unwinding may enter a pad.
    fn edges_into_pad(&self, pad: Inst, op: Op) -> Check {
        let func = self.func;
        let block: Block = func.block_of(pad);
        ensure!(block != func.entry(), "the entry block cannot start with a pad");
        for edge in func.uses(block) {
            let source = func.user(edge);
            let is_last = func.use_position(edge) + 1 == func.operands(source).len();
            let is_allowed = match (op, func.op(source)) {
                (Op::CatchPad, _) => func.operands(pad).first() == Some(&source.into()),
                (_, Op::Invoke(_)) => is_last,
                (Op::LandingPad { .. }, _) => false,
                (_, Op::CleanupRet | Op::CatchSwitch { unwinds_to_caller: false }) => is_last && source != pad,
                _ => false,
            };
            ensure!(is_allowed, "a block that starts with '{}' can be entered only by unwinding to it", op.keyword());
        }
        Ok(())
    }
}
