//! From a codegen unit's bitcode to a new object.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use memopt::ir::bitcode;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Result, output_of, passes, setting, wrapper};

/// As the first argument, this makes the program `opt`.
pub const AS_OPT: &str = "-opt";

/// One crate that rustc compiles.
#[derive(Clone, Serialize, Deserialize)]
pub struct Crate {
    pub folder: PathBuf,
    /// What the name of each of its files starts with.
    pub stem: String,
    /// The value of `-C opt-level`.
    pub level: String,
    /// Whether the user has asked for the bitcode too.
    pub keeps_bitcode: bool,
    pub is_incremental: bool,
}

impl Crate {
    /// Its files that end in `.extension`: one for each unit, or one for the whole crate.
    pub fn files(&self, extension: &str) -> Result<Vec<PathBuf>> {
        let (start, mut files) = (format!("{}.", self.stem), Vec::new());
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let is_ours = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()));
            if is_ours && path.extension().is_some_and(|it| it == extension) {
                files.push(path);
            }
        }
        files.sort();
        Ok(files)
    }

    pub fn remove_bitcode(&self) -> Result<()> {
        Ok(self.files("bc")?.iter().try_for_each(fs::remove_file)?)
    }

    /// The bitcode that the object at `path` was made from. The allocator's shim and native libraries have none.
    pub fn bitcode_of(&self, object: &Path) -> Option<PathBuf> {
        let name = object.file_name()?.to_str()?;
        let unit = name.strip_prefix(&self.stem)?.strip_prefix('.')?.strip_suffix(".rcgu.o")?;
        let own = self.folder.join(name).with_extension("bc");
        if own.exists() {
            return Some(own);
        }
        // The bitcode of a crate's only unit has the crate's name. An incremental unit's own name is only a hash.
        let whole = self.folder.join(format!("{}.bc", self.stem));
        let source = || Some(bitcode::read(&fs::read(&whole).ok()?, &Default::default()).ok()?.source_filename);
        let is_its_unit = match self.is_incremental {
            true => source().is_some_and(|source| *source == *unit.as_bytes()),
            false => unit.contains("-cgu.") && whole.exists(),
        };
        is_its_unit.then_some(whole)
    }

    /// Writes a new object at each of these paths that has bitcode. Gives those paths, and what the user is to be told.
    pub fn regenerate<'a>(&self, objects: &'a [PathBuf]) -> Result<(Vec<&'a PathBuf>, String)> {
        let regenerate =
            |object: &'a PathBuf| Some(self.generate(&self.bitcode_of(object)?, object).map(|it| (object, it)));
        let results: Vec<_> = objects.par_iter().filter_map(regenerate).collect::<Result<_>>()?;
        let said = results.iter().map(|(_, (_, said))| said.as_str()).collect();
        Ok((results.into_iter().filter(|(_, (is_new, _))| *is_new).map(|(object, _)| object).collect(), said))
    }

    /// Says whether `object` is new, and what `opt` has said. Rustc's object stays if we cannot optimize the unit.
    fn generate(&self, bitcode: &Path, object: &Path) -> Result<(bool, String)> {
        let scratch = tempfile::tempdir_in(&self.folder)?;
        let [optimized, generated] = ["unit.bc", "unit.o"].map(|name| scratch.path().join(name));
        let mut opt = Command::new(env::current_exe()?);
        opt.args([AS_OPT, &format!("-passes={}", passes())]);
        opt.args(setting("MEMOPT_FLAGS").iter().flat_map(|flags| flags.split_whitespace()));
        let (name, mark) = crate::explain::counted_name(object).unzip();
        opt.args(name.iter().flat_map(|name| ["-count-runs".as_ref(), name.as_os_str()]));
        let run = opt.arg(bitcode).arg("-o").arg(&optimized).output()?;
        let said = String::from_utf8_lossy(&run.stderr);
        if !run.status.success() {
            return Ok((false, format!("warning: memopt left a part of `{}` as it was: {said}", self.stem)));
        }
        let level = match self.level.as_str() {
            level @ ("1" | "3") => level,
            _ => "2",
        };
        // A relocatable link of one file only generates its code, with the same LLVM that rustc has.
        let mut lld = Command::new(env::var_os(wrapper::LLD).unwrap_or_default());
        lld.args(["-flavor", "gnu", "-r", "--lto-O0", "--lto-newpm-passes=verify", &format!("--lto-CGO{level}")]);
        output_of(lld.args(["--unique", "-mllvm=-trap-unreachable"]).arg(optimized).arg("-o").arg(&generated))?;
        // The old object may be a hard link into the incremental cache, so it is not written in place.
        fs::rename(generated, object)?;
        Ok((true, said.into_owned() + &mark.unwrap_or_default()))
    }
}
