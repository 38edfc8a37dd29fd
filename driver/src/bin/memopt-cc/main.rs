//! `memopt-cc`: clang, with memopt between its optimizer and its code generator, or in its optimizer's place.
//!
//! The wrapper never interprets the command line. It asks clang, with `-###`, which jobs it would run, and runs them
//! itself with each compile cut in three. A command that compiles nothing goes to clang as it is.

mod jobs;

use std::env;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use memopt::Pipeline;
use memopt::cli::{Allocator, Cleanup};
use memopt::ir::text::{self, ParseOptions};

use self::jobs::{Compile, Plan};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator("memopt-cc");

enum Failure {
    /// A job ended with this status, and has said why.
    Job(u8),
    Ours(String),
}

fn main() -> ExitCode {
    let mut args = env::args_os();
    let is_cxx = args.next().is_some_and(|name| name.as_encoded_bytes().ends_with(b"++"));
    let args: Vec<OsString> = is_cxx.then(|| "--driver-mode=g++".into()).into_iter().chain(args).collect();
    match wrap(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Job(status)) => status.into(),
        Err(Failure::Ours(message)) => {
            _ = writeln!(io::stderr(), "memopt-cc: error: {message}");
            ExitCode::FAILURE
        }
    }
}

fn wrap(args: &[OsString]) -> Result<(), Failure> {
    let replaces = match setting("MEMOPT_MODE") {
        Some(mode) if mode == "replace" => true,
        Some(mode) if mode != "after" => {
            return Err(Failure::Ours(format!("MEMOPT_MODE: expected 'after' or 'replace', not '{}'", mode.display())));
        }
        _ => false,
    };
    let chosen = setting("MEMOPT_PASSES").map(|text| text.to_string_lossy().parse::<Pipeline>());
    let chosen = chosen.transpose().map_err(|cause| Failure::Ours(format!("MEMOPT_PASSES: {cause}")))?;
    // Clang names its intermediate files in here too, so they go when this does.
    let scratch = Cleanup::guard(|| tempfile::Builder::new().prefix("memopt-cc-").tempdir(), |folder| folder.path());
    let (_cleanup, scratch) =
        scratch.map_err(|cause| Failure::Ours(format!("cannot make a temporary folder: {cause}")))?;
    let (clang, plan) = ask_clang(args, scratch.path())?;
    let compiles: Vec<Option<Compile>> = plan.jobs.iter().map(|job| Compile::recognize(job)).collect();
    if compiles.iter().all(Option::is_none) || args.iter().any(|arg| arg == "-###") {
        return run(Command::new(clang).args(args));
    }
    _ = io::stderr().write_all(if args.iter().any(|arg| arg == "-v") { &plan.transcript } else { &plan.warnings });
    for (job, compile) in plan.jobs.iter().zip(compiles) {
        let Some(compile) = compile else {
            run(Command::new(&job[0]).args(&job[1..]))?;
            continue;
        };
        let [before, after] = ["before.ll", "after.ll"].map(|name| scratch.path().join(name));
        let usual = run_front_end(&compile, &before, replaces)?;
        let pipeline = chosen.clone().unwrap_or_else(|| usual.parse().expect("each level has a pipeline"));
        let optimized = memopt::on_this_thread(|| optimize(&compile, &before, &pipeline, &after));
        save(&compile, &before, "before.ll")?;
        optimized.map_err(|cause| Failure::Ours(format!("{}: {cause}", compile.source().display())))?;
        save(&compile, &after, "after.ll")?;
        run(&mut compile.back_end(&after))?;
    }
    Ok(())
}

/// Has clang write its IR to `ir`, and gives the pipeline that suits it. After clang's own optimizer, only the memory
/// passes have anything to add.
fn run_front_end(compile: &Compile, ir: &Path, replaces: bool) -> Result<String, Failure> {
    let Some(level) = compile.replaceable_level().filter(|_| replaces) else {
        run(&mut compile.front_end(ir))?;
        return Ok("memory<O2>".into());
    };
    run(compile.front_end(ir).arg("-disable-llvm-passes"))?;
    // Only LLVM's passes can split a coroutine. The first run has already given the warnings.
    const COROUTINE: &[u8] = b"@llvm.coro.";
    if fs::read(ir).is_ok_and(|text| text.windows(COROUTINE.len()).any(|word| word == COROUTINE)) {
        run(compile.front_end(ir).arg("-w"))?;
        return Ok("memory<O2>".into());
    }
    Ok(format!("default<{level}>"))
}

fn setting(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Finds clang, and has it plan the command. A command that it rejects has no jobs.
fn ask_clang(args: &[OsString], scratch: &Path) -> Result<(OsString, Plan), Failure> {
    let mut cause = String::new();
    for clang in setting("MEMOPT_CLANG").map_or_else(|| vec!["clang-22".into(), "clang".into()], |clang| vec![clang]) {
        match Command::new(&clang).arg("-###").args(args).env("TMPDIR", scratch).stdin(Stdio::null()).output() {
            Ok(answer) if answer.status.success() => return Ok((clang, Plan::parse(answer.stderr))),
            Ok(_) => return Ok((clang, Plan::default())),
            Err(error) => cause = format!("cannot run '{}': {error}", clang.display()),
        }
    }
    Err(Failure::Ours(format!("{cause}; install clang 22, or set MEMOPT_CLANG to its path")))
}

fn run(command: &mut Command) -> Result<(), Failure> {
    let status = command.status();
    let program = command.get_program().display();
    let status = status.map_err(|cause| Failure::Ours(format!("cannot run '{program}': {cause}")))?;
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(Failure::Job(u8::try_from(code).unwrap_or(1))),
        None => Err(Failure::Ours(format!("'{program}' ended with {status}"))),
    }
}

fn optimize(
    compile: &Compile,
    input: &Path,
    pipeline: &Pipeline,
    output: &Path,
) -> Result<(), Box<dyn std::error::Error>> {
    let mut module = text::parse(&fs::read(input)?, &ParseOptions::default())
        .map_err(|error| format!("cannot read clang's IR, which must be that of LLVM 22: {error}"))?;
    let mut optimizer = memopt::Optimizer::new();
    optimizer.options.analysis.is_heap_watched = compile.watches_heap();
    optimizer.run(&mut module, pipeline)?;
    Ok(text::print_module(&module, fs::File::create(output)?)?)
}

/// Copies one stage of a file's IR into the folder `MEMOPT_SAVE_IR`, if that is set.
fn save(compile: &Compile, stage: &Path, suffix: &str) -> Result<(), Failure> {
    let Some(folder) = setting("MEMOPT_SAVE_IR") else { return Ok(()) };
    let name = compile.source().file_name().unwrap_or_default();
    let copy = Path::new(&folder).join(name).with_added_extension(suffix);
    let copied = fs::create_dir_all(&folder).and_then(|()| fs::copy(stage, &copy));
    copied.map(drop).map_err(|cause| Failure::Ours(format!("cannot write '{}': {cause}", copy.display())))
}
