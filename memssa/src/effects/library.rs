//! What the C and C++ standards promise of their library functions.

use memopt_ir::{CaptureInfo, Captures, Context, Global, MemoryEffects, MemoryKind, ModRef, Type, TypeKind};

/// A function's part in managing memory.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Role {
    None,
    /// Returns as many uninitialized bytes as the argument at this position says. Another argument is the alignment.
    Allocate(usize),
    /// Returns as many zero bytes as the product of its two arguments.
    AllocateZeroed,
    /// Frees its first argument.
    Free,
}

#[derive(Debug)]
pub(crate) struct LibraryFunction {
    /// Names, separated by spaces.
    names: &'static str,
    /// The result and then each parameter: `v`oid, `i`nteger, `f`loat, or a pointer that is `r`ead, `w`ritten,
    /// `m`odified (both), or of which nothing is known (`p`). In capitals, the result may be based on the pointer.
    signature: &'static str,
    /// Its effects, or `None` if it may run the program's own code, as a replaced `operator new` does.
    pub(crate) effects: Option<MemoryEffects>,
    pub(crate) role: Role,
}

const fn effects(arguments: ModRef, errno: ModRef, hidden: ModRef) -> Option<MemoryEffects> {
    let effects = MemoryEffects::only(MemoryKind::Argument, arguments);
    Some(effects.with(MemoryKind::Errno, errno).with(MemoryKind::Inaccessible, hidden))
}

const READS: Option<MemoryEffects> = effects(ModRef::REF, ModRef::NONE, ModRef::NONE);
const WRITES: Option<MemoryEffects> = effects(ModRef::BOTH, ModRef::NONE, ModRef::NONE);
const HEAP: Option<MemoryEffects> = effects(ModRef::BOTH, ModRef::MOD, ModRef::BOTH);
const MATH: Option<MemoryEffects> = effects(ModRef::NONE, ModRef::MOD, ModRef::NONE);

const fn entry(
    names: &'static str,
    signature: &'static str,
    effects: Option<MemoryEffects>,
    role: Role,
) -> LibraryFunction {
    LibraryFunction { names, signature, effects, role }
}

static TABLE: &[LibraryFunction] = &[
    entry("malloc", "pi", HEAP, Role::Allocate(0)),
    entry("aligned_alloc", "pii", HEAP, Role::Allocate(1)),
    entry("calloc", "pii", HEAP, Role::AllocateZeroed),
    entry("realloc", "pMi", HEAP, Role::None),
    entry("free", "vm", HEAP, Role::Free),
    entry("strdup", "pr", HEAP, Role::None),
    entry("_Znwm _Znam _Znwj _Znaj", "pi", None, Role::Allocate(0)),
    entry("_ZnwmSt11align_val_t _ZnamSt11align_val_t", "pii", None, Role::Allocate(0)),
    entry("_ZdlPv _ZdaPv", "vm", None, Role::Free),
    entry("_ZdlPvm _ZdaPvm _ZdlPvj _ZdaPvj _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t", "vmi", None, Role::Free),
    entry("strlen wcslen", "ir", READS, Role::None),
    entry("strnlen", "iri", READS, Role::None),
    entry("strcmp strspn strcspn", "irr", READS, Role::None),
    entry("strncmp memcmp bcmp", "irri", READS, Role::None),
    entry("strchr strrchr", "pRi", READS, Role::None),
    entry("memchr memrchr", "pRii", READS, Role::None),
    entry("strstr strpbrk", "pRr", READS, Role::None),
    entry("strcpy stpcpy", "pWr", WRITES, Role::None),
    entry("strncpy stpncpy memcpy memmove", "pWri", WRITES, Role::None),
    entry("strcat", "pMr", WRITES, Role::None),
    entry("strncat", "pMri", WRITES, Role::None),
    entry("memset", "pWii", WRITES, Role::None),
    entry("sqrt exp exp2 log log2 log10 sin cos tan asin acos atan sinh cosh tanh", "ff", MATH, Role::None),
    entry("sqrtf expf exp2f logf log2f log10f sinf cosf tanf asinf acosf atanf", "ff", MATH, Role::None),
    entry("pow fmod atan2 hypot powf fmodf atan2f hypotf", "fff", MATH, Role::None),
    entry("ldexp ldexpf", "ffi", MATH, Role::None),
];

/// The entry for `global`, if it declares a library function with the right name and type.
pub(crate) fn recognize(ctx: &Context, global: Global) -> Option<&'static LibraryFunction> {
    let data = ctx.global(global);
    data.function().filter(|decl| !decl.is_defined)?;
    let ty = ctx.function_type(data.value_type).filter(|ty| !ty.variadic)?;
    let fits = |letter: u8, ty: Type| match ctx.type_kind(ty) {
        TypeKind::Void => letter == b'v',
        TypeKind::Int { .. } => letter == b'i',
        TypeKind::Float(_) => letter == b'f',
        TypeKind::Pointer { .. } => !b"vif".contains(&letter),
        _ => false,
    };
    TABLE.iter().find(|entry| {
        entry.signature.len() == ty.params.len() + 1
            && entry
                .signature
                .bytes()
                .zip([&ty.result].into_iter().chain(&ty.params))
                .all(|(letter, &ty)| fits(letter, ty))
            && entry.names.split(' ').any(|name| name.as_bytes() == ctx.symbol(data.name))
    })
}

impl LibraryFunction {
    fn letter(&self, position: usize) -> u8 {
        self.signature.as_bytes()[position + 1]
    }

    /// What it does through one argument.
    pub(crate) fn arg_effects(&self, position: usize) -> ModRef {
        match self.letter(position).to_ascii_lowercase() {
            b'r' => ModRef::REF,
            b'w' => ModRef::MOD,
            _ => ModRef::BOTH,
        }
    }

    /// What it captures of one argument.
    pub(crate) fn arg_captures(&self, position: usize) -> CaptureInfo {
        match self.letter(position) {
            b'r' | b'w' | b'm' => CaptureInfo::NONE,
            b'R' | b'W' | b'M' => CaptureInfo { by_return: Captures::ALL, otherwise: Captures::NONE },
            _ => CaptureInfo::ALL,
        }
    }
}
