//! A whole translation unit.

use crate::{Context, Function};

/// A module: the shared tables, and the bodies of its functions.
#[non_exhaustive]
pub struct Module {
    /// Everything that functions share.
    pub ctx: Context,
    /// The body of each defined function, in the order of the text.
    pub functions: Vec<Function>,
    /// What the `ModuleID` comment says: usually the path that the module was read from.
    pub id: String,
    /// The `source_filename`.
    pub source_filename: Vec<u8>,
    /// The `target datalayout`, as it was written.
    pub data_layout_text: String,
    /// The `module asm` lines, each ended by a newline.
    pub assembly: Vec<u8>,
}

impl Module {
    /// A module with no functions.
    pub fn new(ctx: Context) -> Self {
        Self {
            ctx,
            functions: Vec::new(),
            id: String::new(),
            source_filename: Vec::new(),
            data_layout_text: String::new(),
            assembly: Vec::new(),
        }
    }
}
