//! Instructions and values in the user's terms: source lines and variable names, or else those of the input.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use memopt_ir::text::{FunctionPrinter, SourceSpans};
use memopt_ir::{Context, DebugLocation, DebugRecord, Function, Global, Inst, Md, Module, Value};
use serde::Serialize;

/// A larger file is no source that a person wrote, and is not read.
const MAX_SOURCE_BYTES: u64 = 64 << 20;
/// A line can be megabytes long. No more of it than this is kept.
const MAX_LINE_BYTES: usize = 1000;

/// The text that was parsed. For bitcode it is empty, and has no spans.
pub(super) struct Input {
    pub name: String,
    pub text: Vec<u8>,
    pub spans: SourceSpans,
}

/// A line of the user's source, or of the input.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Place {
    pub file: Arc<str>,
    pub line: usize,
    /// In bytes from 1, or 0 for the whole line.
    pub column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The text that shows an instruction, and the column to point at.
pub(super) struct Excerpt {
    pub text: Vec<u8>,
    pub column: usize,
}

struct SourceFile {
    text: Vec<u8>,
    line_starts: Vec<usize>,
}

impl SourceFile {
    fn read(ctx: &Context, file: Md) -> Option<Self> {
        let field = |name| string_field(ctx, file, name).unwrap_or_default();
        let path = Path::new(&field("directory")).join(field("filename"));
        // The input may name anything, and reading a pipe or a device need never end.
        let is_plain = || path.metadata().is_ok_and(|it| it.is_file() && (1..=MAX_SOURCE_BYTES).contains(&it.len()));
        let mut text = field("source").into_bytes();
        if text.is_empty() {
            text = is_plain().then(|| std::fs::read(&path).ok())??;
        }
        let after_newlines = text.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(place, _)| place + 1);
        Some(Self { line_starts: std::iter::once(0).chain(after_newlines).collect(), text })
    }
}

fn string_field(ctx: &Context, node: Md, name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(ctx.md_string(ctx.md_field(node, name)?)?).into_owned())
}

/// The line that starts at `start`.
fn line_at(text: &[u8], start: usize) -> &[u8] {
    let rest = &text[start..text.len().min(start + MAX_LINE_BYTES)];
    rest.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end()
}

/// A global's name as the IR has it.
pub(super) fn symbol_name(ctx: &Context, global: Global) -> String {
    String::from_utf8_lossy(ctx.symbol(ctx.global(global).name)).into_owned()
}

/// A global's name as its author wrote it, without a C++ function's parameters.
pub(super) fn demangled_name(ctx: &Context, global: Global) -> String {
    let name = symbol_name(ctx, global);
    if let Ok(rust) = rustc_demangle::try_demangle(&name) {
        return format!("{rust:#}");
    }
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    // Without its prefix, a C name such as `f` would be taken for the mangled name of a type.
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name.as_bytes()).ok()).flatten();
    symbol.and_then(|symbol| symbol.demangle_with_options(&options).ok()).unwrap_or(name)
}

/// What is needed to speak of any function of a module.
pub(super) struct Sources<'a> {
    pub ctx: &'a Context,
    pub input: &'a Input,
    input_name: Arc<str>,
    bodies: HashMap<Global, &'a Function>,
    files: Mutex<HashMap<Md, Option<Arc<SourceFile>>>>,
}

impl<'a> Sources<'a> {
    pub fn new(module: &'a Module, input: &'a Input) -> Self {
        let bodies = module.functions.iter().map(|func| (func.global(), func)).collect();
        Self { ctx: &module.ctx, input, input_name: input.name.as_str().into(), bodies, files: Mutex::default() }
    }

    /// Speaks of the function that `global` defines.
    pub fn of(&self, global: Global) -> Speaker<'_> {
        Speaker { sources: self, func: self.bodies[&global], printer: OnceCell::new(), variables: OnceCell::new() }
    }

    fn source_line(&self, file: Md, line: usize) -> Option<Vec<u8>> {
        let mut files = self.files.lock().expect("reading a file does not panic");
        let file = files.entry(file).or_insert_with(|| SourceFile::read(self.ctx, file).map(Arc::new)).clone()?;
        drop(files);
        Some(line_at(&file.text, *file.line_starts.get(line.checked_sub(1)?)?).to_vec())
    }
}

/// Speaks of the instructions and values of one function.
pub(super) struct Speaker<'a> {
    pub sources: &'a Sources<'a>,
    pub func: &'a Function,
    printer: OnceCell<FunctionPrinter<'a>>,
    /// The source variable that each value holds, or is the address of.
    variables: OnceCell<HashMap<Value, Md>>,
}

impl<'a> Speaker<'a> {
    pub fn printer(&self) -> &FunctionPrinter<'a> {
        self.printer.get_or_init(|| FunctionPrinter::new(self.sources.ctx, self.func))
    }

    fn variable(&self, value: Value) -> Option<Md> {
        let (ctx, func) = (self.sources.ctx, self.func);
        let variables = self.variables.get_or_init(|| {
            let mut variables = HashMap::new();
            for record in func.all_insts().flat_map(|inst| func.records(inst)) {
                let (location, variable) = match record {
                    DebugRecord::Value { location, variable, expression, .. }
                        if ctx.md_expression(*expression).is_some_and(|elements| elements.len() == 0) =>
                    {
                        (location, variable)
                    }
                    DebugRecord::Declare { location, variable, .. } => (location, variable),
                    DebugRecord::Assign { address, variable, .. } => (address, variable),
                    _ => continue,
                };
                if let DebugLocation::Value(value) = location {
                    variables.entry(func.resolve(*value)).or_insert(*variable);
                }
            }
            variables
        });
        variables.get(&value).copied()
    }

    /// The `DIFile`, line and column of `inst`. An `alloca` has those of its variable.
    fn debug_place(&self, inst: Inst) -> Option<(Md, usize, usize)> {
        let ctx = self.sources.ctx;
        let (file, node, column) = match self.func.location(inst) {
            Some(at) => (ctx.md_field(ctx.md_field(at, "scope")?, "file")?, at, ctx.md_int_field(at, "column")?),
            None => self.variable(inst.into()).and_then(|it| Some((ctx.md_field(it, "file")?, it, 0)))?,
        };
        Some((file, ctx.md_int_field(node, "line").filter(|&line| line > 0)? as usize, column as usize))
    }

    /// Where `inst` is in the user's source, if the debug info tells.
    pub fn source_place(&self, inst: Inst) -> Option<Place> {
        let (file, line, column) = self.debug_place(inst)?;
        Some(Place { file: string_field(self.sources.ctx, file, "filename")?.into(), line, column })
    }

    /// Where `inst` is in the source, or else in the input. One that a pass made is where the next that was read is.
    pub fn place(&self, inst: Inst) -> Place {
        self.source_place(inst).unwrap_or_else(|| {
            let func = self.func;
            let following =
                std::iter::successors(Some(inst), |&inst| func.is_live(inst).then(|| func.next_inst(inst))?);
            let nearby = following.take(64).chain([Inst::from_u32(0)]).chain(func.all_insts().take(256));
            let span = nearby.filter_map(|inst| self.sources.input.spans.get(func.global(), inst)).next();
            let (line, column) = span.map_or((0, 0), |span| (span.line, span.column));
            Place { file: Arc::clone(&self.sources.input_name), line, column }
        })
    }

    /// The line of `inst` in the source; or in the input, if the source cannot be read; or else as it is now.
    pub fn excerpt(&self, inst: Inst) -> Excerpt {
        let in_source = self
            .debug_place(inst)
            .and_then(|(file, line, column)| Some(Excerpt { text: self.sources.source_line(file, line)?, column }));
        in_source.unwrap_or_else(|| {
            let text = self.input_text(inst).map_or_else(|| self.printer().summary(inst).into(), <[u8]>::to_vec);
            Excerpt { text, column: 0 }
        })
    }

    /// The input from the start of `inst` to the end of its line, less any attachments.
    fn input_text(&self, inst: Inst) -> Option<&'a [u8]> {
        let input = self.sources.input;
        let line = line_at(&input.text, input.spans.get(self.func.global(), inst)?.offset);
        Some(&line[..line.windows(3).position(|bytes| bytes == b", !").unwrap_or(line.len())])
    }

    /// `inst` as it was read, since passes renumber values; or as it is now, if a pass made it.
    pub fn instruction(&self, inst: Inst) -> String {
        self.input_text(inst).map_or_else(|| self.printer().summary(inst), |text| String::from_utf8_lossy(text).into())
    }

    /// A phrase for `value`.
    pub fn name(&self, value: Value) -> String {
        let ctx = self.sources.ctx;
        if let Some(global) = ctx.as_global(value).filter(|&global| !ctx.symbol(ctx.global(global).name).is_empty()) {
            return format!("`{}`", demangled_name(ctx, global));
        }
        let variable = (!value.is_const()).then(|| self.variable(value)).flatten();
        if let Some(name) = variable.and_then(|variable| string_field(ctx, variable, "name")) {
            return format!("`{name}`");
        }
        let Some(inst) = value.as_inst() else { return format!("`{}`", self.printer().operand(value)) };
        let noun = if ctx.is_pointer(self.func.inst_type(inst)) { "pointer" } else { "value" };
        let number = || self.input_text(inst)?.split(|&byte| byte == b'=').next().filter(|it| it.starts_with(b"%"));
        match self.debug_place(inst) {
            Some((_, line, column)) => format!("the {noun} from {line}:{column}"),
            None if !self.func.name(inst).is_empty() || self.sources.input.text.is_empty() => {
                format!("`{}`", self.printer().operand(inst))
            }
            None if let Some(number) = number() => format!("`{}`", String::from_utf8_lossy(number.trim_ascii_end())),
            None => format!("the {noun} made at line {}", self.place(inst).line),
        }
    }
}
