//! LLVM 22 IR: its data structures, text format, verifier and control-flow analyses.
//!
//! A [`Module`] is a shared [`Context`] and one [`Function`] body for each definition.
//!
//! Invariants:
//! - Every entity is a 32-bit index into an arena, and no edit moves or reuses an index.
//! - Functions share no mutable state. The context interns through `&self`, so bodies are parsed, optimized and
//!   printed in parallel. The index that interning returns depends on thread timing, so it may be compared for
//!   equality and hashed, but must never decide an order that reaches the output.

mod append_vec;
mod attributes;
pub mod build;
pub mod bytes;
pub mod cfg;
mod constant;
mod context;
mod cursor;
mod data_layout;
pub mod debug_info;
mod debug_record;
pub mod fold;
mod function;
mod global;
mod inst;
mod interner;
mod intrinsics;
mod known_intrinsic;
mod memory_effects;
mod metadata;
mod module;
mod parallel;
mod side_table;
pub mod ssa;
mod strip;
pub mod text;
mod type_layout;
mod types;
mod value;
pub mod verify;
mod views;

pub use attributes::{AllocKind, Attr, AttrKind, AttrList, AttrListData, AttrSet, AttrSetData};
pub use constant::{Const, ConstData, ConstExpr, ConstKind, InlineAsm, Int};
pub use context::{Context, Symbol};
pub use cursor::Cursor;
pub use data_layout::{Align, Alignments, DataLayout};
pub use debug_record::{DebugLocation, DebugRecord};
pub use function::{Function, Position, Use};
pub use global::{
    Comdat, ComdatKind, DllStorage, FunctionDecl, Global, GlobalData, GlobalKind, Linkage, Sanitizer, TlsModel,
    UnnamedAddr, Variable, Visibility,
};
pub use inst::{
    Access, AllocaKind, BinOp, CallSig, CallSigData, CastOp, Flags, FloatPred, Indices, IntPred, Op, Ordering, RmwOp,
    SyncScope, TailKind,
};
pub use known_intrinsic::Intrinsic;
pub use memory_effects::{CaptureInfo, Captures, MemoryEffects, MemoryKind, ModRef};
pub use metadata::{Attachments, Md, MdKind, NodeKind};
pub use module::Module;
pub use parallel::{may_use_threads, on_this_thread};
pub use side_table::SideTable;
pub use type_layout::Layout;
pub use types::{FloatKind, FunctionType, StructBody, Type, TypeKind};
pub use value::{Arg, Block, Inst, Value, ValueKind};
pub use views::{Call, Load, MemIntrinsic, MemSource, Store};
