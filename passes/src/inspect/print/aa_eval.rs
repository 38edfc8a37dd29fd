//! `aa-eval`: asks the alias chain about every pair of accessed pointers and calls, and counts its answers.

use std::fmt::Write;

use indexmap::IndexSet;
use memopt_ir::text::{FunctionPrinter, type_text};
use memopt_ir::{Inst, ModRef, Module, Op, Type, Value};
use memopt_memssa::{Alias, Location, ModuleFacts, View};

use crate::pass::Action;
use crate::{AliasAnswer, PassInfo, RunOptions};

pub(crate) static PASS: PassInfo =
    PassInfo::new("aa-eval", "Counts the answers of the alias chain", Action::Print(print));

struct Evaluation<'a> {
    text: String,
    options: &'a RunOptions,
    /// No, may, partial and must.
    aliases: [u64; 4],
    /// None, mod, ref and both.
    mod_refs: [u64; 4],
}

fn print(module: &Module, facts: &ModuleFacts, options: &RunOptions, outcome: &mut crate::Outcome) {
    let out = &mut outcome.printed;
    let mut evaluation = Evaluation { text: String::new(), options, aliases: [0; 4], mod_refs: [0; 4] };
    super::for_each_function(module, facts, |name, view, printer| evaluation.function(name, view, printer));
    if !module.functions.is_empty() {
        evaluation.summarize();
    }
    out.extend(evaluation.text.bytes());
}

impl Evaluation<'_> {
    fn line(&mut self, kind: AliasAnswer, line: impl FnOnce() -> String) {
        if self.options.print_alias_answers || self.options.printed_answers.contains(&kind) {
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
        if self.options.print_alias_answers || !self.options.printed_answers.is_empty() {
            _ = writeln!(self.text, "Function: {name}: {} pointers, {} call sites", pointers.len(), calls.len());
        }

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
                self.alias(answer, || format!("\t{}, {}", describe(first), describe(second)));
            }
        }
        if self.options.evaluate_alias_metadata {
            let locate = |inst| {
                let (pointer, ty) = accessed(inst)?;
                Some((inst, Location::new(view.address(pointer), view.size_of(ty)).with_tags(func.attachments(inst))))
            };
            let (loads, stores): (Vec<_>, Vec<_>) =
                reachable().filter_map(locate).partition(|&(inst, _)| func.as_load(inst).is_some());
            let with_loads = loads.iter().flat_map(|load| stores.iter().map(move |store| (load, store)));
            let with_stores =
                stores.iter().enumerate().flat_map(|(at, store)| stores[..at].iter().map(move |other| (store, other)));
            for (first, second) in with_loads.chain(with_stores) {
                let answer = view.alias(&first.1, &second.1);
                self.alias(answer, || format!(" {} <-> {}", printer.inst(first.0), printer.inst(second.0)));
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
        let (place, kind) = match answer {
            Alias::No => (0, AliasAnswer::NoAlias),
            Alias::May => (1, AliasAnswer::MayAlias),
            Alias::Partial(_) => (2, AliasAnswer::PartialAlias),
            Alias::Must => (3, AliasAnswer::MustAlias),
        };
        self.aliases[place] += 1;
        self.line(kind, || {
            let offset = if let Alias::Partial(offset) = answer { format!(" (off {offset})") } else { String::new() };
            format!("  {kind:?}{offset}:{}", subjects())
        });
    }

    fn mod_ref(&mut self, answer: ModRef, subjects: impl FnOnce() -> String) {
        let (place, kind, label) = match (answer.may_write(), answer.may_read()) {
            (false, false) => (0, AliasAnswer::NoModRef, "NoModRef"),
            (true, false) => (1, AliasAnswer::Mod, "Just Mod"),
            (false, true) => (2, AliasAnswer::Ref, "Just Ref"),
            (true, true) => (3, AliasAnswer::ModRef, "Both ModRef"),
        };
        self.mod_refs[place] += 1;
        self.line(kind, || format!("  {label}:{}", subjects()));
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
