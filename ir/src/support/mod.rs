//! Containers and graph algorithms that know nothing of the IR.

pub(crate) mod append_vec;
pub(crate) mod decimal;
pub(crate) mod interner;
pub mod limits;
pub(crate) mod parallel;
pub(crate) mod scc;
pub(crate) mod side_table;
pub(crate) mod union_find;
