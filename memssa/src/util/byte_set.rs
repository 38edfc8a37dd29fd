//! Sets of byte offsets.

use std::ops::Range;

use smallvec::SmallVec;

/// A set of byte offsets. Its ranges are sorted, are not empty, and do not touch.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct ByteSet(SmallVec<[(i64, i64); 2]>);

impl ByteSet {
    /// The bytes of one range.
    pub fn of(range: Range<i64>) -> Self {
        Self((!range.is_empty()).then_some((range.start, range.end)).into_iter().collect())
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The ranges, in order.
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<i64>> + Clone + '_ {
        self.0.iter().map(|&(start, end)| start..end)
    }

    /// The smallest range that holds the whole set.
    pub fn hull(&self) -> Option<Range<i64>> {
        Some(self.0.first()?.0..self.0.last()?.1)
    }

    /// Whether every byte of `other` is in the set.
    pub fn contains_all(&self, other: &Self) -> bool {
        other.0.iter().all(|theirs| self.0.iter().any(|ours| ours.0 <= theirs.0 && theirs.1 <= ours.1))
    }

    /// Takes the bytes of `range` out.
    pub fn remove(&mut self, range: Range<i64>) {
        let first = self.0.partition_point(|ours| ours.1 <= range.start);
        let end = self.0.partition_point(|ours| ours.0 < range.end);
        if first < end && !range.is_empty() {
            let rest = [(self.0[first].0, range.start), (range.end, self.0[end - 1].1)];
            self.0.drain(first..end);
            self.0.insert_many(first, rest.into_iter().filter(|part| part.0 < part.1));
        }
    }

    /// Adds the bytes of `range`.
    pub fn insert(&mut self, range: Range<i64>) {
        self.add(&Self::of(range.clone()), range);
    }

    /// The bytes that are in both sets.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        let mut both = Self::default();
        other.ranges().for_each(|range| both.add(self, range));
        both
    }

    /// Adds the part of `other` that is in `within`.
    pub fn add(&mut self, other: &Self, within: Range<i64>) {
        for &(start, end) in &other.0 {
            let (mut start, mut end) = (start.max(within.start), end.min(within.end));
            if start < end {
                let first = self.0.partition_point(|ours| ours.1 < start);
                for joined in self.0.drain(first..self.0.partition_point(|ours| ours.0 <= end)) {
                    (start, end) = (start.min(joined.0), end.max(joined.1));
                }
                self.0.insert(first, (start, end));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::ByteSet;

    proptest! {
        #[test]
        fn agrees_with_a_bit_mask(edits in prop::collection::vec((any::<bool>(), 0..32i64, 0..32i64), 0..24)) {
            let (mut set, mut mask) = (ByteSet::default(), 0u64);
            let bits = |range: std::ops::Range<i64>| range.fold(0u64, |bits, byte| bits | 1 << byte);
            for (adds, start, end) in edits {
                if adds {
                    set.add(&ByteSet::of(0..32), start..end);
                    mask |= bits(start..end);
                } else {
                    set.remove(start..end);
                    mask &= !bits(start..end);
                }
                prop_assert_eq!(set.ranges().map(bits).sum::<u64>(), mask);
                prop_assert_eq!(set.ranges().len() as u32, (mask & !(mask << 1)).count_ones());
            }
        }
    }
}
