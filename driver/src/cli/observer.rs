//! `-print-before`, `-print-after` and `-opt-bisect-limit`, and the history that `-report` shows.

use memopt_ir::text::FunctionPrinter;
use memopt_ir::{Function, Module};
use memopt_passes::Observer;

use super::explain::History;
use super::flags::Flags;
use super::places::symbol_name;
use super::report::say;

pub(super) struct Tracer<'a> {
    flags: &'a Flags,
    /// How many runs of a pass on a function have been numbered.
    runs: i64,
    pub history: Option<History>,
}

impl<'a> Tracer<'a> {
    /// `None` if no flag needs one, so that the passes can run in parallel.
    pub fn new(flags: &'a Flags, module: &Module) -> Option<Self> {
        let lists_passes = !flags.print_before.is_empty() || !flags.print_after.is_empty();
        let is_needed =
            lists_passes || flags.print_before_all || flags.print_after_all || flags.opt_bisect_limit.is_some();
        let history = flags.report.is_some().then(|| History::new(module));
        (is_needed || history.is_some()).then_some(Self { flags, runs: 0, history })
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

    fn dump(&self, when: &str, module: &Module, func: &Function, pass: &str) {
        let (name, wanted) = (symbol_name(&module.ctx, func.global()), &self.flags.filter_print_funcs);
        if wanted.is_empty() || wanted.contains(&name) {
            let text = FunctionPrinter::new(&module.ctx, func).function();
            say(format!("; *** IR Dump {when} {pass} on {name} ***\n{text}"));
        }
    }
}

impl Observer for Tracer<'_> {
    fn before_pass(&mut self, module: &Module, func: &Function, pass: &'static str) -> bool {
        if !self.may_run(pass, &symbol_name(&module.ctx, func.global())) {
            return false;
        }
        if self.flags.print_before_all || self.flags.print_before.iter().any(|name| name == pass) {
            self.dump("Before", module, func, pass);
        }
        true
    }

    fn before_module_pass(&mut self, module: &Module, pass: &'static str) -> bool {
        if !self.may_run(pass, "[module]") {
            return false;
        }
        if self.flags.print_before_all || self.flags.print_before.iter().any(|name| name == pass) {
            module.functions.iter().for_each(|func| self.dump("Before", module, func, pass));
        }
        true
    }

    fn after_module_pass(&mut self, module: &Module, pass: &'static str) {
        module.functions.iter().for_each(|func| self.after_pass(module, func, pass));
    }

    fn after_pass(&mut self, module: &Module, func: &Function, pass: &'static str) {
        self.history.iter_mut().for_each(|history| history.after_pass(func, pass));
        if self.flags.print_after_all || self.flags.print_after.iter().any(|name| name == pass) {
            self.dump("After", module, func, pass);
        }
    }
}
