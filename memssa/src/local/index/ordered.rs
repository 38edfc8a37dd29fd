//! A list of instructions in program order, with logarithmic search and cheap insertion and removal.

use std::cell::Cell;

use memopt_ir::{Function, Inst};
use smallvec::SmallVec;

/// Short enough to shift on each edit, and long enough that the list of chunks stays short too.
const CHUNK: usize = 128;

/// A place in the program: a block's position and an instruction's order in it.
pub(super) type Place = (u32, u32);

/// An instruction with its block's position. Its order is looked up when compared, since order numbers change.
#[derive(Clone, Copy)]
struct Entry {
    position: u32,
    inst: Inst,
}

impl Entry {
    #[inline]
    fn is_before(self, func: &Function, (position, order): Place) -> bool {
        self.position < position || self.position == position && func.order_in_block(self.inst) < order
    }
}

/// Invariant: no chunk is empty.
#[derive(Default)]
pub(super) struct OrderedList {
    chunks: SmallVec<[SmallVec<[Entry; 2]>; 1]>,
    /// Where the last search ended. Passes move through the program in order, so the next usually ends beside it.
    finger: Cell<(u32, u32)>,
}

impl OrderedList {
    /// The chunk and the index in it where the instructions before `place` end.
    #[inline]
    fn find(&self, func: &Function, place: Place) -> (usize, usize) {
        let is_before = |entry: &Entry| entry.is_before(func, place);
        let (chunk, index) = self.finger.get();
        let (mut chunk, index) = (chunk as usize, index as usize);
        let starts_before = |chunk: usize| self.chunks.get(chunk).is_some_and(|entries| is_before(&entries[0]));
        if chunk != 0 && !starts_before(chunk) || starts_before(chunk + 1) {
            chunk = self.chunks.partition_point(|entries| is_before(&entries[0])).saturating_sub(1);
        }
        let Some(entries) = self.chunks.get(chunk) else { return (0, 0) };
        let (mut low, mut high) = (index.saturating_sub(2).min(entries.len()), (index + 2).min(entries.len()));
        if low > 0 && !is_before(&entries[low - 1]) {
            (low, high) = (0, low);
        } else if entries.get(high).is_some_and(is_before) {
            (low, high) = (high, entries.len());
        }
        let index = low + entries[low..high].partition_point(is_before);
        self.finger.set((chunk as u32, index as u32));
        (chunk, index)
    }

    /// The last instruction before `place`, and the first that is not.
    pub(super) fn around(&self, func: &Function, place: Place) -> (Option<Inst>, Option<Inst>) {
        let (chunk, index) = self.find(func, place);
        let Some(entries) = self.chunks.get(chunk) else { return (None, None) };
        let after = entries.get(index).or_else(|| self.chunks.get(chunk + 1).map(|next| &next[0]));
        (index.checked_sub(1).map(|before| entries[before].inst), after.map(|after| after.inst))
    }

    /// Adds `inst`, which is at `place`, unless it is there.
    pub(super) fn insert(&mut self, func: &Function, inst: Inst, place: Place) {
        let entry = Entry { position: place.0, inst };
        let (chunk, index) = match self.chunks.last() {
            None => return self.chunks.push(smallvec::smallvec![entry]),
            Some(last) if last[last.len() - 1].is_before(func, place) => (self.chunks.len() - 1, last.len()),
            Some(_) if self.around(func, place).1 == Some(inst) => return,
            Some(_) => self.find(func, place),
        };
        self.chunks[chunk].insert(index, entry);
        if self.chunks[chunk].len() > CHUNK {
            let second_half = self.chunks[chunk].drain(CHUNK / 2..).collect();
            self.chunks.insert(chunk + 1, second_half);
        }
    }

    /// Removes `inst`, which is still at `place`. False if it was not there.
    pub(super) fn remove(&mut self, func: &Function, inst: Inst, (position, order): Place) -> bool {
        let (chunk, end) = self.find(func, (position, order + 1));
        let is_there = end > 0 && self.chunks[chunk][end - 1].inst == inst;
        if is_there {
            self.chunks[chunk].remove(end - 1);
            if self.chunks[chunk].is_empty() {
                self.chunks.remove(chunk);
            }
        }
        is_there
    }
}
