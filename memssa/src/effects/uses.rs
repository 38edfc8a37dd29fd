//! What one use does with a pointer: whether it gives it away, and whether its result is based on it.

use memopt_ir::{Call, Captures, CastOp, Inst, Intrinsic, MemoryEffects, Op, Type, Use, Value};
use rustc_hash::FxHashSet;

use super::Effects;

/// What one use does with a pointer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct UseEffect {
    /// What it captures, by its result or otherwise.
    pub captures: Captures,
    /// Whether it only computes another pointer from this one.
    pub derives: bool,
}

impl Effects<'_> {
    /// What the instruction does with the pointer in `slot`. `is_object` says that this is the start of an object.
    #[inline]
    pub fn use_effect(&self, slot: Use, is_object: bool) -> UseEffect {
        let (ctx, func) = (self.ctx, self.func);
        let (user, position) = (func.user(slot), func.use_position(slot));
        let captured = |captures| UseEffect { captures, derives: false };
        // A volatile access shows its address to the hardware.
        let accessed = |volatile| captured(if volatile { Captures::ADDRESS } else { Captures::NONE });
        match func.op(user) {
            Op::Load(access) => accessed(access.volatile),
            Op::Store(access) if position == 1 => accessed(access.volatile),
            Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } if position == 0 => accessed(access.volatile),
            Op::VaArg | Op::Ret => accessed(false),
            Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) | Op::Phi | Op::Select | Op::Freeze
                if ctx.is_pointer(func.inst_type(user)) =>
            {
                UseEffect { captures: Captures::NONE, derives: true }
            }
            Op::ICmp(_) if is_object && ctx.is_zero(func.operand(user, 1 - position)) => {
                captured(Captures::ADDRESS_IS_NULL)
            }
            Op::ICmp(_) | Op::Cast(CastOp::PtrToAddr) => captured(Captures::ADDRESS),
            Op::Call(_) | Op::Invoke(_) | Op::CallBr(_) => {
                let call = self.call(user);
                let Some(position) = position.checked_sub(1) else { return captured(Captures::ADDRESS) };
                if position >= call.args.len() {
                    let is_assumption = call.intrinsic == Some(Intrinsic::Assume);
                    return captured(if is_assumption { Captures::ADDRESS } else { Captures::ALL });
                }
                if let Some(transfer) = call.intrinsic.and_then(|_| func.as_mem_intrinsic(ctx, user)) {
                    return accessed(transfer.volatile);
                }
                let info = self.arg_captures(&call, position);
                let only_reads = |behavior: super::Behavior| {
                    behavior.always_continues() && !behavior.memory.intersects(MemoryEffects::WRITE)
                };
                // With no write, no result and no way out but to return, a callee has nowhere to put the pointer.
                let is_mute = func.inst_type(user) == Type::VOID
                    && matches!(func.op(user), Op::Call(_))
                    && info != memopt_ir::CaptureInfo::NONE
                    && only_reads(self.behavior(user));
                captured(if is_mute { Captures::NONE } else { info.otherwise | info.by_return })
            }
            _ => captured(Captures::ALL),
        }
    }

    /// Whether all that the function returns is null, or the result of a call that `is_fresh` accepts and that the
    /// function gives away in no other manner.
    pub fn returns_fresh(&self, is_fresh: impl Fn(&Call) -> bool) -> bool {
        let (ctx, func) = (self.ctx, self.func);
        let returns = func.blocks().map(|block| func.terminator(block)).filter(|&end| func.op(end) == Op::Ret);
        let mut pending: Vec<Value> = returns.flat_map(|ret| func.operands(ret).iter().copied()).collect();
        let (mut seen, mut sources) = (FxHashSet::<Inst>::default(), Vec::new());
        while let Some(value) = pending.pop() {
            match func.def(value) {
                None if ctx.is_zero(value) || ctx.is_undef_or_poison(value) => {}
                Some((inst, _)) if !seen.insert(inst) => {}
                Some((phi, Op::Phi)) => pending.extend(func.incoming(phi).map(|arm| arm.0)),
                Some((select, Op::Select)) => pending.extend(&func.operands(select)[1..]),
                Some((call, _)) if func.as_call(ctx, call).is_some_and(|call| is_fresh(&call)) => sources.push(call),
                _ => return false,
            }
        }
        let has_source = !sources.is_empty();
        seen = sources.iter().copied().collect();
        while let Some(pointer) = sources.pop() {
            for slot in func.uses(pointer) {
                let UseEffect { captures, derives } = self.use_effect(slot, false);
                if captures.intersects(Captures::PROVENANCE) {
                    return false;
                }
                sources.extend(Some(func.user(slot)).filter(|&user| derives && seen.insert(user)));
            }
        }
        has_source
    }
}
