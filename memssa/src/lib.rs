//! Alias analysis and MemorySSA.
#![allow(dead_code)]

mod address;
mod alias;
mod effects;
mod facts;
pub mod merge;

pub use address::{Address, AddressKey, BaseKind, Extension, Term, Terms, constant_gep_offset};
pub use effects::{Allocation, Behavior, Effects, InitialBytes};
pub use facts::{AliasAnalysis, AnalysisOptions, ModuleFacts};
