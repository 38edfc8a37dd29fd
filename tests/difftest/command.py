"""Runs programs before and after optimization, and shrinks each that changes to a lit test.

The exit status is 1 if anything was found, and 2 if the tester itself could not work.
"""

import argparse
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from . import alias, csmith, generated, points_to
from .configuration import PASSES, Choices
from .report import Report
from .tools import TesterError, Tools

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).resolve().parents[2] / "target"))

Job = Callable[[], Report]


def main() -> int:
    options = parse_options()
    print(f"seed {options.seed}", flush=True)
    try:
        with tempfile.TemporaryDirectory(prefix="memopt-differential-") as scratch:
            tools = Tools.prepare(options.opt.resolve(), Path(scratch), shrinks=not options.fail_fast)
            choices = Choices(options.only, options.passes, has_solvers=tools.is_memopt)
            modes = (
                [partial(generated.check_module, tools, choices, options.seed, n) for n in modules(options.functions)],
                [
                    partial(csmith.check_program, tools, choices, options.seed, options.stage, n)
                    for n in range(options.csmith)
                ],
                [partial(alias.check_module, tools, options.seed, n) for n in modules(options.alias)],
                [partial(points_to.check_module, tools, options.seed, n) for n in modules(options.alias)],
            )
            found = 0
            for jobs in modes:
                if jobs and not (found and options.fail_fast):
                    found += run_jobs(list(jobs), options)
    except (TesterError, OSError) as error:
        print(f"differential: {error}", file=sys.stderr)
        return 2
    print(f"{found} failures in {sum(os.times()[:4]):.0f} s of processor time")
    return 1 if found else 0


def modules(functions: int) -> Iterator[range]:
    size = generated.FUNCTIONS_PER_MODULE
    return (range(start, min(start + size, functions)) for start in range(0, functions, size))


def run_jobs(jobs: list[Job], options: argparse.Namespace) -> int:
    """Prints the results in the order of the jobs, whatever --jobs is, and returns the number of failures."""
    total = Report()
    pool = ProcessPoolExecutor(options.jobs)
    try:
        for future in [pool.submit(job) for job in jobs]:
            report = future.result()
            total.add(report)
            for finding in report.findings:
                options.out.mkdir(parents=True, exist_ok=True)
                path = options.out / f"{finding.name}.ll"
                path.write_text(finding.lit_test, errors="surrogateescape")
                print(f"FAIL {path}: {finding.summary}", flush=True)
            if len(total.findings) >= (1 if options.fail_fast else options.max_failures):
                print("stopped early, at --fail-fast or --max-failures")
                break
    finally:
        pool.shutdown(cancel_futures=True)
    print(
        ", ".join(f"{count} {what}" for what, count in total.counts.items()), *total.statistics(), sep="\n", flush=True
    )
    return len(total.findings)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/differential", description=__doc__)
    add = parser.add_argument
    add("--opt", type=Path, default=TARGET / "release/opt", help="the optimizer (default: target/release/opt)")
    add("--seed", type=int, default=random.getrandbits(31), help="fixes programs and pipelines (default: a fresh one)")
    add("--functions", type=count, default=0, metavar="N", help="compare N generated functions")
    add("--csmith", type=count, default=0, metavar="N", help="compare N csmith programs")
    add("--stage", choices=csmith.STAGES, help="start every csmith program from this stage")
    add("--alias", type=count, default=0, metavar="N", help="check alias answers and points-to sets for N functions")
    pipeline = parser.add_mutually_exclusive_group()
    pipeline.add_argument("--passes", metavar="PIPELINE", help="run this pipeline instead of random ones")
    pipeline.add_argument(
        "--only", type=pass_names, default=tuple(PASSES), metavar="A,B", help="draw only these passes"
    )
    add("--jobs", type=count, default=os.cpu_count(), metavar="N", help="processes to use (default: one a core)")
    add("--max-failures", type=count, default=3, metavar="N", help="end a mode after N failures (default: 3)")
    add("--fail-fast", action="store_true", help="stop at the first failure, and do not shrink it")
    add("--out", type=Path, default=TARGET / "differential", help="folder for the tests (default: target/differential)")
    options = parser.parse_args()
    if not (options.functions or options.csmith or options.alias):
        parser.error("give at least one of --functions, --csmith and --alias")
    return options


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def pass_names(text: str) -> tuple[str, ...]:
    names = tuple(text.split(","))
    for name in names:
        if name not in PASSES:
            raise argparse.ArgumentTypeError(f"unknown pass '{name}': choose from {', '.join(PASSES)}")
    return names
