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
mod editor;
mod effects;
mod facts;
mod local;
mod points_to;
mod util;

use memopt_ir::{Context, Function, Value};

pub use address::location::{Location, Size};
pub use address::{Address, AddressKey, BaseKind, Extension, Term, Terms};
pub use editor::cfg_edits::CfgEdits;
pub use editor::{Editor, merge};
pub use effects::call_graph::{CallGraph, has_exact_body};
#[doc(hidden)]
pub use effects::library::is_deallocator;
#[doc(hidden)]
pub use effects::library_attributes::library_attributes;
pub use effects::{Allocation, Behavior, Effects, InitialBytes, UseEffect};
pub use facts::{AliasAnalysis, AnalysisOptions, ArgumentSummary, ModuleFacts};
pub use local::alias::Alias;
pub use local::alias::host::HostAliasAnalysis;
pub use local::captures::{Escape, Exit};
pub use local::escape::{EscapeAnalysis, EscapeLevel};
pub use local::index::{Onward, Unwinding};
pub use local::motion::{Direction, Motion, Obstacle};
pub use local::points_to::Pointee;
pub use local::ssa::{AccessKind, MemorySsa, State};
pub use local::view::{Memory, View};
pub use local::walker::Clobber;
#[doc(hidden)]
pub use points_to::FieldUses;
pub use points_to::{ContextSensitivity, PointsTo, Propagation, Shape, Site, Solver, points_to_relations};
pub use util::byte_set::ByteSet;
#[doc(hidden)]
pub use util::parallel::{edit_in_parallel, map_in_parallel};

/// The pointer and the offset of a `getelementptr` whose indices are constant, unless the offset wraps.
pub fn constant_gep_offset(ctx: &Context, func: &Function, value: Value) -> Option<(Value, i64)> {
    memopt_ir::constant_gep_offset(ctx, func, value)
}
