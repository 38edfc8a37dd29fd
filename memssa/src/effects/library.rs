//! What the C and C++ standards promise of their library functions.

use memopt_ir::{
    AttrKind, CaptureInfo, Captures, Context, FloatKind, FunctionType, Global, MemoryEffects, MemoryKind, ModRef, Type,
    TypeKind,
};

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
    /// Names, separated by spaces. A star stands for the prefix that rustc gives to its own symbols.
    names: &'static str,
    /// The result and then each parameter: `v`oid, `i`nt, si`z`e_t, `f`loat, `d`ouble, or a pointer that is `r`ead,
    /// `w`ritten, `m`odified (both), or of which nothing is known (`p`). In capitals, the result may be based on it.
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
    entry("malloc", "pz", HEAP, Role::Allocate(0)),
    entry("aligned_alloc", "pzz", HEAP, Role::Allocate(1)),
    entry("calloc", "pzz", HEAP, Role::AllocateZeroed),
    entry("realloc", "pMz", HEAP, Role::None),
    entry("free", "vm", HEAP, Role::Free),
    entry("strdup", "pr", HEAP, Role::None),
    entry("_Znwm _Znam _Znwj _Znaj", "pz", None, Role::Allocate(0)),
    entry("_ZnwmSt11align_val_t _ZnamSt11align_val_t", "pzz", None, Role::Allocate(0)),
    entry("_ZdlPv _ZdaPv", "vm", None, Role::Free),
    entry("_ZdlPvm _ZdaPvm _ZdlPvj _ZdaPvj _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t", "vmz", None, Role::Free),
    // Rust calls this empty function before each allocation, so that a program with no allocator does not link.
    entry("*__rust_no_alloc_shim_is_unstable_v2", "v", effects(ModRef::NONE, ModRef::NONE, ModRef::BOTH), Role::None),
    entry("strlen wcslen", "zr", READS, Role::None),
    entry("strnlen", "zrz", READS, Role::None),
    entry("strcmp", "irr", READS, Role::None),
    entry("strspn strcspn", "zrr", READS, Role::None),
    entry("strncmp memcmp bcmp", "irrz", READS, Role::None),
    entry("strchr strrchr", "pRi", READS, Role::None),
    entry("memchr memrchr", "pRiz", READS, Role::None),
    entry("strstr strpbrk", "pRr", READS, Role::None),
    entry("strcpy stpcpy", "pWr", WRITES, Role::None),
    entry("strncpy stpncpy memcpy memmove", "pWrz", WRITES, Role::None),
    entry("strcat", "pMr", WRITES, Role::None),
    entry("strncat", "pMrz", WRITES, Role::None),
    entry("memset", "pWiz", WRITES, Role::None),
    entry("sqrt exp exp2 log log2 log10 sin cos tan asin acos atan sinh cosh tanh", "dd", MATH, Role::None),
    entry("sqrtf expf exp2f logf log2f log10f sinf cosf tanf asinf acosf atanf", "ff", MATH, Role::None),
    entry("pow fmod atan2 hypot", "ddd", MATH, Role::None),
    entry("powf fmodf atan2f hypotf", "fff", MATH, Role::None),
    entry("ldexp", "ddi", MATH, Role::None),
    entry("ldexpf", "ffi", MATH, Role::None),
];

/// The entry for `global`, if it declares a library function with the right name and type.
///
/// `declare float @log(float)` is not libm's, which takes a `double`, so it may be the program's own and do anything.
pub(crate) fn recognize(ctx: &Context, global: Global) -> Option<&'static LibraryFunction> {
    let data = ctx.global(global);
    data.function().filter(|decl| !decl.is_defined)?;
    let ty = ctx.function_type(data.value_type).filter(|ty| !ty.variadic)?;
    let entry = TABLE.iter().find(|entry| {
        has_signature(ctx, ty, entry.signature)
            && entry.names.split(' ').any(|name| is_called(ctx.symbol(data.name), name))
    });
    entry.filter(|entry| entry.effects != HEAP || !replaces_heap(ctx))
}

/// Whether the module defines one of the C library's allocators. The others may then call it, as `strdup` calls `malloc`,
/// and so touch the module's own memory.
fn replaces_heap(ctx: &Context) -> bool {
    let is_defined = |name: &str| ctx.find_global(name.as_bytes()).is_some_and(|it| !ctx.global(it).is_declaration());
    ["malloc", "aligned_alloc", "calloc", "realloc", "free"].into_iter().any(is_defined)
}

/// The entry for the function called `name`.
pub(super) fn named(name: &str) -> Option<&'static LibraryFunction> {
    TABLE.iter().find(|entry| entry.names.split(' ').any(|listed| listed == name))
}

/// Whether `global` declares one of the functions that take a format. The table leaves them out, since what they do to
/// memory depends on that format.
pub(super) fn is_formatter(ctx: &Context, global: Global) -> bool {
    let data = ctx.global(global);
    let signature = match ctx.symbol(data.name) {
        b"printf" => "ip",
        b"sprintf" => "ipp",
        b"snprintf" => "ipzp",
        _ => return false,
    };
    data.is_declaration()
        && ctx.function_type(data.value_type).is_some_and(|ty| ty.variadic && has_signature(ctx, ty, signature))
}

fn has_signature(ctx: &Context, ty: &FunctionType, letters: &str) -> bool {
    let size_bits = ctx.index_bits(Type::PTR);
    let fits = |(letter, &ty): (u8, &Type)| match (letter, ctx.type_kind(ty)) {
        (b'v', _) => ty == Type::VOID,
        (b'i', _) => ctx.int_bits(ty) == Some(size_bits.min(32)),
        (b'z', _) => ctx.int_bits(ty) == Some(size_bits),
        (b'f', kind) => matches!(kind, TypeKind::Float(FloatKind::Float)),
        (b'd', kind) => matches!(kind, TypeKind::Float(FloatKind::Double)),
        _ => ty == Type::PTR,
    };
    letters.len() == ty.params.len() + 1 && letters.bytes().zip([&ty.result].into_iter().chain(&ty.params)).all(fits)
}

fn is_called(symbol: &[u8], name: &str) -> bool {
    match name.strip_prefix('*') {
        Some(end) => symbol.starts_with(b"_R") && symbol.ends_with(end.as_bytes()),
        None => symbol == name.as_bytes(),
    }
}

/// Whether a call passes its arguments as the C library expects: in the C convention, or in one of ARM's names for it.
pub(crate) fn is_c_convention(convention: u32) -> bool {
    matches!(convention, 0 | 66..=68)
}

/// Whether a function of this name ends the life of the object that it is given, whatever its body does. A program
/// may define these itself, often with a body that never touches the object.
#[doc(hidden)]
pub fn is_deallocator(name: &[u8]) -> bool {
    match name {
        b"free" | b"cfree" | b"free_sized" | b"free_aligned_sized" => true,
        b"realloc" | b"reallocf" | b"reallocarray" => true,
        // Every form of `operator delete` and `operator delete[]`, as the Itanium and Microsoft ABIs spell them.
        _ => [b"_Zdl".as_slice(), b"_Zda", b"??3@", b"??_V@"].iter().any(|start| name.starts_with(start)),
    }
}

/// Whether a function of this name aligns its blocks to a page, which no attribute says.
pub(crate) fn is_page_allocator(name: &[u8]) -> bool {
    matches!(name, b"valloc" | b"pvalloc")
}

/// Whether `global` is something like `setjmp` or `longjmp`.
pub(crate) fn is_end_of_long_jump(ctx: &Context, global: Global) -> bool {
    let data = ctx.global(global);
    data.function().is_some_and(|function| {
        let (attrs, name) = (ctx.attrs(ctx.attr_list(function.attrs).function), ctx.symbol(data.name));
        // The C library has `_longjmp`, `siglongjmp` and `__longjmp_chk` too, and LLVM `llvm.eh.sjlj.longjmp`.
        attrs.has(AttrKind::ReturnsTwice)
            || name.ends_with(b"longjmp")
            || matches!(name, b"__longjmp_chk" | b"llvm.eh.sjlj.setjmp")
    })
}

impl LibraryFunction {
    pub(super) fn letter(&self, position: usize) -> u8 {
        self.signature.as_bytes()[position + 1]
    }

    /// The function that takes a count and a size, and does what this one does with the block cleared.
    pub(super) fn zeroed_twin(&self) -> Option<&'static [u8]> {
        (self.names == "malloc").then_some(b"calloc")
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
