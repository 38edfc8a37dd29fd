//! Types. Equal types have equal indices, so comparing them is comparing integers.

use std::sync::OnceLock;

use crate::support::interner::{Cached, entity};
use crate::{Context, Layout, Symbol};

entity!(
    /// An interned type.
    Type,
    "type"
);

/// A floating-point format.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs, reason = "the variants are LLVM's type names")]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

impl FloatKind {
    /// The width of the format.
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

/// The fields of a struct type.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct StructBody {
    /// The field types, in order.
    pub fields: Box<[Type]>,
    /// Whether the fields follow one another with no padding.
    pub packed: bool,
}

/// A function's signature.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct FunctionType {
    /// The result type.
    pub result: Type,
    /// The types of the fixed parameters.
    pub params: Box<[Type]>,
    /// Whether more arguments may follow.
    pub variadic: bool,
}

/// The structure of a [`Type`].
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are LLVM's type names")]
pub enum TypeKind {
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    Int {
        bits: u32,
    },
    Float(FloatKind),
    Pointer {
        address_space: u32,
    },
    Vector {
        element: Type,
        lanes: u32,
        scalable: bool,
    },
    Array {
        element: Type,
        length: u64,
    },
    /// A literal struct, `{ i32, ptr }`.
    Struct(StructBody),
    /// An identified struct, `%name` or `%7`. [`Context::struct_body`] has its fields.
    Named {
        name: Symbol,
        numbered: bool,
    },
    Function(FunctionType),
    Target {
        name: Symbol,
        types: Box<[Type]>,
        ints: Box<[u32]>,
    },
}

/// What the context keeps for each type.
#[derive(PartialEq, Eq, Hash, Debug)]
pub(crate) struct TypeEntry {
    kind: TypeKind,
    /// The fields of an identified struct, once defined.
    body: Cached<StructBody>,
    layout: Cached<Option<Layout>>,
}

macro_rules! fixed_types {
    ($($index:literal $name:ident $text:literal = $kind:expr;)*) => {
        impl Type {
            $(#[doc = concat!("`", $text, "`")] pub const $name: Self = Self($index);)*
        }

        impl Context {
            /// Interns the types whose indices are constants.
            pub(crate) fn intern_fixed_types(&self) {
                $(assert_eq!(self.intern_type($kind), Type::$name);)*
            }
        }
    };
}
fixed_types! {
    0 VOID "void" = TypeKind::Void;
    1 LABEL "label" = TypeKind::Label;
    2 METADATA "metadata" = TypeKind::Metadata;
    3 TOKEN "token" = TypeKind::Token;
    4 PTR "ptr" = TypeKind::Pointer { address_space: 0 };
    5 I1 "i1" = TypeKind::Int { bits: 1 };
    6 I8 "i8" = TypeKind::Int { bits: 8 };
    7 I16 "i16" = TypeKind::Int { bits: 16 };
    8 I32 "i32" = TypeKind::Int { bits: 32 };
    9 I64 "i64" = TypeKind::Int { bits: 64 };
    10 I128 "i128" = TypeKind::Int { bits: 128 };
    11 FLOAT "float" = TypeKind::Float(FloatKind::Float);
    12 DOUBLE "double" = TypeKind::Float(FloatKind::Double);
}

impl Context {
    /// The type with this structure.
    pub fn intern_type(&self, kind: TypeKind) -> Type {
        self.types.intern(TypeEntry { kind, body: Cached::default(), layout: Cached::default() })
    }

    /// The structure of `ty`.
    #[inline]
    pub fn type_kind(&self, ty: Type) -> &TypeKind {
        &self.types.get(ty).kind
    }

    #[inline]
    pub(crate) fn layout_cell(&self, ty: Type) -> &OnceLock<Option<Layout>> {
        &self.types.get(ty).layout.0
    }

    /// Gives an identified struct its fields, before its layout is first asked for. False if it already has some.
    #[doc(hidden)]
    pub fn define_struct(&self, ty: Type, body: StructBody) -> bool {
        self.types.get(ty).body.0.set(body).is_ok()
    }

    /// The fields of a literal or identified struct; `None` for an opaque struct or another type.
    pub fn struct_body(&self, ty: Type) -> Option<&StructBody> {
        let entry = self.types.get(ty);
        match &entry.kind {
            TypeKind::Struct(body) => Some(body),
            _ => entry.body.0.get(),
        }
    }

    /// `iN`.
    #[inline]
    pub fn int_type(&self, bits: u32) -> Type {
        match bits {
            1 => Type::I1,
            8 => Type::I8,
            16 => Type::I16,
            32 => Type::I32,
            64 => Type::I64,
            128 => Type::I128,
            _ => self.intern_type(TypeKind::Int { bits }),
        }
    }

    /// `ptr addrspace(N)`.
    #[doc(hidden)]
    pub fn pointer_type(&self, address_space: u32) -> Type {
        if address_space == 0 { Type::PTR } else { self.intern_type(TypeKind::Pointer { address_space }) }
    }

    /// `[length x element]`.
    pub fn array_type(&self, element: Type, length: u64) -> Type {
        self.intern_type(TypeKind::Array { element, length })
    }

    /// `<lanes x element>`.
    #[doc(hidden)]
    pub fn vector_type(&self, element: Type, lanes: u32) -> Type {
        self.intern_type(TypeKind::Vector { element, lanes, scalable: false })
    }

    /// The width of `ty`, if it is a scalar integer.
    #[inline]
    pub fn int_bits(&self, ty: Type) -> Option<u32> {
        match *self.type_kind(ty) {
            TypeKind::Int { bits } => Some(bits),
            _ => None,
        }
    }

    /// The address space of `ty`, if it is a scalar pointer.
    #[inline]
    pub fn address_space(&self, ty: Type) -> Option<u32> {
        if ty <= Type::DOUBLE {
            return (ty == Type::PTR).then_some(0);
        }
        match *self.type_kind(ty) {
            TypeKind::Pointer { address_space } => Some(address_space),
            _ => None,
        }
    }

    /// Whether `ty` is a scalar pointer.
    #[inline]
    pub fn is_pointer(&self, ty: Type) -> bool {
        self.address_space(ty).is_some()
    }

    /// Whether `ty` is a fixed or scalable vector.
    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self.type_kind(ty), TypeKind::Vector { .. })
    }

    /// Whether `ty` is an array or a struct.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.type_kind(ty), TypeKind::Array { .. } | TypeKind::Struct(_) | TypeKind::Named { .. })
    }

    /// A vector's element type, or `ty` itself.
    pub fn scalar_type(&self, ty: Type) -> Type {
        match *self.type_kind(ty) {
            TypeKind::Vector { element, .. } => element,
            _ => ty,
        }
    }

    /// `scalar`, or a vector of it with as many lanes as `shape` if that is a vector.
    #[doc(hidden)]
    pub fn shaped_like(&self, shape: Type, scalar: Type) -> Type {
        match *self.type_kind(shape) {
            TypeKind::Vector { lanes, scalable, .. } => {
                self.intern_type(TypeKind::Vector { element: scalar, lanes, scalable })
            }
            _ => scalar,
        }
    }

    /// How many members an array, struct or fixed vector has.
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        match *self.type_kind(ty) {
            TypeKind::Array { length, .. } => Some(length),
            TypeKind::Vector { lanes, scalable, .. } => (!scalable).then_some(lanes.into()),
            _ => self.struct_body(ty).map(|body| body.fields.len() as u64),
        }
    }

    /// The type of a struct's field, or of any element of an array or vector.
    pub fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        match *self.type_kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(element),
            _ => self.struct_body(ty)?.fields.get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// The types that `ty` is built from, in the order they are written.
    pub(crate) fn subtypes(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> + '_ {
        let (first, rest): (Option<Type>, &[Type]) = match self.type_kind(ty) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => (Some(*element), &[]),
            TypeKind::Function(signature) => (Some(signature.result), &signature.params),
            TypeKind::Target { types, .. } => (None, types),
            _ => (None, self.struct_body(ty).map_or(&[], |body| &body.fields)),
        };
        first.into_iter().chain(rest.iter().copied())
    }

    /// The signature that `ty` is, if it is a function type.
    pub fn function_type(&self, ty: Type) -> Option<&FunctionType> {
        match self.type_kind(ty) {
            TypeKind::Function(signature) => Some(signature),
            _ => None,
        }
    }
}
