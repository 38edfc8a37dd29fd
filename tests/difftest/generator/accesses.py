"""Statements that load, store, fill and copy."""

from .builder import Builder
from .model import I8, I32, I64, INTEGERS, Pointer, Type, Value, are_disjoint, object_pointer

LENGTHS = (1, 3, 4, 8, 8, 12, 16, 16, 24, 32)
GUARDED = object_pointer("@guarded", 32, 16)


def load(b: Builder) -> None:
    of = b.pick(b.types)
    b.load(of, b.place(of.size), b.maybe(", !noundef !{}", 0.1))


def store(b: Builder) -> None:
    of = b.pick(b.types)
    b.store(of, b.place(of.size, write=True))


def update(b: Builder) -> None:
    of = b.pick([of for of in b.types if of in INTEGERS] or INTEGERS)
    pointer = b.place(of.size, write=True)
    old = b.define(f"load {of.text}, ptr {pointer.name}, align {pointer.align}")
    new = b.define(f"{b.pick(('add', 'xor', 'sub'))} {of.text} {old}, {b.pick(('1', b.operand(of)))}")
    b.emit(f"store {of.text} {new}, ptr {pointer.name}, align {pointer.align}")


def load_then_store(b: Builder) -> None:
    """A copy by value, often back to where it came from."""
    of = b.pick(b.types)
    source = b.place(of.size)
    value = b.define(f"load {of.text}, ptr {source.name}, align {source.align}")
    b.statements(0, 1)
    target = source if source.writable and b.chance(0.4) else b.place(of.size, write=True)
    b.emit(f"store {of.text} {value}, ptr {target.name}, align {target.align}")


def adjacent_stores(b: Builder) -> None:
    """Stores that nearly make a memset: one may be missing, hold another byte, or be read too early."""
    of, count = b.pick(INTEGERS), b.pick((2, 3, 4, 4))
    start, value = b.place(of.size * count, write=True), b.pick((0, -1))
    for element in b.random.sample(range(count), count):
        if b.chance(0.15):
            b.statements(1, 1)
        if b.chance(0.9):
            with b.statement():
                at = b.offset(start, element * of.size)
                b.emit(f"store {of.text} {value if b.chance(0.9) else 1}, ptr {at.name}, align {at.align}")


def length(b: Builder, most: int) -> str:
    """Usually `most`, sometimes a variable that can be smaller."""
    if most < 3 or b.chance(0.85):
        return str(most)
    return b.define(f"mul nuw nsw i64 {b.index()}, {most // 3}", "length")


def emit_fill(b: Builder, target: Pointer, size: str) -> None:
    b.emit(
        f"call void @llvm.memset.p0.i64(ptr align {target.align} {target.name}, i8 {b.operand(I8)}, i64 {size}, i1 0)"
    )


def emit_copy(b: Builder, target: Pointer, source: Pointer, most: int, size: str | None = None) -> None:
    kind = "memcpy" if are_disjoint(target, source, most) and b.chance(0.85) else "memmove"
    # A tail call promises to leave the caller's stack alone.
    tail = b.maybe("tail ") if target.objects | source.objects <= {"arena", "%own", "@guarded"} else ""
    operands = f"ptr align {target.align} {target.name}, ptr align {source.align} {source.name}"
    b.emit(f"{tail}call void @llvm.{kind}.p0.p0.i64({operands}, i64 {size or most}, i1 0)")


def fill(b: Builder) -> None:
    size = b.pick(LENGTHS)
    emit_fill(b, b.place(size, write=True), length(b, size))


def copy(b: Builder) -> None:
    size = b.pick(LENGTHS)
    source = b.place(size)
    emit_copy(b, b.place(size, write=True), source, size, length(b, size))


def copy_chain(b: Builder) -> None:
    """A fill or a copy, and then a copy of about the same bytes."""
    size = b.pick(LENGTHS)
    middle = b.place(size, write=True)
    with b.statement():
        if b.chance(0.3):
            emit_fill(b, middle, length(b, size))
        else:
            emit_copy(b, middle, b.place(size), size, length(b, size))
    b.statements(0, 1)
    skipped = min(b.pick((0, 0, 1, 4)), size - 1)
    size = min(max(1, size - skipped + b.pick((0, 0, 0, -4, 1, 4))), middle.size - skipped)
    emit_copy(b, b.place(size, write=True), b.offset(middle, skipped), size, length(b, size))


def volatile_access(b: Builder) -> None:
    of = b.pick(INTEGERS)
    at = b.place(of.size, write=True)
    if b.chance(0.5):
        b.emit(f"store volatile {of.text} {b.operand(of)}, ptr {at.name}, align {at.align}")
    elif (name := b.define(f"load volatile {of.text}, ptr {at.name}, align {at.align}")) and b.chance(0.5):
        b.values.append(Value(name, of))


def atomic_access(b: Builder) -> None:
    at = b.place(b.pick((4, 8)), write=True)
    of: Type = b.pick([of for of in INTEGERS if of.size <= min(at.size, at.align)])
    address, align, value = f"ptr {at.name}", f"align {of.size}", f"{of.text} {b.operand(of)}"
    match b.random.randrange(4):
        case 0:
            b.emit(f"store atomic {value}, {address} {b.pick(('unordered', 'monotonic', 'release'))}, {align}")
            return
        case 1:
            old = b.define(f"load atomic {of.text}, {address} {b.pick(('unordered', 'monotonic', 'acquire'))}, {align}")
        case 2:
            old = b.define(f"atomicrmw {b.pick(('add', 'xchg'))} {address}, {value} monotonic, {align}")
        case _:
            pair = b.define(f"cmpxchg {address}, {value}, {of.text} 5 seq_cst seq_cst, {align}")
            old = b.define(f"extractvalue {{ {of.text}, i1 }} {pair}, 0")
    b.values.append(Value(old, of))


def synchronize(b: Builder) -> None:
    """Hands @guarded to another thread and takes it back, between accesses to it."""
    with b.statement():
        b.pick((b.load, b.store))(I64, GUARDED)
    if b.chance(0.7):
        b.emit("store atomic i32 0, ptr @lock release, align 4")
        b.observe(Value(b.define("load atomic i32, ptr @lock acquire, align 4"), I32))
    else:
        b.emit(f"call void @{b.pick(('weak', 'known'))}.yield()")
    with b.statement():
        b.pick((b.load, b.store))(I64, GUARDED)
