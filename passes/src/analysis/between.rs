//! The accesses on the paths before or after an instruction.

use memopt_ir::{Block, Inst};
use memopt_memssa::{Location, Unwinding, View};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// For each unit of `-memssa-check-limit`, how many accesses and blocks one search may look at.
const STEPS_PER_UNIT: u32 = 4;
/// With more obstacles than this, no one remedy is likely to clear them all.
const MAX_FOUND: usize = 6;

/// Where a search goes from the instruction that it is about.
#[derive(Clone, Copy)]
pub(crate) enum Stretch {
    /// Back to an access that dominates it, or else to the entry along paths that go round no loop.
    Since(Option<Inst>),
    /// On to an access that post-dominates it, or else to the exits.
    Until(Option<Inst>),
    /// Round its innermost loop.
    Loop,
}

/// The accesses that a search has picked out, nearest first.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) accesses: SmallVec<[Inst; MAX_FOUND]>,
    /// Whether there are no others.
    pub(crate) is_complete: bool,
}

/// The accesses within `stretch` of `origin` that may bear on `location` and pass `test`.
pub(crate) fn find(
    view: &View,
    origin: Inst,
    stretch: Stretch,
    location: &Location,
    mut test: impl FnMut(Inst) -> bool,
) -> Found {
    let (ssa, cfg, loops, home) = (view.ssa(), &view.flow.cfg, view.flow.loops(), view.func.block_of(origin));
    let (is_forward, end, around) = match stretch {
        Stretch::Since(end) => (false, end, None),
        Stretch::Until(end) => (true, end, None),
        Stretch::Loop => (true, None, loops.innermost(home)),
    };
    let step = |access| if is_forward { ssa.next_access(access) } else { ssa.previous_access(access) };
    let candidate = |access| match is_forward {
        true => view.candidate_from(access, location, Unwinding::Matters),
        false => view.candidate_up_to(access, location),
    };
    let mut steps_left = view.walk_budget().max(1).saturating_mul(STEPS_PER_UNIT);
    let (mut found, mut seen) = (Found::default(), FxHashSet::default());
    let mut queue: SmallVec<[(Block, Option<Inst>); 16]> = smallvec::smallvec![(home, step(origin))];
    let mut done = 0;
    'blocks: while let Some(&(block, mut next)) = queue.get(done) {
        done += 1;
        while let Some(access) = candidate(next) {
            // The rest of the origin's own block has been looked at.
            if Some(access) == end || access == origin {
                continue 'blocks;
            }
            steps_left -= 1;
            found.accesses.extend(test(access).then_some(access));
            if steps_left == 0 || found.accesses.len() == MAX_FOUND {
                return found;
            }
            next = step(access);
        }
        for &other in if is_forward { cfg.successors(block) } else { cfg.predecessors(block) } {
            let goes_round = matches!(stretch, Stretch::Since(None)) && view.position(other) >= view.position(block);
            if !goes_round && around.is_none_or(|around| loops.contains(around, other)) && seen.insert(other) {
                queue.push((other, if is_forward { ssa.first_access(other) } else { ssa.last_access(other) }));
            }
            steps_left -= 1;
            if steps_left == 0 {
                return found;
            }
        }
    }
    Found { is_complete: true, ..found }
}
