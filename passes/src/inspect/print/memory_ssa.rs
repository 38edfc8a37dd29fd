//! `print<memoryssa>` and `print<memoryssa-walker>`: a function with its MemorySSA in comments.

use memopt_ir::text::{FunctionPrinter, Place};
use memopt_ir::{Block, Inst, Module};
use memopt_memssa::{AccessKind, Clobber, ModuleFacts, State, View};
use rustc_hash::FxHashMap;

use crate::pass::Action;
use crate::{Graph, Outcome, PassInfo, RunOptions};

pub(crate) static PASS: PassInfo =
    PassInfo::new("print<memoryssa>", "Prints MemorySSA, each use with its clobber", Action::Print(print));
pub(crate) static WALKER_PASS: PassInfo = PassInfo::new(
    "print<memoryssa-walker>",
    "Prints MemorySSA and the clobber of every access",
    Action::Print(print_walker),
);

fn print(module: &Module, facts: &ModuleFacts, options: &RunOptions, outcome: &mut Outcome) {
    if !options.draw_memory_ssa {
        return print_all(module, facts, false, &mut outcome.printed);
    }
    super::for_each_function(module, facts, |name, view, printer| {
        let (annotator, title) = (Annotator::new(view, printer, false), format!("MSSA CFG for '{name}' function"));
        let phi = |block| view.ssa().has_phi(block).then(|| annotator.state(State::Phi(block)));
        let dot = super::dot::draw(&title, view.func, printer, phi, |inst| annotator.access(inst));
        outcome.graphs.push(Graph { function: view.func.global(), has_memory_ssa: true, dot });
    });
}

fn print_walker(module: &Module, facts: &ModuleFacts, _: &RunOptions, outcome: &mut Outcome) {
    print_all(module, facts, true, &mut outcome.printed);
}

fn print_all(module: &Module, facts: &ModuleFacts, walks_defs: bool, out: &mut Vec<u8>) {
    super::for_each_function(module, facts, |name, view, printer| {
        let annotator = Annotator::new(view, printer, walks_defs);
        let text = printer.function_with(|place, text| {
            let note = match place {
                Place::BlockStart(block) if view.ssa().has_phi(block) => Some(annotator.state(State::Phi(block))),
                Place::Before(inst) => annotator.access(inst),
                _ => None,
            };
            text.extend(note.map(|note| format!("; {note}\n")).unwrap_or_default().bytes());
        });
        out.extend(
            format!("MemorySSA{} for function: {name}\n{text}", if walks_defs { " (walker)" } else { "" }).bytes(),
        );
    });
}

struct Annotator<'a> {
    view: &'a View<'a>,
    printer: &'a FunctionPrinter<'a>,
    /// The defs are numbered in the order of the text, and then the phis in the order of the dominator tree.
    numbers: FxHashMap<State, usize>,
    walks_defs: bool,
}

impl<'a> Annotator<'a> {
    fn new(view: &'a View<'a>, printer: &'a FunctionPrinter<'a>, walks_defs: bool) -> Self {
        let ssa = view.ssa();
        let defs = view.func.all_insts().filter(|&inst| ssa.kind(inst) == Some(AccessKind::Def)).map(State::Def);
        let phis = view.flow.dom.preorder().iter().copied().filter(|&block| ssa.has_phi(block)).map(State::Phi);
        Self { view, printer, numbers: defs.chain(phis).zip(1..).collect(), walks_defs }
    }

    fn number(&self, state: State) -> String {
        self.numbers.get(&state).map_or_else(|| "liveOnEntry".to_owned(), usize::to_string)
    }

    fn clobber(&self, inst: Inst) -> State {
        match self.view.clobber_of_access(inst, None) {
            Clobber::None => State::LiveOnEntry,
            Clobber::Def(def) => State::Def(def),
            Clobber::Phi(block) => State::Phi(block),
            Clobber::OutOfBudget(state) => state,
        }
    }

    fn access(&self, inst: Inst) -> Option<String> {
        let own = match self.view.ssa().kind(inst)? {
            AccessKind::Exit => return None,
            AccessKind::Use => format!("MemoryUse({})", self.number(self.clobber(inst))),
            AccessKind::Def => self.state(State::Def(inst)),
        };
        Some(if self.walks_defs { format!("{own} - clobbered by {}", self.state(self.clobber(inst))) } else { own })
    }

    /// The definition of a state.
    fn state(&self, state: State) -> String {
        match state {
            State::LiveOnEntry => self.number(state),
            State::Def(def) => {
                let before = self.number(self.view.ssa().state_before(self.view.func, def));
                let clobber =
                    if self.walks_defs { format!("->{}", self.number(self.clobber(def))) } else { String::new() };
                format!("{} = MemoryDef({before}){clobber}", self.number(state))
            }
            State::Phi(block) => format!("{} = MemoryPhi({})", self.number(state), self.operands(block).join(",")),
        }
    }

    fn operands(&self, block: Block) -> Vec<String> {
        let View { func, flow, .. } = *self.view;
        let mut sources: Vec<Block> = func.predecessors(block).collect();
        sources.sort_by_key(|&from| flow.dom.subtree(from).start);
        let operand = |from: Block| {
            let label = if func.name(from).is_empty() {
                self.printer.operand(from)
            } else {
                String::from_utf8_lossy(func.name(from)).into()
            };
            format!("{{{label},{}}}", self.number(self.view.ssa().state_at_end(from)))
        };
        sources.into_iter().map(operand).collect()
    }
}
