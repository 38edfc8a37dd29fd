"""Small programs of several functions over linked structures, for the analyses that see across functions.

A node holds two links, a number and a function. Every link, and the root, always points to a node of the same world,
and all its nodes last as long as the world. A world has its own globals and functions, so that one world's escapes do
not blur the next one's sets. Its weak functions are the part that the optimizer may not rely on.
"""

from .builder import Builder
from .model import I64

NUMBER, FUNCTION, NODE_BYTES = 16, 24, 32
LEAVES = 2
"""The first functions call no other, and only they are called through a node. So nothing recurses without a count."""
PARAMETERS = "ptr %a, ptr %b, i64 %x, i64 %y"


class World:
    def __init__(self, b: Builder) -> None:
        self.prefix = f"@{b.name}.{b.fresh('world')[1:]}"
        self.globals = [f"{self.prefix}.node{number}" for number in range(b.pick((1, 2)))]
        self.root = f"{self.prefix}.root"
        self.functions: list[str] = []
        for node in self.globals:
            b.support.append(f"{node} = {b.maybe('internal ', 0.8)}global [4 x ptr] zeroinitializer, align 8")
        b.support.append(f"{self.root} = {b.maybe('internal ', 0.8)}global ptr null, align 8")

    def define(self, outer: Builder) -> None:
        """Adds a function, which may call those before it, and perhaps itself."""
        name = f"{self.prefix}.function{len(self.functions)}"
        b = Builder(outer.random, (), 0, outer.name)
        nodes = ["%a", "%b", *b.random.sample(self.globals, b.pick((0, 1)))]
        b.label("%entry")
        for _ in range(b.pick((1, 2, 3, 4))):
            self.step(b, nodes, may_call=len(self.functions) >= LEAVES)
        if b.chance(0.15):
            deeper = b.define("and i64 %y, 3")
            b.emit(f"br i1 {b.define(f'icmp eq i64 {deeper}, 0')}, label %done, label %again")
            b.label("%again")
            arguments = f"ptr {b.pick(nodes)}, ptr {b.pick(nodes)}, i64 %x, i64 {b.define(f'sub i64 {deeper}, 1')}"
            b.define(f"call ptr {name}({arguments})")
            b.jump_to("%done")
        for value in b.values:
            b.observe(value)
        b.emit(f"ret ptr {b.pick(nodes)}")
        linkage = b.pick(("internal ",) * 6 + ("weak ", ""))
        outer.support.append(
            "\n".join([f"define {linkage}ptr {name}({PARAMETERS}) {{", *b.current.lines(frozenset()), "}"])
        )
        self.functions.append(name)

    def step(self, b: Builder, nodes: list[str], *, may_call: bool) -> None:
        node, other = b.pick(nodes), b.pick(nodes)
        match b.random.randrange(14 if may_call else 11):
            case 0 | 1:
                nodes.append(follow(b, link_of(b, node)))
            case 2 | 3:
                set_link(b, link_of(b, node), other)
            case 4 if b.chance(0.5):
                nodes.append(follow(b, self.root))
            case 4:
                set_link(b, self.root, other)
            case 5:
                nodes.append(disguise(b, node, other))
            case 6:
                size = b.pick(("8", "16", "24", "32", b.define(f"shl i64 {b.define('and i64 %x, 3')}, 3")))
                b.emit(f"call void @llvm.memmove.p0.p0.i64(ptr {node}, ptr {other}, i64 {size}, i1 0)")
            case 7 | 8 | 9 | 10:
                touch_number(b, node)
            case choice:
                callee = b.pick(self.functions)
                if choice == 11:
                    callee = b.define(f"load ptr, ptr {field(b, b.pick(nodes), FUNCTION)}, align 8", "callee")
                arguments = f"ptr {node}, ptr {other}, i64 {b.operand(I64)}, i64 %y"
                if b.chance(0.1):
                    callee, arguments = f"@{b.pick(('weak', 'known'))}.apply", f"ptr {callee}, {arguments}"
                watched = b.pick(nodes)
                touch_number(b, watched)
                nodes.append(b.define(f"call ptr {callee}({arguments})", "node"))
                touch_number(b, watched)


def field(b: Builder, node: str, offset: int | str) -> str:
    return b.define(f"getelementptr inbounds i8, ptr {node}, i64 {offset}", "field") if offset else node


def link_of(b: Builder, node: str) -> str:
    """The address of one of the node's links, at times by way of a pointer into its middle."""
    match b.random.randrange(8):
        case 0:
            return field(b, node, b.define("and i64 %x, 8"))
        case 1:
            middle = b.define(f"select i1 {b.condition()}, ptr {field(b, node, 8)}, ptr {field(b, node, 16)}")
            return field(b, middle, -8)
        case _:
            return field(b, node, b.pick((0, 8)))


def follow(b: Builder, link: str) -> str:
    if b.chance(0.05):
        return b.define(f"inttoptr i64 {b.define(f'load i64, ptr {link}, align 8')} to ptr", "node")
    return b.define(f"load ptr, ptr {link}, align 8", "node")


def set_link(b: Builder, link: str, node: str) -> None:
    stored = f"i64 {b.define(f'ptrtoint ptr {node} to i64')}" if b.chance(0.05) else f"ptr {node}"
    b.emit(f"store {stored}, ptr {link}, align 8")


def disguise(b: Builder, node: str, other: str) -> str:
    """One of the two nodes, by a way that is hard to follow."""
    match b.random.randrange(10):
        case 0:
            return b.define(f'call ptr asm "", "=r,0"(ptr {node})', "node")
        case 1:
            return b.define(f"call ptr (i64, ...) @known.first_extra(i64 0, ptr {node})", "node")
        case 2:
            pair = b.define(f"insertvalue {{ ptr, i64 }} zeroinitializer, ptr {node}, 0")
            return b.define(f"extractvalue {{ ptr, i64 }} {pair}, 0", "node")
        case _:
            return b.define(f"select i1 {b.condition()}, ptr {node}, ptr {other}", "node")


def touch_number(b: Builder, node: str) -> None:
    at = field(b, node, NUMBER)
    if b.chance(0.5):
        b.emit(f"store i64 {b.operand(I64)}, ptr {at}, align 8")
    else:
        b.emit(f"call void @observe(i64 {b.define(f'load i64, ptr {at}, align 8')})")


def world(b: Builder) -> None:
    made = World(b)
    for _ in range(LEAVES + b.pick((0, 1, 2))):
        made.define(b)
    stack = [b.alloca(f"[{NODE_BYTES} x i8]", 8) for _ in range(b.pick((1, 2, 3)))]
    allocators = [b.pick(("@malloc", "@known.new", "@known.newer")) for _ in range(b.pick((0, 1, 2)))]
    heap = [b.define(f"call ptr {allocator}(i64 {NODE_BYTES})", "node") for allocator in allocators]
    nodes = [*made.globals, *stack, *heap]
    for node in nodes:
        for offset, value in (
            (0, node),
            (8, b.pick((node, b.pick(nodes)))),
            (FUNCTION, b.pick(made.functions[:LEAVES])),
        ):
            b.emit(f"store ptr {value}, ptr {field(b, node, offset)}, align 8")
        b.emit(f"store i64 {b.pick(('0', '%x', '%y'))}, ptr {field(b, node, NUMBER)}, align 8")
    b.emit(f"store ptr {made.globals[0]}, ptr {made.root}, align 8")
    with b.scope():
        known = list(nodes)
        for _ in range(b.random.randint(4, 10)):
            with b.statement():
                made.step(b, known, may_call=True)
        for node in nodes:
            with b.statement():
                b.emit(f"call void @observe(i64 {b.define(f'load i64, ptr {field(b, node, NUMBER)}, align 8')})")
    for node in heap:
        b.emit(f"call void {b.pick(('@free', '@free', '@known.release'))}(ptr {node})")
