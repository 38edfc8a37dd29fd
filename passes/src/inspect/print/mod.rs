//! Passes that change nothing, and print an analysis in LLVM's format, or draw it.

pub(crate) mod aa_eval;
pub(crate) mod dot;
pub(crate) mod memory_ssa;
pub(crate) mod points_to;
pub(crate) mod structure;

use memopt_ir::Module;
use memopt_ir::cfg::Flow;
use memopt_ir::text::FunctionPrinter;
use memopt_memssa::{Effects, Memory, ModuleFacts, View};

/// Calls `print` with each function's name and analyses.
fn for_each_function(module: &Module, facts: &ModuleFacts, mut print: impl FnMut(&str, &View, &FunctionPrinter)) {
    let ctx = &module.ctx;
    for func in &module.functions {
        let (effects, flow) = (Effects { ctx, func, facts }, Flow::new(func));
        let memory = Memory::new(effects, &flow);
        let name = String::from_utf8_lossy(ctx.symbol(ctx.global(func.global()).name));
        print(&name, &View::new(effects, &flow, &memory), &FunctionPrinter::new(ctx, func));
    }
}
