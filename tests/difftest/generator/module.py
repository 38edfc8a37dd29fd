"""Wraps generated functions in a module that runs them."""

import re
from collections.abc import Sequence

from . import callees, tags
from .tree import Function

TARGET = """\
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
"""

ALLOCATOR = 'nounwind willreturn memory(inaccessiblemem: readwrite) "alloc-family"="malloc"'
SUPPORT = f"""\
@shared = global [32 x i8] zeroinitializer, align 16
@guarded = global [32 x i8] zeroinitializer, align 16
@lent = global [32 x i8] zeroinitializer, align 16
@slot = global ptr null, align 8
@lock = global i32 0, align 4
@hidden = internal global i64 0, align 8
@table = constant {{ i64, [2 x i32], [8 x i8], double }} \
{{ i64 -81985529216486896, [2 x i32] [i32 7, i32 -2], [8 x i8] c"constant", double 1.5 }}, align 16
@globals = constant [6 x ptr] [ptr @shared, ptr @guarded, ptr @lent, ptr @slot, ptr @lock, ptr @swap_hidden]
declare void @run_cases(ptr, i64, ptr)
declare void @observe(i64) nounwind willreturn nosync memory(inaccessiblemem: readwrite)
declare void @observe_bytes(ptr readonly captures(none), i64) nounwind willreturn nosync \
memory(argmem: read, inaccessiblemem: readwrite)
declare void @call_back(ptr, i64) nounwind
declare void @throw_if(i1 zeroext) willreturn memory(inaccessiblemem: readwrite)
declare void @leave_if(i1 zeroext) nounwind memory(read, inaccessiblemem: readwrite)
declare void @stop_if(i1 zeroext) nounwind memory(inaccessiblemem: readwrite)
declare noalias ptr @malloc(i64) allockind("alloc,uninitialized") allocsize(0) {ALLOCATOR}
declare noalias ptr @calloc(i64, i64) allockind("alloc,zeroed") allocsize(0, 1) {ALLOCATOR}
declare void @free(ptr allocptr captures(none)) allockind("free") nounwind willreturn \
memory(argmem: readwrite, inaccessiblemem: readwrite) "alloc-family"="malloc"
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch() nounwind
"""

SWAP_HIDDEN = """\
define i64 @swap_hidden(i64 %new) {
  %old = load i64, ptr @hidden
  store i64 %new, ptr @hidden
  ret i64 %old
}"""

GLOBAL_NAME = re.compile(r"@[\w.]+|!\d+")
DEFINITIONS = {
    **{GLOBAL_NAME.findall(line)[0]: line for line in SUPPORT.splitlines()},
    "@swap_hidden": SWAP_HIDDEN,
    **callees.definitions(),
    **tags.definitions(),
}


def module_text(functions: Sequence[Function]) -> str:
    """The functions, a `main` that prints a line for each, and whatever they refer to."""
    entry = "{ ptr, ptr, i64 }"
    cases = ", ".join(f"{entry} {{ ptr @{f.name}.name, ptr @{f.name}, i64 {f.flags} }}" for f in functions)
    text = "\n".join(
        [
            *("\n".join([f.text(), *f.support, ""]) for f in functions),
            "define i32 @main() {",
            f"  call void @run_cases(ptr @cases, i64 {len(functions)}, ptr @globals)",
            "  ret i32 0\n}\n",
            *(f'@{f.name}.name = constant [{len(f.name) + 1} x i8] c"{f.name}\\00"' for f in functions),
            f"@cases = constant [{len(functions)} x {entry}] [{cases}]",
        ]
    )
    needed: set[str] = set()
    unread = text
    while found := set(GLOBAL_NAME.findall(unread)) & DEFINITIONS.keys() - needed:
        needed |= found
        unread = "\n".join(DEFINITIONS[name] for name in found)
    support = "".join(f"{definition}\n" for name, definition in DEFINITIONS.items() if name in needed)
    return f"{TARGET}\n{text}\n{support}"
