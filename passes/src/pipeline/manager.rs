//! Runs a pipeline. One loop runs, times and checks every pass.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use bumpalo::Bump;
use memopt_ir::debug_info::settle_records;
use memopt_ir::{Align, AttrKind, Context, Function, Module};
use memopt_memssa::ModuleFacts;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::analysis::wipes::find_wipes;
use crate::pass::Action;
use crate::pass::callees::Callees;
use crate::pass::host::HostAction;
use crate::pass::unit::Analyses;
use crate::pipeline::Step;
use crate::report::add_count;
use crate::report::removals::{Removal, Roll};
use crate::{HostPass, ModuleUnit, PassInfo, Pipeline, RemarkKind, Report, Unit};
use crate::{Outcome, PassTime, RunOptions};

/// Watches, and may skip, each run of a pass on a function. With one, functions are taken in order on the caller's thread.
pub trait Observer {
    /// Called before `pass` runs on `func`. Returning false skips the run.
    fn before_pass(&mut self, module: &Module, func: &Function, pass: &'static str) -> bool;
    /// Called after `pass` has run on `func`.
    fn after_pass(&mut self, module: &Module, func: &Function, pass: &'static str);
    /// Like [`Observer::after_pass`], which it calls by default, with what the pass knew of the module.
    fn after_pass_with(&mut self, module: &Module, func: &Function, pass: &'static str, _facts: &ModuleFacts) {
        self.after_pass(module, func, pass);
    }
    /// Called before `pass` runs on the whole module. Returning false skips the run.
    fn before_module_pass(&mut self, _module: &Module, _pass: &'static str) -> bool {
        true
    }
    /// Called after `pass` has run on the whole module.
    fn after_module_pass(&mut self, _module: &Module, _pass: &'static str) {}
}

/// A pass failed, panicked, or left invalid IR or MemorySSA. The module is not to be used.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunError {
    /// The pass.
    pub pass: &'static str,
    /// The function that it ran on; empty for a module pass.
    pub function: String,
    /// What went wrong.
    pub message: String,
    /// Whether the pass is a [`HostPass`]. Otherwise this is a bug of ours.
    pub is_hosts: bool,
}

impl RunError {
    pub(super) fn new(step: &Step, message: String) -> Self {
        Self { pass: step.name(), function: String::new(), message, is_hosts: step.is_hosts() }
    }

    fn in_function(ctx: &Context, func: &Function, step: &Step, message: String) -> Self {
        Self { function: ctx.global_name(func.global()).into(), ..Self::new(step, message) }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pass, function, message, is_hosts } = self;
        let place = if function.is_empty() { String::new() } else { format!(" on function '{function}'") };
        if *is_hosts {
            write!(f, "pass '{pass}' failed{place}: {message}")
        } else {
            write!(f, "internal error in pass '{pass}'{place}: {message}")
        }
    }
}

impl std::error::Error for RunError {}

/// Runs `pipeline` on `module`, on the threads of the current rayon pool unless there is an `observer`.
pub fn run(
    module: &mut Module,
    pipeline: &Pipeline,
    options: &RunOptions,
    mut observer: Option<&mut dyn Observer>,
) -> Result<Outcome, RunError> {
    let mut outcome = Outcome::default();
    let asks_alignment = options.remarks
        || pipeline.steps.iter().flat_map(Step::passes).any(|step| step.is_hosts() || step.name() == "heap-to-stack");
    let mut facts = match asks_alignment || observer.is_some() {
        true => ModuleFacts::new(module, options.analysis.clone()),
        false => ModuleFacts::with_access_align(module, options.analysis.clone(), Align::MAX),
    };
    let mut has_new_sets = false;
    // A host's pass ends its stage, since it may make the facts untrue.
    let mut stages =
        pipeline.steps.chunk_by(|a, b| a.is_function_pass() && b.is_function_pass() && !a.is_hosts()).peekable();
    while let Some(stage) = stages.next() {
        let mut unit = ModuleUnit { module, facts: &mut facts, outcome: &mut outcome, has_new_sets };
        has_new_sets = crate::analysis::require::computes_sets(stage[0].name());
        if let Step::BottomUp(steps) = &stage[0] {
            super::bottom_up::run(&mut unit, steps, options, &mut observer)?;
        } else if stage[0].is_function_pass() {
            crate::analysis::require::named_in_chain(&mut unit);
            options.progress.iter().for_each(|it| {
                it.start(module.functions.iter().filter(|func| is_optimized(&module.ctx, func)).count())
            });
            let jobs = match observer.as_deref_mut() {
                Some(observer) => run_observed(module, &facts, stage, options, observer)?,
                None => {
                    let compacts = stages.peek().is_some() && may_compact(options, &facts);
                    run_in_parallel(module, &facts, stage, options, compacts)?
                }
            };
            jobs.into_iter().for_each(|job| job.report_to(&mut outcome));
        } else {
            let start = Instant::now();
            run_on_module(&mut unit, &stage[0], options, &mut observer)?;
            if options.time_passes {
                outcome.add_time(stage[0].name(), start.elapsed());
            }
        }
        module.ctx.compact();
        if stage.iter().any(Step::is_hosts) {
            facts = ModuleFacts::new(module, options.analysis.clone());
        }
    }
    crate::analysis::require::count_late_fallbacks(&mut ModuleUnit {
        module,
        facts: &mut facts,
        outcome: &mut outcome,
        has_new_sets,
    });
    outcome.facts = options.remarks.then_some(facts);
    Ok(outcome)
}

fn run_on_module(
    unit: &mut ModuleUnit,
    step: &Step,
    options: &RunOptions,
    observer: &mut Option<&mut dyn Observer>,
) -> Result<(), RunError> {
    match step {
        Step::Ours(PassInfo { action: Action::Print(print), .. }, _) => {
            crate::analysis::require::named_in_chain(unit);
            print(unit.module, unit.facts, options, unit.outcome);
            return Ok(());
        }
        Step::Ours(PassInfo { action: Action::Verify, .. }, _) => {
            let Module { ctx, functions, .. } = &*unit.module;
            let check = |func| verify(ctx, func).map_err(|message| RunError::in_function(ctx, func, step, message));
            return functions.iter().try_for_each(check);
        }
        _ if observer.as_mut().is_some_and(|observer| !observer.before_module_pass(unit.module, step.name())) => {
            return Ok(());
        }
        _ => {}
    }
    let watched = if options.lists_removals { &unit.module.functions[..] } else { &[] };
    let mut rolls: FxHashMap<_, _> =
        watched.iter().map(|func| (func.global(), Roll::call(&unit.module.ctx, func))).collect();
    let result = catch_panic(|| {
        match step {
            Step::Ours(PassInfo { action: Action::Module(run_pass), .. }, _) => run_pass(unit),
            Step::Host(HostPass { action: HostAction::Module(run_pass), .. }) => {
                run_pass(unit).map_err(|error| error.to_string())?;
                unit.module.functions.iter_mut().for_each(|func| settle_records(&unit.module.ctx, func));
            }
            _ => unreachable!("function passes run in stages"),
        }
        for func in unit.module.functions.iter().filter(|_| options.lists_removals) {
            rolls
                .remove(&func.global())
                .iter_mut()
                .for_each(|roll| roll.strike(func, step.name(), &mut unit.outcome.removals));
        }
        observer.iter_mut().for_each(|observer| observer.after_module_pass(unit.module, step.name()));
        if options.verify_each || step.is_hosts() {
            memopt_ir::verify::verify_module(unit.module).map_err(|fault| fault.message)?;
        }
        Ok(())
    });
    result.map_err(|message| RunError::new(step, message))
}

pub(super) fn catch_panic(work: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(text.unwrap_or("the pass panicked").to_owned())
    })
}

fn verify(ctx: &Context, func: &Function) -> Result<(), String> {
    memopt_ir::verify::verify_function(ctx, func).map_err(|fault| fault.describe(ctx, func))
}

pub(super) fn is_optimized(ctx: &Context, func: &Function) -> bool {
    !func.attrs(ctx).has(AttrKind::OptimizeNone)
}

/// Whether no remark and no points-to set names an instruction by its index.
pub(super) fn may_compact(options: &RunOptions, facts: &ModuleFacts) -> bool {
    options.may_renumber && !options.remarks && !options.lists_removals && facts.points_to().is_none()
}

fn run_in_parallel(
    module: &mut Module,
    facts: &ModuleFacts,
    stage: &[Step],
    options: &RunOptions,
    compacts: bool,
) -> Result<Vec<Job>, RunError> {
    let ctx = &module.ctx;
    let mut queue: Vec<_> = module.functions.iter_mut().filter(|func| is_optimized(ctx, func)).enumerate().collect();
    // The largest first, so that no thread is left alone with one at the end.
    queue.sort_by_key(|(_, func)| std::cmp::Reverse(func.inst_capacity()));
    let run_one = |scratch: &mut Bump, (place, func): (usize, &mut Function)| {
        scratch.reset();
        let (mut job, mut analyses) = (Job::new(func, options), Analyses::default());
        let result = stage.iter().try_for_each(|step| {
            job.run(Shared { ctx, facts, options, scratch, callees: None }, func, &mut analyses, step)
        });
        if compacts && result.is_ok() {
            drop(analyses);
            func.compact();
        }
        options.progress.iter().for_each(|progress| progress.advance());
        (place, result.map(|()| job))
    };
    let mut results: Vec<_> = if memopt_ir::may_use_threads() {
        queue.into_iter().par_bridge().map_init(Bump::new, run_one).collect()
    } else {
        let mut scratch = Bump::new();
        queue.into_iter().map(|job| run_one(&mut scratch, job)).collect()
    };
    results.sort_by_key(|&(place, _)| place);
    results.into_iter().map(|(_, result)| result).collect()
}

fn run_observed(
    module: &mut Module,
    facts: &ModuleFacts,
    stage: &[Step],
    options: &RunOptions,
    observer: &mut dyn Observer,
) -> Result<Vec<Job>, RunError> {
    let (mut jobs, mut scratch) = (Vec::new(), Bump::new());
    for place in 0..module.functions.len() {
        if !is_optimized(&module.ctx, &module.functions[place]) {
            continue;
        }
        scratch.reset();
        let (mut job, mut analyses) = (Job::new(&module.functions[place], options), Analyses::default());
        for step in stage {
            if observer.before_pass(module, &module.functions[place], step.name()) {
                let shared = Shared { ctx: &module.ctx, facts, options, scratch: &scratch, callees: None };
                job.run(shared, &mut module.functions[place], &mut analyses, step)?;
                observer.after_pass_with(module, &module.functions[place], step.name(), facts);
            }
        }
        options.progress.iter().for_each(|progress| progress.advance());
        jobs.push(job);
    }
    Ok(jobs)
}

/// What a thread lends to each pass that it runs.
pub(super) struct Shared<'a> {
    pub(super) ctx: &'a Context,
    pub(super) facts: &'a ModuleFacts,
    pub(super) options: &'a RunOptions,
    pub(super) scratch: &'a Bump,
    /// The finished functions, within a walk of the call graph.
    pub(super) callees: Option<Callees<'a>>,
}

/// What one function's passes have reported.
pub(super) struct Job {
    report: Report,
    times: Vec<PassTime>,
    roll: Option<Roll>,
    removals: Vec<Removal>,
}

impl Job {
    pub(super) fn report_to(self, outcome: &mut Outcome) {
        for (statistic, count) in self.report.counts {
            add_count(&mut outcome.statistics, statistic, count);
        }
        outcome.remarks.extend(self.report.remarks.into_iter().flatten());
        outcome.removals.extend(self.removals);
        for PassTime { pass, time } in self.times {
            outcome.add_time(pass, time);
        }
    }

    pub(super) fn new(func: &Function, options: &RunOptions) -> Self {
        Self { report: Report::new(func, options.remarks), times: Vec::new(), roll: None, removals: Vec::new() }
    }

    pub(super) fn run(
        &mut self,
        shared: Shared,
        func: &mut Function,
        analyses: &mut Analyses,
        step: &Step,
    ) -> Result<(), RunError> {
        let Shared { ctx, facts, options, scratch, callees } = shared;
        let (pass, settings) = (step.name(), step.settings());
        self.report.start(pass);
        if options.lists_removals && self.roll.is_none() {
            self.roll = Some(Roll::call(ctx, func));
        }
        let mut unit = Unit { ctx, facts, scratch, report: &mut self.report, func, analyses, settings };
        let result = catch_panic(|| {
            let wipes = if options.remarks { find_wipes(&mut unit) } else { Vec::new() };
            let start = options.time_passes.then(Instant::now);
            match step {
                Step::Ours(PassInfo { action: Action::Function(run_pass), .. }, _) => run_pass(&mut unit),
                Step::Ours(PassInfo { action: Action::CallGraph(run_pass), .. }, _) => {
                    run_pass(&mut unit, &callees.expect("a call-graph pass is in a walk of the call graph"));
                }
                Step::Host(HostPass { action: HostAction::Function(run_pass), .. }) => {
                    run_pass(&mut unit).map_err(|error| error.to_string())?;
                }
                _ => unreachable!("a stage holds only function passes"),
            }
            settle_records(ctx, unit.func);
            self.times.extend(start.map(|start| PassTime { pass, time: start.elapsed() }));
            self.roll.iter_mut().for_each(|roll| roll.strike(unit.func, pass, &mut self.removals));
            for wipe in wipes.into_iter().filter(|&wipe| !unit.func.is_live(wipe)) {
                unit.report.remark(wipe, RemarkKind::WipeRemoved);
            }
            if options.verify_each || step.is_hosts() {
                verify(ctx, unit.func)?;
            }
            if options.verify_dominators {
                unit.check_dominators()?;
            }
            if options.verify_memory_ssa { unit.check_memory() } else { Ok(()) }
        });
        result.map_err(|message| RunError::in_function(ctx, func, step, message))
    }
}
