//! What an instruction does, apart from its operands.

use crate::core::memory_effects::bit_set;
use crate::support::interner::entity;
use crate::{Align, AttrList, Symbol, Type};

/// Declares an enum whose variants are spelled as keywords in the text.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $keyword:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
        pub enum $name {
            $(#[doc = concat!("`", $keyword, "`")] $variant,)*
        }

        impl $name {
            /// Its spelling.
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$variant => $keyword,)*
                }
            }

            /// The variant with this spelling.
            pub fn from_keyword(word: &[u8]) -> Option<Self> {
                $(if word == $keyword.as_bytes() {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}
pub(crate) use keywords;

keywords! {
    /// A binary operator.
    BinOp {
        Add "add", Sub "sub", Mul "mul", UDiv "udiv", SDiv "sdiv", URem "urem", SRem "srem",
        Shl "shl", LShr "lshr", AShr "ashr", And "and", Or "or", Xor "xor",
        FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", FRem "frem",
    }
}

keywords! {
    /// A conversion.
    CastOp {
        Trunc "trunc", ZExt "zext", SExt "sext", FpTrunc "fptrunc", FpExt "fpext",
        FpToUi "fptoui", FpToSi "fptosi", UiToFp "uitofp", SiToFp "sitofp",
        PtrToInt "ptrtoint", PtrToAddr "ptrtoaddr", IntToPtr "inttoptr", BitCast "bitcast",
        AddrSpaceCast "addrspacecast",
    }
}

keywords! {
    /// The condition of an `icmp`.
    IntPred { Eq "eq", Ne "ne", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Sgt "sgt", Sge "sge", Slt "slt", Sle "sle" }
}

keywords! {
    /// The condition of an `fcmp`. Its number has a bit each for equal, greater, less and unordered.
    FloatPred {
        False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord",
        Uno "uno", Ueq "ueq", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true",
    }
}

keywords! {
    /// The operation of an `atomicrmw`.
    RmwOp {
        Xchg "xchg", Add "add", Sub "sub", And "and", Nand "nand", Or "or", Xor "xor",
        Max "max", Min "min", UMax "umax", UMin "umin", FAdd "fadd", FSub "fsub", FMax "fmax", FMin "fmin",
        FMaximum "fmaximum", FMinimum "fminimum", UIncWrap "uinc_wrap", UDecWrap "udec_wrap",
        USubCond "usub_cond", USubSat "usub_sat",
    }
}

keywords! {
    /// An atomic ordering, weakest first.
    Ordering {
        NotAtomic "notatomic", Unordered "unordered", Monotonic "monotonic",
        Acquire "acquire", Release "release", AcqRel "acq_rel", SeqCst "seq_cst",
    }
}

keywords! {
    /// The marker before `call`.
    TailKind { Tail "tail", MustTail "musttail", NoTail "notail" }
}

impl BinOp {
    /// Whether the operands may change places.
    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::FAdd | Self::FMul)
    }

    /// Whether it works on floating-point numbers.
    #[doc(hidden)]
    pub fn is_float(self) -> bool {
        self >= Self::FAdd
    }
}

impl IntPred {
    /// The condition that holds exactly when this one does not.
    #[must_use]
    pub fn inverse(self) -> Self {
        use IntPred::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The same condition with the operands exchanged.
    #[must_use]
    pub fn swapped(self) -> Self {
        use IntPred::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// Whether it orders its operands as signed numbers.
    pub fn is_signed(self) -> bool {
        self >= Self::Sgt
    }
}

impl FloatPred {
    const ALL: [Self; 16] = {
        use FloatPred::*;
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True]
    };

    /// The condition that holds exactly when this one does not.
    #[must_use]
    pub fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 0b1111]
    }

    /// The same condition with the operands exchanged.
    #[must_use]
    pub fn swapped(self) -> Self {
        let bits = self as usize;
        Self::ALL[bits & 0b1001 | (bits & 0b10) << 1 | (bits & 0b100) >> 1]
    }
}

bit_set! {
    /// The promises that an instruction makes; breaking one gives poison. Dropping any is always correct.
    Flags(u16) {
        /// `nuw`
        NUW = 1;
        /// `nsw`, and `nusw` on a `getelementptr`.
        NSW = 1 << 1;
        /// `inbounds`, which includes `nusw`.
        INBOUNDS = 1 << 2 | 1 << 1;
        /// `exact`
        EXACT = 1 << 3;
        /// `disjoint`
        DISJOINT = 1 << 4;
        /// `nneg`
        NNEG = 1 << 5;
        /// `samesign`
        SAMESIGN = 1 << 6;
        /// `reassoc`
        REASSOC = 1 << 7;
        /// `nnan`
        NNAN = 1 << 8;
        /// `ninf`
        NINF = 1 << 9;
        /// `nsz`
        NSZ = 1 << 10;
        /// `arcp`
        ARCP = 1 << 11;
        /// `contract`
        CONTRACT = 1 << 12;
        /// `afn`
        AFN = 1 << 13;
        /// `fast`: all seven floating-point flags.
        FAST = 0x7f << 7;
    }
}

/// The set of threads that an atomic operation synchronizes with.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SyncScope(pub(crate) u8);

impl SyncScope {
    /// All threads: the default.
    pub const SYSTEM: Self = Self(0);
    /// `syncscope("singlethread")`: only this thread's signal handlers.
    pub const SINGLE_THREAD: Self = Self(1);
}

/// How an instruction touches memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Access {
    /// The alignment of the address.
    pub align: Align,
    /// Whether the access is `volatile`.
    pub volatile: bool,
    /// Its ordering; for `cmpxchg`, on success.
    pub ordering: Ordering,
    /// Its `syncscope`.
    pub scope: SyncScope,
}

impl Access {
    /// An access that is neither volatile nor atomic.
    pub fn plain(align: Align) -> Self {
        Self { align, volatile: false, ordering: Ordering::NotAtomic, scope: SyncScope::SYSTEM }
    }

    /// Whether it is neither volatile nor atomic.
    #[inline]
    pub fn is_simple(self) -> bool {
        !self.volatile && self.ordering == Ordering::NotAtomic
    }

    /// Whether it is not volatile and orders no other access.
    #[inline]
    pub fn is_unordered(self) -> bool {
        !self.volatile && self.ordering <= Ordering::Unordered
    }
}

/// The keyword that may follow `alloca`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AllocaKind {
    /// None.
    Plain,
    /// `inalloca`
    InAlloca,
    /// `swifterror`
    SwiftError,
}

entity!(
    /// An interned [`CallSigData`].
    CallSig,
    "call_sig"
);
entity!(
    /// An interned path into an aggregate, as `extractvalue` takes.
    Indices,
    "indices"
);

/// Everything about a call but its operands.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub struct CallSigData {
    /// The function type that the callee is called with.
    pub signature: Type,
    /// The attributes at the call site.
    pub attrs: AttrList,
    /// The calling convention, by LLVM's number.
    pub calling_convention: u32,
    /// The `tail` marker.
    pub tail: Option<TailKind>,
    /// How many arguments there are, variadic ones included.
    pub arg_count: u32,
    /// The tag of each operand bundle, and how many operands it has.
    pub bundles: Box<[(Symbol, u32)]>,
}

impl CallSigData {
    /// A plain call in the C convention.
    pub fn new(signature: Type, attrs: AttrList, arg_count: u32) -> Self {
        Self { signature, attrs, calling_convention: 0, tail: None, arg_count, bundles: Box::default() }
    }
}

/// An instruction's operation. Each variant lists its operands in order; `?` marks one that may be absent.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Op {
    /// `value?`
    Ret,
    /// `target`
    Br,
    /// `condition, if_true, if_false`
    CondBr,
    /// `value, default, (case, target)...`
    Switch,
    /// `address, target...`
    IndirectBr,
    /// `callee, argument..., bundle_operand..., normal, unwind`
    Invoke(CallSig),
    /// `callee, argument..., bundle_operand..., fallthrough, indirect...`
    CallBr(CallSig),
    /// `exception`
    Resume,
    /// `parent, handler..., unwind?`
    CatchSwitch {
        /// Whether there is no `unwind` operand.
        unwinds_to_caller: bool,
    },
    /// `pad, target`
    CatchRet,
    /// `pad, unwind?`
    CleanupRet,
    /// No operands.
    Unreachable,
    /// `value`
    FNeg,
    /// `left, right`
    Binary(BinOp),
    /// `value`
    Cast(CastOp),
    /// `left, right`
    ICmp(IntPred),
    /// `left, right`
    FCmp(FloatPred),
    /// `condition, if_true, if_false`
    Select,
    /// `value`
    Freeze,
    /// `(value, predecessor)...`, one pair for each incoming edge. The blocks do not count as uses.
    Phi,
    /// `vector, index`
    ExtractElement,
    /// `vector, element, index`
    InsertElement,
    /// `first, second, mask`
    ShuffleVector,
    /// `aggregate`
    ExtractValue(Indices),
    /// `aggregate, member`
    InsertValue(Indices),
    /// `count`, which is `i32 1` where the text gives none.
    Alloca {
        /// The type of one element.
        ty: Type,
        /// The slot's alignment.
        align: Align,
        /// Its special use, if any.
        kind: AllocaKind,
    },
    /// `pointer`
    Load(Access),
    /// `value, pointer`
    Store(Access),
    /// No operands.
    Fence(Ordering, SyncScope),
    /// `pointer, expected, replacement`
    CmpXchg {
        /// The access on success.
        access: Access,
        /// The ordering on failure.
        failure: Ordering,
        /// Whether it may fail spuriously.
        weak: bool,
    },
    /// `pointer, value`
    AtomicRmw(RmwOp, Access),
    /// `base, index...`, stepping over the given type.
    Gep(Type),
    /// `callee, argument..., bundle_operand...`
    Call(CallSig),
    /// `list`
    VaArg,
    /// `clause...`: a filter if it is an array, and otherwise a catch.
    LandingPad {
        /// Whether it is entered for cleanups too.
        cleanup: bool,
    },
    /// `catchswitch, argument...`
    CatchPad,
    /// `parent, argument...`
    CleanupPad,
}

impl Op {
    /// The word that starts it in the text.
    #[inline]
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Ret => "ret",
            Self::Br | Self::CondBr => "br",
            Self::Switch => "switch",
            Self::IndirectBr => "indirectbr",
            Self::Invoke(_) => "invoke",
            Self::CallBr(_) => "callbr",
            Self::Resume => "resume",
            Self::CatchSwitch { .. } => "catchswitch",
            Self::CatchRet => "catchret",
            Self::CleanupRet => "cleanupret",
            Self::Unreachable => "unreachable",
            Self::FNeg => "fneg",
            Self::ICmp(_) => "icmp",
            Self::FCmp(_) => "fcmp",
            Self::Select => "select",
            Self::Freeze => "freeze",
            Self::Phi => "phi",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::ShuffleVector => "shufflevector",
            Self::ExtractValue(_) => "extractvalue",
            Self::InsertValue(_) => "insertvalue",
            Self::Alloca { .. } => "alloca",
            Self::Load(_) => "load",
            Self::Store(_) => "store",
            Self::Fence(..) => "fence",
            Self::CmpXchg { .. } => "cmpxchg",
            Self::AtomicRmw(..) => "atomicrmw",
            Self::Gep(_) => "getelementptr",
            Self::Call(_) => "call",
            Self::VaArg => "va_arg",
            Self::LandingPad { .. } => "landingpad",
            Self::CatchPad => "catchpad",
            Self::CleanupPad => "cleanuppad",
            Self::Binary(op) => op.keyword(),
            Self::Cast(op) => op.keyword(),
        }
    }

    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(self, Ret | Br | CondBr | Switch | IndirectBr | Invoke(_) | CallBr(_) | Resume | Unreachable)
            || matches!(self, CatchSwitch { .. } | CatchRet | CleanupRet)
    }

    /// Whether it starts a block that is entered by unwinding.
    #[inline]
    pub fn is_pad(self) -> bool {
        matches!(self, Self::LandingPad { .. } | Self::CatchSwitch { .. } | Self::CatchPad | Self::CleanupPad)
    }

    /// Whether its result is computed from its operands alone, with no effect. A division may still trap.
    #[inline]
    pub fn is_arithmetic(self) -> bool {
        use Op::*;
        matches!(self, FNeg | Binary(_) | Cast(_) | ICmp(_) | FCmp(_) | Select | Freeze | Gep(_))
            || matches!(self, ExtractElement | InsertElement | ShuffleVector | ExtractValue(_) | InsertValue(_))
    }

    /// The description of a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn call_sig(self) -> Option<CallSig> {
        match self {
            Self::Call(sig) | Self::Invoke(sig) | Self::CallBr(sig) => Some(sig),
            _ => None,
        }
    }
}
