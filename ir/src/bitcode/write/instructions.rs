//! The records of instructions. `read/operands.rs` says how an operand is written.

use super::body::BodyWriter;
use super::numbering::place;
use crate::bitcode::format::codes::FunctionCode;
use crate::bitcode::format::fields::{
    CASTS, FIRST_INT_PRED, FLOAT_OPS, FLOAT_PREDS, INT_OPS, INT_PREDS, ORDERINGS, RMW_OPS, alloca, call, encode_align,
    encode_flags, encode_signed, number_in,
};
use crate::{
    Access, Align, AllocaKind, CallSigData, ConstKind, Flags, Indices, Inst, Op, Ordering, SyncScope, TailKind, Type,
    TypeKind, Value,
};

impl BodyWriter<'_, '_> {
    #[inline]
    fn push(&mut self, field: impl Into<u64>) -> &mut Self {
        self.w.push(field);
        self
    }

    #[inline]
    fn ty(&mut self, ty: Type) -> &mut Self {
        self.push(self.numbering.ty(ty))
    }

    #[inline]
    fn type_of(&mut self, value: Value) -> &mut Self {
        self.ty(self.func.type_of(self.ctx, value))
    }

    /// A block, or a value that is written as its own number.
    #[inline]
    fn absolute(&mut self, value: Value) -> &mut Self {
        self.push(self.number(value))
    }

    #[inline]
    fn relative(&mut self, number: u32) -> &mut Self {
        self.push(self.next_value.wrapping_sub(number))
    }

    /// An operand whose type the instruction implies.
    #[inline]
    fn implied(&mut self, value: Value) -> &mut Self {
        self.relative(self.number(value))
    }

    /// An operand of any type.
    #[inline]
    pub fn operand(&mut self, value: Value) -> &mut Self {
        let number = self.number(value);
        self.relative(number);
        if number < self.next_value { self } else { self.type_of(value) }
    }

    #[inline]
    fn each(&mut self, values: &[Value], write: impl Fn(&mut Self, Value) -> &mut Self) -> &mut Self {
        values.iter().fold(self, |writer, &value| write(writer, value))
    }

    #[inline]
    fn finish(&mut self, code: FunctionCode) {
        self.w.record(code);
    }

    /// Ends a record with the flags of `inst`, if it has any.
    #[inline]
    fn finish_with_flags(&mut self, inst: Inst, code: FunctionCode) {
        let flags = self.func.flags(inst);
        self.w.extend((flags != Flags::NONE).then(|| encode_flags(self.func.op(inst), flags))).record(code);
    }

    #[inline]
    pub fn instruction(&mut self, inst: Inst) {
        use FunctionCode as Code;
        let (op, ty, operands) = (self.func.op(inst), self.func.inst_type(inst), self.func.operands(inst));
        match (op, operands) {
            (Op::Load(access), &[pointer]) => {
                self.operand(pointer).ty(ty).finish_access(access, Code::Load, Code::AtomicLoad)
            }
            (Op::Store(access), &[value, pointer]) => {
                self.operand(pointer).operand(value).finish_access(access, Code::Store, Code::AtomicStore)
            }
            (Op::Gep(source), _) => self
                .push(encode_flags(op, self.func.flags(inst)))
                .ty(source)
                .each(operands, Self::operand)
                .finish(Code::Gep),
            (Op::Call(sig) | Op::Invoke(sig) | Op::CallBr(sig), _) => self.call(inst, self.ctx.call_sig(sig)),
            (Op::Br, &[target]) => self.absolute(target).finish(Code::Br),
            (Op::CondBr, &[condition, if_true, if_false]) => {
                self.absolute(if_true).absolute(if_false).implied(condition).finish(Code::Br)
            }
            (Op::Binary(op), &[left, right]) => {
                let number = if op.is_float() { number_in(FLOAT_OPS, Some(op)) } else { number_in(INT_OPS, op) };
                self.operand(left).implied(right).push(number).finish_with_flags(inst, Code::Binary)
            }
            (Op::ICmp(pred), &[left, right]) => {
                let number = FIRST_INT_PRED + number_in(INT_PREDS, pred);
                self.operand(left).implied(right).push(number).finish_with_flags(inst, Code::Compare)
            }
            (Op::FCmp(pred), &[left, right]) => self
                .operand(left)
                .implied(right)
                .push(number_in(FLOAT_PREDS, pred))
                .finish_with_flags(inst, Code::Compare),
            (Op::Cast(cast), &[value]) => {
                self.operand(value).ty(ty).push(number_in(CASTS, cast)).finish_with_flags(inst, Code::Cast)
            }
            (Op::Phi, _) => {
                self.ty(ty);
                for &[value, block] in operands.as_chunks().0 {
                    self.push(encode_signed(i64::from(self.next_value) - i64::from(self.number(value))))
                        .absolute(block);
                }
                self.finish_with_flags(inst, Code::Phi)
            }
            (Op::Alloca { ty: allocated, align, kind }, &[count]) => {
                self.ty(allocated).type_of(count).absolute(count).finish_alloca(align, kind, ty)
            }
            (Op::Ret, _) => self.each(operands, Self::operand).finish(Code::Ret),
            _ => self.rarer_instruction(inst, op, operands),
        }
    }

    fn rarer_instruction(&mut self, inst: Inst, op: Op, operands: &[Value]) {
        use FunctionCode as Code;
        match (op, operands) {
            (Op::Unreachable, _) => self.finish(Code::Unreachable),
            (Op::Switch, &[value, ref rest @ ..]) => {
                self.type_of(value).implied(value).each(rest, Self::absolute).finish(Code::Switch)
            }
            (Op::IndirectBr, &[address, ref targets @ ..]) => {
                self.type_of(address).implied(address).each(targets, Self::absolute).finish(Code::IndirectBr)
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                self.operand(if_true).implied(if_false).operand(condition).finish_with_flags(inst, Code::Select)
            }
            // `fneg` is the only unary operator, and has the number 0.
            (Op::FNeg, &[value]) => self.operand(value).push(0u8).finish_with_flags(inst, Code::Unary),
            (Op::Freeze, &[value]) => self.operand(value).finish(Code::Freeze),
            (Op::ExtractElement, _) => self.each(operands, Self::operand).finish(Code::ExtractElement),
            (Op::InsertElement, &[vector, lane, index]) => {
                self.operand(vector).implied(lane).operand(index).finish(Code::InsertElement)
            }
            (Op::ShuffleVector, &[first, second, mask]) => {
                self.operand(first).implied(second).operand(mask).finish(Code::Shuffle)
            }
            (Op::ExtractValue(path), _) => self.each(operands, Self::operand).indices(path).finish(Code::ExtractValue),
            (Op::InsertValue(path), _) => self.each(operands, Self::operand).indices(path).finish(Code::InsertValue),
            (Op::VaArg, &[list]) => {
                let ty = self.func.inst_type(inst);
                self.type_of(list).implied(list).ty(ty).finish(Code::VaArg)
            }
            (Op::Fence(ordering, scope), _) => self.ordering_and_scope(ordering, scope).finish(Code::Fence),
            (Op::CmpXchg { access, failure, weak }, &[pointer, expected, replacement]) => {
                self.operand(pointer).operand(expected).implied(replacement).push(access.volatile);
                self.ordering_and_scope(access.ordering, access.scope).push(number_in(ORDERINGS, failure)).push(weak);
                self.push(encode_align(access.align)).finish(Code::CmpXchg)
            }
            (Op::AtomicRmw(operation, access), _) => {
                self.each(operands, Self::operand).push(number_in(RMW_OPS, operation)).push(access.volatile);
                self.ordering_and_scope(access.ordering, access.scope)
                    .push(encode_align(access.align))
                    .finish(Code::AtomicRmw)
            }
            _ => self.exception_instruction(inst, op, operands),
        }
    }

    fn exception_instruction(&mut self, inst: Inst, op: Op, operands: &[Value]) {
        use FunctionCode as Code;
        match (op, operands) {
            (Op::Resume, &[exception]) => self.operand(exception).finish(Code::Resume),
            (Op::LandingPad { cleanup }, _) => {
                self.ty(self.func.inst_type(inst)).push(cleanup).push(operands.len() as u64);
                for &clause in operands {
                    let is_filter =
                        matches!(self.ctx.type_kind(self.func.type_of(self.ctx, clause)), TypeKind::Array { .. });
                    self.push(is_filter).operand(clause);
                }
                self.finish(Code::LandingPad)
            }
            (Op::CatchRet, &[pad, target]) => self.implied(pad).absolute(target).finish(Code::CatchRet),
            (Op::CleanupRet, &[pad, ref unwind @ ..]) => {
                self.implied(pad).each(unwind, Self::absolute).finish(Code::CleanupRet)
            }
            (Op::CatchSwitch { unwinds_to_caller }, &[parent, ref blocks @ ..]) => {
                let handlers = blocks.len() - usize::from(!unwinds_to_caller);
                self.implied(parent).push(handlers as u64).each(blocks, Self::absolute).finish(Code::CatchSwitch)
            }
            (Op::CatchPad | Op::CleanupPad, &[parent, ref args @ ..]) => {
                let code = if op == Op::CatchPad { Code::CatchPad } else { Code::CleanupPad };
                self.implied(parent).push(args.len() as u64).each(args, Self::operand).finish(code)
            }
            _ => unreachable!("a valid '{}' has other operands", op.keyword()),
        }
    }

    fn indices(&mut self, path: Indices) -> &mut Self {
        self.w.extend(self.ctx.indices(path).iter().map(|&index| index.into()));
        self
    }

    fn ordering_and_scope(&mut self, ordering: Ordering, scope: SyncScope) -> &mut Self {
        self.w.push(number_in(ORDERINGS, ordering)).push(place(&self.numbering.sync_scopes, scope));
        self
    }

    #[inline]
    fn finish_access(&mut self, access: Access, plain: FunctionCode, atomic: FunctionCode) {
        self.push(encode_align(access.align)).push(access.volatile);
        match access.ordering {
            Ordering::NotAtomic => self.finish(plain),
            ordering => self.ordering_and_scope(ordering, access.scope).finish(atomic),
        }
    }

    fn finish_alloca(&mut self, align: Align, kind: AllocaKind, pointer: Type) {
        let kind = match kind {
            AllocaKind::Plain => 0,
            AllocaKind::InAlloca => alloca::IN_ALLOCA,
            AllocaKind::SwiftError => alloca::SWIFT_ERROR,
        };
        let exponent = encode_align(align);
        let align = exponent & alloca::LOW_ALIGN_MASK | exponent >> alloca::LOW_ALIGN_BITS << alloca::HIGH_ALIGN_SHIFT;
        let unusual =
            self.ctx.address_space(pointer).filter(|&space| space != self.ctx.data_layout().alloca_address_space());
        self.w.push(align | kind | alloca::EXPLICIT_TYPE).extend(unusual.map(u64::from)).record(FunctionCode::Alloca);
    }

    /// A `call`, an `invoke` or a `callbr`, after its bundles.
    #[inline]
    fn call(&mut self, inst: Inst, sig: &CallSigData) {
        let (op, flags) = (self.func.op(inst), self.func.flags(inst));
        let (call, mut rest) = self.func.operands(inst).split_at(1 + sig.arg_count as usize);
        for &(tag, count) in &sig.bundles {
            let operands = rest.split_off(..count as usize).expect("a call has the operands of its bundles");
            self.push(place(&self.numbering.bundle_tags, tag))
                .each(operands, Self::bundle_operand)
                .finish(FunctionCode::Bundle);
        }
        self.push(self.numbering.attr_list(sig.attrs));
        let convention = u64::from(sig.calling_convention);
        let packed = convention << call::CONVENTION_SHIFT | call::EXPLICIT_TYPE;
        let code = match op {
            Op::Invoke(_) => {
                self.push(convention | call::INVOKE_EXPLICIT_TYPE).each(rest, Self::absolute);
                FunctionCode::Invoke
            }
            Op::CallBr(_) => {
                self.push(packed).absolute(rest[0]).push(rest.len() as u64 - 1).each(&rest[1..], Self::absolute);
                FunctionCode::CallBr
            }
            _ if flags == Flags::NONE => {
                self.push(packed | tail_marker(sig.tail));
                FunctionCode::Call
            }
            _ => {
                self.push(packed | tail_marker(sig.tail) | call::HAS_FLAGS).push(encode_flags(op, flags));
                FunctionCode::Call
            }
        };
        self.ty(sig.signature).callee(call[0], sig.signature);
        let params = &self.ctx.function_type(sig.signature).expect("a call has a function type").params;
        let (fixed, variadic) = call[1..].split_at(params.len());
        for (&arg, &ty) in fixed.iter().zip(params) {
            if ty == Type::METADATA {
                self.metadata(arg)
            } else {
                self.implied(arg)
            };
        }
        self.each(variadic, Self::operand).finish(code);
    }

    #[inline]
    fn callee(&mut self, callee: Value, signature: Type) -> &mut Self {
        match callee.as_const().and_then(|callee| self.scratch.assembly.get_index_of(&(callee, signature))) {
            Some(index) => self.relative(self.first_assembly + index as u32),
            None => self.operand(callee),
        }
    }

    fn bundle_operand(&mut self, value: Value) -> &mut Self {
        match self.func.type_of(self.ctx, value) {
            Type::METADATA => self.push(call::METADATA_MARKER).metadata(value),
            _ => self.operand(value),
        }
    }

    /// Metadata as an operand. Its number is written like that of a value.
    fn metadata(&mut self, value: Value) -> &mut Self {
        let Some(&ConstKind::Metadata(md)) = self.ctx.const_kind(value) else {
            unreachable!("only a constant has the type 'metadata'")
        };
        self.relative(self.numbering.md(md) as u32)
    }
}

fn tail_marker(tail: Option<TailKind>) -> u64 {
    match tail {
        None => 0,
        Some(TailKind::Tail) => call::TAIL,
        Some(TailKind::MustTail) => call::TAIL | call::MUST_TAIL,
        Some(TailKind::NoTail) => call::NO_TAIL,
    }
}
