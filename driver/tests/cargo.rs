//! `cargo memopt`, on a workspace with a library, a build script, C code and a procedural macro.

#![cfg(target_os = "linux")]

mod support;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use support::pipe;
use tempfile::TempDir;

const FILES: [(&str, &str); 8] = [
    (
        "Cargo.toml",
        "[package]\nname = 'app'\nedition = '2024'\n[dependencies]\nranges.path = 'ranges'\nseven.path = 'seven'\n[workspace]",
    ),
    (
        "src/main.rs",
        r#"fn main() {
            let mut range = std::hint::black_box([0, 1]);
            let is_caught = std::panic::catch_unwind(|| std::env::args().nth(9).unwrap()).is_err();
            println!("{} {} {is_caught}", ranges::kept(&mut range, seven::seven!()), ranges::twice(21));
        }
        #[test]
        fn it_is_kept() { assert_eq!(ranges::kept(&mut [0, 1], 7), 7) }"#,
    ),
    ("ranges/Cargo.toml", "[package]\nname = 'ranges'\nedition = '2024'"),
    (
        "ranges/src/lib.rs",
        r#"unsafe extern "C" { pub safe fn twice(n: i32) -> i32; }
        #[inline(never)]
        fn widen(range: &mut [u64; 2]) { range[1] = range[1].wrapping_add(1) }
        #[inline(never)]
        pub fn kept(range: &mut [u64; 2], low: u64) -> u64 { range[0] = low; widen(range); range[0] }"#,
    ),
    ("ranges/twice.c", "int twice(int n) { return 2 * n; }"),
    (
        "ranges/build.rs",
        r#"fn main() {
            let script = "cc -c -fPIC twice.c -o $OUT_DIR/twice.o && ar rs $OUT_DIR/libtwice.a $OUT_DIR/twice.o";
            assert!(std::process::Command::new("sh").args(["-c", script]).status().unwrap().success());
            println!("cargo::rustc-link-search={}\ncargo::rustc-link-lib=static=twice", std::env::var("OUT_DIR").unwrap());
        }"#,
    ),
    ("seven/Cargo.toml", "[package]\nname = 'seven'\nedition = '2024'\n[lib]\nproc-macro = true"),
    (
        "seven/src/lib.rs",
        "#[proc_macro] pub fn seven(_: proc_macro::TokenStream) -> proc_macro::TokenStream { \"7\".parse().unwrap() }",
    ),
];

fn workspace() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in FILES {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// Whether the command succeeds, and all that it prints.
fn cargo_memopt(folder: &TempDir, args: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-memopt"));
    command.arg("memopt").args(args.split(' ')).current_dir(folder).env_remove("CARGO_TARGET_DIR");
    let output = pipe(command.envs(variables.iter().copied()), "");
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// Whether the machine code of `kept` reads its first element again after the call.
fn reloads(folder: &TempDir) -> bool {
    let mut objdump = Command::new(support::llvm("llvm-objdump"));
    let code = support::stdout_of(
        objdump.args(["-dC", "--no-show-raw-insn"]).arg(folder.path().join("target/release/app")),
        "",
    );
    let (_, body) =
        code.split("\n\n").filter_map(|it| it.split_once(">:\n")).find(|it| it.0.contains("ranges::kept")).unwrap();
    body.split_once("call").unwrap().1.lines().skip(1).any(|line| line.contains("movq\t("))
}

#[test]
fn builds_runs_and_tests_a_workspace_and_rebuilds_only_what_has_changed() {
    let folder = workspace();
    let run = |args, variables: &[(&str, &str)]| {
        let (is_success, said) = cargo_memopt(&folder, args, variables);
        assert!(is_success && !said.contains("memopt left"), "{said}");
        said
    };
    assert!(run("run --release", &[]).starts_with("7 42 true\n"));
    assert!(!reloads(&folder));
    assert!(!run("build --release", &[]).contains("Compiling"));
    fs::write(folder.path().join("src/main.rs"), format!("{}\n", FILES[1].1)).unwrap();
    let said = run("test --release", &[]);
    assert!(said.contains("1 passed") && !said.contains("Compiling ranges"), "{said}");
    // Another pipeline is another build, and this one leaves the load.
    run("build --release", &[("MEMOPT_PASSES", "verify")]);
    assert!(reloads(&folder));
    for (lto, units) in [("fat", "1"), ("thin", "4"), ("false", "1")] {
        let profile = [("CARGO_PROFILE_RELEASE_LTO", lto), ("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", units)];
        assert!(run("run --release", &profile).starts_with("7 42 true\n"));
        assert!(!reloads(&folder), "{lto}");
    }
    // The second time, nothing is compiled.
    for _ in 0..2 {
        let said = run("explain -p ranges -explain -explain-limit=50", &[]);
        assert!(said.contains("src/lib.rs:3:") && said.contains("No profile"), "{said}");
        assert!(run("explain", &[]).contains("The counted run read and wrote"));
    }
}

#[test]
fn refuses_a_newer_llvm_before_it_builds() {
    let (folder, answer) = (workspace(), "#!/bin/sh\nprintf 'release: 1.99.0\\nLLVM version: 23.1.0\\n'\n");
    let rustc = folder.path().join("rustc");
    fs::write(&rustc, answer).unwrap();
    fs::set_permissions(&rustc, fs::Permissions::from_mode(0o755)).unwrap();
    let (is_success, said) = cargo_memopt(&folder, "build --release", &[("RUSTC", rustc.to_str().unwrap())]);
    assert!(!is_success && said.contains("rustc 1.99.0 has LLVM 23.1.0, which is too new"), "{said}");
    assert!(!folder.path().join("target").exists());
}
