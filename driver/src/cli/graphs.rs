//! The files of `dot-cfg` and `-dot-cfg-mssa`.

use std::collections::HashSet;
use std::path::PathBuf;

use memopt_ir::Context;
use memopt_passes::Graph;

use super::collisions::Roles;
use super::flags::Flags;
use super::report::say;
use super::{Failure, write};
use crate::places::symbol_name;

/// File systems allow 255 bytes in a name.
const MAX_NAME_CHARS: usize = 200;

pub(super) fn write_all(flags: &Flags, ctx: &Context, graphs: &[Graph], roles: &mut Roles) -> Result<(), Failure> {
    let (mut with_memory_ssa, mut taken, mut files) = (String::new(), HashSet::new(), Vec::new());
    for graph in graphs {
        let name = symbol_name(ctx, graph.function);
        if flags.cfg_func_name.as_ref().is_some_and(|part| !name.contains(part)) {
            continue;
        } else if graph.has_memory_ssa {
            with_memory_ssa.push_str(&graph.dot);
            continue;
        }
        // A function's name may hold a slash, or differ from another only in what is replaced here.
        let plain = |c: char| if c.is_ascii_alphanumeric() || "_.-$".contains(c) { c } else { '_' };
        let mut stem: String = name.chars().take(MAX_NAME_CHARS).map(plain).collect();
        while !taken.insert(stem.to_lowercase()) {
            stem = format!("{stem}.{}", taken.len());
        }
        let mut path = flags.cfg_dot_filename_prefix.clone().unwrap_or_default();
        path.push(format!(".{stem}.dot"));
        let path = PathBuf::from(path);
        roles.claim("dot-cfg", &path)?;
        files.push((path, graph));
    }
    for (path, graph) in files {
        say(format!("Writing '{}'...\n", path.display()));
        write(&path, |out| out.write_all(graph.dot.as_bytes()))?;
    }
    flags.dot_cfg_mssa.iter().try_for_each(|path| write(path, |out| out.write_all(with_memory_ssa.as_bytes())))
}
