"""Checks the sets of `print<points-to>` against the addresses that generated programs touch when they run.

Each object announces its bytes to runtime/points_to.cpp when it is made. Each load and store then asks whether its
address is in one of the objects of its pointer's set, at the offset that the set gives.
"""

import re
from collections.abc import Sequence
from random import Random

from .alias import ACCESS
from .configuration import CONTEXTS, SOLVERS
from .generator.function import generate
from .generator.module import module_text
from .generator.tree import Function
from .lit_test import absent_line_test
from .report import Finding, Report
from .shrink import shrink_module
from .tools import TesterError, Tools, run

GLOBAL = re.compile(r"(@[\w.]+) = (?:internal )?(?:global|constant) (\[\d+ x \w+\]|\{[^}]*\}|ptr|i\d+) ")
HEADER = re.compile(r"define .*?(@[\w.]+)\(")
BYVAL = re.compile(r"byval\((.*?)\)[^%]*(%[\w.]+)")
ALLOCA = re.compile(r"  (%\S+) = alloca (.*), align")
ALLOCATION = re.compile(r"  (%\S+) = call ptr @(?:malloc|calloc|known\.new|known\.newer)\((?:i64 1, )?i64 (\S+)\)")
POINTEE = re.compile(r"(.*?)([+-]\d+)?")
ANY_OFFSET = 1 << 40
DECLARATIONS = """\
declare void @sets_announce(ptr, i64, i64, i64)
declare void @sets_check(ptr, ptr, i64, i64)
"""


def check_module(tools: Tools, seed: int, numbers: range) -> Report:
    functions: Sequence[Function] = [generate(seed, number) for number in numbers]
    random = Random(f"{seed}/points-to/{numbers.start}")
    solver, context = random.choice((SOLVERS[0], "sfs-aa", *SOLVERS)), random.choice(("none", "none", *CONTEXTS))
    flags = ["-passes=print<points-to>", f"-aa-pipeline={solver}", f"-points-to-context={context}", "-disable-output"]
    report = Report()
    if find_wrong_set(tools, functions, flags, report):
        if tools.shrinks:
            functions = shrink_module(functions, lambda fewer: bool(find_wrong_set(tools, fewer, flags, Report())))
        wrong = find_wrong_set(tools, functions, flags, Report())
        test = absent_line_test(module_text(functions), flags, wrong)
        report.findings.append(Finding(f"seed{seed}-{functions[0].name}-points-to", f"wrong set: {wrong}", test))
    return report


def find_wrong_set(tools: Tools, functions: Sequence[Function], flags: list[str], report: Report) -> str:
    """Empty if all are right."""
    module = module_text(functions)
    printed = run([tools.opt, *flags], module)
    if printed.status != 0 or "Function: " not in printed.errors:
        raise TesterError(f"print<points-to> gave no sets for {functions[0].name} and on: opt {printed.describe()}")
    program = Instrumented(printed.errors)
    result = tools.execute(program.instrument(module))
    if result.status != 0:
        raise TesterError(f"an instrumented module fails: lli {result.describe()}")
    report.counts["accesses with their points-to set checked"] += len(program.claims)
    report.counts["of them without the outside"] += sum("outside" not in claim for claim in program.claims)
    wrong = re.search(r"^wrong set (\d+)$", result.output, re.MULTILINE)
    return program.claims[int(wrong[1])] if wrong else ""


class Instrumented:
    def __init__(self, printed: str) -> None:
        self.sets: dict[tuple[str, str], str] = {}
        self.escaped: set[str] = set()
        self.numbers = {"outside": 0}
        self.claims: list[str] = []
        self.tables: list[str] = []
        named: dict[str, str] = {}
        function = ""
        for line in printed.splitlines():
            if line.startswith("Escaped: "):
                self.escaped = set(line[len("Escaped: {") : -1].split(", "))
            elif line.startswith("Function: "):
                function = "@" + line.split()[1]
            elif " -> " in line:
                pointer, _, pointees = line.strip().partition(" -> ")
                name, _, contents = pointees.rpartition(" = ")
                named[name] = contents
                self.sets[function, pointer] = named.get(contents, contents)

    def number(self, site: str) -> int:
        return self.numbers.setdefault(site, len(self.numbers))

    def announce(self, site: str, pointer: str, size: str) -> str:
        operands = f"ptr {pointer}, i64 {size}, i64 {self.number(site)}, i64 {int(site in self.escaped)}"
        return f"  call void @sets_announce({operands})"

    def check(self, function: str, pointer: str) -> str:
        pointees = self.sets[function, pointer]
        matches = [POINTEE.fullmatch(name) for name in pointees[1:-1].split(", ") if name]
        pairs = [f"i64 {self.number(m[1])}, i64 {int(m[2] or ANY_OFFSET)}" for m in matches if m]
        claim = len(self.claims)
        self.claims.append(f"{pointer} -> {pointees}")
        self.tables.append(f"@set{claim} = constant [{2 * len(pairs)} x i64] [{', '.join(pairs)}]")
        return f"  call void @sets_check(ptr {pointer}, ptr @set{claim}, i64 {len(pairs)}, i64 {claim})"

    def instrument(self, module: str) -> str:
        lines: list[str] = []
        function = ""
        at_entry: list[str] = []
        for line in module.splitlines():
            if header := HEADER.match(line):
                function = header[1]
                at_entry = [self.announce(f"{function}:{arg}", arg, size_of(ty)) for ty, arg in BYVAL.findall(line)]
                if function == "@main":
                    at_entry = [self.announce(name, name, size_of(ty)) for name, ty in GLOBAL.findall(module)]
            elif line.startswith("  "):
                lines += at_entry
                at_entry = []
            if (access := ACCESS.match(line)) and access[3].startswith("%"):
                lines.append(self.check(function, access[3]))
            lines.append(line)
            if made := ALLOCA.match(line):
                lines.append(self.announce(f"{function}:{made[1]}", made[1], size_of(made[2])))
            elif made := ALLOCATION.match(line):
                lines.append(self.announce(f"{function}:{made[1]}", made[1], made[2]))
        return "\n".join([*lines, *self.tables, DECLARATIONS])


def size_of(type_text: str) -> str:
    return f"ptrtoint (ptr getelementptr ({type_text}, ptr null, i64 1) to i64)"
