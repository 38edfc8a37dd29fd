//! The passes across functions.

pub(crate) mod const_globals;
pub(crate) mod devirtualize;
pub(crate) mod function_attrs;
pub(crate) mod thread_local_atomics;
pub(crate) mod thread_local_locks;
