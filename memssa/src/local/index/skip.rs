//! The long steps that the index allows, backwards for the clobber walker and forwards for liveness.
//!
//! Without the index, each of these takes the shortest step there is.

use cranelift_entity::SecondaryMap;
use memopt_ir::cfg::Flow;
use memopt_ir::{Block, Inst};

use super::{Bucket, Index, Side};
use crate::{Location, State, View};

/// A lookup in the index costs about as much as this many steps.
const MAX_ACCESSES_TO_STEP: u32 = 8;

pub(super) fn jump_region_ends(flow: &Flow) -> SecondaryMap<Block, u32> {
    let mut region_ends = SecondaryMap::<Block, u32>::with_capacity(flow.cfg.block_capacity());
    for &block in flow.dom.preorder() {
        region_ends[block] = flow.loops().region_end(block);
        if let Some(parent) = flow.dom.parent(block).filter(|&parent| flow.dom.jump(block) != Some(parent)) {
            let middle = flow.dom.jump(parent).expect("a long jump is made of two");
            region_ends[block] = region_ends[block].max(region_ends[parent]).max(region_ends[middle]);
        }
    }
    region_ends
}

/// What a forward search is looking for besides reads and writes of its location.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unwinding {
    /// Also instructions that may unwind or `longjmp`, and the barriers to [motion](crate::Motion).
    Matters,
    /// Nothing else.
    Ignored,
}

/// Where a forward search goes from the end of a block.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Onward {
    /// To each successor.
    Successors,
    /// To this block, which every path reaches before any candidate.
    Block(Block),
    /// Out of the function: no candidate can run again.
    Nowhere,
}

impl View<'_> {
    /// An earlier state in which `location` holds what it does in `state`: as early as the index can tell.
    #[inline]
    pub(crate) fn skip_to_candidate(&self, state: State, location: &Location) -> State {
        self.index().map_or(state, |index| self.skip_with(index, state, location))
    }

    fn skip_with(&self, index: &Index, state: State, location: &Location) -> State {
        let (func, dom) = (self.func, &self.flow.dom);
        let (mut block, place) = match state {
            State::LiveOnEntry => return state,
            State::Def(def) => (func.block_of(def), (self.place(def).0, self.place(def).1 + 1)),
            State::Phi(block) => (block, (self.position(block), 0)),
        };
        let (before, after) = index.candidates_around(self, location, &[Side::Write], place);
        let position_of = |inst| self.position(func.block_of(inst));
        // Above the block that computes the base, a cycle may compute it anew.
        let base = location.address.base.as_inst().filter(|&base| func.is_live(base) && self.may_vary(base.into()));
        let lowest = before.into_iter().chain(base).map(position_of).max().unwrap_or(0);
        let highest = after.map_or(u32::MAX, position_of);

        let is_clear = |target: &Block, region_end: u32| self.position(*target) >= lowest && region_end <= highest;
        while let Some(higher) = dom
            .jump(block)
            .filter(|target| is_clear(target, index.jump_region_ends[block]))
            .or_else(|| dom.parent(block).filter(|target| is_clear(target, self.flow.loops().region_end(block))))
        {
            block = higher;
        }
        before.filter(|&def| func.block_of(def) == block).map_or_else(|| self.ssa().state_at_start(block), State::Def)
    }

    /// The index, if the block of `access` has too many accesses to step through.
    #[inline]
    fn index_for_block_of(&self, access: Inst) -> Option<&Index> {
        self.index().filter(|_| self.ssa().accesses_in(self.func.block_of(access)) > MAX_ACCESSES_TO_STEP)
    }

    /// The last def of its block, up to and including `def`, that may write `location`; or some def in between.
    #[inline]
    pub(crate) fn candidate_def_up_to(&self, def: Inst, location: &Location) -> Option<Inst> {
        let Some(index) = self.index_for_block_of(def) else { return Some(def) };
        let (block, order) = self.place(def);
        let before = index.candidates_around(self, location, &[Side::Write], (block, order + 1)).0;
        before.filter(|&before| self.place(before).0 == block)
    }

    /// The last access of its block, up to and including `access`, that may touch `location`; or one in between.
    #[inline]
    #[doc(hidden)]
    pub fn candidate_up_to(&self, access: Option<Inst>, location: &Location) -> Option<Inst> {
        let Some(index) = self.index_for_block_of(access?) else { return access };
        let (block, order) = self.place(access?);
        let before = index.candidates_around(self, location, &[Side::Write, Side::Read], (block, order + 1)).0;
        before.filter(|&before| self.place(before).0 == block)
    }

    /// The first access of its block, from `access` on, that may touch `location`; or one in between.
    #[inline]
    #[doc(hidden)]
    pub fn candidate_from(&self, access: Option<Inst>, location: &Location, unwinding: Unwinding) -> Option<Inst> {
        let Some(index) = self.index_for_block_of(access?) else { return access };
        let place = self.place(access?);
        self.next_candidate(index, location, unwinding, place).filter(|&after| self.place(after).0 == place.0)
    }

    /// The next access after `access`, in the order of the blocks and before position `end`, that may touch
    /// `location`; or one in between.
    #[doc(hidden)]
    pub fn candidate_after(&self, access: Inst, location: &Location, unwinding: Unwinding, end: u32) -> Option<Inst> {
        let (block, order) = self.place(access);
        let Some(index) = self.index() else {
            let later = &self.flow.loops().order()[block as usize + 1..end.max(block + 1) as usize];
            return self
                .ssa()
                .next_access(access)
                .or_else(|| later.iter().find_map(|&block| self.first_access_of(block)));
        };
        self.next_candidate(index, location, unwinding, (block, order + 1)).filter(|&next| self.place(next).0 < end)
    }

    /// Like [`View::candidate_after`], but backwards as far as position `start`.
    #[doc(hidden)]
    pub fn candidate_before(
        &self,
        access: Inst,
        location: &Location,
        unwinding: Unwinding,
        start: u32,
    ) -> Option<Inst> {
        let place = self.place(access);
        let Some(index) = self.index() else {
            let earlier = self.flow.loops().order()[start.min(place.0) as usize..place.0 as usize].iter().rev();
            let last_of = |&block| self.first_access_of(block).and_then(|_| self.ssa().last_access(block));
            return self.ssa().previous_access(access).or_else(|| earlier.clone().find_map(last_of));
        };
        let access = index.candidates_around(self, location, &[Side::Write, Side::Read], place).0;
        let unwind =
            (unwinding == Unwinding::Matters).then(|| index.around(self, Bucket::Unwinds, Side::Read, place).0);
        access
            .into_iter()
            .chain(unwind.flatten())
            .max_by_key(|&inst| self.place(inst))
            .filter(|&found| self.place(found).0 >= start)
    }

    /// Looking into a block is a step too, even if it has no access.
    fn first_access_of(&self, block: Block) -> Option<Inst> {
        self.spend_linear_step();
        self.ssa().first_access(block)
    }

    /// Where a search for accesses to `location` goes from the end of `block`.
    #[inline]
    #[doc(hidden)]
    pub fn onward(&self, block: Block, location: &Location, unwinding: Unwinding) -> Onward {
        let (Some(index), loops) = (self.index(), self.flow.loops()) else { return Onward::Successors };
        if loops.may_repeat(block) {
            return Onward::Successors;
        }
        let Some(next) = self.next_candidate(index, location, unwinding, (self.position(block) + 1, 0)) else {
            return Onward::Nowhere;
        };
        let target = self.func.block_of(next);
        let is_certain = !loops.may_repeat(target) && self.flow.post_dom().dominates(target, block);
        if is_certain { Onward::Block(target) } else { Onward::Successors }
    }

    fn next_candidate(
        &self,
        index: &Index,
        location: &Location,
        unwinding: Unwinding,
        place: (u32, u32),
    ) -> Option<Inst> {
        let access = index.candidates_around(self, location, &[Side::Write, Side::Read], place).1;
        let unwind =
            (unwinding == Unwinding::Matters).then(|| index.around(self, Bucket::Unwinds, Side::Read, place).1);
        access.into_iter().chain(unwind.flatten()).min_by_key(|&inst| self.place(inst))
    }
}
