"""Differential testing of generated functions, a module at a time."""

from collections.abc import Sequence
from random import Random

from .compare import Failure, Fault, compare
from .configuration import Choices, Configuration
from .generator.function import generate
from .generator.module import module_text
from .generator.tree import Function
from .lit_test import differential_test
from .report import Finding, Report
from .shrink import shrink_configuration, shrink_module
from .tools import TesterError, Tools

# Enough that starting processes costs little, and few enough that a campaign tries many pipelines.
FUNCTIONS_PER_MODULE = 125


def check_module(tools: Tools, choices: Choices, seed: int, numbers: range) -> Report:
    functions = [generate(seed, number) for number in numbers]
    configuration = Configuration.choose(Random(f"{seed}/module/{numbers.start}"), choices)
    report = Report()
    report.counts["generated functions"] = len(functions)
    module = module_text(functions)
    expected = expected_output(tools, module)
    if failure := compare(tools, module, expected, configuration, report):
        report.findings.append(shrink(tools, seed, suspects(functions, expected, failure), configuration, failure))
    return report


def expected_output(tools: Tools, module: str) -> str:
    result = tools.execute(module)
    if result.status != 0:
        raise TesterError(f"a generated module fails before it is optimized: lli {result.describe()}")
    return result.output


def suspects(functions: Sequence[Function], expected: str, failure: Failure) -> Sequence[Function]:
    """The functions, with the first whose line is wrong or missing in front, where halving looks first."""
    if failure.fault is not Fault.MISCOMPILE:
        return functions
    printed = set(failure.output.splitlines())
    lines = zip(functions, expected.splitlines(), strict=True)
    return [function for function, line in sorted(lines, key=lambda pair: pair[1] in printed)]


def shrink(
    tools: Tools, seed: int, functions: Sequence[Function], configuration: Configuration, failure: Failure
) -> Finding:
    def fails(functions: Sequence[Function], configuration: Configuration) -> bool:
        nonlocal failure
        module = module_text(functions)
        expected = expected_output(tools, module) if failure.fault is Fault.MISCOMPILE else ""
        found = compare(tools, module, expected, configuration)
        if found is None or found.fault is not failure.fault:
            return False
        failure = found
        return True

    if tools.shrinks:
        if fails(functions[:1], configuration):
            functions = functions[:1]
        functions = shrink_module(functions, lambda fewer: fails(fewer, configuration))
        configuration = shrink_configuration(configuration, lambda simpler: fails(functions, simpler))
        functions = shrink_module(functions, lambda fewer: fails(fewer, configuration))
    test = differential_test(module_text(functions), configuration, failure)
    return Finding(f"seed{seed}-{functions[0].name}", f"{configuration.flags()[0]}: {failure}", test)
