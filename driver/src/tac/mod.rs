//! Three-address code: the second input language, and a worked example of a front end.
//!
//! ```
//! let listing = b"1: i = i + 1\n2: t1 = a[ i ]\n3: if t1 < v goto 1\n";
//! let module = memopt::tac::parse(listing, &Default::default())?;
//! assert!(memopt::print(&module).contains("define i64 @listing(i64 %i, ptr %a, i64 %v)"));
//! # Ok::<(), memopt::ParseError>(())
//! ```
//!
//! `docs/tac.md` defines the language. It is read a line at a time, with no recursion, and is lowered through nothing
//! but the public [`Builder`](crate::Builder).

mod body;
mod lexer;
mod outline;
mod parser;
mod program;
mod syntax;

use memopt_ir::build::{BuildError, Spans};
use memopt_ir::text::{self, Error, ParseOptions};
use memopt_ir::{Global, Module, SideTable};

/// Translates a program. The options name the module and its target.
pub fn parse(source: &[u8], options: &ParseOptions) -> Result<Module, Error> {
    parse_with_spans(source, options).map(|(module, _)| module)
}

/// Like [`parse`], and also says for each function which statement each instruction came from.
pub fn parse_with_spans(source: &[u8], options: &ParseOptions) -> Result<(Module, SideTable<Global, Spans>), Error> {
    let mut module = text::parse(b"", options)?;
    let spans = parser::parse(source).and_then(|program| program::lower(&program, &mut module));
    Ok((module, spans.map_err(|mistake| Error::at(source, mistake.offset, mistake.message))?))
}

/// What is wrong with a program, and the byte where it starts.
struct Mistake {
    offset: usize,
    message: String,
}

impl Mistake {
    fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }
}

impl From<BuildError> for Mistake {
    fn from(error: BuildError) -> Self {
        Self::at(error.span.map_or(0, |span| span.start), error.message)
    }
}
