//! Reads LLVM 22's text format. [`stages`] says how the work is divided.

mod attributes;
mod body;
mod calls;
mod constants;
mod error;
pub(crate) mod expressions;
mod globals;
mod instructions;
mod lexer;
mod metadata;
mod outline;
mod parser;
mod records;
mod spans;
mod stages;
pub(crate) mod target;
mod types;
pub(crate) mod upgrade;

use cranelift_entity::EntityRef;

pub use self::error::Error;
pub use self::spans::{SourceSpans, Span};
use crate::Module;
use crate::support::limits;
use crate::verify::{self, Subject, VerifyError};

/// What a caller may say about a text, besides its bytes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ParseOptions {
    /// The module's name, and its `source_filename` if it states none.
    pub name: String,
    /// A target triple to use in place of the text's.
    pub triple: Option<String>,
    /// A data layout to use in place of the text's, or of the one that the triple implies.
    pub data_layout: Option<String>,
}

/// Parses and verifies a module, using the threads of the current rayon pool.
///
/// As in LLVM, debug information that is broken or has the wrong version is dropped. [`Unverified::verify`] says when.
pub fn parse(source: &[u8], options: &ParseOptions) -> Result<Module, Error> {
    parse_unverified(source, options)?.verify().map(|(module, _warning)| module)
}

/// The first half of [`parse`], for a caller that times the two, or wants the warning.
pub fn parse_unverified<'s>(source: &'s [u8], options: &ParseOptions) -> Result<Unverified<'s>, Error> {
    let refusal = match source {
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => "this is bitcode, where text is expected",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=127, 0, _, 0, ..] | [0, 1..=127, 0, _, ..] => {
            "this file is in UTF-16: save it as UTF-8"
        }
        _ if source.len() > limits::SOURCE_BYTES => "this file is too large: the limit is 4 GiB",
        _ => {
            let text = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
            let parsed = stages::module(source, source.len() - text.len(), options);
            let (module, map) = parsed.map_err(|error| Error::new(source, error.offset, error.message))?;
            return Ok(Unverified { source, module, map });
        }
    };
    Err(Error::new(source, 0, refusal))
}

/// Where in the source each entity starts.
#[derive(Default)]
struct SourceMap {
    globals: Vec<u32>,
    nodes: Vec<u32>,
    /// By function, in the order of [`Module::functions`], and then by instruction.
    insts: Vec<Vec<u32>>,
}

/// A module that is well formed as text, and that nothing may use before it is verified.
pub struct Unverified<'s> {
    source: &'s [u8],
    module: Module,
    map: SourceMap,
}

impl Unverified<'_> {
    /// The module as it is, which may only be printed.
    #[doc(hidden)]
    pub fn without_verifying(self) -> Module {
        self.module
    }

    /// Where each instruction is in the text. The table is built only when it is asked for.
    pub fn spans(&self) -> SourceSpans {
        let starts = self.module.functions.iter().zip(&self.map.insts).flat_map(|(func, offsets)| {
            offsets.iter().enumerate().map(|(index, &offset)| (func.global(), crate::Inst::new(index), offset as usize))
        });
        SourceSpans::new(self.source, starts)
    }

    /// Returns the module if it is valid, and a warning if its debug information had to be dropped.
    pub fn verify(mut self) -> Result<(Module, Option<Error>), Error> {
        let warning = verify_input(&mut self.module).map_err(|fault| self.locate(&fault))?;
        let warning = warning.map(|fault| self.locate(&fault));
        Ok((self.module, warning))
    }

    fn locate(&self, fault: &VerifyError) -> Error {
        let offset = match fault.subject {
            Subject::Module => None,
            Subject::Global(global) => self.map.globals.get(global.index()),
            Subject::Node(node) => node.node_index().and_then(|index| self.map.nodes.get(index)),
            Subject::Inst(global, inst) => {
                let place = self.module.functions.iter().position(|func| func.global() == global);
                place.and_then(|place| self.map.insts[place].get(inst.index()))
            }
        };
        Error::new(self.source, offset.map_or(0, |&offset| offset as usize), &fault.message)
    }
}

/// Verifies a module that has just been read. If its debug information had to be dropped, returns the warning.
pub(crate) fn verify_input(module: &mut Module) -> Result<Option<VerifyError>, VerifyError> {
    const DEBUG_INFO_VERSION: u64 = 3;
    let ctx = &module.ctx;
    let version = ctx.module_flag("Debug Info Version").and_then(|flag| ctx.as_u64(ctx.md_const(flag)?));
    let mut warning = None;
    if version != Some(DEBUG_INFO_VERSION) && module.strip_debug_info() {
        let message = format!("ignoring debug info with an invalid version ({})", version.unwrap_or(0));
        warning = Some(VerifyError { message, subject: Subject::Module, is_in_debug_info: true });
    }
    match verify::verify_module(module) {
        Err(fault) if fault.is_in_debug_info => {
            module.strip_debug_info();
            verify::verify_module(module)?;
            Ok(Some(VerifyError { message: format!("ignoring invalid debug info: {}", fault.message), ..fault }))
        }
        verdict => verdict.map(|()| warning),
    }
}
