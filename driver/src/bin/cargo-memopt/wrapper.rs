//! What cargo runs in place of rustc.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use memopt::cli::Cleanup;

use crate::units::Crate;
use crate::{Result, explain, linker, output_of, pass_on, passes, setting};

/// The variable in which the front tells the other two parts which lld to use.
pub const LLD: &str = "CARGO_MEMOPT_LLD";

/// The flags of one run of rustc, each with its value. A codegen option is called by its own name.
struct Flags(Vec<(String, String)>);

impl Flags {
    fn new(args: &[OsString]) -> Self {
        let (mut flags, mut args) = (Vec::new(), args.iter().map(|arg| arg.to_string_lossy()).peekable());
        while let Some(arg) = args.next() {
            let option = match arg.strip_prefix("-C") {
                Some("") => args.next().unwrap_or_default().into_owned(),
                Some(option) => option.into(),
                None if arg.starts_with("--") && !arg.contains('=') => {
                    format!("{arg}={}", args.next_if(|next| !next.starts_with('-')).unwrap_or_default())
                }
                None => arg.into_owned(),
            };
            let (name, value) = option.split_once('=').unwrap_or((&option, ""));
            flags.push((name.to_owned(), value.to_owned()));
        }
        Self(flags)
    }

    fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter(move |flag| flag.0 == name).map(|flag| flag.1.as_str())
    }

    fn last(&self, name: &str) -> Option<&str> {
        self.values(name).next_back()
    }

    fn lists(&self, name: &str, word: &str) -> bool {
        self.values(name).any(|list| list.split(',').any(|it| it == word))
    }

    /// The crate, if this run generates optimized code that the program will run.
    fn optimized_crate(&self) -> Option<Crate> {
        let (name, level) = (self.last("--crate-name")?, self.last("opt-level")?);
        let is_for_the_build = name.starts_with("build_script_") || self.lists("--crate-type", "proc-macro");
        // Under LTO a library's code is generated with the crate that links it.
        let is_deferred = self.last("linker-plugin-lto").is_some();
        if level == "0" || is_for_the_build || is_deferred || !self.lists("--emit", "link") {
            return None;
        }
        let stem = format!("{name}{}", self.last("extra-filename").unwrap_or(""));
        let (keeps_bitcode, is_incremental) = (self.lists("--emit", "llvm-bc"), self.last("incremental").is_some());
        Some(Crate { folder: self.last("--out-dir")?.into(), stem, level: level.into(), keeps_bitcode, is_incremental })
    }
}

pub fn run(rustc: &OsStr, args: &[OsString]) -> Result<ExitCode> {
    let (mut command, flags) = (Command::new(rustc), Flags::new(args));
    command.args(args);
    if args.last().is_some_and(|arg| arg == "-vV") {
        println!("{}memopt: {}", output_of(&mut command)?, fingerprint()?);
        return Ok(ExitCode::SUCCESS);
    }
    let Some(compiled) = flags.optimized_crate() else { return pass_on(&mut command) };
    let target = flags.last("--target");
    if !target.map_or(env::consts::OS == "linux", |target| target.contains("-linux")) {
        eprintln!("warning: memopt left `{}` as it was: it replaces only the objects of Linux targets", compiled.stem);
        return pass_on(&mut command);
    }
    command.arg("--emit=llvm-bc");
    if flags.last("codegen-units").is_none() {
        // With bitcode asked for, rustc would make one unit of the crate. These are its usual numbers.
        command.arg(format!("-Ccodegen-units={}", if compiled.is_incremental { 256 } else { 16 }));
    }
    let (_cleanup, scratch) = Cleanup::guard(|| tempfile::tempdir_in(&compiled.folder), |folder| folder.path())?;
    linker::intercept(&mut command, flags.last("linker").unwrap_or("cc"), &compiled, scratch.path())?;
    compiled.remove_bitcode()?;
    let status = pass_on(&mut command)?;
    eprint!("{}", fs::read_to_string(linker::log(scratch.path())).unwrap_or_default());
    if status == ExitCode::SUCCESS {
        let archives = [("lib", "rlib"), ("rlib", "rlib"), ("staticlib", "a")];
        for (_, suffix) in archives.into_iter().filter(|(kind, _)| flags.lists("--crate-type", kind)) {
            replace_members(
                &compiled,
                &compiled.folder.join(format!("lib{}.{suffix}", compiled.stem)),
                scratch.path(),
            )?;
        }
    }
    if !compiled.keeps_bitcode {
        compiled.remove_bitcode()?;
    }
    Ok(status)
}

/// What decides the code that we generate. Cargo hashes it with rustc's version, so a change rebuilds every crate, and
/// our builds share a folder with plain ones without being taken for them.
fn fingerprint() -> Result<String> {
    let built = env::current_exe()?.metadata()?.modified()?.duration_since(std::time::UNIX_EPOCH)?.as_nanos();
    let settings = [Some(passes()), setting("MEMOPT_FLAGS"), setting(explain::COUNT_FOLDER)];
    Ok(format!("{} {built} {settings:?}", env!("CARGO_PKG_VERSION")))
}

fn replace_members(compiled: &Crate, archive: &Path, scratch: &Path) -> Result<()> {
    let members = output_of(Command::new("ar").arg("t").arg(archive))?;
    let objects: Vec<PathBuf> = members.lines().map(|name| scratch.join(name)).collect();
    let (replaced, said) = compiled.regenerate(&objects)?;
    eprint!("{said}");
    if !replaced.is_empty() {
        output_of(Command::new("ar").arg("rsD").arg(archive).args(replaced))?;
    }
    Ok(())
}
