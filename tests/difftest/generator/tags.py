"""Accesses with truthful type tags and alias scopes, and the metadata that they name."""

from .accesses import emit_copy
from .builder import Builder
from .model import FLOAT, I16, I32, I64, Pointer, Type, are_disjoint
from .storage import local

SCOPE_DOMAINS = 6

# struct Inner { int; short; short; } and struct Outer { int; float; Inner; long; Inner; }
ROOT, CHAR, SHORT, INT, LONG, REAL, INNER, OUTER, OTHER_ROOT, FOREIGN = (f"!{number}" for number in range(10))
SCALARS = {I16: SHORT, I32: INT, I64: LONG, FLOAT: REAL}
INNER_MEMBERS = ((0, I32), (4, I16), (6, I16))
INNER_OFFSETS = (8, 24)
OUTER_SCALARS = ((0, I32), (4, FLOAT), (16, I64))

OUTER_POINTER = Pointer("%p", 32, 8, frozenset(["arena"]), "%p")
INNER_POINTER = Pointer("%inner", 8, 8, frozenset(["arena"]), "%inner")


def scope(domain: int, member: int) -> str:
    """Member 0 is the domain itself, and 1 to 3 are its scopes."""
    return f"!{10 + 4 * domain + member}"


def definitions() -> dict[str, str]:
    names = {SHORT: "short", INT: "int", LONG: "long", REAL: "float"}
    nodes = {
        ROOT: '!"root"',
        CHAR: f'!"char", {ROOT}, i64 0',
        **{node: f'!"{name}", {CHAR}, i64 0' for node, name in names.items()},
        INNER: f'!"Inner", {INT}, i64 0, {SHORT}, i64 4, {SHORT}, i64 6',
        OUTER: f'!"Outer", {INT}, i64 0, {REAL}, i64 4, {INNER}, i64 8, {LONG}, i64 16, {INNER}, i64 24',
        OTHER_ROOT: '!"another language"',
        FOREIGN: f'!"word", {OTHER_ROOT}, i64 0',
    }
    for domain in range(SCOPE_DOMAINS):
        nodes[scope(domain, 0)] = f'!"domain {domain}"'
        for member in (1, 2, 3):
            nodes[scope(domain, member)] = f'!"scope {domain}.{member}", {scope(domain, 0)}'
    return {name: f"{name} = !{{{fields}}}" for name, fields in nodes.items()}


def type_tag(base: str, accessed: str, offset: int) -> str:
    return f", !tbaa !{{{base}, {accessed}, i64 {offset}}}"


def typed_accesses(b: Builder) -> None:
    """Members of the Outer at %p and the Inner at %inner, each under one of the tags that are true of it."""
    member, member_type = b.pick(INNER_MEMBERS)
    for _ in range(b.pick((2, 3, 4))):
        if b.chance(0.25):
            base, (offset, of) = OUTER_POINTER, b.pick(OUTER_SCALARS)
            paths = [(OUTER, offset)]
        elif b.chance(0.5):
            base, offset, of = OUTER_POINTER, b.pick(INNER_OFFSETS) + member, member_type
            paths = [(OUTER, offset), (INNER, member)]
        else:
            base, offset, of = INNER_POINTER, member, member_type
            paths = [(INNER, member)]
        true_tags = [type_tag(struct, SCALARS[of], at) for struct, at in paths] * 3
        true_tags += [type_tag(scalar, scalar, 0) for scalar in (SCALARS[of], CHAR, FOREIGN)]
        with b.statement():
            b.pick((b.load, b.store))(of, b.offset(base, offset), b.pick(true_tags))


def member_by_two_paths(b: Builder) -> None:
    """A store, a store and a load of what may be one member, named in turn through the Outer and through the Inner."""
    (member, of), inner = b.pick(INNER_MEMBERS), b.pick(INNER_OFFSETS)
    paths = [
        (b.offset(OUTER_POINTER, inner + member), type_tag(OUTER, SCALARS[of], inner + member)),
        (b.offset(INNER_POINTER, member), type_tag(INNER, SCALARS[of], member)),
    ]
    first, second = b.random.sample(paths, 2)
    b.store(of, *first)
    b.store(of, *second)
    b.load(of, *first)


def pun_through_copy(b: Builder) -> None:
    """Floats are written and ints are read, which only the copy in between makes legal."""
    floats, ints = local(b, 8, may_escape=False), local(b, 8, may_escape=False)
    for offset in (0, 4):
        b.store(FLOAT, b.offset(floats, offset), type_tag(REAL, REAL, 0))
    emit_copy(b, ints, floats, 8)
    b.load(I32, b.offset(ints, b.pick((0, 4))), type_tag(INT, INT, 0))


def scoped_accesses(b: Builder) -> None:
    """Accesses to three places, which exclude each other's scopes only where they are disjoint.

    The scopes are declared on the spot, so in a loop they say nothing of other iterations.
    """
    if b.scope_domains == SCOPE_DOMAINS:
        return
    domain = b.scope_domains
    b.scope_domains += 1
    of: Type = b.pick(b.types)
    places = {member: b.place(of.size) for member in (1, 2, 3)}
    for member in places:
        b.emit(f"call void @llvm.experimental.noalias.scope.decl(metadata !{{{scope(domain, member)}}})")
    for _ in range(b.pick((3, 4))):
        member = b.pick((1, 2, 3))
        at = places[member]
        # Belonging to one more scope only makes an access harder to exclude.
        own = ", ".join(scope(domain, m) for m in sorted({member, b.pick((member, 1, 2, 3))}))
        apart = ", ".join(scope(domain, m) for m, other in places.items() if are_disjoint(at, other, of.size))
        tags = f", !alias.scope !{{{own}}}" + (f", !noalias !{{{apart}}}" if apart else "")
        with b.statement():
            (b.store if at.writable and b.chance(0.5) else b.load)(of, at, tags)
