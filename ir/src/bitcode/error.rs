//! What is wrong with a bitcode file, and where.

use std::fmt;

/// Damaged, unsupported or invalid bitcode. It prints as `byte 120: message`.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Error {
    /// What is wrong.
    pub message: String,
    /// Where the record at fault starts, in bytes from the start of the file. The verifier's errors have no place.
    pub offset: Option<usize>,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Some(offset) => write!(f, "byte {offset}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

/// The error is boxed so that the result of reading one field fits in registers.
pub(super) type Result<T> = std::result::Result<T, Box<Error>>;

#[cold]
pub(super) fn fail<T>(offset: usize, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Error { message: message.into(), offset: Some(offset) }))
}
