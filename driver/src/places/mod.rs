//! Instructions and values in the user's terms: source lines and variable names, or else those of the input.

mod expressions;
mod frames;
mod names;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use memopt_ir::text::{FunctionPrinter, SourceSpans};
use memopt_ir::{Context, DebugLocation, DebugRecord, Function, Global, Inst, Md, Module, Value};
use memopt_passes::{Remark, RemarkKind};
use serde::Serialize;

pub(crate) use self::expressions::Lvalue;
pub(crate) use self::frames::{Frame, Language, is_in_library, subprogram_name, subprogram_of};
pub(crate) use self::names::{demangled_name, full_name, symbol_name, without_template_arguments};

/// A larger file is no source that a person wrote, and is not read.
const MAX_SOURCE_BYTES: u64 = 64 << 20;
/// A line can be megabytes long. No more of it than this is kept, around the column that matters.
const MAX_LINE_BYTES: usize = 1000;

/// The text that was parsed. For bitcode it is empty, and has no spans.
pub(crate) struct Input {
    pub name: String,
    pub text: Vec<u8>,
    pub spans: SourceSpans,
}

/// A line of the user's source, or of the input.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Place {
    pub file: Arc<str>,
    pub line: usize,
    /// In bytes from 1, or 0 for the whole line.
    pub column: usize,
}

impl Place {
    /// The file without its folder.
    pub fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// The text that shows an instruction, and the column to point at.
pub(crate) struct Excerpt {
    pub text: Vec<u8>,
    pub column: usize,
}

impl Excerpt {
    /// At most so many bytes on each side of the column, without the indentation. A cut is shown by three dots.
    pub fn around(&self, context_bytes: usize) -> [String; 2] {
        let (before, after) = self.text.split_at(self.column.saturating_sub(1).min(self.text.len()));
        let (before, room) =
            (before.trim_ascii_start(), |other: &[u8]| 2 * context_bytes - other.len().min(context_bytes));
        let (kept_before, kept_after) =
            (&before[before.len().saturating_sub(room(after))..], &after[..after.len().min(room(before))]);
        let dots = |kept: &[u8], whole: &[u8]| if kept.len() < whole.len() { "..." } else { "" };
        [
            format!("{}{}", dots(kept_before, before), String::from_utf8_lossy(kept_before)),
            format!("{}{}", String::from_utf8_lossy(kept_after), dots(kept_after, after)),
        ]
    }
}

/// The path that a `DIFile` names.
fn path_of(ctx: &Context, file: Md) -> PathBuf {
    let field = |name| string_field(ctx, file, name).unwrap_or_default();
    Path::new(&field("directory")).join(field("filename"))
}

struct SourceFile {
    text: Vec<u8>,
    line_starts: Vec<usize>,
}

impl SourceFile {
    fn read(ctx: &Context, file: Md) -> Option<Self> {
        let path = path_of(ctx, file);
        // The input may name anything, and reading a pipe or a device need never end.
        let is_plain = || path.metadata().is_ok_and(|it| it.is_file() && (1..=MAX_SOURCE_BYTES).contains(&it.len()));
        let mut text = string_field(ctx, file, "source").unwrap_or_default().into_bytes();
        if text.is_empty() {
            text = is_plain().then(|| std::fs::read(&path).ok())??;
        }
        let after_newlines = text.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(place, _)| place + 1);
        Some(Self { line_starts: std::iter::once(0).chain(after_newlines).collect(), text })
    }
}

pub(crate) fn string_field(ctx: &Context, node: Md, name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(ctx.md_string(ctx.md_field(node, name)?)?).into_owned())
}

/// The line that starts at `start`.
fn line_at(text: &[u8], start: usize) -> &[u8] {
    let rest = &text[start..text.len().min(start + MAX_LINE_BYTES)];
    rest.split(|&byte| byte == b'\n').next().unwrap_or_default().trim_ascii_end()
}

/// The instruction that a remark blames.
pub(crate) fn culprit(remark: &Remark) -> Option<Inst> {
    if let RemarkKind::Missed(reason) = remark.kind { reason.culprit() } else { None }
}

/// What is needed to speak of any function of a module.
pub(crate) struct Sources<'a> {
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

    fn source_line(&self, file: Md, line: usize, column: usize) -> Option<Excerpt> {
        let mut files = self.files.lock().expect("reading a file does not panic");
        let file = files.entry(file).or_insert_with(|| SourceFile::read(self.ctx, file).map(Arc::new)).clone()?;
        drop(files);
        let start = *file.line_starts.get(line.checked_sub(1)?)?;
        let length = file.line_starts.get(line).unwrap_or(&file.text.len()) - start;
        let is_far = column > MAX_LINE_BYTES * 9 / 10 && column <= length;
        let skipped = if is_far { column - MAX_LINE_BYTES / 2 } else { 0 };
        Some(Excerpt { text: line_at(&file.text, start + skipped).to_vec(), column: column - skipped })
    }
}

/// Speaks of the instructions and values of one function.
pub(crate) struct Speaker<'a> {
    pub sources: &'a Sources<'a>,
    pub func: &'a Function,
    printer: OnceCell<FunctionPrinter<'a>>,
    variables: OnceCell<HashMap<Value, Vec<Variable>>>,
}

/// The source variable that a value holds, or is the address of.
#[derive(Clone, Copy)]
struct Variable {
    node: Md,
    is_address: bool,
}

impl<'a> Speaker<'a> {
    pub fn printer(&self) -> &FunctionPrinter<'a> {
        self.printer.get_or_init(|| FunctionPrinter::new(self.sources.ctx, self.func))
    }

    fn variable(&self, value: Value) -> Option<Variable> {
        self.variables(value).first().copied()
    }

    /// After inlining, one value is many variables. One of a library stands only until one of the user's own is met.
    fn variables(&self, value: Value) -> &[Variable] {
        const MAX_VARIABLES: usize = 16;
        let (ctx, func) = (self.sources.ctx, self.func);
        let variables = self.variables.get_or_init(|| {
            let mut variables = HashMap::<Value, Vec<Variable>>::new();
            for record in func.all_insts().flat_map(|inst| func.records(inst)) {
                let (location, node, is_address) = match record {
                    DebugRecord::Value { location, variable, expression, .. } => {
                        match ctx
                            .md_expression(*expression)
                            .map(|elements| elements.take(2).collect::<Vec<_>>())
                            .as_deref()
                        {
                            Some([]) => (location, *variable, false),
                            Some([memopt_ir::debug_info::DEREF]) => (location, *variable, true),
                            _ => continue,
                        }
                    }
                    DebugRecord::Declare { location, variable, .. } => (location, *variable, true),
                    DebugRecord::Assign { address, variable, .. } => (address, *variable, true),
                    _ => continue,
                };
                let DebugLocation::Value(value) = location else { continue };
                let known = variables.entry(func.resolve(*value)).or_default();
                if known.len() == MAX_VARIABLES || known.iter().any(|it| it.node == node) {
                    continue;
                }
                match known.first() {
                    None => known.push(Variable { node, is_address }),
                    Some(_) if is_in_library(ctx, node) => {}
                    Some(first) if is_in_library(ctx, first.node) => known[0] = Variable { node, is_address },
                    Some(_) => known.push(Variable { node, is_address }),
                }
            }
            variables
        });
        variables.get(&value).map_or(&[], Vec::as_slice)
    }

    /// The name of the source variable that `value` holds, or is the address of.
    pub fn variable_name(&self, value: Value) -> Option<String> {
        string_field(self.sources.ctx, self.variable(value)?.node, "name")
    }

    /// The `DIFile`, line and column of `inst`. An `alloca` has those of its variable.
    fn debug_place(&self, inst: Inst) -> Option<(Md, usize, usize)> {
        let ctx = self.sources.ctx;
        let (file, node, column) = match self.func.location(inst) {
            Some(at) => (ctx.md_field(ctx.md_field(at, "scope")?, "file")?, at, ctx.md_int_field(at, "column")?),
            None => self.variable(inst.into()).and_then(|it| Some((ctx.md_field(it.node, "file")?, it.node, 0)))?,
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
        let in_source =
            self.debug_place(inst).and_then(|(file, line, column)| self.sources.source_line(file, line, column));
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

    /// What `remark` says, with the instructions that it names.
    pub fn remark(&self, remark: &Remark) -> String {
        let subject = remark.inst.map(|inst| format!("'{}': ", self.printer().summary(inst))).unwrap_or_default();
        let culprit = culprit(remark).map(|it| format!(" '{}'", self.printer().summary(it))).unwrap_or_default();
        format!("{subject}{}{culprit}", remark.kind)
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
        if let Some(name) = self.variable_name(value).filter(|_| !value.is_const()) {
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
