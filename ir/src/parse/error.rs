//! A mistake in a text, and where it is.

use std::fmt;

/// Malformed or invalid IR. It prints as `line:column: message`.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Error {
    /// What is wrong.
    pub message: String,
    /// The place in the source, in bytes from its start.
    pub offset: usize,
    /// The line, from 1.
    pub line: usize,
    /// The column in bytes, from 1.
    pub column: usize,
}

impl Error {
    pub(super) fn new(source: &[u8], offset: usize, message: impl Into<String>) -> Self {
        // The end of the file is shown as the end of its last line.
        let offset = if offset >= source.len() { source.trim_ascii_end().len() } else { offset };
        let before = &source[..offset];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let line = 1 + memchr::memchr_iter(b'\n', before).count();
        Self { message: message.into(), offset, line, column: 1 + offset - line_start }
    }

    /// A front end's own complaint about the byte at `offset` in `source`.
    pub fn at(source: &[u8], offset: usize, message: impl Into<String>) -> Self {
        let offset = offset.min(source.len());
        let lines = source[..offset].split(|&byte| byte == b'\n');
        let (line, column) = lines.fold((0, 0), |(line, _), text| (line + 1, text.len() + 1));
        Self { message: message.into(), offset, line, column }
    }

    /// The line of `source` that the mistake is on, without its line ending.
    pub fn source_line<'s>(&self, source: &'s [u8]) -> &'s [u8] {
        let rest = &source[self.offset + 1 - self.column..];
        let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        line.strip_suffix(b"\r").unwrap_or(line)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for Error {}
