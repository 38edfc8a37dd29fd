//! What a front end is told when it misuses the builder.

use std::fmt;
use std::ops::Range;

use crate::{Context, Global};

/// The kinds of mistake that building can meet.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Misuse {
    /// A block that is in use was never sealed.
    UnsealedBlock,
    /// Control can reach the end of a block that has no terminator.
    UnterminatedBlock,
    /// A branch goes to a block that has been sealed.
    EdgeIntoSealedBlock,
    /// Building was to go on in a block that already has its terminator.
    TerminatedBlock,
    /// An operand, an argument, a result or a variable has the wrong type.
    WrongType,
    /// A conditional or a loop was ended, left or continued without being begun, or was never ended.
    Unbalanced,
    /// A value, block, variable, parameter or target does not exist here.
    UnknownEntity,
    /// A name, or a function's body, is there already.
    Redefinition,
    /// The result breaks another rule of the IR, as when a value is used where its definition does not dominate.
    InvalidIr,
}

/// The first mistake made while building.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct BuildError {
    /// Its kind.
    pub misuse: Misuse,
    /// What is wrong, with the names of the function, block or variable.
    pub message: String,
    /// What [`Builder::set_span`](super::Builder::set_span) had last been given, where one instruction is at fault.
    pub span: Option<Range<usize>>,
}

impl BuildError {
    pub(super) fn new(misuse: Misuse, message: String) -> Self {
        Self { misuse, message, span: None }
    }

    pub(super) fn in_function(ctx: &Context, function: Global, misuse: Misuse, problem: &str) -> Self {
        Self::new(misuse, format!("in function '{}': {problem}", ctx.global_name(function)))
    }
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for BuildError {}
