//! A MemorySSA-driven optimizer for LLVM 22 IR.

pub mod cli;
