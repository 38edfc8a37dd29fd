//! Compares the functions of two modules by name.

use memopt_check::{Corpus, Options, Program, Report, Scope, Subject, refines};
use memopt_ir::{Function, Module};
use rustc_hash::FxHashMap;

/// What became of one function of the first module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Comparison {
    /// It was run beside its namesake.
    Checked(Report),
    /// It is internal, and an optimizer may fit it to its callers. It runs when they do.
    ThroughCallers,
    /// The second module has no body for it, and need not have one.
    Dropped,
    /// The second module has no body for it, although other modules may call it.
    Missing,
}

/// Compares each function of `before` that `is_chosen` accepts with its namesake in `after`, in order and as they are
/// asked for. `options` gives the settings for each.
pub fn compare_modules<'a>(
    before: &'a Module,
    after: &'a Module,
    is_chosen: impl Fn(&Function) -> bool + 'a,
    options: impl Fn(&Function) -> Options<'a> + 'a,
) -> impl Iterator<Item = (String, Comparison)> + 'a {
    let name = |module: &Module, func: &Function| module.ctx.global_name(func.global()).into_owned();
    let targets: FxHashMap<String, &Function> = after.functions.iter().map(|func| (name(after, func), func)).collect();
    let programs = (Program::new(before), Program::new(after));
    before.functions.iter().filter(move |func| is_chosen(func)).map(move |func| {
        use memopt_ir::Linkage::{AvailableExternally, LinkOnce, LinkOnceOdr};
        let (name, options, linkage) = (name(before, func), options(func), before.ctx.global(func.global()).linkage);
        let comparison = match targets.get(&name) {
            _ if linkage.is_local() && options.scope == Scope::Module => Comparison::ThroughCallers,
            None if linkage.is_local() || matches!(linkage, LinkOnce | LinkOnceOdr | AvailableExternally) => {
                Comparison::Dropped
            }
            None => Comparison::Missing,
            Some(&target) => {
                let (source, target) =
                    (Subject { program: &programs.0, func }, Subject { program: &programs.1, func: target });
                Comparison::Checked(refines(source, target, &options, &mut Corpus::default()))
            }
        };
        (name, comparison)
    })
}
