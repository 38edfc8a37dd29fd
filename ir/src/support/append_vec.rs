//! A vector that any thread can append to, and that is nearly as quick to read as a plain one.

use std::ops::Index;

/// Reading a concurrent vector takes a dozen instructions, so [`AppendVec::compact`] moves its items to a plain one.
pub(crate) struct AppendVec<T> {
    compacted: Vec<T>,
    recent: boxcar::Vec<T>,
}

impl<T> Default for AppendVec<T> {
    fn default() -> Self {
        Self { compacted: Vec::new(), recent: boxcar::Vec::new() }
    }
}

impl<T> AppendVec<T> {
    /// Appends `item`, and returns its index.
    pub(crate) fn push(&self, item: T) -> usize {
        self.compacted.len() + self.recent.push(item)
    }

    pub(crate) fn len(&self) -> usize {
        self.compacted.len() + self.recent.count()
    }

    pub(crate) fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        match index.checked_sub(self.compacted.len()) {
            None => self.compacted.get_mut(index),
            Some(index) => self.recent.get_mut(index),
        }
    }

    /// Makes the items that are there quick to read. No index changes.
    pub(crate) fn compact(&mut self) {
        self.compacted.reserve(self.recent.count());
        self.compacted.extend(std::mem::take(&mut self.recent));
    }

    #[inline(never)]
    fn recent(&self, index: usize) -> &T {
        &self.recent[index - self.compacted.len()]
    }
}

impl<T> Index<usize> for AppendVec<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        self.compacted.get(index).unwrap_or_else(|| self.recent(index))
    }
}

#[cfg(test)]
mod tests {
    use super::AppendVec;

    #[test]
    fn settling_changes_no_index() {
        let mut items = AppendVec::default();
        for item in 0..200 {
            assert_eq!(items.push(item), item);
            if item % 70 == 0 {
                items.compact();
            }
        }
        assert_eq!(items.len(), 200);
        assert!((0..200).all(|index| items[index] == index));
        assert!((0..200).all(|index| items.get_mut(index).copied() == Some(index)));
        assert_eq!(items.get_mut(200), None);
    }
}
