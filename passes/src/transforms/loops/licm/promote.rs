//! Scalar promotion: a location that a loop reads and writes lives in a register while the loop runs.
//!
//! ```llvm
//! ; before                                   ; after
//!   br label %loop                             %first = load i32, ptr %p
//! loop:                                        br label %loop
//!   %old = load i32, ptr %p                  loop:
//!   %new = add i32 %old, 1                     %old = phi i32 [ %first, %entry ], [ %new, %loop ]
//!   store i32 %new, ptr %p                     %new = add i32 %old, 1
//!   br i1 %more, label %loop, label %exit      br i1 %more, label %loop, label %exit
//! exit:                                      exit:
//!                                              store i32 %new, ptr %p
//! ```
//!
//! The stores move to the loop's exits only if that adds no write that another thread could race with, or that could
//! fault. That is so if the loop was sure to store anyway, if the same bytes were stored just before it, or if the
//! object is a local that has not escaped. Otherwise a flag records whether the loop has stored, or else the stores stay
//! and only the loads go.
//!
//! A cold call that may touch the location does not prevent this: the value is stored before it and reloaded after.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use memopt_ir::cfg::Loop;
use memopt_ir::{Align, Block, Call, Inst, Op, bytes};
use memopt_memssa::{Alias, Editor, State, View};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cold::{is_cold_call, is_seldom_entered};
use super::group::{self, ColdCalls, Group};
use super::lifetimes::Lifetimes;
use super::rewrite::{Guard, Plan, Rewriter, Sinking};
use super::{AROUND_COLD_CALLS, FLAGGED, Mechanisms, MustExecute, Nest, PROMOTED, PROMOTED_LOADS};
use crate::{Missed, Report};

/// A store at each of more exits than this would cost too much code.
const MAX_EXITS: usize = 64;
/// A flag takes a register, and a branch at each exit. That pays only in a small loop with no calls.
const MAX_FLAGGED_EXITS: usize = 2;
const MAX_FLAGGED_BLOCKS: usize = 16;
/// How many writes before a loop are searched for a store of the location.
const MAX_EARLIER_WRITES: usize = 16;

struct Promotion<'a> {
    must_execute: &'a MustExecute,
    uses: Mechanisms,
    exits: FxHashMap<Loop, Option<SmallVec<[Block; 4]>>>,
    lifetimes: Lifetimes,
    /// The accesses whose fate has been decided.
    decided: FixedBitSet,
}

/// Promotes what it can, and gives the stores that are yet to be put behind their flags.
pub(super) fn run(
    editor: &mut Editor,
    report: &mut Report,
    must_execute: &MustExecute,
    uses: Mechanisms,
) -> Vec<Guard> {
    // A suspended coroutine leaves its loops with its frame perhaps already gone.
    if editor.view().effects().is_unsplit_coroutine() || editor.view().ssa().calls_returns_twice() {
        return Vec::new();
    }
    let loops = editor.flow().loops();
    let mut promotion = Promotion {
        must_execute,
        uses,
        exits: FxHashMap::default(),
        lifetimes: Lifetimes::default(),
        decided: FixedBitSet::new(),
    };
    let with_cold_calls = if uses.cold_calls { find_loops_with_cold_calls(&editor.view()) } else { FixedBitSet::new() };
    let (mut nest, mut rewriter, mut seeds) = (Nest::default(), Rewriter::default(), Vec::new());
    for &block in loops.order() {
        if !nest.enter(&editor.view(), block) {
            continue;
        }
        let view = editor.view();
        // Hoisting has dealt with a location that is only loaded, unless a cold call was in its way.
        let has_cold_call = with_cold_calls.contains(nest.below(nest.depth() - 1).index());
        let is_seed = |&access: &Inst| {
            matches!(view.func.op(access), Op::Store(_)) || has_cold_call && matches!(view.func.op(access), Op::Load(_))
        };
        seeds.extend(view.ssa().accesses(block).filter(is_seed));
        for seed in seeds.drain(..) {
            if !editor.func().is_live(seed) || promotion.decided.contains(seed.index()) {
                continue;
            }
            match promotion.check(&editor.view(), &nest, seed, has_cold_call) {
                Ok(plan) => {
                    let statistic = match &plan.sinking {
                        _ if !plan.interruptions.is_empty() => &AROUND_COLD_CALLS,
                        Some(sinking) if sinking.is_flagged => &FLAGGED,
                        Some(_) => &PROMOTED,
                        None => &PROMOTED_LOADS,
                    };
                    report.passed(statistic, seed);
                    plan.members.iter().for_each(|member| promotion.decided.grow_and_insert(member.index()));
                    rewriter.apply(editor, plan, |fixed| promotion.decided.grow_and_insert(fixed.index()));
                }
                Err(reason) if matches!(editor.func().op(seed), Op::Store(_)) => report.missed(seed, reason),
                Err(_) => {}
            }
        }
    }
    rewriter.guards
}

fn find_loops_with_cold_calls(view: &View) -> FixedBitSet {
    let loops = view.flow.loops();
    let has_cold_call = |&block: &Block| view.ssa().accesses(block).any(|access| is_cold_call(view, access));
    let blocks = loops.order().iter().copied().filter(|&block| loops.innermost(block).is_some()).filter(has_cold_call);
    blocks.filter_map(|block| loops.innermost(block)).map(Loop::index).collect()
}

impl Promotion<'_> {
    fn check(&mut self, view: &View, nest: &Nest, seed: Inst, has_cold_call: bool) -> Result<Plan, Missed> {
        let (func, loops) = (view.func, view.flow.loops());
        let (pointer, _) = group::plain_access(view, seed).ok_or(Missed::VolatileOrAtomic)?;
        let invariant = pointer.as_inst().map_or(0, |pointer| nest.level_of(loops, func.block_of(pointer)));
        if invariant == nest.depth() {
            return Err(Missed::AddressVaries);
        }
        if nest.lowest_level() == nest.depth() {
            return Err(Missed::Unprofitable);
        }
        let group = group::find(view, nest, seed, invariant.max(nest.lowest_level()), ColdCalls::Block);
        let mut result = self.check_levels(view, nest, &group);
        if has_cold_call && group.untouched.0 == nest.depth() {
            let group = group::find(view, nest, seed, nest.depth() - 1, ColdCalls::Interrupt);
            let is_better = |plan: &Plan| plan.sinking.is_some() || result.is_err();
            result = self.check_levels(view, nest, &group).ok().filter(is_better).map_or(result, Ok);
        }
        if result.is_err() {
            // The other accesses of this loop would search the same ones, and fail in the same way.
            let own = loops.innermost(func.block_of(seed));
            for member in group.members.iter().filter(|&&member| loops.innermost(func.block_of(member)) == own) {
                self.decided.grow_and_insert(member.index());
            }
        }
        result
    }

    /// Tries the largest loop, then the largest in which the first member is sure to run, then the smallest.
    fn check_levels(&mut self, view: &View, nest: &Nest, group: &Group) -> Result<Plan, Missed> {
        let certain = self.must_execute.level(view, group.members[0]);
        let levels = |(lowest, _): (usize, Missed)| {
            let mut levels: SmallVec<[usize; 3]> = [lowest, lowest.max(certain), lowest.max(nest.depth() - 1)].into();
            levels.dedup();
            levels.into_iter().filter(|&level| level < nest.depth())
        };
        let mut reason = group.untouched.1;
        let attempts = [
            (group.untouched, Stores::Sink),
            (group.untouched, Stores::SinkIfFlagged),
            (group.unwritten, Stores::Stay),
        ];
        let uses_flags = self.uses.flags;
        for (bound, stores) in attempts.into_iter().filter(|attempt| uses_flags || attempt.1 != Stores::SinkIfFlagged) {
            for level in levels(bound) {
                match self.check_loop(view, group, nest.below(level), stores) {
                    Ok(plan) => return Ok(plan),
                    Err(why) if stores == Stores::Sink => reason = why,
                    Err(_) => {}
                }
            }
        }
        Err(reason)
    }

    fn check_loop(&mut self, view: &View, group: &Group, around: Loop, stores: Stores) -> Result<Plan, Missed> {
        let (func, flow, loops, effects) = (view.func, view.flow, view.flow.loops(), view.effects());
        let preheader = loops.preheader(&flow.cfg, around).filter(|&block| func.op(func.terminator(block)) == Op::Br);
        let preheader = preheader.ok_or(Missed::Unprofitable)?;
        let is_inside = |&access: &Inst| loops.contains(around, func.block_of(access));
        let members: SmallVec<[Inst; 8]> = group.members.iter().copied().filter(is_inside).collect();
        let is_store = |&member: &Inst| matches!(func.op(member), Op::Store(_));
        let is_certain = |&member: &Inst| self.must_execute.level(view, member) < loops.depth(around) as usize;
        let (only_stores, is_interrupted) = (members.iter().all(is_store), !group.interruptions.is_empty());
        // A location that is loaded only now and then gains nothing from a register that every iteration pays for.
        let is_idle = is_interrupted && !members.iter().any(is_certain);
        if is_idle || if stores == Stores::Stay { only_stores } else { !members.iter().any(is_store) } {
            return Err(Missed::Unprofitable);
        }

        let address = group.location.address;
        let is_readable = address.constant_offset().zip(group.location.size.bytes()).is_some_and(|(offset, size)| {
            effects.allows_speculative_loads()
                && effects.is_readable_at(address.base, offset, size)
                && !may_be_freed(view, group)
        });
        // A call may free the object, or hand it to another thread, so nothing that ran before it is any proof.
        let mut witness = members.iter().copied().find(is_certain).filter(|_| !is_interrupted);
        let has_certain_store = !is_interrupted && members.iter().any(|member| is_store(member) && is_certain(member));
        let looks_back = self.uses.earlier_stores && !is_interrupted && !has_certain_store;
        let earlier_store = looks_back.then(|| find_store_before(view, group, preheader)).flatten();
        let mut aligned_like = witness.or(earlier_store);
        let can_load = witness.is_some() || is_readable || earlier_store.is_some();
        let mut sinking = None;
        let mut needs_value = true;
        if stores != Stores::Stay {
            let exits = self
                .exits
                .entry(around)
                .or_insert_with(|| find_exits(view, around))
                .clone()
                .ok_or(Missed::Unprofitable)?;
            let precedes_exits = |&store: &Inst| {
                !is_interrupted && exits.iter().all(|&exit| flow.dom.dominates(func.block_of(store), exit))
            };
            let always_before_exit = members.iter().copied().filter(is_store).find(precedes_exits);
            let mut may_write_back = || {
                let last = func.terminator(*loops.blocks(around).last().expect("a loop has a block"));
                let mut is_private = || {
                    is_readable
                        && effects.is_writable(address.base)
                        && view.is_private_at(address.base, address.kind, last)
                        && self.lifetimes.is_alive_after(view, address.base, preheader)
                };
                // If no store runs, the exit writes back what the preheader read, which has to be every bit.
                bytes::plain_size(view.ctx, group.ty).is_some() && (earlier_store.is_some() || is_private())
            };
            let is_flagged = stores == Stores::SinkIfFlagged;
            if is_flagged && !does_flag_pay(view, around, &members, exits.len()) {
                return Err(Missed::Unprofitable);
            } else if !is_flagged && always_before_exit.is_none() && !has_certain_store && !may_write_back() {
                return Err(Missed::MayRace);
            }
            needs_value = !only_stores || always_before_exit.is_none() && !is_flagged;
            witness = witness.or(always_before_exit);
            // The preheader's load runs even if the loop stops before that store, and takes no exit.
            aligned_like = aligned_like.or(always_before_exit.filter(|_| !needs_value));
            sinking = Some(Sinking { exits, is_flagged });
        }
        if needs_value && !can_load {
            return Err(Missed::MayFault);
        }

        // A tag says something only about an access that runs. Each member needs its own to exclude the other access,
        // and a store at the exit needs some member to have run.
        for other in group.excluded_by_tags.iter().copied().filter(is_inside) {
            let clashes = |&member: &Inst| {
                let effects = view.mod_ref(other, &group.location.with_tags(func.attachments(member)));
                effects.may_write() || stores != Stores::Stay && effects.may_read() && is_store(&member)
            };
            if stores == Stores::Sink && witness.is_none() || members.iter().any(clashes) {
                return Err(Missed::ClobberedBy(other));
            }
        }

        let align = match aligned_like {
            Some(access) => align_of(view, access),
            None if is_readable => effects.known_align(address.base).at_offset(address.offset),
            None => members.iter().map(|&member| align_of(view, member)).min().expect("a group has a member"),
        };
        let align = align.min(view.ctx.layout(group.ty).expect("an accessed type has a size").align);
        let vouches = |member: &Inst| func.operands(*member).last() == Some(&group.pointer) && is_certain(member);
        let rebuilt = (group.pointer != address.base && !members.iter().any(vouches)).then_some(address);
        let (ty, pointer, interruptions) = (group.ty, group.pointer, group.interruptions.clone());
        Ok(Plan {
            ty,
            pointer,
            members,
            interruptions,
            preheader,
            align,
            can_load,
            keeps_tags: witness.is_some(),
            rebuilt,
            sinking,
        })
    }
}

/// What becomes of a loop's stores.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stores {
    Sink,
    SinkIfFlagged,
    Stay,
}

/// Whether a cold call may free the location, which is reloaded after it. C++ marks `this` as `dereferenceable`, and
/// still allows `delete this`. `noalias` only means that the callee has to be handed the pointer to do so.
fn may_be_freed(view: &View, group: &Group) -> bool {
    let (effects, address) = (view.effects(), group.location.address);
    // The storage of a `writable` or `byval` argument is the caller's, for as long as the call lasts.
    if address.base.as_arg().is_none() || effects.is_writable(address.base) {
        return false;
    }
    let frees_argument = |call: &Call, position: usize| {
        // A callee that freed it would write more than known bytes.
        let summary = call.target.and_then(|callee| effects.facts.argument_summary(callee, position));
        view.ctx.is_pointer(view.func.type_of(view.ctx, call.args[position]))
            && view.alias(&view.arg_location(call, position).without_promises(), &group.location) != Alias::No
            && effects.may_free(call, position)
            && summary.is_none_or(|summary| summary.writes.is_none())
    };
    let may_free = |call: Call| match view.is_private(address.base, address.kind) {
        true => (0..call.args.len()).any(|position| frees_argument(&call, position)),
        false => !effects.is_nofree(&call),
    };
    let writers = group.interruptions.iter().filter(|(_, effects)| effects.may_write());
    writers.filter_map(|&(call, _)| view.func.as_call(view.ctx, call)).any(may_free)
}

fn align_of(view: &View, access: Inst) -> Align {
    let (Op::Load(kind) | Op::Store(kind)) = view.func.op(access) else { unreachable!("a member is a load or store") };
    kind.align
}

/// A store of the group's bytes that precedes `preheader` with nothing in between that could free or share them.
fn find_store_before(view: &View, group: &Group, preheader: Block) -> Option<Inst> {
    let mut state = view.ssa().state_at_end(preheader);
    for _ in 0..MAX_EARLIER_WRITES {
        let State::Def(def) = state else { return None };
        let written = view.written_location(def).filter(|_| !view.ssa().behavior(def).is_ordered)?;
        if written.offset_of(&group.location) == Some(0) && group::plain_access(view, def).is_some() {
            let is_proof = group.location.address.answers_for(&written.address);
            return Some(def).filter(|_| is_proof && view.effects().allows_speculative_loads());
        }
        state = view.ssa().state_before(view.func, def);
    }
    None
}

fn does_flag_pay(view: &View, around: Loop, members: &[Inst], exit_count: usize) -> bool {
    let (func, blocks) = (view.func, view.flow.loops().blocks(around));
    let is_hot_call = |access| func.is_real_call(view.ctx, access) && !is_cold_call(view, access);
    let is_hot_store =
        |&member: &Inst| matches!(func.op(member), Op::Store(_)) && !is_seldom_entered(view, func.block_of(member));
    exit_count <= MAX_FLAGGED_EXITS
        && blocks.len() <= MAX_FLAGGED_BLOCKS
        && members.iter().any(is_hot_store)
        && !blocks.iter().any(|&block| view.ssa().accesses(block).any(is_hot_call))
}

/// The blocks that a loop leaves to, if each can take a store and is entered from nowhere else.
fn find_exits(view: &View, of: Loop) -> Option<SmallVec<[Block; 4]>> {
    let (cfg, loops) = (&view.flow.cfg, view.flow.loops());
    let mut exits = SmallVec::new();
    for &exit in
        loops.blocks(of).iter().flat_map(|&block| cfg.successors(block)).filter(|&&target| !loops.contains(of, target))
    {
        if !exits.contains(&exit) {
            let is_dedicated = cfg.predecessors(exit).iter().all(|&from| loops.contains(of, from));
            if !is_dedicated || view.func.first_insertion_point(exit).is_none() || exits.len() == MAX_EXITS {
                return None;
            }
            exits.push(exit);
        }
    }
    // A loop that never ends would never store.
    (!exits.is_empty()).then_some(exits)
}
