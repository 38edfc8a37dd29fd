"""Differential testing of csmith's C programs, at the three stages of the corpus."""

import itertools
import os
import signal
import tempfile
from pathlib import Path
from random import Random

from .compare import compare
from .configuration import Choices, Configuration
from .lit_test import differential_test
from .report import Finding, Report
from .shrink import shrink_configuration
from .tools import LLVM_BIN, TesterError, Tools, output_of

INCLUDE = os.environ.get("CSMITH_INCLUDE", "/usr/include/csmith")

# Packed structs are left out because csmith takes the addresses of their members, which are misaligned.
CSMITH_FLAGS = ("--max-funcs", "4", "--max-block-depth", "4", "--max-array-dim", "2", "--no-packed-struct", "--no-argc")
CLANG_FLAGS = ("-O2", "-Xclang", "-disable-llvm-passes", "-w", "-S", "-emit-llvm", f"-I{INCLUDE}")

# LLVM's passes that lead to each stage, as in corpus/lib.sh.
STAGES = {"raw": None, "inlined": "function(mem2reg,simplifycfg),cgscc(inline),globaldce", "O2": "default<O2>"}

# Nearly every program that ends at all does so within a millisecond or two.
TIME_LIMIT = {"TIME_LIMIT_MICROSECONDS": "30000"}
START_TIME_LIMIT = """
void start_time_limit(void);
__attribute__((constructor)) static void before_main(void) { start_time_limit(); }
"""


def check_program(tools: Tools, choices: Choices, seed: int, only_stage: str | None, number: int) -> Report:
    report = Report()
    stage = only_stage or list(STAGES)[number % len(STAGES)]
    for attempt in itertools.count():
        random = Random(f"{seed}/csmith/{number}/{attempt}")
        csmith_seed = random.getrandbits(31)
        module = compile_program(tools, csmith_seed)
        expected = tools.execute(module, TIME_LIMIT)
        if expected.status != -signal.SIGVTALRM:
            break
        report.counts["endless programs replaced"] += 1
    if expected.status != 0:
        raise TesterError(f"csmith's program {csmith_seed} fails before it is optimized: lli {expected.describe()}")
    if passes := STAGES[stage]:
        module = output_of([LLVM_BIN / "opt", "-S", f"-passes={passes}"], module)

    report.counts["csmith programs"] = 1
    configuration = Configuration.choose(random, choices)
    failure = compare(tools, module, expected.output, configuration, report)
    if failure is None:
        return report
    if tools.execute(module).output != expected.output:
        # The difference was there before the optimizer under test ran.
        report.counts["csmith programs"] = 0
        report.counts["programs that LLVM's own stage changed"] = 1
        return report

    def fails(simpler: Configuration) -> bool:
        found = compare(tools, module, expected.output, simpler)
        return found is not None and found.fault is failure.fault

    if tools.shrinks:
        configuration = shrink_configuration(configuration, fails)
    test = differential_test(module, configuration, failure)
    report.findings.append(Finding(f"csmith{csmith_seed}-{stage}", f"{configuration.flags()[0]}: {failure}", test))
    return report


def compile_program(tools: Tools, csmith_seed: int) -> str:
    # csmith leaves a file in its working directory, and parallel runs would race for it.
    with tempfile.TemporaryDirectory(dir=tools.scratch) as directory:
        source = output_of(["csmith", "--seed", str(csmith_seed), *CSMITH_FLAGS], cwd=Path(directory))
    return output_of([LLVM_BIN / "clang", *CLANG_FLAGS, "-x", "c", "-", "-o", "-"], source + START_TIME_LIMIT)
