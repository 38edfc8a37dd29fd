//! Values: what an instruction's operands name.

use std::fmt;

use cranelift_entity::packed_option::ReservedValue;

use crate::Const;
use crate::support::interner::entity;

entity!(
    /// An instruction of one function, and the value that it produces.
    Inst,
    "inst"
);
entity!(
    /// A basic block of one function.
    Block,
    "block"
);
entity!(
    /// A function's argument; the index is its position.
    Arg,
    "arg"
);

/// An operand: a [`ValueKind`] packed into 32 bits.
///
/// Instructions, arguments and blocks sort the same way on every run, and before constants, which do not.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

/// What a [`Value`] is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ValueKind {
    /// An instruction's result.
    Inst(Inst),
    /// An argument of the function.
    Arg(Arg),
    /// A branch target, or the source of a phi's incoming value.
    Block(Block),
    /// Anything that belongs to the module: constants, globals, inline assembly and metadata.
    Const(Const),
}

const TAG_SHIFT: u32 = 30;
const INDEX_MASK: u32 = (1 << TAG_SHIFT) - 1;

macro_rules! conversions {
    ($($tag:literal $kind:ident $method:ident),*) => {
        impl Value {
            /// Unpacks the value.
            #[inline]
            pub fn kind(self) -> ValueKind {
                match self.0 >> TAG_SHIFT {
                    $($tag => ValueKind::$kind($kind::from_bits(self.0 & INDEX_MASK)),)*
                    _ => unreachable!("a tag has two bits"),
                }
            }
            $(
                #[doc = concat!("The [`", stringify!($kind), "`] that this value is, if it is one.")]
                #[inline]
                pub fn $method(self) -> Option<$kind> {
                    (self.0 >> TAG_SHIFT == $tag).then(|| $kind::from_bits(self.0 & INDEX_MASK))
                }
            )*
        }
        $(impl From<$kind> for Value {
            #[inline]
            fn from(entity: $kind) -> Self {
                debug_assert!(entity.as_u32() < INDEX_MASK);
                Self($tag << TAG_SHIFT | entity.as_u32())
            }
        })*
    };
}
conversions!(0 Inst as_inst, 1 Arg as_arg, 2 Block as_block, 3 Const as_const);

impl Value {
    /// Stands in an operand that is filled in later, as for a forward reference. No finished function holds it.
    pub const PENDING: Self = Self(u32::MAX);

    /// Whether the value belongs to the module and not to one function.
    #[inline]
    pub fn is_const(self) -> bool {
        self.as_const().is_some()
    }
}

impl ReservedValue for Value {
    #[inline]
    fn reserved_value() -> Self {
        Self::PENDING
    }

    #[inline]
    fn is_reserved_value(&self) -> bool {
        *self == Self::PENDING
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            ValueKind::Inst(inst) => inst.fmt(f),
            ValueKind::Arg(arg) => arg.fmt(f),
            ValueKind::Block(block) => block.fmt(f),
            ValueKind::Const(constant) => constant.fmt(f),
        }
    }
}
