//! Exact integers. Each operation of the IR is stated on these, as the Language Reference states it, and then wrapped.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Sub};
use std::rc::Rc;

use num_bigint::BigInt;

/// An integer of any size. `Big` holds only what `Small` cannot.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Number {
    Small(i128),
    Big(Rc<BigInt>),
}

use Number::{Big, Small};

impl Number {
    pub const ZERO: Self = Small(0);
    pub const ONE: Self = Small(1);

    fn big(&self) -> BigInt {
        match self {
            Small(value) => (*value).into(),
            Big(value) => (**value).clone(),
        }
    }

    /// The number whose low `bits` bits are set.
    #[inline]
    pub fn mask(bits: u32) -> Self {
        if bits < 127 { Small((1 << bits) - 1) } else { &Self::ONE.shl(bits) - &Self::ONE }
    }

    /// The low `bits` bits, read as unsigned.
    #[inline]
    pub fn wrap(&self, bits: u32) -> Self {
        self & &Self::mask(bits)
    }

    /// This unsigned number of `bits` bits, read as signed.
    #[inline]
    pub fn signed(&self, bits: u32) -> Self {
        if self.bit(bits - 1) { self - &Self::ONE.shl(bits) } else { self.clone() }
    }

    pub fn fits_unsigned(&self, bits: u32) -> bool {
        self.wrap(bits) == *self
    }

    pub fn fits_signed(&self, bits: u32) -> bool {
        self.wrap(bits).signed(bits) == *self
    }

    #[inline]
    pub fn bit(&self, position: u32) -> bool {
        match self {
            Small(value) => value >> position.min(127) & 1 == 1,
            Big(value) => value.bit(position.into()),
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self, Small(0))
    }

    /// The low 64 bits.
    #[inline]
    pub fn low(&self) -> u64 {
        self.low_128() as u64
    }

    #[inline]
    pub fn low_128(&self) -> u128 {
        match self {
            Small(value) => *value as u128,
            Big(_) => u128::try_from(self.wrap(128).big()).expect("it has been wrapped"),
        }
    }

    /// The number, or `u64::MAX` if that is less.
    pub fn clamped(&self) -> u64 {
        if self.fits_unsigned(64) { self.low() } else { u64::MAX }
    }

    #[inline]
    pub fn shl(&self, by: u32) -> Self {
        match self {
            &Small(value) if by < 127 && value << by >> by == value => Small(value << by),
            _ => (self.big() << by).into(),
        }
    }

    /// The quotient by a power of two, rounded down.
    #[inline]
    pub fn shr(&self, by: u32) -> Self {
        match self {
            Small(value) => Small(value >> by.min(127)),
            Big(value) => (&**value >> by).into(),
        }
    }

    /// The bits of `self` that are not in `other`.
    pub fn without(&self, other: &Self) -> Self {
        self ^ &(self & other)
    }

    /// How many of the low `bits` bits are clear, from the lowest up.
    pub fn trailing_zeros(&self, bits: u32) -> u32 {
        (0..bits).find(|&position| self.bit(position)).unwrap_or(bits)
    }
}

impl From<BigInt> for Number {
    fn from(value: BigInt) -> Self {
        i128::try_from(&value).map_or_else(|_| Big(Rc::new(value)), Small)
    }
}

impl From<u128> for Number {
    #[inline]
    fn from(value: u128) -> Self {
        i128::try_from(value).map_or_else(|_| Big(Rc::new(value.into())), Small)
    }
}

macro_rules! from_primitives {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Number {
            #[inline]
            fn from(value: $ty) -> Self {
                Small(value.into())
            }
        }
    )*};
}
from_primitives!(bool, u8, u32, u64, i32, i64, i128);

macro_rules! operators {
    ($($trait:ident $method:ident $small:expr;)*) => {$(
        impl $trait for &Number {
            type Output = Number;

            #[inline]
            fn $method(self, other: Self) -> Number {
                let small: fn(i128, i128) -> Option<i128> = $small;
                if let (&Small(a), &Small(b)) = (self, other) && let Some(result) = small(a, b) {
                    return Small(result);
                }
                self.big().$method(other.big()).into()
            }
        }
    )*};
}
operators! {
    Add add i128::checked_add;
    Sub sub i128::checked_sub;
    Mul mul i128::checked_mul;
    Div div i128::checked_div;
    Rem rem i128::checked_rem;
    BitAnd bitand |a, b| Some(a & b);
    BitOr bitor |a, b| Some(a | b);
    BitXor bitxor |a, b| Some(a ^ b);
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Small(a), Small(b)) => a.cmp(b),
            _ => self.big().cmp(&other.big()),
        }
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.big().fmt(f)
    }
}
