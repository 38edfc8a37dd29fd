"""One build of the sources that holds many mutants, of which an environment variable turns on one."""

import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .command import TARGET
from .tools import LLVM_BIN, TesterError

ROOT = Path(__file__).resolve().parents[2]
WORK = TARGET.resolve() / "mutants"
SOURCES = ("Cargo.toml", "Cargo.lock", "README.md", "docs", "lit-tests", "ir", "check", "memssa", "passes", "driver")
VARIABLE = "MEMOPT_MUTANT"
CAMPAIGN = ("--seed", "1", "--functions", "3000", "--alias", "500")
# A mutant may loop for ever, and allocate while it does.
LIMITS = "ulimit -t 10 -v 4000000"


def switch(name: str) -> str:
    """A Rust expression that is true when the mutant called `name` is on."""
    is_named = f'std::env::var("{VARIABLE}").is_ok_and(|name| name == "{name}")'
    return f"{{ static ON: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {is_named}); *ON }}"


def copy_sources(mutated: dict[str, str]) -> None:
    """Writes only the files that differ, so that a second run builds little or nothing."""
    for path in (path for name in SOURCES for path in (ROOT / name, *(ROOT / name).rglob("*")) if path.is_file()):
        name = path.relative_to(ROOT).as_posix()
        contents, copy = mutated[name].encode() if name in mutated else path.read_bytes(), WORK / "source" / name
        if not copy.exists() or copy.read_bytes() != contents:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(contents)


def cargo(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = ["cargo", *arguments, "--locked", "--config=profile.dev.debug=false", "--target-dir", str(WORK)]
    return subprocess.run(command, cwd=WORK / "source", capture_output=True, text=True)


def build(*targets: str) -> str:
    """Builds the commands and `targets`, and gives cargo's messages as JSON."""
    built = cargo("build", "--package=memopt", "--bins", "--message-format=json-render-diagnostics", *targets)
    if built.returncode != 0:
        raise TesterError(f"the mutated sources do not build:\n{built.stderr}")
    return built.stdout


def launcher(name: str) -> Path:
    """An `opt` with one mutant on. It is a script because lit hands its tests a clean environment."""
    folder = WORK / "launchers" / name
    folder.mkdir(parents=True, exist_ok=True)
    for program in ("opt", "memopt-check"):
        real = shlex.quote(str(WORK / "debug" / program))
        (folder / program).write_text(f'#!/bin/bash\n{LIMITS}\n{VARIABLE}={name} exec {real} "$@"\n')
        (folder / program).chmod(0o755)
    return folder / "opt"


def run_lit(opt: Path, jobs: int, first: Sequence[str] = (), left_out: Sequence[str] = ()) -> str:
    """The first test that fails, if any does. Starting with the folders `first` only saves time."""
    folders = sorted(path.name for path in (ROOT / "lit-tests").iterdir() if path.is_dir())
    rest = [folder for folder in folders if folder not in (*first, *left_out)]
    for batch in (*([folder] for folder in first if folder in folders), rest):
        command = [str(LLVM_BIN / "lit"), f"-j{jobs}", "--max-failures=1", f"--param=opt={opt}"]
        command += [str(ROOT / "lit-tests" / folder) for folder in batch]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if failed := re.search(r"^FAIL: memopt :: (\S+)", done.stdout, re.MULTILINE):
            return failed[1]
        if done.returncode != 0:
            raise TesterError(f"lit could not run:\n{done.stdout}{done.stderr}")
    return ""


def run_generator(opt: Path, jobs: int) -> str:
    """The first finding, if there is one."""
    command = [str(ROOT / "tests/differential"), *CAMPAIGN, "--fail-fast", f"--jobs={jobs}", f"--opt={opt}"]
    done = subprocess.run([*command, f"--out={opt.parent}"], capture_output=True, text=True, errors="replace")
    if failed := re.search(r"^FAIL \S*/(\S+)\.ll: (?:-passes=\S+ )?(.*)", done.stdout, re.MULTILINE):
        if failed[2].endswith("timed out"):
            raise TesterError(f"{failed[1]} timed out, which on a busy machine proves nothing")
        return f"{failed[1]}: {failed[2]}"
    if done.returncode != 0:
        raise TesterError(f"tests/differential could not run:\n{done.stdout}{done.stderr}")
    return ""
