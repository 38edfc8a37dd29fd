"""The functions that generated code calls.

Each comes twice. @weak.NAME may be replaced at link time, so only its attributes count. @known.NAME is internal and
has none but those of the calling convention, so all that is known of it has to be inferred from its body.
"""

import re

LEAF = "nounwind willreturn nosync nofree"
READ = "readonly captures(none)"
INITIALIZED = "writeonly captures(none) initializes((0, 16))"
BYVAL = "byval([16 x i8]) align 1"

HIGH = "%high = getelementptr i8, ptr %p, i64 8"
FILL = f"store i64 %v, ptr %p, align 1; {HIGH}; store i64 81985529216486895, ptr %high, align 1"
SUM = f"%a = load i64, ptr %p, align 1; {HIGH}; %b = load i64, ptr %high, align 1; %sum = sub i64 %a, %b"
ESCAPED = "%escaped = load ptr, ptr @slot; %old = load i64, ptr %escaped, align 1"

# A signature, with what only the weak twin says in braces, and a body with semicolons between its instructions.
CALLEES = (
    (f"i64 @sum(ptr {{{READ}}} %p) {{{LEAF} memory(argmem: read)}}", f"{SUM}; ret i64 %sum"),
    (
        f"i64 @read_high(ptr {{{READ}}} %p) {{{LEAF}}}",
        f"{HIGH}; %v = load i64, ptr %high, align 1; ret i64 %v",
    ),
    (
        f"i64 @consume(ptr {BYVAL} %p) {{{LEAF}}}",
        f"%escaped = load ptr, ptr @slot; store i8 9, ptr %escaped; {SUM}; store i8 1, ptr %p; ret i64 %sum",
    ),
    (
        f"i64 @overwrite_copy(ptr {BYVAL} {{initializes((0, 8))}} %p) {{{LEAF} memory(argmem: readwrite)}}",
        f"store i64 3, ptr %p, align 1; {SUM}; ret i64 %sum",
    ),
    (
        f"i64 @write_then_read(ptr {{captures(none)}} %q, ptr {{{READ}}} %p) {{{LEAF} memory(argmem: readwrite)}}",
        f"store i64 -3, ptr %q, align 1; {SUM}; ret i64 %sum",
    ),
    (
        f"i64 @read_unaliased(ptr {{captures(none)}} %q, ptr {{noalias {READ}}} %p) "
        f"{{{LEAF} memory(argmem: readwrite)}}",
        f"store i64 -5, ptr %q, align 1; {SUM}; ret i64 %sum",
    ),
    (
        f"void @make(ptr sret([16 x i8]) align 1 {{noalias writable dead_on_unwind {INITIALIZED}}} %p, i64 %v) "
        f"{{{LEAF} memory(argmem: write)}}",
        f"{FILL}; ret void",
    ),
    (f"void @initialize(ptr {{{INITIALIZED}}} %p, i64 %v) {{{LEAF} memory(argmem: write)}}", f"{FILL}; ret void"),
    (
        f"void @initialize_from(ptr {{{INITIALIZED}}} %p, ptr {{{READ}}} %q) {{{LEAF} memory(argmem: readwrite)}}",
        "%v = load i64, ptr %q, align 1; store i64 7, ptr %p, align 1; %w = load i64, ptr %q, align 1; "
        f"%sum = add i64 %v, %w; {HIGH}; store i64 %sum, ptr %high, align 1; ret void",
    ),
    (
        f"void @initialize_from_escaped(ptr {{{INITIALIZED}}} %p, i64 %v) {{{LEAF}}}",
        f"store i64 %v, ptr %p, align 1; {ESCAPED}; {HIGH}; store i64 %old, ptr %high, align 1; ret void",
    ),
    (
        f"void @initialize_or_throw(ptr {{{INITIALIZED}}} %p, i1 %throws) "
        "{willreturn memory(argmem: write, inaccessiblemem: readwrite)}",
        "store i64 11, ptr %p, align 1; call void @throw_if(i1 zeroext %throws); "
        f"{HIGH}; store i64 13, ptr %high, align 1; ret void",
    ),
    (
        f"void @write_low(ptr {{writeonly captures(none) initializes((0, 4))}} %p, i64 %v) "
        f"{{{LEAF} memory(argmem: write)}}",
        "%low = trunc i64 %v to i32; store i32 %low, ptr %p, align 1; ret void",
    ),
    (
        f"void @write_either(ptr %p, i1 %first, i64 %v) {{{LEAF} memory(write)}}",
        "%chosen = select i1 %first, ptr %p, ptr @shared; store i64 %v, ptr %chosen, align 1; ret void",
    ),
    (f"void @keep(ptr %p) {{{LEAF} memory(write, argmem: none)}}", "store ptr %p, ptr @slot; ret void"),
    (
        f"void @poke(i64 %v) {{{LEAF} memory(readwrite, argmem: none)}}",
        f"{ESCAPED}; %mixed = sub i64 %v, %old; store i64 %mixed, ptr %escaped, align 1; ret void",
    ),
    (f"i64 @peek() {{{LEAF} memory(read)}}", f"{ESCAPED}; ret i64 %old"),
    (
        f"ptr @choose(ptr %p, ptr %q, i1 %first) {{{LEAF} memory(none)}}",
        "%chosen = select i1 %first, ptr %p, ptr %q; ret ptr %chosen",
    ),
    (
        "ptr @apply(ptr %function, ptr %a, ptr %b, i64 %x, i64 %y)",
        "%result = call ptr %function(ptr %a, ptr %b, i64 %x, i64 %y); ret ptr %result",
    ),
    (
        "ptr @first_extra(i64 %unused, ...)",
        "%list = alloca [24 x i8], align 8; call void @llvm.va_start.p0(ptr %list); %extra = va_arg ptr %list, ptr; "
        "call void @llvm.va_end.p0(ptr %list); ret ptr %extra",
    ),
    ("ptr @new(i64 %size)", "%block = call ptr @malloc(i64 %size); ret ptr %block"),
    ("ptr @newer(i64 %size)", "%block = call ptr @known.new(i64 %size); store ptr @slot, ptr %block; ret ptr %block"),
    ("void @release(ptr %block)", "call void @free(ptr %block); ret void"),
    (
        "void @yield() {nounwind willreturn}",
        "store atomic i32 0, ptr @lock release, align 4; %seen = load atomic i32, ptr @lock acquire, align 4; "
        "%wide = zext i32 %seen to i64; call void @observe(i64 %wide); ret void",
    ),
)


def definitions() -> dict[str, str]:
    """Both twins of each callee, by name."""
    result = {}
    for signature, body in CALLEES:
        name = signature[signature.index("@") + 1 : signature.index("(")]
        lines = "".join(f"  {line}\n" for line in body.split("; "))
        for twin, linkage, attributes in (("weak", "weak", r" \1"), ("known", "internal", "")):
            header = re.sub(r" \{(.*?)\}", attributes, signature).replace("@", f"@{twin}.")
            result[f"@{twin}.{name}"] = f"define {linkage} {header} {{\n{lines}}}"
    return result
