//! The command that the user types.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use crate::{Result, output_of, pass_on, passes, setting, wrapper};

/// The release of LLVM whose bitcode we write. No later one's can be read, and no earlier one reads ours.
const LLVM_VERSION: u32 = 22;
const COMMANDS: [&str; 6] = ["build", "run", "test", "bench", "install", "explain"];
const USAGE: &str = "\
Runs cargo, and optimizes with memopt each crate that the profile optimizes.

Usage: cargo memopt <build|run|test|bench|install> [CARGO'S ARGUMENTS]
       cargo memopt explain [run|test|bench|build] [CARGO'S ARGUMENTS] [-explain... and -report=FILE]

Give --release as usual: a crate at opt-level 0 is left alone. `explain` builds
the release profile with counters, runs it, and shows the obstacles that cost most.

Variables:
  MEMOPT_PASSES   the pipeline [default: memory<O2>]
  MEMOPT_FLAGS    more flags of opt, such as -stats
  MEMOPT_LLD      the lld that generates code [default: the toolchain's rust-lld]
";

pub fn is_command(word: &OsStr) -> bool {
    COMMANDS.iter().any(|command| word == *command)
}

pub fn run(args: &[OsString]) -> Result<ExitCode> {
    let Some((command, rest)) = args.split_first().filter(|(command, _)| is_command(command)) else {
        match args.first().map(|word| word.to_string_lossy()).as_deref() {
            Some("--version" | "-V") => println!("cargo-memopt {}", env!("CARGO_PKG_VERSION")),
            Some("--help" | "-h" | "help") => print!("{USAGE}"),
            Some(word) => return Err(format!("unknown command '{word}'\n\n{USAGE}").into()),
            None => return Err(format!("a command is missing\n\n{USAGE}").into()),
        }
        return Ok(ExitCode::SUCCESS);
    };
    passes().parse::<memopt::Pipeline>().map_err(|cause| format!("MEMOPT_PASSES: {cause}"))?;
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.env(wrapper::LLD, find_lld()?).env("RUSTC_WRAPPER", env::current_exe()?);
    // Our settings reach cargo's fingerprints through `rustc -vV`, whose answer it would otherwise remember.
    cargo.env("CARGO_CACHE_RUSTC_INFO", "0");
    if command == "explain" {
        return crate::explain::run(cargo, rest);
    }
    pass_on(cargo.args(args))
}

/// Checks that the toolchain can work with us, and gives its lld.
fn find_lld() -> Result<PathBuf> {
    let rustc = setting("RUSTC").unwrap_or("rustc".into());
    let about = output_of(Command::new(&rustc).arg("-vV"))?;
    let field = |name: &str| about.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("unknown");
    let (release, llvm) = (field("release: "), field("LLVM version: "));
    let major = llvm.split('.').next().and_then(|major| major.parse::<u32>().ok());
    if major != Some(LLVM_VERSION) {
        let (age, cure) = match major {
            Some(major) if major > LLVM_VERSION => ("too new", "update memopt, or use an earlier toolchain"),
            _ => ("too old", "use Rust 1.95 or later"),
        };
        return Err(format!(
            "rustc {release} has LLVM {llvm}, which is {age}: memopt needs LLVM {LLVM_VERSION}; {cure}"
        )
        .into());
    }
    if let Some(lld) = setting("MEMOPT_LLD") {
        return Ok(lld.into());
    }
    let libraries = output_of(Command::new(&rustc).args(["--print", "target-libdir"]))?;
    let lld =
        Path::new(libraries.trim_end()).with_file_name("bin").join(format!("rust-lld{}", env::consts::EXE_SUFFIX));
    if !lld.exists() {
        return Err(format!("the toolchain has no '{}'; set MEMOPT_LLD to lld {LLVM_VERSION}", lld.display()).into());
    }
    Ok(lld)
}
