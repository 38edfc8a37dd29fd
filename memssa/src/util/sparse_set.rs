//! Sets of indices, as the words of a bit set that are not zero.

use std::marker::PhantomData;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

/// Invariant: the words are sorted by place, and none is zero.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) struct SparseSet<T> {
    words: SmallVec<[(u32, u32); 2]>,
    element: PhantomData<T>,
}

impl<T> Default for SparseSet<T> {
    fn default() -> Self {
        Self { words: SmallVec::new(), element: PhantomData }
    }
}

fn split(element: impl EntityRef) -> (u32, u32) {
    (element.index() as u32 / u32::BITS, 1 << (element.index() as u32 % u32::BITS))
}

impl<T: EntityRef> SparseSet<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// What an operation on the whole set costs.
    pub(crate) fn word_count(&self) -> usize {
        self.words.len()
    }

    #[inline]
    fn word(&self, place: u32) -> u32 {
        self.words.binary_search_by_key(&place, |word| word.0).map_or(0, |found| self.words[found].1)
    }

    #[inline]
    fn add_word(&mut self, (place, bits): (u32, u32)) {
        match self.words.binary_search_by_key(&place, |word| word.0) {
            Ok(found) => self.words[found].1 |= bits,
            Err(gap) => self.words.insert(gap, (place, bits)),
        }
    }

    #[inline]
    pub(crate) fn contains(&self, element: T) -> bool {
        let (place, bit) = split(element);
        self.word(place) & bit != 0
    }

    #[inline]
    pub(crate) fn insert(&mut self, element: T) {
        self.add_word(split(element));
    }

    pub(crate) fn add_all(&mut self, other: &Self) {
        /// Each word that is inserted on its own moves those after it.
        const MAX_INSERTIONS: usize = 8;
        if other.words.len() <= MAX_INSERTIONS {
            return other.words.iter().for_each(|&word| self.add_word(word));
        }
        self.words.extend_from_slice(&other.words);
        self.words.sort_by_key(|word| word.0);
        self.words.dedup_by(|later, earlier| {
            earlier.1 |= if later.0 == earlier.0 { later.1 } else { 0 };
            later.0 == earlier.0
        });
    }

    /// The elements that are not in `other`.
    #[inline]
    pub(crate) fn without(&self, other: &Self) -> Self {
        let words = self.words.iter().map(|&(place, bits)| (place, bits & !other.word(place)));
        Self { words: words.filter(|word| word.1 != 0).collect(), element: PhantomData }
    }

    #[inline]
    pub(crate) fn intersects(&self, other: &Self) -> bool {
        let (few, many) = if self.words.len() <= other.words.len() { (self, other) } else { (other, self) };
        few.words.iter().any(|&(place, bits)| many.word(place) & bits != 0)
    }

    /// The elements, in order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = T> + Clone + '_ {
        self.words.iter().flat_map(|&(place, bits)| {
            let rests = std::iter::successors(Some(bits), |&rest| Some(rest & (rest - 1)).filter(|&rest| rest != 0));
            rests.map(move |rest| T::new((place * u32::BITS + rest.trailing_zeros()) as usize))
        })
    }
}

impl<T: EntityRef> FromIterator<T> for SparseSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        let mut set = Self::default();
        elements.into_iter().for_each(|element| set.insert(element));
        set
    }
}
