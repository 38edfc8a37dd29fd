//! `memopt-cc`, called as build systems call a compiler. `tests/lua-by-make` builds a real program with it.

#![cfg(unix)]

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::{llvm, pipe, stdout_of};
use tempfile::TempDir;

const WRAPPER: &str = env!("CARGO_BIN_EXE_memopt-cc");
const HELLO: &str = "#include <stdio.h>\nint twice(int);\nint main(void) { printf(\"%s %d\\n\", WORD, twice(21)); }\n";
const TWICE: &str = "int twice(int n) { return 2 * n; }\n";

/// A folder with some sources, and an empty `tmp`.
fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("tmp")).unwrap();
    fs::write(folder.path().join("hello.c"), HELLO).unwrap();
    fs::write(folder.path().join("twice.c"), TWICE).unwrap();
    folder
}

fn command(program: impl AsRef<Path>, folder: &TempDir, args: &[&str]) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).args(args).env("MEMOPT_CLANG", llvm("clang")).env("MEMOPT_SAVE_IR", "ir");
    command.env("TMPDIR", folder.path().join("tmp")).env_remove("MEMOPT_PASSES");
    command
}

fn output_of(folder: &TempDir, program: &str) -> String {
    stdout_of(&mut Command::new(folder.path().join(program)), "")
}

#[test]
fn compiles_and_links_at_once_with_any_text_in_the_arguments() {
    let (folder, odd) = (project(), "a \"b\" $(c) `d` \\e\n.c");
    fs::rename(folder.path().join("twice.c"), folder.path().join(odd)).unwrap();
    fs::write(folder.path().join("flags"), "-O2 -g").unwrap();
    stdout_of(&mut command(WRAPPER, &folder, &["@flags", r#"-DWORD="$HOME \" ;""#, "hello.c", odd]), "");
    assert_eq!(output_of(&folder, "a.out"), "$HOME \" ; 42\n");
    assert!(["hello.c", odd].iter().all(|name| folder.path().join(format!("ir/{name}.after.ll")).exists()));
    assert_eq!(fs::read_dir(folder.path().join("tmp")).unwrap().count(), 0);
}

#[test]
fn compiles_cxx_under_a_name_that_ends_with_plus_plus() {
    let folder = project();
    let source = "#include <iostream>\nint main() { try { throw 7; } catch (int n) { std::cout << n; } }";
    std::os::unix::fs::symlink(WRAPPER, folder.path().join("memopt-c++")).unwrap();
    stdout_of(&mut command(folder.path().join("memopt-c++"), &folder, &["-O1", "-x", "c++", "-"]), source);
    assert_eq!(output_of(&folder, "a.out"), "7");
    assert!(folder.path().join("ir/-.after.ll").exists());
}

/// At `-O0` clang leaves the stack slot, so only our passes can have removed it.
#[test]
fn code_is_generated_from_what_our_passes_give_and_nothing_else() {
    let folder = project();
    let compile = |level, action, passes| {
        let args = [level, "-Xclang", "-disable-O0-optnone", "-S", action, "twice.c", "-o", "-"];
        stdout_of(command(WRAPPER, &folder, &args).env("MEMOPT_PASSES", passes), "")
    };
    assert!(compile("-O0", "-emit-llvm", "verify").contains("alloca"));
    assert!(!compile("-O0", "-emit-llvm", "").contains("alloca"));
    assert!(compile("-O2", "-emit-llvm", "verify").contains("shl nsw"));
    assert_ne!(compile("-O0", "-w", "verify"), compile("-O0", "-w", ""));
}

#[test]
fn the_object_is_the_same_each_time_and_has_its_dependency_file() {
    let folder = project();
    let compile = || {
        let args = ["-O2", "-g", "-DWORD=\"\"", "-MD", "-MF", "deps", "-c", "hello.c"];
        stdout_of(&mut command(WRAPPER, &folder, &args), "");
        fs::read(folder.path().join("hello.o")).unwrap()
    };
    assert!(compile() == compile());
    let dependencies = fs::read_to_string(folder.path().join("deps")).unwrap();
    assert!(dependencies.starts_with("hello.o: hello.c") && dependencies.contains("stdio.h"), "{dependencies}");
}

#[test]
fn whatever_is_not_a_compile_is_passed_on() {
    let folder = project();
    fs::write(folder.path().join("empty.s"), "").unwrap();
    let commands: [&[&str]; 8] = [
        &["--version"],
        &["-E", "twice.c"],
        &["-M", "twice.c"],
        &["-fsyntax-only", "hello.c"],
        &["-c", "empty.s"],
        &["-flto", "-c", "twice.c"],
        &["-###", "-c", "twice.c"],
        &["--no-such-flag", "-c", "missing.c"],
    ];
    for args in commands {
        let [ours, clangs] = [WRAPPER.into(), llvm("clang")].map(|cc| pipe(&mut command(cc, &folder, args), ""));
        assert_eq!(ours, clangs, "{args:?}");
    }
    assert!(!folder.path().join("ir").exists());
}

#[test]
fn diagnostics_are_clangs_and_appear_once() {
    let folder = project();
    for args in [&["-c", "hello.c"][..], &["-c", "-Weverything", "-lm", "twice.c"]] {
        let [ours, clangs] = [WRAPPER.into(), llvm("clang")].map(|cc| pipe(&mut command(cc, &folder, args), ""));
        assert!(!ours.stderr.is_empty());
        assert_eq!(ours, clangs, "{args:?}");
    }
    assert!(!folder.path().join("hello.o").exists());
}

#[test]
fn a_wrong_setting_is_named() {
    let folder = project();
    for (name, value, message) in [
        ("MEMOPT_PASSES", "gnv", "MEMOPT_PASSES: unknown pass name 'gnv'"),
        ("MEMOPT_CLANG", "./absent", "cannot run './absent'"),
    ] {
        let output = pipe(command(WRAPPER, &folder, &["-c", "twice.c"]).env(name, value), "");
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).starts_with(&format!("memopt-cc: error: {message}")));
    }
    assert!(!folder.path().join("twice.o").exists());
}

#[test]
fn takes_the_place_of_clangs_optimizer_unless_a_sanitizer_needs_it() {
    let folder = project();
    let saved = |stage: &str| fs::read_to_string(folder.path().join(format!("ir/twice.c.{stage}.ll"))).unwrap();
    let args = ["-O2", r#"-DWORD="is""#, "hello.c", "twice.c"];
    stdout_of(command(WRAPPER, &folder, &args).env("MEMOPT_MODE", "replace"), "");
    assert_eq!(output_of(&folder, "a.out"), "is 42\n");
    assert!(saved("before").contains("alloca") && !saved("after").contains("alloca"));
    let args = ["-O2", "-fsanitize=thread", "-c", "twice.c"];
    stdout_of(command(WRAPPER, &folder, &args).env("MEMOPT_MODE", "replace"), "");
    assert!(saved("before").contains("__tsan_init"));
}
