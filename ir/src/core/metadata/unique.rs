//! The index of the nodes that are not `distinct`, by their contents.
//!
//! It is cut into shards, so that threads can fill it together, and seldom wait for each other when they inline.

use std::borrow::Borrow;
use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Md, Node, Nodes};

pub(super) const SHARDS: usize = 8;

#[derive(Default)]
pub(super) struct Unique([Shard; SHARDS]);

/// Aligned so that two locks never share a cache line.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<HashTable<u32>>);

/// The shard of `node`. This is much cheaper than its hash, so each thread can pick out its own from all the nodes.
#[inline]
pub(super) fn shard_of(node: &Node) -> usize {
    (node.word(0) ^ node.words.last().map_or(0, |last| last >> 1)) as usize % SHARDS
}

fn hash(node: &Node) -> u64 {
    FxBuildHasher.hash_one(node)
}

impl Unique {
    #[inline]
    fn lock(&self, shard: usize) -> MutexGuard<'_, HashTable<u32>> {
        self.0[shard].0.lock().expect("interning does not panic")
    }

    /// Makes room for about this many nodes. Making it later means hashing again all that are there.
    pub fn reserve(&self, nodes: &Nodes, count: usize) {
        (0..SHARDS).for_each(|shard| self.lock(shard).reserve(count / SHARDS, |&old| hash(nodes.get(old as usize))));
    }

    /// The node that equals `node`, or else the one that `add` gives, which is entered.
    #[inline]
    fn find_or<N: Borrow<Node>>(&self, nodes: &Nodes, node: N, add: impl FnOnce(N) -> u32) -> usize {
        let (key, at) = (hash(node.borrow()), |&index: &u32| nodes.get(index as usize));
        let mut shard = self.lock(shard_of(node.borrow()));
        let entry = shard.entry(key, |index| at(index) == node.borrow(), |index| hash(at(index)));
        *entry.or_insert_with(|| add(node)).get() as usize
    }

    /// Adds `node` to `nodes`, unless an equal one is there.
    #[inline]
    pub fn intern(&self, nodes: &Nodes, node: Node) -> Md {
        Md::node(self.find_or(nodes, node, |node| nodes.add(node)))
    }

    /// Enters one of `nodes`, or returns the equal one that has been entered.
    #[inline]
    pub fn enter(&self, nodes: &Nodes, index: usize) -> Option<usize> {
        Some(self.find_or(nodes, nodes.get(index), |_| index as u32)).filter(|&found| found != index)
    }

    /// Takes out one of `nodes`, if it has been entered.
    pub fn remove(&self, nodes: &Nodes, index: usize) {
        let node = nodes.get(index);
        if let Ok(entry) = self.lock(shard_of(node)).find_entry(hash(node), |&other| other as usize == index) {
            entry.remove();
        }
    }
}
