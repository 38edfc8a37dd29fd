//! An `opt` with one more alias analysis, for a language whose collected heap is in address space 1.
//!
//! LLVM must assume that two address spaces can reach the same bytes. This language knows that they cannot.
//!
//! ```sh
//! cargo run --example custom_alias -- -O2 in.ll
//! ```

use std::process::ExitCode;

use memopt::memssa::{Location, View};
use memopt::{HostAliasAnalysis, Optimizer};

const HEAP: u32 = 1;

fn main() -> ExitCode {
    let heap = HostAliasAnalysis::new("heap-aa", |view, a, b| is_in_heap(view, a) && !is_in_heap(view, b));
    memopt::cli::main_with(&Optimizer::new().with_alias_analysis(heap), std::env::args_os())
}

fn is_in_heap(view: &View, location: &Location) -> bool {
    view.ctx.address_space(view.func.type_of(view.ctx, location.address.base)) == Some(HEAP)
}
