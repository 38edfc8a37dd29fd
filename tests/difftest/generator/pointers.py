"""Statements that make pointers, and let them escape."""

from .builder import Builder
from .model import ANY_ESCAPED, ESCAPED_BYTES, I8, I64, Pointer, align_at, either

INVERSE_OF_THREE = pow(3, -1, 1 << 64) - (1 << 64)


def access(b: Builder, pointer: Pointer) -> None:
    """Loads or stores exactly there."""
    b.pointers.append(pointer)
    of = b.pick([of for of in b.types if of.size <= pointer.size] or [I8])
    with b.statement():
        (b.store if pointer.writable and b.chance(0.5) else b.load)(of, pointer)


def within(base: Pointer, name: str, stride: int, farthest: int) -> Pointer:
    """A pointer some multiple of `stride` past `base`, and at most `farthest` bytes."""
    return base._replace(name=name, size=base.size - farthest, align=align_at(base.align, stride), base=name, offset=0)


def select(b: Builder) -> None:
    size = b.pick((4, 8, 16))
    first, second = b.place(size), b.place(size)
    name = b.define(f"select i1 {b.condition()}, ptr {first.name}, ptr {second.name}", "either")
    access(b, either(name, first, second))


def variable_index(b: Builder) -> None:
    """Several elements of one array, at indices that are simple functions of one variable."""
    stride = b.pick((1, 2, 4, 4))
    base = b.place(7 * stride + 4)
    for _ in range(b.pick((1, 2, 2))):
        index, largest = b.index(), 3
        match b.random.randrange(7):
            case 0 | 1:
                added = b.pick((1, 2, 4))
                index, largest = b.define(f"add {b.maybe('nuw ')}{b.maybe('nsw ')}i64 {index}, {added}"), 3 + added
            case 2:
                doubled = b.define(f"shl {b.maybe('nsw ')}i64 {index}, 1")
                index, largest = b.define(f"or {b.maybe('disjoint ')}i64 {doubled}, {b.pick((0, 1))}"), 7
            case 3:
                index = b.define(f"{b.pick(('sub nsw', 'xor', 'and'))} i64 3, {index}")
            case 4:
                index = b.define(f"or i64 {index}, 1")
        flags = b.pick(("", "inbounds ", "inbounds nuw "))
        name = b.define(f"getelementptr {flags}i{stride * 8}, ptr {base.name}, i64 {index}", "element")
        access(b, within(base, name, stride, largest * stride))


def wrapping_index(b: Builder) -> None:
    """Two spellings of one address, which differ if the arithmetic is believed not to wrap."""
    base, index = b.place(12), b.index()

    def step(start: str, by: str | int, element: str = "i8") -> str:
        return b.define(f"getelementptr {element}, ptr {start}, i64 {by}", "at")

    match b.random.randrange(4):
        case 0 | 1 as signed:
            extend, high, low, flag = ("sext", 124, -128, "nuw ") if signed else ("zext", 252, 0, "nsw ")
            near_top = b.define(f"or i8 {b.define(f'trunc i64 {index} to i8')}, {high - 256 * (high > 127)}")
            wrapped = b.define(f"add {b.maybe(flag)}i8 {near_top}, 4")
            first = step(step(base.name, -high), b.define(f"{extend} i8 {near_top} to i64"))
            second = step(step(base.name, -low), b.define(f"{extend} i8 {wrapped} to i64"))
        case 2:
            first = step(base.name, b.pick((1, 2)))
            second = step(base.name, b.define(f"mul i64 {index}, {INVERSE_OF_THREE}"), "[3 x i8]")
        case _:
            first = step(base.name, index, "i16")
            second = step(base.name, b.define(f"add i64 {index}, {-(1 << 63)}"), "i16")
    for name in (first, second, first):
        access(b, within(base, name, 1, 6))


def wrapping_stride(b: Builder) -> None:
    """Steps of three bytes that wrap round to land on the first or second byte, by an index that cannot be followed."""
    base = b.place(4, write=True)
    index = b.define(f"select i1 {b.condition()}, i64 {INVERSE_OF_THREE}, i64 0")
    landed = b.define(f"getelementptr [3 x i8], ptr {base.name}, i64 {index}", "at")
    second = b.offset(base, 1)
    b.store(I8, second)
    b.store(I8, within(base, landed, 1, 1))
    b.load(I8, second)


def escape(b: Builder) -> None:
    pointer, cell = b.place(ESCAPED_BYTES, write=True, escape=True).name, b.pick(b.cells)
    match b.random.randrange(8):
        case 0:
            b.emit(f"store i64 {b.define(f'ptrtoint ptr {pointer} to i64')}, ptr {cell}, align 8")
        case 1:
            b.emit(f"store <1 x ptr> {b.define(f'insertelement <1 x ptr> poison, ptr {pointer}, i32 0')}, ptr {cell}")
        case 2:
            b.define(f"atomicrmw xchg ptr {cell}, ptr {pointer} monotonic, align 8")
        case 3:
            b.emit(f"call void @{b.pick(('weak', 'known'))}.keep(ptr {pointer})")
        case 4:
            b.emit(f"store ptr {pointer}, ptr {cell}, align 8")
            b.emit(f"call void @llvm.memmove.p0.p0.i64(ptr {b.pick(b.cells)}, ptr {cell}, i64 8, i1 0)")
        case _:
            b.emit(f"store ptr {pointer}, ptr {cell}, align 8")


def reload(b: Builder) -> None:
    name = b.define(f"load ptr, ptr {b.pick(b.cells)}, align 8{b.maybe(', !nonnull !{}', 0.2)}", "loaded")
    access(b, Pointer(name, ESCAPED_BYTES, 1, frozenset([ANY_ESCAPED]), name))


def use_escaped(b: Builder) -> None:
    """An access, a use of whatever has escaped, and another access. The escape comes before, between or after."""
    target = b.place(ESCAPED_BYTES, write=True, escape=True)
    moment = b.pick((0, 0, 1, 2))
    for step in range(3):
        if step == moment:
            with b.statement():
                b.emit(f"store ptr {target.name}, ptr @slot, align 8")
        if step != 1:
            access(b, target)
        elif b.chance(0.5):
            reload(b)
        else:
            b.emit(f"call void @{b.pick(('weak', 'known'))}.poke(i64 {b.operand(I64)})")


def through_call(b: Builder) -> None:
    """A pointer that comes back from a call that touches no memory."""
    first, second = b.place(8, escape=True), b.place(8, escape=True)
    arguments = f"ptr {first.name}, ptr {second.name}, i1 {b.condition()}"
    access(b, either(b.define(f"call ptr @{b.pick(('weak', 'known'))}.choose({arguments})", "chosen"), first, second))
