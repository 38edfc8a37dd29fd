"""Writes a failure as a test for lit-tests/, which fails until the fault is mended."""

import shlex

from .compare import Failure, Fault
from .configuration import Configuration
from .tools import LLI_FLAGS


def comment(text: str) -> str:
    return "".join(f"; {line}\n" for line in text.splitlines())


def differential_test(module: str, configuration: Configuration, failure: Failure) -> str:
    steps = [
        f"opt -S {shlex.join(configuration.flags())} %s -o %t.ll",
        "%llvm-opt -passes=verify -disable-output %t.ll",
    ]
    if failure.fault is Fault.MISCOMPILE:
        execute = f"lli {' '.join(LLI_FLAGS)} -dlopen=%t.so"
        steps += [
            "clang++ -shared -fPIC %{runtime}/runtime.cpp %{runtime}/time_limit.cpp -o %t.so",
            f"sed -f %{{runtime}}/expose.sed %s | {execute} > %t.before",
            f"sed -f %{{runtime}}/expose.sed %t.ll | {execute} > %t.after",
            "diff %t.before %t.after",
        ]
    return comment(str(failure)) + comment("\n".join(f"RUN: {step}" for step in steps)) + "\n" + module


def absent_line_test(module: str, flags: list[str], answer: str) -> str:
    lines = [
        "The addresses seen at run time contradict this answer.",
        f"RUN: opt {shlex.join(flags)} %s 2>&1 | FileCheck %s",
        "CHECK: Function:",
        f"CHECK-NOT: {answer}",
    ]
    return comment("\n".join(lines)) + "\n" + module
