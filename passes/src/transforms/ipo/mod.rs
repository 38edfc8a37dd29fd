//! The passes across functions.

pub(crate) mod argpromotion;
pub(crate) mod const_globals;
pub(crate) mod dead_fields;
pub(crate) mod dead_on_return;
pub(crate) mod deadargelim;
pub(crate) mod devirtualize;
pub(crate) mod export_scopes;
pub(crate) mod function_attrs;
pub(crate) mod globaldce;
pub(crate) mod globalopt;
pub(crate) mod inferattrs;
pub(crate) mod inline;
pub(crate) mod ipsccp;
pub(crate) mod thread_local_atomics;
pub(crate) mod thread_local_locks;
