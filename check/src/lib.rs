//! An executable semantics of LLVM IR, and a check on it that one function may stand in for another.
//!
//! This is the optimizer's judge, so it uses only the IR's data structures. It shares no folding, no reading of bytes
//! and no model of effects with the passes: a wrong idea cannot be wrong in both. `docs/semantics.md` states what it
//! assumes where the Language Reference is silent.
//!
//! - [`run`] runs a program's `main`, and stops at undefined behaviour.
//! - [`refines`] runs two functions side by side on generated inputs. It can find a difference, and never proves that
//!   there is none.

mod inputs;
mod interpreter;
mod memory;
mod refinement;
mod values;

pub use inputs::Corpus;
pub use interpreter::program::Program;
pub use interpreter::run::{Fault, FaultKind, Origin, Touch, Watcher, run};
pub use refinement::{AreApart, Counterexample, Options, Report, Scope, Subject, changed_blocks, refines};
