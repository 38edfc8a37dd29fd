//! The data structures of the IR, and the edits that keep them consistent.

pub(crate) mod attributes;
pub(crate) mod constant;
pub(crate) mod context;
pub(crate) mod cursor;
pub(crate) mod data_layout;
pub(crate) mod debug_record;
mod erase;
pub(crate) mod function;
pub(crate) mod global;
pub(crate) mod inst;
pub(crate) mod intrinsics;
pub(crate) mod known_intrinsic;
pub(crate) mod memory_effects;
pub(crate) mod metadata;
pub(crate) mod module;
pub(crate) mod strip;
pub(crate) mod type_layout;
pub(crate) mod types;
pub(crate) mod value;
pub(crate) mod views;
