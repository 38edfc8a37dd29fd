"""Puts one function together: its arguments, its objects and a mix of statements."""

from random import Random

from . import accesses, calls, control, guards, identities, idioms, linked, pointers, storage, tags
from .builder import SHARED, Builder, Kind
from .model import I64, OBJECT_BYTES, Pointer, object_pointer
from .tree import Function

OWN_DEAD_ON_UNWIND, OWN_DEAD_ON_RETURN = 1, 2

# A function draws on a few of these themes only. With all at once, some call or volatile access would block nearly
# every transformation, and the interesting cases are those that one thing alone blocks.
THEMES: tuple[tuple[Kind, ...], ...] = (
    (accesses.update, accesses.load_then_store),
    (accesses.fill, accesses.copy, accesses.adjacent_stores),
    (accesses.copy_chain, accesses.copy, accesses.fill),
    (storage.temporary, storage.temporary),
    (storage.temporary, storage.outlived_source, storage.partly_initialized, tags.pun_through_copy),
    (storage.heap_temporary,),
    (accesses.volatile_access, accesses.atomic_access, accesses.synchronize),
    (pointers.select, pointers.through_call),
    (pointers.variable_index, pointers.wrapping_index, pointers.wrapping_stride),
    (pointers.escape, pointers.reload, pointers.use_escaped, calls.touch_escaped),
    (calls.read, calls.write, calls.write, calls.touch_hidden),
    (calls.may_exit, calls.invoke),
    (control.branch, control.branch),
    (control.branch, control.switch, control.branch_on_addresses),
    (control.loop, accesses.update),
    (control.loop, control.loop, control.branch),
    (control.loop, control.irreducible_loop),
    (control.loop, guards.null_guard, guards.exit_guard, guards.read_only_guard, guards.division_guard),
    (guards.flagged_twin, guards.signed_zero, guards.null_guard),
    (tags.typed_accesses, tags.member_by_two_paths),
    (tags.scoped_accesses, control.loop),
    (linked.world,),
    (linked.world, calls.touch_hidden),
    (idioms.read_through_copy, idioms.pieces, idioms.undefined_copy),
    (idioms.split_copy, idioms.partial_result),
    (idioms.least_element, idioms.invariant_work),
    (idioms.conditional_update, idioms.around_cold_call),
    (idioms.overwriting_loop, idioms.hollow_fill),
    (idioms.spill, idioms.constant_table),
    (identities.read_either_local, identities.escape_either_local),
    (identities.block_per_iteration, identities.scope_per_iteration),
    (identities.callee_writes_either, identities.choice_of_merged_slot),
)


def generate(seed: int, number: int) -> Function:
    random = Random(f"{seed}/{number}")
    kinds: list[Kind] = [accesses.load, accesses.store, accesses.store]
    for theme in random.sample(THEMES, random.randint(1, 3)):
        kinds += theme
    b = Builder(random, kinds, budget=random.randint(4, 10), name=f"f{number}")
    b.label("%entry")
    parameters, flags, visible = arguments(b)
    b.objects = random.sample(visible, random.randint(1, 3))

    with b.scope():
        owned = create_objects(b)
        b.statements(3, 6)
        for pointer in owned:
            if b.chance(0.8):
                storage.read_back(b, pointer)
        result = b.convert(b.values.pop(), I64) if b.values else "0"
    for pointer in owned:
        if pointer.name.startswith("%heap"):
            with b.statement():
                b.emit(f"call void @free(ptr {pointer.name})")
    b.emit(f"ret i64 {result}")

    b.current.parts[1:1] = b.allocas
    attributes = "" if b.may_unwind else b.maybe("nounwind ")
    header = f"define i64 @f{number}({parameters}) {attributes}personality ptr @__gxx_personality_v0 {{"
    return Function(f"f{number}", header, b.current, flags, tuple(b.support))


def arguments(b: Builder) -> tuple[str, int, list[Pointer]]:
    """The parameters that runtime.cpp passes, its flags for them, and the objects that exist on entry."""
    dereferenceable = f"dereferenceable({OBJECT_BYTES}) "
    q = Pointer("%q", OBJECT_BYTES, 4, SHARED.objects, "%q", writable=b.chance(0.8), may_escape=b.chance(0.7))
    own = object_pointer("%own", OBJECT_BYTES, 8, may_escape=b.chance(0.7))
    dead, flags = b.pick(
        (("", 0), ("", 0), ("dead_on_unwind ", OWN_DEAD_ON_UNWIND), ("dead_on_return ", OWN_DEAD_ON_RETURN))
    )

    def promises(pointer: Pointer) -> str:
        return ("" if pointer.writable else "readonly ") + ("" if pointer.may_escape else "captures(none) ")

    parameters = (
        f"ptr {b.maybe('align 8 ' + dereferenceable)}%p",
        f"ptr {promises(q)}{b.maybe(dereferenceable)}%q",
        "ptr %inner",
        f"ptr {b.maybe('noalias ', 0.8)}{promises(own)}{dead}{b.maybe('writable align 8 ' + dereferenceable, 0.7)}%own",
        f"ptr {b.maybe('align 8 dereferenceable_or_null(8) ')}%maybe",
        f"ptr {b.maybe('noalias ', 0.8)}{b.maybe('align 8 ' + dereferenceable, 0.8)}%frozen",
        f"ptr byval([{OBJECT_BYTES} x i8]) align 8 %copy",
        "i64 %x",
        "i64 %y",
    )
    copy = object_pointer("%copy", OBJECT_BYTES, 8)
    table = object_pointer("@table", OBJECT_BYTES, 16, writable=False)
    p = tags.OUTER_POINTER
    return ", ".join(parameters), flags, [p, p, q, q, own, own, copy, SHARED, accesses.GUARDED, table]


def create_objects(b: Builder) -> list[Pointer]:
    """Locals, heap blocks and pointer cells that last as long as the function."""
    owned = []
    for _ in range(b.pick((0, 1, 1, 2))):
        with b.statement():
            size = b.pick((8, 16, 16, 32, 32))
            if b.chance(0.15):
                pointer = storage.allocate(b, size, may_escape=True)
            else:
                pointer = storage.local(b, size, may_escape=True)
                # The alloca stands in the statement that initializes it, so that neither is dropped alone.
                b.current.parts += b.allocas.pop().parts
                storage.initialize(b, pointer)
        storage.bring_into_scope(b, pointer)
        owned.append(pointer)
    if pointers.escape in b.kinds:
        with b.statement():
            b.cells.append(b.define("alloca ptr, align 8", "cell"))
            b.emit(f"store ptr %p, ptr {b.cells[-1]}, align 8")
    return owned
