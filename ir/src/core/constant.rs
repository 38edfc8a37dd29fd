//! Constants, and the other operands that belong to the module.
//!
//! Invariant: a value has one spelling, as in LLVM. The constructors here turn an aggregate of zeros into `Zero`, an
//! array of `i8` into `Bytes` and a vector of one repeated lane into `Splat`, so equal constants have equal indices.

use crate::support::interner::entity;
use crate::{Context, Flags, Global, Md, Op, Symbol, Type, TypeKind, Value};

entity!(
    /// An interned constant.
    Const,
    "const"
);

/// A constant and its type.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct ConstData {
    /// The type.
    pub ty: Type,
    /// The value.
    pub kind: ConstKind,
}

/// The value of a constant.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum ConstKind {
    /// An integer of at most 64 bits, zero-extended.
    Int(u64),
    /// A wider integer: its 64-bit words, least significant first, without trailing zero words.
    WideInt(Box<[u64]>),
    /// The bits of a floating-point number, least significant word first.
    Float([u64; 2]),
    /// `null`, `none` or `zeroinitializer`, according to the type. Never a scalar number.
    Zero,
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
    /// The members of an array, struct or vector.
    Aggregate(Box<[Const]>),
    /// An array of `i8`.
    Bytes(Box<[u8]>),
    /// A vector whose lanes are all this constant.
    Splat(Const),
    /// The address of a global.
    Global(Global),
    /// A constant expression.
    Expr(Box<ConstExpr>),
    /// `blockaddress`: the block of that function whose [`address_label`](crate::Function::address_label) this is.
    BlockAddress(Global, Symbol),
    /// `dso_local_equivalent`.
    DsoLocalEquivalent(Global),
    /// `no_cfi`.
    NoCfi(Global),
    /// `ptrauth`, with its operands in order.
    PtrAuth(Box<[Const]>),
    /// Inline assembly, as the callee of a call.
    InlineAsm(Box<InlineAsm>),
    /// Metadata, as an argument of an intrinsic.
    Metadata(Md),
}

impl ConstKind {
    /// The constants that this one is built from.
    pub fn operands(&self) -> &[Const] {
        match self {
            Self::Aggregate(operands) | Self::PtrAuth(operands) => operands,
            Self::Expr(expr) => &expr.operands,
            Self::Splat(lane) => std::slice::from_ref(lane),
            _ => &[],
        }
    }
}

/// An operation on constants that is left to the linker.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct ConstExpr {
    /// The operation, with the same operands as the instruction.
    pub op: Op,
    /// Its flags.
    pub flags: Flags,
    /// Its operands.
    pub operands: Box<[Const]>,
    /// The bounds of a `getelementptr`'s `inrange`.
    pub in_range: Option<(i64, i64)>,
}

/// A piece of inline assembly.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs, reason = "the fields are LLVM's keywords")]
pub struct InlineAsm {
    pub text: Symbol,
    pub constraints: Symbol,
    pub side_effect: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub unwind: bool,
}

/// A scalar integer constant of at most 128 bits.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Int {
    value: u128,
    bits: u32,
}

impl Int {
    /// The low `bits` bits of `value`; `bits` is from 1 to 128.
    #[inline]
    pub fn new(value: u128, bits: u32) -> Self {
        Self { value: value & (u128::MAX >> (128 - bits)), bits }
    }

    /// The width.
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// The value, zero-extended.
    #[inline]
    pub fn unsigned(self) -> u128 {
        self.value
    }

    /// The value, sign-extended.
    #[inline]
    pub fn signed(self) -> i128 {
        (self.value << (128 - self.bits)) as i128 >> (128 - self.bits)
    }
}

impl Const {
    /// `i1 false`
    pub const FALSE: Self = Self(0);
    /// `i1 true`
    pub const TRUE: Self = Self(1);

    /// `true` or `false`.
    pub fn bool(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }
}

impl Context {
    /// Interns a constant that is already in its one spelling.
    #[doc(hidden)]
    pub fn intern_const(&self, ty: Type, kind: ConstKind) -> Const {
        self.constants.intern(ConstData { ty, kind })
    }

    /// The type and value of `constant`.
    #[inline]
    pub fn constant(&self, constant: Const) -> &ConstData {
        self.constants.get(constant)
    }

    /// What `value` is, if it is a constant.
    #[inline]
    pub fn const_kind(&self, value: impl Into<Value>) -> Option<&ConstKind> {
        value.into().as_const().map(|constant| &self.constant(constant).kind)
    }

    /// The integer of type `ty` with the low bits of `value`, in every lane if `ty` is a vector.
    pub fn uint(&self, ty: Type, value: u128) -> Const {
        let Some(bits) = self.int_bits(ty) else {
            assert!(self.is_vector(ty), "an integer constant has an integer or vector type");
            return self.splat(ty, self.uint(self.scalar_type(ty), value));
        };
        let value = Int::new(value, bits.min(128)).unsigned();
        if bits <= 64 {
            return self.intern_const(ty, ConstKind::Int(value as u64));
        }
        self.wide_int(ty, vec![value as u64, (value >> 64) as u64])
    }

    /// Like [`Context::uint`], but sign-extends `value`.
    pub fn int(&self, ty: Type, value: i128) -> Const {
        let scalar = self.scalar_type(ty);
        let bits = self.int_bits(scalar).expect("an integer constant has an integer or vector type");
        if bits <= 128 || value >= 0 {
            return self.uint(ty, value as u128);
        }
        let mut words = vec![value as u64, (value >> 64) as u64];
        words.resize(bits.div_ceil(64) as usize, u64::MAX);
        words[(bits as usize - 1) / 64] >>= bits.next_multiple_of(64) - bits;
        let constant = self.wide_int(scalar, words);
        if scalar == ty { constant } else { self.splat(ty, constant) }
    }

    /// An integer of more than 64 bits, from words that fit its width, least significant first.
    #[doc(hidden)]
    pub fn wide_int(&self, ty: Type, mut words: Vec<u64>) -> Const {
        while words.last() == Some(&0) {
            words.pop();
        }
        self.intern_const(ty, ConstKind::WideInt(words.into()))
    }

    /// The floating-point number with these bits.
    #[doc(hidden)]
    pub fn float_from_bits(&self, ty: Type, bits: u128) -> Const {
        self.intern_const(ty, ConstKind::Float([bits as u64, (bits >> 64) as u64]))
    }

    /// The value of `ty` whose bits are all zero.
    pub fn zero(&self, ty: Type) -> Const {
        match self.type_kind(ty) {
            TypeKind::Int { .. } => self.uint(ty, 0),
            TypeKind::Float(_) => self.float_from_bits(ty, 0),
            _ => self.intern_const(ty, ConstKind::Zero),
        }
    }

    /// `undef`.
    pub fn undef(&self, ty: Type) -> Const {
        self.intern_const(ty, ConstKind::Undef)
    }

    /// `poison`.
    pub fn poison(&self, ty: Type) -> Const {
        self.intern_const(ty, ConstKind::Poison)
    }

    /// The vector of type `ty` with `lane` in every lane.
    pub fn splat(&self, ty: Type, lane: Const) -> Const {
        self.uniform(lane)
            .map_or_else(|| self.intern_const(ty, ConstKind::Splat(lane)), |kind| self.intern_const(ty, kind))
    }

    /// The array of `i8` of type `ty` with these bytes.
    pub fn bytes(&self, ty: Type, bytes: Box<[u8]>) -> Const {
        self.intern_const(
            ty,
            if bytes.iter().all(|&byte| byte == 0) { ConstKind::Zero } else { ConstKind::Bytes(bytes) },
        )
    }

    /// The array, struct or fixed vector of type `ty` with these members.
    pub fn aggregate(&self, ty: Type, members: &[Const]) -> Const {
        let Some(&first) = members.first() else { return self.zero(ty) };
        if let Some(kind) = self.uniform(first)
            && members.iter().all(|&member| self.uniform(member).as_ref() == Some(&kind))
        {
            return self.intern_const(ty, kind);
        }
        match self.type_kind(ty) {
            TypeKind::Vector { .. } if members.iter().all(|&member| member == first) => return self.splat(ty, first),
            TypeKind::Array { element: Type::I8, .. } => {
                if let Some(bytes) = members.iter().map(|&member| Some(self.as_u64(member)? as u8)).collect() {
                    return self.bytes(ty, bytes);
                }
            }
            _ => {}
        }
        self.intern_const(ty, ConstKind::Aggregate(members.into()))
    }

    /// The spelling of an aggregate whose members are all like `member`, if it has one that does not list them.
    fn uniform(&self, member: Const) -> Option<ConstKind> {
        match self.constant(member).kind {
            ConstKind::Undef => Some(ConstKind::Undef),
            ConstKind::Poison => Some(ConstKind::Poison),
            _ => self.is_zero(member).then_some(ConstKind::Zero),
        }
    }

    /// A member of a constant array, struct or vector; `None` for an expression.
    pub fn member(&self, aggregate: Const, index: u64) -> Option<Const> {
        let ConstData { ty, kind } = self.constant(aggregate);
        match kind {
            ConstKind::Aggregate(members) => members.get(usize::try_from(index).ok()?).copied(),
            ConstKind::Bytes(bytes) => Some(self.uint(Type::I8, (*bytes.get(usize::try_from(index).ok()?)?).into())),
            ConstKind::Splat(lane) => Some(*lane),
            ConstKind::Zero => Some(self.zero(self.member_type(*ty, index)?)),
            ConstKind::Undef | ConstKind::Poison => {
                Some(self.intern_const(self.member_type(*ty, index)?, kind.clone()))
            }
            _ => None,
        }
    }

    /// `value`, if it is a scalar integer constant of at most 128 bits.
    #[inline]
    pub fn as_int(&self, value: impl Into<Value>) -> Option<Int> {
        let ConstData { ty, kind } = self.constant(value.into().as_const()?);
        let value = match kind {
            ConstKind::Int(value) => u128::from(*value),
            ConstKind::WideInt(words) => {
                words.iter().take(2).rev().fold(0, |high, &word| high << 64 | u128::from(word))
            }
            _ => return None,
        };
        self.int_bits(*ty).filter(|&bits| bits <= 128).map(|bits| Int { value, bits })
    }

    /// `value` zero-extended, if it is a scalar integer constant of at most 64 bits.
    #[inline]
    pub fn as_u64(&self, value: impl Into<Value>) -> Option<u64> {
        match self.const_kind(value)? {
            ConstKind::Int(value) => Some(*value),
            _ => None,
        }
    }

    /// `value` sign-extended, if it is a scalar integer constant of at most 64 bits.
    #[inline]
    pub fn as_i64(&self, value: impl Into<Value>) -> Option<i64> {
        let &ConstData { ty, kind: ConstKind::Int(value) } = self.constant(value.into().as_const()?) else {
            return None;
        };
        let unused = 64 - self.int_bits(ty)?;
        Some((value << unused) as i64 >> unused)
    }

    /// The global whose address `value` is.
    #[inline]
    pub fn as_global(&self, value: impl Into<Value>) -> Option<Global> {
        match self.const_kind(value)? {
            ConstKind::Global(global) => Some(*global),
            _ => None,
        }
    }

    /// Whether `value` is a constant whose bits are all zero.
    pub fn is_zero(&self, value: impl Into<Value>) -> bool {
        match self.const_kind(value) {
            Some(ConstKind::Int(0) | ConstKind::Float([0, 0]) | ConstKind::Zero) => true,
            Some(ConstKind::WideInt(words)) => words.is_empty(),
            _ => false,
        }
    }

    /// Whether `value` is `poison`.
    pub fn is_poison(&self, value: impl Into<Value>) -> bool {
        matches!(self.const_kind(value), Some(ConstKind::Poison))
    }

    /// Whether `value` is `undef` or `poison`.
    pub fn is_undef_or_poison(&self, value: impl Into<Value>) -> bool {
        matches!(self.const_kind(value), Some(ConstKind::Undef | ConstKind::Poison))
    }
}
