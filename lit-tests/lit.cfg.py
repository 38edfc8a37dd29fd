# Runs each test's RUN lines against the optimizer under test:
#
#   lit [--param opt=PATH] DIRECTORY
#
# Without the parameter, the optimizer under test is target/release/opt.

import atexit
import os
import shlex
import shutil
import tempfile
from pathlib import Path

import lit.formats

# lit runs this file with these two names already defined.
config = globals()["config"]
lit_config = globals()["lit_config"]

LLVM_BIN = Path(os.environ.get("LLVM_BIN", "/usr/lib/llvm-22/bin"))
HERE = Path(__file__).resolve().parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target"))

opt = os.path.abspath(lit_config.params.get("opt", TARGET / "release/opt"))
if not (os.path.isfile(opt) and os.access(opt, os.X_OK)):
    lit_config.fatal(f"{opt} is not an executable file: run `cargo build --release`, or pass --param opt=PATH")

config.name = "memopt"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".ll", ".c", ".cpp", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(HERE)

# Temporary files (%t) and lit's timing data stay out of the source tree.
config.test_exec_root = tempfile.mkdtemp(prefix="memopt-lit-")
atexit.register(shutil.rmtree, config.test_exec_root, ignore_errors=True)

# FileCheck, not, split-file, clang, llc and lli all come from here.
config.environment["PATH"] = os.pathsep.join([str(LLVM_BIN), config.environment["PATH"]])

# Only a free-standing `opt` is replaced, so neither `%llvm-opt`, `memcpyopt`
# nor a file name such as `%t.opt` is touched.
# `--param flags=FLAGS` gives every run of it more flags, such as another alias chain.
command = " ".join([shlex.quote(opt), lit_config.params.get("flags", "")]).strip()
config.substitutions.append((r"(?<![^\s|;&(])opt(?!\S)", command))
checker = os.path.join(os.path.dirname(opt), "memopt-check")
config.substitutions.append((r"(?<![^\s|;&(])memopt-check(?!\S)", shlex.quote(checker)))
config.substitutions.append(("%llvm-opt", shlex.quote(str(LLVM_BIN / "opt"))))

# `%{siblings}` cuts a test into `a.c`, `b.cpp` and `c.rs`. Each is compiled, optimized and validated, and then checked
# against its own CHECK lines.
CLANG = "clang -O2 -Xclang -disable-llvm-passes -S -emit-llvm -w"
RUSTC = "rustc -O --edition=2024 --crate-type=lib --emit=llvm-ir -Cno-prepopulate-passes -Cpasses=name-anon-globals"
steps = [
    f"{front_end} %t/{source} -o %t/in.ll && opt -O2 -validate -validate-effort=2 %t/in.ll | FileCheck %t/{source}"
    for source, front_end in {"a.c": CLANG, "b.cpp": f"{CLANG} -std=c++20", "c.rs": RUSTC}.items()
]
config.substitutions.insert(0, ("%{siblings}", " && ".join(["split-file %s %t", *steps])))
for name in ("HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "CARGO_HOME", "CHROMIUM", "FIREFOX"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

# Tests that tests/differential has shrunk link with its run-time library.
config.substitutions.append(("%{runtime}", shlex.quote(str(HERE.parent / "tests/difftest/runtime"))))
