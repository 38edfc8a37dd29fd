"""Usage: refuses.py OPT LLVM-OPT FILE

Each paragraph of FILE after the first is a module, one of whose lines ends in `; error: TEXT`. OPT must exit with 1,
and show TEXT, that line's number, the line and a caret. LLVM must refuse the module too.
"""

import re
import subprocess
import sys
from pathlib import Path


def problem_with(case: str, ours: str, llvm: str) -> str | None:
    [(number, line)] = [(number, line) for number, line in enumerate(case.split("\n"), 1) if "; error: " in line]
    code, _, wanted = line.partition("; error: ")
    case = case.replace(line, code.rstrip())
    result = subprocess.run([ours], input=case, capture_output=True, text=True)
    form = rf"opt: <stdin>:{number}:\d+: error: .*{re.escape(wanted)}.*\n.*\n *\^\n"
    if result.returncode != 1 or result.stdout or not re.fullmatch(form, result.stderr):
        return f"exit status {result.returncode}, and: {result.stderr}"
    theirs = subprocess.run([llvm, "-disable-output"], input=case, capture_output=True, text=True)
    return None if theirs.returncode else "LLVM accepts this"


def main() -> int:
    ours, llvm, path = sys.argv[1:]
    cases = Path(path).read_text().split("\n\n")[1:]
    problems = [f"{case}\n=> {problem}\n" for case in cases if (problem := problem_with(case, ours, llvm))]
    print(*problems, sep="\n")
    return int(bool(problems) or not cases)


if __name__ == "__main__":
    sys.exit(main())
