//! `aa-eval`: asks the alias chain about every pair of accessed pointers and calls, and counts its answers.

use std::fmt::Write;

use indexmap::IndexSet;
use memopt_ir::text::{FunctionPrinter, type_text};
use memopt_ir::{Inst, ModRef, Module, Op, Type, Value};
use memopt_memssa::{Alias, Location, ModuleFacts, View};

use crate::pass::Action;
use crate::{PassInfo, RunOptions};

pub(crate) static PASS: PassInfo =
    PassInfo::new("aa-eval", "Counts the answers of the alias chain", Action::Print(print));

#[derive(Default)]
struct Evaluation {
    text: String,
    prints_answers: bool,
    /// No, may, partial and must.
    aliases: [u64; 4],
    /// None, mod, ref and both.
    mod_refs: [u64; 4],
}

fn print(module: &Module, facts: &ModuleFacts, options: &RunOptions, outcome: &mut crate::Outcome) {
    let out = &mut outcome.printed;
    let mut evaluation = Evaluation { prints_answers: options.print_alias_answers, ..Evaluation::default() };
    super::for_each_function(module, facts, |name, view, printer| evaluation.function(name, view, printer));
    if !module.functions.is_empty() {
        evaluation.summarize();
    }
    out.extend(evaluation.text.bytes());
}

impl Evaluation {
    fn line(&mut self, line: impl FnOnce() -> String) {
        if self.prints_answers {
            _ = writeln!(self.text, "{}", line());
        }
    }

    fn function(&mut self, name: &str, view: &View, printer: &FunctionPrinter) {
        let (ctx, func) = (view.ctx, view.func);
        let reachable = || func.all_insts().filter(|&inst| view.flow.cfg.is_reachable(func.block_of(inst)));
        let accessed = |inst| match func.op(inst) {
            Op::Load(_) => Some((func.operand(inst, 0), func.inst_type(inst))),
            Op::Store(_) => Some((func.operand(inst, 1), func.type_of(ctx, func.operand(inst, 0)))),
            _ => None,
        };
        let pointers: IndexSet<(Value, Type)> = reachable().filter_map(accessed).collect();
        let calls: Vec<Inst> = reachable().filter(|&inst| func.op(inst).call_sig().is_some()).collect();
        self.line(|| format!("Function: {name}: {} pointers, {} call sites", pointers.len(), calls.len()));

        let located: Vec<Location> =
            pointers.iter().map(|&(pointer, ty)| Location::new(view.address(pointer), view.size_of(ty))).collect();
        let names: Vec<String> = pointers.iter().map(|&(pointer, _)| printer.operand(pointer)).collect();
        let describe = |place: usize| {
            let (pointer, ty) = pointers[place];
            let space = ctx.address_space(func.type_of(ctx, pointer)).filter(|&space| space != 0);
            format!(
                "{}{}* {}",
                type_text(ctx, ty),
                space.map(|space| format!(" addrspace({space})")).unwrap_or_default(),
                names[place]
            )
        };
        for later in 0..pointers.len() {
            for earlier in 0..later {
                let (first, second) = if names[earlier] < names[later] { (earlier, later) } else { (later, earlier) };
                let answer = view.alias(&located[first], &located[second]);
                self.alias(answer, || format!("{}, {}", describe(first), describe(second)));
            }
        }
        for &call in &calls {
            for (place, location) in located.iter().enumerate() {
                self.mod_ref(view.mod_ref(call, location), || {
                    format!("  Ptr: {}\t<->{}", describe(place), printer.inst(call))
                });
            }
        }
        for &call in &calls {
            for &other in calls.iter().filter(|&&other| other != call) {
                self.mod_ref(view.conflict(call, other, false), || {
                    format!(" {} <-> {}", printer.inst(call), printer.inst(other))
                });
            }
        }
    }

    fn alias(&mut self, answer: Alias, subjects: impl FnOnce() -> String) {
        let kind = match answer {
            Alias::No => 0,
            Alias::May => 1,
            Alias::Partial(_) => 2,
            Alias::Must => 3,
        };
        self.aliases[kind] += 1;
        self.line(|| {
            let offset = if let Alias::Partial(offset) = answer { format!(" (off {offset})") } else { String::new() };
            format!("  {}Alias{offset}:\t{}", ["No", "May", "Partial", "Must"][kind], subjects())
        });
    }

    fn mod_ref(&mut self, answer: ModRef, subjects: impl FnOnce() -> String) {
        let kind = usize::from(answer.may_write()) + 2 * usize::from(answer.may_read());
        self.mod_refs[kind] += 1;
        self.line(|| format!("  {}:{}", ["NoModRef", "Just Mod", "Just Ref", "Both ModRef"][kind], subjects()));
    }

    fn summarize(&mut self) {
        self.text += "===== Alias Analysis Evaluator Report =====\n";
        let labels = ["no alias", "may alias", "partial alias", "must alias"];
        self.table(self.aliases, "Alias", labels, "Pointer Alias Summary", "Evaluator Summary: No pointers!");
        let labels = ["no mod/ref", "mod", "ref", "mod & ref"];
        self.table(self.mod_refs, "ModRef", labels, "Mod/Ref Summary", "Mod/Ref Evaluator Summary: no mod/ref!");
    }

    fn table(&mut self, counts: [u64; 4], query: &str, labels: [&str; 4], summary: &str, if_empty: &str) {
        let total: u64 = counts.iter().sum();
        if total == 0 {
            _ = writeln!(self.text, "  Alias Analysis {if_empty}");
            return;
        }
        _ = writeln!(self.text, "  {total} Total {query} Queries Performed");
        for (count, label) in counts.iter().zip(labels) {
            _ = writeln!(
                self.text,
                "  {count} {label} responses ({}.{}%)",
                count * 100 / total,
                count * 1000 / total % 10
            );
        }
        let shares = counts.map(|count| format!("{}%", count * 100 / total));
        _ = writeln!(self.text, "  Alias Analysis Evaluator {summary}: {}", shares.join("/"));
    }
}
