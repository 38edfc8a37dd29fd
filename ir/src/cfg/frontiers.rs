//! Iterated dominance frontiers, without storing any block's frontier: those can be quadratic in all.
//!
//! A join edge is one whose source is not its target's immediate dominator. The frontier of a block is the targets, no
//! deeper than the block, of the join edges that leave its subtree (Sreedhar and Gao, "A linear time algorithm for
//! placing phi-nodes"). With the edges sorted by source in preorder a subtree is a range, and a tree of minimum target
//! depths finds each such edge in logarithmic time. A query costs what it finds, not the size of the function.

use std::cell::RefCell;

use cranelift_entity::EntityRef;

use super::{Cfg, DomTree};
use crate::Block;

const TAKEN: u32 = u32::MAX;

/// The join edges of a function, indexed for frontier queries.
pub struct Frontiers {
    /// For each place in the preorder, the first join edge from that block or a later one.
    first_edge: Vec<u32>,
    targets: Vec<Block>,
    search: RefCell<Search>,
}

struct Search {
    /// A binary heap: the leaves are the depths of the edges' targets, and each other node is its children's minimum.
    least_depth: Vec<u32>,
    /// The edges that this query has followed, and so taken out of the heap.
    taken: Vec<usize>,
    nodes: Vec<usize>,
    pending: Vec<Block>,
    is_found: Vec<bool>,
}

impl Search {
    fn set_leaf(&mut self, mut node: usize, depth: u32) {
        self.least_depth[node] = depth;
        while node > 1 {
            let least = self.least_depth[node].min(self.least_depth[node ^ 1]);
            node /= 2;
            if std::mem::replace(&mut self.least_depth[node], least) == least {
                break;
            }
        }
    }
}

impl Frontiers {
    pub(super) fn new(cfg: &Cfg, dom: &DomTree) -> Self {
        let (mut first_edge, mut targets) = (Vec::with_capacity(dom.preorder().len() + 1), Vec::new());
        for &block in dom.preorder() {
            first_edge.push(targets.len() as u32);
            targets.extend(cfg.successors(block).iter().filter(|&&target| dom.parent(target) != Some(block)));
        }
        first_edge.push(targets.len() as u32);

        let mut least_depth = vec![TAKEN; targets.len()];
        least_depth.extend(targets.iter().map(|&target| dom.depth(target)));
        for node in (1..targets.len()).rev() {
            least_depth[node] = least_depth[2 * node].min(least_depth[2 * node + 1]);
        }
        let (taken, nodes, pending) = Default::default();
        let search = Search { least_depth, taken, nodes, pending, is_found: vec![false; cfg.block_capacity()] };
        Self { first_edge, targets, search: RefCell::new(search) }
    }

    /// Appends to `found` the iterated frontier of some reachable blocks: where a variable written in them needs phis.
    ///
    /// With `below`, which dominates all of `blocks`, only the part that `below` strictly dominates is searched.
    pub fn iterated(
        &self,
        dom: &DomTree,
        blocks: impl IntoIterator<Item = Block>,
        below: Option<Block>,
        found: &mut Vec<Block>,
    ) {
        let blocks = blocks.into_iter().filter(|&block| Some(block) != below);
        self.iterated_until(dom, blocks, |target| below.is_some_and(|top| !dom.strictly_dominates(top, target)), found);
    }

    /// Like [`Frontiers::iterated`], but leaves out, and does not search on from, the blocks that `stops` accepts.
    pub fn iterated_until(
        &self,
        dom: &DomTree,
        blocks: impl IntoIterator<Item = Block>,
        stops: impl Fn(Block) -> bool,
        found: &mut Vec<Block>,
    ) {
        let search = &mut *self.search.borrow_mut();
        let (leaves, first_found) = (self.targets.len(), found.len());
        search.pending.extend(blocks);
        while let Some(block) = search.pending.pop() {
            let subtree = dom.subtree(block);
            let mut low = leaves + self.first_edge[subtree.start as usize] as usize;
            let mut high = leaves + self.first_edge[subtree.end as usize] as usize;
            while low < high {
                search.nodes.extend((low % 2 == 1).then_some(low));
                search.nodes.extend((high % 2 == 1).then_some(high - 1));
                (low, high) = (low.div_ceil(2), high / 2);
            }

            while let Some(node) = search.nodes.pop() {
                if search.least_depth[node] > dom.depth(block) {
                    continue;
                }
                let Some(edge) = node.checked_sub(leaves) else {
                    search.nodes.extend([2 * node, 2 * node + 1]);
                    continue;
                };
                search.set_leaf(node, TAKEN);
                search.taken.push(edge);
                let target = self.targets[edge];
                if !stops(target) && !std::mem::replace(&mut search.is_found[target.index()], true) {
                    found.push(target);
                    search.pending.push(target);
                }
            }
        }

        while let Some(edge) = search.taken.pop() {
            search.set_leaf(leaves + edge, dom.depth(self.targets[edge]));
        }
        for block in &found[first_found..] {
            search.is_found[block.index()] = false;
        }
    }
}
