//! An append-only table that gives equal values the same index, from any thread.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::sync::Mutex;

use cranelift_entity::EntityRef;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::support::append_vec::AppendVec;

/// Enough that threads rarely wait for one another, and few enough to cost nothing at start-up.
const SHARDS: usize = 16;

/// Reading takes no lock; interning locks the one shard that the value hashes to.
pub(crate) struct Interner<K, T> {
    values: AppendVec<T>,
    shards: [Shard; SHARDS],
    key: PhantomData<K>,
}

/// Aligned so that two locks never share a cache line.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<HashTable<u32>>);

impl<K, T> Default for Interner<K, T> {
    fn default() -> Self {
        Self { values: AppendVec::default(), shards: Default::default(), key: PhantomData }
    }
}

impl<K: EntityRef, T: Hash + Eq> Interner<K, T> {
    pub(crate) fn intern(&self, value: T) -> K {
        let hash = FxBuildHasher.hash_one(&value);
        let mut shard = self.lock(hash);
        match shard.find(hash, |&index| self.values[index as usize] == value) {
            Some(&index) => K::new(index as usize),
            None => self.add(&mut shard, hash, value),
        }
    }

    /// Like `intern`, but builds the owned value only if it is new.
    pub(crate) fn intern_with<Q>(&self, key: &Q, to_owned: impl FnOnce() -> T) -> K
    where
        Q: Hash + Eq + ?Sized,
        T: Borrow<Q>,
    {
        let hash = FxBuildHasher.hash_one(key);
        let mut shard = self.lock(hash);
        match shard.find(hash, |&index| self.values[index as usize].borrow() == key) {
            Some(&index) => K::new(index as usize),
            None => self.add(&mut shard, hash, to_owned()),
        }
    }

    #[inline]
    pub(crate) fn get(&self, key: K) -> &T {
        &self.values[key.index()]
    }

    /// Makes the values that are there quick to read.
    pub(crate) fn compact(&mut self) {
        self.values.compact();
    }

    fn lock(&self, hash: u64) -> std::sync::MutexGuard<'_, HashTable<u32>> {
        // The table itself uses the lowest and the highest bits of the hash.
        self.shards[(hash >> 40) as usize % SHARDS].0.lock().expect("interning does not panic")
    }

    fn add(&self, shard: &mut HashTable<u32>, hash: u64, value: T) -> K {
        let index = self.values.push(value);
        shard.insert_unique(hash, index as u32, |&old| FxBuildHasher.hash_one(&self.values[old as usize]));
        K::new(index)
    }
}

/// A value computed on first use and kept beside an interned one. It takes no part in equality.
#[derive(Debug)]
pub(crate) struct Cached<T>(pub(crate) std::sync::OnceLock<T>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(std::sync::OnceLock::new())
    }
}

impl<T> PartialEq for Cached<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Cached<T> {}

impl<T> Hash for Cached<T> {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

/// Declares a 32-bit index type.
macro_rules! entity {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    };
}
pub(crate) use entity;
