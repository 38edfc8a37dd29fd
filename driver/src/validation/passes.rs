//! The observer that compares each function with itself, before and after each pass.

use std::cell::OnceCell;

use memopt_check::{Corpus, Counterexample, Options, Program, Report, Scope, Subject, changed_blocks, refines};
use memopt_ir::cfg::Flow;
use memopt_ir::{Arg, AttrList, Function, Global, GlobalKind, Inst, Module};
use memopt_memssa::{Alias, Effects, Location, Memory, ModuleFacts, View};
use memopt_passes::Observer;
use rustc_hash::FxHashMap;

use super::{Comparison, Coverage, Miscompile, Validation, compare_modules};

/// The one module pass that changes nothing but attributes, which have to hold for any caller.
const INFERS_ATTRIBUTES: &str = "function-attrs";

/// The function passes that fit a function to its callers, and to what internal globals can hold. They are checked as
/// module passes are: from the functions that other modules can call.
const RELY_ON_CALLERS: [&str; 2] = ["devirtualize", "thread-local-atomics"];

/// The functions of a module with more instructions than this get fewer inputs beyond those that reach their blocks,
/// down to a share of one in `MAX_CROWDING`. So a test is tried hard, and a large program takes minutes.
const SMALL_MODULE_INSTS: usize = 2000;
const MAX_CROWDING: usize = 30;

/// The state of the module before the running pass.
enum Snapshot {
    Function(Box<Function>, AttrList),
    Module(String),
}

pub(crate) struct Validator<'a, 'o> {
    settings: Validation,
    /// How many small modules this one is worth.
    crowding: u64,
    /// The caller's own observer.
    inner: Option<&'a mut (dyn Observer + 'o)>,
    snapshot: Option<Snapshot>,
    corpora: FxHashMap<Global, Corpus>,
    coverage: Coverage,
    /// The first difference. No pass runs after it.
    found: Option<(&'static str, String, Counterexample)>,
}

impl<'a, 'o> Validator<'a, 'o> {
    pub(crate) fn new(settings: Validation, module: &Module, inner: Option<&'a mut (dyn Observer + 'o)>) -> Self {
        let insts: usize = module.functions.iter().map(Function::inst_capacity).sum();
        Self {
            settings,
            crowding: (insts / SMALL_MODULE_INSTS).clamp(1, MAX_CROWDING) as u64,
            inner,
            snapshot: None,
            corpora: FxHashMap::default(),
            coverage: Coverage::default(),
            found: None,
        }
    }

    /// The verdict, given the module as the last pass left it.
    pub(crate) fn finish(self, module: &mut Module) -> Result<Coverage, Box<Miscompile>> {
        let Some((pass, function, counterexample)) = self.found else { return Ok(self.coverage) };
        let after = crate::print(module);
        let (before, is_module_pass) = match self.snapshot.expect("a difference is between two states") {
            Snapshot::Module(text) => (text, pass != INFERS_ATTRIBUTES),
            Snapshot::Function(old, attrs) => {
                if let GlobalKind::Function(decl) = &mut module.ctx.global_mut(old.global()).kind {
                    decl.attrs = attrs;
                }
                let place = module.functions.iter().position(|func| func.global() == old.global());
                module.functions[place.expect("a function pass keeps its function")] = *old;
                (crate::print(module), RELY_ON_CALLERS.contains(&pass))
            }
        };
        Err(Box::new(Miscompile { pass, function, counterexample, before, after, is_module_pass }))
    }

    /// The limits for one check of `func` that wants to reach so many blocks.
    fn options(settings: Validation, crowding: u64, func: &Function, blocks: usize) -> Options<'static> {
        let (mut options, effort, size) =
            (Options::default(), u64::from(settings.effort), func.all_insts().count() as u64);
        options.seed = settings.seed;
        // A small function is where a test puts its one delicate case, and its runs are cheap.
        options.min_inputs = (effort * 120 / size.max(12) / crowding).max(3) as u32;
        options.steps_per_run = (2000 + 4 * size) * effort.div_ceil(10);
        options.total_steps =
            effort * (1200 / crowding.min(6) + (blocks as u64).min(4096) * (160 + size / 8).min(1200));
        options
    }

    fn record(&mut self, pass: &'static str, function: String, report: Report) {
        self.coverage.checks += 1;
        self.coverage.inputs += u64::from(report.inputs);
        if let Some(counterexample) = report.counterexample {
            self.found = Some((pass, function, counterexample));
        } else if let Some(reason) = report.obstacle {
            self.coverage.unchecked.push((pass, function, reason));
        }
    }

    fn check_function(&mut self, module: &Module, func: &Function, pass: &'static str, facts: &ModuleFacts) {
        let Some(Snapshot::Function(before, _)) = &self.snapshot else { return };
        let changed = changed_blocks(before, func);
        if changed.is_empty() {
            return;
        }
        let (ctx, analyses) = (&module.ctx, OnceCell::new());
        let are_apart = |first, second| {
            let (flow, local, memories) = analyses.get_or_init(|| {
                let (flow, local) = (Flow::new(before), ModuleFacts::new(module, facts.options.clone()));
                let memories = [facts, &local].map(|facts| Memory::new(Effects { ctx, func: before, facts }, &flow));
                (flow, local, memories)
            });
            let view = |facts, memory| View::new(Effects { ctx, func: before, facts }, flow, memory);
            is_told_apart_only_by([view(facts, &memories[0]), view(local, &memories[1])], first, second)
        };
        let mut options: Options = Self::options(self.settings, self.crowding, before, changed.len());
        (options.wanted, options.may_skip_callees) = (Some(changed.as_slice()), true);
        options.are_apart = facts.points_to().map(|_| &are_apart as _);
        let is_internal = ctx.global(func.global()).linkage.is_local();
        if RELY_ON_CALLERS.contains(&pass) {
            (options.scope, options.may_skip_callees) = (Scope::Module, false);
            if is_internal {
                self.coverage.changed_blocks += changed.len() as u64;
                return self.coverage.unchecked.push((
                    pass,
                    ctx.global_name(func.global()).into(),
                    "the pass relies on its callers".into(),
                ));
            }
        }
        let program = Program::new(module);
        let (source, target) = (program.with_body(before), program.with_body(func));
        let corpus = self.corpora.entry(func.global()).or_default();
        let mut report =
            refines(Subject { program: &source, func: before }, Subject { program: &target, func }, &options, corpus);
        report
            .counterexample
            .take_if(|found| is_internal && needs_other_caller(found, Effects { ctx, func: before, facts }));
        self.coverage.changed_blocks += report.wanted as u64;
        self.coverage.reached_blocks += report.reached as u64;
        self.record(pass, ctx.global_name(func.global()).into(), report);
    }

    /// In a walk of the call graph, attributes are inferred for one function at a time.
    fn check_attributes(&mut self, module: &Module, func: &Function, pass: &'static str) {
        let Some(Snapshot::Function(_, old)) = self.snapshot else { return };
        if old == attrs_of(module, func) {
            return;
        }
        let mut options = Self::options(self.settings, self.crowding, func, 0);
        options.checks_only_definedness = true;
        let target = Program::new(module);
        let source = target.with_attrs(func.global(), old);
        let corpus = self.corpora.entry(func.global()).or_default();
        let report = refines(Subject { program: &source, func }, Subject { program: &target, func }, &options, corpus);
        self.record(pass, module.ctx.global_name(func.global()).into(), report);
    }

    fn check_module(&mut self, module: &Module, pass: &'static str) {
        let Some(Snapshot::Module(text)) = self
            .snapshot
            .as_ref()
            .filter(|old| !matches!(old, Snapshot::Module(text) if *text == crate::print(module)))
        else {
            return;
        };
        let (before, settings, crowding) =
            (crate::parse(text).expect("what we print, we read"), self.settings, self.crowding);
        let options = |func: &Function| {
            let mut options = Self::options(settings, crowding, func, 0);
            options.checks_only_definedness = pass == INFERS_ATTRIBUTES;
            options.scope = if pass == INFERS_ATTRIBUTES { Scope::Function } else { Scope::Module };
            if before.ctx.global_name(func.global()) == "main" {
                options.steps_per_run *= 100;
            }
            options
        };
        for (name, comparison) in compare_modules(&before, module, |_| true, options) {
            if let Comparison::Checked(report) = comparison {
                self.record(pass, name, report);
            }
            if self.found.is_some() {
                break;
            }
        }
    }
}

/// Whether the points-to sets rule out the caller that `found` needs. Anything may have been assumed of the arguments
/// of a function that nothing calls, and no other thread has an object that stays in one.
fn needs_other_caller(found: &Counterexample, effects: Effects) -> bool {
    let (Effects { ctx, func, facts }, flow) = (effects, Flow::new(effects.func));
    let Some(sets) = facts.points_to() else { return false };
    let memory = Memory::new(effects, &flow);
    let view = View::new(effects, &flow, &memory);
    func.args().filter(|&arg| ctx.is_pointer(func.type_of(ctx, arg.into()))).any(|arg: Arg| {
        sets.pointees(&view, arg.into()).is_some_and(|set| set.is_empty())
            || found.has_synchronized && sets.stays_in_one_thread(&view, arg.into())
    })
}

fn attrs_of(module: &Module, func: &Function) -> AttrList {
    module.ctx.global(func.global()).function().map_or(AttrList::EMPTY, |decl| decl.attrs)
}

/// Whether the first view, which knows the module, tells something of two accesses apart that the second cannot.
fn is_told_apart_only_by([whole, local]: [View; 2], first: Inst, second: Inst) -> bool {
    let locations = |view: &View, inst| {
        let mut found: Vec<Location> = Vec::new();
        view.for_each_location(inst, |location, _| found.push(location));
        found
    };
    let pairs = |inst| locations(&whole, inst).into_iter().zip(locations(&local, inst));
    [(first, second), (second, first)].into_iter().any(|(access, other)| {
        pairs(access).any(|(ours, plain)| {
            whole.mod_ref(other, &ours) != local.mod_ref(other, &plain)
                || pairs(other).any(|(theirs, other)| {
                    whole.alias(&ours, &theirs) == Alias::No && local.alias(&plain, &other) != Alias::No
                })
        })
    })
}

impl Observer for Validator<'_, '_> {
    fn before_pass(&mut self, module: &Module, func: &Function, pass: &'static str) -> bool {
        let may_run =
            self.found.is_none() && self.inner.as_mut().is_none_or(|inner| inner.before_pass(module, func, pass));
        if may_run {
            self.snapshot = Some(Snapshot::Function(Box::new(func.clone()), attrs_of(module, func)));
        }
        may_run
    }

    fn after_pass(&mut self, module: &Module, func: &Function, pass: &'static str) {
        self.inner.iter_mut().for_each(|inner| inner.after_pass(module, func, pass));
        self.check_attributes(module, func, pass);
    }

    fn after_pass_with(&mut self, module: &Module, func: &Function, pass: &'static str, facts: &ModuleFacts) {
        self.inner.iter_mut().for_each(|inner| inner.after_pass_with(module, func, pass, facts));
        self.check_function(module, func, pass, facts);
    }

    fn before_module_pass(&mut self, module: &Module, pass: &'static str) -> bool {
        let may_run =
            self.found.is_none() && self.inner.as_mut().is_none_or(|inner| inner.before_module_pass(module, pass));
        if may_run {
            self.snapshot = (!pass.starts_with("require<")).then(|| Snapshot::Module(crate::print(module)));
        }
        may_run
    }

    fn after_module_pass(&mut self, module: &Module, pass: &'static str) {
        self.inner.iter_mut().for_each(|inner| inner.after_module_pass(module, pass));
        self.check_module(module, pass);
    }
}
