//! One error type for a host that does several steps with `?`.

use std::fmt;

use memopt_passes::{PipelineError, RunError};

use crate::validation::Miscompile;
use crate::{BitcodeError, BuildError, ParseError};

/// Why parsing, building or optimizing failed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The text is not a valid module.
    Parse(ParseError),
    /// The builder was misused, or a description does not fit its function.
    Build(BuildError),
    /// The pipeline, or the name of a pass, is wrong.
    Pipeline(PipelineError),
    /// A pass failed. The module is not to be used.
    Run(RunError),
    /// [Validation](crate::Optimizer::run_validated) has found that a pass changes what a function does.
    Miscompile(Box<Miscompile>),
    /// The bitcode is damaged, is from an LLVM that is not supported, or is not a valid module.
    Bitcode(BitcodeError),
}

macro_rules! variants {
    ($($variant:ident $cause:ty),*) => {
        $(impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self::$variant(cause)
            }
        })*

        impl fmt::Display for Error {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant(cause) => cause.fmt(f),)*
                }
            }
        }
    };
}
variants!(
    Parse ParseError, Build BuildError, Pipeline PipelineError, Run RunError, Miscompile Box<Miscompile>,
    Bitcode BitcodeError
);

impl std::error::Error for Error {}
