//! How keywords, flags and numbers are written as fields. In a table, an entry's place is its number.

use crate::verify::typing;
use crate::{
    Align, BinOp, CastOp, ComdatKind, DllStorage, Flags, FloatPred, IntPred, Linkage, Op, Ordering, RmwOp, Sanitizer,
    TlsModel, UnnamedAddr, Visibility,
};

/// The number of `entry`.
#[inline]
pub(in crate::bitcode) fn number_in<T: PartialEq>(table: &[T], entry: T) -> u64 {
    table.iter().position(|other| *other == entry).expect("the table lists every value") as u64
}

/// The number of `entry` in a table whose numbers start at 1, or 0 for none.
pub(in crate::bitcode) fn optional_number_in<T: PartialEq>(table: &[T], entry: Option<T>) -> u64 {
    entry.map_or(0, |entry| 1 + number_in(table, entry))
}

macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident: $ty:ident = [$($variant:ident),* $(,)?];)*) => {
        $($(#[$doc])* pub(in crate::bitcode) const $name: &[$ty] = &[$($ty::$variant),*];)*
    };
}

tables! {
    INT_OPS: BinOp = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];
    CASTS: CastOp = [
        Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr, BitCast, AddrSpaceCast,
        PtrToAddr,
    ];
    FLOAT_PREDS: FloatPred = [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True];
    /// Their numbers start at [`FIRST_INT_PRED`].
    INT_PREDS: IntPred = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];
    RMW_OPS: RmwOp = [
        Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin, UIncWrap, UDecWrap, USubCond,
        USubSat, FMaximum, FMinimum,
    ];
    ORDERINGS: Ordering = [NotAtomic, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst];
    VISIBILITIES: Visibility = [Default, Hidden, Protected];
    UNNAMED_ADDRS: UnnamedAddr = [None, Global, Local];
    /// Their numbers start at 1.
    DLL_STORAGES: DllStorage = [Import, Export];
    /// Their numbers start at 1.
    TLS_MODELS: TlsModel = [GeneralDynamic, LocalDynamic, InitialExec, LocalExec];
    /// Their numbers start at 1.
    COMDAT_KINDS: ComdatKind = [Any, ExactMatch, Largest, NoDeduplicate, SameSize];
    /// Each has the bit of its place.
    SANITIZERS: Sanitizer = [NoAddress, NoHwAddress, MemTag, DynamicInit];
}

pub(in crate::bitcode) const FIRST_INT_PRED: u64 = 32;

/// Their numbers start at 1.
pub(in crate::bitcode) const CODE_MODELS: &[&[u8]] = &[b"tiny", b"small", b"kernel", b"medium", b"large"];

/// A floating-point operator has the number of an integer one, and the operands' type tells them apart.
pub(in crate::bitcode) const FLOAT_OPS: &[Option<BinOp>] =
    &[Some(BinOp::FAdd), Some(BinOp::FSub), Some(BinOp::FMul), None, Some(BinOp::FDiv), None, Some(BinOp::FRem)];

/// The gaps are linkages that LLVM has retired.
#[rustfmt::skip]
pub(in crate::bitcode) const LINKAGES: &[Option<Linkage>] = {
    use Linkage::*;
    &[
        Some(External), None, Some(Appending), Some(Internal), None, None, None, Some(ExternWeak), Some(Common),
        Some(Private), None, None, Some(AvailableExternally), None, None, None, Some(Weak), Some(WeakOdr),
        Some(LinkOnce), Some(LinkOnceOdr),
    ]
};

/// The parts of the field of a `call` or `callbr` that holds its calling convention.
pub(in crate::bitcode) mod call {
    pub const TAIL: u64 = 1;
    pub const CONVENTION_SHIFT: u32 = 1;
    pub const CONVENTION_MASK: u64 = 0x3ff;
    pub const MUST_TAIL: u64 = 1 << 14;
    pub const EXPLICIT_TYPE: u64 = 1 << 15;
    pub const NO_TAIL: u64 = 1 << 16;
    pub const HAS_FLAGS: u64 = 1 << 17;
    /// An `invoke` has this bit instead, and its convention is not shifted.
    pub const INVOKE_EXPLICIT_TYPE: u64 = 1 << 13;
    /// In an operand bundle, this field says that the next is metadata.
    pub const METADATA_MARKER: u64 = 0x8000_0000;
}

/// The parts of the field of an `alloca` that holds its alignment, whose exponent is in two pieces.
pub(in crate::bitcode) mod alloca {
    pub const LOW_ALIGN_BITS: u32 = 5;
    pub const LOW_ALIGN_MASK: u64 = 0x1f;
    pub const IN_ALLOCA: u64 = 1 << 5;
    pub const EXPLICIT_TYPE: u64 = 1 << 6;
    pub const SWIFT_ERROR: u64 = 1 << 7;
    pub const HIGH_ALIGN_SHIFT: u32 = 8;
}

/// The parts of the field of a global variable that holds its address space.
pub(in crate::bitcode) mod variable {
    pub const CONSTANT: u64 = 1;
    pub const EXPLICIT_TYPE: u64 = 2;
    pub const ADDRESS_SPACE_SHIFT: u32 = 2;
}

/// The flags that `op` may have, each at the place of its bit.
#[inline]
fn flag_bits(op: Op) -> &'static [Flags] {
    use Flags as F;
    match (op, typing::allowed_flags(op)) {
        (Op::Gep(_), _) => &[F::INBOUNDS, F::NSW, F::NUW],
        // Bit 0 once stood for all the others.
        (_, F::FAST) => &[F::NONE, F::NNAN, F::NINF, F::NSZ, F::ARCP, F::CONTRACT, F::AFN, F::REASSOC],
        (_, F::EXACT) => &[F::EXACT],
        (_, F::DISJOINT) => &[F::DISJOINT],
        (_, F::NNEG) => &[F::NNEG],
        (_, F::SAMESIGN) => &[F::SAMESIGN],
        (_, F::NONE) => &[],
        _ => &[F::NUW, F::NSW],
    }
}

#[inline]
pub(in crate::bitcode) fn encode_flags(op: Op, flags: Flags) -> u64 {
    let is_set = |flag: Flags| flag != Flags::NONE && flags.contains(flag);
    flag_bits(op).iter().enumerate().map(|(bit, &flag)| u64::from(is_set(flag)) << bit).sum()
}

/// `None` if `field` has a bit that means nothing for `op`.
#[inline]
pub(in crate::bitcode) fn decode_flags(op: Op, mut field: u64) -> Option<Flags> {
    let mut flags = Flags::NONE;
    while field != 0 {
        flags |= *flag_bits(op).get(field.trailing_zeros() as usize).filter(|&&flag| flag != Flags::NONE)?;
        field &= field - 1;
    }
    Some(flags)
}

/// One more than the exponent, so that 0 can stand for no alignment.
#[inline]
pub(in crate::bitcode) fn encode_align(align: Align) -> u64 {
    u64::from(align.bytes().trailing_zeros()) + 1
}

#[inline]
pub(in crate::bitcode) fn decode_align(field: u64) -> Option<Align> {
    Align::from_bytes(1u64.checked_shl(u32::try_from(field.checked_sub(1)?).ok()?)?)
}

/// The magnitude, and below it the sign. The least number has no magnitude, and is written as minus zero.
#[inline]
pub(in crate::bitcode) fn encode_signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

#[inline]
pub(in crate::bitcode) fn decode_signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 0 => (field >> 1) as i64,
        _ => -((field >> 1) as i64),
    }
}
