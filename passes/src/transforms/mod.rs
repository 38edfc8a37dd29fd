//! The transformations. None imports another: what two need is in `utils` or `analysis`.

pub(crate) mod cfg;
pub(crate) mod ipo;
pub(crate) mod loops;
pub(crate) mod memory;
pub(crate) mod scalar;
