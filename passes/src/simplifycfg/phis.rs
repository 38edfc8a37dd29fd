//! Removes phis that have one value besides themselves, as the loss of an edge leaves them.
//!
//! Replacing a phi never makes two equal operands differ. So when a phi is looked at again, the search goes on from
//! where it stopped, and all its searches together read each operand about once.

use cranelift_entity::SecondaryMap;
use memopt_ir::{Block, Function, Inst, Value};

/// Each value before the operand at `next` is the phi itself, or the same as the one at `common`.
#[derive(Clone, Copy, Default)]
struct Search {
    common: usize,
    next: usize,
}

impl Search {
    fn find_only_value(&mut self, func: &Function, phi: Inst) -> Option<Value> {
        let (operands, itself) = (func.operands(phi), Value::from(phi));
        while let Some(&value) = operands.get(self.next) {
            if operands[self.common] == itself {
                self.common = self.next;
            } else if value != itself && value != operands[self.common] {
                return None;
            }
            self.next += 2;
        }
        operands.get(self.common).copied().filter(|&value| value != itself)
    }
}

pub(super) fn has_trivial_phi(func: &Function, block: Block) -> bool {
    func.phis(block).any(|phi| Search::default().find_only_value(func, phi).is_some())
}

/// Gives the number removed. `order` is a reverse postorder, so that a chain of phis is replaced from its start.
pub(super) fn remove_trivial_phis(func: &mut Function, order: &[Block]) -> usize {
    let mut pending: Vec<Inst> = order.iter().flat_map(|&block| func.phis(block)).collect();
    pending.reverse();
    let mut searches: SecondaryMap<Inst, Option<Search>> = SecondaryMap::new();
    let mut removed = 0;
    while let Some(phi) = pending.pop() {
        if func.is_live(phi)
            && let Some(value) = searches[phi].get_or_insert_default().find_only_value(func, phi)
        {
            pending.extend(func.users(phi).filter(|&user| searches[user].is_some()));
            func.replace_and_erase(phi, value);
            removed += 1;
        }
    }
    removed
}
