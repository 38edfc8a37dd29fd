//! The passes across functions.

pub(crate) mod function_attrs;
