//! What a pass is: its description, and the function or module that it is handed.

pub(crate) mod callees;
pub(crate) mod host;
pub(crate) mod module_unit;
pub(crate) mod unit;

use std::sync::Arc;

use memopt_ir::Module;
use memopt_memssa::{AnalysisOptions, ModuleFacts};

use crate::{ModuleUnit, Progress, Statistic, Unit};

/// A part of a pass that pipeline text turns on with `pass<name>` and off with `pass<no-name>`.
#[derive(Debug)]
pub struct Switch {
    /// Its name.
    pub name: &'static str,
    /// Whether it is on unless the text says otherwise.
    pub default: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Action {
    /// Changes one function at a time.
    Function(fn(&mut Unit)),
    /// Reads or changes the whole module.
    Module(fn(&mut ModuleUnit)),
    /// Writes about the module.
    Print(fn(&Module, &ModuleFacts, &crate::RunOptions, &mut crate::Outcome)),
    /// Checks the module.
    Verify,
    /// Changes one function at a time, callees first, and may read those that are finished.
    CallGraph(fn(&mut Unit, &callees::Callees)),
}

/// A pass, as pipeline text names it.
#[derive(Debug)]
#[non_exhaustive]
pub struct PassInfo {
    /// Its name.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// The parameters that change what it does.
    pub switches: &'static [&'static Switch],
    /// What it counts.
    pub statistics: &'static [&'static Statistic],
    /// Parameters of LLVM's pass that are accepted, also with `no-` or `=N`, and change nothing.
    pub(crate) ignored_parameters: &'static [&'static str],
    pub(crate) action: Action,
    /// What a module pass does within a walk of the call graph, for the bodies at these places in the module.
    pub(crate) on_layer: Option<fn(&mut ModuleUnit, &[usize])>,
    /// Whether it also runs on `optnone` functions.
    pub(crate) is_required: bool,
}

impl PassInfo {
    pub(crate) const fn new(name: &'static str, summary: &'static str, action: Action) -> Self {
        Self {
            name,
            summary,
            switches: &[],
            statistics: &[],
            ignored_parameters: &[],
            action,
            on_layer: None,
            is_required: false,
        }
    }
}

/// A kind of answer that `aa-eval` counts.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are LLVM's names for the answers")]
pub enum AliasAnswer {
    NoAlias,
    MayAlias,
    PartialAlias,
    MustAlias,
    NoModRef,
    Mod,
    Ref,
    ModRef,
}

/// How to run a pipeline.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// The alias chain and the budgets.
    pub analysis: AnalysisOptions,
    /// Verify each function after each pass.
    pub verify_each: bool,
    /// After each pass, compare the MemorySSA that it kept up to date with a fresh one.
    pub verify_memory_ssa: bool,
    /// Measure the time that each pass takes.
    pub time_passes: bool,
    /// Keep the passes' remarks, and what else [`explain`](crate::explain) needs.
    pub remarks: bool,
    /// Note which pass removes each access.
    #[doc(hidden)]
    pub lists_removals: bool,
    /// Let the instructions and blocks be renumbered between passes, which is quicker. Nobody keeps an index.
    #[doc(hidden)]
    pub may_renumber: bool,
    /// Have `aa-eval` print every answer, and not only the totals.
    pub print_alias_answers: bool,
    /// Have `aa-eval` print the answers of these kinds.
    pub printed_answers: Vec<AliasAnswer>,
    /// Have `aa-eval` also compare each load and store with each store, by their metadata too.
    pub evaluate_alias_metadata: bool,
    /// After each pass, compare the dominator tree that it kept with a fresh one.
    pub verify_dominators: bool,
    /// Have `print<memoryssa>` draw graphs, and not print.
    pub draw_memory_ssa: bool,
    /// Where to count the functions that are done.
    pub progress: Option<Arc<Progress>>,
}
