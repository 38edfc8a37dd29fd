//! `gvn<spare-registers>`: leaves the loads whose value would cost more to keep than to load again.
//!
//! A value that a phi carries holds a register on every path to the load. Where none is free it is spilled, which is a
//! store and a load in place of one load.

use memopt_ir::{Block, Inst};

use smallvec::SmallVec;

use super::non_local::{Content, Search};
use super::pre::Insertion;
use crate::utils::weights::is_rare_edge;

/// A value that is carried through more blocks is taken to meet a call.
const MAX_BLOCKS: usize = 32;

/// Whether the loads that PRE plans are likely to cost less than the one that they replace.
pub(super) fn pays(search: &Search, insertions: &[Insertion]) -> bool {
    // By the weights, the new loads and their registers are off the hot path.
    let view = &search.view;
    if !insertions.is_empty() && insertions.iter().all(|it| is_rare_edge(view.ctx, view.func, it.from, it.to)) {
        return !crosses_call(search, insertions);
    }
    // Far from the old load, a new one keeps its result alive for long, and a new address its operands too.
    let is_far = |insertion: &Insertion| insertion.to != search.root();
    let is_translated = |insertion: &Insertion| insertion.address.key() != search.location.address.key();
    let adds_jump = insertions.iter().any(|insertion| insertion.is_critical);
    !(insertions.iter().any(|insertion| is_far(insertion) && (insertion.is_critical || is_translated(insertion)))
        || adds_jump && crosses_call(search, insertions)
        || !insertions.is_empty() && is_updated_in_place(search))
}

/// Whether the load only feeds one operation whose result is stored back. x86 does all three in one instruction.
fn is_updated_in_place(search: &Search) -> bool {
    let (view, func) = (&search.view, search.view.func);
    let update = func.single_user(search.load.inst).filter(|&update| func.op(update).is_arithmetic());
    let written = update.and_then(|update| view.written_location(func.single_user(update)?));
    written.is_some_and(|written| written.address.key() == search.location.address.key())
}

/// Whether a call lies between some source of the value and the load.
fn crosses_call(search: &Search, insertions: &[Insertion]) -> bool {
    let view = &search.view;
    let is_call = |access: Inst| view.func.is_real_call(view.ctx, access);
    let mut blocks: SmallVec<[Block; 8]> = smallvec::smallvec![search.root()];
    for next in 0..MAX_BLOCKS {
        let Some(&to) = blocks.get(next) else { return false };
        for from in
            search.predecessors(to).filter(|&from| !insertions.iter().any(|new| (new.from, new.to) == (from, to)))
        {
            let Some(node) = search.paths.nodes.get(from).filter(|_| !blocks.contains(&from)) else { continue };
            let has_value =
                |access| view.location(access).is_some_and(|own| own.address.key() == node.location.address.key());
            let backwards =
                std::iter::successors(view.ssa().last_access(from), |&access| view.ssa().previous_access(access));
            // A spill around a rare call costs little.
            let has_call = backwards.take(MAX_BLOCKS).take_while(|&access| !has_value(access)).any(is_call);
            if has_call && !is_rare_edge(view.ctx, view.func, from, to) {
                return true;
            }
            blocks.extend(matches!(node.content, Content::Transparent).then_some(from));
        }
    }
    true
}
