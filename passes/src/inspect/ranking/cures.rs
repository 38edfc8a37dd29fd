//! Tries each remedy on copies of the functions that it would change, and keeps those that remove something.
//!
//! The copy with the remedy and a copy without it go through the same passes, so the difference is the remedy's alone.
//! Each remedy is a promise that only the author can make. One that the program is seen to break is not offered: that is
//! so if it would remove a load whose value has changed in the counted run, or whose bytes a callee plainly writes.

use std::sync::OnceLock;

use bumpalo::Bump;
use cranelift_entity::{EntityRef, SecondaryMap};
use indexmap::{IndexMap, IndexSet};
use memopt_ir::cfg::{Cfg, Flow};
use memopt_ir::{Attr, AttrKind, Block, Context, Function, Global, Inst, MemoryEffects, Module};
use memopt_memssa::{Effects, Memory, ModuleFacts, View};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::profile::words;
use super::restrict::{self, Instance};
use super::{Parameter, Profile, Span, local_copy};
use crate::inspect::explain::Doubt;
use crate::pass::Action;
use crate::pass::unit::Analyses;
use crate::transforms::loops::{licm, loop_simplify};
use crate::transforms::memory::{dse, gvn, sroa};
use crate::transforms::scalar::dce;
use crate::{Finding, Hint, Outcome, PassInfo, Report, Unit};

static PASSES: [&PassInfo; 6] = [&sroa::PASS, &licm::PASS, &gvn::PASS, &licm::PASS, &dse::PASS, &dce::PASS];
/// Remedies are drawn from so many of a finding's costliest accesses.
const LEADING_ACCESSES: usize = 4;
const MAX_PARAMETERS: usize = 4;
/// An inlined function may have thousands of copies. A remedy is tried in so many of the costliest callers.
const MAX_FUNCTIONS: usize = 32;
/// A remedy that saves less than this share of its finding's cost is not worth a promise.
const MIN_SHARE: f64 = 0.05;

/// A change to the source.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Remedy {
    /// `restrict` on a parameter.
    Restrict(Parameter),
    /// [`Hint::Pure`], [`Hint::Const`] or [`Hint::NoThrow`] on a function.
    Declare(Hint, Global),
    /// A local variable for the bytes of each of these accesses.
    LocalCopy {
        /// The costliest comes first.
        accesses: Vec<(Global, Inst, Span)>,
        /// Whether the variables are written back later, in place of each store.
        delays_stores: bool,
    },
}

/// A remedy that has been tried.
#[derive(Clone, Debug)]
pub struct Cure {
    /// What to change.
    pub remedy: Remedy,
    /// The words of memory that the run would no longer read and write.
    pub saving: f64,
}

/// A function that runs.
struct Patient<'a> {
    func: &'a Function,
    findings: FxHashMap<Inst, &'a Finding>,
    cost: f64,
    /// The function after [`PASSES`] and no remedy.
    control: OnceLock<Weighed>,
    instances: OnceLock<Vec<Instance>>,
}

struct Weighed {
    func: Function,
    runs: SecondaryMap<Block, f64>,
}

/// Tries remedies in a module that a pipeline has finished with.
///
/// A trial may declare an intrinsic in the module's tables, and changes nothing else.
pub struct Trials<'a> {
    ctx: &'a Context,
    facts: &'a ModuleFacts,
    profile: &'a Profile,
    /// The costliest first.
    patients: IndexMap<Global, Patient<'a>>,
}

impl<'a> Trials<'a> {
    /// `findings` gives all the findings of a function.
    pub fn new(
        module: &'a Module,
        outcome: &'a Outcome,
        profile: &'a Profile,
        findings: impl Fn(Global) -> &'a [Finding] + Sync,
    ) -> Self {
        let (ctx, facts) = (&module.ctx, outcome.facts.as_ref().expect("the run kept its remarks"));
        let admit = |func: &'a Function| {
            let cost: f64 = func.all_insts().map(|inst| profile.cost(ctx, func, inst)).sum();
            let findings =
                findings(func.global()).iter().filter(|it| it.reuse.is_some()).map(|it| (it.inst, it)).collect();
            let (control, instances) = Default::default();
            (cost > 0.0).then_some((func.global(), Patient { func, findings, cost, control, instances }))
        };
        let mut patients: Vec<_> = module.functions.par_iter().filter_map(admit).collect();
        patients.retain(|(_, it)| !it.findings.is_empty() && !it.func.attrs(ctx).has(AttrKind::OptimizeNone));
        patients.sort_by(|a, b| b.1.cost.total_cmp(&a.1.cost));
        Self { ctx, facts, profile, patients: patients.into_iter().collect() }
    }

    /// The remedies that remove some of these accesses, the best first. The accesses come costliest first.
    /// `may_edit` says whether a parameter is the user's to change.
    pub fn cures(&self, accesses: &[(Global, &Finding)], may_edit: impl Fn(Parameter) -> bool) -> Vec<Cure> {
        let accesses: Vec<_> = accesses.iter().copied().filter(|it| self.patients.contains_key(&it.0)).collect();
        let cost_of =
            |&(function, it): &(Global, &Finding)| self.profile.cost(self.ctx, self.patients[&function].func, it.inst);
        let least = MIN_SHARE * accesses.iter().map(cost_of).sum::<f64>();
        let promises =
            self.promises(&accesses, may_edit).into_iter().filter_map(|remedy| self.try_promise(remedy, &accesses));
        let mut cures: Vec<Cure> =
            promises.chain(self.try_local_copies(&accesses)).filter(|it| it.saving > least).collect();
        // Of two that save about as much, the promise is the smaller change.
        let rank = |cure: &Cure| cure.saving * if matches!(cure.remedy, Remedy::LocalCopy { .. }) { 0.95 } else { 1.0 };
        cures.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
        cures
    }

    fn with_view<T>(&self, func: &Function, work: impl FnOnce(&View) -> T) -> T {
        let (effects, flow) = (Effects { ctx: self.ctx, func, facts: self.facts }, Flow::new(func));
        work(&View::new(effects, &flow, &Memory::new(effects, &flow)))
    }

    fn instances<'p>(&self, patient: &'p Patient) -> &'p [Instance] {
        patient.instances.get_or_init(|| self.with_view(patient.func, restrict::instances))
    }

    /// `restrict` on a parameter that an access or its obstacle goes through, and the attributes that the hints name.
    fn promises(&self, accesses: &[(Global, &Finding)], may_edit: impl Fn(Parameter) -> bool) -> IndexSet<Remedy> {
        let (mut parameters, mut attributes) = (IndexSet::new(), Vec::new());
        for &(function, finding) in accesses.iter().take(LEADING_ACCESSES) {
            let (patient, Some(culprit)) = (&self.patients[&function], finding.culprit) else { continue };
            let callee = patient.func.as_call(self.ctx, culprit).and_then(|call| call.target);
            let hints = finding
                .hints
                .iter()
                .map(|hint| hint.0)
                .filter(|it| matches!(it, Hint::Pure | Hint::Const | Hint::NoThrow));
            attributes.extend(hints.filter_map(|hint| Some(Remedy::Declare(hint, callee?))));
            for access in [finding.inst, culprit] {
                let used = self.instances(patient).iter().filter(|it| it.is_used_by(self.ctx, patient.func, access));
                parameters.extend(used.map(|it| it.parameter).filter(|&it| may_edit(it)));
            }
        }
        parameters.into_iter().take(MAX_PARAMETERS).map(Remedy::Restrict).chain(attributes).collect()
    }

    fn try_promise(&self, remedy: Remedy, accesses: &[(Global, &Finding)]) -> Option<Cure> {
        let ctx = self.ctx;
        let calls = |func: &'a Function, callee| {
            func.all_insts()
                .filter(move |&inst| func.as_call(ctx, inst).is_some_and(|call| call.target == Some(callee)))
        };
        let is_changed = |patient: &&Patient<'a>| match remedy {
            Remedy::Restrict(parameter) => self.instances(patient).iter().any(|it| it.parameter == parameter),
            Remedy::Declare(_, callee) => calls(patient.func, callee).next().is_some(),
            Remedy::LocalCopy { .. } => false,
        };
        let (mut saving, mut helps) = (0.0, false);
        for patient in self.patients.values().filter(is_changed).take(MAX_FUNCTIONS) {
            let mut copy = patient.func.clone();
            match remedy {
                Remedy::Restrict(parameter) => self.with_view(patient.func, |view| {
                    let own = self.instances(patient).iter().filter(|it| it.parameter == parameter);
                    own.take(MAX_FUNCTIONS).for_each(|instance| instance.restrict(view, &mut copy));
                }),
                Remedy::Declare(hint, callee) => {
                    calls(patient.func, callee).for_each(|call| declare(ctx, &mut copy, call, hint))
                }
                Remedy::LocalCopy { .. } => {}
            }
            let (control, cured) = (self.control(patient), self.finish(patient, copy));
            let is_saved = |inst| cured.cost_of(ctx, inst) < control.cost_of(ctx, inst);
            let is_needed = |finding: &Finding| {
                finding.doubt == Doubt::Touched
                    || self.profile.has_changed(patient.func.global(), finding.inst) == Some(true)
            };
            if patient.findings.values().any(|finding| is_needed(finding) && is_saved(finding.inst)) {
                return None;
            }
            helps |= accesses.iter().any(|&(function, it)| function == patient.func.global() && is_saved(it.inst));
            saving += control.cost(ctx) - cured.cost(ctx);
        }
        helps.then_some(Cure { remedy, saving })
    }

    /// Whether nothing that is known speaks against a local variable in place of this access.
    fn may_copy(&self, function: Global, finding: &Finding) -> bool {
        let is_hinted = finding.hints.iter().any(|hint| hint.0 == Hint::LocalCopy);
        match self.profile.has_changed(function, finding.inst) {
            Some(has_changed) => is_hinted && !has_changed,
            None => is_hinted && finding.doubt == Doubt::None,
        }
    }

    fn try_local_copies(&self, accesses: &[(Global, &Finding)]) -> Option<Cure> {
        let mut by_function = IndexMap::<Global, Vec<&Finding>>::new();
        for &(function, finding) in accesses.iter().filter(|&&(function, it)| self.may_copy(function, it)) {
            by_function.entry(function).or_default().push(finding);
        }
        let (mut saving, mut copied, mut delays_stores) = (0.0, Vec::new(), false);
        for (function, findings) in by_function.into_iter().take(MAX_FUNCTIONS) {
            let patient = &self.patients[&function];
            let may_replace = |access| patient.findings.get(&access).is_none_or(|it| self.may_copy(function, it));
            let mut copy = patient.func.clone();
            self.run(&mut copy, &[&loop_simplify::PASS]);
            let done = self.with_view(patient.func, |view| local_copy::apply(view, &mut copy, &findings, may_replace));
            let saved = self.control(patient).cost(self.ctx) - self.finish(patient, copy).cost(self.ctx);
            if saved > 0.0 {
                (saving, delays_stores) = (saving + saved, delays_stores || done.delays_stores);
                copied.extend(done.accesses.into_iter().map(|(access, span)| (function, access, span)));
            }
        }
        (!copied.is_empty()).then_some(Cure { remedy: Remedy::LocalCopy { accesses: copied, delays_stores }, saving })
    }

    fn control<'p>(&self, patient: &'p Patient) -> &'p Weighed {
        patient.control.get_or_init(|| self.finish(patient, patient.func.clone()))
    }

    fn run(&self, func: &mut Function, passes: &[&PassInfo]) {
        let (scratch, analyses, report) = (&Bump::new(), &mut Analyses::default(), &mut Report::new(func, false));
        let settings = &[(&licm::FLAGGED_STORES, true)];
        let mut unit = Unit { ctx: self.ctx, facts: self.facts, scratch, report, func, analyses, settings };
        for pass in passes {
            let Action::Function(run) = pass.action else { unreachable!("a trial runs function passes") };
            run(&mut unit);
        }
    }

    /// Runs the passes on a copy, and finds how often the blocks run that they have made.
    fn finish(&self, patient: &Patient, mut func: Function) -> Weighed {
        self.run(&mut func, &PASSES);
        let (cfg, mut runs) = (Cfg::new(&func), self.profile.runs[&func.global()].clone());
        let is_new = |block: Block| block.index() >= patient.func.block_capacity();
        let added: Vec<Block> = cfg.reverse_postorder().iter().copied().filter(|&block| is_new(block)).collect();
        // A new block runs no more often than its successors do, nor than its predecessors go to it.
        added.iter().for_each(|&block| runs[block] = f64::INFINITY);
        for &block in added.iter().rev().filter(|&&block| !cfg.successors(block).is_empty()) {
            runs[block] = cfg.successors(block).iter().map(|&next| runs[next]).sum();
        }
        for &block in &added {
            let edge = |&from: &Block| {
                let others = cfg.successors(from).iter().filter(|&&to| !is_new(to) && cfg.predecessors(to) == [from]);
                (runs[from] - others.map(|&to| runs[to]).sum::<f64>()).max(0.0)
            };
            let entering: f64 = cfg.predecessors(block).iter().map(edge).sum();
            runs[block] = Some(runs[block].min(entering)).filter(|it| it.is_finite()).unwrap_or(0.0);
        }
        Weighed { func, runs }
    }
}

impl Weighed {
    fn cost_of(&self, ctx: &Context, inst: Inst) -> f64 {
        let func = &self.func;
        if func.is_live(inst) { words(ctx, func, inst) as f64 * self.runs[func.block_of(inst)] } else { 0.0 }
    }

    fn cost(&self, ctx: &Context) -> f64 {
        self.func.all_insts().map(|inst| self.cost_of(ctx, inst)).sum()
    }
}

/// Gives `call` the attributes that clang gives for a hint's declaration.
fn declare(ctx: &Context, func: &mut Function, call: Inst, hint: Hint) {
    let memory = match hint {
        Hint::Pure => Some(MemoryEffects::READ),
        Hint::Const => Some(MemoryEffects::NONE),
        _ => None,
    };
    let added = memory.into_iter().flat_map(|memory| [Attr::Memory(memory), Attr::Flag(AttrKind::WillReturn)]);
    let added = added.chain([Attr::Flag(AttrKind::NoUnwind)]);
    func.edit_call_attrs(ctx, call, |attrs| {
        attrs.function = added.fold(attrs.function, |set, it| ctx.with_attr(set, it))
    });
}
