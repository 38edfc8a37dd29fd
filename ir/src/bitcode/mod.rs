//! LLVM's bitcode format. What LLVM 19 to 22 write is read and upgraded, and LLVM 22's form is written.
//!
//! ```
//! use memopt_ir::text::{self, ParseOptions};
//! use memopt_ir::bitcode;
//!
//! let module = text::parse(b"define i8 @f(i8 %x) { ret i8 %x }", &ParseOptions::default())?;
//! let mut bytes = Vec::new();
//! bitcode::write_module(&module, &mut bytes)?;
//! assert!(bitcode::is_bitcode(&bytes));
//! assert_eq!(bitcode::read(&bytes, &ParseOptions::default())?.functions.len(), 1);
//! assert!(bitcode::read(&bytes[..bytes.len() / 2], &ParseOptions::default()).is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// `stream` is the container of blocks and records, and knows nothing of the IR. `format` has the numbers and layouts
// that `read` and `write` share.
mod error;
mod format;
mod read;
mod stream;
#[cfg(test)]
mod tests;
mod write;

pub use self::error::Error;
pub use self::write::write_module;
use crate::Module;
use crate::parse::{self, ParseOptions};
use crate::verify::{Subject, VerifyError};

/// Whether `bytes` start as bitcode does, bare or in the wrapper that Apple's targets use.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(&format::MAGIC) || bytes.starts_with(&format::WRAPPER_MAGIC)
}

/// Reads and verifies a module, using the threads of the current rayon pool.
///
/// As in LLVM, debug information that is broken or has the wrong version is dropped. [`Unverified::verify`] says when.
pub fn read(bytes: &[u8], options: &ParseOptions) -> Result<Module, Error> {
    read_unverified(bytes, options)?.verify().map(|(module, _warning)| module)
}

/// The first half of [`read()`], for a caller that times the two, or wants the warning.
pub fn read_unverified(bytes: &[u8], options: &ParseOptions) -> Result<Unverified, Error> {
    read::module(bytes, options).map(Unverified).map_err(|error| *error)
}

/// A module whose records are well formed, and that nothing may use before it is verified.
pub struct Unverified(Module);

impl Unverified {
    /// Returns the module if it is valid, and a warning if its debug information had to be dropped.
    pub fn verify(self) -> Result<(Module, Option<Error>), Error> {
        let mut module = self.0;
        match parse::verify_input(&mut module) {
            Ok(warning) => {
                let warning = warning.map(|fault| locate(&module, fault));
                Ok((module, warning))
            }
            Err(fault) => Err(locate(&module, fault)),
        }
    }
}

/// A byte offset would tell the user nothing about a broken rule, so the message names the global instead.
fn locate(module: &Module, fault: VerifyError) -> Error {
    let message = match fault.subject {
        Subject::Global(global) | Subject::Inst(global, _) => {
            let name = module.ctx.symbol(module.ctx.global(global).name);
            format!("in '@{}': {}", name.escape_ascii(), fault.message)
        }
        Subject::Module | Subject::Node(_) => fault.message,
    };
    Error { message, offset: None }
}
