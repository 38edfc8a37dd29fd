"""Instructions that are safe only where they stand: moved or merged carelessly, they fault or yield poison."""

from collections.abc import Iterator
from contextlib import contextmanager

from .builder import Builder
from .calls import emit_exit
from .model import I32, I64, Pointer, Value, object_pointer

MAYBE = Pointer("%maybe", 8, 8, frozenset(["arena"]), "%maybe")
FROZEN = object_pointer("%frozen", 32, 8, may_escape=False, writable=False)


@contextmanager
def only_if(b: Builder, condition: str) -> Iterator[None]:
    then, join = b.fresh("then"), b.fresh("join")
    b.emit(f"br i1 {condition}, label {then}, label {join}")
    b.label(then)
    with b.scope():
        yield
    b.jump_to(join)


def test_bits(b: Builder, predicate: str, mask: int) -> str:
    return b.define(f"icmp {predicate} i64 {b.define(f'and i64 %x, {mask}')}, 0", "is")


def null_guard(b: Builder) -> None:
    of = b.pick((I32, I64))
    with b.statement(), only_if(b, test_bits(b, "ne", 1)):
        b.pick((b.load, b.load, b.store))(of, MAYBE)
    if b.chance(0.4):
        # The load is now partly redundant, but cannot move above the call.
        emit_exit(b, test_bits(b, "eq", 1))
        b.load(of, MAYBE)


def exit_guard(b: Builder) -> None:
    emit_exit(b, test_bits(b, "eq", 1))
    b.pick((b.load, b.load, b.store))(I32, MAYBE)


def read_only_guard(b: Builder) -> None:
    if b.chance(0.6):
        b.load(I32, FROZEN)
    with only_if(b, test_bits(b, "ne", 2)):
        b.store(I32, FROZEN)


def division_guard(b: Builder) -> None:
    divisor = b.define("and i64 %x, 12")
    with only_if(b, b.define(f"icmp ne i64 {divisor}, 0", "is")):
        b.values.append(Value(b.define(f"{b.pick(('udiv', 'srem'))} i64 %y, {divisor}"), I64))


def observe_truth(b: Builder, comparison: str) -> None:
    b.values.append(Value(b.define(f"zext i1 {b.define(comparison, 'is')} to i64"), I64))


def flagged_twin(b: Builder) -> None:
    """Equal instructions, of which only the first promises something. A comparison folds if the promise spreads."""
    if b.chance(0.5):
        flag, predicate = b.pick((("nsw", "sgt"), ("nuw", "uge")))
        flagged, plain = (b.define(f"add {flags}i64 %y, {1 << 62}") for flags in (flag + " ", ""))
        holds = f"icmp {predicate} i64 {plain}, %y"
    else:
        at = b.place(8)
        load = f"load i64, ptr {at.name}, align {at.align}"
        flagged, plain = b.define(f"{load}, !range !{{i64 0, i64 {1 << 62}}}"), b.define(load)
        holds = f"icmp ult i64 {plain}, {1 << 62}"
    observe_truth(b, holds)
    b.values.append(Value(b.define(f"select i1 {b.define(holds, 'is')}, i64 {flagged}, i64 0"), I64))


def signed_zero(b: Builder) -> None:
    """Floats that compare equal need not have the same bits."""
    zero = b.define(f"bitcast i64 {b.define('shl i64 %y, 63')} to double")
    with only_if(b, b.define(f"fcmp oeq double {zero}, 0.0", "is")):
        b.values.append(Value(b.define(f"bitcast double {zero} to i64"), I64))
