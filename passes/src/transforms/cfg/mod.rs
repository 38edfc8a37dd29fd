//! The passes that change the control-flow graph.

pub(crate) mod adce;
pub(crate) mod correlated_propagation;
pub(crate) mod jump_threading;
pub(crate) mod lower_expect;
pub(crate) mod sccp;
pub(crate) mod simplifycfg;
pub(crate) mod tailcallelim;
