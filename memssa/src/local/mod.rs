//! The analyses of one function: captures, the alias chain, MemorySSA, its walker, and the check on motion.

pub(crate) mod accesses;
pub(crate) mod alias;
pub(crate) mod captures;
pub(crate) mod escape;
pub(crate) mod index;
pub(crate) mod motion;
pub(crate) mod points_to;
pub(crate) mod reach;
pub(crate) mod ssa;
pub(crate) mod view;
pub(crate) mod walker;
