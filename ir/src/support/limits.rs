//! The bounds on input. Each is far above what compilers emit; past one, parsing stops at once with an error.

/// How deep types, constants and metadata written in place may nest. It bounds every recursion over them.
pub const NESTING: usize = 1024;

/// The width of an integer type. This is LLVM's own limit.
pub const INTEGER_BITS: u32 = 1 << 23;

/// The significant bits of an integer constant; a negative one has as many as its type. Without this bound,
/// `i8388608 -1` would take a megabyte, and converting digits is quadratic.
pub const CONSTANT_BITS: u32 = 1 << 16;

/// The lanes of a vector. Some constants are printed lane by lane however they were written.
pub const VECTOR_LANES: u32 = 1 << 20;

/// The size of a text, whose offsets are kept in 32 bits.
pub const SOURCE_BYTES: usize = u32::MAX as usize - 1;
