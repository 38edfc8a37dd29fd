//! Sets that know nothing of the IR.

pub(crate) mod byte_set;
pub(crate) mod parallel;
pub(crate) mod sparse_set;
