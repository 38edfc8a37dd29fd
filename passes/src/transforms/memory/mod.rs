//! The passes that remove loads, stores, copies and the objects behind them.

pub(crate) mod const_tables;
pub(crate) mod dse;
pub(crate) mod gvn;
pub(crate) mod heap_to_stack;
pub(crate) mod memcpyopt;
pub(crate) mod sroa;
