//! A map from the names in one function to its values.
//!
//! Front ends make names by counting, so `%t120` to `%t129` share one entry of the hash table. In a huge function that
//! keeps the table small enough for the cache.

use std::borrow::Cow;

use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use crate::Value;

/// The values of a stem with each digit appended, and last of the stem alone.
type Family = [PackedOption<Value>; 11];

#[derive(Default)]
pub(crate) struct NameMap<'a> {
    stems: FxHashMap<Cow<'a, [u8]>, u32>,
    families: Vec<Family>,
}

/// The length of the stem of `name`, and the name's place in the family.
#[inline]
fn split(name: &[u8]) -> (usize, usize) {
    match name {
        [stem @ .., digit @ b'0'..=b'9'] => (stem.len(), usize::from(digit - b'0')),
        _ => (name.len(), 10),
    }
}

impl<'a> NameMap<'a> {
    pub fn with_capacity(stems: usize) -> Self {
        Self {
            stems: FxHashMap::with_capacity_and_hasher(stems, Default::default()),
            families: Vec::with_capacity(stems),
        }
    }

    /// Empties the map for about `count` names. Clearing costs the table's capacity, which one huge function must not
    /// pass on to all the others.
    pub fn reset(&mut self, count: usize) {
        self.stems.clear();
        self.stems.shrink_to(count);
        self.families.clear();
    }

    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<Value> {
        let (length, place) = split(name);
        self.families[*self.stems.get(&name[..length])? as usize][place].expand()
    }

    /// Where the value of `name` is kept.
    #[inline]
    pub fn slot(&mut self, name: Cow<'a, [u8]>) -> &mut PackedOption<Value> {
        let (length, place) = split(&name);
        let stem = match name {
            Cow::Borrowed(name) => Cow::Borrowed(&name[..length]),
            Cow::Owned(name) => Cow::Owned(name[..length].to_vec()),
        };
        let family = *self.stems.entry(stem).or_insert_with(|| {
            self.families.push(Family::default());
            self.families.len() as u32 - 1
        });
        &mut self.families[family as usize][place]
    }
}
