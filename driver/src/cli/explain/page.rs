//! The HTML report. It is a fixed page and its data; the page's script puts the user's text only into text nodes.
//!
//! Each function's data is compressed apart, and unpacked when the function is opened, so a large module loads at once.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use memopt_ir::text::FunctionPrinter;
use memopt_ir::{Block, Context, Function, Global, Inst, Module};
use memopt_memssa::{AccessKind, State, View};
use memopt_passes::{Finding, Subject};
use serde::Serialize;
use serde_json::json;

use super::json::{self, Record};
use super::{Explained, Explanation};
use crate::places::{Sources, demangled_name, symbol_name};

/// Each function as it was read, and which pass removed each of its accesses.
pub(in crate::cli) struct History {
    functions: HashMap<Global, Past>,
}

struct Past {
    original: Function,
    /// The accesses of the original that are still there.
    remaining: Vec<Inst>,
    removed_by: HashMap<Inst, &'static str>,
}

impl History {
    pub fn new(module: &Module) -> Self {
        let past = |func: &Function| {
            let remaining = func.all_insts().filter(|&inst| Subject::of(&module.ctx, func, inst).is_some()).collect();
            (func.global(), Past { original: func.clone(), remaining, removed_by: HashMap::new() })
        };
        Self { functions: module.functions.iter().map(past).collect() }
    }

    pub fn after_pass(&mut self, func: &Function, pass: &'static str) {
        if let Some(Past { remaining, removed_by, .. }) = self.functions.get_mut(&func.global()) {
            removed_by.extend(remaining.extract_if(.., |inst| !func.is_live(*inst)).map(|inst| (inst, pass)));
        }
    }
}

/// Names a line in both listings: an instruction by its index, and a block's label by a number below zero.
#[derive(Clone, Copy, Serialize)]
struct LineId(i64);

impl From<Inst> for LineId {
    fn from(inst: Inst) -> Self {
        Self(inst.as_u32().into())
    }
}

impl From<Block> for LineId {
    fn from(block: Block) -> Self {
        Self(-1 - i64::from(block.as_u32()))
    }
}

#[derive(Serialize)]
struct Line {
    id: LineId,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    removed_by: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory: Option<MemoryNode>,
}

/// A line's part in MemorySSA: its kind, and the states that it follows. The entry's label stands for `liveOnEntry`.
#[derive(Serialize)]
struct MemoryNode(&'static str, Vec<LineId>);

fn lines(
    ctx: &Context,
    func: &Function,
    of_block: impl Fn(Block) -> Option<MemoryNode>,
    of_inst: impl Fn(Inst) -> (Option<&'static str>, Option<MemoryNode>),
) -> Vec<Line> {
    let (printer, mut lines) = (FunctionPrinter::new(ctx, func), Vec::new());
    for block in func.blocks() {
        let text = format!("{}:", &printer.operand(block)[1..]);
        lines.push(Line { id: block.into(), text, removed_by: None, memory: of_block(block) });
        for inst in func.insts(block) {
            let (removed_by, memory) = of_inst(inst);
            lines.push(Line { id: inst.into(), text: printer.summary(inst), removed_by, memory });
        }
    }
    lines
}

fn lines_with_memory_ssa(view: &View) -> Vec<Line> {
    let (func, ssa) = (view.func, view.ssa());
    let line_of = |state| match state {
        State::LiveOnEntry => func.entry().into(),
        State::Def(def) => def.into(),
        State::Phi(block) => block.into(),
    };
    let of_block = |block| {
        let incoming = || view.flow.cfg.predecessors(block).iter().map(|&from| line_of(ssa.state_at_end(from)));
        match ssa.has_phi(block) {
            true => Some(MemoryNode("MemoryPhi", incoming().collect())),
            false => (block == func.entry()).then(|| MemoryNode("liveOnEntry", Vec::new())),
        }
    };
    let of_inst = |inst| {
        let kind = match ssa.kind(inst)? {
            AccessKind::Def => "MemoryDef",
            AccessKind::Use => "MemoryUse",
            AccessKind::Exit => return None,
        };
        Some(MemoryNode(kind, vec![line_of(ssa.state_before(func, inst))]))
    };
    lines(view.ctx, func, of_block, |inst| (None, of_inst(inst)))
}

/// One function's part of the page.
pub(super) struct Listing {
    /// JSON, deflated, in base 64.
    packed: String,
    removed: BTreeMap<&'static str, usize>,
}

impl Listing {
    pub fn new(sources: &Sources, history: &History, view: &View, findings: &[Finding]) -> Self {
        #[derive(Serialize)]
        struct Marked {
            id: LineId,
            culprit: Option<LineId>,
            #[serde(flatten)]
            record: Record,
        }
        #[derive(Serialize)]
        struct Data {
            before: Vec<Line>,
            after: Vec<Line>,
            findings: Vec<Marked>,
        }
        let (past, speaker) = (&history.functions[&view.func.global()], sources.of(view.func.global()));
        let mark = |finding: &Finding| Marked {
            id: finding.inst.into(),
            culprit: finding.culprit.map(LineId::from),
            record: Record::new(&speaker, finding),
        };
        let data = Data {
            before: lines(view.ctx, &past.original, |_| None, |inst| (past.removed_by.get(&inst).copied(), None)),
            after: lines_with_memory_ssa(view),
            findings: findings.iter().map(mark).collect(),
        };
        let text = serde_json::to_vec(&data).expect("the data has no map");
        let mut removed = BTreeMap::new();
        past.removed_by.values().for_each(|&pass| *removed.entry(pass).or_default() += 1);
        Self { packed: BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec(&text, 2)), removed }
    }
}

pub(super) fn write(explanation: &Explanation, pipeline: &str, out: &mut dyn Write) -> io::Result<()> {
    let (ctx, mut passes) = (explanation.sources.ctx, BTreeMap::<&str, usize>::new());
    let mut entry = |explained: &Explained| {
        let listing = explained.listing.as_ref().expect("each function has a listing when there is a page");
        listing.removed.iter().for_each(|(pass, count)| *passes.entry(pass).or_default() += count);
        let mut causes = BTreeMap::<&str, usize>::new();
        explained.findings.iter().for_each(|finding| *causes.entry(finding.cause.name()).or_default() += 1);
        let (name, symbol) = (demangled_name(ctx, explained.function), symbol_name(ctx, explained.function));
        json!({ "name": name, "symbol": symbol, "removed": listing.removed, "causes": causes, "packed": listing.packed })
    };
    let functions: Vec<_> = explanation.functions.iter().map(&mut entry).collect();
    let data = json!({
        "input": explanation.sources.input.name,
        "pipeline": pipeline,
        "passes": passes,
        "causes": json::causes(explanation),
        "warnings": json::warnings(explanation),
        "functions": functions,
    });
    // Only a `<` can end a script element, and in JSON it can only be inside a string, where it may be escaped.
    let data = data.to_string().replace('<', "\\u003c");
    write!(
        out,
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        data = data
    )
}
