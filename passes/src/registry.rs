//! The table of passes.

use memopt_ir::Module;
use memopt_memssa::ModuleFacts;

use crate::{ModuleUnit, Statistic, Unit};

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
}

impl PassInfo {
    pub(crate) const fn new(name: &'static str, summary: &'static str, action: Action) -> Self {
        Self { name, summary, switches: &[], statistics: &[], ignored_parameters: &[], action }
    }
}

static VERIFY: PassInfo = PassInfo::new("verify", "Checks that the IR is well formed", Action::Verify);

/// Every pass, in the order that `-print-passes` lists them.
pub fn all_passes() -> &'static [&'static PassInfo] {
    #[rustfmt::skip]
    static PASSES: &[&PassInfo] = &[
        &crate::adce::PASS,
        &crate::const_tables::PASS,
        &crate::dce::PASS,
        &crate::dse::PASS,
        &crate::early_cse::PASS,
        &crate::function_attrs::PASS,
        &crate::gvn::PASS,
        &crate::heap_to_stack::PASS,
        &crate::instsimplify::PASS,
        &crate::lcssa::PASS,
        &crate::licm::PASS,
        &crate::loop_simplify::PASS,
        &crate::memcpyopt::PASS,
        &crate::print::aa_eval::PASS,
        &crate::print::dot::PASS,
        &crate::print::memory_ssa::PASS,
        &crate::print::memory_ssa::WALKER_PASS,
        &crate::print::points_to::PASS,
        &crate::print::points_to::ESCAPE_PASS,
        &crate::require::GLOBALS,
        &crate::require::POINTS_TO,
        &crate::simplifycfg::PASS,
        &crate::sroa::PASS,
        &crate::sroa::mem2reg::PASS,
        &VERIFY,
    ];
    PASSES
}
