"""Objects on the stack and the heap, and the temporaries that front ends copy through."""

from . import calls
from .accesses import emit_copy, emit_fill
from .builder import Builder
from .model import I8, I32, I64, Pointer, object_pointer

SIZES = (4, 8, 16, 16, 16, 32)

# The type of an alloca gives only its size, so some have padding that is in use.
SLOT_TYPES = {
    4: ("i32", "float", "i24", "[4 x i8]", "{ i1, i16 }"),
    8: ("i64", "double", "ptr", "{ i8, i32 }", "<2 x i32>", "[2 x i32]"),
    16: ("[16 x i8]", "{ i64, i64 }", "{ i8, i64 }", "<4 x i32>", "[4 x i24]", "[4 x float]"),
    32: ("[32 x i8]", "[8 x i32]", "{ i32, [3 x i64] }", "[2 x <2 x i64>]"),
}


def local(b: Builder, size: int, *, may_escape: bool) -> Pointer:
    """An alloca, not yet initialized."""
    align = b.pick((4, 8, 8, 16))
    return object_pointer(b.alloca(b.pick(SLOT_TYPES[size]), align), size, align, may_escape=may_escape)


def initialize(b: Builder, fresh: Pointer) -> None:
    choice = b.random.random()
    if choice < 0.35 and fresh.size == calls.CALLEE_BYTES:
        calls.emit_initializer(b, fresh, is_fresh=True)
    elif choice < 0.65:
        emit_copy(b, fresh, b.place(fresh.size), fresh.size)
    elif choice < 0.85:
        emit_fill(b, fresh, str(fresh.size))
    else:
        of = I32 if fresh.size <= 8 else I64
        for offset in range(0, fresh.size, of.size):
            b.store(of, b.offset(fresh, offset))


def bring_into_scope(b: Builder, pointer: Pointer) -> None:
    b.objects.append(pointer)
    b.pointers.append(pointer)


def read_back(b: Builder, pointer: Pointer) -> None:
    """Makes the contents of an object that is about to end count, in whole or in part."""
    with b.statement():
        if b.chance(0.4):
            b.emit(f"call void @observe_bytes(ptr {pointer.name}, i64 {pointer.size})")
        else:
            of = I32 if pointer.size < 8 else I64
            for offset in range(0, pointer.size, of.size)[: b.pick((1, 2, 4))]:
                b.load(of, b.offset(pointer, offset))


def temporary(b: Builder, source: Pointer | None = None) -> None:
    """A short-lived local that is filled and passed on, with other statements in each gap."""
    slot = local(b, source.size if source else b.pick(SIZES), may_escape=False)
    has_markers = b.chance(0.6)
    if has_markers:
        b.emit(f"call void @llvm.lifetime.start.p0(ptr {slot.name})")
    with b.scope():
        if source:
            emit_copy(b, slot, source, slot.size)
        else:
            initialize(b, slot)
        if b.chance(0.5):
            b.statements(1, 1)
        bring_into_scope(b, slot)
        if b.chance(0.4):
            b.statements(1, 2)
        with b.statement():
            choice = b.random.random()
            if choice < 0.25 and not source:
                temporary(b, slot)
            elif choice < 0.5 and slot.size >= calls.CALLEE_BYTES:
                calls.emit_reader(b, slot)
            elif choice < 0.85:
                with b.scope():
                    targets = [p for p in b.objects + b.pointers if p.writable and p.size >= slot.size]
                    target = b.pick([p for p in targets if p.base != slot.name] or targets)
                    emit_copy(b, target, slot, slot.size)
            else:
                read_back(b, slot)
        if b.chance(0.3):
            b.statements(1, 1)
            read_back(b, slot)
    if has_markers:
        b.emit(f"call void @llvm.lifetime.end.p0(ptr {slot.name})")


def outlived_source(b: Builder) -> None:
    """A copy whose source ends before the copy is read."""
    source = local(b, 16, may_escape=False)
    b.emit(f"call void @llvm.lifetime.start.p0(ptr {source.name})")
    initialize(b, source)
    middle = b.place(16, write=True)
    emit_copy(b, middle, source, 16)
    b.emit(f"call void @llvm.lifetime.end.p0(ptr {source.name})")
    if b.chance(0.5):
        calls.emit_reader(b, middle)
    else:
        emit_copy(b, b.place(16, write=True), middle, 16)


def partly_initialized(b: Builder) -> None:
    """A copy of a local of which only some bytes were written. Only those are read."""
    source, target = local(b, 16, may_escape=False), local(b, 16, may_escape=False)
    b.emit(f"call void @llvm.lifetime.start.p0(ptr {source.name})")
    start, of = b.pick((0, 4, 8)), b.pick((I8, I32, I64))
    if b.chance(0.5):
        emit_fill(b, b.offset(source, start), str(of.size))
    else:
        b.store(of, b.offset(source, start))
    emit_copy(b, target, source, 16)
    b.emit(f"call void @llvm.lifetime.end.p0(ptr {source.name})")
    b.load(of, b.offset(target, start))


def allocate(b: Builder, size: int, *, may_escape: bool) -> Pointer:
    """An initialized block of the heap."""
    is_zeroed = b.chance(0.4)
    call = f"@calloc(i64 1, i64 {size})" if is_zeroed else f"@malloc(i64 {size})"
    block = object_pointer(b.define(f"call ptr {call}", "heap"), size, min(size, 8), may_escape=may_escape)
    if not is_zeroed:
        initialize(b, block)
    return block


def heap_temporary(b: Builder) -> None:
    block = allocate(b, b.pick(SIZES), may_escape=False)
    with b.scope():
        bring_into_scope(b, block)
        b.statements(1, 3)
        read_back(b, block)
        b.statements(0, 1)
    b.emit(f"call void @free(ptr {block.name})")
