"""Decides whether optimizing a module changed what it does."""

from dataclasses import dataclass
from enum import Enum

from .configuration import Configuration
from .report import Report
from .tools import LLVM_BIN, Tools, run


class Fault(Enum):
    CRASH = "opt failed"
    INVALID = "LLVM rejects the output"
    MISCOMPILE = "the program behaves differently"


@dataclass(frozen=True)
class Failure:
    fault: Fault
    detail: str
    output: str = ""
    """What the optimized program printed."""

    def __str__(self) -> str:
        return f"{self.fault.value}: {self.detail}"


def compare(
    tools: Tools, module: str, expected: str, configuration: Configuration, report: Report | None = None
) -> Failure | None:
    optimized = tools.optimize(module, configuration.flags())
    if optimized.status != 0:
        return Failure(Fault.CRASH, optimized.describe())
    if report:
        report.add_statistics(optimized.errors)
    actual = tools.execute(optimized.output)
    if actual.status == 0:
        return None if actual.output == expected else Failure(Fault.MISCOMPILE, "wrong checksum", actual.output)
    verified = run([LLVM_BIN / "opt", "-passes=verify", "-disable-output"], optimized.output)
    if verified.status != 0:
        return Failure(Fault.INVALID, verified.describe())
    return Failure(Fault.MISCOMPILE, actual.describe(), actual.output)
