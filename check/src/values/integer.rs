//! Integer arithmetic, with every flag.

use memopt_ir::BinOp::{self, *};
use memopt_ir::{CastOp, Flags, IntPred};

use super::{Freedom, Number, Result, Scalar, State, undefined};

fn unless(is_poison: bool, bits: Number) -> Scalar {
    if is_poison { Scalar::POISON } else { Scalar::new(bits) }
}

/// `a op b`, for known operands.
#[inline]
fn exact(op: BinOp, flags: Flags, width: u32, a: &Number, b: &Number) -> Result<Scalar> {
    let wrapping = |operation: &dyn Fn(&Number, &Number) -> Number| {
        let result = operation(a, b);
        let overflows = flags.contains(Flags::NUW) && !result.fits_unsigned(width)
            || flags.contains(Flags::NSW) && !operation(&a.signed(width), &b.signed(width)).fits_signed(width);
        unless(overflows, result.wrap(width))
    };
    let (is_exact, by) = (flags.contains(Flags::EXACT), b.low() as u32);
    Ok(match op {
        Add => wrapping(&|a, b| a + b),
        Sub => wrapping(&|a, b| a - b),
        Mul => wrapping(&|a, b| a * b),
        And => Scalar::new(a & b),
        Or => unless(flags.contains(Flags::DISJOINT) && !(a & b).is_zero(), a | b),
        Xor => Scalar::new(a ^ b),
        Shl | LShr | AShr if *b >= width.into() => Scalar::POISON,
        Shl => wrapping(&|a, _| a.shl(by)),
        LShr => unless(is_exact && !a.wrap(by).is_zero(), a.shr(by)),
        AShr => unless(is_exact && !a.wrap(by).is_zero(), a.signed(width).shr(by).wrap(width)),
        _ if b.is_zero() => return undefined("division by zero"),
        UDiv => unless(is_exact && !(a % b).is_zero(), a / b),
        URem => Scalar::new(a % b),
        _ => {
            let (a, b) = (a.signed(width), b.signed(width));
            let (quotient, remainder) = (&a / &b, &a % &b);
            if !quotient.fits_signed(width) {
                return undefined("signed division overflows");
            }
            unless(is_exact && !remainder.is_zero(), if op == SDiv { quotient } else { remainder }.wrap(width))
        }
    })
}

/// The state of a result that has the unknown bits of `operands`.
fn state_of(operands: &[&Scalar]) -> State {
    if operands.iter().all(|operand| operand.is_known() || operand.state == State::Frozen) {
        State::Frozen
    } else {
        State::Plain
    }
}

#[inline]
pub(crate) fn binary(
    freedom: &mut Freedom,
    op: BinOp,
    flags: Flags,
    width: u32,
    a: &Scalar,
    b: &Scalar,
) -> Result<Scalar> {
    if a.is_known() && b.is_known() {
        return exact(op, flags, width, &a.bits, &b.bits);
    }
    if matches!(op, UDiv | SDiv | URem | SRem) {
        if b.is_poison() || b.bits.is_zero() {
            return undefined("the divisor may be zero");
        }
        let may_be_minus_one = &b.bits | &b.unknown() == Number::mask(width);
        let may_be_least = a.is_poison() || a.bits.wrap(width - 1).is_zero() && (&a.bits | &a.unknown()).bit(width - 1);
        if matches!(op, SDiv | SRem) && may_be_minus_one && may_be_least {
            return undefined("signed division may overflow");
        }
    }
    if a.is_poison() || b.is_poison() {
        return Ok(Scalar::POISON);
    }
    if let Some(unknown) = unknown_bits(freedom, op, flags, width, a, b) {
        let known = exact(op, Flags::NONE, width, &a.bits, &b.bits)?;
        return Ok(Scalar {
            state: if known.is_poison() { State::Poison } else { state_of(&[a, b]) },
            ..known.with_unknown(unknown)
        });
    }
    let may_be_poison =
        flags != Flags::NONE || matches!(op, Shl | LShr | AShr) && &b.bits | &b.unknown() >= width.into();
    freedom
        .apply(&[(a, width), (b, width)], width, may_be_poison, |known| exact(op, flags, width, &known[0], &known[1]))
}

/// The unknown bits of a result, where there is a rule for them. A choosing run needs each of them to be free.
fn unknown_bits(freedom: &Freedom, op: BinOp, flags: Flags, width: u32, a: &Scalar, b: &Scalar) -> Option<Number> {
    let (ours, theirs, all) = (a.unknown(), b.unknown(), Number::mask(width));
    let (either, by) = (&ours | &theirs, b.bits.low() as u32);
    let may_be_set = |scalar: &Scalar| &scalar.bits | &scalar.unknown();
    let from_bit = |low: u32| all.without(&Number::mask(low.min(width)));
    let is_shift_known = b.is_known() && b.bits < width.into();
    match op {
        Or if flags == Flags::NONE || (&may_be_set(a) & &may_be_set(b)).is_zero() => {
            Some(either.without(&(&a.bits | &b.bits)))
        }
        _ if flags != Flags::NONE => None,
        And => Some(&either & &(&may_be_set(a) & &may_be_set(b))),
        Xor => Some(either),
        Shl if is_shift_known => Some(ours.shl(by).wrap(width)),
        LShr if is_shift_known => Some(ours.shr(by)),
        Add | Sub if ours == all || theirs == all => Some(all),
        _ if !freedom.is_covering() => None,
        AShr if is_shift_known => Some(ours.signed(width).shr(by).wrap(width)),
        Add | Sub => Some(from_bit(either.trailing_zeros(width))),
        Mul => {
            let reach =
                |unknown: &Number, other| unknown.trailing_zeros(width) + may_be_set(other).trailing_zeros(width);
            Some(from_bit(reach(&ours, b).min(reach(&theirs, a))))
        }
        _ => None,
    }
}

#[inline]
pub(crate) fn holds(condition: IntPred, width: u32, a: &Number, b: &Number) -> bool {
    let order = if condition.is_signed() { a.signed(width).cmp(&b.signed(width)) } else { a.cmp(b) };
    match condition {
        IntPred::Eq => order.is_eq(),
        IntPred::Ne => order.is_ne(),
        IntPred::Ult | IntPred::Slt => order.is_lt(),
        IntPred::Ule | IntPred::Sle => order.is_le(),
        IntPred::Ugt | IntPred::Sgt => order.is_gt(),
        IntPred::Uge | IntPred::Sge => order.is_ge(),
    }
}

#[inline]
pub(crate) fn compare(
    freedom: &mut Freedom,
    condition: IntPred,
    flags: Flags,
    width: u32,
    a: &Scalar,
    b: &Scalar,
) -> Result<Scalar> {
    let is_same_sign = flags.contains(Flags::SAMESIGN);
    let exact = |a: &Number, b: &Number| {
        unless(is_same_sign && a.bit(width - 1) != b.bit(width - 1), holds(condition, width, a, b).into())
    };
    if a.is_known() && b.is_known() {
        return Ok(exact(&a.bits, &b.bits));
    } else if a.is_poison() || b.is_poison() {
        return Ok(Scalar::POISON);
    }
    let surely_differ = !(&a.bits ^ &b.bits).without(&(&a.unknown() | &b.unknown())).is_zero();
    if matches!(condition, IntPred::Eq | IntPred::Ne) && surely_differ && !is_same_sign {
        return Ok(Scalar::new(condition == IntPred::Ne));
    }
    freedom.apply(&[(a, width), (b, width)], 1, is_same_sign, |known| Ok(exact(&known[0], &known[1])))
}

/// `trunc`, `zext` or `sext`.
#[inline]
pub(crate) fn resize(
    freedom: &mut Freedom,
    op: CastOp,
    flags: Flags,
    from: u32,
    to: u32,
    a: &Scalar,
) -> Result<Scalar> {
    let exact = |a: &Number| match op {
        CastOp::SExt => Scalar::new(a.signed(from).wrap(to)),
        _ => {
            let is_lost = flags.contains(Flags::NUW) && !a.fits_unsigned(to)
                || flags.contains(Flags::NSW) && !a.signed(from).fits_signed(to)
                || flags.contains(Flags::NNEG) && a.bit(from - 1);
            unless(is_lost, a.wrap(to))
        }
    };
    if a.is_known() {
        Ok(exact(&a.bits))
    } else if a.is_poison() {
        Ok(Scalar::POISON)
    } else if flags == Flags::NONE && (op != CastOp::SExt || freedom.is_covering()) {
        Ok(Scalar { state: a.state, ..exact(&a.bits).with_unknown(exact(&a.unknown()).bits) })
    } else {
        freedom.apply(&[(a, from)], to, true, |known| Ok(exact(&known[0])))
    }
}

/// The intrinsic `llvm.NAME` on known integers, if it is one that works lane by lane. `flag` is its `i1` operand.
pub(crate) fn intrinsic(name: &str, width: u32, result_width: u32, operands: &[Number], flag: bool) -> Option<Scalar> {
    let (a, b) = (&operands[0], operands.get(1).unwrap_or(&Number::ZERO));
    let (sa, sb) = (a.signed(width), b.signed(width));
    let (most, least) = (Number::mask(width - 1), &Number::ZERO - &Number::ONE.shl(width - 1));
    let signed_saturate = |exact: Number| exact.clamp(least.clone(), most.clone());
    let unsigned_saturate = |exact: Number| exact.clamp(Number::ZERO, Number::mask(width));
    let gather = |part: u32| {
        (0..width / part).fold(Number::ZERO, |high, index| &high.shl(part) | &a.shr(index * part).wrap(part))
    };
    let funnel = || (&a.shl(width) | b, (&operands[2] % &width.into()).low() as u32);
    let result = match name {
        "abs" if flag && sa == least => return Some(Scalar::POISON),
        "ctlz" | "cttz" if flag && a.is_zero() => return Some(Scalar::POISON),
        "sshl.sat" | "ushl.sat" if *b >= width.into() => return Some(Scalar::POISON),
        "abs" => (&Number::ZERO - &sa).max(sa),
        "smax" => sa.max(sb),
        "smin" => sa.min(sb),
        "umax" => a.max(b).clone(),
        "umin" => a.min(b).clone(),
        "scmp" => (sa.cmp(&sb) as i32).into(),
        "ucmp" => (a.cmp(b) as i32).into(),
        "bswap" => gather(8),
        "bitreverse" => gather(1),
        "ctpop" => ((0..width).filter(|&position| a.bit(position)).count() as u64).into(),
        "cttz" => a.trailing_zeros(width).into(),
        "ctlz" => gather(1).trailing_zeros(width).into(),
        "fshl" => funnel().0.shr(width - funnel().1),
        "fshr" => funnel().0.shr(funnel().1),
        "sadd.sat" => signed_saturate(&sa + &sb),
        "ssub.sat" => signed_saturate(&sa - &sb),
        "sshl.sat" => signed_saturate(sa.shl(b.low() as u32)),
        "uadd.sat" => unsigned_saturate(a + b),
        "usub.sat" => unsigned_saturate(a - b),
        "ushl.sat" => unsigned_saturate(a.shl(b.low() as u32)),
        _ => return None,
    };
    Some(Scalar::new(result.wrap(result_width)))
}

/// Whether the `bits` of a value lie in the range from `low` up to `high`, which may wrap.
pub(crate) fn is_in_range(bits: &Number, low: &Number, high: &Number) -> bool {
    if low <= high { low <= bits && bits < high } else { low <= bits || bits < high }
}
