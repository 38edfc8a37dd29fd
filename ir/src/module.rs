//! A whole translation unit.

use crate::{Context, Function};

/// A module: the shared tables, and the bodies of its functions.
#[non_exhaustive]
pub struct Module {
    /// Everything that functions share.
    pub ctx: Context,
    /// The body of each defined function, in the order of the text.
    pub functions: Vec<Function>,
}

impl Module {
    /// A module with no functions.
    pub fn new(ctx: Context) -> Self {
        Self { ctx, functions: Vec::new() }
    }
}
