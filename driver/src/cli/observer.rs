//! The flags that watch each run of a pass, such as `-print-after`.

use memopt_ir::text::FunctionPrinter;
use memopt_ir::{Function, Module};
use memopt_passes::Observer;

use super::changes::Changes;
use super::flags::Flags;
use super::report::say;
use crate::places::symbol_name;

/// What stands for a function's name in the run of a module pass.
const WHOLE_MODULE: &str = "[module]";

pub(super) struct Tracer<'a> {
    flags: &'a Flags,
    /// How many runs of a pass on a function have been numbered.
    runs: i64,
    changes: Option<Changes>,
}

impl<'a> Tracer<'a> {
    /// `None` if no flag needs one, so that the passes can run in parallel.
    pub fn new(flags: &'a Flags, module: &Module) -> Option<Self> {
        let prints = !flags.print_before.is_empty() || !flags.print_after.is_empty();
        let lists_runs = flags.opt_bisect_limit.is_some() || flags.debug_pass_manager.is_some();
        let changes = flags.print_changed.map(|style| Changes::new(style, || crate::print(module)));
        let is_needed = prints || flags.print_before_all || flags.print_after_all || lists_runs;
        (is_needed || changes.is_some()).then_some(Self { flags, runs: 0, changes })
    }

    /// Numbers one run, and says whether it is within the limit.
    fn may_run(&mut self, pass: &str, subject: &str) -> bool {
        let Some(limit) = self.flags.opt_bisect_limit else { return true };
        self.runs += 1;
        let is_skipped = limit >= 0 && self.runs > limit;
        let not = if is_skipped { "NOT " } else { "" };
        say(format!("BISECT: {not}running pass ({}) {pass} on {subject}\n", self.runs));
        !is_skipped
    }

    fn is_shown(&self, module: &Module, func: &Function) -> bool {
        let wanted = &self.flags.filter_print_funcs;
        wanted.is_empty() || wanted.contains(&symbol_name(&module.ctx, func.global()))
    }

    /// What is printed for a run on `func`, or on the whole module. `None` if `-filter-print-funcs` leaves it out.
    fn text(&self, module: &Module, func: Option<&Function>) -> Option<String> {
        let of_function = |func| FunctionPrinter::new(&module.ctx, func).function();
        match func {
            Some(func) if !self.is_shown(module, func) => None,
            Some(func) if !self.flags.print_module_scope => Some(of_function(func)),
            None if !self.flags.print_module_scope && !self.flags.filter_print_funcs.is_empty() => {
                Some(module.functions.iter().filter(|func| self.is_shown(module, func)).map(of_function).collect())
            }
            _ => Some(crate::print(module)),
        }
    }

    fn dump(&self, when: &str, module: &Module, func: Option<&Function>, pass: &str) {
        if func.is_none() && !self.flags.print_module_scope {
            return module.functions.iter().for_each(|func| self.dump(when, module, Some(func), pass));
        }
        if let Some(text) = self.text(module, func) {
            say(format!("; *** IR Dump {when} {pass} on {} ***\n{text}", subject(module, func)));
        }
    }

    fn before(&mut self, module: &Module, func: Option<&Function>, pass: &'static str) -> bool {
        let subject = subject(module, func);
        if !self.may_run(pass, &subject) {
            return false;
        }
        if self.flags.debug_pass_manager.is_some() {
            let size = func.map(|func| match func.all_insts().count() {
                1 => " (1 instruction)".to_owned(),
                count => format!(" ({count} instructions)"),
            });
            say(format!("Running pass: {pass} on {subject}{}\n", size.unwrap_or_default()));
        }
        if self.flags.print_before_all || self.flags.print_before.iter().any(|name| name == pass) {
            self.dump("Before", module, func, pass);
        }
        if let Some(text) = self.changes.as_ref().and_then(|_| self.text(module, func))
            && let Some(changes) = &mut self.changes
        {
            changes.before_pass(text);
        }
        true
    }

    fn after(&mut self, module: &Module, func: Option<&Function>, pass: &'static str) {
        if self.flags.print_after_all || self.flags.print_after.iter().any(|name| name == pass) {
            self.dump("After", module, func, pass);
        }
        if let Some(changes) = &self.changes
            && let Some(text) = self.text(module, func)
        {
            changes.after_pass(pass, &subject(module, func), &text);
        }
    }
}

fn subject(module: &Module, func: Option<&Function>) -> String {
    func.map_or_else(|| WHOLE_MODULE.into(), |func| symbol_name(&module.ctx, func.global()))
}

impl Observer for Tracer<'_> {
    fn before_pass(&mut self, module: &Module, func: &Function, pass: &'static str) -> bool {
        self.before(module, Some(func), pass)
    }

    fn before_module_pass(&mut self, module: &Module, pass: &'static str) -> bool {
        self.before(module, None, pass)
    }

    fn after_module_pass(&mut self, module: &Module, pass: &'static str) {
        self.after(module, None, pass);
    }

    fn after_pass(&mut self, module: &Module, func: &Function, pass: &'static str) {
        self.after(module, Some(func), pass);
    }
}
