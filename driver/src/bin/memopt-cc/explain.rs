//! `memopt-cc --explain=WORKLOAD`: builds with counters, runs the workload, and explains what ran most.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::settings::{COUNT_FOLDER, Settings};
use crate::{AS_OPT, Failure, Runner, cannot, say};

const FLAG: &str = "--explain=";
/// It lasts, so that a second run needs to compile only what has changed.
const USUAL_FOLDER: &str = ".memopt-counts";

/// Takes the workload out of `args`.
pub fn workload(args: &mut Vec<OsString>) -> Option<String> {
    let is_flag = |arg: &mut OsString| arg.to_str().is_some_and(|arg| arg.starts_with(FLAG));
    args.extract_if(.., is_flag).last().map(|flag| flag.to_string_lossy()[FLAG.len()..].into())
}

/// `args` may be a command that compiles. The workload is a shell command, and may also build with `memopt-cc`.
pub fn run(workload: &str, mut settings: Settings, args: Vec<OsString>) -> Result<(), Failure> {
    let folder = settings.count_folder.take().unwrap_or(USUAL_FOLDER.into());
    let folder = std::path::absolute(&folder).map_err(cannot("find", &folder))?;
    let views = std::mem::take(&mut settings.given_flags);
    files(&folder, "counts").try_for_each(fs::remove_file).map_err(cannot("write in", &folder))?;
    if args.iter().any(|arg| arg != crate::AS_CXX) {
        crate::wrap(&Settings { count_folder: Some(folder.clone()), ..settings }, args)?;
    }
    let runner = Runner { is_verbose: false };
    match runner.run(Command::new("sh").arg("-c").arg(workload).env(COUNT_FOLDER, &folder)) {
        Err(Failure::Job(status)) => say(format!("memopt-cc: warning: the workload has exited with {status}\n")),
        other => other?,
    }
    if files(&folder, "counts").next().is_none() {
        let cause = "no program with counters has run and exited normally; if the build was up to date, clean it first";
        return Err(Failure::Ours(cause.into()));
    }
    let wrapper = env::current_exe().map_err(cannot("find", Path::new("memopt-cc")))?;
    runner.run(Command::new(wrapper).args([AS_OPT, "-explain-top"]).args(views).arg(&folder))?;
    say("\nWhat has been built counts as it runs, which is slow. Build it again before you time or ship it.\n");
    Ok(())
}

fn files(folder: &Path, suffix: &str) -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(move |path| path.extension() == Some(OsStr::new(suffix)))
}
