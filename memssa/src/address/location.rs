//! The bytes that an instruction touches.

use cranelift_entity::packed_option::PackedOption;
use memopt_ir::{Attachments, Block};

use crate::Address;

/// How far an access extends from its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Size {
    /// Exactly this many bytes.
    Exact(u64),
    /// Any bytes from the address on.
    After,
    /// Any bytes of the object, also before the address.
    Anywhere,
}

impl Size {
    /// The number of bytes, if it is known.
    #[inline]
    pub fn bytes(self) -> Option<u64> {
        if let Self::Exact(bytes) = self { Some(bytes) } else { None }
    }

    /// Larger sizes count as unknown, so that offsets and sizes can be added without overflow.
    pub(crate) fn of(bytes: Option<u64>) -> Self {
        bytes.filter(|&bytes| bytes < 1 << 60).map_or(Self::After, Self::Exact)
    }
}

/// Some bytes of memory, and what the instruction that touches them promises about them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Location {
    /// Where the bytes start.
    pub address: Address,
    /// How many there are.
    pub size: Size,
    /// Only some of the bytes may be touched, so the object need not be large enough for all of them.
    pub(crate) is_upper_bound: bool,
    /// The instruction's metadata, for its alias tags.
    pub(crate) tags: Attachments,
    /// Where the access runs, if its address has indices: the branches that lead there may bound them.
    pub(crate) block: PackedOption<Block>,
    /// A cycle has been crossed that computes the address anew, so `%p` here need not be `%p` in the other location.
    pub(crate) has_stale_values: bool,
    /// A cycle has been crossed that declares an alias scope anew.
    pub(crate) has_stale_scopes: bool,
}

impl Location {
    /// The bytes at an address, with no promises.
    #[inline]
    pub fn new(address: Address, size: Size) -> Self {
        Self {
            address,
            size,
            is_upper_bound: false,
            tags: Attachments::EMPTY,
            block: None.into(),
            has_stale_values: false,
            has_stale_scopes: false,
        }
    }

    /// The same bytes, without what holds only if the instruction runs: its tags, and the conditions that guard it.
    #[must_use]
    pub fn without_promises(self) -> Self {
        Self { tags: Attachments::EMPTY, block: None.into(), ..self }
    }

    /// The same bytes, with the promises of `tags`.
    #[must_use]
    pub fn with_tags(self, tags: Attachments) -> Self {
        Self { tags, ..self }
    }

    /// Whether the names in the address still denote the values that they had at the access.
    #[inline]
    pub fn is_current(&self) -> bool {
        !self.has_stale_values
    }

    /// Whether an answer for this location also holds for `other`, which has the same bytes.
    #[inline]
    #[doc(hidden)]
    pub fn promises_no_more_than(&self, other: &Self) -> bool {
        self.has_stale_values >= other.has_stale_values
            && self.has_stale_scopes >= other.has_stale_scopes
            && (self.block.is_none() || self.block == other.block)
    }

    /// This location, having crossed the cycles that `other` has crossed too.
    #[must_use]
    #[doc(hidden)]
    pub fn as_stale_as(mut self, other: &Self) -> Self {
        self.has_stale_values |= other.has_stale_values;
        self.has_stale_scopes |= other.has_stale_scopes;
        self
    }

    /// How many bytes past `origin` this location starts, if that is a constant.
    #[inline]
    pub fn distance_from(&self, origin: &Self) -> Option<i64> {
        self.address.distance_from(&origin.address).filter(|_| self.is_current() && origin.is_current())
    }

    /// The offset of `part` in this location, if all its bytes lie in it.
    #[inline]
    pub fn offset_of(&self, part: &Self) -> Option<u64> {
        let offset = u64::try_from(part.distance_from(self)?).ok()?;
        (offset + part.size.bytes()? <= self.size.bytes()?).then_some(offset)
    }
}
