"""What the generator knows about types, values and pointers."""

from typing import NamedTuple

OBJECT_BYTES = 32
ESCAPED_BYTES = 16
ANY_ESCAPED = "escaped"
"""Among a pointer's objects, stands for every object whose address may escape."""


class Type(NamedTuple):
    """A type without padding, spelled as LLVM prints it. An aggregate lists its members."""

    text: str
    size: int
    members: tuple["Type", ...] = ()

    @property
    def bits(self) -> str:
        return f"i{self.size * 8}"


I8, I16, I24, I32, I64, I128 = (Type(f"i{size * 8}", size) for size in (1, 2, 3, 4, 8, 16))
FLOAT, DOUBLE, PTR = Type("float", 4), Type("double", 8), Type("ptr", 8)
INTEGERS = (I8, I16, I32, I64)
TYPES = (
    *INTEGERS * 2,
    *(I32, I64, I24, I128, FLOAT, DOUBLE, PTR),
    Type("<4 x i8>", 4),
    Type("<2 x i32>", 8),
    Type("<2 x float>", 8),
    Type("<4 x i32>", 16),
    Type("{ i32, i32 }", 8, (I32, I32)),
    Type("{ i16, i16, float }", 8, (I16, I16, FLOAT)),
    Type("<{ i8, i32 }>", 5, (I8, I32)),
    Type("[2 x i64]", 16, (I64, I64)),
)


class Value(NamedTuple):
    name: str
    type: Type


class Pointer(NamedTuple):
    name: str
    size: int
    """This many bytes from the pointer on can be read."""
    align: int
    objects: frozenset[str]
    """It points into one of these."""
    base: str
    offset: int = 0
    """Its distance in bytes from the pointer named `base`. The bytes in between can be read too."""
    writable: bool = True
    may_escape: bool = True
    """Its address may be compared, and kept until the function returns."""


def object_pointer(name: str, size: int, align: int, *, may_escape: bool = True, writable: bool = True) -> Pointer:
    return Pointer(name, size, align, frozenset([name]), name, 0, writable, may_escape)


def either(name: str, first: Pointer, second: Pointer) -> Pointer:
    """What holds for a phi or select of two pointers."""
    return Pointer(
        name,
        min(first.size, second.size),
        min(first.align, second.align),
        first.objects | second.objects,
        name,
        writable=first.writable and second.writable,
        may_escape=first.may_escape and second.may_escape,
    )


def align_at(align: int, offset: int) -> int:
    return min(align, offset & -offset) if offset else align


def are_disjoint(first: Pointer, second: Pointer, size: int) -> bool:
    """Whether `size` bytes at each pointer are sure not to overlap."""
    if first.base == second.base:
        return abs(first.offset - second.offset) >= size
    return not (ANY_ESCAPED in first.objects or ANY_ESCAPED in second.objects or first.objects & second.objects)
