"""Branches and loops.

A phi never names a block that a nested statement started, since that statement may be dropped: where nested
statements end, `edge` starts a block of the enclosing statement.
"""

from .builder import Builder
from .model import I64, Pointer, Value, either
from .pointers import access, within


def edge(b: Builder) -> str:
    block = b.fresh("edge")
    b.jump_to(block)
    return block


def arms(b: Builder, blocks: list[str], join: str, skipping: str | None) -> None:
    """Fills each block, and merges a value and a pointer from each. `skipping` goes straight to the join."""
    wants_pointer = b.chance(0.5)
    incoming: list[tuple[str, str, Pointer]] = [(skipping, "%y", b.objects[0])] if skipping else []
    for block in blocks:
        b.label(block)
        with b.scope():
            b.statements(0 if len(blocks) > 1 else 1, 2)
            value, pointer = b.operand(I64), b.place(8) if wants_pointer else b.objects[0]
            if wants_pointer and b.chance(0.6):
                access(b, pointer)
        incoming.append((edge(b), value, pointer))
        b.emit(f"br label {join}")
    b.label(join)
    with b.statement():
        values = ", ".join(f"[ {value}, {block} ]" for block, value, _ in incoming)
        b.values.append(Value(b.define(f"phi i64 {values}"), I64))
    if wants_pointer:
        with b.statement():
            name = b.define("phi ptr " + ", ".join(f"[ {p.name}, {block} ]" for block, _, p in incoming), "merged")
            merged = incoming[0][2]
            for _, _, pointer in incoming:
                merged = either(name, merged, pointer)
            access(b, merged)


def branch_on(b: Builder, condition: str) -> None:
    then, other, join = b.fresh("then"), b.fresh("else"), b.fresh("join")
    skipping = edge(b) if b.chance(0.5) else None
    b.emit(f"br i1 {condition}, label {then}, label {join if skipping else other}")
    arms(b, [then] if skipping else [then, other], join, skipping)


def branch(b: Builder) -> None:
    branch_on(b, b.pick(("true", "false")) if b.chance(0.05) else b.condition())


def branch_on_addresses(b: Builder) -> None:
    first, second = b.place(4, escape=True), b.place(4, escape=True)
    # @lent is never accessed by name: it is the noalias argument's address without its provenance.
    other = "@lent" if first.name == "%own" else second.name
    branch_on(b, b.define(f"icmp {b.pick(('eq', 'eq', 'ne'))} ptr {first.name}, {other}", "is"))


def switch(b: Builder) -> None:
    """Cases may share a block, with each other or with the default, so that an edge does not tell the value."""
    blocks = [b.fresh("case") for _ in range(b.pick((2, 3)))]
    targets = [*blocks[1:], b.pick(blocks)]
    cases = " ".join(f"i64 {value}, label {target}" for value, target in enumerate(targets))
    index = b.index()
    b.values.append(Value(index, I64))
    b.emit(f"switch i64 {index}, label {blocks[0]} [ {cases} ]")
    arms(b, blocks, b.fresh("join"), None)


def loop(b: Builder) -> None:
    """At most four iterations, tested at the top or the bottom, with a sum and perhaps a pointer carried round."""
    head, body, latch, done = (b.fresh(stem) for stem in ("head", "body", "latch", "done"))
    counter, following, total, next_total = (b.fresh(stem) for stem in ("i", "i.next", "sum", "sum.next"))
    carried, next_carried = b.fresh("carried"), b.fresh("carried.next")
    bound = b.pick(("2", "3")) if b.chance(0.4) else b.index()
    stride = b.pick((0, 0, 1, 4, 4))
    array = b.place(4 * stride + 8) if stride else None
    tests_first = b.chance(0.35)

    before = edge(b)
    b.jump_to(head)
    b.emit(f"{counter} = phi i64 [ 0, {before} ], [ {following}, {latch} ]")
    b.emit(f"{total} = phi i64 [ 0, {before} ], [ {next_total}, {latch} ]")
    if array:
        b.emit(f"{carried} = phi ptr [ {array.name}, {before} ], [ {next_carried}, {latch} ]")
    if tests_first:
        b.emit(f"br i1 {b.define(f'icmp ult i64 {counter}, {bound}', 'is')}, label {body}, label {done}")
        b.label(body)
    b.emit(f"{following} = add {b.maybe('nuw nsw ')}i64 {counter}, 1")
    with b.scope():
        b.indices.append(counter)
        first_value = len(b.values)
        if array:
            walk(b, array, stride, counter, carried, next_carried)
        b.statements(0 if array else 1, 2)
        if b.chance(0.2):
            with b.statement():
                stay = b.fresh("stay")
                b.emit(f"br i1 {b.condition(rare=True)}, label {done}, label {stay}")
                b.label(stay)
            b.statements(1, 1)
        # A loop that sums what it reads has no call in it, which lets far more move out of it.
        summed = total
        if b.chance(0.6):
            while len(b.values) > first_value:
                term = b.convert(b.values.pop(), I64)
                summed = b.define(f"add i64 {b.define(f'mul i64 {summed}, 31')}, {term}")
        b.emit(f"{next_total} = add i64 {summed}, 1")
    b.jump_to(latch)
    if tests_first:
        b.emit(f"br label {head}")
    else:
        b.emit(f"br i1 {b.define(f'icmp ult i64 {counter}, {bound}', 'is')}, label {head}, label {done}")
    b.label(done)
    b.values.append(Value(total, I64))


def walk(b: Builder, array: Pointer, stride: int, counter: str, carried: str, next_carried: str) -> None:
    """Accesses to this iteration's element and the next one's: apart in one iteration, the same across two."""
    here = carried
    if b.chance(0.5):
        here = b.define(f"getelementptr {b.maybe('inbounds ')}i{stride * 8}, ptr {array.name}, i64 {counter}", "here")
    b.emit(f"{next_carried} = getelementptr {b.maybe('inbounds ')}i8, ptr {here}, i64 {stride}")
    current = within(array, here, stride, 3 * stride)
    ahead = current._replace(name=next_carried, size=current.size - stride, offset=stride)
    options = [current, ahead, within(array, carried, stride, 3 * stride)]
    for pointer in b.random.sample(options, b.pick((2, 3))):
        access(b, pointer)


def irreducible_loop(b: Builder) -> None:
    """A cycle of two blocks, either of which may be entered first."""
    first, second, first_end, second_end, done = (b.fresh(stem) for stem in ("left", "right", "end", "end", "done"))
    first_count, second_count = b.fresh("count"), b.fresh("count")
    condition, before = b.condition(), edge(b)
    b.emit(f"br i1 {condition}, label {first}, label {second}")
    for block, end, count, other, other_end, other_count in (
        (first, first_end, first_count, second, second_end, second_count),
        (second, second_end, second_count, first, first_end, first_count),
    ):
        b.label(block)
        steps = b.define(f"phi i64 [ 0, {before} ], [ {other_count}, {other_end} ]", "steps")
        with b.scope():
            b.indices.append(steps)
            b.statements(1, 2)
        b.jump_to(end)
        b.emit(f"{count} = add i64 {steps}, 1")
        b.emit(f"br i1 {b.define(f'icmp ult i64 {count}, 4', 'is')}, label {other}, label {done}")
    b.label(done)
