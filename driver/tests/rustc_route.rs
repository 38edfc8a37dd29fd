//! Runs the commands that `docs/existing-builds.md` gives for Rust.

#![cfg(unix)]

mod support;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use support::{llvm, stdout_of};

#[test]
fn the_manuals_commands_build_a_rust_program() {
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/existing-builds.md")).unwrap();
    let commands = manual.split_once("## Rust").unwrap().1.split("```").nth(1).unwrap().strip_prefix("sh").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let manifest = "[package]\nname = 'app'\nedition = '2024'\n[[bin]]\nname = 'app'\npath = 'main.rs'\n[workspace]";
    let source = r#"fn main() {
        let mut words: Vec<String> = std::env::args().skip(1).collect();
        words.sort();
        println!("{} {}", words.join(" "), std::panic::catch_unwind(|| words[9].len()).is_err());
    }"#;
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.path().join("main.rs"), source).unwrap();

    let ours = Path::new(env!("CARGO_BIN_EXE_opt")).parent().unwrap();
    let path = format!("{}:{}:{}", ours.display(), llvm("").display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    stdout_of(shell.args(["-ec", commands]).current_dir(&folder).env("PATH", path).env_remove("CARGO_TARGET_DIR"), "");
    assert_eq!(stdout_of(Command::new(folder.path().join("app")).args(["b", "a"]), ""), "a b true\n");
}
