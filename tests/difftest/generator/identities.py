"""One name for several things: a pointer that is either of two objects, and a block or a scope for each iteration."""

from . import calls, storage, tags
from .accesses import emit_copy
from .builder import SHARED, Builder
from .control import edge
from .guards import only_if
from .idioms import counted, element, perhaps_disturb
from .model import I32, I64, Pointer, Value, either, object_pointer


def two_locals(b: Builder, *, may_escape: bool) -> list[Pointer]:
    slots = [storage.local(b, 16, may_escape=may_escape) for _ in range(2)]
    for slot in slots:
        for offset in (0, 8):
            b.store(I64, b.offset(slot, offset))
    return slots


def merge(b: Builder, first: Pointer, second: Pointer) -> Pointer:
    condition = b.condition()
    if b.chance(0.4):
        return either(b.define(f"select i1 {condition}, ptr {first.name}, ptr {second.name}", "either"), first, second)
    before, then, join = edge(b), b.fresh("then"), b.fresh("join")
    b.emit(f"br i1 {condition}, label {then}, label {join}")
    b.label(then)
    b.jump_to(join)
    return either(b.define(f"phi ptr [ {first.name}, {then} ], [ {second.name}, {before} ]", "merged"), first, second)


def read_either_local(b: Builder) -> None:
    """A load through a choice of two locals, one of which may be written after the choice."""
    slots = two_locals(b, may_escape=False)
    merged = merge(b, *slots)
    if b.chance(0.6):
        b.store(I64, b.pick(slots))
    b.load(I64, merged)


def escape_either_local(b: Builder) -> None:
    """A local that escapes only as one arm of a choice. @slot gets its old pointer back, so the locals may end."""
    slots = two_locals(b, may_escape=True)
    merged, old = merge(b, *slots), b.define("load ptr, ptr @slot, align 8", "old")
    b.emit(f"store ptr {merged.name}, ptr @slot, align 8")
    b.emit(f"call void {calls.callee(b, 'poke')}(i64 {b.operand(I64)})")
    b.emit(f"store ptr {old}, ptr @slot, align 8")
    b.load(I64, b.pick(slots))


def block_per_iteration(b: Builder) -> None:
    """A loop that allocates a block, fills it, and reads it or the one from the iteration before. None is freed."""
    first = b.place(4)
    previous, block = b.fresh("previous"), b.fresh("block")
    with counted(b, 0, 1, b.index(), (f"{previous} = phi ptr", first.name, block)) as counter:
        b.emit(f"{block} = call ptr @malloc(i64 8)")
        b.emit(f"store i64 {counter}, ptr {block}, align 8")
        b.values.append(Value(b.define(f"load i32, ptr {b.pick((previous, previous, block))}, align 1"), I32))


def scope_per_iteration(b: Builder) -> None:
    """A load and a store of one place that exclude each other's scopes, since no iteration runs both."""
    if b.scope_domains == tags.SCOPE_DOMAINS:
        return
    reading, writing = (tags.scope(b.scope_domains, member) for member in (1, 2))
    b.scope_domains += 1
    target = b.place(4, write=True)
    b.store(I32, target)
    with counted(b, 0, 1, 3) as counter:
        for scope in (reading, writing):
            b.emit(f"call void @llvm.experimental.noalias.scope.decl(metadata !{{{scope}}})")
        turn = b.pick((0, 1, 2))
        with only_if(b, b.define(f"icmp ne i64 {counter}, {turn}", "is")):
            b.load(I32, target, f", !alias.scope !{{{reading}}}, !noalias !{{{writing}}}")
        with only_if(b, b.define(f"icmp eq i64 {counter}, {turn}", "is")):
            b.store(I32, target, f", !alias.scope !{{{writing}}}, !noalias !{{{reading}}}")
        perhaps_disturb(b, 0.1)


def callee_writes_either(b: Builder) -> None:
    """A callee that writes its argument or a global, between two accesses to the global."""
    slot, _ = two_locals(b, may_escape=False)
    b.store(I64, SHARED)
    b.emit(f"call void {calls.callee(b, 'write_either')}(ptr {slot.name}, i1 {b.condition()}, i64 %y)")
    b.load(I64, b.pick((SHARED, SHARED, slot)))


def choice_of_merged_slot(b: Builder) -> None:
    """A write through a choice of two locals, one of which is a copy that may come to share its source's slot."""
    source, other = two_locals(b, may_escape=False)
    copy = object_pointer(b.alloca("[16 x i8]", source.align), 16, source.align, may_escape=False)
    b.store(I32, element(b, source, b.index()))
    emit_copy(b, copy, source, 16)
    b.store(I32, copy)
    b.store(I32, merge(b, copy, other))
    b.load(I32, copy)
    b.load(I32, element(b, b.pick((copy, copy, copy, source)), b.index()))
