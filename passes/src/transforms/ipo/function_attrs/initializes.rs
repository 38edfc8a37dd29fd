//! The bytes of an argument that every path writes before it reads them and before it returns.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use memopt_ir::cfg::Cfg;
use memopt_ir::{Block, Function, Inst, Op};
use memopt_memssa::ByteSet;

/// An argument with more separate pieces than this is an array being filled, and is not worth the set operations.
const MAX_RANGES: usize = 32;
/// Each round carries what a loop reads one level of nesting further out.
const MAX_ROUNDS: usize = 4;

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

/// A return counts as a write of the `fresh` bytes.
pub(super) fn find(func: &Function, cfg: &Cfg, events: &mut [(Inst, Event)], fresh: Range<i64>) -> ByteSet {
    let mut written = ByteSet::of(fresh.clone());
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
    // Each round can only take bytes away, so it starts from all of them and goes on while a cycle still loses some.
    let mut at_start = SecondaryMap::<Block, ByteSet>::with_default(written.clone());
    let order = cfg.reverse_postorder();
    let is_return = |block: Block| func.op(func.terminator(block)) == Op::Ret;
    for _ in 0..MAX_ROUNDS {
        let (mut rest, mut is_settled) = (events.iter().rev().peekable(), true);
        for &block in order.iter().rev() {
            let at_most = if is_return(block) { ByteSet::of(fresh.clone()) } else { written.clone() };
            let mut bytes =
                cfg.successors(block).iter().fold(at_most, |bytes, &next| bytes.intersection(&at_start[next]));
            while let Some((_, event)) = rest.next_if(|event| func.block_of(event.0) == block) {
                match event {
                    Event::Overwrites(range) => bytes.add(&written, range.clone()),
                    Event::Needs(needed) => needed.ranges().for_each(|range| bytes.remove(range)),
                }
            }
            let heads_cycle = cfg.predecessors(block).last().is_some_and(|&from| cfg.rank(from) >= cfg.rank(block));
            is_settled &= !heads_cycle || bytes == at_start[block];
            at_start[block] = bytes;
        }
        let found = &at_start[func.entry()];
        if is_settled || found.is_empty() {
            return if order.iter().any(|&block| is_return(block)) { found.clone() } else { ByteSet::default() };
        }
    }
    ByteSet::default()
}
