//! The rules for each kind of instruction.

use rustc_hash::FxHashSet;

use super::Check;
use super::body::BodyChecker;
use super::typing::{self, has_float_lanes, is_int, is_sized};
use crate::{Access, AllocaKind, Context, Flags, Inst, Op, Ordering, RmwOp, Type, TypeKind};

impl BodyChecker<'_> {
    /// Checks an instruction other than a phi, whose operands have these `types`.
    #[inline]
    pub fn instruction(&mut self, inst: Inst, op: Op, types: &[Type]) -> Check {
        let (ctx, func) = (self.ctx, self.func);
        let ty = func.inst_type(inst);
        if func.flags(inst) != Flags::NONE {
            ensure!(typing::allowed_flags(op).contains(func.flags(inst)), "this instruction cannot have these flags");
            if matches!(op, Op::Select | Op::Call(_)) {
                self.fast_math_flags(inst)?;
            }
        }
        match (op, types) {
            (Op::Load(access), &[pointer]) => {
                ensure!(!matches!(access.ordering, Ordering::Release | Ordering::AcqRel), "a load cannot release");
                check_access(ctx, access, pointer, ty)
            }
            (Op::Store(access), &[stored, pointer]) => {
                ensure!(!matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel), "a store cannot acquire");
                check_access(ctx, access, pointer, stored)
            }
            (Op::Br, [Type::LABEL]) | (Op::CondBr, [Type::I1, Type::LABEL, Type::LABEL]) | (Op::Unreachable, []) => {
                Ok(())
            }
            (Op::CondBr, _) => Err("the condition of a branch must be an i1".into()),
            (Op::Call(sig) | Op::Invoke(sig) | Op::CallBr(sig), [_, ..]) => self.call(inst, sig, types),
            _ if op.is_arithmetic() => Ok(typing::check(ctx, op, ty, func.operands(inst), types)?),
            _ => self.rarer_instruction(inst, op, types),
        }
    }

    fn rarer_instruction(&mut self, inst: Inst, op: Op, types: &[Type]) -> Check {
        let (ctx, ty) = (self.ctx, self.func.inst_type(inst));
        match (op, types) {
            (Op::Ret, [] | [_]) => {
                let result =
                    ctx.function_type(ctx.global(self.func.global()).value_type).map(|signature| signature.result);
                ensure!(
                    result == Some(*types.first().unwrap_or(&Type::VOID)),
                    "this is not the type that the function returns"
                );
            }
            (Op::Switch, [condition, Type::LABEL, cases @ ..]) => {
                ensure!(is_int(ctx, *condition), "the condition of a switch must be an integer");
                ensure!(
                    cases.chunks(2).all(|case| case == [*condition, Type::LABEL]),
                    "a case must have the condition's type"
                );
                let mut seen = FxHashSet::with_capacity_and_hasher(cases.len() / 2, Default::default());
                for &case in self.func.operands(inst).iter().skip(2).step_by(2) {
                    let is_number =
                        matches!(ctx.const_kind(case), Some(crate::ConstKind::Int(_) | crate::ConstKind::WideInt(_)));
                    ensure!(is_number, "a case must be an integer constant");
                    ensure!(seen.insert(case), "a switch has the same case twice");
                }
            }
            (Op::IndirectBr, [address, targets @ ..]) => {
                ensure!(ctx.is_pointer(*address), "'indirectbr' takes a pointer");
                ensure!(targets.iter().all(|&target| target == Type::LABEL), "'indirectbr' lists blocks");
            }
            (Op::Alloca { ty: allocated, kind, .. }, &[count]) => {
                ensure!(is_sized(ctx, allocated), "an alloca must have a sized type");
                ensure!(is_int(ctx, count) && ctx.is_pointer(ty), "an alloca takes an integer and gives a pointer");
                if kind == AllocaKind::SwiftError {
                    let is_single = ctx.as_u64(self.func.operand(inst, 0)) == Some(1);
                    ensure!(ctx.is_pointer(allocated) && is_single, "a 'swifterror' alloca holds one pointer");
                }
            }
            (Op::Fence(ordering, _), []) => ensure!(ordering >= Ordering::Acquire, "a fence must acquire or release"),
            (Op::CmpXchg { access, failure, .. }, &[pointer, expected, replacement]) => {
                ensure!(access.ordering.min(failure) >= Ordering::Monotonic, "'cmpxchg' is at least 'monotonic'");
                ensure!(!matches!(failure, Ordering::Release | Ordering::AcqRel), "a failed 'cmpxchg' cannot release");
                ensure!(
                    expected == replacement && ty == typing::infer(ctx, op, types),
                    "'cmpxchg' takes two values of one type"
                );
                ensure!(is_int(ctx, expected) || ctx.is_pointer(expected), "'cmpxchg' takes integers or pointers");
                check_access(ctx, access, pointer, expected)?;
            }
            (Op::AtomicRmw(operation, access), &[pointer, value]) => {
                ensure!(access.ordering >= Ordering::Monotonic, "'atomicrmw' is at least 'monotonic'");
                let fits = match operation {
                    RmwOp::Xchg => !ctx.is_vector(value),
                    _ if (RmwOp::FAdd..=RmwOp::FMinimum).contains(&operation) => has_float_lanes(ctx, value),
                    _ => is_int(ctx, value),
                };
                ensure!(fits && value == ty, "'atomicrmw {}' cannot work on this type", operation.keyword());
                check_access(ctx, access, pointer, value)?;
            }
            (Op::VaArg, &[list]) => ensure!(
                typing::is_value_type(ctx, list) && typing::is_value_type(ctx, ty),
                "'va_arg' takes and gives a value"
            ),
            (Op::Resume | Op::CatchRet | Op::CleanupRet, [_, ..]) => self.exception_instruction(inst, op, types)?,
            _ if op.is_pad() => self.exception_instruction(inst, op, types)?,
            _ => return Err("these are not the operands that this instruction takes".into()),
        }
        Ok(())
    }

    /// A phi, a select or a call may have floating-point flags only if it gives floating-point values.
    #[inline]
    #[doc(hidden)]
    pub fn fast_math_flags(&self, inst: Inst) -> Check {
        if self.func.flags(inst) == Flags::NONE {
            return Ok(());
        }
        let mut ty = self.func.inst_type(inst);
        loop {
            ty = match self.ctx.type_kind(ty) {
                TypeKind::Array { element, .. } => *element,
                TypeKind::Struct(body)
                    if let [first, rest @ ..] = &*body.fields
                        && rest.iter().all(|field| field == first) =>
                {
                    *first
                }
                _ => break,
            };
        }
        ensure!(has_float_lanes(self.ctx, ty), "fast-math flags need a floating-point result");
        Ok(())
    }
}

#[inline]
fn check_access(ctx: &Context, access: Access, pointer: Type, ty: Type) -> Check {
    ensure!(ctx.is_pointer(pointer), "the address must be a pointer");
    ensure!(is_sized(ctx, ty), "only a sized type can be in memory");
    if access.ordering != Ordering::NotAtomic {
        ensure!(!ctx.is_aggregate(ty), "an atomic access cannot be of an aggregate");
        let bits = ctx.fixed_layout(ty).map_or(0, |layout| layout.size_bits);
        ensure!(bits >= 8 && bits.is_power_of_two(), "the size of an atomic access must be a power of two bytes");
    }
    Ok(())
}
