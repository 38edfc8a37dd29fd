"""Usage: progress.py OPT INPUT"""

import contextlib
import os
import pty
import select
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

command, text = [sys.argv[1], "-O2"], Path(sys.argv[2]).read_bytes()
environment = {**os.environ, "TERM": "xterm"}
screen, terminal = pty.openpty()
piped = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment)
watched = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=terminal, env=environment)
os.close(terminal)

shown = b""
while b"opt: reading" not in shown:
    assert select.select([screen], [], [], 120)[0], f"no progress was shown: {shown!r}"
    shown += os.read(screen, 4096)
output, _ = watched.communicate(text)
# Reading fails once the terminal has no other user and is drained.
with contextlib.suppress(OSError):
    while more := os.read(screen, 4096):
        shown += more

assert b"(0 s)" not in shown and b"(1 s)" not in shown, shown
assert shown.endswith(b"\x1b[2K"), shown
assert piped.communicate(text) == (output, b"") and b"ret i32 3" in output
