//! `cargo memopt explain`: builds the workspace, and says why its accesses stay.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use crate::units::{AS_OPT, Crate};
use crate::{Result, pass_on, passes, setting};

/// The variable that has the wrapper keep the bitcode of the packages that cargo was asked to build.
pub const KEEP: &str = "CARGO_MEMOPT_KEEP";
/// The start of a line that names a kept unit. Cargo repeats what a compiler has said while its crate stays fresh.
const MARK: &str = "memopt keeps: ";

pub fn keep_bitcode(compiled: &Crate) -> Result<()> {
    if setting(KEEP).is_none() || setting("CARGO_PRIMARY_PACKAGE").is_none() {
        return Ok(());
    }
    let folder = compiled.folder.join("memopt");
    fs::create_dir_all(&folder)?;
    let mut units = compiled.files("bc")?;
    // Beside the files of its units, the crate's own is a copy.
    if units.len() > 1 {
        units.retain(|unit| unit.file_stem().is_some_and(|stem| *stem != *compiled.stem));
    }
    for (number, unit) in units.iter().enumerate() {
        let kept = folder.join(format!("{}.{number}.bc", compiled.stem));
        fs::copy(unit, &kept)?;
        eprintln!("{MARK}{}", kept.display());
    }
    Ok(())
}

pub fn run(mut cargo: Command, args: &[OsString]) -> Result<ExitCode> {
    let (for_cargo, for_opt) = args.split_at(args.iter().position(|arg| arg == "--").unwrap_or(args.len()));
    let names_profile = for_cargo
        .iter()
        .any(|arg| arg == "-r" || arg == "--release" || arg.as_encoded_bytes().starts_with(b"--profile"));
    cargo.arg("build").args(for_cargo).args((!names_profile).then_some("--release"));
    cargo.env(KEEP, "1").env("CARGO_PROFILE_RELEASE_DEBUG", "true").stderr(Stdio::piped());
    if io::stderr().is_terminal() && setting("CARGO_TERM_COLOR").is_none() {
        cargo.env("CARGO_TERM_COLOR", "always");
    }
    let (mut build, mut units) = (cargo.spawn()?, Vec::new());
    for line in build.stderr.take().into_iter().flat_map(|said| BufReader::new(said).lines()) {
        let line = line?;
        match line.strip_prefix(MARK) {
            Some(unit) => units.push(unit.to_owned()),
            None => eprintln!("{line}"),
        }
    }
    if !build.wait()?.success() {
        return Ok(ExitCode::FAILURE);
    }
    if units.is_empty() {
        return Err("the build has generated no optimized code for the workspace's crates".into());
    }
    units.sort();
    for unit in units {
        let mut opt = Command::new(env::current_exe()?);
        opt.args([AS_OPT, &format!("-passes={}", passes()), "-explain", "-disable-output", &unit]);
        if pass_on(opt.args(for_opt.iter().skip(1)))? != ExitCode::SUCCESS {
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}
