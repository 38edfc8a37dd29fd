//! Edges of the control-flow graph, and the phi operands that go with them.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Function, Position};
use crate::{Block, Inst, Op, Type, Value};

impl Function {
    /// The targets of the terminator of `block`, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + '_ {
        let terminator = self.last_inst(block).filter(|&last| self.op(last).is_terminator());
        terminator.map_or(&[][..], |last| self.operands(last)).iter().filter_map(|operand| operand.as_block())
    }

    /// The blocks that branch to `block`, once for each edge, unreachable ones included.
    #[inline]
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        self.users(block).map(|terminator| self.block_of(terminator))
    }

    /// The source of the only edge into `block`.
    pub fn single_predecessor(&self, block: Block) -> Option<Block> {
        self.single_user(block).map(|terminator| self.block_of(terminator))
    }

    /// The value that `phi` takes on each incoming edge, and the edge's source.
    #[inline]
    pub fn incoming(&self, phi: Inst) -> impl ExactSizeIterator<Item = (Value, Block)> + Clone + '_ {
        let pairs = self.operands(phi).chunks_exact(2);
        pairs.map(|pair| (pair[0], pair[1].as_block().expect("a phi's value is followed by its block")))
    }

    /// The value that `phi` takes when entered from `predecessor`. Linear in the size of the phi.
    pub fn incoming_from(&self, phi: Inst, predecessor: Block) -> Option<Value> {
        self.incoming(phi).find(|&(_, block)| block == predecessor).map(|(value, _)| value)
    }

    /// A new phi with no operands, at the start of `block`.
    pub fn create_phi(&mut self, block: Block, ty: Type) -> Inst {
        let phi = self.create_inst(Op::Phi, ty, &[]);
        self.insert(phi, self.start_of(block));
        phi
    }

    /// Gives `phi` a value for one more edge.
    pub fn add_incoming(&mut self, phi: Inst, value: Value, predecessor: Block) {
        self.push_operand(phi, value);
        self.push_operand(phi, predecessor.into());
    }

    /// Drops the incoming pairs of `phi` that `keep` rejects. The others stay in order.
    pub fn retain_incoming(&mut self, phi: Inst, mut keep: impl FnMut(Value, Block) -> bool) {
        let mut kept = 0;
        for pair in (0..self.operands(phi).len()).step_by(2) {
            let (value, block) = (self.operand(phi, pair), self.operand(phi, pair + 1));
            if keep(value, block.as_block().expect("a phi's value is followed by its block")) {
                if kept != pair {
                    self.set_operand(phi, kept, value);
                    self.set_operand(phi, kept + 1, block);
                }
                kept += 2;
            }
        }
        self.truncate_operands(phi, kept);
    }

    /// Changes the source that the phis of `block` name for each incoming edge.
    pub fn rename_incoming(&mut self, block: Block, mut rename: impl FnMut(Block) -> Block) {
        let mut current = self.first_inst(block);
        while let Some(phi) = current.filter(|&inst| matches!(self.op(inst), Op::Phi)) {
            for position in (1..self.operands(phi).len()).step_by(2) {
                let source = self.operand(phi, position).as_block().expect("a phi's value is followed by its block");
                self.set_operand(phi, position, rename(source).into());
            }
            current = self.next_inst(phi);
        }
    }

    /// Ends the block of `first` with a jump to a new block, which holds `first` and all after it, and returns that.
    /// `first` is no phi and no pad.
    pub fn split_block(&mut self, first: Inst) -> Block {
        let (head, tail) = (self.block_of(first), self.create_block());
        self.place_block_after(tail, Some(head));
        self.derive_name(tail, head, ".split");
        self.move_rest_of_block(first, tail);
        let jump = self.create_inst(Op::Br, Type::VOID, &[tail.into()]);
        self.set_location(jump, self.location(first));
        self.insert(jump, Position::End(head));
        tail
    }

    /// Moves `first` and all after it to the end of `target`, and tells the phis of the successors.
    pub(crate) fn move_rest_of_block(&mut self, first: Inst, target: Block) {
        let head = self.block_of(first);
        self.move_tail(first, target);
        for successor in self.successors(target).collect::<IndexSet<Block, FxBuildHasher>>() {
            self.rename_incoming(successor, |source| if source == head { target } else { source });
        }
    }

    /// Whether a block can be put on the edges from `from` to `to`.
    pub fn can_split_edge(&self, from: Block, to: Block) -> bool {
        let is_plain = matches!(self.op(self.terminator(from)), Op::Br | Op::CondBr | Op::Switch | Op::Invoke(_));
        is_plain && !self.op(self.first_non_phi(to)).is_pad()
    }

    /// Sends all edges from `from` to `to` through one new block, named as LLVM names it.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        self.split_edges(&[(from, to)])[0]
    }

    /// Splits distinct edges, and gives their new blocks. Each terminator and each phi is rewritten only once.
    pub fn split_edges(&mut self, edges: &[(Block, Block)]) -> Vec<Block> {
        let middles: Vec<Block> = edges.iter().map(|_| self.create_block()).collect();
        let middle_of: FxHashMap<(Block, Block), Block> = edges.iter().copied().zip(middles.iter().copied()).collect();
        let distinct =
            |end: fn(&(Block, Block)) -> Block| edges.iter().map(end).collect::<IndexSet<Block, FxBuildHasher>>();
        for from in distinct(|edge| edge.0) {
            let terminator = self.terminator(from);
            for position in 0..self.operands(terminator).len() {
                if let Some(&middle) =
                    self.operand(terminator, position).as_block().and_then(|to| middle_of.get(&(from, to)))
                {
                    self.set_operand(terminator, position, middle.into());
                }
            }
        }
        for to in distinct(|edge| edge.1) {
            // Parallel edges have become one.
            for phi in self.phis(to).collect::<Vec<_>>() {
                let mut seen = FxHashSet::default();
                self.retain_incoming(phi, |_, from| !middle_of.contains_key(&(from, to)) || seen.insert(from));
            }
            self.rename_incoming(to, |from| middle_of.get(&(from, to)).copied().unwrap_or(from));
        }
        for (&(from, to), &middle) in edges.iter().zip(&middles) {
            self.place_block_after(middle, Some(from));
            self.derive_name(middle, from, &format!(".{}_crit_edge", String::from_utf8_lossy(self.name(to))));
            let jump = self.create_inst(Op::Br, Type::VOID, &[to.into()]);
            self.set_location(jump, self.location(self.terminator(from)));
            self.insert(jump, Position::End(middle));
        }
        middles
    }
}
