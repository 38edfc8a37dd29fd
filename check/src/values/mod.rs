//! The values that registers hold, and the arithmetic on them.
//!
//! A program has some freedom: the bits of `undef`, the result of `freeze`, the payload of a NaN. A run treats that
//! freedom in one of two ways, which its [`Mode`] names.

pub(crate) mod float;
pub(crate) mod integer;
mod number;

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

pub(crate) use self::number::Number;

/// Why a run cannot go on.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(crate) enum Stop {
    /// It has broken this rule.
    Undefined(Cow<'static, str>),
    /// It needs this, which the interpreter lacks.
    Unsupported(Cow<'static, str>),
    /// Where it goes next depends on a choice that the program is free to make.
    Undetermined,
    OutOfSteps,
}

pub(crate) type Result<T> = std::result::Result<T, Stop>;

pub(crate) fn undefined<T>(rule: impl Into<Cow<'static, str>>) -> Result<T> {
    Err(Stop::Undefined(rule.into()))
}

pub(crate) fn unsupported<T>(what: impl Into<Cow<'static, str>>) -> Result<T> {
    Err(Stop::Unsupported(what.into()))
}

/// How a run treats the program's freedom.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Mode {
    /// It makes each choice, at random. All that it computes can really happen.
    Choosing,
    /// It makes none, and marks as unknown every bit that some choice could change. What is left is certain.
    ///
    /// The original of a refinement check runs like this, so that its freedom never causes a false alarm.
    Covering,
}

/// What a pointer is allowed to access: an index into the memory's table.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub(crate) struct Provenance(pub u32);

impl Provenance {
    /// Nothing, as for null.
    pub const NONE: Self = Self(0);
    /// Whatever object is at its address, as for a pointer that was made from an integer.
    pub const ANY: Self = Self(1);

    #[inline]
    pub fn names_object(self) -> bool {
        self.0 > 1
    }
}

/// The choice of the input that a value is a copy of, counted from 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub(crate) struct Source(pub u32);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum State {
    /// Its unknown bits, if it has any, may be `undef`.
    Plain,
    /// Its unknown bits have some one value.
    Frozen,
    Poison,
}

/// An integer, a floating-point number or a pointer.
#[derive(Clone, PartialEq, Debug)]
pub(crate) struct Scalar {
    /// Its bits, read as unsigned.
    pub bits: Number,
    /// The bits that may be either, which are clear in `bits`. Never zero.
    pub unknown: Option<Rc<Number>>,
    pub state: State,
    /// In a [covering](Mode::Covering) run an integer has one too, if it is an address that the program cannot predict.
    pub provenance: Provenance,
    pub source: Source,
}

impl Scalar {
    pub const POISON: Self = Self { state: State::Poison, ..Self::ZERO };
    pub const ZERO: Self = Self {
        bits: Number::ZERO,
        unknown: None,
        state: State::Plain,
        provenance: Provenance::NONE,
        source: Source(0),
    };

    #[inline]
    pub fn new(bits: impl Into<Number>) -> Self {
        Self { bits: bits.into(), unknown: None, state: State::Plain, provenance: Provenance::NONE, source: Source(0) }
    }

    pub fn pointer(address: u64, provenance: Provenance) -> Self {
        Self { provenance, ..Self::new(address) }
    }

    pub fn undef(width: u32) -> Self {
        Self::ZERO.with_unknown(Number::mask(width))
    }

    /// The same known bits, with those of `mask` unknown.
    #[must_use]
    #[inline]
    pub fn with_unknown(mut self, mask: Number) -> Self {
        self.unknown = None;
        if !mask.is_zero() {
            self.bits = self.bits.without(&mask);
            self.unknown = Some(Rc::new(mask));
        }
        self
    }

    #[must_use]
    pub fn with_provenance(self, provenance: Provenance) -> Self {
        Self { provenance, ..self }
    }

    /// The pointer that has this one's provenance, at `address`.
    #[must_use]
    pub fn at(&self, address: u64) -> Self {
        Self::pointer(address, self.provenance)
    }

    #[inline]
    pub fn unknown(&self) -> Number {
        self.unknown.as_deref().cloned().unwrap_or(Number::ZERO)
    }

    #[inline]
    pub fn is_poison(&self) -> bool {
        self.state == State::Poison
    }

    #[inline]
    pub fn has_unknown(&self) -> bool {
        self.unknown.is_some()
    }

    /// Whether it is one value that is not poison.
    #[inline]
    pub fn is_known(&self) -> bool {
        !self.is_poison() && !self.has_unknown()
    }

    /// Its bits, for a use where poison and `undef` are undefined behaviour.
    #[inline]
    pub fn require(&self, what: &'static str) -> Result<&Number> {
        match self.state {
            State::Poison => undefined(format!("{what} is poison")),
            State::Frozen if self.has_unknown() => Err(Stop::Undetermined),
            _ if self.has_unknown() => undefined(format!("{what} is undef")),
            _ => Ok(&self.bits),
        }
    }
}

/// What a register holds.
#[derive(Clone, PartialEq, Debug)]
pub(crate) enum Val {
    Scalar(Scalar),
    /// The lanes of a vector, or the members of an aggregate.
    List(Rc<[Val]>),
}

impl Val {
    /// What `void` has, and a register that has not been set.
    pub const NOTHING: Self = Self::Scalar(Scalar::POISON);

    #[inline]
    pub fn scalar(&self) -> &Scalar {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::List(_) => unreachable!("verified IR uses a vector or an aggregate only as one"),
        }
    }

    /// Its members, or itself alone if it is a scalar.
    pub fn members(&self) -> &[Self] {
        match self {
            Self::Scalar(_) => std::slice::from_ref(self),
            Self::List(members) => members,
        }
    }

    /// Lane `index` of a vector. A scalar has its value in every lane.
    pub fn lane(&self, index: usize) -> &Scalar {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::List(lanes) => lanes[index].scalar(),
        }
    }

    /// Applies `change` to each scalar, however deep.
    pub fn map(&self, change: &mut dyn FnMut(&Scalar) -> Result<Scalar>) -> Result<Self> {
        match self {
            Self::Scalar(scalar) => change(scalar).map(Self::Scalar),
            Self::List(members) => {
                members.iter().map(|member| member.map(change)).collect::<Result<_>>().map(Self::List)
            }
        }
    }

    pub fn any(&self, test: &dyn Fn(&Scalar) -> bool) -> bool {
        match self {
            Self::Scalar(scalar) => test(scalar),
            Self::List(members) => members.iter().any(|member| member.any(test)),
        }
    }
}

impl From<Scalar> for Val {
    #[inline]
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl FromIterator<Scalar> for Val {
    fn from_iter<I: IntoIterator<Item = Scalar>>(lanes: I) -> Self {
        Self::List(lanes.into_iter().map(Self::Scalar).collect())
    }
}

/// A seeded stream of random numbers (SplitMix64).
#[derive(Clone, Debug)]
pub(crate) struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.next() % count as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len().max(1)))
    }

    pub fn bits(&mut self, width: u32) -> Number {
        (0..width.div_ceil(64)).fold(Number::ZERO, |high, _| &high.shl(64) | &self.next().into()).wrap(width)
    }
}

/// A number that stands for `parts`, and is the same in every run.
pub(crate) fn key(parts: impl Hash) -> u64 {
    Random(rustc_hash::FxBuildHasher.hash_one(parts)).next()
}

/// The mode of a run, and the source of its choices.
pub(crate) struct Freedom {
    pub mode: Mode,
    pub random: Random,
}

impl Freedom {
    pub fn is_covering(&self) -> bool {
        self.mode == Mode::Covering
    }

    /// One of the values that `scalar` may have at this use.
    pub fn choose(&mut self, scalar: &Scalar, width: u32) -> Scalar {
        let filling = match self.random.below(4) {
            0 => Number::ZERO,
            1 => Number::mask(width),
            _ => self.random.bits(width),
        };
        Scalar { bits: &scalar.bits | &(&scalar.unknown() & &filling), ..Scalar::ZERO }
            .with_provenance(scalar.provenance)
    }

    pub fn freeze(&mut self, scalar: &Scalar, width: u32) -> Scalar {
        let scalar = if scalar.is_poison() { &Scalar::undef(width) } else { scalar };
        match self.mode {
            _ if scalar.is_known() => scalar.clone(),
            Mode::Choosing => self.choose(scalar, width),
            Mode::Covering => Scalar { state: State::Frozen, ..scalar.clone() },
        }
    }

    /// The result of `operation`, of `width` bits, on operands that may have unknown bits and are not poison.
    /// `may_be_poison` says whether some operands make it poison.
    pub fn apply(
        &mut self,
        operands: &[(&Scalar, u32)],
        width: u32,
        may_be_poison: bool,
        operation: impl Fn(&[Number]) -> Result<Scalar>,
    ) -> Result<Scalar> {
        type Operands = smallvec::SmallVec<[Number; 3]>;
        if operands.iter().all(|(operand, _)| operand.is_known()) {
            return operation(&operands.iter().map(|(operand, _)| operand.bits.clone()).collect::<Operands>());
        } else if self.is_covering() {
            let is_frozen = operands.iter().all(|(operand, _)| operand.is_known() || operand.state == State::Frozen);
            let state = if is_frozen { State::Frozen } else { State::Plain };
            return Ok(if may_be_poison { Scalar::POISON } else { Scalar { state, ..Scalar::undef(width) } });
        }
        let mut sample = || {
            operation(&operands.iter().map(|&(operand, width)| self.choose(operand, width).bits).collect::<Operands>())
        };
        let first = sample()?;
        // Two results that differ in one bit are exactly what one undefined bit stands for.
        for _ in 0..3 {
            let second = sample()?;
            let differing = &first.bits ^ &second.bits;
            if first.is_known() && second.is_known() && !differing.is_zero() {
                let is_one_bit = (&differing & &(&differing - &Number::ONE)).is_zero();
                return Ok(if is_one_bit { first.with_unknown(differing) } else { first });
            }
        }
        Ok(first)
    }
}

/// Cuts the bits of `lanes`, each `from` bits wide, into pieces of `to` bits. A piece is poison if any of its bits is.
pub(crate) fn regroup(lanes: &[Scalar], from: u32, to: u32, is_big_endian: bool) -> Vec<Scalar> {
    let total = lanes.len() as u32 * from;
    let piece = |low: u32| {
        let (mut bits, mut unknown, mut state) = (Number::ZERO, Number::ZERO, State::Frozen);
        for index in low / from..=(low + to - 1) / from {
            let lane = &lanes[if is_big_endian { lanes.len() - 1 - index as usize } else { index as usize }];
            let place = |part: &Number| match (index * from).checked_sub(low) {
                Some(above) => part.shl(above).wrap(to),
                None => part.shr(low - index * from).wrap(to),
            };
            if lane.is_poison() {
                return Scalar::POISON;
            } else if lane.has_unknown() && lane.state == State::Plain {
                state = State::Plain;
            }
            (bits, unknown) = (&bits | &place(&lane.bits), &unknown | &place(&lane.unknown()));
        }
        let state = if unknown.is_zero() { State::Plain } else { state };
        Scalar { state, ..Scalar::new(bits).with_unknown(unknown) }
    };
    let mut pieces: Vec<Scalar> = (0..total / to).map(|index| piece(index * to)).collect();
    if is_big_endian {
        pieces.reverse();
    }
    pieces
}
