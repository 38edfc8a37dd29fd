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

/// Each thread makes a block and tries to publish it. The loser frees its own and reads the winner's.
const LAZY_INITIALIZATION: &str = r#"
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
static _Atomic(int *) slots[2000];
__attribute__((noinline)) static int *get(int n) {
    int *seen = atomic_load(&slots[n]);
    if (seen) return seen;
    int *mine = malloc(sizeof *mine);
    *mine = 42;
    if (atomic_compare_exchange_strong(&slots[n], &seen, mine)) return mine;
    free(mine);
    return seen;
}
static void *add_all(void *sum) {
    for (int n = 0; n < 2000; n++) *(long *)sum += *get(n);
    return 0;
}
int main(void) {
    pthread_t threads[4];
    long sums[4] = {0};
    for (int n = 0; n < 4; n++) pthread_create(&threads[n], 0, add_all, &sums[n]);
    for (int n = 0; n < 4; n++) pthread_join(threads[n], 0);
    printf("%ld", sums[0] + sums[1] + sums[2] + sums[3]);
}
"#;

#[test]
fn lazy_initialization_has_no_race() {
    let clang = |flags: &[&str]| {
        let mut command = Command::new(llvm("clang"));
        command.args(["-fsanitize=thread", "-Wno-override-module"]).args(flags);
        command
    };
    let front_end = ["-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-x", "c", "-", "-o", "-"];
    let raw = stdout_of(&mut clang(&front_end), LAZY_INITIALIZATION);
    let optimized = stdout_of(Command::new(env!("CARGO_BIN_EXE_opt")).arg("-O2"), &raw);
    let output = run(&mut clang(&["-O0", "-x", "ir"]), &optimized);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(output.stdout, b"336000");
}
