//! A new block that is then cleared is allocated cleared. The allocator often knows that its pages hold zeros already.
//!
//! ```llvm
//! ; before                                        ; after
//! %p = call ptr @malloc(i64 %n)                   %p = call ptr @calloc(i64 1, i64 %n)
//! call void @llvm.memset(ptr %p, i8 0, i64 %n)
//! ```
//!
//! Nothing may write the block in between. A read there gives `undef`, for which zero may stand.

use memopt_ir::{Attr, AttrKind, Block, Inst, IntPred, MemSource, Op};
use memopt_memssa::{Clobber, Editor, InitialBytes, View};
use smallvec::SmallVec;

/// How many blocks may lie between the allocation and the memset.
const MAX_BLOCKS: usize = 32;
/// A block of fewer bytes is cleared by a few stores, while `calloc` takes a slower path than `malloc` does.
const MIN_BYTES: u64 = 128;

/// The allocation that can do the work of `write`.
pub(super) fn check(view: &View, write: Inst) -> Option<Inst> {
    let (ctx, func) = (view.ctx, view.func);
    let memset = func.as_mem_intrinsic(ctx, write).filter(|memset| !memset.volatile)?;
    let location = view.dest_location(memset).without_promises();
    let call = location.address.base.as_inst().filter(|&call| matches!(func.op(call), Op::Call(_)))?;
    let allocation = view.effects().allocation(call).filter(|it| it.initial == InitialBytes::Uninitialized)?;
    let (size, None) = allocation.size? else { return None };
    let clears_most = match (ctx.as_u64(memset.length), ctx.as_u64(size)) {
        (Some(length), Some(size)) => length >= MIN_BYTES && length >= size / 2,
        _ => memset.length == size,
    };
    let is_fit = matches!(memset.source, MemSource::Byte(byte) if ctx.is_zero(byte))
        && clears_most
        && view.clobber(write, &location) == Clobber::Def(call)
        && is_always_reached(view, call, func.block_of(write))
        && view.effects().has_zeroed_twin(call);
    is_fit.then_some(call)
}

/// Whether each path on which the allocation has succeeded, and that returns normally, goes through `goal`.
fn is_always_reached(view: &View, allocation: Inst, goal: Block) -> bool {
    let (ctx, func) = (view.ctx, view.func);
    let mut blocks: SmallVec<[Block; 8]> = smallvec::smallvec![func.block_of(allocation)];
    for next in 0..MAX_BLOCKS {
        let Some(&block) = blocks.get(next) else { return true };
        let end = func.terminator(block);
        let on_success = || {
            let (test, Op::ICmp(relation @ (IntPred::Eq | IntPred::Ne))) = func.def(*func.operands(end).first()?)?
            else {
                return None;
            };
            let is_null_test = func.operand(test, 0) == allocation.into() && ctx.is_zero(func.operand(test, 1));
            is_null_test.then(|| func.operand(end, if relation == IntPred::Eq { 2 } else { 1 }).as_block())?
        };
        let only = match func.op(end) {
            _ if block == goal => continue,
            Op::Ret => return false,
            Op::CondBr => on_success(),
            Op::Invoke(_) => func.successors(block).next(),
            _ => None,
        };
        for successor in func.successors(block).filter(|&to| only.is_none_or(|only| only == to)) {
            blocks.extend((!blocks.contains(&successor)).then_some(successor));
        }
    }
    false
}

pub(super) fn apply(editor: &mut Editor, memset: Inst, call: Inst) {
    let (ctx, twin) = (editor.ctx(), editor.view().effects().declare_zeroed_twin(call));
    let signature = ctx.global(twin).value_type;
    let params = &ctx.function_type(signature).expect("the twin is a function").params;
    editor.modify(call, |func| {
        func.set_operand(call, 0, ctx.global_address(twin).into());
        let takes_count = params.len() == func.operands(call).len();
        if takes_count {
            func.push_operand(call, func.operand(call, 1));
            func.set_operand(call, 1, ctx.uint(params[0], 1).into());
        }
        func.edit_call(ctx, call, |sig| (sig.signature, sig.arg_count) = (signature, params.len() as u32));
        func.edit_call_attrs(ctx, call, |list| {
            let holds = |attr: &Attr| !matches!(attr.kind(), None | Some(AttrKind::AllocKind | AttrKind::AllocSize));
            list.function = ctx.filter_attrs(list.function, holds);
            list.params.retain(|_| !takes_count);
        });
    });
    editor.erase_with_operands(memset);
}
