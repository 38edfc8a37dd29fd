//! Dominator and post-dominator trees, by the Semi-NCA algorithm of Georgiadis, Tarjan and Werneck, "Finding
//! dominators in practice".
//!
//! Each node also keeps one long jump towards the root (Myers, "An applicative random-access stack"), so that a search
//! along its ancestors takes logarithmic time. That bounds the algorithm's last step, which is otherwise quadratic.

use cranelift_entity::EntityRef;

use super::Cfg;
use crate::Block;

const NONE: u32 = u32::MAX;

/// A tree in which a block's ancestors are the blocks that dominate it, or that post-dominate it.
pub struct DomTree {
    /// By block. A post-dominator tree has one more node, for the exit that all paths share.
    nodes: Vec<Node>,
    preorder: Vec<Block>,
    block_capacity: u32,
}

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    jump: u32,
    depth: u32,
    /// The subtree is the `size` nodes of the preorder from `first`. It is empty for an unreachable block.
    first: u32,
    size: u32,
}

impl DomTree {
    /// The dominator tree. Children are in reverse postorder.
    pub fn new(cfg: &Cfg) -> Self {
        let order = cfg.reverse_postorder();
        let (mut tree, _) =
            Self::link(cfg, order[0], |block| cfg.successors(block), |block| cfg.predecessors(block).iter().copied());
        tree.number(order);
        tree
    }

    /// The post-dominator tree. A block that leaves the function has no parent, nor has one block of each endless cycle.
    pub fn post(cfg: &Cfg) -> Self {
        let exit = Block::new(cfg.block_capacity());
        let order = cfg.reverse_postorder();
        let leaving = order.iter().filter(|&&block| cfg.successors(block).is_empty());
        let (mut roots, mut is_root) = (Vec::new(), vec![false; exit.index() + 1]);
        let (mut covered, mut stack) = (vec![false; exit.index()], Vec::new());
        for &root in leaving.chain(order.iter().rev()) {
            if !covered[root.index()] {
                roots.push(root);
                is_root[root.index()] = true;
                stack.push(root);
            }
            while let Some(block) = stack.pop() {
                if !std::mem::replace(&mut covered[block.index()], true) {
                    stack.extend(cfg.predecessors(block));
                }
            }
        }
        let (mut tree, visited) = Self::link(
            cfg,
            exit,
            |block| if block == exit { &roots } else { cfg.predecessors(block) },
            |block| cfg.successors(block).iter().copied().chain(is_root[block.index()].then_some(exit)),
        );
        tree.number(&visited);
        tree
    }

    /// Finds each node's parent, depth and jump. Also gives the nodes in depth-first order.
    fn link<'a, I: Iterator<Item = Block>>(
        cfg: &Cfg,
        root: Block,
        targets: impl Fn(Block) -> &'a [Block],
        sources: impl Fn(Block) -> I,
    ) -> (Self, Vec<Block>) {
        let capacity = cfg.block_capacity();
        let mut number = vec![NONE; capacity + 1];
        let mut visited = Vec::with_capacity(capacity + 1);
        let mut forest = Forest { nodes: Vec::with_capacity(capacity + 1), path: Vec::new() };
        let mut stack = vec![(root, 0)];
        while let Some((block, parent)) = stack.pop() {
            if number[block.index()] == NONE {
                let own = visited.len() as u32;
                number[block.index()] = own;
                visited.push(block);
                forest.nodes.push(ForestNode { parent, ancestor: parent, semi: own, least: own });
                stack.extend(targets(block).iter().rev().map(|&target| (target, own)));
            }
        }

        for own in (1..visited.len()).rev() {
            let least = sources(visited[own]).map(|source| forest.least_semi(number[source.index()], own as u32)).min();
            let node = &mut forest.nodes[own];
            node.semi = least.expect("a visited node has an edge into it");
            node.least = node.semi;
        }

        let blank = Node { parent: NONE, jump: NONE, depth: 0, first: NONE, size: 0 };
        let mut tree = Self { nodes: vec![blank; capacity + 1], preorder: Vec::new(), block_capacity: capacity as u32 };
        tree.nodes[root.index()].jump = root.as_u32();
        for (node, block) in forest.nodes.iter().zip(&visited).skip(1) {
            // The dominator is the nearest ancestor of the search parent that is not below the semidominator.
            let parent = tree.climb(visited[node.parent as usize].as_u32(), |at| number[at as usize] > node.semi);
            let above = tree.nodes[parent as usize];
            let far = tree.nodes[above.jump as usize];
            let doubles = above.depth - far.depth == far.depth - tree.nodes[far.jump as usize].depth;
            let jump = if doubles { far.jump } else { parent };
            tree.nodes[block.index()] = Node { parent, jump, depth: above.depth + 1, ..blank };
        }
        (tree, visited)
    }

    /// The first node from `node` towards the root that is not `too_low`, which holds for a prefix of that path.
    #[inline]
    fn climb(&self, mut node: u32, too_low: impl Fn(u32) -> bool) -> u32 {
        while too_low(node) {
            let Node { parent, jump, .. } = self.nodes[node as usize];
            node = if too_low(jump) { jump } else { parent };
        }
        node
    }

    /// Assigns preorder numbers. In `order`, parents come before their children.
    fn number(&mut self, order: &[Block]) {
        for block in order.iter().rev() {
            self.nodes[block.index()].size += 1;
            let Node { parent, size, .. } = self.nodes[block.index()];
            if parent != NONE {
                self.nodes[parent as usize].size += size;
            }
        }
        self.preorder = order.to_vec();
        let mut next_free = vec![0; self.nodes.len()];
        for &block in order {
            let node = &mut self.nodes[block.index()];
            node.first = 0;
            if node.parent != NONE {
                node.first = next_free[node.parent as usize];
                next_free[node.parent as usize] += node.size;
            }
            next_free[block.index()] = node.first + 1;
            self.preorder[node.first as usize] = block;
        }
    }

    #[inline]
    fn block(&self, node: u32) -> Option<Block> {
        (node < self.block_capacity).then(|| Block::from_bits(node))
    }

    /// The immediate dominator, or post-dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.block(self.nodes[block.index()].parent)
    }

    /// A strict ancestor, such that following jumps and parents reaches any ancestor in logarithmically many steps.
    /// A jump is the parent, or else the parent's jump's jump.
    #[inline]
    #[doc(hidden)]
    pub fn jump(&self, block: Block) -> Option<Block> {
        self.block(self.nodes[block.index()].jump).filter(|&jump| jump != block)
    }

    /// How many ancestors `block` has.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block.index()].depth
    }

    /// Whether `ancestor` is `block` or above it. False if either is unreachable.
    #[inline]
    pub fn dominates(&self, ancestor: Block, block: Block) -> bool {
        let above = &self.nodes[ancestor.index()];
        self.nodes[block.index()].first.wrapping_sub(above.first) < above.size
    }

    /// Whether `ancestor` is above `block`.
    #[inline]
    #[doc(hidden)]
    pub fn strictly_dominates(&self, ancestor: Block, block: Block) -> bool {
        ancestor != block && self.dominates(ancestor, block)
    }

    /// The lowest block that dominates two reachable blocks. Only a post-dominator tree can lack one.
    pub fn common_ancestor(&self, a: Block, b: Block) -> Option<Block> {
        self.block(self.climb(a.as_u32(), |node| !self.dominates(Block::from_bits(node), b)))
    }

    /// The reachable blocks of a dominator tree, each directly before the rest of its subtree.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The places in [`DomTree::preorder`] of a reachable block and of all that it dominates.
    #[inline]
    pub fn subtree(&self, block: Block) -> std::ops::Range<u32> {
        let node = &self.nodes[block.index()];
        node.first..node.first + node.size
    }

    /// The blocks whose parent is `block`.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        let subtree = self.subtree(block);
        let at = move |place: u32| (place < subtree.end).then(|| self.preorder[place as usize]);
        std::iter::successors(at(subtree.start + 1), move |&child| at(self.subtree(child).end))
    }
}

/// The depth-first tree, by search number, with its paths compressed as they are evaluated.
struct Forest {
    nodes: Vec<ForestNode>,
    path: Vec<u32>,
}

#[derive(Clone, Copy)]
struct ForestNode {
    parent: u32,
    ancestor: u32,
    semi: u32,
    /// The least semidominator from this node up to, but not including, `ancestor`.
    least: u32,
}

impl Forest {
    /// The candidate for the semidominator of `current` that an edge from `source` gives.
    fn least_semi(&mut self, source: u32, current: u32) -> u32 {
        if source <= current {
            return source;
        }
        let mut top = source;
        while self.nodes[top as usize].ancestor > current {
            self.path.push(top);
            top = self.nodes[top as usize].ancestor;
        }
        let ForestNode { ancestor, mut least, .. } = self.nodes[top as usize];
        while let Some(below) = self.path.pop() {
            let node = &mut self.nodes[below as usize];
            least = least.min(node.least);
            (node.ancestor, node.least) = (ancestor, least);
        }
        least
    }
}
