//! A MemorySSA-driven optimizer for LLVM 22 IR.

pub mod cli;
mod error;
pub mod tac;

pub use memopt_ir as ir;
pub use memopt_ir::build::{BuildError, Builder};
pub use memopt_ir::text::Error as ParseError;
pub use memopt_ir::{Module, on_this_thread};
pub use memopt_memssa as memssa;
pub use memopt_passes as passes;
pub use memopt_passes::Pipeline;

pub use self::error::Error;

/// Reads and verifies LLVM 22 text. [`ir::text`] has options, and the places of instructions in the text.
pub fn parse(source: impl AsRef<[u8]>) -> Result<Module, ParseError> {
    ir::text::parse(source.as_ref(), &Default::default())
}

/// Runs a pipeline such as `default<O2>` or `sroa,gvn,dse`.
pub fn optimize(module: &mut Module, pipeline: &str) -> Result<passes::Outcome, Error> {
    Ok(passes::run(module, &pipeline.parse()?, &Default::default(), None)?)
}

/// The text of `module`, as LLVM prints it.
pub fn print(module: &Module) -> String {
    let mut text = Vec::new();
    ir::text::print_module(module, &mut text).expect("writing to memory does not fail");
    String::from_utf8(text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
