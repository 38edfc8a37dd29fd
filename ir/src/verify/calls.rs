//! Calls: their arguments, their bundles, `musttail`, and the intrinsics that have rules of their own.

use super::body::BodyChecker;
use super::{Check, attributes, globals, inline_asm};
use crate::{
    AttrKind, CallSig, CallSigData, CastOp, ConstKind, FunctionType, GlobalData, Inst, Intrinsic, Op, TailKind, Type,
    Value,
};

/// The bundles that a call may have only one of.
const SINGLE_BUNDLES: [&str; 10] = [
    "deopt",
    "funclet",
    "gc-transition",
    "gc-live",
    "cfguardtarget",
    "preallocated",
    "ptrauth",
    "kcfi",
    "convergencectrl",
    "clang.arc.attachedcall",
];

/// The attributes that change how an argument is passed.
const ABI_ATTRS: [AttrKind; 10] = {
    use AttrKind::*;
    [StructRet, ByVal, InAlloca, InReg, StackAlignment, SwiftSelf, SwiftAsync, SwiftError, Preallocated, ByRef]
};

impl BodyChecker<'_> {
    pub fn call(&mut self, inst: Inst, sig_index: CallSig, types: &[Type]) -> Check {
        let (ctx, func) = (self.ctx, self.func);
        let (sig, operands) = (ctx.call_sig(sig_index), func.operands(inst));
        let signature = ctx.function_type(sig.signature).ok_or("a call must have a function type")?;
        let value_count =
            1 + sig.arg_count as usize + sig.bundles.iter().map(|bundle| bundle.1 as usize).sum::<usize>();
        let (values, targets) = types.split_at_checked(value_count).ok_or("a call lacks operands")?;
        let args = &values[1..=sig.arg_count as usize];
        ensure!(ctx.is_pointer(types[0]), "the callee must be a pointer");
        ensure!(func.inst_type(inst) == signature.result, "the result is not of the type that the callee returns");
        let fits = if signature.variadic { args.starts_with(&signature.params) } else { *args == *signature.params };
        ensure!(fits, "the arguments do not match the callee's type");
        ensure!(
            !values.contains(&Type::LABEL) && targets.iter().all(|&ty| ty == Type::LABEL),
            "a block is no argument"
        );

        let callee = ctx.as_global(operands[0]).map(|global| ctx.global(global));
        // Variadic arguments may differ from call to call, and their attributes must suit them.
        let key = (sig_index, operands[0].as_const());
        if args.len() > signature.params.len() || !self.memo.calls.contains(&key) {
            self.call_description(sig, signature, operands[0], callee, args)?;
            self.memo.calls.insert(key);
        }
        let intrinsic = callee.filter(|data| ctx.symbol(data.name).starts_with(b"llvm."));
        match func.op(inst) {
            Op::Invoke(_) => {
                ensure!(
                    targets.len() == 2 && self.pad_of(operands[value_count + 1]).is_some(),
                    "an invoke must unwind to a pad"
                );
                ensure!(
                    intrinsic.and_then(GlobalData::function).is_none_or(|decl| decl.intrinsic.is_none()),
                    "this intrinsic cannot be invoked"
                );
            }
            Op::CallBr(_) => ensure!(!targets.is_empty(), "'callbr' needs a block to go on to"),
            _ => ensure!(targets.is_empty(), "a call has too many operands"),
        }
        match ctx.const_kind(operands[0]) {
            Some(ConstKind::InlineAsm(asm)) => {
                let labels = if let Op::CallBr(_) = func.op(inst) { targets.len() - 1 } else { 0 };
                inline_asm::check(ctx, asm, sig, signature, labels)?;
            }
            _ => ensure!(
                intrinsic.is_some() || !matches!(func.op(inst), Op::CallBr(_)),
                "'callbr' calls inline assembly"
            ),
        }
        if let Some(intrinsic) = intrinsic {
            self.intrinsic_arguments(inst, intrinsic, &operands[1..=args.len()])?;
        }
        if sig.tail == Some(TailKind::MustTail) {
            self.must_tail(inst, sig, signature, intrinsic.is_some())
        } else {
            Ok(())
        }
    }

    /// The rules that do not depend on the arguments' values.
    fn call_description(
        &self,
        sig: &CallSigData,
        signature: &FunctionType,
        callee: Value,
        global: Option<&GlobalData>,
        args: &[Type],
    ) -> Check {
        let ctx = self.ctx;
        let is_intrinsic = global.is_some_and(|data| ctx.symbol(data.name).starts_with(b"llvm."));
        let is_asm = matches!(ctx.const_kind(callee), Some(ConstKind::InlineAsm(_)));
        attributes::check_list(ctx, sig.attrs, signature.result, args)?;
        if is_intrinsic {
            ensure!(
                global.is_some_and(|data| data.value_type == sig.signature),
                "an intrinsic is called with another type than its own"
            );
            ensure!(
                global.is_none_or(|data| !globals::is_left_by_upgrade(ctx.symbol(data.name))),
                "this intrinsic cannot have this type"
            );
        } else {
            attributes::check_ordinary(ctx, sig.attrs, signature, is_asm)?;
            let is_speculatable = |list| ctx.attrs(ctx.attr_list(list).function).has(AttrKind::Speculatable);
            let is_declared_so = global.and_then(GlobalData::function).is_some_and(|decl| is_speculatable(decl.attrs));
            ensure!(is_declared_so || !is_speculatable(sig.attrs), "a call is 'speculatable' only if its callee is");
        }
        let count = |tag: &str| sig.bundles.iter().filter(|bundle| ctx.symbol(bundle.0) == tag.as_bytes()).count();
        for tag in SINGLE_BUNDLES {
            ensure!(count(tag) <= 1, "a call has at most one \"{}\" bundle", tag);
        }
        let is_bad_funclet = |&(tag, count): &_| ctx.symbol(tag) == b"funclet" && count != 1;
        ensure!(!sig.bundles.iter().any(is_bad_funclet), "a \"funclet\" bundle has one operand");
        Ok(())
    }

    fn intrinsic_arguments(&mut self, inst: Inst, callee: &GlobalData, args: &[Value]) -> Check {
        let ctx = self.ctx;
        let Some(decl) = callee.function() else { return Ok(()) };
        for (&attrs, &arg) in ctx.attr_list(decl.attrs).params.iter().zip(args) {
            let is_number =
                || matches!(ctx.const_kind(arg), Some(ConstKind::Int(_) | ConstKind::WideInt(_) | ConstKind::Float(_)));
            ensure!(!ctx.attrs(attrs).has(AttrKind::ImmArg) || is_number(), "an 'immarg' argument must be a number");
        }
        match (decl.intrinsic, args) {
            (Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd), &[object]) => {
                let is_alloca = matches!(self.func.def(object), Some((_, Op::Alloca { .. })));
                ensure!(is_alloca || ctx.is_poison(object), "a lifetime marker takes an alloca or poison");
            }
            (Some(Intrinsic::BSwap), &[value]) => {
                let bits = ctx.int_bits(ctx.scalar_type(self.func.type_of(ctx, value)));
                ensure!(bits.is_some_and(|bits| bits % 16 == 0), "'llvm.bswap' takes an even number of bytes");
            }
            (Some(Intrinsic::SCmp | Intrinsic::UCmp), &[left, _]) => {
                let result = ctx.function_type(callee.value_type).map_or(Type::I1, |signature| signature.result);
                let (lane, operand) = (ctx.scalar_type(result), self.func.type_of(ctx, left));
                ensure!(
                    lane != Type::I1 && ctx.shaped_like(operand, lane) == result,
                    "this comparison needs a result of its operands' shape, and of two bits"
                );
            }
            (Some(Intrinsic::PtrMask), &[pointer, mask]) => {
                let pointer = self.func.type_of(ctx, pointer);
                let expected = ctx.shaped_like(pointer, ctx.int_type(ctx.index_bits(pointer)));
                let fits = super::typing::has_pointer_lanes(ctx, pointer) && self.func.type_of(ctx, mask) == expected;
                ensure!(fits, "'llvm.ptrmask' takes a pointer and a mask of its index width");
            }
            (Some(Intrinsic::ThreadLocalAddress), &[variable]) => {
                let is_thread_local =
                    ctx.as_global(variable).is_some_and(|global| ctx.global(global).is_thread_local());
                ensure!(is_thread_local, "'llvm.threadlocal.address' takes a thread-local global");
            }
            (Some(Intrinsic::ConvergenceEntry), _) => {
                let is_in_entry = self.func.block_of(inst) == self.func.entry();
                ensure!(is_in_entry, "'llvm.experimental.convergence.entry' belongs in the entry block");
            }
            (Some(Intrinsic::VaStart), _) => {
                let caller = ctx.function_type(ctx.global(self.func.global()).value_type);
                ensure!(caller.is_some_and(|caller| caller.variadic), "'llvm.va_start' needs a variadic function");
            }
            (Some(Intrinsic::NoAliasScopeDecl), &[list]) => {
                let list = if let Some(&ConstKind::Metadata(list)) = ctx.const_kind(list) { Some(list) } else { None };
                let list = list.filter(|&list| ctx.md_tuple(list).is_some_and(|scopes| scopes.len() == 1));
                super::attachments::check_scope_list(
                    ctx,
                    list.ok_or("this declares a list of exactly one scope")?,
                    self.memo,
                )?;
            }
            _ => {}
        }
        Ok(())
    }

    fn must_tail(&self, call: Inst, sig: &CallSigData, signature: &FunctionType, is_intrinsic: bool) -> Check {
        const TAIL_CONVENTIONS: [u32; 2] = [18, 20];
        let (ctx, func) = (self.ctx, self.func);
        let (mut result, mut next) = (Value::from(call), func.next_inst(call));
        if let Some(cast) =
            next.filter(|&cast| func.op(cast) == Op::Cast(CastOp::BitCast) && func.operands(cast) == [result])
        {
            (result, next) = (cast.into(), func.next_inst(cast));
        }
        let returns_it = |ret| {
            func.op(ret) == Op::Ret
                && func.operands(ret).iter().all(|&value| value == result || ctx.is_undef_or_poison(value))
        };
        ensure!(next.is_some_and(returns_it), "a 'musttail' call must be followed by a return of its result");
        let data = ctx.global(func.global());
        let (Some(decl), Some(caller)) = (data.function(), ctx.function_type(data.value_type)) else { return Ok(()) };
        let is_alike = (decl.calling_convention, caller.variadic, caller.result)
            == (sig.calling_convention, signature.variadic, signature.result);
        ensure!(is_alike, "a 'musttail' call has its caller's convention and result");
        if is_intrinsic || TAIL_CONVENTIONS.contains(&sig.calling_convention) {
            return Ok(());
        }
        let abi = |list, position| ABI_ATTRS.map(|kind| ctx.attrs(ctx.attr_list(list).param(position)).get(kind));
        let is_passed_alike =
            (0..caller.params.len()).all(|position| abi(decl.attrs, position) == abi(sig.attrs, position));
        ensure!(caller.params == signature.params && is_passed_alike, "a 'musttail' call has its caller's parameters");
        Ok(())
    }
}
