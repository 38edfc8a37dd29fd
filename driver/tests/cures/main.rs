//! Applies the top cure of `-explain-top` to ten programs, and holds what it removes against what was predicted.
//!
//! A program's first line has a part of the advice that is expected. A line with `// => TEXT` becomes that text.

#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// What `-explain-json` says after one command has built, run and explained `source`.
fn explain(name: &str, source: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), source).unwrap();
    let mut command;
    if name.ends_with(".rs") {
        let manifest =
            format!("[package]\nname = 'it'\nedition = '2024'\n[[bin]]\nname = 'it'\npath = '{name}'\n[workspace]");
        fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
        command = Command::new(env!("CARGO_BIN_EXE_cargo-memopt"));
        command.args(["memopt", "explain", "-explain-json=it.json"]).env_remove("CARGO_TARGET_DIR");
    } else {
        fs::write(folder.path().join("other.c"), "int weight(int n) { return n * n % 7; }").unwrap();
        command = Command::new(env!("CARGO_BIN_EXE_memopt-cc"));
        command.args(["-O2", name, "other.c", "-lstdc++", "--explain=./a.out", "-Xmemopt=-explain-json=it.json"]);
        command.env("MEMOPT_CLANG", support::llvm("clang"));
    }
    let printed = support::stdout_of(command.current_dir(&folder), "");
    let mut document: Value = serde_json::from_slice(&fs::read(folder.path().join("it.json")).unwrap()).unwrap();
    document["printed"] = printed.into();
    document
}

fn check(name: &str) {
    let source =
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cures/programs").join(name)).unwrap();
    let before = explain(name, &source);
    let (top, expected) = (&before["top"][0], source.lines().next().unwrap().trim_start_matches("// "));
    assert_eq!((&before["profile"], &top["at"]["file"]), (&"counted".into(), &name.into()), "{top:#}");
    assert!(top["cures"][0]["advice"].as_str().is_some_and(|advice| advice.contains(expected)), "{top:#}");
    let cured: Vec<&str> = source.lines().map(|line| line.split_once("// =>").map_or(line, |parts| parts.1)).collect();
    let after = explain(name, &cured.join("\n"));
    assert_eq!(before["printed"], after["printed"]);
    let [predicted, old, new] =
        [&top["cures"][0]["saving"], &before["cost"], &after["cost"]].map(|it| it.as_f64().unwrap());
    println!("{name}: predicted {predicted}, and {old} fell by {}", old - new);
    assert!(predicted > 0.1 * old && (old - new - predicted).abs() <= 0.1 * predicted);
}

macro_rules! programs {
    ($($test:ident $suffix:literal,)*) => {
        $(#[test]
        fn $test() {
            check(concat!(stringify!($test), $suffix));
        })*
    };
}

programs! {
    run_lengths ".c",
    inlined_helper ".c",
    global_state ".c",
    opaque_call ".c",
    bit_writer ".cpp",
    histogram ".cpp",
    escaper ".cpp",
    cell_counter ".rs",
    raw_pointers ".rs",
    shared_settings ".rs",
}
