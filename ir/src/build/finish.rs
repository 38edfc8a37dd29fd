//! The end of building: the last checks, and the removal of what cannot run or is not needed.
//!
//! Only the builder's own blocks and phis are visited, so a fragment costs nothing for the function around it.

use rustc_hash::FxHashSet;

use super::{BuildError, Builder, Misuse, Spans};
use crate::ssa::remove_redundant_phis;
use crate::{Block, Function, Inst, Value};

impl Builder<'_> {
    /// Gives the spans, and what stands for `result`, a value that is needed though nothing uses it yet.
    pub(super) fn finish(mut self, result: Option<Value>) -> Result<(Spans, Option<Value>), BuildError> {
        let result = result.map(|value| self.operand(value));
        let reached = self.find_reached();
        self.span = None;
        self.check_blocks(&reached);
        if let Some(error) = self.error {
            return Err(error);
        }
        let mut phis = self.ssa.phis().to_vec();
        let tail = self.current.filter(|block| reached.contains(block));
        self.remove_unreached(&reached, &phis);
        if let Some(anchor) = self.anchor.filter(|_| tail != Some(self.root)) {
            let tail = tail.unwrap_or_else(|| {
                let block = self.func.create_block();
                self.func.place_block_after(block, Some(self.root));
                block
            });
            self.func.move_rest_of_block(anchor, tail);
        }
        phis.extend(self.ssa.resolve_deferred(self.ctx, self.func));
        remove_redundant_phis(self.func, &phis);
        let result = result.map(|value| match self.func.resolve(value).as_inst() {
            Some(inst) if !self.func.is_live(inst) => self.ctx.poison(self.func.inst_type(inst)).into(),
            _ => self.func.resolve(value),
        });
        remove_unused_phis(self.func, &phis, result);
        Ok((self.spans, result))
    }

    fn find_reached(&self) -> FxHashSet<Block> {
        let mut reached = FxHashSet::from_iter([self.root]);
        let mut pending = vec![self.root];
        while let Some(block) = pending.pop() {
            if self.state(block).is_some_and(|state| state.is_terminated) {
                // Until the root is split, a fragment's first terminator stands before the anchor.
                let anchor = self.anchor.filter(|_| block == self.root);
                let last = anchor.map_or(self.func.last_inst(block), |anchor| self.func.previous_inst(anchor));
                let operands = last.map_or(&[][..], |last| self.func.operands(last));
                pending.extend(operands.iter().filter_map(|value| value.as_block()).filter(|&to| reached.insert(to)));
            }
        }
        reached
    }

    fn check_blocks(&mut self, reached: &FxHashSet<Block>) {
        if !self.nesting.is_empty() {
            self.refuse(Misuse::Unbalanced, "a 'begin_if' or a 'begin_loop' was never ended".into());
        }
        for block in std::iter::once(self.root).chain(self.own_blocks()) {
            let state = self.state(block).expect("the block is the builder's");
            let is_fragment_end = self.anchor.is_some() && self.current == Some(block);
            if !state.is_terminated && !is_fragment_end && reached.contains(&block) {
                self.refuse(Misuse::UnterminatedBlock, format!("block {} has no terminator", self.label(block)));
            } else if !state.is_sealed && (self.func.is_placed(block) || self.func.is_used(block)) {
                self.refuse(Misuse::UnsealedBlock, format!("block {} was never sealed", self.label(block)));
            }
        }
    }

    fn remove_unreached(&mut self, reached: &FxHashSet<Block>, phis: &[Inst]) {
        for block in self.own_blocks() {
            if !reached.contains(&block) {
                while let Some(inst) = self.func.last_inst(block) {
                    self.func.erase(inst);
                }
                if self.func.is_placed(block) {
                    self.func.unplace_block(block);
                }
            }
        }
        for &phi in phis {
            if self.func.is_live(phi) {
                self.func.retain_incoming(phi, |_, source| reached.contains(&source));
            }
        }
    }
}

/// Erases those of `phis` that only others of them use, and passes each name on to the unnamed phis behind it.
fn remove_unused_phis(func: &mut Function, phis: &[Inst], result: Option<Value>) {
    let mut unused: FxHashSet<Inst> = phis.iter().copied().filter(|&phi| func.is_live(phi)).collect();
    let is_needed = |&phi: &Inst| {
        func.is_live(phi) && (result == Some(phi.into()) || func.users(phi).any(|user| !unused.contains(&user)))
    };
    let mut pending: Vec<Inst> = phis.iter().copied().filter(is_needed).collect();
    pending.iter().for_each(|phi| _ = unused.remove(phi));
    while let Some(phi) = pending.pop() {
        for position in 0..func.operands(phi).len() {
            if let Some(source) = func.operand(phi, position).as_inst().filter(|source| unused.remove(source)) {
                if func.name(source).is_empty() {
                    func.derive_name(source, phi, "");
                }
                pending.push(source);
            }
        }
    }
    phis.iter().filter(|phi| unused.contains(phi)).for_each(|&phi| func.erase(phi));
}
