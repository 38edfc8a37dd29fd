//! Whether a slot is within its lifetime. Outside it the slot may be read but not written: its bytes may be another's.

use memopt_ir::{Block, Inst, Intrinsic, Value};
use memopt_memssa::View;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::utils::budget::Budget;

/// For each object that has been asked about, the last of its lifetime markers in each block.
#[derive(Default)]
pub(super) struct Lifetimes(FxHashMap<Value, FxHashMap<Block, Inst>>);

impl Lifetimes {
    /// Whether `object` has no markers, or the last on every path to the end of `block` is a start.
    pub(super) fn is_alive_after(&mut self, view: &View, object: Value, block: Block) -> bool {
        let markers = self.0.entry(object).or_insert_with(|| find_last_markers(view, object));
        if markers.is_empty() {
            return true;
        }
        let (mut pending, mut seen, mut budget) = (vec![block], FxHashSet::default(), Budget::new(view));
        while let Some(block) = pending.pop() {
            match markers.get(&block) {
                _ if budget.block(view).is_err() => return false,
                Some(&last) if view.func.intrinsic(view.ctx, last) == Some(Intrinsic::LifetimeStart) => {}
                None if block != view.func.entry() => {
                    pending.extend(view.flow.cfg.predecessors(block).iter().filter(|&&from| seen.insert(from)));
                }
                _ => return false,
            }
        }
        true
    }
}

fn find_last_markers(view: &View, object: Value) -> FxHashMap<Block, Inst> {
    let (func, mut markers) = (view.func, FxHashMap::default());
    for user in func.users(object) {
        if func.is_lifetime_marker(view.ctx, user) {
            let last = markers.entry(func.block_of(user)).or_insert(user);
            if func.comes_before(*last, user) {
                *last = user;
            }
        }
    }
    markers
}
