//! The accesses that a nest of loops makes to one location.
//!
//! From one access with an invariant address, the search goes outwards in both directions through the order of the
//! blocks. The nearest others that may touch the location bound the loops that it can be promoted in.

use memopt_ir::{Inst, ModRef, Op, Type, Value};
use memopt_memssa::{Address, Direction, Location, Obstacle, View};
use smallvec::SmallVec;

use super::Nest;
use super::cold::is_cold_call;
use crate::Missed;
use crate::utils::budget::Budget;

/// Each costs a store and a load of code.
const MAX_INTERRUPTIONS: usize = 4;

/// What the search makes of a cold call that may touch the location.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ColdCalls {
    Block,
    Interrupt,
}

/// The loads and stores of one location, and how far out they are its only ones.
pub(super) struct Group {
    pub(super) ty: Type,
    pub(super) pointer: Value,
    pub(super) location: Location,
    /// The first is the one that the search started from.
    pub(super) members: SmallVec<[Inst; 8]>,
    /// The lowest level below which nothing else may write the location, and why.
    pub(super) unwritten: (usize, Missed),
    /// The lowest level below which nothing else may read it either, and why.
    pub(super) untouched: (usize, Missed),
    /// The accesses that only tags tell apart from the location.
    pub(super) excluded_by_tags: SmallVec<[Inst; 4]>,
    /// The cold calls that need the location to be in memory, with what they may do to it.
    pub(super) interruptions: SmallVec<[(Inst, ModRef); 2]>,
}

/// The pointer and the type of a load or store that is neither volatile nor atomic.
#[inline]
pub(super) fn plain_access(view: &View, access: Inst) -> Option<(Value, Type)> {
    match (view.func.op(access), view.func.operands(access)) {
        (Op::Load(kind), &[pointer]) if kind.is_simple() => Some((pointer, view.func.inst_type(access))),
        (Op::Store(kind), &[value, pointer]) if kind.is_simple() => Some((pointer, view.func.type_of(view.ctx, value))),
        _ => None,
    }
}

/// Searches outwards from `seed`, a plain access, in the loops below level `lowest`.
pub(super) fn find(view: &View, nest: &Nest, seed: Inst, lowest: usize, cold_calls: ColdCalls) -> Group {
    find_at(view, nest, seed, seed, lowest, cold_calls)
}

/// Like [`find`], with the address as the member `model` computes it.
fn find_at(view: &View, nest: &Nest, seed: Inst, model: Inst, lowest: usize, cold_calls: ColdCalls) -> Group {
    let (func, loops) = (view.func, view.flow.loops());
    let outermost = nest.below(lowest);
    let own = view.location(model).expect("a load or store has a location");
    // The accesses may be in any iteration, and under any conditions.
    let last = *loops.blocks(outermost).last().expect("a loop has a block");
    let plain = view.across_edge(own.without_promises(), last, loops.header(outermost));
    // The stores sink to the exits, and the loads rise to the preheader.
    let (store, load) = (view.moved_write(&plain, Direction::Later), view.moved_read(&plain, Direction::Earlier));
    let (tags, unwinding) = (func.attachments(seed), store.stops());
    let limit = (lowest, Missed::AddressVaries);
    let (pointer, ty) = plain_access(view, seed).expect("the seed is a plain access");
    let mut group = Group {
        ty,
        pointer,
        location: plain,
        members: smallvec::smallvec![seed],
        unwritten: limit,
        untouched: limit,
        excluded_by_tags: SmallVec::new(),
        interruptions: SmallVec::new(),
    };

    for is_forwards in [false, true] {
        let (mut access, mut budget) = (seed, Budget::new(view));
        while group.unwritten.0 < nest.depth() {
            let span = loops.span(nest.below(group.unwritten.0));
            let next = match is_forwards {
                true => view.candidate_after(access, &plain, unwinding, span.end),
                false => view.candidate_before(access, &plain, unwinding, span.start),
            };
            let Some(next) = next else { break };
            access = next;
            if let Some(address) = group.address_of_member(view, access) {
                // The seed may never run. This starts over at most once: an address that may wrap answers for all.
                if !plain.address.answers_for(&address) {
                    return find_at(view, nest, seed, access, lowest, cold_calls);
                }
                group.members.push(access);
                continue;
            }
            let mut obstacle = view.obstacle(&store, access);
            let may_interrupt = cold_calls == ColdCalls::Interrupt && group.interruptions.len() < MAX_INTERRUPTIONS;
            if may_interrupt && obstacle.is_some() && is_cold_call(view, access) {
                let stops_loads = view.obstacle(&load, access).is_some();
                group.interruptions.push((access, if stops_loads { ModRef::BOTH } else { ModRef::REF }));
                continue;
            } else if matches!(obstacle, Some(Obstacle::Writes | Obstacle::Reads)) {
                obstacle = view.obstacle(&store.with_tags(tags), access);
                group.excluded_by_tags.extend((obstacle != Some(Obstacle::Writes)).then_some(access));
            }
            let (writes, reason) = match (budget.access(view), obstacle) {
                (Err(reason), _) => (true, reason),
                (Ok(()), None) => continue,
                (Ok(()), Some(Obstacle::Writes)) => (true, Missed::ClobberedBy(access)),
                (Ok(()), Some(Obstacle::Leaves)) => (false, Missed::VisibleAfter(access)),
                (Ok(()), Some(_)) => (view.obstacle(&load.with_tags(tags), access).is_some(), Missed::ReadBy(access)),
            };
            let limit = (nest.level_of(loops, func.block_of(access)), reason);
            for bound in [&mut group.untouched, &mut group.unwritten].into_iter().take(1 + usize::from(writes)) {
                *bound = std::cmp::max_by_key(limit, *bound, |bound| bound.0);
            }
        }
    }
    group
}

impl Group {
    #[inline]
    fn address_of_member(&self, view: &View, access: Inst) -> Option<Address> {
        let (pointer, _) = plain_access(view, access).filter(|&(_, ty)| ty == self.ty)?;
        Some(view.address(pointer)).filter(|address| address.key() == self.location.address.key())
    }
}
