//! A MemorySSA-driven optimizer for LLVM 22 IR, as a library. It does not link LLVM.
//!
//! [`parse`] a module or [define](Module::define) its functions with a [`Builder`], [`optimize`] it, and then walk it or
//! [`print()`] it. For bitcode there are [`read`] and [`to_bitcode`]. An [`Optimizer`] adds options, and the host's own
//! passes and analyses. The guide is `docs/embedding.md`.
//!
//! ```
//! let mut module = memopt::parse("define i8 @f(ptr %p) { store i8 7, ptr %p  %v = load i8, ptr %p  ret i8 %v }")?;
//! memopt::optimize(&mut module, "default<O2>")?;
//! assert!(memopt::print(&module).contains("ret i8 7"));
//! # Ok::<(), memopt::Error>(())
//! ```

#[cfg(feature = "capi")]
mod capi;
pub mod cli;
mod error;
mod optimizer;
mod places;
pub mod tac;
pub mod validation;

pub use memopt_check as check;
pub use memopt_ir as ir;
pub use memopt_ir::bitcode::Error as BitcodeError;
pub use memopt_ir::build::{BuildError, Builder};
pub use memopt_ir::text::Error as ParseError;
pub use memopt_ir::{Module, on_this_thread};
pub use memopt_memssa as memssa;
pub use memopt_memssa::HostAliasAnalysis;
pub use memopt_passes as passes;
pub use memopt_passes::{HostPass, Outcome, Pass, Pipeline};

pub use self::error::Error;
pub use self::optimizer::Optimizer;

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Guide;

/// Reads and verifies LLVM 22 text. [`ir::text`] has options, and the places of instructions in the text.
pub fn parse(source: impl AsRef<[u8]>) -> Result<Module, ParseError> {
    ir::text::parse(source.as_ref(), &Default::default())
}

/// Reads and verifies bitcode or text, whichever `bytes` hold. [`ir::bitcode`] has options.
pub fn read(bytes: impl AsRef<[u8]>) -> Result<Module, Error> {
    let bytes = bytes.as_ref();
    if ir::bitcode::is_bitcode(bytes) { Ok(ir::bitcode::read(bytes, &Default::default())?) } else { Ok(parse(bytes)?) }
}

/// Runs a pipeline such as `default<O2>` or `sroa,gvn,dse`.
pub fn optimize(module: &mut Module, pipeline: &str) -> Result<Outcome, Error> {
    Optimizer::new().run(module, &pipeline.parse()?)
}

/// The text of `module`, as LLVM prints it. [`ir::text::print_module`] writes it out without holding it all.
pub fn print(module: &Module) -> String {
    let mut text = Vec::new();
    ir::text::print_module(module, &mut text).expect("writing to memory does not fail");
    String::from_utf8(text).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// `module` as LLVM 22 bitcode. It fails only for the few things that text can say and bitcode cannot, such as a null
/// byte in a string attribute.
///
/// ```
/// let module = memopt::read("define i8 @f() { ret i8 7 }")?;
/// let bytes = memopt::to_bitcode(&module)?;
/// assert_eq!(memopt::print(&memopt::read(&bytes)?), memopt::print(&module));
/// assert!(matches!(memopt::read(&bytes[..40]), Err(memopt::Error::Bitcode(_))));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn to_bitcode(module: &Module) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    ir::bitcode::write_module(module, &mut bytes).map(|()| bytes)
}
