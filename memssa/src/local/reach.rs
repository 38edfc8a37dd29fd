//! Which blocks can run after a block.
//!
//! The blocks are cut, in order, into at most 512 groups, and each block has the set of groups that it reaches. That is
//! exact for all but the largest functions, errs towards "reachable" for those, and is linear in size.

use memopt_ir::Block;
use memopt_ir::cfg::Flow;

const WORDS: usize = 8;

/// A set of blocks, rounded up to whole groups.
#[derive(Clone, Copy, Default)]
pub(crate) struct BlockSet {
    groups: [u64; WORDS],
    /// No position below `!below` is in the set; this sharpens the first group.
    below: u32,
}

impl BlockSet {
    pub(crate) fn add_all(&mut self, other: &Self) {
        self.groups.iter_mut().zip(other.groups).for_each(|(ours, theirs)| *ours |= theirs);
        self.below = self.below.max(other.below);
    }
}

pub(crate) struct Reach {
    /// By position.
    after: Vec<BlockSet>,
    group_size: u32,
}

impl Reach {
    pub(crate) fn new(flow: &Flow) -> Self {
        let loops = flow.loops();
        let order = loops.order();
        let group_size = order.len().div_ceil(64 * WORDS) as u32;
        let mut after = vec![BlockSet::default(); order.len()];
        let mut end = order.len();
        // Take each outermost cycle, or block outside cycles, as one: all its blocks reach the same set.
        while end > 0 {
            let (mut start, mut place, mut set) = (end - 1, end, BlockSet::default());
            while place > start {
                place -= 1;
                for &successor in flow.cfg.successors(order[place]) {
                    let position = loops.position(successor);
                    start = start.min(position as usize);
                    set.add_all(&after[position as usize]);
                    let group = (position / group_size) as usize;
                    set.groups[group / 64] |= 1 << (group % 64);
                    set.below = set.below.max(!position);
                }
                // A loop's last block need not be the source of a back edge.
                let outermost = loops.innermost(order[place]).map(|inner| loops.span(loops.outermost(inner)));
                let cycles = outermost.into_iter().chain(loops.irreducible_region(order[place]));
                start = cycles.fold(start, |start, cycle| start.min(cycle.start as usize));
            }
            after[start..end].fill(set);
            end = start;
        }
        Self { after, group_size }
    }

    /// The blocks that may start after `block` has ended.
    pub(crate) fn after(&self, flow: &Flow, block: Block) -> &BlockSet {
        &self.after[flow.loops().position(block) as usize]
    }

    pub(crate) fn contains(&self, flow: &Flow, set: &BlockSet, block: Block) -> bool {
        let position = flow.loops().position(block);
        let group = (position / self.group_size) as usize;
        !position <= set.below && set.groups[group / 64] >> (group % 64) & 1 != 0
    }
}

impl crate::View<'_> {
    pub(crate) fn reach(&self) -> &Reach {
        self.memory.reach.get_or_init(|| Reach::new(self.flow))
    }

    /// Whether `second` may run after `first` has.
    #[doc(hidden)]
    pub fn may_follow(&self, first: memopt_ir::Inst, second: memopt_ir::Inst) -> bool {
        let (from, to) = (self.func.block_of(first), self.func.block_of(second));
        let reach = self.reach();
        from == to && self.func.comes_before(first, second)
            || reach.contains(self.flow, reach.after(self.flow, from), to)
    }
}
