//! The whole module as a module pass sees it.

use memopt_ir::Module;
use memopt_memssa::ModuleFacts;

use crate::Note;
use crate::report::add_count;
use crate::{Outcome, Statistic};

/// A module between two runs of function passes.
pub struct ModuleUnit<'a> {
    /// The module.
    pub module: &'a mut Module,
    /// What is known of it. Later function passes read this.
    pub facts: &'a mut ModuleFacts,
    pub(crate) outcome: &'a mut Outcome,
    /// Whether the pass before this one has computed points-to sets, so that they describe the module as it is.
    pub(crate) has_new_sets: bool,
}

impl ModuleUnit<'_> {
    /// Counts a transformation that has fired so many times.
    pub fn count(&mut self, statistic: &'static Statistic, times: u64) {
        if times > 0 {
            add_count(&mut self.outcome.statistics, statistic, times);
        }
    }

    /// Takes `globals` out of the module, with the remarks on their instructions.
    pub(crate) fn erase_globals(&mut self, globals: &[memopt_ir::Global]) {
        self.module.erase_globals(globals);
        self.forget_remarks_without_body();
    }

    /// Drops the remarks on functions whose bodies have gone.
    pub(crate) fn forget_remarks_without_body(&mut self) {
        let ctx = &self.module.ctx;
        self.outcome.remarks.retain(|remark| !ctx.global(remark.function).is_declaration());
    }

    /// Drops the summaries and points-to sets, after a change to what the functions' arguments or objects are.
    pub(crate) fn forget_facts(&mut self) {
        let align = self.facts.largest_access_align();
        *self.facts = ModuleFacts::with_access_align(self.module, self.facts.options.clone(), align);
    }

    /// Remarks on the module.
    pub fn note(&mut self, pass: &'static str, message: String) {
        self.outcome.notes.push(Note { pass, message });
    }

    /// Adds to what the passes have printed.
    pub fn print(&mut self, text: &str) {
        self.outcome.printed.extend(text.bytes());
    }
}
