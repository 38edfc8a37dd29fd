//! `inline` and `always-inline`: a call is replaced by a copy of its callee's body.
//!
//! ```llvm
//! ; before                                      ; after
//! define internal i32 @get(ptr %p) {            define i32 @f(ptr %q) {
//!   %v = load i32, ptr %p                         %v = load i32, ptr %q
//!   ret i32 %v                                    ret i32 %v
//! }                                             }
//! define i32 @f(ptr %q) {
//!   %r = call i32 @get(ptr %q)
//!   ret i32 %r
//! }
//! ```
//!
//! - `legality` says whether the body means the same in the caller.
//! - `cost` estimates what would be left of it there.
//! - `splice` makes the copy, `unwind` connects it to an `invoke`'s pad, and `scopes` keeps what `noalias` promised.
//!
//! Callees are finished before their callers start, so the calls in a copy have been turned down once. They are looked
//! at again, for a few rounds, only because the new arguments may be constants or slots.
//!
//! Growth is bounded: a copy is small, or else takes the place of its callee, and a caller has a limit of its own.

mod cost;
mod legality;
mod scopes;
mod splice;
mod unwind;

use memopt_ir::{AttrKind, Function, Global, Inst, Op};
use rustc_hash::FxHashMap;

use self::cost::{Heat, Site};
use self::legality::Motive;
use crate::analysis::frequency::Frequencies;
use crate::pass::Action;
use crate::pass::callees::Callees;
use crate::report::statistics;
use crate::{Missed, PassInfo, Statistic, Switch, Unit};

static AGGRESSIVE: Switch = Switch { name: "aggressive", default: false };

statistics!("inline" {
    CHEAP "calls inlined because the copy is small",
    SOLE_CALL "only calls of a function inlined",
    FORCED "calls of alwaysinline functions inlined",
});

pub(crate) static PASS: PassInfo = PassInfo {
    switches: &[&AGGRESSIVE],
    statistics: STATISTICS,
    ..PassInfo::new(
        "inline",
        "Replaces calls by their callees' bodies, where that pays",
        Action::CallGraph(|unit, callees| run(unit, callees, Policy::WherePaying)),
    )
};

pub(crate) static ALWAYS: PassInfo = PassInfo {
    is_required: true,
    ..PassInfo::new(
        "always-inline",
        "Replaces calls of alwaysinline functions by their bodies",
        Action::CallGraph(|unit, callees| run(unit, callees, Policy::OnlyForced)),
    )
};

/// A call is rare if a smaller share of its caller's runs makes it.
const RARE_SHARE: f64 = 0.15;
/// Each round looks at the calls that the one before has copied in. Few gain anything after the third.
const MAX_ROUNDS: usize = 4;
/// A caller may gain this many instructions, and so many times its own size. Code generators slow down beyond that.
const GROWTH_INSTS: usize = 12_000;
const GROWTH_FACTOR: usize = 8;
/// A function with one caller is inlined up to this size, since no code is added.
const SOLE_CALL_INSTS: usize = 4000;
/// Each level of such inlining optimizes the same code again, so a long chain of them would take quadratic time.
const SOLE_CALL_DEPTH: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Policy {
    WherePaying,
    OnlyForced,
}

struct Inliner<'a> {
    callees: &'a Callees<'a>,
    policy: Policy,
    /// How many more instructions the caller may gain.
    room: usize,
    /// How the number of references to each function has changed since the layer began.
    references: FxHashMap<Global, i64>,
    costs: cost::Scratch,
}

fn run(unit: &mut Unit, callees: &Callees, policy: Policy) {
    let (ctx, func) = (unit.ctx, unit.func());
    let calls = func.find_insts(|inst| func.as_call(ctx, inst).and_then(|call| callees.body(call.target?)).is_some());
    if calls.is_empty() {
        return;
    }
    let room = GROWTH_INSTS + GROWTH_FACTOR * callees.standings[func.global()].size;
    let mut inliner = Inliner { callees, policy, room, references: FxHashMap::default(), costs: Default::default() };
    let mut sites = find_sites(unit, calls);
    for round in 0..MAX_ROUNDS {
        // All of a round's decisions come before its first edit, so that they share one MemorySSA.
        let mut chosen = Vec::new();
        for site in sites.drain(..) {
            match inliner.check(unit, site, round == 0) {
                Ok((callee, statistic)) => chosen.push((site, callee, statistic)),
                Err(reason) if policy == Policy::WherePaying => unit.report.missed(site.call, reason),
                Err(_) => {}
            }
        }
        // From the last call up, so that splitting a block many times moves each instruction once.
        for (site, callee, statistic) in chosen.into_iter().rev() {
            let (func, report) = unit.edit_freely();
            report.passed(statistic, site.call);
            let copied_calls = splice::inline_call(ctx, func, site.call, callee);
            for call in copied_calls.into_iter().rev() {
                let Some(target) = func.as_call(ctx, call).and_then(|call| call.target) else { continue };
                *inliner.references.entry(target).or_default() += 1;
                if target != callee.global() && callees.body(target).is_some() {
                    sites.push(Site { call, ..site });
                }
            }
        }
        sites.reverse();
    }
}

/// The reachable ones of `calls`, with how often each is likely to run.
fn find_sites(unit: &mut Unit, calls: Vec<Inst>) -> Vec<Site> {
    let flow = unit.flow();
    let (func, frequencies) = (unit.func(), Frequencies::new(unit.ctx, unit.func(), &flow));
    let site = |call: Inst| {
        let block = func.block_of(call);
        let heat = match frequencies.per_call(&flow, block) {
            _ if frequencies.cold.contains(block) => Heat::Cold,
            1.0.. if flow.loops().innermost(block).is_some() => Heat::InLoop,
            RARE_SHARE.. => Heat::Plain,
            _ => Heat::Rare,
        };
        Site { call, heat }
    };
    calls.into_iter().filter(|&call| flow.cfg.is_reachable(func.block_of(call))).map(site).collect()
}

impl<'a> Inliner<'a> {
    /// Decides on one call, and gives the body to copy and the reason.
    fn check(
        &mut self,
        unit: &mut Unit,
        site: Site,
        may_ask_memory: bool,
    ) -> Result<(&'a Function, &'static Statistic), Missed> {
        let (ctx, func) = (unit.ctx, unit.func());
        let call = func.as_call(ctx, site.call).expect("a site is a call");
        let target = call.target.expect("a site is a direct call");
        let (callee, standing) =
            (self.callees.body(target).expect("its callee is finished"), self.callees.standings[target]);
        let is_forced = call.has(AttrKind::AlwaysInline) && !call.function_attrs()[0].has(AttrKind::NoInline);
        if !is_forced && (self.policy == Policy::OnlyForced || call.has(AttrKind::NoInline)) {
            return Err(Missed::InliningForbidden);
        }
        if standing.size > self.room {
            return Err(Missed::TooLarge);
        }
        let references = i64::from(standing.references) + self.references.get(&target).copied().unwrap_or(0);
        let is_sole = references == 1
            && ctx.global(target).linkage.is_local()
            && standing.size <= SOLE_CALL_INSTS
            && standing.sole_call_depth < SOLE_CALL_DEPTH;
        let is_aggressive = unit.is_on(&AGGRESSIVE);
        let (statistic, depth) = if is_forced {
            (&FORCED, standing.sole_call_depth)
        } else if cost::is_cheap(unit, site, (callee, standing.size), is_aggressive, may_ask_memory, &mut self.costs) {
            (&CHEAP, 0)
        } else if is_sole {
            (&SOLE_CALL, standing.sole_call_depth + 1)
        } else {
            return Err(Missed::TooLarge);
        };
        let is_caller_recursive = self.callees.standings[unit.func().global()].is_recursive;
        let motive = if is_forced { Motive::Forced } else { Motive::Chosen { is_caller_recursive } };
        legality::check(unit.effects(), site.call, callee, motive)?;
        unit.analyses.sole_call_depth = unit.analyses.sole_call_depth.max(depth);
        self.room -= standing.size;
        *self.references.entry(target).or_default() -= 1;
        Ok((callee, statistic))
    }
}

/// Whether `inst` is a slot of fixed size that exists for the whole of its function.
fn is_static_slot(func: &Function, inst: Inst) -> bool {
    matches!(func.op(inst), Op::Alloca { .. })
        && func.block_of(inst) == func.entry()
        && func.operand(inst, 0).is_const()
}
