//! The `opt` command, as a function. It is the only code that prints or chooses an exit status.

mod adjust;
mod allocator;
mod changes;
mod checks;
mod collisions;
mod exit;
mod explain;
mod flags;
mod graphs;
mod input;
mod observer;
mod output;
mod progress;
mod remarks;
mod report;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;

use memopt_ir::text;
use memopt_ir::{DataLayout, bitcode};
use memopt_passes::{Observer, Pipeline, RunOptions, all_passes, set_alias_chain};

pub use self::allocator::Allocator;
use self::collisions::Roles;
pub use self::exit::Cleanup;
use self::flags::Flags;
use self::observer::Tracer;
use self::progress::Meter;
use self::report::{Stopwatch, say};
use crate::Optimizer;
use crate::places::Sources;

/// The exit status for a fault of ours: `EX_SOFTWARE`. Anything that the user can mend gives 1.
const INTERNAL_ERROR: u8 = 70;
/// An input gets no more than one thread for each this many bytes: starting a thread must pay.
const BYTES_PER_THREAD: usize = 64 << 10;
/// The length of a text for which huge pages pay.
const HUGE_PAGE_BYTES: usize = 32 << 20;
/// A module's text is about this many times as long as its bitcode.
const TEXT_PER_BITCODE_BYTE: usize = 6;

/// The name in `-switch-off` of the one mechanism that belongs to an analysis and to no pass.
const INDEX_RANGES: &str = "index-ranges";

/// Why a run stopped.
enum Failure {
    /// Bad flags, bad input or a failed write. The text is complete, with its newline.
    User(String),
    /// A bug.
    Internal(String),
}

fn error(message: impl std::fmt::Display) -> Failure {
    Failure::User(format!("opt: error: {message}\n"))
}

/// Runs `opt` with these arguments, of which the first is the command's name.
///
/// This is meant to be all that a process does: it replaces the panic hook, and leaves the module to the operating
/// system instead of freeing it.
pub fn main(args: impl IntoIterator<Item = OsString>) -> ExitCode {
    main_with(&Optimizer::new(), args)
}

/// Like [`main`], with the passes, alias analyses, runtime functions and budgets of `optimizer`.
pub fn main_with(optimizer: &Optimizer, args: impl IntoIterator<Item = OsString>) -> ExitCode {
    static PANIC_PLACE: OnceLock<String> = OnceLock::new();
    let stopwatch = Stopwatch::start();
    let args: Vec<OsString> = args.into_iter().collect();
    let flags = match Flags::from_args(&args) {
        Ok(flags) => flags,
        Err(message) => {
            _ = message.print();
            return ExitCode::from(u8::from(message.use_stderr()));
        }
    };
    // A panic is reported once, below, together with the pass and the function that it happened in.
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        PANIC_PLACE.get_or_init(|| info.location().map(|place| format!(" (at {place})")).unwrap_or_default());
        if std::env::var_os("RUST_BACKTRACE").is_some() {
            usual_hook(info);
        }
    }));
    let result =
        panic::catch_unwind(AssertUnwindSafe(|| run(&flags, optimizer.clone(), stopwatch))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Failure::Internal(format!("internal error: {}", text.unwrap_or("a panic"))))
        });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::User(message)) => {
            say(message);
            ExitCode::FAILURE
        }
        Err(Failure::Internal(message)) => {
            say(bug_report(&message, PANIC_PLACE.get().map_or("", String::as_str), &args));
            ExitCode::from(INTERNAL_ERROR)
        }
    }
}

/// `word` as a shell would have to be given it.
fn quote(word: &std::ffi::OsStr) -> String {
    let word = word.to_string_lossy();
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=,./+:".contains(c));
    if is_plain { word.into_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn bug_report(message: &str, place: &str, args: &[OsString]) -> String {
    format!(
        "opt: {message}{place}\n\
         This is a bug in memopt {}, and no output file was changed. To reproduce it on one thread, with each run of a \
         pass listed:\n  {} -j1 -verify-each -verify-memoryssa -opt-bisect-limit=-1\n",
        env!("CARGO_PKG_VERSION"),
        args.iter().map(|arg| quote(arg)).collect::<Vec<_>>().join(" "),
    )
}

/// The optimizer and the pipeline that `flags` ask for.
fn configure(flags: &Flags, mut optimizer: Optimizer) -> Result<(Optimizer, Pipeline), Failure> {
    let level = flags.level.as_ref().map(|level| format!("default<O{level}>"));
    let mut pipeline =
        optimizer.pipeline(flags.passes.as_ref().or(level.as_ref()).map_or("", String::as_str)).map_err(error)?;
    flags
        .switch_off
        .iter()
        .filter(|name| *name != INDEX_RANGES)
        .try_for_each(|name| pipeline.switch_off(name))
        .map_err(error)?;
    optimizer.options = run_options(flags, &optimizer)?;
    Ok((optimizer, pipeline))
}

/// A pool with the threads that are asked for, or else with one for each core but no more than are `useful`.
fn start_threads(flags: &Flags, useful: usize) -> Result<rayon::ThreadPool, Failure> {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads =
        flags.threads.map_or_else(|| if useful == 1 { 1 } else { useful.min(cores()) }, |asked| asked.get().min(256));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build();
    pool.map_err(|cause| error(format!("cannot start {threads} threads: {cause}; try -j1")))
}

fn run(flags: &Flags, optimizer: Optimizer, mut stopwatch: Stopwatch) -> Result<(), Failure> {
    if flags.explains() && flags.input.is_dir() {
        return start_threads(flags, usize::MAX)?.install(|| explain::build::explain(flags, &optimizer));
    }
    let (mut optimizer, pipeline) = configure(flags, optimizer)?;
    if flags.dot_cfg_mssa.is_some() && !pipeline.to_string().contains("print<memoryssa>") {
        return Err(error("-dot-cfg-mssa needs the pass print<memoryssa>"));
    }
    if flags.print_passes || flags.print_pipeline_passes {
        let hosts: String = optimizer.passes.iter().map(|pass| format!("Added pass: {}\n", pass.name())).collect();
        let text = if flags.print_passes { report::pass_list() + &hosts } else { format!("{pipeline}\n") };
        return write(Path::new("-"), |out| out.write_all(text.as_bytes()));
    }
    if flags.emit_bc && !flags.disable_output && flags.output == Path::new("-") && io::stdout().is_terminal() {
        return Err(error("bitcode is not written to a terminal: name a file with -o, or drop -emit-bc"));
    }
    let mut roles = Roles::of(flags)?;
    // The line would get in the way of someone who is typing the input.
    let is_typed = flags.input == Path::new("-") && io::stdin().is_terminal();
    let meter = if is_typed { Meter::default() } else { Meter::start() };
    optimizer.options.progress = meter.passes.clone();
    meter.enter("reading");
    let (name, source) = input::read(&flags.input)?;
    stopwatch.lap("reading");

    let density = if bitcode::is_bitcode(&source) { TEXT_PER_BITCODE_BYTE } else { 1 };
    if source.len() * density > HUGE_PAGE_BYTES {
        Allocator::allow_huge_pages(true);
    }
    let counted = flags.count_runs.as_deref().map(|name| (name, source.to_vec()));
    start_threads(flags, 1 + source.len() * density / BYTES_PER_THREAD)?.install(|| {
        meter.enter("parsing");
        // Every pass and every report relies on valid IR. Only printing does not.
        let is_verified =
            !flags.disable_verify || !pipeline.is_empty() || flags.needs_remarks() || flags.writes_bitcode();
        let (mut module, input) = input::parse(flags, name, source, is_verified, &mut stopwatch)?;
        adjust::apply(flags, &mut module);
        let prologue = flags.explains().then(|| explain::Prologue::new(flags, &module));
        let mut tracer = Tracer::new(flags, &module);
        meter.enter("optimizing");
        let observer = tracer.as_mut().map(|tracer| tracer as &mut dyn Observer);
        let outcome = checks::run_passes(flags, &optimizer, &mut module, &pipeline, observer)?;
        say(&outcome.printed);
        graphs::write_all(flags, &module.ctx, &outcome.graphs, &mut roles)?;
        stopwatch.lap("passes");
        if let Some(folder) = &flags.points_to_facts {
            write_relations(folder, &module, &optimizer, &mut roles)?;
        }
        if let Some(input) = &input {
            meter.enter("explaining");
            remarks::run(flags, &Sources::new(&module, input), &outcome)?;
            if let Some(prologue) = prologue {
                let run = explain::Run {
                    module: &mut module,
                    input,
                    outcome: &outcome,
                    pipeline: pipeline.to_string(),
                    counts: None,
                };
                explain::Survey::new(flags, prologue, run).publish(flags)?;
            }
            if let Some((name, source)) = &counted {
                explain::build::count_runs(flags, name, source, (&mut module, &outcome), &mut roles)?;
            }
            stopwatch.lap("remarks and explanations");
        }
        if !flags.disable_output {
            meter.enter("writing");
            write(&flags.output, |out| {
                if flags.writes_bitcode() {
                    bitcode::write_module(&module, out)
                } else {
                    text::print_module(&module, out)
                }
            })?;
            stopwatch.lap("printing and writing");
        }
        if flags.stats || flags.stats_all {
            say(report::statistics(flags, &outcome));
        }
        if flags.time_passes {
            say(stopwatch.report(&outcome));
        }
        std::mem::forget(module);
        Ok(())
    })
}

/// Writes one file for each relation of `-points-to-facts`.
fn write_relations(
    folder: &Path,
    module: &memopt_ir::Module,
    optimizer: &Optimizer,
    roles: &mut Roles,
) -> Result<(), Failure> {
    std::fs::create_dir_all(folder).map_err(|cause| error(format!("cannot make '{}': {cause}", folder.display())))?;
    let facts = memopt_memssa::ModuleFacts::new(module, optimizer.options.analysis.clone());
    for (name, rows) in memopt_memssa::points_to_relations(module, &facts) {
        let path = folder.join(format!("{name}.facts"));
        roles.claim("points-to-facts", &path)?;
        write(&path, |out| out.write_all(rows.as_bytes()))?;
    }
    Ok(())
}

/// Checks the flags that can be wrong, before any input is read.
fn run_options(flags: &Flags, optimizer: &Optimizer) -> Result<RunOptions, Failure> {
    if let Some(layout) = &flags.data_layout {
        DataLayout::parse(layout).map_err(error)?;
    }
    let is_pass = |name: &&String| {
        all_passes().iter().any(|pass| pass.name == *name) || optimizer.passes.iter().any(|pass| pass.name() == *name)
    };
    if let Some(name) = flags.print_before.iter().chain(&flags.print_after).find(|name| !is_pass(name)) {
        return Err(name
            .parse::<Pipeline>()
            .map_or_else(error, |_| error(format!("'{name}' is not the name of one pass"))));
    }
    let mut options = optimizer.options.clone();
    if let Some(chain) = &flags.aa_pipeline {
        set_alias_chain(&mut options.analysis, chain).map_err(error)?;
    }
    options.analysis.walk_budget = flags.memssa_check_limit.unwrap_or(options.analysis.walk_budget);
    options.analysis.uses_index_ranges &= !flags.switch_off.iter().any(|name| name == INDEX_RANGES);
    options.analysis.points_to_budget = flags.points_to_budget.unwrap_or(options.analysis.points_to_budget);
    options.analysis.points_to_context = flags.points_to_context.unwrap_or(options.analysis.points_to_context);
    options.analysis.points_to_propagation =
        flags.points_to_propagation.unwrap_or(options.analysis.points_to_propagation);
    options.analysis.is_heap_watched |= flags.heap_is_watched;
    options.verify_dominators = flags.verify_dom_info;
    options.printed_answers = flags.printed_answers();
    options.evaluate_alias_metadata = flags.evaluate_aa_metadata;
    options.verify_each = flags.verify_each;
    options.verify_memory_ssa = flags.verify_memoryssa;
    options.time_passes = flags.time_passes;
    options.remarks = flags.needs_remarks();
    options.lists_removals = flags.report.is_some();
    options.may_renumber = optimizer.passes.is_empty();
    options.draw_memory_ssa = flags.dot_cfg_mssa.is_some();
    options.print_alias_answers = flags.print_all_alias_modref_info;
    Ok(options)
}

fn write(path: &Path, print: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<(), Failure> {
    let write = || output::write(path, print);
    // Whatever reads standard output may be the terminal, or write to it.
    match if path == Path::new("-") { progress::suspend(write) } else { write() } {
        // The reader has all that it wants, as `head` does.
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.map_err(|cause| error(format!("cannot write '{}': {cause}", path.display()))),
    }
}
