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
    stdout_of(Command::new("cp").arg(WRAPPER).arg(folder.path()), "");
    stdout_of(&mut command(folder.path().join("memopt-cc"), &folder, &["--install-c++"]), "");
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
    let commands: [&[&str]; 6] = [
        &["-dumpmachine"],
        &["-E", "twice.c"],
        &["-M", "twice.c"],
        &["-fsyntax-only", "hello.c"],
        &["-c", "empty.s"],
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
    let forbidden = "void no(void) __attribute__((error(\"no\")));\nvoid f(int unused) { no(); }\n";
    fs::write(folder.path().join("forbidden.c"), forbidden).unwrap();
    fs::write(folder.path().join("assembly.c"), "void f(void) {\n  __asm__(\"nonsense\");\n}\n").unwrap();
    let commands: [&[&str]; 5] = [
        &["-c", "hello.c"],
        &["-c", "-Weverything", "-lm", "twice.c"],
        &["-c", "-Wno-such-warning", "twice.c"],
        &["-c", "-O2", "-Wextra", "forbidden.c"],
        &["-c", "-O2", "assembly.c"],
    ];
    for args in commands {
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
        ("MEMOPT_CLANG", "true", "'true' is not clang"),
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

fn read(folder: &TempDir, name: &str) -> String {
    String::from_utf8_lossy(&fs::read(folder.path().join(name)).unwrap()).into_owned()
}

fn stderr_of(command: &mut Command) -> String {
    String::from_utf8(pipe(command, "").stderr).unwrap()
}

#[test]
fn goes_on_after_a_file_that_fails_and_links_nothing() {
    let folder = project();
    fs::write(folder.path().join("hello.o"), "stale").unwrap();
    assert!(!pipe(&mut command(WRAPPER, &folder, &["-c", "hello.c", "twice.c"]), "").status.success());
    assert!(folder.path().join("twice.o").exists() && !folder.path().join("hello.o").exists());
    let said = stderr_of(&mut command(WRAPPER, &folder, &["hello.c", "twice.c"]));
    assert!(said.contains("WORD") && !said.contains("ld"), "{said}");
}

#[test]
fn optimizes_under_lto() {
    let folder = project();
    for kind in ["-flto=thin", "-flto=full"] {
        let args = ["-O2", kind, "-fuse-ld=lld", r#"-DWORD="is""#, "hello.c", "twice.c", "-Xmemopt=-stats"];
        assert_eq!(stderr_of(&mut command(WRAPPER, &folder, &args)).matches("Statistics").count(), 2);
        assert_eq!(output_of(&folder, "a.out"), "is 42\n");
    }
}

#[test]
fn leaves_no_trace_of_its_steps_in_what_it_writes() {
    let folder = project();
    let args = ["-O2", "-g", "-grecord-command-line", "-S", "-emit-llvm", "-MJ", "entry.json", "twice.c"];
    let written = |cc: &Path| {
        stdout_of(&mut command(cc, &folder, &args), "");
        let ir = read(&folder, "twice.ll");
        let flags = ir.split_once("flags: \"").unwrap().1.split_once('"').unwrap().0.to_owned();
        (ir.lines().next().unwrap().to_owned(), flags, read(&folder, "entry.json"))
    };
    assert_eq!(written(WRAPPER.as_ref()), written(&llvm("clang")));
}

#[test]
fn traces_and_records_cover_all_three_steps() {
    let folder = project();
    let args = ["-O2", "-Xclang", "-disable-O0-optnone", "-ftime-trace", "-ftime-trace-granularity=0"];
    fs::write(folder.path().join("twice.c"), "static int f(int *p) { return *p; }\nint g(int *p) { return f(p); }")
        .unwrap();
    stdout_of(command(WRAPPER, &folder, &args).args(["-fsave-optimization-record", "-c", "twice.c"]), "");
    let trace: serde_json::Value = serde_json::from_str(&read(&folder, "twice.json")).unwrap();
    let start = |name: &str| {
        let event = trace["traceEvents"].as_array().unwrap().iter().rfind(|event| event["name"] == name);
        event.unwrap_or_else(|| panic!("no {name}"))["ts"].as_i64().unwrap()
    };
    assert!(start("Optimizer") > start("memopt") && start("CodeGenPasses") > start("memopt"));
    assert!(start("ParseFunctionDefinition") < start("memopt"));
    let record = read(&folder, "twice.opt.yaml");
    assert!(["inline", "Pass: gvn", "asm-printer"].iter().all(|pass| record.contains(pass)), "{record}");
}

#[test]
fn shows_its_step_and_passes_flags_to_it() {
    let folder = project();
    assert!(stdout_of(&mut command(WRAPPER, &folder, &["--version"]), "").contains("\nmemopt 0."));
    for flag in ["-###", "-v"] {
        let said = stderr_of(&mut command(WRAPPER, &folder, &[flag, "-O2", "-c", "twice.c"]));
        assert!(
            said.contains(r#""-opt" "-j1" "-passes=memory<O2>""#) && said.matches("\"-cc1\"").count() == 2,
            "{said}"
        );
        assert_eq!(folder.path().join("twice.o").exists(), flag == "-v");
    }
    let flags = "-switch-off=gvn -opt-bisect-limit=2";
    let said = stderr_of(command(WRAPPER, &folder, &["-O2", "-c", "twice.c"]).env("MEMOPT_FLAGS", flags));
    assert!(said.contains("NOT running pass (3)") && !said.contains("gvn"), "{said}");
}

#[test]
fn keeps_the_ir_of_sources_with_one_name_apart() {
    let folder = project();
    fs::create_dir(folder.path().join("other")).unwrap();
    fs::write(folder.path().join("other/twice.c"), "int other;").unwrap();
    for source in ["twice.c", "other/twice.c", "twice.c"] {
        stdout_of(&mut command(WRAPPER, &folder, &["-c", source]), "");
    }
    assert!(
        read(&folder, "ir/twice.c.after.ll").contains("@twice")
            && read(&folder, "ir/twice.c.2.after.ll").contains("@other")
    );
    assert!(!folder.path().join("ir/twice.c.3.after.ll").exists());
}

#[test]
fn works_under_cmake_meson_and_ccache() {
    let folder = project();
    fs::write(folder.path().join("hello.c"), HELLO.replace("WORD", "\"is\"")).unwrap();
    let cmake = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(hello hello.c twice.c)\n";
    fs::write(folder.path().join("CMakeLists.txt"), cmake).unwrap();
    fs::write(folder.path().join("meson.build"), "project('p', 'c')\nexecutable('hello', 'hello.c', 'twice.c')\n")
        .unwrap();
    let run = |script: &str| {
        let mut shell = command("sh", &folder, &["-ec", script]);
        shell
            .env("CC", WRAPPER)
            .env("CCACHE_DIR", folder.path().join("cache"))
            .env("MEMOPT_SAVE_IR", folder.path().join("ir"));
        stdout_of(&mut shell, "")
    };
    for script in
        ["cmake -B b -DCMAKE_BUILD_TYPE=Release; cmake --build b", "meson setup b --buildtype=release; ninja -C b"]
    {
        let said = run(&format!("rm -rf b ir; {script}; b/hello; ls ir"));
        assert!(said.contains("lang 22") && said.contains("is 42") && said.contains("twice.c.after.ll"), "{said}");
    }
    let compile = r#"rm -rf ir; ccache "$CC" -O2 -c twice.c; test -d ir && echo compiled || echo cached"#;
    assert_eq!([run(compile), run(compile)], ["compiled\n", "cached\n"]);
}
