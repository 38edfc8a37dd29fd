//! The values of the `memory(...)` and `captures(...)` attributes.

/// Declares a set of bits with `|`, `&`, `contains`, `intersects` and `without`.
macro_rules! bit_set {
    ($(#[$doc:meta])* $name:ident($repr:ty) { $($(#[$item_doc:meta])* $item:ident = $bits:expr;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
        pub struct $name(pub(crate) $repr);

        impl $name {
            /// The empty set.
            pub const NONE: Self = Self(0);
            $($(#[$item_doc])* pub const $item: Self = Self($bits);)*

            /// Whether all of `other` is in the set.
            #[inline]
            pub fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }

            /// Whether any of `other` is in the set.
            #[inline]
            pub fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }

            /// The set less `other`.
            #[inline]
            #[must_use]
            pub fn without(self, other: Self) -> Self {
                Self(self.0 & !other.0)
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;
            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = Self;
            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl std::ops::BitOrAssign for $name {
            #[inline]
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }

        impl std::ops::BitAndAssign for $name {
            #[inline]
            fn bitand_assign(&mut self, other: Self) {
                self.0 &= other.0;
            }
        }
    };
}
pub(crate) use bit_set;

bit_set! {
    /// What something may do to some memory.
    ModRef(u8) {
        /// It may read.
        REF = 1;
        /// It may write.
        MOD = 2;
        /// It may read and write.
        BOTH = 3;
    }
}

impl ModRef {
    /// Whether it may read.
    #[inline]
    pub fn may_read(self) -> bool {
        self.intersects(Self::REF)
    }

    /// Whether it may write.
    #[inline]
    pub fn may_write(self) -> bool {
        self.intersects(Self::MOD)
    }
}

/// The kinds of memory that `memory(...)` tells apart, in the order that it prints them.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum MemoryKind {
    /// `argmem`: reached through pointer arguments.
    Argument,
    /// `inaccessiblemem`: out of this module's reach.
    Inaccessible,
    /// `errnomem`.
    Errno,
    /// All the rest.
    Other,
    /// `target_mem0`.
    Target0,
    /// `target_mem1`.
    Target1,
}

bit_set! {
    /// A [`ModRef`] for each [`MemoryKind`].
    MemoryEffects(u16) {
        /// Reads anything.
        READ = 0x555;
        /// Writes anything.
        WRITE = 0xaaa;
        /// Reads and writes anything.
        ANY = 0xfff;
    }
}

impl MemoryEffects {
    /// These effects on one kind of memory, and none on the others.
    pub const fn only(kind: MemoryKind, effects: ModRef) -> Self {
        Self((effects.0 as u16) << (2 * kind as u16))
    }

    /// These effects, and also those on one kind of memory.
    #[must_use]
    pub const fn with(self, kind: MemoryKind, effects: ModRef) -> Self {
        Self(self.0 | Self::only(kind, effects).0)
    }

    /// The effects on one kind of memory.
    #[inline]
    pub fn on(self, kind: MemoryKind) -> ModRef {
        ModRef((self.0 >> (2 * kind as u16)) as u8 & 3)
    }

    /// The effects on all kinds together.
    #[inline]
    pub fn overall(self) -> ModRef {
        ModRef(u8::from(self.intersects(Self::READ)) | u8::from(self.intersects(Self::WRITE)) << 1)
    }
}

bit_set! {
    /// The parts of a pointer that may be captured. A stronger part includes its weaker one.
    Captures(u8) {
        /// Whether the address is null.
        ADDRESS_IS_NULL = 1;
        /// The address.
        ADDRESS = 3;
        /// The right to read through it.
        READ_PROVENANCE = 4;
        /// The right to read and write through it.
        PROVENANCE = 12;
        /// Everything.
        ALL = 15;
    }
}

/// What a callee may capture of a pointer argument.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct CaptureInfo {
    /// Through its result.
    pub by_return: Captures,
    /// In any other way.
    pub otherwise: Captures,
}

impl CaptureInfo {
    /// `captures(none)`
    pub const NONE: Self = Self { by_return: Captures::NONE, otherwise: Captures::NONE };
    /// What holds without the attribute.
    pub const ALL: Self = Self { by_return: Captures::ALL, otherwise: Captures::ALL };
}

impl std::ops::BitAnd for CaptureInfo {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self { by_return: self.by_return & other.by_return, otherwise: self.otherwise & other.otherwise }
    }
}
