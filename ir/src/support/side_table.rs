//! Facts about instructions, blocks or globals, kept apart from the IR.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// A fact of type `T` for some of the entities of one function or module. No edit moves or reuses an index, so an
/// entry stays with its entity through any passes; [`Function::is_live`](crate::Function::is_live) tells whether an
/// instruction is still there.
#[derive(Clone, Debug)]
pub struct SideTable<K, T>(IndexMap<K, T, FxBuildHasher>);

impl<K, T> Default for SideTable<K, T> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<K: Copy + Eq + Hash, T> SideTable<K, T> {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the fact about `key`, and returns the one it had.
    pub fn insert(&mut self, key: K, fact: T) -> Option<T> {
        self.0.insert(key, fact)
    }

    /// The fact about `key`.
    pub fn get(&self, key: K) -> Option<&T> {
        self.0.get(&key)
    }

    /// The entries, in the order their keys were first inserted.
    pub fn iter(&self) -> impl Iterator<Item = (K, &T)> {
        self.0.iter().map(|(&key, fact)| (key, fact))
    }
}
