//! The jobs that clang's driver plans for a command line.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::Failure;
use crate::settings::setting;

/// The release of LLVM whose IR we write.
const LLVM_VERSION: &str = "22";
/// The options of a job whose value is the driver's own command line, for `-grecord-command-line` and the like.
const RECORDS: [&str; 2] = ["-dwarf-debug-flags", "-record-command-line"];

/// What `clang -###` says.
#[derive(Default)]
pub struct Plan {
    /// The clang that was asked.
    pub clang: OsString,
    /// Each job's program and arguments, in the order to run them. A command that clang rejects has none.
    pub jobs: Vec<Vec<OsString>>,
    /// The driver's own warnings.
    pub warnings: Vec<u8>,
    /// Those, and the rest that `-v` prints before the jobs.
    pub preamble: Vec<u8>,
}

impl Plan {
    /// Finds clang, and has it plan the command. It names its intermediate files in `scratch`.
    pub fn ask(args: &[OsString], scratch: &Path) -> Result<Self, Failure> {
        // Clang would see that it writes to a terminal, but not through our pipe.
        let has_color = io::stderr().is_terminal()
            && setting("NO_COLOR").is_none()
            && setting("TERM").is_some_and(|it| it != "dumb");
        let added = if has_color { &["-###", "-fcolor-diagnostics"][..] } else { &["-###"] };
        let mut cause = String::new();
        for clang in setting("MEMOPT_CLANG").map_or_else(|| vec!["clang-22".into(), "clang".into()], |it| vec![it]) {
            match Command::new(&clang).args(added).args(args).env("TMPDIR", scratch).stdin(Stdio::null()).output() {
                Ok(answer) => {
                    let mut plan = Self { clang, ..Self::parse(&answer.stderr) };
                    plan.jobs.retain(|_| answer.status.success());
                    plan.check_version()?;
                    plan.jobs.iter_mut().for_each(|job| forget_flags(job, &added.join(" ")));
                    return Ok(plan);
                }
                Err(error) => cause = format!("cannot run '{}': {error}", clang.display()),
            }
        }
        Err(Failure::Ours(format!("{cause}; install clang {LLVM_VERSION}, or set MEMOPT_CLANG to its path")))
    }

    fn check_version(&self) -> Result<(), Failure> {
        let version_in = |text: &[u8]| {
            Some(String::from_utf8_lossy(text).split_once("clang version ")?.1.split('.').next()?.to_owned())
        };
        // For some questions, such as `-dumpmachine`, clang prints only the answer.
        let asked = || version_in(&Command::new(&self.clang).arg("--version").output().ok()?.stdout);
        let what = match version_in(&self.preamble).or_else(asked) {
            Some(version) if version == LLVM_VERSION => return Ok(()),
            Some(version) => format!("clang {version}"),
            None => "not clang".into(),
        };
        let clang = self.clang.display();
        Err(Failure::Ours(format!("'{clang}' is {what}; set MEMOPT_CLANG to the path of clang {LLVM_VERSION}")))
    }

    /// A job is a line of words in double quotes, each after a space. A backslash makes the next byte plain.
    fn parse(mut rest: &[u8]) -> Self {
        let mut plan = Self::default();
        while !rest.is_empty() {
            let mut job = Vec::new();
            while let Some(quoted) = rest.strip_prefix(b" \"") {
                let (mut word, mut bytes) = (Vec::new(), quoted.iter());
                while let Some(&byte) = bytes.next().filter(|&&byte| byte != b'"') {
                    word.extend(if byte == b'\\' { bytes.next().copied() } else { Some(byte) });
                }
                job.push(os_string(word));
                rest = bytes.as_slice();
            }
            let line = rest.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
            if !job.is_empty() {
                plan.jobs.push(job);
            } else if line != b" (in-process)\n" {
                plan.preamble.extend(line);
                if ["warning: ", "note: "].iter().any(|mark| String::from_utf8_lossy(line).contains(mark)) {
                    plan.warnings.extend(line);
                }
            }
            rest = &rest[line.len()..];
        }
        plan
    }
}

/// Takes the flags that we have added out of the command lines that `job` records.
fn forget_flags(job: &mut [OsString], added: &str) {
    for place in 1..job.len() {
        if RECORDS.iter().any(|option| job[place - 1] == *option) {
            job[place] = job[place].to_string_lossy().replacen(&format!(" {added}"), "", 1).into();
        }
    }
}

/// `command` as `clang -###` would print it.
pub fn spell(command: &Command) -> Vec<u8> {
    let quote = |word: &OsStr| {
        let escaped = word
            .as_encoded_bytes()
            .iter()
            .flat_map(|&byte| b"\"\\$".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
        b" \"".iter().copied().chain(escaped).chain([b'"']).collect::<Vec<u8>>()
    };
    std::iter::once(command.get_program()).chain(command.get_args()).flat_map(quote).chain([b'\n']).collect()
}

#[cfg(unix)]
fn os_string(bytes: Vec<u8>) -> OsString {
    std::os::unix::ffi::OsStringExt::from_vec(bytes)
}

#[cfg(not(unix))]
fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}
