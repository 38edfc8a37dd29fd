//! The flags that an instruction may be given, because what is known of its operands shows that they cannot be broken.

use memopt_ir::facts::Known;
use memopt_ir::{BinOp, CastOp, Context, Flags, Function, Inst, Op, Value};

/// `known` says what is known of a value of a given width where `inst` runs.
#[inline]
pub(crate) fn proven_flags(
    ctx: &Context,
    func: &Function,
    inst: Inst,
    known: &mut impl FnMut(Value, u32) -> Known,
) -> Flags {
    let (op @ (Op::Binary(_) | Op::Cast(_)), &[first, ..]) = (func.op(inst), func.operands(inst)) else {
        return Flags::NONE;
    };
    let Some(bits) = Known::width(ctx, func, first) else { return Flags::NONE };
    let when = |holds: bool, flag: Flags| if holds { flag } else { Flags::NONE };
    match op {
        Op::Binary(op @ (BinOp::Add | BinOp::Sub | BinOp::Mul | BinOp::Shl)) => {
            let (left, right) = (known(first, bits), known(func.operand(inst, 1), bits));
            // A sum or product of non-negative numbers that keeps its sign has not wrapped at all.
            let stays_positive =
                op != BinOp::Sub && func.flags(inst).contains(Flags::NSW) && left.smin >= 0 && right.smin >= 0;
            left.no_wrap_flags(op, right) | when(stays_positive, Flags::NUW)
        }
        Op::Binary(BinOp::LShr | BinOp::AShr) => {
            let lost = known(func.operand(inst, 1), bits).umax;
            when(lost <= known(first, bits).zeros.trailing_ones().into(), Flags::EXACT)
        }
        Op::Cast(CastOp::ZExt) => when(known(first, bits).smin >= 0, Flags::NNEG),
        Op::Cast(CastOp::Trunc) => {
            let (source, room) = (known(first, bits), Known::any(Known::width(ctx, func, inst.into()).unwrap_or(1)));
            when(source.umax <= room.umax, Flags::NUW)
                | when(source.smin >= room.smin && source.smax <= room.smax, Flags::NSW)
        }
        _ => Flags::NONE,
    }
}
