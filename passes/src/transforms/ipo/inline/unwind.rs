//! Sends the exceptions of a body that was inlined at an `invoke` to that `invoke`'s landing pad.
//!
//! ```llvm
//! ; in the callee                      ; in the caller
//! call void @may_throw()               invoke void @may_throw() to label %next unwind label %outer
//! %e = landingpad { ptr, i32 } cleanup %e = landingpad { ptr, i32 } cleanup catch ptr @outer_type
//! resume { ptr, i32 } %e               br label %outer.body
//! ```
//!
//! The unwinder stops in a frame only for a clause that matches, and there is now one frame where there were two. So
//! each inner pad also lists the clauses of the outer one.

use memopt_ir::{AttrKind, Block, ConstKind, Context, Cursor, Function, Inst, Op, Value};
use rustc_hash::FxHashMap;

use crate::utils::copies::is_intrinsic_call;

/// `head` is the block of the `invoke`, and `pad` the one that it unwinds to.
pub(super) fn redirect(
    ctx: &Context,
    func: &mut Function,
    copies: &[Inst],
    head: Block,
    pad: Block,
    cannot_unwind: bool,
) {
    let outer = func.first_non_phi(pad);
    let from_head = |phi| (phi, func.incoming_from(phi, head).expect("a phi has a value for each edge"));
    let phis: Vec<(Inst, Value)> = func.phis(pad).map(from_head).collect();
    let mut resumes = Vec::new();
    for &inst in copies.iter().rev() {
        match func.op(inst) {
            Op::LandingPad { cleanup } => {
                let cleanup = cleanup || func.op(outer) == Op::LandingPad { cleanup: true };
                func.set_op(inst, Op::LandingPad { cleanup });
                for clause in func.operands(outer).to_vec() {
                    if !func.operands(inst).contains(&clause) {
                        func.push_operand(inst, clause);
                    }
                }
            }
            Op::Resume => resumes.push(inst),
            Op::Call(sig) if !cannot_unwind && may_unwind(ctx, func, inst) => {
                let block = func.block_of(inst);
                let next = func.split_block(func.next_inst(inst).expect("a call is no terminator"));
                func.erase(func.terminator(block));
                func.detach(inst);
                func.set_op(inst, Op::Invoke(sig));
                func.edit_call(ctx, inst, |sig| sig.tail = None);
                func.set_metadata(ctx, inst, memopt_ir::MdKind::PROF, None);
                func.push_operand(inst, next.into());
                func.push_operand(inst, pad.into());
                func.insert(inst, memopt_ir::Position::End(block));
                phis.iter().for_each(|&(phi, value)| func.add_incoming(phi, value, block));
            }
            _ => {}
        }
    }
    if resumes.is_empty() {
        return;
    }
    let body = func.split_block(func.next_inst(outer).expect("a landing pad is no terminator"));
    let mut merge = |original: Inst| {
        let phi = func.create_phi(body, func.inst_type(original));
        func.replace_uses(original, phi);
        func.add_incoming(phi, original.into(), pad);
        phi
    };
    let exception = merge(outer);
    let merged: Vec<(Inst, Value)> = phis.iter().map(|&(phi, value)| (merge(phi), value)).collect();
    let originals = phis.iter().map(|it| it.0).chain([outer]);
    let renamed: FxHashMap<Inst, Inst> = originals.zip(merged.iter().map(|it| it.0).chain([exception])).collect();
    for resume in resumes {
        let block = func.block_of(resume);
        func.add_incoming(exception, func.operand(resume, 0), block);
        for &(phi, value) in &merged {
            // In a loop, the value may be one of those that have just been given phis.
            let value = value.as_inst().and_then(|inst| renamed.get(&inst)).map_or(value, |&new| new.into());
            func.add_incoming(phi, value, block);
        }
        Cursor::after(ctx, func, resume).jump(body);
        func.erase(resume);
    }
}

fn may_unwind(ctx: &Context, func: &Function, inst: Inst) -> bool {
    let call = func.as_call(ctx, inst).expect("it is a call");
    match ctx.const_kind(call.callee) {
        Some(ConstKind::InlineAsm(asm)) => asm.unwind,
        _ => !call.has(AttrKind::NoUnwind),
    }
}

/// Whether `inst` calls an intrinsic that may throw, but that no `invoke` may call.
pub(super) fn throws_past_pads(ctx: &Context, func: &Function, inst: Inst) -> bool {
    const INVOKABLE: [&[u8]; 4] = [b"llvm.coro.resume", b"llvm.coro.destroy", b"llvm.wasm.throw", b"llvm.wasm.rethrow"];
    let is_invokable = |target| INVOKABLE.contains(&ctx.symbol(ctx.global(target).name));
    matches!(func.op(inst), Op::Call(_))
        && is_intrinsic_call(ctx, func, inst)
        && may_unwind(ctx, func, inst)
        && !ctx.as_global(func.operand(inst, 0)).is_some_and(is_invokable)
}
