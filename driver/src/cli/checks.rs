//! `-validate` and `-check-analyses`.

use memopt_ir::Module;
use memopt_memssa::{AliasAnalysis, ModuleFacts, Solver};
use memopt_passes::{Observer, Outcome, Pipeline};

use super::flags::Flags;
use super::report::say;
use super::{Failure, error};
use crate::validation::{Miscompile, Validation, check_analyses};
use crate::{Error, Optimizer};

/// Runs the passes, with the checks that `flags` ask for.
pub(super) fn run_passes(
    flags: &Flags,
    optimizer: &Optimizer,
    module: &mut Module,
    pipeline: &Pipeline,
    observer: Option<&mut dyn Observer>,
) -> Result<Outcome, Failure> {
    let outcome = if flags.validate {
        let usual = Validation::default();
        let settings = Validation {
            seed: flags.validate_seed.unwrap_or(usual.seed),
            effort: flags.validate_effort.unwrap_or(usual.effort),
        };
        optimizer.run_validated_and_observed(module, pipeline, settings, observer).map(|(outcome, coverage)| {
            say(format!("opt: validate: {coverage}\n"));
            outcome
        })
    } else {
        optimizer.run_observed(module, pipeline, observer)
    };
    let outcome = outcome.map_err(|fault| match fault {
        Error::Run(fault) if !fault.is_hosts => Failure::Internal(fault.to_string()),
        Error::Miscompile(found) => error(format!(
            "{found}\n{}",
            save_reproducer(&found).unwrap_or_else(|cause| format!("cannot save a reproducer: {cause}"))
        )),
        _ => error(fault),
    })?;
    flags.check_analyses.map_or(Ok(()), |steps| audit(optimizer, module, steps))?;
    Ok(outcome)
}

/// Writes the module before and after the pass to a new folder, and says how to compare them.
fn save_reproducer(found: &Miscompile) -> std::io::Result<String> {
    let folder = tempfile::Builder::new().prefix("memopt-validate-").tempdir()?.keep();
    let [before, after] = ["before.ll", "after.ll"].map(|name| folder.join(name));
    std::fs::write(&before, &found.before)?;
    std::fs::write(&after, &found.after)?;
    let scope = if found.is_module_pass { "" } else { " --any-caller" };
    let words = [found.function.as_ref(), before.as_os_str(), after.as_os_str()].map(super::quote);
    Ok(format!("No output was written. To see it again:\n  memopt-check refines{scope} --function={}", words.join(" ")))
}

fn audit(optimizer: &Optimizer, module: &Module, steps: u64) -> Result<(), Failure> {
    let options = &optimizer.options.analysis;
    let named = options
        .alias_chain
        .iter()
        .find_map(|link| if let AliasAnalysis::PointsTo(solver) = *link { Some(solver) } else { None });
    let mut facts = ModuleFacts::new(module, options.clone());
    facts.solve(module, named.unwrap_or(Solver::Andersen));
    let audit = check_analyses(module, &facts, steps);
    if audit.contradiction.is_some() {
        return Err(error(format!("an analysis is wrong: {audit}")));
    }
    say(format!("opt: check-analyses: {audit}\n"));
    Ok(())
}
