//! LLVM 22 IR: its data structures, text and bitcode, verifier and control-flow analyses.
//!
//! A [`Module`] is a shared [`Context`] and one [`Function`] body for each definition.
//!
//! Invariants:
//! - Every entity is a 32-bit index into an arena, and no edit moves or reuses an index.
//! - Functions share no mutable state. The context interns through `&self`, so bodies are parsed, optimized and
//!   printed in parallel. The index that interning returns depends on thread timing, so it may be compared for
//!   equality and hashed, but must never decide an order that reaches the output.

pub mod bitcode;
pub mod build;
pub mod bytes;
pub mod cfg;
mod core;
pub mod debug_info;
mod eval;
#[doc(hidden)]
pub mod facts;
pub mod fold;
mod parse;
mod print;
mod simplify;
pub mod ssa;
mod support;
pub mod text;
pub mod verify;

pub use self::core::attributes::{AllocKind, Attr, AttrKind, AttrList, AttrListData, AttrSet, AttrSetData};
pub use self::core::constant::{Const, ConstData, ConstExpr, ConstKind, InlineAsm, Int};
pub use self::core::context::{Context, Symbol};
pub use self::core::cursor::Cursor;
pub use self::core::data_layout::{Align, Alignments, DataLayout};
pub use self::core::debug_record::{DebugLocation, DebugRecord};
pub use self::core::function::{Function, Position, Use};
pub use self::core::global::{
    Comdat, ComdatKind, DllStorage, FunctionDecl, Global, GlobalData, GlobalKind, Linkage, Sanitizer, TlsModel,
    UnnamedAddr, Variable, Visibility,
};
pub use self::core::inst::{
    Access, AllocaKind, BinOp, CallSig, CallSigData, CastOp, Flags, FloatPred, Indices, IntPred, Op, Ordering, RmwOp,
    SyncScope, TailKind,
};
pub use self::core::known_intrinsic::Intrinsic;
pub use self::core::memory_effects::{CaptureInfo, Captures, MemoryEffects, MemoryKind, ModRef};
pub use self::core::metadata::{Attachments, Md, MdKind, NodeKind};
pub use self::core::module::Module;
pub use self::core::type_layout::Layout;
pub use self::core::types::{FloatKind, FunctionType, StructBody, Type, TypeKind};
pub use self::core::value::{Arg, Block, Inst, Value, ValueKind};
pub use self::core::views::{Call, Load, MemIntrinsic, MemSource, Store};
#[doc(hidden)]
pub use self::eval::{Gep, constant_gep_offset};
pub use self::support::parallel::{may_use_threads, on_this_thread};
pub use self::support::side_table::SideTable;
#[doc(hidden)]
pub use self::support::{scc::Components, union_find::UnionFind};
