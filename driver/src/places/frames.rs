//! The functions that an instruction has been inlined through, and which of them are the user's own.

use std::path::PathBuf;

use memopt_ir::{Context, Inst, Md, MdKind, NodeKind};

use super::names::without_parameters;
use super::{Excerpt, Place, Speaker, path_of, string_field, symbol_name};

/// Metadata may be cyclic, so no chain is followed further than this.
pub(super) const MAX_CHAIN: usize = 256;
/// Where systems, compilers and cargo keep the sources of libraries.
const LIBRARY_ROOTS: [&str; 9] = [
    "/usr/bin/",
    "/usr/include/",
    "/usr/lib/",
    "/usr/local/include/",
    "/opt/homebrew/",
    "/nix/store/",
    "/Library/",
    "/rustc/",
    "/rust/deps/",
];
const LIBRARY_FOLDERS: [&str; 6] =
    ["/include/c++/", "/lib/clang/", ".sdk/", "/lib/rustlib/", "/.cargo/registry/", "/.cargo/git/"];

/// The language that advice is given in.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Language {
    C,
    Cxx,
    Rust,
}

/// A place in one function of the source.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub subprogram: Md,
    file: Md,
    pub line: usize,
    column: usize,
}

/// The `DISubprogram` around a location or a variable.
pub(crate) fn subprogram_of(ctx: &Context, node: Md) -> Option<Md> {
    let mut scopes = std::iter::successors(Some(node), |&scope| ctx.md_field(scope, "scope")).take(MAX_CHAIN);
    scopes.find(|&scope| ctx.md_node_kind(scope) == Some(NodeKind::Subprogram))
}

/// The qualified name of a `DISubprogram`, without parameters.
pub(crate) fn subprogram_name(ctx: &Context, subprogram: Md) -> String {
    let mangled = string_field(ctx, subprogram, "linkageName").filter(|name| name.starts_with('_'));
    mangled.map(|it| without_parameters(&it)).or_else(|| string_field(ctx, subprogram, "name")).unwrap_or_default()
}

/// Whether a variable or a scope is declared in a file that the user cannot be asked to change.
pub(crate) fn is_in_library(ctx: &Context, node: Md) -> bool {
    let file = ctx.md_field(node, "file").or_else(|| ctx.md_field(ctx.md_field(node, "scope")?, "file"));
    file.is_some_and(|file| is_library(ctx, file))
}

fn is_library(ctx: &Context, file: Md) -> bool {
    let path = path_of(ctx, file);
    let path = path.to_string_lossy();
    LIBRARY_ROOTS.iter().any(|root| path.starts_with(root)) || LIBRARY_FOLDERS.iter().any(|it| path.contains(it))
}

impl Frame {
    fn of(ctx: &Context, location: Md) -> Option<Self> {
        let [line, column] = ["line", "column"].map(|field| ctx.md_int_field(location, field).unwrap_or(0) as usize);
        let file = ctx.md_field(ctx.md_field(location, "scope")?, "file")?;
        Some(Self { subprogram: subprogram_of(ctx, location)?, file, line, column })
    }

    /// Where a variable is declared. It has no column.
    pub fn of_variable(ctx: &Context, variable: Md) -> Option<Self> {
        let subprogram = subprogram_of(ctx, variable)?;
        let line = [variable, subprogram].iter().find_map(|&it| ctx.md_int_field(it, "line").filter(|&line| line > 0));
        Some(Self { subprogram, file: ctx.md_field(subprogram, "file")?, line: line? as usize, column: 0 })
    }

    pub fn place(&self, ctx: &Context) -> Place {
        Place {
            file: string_field(ctx, self.file, "filename").unwrap_or_default().into(),
            line: self.line,
            column: self.column,
        }
    }

    pub fn path(&self, ctx: &Context) -> PathBuf {
        path_of(ctx, self.file)
    }
}

impl Speaker<'_> {
    /// The place of `inst`, and then those of the calls that it has been inlined at.
    pub fn frames(&self, inst: Inst) -> impl Iterator<Item = Frame> {
        let ctx = self.sources.ctx;
        let chain = std::iter::successors(self.func.location(inst), |&frame| ctx.md_field(frame, "inlinedAt"));
        chain.take(MAX_CHAIN).filter_map(|location| Frame::of(ctx, location))
    }

    /// The innermost place of `inst` in the user's own code, or else the outermost in a library's.
    pub fn own_frame(&self, inst: Inst) -> Option<Frame> {
        let placed = || self.frames(inst).filter(|frame| frame.line > 0);
        let own = placed().find(|frame| !is_library(self.sources.ctx, frame.file)).or_else(|| placed().last());
        own.or_else(|| {
            Frame::of_variable(self.sources.ctx, self.variable(inst.into()).filter(|it| it.is_address)?.node)
        })
    }

    /// Like [`Speaker::own_frame`]. An instruction that has lost its line takes that of a user or a neighbour.
    pub fn nearest_frame(&self, inst: Inst) -> Option<Frame> {
        const NEIGHBOURS: usize = 8;
        let func = self.func;
        self.subprogram()?;
        let after = std::iter::successors(func.next_inst(inst), |&it| func.next_inst(it)).take(NEIGHBOURS);
        let before = std::iter::successors(func.previous_inst(inst), |&it| func.previous_inst(it)).take(NEIGHBOURS);
        let mut nearby = std::iter::once(inst).chain(func.users(inst).take(NEIGHBOURS)).chain(after).chain(before);
        nearby.find_map(|it| self.own_frame(it))
    }

    /// The library function that the user's code calls at [`Speaker::own_frame`], if `inst` comes from one.
    pub fn library_function(&self, inst: Inst) -> Option<String> {
        let ctx = self.sources.ctx;
        self.frames(inst).find(|frame| !is_library(ctx, frame.file))?;
        let outermost = self.frames(inst).take_while(|frame| is_library(ctx, frame.file)).last()?;
        string_field(ctx, outermost.subprogram, "name").map(|name| super::without_template_arguments(&name))
    }

    /// The line of `frame`, if its file can be read.
    pub fn frame_excerpt(&self, frame: Frame) -> Option<Excerpt> {
        self.sources.source_line(frame.file, frame.line, frame.column)
    }

    /// The `DISubprogram` of the function itself.
    pub fn subprogram(&self) -> Option<Md> {
        let ctx = self.sources.ctx;
        let attached = ctx.attachments(ctx.global(self.func.global()).metadata);
        attached.iter().find(|entry| entry.0 == MdKind::DBG).map(|entry| entry.1)
    }

    /// By the debug info, or else by how the function's name is mangled.
    pub fn language(&self) -> Language {
        const RUST: u64 = 0x1c;
        const CXX: [u64; 6] = [0x04, 0x19, 0x1a, 0x21, 0x2a, 0x2b];
        let (ctx, symbol) = (self.sources.ctx, symbol_name(self.sources.ctx, self.func.global()));
        // Rust's older mangling is that of C++, with a hash at the end.
        let is_rust = || rustc_demangle::try_demangle(&symbol).is_ok_and(|it| format!("{it}") != format!("{it:#}"));
        match self.subprogram().and_then(|it| ctx.md_int_field(ctx.md_field(it, "unit")?, "language")) {
            Some(RUST) => Language::Rust,
            Some(code) if CXX.contains(&code) => Language::Cxx,
            _ if is_rust() => Language::Rust,
            _ if symbol.starts_with("_Z") => Language::Cxx,
            _ => Language::C,
        }
    }
}
