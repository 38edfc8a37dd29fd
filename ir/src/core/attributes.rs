//! Attributes of functions, results, parameters and calls.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::core::memory_effects::bit_set;
use crate::support::interner::entity;
use crate::{Align, CaptureInfo, Const, Context, MemoryEffects, Symbol, Type};

macro_rules! attr_kinds {
    ($($kind:ident $keyword:literal,)*) => {
        /// An attribute that has a keyword. The order is the one in which they are printed.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
        #[non_exhaustive]
        pub enum AttrKind {
            $(#[doc = concat!("`", $keyword, "`")] $kind,)*
        }

        impl AttrKind {
            /// Its spelling.
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$kind => $keyword,)*
                }
            }

            /// The kind with this spelling.
            pub fn from_keyword(word: &[u8]) -> Option<Self> {
                static KINDS: LazyLock<FxHashMap<&[u8], AttrKind>> =
                    LazyLock::new(|| FxHashMap::from_iter([$(($keyword.as_bytes(), AttrKind::$kind)),*]));
                KINDS.get(word).copied()
            }
        }
    };
}
attr_kinds! {
    AllocAlign "allocalign", AllocatedPointer "allocptr", AlwaysInline "alwaysinline", Builtin "builtin", Cold "cold",
    Convergent "convergent", CoroDestroyOnlyWhenComplete "coro_only_destroy_when_complete",
    CoroElideSafe "coro_elide_safe", DeadOnReturn "dead_on_return", DeadOnUnwind "dead_on_unwind",
    DisableSanitizerInstrumentation "disable_sanitizer_instrumentation", FnRetThunkExtern "fn_ret_thunk_extern",
    Hot "hot", HybridPatchable "hybrid_patchable", ImmArg "immarg", InReg "inreg", InlineHint "inlinehint",
    JumpTable "jumptable", MinSize "minsize", MustProgress "mustprogress", Naked "naked", Nest "nest",
    NoAlias "noalias", NoBuiltin "nobuiltin", NoCallback "nocallback", NoCfCheck "nocf_check",
    NoCreateUndefOrPoison "nocreateundeforpoison", NoDivergenceSource "nodivergencesource", NoDuplicate "noduplicate",
    NoExt "noext", NoFree "nofree", NoImplicitFloat "noimplicitfloat", NoInline "noinline", NoMerge "nomerge",
    NoProfile "noprofile", NoRecurse "norecurse", NoRedZone "noredzone", NoReturn "noreturn",
    NoSanitizeBounds "nosanitize_bounds", NoSanitizeCoverage "nosanitize_coverage", NoSync "nosync",
    NoUndef "noundef", NoUnwind "nounwind", NonLazyBind "nonlazybind", NonNull "nonnull",
    NullPointerIsValid "null_pointer_is_valid", OptForFuzzing "optforfuzzing", OptimizeForDebugging "optdebug",
    OptimizeForSize "optsize", OptimizeNone "optnone", PresplitCoroutine "presplitcoroutine", ReadNone "readnone",
    ReadOnly "readonly", Returned "returned", ReturnsTwice "returns_twice", SExt "signext", SafeStack "safestack",
    SanitizeAddress "sanitize_address", SanitizeAllocToken "sanitize_alloc_token",
    SanitizeHWAddress "sanitize_hwaddress", SanitizeMemTag "sanitize_memtag", SanitizeMemory "sanitize_memory",
    SanitizeNumericalStability "sanitize_numerical_stability", SanitizeRealtime "sanitize_realtime",
    SanitizeRealtimeBlocking "sanitize_realtime_blocking", SanitizeThread "sanitize_thread",
    SanitizeType "sanitize_type", ShadowCallStack "shadowcallstack", SkipProfile "skipprofile",
    Speculatable "speculatable", SpeculativeLoadHardening "speculative_load_hardening", StackProtect "ssp",
    StackProtectReq "sspreq", StackProtectStrong "sspstrong", StrictFP "strictfp", SwiftAsync "swiftasync",
    SwiftError "swifterror", SwiftSelf "swiftself", WillReturn "willreturn", Writable "writable",
    WriteOnly "writeonly", ZExt "zeroext", ByRef "byref", ByVal "byval", ElementType "elementtype",
    InAlloca "inalloca", Preallocated "preallocated", StructRet "sret", Alignment "align", AllocKind "allockind",
    AllocSize "allocsize", Captures "captures", Dereferenceable "dereferenceable",
    DereferenceableOrNull "dereferenceable_or_null", Memory "memory", NoFPClass "nofpclass",
    StackAlignment "alignstack", UWTable "uwtable", VScaleRange "vscale_range", Range "range",
    Initializes "initializes",
}

/// Where an attribute is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum AttrPlace {
    Function,
    Result,
    Param,
}

impl AttrKind {
    /// Whether the attribute means anything in this place.
    pub(crate) fn fits(self, place: AttrPlace) -> bool {
        use AttrKind::*;
        match self {
            Alignment
            | NoUndef
            | Dereferenceable
            | DereferenceableOrNull
            | InReg
            | NoFPClass
            | NoAlias
            | NoExt
            | NonNull
            | Range
            | SExt
            | ZExt => place != AttrPlace::Function,
            AllocAlign | AllocatedPointer | ByVal | ByRef | ElementType | InAlloca | Initializes | Nest | Captures
            | DeadOnUnwind | DeadOnReturn | ReadNone | ReadOnly | Returned | ImmArg | StructRet | SwiftError
            | SwiftSelf | SwiftAsync | Writable | WriteOnly => place == AttrPlace::Param,
            NoFree | Preallocated => place != AttrPlace::Result,
            StackAlignment => true,
            _ => place == AttrPlace::Function,
        }
    }
}

bit_set! {
    /// The value of `allockind`.
    AllocKind(u8) {
        /// Returns a new allocation.
        ALLOC = 1;
        /// Resizes an allocation.
        REALLOC = 2;
        /// Frees an allocation.
        FREE = 4;
        /// New memory is uninitialized.
        UNINITIALIZED = 8;
        /// New memory is zero.
        ZEROED = 16;
        /// The result has the alignment given by the `allocalign` parameter.
        ALIGNED = 32;
    }
}

/// One attribute and its value.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Attr {
    /// One with no value, such as `nounwind`.
    Flag(AttrKind),
    /// One with a type, such as `byval(i32)`.
    Type(AttrKind, Type),
    /// One with a number, such as `align 8` or `dereferenceable(16)`.
    Int(AttrKind, u64),
    /// `allockind(...)`
    AllocKind(AllocKind),
    /// `allocsize(size, count)`, as parameter positions.
    AllocSize(u32, Option<u32>),
    /// `captures(...)`
    Captures(CaptureInfo),
    /// `memory(...)`
    Memory(MemoryEffects),
    /// `range(iN low, high)`
    Range(Const, Const),
    /// `initializes(...)`: sorted, disjoint ranges of bytes.
    Initializes(Box<[(i64, i64)]>),
    /// `"key"="value"`
    String(Symbol, Symbol),
}

impl Attr {
    /// The kind, unless this is a string attribute.
    pub fn kind(&self) -> Option<AttrKind> {
        Some(match *self {
            Self::Flag(kind) | Self::Type(kind, _) | Self::Int(kind, _) => kind,
            Self::AllocKind(_) => AttrKind::AllocKind,
            Self::AllocSize(..) => AttrKind::AllocSize,
            Self::Captures(_) => AttrKind::Captures,
            Self::Memory(_) => AttrKind::Memory,
            Self::Range(..) => AttrKind::Range,
            Self::Initializes(_) => AttrKind::Initializes,
            Self::String(..) => return None,
        })
    }
}

entity!(
    /// An interned [`AttrSetData`].
    AttrSet,
    "attrs"
);
entity!(
    /// An interned [`AttrListData`].
    AttrList,
    "attr_list"
);

macro_rules! empty_by_default {
    ($($name:ident)*) => {$(
        impl $name {
            /// No attributes.
            pub const EMPTY: Self = Self(0);
        }

        impl Default for $name {
            fn default() -> Self {
                Self::EMPTY
            }
        }
    )*};
}
empty_by_default!(AttrSet AttrList);

/// The attributes of one function, result or parameter, in the order they are printed.
#[derive(PartialEq, Eq, Hash, Debug)]
pub struct AttrSetData {
    /// One bit for each [`AttrKind`] present.
    kinds: u128,
    attrs: Box<[Attr]>,
}

impl AttrSetData {
    /// All the attributes.
    pub fn attrs(&self) -> &[Attr] {
        &self.attrs
    }

    /// Whether the set has an attribute of this kind.
    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        self.kinds >> kind as u32 & 1 != 0
    }

    /// The attribute of this kind.
    #[inline]
    pub fn get(&self, kind: AttrKind) -> Option<&Attr> {
        let earlier = self.kinds & ((1 << kind as u32) - 1);
        self.has(kind).then(|| &self.attrs[earlier.count_ones() as usize])
    }

    /// The number that an attribute such as `dereferenceable` carries.
    pub fn int(&self, kind: AttrKind) -> Option<u64> {
        if let Attr::Int(_, value) = self.get(kind)? { Some(*value) } else { None }
    }

    /// The type that an attribute such as `byval` carries.
    pub fn ty(&self, kind: AttrKind) -> Option<Type> {
        if let Attr::Type(_, ty) = self.get(kind)? { Some(*ty) } else { None }
    }

    /// The value of `align`.
    pub fn align(&self) -> Option<Align> {
        Align::from_bytes(self.int(AttrKind::Alignment)?)
    }

    /// What `memory(...)` allows; anything if it is absent.
    pub fn memory(&self) -> MemoryEffects {
        if let Some(Attr::Memory(effects)) = self.get(AttrKind::Memory) { *effects } else { MemoryEffects::ANY }
    }

    /// What `captures(...)` allows; everything if it is absent.
    pub fn captures(&self) -> CaptureInfo {
        if let Some(Attr::Captures(info)) = self.get(AttrKind::Captures) { *info } else { CaptureInfo::ALL }
    }

    /// The string attributes, as keys and values.
    pub fn strings(&self) -> impl Iterator<Item = (Symbol, Symbol)> + '_ {
        self.attrs
            .iter()
            .filter_map(|attr| if let Attr::String(key, value) = *attr { Some((key, value)) } else { None })
    }
}

/// The attributes of a function or call, of its result and of its parameters.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct AttrListData {
    /// Those of the function as a whole.
    pub function: AttrSet,
    /// Those of the result.
    pub result: AttrSet,
    /// Those of each parameter. Empty sets at the end are left out.
    pub params: Vec<AttrSet>,
}

impl AttrListData {
    /// The attributes of the parameter at `position`.
    #[inline]
    pub fn param(&self, position: usize) -> AttrSet {
        self.params.get(position).copied().unwrap_or_default()
    }

    /// Replaces the attributes of the parameter at `position`.
    pub fn set_param(&mut self, position: usize, attrs: AttrSet) {
        self.params.resize(self.params.len().max(position + 1), AttrSet::EMPTY);
        self.params[position] = attrs;
    }
}

impl Context {
    /// The set of these attributes. Of two with the same kind or key, the later wins.
    pub fn intern_attrs(&self, mut attrs: Vec<Attr>) -> AttrSet {
        let key = |attr: &Attr| match *attr {
            Attr::String(key, _) => (true, None, self.symbol(key)),
            _ => (false, attr.kind(), &[][..]),
        };
        attrs.reverse();
        attrs.sort_by(|a, b| key(a).cmp(&key(b)));
        attrs.dedup_by(|a, b| key(a) == key(b));
        let kinds = attrs.iter().filter_map(Attr::kind).fold(0, |kinds, kind| kinds | 1 << kind as u32);
        self.attr_sets.intern(AttrSetData { kinds, attrs: attrs.into() })
    }

    /// The contents of `set`.
    #[inline]
    pub fn attrs(&self, set: AttrSet) -> &AttrSetData {
        self.attr_sets.get(set)
    }

    /// `set` with `attr`, in place of any of the same kind.
    pub fn with_attr(&self, set: AttrSet, attr: Attr) -> AttrSet {
        self.intern_attrs(self.attrs(set).attrs().iter().cloned().chain([attr]).collect())
    }

    /// The attributes of `set` that `keep` accepts.
    pub fn filter_attrs(&self, set: AttrSet, keep: impl Fn(&Attr) -> bool) -> AttrSet {
        let attrs = self.attrs(set).attrs();
        if attrs.iter().all(&keep) {
            return set;
        }
        self.intern_attrs(attrs.iter().filter(|attr| keep(attr)).cloned().collect())
    }

    /// The index for this list.
    pub fn intern_attr_list(&self, mut list: AttrListData) -> AttrList {
        while list.params.last() == Some(&AttrSet::EMPTY) {
            list.params.pop();
        }
        self.attr_lists.intern(list)
    }

    /// The contents of `list`.
    #[inline]
    pub fn attr_list(&self, list: AttrList) -> &AttrListData {
        self.attr_lists.get(list)
    }
}
