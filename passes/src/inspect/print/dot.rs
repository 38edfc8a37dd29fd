//! `dot-cfg`: each function's graph of blocks, for Graphviz.

use std::fmt::Write as _;

use memopt_ir::text::FunctionPrinter;
use memopt_ir::{Block, Function, Inst, Module, Op};

use crate::Graph;
use crate::pass::Action;
use crate::{ModuleUnit, PassInfo};

pub(crate) static PASS: PassInfo =
    PassInfo::new("dot-cfg", "Draws each function's blocks and branches for Graphviz", Action::Module(run));

fn run(unit: &mut ModuleUnit) {
    let Module { ctx, functions, .. } = &*unit.module;
    for func in functions {
        let name = String::from_utf8_lossy(ctx.symbol(ctx.global(func.global()).name));
        let dot =
            draw(&format!("CFG for '{name}' function"), func, &FunctionPrinter::new(ctx, func), |_| None, |_| None);
        unit.outcome.graphs.push(Graph { function: func.global(), has_memory_ssa: false, dot });
    }
}

/// `text` between quotes in DOT, where a backslash starts an escape and an ampersand an entity.
fn escaped(text: &str) -> String {
    text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, "?")
}

/// Draws `func`, with a comment after the label of any block, and before any instruction, that has one.
pub(super) fn draw(
    title: &str,
    func: &Function,
    printer: &FunctionPrinter,
    of_block: impl Fn(Block) -> Option<String>,
    of_inst: impl Fn(Inst) -> Option<String>,
) -> String {
    /// Graphviz cannot read a much longer string, nor lay out a much wider node.
    const MAX_LINE_CHARS: usize = 400;
    let mut dot = format!("digraph {{\n  label=\"{}\";\n  node [shape=box, fontname=monospace];\n", escaped(title));
    for block in func.blocks() {
        let comment = |text: Option<String>| text.map(|text| format!("  ; {text}"));
        let mut lines = vec![format!("{}:", &printer.operand(block)[1..])];
        lines.extend(comment(of_block(block)));
        for inst in func.insts(block) {
            lines.extend(comment(of_inst(inst)));
            lines.push(format!("  {}", printer.summary(inst)));
        }
        let quoted =
            |line: &String| format!("\"{}\\l\"", escaped(&line.chars().take(MAX_LINE_CHARS).collect::<String>()));
        let label = lines.iter().map(quoted).collect::<Vec<_>>().join("\n    + ");
        let has_accesses = lines.len() > 1 + func.insts(block).count();
        let style = if has_accesses { ", style=filled, fillcolor=lightyellow" } else { "" };
        _ = writeln!(dot, "  b{} [label={label}{style}];", block.as_u32());

        let end = func.terminator(block);
        for (position, target) in func.successors(block).enumerate() {
            let label = match (func.op(end), position) {
                (Op::CondBr, 0) => "T".into(),
                (Op::CondBr, _) => "F".into(),
                (Op::Switch, 0) => "default".into(),
                (Op::Switch, case) => printer.operand(func.operand(end, 2 * case)),
                (Op::Invoke(_), 1) => "unwind".into(),
                _ => String::new(),
            };
            _ = writeln!(dot, "  b{} -> b{} [label=\"{}\"];", block.as_u32(), target.as_u32(), escaped(&label));
        }
    }
    dot + "}\n"
}
