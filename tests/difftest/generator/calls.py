"""Statements that call the functions of callees.py and runtime.cpp."""

from .builder import Builder
from .model import I64, Pointer, Value, are_disjoint

CALLEE_BYTES = 16
"""A callee touches at most this many bytes of an argument."""


def callee(b: Builder, name: str) -> str:
    return f"@{b.pick(('weak', 'weak', 'known'))}.{name}"


def emit_reader(b: Builder, source: Pointer) -> None:
    """A call that leaves the bytes at `source` as they are, unless they are reached in another way."""
    match b.random.randrange(6):
        case 0 | 1:
            name = callee(b, b.pick(("consume", "overwrite_copy")))
            call = f"{name}(ptr byval([16 x i8]) align 1 {source.name})"
        case 2:
            other = b.place(CALLEE_BYTES, write=True)
            name = "read_unaliased" if are_disjoint(source, other, CALLEE_BYTES) else "write_then_read"
            call = f"{callee(b, name)}(ptr {other.name}, ptr {source.name})"
        case _:
            call = f"{callee(b, b.pick(('sum', 'read_high')))}(ptr {source.name})"
    b.values.append(Value(b.define(f"call i64 {call}"), I64))


def emit_initializer(b: Builder, target: Pointer, *, is_fresh: bool) -> None:
    """A call that writes all the bytes at `target`. Nothing else reaches a fresh target."""
    match b.random.randrange(5):
        case 0 | 1 if is_fresh:
            b.emit(f"call void {callee(b, 'make')}(ptr sret([16 x i8]) align 1 {target.name}, i64 {b.operand(I64)})")
        case 2:
            b.emit(f"call void {callee(b, 'initialize_from')}(ptr {target.name}, ptr {b.place(CALLEE_BYTES).name})")
        case 3:
            b.may_unwind = True
            b.emit(f"call void {callee(b, 'initialize_or_throw')}(ptr {target.name}, i1 {b.condition(rare=True)})")
        case _:
            name = callee(b, b.pick(("initialize", "initialize", "initialize_from_escaped")))
            b.emit(f"call void {name}(ptr {target.name}, i64 {b.operand(I64)})")


def read(b: Builder) -> None:
    emit_reader(b, b.place(CALLEE_BYTES))


def write(b: Builder) -> None:
    target = b.place(CALLEE_BYTES, write=True)
    if b.chance(0.6):
        emit_initializer(b, target, is_fresh=False)
        return
    function = callee(b, "write_low")
    if b.chance(0.3):
        function = b.define(f"select i1 {b.condition()}, ptr {function}, ptr {callee(b, 'initialize')}", "function")
    b.emit(f"call void {function}(ptr {target.name}, i64 {b.operand(I64)})")


def touch_escaped(b: Builder) -> None:
    if b.chance(0.5):
        b.emit(f"call void {callee(b, 'poke')}(i64 {b.operand(I64)})")
    else:
        b.values.append(Value(b.define(f"call i64 {callee(b, 'peek')}()"), I64))


def touch_hidden(b: Builder) -> None:
    """Accesses to an internal global whose address is never taken, around a call that may reach it."""
    hidden = Pointer("@hidden", 8, 8, frozenset(["@hidden"]), "@hidden")
    with b.statement():
        b.pick((b.load, b.store))(I64, hidden)
    match b.random.randrange(3):
        case 0:
            b.emit(f"call void @call_back(ptr @swap_hidden, i64 {b.operand(I64)})")
        case 1:
            b.values.append(Value(b.define(f"call i64 @swap_hidden(i64 {b.operand(I64)})"), I64))
        case _:
            b.statements(1, 1)
    with b.statement():
        b.pick((b.load, b.store))(I64, hidden)


def emit_exit(b: Builder, condition: str) -> None:
    """A call that does not return if the condition holds."""
    name = b.pick(("throw_if", "throw_if", "leave_if", "stop_if"))
    b.may_unwind |= name == "throw_if"
    b.emit(f"call void @{name}(i1 zeroext {condition})")


def may_exit(b: Builder) -> None:
    """An exit, often between two stores of which the second hides the first."""
    of = b.pick(b.types)
    target = b.place(of.size, write=True)
    if b.chance(0.5):
        with b.statement():
            b.store(of, target)
    emit_exit(b, b.condition(rare=True))
    if b.chance(0.5):
        with b.statement():
            b.store(of, target)


def invoke(b: Builder) -> None:
    normal, pad, join = b.fresh("normal"), b.fresh("pad"), b.fresh("join")
    call = f"@throw_if(i1 zeroext {b.condition()})"
    if b.chance(0.4):
        target = b.place(CALLEE_BYTES, write=True)
        call = f"{callee(b, 'initialize_or_throw')}(ptr {target.name}, i1 {b.condition()})"
    b.emit(f"invoke void {call} to label {normal} unwind label {pad}")
    b.label(pad)
    catches = b.chance(0.7)
    exception = b.define(f"landingpad {{ ptr, i32 }} {'catch ptr null' if catches else 'cleanup'}")
    with b.scope():
        b.statements(1, 2)
    if catches:
        b.define(f"call ptr @__cxa_begin_catch(ptr {b.define(f'extractvalue {{ ptr, i32 }} {exception}, 0')})")
        b.emit("call void @__cxa_end_catch()")
        b.emit(f"br label {join}")
    else:
        b.may_unwind = True
        b.emit(f"resume {{ ptr, i32 }} {exception}")
    b.label(normal)
    with b.scope():
        b.statements(0, 1)
    b.jump_to(join)
