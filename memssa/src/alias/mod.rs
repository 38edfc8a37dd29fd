//! Alias analysis.
pub(crate) mod scoped;
pub(crate) mod tbaa;
