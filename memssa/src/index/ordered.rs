//! A list of instructions in program order, with logarithmic search and cheap insertion and removal.

use memopt_ir::Inst;
use smallvec::SmallVec;

/// Short enough to shift on each edit, and long enough that the list of chunks stays short too.
const CHUNK: usize = 256;

/// A place in the program: a block's position and an instruction's order in it. It is computed when compared, since
/// order numbers change.
pub(super) type Place = (u32, u32);

/// Invariant: no chunk is empty.
#[derive(Default)]
pub(super) struct OrderedList {
    chunks: SmallVec<[SmallVec<[Inst; 2]>; 1]>,
}

impl OrderedList {
    /// The chunk and the index in it where the instructions before `place` end.
    fn find(&self, place: Place, place_of: &impl Fn(Inst) -> Place) -> (usize, usize) {
        let chunk = self.chunks.partition_point(|chunk| place_of(chunk[0]) < place).saturating_sub(1);
        (chunk, self.chunks.get(chunk).map_or(0, |insts| insts.partition_point(|&inst| place_of(inst) < place)))
    }

    /// The last instruction before `place`, and the first that is not.
    pub(super) fn around(&self, place: Place, place_of: &impl Fn(Inst) -> Place) -> (Option<Inst>, Option<Inst>) {
        let (chunk, index) = self.find(place, place_of);
        let Some(insts) = self.chunks.get(chunk) else { return (None, None) };
        let after = insts.get(index).or_else(|| self.chunks.get(chunk + 1).map(|next| &next[0]));
        (index.checked_sub(1).map(|before| insts[before]), after.copied())
    }

    /// Adds `inst`, unless it is there.
    pub(super) fn insert(&mut self, inst: Inst, place_of: &impl Fn(Inst) -> Place) {
        let place = place_of(inst);
        let (chunk, index) = match self.chunks.last() {
            None => return self.chunks.push(smallvec::smallvec![inst]),
            Some(last) if place_of(last[last.len() - 1]) < place => (self.chunks.len() - 1, last.len()),
            Some(_) if self.around(place, place_of).1 == Some(inst) => return,
            Some(_) => self.find(place, place_of),
        };
        self.chunks[chunk].insert(index, inst);
        if self.chunks[chunk].len() > CHUNK {
            let second_half = self.chunks[chunk].drain(CHUNK / 2..).collect();
            self.chunks.insert(chunk + 1, second_half);
        }
    }

    /// Removes `inst`, which is still in its place. False if it was not there.
    pub(super) fn remove(&mut self, inst: Inst, place_of: &impl Fn(Inst) -> Place) -> bool {
        let (block, order) = place_of(inst);
        let (chunk, end) = self.find((block, order + 1), place_of);
        let is_there = end > 0 && self.chunks[chunk][end - 1] == inst;
        if is_there {
            self.chunks[chunk].remove(end - 1);
            if self.chunks[chunk].is_empty() {
                self.chunks.remove(chunk);
            }
        }
        is_there
    }
}
