//! The analyses that several passes share, above those of `memopt_memssa`.

pub(crate) mod between;
pub(crate) mod counted_loop;
pub(crate) mod frequency;
pub(crate) mod guards;
pub(crate) mod liveness;
pub(crate) mod loop_overwrite;
pub(crate) mod must_execute;
pub(crate) mod non_null;
pub(crate) mod owners;
pub(crate) mod redundancy;
pub(crate) mod require;
pub(crate) mod undefined;
pub(crate) mod wipes;
