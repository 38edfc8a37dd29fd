//! Alias analysis and MemorySSA.
//!
//! A pass reads through a [`View`], which cannot change the IR, and changes it through an [`Editor`], which keeps
//! MemorySSA and every cache in step. The layers, each using only those before it:
//!
//! | layer | answers |
//! | --- | --- |
//! | [`Effects`] | What may this instruction do? May it run speculatively? |
//! | [`Address`], [`Location`] | Which bytes does it touch? |
//! | [`PointsTo`], [`EscapeAnalysis`] | Which objects can this pointer reach, and who else can? |
//! | [`View::alias`], [`View::mod_ref`] | Can these be the same bytes? |
//! | [`MemorySsa`] | Which write came last, to any memory? |
//! | [`View::clobber`] | Which write came last, to these bytes? |

mod address;
mod alias;
mod byte_set;
mod call_graph;
mod captures;
mod components;
mod editor;
mod effects;
mod escape;
mod facts;
mod index;
mod location;
pub mod merge;
mod motion;
mod points_to;
mod reach;
mod sparse_set;
mod ssa;
mod view;
mod walker;

pub use address::{Address, AddressKey, BaseKind, Extension, Term, Terms, constant_gep_offset};
pub use alias::Alias;
pub use alias::host::HostAliasAnalysis;
pub use byte_set::ByteSet;
pub use call_graph::{CallGraph, has_exact_body};
pub use captures::{Escape, Exit};
pub use editor::Editor;
pub use effects::{Allocation, Behavior, Effects, InitialBytes, UseEffect};
pub use escape::{EscapeAnalysis, EscapeLevel};
pub use facts::{AliasAnalysis, AnalysisOptions, ArgumentSummary, ModuleFacts};
pub use index::{Onward, Unwinding};
pub use location::{Location, Size};
pub use motion::{Direction, Motion, Obstacle};
pub use points_to::{Pointee, PointsTo, Site, Solver};
pub use ssa::{AccessKind, MemorySsa, State};
pub use view::{Memory, View};
pub use walker::Clobber;
