//! The passes on loops.

pub(crate) mod lcssa;
pub(crate) mod licm;
pub(crate) mod loop_simplify;
