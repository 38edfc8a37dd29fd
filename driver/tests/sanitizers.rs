//! Programs that `memopt-cc` and `opt` have optimized, run under clang's sanitizers.

#![cfg(target_os = "linux")]

mod support;

use std::process::{Command, Output};

use support::{llvm, pipe, stdout_of};

/// Compiles the text `source` with `compiler` and runs it.
fn run(compiler: &mut Command, source: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    stdout_of(compiler.args(["-", "-o"]).arg(&program), source);
    pipe(&mut Command::new(program), "")
}

fn wrapper(flags: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_memopt-cc"));
    command.env("MEMOPT_CLANG", llvm("clang")).env_remove("MEMOPT_PASSES").args(["-O2", "-x", "c"]).args(flags);
    command
}

/// Blocks that would fit on the stack. There are many, since a stale register may hide the last one from the checker.
const LEAK: &str = r#"
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) ATTRIBUTE static void leak(int n) {
    char *text = malloc(24);
    snprintf(text, 24, "%d", n);
    puts(text);
}
int main(void) { for (int n = 0; n < 50; n++) leak(n); }
"#;

#[test]
fn a_small_leak_is_still_reported() {
    for flags in [
        ["-fsanitize=leak", "-DATTRIBUTE="],
        ["-fsanitize=undefined,leak", "-DATTRIBUTE="],
        ["-fsanitize=address", "-DATTRIBUTE="],
        ["-fsanitize=address", "-DATTRIBUTE=__attribute__((no_sanitize_address))"],
    ] {
        let output = run(&mut wrapper(&flags), LEAK);
        let report = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && report.contains("detected memory leaks"), "{flags:?}: {report}");
    }
}

#[test]
fn an_allocation_stays_just_where_the_heap_is_watched() {
    let allocates = |flags: &[&str]| {
        let text = stdout_of(wrapper(flags).args(["-DATTRIBUTE=", "-S", "-emit-llvm", "-", "-o", "-"]), LEAK);
        text.lines().any(|line| line.contains("call") && line.contains("@malloc("))
    };
    for flag in
        ["-fsanitize=memory", "-fsanitize=thread", "-fsanitize=scudo", "-fsanitize=realtime", "-fmemory-profile"]
    {
        assert!(allocates(&[flag]), "{flag}");
    }
    assert!(!allocates(&[]) && !allocates(&["-fsanitize=leak", "-fno-sanitize=leak"]));
}
