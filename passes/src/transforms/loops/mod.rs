//! The passes on loops.

pub(crate) mod indvars;
pub(crate) mod lcssa;
pub(crate) mod licm;
pub(crate) mod loop_deletion;
pub(crate) mod loop_idiom;
pub(crate) mod loop_rotate;
pub(crate) mod loop_simplify;
pub(crate) mod loop_unroll;
pub(crate) mod loop_unswitch;
pub(crate) mod loop_versioning;
