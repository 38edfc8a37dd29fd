//! A compact copy of the edges between reachable blocks.

use cranelift_entity::EntityRef;

use crate::{Block, Function};

const UNREACHABLE: u32 = u32::MAX;

/// The reachable blocks and the edges between them. Parallel edges, as of a `switch`, appear once.
pub struct Cfg {
    reverse_postorder: Vec<Block>,
    nodes: Vec<Node>,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
}

#[derive(Clone, Copy)]
struct Node {
    rank: u32,
    successors: (u32, u32),
    predecessors: (u32, u32),
}

impl Cfg {
    /// Reads the edges of `func`.
    pub fn new(func: &Function) -> Self {
        let blank = Node { rank: UNREACHABLE, successors: (0, 0), predecessors: (0, 0) };
        let mut nodes = vec![blank; func.block_capacity()];
        let mut successors = Vec::with_capacity(2 * nodes.len());
        let mut postorder = Vec::with_capacity(nodes.len());
        // The last block found to have an edge to each block.
        let mut last_source = vec![UNREACHABLE; nodes.len()];

        // Each frame is a block and the next of its edges to follow.
        let mut stack: Vec<(Block, u32)> = Vec::new();
        let mut entering = Some(func.entry());
        loop {
            if let Some(block) = entering.take() {
                let first = successors.len() as u32;
                for target in func.successors(block) {
                    if std::mem::replace(&mut last_source[target.index()], block.as_u32()) != block.as_u32() {
                        successors.push(target);
                        nodes[target.index()].predecessors.1 += 1;
                    }
                }
                let node = &mut nodes[block.index()];
                (node.rank, node.successors) = (0, (first, successors.len() as u32));
                stack.push((block, first));
            }
            let Some((block, edge)) = stack.last_mut() else { break };
            if *edge == nodes[block.index()].successors.1 {
                postorder.push(*block);
                stack.pop();
            } else {
                entering = Some(successors[*edge as usize]).filter(|next| nodes[next.index()].rank == UNREACHABLE);
                *edge += 1;
            }
        }
        postorder.reverse();

        let mut start = 0;
        for (rank, block) in postorder.iter().enumerate() {
            let node = &mut nodes[block.index()];
            let count = node.predecessors.1;
            (node.rank, node.predecessors) = (rank as u32, (start, start));
            start += count;
        }
        let mut predecessors = vec![func.entry(); successors.len()];
        for &block in &postorder {
            let (first, end) = nodes[block.index()].successors;
            for target in &successors[first as usize..end as usize] {
                let next = &mut nodes[target.index()].predecessors.1;
                predecessors[*next as usize] = block;
                *next += 1;
            }
        }
        Self { reverse_postorder: postorder, nodes, successors, predecessors }
    }

    /// The reachable blocks, each before its successors except along an edge that closes a cycle.
    #[inline]
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The place of a reachable block in [`Cfg::reverse_postorder`].
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.nodes[block.index()].rank
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes.get(block.index()).is_some_and(|node| node.rank != UNREACHABLE)
    }

    /// The distinct successors of `block`, in the order of its terminator's operands.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        let (first, end) = self.nodes[block.index()].successors;
        &self.successors[first as usize..end as usize]
    }

    /// The distinct reachable predecessors of `block`, in reverse postorder.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let (first, end) = self.nodes[block.index()].predecessors;
        &self.predecessors[first as usize..end as usize]
    }

    /// The size of a side table with an entry for each block.
    pub fn block_capacity(&self) -> usize {
        self.nodes.len()
    }
}
