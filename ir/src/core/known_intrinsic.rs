//! The intrinsics whose meaning passes rely on. Any other is a call with the attributes that it is declared with.

macro_rules! intrinsics {
    ($($variant:ident $name:literal,)*) => {
        /// An intrinsic that passes know by name.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[non_exhaustive]
        pub enum Intrinsic {
            $(#[doc = concat!("`llvm.", $name, "`")] $variant,)*
        }

        const NAMES: &[(&str, Intrinsic)] = &[$(($name, Intrinsic::$variant),)*];
    };
}
intrinsics! {
    Memcpy "memcpy", MemcpyInline "memcpy.inline", Memmove "memmove", Memset "memset", MemsetInline "memset.inline",
    LifetimeStart "lifetime.start", LifetimeEnd "lifetime.end",
    InvariantStart "invariant.start", InvariantEnd "invariant.end",
    LaunderInvariantGroup "launder.invariant.group", StripInvariantGroup "strip.invariant.group",
    Assume "assume", Expect "expect", ExpectWithProbability "expect.with.probability", SideEffect "sideeffect",
    PseudoProbe "pseudoprobe", NoAliasScopeDecl "experimental.noalias.scope.decl", FakeUse "fake.use",
    StackSave "stacksave", StackRestore "stackrestore", LocalEscape "localescape",
    PtrMask "ptrmask", ThreadLocalAddress "threadlocal.address", IsConstant "is.constant", ObjectSize "objectsize",
    VaStart "va_start", VaEnd "va_end", VaCopy "va_copy",
    Abs "abs", SMax "smax", SMin "smin", UMax "umax", UMin "umin", SCmp "scmp", UCmp "ucmp",
    BSwap "bswap", BitReverse "bitreverse", Ctlz "ctlz", Cttz "cttz", Ctpop "ctpop", FShl "fshl", FShr "fshr",
    SAddSat "sadd.sat", UAddSat "uadd.sat", SSubSat "ssub.sat", USubSat "usub.sat",
    SAddWithOverflow "sadd.with.overflow", UAddWithOverflow "uadd.with.overflow",
    SSubWithOverflow "ssub.with.overflow", USubWithOverflow "usub.with.overflow",
    SMulWithOverflow "smul.with.overflow", UMulWithOverflow "umul.with.overflow",
    GcRoot "gcroot", ConvergenceEntry "experimental.convergence.entry", ConvergenceLoop "experimental.convergence.loop",
}

impl Intrinsic {
    /// Whether it may be called only in the entry block.
    #[doc(hidden)]
    pub fn belongs_in_entry(self) -> bool {
        matches!(self, Self::LocalEscape | Self::GcRoot | Self::ConvergenceEntry)
    }

    /// The intrinsic that a function with this name is, whatever types follow the name.
    #[doc(hidden)]
    pub fn from_name(name: &[u8]) -> Option<Self> {
        let name = name.strip_prefix(b"llvm.")?;
        let matches = |stem: &str| match name.strip_prefix(stem.as_bytes()) {
            // `llvm.memcpy.element.unordered.atomic` is not a `llvm.memcpy`.
            Some(suffix) => suffix.is_empty() || (suffix[0] == b'.' && !suffix.starts_with(b".element.")),
            None => false,
        };
        NAMES.iter().filter(|(stem, _)| matches(stem)).max_by_key(|(stem, _)| stem.len()).map(|&(_, found)| found)
    }
}
