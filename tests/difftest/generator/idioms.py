"""Near misses of the shapes that only one transformation removes, with random statements where they could go wrong."""

from collections.abc import Iterator
from contextlib import contextmanager

from . import calls, storage
from .accesses import emit_copy, emit_fill
from .builder import Builder
from .control import edge
from .guards import FROZEN, only_if, test_bits
from .model import I8, I16, I32, I64, Pointer, Value, object_pointer
from .pointers import access, within

SELDOM = ', !prof !{!"branch_weights", i32 1, i32 2000}'


def perhaps_disturb(b: Builder, probability: float = 0.3) -> None:
    if b.chance(probability):
        b.statements(1, 1)


@contextmanager
def counted(
    b: Builder, start: int, step: int, last: int | str, carried: tuple[str, str, str] | None = None
) -> Iterator[str]:
    """A loop whose counter goes from `start` to `last`. `carried` is `%name = phi TYPE` and its two values."""
    head, latch, done, counter, following = (b.fresh(stem) for stem in ("head", "latch", "done", "i", "i.next"))
    before = edge(b)
    b.jump_to(head)
    b.emit(f"{counter} = phi i64 [ {start}, {before} ], [ {following}, {latch} ]")
    if carried:
        b.emit(f"{carried[0]} [ {carried[1]}, {before} ], [ {carried[2]}, {latch} ]")
    with b.scope():
        yield counter
    b.jump_to(latch)
    b.emit(f"{following} = add i64 {counter}, {step}")
    beyond, reached = ("sgt", "sge") if step > 0 else ("slt", "sle")
    tests = [f"eq i64 {counter}, {last}", f"{reached} i64 {counter}, {last}", f"{beyond} i64 {following}, {last}"]
    tests += [f"eq i64 {following}, {last + step}"] if isinstance(last, int) else []
    b.emit(f"br i1 {b.define(f'icmp {b.pick(tests)}', 'is')}, label {done}, label {head}")
    b.label(done)


def element(b: Builder, array: Pointer, index: str, farthest: int = 3) -> Pointer:
    return within(
        array, b.define(f"getelementptr inbounds i32, ptr {array.name}, i64 {index}", "element"), 4, 4 * farthest
    )


def read_through_copy(b: Builder) -> None:
    source, offset = b.place(16), b.pick((0, 4, 8))
    target = storage.local(b, 16, may_escape=False) if b.chance(0.5) else b.place(16, write=True)
    with b.scope():
        access(b, b.offset(source, offset))
        perhaps_disturb(b)
        emit_copy(b, target, source, 16)
        if b.chance(0.4):
            access(b, b.offset(source, b.pick((offset, 0))))
        perhaps_disturb(b)
        b.load(I32, element(b, target, b.index()) if b.chance(0.4) else b.offset(target, offset))


def pieces(b: Builder) -> None:
    whole = b.pick((I32, I64))
    target = b.place(whole.size, write=True)
    for _ in range(b.pick((2, 3, 4, 5))):
        of = b.pick((I8, I16, I32))
        with b.statement():
            b.store(of, b.offset(target, b.random.randrange(whole.size // of.size) * of.size))
        perhaps_disturb(b, 0.1)
    b.load(whole, target)


def least_element(b: Builder) -> None:
    """A search that carries an index, and loads its element again in each iteration."""
    array, best, next_best = b.place(16), b.fresh("best"), b.fresh("best.next")
    with counted(b, 1, 1, 3, (f"{best} = phi i64", "0", next_best)) as counter:
        ours, theirs = (b.load(I32, element(b, array, index)).name for index in (counter, best))
        b.emit(f"{next_best} = select i1 {b.define(f'icmp slt i32 {ours}, {theirs}', 'is')}, i64 {counter}, i64 {best}")
        perhaps_disturb(b)
    b.values.append(Value(next_best, I64))
    b.load(I32, element(b, array, next_best))


def bump(b: Builder, target: Pointer) -> None:
    old = b.define(f"load i32, ptr {target.name}, align {target.align}") if b.chance(0.7) else b.operand(I32)
    b.emit(f"store i32 {b.define(f'add i32 {old}, 1')}, ptr {target.name}, align {target.align}")


def conditional_update(b: Builder) -> None:
    """A store that a loop may never make, at times to memory that is then read-only."""
    is_frozen = b.chance(0.4)
    target = FROZEN if is_frozen else b.place(4, write=True)
    if not is_frozen and b.chance(0.4):
        b.store(I32, target)
        perhaps_disturb(b)
    with counted(b, 0, 1, b.index()) as counter:
        condition = test_bits(b, "ne", 2) if is_frozen else b.define(f"icmp eq i64 {counter}, {b.pick((1, 2))}", "is")
        with only_if(b, condition):
            bump(b, target)
        perhaps_disturb(b, 0.2)


def around_cold_call(b: Builder) -> None:
    target = b.place(calls.CALLEE_BYTES, write=True)
    cold, join = b.fresh("cold"), b.fresh("join")
    with counted(b, 0, 1, 3) as counter:
        if b.chance(0.7):
            bump(b, target)
        else:
            b.load(I32, target)
        b.emit(
            f"br i1 {b.define(f'icmp eq i64 {counter}, {b.pick((1, 3))}', 'is')}, label {cold}, label {join}{SELDOM}"
        )
        b.label(cold)
        with b.scope():
            match b.random.randrange(4):
                case 0:
                    calls.emit_reader(b, target)
                case 1:
                    calls.emit_exit(b, b.condition(rare=True))
                case _:
                    calls.emit_initializer(b, target, is_fresh=False)
        b.jump_to(join)


def overwriting_loop(b: Builder) -> None:
    """A fill, and a loop that overwrites all of it or nearly all."""
    array = b.place(16, write=True)
    first, last, step = b.pick((0, 0, 0, 1)), b.pick((3, 3, 3, 2)), b.pick((1, 1, -1))
    emit_fill(b, array, "16")
    with counted(b, *((first, 1, last) if step > 0 else (last, -1, first))) as counter:
        at = element(b, array, counter)
        perhaps_disturb(b, 0.2)
        if b.chance(0.15):
            with only_if(b, b.condition()):
                b.store(I32, at)
        else:
            b.store(b.pick((I32, I32, I32, I16)), at)


def hollow_fill(b: Builder) -> None:
    size = 128
    buffer = object_pointer(b.alloca(f"[{size} x i8]", 8), size, 8)
    emit_fill(b, buffer, str(size))
    start = b.pick((3, 8, 16))
    if b.chance(0.3):
        b.load(I32, b.offset(buffer, b.pick((16, 64, 100))))
    emit_fill(b, b.offset(buffer, start), str(b.pick((64, 90, 96))))
    b.emit(f"call void @observe_bytes(ptr {buffer.name}, i64 {size})")


def spill(b: Builder) -> None:
    """Stores that perhaps only one side of a branch reads."""
    is_local = b.chance(0.6)
    target = storage.local(b, 16, may_escape=False) if is_local else b.place(16, write=True)
    with b.scope():
        if is_local:
            storage.initialize(b, target)
        else:
            b.store(I64, target)
        perhaps_disturb(b, 0.2)
        with only_if(b, b.condition()):
            calls.emit_reader(b, target)
        if b.chance(0.5):
            b.pick((b.load, b.store, b.store))(I64, target)


def constant_table(b: Builder) -> None:
    table = storage.local(b, 16, may_escape=False)
    for offset in range(0, 16, 4):
        value = b.pick(("3", "-9", "1000", "0")) if b.chance(0.95) else b.operand(I32)
        b.emit(f"store i32 {value}, ptr {b.offset(table, offset).name}, align 4")
    for _ in range(b.pick((1, 2))):
        with b.statement():
            match b.random.randrange(8):
                case 0:
                    b.store(I32, element(b, table, b.pick(("1", b.index()))))
                case 1:
                    b.emit(f"call void {calls.callee(b, 'write_low')}(ptr {table.name}, i64 %y)")
                case 2 | 3:
                    calls.emit_reader(b, table)
        b.load(I32, element(b, table, b.index()))


def invariant_work(b: Builder) -> None:
    """A pure call made twice or in a loop, and a load that only code after the loop uses."""
    source, name = b.place(calls.CALLEE_BYTES), calls.callee(b, "sum")
    with counted(b, 0, 1, b.index()) as counter:
        first = b.define(f"call i64 {name}(ptr {source.name})")
        last = b.define(f"load i32, ptr {element(b, source, counter).name}, align 1")
        perhaps_disturb(b)
    b.values += [Value(first, I64), Value(last, I32), Value(b.define(f"call i64 {name}(ptr {source.name})"), I64)]


def undefined_copy(b: Builder) -> None:
    """A copy of a local that may or may not have been written yet. Only what was written is read."""
    source, target = storage.local(b, 16, may_escape=False), storage.local(b, 16, may_escape=False)
    b.emit(f"call void @llvm.lifetime.start.p0(ptr {source.name})")
    condition = b.condition() if b.chance(0.5) else "false"
    if condition != "false":
        with only_if(b, condition):
            emit_fill(b, source, "16")
    emit_copy(b, target, source, 16)
    b.emit(f"call void @llvm.lifetime.end.p0(ptr {source.name})")
    with only_if(b, condition):
        b.emit(f"call void @observe_bytes(ptr {target.name}, i64 16)")


def split_copy(b: Builder) -> None:
    """A copy whose first or last bytes go by a load and a store."""
    source, target, of = b.place(16), b.place(16, write=True), b.pick((I8, I32))
    part, rest = b.pick(((0, of.size), (16 - of.size, 0)))
    value = b.load(of, b.offset(source, part))
    perhaps_disturb(b, 0.2)
    at = b.offset(target, part)
    b.emit(f"store {of.text} {value.name}, ptr {at.name}, align {at.align}")
    perhaps_disturb(b, 0.2)
    emit_copy(b, b.offset(target, rest), b.offset(source, rest), 16 - of.size)


def partial_result(b: Builder) -> None:
    """A function that at times sets only half of its return slot, whose other half may have been set before."""
    name, slot = f"@{b.name}.{b.fresh('result')[1:]}", storage.local(b, 16, may_escape=False)
    returned = "sret([16 x i8]) align 4"
    b.support.append(f"""\
define internal void {name}(ptr noalias writable dead_on_unwind {returned} %out, i64 %v, i1 %whole) {{
  %made = alloca [16 x i8], align 4
  call void {calls.callee(b, "make")}(ptr sret([16 x i8]) align 1 %made, i64 %v)
  br i1 %whole, label %all, label %half
all:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %made, i64 16, i1 0)
  ret void
half:
  store i64 5, ptr %out, align 4
  ret void
}}""")
    is_set, is_whole = b.chance(0.5), b.condition()
    b.emit(f"call void @llvm.lifetime.start.p0(ptr {slot.name})")
    if is_set:
        emit_fill(b, slot, "16")
    b.emit(f"call void {name}(ptr {returned} {slot.name}, i64 %y, i1 {is_whole})")
    with only_if(b, "true" if is_set else is_whole):
        b.load(I64, b.offset(slot, 8))
    b.load(I64, slot)
    b.emit(f"call void @llvm.lifetime.end.p0(ptr {slot.name})")
