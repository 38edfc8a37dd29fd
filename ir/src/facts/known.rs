//! What is known of an integer: its bits, its unsigned range and its signed range, each tightening the others.
//!
//! ```llvm
//! %low = and i32 %x, 12        ; bits 0000..??00, so from 0 to 12
//! %sum = add i32 %low, 3       ; from 3 to 15, so the top 28 bits are clear and nothing wraps
//! ```
//!
//! This file has only the step from an instruction's operands to its result. A pass supplies what it knows of the
//! operands: from a table, from the branches that it has passed, or from a short search.
//!
//! Every fact holds unless the value is poison.

use crate::{Attr, AttrKind, BinOp, CastOp, Context, Flags, Function, Inst, IntPred, Intrinsic, MdKind, Op, Value};

/// A phi with more operands is rarely bounded, and would make each question about it slow.
const MAX_INCOMING: usize = 16;

/// The values that an integer of at most 64 bits may have. The ranges include both ends.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "the fields are the width, the bits known clear and set, and the two ranges")]
pub struct Known {
    pub bits: u32,
    pub zeros: u64,
    pub ones: u64,
    pub umin: u64,
    pub umax: u64,
    pub smin: i64,
    pub smax: i64,
}

fn mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits).unwrap_or(0)
}

fn extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

impl Known {
    /// Any value of this width.
    #[inline]
    pub fn any(bits: u32) -> Self {
        let smax = (mask(bits) >> 1) as i64;
        Self { bits, zeros: 0, ones: 0, umin: 0, umax: mask(bits), smin: !smax, smax }
    }

    /// Just the low bits of `value`.
    #[inline]
    pub fn exactly(value: u64, bits: u32) -> Self {
        let (value, signed) = (value & mask(bits), extend(value, bits));
        Self { bits, zeros: !value & mask(bits), ones: value, umin: value, umax: value, smin: signed, smax: signed }
    }

    /// The width of `value`, if it is an integer that this type can describe.
    #[inline(always)]
    pub fn width(ctx: &Context, func: &Function, value: Value) -> Option<u32> {
        ctx.int_bits(func.type_of(ctx, value)).filter(|&bits| bits <= 64)
    }

    /// The one value that is left, if only one is.
    #[inline]
    pub fn constant(self) -> Option<u64> {
        (self.umin == self.umax).then_some(self.umin)
    }

    /// The bits that may be set.
    pub fn possible_ones(self) -> u64 {
        !self.zeros & mask(self.bits)
    }

    /// Whether `value` is among the values.
    pub fn allows(self, value: u64) -> bool {
        self.intersect(Self::exactly(value, self.bits)).is_some()
    }

    /// Lets each of the three descriptions tighten the others. `None` if they contradict each other.
    fn tightened(mut self) -> Option<Self> {
        let (all, sign) = (mask(self.bits), 1 << (self.bits - 1));
        (self.zeros, self.ones) = (self.zeros & all, self.ones & all);
        let free_sign = sign & !(self.zeros | self.ones);
        self.umin = self.umin.max(self.ones);
        self.umax = self.umax.min(all & !self.zeros);
        self.smin = self.smin.max(extend(self.ones | free_sign, self.bits));
        self.smax = self.smax.min(extend(!self.zeros & !free_sign, self.bits));
        if self.umax < sign && self.smin < 0 {
            self.smin = 0;
        }
        if (self.smin < 0) == (self.smax < 0) {
            self.umin = self.umin.max(self.smin as u64 & all);
            self.umax = self.umax.min(self.smax as u64 & all);
        }
        if (self.umin ^ self.umax) & sign == 0 {
            self.smin = self.smin.max(extend(self.umin, self.bits));
            self.smax = self.smax.min(extend(self.umax, self.bits));
        }
        let shared = all & !mask(64 - (self.umin ^ self.umax).leading_zeros());
        self.zeros |= shared & !self.umin;
        self.ones |= shared & self.umin;
        (self.umin <= self.umax && self.smin <= self.smax && self.zeros & self.ones == 0).then_some(self)
    }

    /// The values that both allow, unless there is none.
    pub fn intersect(self, other: Self) -> Option<Self> {
        Self {
            bits: self.bits,
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            umin: self.umin.max(other.umin),
            umax: self.umax.min(other.umax),
            smin: self.smin.max(other.smin),
            smax: self.smax.min(other.smax),
        }
        .tightened()
    }

    /// A description that allows the values of both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self {
            bits: self.bits,
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            umin: self.umin.min(other.umin),
            umax: self.umax.max(other.umax),
            smin: self.smin.min(other.smin),
            smax: self.smax.max(other.smax),
        }
    }

    /// Those of the values that stand in `relation` to some value of `other`, unless there is none.
    pub fn given(mut self, relation: IntPred, other: Self) -> Option<Self> {
        match relation {
            IntPred::Eq => return self.intersect(other),
            IntPred::Ne if other.constant().is_none() => return Some(self),
            IntPred::Ne => {
                self.umin = self.umin.checked_add(u64::from(self.umin == other.umin))?;
                self.umax = self.umax.checked_sub(u64::from(self.umax == other.umin))?;
                self.smin = self.smin.checked_add(i64::from(self.smin == other.smin))?;
                self.smax = self.smax.checked_sub(i64::from(self.smax == other.smin))?;
            }
            IntPred::Ult => self.umax = self.umax.min(other.umax.checked_sub(1)?),
            IntPred::Ule => self.umax = self.umax.min(other.umax),
            IntPred::Ugt => self.umin = self.umin.max(other.umin.checked_add(1)?),
            IntPred::Uge => self.umin = self.umin.max(other.umin),
            IntPred::Slt => self.smax = self.smax.min(other.smax.checked_sub(1)?),
            IntPred::Sle => self.smax = self.smax.min(other.smax),
            IntPred::Sgt => self.smin = self.smin.max(other.smin.checked_add(1)?),
            IntPred::Sge => self.smin = self.smin.max(other.smin),
        }
        self.tightened()
    }

    /// The outcome of a comparison, if it is the same for all the values.
    pub fn compare(self, relation: IntPred, other: Self) -> Option<bool> {
        if self.given(relation, other).is_none() {
            return Some(false);
        }
        self.given(relation.inverse(), other).is_none().then_some(true)
    }

    /// The least and greatest results of `op` before they wrap, for unsigned and for signed operands.
    fn exact_ranges(self, op: BinOp, other: Self) -> Option<[(i128, i128); 2]> {
        let ranges = |it: Self| [(it.umin.into(), it.umax.into()), (it.smin.into(), it.smax.into())];
        let ours: [(i128, i128); 2] = ranges(self);
        let theirs: [(i128, i128); 2] = match op {
            BinOp::Shl if other.umax < self.bits.into() => [(1 << other.umin, 1 << other.umax); 2],
            BinOp::Add | BinOp::Sub | BinOp::Mul => ranges(other),
            _ => return None,
        };
        Some([0, 1].map(|side| {
            let ((a, b), (c, d)) = (ours[side], theirs[side]);
            match op {
                BinOp::Add => (a + c, b + d),
                BinOp::Sub => (a - d, b - c),
                _ => {
                    let [p, q, r, s] = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| x.saturating_mul(y));
                    (p.min(q).min(r).min(s), p.max(q).max(r).max(s))
                }
            }
        }))
    }

    /// Those of `nuw` and `nsw` that `self op other` is certain to keep.
    pub fn no_wrap_flags(self, op: BinOp, other: Self) -> Flags {
        let (Some([unsigned, signed]), any) = (self.exact_ranges(op, other), Self::any(self.bits)) else {
            return Flags::NONE;
        };
        let mut flags = Flags::NONE;
        if unsigned.0 >= 0 && unsigned.1 <= any.umax.into() {
            flags |= Flags::NUW;
        }
        if signed.0 >= any.smin.into() && signed.1 <= any.smax.into() {
            flags |= Flags::NSW;
        }
        flags
    }

    /// The result of `self op other`.
    #[must_use]
    pub fn binary(self, op: BinOp, flags: Flags, other: Self) -> Self {
        let (a, b, any) = (self, other, Self::any(self.bits));
        let mut result = any;
        if let Some([unsigned, signed]) = a.exact_ranges(op, b) {
            if flags.contains(Flags::NUW) || unsigned.0 >= 0 && unsigned.1 <= any.umax.into() {
                [result.umin, result.umax] = [unsigned.0, unsigned.1].map(|end| end.clamp(0, any.umax.into()) as u64);
            }
            if flags.contains(Flags::NSW) || signed.0 >= any.smin.into() && signed.1 <= any.smax.into() {
                let clamp = |end: i128| end.clamp(any.smin.into(), any.smax.into()) as i64;
                (result.smin, result.smax) = (clamp(signed.0), clamp(signed.1));
            }
        }
        let shift = b.constant().filter(|&by| by < a.bits.into());
        let (low_a, low_b) = (a.zeros.trailing_ones(), b.zeros.trailing_ones());
        match (op, shift) {
            (BinOp::Add | BinOp::Sub, _) => result.zeros = mask(low_a.min(low_b)),
            (BinOp::Mul, _) => result.zeros = mask((low_a + low_b).min(64)),
            (BinOp::And, _) => {
                (result.zeros, result.ones, result.umax) = (a.zeros | b.zeros, a.ones & b.ones, a.umax.min(b.umax));
            }
            (BinOp::Or, _) => {
                (result.zeros, result.ones, result.umin) = (a.zeros & b.zeros, a.ones | b.ones, a.umin.max(b.umin));
            }
            (BinOp::Xor, _) => {
                result.zeros = a.zeros & b.zeros | a.ones & b.ones;
                result.ones = a.zeros & b.ones | a.ones & b.zeros;
            }
            (BinOp::Shl, Some(by)) => (result.zeros, result.ones) = (a.zeros << by | mask(by as u32), a.ones << by),
            (BinOp::Shl, None) => result.zeros = mask(low_a),
            (BinOp::LShr, Some(by)) => {
                (result.zeros, result.ones) = (a.zeros >> by, a.ones >> by);
                (result.umin, result.umax) = (a.umin >> by, a.umax >> by);
            }
            (BinOp::LShr, None) => result.umax = a.umax,
            (BinOp::AShr, Some(by)) => (result.smin, result.smax) = (a.smin >> by, a.smax >> by),
            (BinOp::UDiv, _) => (result.umin, result.umax) = (a.umin / b.umax.max(1), a.umax / b.umin.max(1)),
            (BinOp::URem, _) => result.umax = a.umax.min(b.umax.saturating_sub(1)),
            (BinOp::SDiv, _) if b.smin > 0 => {
                (result.smin, result.smax) = (a.smin.min(0) / b.smin, a.smax.max(0) / b.smin);
            }
            (BinOp::SRem, _) if b.smin > 0 => {
                (result.smin, result.smax) = (a.smin.clamp(1 - b.smax, 0), a.smax.clamp(0, b.smax - 1));
            }
            _ => {}
        }
        result.tightened().unwrap_or(any)
    }

    /// The result of a `zext`, `sext` or `trunc` to `bits`.
    #[must_use]
    pub fn cast(self, op: CastOp, bits: u32) -> Self {
        let any = Self::any(bits);
        let mut result = Self { zeros: self.zeros, ones: self.ones, ..any };
        if op == CastOp::ZExt || op == CastOp::Trunc && self.umax <= any.umax {
            (result.umin, result.umax) = (self.umin, self.umax);
        }
        if op == CastOp::SExt || op == CastOp::Trunc && self.smin >= any.smin && self.smax <= any.smax {
            (result.smin, result.smax) = (self.smin, self.smax);
        }
        result.tightened().unwrap_or(any)
    }

    /// What is known of a constant or an argument, and nothing of an instruction.
    #[inline]
    pub fn of_leaf(ctx: &Context, func: &Function, value: Value, bits: u32) -> Self {
        if let Some(constant) = ctx.as_u64(value) {
            return Self::exactly(constant, bits);
        }
        let stated = value.as_arg().and_then(|arg| Self::of_attr(ctx, func.arg_attrs(ctx, arg).get(AttrKind::Range)?));
        stated.unwrap_or(Self::any(bits))
    }

    /// What a search `depth` instructions deep finds.
    pub fn search(ctx: &Context, func: &Function, value: Value, bits: u32, depth: u32) -> Self {
        match value.as_inst() {
            Some(inst) if depth > 0 => Self::of_inst(ctx, func, inst, bits, &mut |operand, bits| {
                Self::search(ctx, func, operand, bits, depth - 1)
            }),
            _ => Self::of_leaf(ctx, func, value, bits),
        }
    }

    /// What follows for the result of `inst`, which is `bits` wide, from what `of` knows of a value of a given width.
    pub fn of_inst(
        ctx: &Context,
        func: &Function,
        inst: Inst,
        bits: u32,
        of: &mut dyn FnMut(Value, u32) -> Self,
    ) -> Self {
        let found = match (func.op(inst), func.operands(inst)) {
            (Op::Binary(op), &[left, right]) => Some(of(left, bits).binary(op, func.flags(inst), of(right, bits))),
            (Op::Cast(op @ (CastOp::ZExt | CastOp::SExt | CastOp::Trunc)), &[value]) => Self::width(ctx, func, value)
                .and_then(|from| {
                    let mut source = of(value, from);
                    if func.flags(inst).contains(Flags::NNEG) {
                        source = source.given(IntPred::Sge, Self::exactly(0, from))?;
                    }
                    Some(source.cast(op, bits))
                }),
            (Op::ICmp(relation), &[left, right]) => Self::width(ctx, func, left)
                .and_then(|width| of(left, width).compare(relation, of(right, width)))
                .map(|holds| Self::exactly(holds.into(), 1)),
            (Op::Select, &[condition, if_true, if_false]) => Some(match of(condition, 1).constant() {
                Some(holds) => of(if holds == 1 { if_true } else { if_false }, bits),
                None => of(if_true, bits).union(of(if_false, bits)),
            }),
            (Op::Phi, _) => Self::of_phi(ctx, func, inst, bits, &mut |value, _| of(value, bits)),
            (Op::Load(_), _) => Self::of_metadata(ctx, func, inst),
            (Op::Call(_) | Op::Invoke(_), _) => Self::of_call(ctx, func, inst, bits, of),
            _ => None,
        };
        found.unwrap_or(Self::any(bits))
    }

    /// What follows for `phi` from what `on_edge` knows of each operand as it comes from its block. A phi that only
    /// steps one way without wrapping never passes its starting values the other way.
    pub fn of_phi(
        ctx: &Context,
        func: &Function,
        phi: Inst,
        bits: u32,
        on_edge: &mut dyn FnMut(Value, crate::Block) -> Self,
    ) -> Option<Self> {
        if func.incoming(phi).len() > MAX_INCOMING {
            return None;
        }
        let any = Self::any(bits);
        let (mut all, mut starts) = (None::<Self>, None::<Self>);
        let (mut rises, mut falls, mut rises_unsigned) = (true, true, true);
        for (value, from) in func.incoming(phi).filter(|&(value, _)| value != phi.into()) {
            let known = on_edge(value, from);
            all = Some(all.map_or(known, |others| others.union(known)));
            if let Some((add, Op::Binary(BinOp::Add))) = func.def(value)
                && func.operand(add, 0) == phi.into()
                && let Some(step) = ctx.as_i64(func.operand(add, 1))
            {
                rises &= step > 0 && func.flags(add).contains(Flags::NSW);
                falls &= step < 0 && func.flags(add).contains(Flags::NSW);
                rises_unsigned &= func.flags(add).contains(Flags::NUW);
            } else {
                starts = Some(starts.map_or(known, |others| others.union(known)));
            }
        }
        let starts = starts?;
        all?.intersect(Self {
            smin: if rises { starts.smin } else { any.smin },
            smax: if falls { starts.smax } else { any.smax },
            umin: if rises_unsigned { starts.umin } else { 0 },
            ..any
        })
    }

    fn of_call(
        ctx: &Context,
        func: &Function,
        inst: Inst,
        bits: u32,
        of: &mut dyn FnMut(Value, u32) -> Self,
    ) -> Option<Self> {
        let (call, any) = (func.as_call(ctx, inst)?, Self::any(bits));
        let mut both = || (of(call.args[0], bits), of(call.args[1], bits));
        match call.intrinsic {
            Some(Intrinsic::Ctlz | Intrinsic::Cttz | Intrinsic::Ctpop) => Self { umax: bits.into(), ..any }.tightened(),
            Some(Intrinsic::SCmp | Intrinsic::UCmp) => Self { smin: -1, smax: 1, ..any }.tightened(),
            Some(Intrinsic::Abs) => {
                Self { umax: any.smax as u64 + u64::from(ctx.is_zero(call.args[1])), ..any }.tightened()
            }
            Some(Intrinsic::USubSat) => Self { umax: both().0.umax, ..any }.tightened(),
            Some(extreme @ (Intrinsic::UMin | Intrinsic::UMax | Intrinsic::SMin | Intrinsic::SMax)) => {
                let (a, b) = both();
                let relation = match extreme {
                    Intrinsic::UMin => IntPred::Ule,
                    Intrinsic::UMax => IntPred::Uge,
                    Intrinsic::SMin => IntPred::Sle,
                    _ => IntPred::Sge,
                };
                a.union(b).given(relation, a)?.given(relation, b)
            }
            _ => {
                let stated = call.result_attrs().into_iter().find_map(|set| set.get(AttrKind::Range));
                stated.map_or_else(|| Self::of_metadata(ctx, func, inst), |attr| Self::of_attr(ctx, attr))
            }
        }
    }

    fn of_attr(ctx: &Context, attr: &Attr) -> Option<Self> {
        let &Attr::Range(start, end) = attr else { return None };
        Self::of_half_open(ctx, start, end)
    }

    fn of_metadata(ctx: &Context, func: &Function, inst: Inst) -> Option<Self> {
        let mut ends = ctx.md_tuple(func.metadata(ctx, inst, MdKind::RANGE)?)?.map(|end| ctx.md_const(end?));
        let mut all = None::<Self>;
        while let Some(start) = ends.next() {
            let one = Self::of_half_open(ctx, start?, ends.next()??)?;
            all = Some(all.map_or(one, |others| others.union(one)));
        }
        all
    }

    /// The values from `start` up to `end`, which is left out, wrapping round if need be.
    fn of_half_open(ctx: &Context, start: crate::Const, end: crate::Const) -> Option<Self> {
        let bits = ctx.as_int(start)?.bits();
        let (first, last) = (ctx.as_u64(start)?, ctx.as_u64(end)?.wrapping_sub(1) & mask(bits));
        let mut result = Self::any(bits);
        if first <= last {
            (result.umin, result.umax) = (first, last);
        }
        if extend(first, bits) <= extend(last, bits) {
            (result.smin, result.smax) = (extend(first, bits), extend(last, bits));
        }
        result.tightened()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::IntPred::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};

    const BITS: u32 = 3;

    /// The description of every set of three-bit numbers, each with its members.
    fn sets() -> Vec<(Known, Vec<u64>)> {
        let describe = |set: u64| {
            let members: Vec<u64> = (0..8).filter(|member| set >> member & 1 == 1).collect();
            (members.iter().map(|&member| Known::exactly(member, BITS)).reduce(Known::union).unwrap(), members)
        };
        (1..256).map(describe).collect()
    }

    /// The result, unless it is poison or undefined.
    fn evaluate(op: BinOp, flags: Flags, a: u64, b: u64) -> Option<u64> {
        let apply = |a: i64, b: i64, by: u64| match op {
            BinOp::Add => Some(a + b),
            BinOp::Sub => Some(a - b),
            BinOp::Mul => Some(a * b),
            BinOp::And => Some(a & b),
            BinOp::Or => Some(a | b),
            BinOp::Xor => Some(a ^ b),
            BinOp::UDiv | BinOp::SDiv => a.checked_div(b),
            BinOp::URem | BinOp::SRem => a.checked_rem(b),
            BinOp::Shl => (by < 3).then(|| a << by),
            _ => (by < 3).then(|| a >> by),
        };
        let (unsigned, signed) = (apply(a as i64, b as i64, b)?, apply(extend(a, BITS), extend(b, BITS), b)?);
        let wraps = flags.contains(Flags::NUW) && !(0..8).contains(&unsigned)
            || flags.contains(Flags::NSW) && !(-4..4).contains(&signed);
        let is_signed = matches!(op, BinOp::SDiv | BinOp::SRem | BinOp::AShr);
        (!wraps).then_some(if is_signed { signed } else { unsigned } as u64 & 7)
    }

    #[test]
    fn results_allow_every_value_that_can_arise() {
        use BinOp::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
        let sets = sets();
        for ((a, left), (b, right)) in sets.iter().flat_map(|a| sets.iter().step_by(3).map(move |b| (a, b))) {
            let pairs = || left.iter().flat_map(|&x| right.iter().map(move |&y| (x, y)));
            for op in [Add, Sub, Mul, Shl, And, Or, Xor, LShr, AShr, UDiv, URem, SDiv, SRem] {
                let can_wrap = matches!(op, Add | Sub | Mul | Shl);
                for &flags in &[Flags::NONE, Flags::NUW, Flags::NSW][..if can_wrap { 3 } else { 1 }] {
                    let result = a.binary(op, flags, *b);
                    assert!(pairs().filter_map(|(x, y)| evaluate(op, flags, x, y)).all(|value| result.allows(value)));
                }
                let kept = a.no_wrap_flags(op, *b);
                assert!(pairs().all(|(x, y)| evaluate(op, kept, x, y) == evaluate(op, Flags::NONE, x, y)));
            }
            for (x, y) in pairs() {
                let (sx, sy) = (extend(x, BITS), extend(y, BITS));
                let outcomes = [x == y, x != y, x > y, x >= y, x < y, x <= y, sx > sy, sx >= sy, sx < sy, sx <= sy];
                for (relation, holds) in [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle].into_iter().zip(outcomes) {
                    assert!(!holds || a.given(relation, *b).is_some_and(|left| left.allows(x)));
                }
                assert!(a.cast(CastOp::ZExt, 5).allows(x) && a.cast(CastOp::SExt, 5).allows(sx as u64));
                assert!(a.cast(CastOp::Trunc, 2).allows(x));
            }
        }
    }
}
