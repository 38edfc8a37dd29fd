//! Refuses a run in which one file would have two roles.
//!
//! Only `-o` may name the input. A report that named the input would destroy it, and of two outputs in one file only the
//! later would be left. Files are compared by what they are, so links and other spellings of a path change nothing.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::flags::Flags;
use super::output::follow_links;
use super::{Failure, error};

/// What a path leads to.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    /// A file that exists: its device and its number there.
    #[cfg(unix)]
    Inode(u64, u64),
    /// Any other: its path, with no link and no `..`.
    Path(PathBuf),
}

impl Identity {
    /// `None` for a terminal, a pipe or a device, where one write does not undo another. `-` stands for `stream`, which
    /// the shell may have connected to a file.
    fn of(path: &Path, stream: &str) -> Option<Self> {
        let path = if path == Path::new("-") { Path::new(stream) } else { path };
        match fs::metadata(path) {
            Ok(found) if !found.is_file() => None,
            #[cfg(unix)]
            Ok(found) => {
                use std::os::unix::fs::MetadataExt;
                Some(Self::Inode(found.dev(), found.ino()))
            }
            #[cfg(not(unix))]
            Ok(_) => fs::canonicalize(path).ok().map(Self::Path),
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
                let target = Path::new(".").join(follow_links(path)?);
                Some(Self::Path(fs::canonicalize(target.parent()?).ok()?.join(target.file_name()?)))
            }
            // Reading or writing it will fail, and say why.
            Err(_) => None,
        }
    }
}

/// The files of a run, each with the words that name its role.
pub(super) struct Roles(HashMap<Identity, String>);

impl Roles {
    /// Checks the files that `flags` name.
    pub(super) fn of(flags: &Flags) -> Result<Self, Failure> {
        let mut roles = Self(HashMap::new());
        if !flags.disable_output {
            roles.0.extend(Identity::of(&flags.output, "/dev/stdout").map(|file| (file, "the output".into())));
        }
        roles.0.extend(Identity::of(&flags.input, "/dev/stdin").map(|file| (file, "the input".into())));
        for (flag, path) in flags.side_outputs() {
            // What goes to standard output is appended, even if that is a file and takes the module too.
            let is_shared_stream = path == Path::new("-")
                && flags.output == Path::new("-")
                && Identity::of(path, "/dev/stdout") != Identity::of(&flags.input, "/dev/stdin");
            if !is_shared_stream {
                roles.claim(flag, path)?;
            }
        }
        Ok(roles)
    }

    /// Notes that `writer` is going to write `path`, unless that file has a role already.
    pub(super) fn claim(&mut self, writer: &str, path: &Path) -> Result<(), Failure> {
        let Some(file) = Identity::of(path, "/dev/stdout") else { return Ok(()) };
        match self.0.insert(file, format!("the file of {writer}")) {
            Some(role) => Err(error(format!("{writer} would overwrite '{}', which is also {role}", path.display()))),
            None => Ok(()),
        }
    }
}
