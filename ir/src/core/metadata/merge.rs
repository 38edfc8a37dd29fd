//! Takes in the numbered nodes of a text, and makes equal ones one.
//!
//! Two nodes are equal if their fields are, so merging `!0` and `!1` below makes `!2` and `!3` equal too:
//!
//! ```text
//! !0 = !{!"int"}    !2 = !{!0}
//! !1 = !{!"int"}    !3 = !{!1}
//! ```
//!
//! That is congruence closure. A file that LLVM printed has nothing to merge, and costs one hash a node.

use cranelift_entity::{EntityRef, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::unique::{SHARDS, Unique, shard_of};
use super::{BATCH_NODES, Md, Node, NodeKind, Nodes};
use crate::Context;
use crate::support::parallel::{map_with, may_use_threads};
use crate::support::union_find::UnionFind;

impl Context {
    /// Sets the first `count` indices aside, so that nodes can refer to them before they are parsed.
    pub(crate) fn reserve_numbered_nodes(&mut self, count: usize) {
        assert_eq!(self.metadata.nodes.len(), 0, "the numbered nodes come first");
        self.metadata.nodes.numbered_count = count;
    }

    /// Fills the reserved indices. If any nodes were merged, returns for each index the node that now stands for it.
    pub(crate) fn define_numbered_nodes(&mut self, numbered: Vec<Node>) -> Option<Vec<Md>> {
        let nodes = &mut self.metadata.nodes;
        assert_eq!(numbered.len(), nodes.numbered_count);
        nodes.numbered = numbered;
        let unique = &self.metadata.unique;
        let mut duplicates = merge_identified_types(nodes);
        unique.reserve(nodes, nodes.numbered.iter().filter(|node| !node.distinct).count());
        for (index, clash) in enter_all(nodes, unique) {
            duplicates.extend(clash.settle(nodes, index));
        }
        (!duplicates.is_empty()).then(|| close(nodes, unique, duplicates))
    }
}

/// Makes the composite types that have an `identifier` distinct, and pairs each later one with the first of its name.
/// C++'s one-definition rule says that they are the same type. A definition wins over a declaration.
fn merge_identified_types(nodes: &mut Nodes) -> Vec<(usize, usize)> {
    const FORWARD_DECLARATION: u32 = 1 << 2;
    let is_declaration = |node: &Node| node.field("flags") & FORWARD_DECLARATION != 0;
    let mut first_with_name = FxHashMap::default();
    let mut duplicates = Vec::new();
    let nodes = &mut nodes.numbered;
    for index in 0..nodes.len() {
        if nodes[index].kind != NodeKind::CompositeType || nodes[index].field("identifier") == 0 {
            continue;
        }
        let first = *first_with_name.entry(nodes[index].field("identifier")).or_insert(index);
        if nodes[first].field("tag") != nodes[index].field("tag") {
            continue;
        }
        nodes[index].distinct = true;
        if first != index {
            if is_declaration(&nodes[first]) && !is_declaration(&nodes[index]) {
                nodes.swap(first, index);
            }
            duplicates.push((index, first));
        }
    }
    duplicates
}

/// Why a node that is not `distinct` has not been entered in the table.
enum Clash {
    /// Such a node can equal no other. Old loop and scope metadata relies on that.
    NamesItself,
    Repeats(usize),
}

impl Clash {
    /// Gives the duplicate and its original, or else makes the node `distinct`.
    fn settle(self, nodes: &mut Nodes, index: usize) -> Option<(usize, usize)> {
        match self {
            Self::Repeats(original) => return Some((index, original)),
            Self::NamesItself => nodes.get_mut(index).distinct = true,
        }
        None
    }
}

#[inline]
fn enter(nodes: &Nodes, unique: &Unique, index: usize) -> Option<Clash> {
    let (node, itself) = (nodes.get(index), Md::node(index));
    match node.distinct {
        true => None,
        _ if node.words.contains(&Md::to_word(Some(itself))) && node.operands().any(|md| md == itself) => {
            Some(Clash::NamesItself)
        }
        _ => unique.enter(nodes, index).map(Clash::Repeats),
    }
}

/// Enters the numbered nodes. Each thread fills its own shards in the order of the text, so the original of several equal
/// nodes is always the first.
fn enter_all(nodes: &Nodes, unique: &Unique) -> Vec<(usize, Clash)> {
    let is_shared = nodes.numbered_count > BATCH_NODES && may_use_threads();
    let shares = if is_shared { 1 << rayon::current_num_threads().min(SHARDS).ilog2() } else { 1 };
    let enter_share = |(): &mut (), _, &share: &usize| {
        let own = nodes.numbered.iter().enumerate().filter(|(_, node)| shard_of(node) & (shares - 1) == share);
        own.filter_map(|(index, _)| Some((index, enter(nodes, unique, index)?))).collect::<Vec<_>>()
    };
    let mut clashes: Vec<_> = map_with(&Vec::from_iter(0..shares), || (), enter_share).into_iter().flatten().collect();
    clashes.sort_by_key(|clash| clash.0);
    clashes
}

/// Merges each duplicate into its original, and then whatever that makes equal. Returns every node's representative.
///
/// It works in rounds, so that a long tuple is rewritten once a round and not once for each merged operand.
fn close(nodes: &mut Nodes, unique: &Unique, mut duplicates: Vec<(usize, usize)>) -> Vec<Md> {
    let mut users = vec![SmallVec::<[u32; 4]>::new(); nodes.len()];
    for user in 0..nodes.len() {
        for operand in nodes.get(user).operands().filter_map(Md::node_index) {
            users[operand].push(user as u32);
        }
    }
    let mut classes = UnionFind::<Index>::default();
    while !duplicates.is_empty() {
        let mut stale = Vec::new();
        for (duplicate, original) in duplicates.drain(..) {
            let original = classes.find(Index::new(original));
            classes.join(original, Index::new(duplicate));
            let moved = std::mem::take(&mut users[duplicate]);
            stale.extend_from_slice(&moved);
            users[original.index()].extend(moved);
        }
        stale.sort_unstable();
        stale.dedup();
        stale.retain(|&user| classes.is_root(Index(user)));
        for user in stale {
            let user = user as usize;
            unique.remove(nodes, user);
            nodes
                .get_mut(user)
                .map_operands(|md| md.node_index().map_or(md, |at| Md::node(classes.find(Index::new(at)).index())));
            duplicates.extend(enter(nodes, unique, user).and_then(|clash| clash.settle(nodes, user)));
        }
    }
    (0..nodes.len()).map(|index| Md::node(classes.find(Index::new(index)).index())).collect()
}

/// The place of a node in the table.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Index(u32);
entity_impl!(Index);
