//! Gives a function one exit, for code that has to run before it returns.

use crate::ssa::remove_redundant_phis;
use crate::{Context, Cursor, Function, Inst, Op, Position, TailKind, Type, Value};

impl<'a> Cursor<'a> {
    /// A cursor just before the function's `ret`. If it has several, they first become jumps to a single one.
    ///
    /// `None` if the function never returns, or returns through a `musttail` call, which nothing may follow.
    pub fn at_exit(ctx: &'a Context, func: &'a mut Function) -> Option<Self> {
        let is_forced_tail =
            |inst| func.op(inst).call_sig().is_some_and(|sig| ctx.call_sig(sig).tail == Some(TailKind::MustTail));
        if func.all_insts().any(is_forced_tail) {
            return None;
        }
        let returns: Vec<Inst> = func.all_insts().filter(|&inst| func.op(inst) == Op::Ret).collect();
        let &last = returns.last()?;
        if returns.len() == 1 {
            return Some(Self::before(ctx, func, last));
        }
        let exit = func.create_block();
        func.append_block(exit);
        func.set_name(exit, b"exit");
        let result = func.operands(last).first().map(|&value| func.type_of(ctx, value));
        let phi = result.map(|ty| func.create_phi(exit, ty));
        let mut cursor = Cursor { ctx, location: func.location(last), func, position: Position::End(exit) };
        let only = cursor.inst(Op::Ret, Type::VOID, phi.map(Value::from).as_slice());
        for ret in returns {
            if let Some(phi) = phi {
                func.add_incoming(phi, func.operand(ret, 0), func.block_of(ret));
            }
            let jump = Cursor::before(ctx, func, ret).jump(exit);
            func.move_records(ret, jump);
            func.erase(ret);
        }
        phi.into_iter().for_each(|phi| remove_redundant_phis(func, &[phi]));
        Some(Self::before(ctx, func, only))
    }
}
