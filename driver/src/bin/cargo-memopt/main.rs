//! `cargo memopt`: cargo, with memopt between rustc's optimizer and its code generator.
//!
//! Stable rustc has no place for a pass of ours, but it can write each codegen unit's optimized bitcode beside its object.
//! We optimize that bitcode, generate code from it with the toolchain's own `rust-lld`, and put the result in the object's
//! place. This one program plays three parts:
//!
//! | part | called by | does |
//! | --- | --- | --- |
//! | [`front`] | the user | checks the toolchain, and runs cargo |
//! | [`wrapper`] | cargo, in place of rustc | has rustc write bitcode, and replaces the objects in the archives that it makes |
//! | [`linker`] | rustc, in place of the linker | replaces the objects that are about to be linked |

mod explain;
mod front;
mod linker;
mod units;
mod wrapper;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

use memopt::cli::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator("cargo memopt");

const NAME: &str = "cargo-memopt";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() -> ExitCode {
    let mut args = env::args_os();
    let (name, args) = (args.next().unwrap_or_default(), args.collect::<Vec<OsString>>());
    let is_own_name = Path::new(&name).file_stem().is_some_and(|stem| stem == NAME);
    let is_compiler =
        |first: &OsString| first != "memopt" && env::var_os(wrapper::LLD).is_some() && !front::is_command(first);
    let result = match (env::var(linker::JOB), args.split_first()) {
        (_, Some((first, args))) if first == units::AS_OPT => {
            return memopt::cli::main(["opt".into()].into_iter().chain(args.iter().cloned()));
        }
        (Ok(job), _) if !is_own_name => linker::run(&job, &args),
        (_, Some((rustc, args))) if is_compiler(rustc) => wrapper::run(rustc, args),
        (_, Some((first, args))) if first == "memopt" => front::run(args),
        _ => front::run(&args),
    };
    result.unwrap_or_else(|cause| {
        eprintln!("error: cargo memopt: {cause}");
        ExitCode::FAILURE
    })
}

/// Runs a command whose output is the user's, and gives its status.
fn pass_on(command: &mut Command) -> Result<ExitCode> {
    let status =
        command.status().map_err(|cause| format!("cannot run '{}': {cause}", command.get_program().display()))?;
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

/// What a command that has to succeed prints.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output();
    let program = command.get_program().display();
    let output = output.map_err(|cause| format!("cannot run '{program}': {cause}"))?;
    if !output.status.success() {
        return Err(format!("'{program}' failed: {}", String::from_utf8_lossy(&output.stderr).trim_end()).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// An environment variable that is set and not empty.
fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The pipeline to run on each unit.
fn passes() -> String {
    setting("MEMOPT_PASSES").unwrap_or("memory<O2>".into())
}
