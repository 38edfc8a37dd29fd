//! Why each load, store, copy and `alloca` is still there.
//!
//! The passes' own legality checks are asked again about the finished function, so no answer names an instruction that
//! a later pass removed. What only a pass's run can tell, such as a spent budget, comes from its remarks.
//!
//! A check stops at the first obstacle, which need not be why the access exists: a load after a call is not the call's
//! fault if nothing had its value before the call. So an obstacle is the cause only if the access could otherwise go,
//! because the value was known, will be overwritten, or does not depend on the loop (`accesses`). Then the obstacles
//! are collected (`between`), the first is followed to its root (`roots`, `callees`, `escapes`), and a remedy is offered only if it clears
//! them all (`hints`).
//!
//! Cost: one fresh MemorySSA, and a bounded number of bounded searches for each access.

mod accesses;
mod callees;
mod escapes;
mod finding;
mod hints;
mod objects;
mod roots;

use std::cell::OnceCell;

use bumpalo::Bump;
use memopt_ir::cfg::Flow;
use memopt_ir::{AttrKind, Context, Function, Global, Inst, MemSource, Module, Op, Value};
use memopt_memssa::{Effects, Memory, View};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::accesses::Neighbors;
use self::callees::{Callees, Goal};
pub use self::finding::{Cause, Finding, Hint, Sentence, Subject};
pub(crate) use self::finding::{Doubt, Reuse};
use crate::analysis::liveness::Liveness;
use crate::analysis::must_execute::MustExecute;
use crate::{Missed, Outcome, Remark, RemarkKind};

/// Explains the functions of a module that a pipeline has finished with, on the threads of the current rayon pool.
///
/// `outcome` is that of the run. For each function that `is_wanted`, `present` gets the analyses and
/// the findings, in the order of the text. Its results are returned in the order of the functions.
///
/// # Panics
///
/// If the run did not have [`RunOptions::remarks`](crate::RunOptions::remarks) set.
pub fn explain<T: Send>(
    module: &Module,
    outcome: &Outcome,
    is_wanted: impl Fn(&Function) -> bool + Sync,
    present: impl Fn(&View, Vec<Finding>) -> T + Sync,
) -> Vec<T> {
    let (ctx, facts) = (&module.ctx, outcome.facts.as_ref().expect("the run kept its remarks"));
    let callees = &Callees::new(module, facts);
    let mut runs: FxHashMap<Global, Vec<&[Remark]>> = FxHashMap::default();
    for run in outcome.remarks.chunk_by(|a, b| a.function == b.function) {
        runs.entry(run[0].function).or_default().push(run);
    }
    let explain_one = |func: &Function| {
        let (effects, flow) = (Effects { ctx, func, facts }, Flow::new(func));
        let memory = Memory::new(effects, &flow);
        let view = View::new(effects, &flow, &memory);
        let remarks = runs.get(&func.global()).into_iter().flatten().copied().flatten();
        let refusals = remarks.filter_map(|remark| match remark.kind {
            RemarkKind::Missed(reason) => Some(((remark.inst?, remark.pass), reason)),
            _ => None,
        });
        let explainer = Explainer {
            view,
            callees,
            chains: FxHashMap::default(),
            refusals: refusals.collect(),
            neighbors: Neighbors::new(&view),
            liveness: Liveness::default(),
            must_execute: OnceCell::new(),
            escapes: FxHashMap::default(),
            scratch: Bump::new(),
        };
        present(&view, explainer.findings())
    };
    module.functions.par_iter().with_max_len(1).filter(|func| is_wanted(func)).map(explain_one).collect()
}

impl Subject {
    /// What `inst` is, if it is a load, store, copy, memset or `alloca`.
    pub fn of(ctx: &Context, func: &Function, inst: Inst) -> Option<Self> {
        Some(match func.op(inst) {
            Op::Load(_) => Self::Load,
            Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } => Self::Store,
            Op::Alloca { .. } => Self::Slot,
            Op::Call(_) => match func.as_mem_intrinsic(ctx, inst)?.source {
                MemSource::Pointer(_) => Self::Copy,
                MemSource::Byte(_) => Self::Fill,
            },
            _ => return None,
        })
    }
}

/// The state of explaining one function.
struct Explainer<'a> {
    view: View<'a>,
    callees: &'a Callees<'a>,
    chains: FxHashMap<(Global, Goal), Vec<(&'a Function, Inst)>>,
    /// The last reason that each pass gave for leaving each instruction alone.
    refusals: FxHashMap<(Inst, &'static str), Missed>,
    neighbors: Neighbors,
    liveness: Liveness,
    must_execute: OnceCell<MustExecute>,
    /// For each object that escapes, the instruction that gives it away and the sentences that say how.
    escapes: FxHashMap<Value, (Inst, Vec<Sentence>)>,
    scratch: Bump,
}

/// The part of a [`Finding`] that takes a search.
struct Verdict {
    cause: Cause,
    culprit: Option<Inst>,
    notes: Vec<Sentence>,
    hints: Vec<(Hint, Sentence)>,
    reuse: Option<Reuse>,
    doubt: Doubt,
}

impl Verdict {
    fn new(cause: Cause, note: Sentence) -> Self {
        Self { cause, culprit: None, notes: vec![note], hints: Vec::new(), reuse: None, doubt: Doubt::None }
    }

    fn plain(cause: Cause, text: &'static str) -> Self {
        Self::new(cause, Sentence::new(text, &[]))
    }

    fn with_hint(mut self, hint: Hint, text: String) -> Self {
        self.hints.push((hint, Sentence::new(text, &[])));
        self
    }

    fn not_run(pass: &str, why: &'static str) -> Self {
        Self::plain(Cause::NotRun, why).with_hint(Hint::RunPass, format!("add `{pass}` to the end of -passes"))
    }
}

impl Explainer<'_> {
    fn findings(mut self) -> Vec<Finding> {
        let View { ctx, func, flow, .. } = self.view;
        let is_optimized = !func.attrs(ctx).has(AttrKind::OptimizeNone);
        let explain = |inst| {
            let is_refused_allocation = || {
                matches!(func.op(inst), Op::Call(_) | Op::Invoke(_))
                    && self.refusals.contains_key(&(inst, "heap-to-stack"))
            };
            let subject =
                Subject::of(ctx, func, inst).or_else(|| is_refused_allocation().then_some(Subject::Allocation))?;
            let block = func.block_of(inst);
            let is_reachable = flow.cfg.is_reachable(block);
            let Verdict { cause, culprit, notes, hints, reuse, doubt } = match subject {
                _ if !is_optimized => Verdict::plain(Cause::NotOptimized, "no pass may change an `optnone` function")
                    .with_hint(Hint::Optimize, "compile with -O1 or above, or -Xclang -disable-O0-optnone".into()),
                _ if !is_reachable => Verdict::plain(Cause::Unreachable, "no path from the entry leads to it")
                    .with_hint(Hint::RunPass, "add `simplifycfg` to the end of -passes".into()),
                Subject::Slot => self.slot(inst),
                Subject::Allocation => self.allocation(inst),
                _ if self.is_volatile_or_atomic(inst) => {
                    Verdict::plain(Cause::Volatile, "a device or another thread may be on the other side")
                }
                Subject::Load => self.load(inst),
                Subject::Copy => self.copy(inst),
                _ => self.write(inst),
            };
            let loop_depth = if is_reachable { flow.loops().block_depth(block) } else { 0 };
            Some(Finding {
                inst,
                subject,
                bytes: size_of(ctx, func, inst),
                loop_depth,
                cause,
                culprit,
                notes,
                hints,
                reuse,
                doubt,
            })
        };
        func.all_insts().filter_map(explain).collect()
    }

    fn is_volatile_or_atomic(&self, inst: Inst) -> bool {
        match self.view.func.op(inst) {
            Op::Load(access) | Op::Store(access) => !access.is_simple(),
            _ => self.view.ssa().behavior(inst).is_ordered,
        }
    }

    /// The reason that `pass` last gave for keeping `inst`, unless its culprit has gone since.
    fn refusal(&self, inst: Inst, pass: &'static str) -> Option<Missed> {
        let View { func, flow, .. } = self.view;
        let is_there = |culprit| func.is_live(culprit) && flow.cfg.is_reachable(func.block_of(culprit));
        self.refusals.get(&(inst, pass)).copied().filter(|reason| reason.culprit().is_none_or(is_there))
    }

    /// A sentence about an instruction of this function.
    fn note(&self, at: Inst, template: &'static str, values: &[Value]) -> Sentence {
        Sentence::new(template, values).at(self.view.func, at)
    }

    /// A verdict whose first sentence is about its culprit.
    fn blame(&self, cause: Cause, culprit: Inst, template: &'static str, values: &[Value]) -> Verdict {
        Verdict { culprit: Some(culprit), ..Verdict::new(cause, self.note(culprit, template, values)) }
    }

    fn out_of_budget(&self) -> Verdict {
        let limit = self.view.walk_budget();
        Verdict::plain(Cause::OutOfBudget, "too many other accesses had to be compared with it")
            .with_hint(Hint::RaiseBudget, format!("raise -memssa-check-limit, which is {limit}"))
    }
}

pub(crate) fn size_of(ctx: &Context, func: &Function, inst: Inst) -> Option<u64> {
    let of_operand = |position| ctx.store_bytes(func.type_of(ctx, func.operand(inst, position)));
    match func.op(inst) {
        Op::Load(_) => ctx.store_bytes(func.inst_type(inst)),
        Op::Store(_) => of_operand(0),
        Op::AtomicRmw(..) | Op::CmpXchg { .. } => of_operand(1),
        Op::Alloca { .. } => func.alloca_bytes(ctx, inst),
        _ => ctx.as_u64(func.as_mem_intrinsic(ctx, inst)?.length),
    }
}
