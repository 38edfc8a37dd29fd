//! The numbers and layouts that LLVM has chosen for the IR's records. The reader and the writer share each table.

pub(super) mod attributes;
pub(super) mod codes;
pub(super) mod fields;
pub(super) mod nodes;

pub(super) const MAGIC: [u8; 4] = *b"BC\xc0\xde";
pub(super) const WRAPPER_MAGIC: [u8; 4] = [0xde, 0xc0, 0x17, 0x0b];

/// The number that LLVM would raise if it gave up reading older files.
pub(super) const EPOCH: u64 = 0;

/// The version of a module whose operands are relative and whose names are in a string table.
pub(super) const MODULE_VERSION: u64 = 2;
