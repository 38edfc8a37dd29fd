//! Calls of the intrinsics that compute on integers.

use crate::Intrinsic::{self, *};
use crate::{Const, ConstKind, Context, Function, Inst, Int, TailKind, Type, Value};

pub(super) fn simplify_call(ctx: &Context, func: &Function, inst: Inst) -> Option<Value> {
    let intrinsic = func.intrinsic(ctx, inst)?;
    let call = func.as_call(ctx, inst).filter(|call| call.sig.tail != Some(TailKind::MustTail))?;
    let ty = func.inst_type(inst);
    match (intrinsic, call.args) {
        // The hint is for the pass that turns it into branch weights, and is of no use on a constant.
        (Expect | ExpectWithProbability, &[value, ..]) => value.is_const().then_some(value),
        (IsConstant, &[value]) => {
            matches!(ctx.const_kind(value)?, ConstKind::Int(_) | ConstKind::WideInt(_) | ConstKind::Float(_))
                .then_some(Const::TRUE.into())
        }
        (SMax | SMin | UMax | UMin, &[left, right]) if left == right => Some(left),
        (_, &[first, ..]) => fold(ctx, intrinsic, ty, call.args)
            .map(Value::from)
            .or_else(|| with_constant(ctx, intrinsic, first, call.args)),
        _ => None,
    }
}

fn with_constant(ctx: &Context, intrinsic: Intrinsic, first: Value, args: &[Value]) -> Option<Value> {
    let last = *args.last()?;
    match (intrinsic, ctx.as_int(last)?.signed()) {
        (UMax | SAddSat | UAddSat | SSubSat | USubSat | FShl, 0) | (UMin | PtrMask, -1) => Some(first),
        (UMin, 0) | (UMax | UAddSat, -1) => Some(last),
        (FShr, 0) => Some(args[1]),
        _ => None,
    }
}

/// Scalars only. Where a flag makes the result poison, as for `ctlz` of zero, the ordinary result refines it.
fn fold(ctx: &Context, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Const> {
    let first = ctx.as_int(args[0])?;
    let second = args.get(1).map_or(Some(first), |&arg| ctx.as_int(arg))?;
    let (bits, unused) = (first.bits(), 128 - first.bits());
    let (a, b, signed_a, signed_b) = (first.unsigned(), second.unsigned(), first.signed(), second.signed());
    let (unsigned_max, signed_range) = (u128::MAX >> unused, i128::MIN >> unused..=i128::MAX >> unused);
    let saturate = |exact: i128| exact.clamp(*signed_range.start(), *signed_range.end()) as u128;
    let unsigned_overflow = |(result, wrapped): (u128, bool)| (result, wrapped || result > unsigned_max);
    let signed_overflow =
        |(result, wrapped): (i128, bool)| (result as u128, wrapped || !signed_range.contains(&result));
    let pair = |(result, overflows): (u128, bool)| {
        Some(ctx.aggregate(ty, &[ctx.uint(ctx.member_type(ty, 0)?, result), Const::bool(overflows)]))
    };
    let result = match intrinsic {
        Abs => signed_a.unsigned_abs(),
        SMax => signed_a.max(signed_b) as u128,
        SMin => signed_a.min(signed_b) as u128,
        UMax => a.max(b),
        UMin => a.min(b),
        SCmp => return Some(ctx.int(ty, signed_a.cmp(&signed_b) as i128)),
        UCmp => return Some(ctx.int(ty, a.cmp(&b) as i128)),
        BSwap => a.swap_bytes() >> unused,
        BitReverse => a.reverse_bits() >> unused,
        Ctlz => (a.leading_zeros() - unused).into(),
        Cttz => a.trailing_zeros().min(bits).into(),
        Ctpop => a.count_ones().into(),
        FShl | FShr => funnel_shift(intrinsic, first, second, ctx.as_int(*args.get(2)?)?),
        SAddSat => saturate(signed_a.saturating_add(signed_b)),
        SSubSat => saturate(signed_a.saturating_sub(signed_b)),
        UAddSat => a.saturating_add(b).min(unsigned_max),
        USubSat => a.saturating_sub(b),
        SAddWithOverflow => return pair(signed_overflow(signed_a.overflowing_add(signed_b))),
        SSubWithOverflow => return pair(signed_overflow(signed_a.overflowing_sub(signed_b))),
        SMulWithOverflow => return pair(signed_overflow(signed_a.overflowing_mul(signed_b))),
        UAddWithOverflow => return pair(unsigned_overflow(a.overflowing_add(b))),
        USubWithOverflow => return pair(a.overflowing_sub(b)),
        UMulWithOverflow => return pair(unsigned_overflow(a.overflowing_mul(b))),
        _ => return None,
    };
    Some(ctx.uint(ty, result))
}

fn funnel_shift(intrinsic: Intrinsic, high: Int, low: Int, amount: Int) -> u128 {
    let bits = u128::from(high.bits());
    let left = match (intrinsic, amount.unsigned() % bits) {
        (FShl, 0) => return high.unsigned(),
        (_, 0) => return low.unsigned(),
        (FShl, by) => by,
        (_, by) => bits - by,
    };
    high.unsigned() << left | low.unsigned() >> (bits - left)
}
