//! The numbers of attributes, and the packing of those whose value is more than one number.

use crate::{AttrKind, CaptureInfo, Captures, MemoryEffects, MemoryKind, ModRef};

/// What a group's slot is for the function as a whole. The result's is 0, and the parameters' follow that.
pub(in crate::bitcode) const FUNCTION_SLOT: u64 = u32::MAX as u64;

/// `nocapture`, which became `captures(none)` in LLVM 21.
pub(in crate::bitcode) const NO_CAPTURE: u64 = 11;

/// The low half of `allocsize` when it names no count.
pub(in crate::bitcode) const NO_COUNT: u32 = u32::MAX;

macro_rules! numbers {
    ($($kind:ident $number:literal),* $(,)?) => {
        pub(in crate::bitcode) fn encode_kind(kind: AttrKind) -> u64 {
            match kind {
                $(AttrKind::$kind => $number,)*
            }
        }

        pub(in crate::bitcode) fn decode_kind(number: u64) -> Option<AttrKind> {
            match number {
                $($number => Some(AttrKind::$kind),)*
                _ => None,
            }
        }
    };
}
numbers! {
    Alignment 1, AlwaysInline 2, ByVal 3, InlineHint 4, InReg 5, MinSize 6, Naked 7, Nest 8, NoAlias 9, NoBuiltin 10,
    NoDuplicate 12, NoImplicitFloat 13, NoInline 14, NonLazyBind 15, NoRedZone 16, NoReturn 17, NoUnwind 18,
    OptimizeForSize 19, ReadNone 20, ReadOnly 21, Returned 22, ReturnsTwice 23, SExt 24, StackAlignment 25,
    StackProtect 26, StackProtectReq 27, StackProtectStrong 28, StructRet 29, SanitizeAddress 30, SanitizeThread 31,
    SanitizeMemory 32, UWTable 33, ZExt 34, Builtin 35, Cold 36, OptimizeNone 37, InAlloca 38, NonNull 39,
    JumpTable 40, Dereferenceable 41, DereferenceableOrNull 42, Convergent 43, SafeStack 44, SwiftSelf 46,
    SwiftError 47, NoRecurse 48, AllocSize 51, WriteOnly 52, Speculatable 53, StrictFP 54, SanitizeHWAddress 55,
    NoCfCheck 56, OptForFuzzing 57, ShadowCallStack 58, SpeculativeLoadHardening 59, ImmArg 60, WillReturn 61,
    NoFree 62, NoSync 63, SanitizeMemTag 64, Preallocated 65, NoMerge 66, NullPointerIsValid 67, NoUndef 68, ByRef 69,
    MustProgress 70, NoCallback 71, Hot 72, NoProfile 73, VScaleRange 74, SwiftAsync 75, NoSanitizeCoverage 76,
    ElementType 77, DisableSanitizerInstrumentation 78, NoSanitizeBounds 79, AllocAlign 80, AllocatedPointer 81,
    AllocKind 82, PresplitCoroutine 83, FnRetThunkExtern 84, SkipProfile 85, Memory 86, NoFPClass 87,
    OptimizeForDebugging 88, Writable 89, CoroDestroyOnlyWhenComplete 90, DeadOnUnwind 91, Range 92,
    SanitizeNumericalStability 93, Initializes 94, HybridPatchable 95, SanitizeRealtime 96,
    SanitizeRealtimeBlocking 97, CoroElideSafe 98, NoExt 99, NoDivergenceSource 100, SanitizeType 101, Captures 102,
    DeadOnReturn 103, SanitizeAllocToken 104, NoCreateUndefOrPoison 105,
}

/// The top byte of `memory(...)` is a version. Version 1 has two bits for each [`MemoryKind`], in order.
const MEMORY_VERSION_SHIFT: u32 = 56;

pub(in crate::bitcode) fn encode_memory(effects: MemoryEffects) -> u64 {
    1 << MEMORY_VERSION_SHIFT | u64::from(effects.0)
}

pub(in crate::bitcode) fn decode_memory(field: u64) -> Option<MemoryEffects> {
    match (field >> MEMORY_VERSION_SHIFT, field & ((1 << MEMORY_VERSION_SHIFT) - 1)) {
        // Before LLVM 21 there were three kinds, and `errno` was a part of the last.
        (0, bits @ ..0x40) => {
            let [argument, inaccessible, other] = [0, 2, 4].map(|shift| ModRef((bits >> shift) as u8 & 3));
            let named =
                MemoryEffects::only(MemoryKind::Argument, argument).with(MemoryKind::Inaccessible, inaccessible);
            Some(named.with(MemoryKind::Errno, other).with(MemoryKind::Other, other))
        }
        (1, bits @ ..0x1000) => Some(MemoryEffects(bits as u16)),
        _ => None,
    }
}

pub(in crate::bitcode) fn encode_captures(info: CaptureInfo) -> u64 {
    u64::from(info.otherwise.0) << 4 | u64::from(info.by_return.0)
}

pub(in crate::bitcode) fn decode_captures(field: u64) -> Option<CaptureInfo> {
    // The higher bit of the address's pair, and of the provenance's, never comes without the lower.
    let field = u8::try_from(field).ok().filter(|field| (field & 0xaa) >> 1 & !field == 0)?;
    Some(CaptureInfo { otherwise: Captures(field >> 4), by_return: Captures(field & 0xf) })
}
