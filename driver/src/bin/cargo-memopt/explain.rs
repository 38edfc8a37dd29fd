//! `cargo memopt explain`: builds the workspace with counters, runs it, and explains what ran most.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use serde_json::Value;

use crate::units::AS_OPT;
use crate::{Result, output_of, pass_on, setting};

/// The variable that names the folder for the counts, and so has the wrapper add counters.
pub const COUNT_FOLDER: &str = "CARGO_MEMOPT_COUNT";
/// The start of a line that names a counted unit. Cargo repeats what a compiler has said while its crate stays fresh.
const MARK: &str = "memopt counts: ";
const WORKLOADS: [&str; 4] = ["run", "test", "bench", "build"];

/// The name under which `opt` is to keep the unit of `object`, and the line that tells [`run`] of it.
pub fn counted_name(object: &Path) -> Option<(PathBuf, String)> {
    let name = Path::new(&setting(COUNT_FOLDER)?).join(object.file_stem()?);
    let line = format!("{MARK}{}\n", name.display());
    Some((name, line))
}

pub fn run(mut cargo: Command, args: &[OsString]) -> Result<ExitCode> {
    let (ours, for_program) = args.split_at(args.iter().position(|arg| arg == "--").unwrap_or(args.len()));
    let starts = |arg: &OsString, start: &str| arg.as_encoded_bytes().starts_with(start.as_bytes());
    let is_view =
        |arg: &&OsString| ["-explain", "--explain", "-report", "--report"].iter().any(|start| starts(arg, start));
    let (views, mut for_cargo): (Vec<_>, Vec<_>) = ours.iter().partition(is_view);
    let (target, has_program) = inspect(&cargo, &for_cargo)?;
    match for_cargo.first().filter(|word| WORKLOADS.iter().any(|workload| **word == workload)) {
        Some(_) => cargo.arg(for_cargo.remove(0)),
        None => cargo.arg(if has_program { "run" } else { "build" }),
    };
    let names_profile = for_cargo.iter().any(|arg| *arg == "-r" || *arg == "--release" || starts(arg, "--profile"));
    let is_bench = cargo.get_args().any(|word| word == "bench");
    cargo.args(for_cargo).args((!names_profile && !is_bench).then_some("--release")).args(for_program);

    let folder = target.join("memopt-counts");
    for entry in fs::read_dir(&folder).into_iter().flatten() {
        Some(entry?.path())
            .filter(|path| path.extension().is_some_and(|it| it == "counts"))
            .map(fs::remove_file)
            .transpose()?;
    }
    let units = run_workload(cargo.env(COUNT_FOLDER, &folder).env("CARGO_PROFILE_RELEASE_DEBUG", "true"))?;
    // The folder also holds the units of earlier builds.
    let current = folder.join("last");
    _ = fs::remove_dir_all(&current);
    fs::create_dir_all(&current)?;
    for file in units.iter().flat_map(|unit| ["bc", "args", "counts"].map(|suffix| unit.with_added_extension(suffix))) {
        if file.exists() {
            fs::hard_link(&file, current.join(file.file_name().unwrap_or_default()))?;
        }
    }
    pass_on(Command::new(env::current_exe()?).args([AS_OPT, "-explain-top"]).args(views).arg(current))
}

/// Cargo's target folder, and whether the packages that `args` choose have a program to run.
fn inspect(cargo: &Command, args: &[&OsString]) -> Result<(PathBuf, bool)> {
    let value_of = |flags: &[&str]| {
        let joined = |arg: &&OsString| {
            flags.iter().find_map(|flag| arg.to_str()?.strip_prefix(flag)?.strip_prefix('=')).map(String::from)
        };
        let apart = args.windows(2).find(|pair| flags.iter().any(|flag| pair[0] == flag));
        args.iter().find_map(joined).or(apart.map(|pair| pair[1].to_string_lossy().into_owned()))
    };
    let mut metadata = Command::new(cargo.get_program());
    metadata.args(["metadata", "--no-deps", "--format-version=1"]);
    metadata.args(value_of(&["--manifest-path"]).map(|path| format!("--manifest-path={path}")));
    let (about, chosen): (Value, _) =
        (serde_json::from_str(&output_of(&mut metadata)?)?, value_of(&["-p", "--package"]));
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let mut packages =
        list(&about["packages"]).into_iter().filter(|it| chosen.as_ref().is_none_or(|name| it["name"] == **name));
    let has_program = packages.any(|it| list(&it["targets"]).iter().any(|target| target["kind"][0] == "bin"));
    let target = about["target_directory"].as_str().ok_or("cargo has not named its target folder")?;
    Ok((target.into(), has_program || value_of(&["--example"]).is_some()))
}

/// Gives the names of the units that the build holds. A workload that fails has still been counted.
fn run_workload(cargo: &mut Command) -> Result<Vec<PathBuf>> {
    if io::stderr().is_terminal() && setting("CARGO_TERM_COLOR").is_none() {
        cargo.env("CARGO_TERM_COLOR", "always");
    }
    let (mut build, mut units) = (cargo.stderr(Stdio::piped()).spawn()?, Vec::new());
    for line in build.stderr.take().into_iter().flat_map(|said| BufReader::new(said).split(b'\n')) {
        let line = line?;
        match line.strip_prefix(MARK.as_bytes()) {
            Some(unit) => units.push(PathBuf::from(&*String::from_utf8_lossy(unit))),
            None => io::stderr().write_all(&[&line[..], b"\n"].concat())?,
        }
    }
    units.sort();
    units.dedup();
    let has_run = units.iter().any(|unit| unit.with_added_extension("counts").exists());
    match build.wait()?.success() {
        false if !has_run => Err("the workload has not run".into()),
        _ if units.is_empty() => Err("the build has generated no optimized code".into()),
        _ => Ok(units),
    }
}
