//! The folder that stands for a whole build: `-count-runs` fills it, and `opt FOLDER` explains it.
//!
//! | file | holds |
//! | --- | --- |
//! | `NAME.ll`, `NAME.bc` | one module, before our passes |
//! | `NAME.args` | the arguments that `opt` had for it, as a JSON array |
//! | `NAME.counts` | what the programs that hold it have counted |
//!
//! The passes are deterministic, so running them again gives the very blocks that were counted.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use memopt_ir::{Module, bitcode};
use memopt_passes::Outcome;
use memopt_passes::ranking::{Profile, Watches, add_counters};
use rayon::prelude::*;

use super::{Prologue, Run, Survey};
use crate::Optimizer;
use crate::cli::collisions::Roles;
use crate::cli::flags::Flags;
use crate::cli::report::{Stopwatch, printable, say};
use crate::cli::{Failure, adjust, checks, configure, error, input, write};

const MODULE_SUFFIXES: [&str; 3] = ["ll", "bc", "tac"];

fn cannot(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Failure + use<> {
    let what = format!("cannot {action} '{}'", path.display());
    move |cause| error(format!("{what}: {cause}"))
}

/// Adds the counters to the optimized `module`, and keeps its `source` under the name that `-count-runs` gives.
pub(in crate::cli) fn count_runs(
    flags: &Flags,
    name: &Path,
    source: &[u8],
    (module, outcome): (&mut Module, &Outcome),
    roles: &mut Roles,
) -> Result<(), Failure> {
    let name = std::path::absolute(name).map_err(cannot("find", name))?;
    let is_tac = flags.input.extension().is_some_and(|it| it.eq_ignore_ascii_case("tac"));
    let suffix = if bitcode::is_bitcode(source) {
        "bc"
    } else if is_tac {
        "tac"
    } else {
        "ll"
    };
    let [kept, args, counts] = [suffix, "args", "counts"].map(|suffix| name.with_added_extension(suffix));
    name.parent().map_or(Ok(()), |folder| fs::create_dir_all(folder).map_err(cannot("make", folder)))?;
    [&kept, &args, &counts].into_iter().try_for_each(|path| roles.claim("-count-runs", path))?;
    let watch = |view: &memopt_memssa::View, findings: Vec<_>| (view.func.global(), Watches::new(view, &findings));
    let watches = memopt_passes::explain(module, outcome, |_| true, watch).into_iter().collect();
    let path = counts.to_str().ok_or_else(|| error("the path of -count-runs is not UTF-8"))?;
    add_counters(module, &watches, path).map_err(|cause| error(format!("cannot add counters: {cause}")))?;
    let words: Vec<_> = flags.words.iter().map(|word| word.to_string_lossy()).collect();
    write(&kept, |out| out.write_all(source))?;
    write(&args, |out| Ok(serde_json::to_writer(out, &words)?))?;
    _ = fs::remove_file(counts);
    Ok(())
}

/// Explains every module in the folder that is the input. If any has been counted, those that never ran are left out.
pub(in crate::cli) fn explain(flags: &Flags, optimizer: &Optimizer) -> Result<(), Failure> {
    let folder = &flags.input;
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(cannot("read", folder))?;
    // `MEMOPT_SAVE_IR` keeps each file twice.
    let is_module =
        |path: &PathBuf| MODULE_SUFFIXES.iter().any(|suffix| path.extension().is_some_and(|it| it == *suffix));
    paths.retain(|path| is_module(path) && !path.to_string_lossy().ends_with(".after.ll"));
    paths.sort();
    for path in &paths {
        Roles::of(&Flags { input: path.clone(), disable_output: true, ..flags.clone() })?;
    }
    let has = |path: &PathBuf, suffix| path.with_extension(suffix).exists();
    if paths.iter().any(|path| has(path, "counts")) {
        paths.retain(|path| has(path, "counts"));
    } else if paths.iter().any(|path| has(path, "args")) {
        say("opt: warning: there are no counts: no program with counters has run and exited normally\n");
    }
    let surveys: Vec<_> = paths.par_iter().with_max_len(1).map(|path| survey(flags, optimizer, path)).collect();
    let mut surveys = surveys.into_iter();
    let mut all = surveys.next().ok_or_else(|| error(format!("'{}' holds no module", folder.display())))??;
    surveys.try_for_each(|survey| survey.map(|survey| all.add(survey)))?;
    all.name = folder.display().to_string();
    all.publish(flags)
}

fn survey(flags: &Flags, optimizer: &Optimizer, path: &Path) -> Result<Survey, Failure> {
    let read = |suffix| {
        let path = path.with_extension(suffix);
        path.exists().then(|| fs::read(&path).map_err(cannot("read", &path))).transpose()
    };
    let refuse =
        |suffix, cause: String| error(format!("cannot use '{}': {cause}", path.with_extension(suffix).display()));
    let recorded = |args: Vec<u8>| {
        let words: Vec<String> = serde_json::from_slice(&args).map_err(|cause| refuse("args", cause.to_string()))?;
        Flags::from_args(&words.into_iter().map(OsString::from).collect::<Vec<_>>())
            .map_err(|it| refuse("args", it.to_string()))
    };
    let own = read("args")?.map_or_else(|| Ok(flags.clone()), recorded)?;
    let own = Flags {
        input: path.into(),
        report: flags.report.clone(),
        explain: Some(Vec::new()),
        validate: false,
        check_analyses: None,
        ..own
    };
    let (optimizer, pipeline) = configure(&own, optimizer.clone())?;
    let (name, source) = input::read(path)?;
    let (mut module, input) = input::parse(&own, name, source, true, &mut Stopwatch::start())?;
    adjust::apply(&own, &mut module);
    let prologue = Prologue::new(flags, &module);
    let outcome = checks::run_passes(&own, &optimizer, &mut module, &pipeline, None)?;
    let counts =
        read("counts")?.map(|bytes| Profile::read(&module, &bytes).map_err(|it| refuse("counts", it))).transpose()?;
    let input = &input.expect("an explanation keeps its input");
    let run = Run { module: &mut module, input, outcome: &outcome, pipeline: pipeline.to_string(), counts };
    let mut survey = Survey::new(flags, prologue, run);
    // Each module has its own part of the text of `-explain`, unless there is nothing to say of it.
    if survey.totals.0.is_empty() && survey.warnings.is_empty() {
        survey.text.clear();
    } else if !survey.text.is_empty() {
        survey.text.insert_str(0, &format!("==== {}\n", printable(&survey.name)));
    }
    Ok(survey)
}
