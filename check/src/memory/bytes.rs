//! Bytes, and how a scalar is spread over them.

use super::Filling;
use crate::values::{Number, Provenance, Scalar, Source, State};

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) enum Kind {
    #[default]
    Plain,
    /// Its unknown bits have some one value.
    Frozen,
    Poison,
    /// The byte of a pointer with this significance, from 0.
    Pointer(u8),
    /// The byte that the input has at the address in `source`. It gets a value when it is first loaded, and so one that
    /// suits the type of that load.
    Input,
}

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) struct Byte {
    pub value: u8,
    pub unknown: u8,
    pub kind: Kind,
    /// When the program last wrote it; 0 if it has not.
    pub epoch: u16,
    pub provenance: Provenance,
    pub source: Source,
}

impl Byte {
    pub const UNDEF: Self = Self { unknown: 0xff, ..Self::of(0) };

    pub const fn of(value: u8) -> Self {
        Self { value, unknown: 0, kind: Kind::Plain, epoch: 0, provenance: Provenance::NONE, source: Source(0) }
    }

    #[inline]
    pub fn filled(filling: Filling, address: u64) -> Self {
        match filling {
            Filling::Undef => Self::UNDEF,
            Filling::Zero => Self::of(0),
            Filling::Poison => Self { kind: Kind::Poison, ..Self::of(0) },
            Filling::Input => Self { kind: Kind::Input, source: Source(address as u32), ..Self::of(0) },
        }
    }

    /// The byte of `scalar` with this significance.
    #[inline]
    pub fn part_of(scalar: &Scalar, significance: u32) -> Self {
        let part = |bits: &Number| bits.shr(8 * significance).low() as u8;
        let kind = match scalar.state {
            State::Poison => Kind::Poison,
            _ if scalar.provenance.names_object() => Kind::Pointer(significance as u8),
            State::Frozen => Kind::Frozen,
            State::Plain => Kind::Plain,
        };
        let provenance = if scalar.provenance.names_object() { scalar.provenance } else { Provenance::NONE };
        let unknown = if scalar.has_unknown() { part(&scalar.unknown()) } else { 0 };
        Self { value: part(&scalar.bits), unknown, kind, epoch: 0, provenance, source: scalar.source }
    }
}

/// The scalar of `width` bits that `bytes` hold, least significant first. It has a provenance only if they are all of
/// one pointer, in order.
#[inline]
pub(crate) fn assemble(bytes: &[Byte], width: u32) -> Scalar {
    if bytes.iter().any(|byte| byte.kind == Kind::Poison) {
        return Scalar::POISON;
    }
    let gather = |part: fn(&Byte) -> u8| {
        let word = |chunk: &[Byte]| chunk.iter().rev().fold(0u64, |high, byte| high << 8 | u64::from(part(byte)));
        bytes.chunks(8).rev().fold(Number::ZERO, |high, chunk| &high.shl(64) | &word(chunk).into()).wrap(width)
    };
    let mut scalar = Scalar::new(gather(|byte| byte.value));
    if bytes.iter().any(|byte| byte.unknown != 0) {
        scalar = scalar.with_unknown(gather(|byte| byte.unknown));
        if bytes.iter().all(|byte| byte.unknown == 0 || byte.kind == Kind::Frozen) {
            scalar.state = State::Frozen;
        }
    }
    let first = bytes[0];
    if bytes
        .iter()
        .zip(0..=u8::MAX)
        .all(|(byte, place)| byte.kind == Kind::Pointer(place) && byte.provenance == first.provenance)
    {
        scalar.provenance = first.provenance;
    }
    scalar.source = first.source;
    scalar
}
