"""Checks the answers of `aa-eval` against the addresses that generated functions touch when they run.

MustAlias means equal starts. NoAlias means that no two accesses overlap if one of them writes. runtime/alias.cpp
compares each access with the latest one to every other location.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from .configuration import choose_alias_chain
from .generator.function import generate
from .generator.model import TYPES
from .generator.module import module_text
from .generator.tree import DEFINITION, Function, Statement
from .lit_test import absent_line_test
from .report import Finding, Report
from .shrink import shrink_module
from .tools import TesterError, Tools, run

Answers = dict[frozenset[str], str]
"""From two locations, each spelled `TYPE* POINTER`, to the line that says NoAlias or MustAlias of them."""

SIZES = {of.text: of.size for of in TYPES}
ANY_TYPE = "|".join(map(re.escape, SIZES))
ACCESS = re.compile(rf"  (?:%\S+ = load|(store))(?: volatile| atomic)? ({ANY_TYPE})(?: \S+)?, ptr ([%@][\w.]+)")
ANSWER = re.compile(r"  ((?:No|Must)Alias):\s+(.*?\* [%@][\w.]+), (.*\* [%@][\w.]+)$")
BRANCH_TARGET = re.compile(r"label %([\w.]+)")
DECLARATIONS = """\
declare void @alias_enter(ptr, ptr, i32)
declare void @alias_forget_from(i32)
declare void @alias_touch(i32, ptr, i32, i32)
"""


def check_module(tools: Tools, seed: int, numbers: range) -> Report:
    functions: Sequence[Function] = [generate(seed, number) for number in numbers]
    flags = ["-passes=aa-eval", "-print-all-alias-modref-info", "-disable-output"]
    if chain := choose_alias_chain(Random(f"{seed}/alias/{numbers.start}"), has_solvers=tools.is_memopt):
        flags.append(f"-aa-pipeline={','.join(chain)}")
    report = Report()
    report.counts["functions with alias answers checked"] = len(functions)
    if find_wrong_answer(tools, functions, flags, report):
        if tools.shrinks:
            functions = shrink_module(functions, lambda fewer: bool(find_wrong_answer(tools, fewer, flags, Report())))
        answer = find_wrong_answer(tools, functions, flags, Report())
        test = absent_line_test(module_text(functions), flags, answer)
        report.findings.append(Finding(f"seed{seed}-{functions[0].name}-alias", f"wrong answer: {answer}", test))
    return report


def find_wrong_answer(tools: Tools, functions: Sequence[Function], flags: list[str], report: Report) -> str:
    """Empty if all are right."""
    evaluated = run([tools.opt, *flags], module_text(functions))
    if evaluated.status != 0 or "Function: " not in evaluated.errors:
        raise TesterError(f"aa-eval gave no answers for {functions[0].name} and on: opt {evaluated.describe()}")
    answers = parse_answers(evaluated.errors)
    locations = {function.name: find_locations(function) for function in functions}

    matrices = ""
    for name, listed in locations.items():
        claims = "".join(answers.get(name, {}).get(frozenset([a, b]), ".")[0] for a in listed for b in listed)
        matrices += f'@{name}.claims = global [{len(claims)} x i8] c"{claims}"\n'
        report.counts["NoAlias answers"] += claims.count("N") // 2
        report.counts["MustAlias answers"] += claims.count("M") // 2
    module = module_text([instrument(function, list(locations[function.name])) for function in functions])
    result = tools.execute(module + matrices + DECLARATIONS)
    if result.status != 0:
        raise TesterError(f"an instrumented module fails: lli {result.describe()}")

    wrong = re.search(r"^wrong (\S+) (\d+) (\d+)$", result.output, re.MULTILINE)
    if wrong is None:
        return ""
    names = list(locations[wrong[1]])
    return answers[wrong[1]][frozenset([names[int(wrong[2])], names[int(wrong[3])]])]


def parse_answers(text: str) -> dict[str, Answers]:
    by_function: dict[str, Answers] = {}
    answers: Answers = {}
    for line in text.splitlines():
        if line.startswith("Function: "):
            answers = by_function[line.split(":")[1].strip()] = {}
        elif answer := ANSWER.match(line):
            answers[frozenset([answer[2], answer[3]])] = f"{answer[1]}: {answer[2]}, {answer[3]}"
    return by_function


def defining_lines(lines: list[str]) -> dict[str, int]:
    return {f"%{match[1] or match[2]}": at for at, line in enumerate(lines) if (match := DEFINITION.match(line))}


def find_locations(function: Function) -> dict[str, int]:
    """Each location that is loaded or stored, with the line that defines its pointer, in the order of those lines."""
    lines = list(function.body.lines(function.dropped))
    defined = defining_lines(lines)
    found = {f"{access[2]}* {access[3]}": defined.get(access[3], -1) for access in map(ACCESS.match, lines) if access}
    return dict(sorted(found.items(), key=lambda item: item[1]))


def instrument(function: Function, locations: list[str]) -> Function:
    lines = list(function.body.lines(function.dropped))
    defined, pointer_lines = defining_lines(lines), find_locations(function).values()
    body = Statement()
    for at, line in enumerate(lines):
        if access := ACCESS.match(line):
            location = locations.index(f"{access[2]}* {access[3]}")
            operands = f"i32 {location}, ptr {access[3]}, i32 {SIZES[access[2]]}, i32 {int(bool(access[1]))}"
            body.parts.append(f"  call void @alias_touch({operands})")
        # Every cycle has a branch to an earlier line, and redefines only pointers from that line on.
        for target in (defined[f"%{label}"] for label in BRANCH_TARGET.findall(line)):
            if target < at:
                body.parts.append(f"  call void @alias_forget_from(i32 {sum(n < target for n in pointer_lines)})")
        # A freed block's address could be used again, and the answers hold within one lifetime.
        if "@free(" not in line and ".release(" not in line:
            body.parts.append(line)
    name = function.name
    body.parts.insert(1, f"  call void @alias_enter(ptr @{name}.name, ptr @{name}.claims, i32 {len(locations)})")
    return replace(function, body=body, dropped=frozenset())
