//! The lifetime markers of a slot that now serves for two.
//!
//! Dropping them all is always right, but then the slot shares its stack space with no other, and later passes no
//! longer know where it is dead. So the earlier start is kept where there is one, with each end that no access follows.

use memopt_ir::{Inst, Intrinsic, Value};
use memopt_memssa::{Editor, View};
use smallvec::SmallVec;

use super::coalesce::Uses;
use crate::utils::block_map::BlockMap;
use crate::utils::budget::Budget;

#[derive(Default)]
pub(super) struct Markers {
    kept: SmallVec<[Inst; 4]>,
    dropped: SmallVec<[Inst; 4]>,
}

impl Markers {
    pub(super) fn keeps(&self, marker: Inst) -> bool {
        self.kept.contains(&marker)
    }
}

/// `has_escaped` says that the host has accesses that are not among its uses.
pub(super) fn plan(view: &View, guest: &Uses, host: &Uses, has_escaped: bool) -> Markers {
    let kept = find_kept(view, guest, host, has_escaped).unwrap_or_default();
    let dropped = guest.markers.iter().chain(&host.markers).copied().filter(|marker| !kept.contains(marker)).collect();
    Markers { kept, dropped }
}

fn find_kept(view: &View, guest: &Uses, host: &Uses, has_escaped: bool) -> Option<SmallVec<[Inst; 4]>> {
    let (func, flow) = (view.func, view.flow);
    let is_start = |marker: &Inst| func.intrinsic(view.ctx, *marker) == Some(Intrinsic::LifetimeStart);
    let only_start = |uses: &Uses| {
        let mut starts = uses.markers.iter().copied().filter(is_start);
        starts.next().filter(|&start| {
            starts.next().is_none() && uses.accesses.iter().all(|&access| flow.precedes(func, start, access))
        })
    };
    let (first, second) = (only_start(guest)?, only_start(host)?);
    // Each path from the earlier start to an access of the other object passes that object's own start, so running the
    // earlier one again destroys nothing.
    let start = [(first, second), (second, first)].into_iter().find(|&(a, b)| flow.precedes(func, a, b))?.0;

    // The blocks from whose start an access can be reached without passing `start`.
    let accesses = || guest.accesses.iter().chain(&host.accesses).copied();
    let (mut live, mut budget) = (BlockMap::default(), Budget::new(view));
    let mut pending: Vec<_> = accesses().map(|access| func.block_of(access)).collect();
    while let Some(block) = pending.pop() {
        if block != func.block_of(start) && live.get(block).is_none() {
            live.insert(block, ());
            flow.cfg.predecessors(block).iter().try_for_each(|_| budget.block(view)).ok()?;
            pending.extend(flow.cfg.predecessors(block));
        }
    }
    let is_last = |end: &Inst| {
        let block = func.block_of(*end);
        view.ssa().kind(*end).is_some()
            && !accesses().any(|access| func.block_of(access) == block && func.comes_before(*end, access))
            && flow.cfg.successors(block).iter().all(|&next| live.get(next).is_none())
    };
    let ends = host
        .markers
        .iter()
        .chain(guest.markers.iter().filter(|_| !has_escaped))
        .copied()
        .filter(|marker| !is_start(marker));
    Some(ends.filter(is_last).chain([start]).collect())
}

pub(super) fn apply(editor: &mut Editor, markers: Markers, host: Value) {
    markers.dropped.into_iter().for_each(|marker| editor.erase(marker));
    for marker in markers.kept {
        editor.modify(marker, |func| func.set_operand(marker, 1, host));
    }
}
