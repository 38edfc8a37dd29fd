//! Writes the result so that no failure loses a file: a regular file is replaced whole, or left as it was.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::exit::Cleanup;

/// Has `print` write to `path`, where `-` is standard output.
pub(super) fn write(path: &Path, print: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> io::Result<()> {
    if path == Path::new("-") {
        return print(&mut io::stdout());
    }
    let existing = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        found => Some(found?),
    };
    let Some(target) = follow_links(path).filter(|_| existing.as_ref().is_none_or(fs::Metadata::is_file)) else {
        // A device, a pipe or an open descriptor: whoever is on its other side would not see a replacement.
        return print(&mut OpenOptions::new().append(true).open(path)?);
    };
    if existing.is_some() {
        // A rename would get around the file's own permissions.
        OpenOptions::new().write(true).open(&target)?;
    }
    let folder = target.parent().unwrap_or(Path::new(""));
    let create = || tempfile::Builder::new().prefix(".opt-").make_in(folder, |draft| File::create_new(draft));
    let (_cleanup, mut draft) = Cleanup::guard(create, |draft| draft.path())?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    print(draft.as_file_mut())?;
    draft.persist(target)?;
    Ok(())
}

/// The file that `path` leads to, which need not exist yet. `None` if the way is through a descriptor, as it is from
/// `/dev/stdout`. The caller has seen that the links do not loop.
pub(super) fn follow_links(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_path_buf();
    while let Ok(next) = fs::read_link(&path) {
        let folder = path.parent()?;
        if fs::canonicalize(folder).is_ok_and(|folder| folder.starts_with("/proc")) {
            return None;
        }
        path = folder.join(next);
    }
    Some(path)
}
