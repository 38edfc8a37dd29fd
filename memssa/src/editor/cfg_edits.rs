//! Changes to the control-flow graph that keep MemorySSA.
//!
//! Dominators and loops are flat arrays, which are quick to ask and have no room for one more block. So a pass collects
//! the edges that it wants split, and they are split together, for one new analysis of the graph.

use memopt_ir::cfg::Flow;
use memopt_ir::{Block, Function};

use crate::Memory;

/// A batch of changes to the graph of one function.
#[derive(Default, Debug)]
pub struct CfgEdits {
    splits: Vec<(Block, Block)>,
}

impl CfgEdits {
    /// Asks for an empty block on the edges from `from` to `to`, which [can be split](Function::can_split_edge).
    pub fn split_edge(&mut self, from: Block, to: Block) {
        self.splits.push((from, to));
    }

    /// Whether nothing has been asked for.
    pub fn is_empty(&self) -> bool {
        self.splits.is_empty()
    }

    /// Makes the changes to the function that `flow` and `memory` describe, and gives the new flow.
    pub fn apply(mut self, func: &mut Function, flow: &Flow, memory: &mut Memory) -> Flow {
        self.splits.sort_unstable();
        self.splits.dedup();
        func.split_edges(&self.splits);
        let new = Flow::new(func);
        memory.ssa.follow_splits(flow, &new);
        memory.reach.take();
        memory.refresh();
        new
    }
}
