//! What rustc runs in place of the linker.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::units::Crate;
use crate::{Result, pass_on};

/// The variable in which the wrapper hands a [`Job`] through rustc.
pub const JOB: &str = "CARGO_MEMOPT_LINK";

#[derive(Serialize, Deserialize)]
struct Job {
    compiled: Crate,
    linker: String,
    log: PathBuf,
}

/// Where the linker's part leaves its warnings, since rustc shows nothing of a link that succeeds.
pub fn log(scratch: &Path) -> PathBuf {
    scratch.join("link.log")
}

/// Has `rustc` link through this program, under the real linker's name: rustc chooses its flags by that.
pub fn intercept(rustc: &mut Command, linker: &str, compiled: &Crate, scratch: &Path) -> Result<()> {
    let link = scratch.join(Path::new(linker).file_name().unwrap_or_default());
    #[cfg(unix)]
    std::os::unix::fs::symlink(env::current_exe()?, &link)?;
    #[cfg(not(unix))]
    fs::copy(env::current_exe()?, &link)?;
    let job = Job { compiled: compiled.clone(), linker: linker.into(), log: log(scratch) };
    rustc.env(JOB, serde_json::to_string(&job)?).arg(format!("-Clinker={}", link.display()));
    Ok(())
}

pub fn run(job: &str, args: &[OsString]) -> Result<ExitCode> {
    let Job { compiled, linker, log } = serde_json::from_str(job)?;
    // The folder is listed, since the arguments may be in a file. Rustc may try a link again with other flags.
    if !log.exists() {
        fs::write(log, compiled.regenerate(&compiled.files("o")?)?.1)?;
    }
    pass_on(Command::new(linker).args(args).env_remove(JOB))
}
