//! The bytes of an argument that every path writes before it reads them and before it returns.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use memopt_ir::cfg::Cfg;
use memopt_ir::{Block, Function, Inst, Op};
use memopt_memssa::ByteSet;

/// An argument with more separate pieces than this is an array being filled, and is not worth the set operations.
const MAX_RANGES: usize = 32;

/// What an instruction does to the argument's bytes.
pub(super) enum Event {
    /// It is certain to write them, and neither atomically nor as volatile.
    Overwrites(Range<i64>),
    /// It may read them, or write them in another manner.
    Needs(ByteSet),
}

impl Event {
    pub(super) fn needing(range: Option<Range<i64>>) -> Self {
        Self::Needs(ByteSet::of(range.unwrap_or(i64::MIN..i64::MAX)))
    }

    pub(super) fn spare(&mut self, range: Range<i64>) {
        if let Self::Needs(bytes) = self {
            bytes.remove(range);
        }
    }
}

pub(super) fn find(func: &Function, cfg: &Cfg, events: &mut Vec<(Inst, Event)>) -> ByteSet {
    let mut written = ByteSet::default();
    for (_, event) in events.iter() {
        match event {
            Event::Overwrites(range) if written.ranges().len() < MAX_RANGES => written.insert(range.clone()),
            _ => {}
        }
    }
    if written.is_empty() {
        return written;
    }
    // Backwards, so that within one instruction the writes come off the list before the reads.
    events.sort_by_key(|(inst, event)| {
        (cfg.rank(func.block_of(*inst)), func.order_in_block(*inst), matches!(event, Event::Overwrites(_)))
    });
    // A block that closes a cycle finds its successor's set still empty, which errs on the safe side.
    let mut at_start = SecondaryMap::<Block, ByteSet>::new();
    let mut returns = false;
    for &block in cfg.reverse_postorder().iter().rev() {
        let is_return = func.op(func.terminator(block)) == Op::Ret;
        let at_most = if is_return { ByteSet::default() } else { written.clone() };
        let mut bytes = cfg.successors(block).iter().fold(at_most, |bytes, &next| bytes.intersection(&at_start[next]));
        while let Some((_, event)) = events.pop_if(|event| func.block_of(event.0) == block) {
            match event {
                Event::Overwrites(range) => bytes.add(&written, range),
                Event::Needs(needed) => needed.ranges().for_each(|range| bytes.remove(range)),
            }
        }
        at_start[block] = bytes;
        returns |= is_return;
    }
    if returns { std::mem::take(&mut at_start[func.entry()]) } else { ByteSet::default() }
}
