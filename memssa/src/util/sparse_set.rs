//! Sets of indices, as the words of a bit set that are not zero. Copies of a large set share its words until one of
//! them changes.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

/// The place of a word in the bit set, and its bits.
type Word = (u32, u32);

/// Up to this many words, copying a set costs less than counting its owners.
const MAX_OWNED_WORDS: usize = 8;

type OwnedWords = SmallVec<[Word; 2]>;

#[derive(Clone, Debug)]
enum Words {
    Owned(OwnedWords),
    Shared(Arc<OwnedWords>),
}

/// Invariant: the words are sorted by place, and none is zero.
#[derive(Clone, Debug)]
pub(crate) struct SparseSet<T> {
    words: Words,
    element: PhantomData<T>,
}

impl<T> Default for SparseSet<T> {
    fn default() -> Self {
        Self::of_words(OwnedWords::new())
    }
}

impl<T> PartialEq for SparseSet<T> {
    fn eq(&self, other: &Self) -> bool {
        self.is_shared_with(other) || self.words() == other.words()
    }
}

impl<T> Eq for SparseSet<T> {}

impl<T> Hash for SparseSet<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.words().hash(state);
    }
}

/// A set as a key that is hashed and compared in constant time. Equal large sets differ unless they share their words.
pub(crate) struct ByIdentity<T>(pub(crate) SparseSet<T>);

impl<T> PartialEq for ByIdentity<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.identity() == other.0.identity() && self.0 == other.0
    }
}

impl<T> Eq for ByIdentity<T> {}

impl<T> Hash for ByIdentity<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.0.identity() {
            Some(identity) => identity.hash(state),
            None => self.0.hash(state),
        }
    }
}

fn split(element: impl EntityRef) -> Word {
    (element.index() as u32 / u32::BITS, 1 << (element.index() as u32 % u32::BITS))
}

fn add_word(words: &mut OwnedWords, (place, bits): Word) {
    match words.binary_search_by_key(&place, |word| word.0) {
        Ok(found) => words[found].1 |= bits,
        Err(gap) => words.insert(gap, (place, bits)),
    }
}

impl<T> SparseSet<T> {
    #[inline]
    fn of_words(words: OwnedWords) -> Self {
        let words = if words.len() > MAX_OWNED_WORDS { Words::Shared(Arc::new(words)) } else { Words::Owned(words) };
        Self { words, element: PhantomData }
    }

    #[inline]
    fn words(&self) -> &[Word] {
        match &self.words {
            Words::Owned(words) => words,
            Words::Shared(words) => words,
        }
    }

    #[inline]
    fn edit(&mut self, change: impl FnOnce(&mut OwnedWords)) {
        match &mut self.words {
            Words::Shared(words) => change(Arc::make_mut(words)),
            Words::Owned(words) => {
                change(words);
                if words.len() > MAX_OWNED_WORDS {
                    *self = Self::of_words(std::mem::take(words));
                }
            }
        }
    }

    /// What the copies of a large set have in common, for as long as one of them lives.
    #[inline]
    pub(crate) fn identity(&self) -> Option<usize> {
        if let Words::Shared(words) = &self.words { Some(Arc::as_ptr(words).addr()) } else { None }
    }

    #[inline]
    pub(crate) fn is_shared_with(&self, other: &Self) -> bool {
        self.identity().is_some() && self.identity() == other.identity()
    }

    /// How many words the next change has to copy.
    #[inline]
    pub(crate) fn copy_cost(&self) -> usize {
        match &self.words {
            Words::Shared(words) if Arc::strong_count(words) > 1 => words.len(),
            _ => 0,
        }
    }
}

impl<T: EntityRef> SparseSet<T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.words().is_empty()
    }

    /// What an operation on the whole set costs.
    pub(crate) fn word_count(&self) -> usize {
        self.words().len()
    }

    #[inline]
    fn word(&self, place: u32) -> u32 {
        let words = self.words();
        words.binary_search_by_key(&place, |word| word.0).map_or(0, |found| words[found].1)
    }

    #[inline]
    pub(crate) fn contains(&self, element: T) -> bool {
        let (place, bit) = split(element);
        self.word(place) & bit != 0
    }

    #[inline]
    pub(crate) fn insert(&mut self, element: T) {
        self.edit(|words| add_word(words, split(element)));
    }

    /// If either set holds the other, the result shares its words.
    pub(crate) fn add_all(&mut self, other: &Self) {
        if self.identity().is_some() && other.is_subset(self) {
            return;
        } else if other.identity().is_some() && self.is_subset(other) {
            return self.clone_from(other);
        }
        self.edit(|words| {
            // Each word that is inserted on its own moves those after it.
            if other.word_count() <= MAX_OWNED_WORDS {
                return other.words().iter().for_each(|&word| add_word(words, word));
            }
            words.extend_from_slice(other.words());
            words.sort_by_key(|word| word.0);
            words.dedup_by(|later, earlier| {
                earlier.1 |= if later.0 == earlier.0 { later.1 } else { 0 };
                later.0 == earlier.0
            });
        });
    }

    fn is_subset(&self, other: &Self) -> bool {
        self.is_shared_with(other)
            || self.word_count() <= other.word_count()
                && self.words().iter().all(|&(place, bits)| bits & !other.word(place) == 0)
    }

    /// The elements that are not in `other`.
    #[inline]
    pub(crate) fn without(&self, other: &Self) -> Self {
        if self.is_shared_with(other) {
            return Self::default();
        } else if self.identity().is_some() && !self.intersects(other) {
            return self.clone();
        }
        let words = self.words().iter().map(|&(place, bits)| (place, bits & !other.word(place)));
        Self::of_words(words.filter(|word| word.1 != 0).collect())
    }

    #[inline]
    pub(crate) fn intersects(&self, other: &Self) -> bool {
        let (few, many) = if self.word_count() <= other.word_count() { (self, other) } else { (other, self) };
        few.words().iter().any(|&(place, bits)| many.word(place) & bits != 0)
    }

    /// The elements, in order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = T> + Clone + '_ {
        self.words().iter().flat_map(|&(place, bits)| {
            let rests = std::iter::successors(Some(bits), |&rest| Some(rest & (rest - 1)).filter(|&rest| rest != 0));
            rests.map(move |rest| T::new((place * u32::BITS + rest.trailing_zeros()) as usize))
        })
    }
}

impl<T: EntityRef> FromIterator<T> for SparseSet<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        let mut words = OwnedWords::new();
        for (place, bit) in elements.into_iter().map(split) {
            match words.last_mut() {
                Some(last) if last.0 == place => last.1 |= bit,
                _ => add_word(&mut words, (place, bit)),
            }
        }
        Self::of_words(words)
    }
}
