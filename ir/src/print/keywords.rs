//! The spellings that the parser and the printer share.

use crate::{AllocKind, Captures, Flags, FloatKind, Linkage, MemoryKind, ModRef};

/// Keywords and what they stand for. Where keywords overlap, the wider comes first, and that is the one printed.
pub(crate) struct Keywords<T: 'static>(pub &'static [(T, &'static str)]);

impl<T: Copy + PartialEq> Keywords<T> {
    #[inline(always)]
    pub fn value(&self, word: &[u8]) -> Option<T> {
        self.0.iter().find(|entry| entry.1.as_bytes() == word).map(|entry| entry.0)
    }

    pub fn find(&self, value: T) -> Option<&'static str> {
        self.0.iter().find(|entry| entry.0 == value).map(|entry| entry.1)
    }

    pub fn keyword(&self, value: T) -> &'static str {
        self.find(value).expect("the table lists every value")
    }
}

macro_rules! tables {
    ($($name:ident: $ty:ty = { $($value:expr => $keyword:literal),* $(,)? })*) => {
        $(pub(crate) const $name: Keywords<$ty> = Keywords(&[$(($value, $keyword)),*]);)*
    };
}

tables! {
    FLOAT_TYPES: FloatKind = {
        FloatKind::Half => "half", FloatKind::BFloat => "bfloat", FloatKind::Float => "float",
        FloatKind::Double => "double", FloatKind::X86Fp80 => "x86_fp80", FloatKind::Fp128 => "fp128",
        FloatKind::PpcFp128 => "ppc_fp128",
    }
    LINKAGES: Linkage = {
        Linkage::External => "external", Linkage::Private => "private", Linkage::Internal => "internal",
        Linkage::AvailableExternally => "available_externally", Linkage::LinkOnce => "linkonce",
        Linkage::LinkOnceOdr => "linkonce_odr", Linkage::Weak => "weak", Linkage::WeakOdr => "weak_odr",
        Linkage::Common => "common", Linkage::Appending => "appending", Linkage::ExternWeak => "extern_weak",
    }
    FAST_MATH_FLAGS: Flags = {
        Flags::FAST => "fast", Flags::REASSOC => "reassoc", Flags::NNAN => "nnan", Flags::NINF => "ninf",
        Flags::NSZ => "nsz", Flags::ARCP => "arcp", Flags::CONTRACT => "contract", Flags::AFN => "afn",
    }
    INTEGER_FLAGS: Flags = {
        Flags::NUW => "nuw", Flags::NSW => "nsw", Flags::EXACT => "exact", Flags::DISJOINT => "disjoint",
        Flags::NNEG => "nneg", Flags::SAMESIGN => "samesign",
    }
    GEP_FLAGS: Flags = { Flags::INBOUNDS => "inbounds", Flags::NSW => "nusw", Flags::NUW => "nuw" }
    MEMORY_KINDS: MemoryKind = {
        MemoryKind::Argument => "argmem", MemoryKind::Inaccessible => "inaccessiblemem",
        MemoryKind::Errno => "errnomem", MemoryKind::Target0 => "target_mem0", MemoryKind::Target1 => "target_mem1",
    }
    MOD_REFS: ModRef = { ModRef::NONE => "none", ModRef::REF => "read", ModRef::MOD => "write", ModRef::BOTH => "readwrite" }
    CAPTURES: Captures = {
        Captures::ADDRESS => "address", Captures::ADDRESS_IS_NULL => "address_is_null",
        Captures::PROVENANCE => "provenance", Captures::READ_PROVENANCE => "read_provenance",
    }
    ALLOC_KINDS: AllocKind = {
        AllocKind::ALLOC => "alloc", AllocKind::REALLOC => "realloc", AllocKind::FREE => "free",
        AllocKind::UNINITIALIZED => "uninitialized", AllocKind::ZEROED => "zeroed", AllocKind::ALIGNED => "aligned",
    }
    FLOAT_CLASSES: u64 = {
        0x3ff => "all", 0x3 => "nan", 0x1 => "snan", 0x2 => "qnan", 0x204 => "inf", 0x4 => "ninf", 0x200 => "pinf",
        0x60 => "zero", 0x20 => "nzero", 0x40 => "pzero", 0x90 => "sub", 0x10 => "nsub", 0x80 => "psub",
        0x108 => "norm", 0x8 => "nnorm", 0x100 => "pnorm",
    }
    CALLING_CONVENTIONS: u32 = {
        0 => "ccc", 8 => "fastcc", 9 => "coldcc", 10 => "ghccc", 13 => "anyregcc", 14 => "preserve_mostcc",
        15 => "preserve_allcc", 16 => "swiftcc", 17 => "cxx_fast_tlscc", 18 => "tailcc", 19 => "cfguard_checkcc",
        20 => "swifttailcc", 21 => "preserve_nonecc", 64 => "x86_stdcallcc", 65 => "x86_fastcallcc",
        66 => "arm_apcscc", 67 => "arm_aapcscc", 68 => "arm_aapcs_vfpcc", 69 => "msp430_intrcc",
        70 => "x86_thiscallcc", 71 => "ptx_kernel", 72 => "ptx_device", 75 => "spir_func", 76 => "spir_kernel",
        77 => "intel_ocl_bicc", 78 => "x86_64_sysvcc", 79 => "win64cc", 80 => "x86_vectorcallcc", 81 => "hhvmcc",
        82 => "hhvm_ccc", 83 => "x86_intrcc", 84 => "avr_intrcc", 85 => "avr_signalcc", 87 => "amdgpu_vs",
        88 => "amdgpu_gs", 89 => "amdgpu_ps", 90 => "amdgpu_cs", 91 => "amdgpu_kernel", 92 => "x86_regcallcc",
        93 => "amdgpu_hs", 95 => "amdgpu_ls", 96 => "amdgpu_es", 97 => "aarch64_vector_pcs",
        98 => "aarch64_sve_vector_pcs", 100 => "amdgpu_gfx", 102 => "aarch64_sme_preservemost_from_x0",
        103 => "aarch64_sme_preservemost_from_x2", 104 => "amdgpu_cs_chain", 105 => "amdgpu_cs_chain_preserve",
        106 => "m68k_rtdcc", 107 => "graalcc", 110 => "riscv_vector_cc", 111 => "aarch64_sme_preservemost_from_x1",
        124 => "amdgpu_gfx_whole_wave", 125 => "cheriot_compartmentcallcc", 126 => "cheriot_compartmentcalleecc",
        127 => "cheriot_librarycallcc",
    }
}

/// The conventions written `riscv_vls_cc(32)`, `riscv_vls_cc(64)` and so on, doubling each time.
pub(crate) const RISCV_VLS_CONVENTIONS: std::ops::RangeInclusive<u32> = 112..=123;

/// The value of `uwtable(sync)`, and of plain `uwtable`.
pub(crate) const UWTABLE_SYNC: u64 = 1;
pub(crate) const UWTABLE_ASYNC: u64 = 2;

/// Whether `byte` may appear in a name without quotes. With no table and no branch, a loop over this is vectorized.
#[inline(always)]
pub(crate) const fn is_name_byte(byte: u8) -> bool {
    let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
    is_letter | (byte.wrapping_sub(b'0') < 10) | (byte.wrapping_sub(b'-') < 2) | (byte == b'_') | (byte == b'$')
}
