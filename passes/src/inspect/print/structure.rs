//! The passes that print the IR itself, its dominator trees and its loops.

use std::io::Write;

use memopt_ir::cfg::{Flow, Loop};
use memopt_ir::text::{FunctionPrinter, print_module};
use memopt_ir::{Block, Module};
use memopt_memssa::ModuleFacts;

use crate::pass::Action;
use crate::{Outcome, PassInfo, RunOptions};

pub(crate) static MODULE_PASS: PassInfo = PassInfo::new("print", "Prints the module", Action::Print(module));
pub(crate) static FUNCTION_PASS: PassInfo =
    PassInfo::new("print<function>", "Prints each function; `print` among function passes", Action::Print(functions));
pub(crate) static DOMINATORS_PASS: PassInfo =
    PassInfo::new("print<domtree>", "Prints each function's dominator tree", Action::Print(dominators));
pub(crate) static LOOPS_PASS: PassInfo =
    PassInfo::new("print<loops>", "Prints each function's loops", Action::Print(loops));

fn module(module: &Module, _: &ModuleFacts, _: &RunOptions, outcome: &mut Outcome) {
    _ = print_module(module, &mut outcome.printed);
}

fn functions(module: &Module, _: &ModuleFacts, _: &RunOptions, outcome: &mut Outcome) {
    for func in &module.functions {
        _ = write!(outcome.printed, "\n{}", FunctionPrinter::new(&module.ctx, func).function());
    }
}

fn dominators(module: &Module, _: &ModuleFacts, _: &RunOptions, outcome: &mut Outcome) {
    /// LLVM prints two numbers for each node that it has not yet computed, and tests match the braces.
    const UNNUMBERED: &str = "{4294967295,4294967295}";
    let out = &mut outcome.printed;
    for func in &module.functions {
        let (flow, printer) = (Flow::new(func), FunctionPrinter::new(&module.ctx, func));
        _ = writeln!(out, "DominatorTree for function: {}", module.ctx.global_name(func.global()));
        _ = writeln!(out, "{}{}", "=".repeat(29), "-".repeat(32));
        _ = writeln!(out, "Inorder Dominator Tree: DFSNumbers invalid: 0 slow queries.");
        for &block in flow.dom.preorder() {
            let level = (flow.dom.depth(block) - flow.dom.depth(func.entry())) as usize;
            let indent = "  ".repeat(level + 1);
            _ = writeln!(out, "{indent}[{}] {} {UNNUMBERED} [{level}]", level + 1, printer.operand(block));
        }
        _ = writeln!(out, "Roots: {} ", printer.operand(func.entry()));
    }
}

fn loops(module: &Module, _: &ModuleFacts, _: &RunOptions, outcome: &mut Outcome) {
    let out = &mut outcome.printed;
    for func in &module.functions {
        let (flow, printer) = (Flow::new(func), FunctionPrinter::new(&module.ctx, func));
        let (cfg, loops) = (&flow.cfg, flow.loops());
        _ = writeln!(out, "Loop info for function '{}':", module.ctx.global_name(func.global()));
        // LLVM lists the outermost loops from the last to the first, and the loops within each from the first.
        let mut listed: Vec<Loop> = loops.iter().collect();
        listed
            .sort_by_key(|&it| (std::cmp::Reverse(cfg.rank(loops.header(loops.outermost(it)))), loops.span(it).start));
        for around in listed {
            let (header, depth) = (loops.header(around), loops.depth(around));
            let describe = |&block: &Block| {
                let successors = cfg.successors(block);
                let roles = [
                    ("<header>", block == header),
                    ("<latch>", successors.contains(&header)),
                    ("<exiting>", successors.iter().any(|&next| !loops.contains(around, next))),
                ];
                printer.operand(block) + &roles.iter().filter(|role| role.1).map(|role| role.0).collect::<String>()
            };
            let mut blocks = loops.blocks(around).to_vec();
            blocks.sort_by_key(|&block| cfg.rank(block));
            let (indent, blocks) = ("    ".repeat(depth as usize - 1), blocks.iter().map(describe).collect::<Vec<_>>());
            _ = writeln!(out, "{indent}Loop at depth {depth} containing: {}", blocks.join(","));
        }
    }
}
