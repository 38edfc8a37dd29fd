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
}

impl ModuleUnit<'_> {
    /// Counts a transformation that has fired so many times.
    pub fn count(&mut self, statistic: &'static Statistic, times: u64) {
        if times > 0 {
            add_count(&mut self.outcome.statistics, statistic, times);
        }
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
