//! Small tools and edits that several transformations share.

pub(crate) mod addresses;
pub(crate) mod block_map;
pub(crate) mod budget;
pub(crate) mod constants;
pub(crate) mod copies;
pub(crate) mod dead_code;
pub(crate) mod edges;
pub(crate) mod flags;
pub(crate) mod library;
pub(crate) mod loop_form;
pub(crate) mod references;
pub(crate) mod scopes;
pub(crate) mod signatures;
pub(crate) mod tables;
pub(crate) mod transfers;
pub(crate) mod weights;
