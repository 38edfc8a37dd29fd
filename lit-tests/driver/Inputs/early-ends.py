"""Usage: early-ends.py OPT FOLDER"""

import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

OPT, FOLDER = sys.argv[1], Path(sys.argv[2])
INPUT, OUTPUT = FOLDER / "in.ll", FOLDER / "out.ll"
COMMAND = [OPT, "-j1", str(INPUT), "-o", str(OUTPUT)]
ATTEMPTS = 20


def drafts() -> list[Path]:
    return list(FOLDER.glob(".opt-*"))


def interrupt(number: signal.Signals, action: signal.Handlers) -> int:
    """Sends a signal while the temporary file exists, and returns the exit status."""
    for _ in range(ATTEMPTS):
        OUTPUT.write_text("precious")
        with subprocess.Popen(COMMAND, preexec_fn=lambda: signal.signal(number, action)) as run:
            while run.poll() is None and not drafts():
                pass
            run.send_signal(number)
        assert not drafts(), f"{number.name} left {drafts()}"
        # On a busy machine the run may finish before the signal is acted on.
        if action == signal.SIG_IGN or OUTPUT.read_text() == "precious":
            return run.returncode
    sys.exit(f"{number.name} never stopped the run")


def starve(megabytes: int) -> bool:
    """Runs with this much memory, and says whether that was enough."""
    OUTPUT.write_text("precious")
    limit = (megabytes << 20, megabytes << 20)
    run = subprocess.run(
        COMMAND, capture_output=True, text=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit)
    )
    assert not drafts(), f"{megabytes} MB left {drafts()}"
    if run.returncode != 0:
        assert run.returncode == 71 and run.stderr.startswith("opt: error: out of memory"), run
        assert OUTPUT.read_text() == "precious"
    return run.returncode == 0


shutil.rmtree(FOLDER, ignore_errors=True)
FOLDER.mkdir()
INPUT.write_text("".join(f"define i32 @f{n}(i32 %x) {{ %y = add i32 %x, {n} ret i32 %y }}\n" for n in range(60_000)))

for fatal in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
    assert interrupt(fatal, signal.SIG_DFL) == -fatal
# Under `nohup` the signal stays ignored.
assert interrupt(signal.SIGHUP, signal.SIG_IGN) == 0 and "@f59999" in OUTPUT.read_text()

enough = next(megabytes for megabytes in range(64, 4096, 32) if starve(megabytes))
assert enough > 64, "no run was short of memory"
