//! The passes that change the control-flow graph.

pub(crate) mod adce;
pub(crate) mod simplifycfg;
