//! A map from blocks that is emptied in constant time, for searches that each visit a few blocks of a large function.

use cranelift_entity::EntityRef;
use memopt_ir::Block;

/// The entries stay in the order they were added, and are numbered in that order.
pub(crate) struct BlockMap<T> {
    /// By block: its entry's number, if the entry with that number is for this block.
    numbers: Vec<u32>,
    entries: Vec<(Block, T)>,
}

impl<T> Default for BlockMap<T> {
    fn default() -> Self {
        Self { numbers: Vec::new(), entries: Vec::new() }
    }
}

impl<T> BlockMap<T> {
    pub(crate) fn clear(&mut self) {
        self.entries.clear();
    }

    #[inline]
    fn number(&self, block: Block) -> Option<usize> {
        let number = *self.numbers.get(block.index())? as usize;
        self.entries.get(number).is_some_and(|entry| entry.0 == block).then_some(number)
    }

    #[inline]
    pub(crate) fn get(&self, block: Block) -> Option<&T> {
        self.number(block).map(|number| &self.entries[number].1)
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, block: Block) -> Option<&mut T> {
        self.number(block).map(|number| &mut self.entries[number].1)
    }

    /// Adds an entry for a block that has none.
    #[inline]
    pub(crate) fn insert(&mut self, block: Block, value: T) {
        if self.numbers.len() <= block.index() {
            self.numbers.resize((block.index() + 1).next_power_of_two(), 0);
        }
        self.numbers[block.index()] = self.entries.len() as u32;
        self.entries.push((block, value));
    }
}
