//! Arithmetic on addresses.
//!
//! Where a slot or a heap block lies is a choice that the program does not control. A covering run therefore keeps, with
//! an integer that is such an address, the object that it is relative to. Offsets, differences within the object and its
//! alignment are then certain, and all else about the integer is unknown.

use memopt_ir::{BinOp, CastOp, Flags, IntPred, Type};

use super::Machine;
use super::instructions::Operands;
use super::outside::Sort;
use crate::memory::{Life, Object, Site};
use crate::values::{Number, Provenance, Result, Scalar, State, Stop, integer};

impl Machine<'_> {
    /// The object of `scalar`, if this run must not depend on where that lies.
    #[inline]
    pub(crate) fn movable(&self, scalar: &Scalar) -> Option<&Object> {
        let object =
            &self.memory.objects[self.memory.owner(scalar.provenance).filter(|_| self.freedom.is_covering())?];
        object.shared.is_none().then_some(object)
    }

    /// `scalar` as a number of `width` bits that is relative to no object.
    #[inline]
    pub(super) fn plain(&self, scalar: &Scalar, width: u32) -> Scalar {
        match self.movable(scalar) {
            Some(object) if !scalar.is_poison() => {
                let unknown = &Number::mask(width).without(&(object.align - 1).into()) | &scalar.unknown();
                Scalar { state: State::Frozen, ..Scalar::new(scalar.bits.clone()).with_unknown(unknown) }
            }
            _ => scalar.clone().with_provenance(Provenance::NONE),
        }
    }

    #[inline]
    pub(super) fn binary(&mut self, op: BinOp, flags: Flags, width: u32, a: &Scalar, b: &Scalar) -> Result<Scalar> {
        if a.provenance == Provenance::NONE && b.provenance == Provenance::NONE {
            return integer::binary(&mut self.freedom, op, flags, width, a, b);
        }
        let owners = [a, b].map(|operand| self.memory.owner(operand.provenance));
        let keeps_object = |mask: &Scalar, address: &Scalar| {
            let cleared = Number::mask(width).without(&mask.bits);
            self.movable(address).is_some_and(|object| cleared < object.align.into())
        };
        let kept = match (op, owners) {
            _ if !a.is_known() || !b.is_known() => None,
            (BinOp::Add | BinOp::Sub, [Some(_), None]) => Some(a.provenance),
            (BinOp::Add, [None, Some(_)]) => Some(b.provenance),
            (BinOp::Sub, [ours, theirs]) if ours == theirs => Some(Provenance::NONE),
            (BinOp::And, [Some(_), None]) if keeps_object(b, a) => Some(a.provenance),
            _ => None,
        };
        // Whether the sum wraps depends on where the object lies, unless it stays within the object.
        let may_wrap = |machine: &Self, result: &Scalar| {
            let is_inside = |object: &Object| (object.base..=object.end()).contains(&result.bits.low());
            flags != Flags::NONE && machine.movable(result).is_some_and(|object| !is_inside(object))
        };
        match kept {
            Some(provenance) => {
                let result = integer::binary(&mut self.freedom, op, flags, width, a, b)?.with_provenance(provenance);
                Ok(if may_wrap(self, &result) { Scalar::POISON } else { result })
            }
            None => {
                let (a, b) = (self.plain(a, width), self.plain(b, width));
                integer::binary(&mut self.freedom, op, flags, width, &a, &b)
            }
        }
    }

    #[inline]
    pub(super) fn compare(
        &mut self,
        condition: IntPred,
        flags: Flags,
        sort: Sort,
        a: &Scalar,
        b: &Scalar,
    ) -> Result<Scalar> {
        let exact = integer::compare(&mut self.freedom, condition, flags, sort.width(), a, b)?;
        if !exact.is_known() || self.memory.owner(a.provenance) == self.memory.owner(b.provenance) {
            return Ok(exact);
        }
        let is_equality = matches!(condition, IntPred::Eq | IntPred::Ne);
        let is_null = |scalar: &Scalar| scalar.bits.is_zero() && !scalar.provenance.names_object();
        let unknown = Scalar { state: State::Frozen, ..Scalar::undef(1) };
        if self.outside.is_some()
            && !self.runs_under_old_promises()
            && !is_null(a)
            && !is_null(b)
            && [a, b].iter().any(|side| self.memory.hides_address(side.provenance))
        {
            // The comparison tells an address that `captures` has promised not to.
            return match self.freedom.is_covering() {
                true => Err(Stop::Undetermined),
                false => Ok(if is_equality { Scalar::POISON } else { exact }),
            };
        } else if self.movable(a).is_none() && self.movable(b).is_none() {
            return Ok(exact);
        }
        // Two objects that are alive do not overlap, except for constants that the linker may merge.
        let inside = |scalar: &Scalar, slack: u64| {
            let object = &self.memory.objects[self.memory.owner(scalar.provenance)?];
            (object.base..object.end() + slack).contains(&scalar.bits.low()).then_some(object)
        };
        let is_mergeable = |object: &Object| object.is_constant && matches!(object.site, Site::Global(_));
        let is_certain = match (inside(a, 0), inside(b, 0)) {
            _ if is_null(a) || is_null(b) => {
                inside(a, 1).or(inside(b, 1)).is_some() && !condition.is_signed() && flags == Flags::NONE
            }
            (Some(ours), Some(theirs)) => {
                is_equality
                    && flags == Flags::NONE
                    && ours.life == Life::Alive
                    && theirs.life == Life::Alive
                    && !(is_mergeable(ours) && is_mergeable(theirs))
            }
            _ => false,
        };
        Ok(if is_certain {
            exact
        } else if flags == Flags::NONE {
            unknown
        } else {
            Scalar::POISON
        })
    }

    pub(super) fn convert_pointer(&mut self, op: CastOp, from: u32, to: u32, value: &Scalar) -> Result<Scalar> {
        if op == CastOp::AddrSpaceCast
            && !value.provenance.names_object()
            && self.freedom.is_covering()
            && !value.is_poison()
        {
            // Null need not stay null.
            return Ok(Scalar::undef(to));
        } else if op == CastOp::PtrToInt {
            self.memory.expose(value.provenance);
        }
        let is_whole = to >= self.address_bits;
        let number = if is_whole { value.clone() } else { self.plain(value, from) };
        let resized = integer::resize(
            &mut self.freedom,
            if to < from { CastOp::Trunc } else { CastOp::ZExt },
            Flags::NONE,
            from,
            to,
            &number,
        )?;
        let provenance = match op {
            _ if !resized.is_known() => Provenance::NONE,
            CastOp::AddrSpaceCast => value.provenance,
            CastOp::PtrToAddr if is_whole && self.movable(value).is_some() => {
                self.memory.narrow(value.provenance, memopt_ir::Captures::ADDRESS)
            }
            _ if is_whole && self.movable(value).is_some() => value.provenance,
            CastOp::IntToPtr if !resized.bits.is_zero() => Provenance::ANY,
            _ => Provenance::NONE,
        };
        Ok(Scalar { source: value.source, ..resized.with_provenance(provenance) })
    }

    /// Lane `lane` of a `getelementptr`.
    pub(super) fn element_pointer(
        &mut self,
        element: Type,
        flags: Flags,
        operands: &Operands,
        lane: usize,
    ) -> Result<Scalar> {
        let ctx = self.ctx;
        let (width, index_width) = (self.sort(operands[0].1)?.width(), ctx.index_bits(ctx.scalar_type(operands[0].1)));
        let mut base = operands[0].0.lane(lane).clone();
        if operands.iter().any(|(operand, _)| operand.lane(lane).is_poison()) {
            return Ok(Scalar::POISON);
        } else if base.has_unknown() && self.freedom.is_covering() {
            return Ok(if flags == Flags::NONE { Scalar::undef(width) } else { Scalar::POISON });
        } else if base.has_unknown() {
            base = self.freedom.choose(&base, width);
        }
        let object = self.memory.object_of(&base);
        let start = base.bits.wrap(index_width);
        let (mut address, mut signed_sum, mut current) = (start.clone(), Number::ZERO, element);
        for (position, (index, index_type)) in operands[1..].iter().enumerate() {
            let bits = self.sort(*index_type)?.width();
            let mut index = self.plain(index.lane(lane), bits);
            if index.has_unknown() && self.freedom.is_covering() {
                return if flags == Flags::NONE { Err(Stop::Undetermined) } else { Ok(Scalar::POISON) };
            } else if index.has_unknown() {
                index = self.freedom.choose(&index, bits);
            }
            let is_field = position > 0 && ctx.struct_body(current).is_some();
            let (count, stride) = if is_field {
                let offset = ctx.member_offset(current, index.bits.low());
                current = ctx.member_type(current, index.bits.low()).expect("the struct has the field");
                (Number::ONE, offset)
            } else {
                current = if position > 0 { ctx.member_type(current, 0).unwrap_or(Type::I8) } else { current };
                (index.bits.signed(bits), ctx.alloc_bytes(current))
            };
            let Some(stride) = stride.map(Number::from) else {
                return crate::values::unsupported("an offset in a scalable type");
            };
            if count.is_zero() || stride.is_zero() {
                continue;
            }
            let narrowed = count.wrap(index_width);
            let offset = &narrowed.signed(index_width) * &stride;
            signed_sum = &signed_sum + &offset;
            let next = &address + &offset;
            let wraps_signed = || {
                !count.fits_signed(index_width)
                    || !offset.fits_signed(index_width)
                    || !signed_sum.fits_signed(index_width)
                    || !next.fits_unsigned(index_width)
            };
            let wraps_unsigned = || {
                bits > index_width && !index.bits.fits_unsigned(index_width)
                    || !(&address + &(&narrowed * &stride)).fits_unsigned(index_width)
            };
            if flags.contains(Flags::NSW) && wraps_signed() || flags.contains(Flags::NUW) && wraps_unsigned() {
                return Ok(Scalar::POISON);
            }
            if flags.contains(Flags::INBOUNDS) {
                let (low, high) = (address.low().min(next.low()), address.low().max(next.low()));
                let may_be_anywhere = base.provenance == Provenance::ANY || self.is_null_valid(operands[0].1);
                match object.map(|id| &mut self.memory.objects[id]) {
                    Some(object) if low < object.base || high > object.end() => return Ok(Scalar::POISON),
                    Some(object) => object.extend_reach(low..high),
                    // An object may be at an address that the program has made up.
                    None if !self.freedom.is_covering() && may_be_anywhere => {}
                    None => return Ok(Scalar::POISON),
                }
            }
            address = next.wrap(index_width);
        }
        Ok(Scalar::new(&(&base.bits - &start) + &address).with_provenance(base.provenance))
    }
}
