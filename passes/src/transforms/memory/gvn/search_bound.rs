//! Whether a search for a load's value can succeed, and how far back it has to go.
//!
//! Most loads read an address that nothing before them touches, and must not cost a search of blocks.

use memopt_ir::{Inst, Load, Op, Value};
use memopt_memssa::{AddressKey, BaseKind, Clobber, Location, State, View};
use rustc_hash::FxHashMap;

use crate::analysis::redundancy::Lookup;

#[derive(Default)]
pub(super) struct SearchBound {
    /// The first position at which each base is written by something that could hold a load at another offset.
    wide_writes: FxHashMap<Value, u32>,
    /// Each address at which a word or less is stored, with the narrowest size.
    narrow_writes: FxHashMap<AddressKey, u64>,
}

impl SearchBound {
    pub(super) fn note_write(&mut self, view: &View, write: Inst, location: &Location) {
        if location.size.bytes().is_some_and(|bytes| bytes > 8) {
            let position = view.position(view.func.block_of(write));
            self.wide_writes
                .entry(location.address.base)
                .and_modify(|first| *first = position.min(*first))
                .or_insert(position);
        } else if let Some(bytes) = location.size.bytes() {
            self.narrow_writes
                .entry(location.address.key())
                .and_modify(|least| *least = bytes.min(*least))
                .or_insert(bytes);
        }
    }

    /// Whether a store so far has written the start, the middle or the end of `location`, and not all of it.
    pub(super) fn has_narrower_write(&self, location: &Location) -> bool {
        let Some(bytes @ 2..=16) = location.size.bytes() else { return false };
        let size_at = |offset: u64| self.narrow_writes.get(&location.address.plus(offset as i64).key());
        [0, bytes / 2, bytes - 1].into_iter().any(|offset| size_at(offset).is_some_and(|&size| size < bytes))
    }

    /// The position before which no block can have the value of `load`; `None` if a search cannot succeed.
    pub(super) fn find_lower_bound(
        &self,
        view: &View,
        load: Load,
        location: &Location,
        clobber: Clobber,
        earlier: Lookup,
    ) -> Option<u32> {
        let (func, loops, address) = (view.func, view.flow.loops(), location.address);
        let block = func.block_of(load.inst);
        // Nothing before a dominating clobber matters, and after it only loads can help.
        let (top, may_be_written) = match clobber {
            Clobber::Def(def) | Clobber::OutOfBudget(State::Def(def)) if func.block_of(def) == block => return None,
            Clobber::Def(def) => (view.position(func.block_of(def)), false),
            Clobber::None => (0, false),
            Clobber::Phi(_) | Clobber::OutOfBudget(_) => (0, true),
        };
        if view.depends_on(address, |inst| func.block_of(inst) == block && !matches!(func.op(inst), Op::Phi)) {
            return None;
        }
        let is_translated = view
            .depends_on(address, |inst| matches!(func.op(inst), Op::Phi) && view.position(func.block_of(inst)) > top);
        if is_translated || may_be_written && matches!(address.kind, BaseKind::Stack | BaseKind::Fresh) {
            return Some(top);
        }

        let seen = earlier.first_position.filter(|_| may_be_written || earlier.has_others);
        let wide = self.wide_writes.get(&address.base).copied().filter(|_| may_be_written);
        // In a cycle that keeps the address, the load itself or a later access may bring the value round.
        let cycle = loops.innermost(block).map(|inner| loops.span(inner)).or(loops.irreducible_region(block));
        let carried = cycle.filter(|cycle| {
            cycle.start > top && !view.depends_on(address, |inst| cycle.contains(&view.position(func.block_of(inst))))
        });
        let first = seen.into_iter().chain(wide).chain(carried.map(|cycle| cycle.start)).min()?;
        // A cycle can bring a value back to an earlier position.
        let first_block = loops.order()[first as usize];
        let outermost = loops.innermost(first_block).map(|inner| loops.span(loops.outermost(inner)));
        let first = outermost
            .into_iter()
            .chain(loops.irreducible_region(first_block))
            .fold(first, |first, cycle| first.min(cycle.start));
        Some(first.max(top))
    }
}
