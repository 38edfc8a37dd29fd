//! `memopt-check`: runs LLVM IR in an interpreter, and compares two versions of a function.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use memopt::check::{Corpus, FaultKind, Options, Program, Report, Scope, Subject, refines};
use memopt::cli::Allocator;
use memopt::ir::{Function, Module};
use memopt::validation::{Comparison, compare_modules};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator("memopt-check");

const DIFFERS: u8 = 1;
const BAD_INPUT: u8 = 2;
const NOT_CHECKED: u8 = 3;
/// The statuses of `run` for a program that did not get to choose its own.
const UNDEFINED: u8 = 125;
const NOT_RUN: u8 = 126;

/// Runs LLVM 22 IR by the rules of the Language Reference.
#[derive(Parser)]
#[command(name = "memopt-check", version)]
struct Flags {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run main, and pass on its output and status. The status is 125 after undefined behaviour, and 126 if the program
    /// needs what the interpreter lacks or runs out of steps
    Run {
        /// Stop after so many instructions
        #[arg(long, value_name = "N")]
        steps: Option<u64>,
        /// The module, as text or bitcode, or - for standard input
        file: PathBuf,
        /// The program's arguments
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
    /// Look for an input on which a function of AFTER does what its namesake in BEFORE cannot; with one file, compare
    /// @src with @tgt. The status is 0 if none is found, 1 if one is, 2 for bad input, and 3 if nothing could be compared
    Refines {
        /// The original, or - for standard input
        before: PathBuf,
        /// What an optimizer has made of it
        after: Option<PathBuf>,
        /// Compare only this function
        #[arg(long, value_name = "NAME", requires = "after")]
        function: Option<String>,
        /// Assume no optimization across functions: compare internal functions too, with any values in internal globals
        #[arg(long)]
        any_caller: bool,
        /// How many inputs to run for each function, at least
        #[arg(long, value_name = "N", default_value_t = 2000)]
        inputs: u32,
        /// The seed of the inputs
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
    },
}

fn main() -> ExitCode {
    let result = match Flags::parse().command {
        Command::Run { steps, file, args } => read(&file).and_then(|module| run(&module, &file, &args, steps)),
        Command::Refines { before, after, function, any_caller, inputs, seed } => {
            let mut options = Options::default();
            (options.min_inputs, options.seed, options.total_steps) = (inputs, seed, 2000 * u64::from(inputs.max(1)));
            options.scope = if any_caller || after.is_none() { Scope::Function } else { Scope::Module };
            match after {
                Some(after) => read(&before)
                    .and_then(|before| compare_files(&before, &read(&after)?, function.as_deref(), &options)),
                None => read(&before).and_then(|module| compare_within(&module, &options)),
            }
        }
    };
    ExitCode::from(result.unwrap_or_else(|message| {
        eprintln!("memopt-check: {message}");
        BAD_INPUT
    }))
}

fn read(path: &Path) -> Result<Module, String> {
    let mut source = Vec::new();
    let result = if path == Path::new("-") {
        std::io::stdin().read_to_end(&mut source)
    } else {
        std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut source))
    };
    result.map_err(|cause| format!("error: cannot read '{}': {cause}", path.display()))?;
    memopt::read(&source).map_err(|error| match error {
        memopt::Error::Parse(mistake) => {
            format!("{}:{}:{}: error: {}", path.display(), mistake.line, mistake.column, mistake.message)
        }
        other => format!("{}: error: {other}", path.display()),
    })
}

fn run(module: &Module, file: &Path, args: &[String], steps: Option<u64>) -> Result<u8, String> {
    module.function("main").ok_or(format!("error: '{}' does not define @main", file.display()))?;
    let args: Vec<&[u8]> =
        [file.as_os_str().as_encoded_bytes()].into_iter().chain(args.iter().map(String::as_bytes)).collect();
    let mut output = std::io::stdout().lock();
    let result = memopt::check::run(&Program::new(module), &args, steps.unwrap_or(u64::MAX), &mut output, None);
    _ = output.flush();
    Ok(result.unwrap_or_else(|fault| {
        eprintln!("memopt-check: {fault}");
        if fault.kind == FaultKind::Undefined { UNDEFINED } else { NOT_RUN }
    }))
}

/// Prints a line for one function, and gives its status.
fn tell(name: &str, report: &Report) -> u8 {
    let Report { inputs, compared, reached, wanted, .. } = report;
    let (status, verdict) = match (&report.counterexample, &report.obstacle) {
        (Some(counterexample), _) => (DIFFERS, format!("differs: {counterexample}")),
        (_, Some(reason)) => (NOT_CHECKED, format!("could not be checked, because {reason}")),
        _ if *compared == 0 => (0, format!("no difference found, but the source is undefined on all {inputs} inputs")),
        _ => (
            0,
            format!(
                "no difference found on {inputs} inputs, of which {compared} were compared; {reached} of {wanted} blocks reached"
            ),
        ),
    };
    _ = writeln!(std::io::stdout(), "@{name}: {verdict}");
    status
}

/// A difference outweighs a function that could not be checked.
fn worst(statuses: &[u8]) -> u8 {
    [DIFFERS, NOT_CHECKED].into_iter().find(|status| statuses.contains(status)).unwrap_or(0)
}

/// Compares each `@srcSUFFIX` with its `@tgtSUFFIX`.
fn compare_within(module: &Module, options: &Options) -> Result<u8, String> {
    let (program, mut statuses) = (Program::new(module), Vec::new());
    for source in &module.functions {
        let name = module.ctx.global_name(source.global());
        if let Some(target) = name.strip_prefix("src").and_then(|suffix| module.function(&format!("tgt{suffix}"))) {
            let [source, target] = [source, target].map(|func| Subject { program: &program, func });
            statuses.push(tell(&name, &refines(source, target, options, &mut Corpus::default())));
        }
    }
    if statuses.is_empty() {
        Err("error: one file has to define both @src and @tgt".into())
    } else {
        Ok(worst(&statuses))
    }
}

fn compare_files(before: &Module, after: &Module, only: Option<&str>, options: &Options) -> Result<u8, String> {
    if let Some(name) = only.filter(|name| before.function(name).is_none()) {
        return Err(format!("error: the first file does not define @{name}"));
    }
    let is_chosen = |func: &Function| only.is_none_or(|name| before.ctx.global_name(func.global()) == name);
    let options = |func: &Function| {
        let mut options = options.clone();
        // A whole program has one input, and may need many steps.
        if before.ctx.global_name(func.global()) == "main" {
            options.steps_per_run *= 50;
        }
        options
    };
    let mut statuses = Vec::new();
    for (name, comparison) in compare_modules(before, after, is_chosen, options) {
        let note = match comparison {
            Comparison::Checked(report) => {
                statuses.push(tell(&name, &report));
                continue;
            }
            Comparison::Missing => {
                statuses.push(NOT_CHECKED);
                "could not be checked, because the second file does not define it"
            }
            Comparison::ThroughCallers => "is internal, so it is checked through its callers; see --any-caller",
            _ => "has been dropped, as its linkage allows",
        };
        _ = writeln!(std::io::stdout(), "@{name}: {note}");
    }
    Ok(if statuses.is_empty() && !before.functions.is_empty() { NOT_CHECKED } else { worst(&statuses) })
}
