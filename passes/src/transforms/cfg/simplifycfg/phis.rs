//! Removes phis that have one value besides themselves, as the loss of an edge leaves them.
//!
//! ```llvm
//! ; before                                            ; after
//! %same = phi i32 [ %x, %entry ], [ %same, %loop ]    ret i32 %x
//! ret i32 %same
//! ```
//!
//! Such a phi joins its value's class, and uses are rewritten once, at the end. Joining never makes two equal operands
//! differ, so a phi's search goes on from where it stopped. It can get further only when two of three classes join: its
//! own and those of the two operands that differ. It waits on all three, so a join need wake only the shorter list.
//!
//! Cost: linear in the operands, times a logarithm at worst.

use memopt_ir::{Block, Function, Inst, UnionFind, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::utils::tables::filled;

/// Each value before the operand at `next` is the phi itself, or the same as the one at `common`.
#[derive(Clone, Copy, Default, PartialEq)]
struct Search {
    common: usize,
    next: usize,
}

impl Search {
    fn find_only_value(&mut self, func: &Function, phi: Inst, classes: &mut Classes) -> Option<Value> {
        let (operands, itself) = (func.operands(phi), Value::from(phi));
        let mut common = classes.find(*operands.get(self.common)?);
        while let Some(&operand) = operands.get(self.next) {
            let value = classes.find(operand);
            if common == itself {
                (self.common, common) = (self.next, value);
            } else if value != itself && value != common {
                return None;
            }
            self.next += 2;
        }
        (common != itself).then_some(common)
    }
}

/// The value that each removed phi stands for.
#[derive(Default)]
struct Classes {
    phis: UnionFind<Inst>,
    /// For a root that has been removed too: its value, which is no instruction.
    leaves: FxHashMap<Inst, Value>,
}

impl Classes {
    fn find(&mut self, value: Value) -> Value {
        let Some(root) = value.as_inst().map(|inst| self.phis.find(inst)) else { return value };
        self.leaves.get(&root).copied().unwrap_or(root.into())
    }

    fn remove(&mut self, phi: Inst, value: Value) {
        match value.as_inst() {
            Some(kept) => self.phis.join(kept, phi),
            None => _ = self.leaves.insert(phi, value),
        }
    }
}

pub(super) fn has_trivial_phi(func: &Function, block: Block) -> bool {
    func.phis(block).any(|phi| {
        let mut others = func.operands(phi).iter().step_by(2).filter(|&&value| value != phi.into());
        others.next().is_some_and(|first| others.all(|other| other == first))
    })
}

/// Gives the number removed.
pub(super) fn remove_trivial_phis(func: &mut Function, blocks: &[Block]) -> usize {
    if !blocks.iter().any(|&block| has_trivial_phi(func, block)) {
        return 0;
    }
    let mut pending: Vec<Inst> = blocks.iter().flat_map(|&block| func.phis(block)).collect();
    pending.reverse();
    let mut searches = filled::<Inst, Search>(func.inst_capacity());
    let mut waiting: FxHashMap<Value, SmallVec<[Inst; 2]>> = FxHashMap::default();
    let (mut classes, mut removed) = (Classes::default(), Vec::new());
    while let Some(phi) = pending.pop() {
        if classes.find(phi.into()) != phi.into() {
            continue;
        }
        let before = searches[phi];
        if let Some(value) = searches[phi].find_only_value(func, phi, &mut classes) {
            classes.remove(phi, value);
            removed.push(phi);
            let (mut shorter, longer) =
                (waiting.remove(&phi.into()).unwrap_or_default(), waiting.entry(value).or_default());
            if shorter.len() > longer.len() {
                std::mem::swap(&mut shorter, longer);
            }
            pending.extend(&shorter);
            longer.extend(shorter);
        } else if searches[phi] != before
            && let Some(&differing) = func.operands(phi).get(searches[phi].next)
        {
            for value in [phi.into(), func.operand(phi, searches[phi].common), differing] {
                waiting.entry(classes.find(value)).or_default().push(phi);
            }
        }
    }
    removed.iter().for_each(|&phi| func.replace_and_erase(phi, classes.find(phi.into())));
    removed.len()
}
