"""Runs the optimizer under test and LLVM's programs."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

LLVM_BIN = Path(os.environ.get("LLVM_BIN", "/usr/lib/llvm-22/bin"))
RUNTIME_SOURCES = Path(__file__).resolve().parent / "runtime"
LLI_FLAGS = ("-O0", "-jit-kind=mcjit")

# Far above what any healthy step takes, even on a busy machine: only a hang gets here.
TIMEOUT_SECONDS = 20


class TesterError(Exception):
    """The tester or one of its tools is at fault, not the optimizer under test."""


@dataclass(frozen=True)
class Result:
    status: int | None
    """None after a timeout."""
    output: str
    errors: str

    def describe(self) -> str:
        ending = "timed out" if self.status is None else f"ended with status {self.status}"
        return "\n".join([ending, *(line[:200] for line in self.errors.splitlines()[:6])])


def run(
    command: Sequence[str | Path], text: str = "", *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> Result:
    try:
        done = subprocess.run(
            command,
            input=text,
            capture_output=True,
            errors="surrogateescape",
            timeout=TIMEOUT_SECONDS,
            cwd=cwd,
            env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1", **(env or {})},
        )
    except subprocess.TimeoutExpired:
        return Result(None, "", "")
    except OSError as error:
        raise TesterError(f"cannot run {command[0]}: {error.strerror} (tests/install-tools may help)") from error
    return Result(done.returncode, done.stdout, done.stderr)


def count_instructions(command: Sequence[str | Path]) -> tuple[int, str]:
    """How many machine instructions a command executes, and what it prints."""
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    done = subprocess.run([*counter, *command], capture_output=True, errors="replace")
    if done.returncode:
        raise TesterError(f"{command[0]} {Result(done.returncode, done.stdout, done.stderr).describe()}")
    return int(re.findall(r"I +refs: +([\d,]+)", done.stderr)[0].replace(",", "")), done.stdout


def output_of(command: Sequence[str | Path], text: str = "", *, cwd: Path | None = None) -> str:
    """Runs a step that has to succeed."""
    result = run(command, text, cwd=cwd)
    if result.status != 0:
        raise TesterError(f"{command[0]} {result.describe()}")
    return result.output


@dataclass(frozen=True)
class Tools:
    opt: Path
    is_memopt: bool
    """LLVM's own `opt` has neither -stats-all nor our points-to solvers."""
    scratch: Path
    shrinks: bool
    """Whether a failure is made smaller before it is reported."""

    @staticmethod
    def prepare(opt: Path, scratch: Path, *, shrinks: bool) -> "Tools":
        """Builds the run-time library, and finds out whose `opt` this is."""
        sources = sorted(RUNTIME_SOURCES.glob("*.cpp"))
        output_of([LLVM_BIN / "clang++", "-O1", "-shared", "-fPIC", *sources, "-o", scratch / "runtime.so"])
        is_memopt = run([opt, "-stats", "-stats-all", "-disable-output"]).status == 0
        return Tools(opt, is_memopt, scratch, shrinks)

    def optimize(self, module: str, flags: Sequence[str]) -> Result:
        return run([self.opt, "-S", *flags, "-stats", *(["-stats-all"] if self.is_memopt else [])], module)

    def execute(self, module: str, env: Mapping[str, str] | None = None) -> Result:
        """lli verifies a module before it runs it."""
        exposed = output_of(["sed", "-f", RUNTIME_SOURCES / "expose.sed"], module)
        return run([LLVM_BIN / "lli", *LLI_FLAGS, f"-dlopen={self.scratch / 'runtime.so'}"], exposed, env=env)
