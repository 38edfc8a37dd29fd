//! The passes on SSA values.

pub(crate) mod aggressive_instcombine;
pub(crate) mod dce;
pub(crate) mod early_cse;
pub(crate) mod instcombine;
pub(crate) mod instnamer;
pub(crate) mod instsimplify;
pub(crate) mod reassociate;
