//! LLVM 22's text format.
//!
//! ```
//! use memopt_ir::text::{self, ParseOptions};
//!
//! let module = text::parse(b"define i8 @f(ptr %p) { load i8, ptr %p  ret i8 %1 }", &ParseOptions::default())?;
//! let mut printed = Vec::new();
//! text::print_module(&module, &mut printed)?;
//! assert!(String::from_utf8(printed)?.contains("  %1 = load i8, ptr %p, align 1\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use crate::parse::{Error, ParseOptions, SourceSpans, Span, Unverified, parse, parse_unverified};
pub use crate::print::{FunctionPrinter, Place, print_module, type_text};
pub use crate::support::limits;
