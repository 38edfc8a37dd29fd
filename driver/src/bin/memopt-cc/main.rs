//! `memopt-cc`: clang, with memopt between its optimizer and its code generator, or in its optimizer's place.
//!
//! The wrapper leaves the command line to clang. It asks, with `-###`, which jobs clang would run, and runs them itself
//! with each compile cut in three. A command that compiles nothing goes to clang as it is.

mod explain;
mod jobs;
mod plan;
mod reports;
mod settings;
mod steps;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Output, Stdio};
use std::{env, fs};

use memopt::cli::{Allocator, Cleanup};

use self::jobs::Compile;
use self::plan::{Plan, spell};
use self::settings::Settings;
use self::steps::Steps;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator("memopt-cc");

/// As the first argument, this makes the wrapper `opt`, as `-cc1` makes clang its own compiler.
const AS_OPT: &str = "-opt";
/// Cargo cannot install a program with `+` in its name, so this flag makes the link.
const INSTALL_CXX: &str = "--install-c++";
const AS_CXX: &str = "--driver-mode=g++";
const SCRATCH_PREFIX: &str = "memopt-cc-";

enum Failure {
    /// A job ended with this status, and has said why.
    Job(u8),
    Ours(String),
}

fn cannot(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Failure + use<> {
    let what = format!("cannot {action} '{}'", path.display());
    move |cause| Failure::Ours(format!("{what}: {cause}"))
}

fn say(text: impl AsRef<[u8]>) {
    _ = io::stderr().write_all(text.as_ref());
}

impl Failure {
    /// Gives the exit status.
    fn report(self) -> u8 {
        match self {
            Self::Job(status) => status,
            Self::Ours(message) => {
                say(format!("memopt-cc: error: {message}\n"));
                1
            }
        }
    }
}

fn main() -> ExitCode {
    let mut args: Vec<OsString> = env::args_os().collect();
    let is_cxx = args.drain(..args.len().min(1)).any(|name| name.as_encoded_bytes().ends_with(b"++"));
    let result = match args.first() {
        Some(first) if first == AS_OPT => {
            return memopt::cli::main(["opt".into()].into_iter().chain(args.split_off(1)));
        }
        Some(first) if first == INSTALL_CXX => install_cxx(),
        _ => compile(is_cxx.then(|| AS_CXX.into()).into_iter().chain(args).collect()),
    };
    result.map_or_else(Failure::report, |()| 0).into()
}

fn install_cxx() -> Result<(), Failure> {
    let wrapper = env::current_exe().map_err(cannot("find", Path::new("memopt-cc")))?;
    let link = wrapper.with_file_name(format!("memopt-c++{}", env::consts::EXE_SUFFIX));
    _ = fs::remove_file(&link);
    #[cfg(unix)]
    let made = std::os::unix::fs::symlink(wrapper.file_name().unwrap_or_default(), &link);
    #[cfg(not(unix))]
    let made = fs::hard_link(&wrapper, &link);
    made.map_err(cannot("make", &link))
}

fn is_scratch(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(SCRATCH_PREFIX.as_bytes()))
}

fn compile(mut args: Vec<OsString>) -> Result<(), Failure> {
    let settings = Settings::read(&mut args)?;
    match explain::workload(&mut args) {
        Some(workload) => explain::run(&workload, settings, args),
        None => wrap(&settings, args),
    }
}

fn wrap(settings: &Settings, mut args: Vec<OsString>) -> Result<(), Failure> {
    // An explanation needs lines, variables and types. A later flag of the user's own still wins.
    if settings.count_folder.is_some() {
        args.splice(..0, ["--start-no-unused-arguments", "-g", "--end-no-unused-arguments"].map(OsString::from));
    }
    let has = |flag: &str| args.iter().any(|arg| arg == flag);
    // Clang names its intermediate files in here too, so they go when this does.
    let scratch = Cleanup::guard(|| tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempdir(), |folder| folder.path());
    let (_cleanup, scratch) = scratch.map_err(cannot("make a folder in", &env::temp_dir()))?;
    let plan = Plan::ask(&args, scratch.path())?;
    let compiles: Vec<Option<Compile>> = plan.jobs.iter().map(|job| Compile::recognize(job)).collect();
    if compiles.iter().all(Option::is_none) || has("-fdriver-only") {
        Runner { is_verbose: false }.run(Command::new(&plan.clang).args(&args))?;
        if has("--version") {
            _ = io::stdout().write_all(settings.banner().as_bytes());
        } else if has("-v") && plan.jobs.is_empty() {
            say(settings.banner());
        }
        return Ok(());
    }
    let runner = Runner { is_verbose: has("-v") };
    say(if runner.is_verbose || has("-###") {
        [plan.preamble, settings.banner().into()].concat()
    } else {
        plan.warnings
    });
    let jobs = plan.jobs.iter().zip(&compiles);
    let jobs = jobs.map(|(job, compile)| (job, compile.as_ref().map(|it| Steps::new(it, settings, scratch.path()))));
    if has("-###") {
        let commands = jobs.flat_map(|(job, steps)| steps.map_or_else(|| vec![command_of(job)], |it| it.commands()));
        commands.for_each(|command| say(spell(&command)));
        return Ok(());
    }
    reports::write_database_entries(&plan.clang, &args)?;
    run_jobs(jobs, runner)
}

fn command_of(job: &[OsString]) -> Command {
    let mut command = Command::new(&job[0]);
    command.args(&job[1..]);
    command
}

/// As clang does, it goes on after a failure with the jobs that do not need the failed one's result.
fn run_jobs<'a>(
    jobs: impl Iterator<Item = (&'a Vec<OsString>, Option<Steps<'a>>)>,
    runner: Runner,
) -> Result<(), Failure> {
    let (mut missing, mut first_status) = (Vec::new(), None);
    for (job, steps) in jobs {
        let output = job.windows(2).rfind(|words| words[0] == "-o").map(|words| &words[1]);
        if job.iter().any(|arg| missing.contains(&arg) && Some(arg) != output) {
            missing.extend(output);
            continue;
        }
        let is_clangs = job.get(1).is_some_and(|mode| mode.as_encoded_bytes().starts_with(b"-cc1"));
        let result = steps.map_or_else(|| runner.run(&mut command_of(job)), |steps| steps.run(runner));
        let Err(failure) = result else { continue };
        if let (Failure::Job(status), false) = (&failure, is_clangs) {
            let tool = job[0].display();
            say(format!("memopt-cc: error: '{tool}' failed with exit code {status} (use -v to see invocation)\n"));
        }
        first_status = first_status.or(Some(failure.report()));
        // An object from an earlier build must not pass for this one's.
        output.filter(|path| *path != "-" && Path::new(path).is_file()).map(fs::remove_file);
        missing.extend(output);
    }
    first_status.map_or(Ok(()), |status| Err(Failure::Job(status)))
}

/// Runs commands, and under `-v` shows each first.
#[derive(Clone, Copy)]
struct Runner {
    is_verbose: bool,
}

impl Runner {
    fn run(self, command: &mut Command) -> Result<(), Failure> {
        let output = self.start(command.stdout(Stdio::inherit()).stderr(Stdio::inherit()))?;
        ending(output.status, &command.get_program().to_string_lossy())
    }

    /// Keeps what `command` writes to standard error.
    fn capture(self, command: &mut Command) -> Result<Output, Failure> {
        self.start(command.stderr(Stdio::piped()))
    }

    fn start(self, command: &mut Command) -> Result<Output, Failure> {
        if self.is_verbose {
            say(spell(command));
        }
        command
            .spawn()
            .and_then(|child| child.wait_with_output())
            .map_err(cannot("run", command.get_program().as_ref()))
    }
}

fn ending(status: ExitStatus, program: &str) -> Result<(), Failure> {
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(Failure::Job(u8::try_from(code).unwrap_or(1))),
        None => Err(Failure::Ours(format!("'{program}' ended with {status}"))),
    }
}
