"""Emits instructions, and chooses their operands so that accesses often meet or just miss each other."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import Any, TypeVar

from .model import I64, PTR, TYPES, Pointer, Type, Value, align_at
from .tree import Statement

T = TypeVar("T")
Kind = Callable[["Builder"], None]

MAX_DEPTH = 3
CONSTANTS = (0, 0, 0, 1, -1, -1, 7, 0x0101010101010101, 0x0123456789ABCDEF)


class Builder:
    """The state of one function under construction. The lists of operands hold only what dominates the next line."""

    def __init__(self, random: Random, kinds: Sequence[Kind], budget: int, name: str) -> None:
        self.name = name
        self.support: list[str] = []
        """The globals and functions that only this function uses."""
        self.random = random
        self.kinds = kinds
        self.budget = budget
        """How many more statements may be started."""
        self.types = random.sample(TYPES, random.randint(1, 4))
        self.allocas: list[Statement] = []
        self.current = Statement()
        self.depth = 0
        self.names = 0
        self.scope_domains = 0
        self.may_unwind = False
        self.objects: list[Pointer] = []
        self.pointers: list[Pointer] = []
        """Those derived or accessed so far, the latest last."""
        self.values: list[Value] = []
        self.indices: list[str] = []
        """Values of type i64 between 0 and 3."""
        self.cells: list[str] = ["@slot"]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.random.random() * len(options))]

    def maybe(self, text: str, probability: float = 0.5) -> str:
        return text if self.chance(probability) else ""

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"%{stem}{self.names}"

    def emit(self, instruction: str) -> None:
        self.current.parts.append("  " + instruction)

    def define(self, instruction: str, stem: str = "v") -> str:
        name = self.fresh(stem)
        self.emit(f"{name} = {instruction}")
        return name

    def label(self, block: str) -> None:
        self.current.parts.append(block[1:] + ":")

    def jump_to(self, block: str) -> None:
        """Starts a block that the current one falls into."""
        self.emit(f"br label {block}")
        self.label(block)

    def alloca(self, type_text: str, align: int) -> str:
        name = self.fresh("local")
        self.allocas.append(Statement([f"  {name} = alloca {type_text}, align {align}"]))
        return name

    @contextmanager
    def statement(self) -> Iterator[None]:
        """What is emitted inside may be dropped by the shrinker."""
        outer, self.current = self.current, Statement()
        outer.parts.append(self.current)
        yield
        self.current = outer

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Operands made inside are forgotten at the end, where the values among them are observed."""
        pools: tuple[list[Any], ...] = (self.objects, self.pointers, self.values, self.indices)
        marks = [len(pool) for pool in pools]
        first_value = len(self.values)
        self.depth += 1
        yield
        self.depth -= 1
        for value in self.values[first_value:]:
            if self.chance(0.9):
                with self.statement():
                    self.observe(value)
        for pool, mark in zip(pools, marks, strict=True):
            del pool[mark:]

    def statements(self, least: int, most: int) -> None:
        for _ in range(self.random.randint(least, most)):
            # The first kinds are the plain accesses, which do not nest.
            kinds = self.kinds if self.budget > 0 and self.depth <= MAX_DEPTH else self.kinds[:2]
            self.budget -= 1
            with self.statement():
                self.pick(kinds)(self)

    def observe(self, value: Value) -> None:
        self.emit(f"call void @observe(i64 {self.convert(value, I64)})")

    def convert(self, value: Value, to: Type) -> str:
        """Reinterprets the bits of a value, folded or extended to the new size."""
        name, source = value
        if source == to:
            return name
        if source.members:
            member = self.random.randrange(len(source.members))
            part = self.define(f"extractvalue {source.text} {name}, {member}")
            return self.convert(Value(part, source.members[member]), to)
        if to.members:
            whole = "zeroinitializer"
            for member, member_type in enumerate(to.members):
                part = self.convert(value, member_type)
                whole = self.define(f"insertvalue {to.text} {whole}, {member_type.text} {part}, {member}")
            return whole
        if source.text != source.bits:
            name = self.define(f"{'ptrtoint' if source == PTR else 'bitcast'} {source.text} {name} to {source.bits}")
        if source.size > 8:
            name = self.define(f"xor i128 {name}, {self.define(f'lshr i128 {name}, 64')}")
        if source.size != to.size:
            name = self.define(f"{'trunc' if source.size > to.size else 'zext'} {source.bits} {name} to {to.bits}")
        if to.text != to.bits:
            name = self.define(f"{'inttoptr' if to == PTR else 'bitcast'} {to.bits} {name} to {to.text}")
        return name

    def operand(self, of: Type) -> str:
        """A constant, a recent value, or something computed from one."""
        if self.chance(0.4):
            if of.text != of.bits:
                return "zeroinitializer"
            half = 1 << (of.size * 8 - 1)
            return str((self.pick(CONSTANTS) + half) % (2 * half) - half)
        matching = [value for value in self.values[-4:] if value.type == of]
        if matching and self.chance(0.7):
            return self.pick(matching).name
        return self.convert(self.pick([*self.values[-2:], Value("%x", I64), Value("%y", I64)]), of)

    def index(self) -> str:
        if self.indices and self.chance(0.8):
            return self.pick(self.indices[-2:])
        self.indices.append(self.define(f"and i64 {self.pick(('%y', '%y', self.operand(I64)))}, 3", "index"))
        return self.indices[-1]

    def condition(self, *, rare: bool = False) -> str:
        if not rare and self.chance(0.4):
            predicate = self.pick(("eq", "ne", "ult", "sge"))
            return self.define(f"icmp {predicate} i64 {self.index()}, {self.pick((1, 2))}", "is")
        source = self.convert(self.pick(self.values), I64) if self.values and self.chance(0.2) else "%x"
        masked = self.define(f"and i64 {source}, {(3 if rare else 1) << self.pick((2, 3, 4, 5))}")
        return self.define(f"icmp eq i64 {masked}, 0", "is")

    def offset(self, pointer: Pointer, distance: int) -> Pointer:
        if distance == 0:
            return pointer
        flags = self.pick(("", "inbounds ", "inbounds nuw " if distance > 0 else "nusw "))
        step = f"i32, ptr {pointer.name}, i64 {distance // 4}"
        if distance % 4 or self.chance(0.5):
            step = f"i8, ptr {pointer.name}, i64 {distance}"
        return pointer._replace(
            name=self.define(f"getelementptr {flags}{step}", "at"),
            size=pointer.size - distance,
            align=align_at(pointer.align, distance),
            offset=pointer.offset + distance,
        )

    def place(self, size: int, *, write: bool = False, escape: bool = False) -> Pointer:
        """A pointer to `size` bytes: usually one that was just used, or one close to it."""

        def suitable(pointers: list[Pointer]) -> list[Pointer]:
            return [p for p in pointers if p.size >= size and p.writable >= write and p.may_escape >= escape]

        if self.chance(0.7) and (recent := suitable(self.pointers[-4:])):
            pointer = self.pick(recent)
            distance = 0 if self.chance(0.65) else self.pick((size, size, -size, size - 1, 1 - size, 1, -1, 2, 4, -4))
        else:
            pointer = self.pick(suitable(self.objects) or [SHARED])
            distance = self.pick((0, 0, 0, size, 4, 8))
        pointer = self.offset(pointer, max(-pointer.offset, min(distance, pointer.size - size)))
        self.pointers.append(pointer)
        return pointer

    def load(self, of: Type, pointer: Pointer, tags: str = "") -> Value:
        value = Value(self.define(f"load {of.text}, ptr {pointer.name}, align {pointer.align}{tags}"), of)
        self.values.append(value)
        return value

    def store(self, of: Type, pointer: Pointer, tags: str = "") -> None:
        self.emit(f"store {of.text} {self.operand(of)}, ptr {pointer.name}, align {pointer.align}{tags}")


SHARED = Pointer("@shared", 32, 16, frozenset(["arena"]), "@shared")
"""Suits every request, so it is the last resort of `Builder.place`."""
