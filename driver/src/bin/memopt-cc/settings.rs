//! What the user tells the wrapper itself, through the environment and `-Xmemopt=`.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use memopt::Pipeline;

use crate::Failure;

/// After clang's own optimizer, only the memory passes have anything to add.
pub const USUAL_PASSES: &str = "memory<O2>";

pub const COUNT_FOLDER: &str = "MEMOPT_COUNT";

pub struct Settings {
    /// Whether memopt takes the place of clang's optimizer.
    pub replaces: bool,
    pub passes: Option<String>,
    /// More flags for `opt`, from the environment and from the command line.
    pub flags: Vec<String>,
    pub given_flags: Vec<String>,
    /// The folder for the counts, if the program is to count how often its blocks run.
    pub count_folder: Option<PathBuf>,
}

/// An environment variable that is set and not empty.
pub fn setting(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

impl Settings {
    /// Takes our own flags out of `args`.
    pub fn read(args: &mut Vec<OsString>) -> Result<Self, Failure> {
        let text = |name| setting(name).map(|value| value.to_string_lossy().into_owned());
        let replaces = match text("MEMOPT_MODE").as_deref() {
            Some("replace") => true,
            Some("after") | None => false,
            Some(mode) => {
                return Err(Failure::Ours(format!("MEMOPT_MODE: expected 'after' or 'replace', not '{mode}'")));
            }
        };
        let passes = text("MEMOPT_PASSES");
        if let Some(Err(cause)) = passes.as_deref().map(str::parse::<Pipeline>) {
            return Err(Failure::Ours(format!("MEMOPT_PASSES: {cause}")));
        }
        let mut given_flags = Vec::new();
        let flags = text("MEMOPT_FLAGS").iter().flat_map(|it| it.split_whitespace()).map(Into::into).collect();
        args.retain(|arg| {
            let ours = arg.to_str().and_then(|arg| arg.strip_prefix("-Xmemopt="));
            given_flags.extend(ours.map(Into::into));
            ours.is_none()
        });
        Ok(Self { replaces, passes, flags, given_flags, count_folder: setting(COUNT_FOLDER).map(Into::into) })
    }

    /// The line that `--version` and `-v` add to clang's.
    pub fn banner(&self) -> String {
        let (usual, place) = if self.replaces { ("default<...>", "in place of") } else { (USUAL_PASSES, "after") };
        let passes = self.passes.as_deref().unwrap_or(usual);
        format!("memopt {}: runs {passes} {place} LLVM's optimizer\n", env!("CARGO_PKG_VERSION"))
    }
}
