//! Removes what cannot run, or cannot matter: code after a call that never returns, edges that lead only to
//! `unreachable`, and landing pads that nothing unwinds to or that do nothing.
//!
//! ```llvm
//! ; before                                              ; after
//! br i1 %c, label %never, label %go                     br label %go
//! invoke void @f() nounwind to label %ok unwind ...     call void @f()
//! never: unreachable                                    br label %ok
//! ```

use memopt_ir::{
    AttrKind, Block, Const, Context, Cursor, Function, Inst, Intrinsic, MdKind, Op, TailKind, Type, Value,
};
use memopt_memssa::{Effects, ModuleFacts};

use super::switches::Cases;
use crate::utils::edges::{jump_to, remove_edge, set_terminator};

/// How many blocks a landing pad that does nothing may have.
const MAX_PAD_BLOCKS: usize = 3;

pub(super) fn drop_edges(ctx: &Context, facts: &ModuleFacts, func: &mut Function, block: Block) -> bool {
    drop_dead_edges(ctx, func, block) || drop_unwind_edge(ctx, facts, func, block)
}

pub(super) fn cut_after_last_call(ctx: &Context, func: &mut Function, block: Block) -> bool {
    let is_last = |&inst: &Inst| {
        let (Op::Call(_), Some(call)) = (func.op(inst), func.as_call(ctx, inst)) else { return false };
        call.has(AttrKind::NoReturn) && call.sig.tail != Some(TailKind::MustTail)
            || call.intrinsic == Some(Intrinsic::Assume) && call.args[0] == Const::FALSE.into()
    };
    let Some(call) = func.insts(block).find(is_last) else { return false };
    let next = func.next_inst(call).expect("a call is no terminator");
    // A token has no poison to stand in for it.
    if matches!(func.op(next), Op::Unreachable) || func.insts(block).any(|inst| func.inst_type(inst) == Type::TOKEN) {
        return false;
    }
    let end = set_terminator(ctx, func, block, Op::Unreachable, &[]);
    func.set_metadata(ctx, end, MdKind::LOOP, None);
    while let Some(dead) = func.previous_inst(end).filter(|&dead| dead != call) {
        func.replace_and_erase(dead, ctx.poison(func.inst_type(dead)));
    }
    true
}

/// Whether reaching `block` is undefined behaviour, before anything that could be seen.
pub(super) fn is_dead_end(ctx: &Context, func: &Function, block: Block) -> bool {
    let is_silent = |inst| {
        func.op(inst).is_arithmetic()
            || matches!(func.op(inst), Op::Phi | Op::Unreachable)
            || func.is_lifetime_marker(ctx, inst)
            || func.intrinsic(ctx, inst) == Some(Intrinsic::Assume)
    };
    matches!(func.op(func.terminator(block)), Op::Unreachable) && func.insts(block).all(is_silent)
}

fn drop_dead_edges(ctx: &Context, func: &mut Function, block: Block) -> bool {
    let terminator = func.terminator(block);
    match func.op(terminator) {
        Op::CondBr => {
            let targets = [1, 2].map(|position| func.operand(terminator, position).as_block().expect("it is a target"));
            let Some(dead) = targets.iter().position(|&target| is_dead_end(ctx, func, target)) else { return false };
            jump_to(ctx, func, block, targets[1 - dead]);
            true
        }
        // A default that cannot be reached stays, since it spares a jump table its range check.
        Op::Switch if func.successors(block).skip(1).any(|target| is_dead_end(ctx, func, target)) => {
            let mut cases = Cases::of(ctx, func, block).expect("it is a switch");
            cases.list.retain(|case| !is_dead_end(ctx, func, case.target));
            cases.install(ctx, func, block);
            true
        }
        _ => false,
    }
}

fn drop_unwind_edge(ctx: &Context, facts: &ModuleFacts, func: &mut Function, block: Block) -> bool {
    let invoke = func.terminator(block);
    let (Op::Invoke(sig), [operands @ .., normal, unwind]) = (func.op(invoke), func.operands(invoke)) else {
        return false;
    };
    let (normal, pad) = (normal.as_block(), unwind.as_block());
    let (normal, pad) = normal.zip(pad).expect("an invoke ends with its targets");
    // Other kinds of pad may catch hardware faults, which `nounwind` does not rule out.
    let cannot_unwind = func.as_call(ctx, invoke).is_some_and(|call| Effects { ctx, func, facts }.never_unwinds(&call));
    if !matches!(func.op(func.first_non_phi(pad)), Op::LandingPad { .. })
        || !cannot_unwind && !only_resumes(ctx, func, pad)
    {
        return false;
    }
    let (ty, attachments, operands) = (func.inst_type(invoke), func.attachments(invoke), operands.to_vec());
    let call = Cursor::before(ctx, func, invoke).inst(Op::Call(sig), ty, &operands);
    func.set_attachments(call, attachments);
    func.set_metadata(ctx, call, MdKind::PROF, None);
    func.derive_name(call, invoke, "");
    func.move_records(invoke, call);
    remove_edge(func, block, pad);
    Cursor::after(ctx, func, invoke).jump(normal);
    func.replace_and_erase(invoke, call);
    true
}

/// Whether `block` is a cleanup that passes its exception on, and does nothing else.
fn only_resumes(ctx: &Context, func: &Function, mut block: Block) -> bool {
    let pad = func.first_non_phi(block);
    if !func.operands(pad).is_empty() {
        return false;
    }
    let mut exception = Value::from(pad);
    for _ in 0..MAX_PAD_BLOCKS {
        let end = func.terminator(block);
        if !func.insts(block).all(|inst| {
            inst == pad || inst == end || matches!(func.op(inst), Op::Phi) || func.is_lifetime_marker(ctx, inst)
        }) {
            return false;
        }
        let (Op::Br, Some(next)) = (func.op(end), func.successors(block).next()) else {
            return func.op(end) == Op::Resume && func.operand(end, 0) == exception;
        };
        exception = func
            .phis(next)
            .find(|&phi| func.incoming_from(phi, block) == Some(exception))
            .map_or(exception, Value::from);
        block = next;
    }
    false
}
