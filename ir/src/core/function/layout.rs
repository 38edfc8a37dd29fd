//! The order of blocks, and of the instructions in each: doubly linked lists with order numbers.

use std::iter::successors;

use super::{BlockData, Function};
use crate::{Block, Inst, Op};

/// The gap between the order numbers of appended instructions. It allows blocks of 2^26 instructions.
const ORDER_STRIDE: u32 = 64;

/// A place where an instruction can go.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Position {
    /// Just before this instruction and its debug records.
    Before(Inst),
    /// After everything that the block has.
    End(Block),
}

impl Function {
    /// The block where the function starts.
    #[inline]
    pub fn entry(&self) -> Block {
        self.first_block.expect("a body has a block")
    }

    /// The blocks, in the order they are printed.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + '_ {
        successors(self.first_block.expand(), |&block| self.next_block(block))
    }

    /// The block printed after `block`.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next.expand()
    }

    /// The block printed before `block`.
    pub fn previous_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].previous.expand()
    }

    /// Whether `block` is part of the function: placed, and not erased.
    pub fn is_placed(&self, block: Block) -> bool {
        self.blocks[block].is_placed
    }

    /// A new block, not placed yet.
    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// Places `block` last.
    #[doc(hidden)]
    pub fn append_block(&mut self, block: Block) {
        self.place_block_after(block, self.last_block.expand());
    }

    /// Places `block` after `previous`, or first.
    pub fn place_block_after(&mut self, block: Block, previous: Option<Block>) {
        debug_assert!(!self.is_placed(block));
        let link = previous.map_or(&mut self.first_block, |previous| &mut self.blocks[previous].next);
        let next = std::mem::replace(link, block.into());
        *next.expand().map_or(&mut self.last_block, |next| &mut self.blocks[next].previous) = block.into();
        let data = &mut self.blocks[block];
        (data.previous, data.next, data.is_placed) = (previous.into(), next, true);
        self.cfg_version += 1;
    }

    /// Takes `block` out of the order, with its instructions still in it.
    pub fn unplace_block(&mut self, block: Block) {
        let BlockData { previous, next, .. } = self.blocks[block];
        *previous.expand().map_or(&mut self.first_block, |previous| &mut self.blocks[previous].next) = next;
        *next.expand().map_or(&mut self.last_block, |next| &mut self.blocks[next].previous) = previous;
        self.blocks[block].is_placed = false;
        self.cfg_version += 1;
    }

    /// The instructions of `block`, in order.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// All instructions, in the order they are printed.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        // `flat_map` would test for an exhausted block on both sides at each step, which costs 4% of `-O2`.
        let (mut next_block, mut next) = (self.first_block.expand(), None);
        std::iter::from_fn(move || {
            loop {
                if let Some(inst) = next {
                    next = self.next_inst(inst);
                    return Some(inst);
                }
                let block = next_block?;
                (next_block, next) = (self.next_block(block), self.first_inst(block));
            }
        })
    }

    /// The instructions that are in a block, in the order of their indices. This is quicker than [`Function::all_insts`].
    #[inline]
    #[doc(hidden)]
    pub fn live_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        self.insts.iter().filter(|(_, data)| data.block.is_some()).map(|(inst, _)| inst)
    }

    /// The instructions that pass `test`, in the order they are printed. It is quickest when there is none.
    #[inline]
    #[doc(hidden)]
    pub fn find_insts(&self, test: impl Fn(Inst) -> bool) -> Vec<Inst> {
        if !self.live_insts().any(&test) {
            return Vec::new();
        }
        self.all_insts().filter(|&inst| test(inst)).collect()
    }

    /// The phis of `block`.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + '_ {
        self.insts(block).take_while(|&inst| matches!(self.op(inst), Op::Phi))
    }

    /// The first instruction of `block`.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first.expand()
    }

    /// The last instruction of `block`.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last.expand()
    }

    /// The terminator of a finished block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        self.last_inst(block).expect("a finished block has a terminator")
    }

    /// The first instruction of a finished block that is no phi.
    pub fn first_non_phi(&self, block: Block) -> Inst {
        self.insts(block).find(|&inst| !matches!(self.op(inst), Op::Phi)).expect("a finished block has a terminator")
    }

    /// The first place in `block` for an ordinary instruction: after its phis and its pad. A `catchswitch` leaves none.
    pub fn first_insertion_point(&self, block: Block) -> Option<Inst> {
        let first = self.first_non_phi(block);
        if self.op(first).is_pad() { self.next_inst(first) } else { Some(first) }
    }

    /// The instruction after `inst` in its block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].next.expand()
    }

    /// The instruction before `inst` in its block.
    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.details[inst].previous.expand()
    }

    /// The block of an instruction that is in one.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.insts[inst].block.expect("the instruction is in a block")
    }

    /// Whether `inst` is in a block: inserted, and not erased.
    #[inline]
    pub fn is_live(&self, inst: Inst) -> bool {
        self.insts[inst].block.is_some()
    }

    /// Whether `first` comes before `second` in the block that both are in. Constant time.
    #[inline]
    pub fn comes_before(&self, first: Inst, second: Inst) -> bool {
        debug_assert_eq!(self.block_of(first), self.block_of(second));
        self.details[first].order < self.details[second].order
    }

    /// A key that sorts the instructions of one block. Inserting into the block may change it.
    #[inline]
    #[doc(hidden)]
    pub fn order_in_block(&self, inst: Inst) -> u32 {
        self.details[inst].order
    }

    /// The place before everything that `block` has.
    pub fn start_of(&self, block: Block) -> Position {
        self.first_inst(block).map_or(Position::End(block), Position::Before)
    }

    /// The place just after `inst`.
    pub fn after(&self, inst: Inst) -> Position {
        self.next_inst(inst).map_or_else(|| Position::End(self.block_of(inst)), Position::Before)
    }

    /// Puts `inst`, which is in no block, at `position`.
    #[inline]
    pub fn insert(&mut self, inst: Inst, position: Position) {
        debug_assert!(!self.is_live(inst));
        let (block, next) = match position {
            Position::Before(next) => (self.block_of(next), Some(next)),
            Position::End(block) => (block, None),
        };
        let link = next.map_or(&mut self.blocks[block].last, |next| &mut self.details[next].previous);
        let previous = std::mem::replace(link, inst.into());
        *previous.expand().map_or(&mut self.blocks[block].first, |previous| &mut self.insts[previous].next) =
            inst.into();
        let floor = previous.expand().map_or(0, |previous| self.details[previous].order);
        let (data, details) = (&mut self.insts[inst], &mut self.details[inst]);
        (data.block, data.next) = (block.into(), next.into());
        (details.previous, details.order) = (previous, floor + ORDER_STRIDE);
        self.cfg_version += u32::from(data.op.is_terminator());
        if next.is_some() {
            self.renumber_from(inst, floor);
        }
    }

    /// Spreads out `inst` and as few of its successors as leave each a gap (after Dietz and Sleator, "Two algorithms
    /// for maintaining order in a list"). The gap demanded grows with the run, so that long runs are renumbered rarely.
    fn renumber_from(&mut self, inst: Inst, floor: u32) {
        let (mut count, mut last) = (1, inst);
        let step = loop {
            let Some(next) = self.next_inst(last) else { break ORDER_STRIDE };
            let step = (self.details[next].order - floor) / (count + 1);
            if step > count.ilog2() {
                break step;
            }
            (count, last) = (count + 1, next);
        };
        let mut current = inst;
        for rank in 1..=count {
            self.details[current].order = floor + rank * step;
            current = self.next_inst(current).unwrap_or(last);
        }
    }

    /// Takes `inst` out of its block, keeping its operands and uses. Its debug records stay where they were; those of
    /// a block's last instruction have nothing to stay before, so move them first with [`Function::move_records`].
    pub fn detach(&mut self, inst: Inst) {
        let data = &mut self.insts[inst];
        let block = data.block.take().expect("the instruction is in a block");
        let (previous, next) = (self.details[inst].previous.take(), data.next.take());
        self.cfg_version += u32::from(data.op.is_terminator());
        *previous.map_or(&mut self.blocks[block].first, |previous| &mut self.insts[previous].next) = next.into();
        *next.map_or(&mut self.blocks[block].last, |next| &mut self.details[next].previous) = previous.into();
        self.has_unsettled_records = true;
        if let Some(next) = next {
            self.move_records(inst, next);
        }
    }

    /// Moves `inst` to `position`, leaving its debug records behind.
    pub fn move_to(&mut self, inst: Inst, position: Position) {
        if position != Position::Before(inst) {
            self.detach(inst);
            self.insert(inst, position);
        }
    }

    /// Moves `first` and everything after it in its block, with their debug records, to the end of `target`.
    #[doc(hidden)]
    pub fn move_tail(&mut self, first: Inst, target: Block) {
        let records = std::mem::take(&mut self.records);
        let mut current = Some(first);
        while let Some(inst) = current {
            current = self.next_inst(inst);
            self.move_to(inst, Position::End(target));
        }
        self.records = records;
    }

    /// Removes `inst` for good. Whatever still uses it must be erased too.
    pub fn erase(&mut self, inst: Inst) {
        if self.is_live(inst) {
            self.detach(inst);
        }
        self.unlink_operands(inst);
    }
}
