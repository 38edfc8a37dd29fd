//! Gives up the room of erased instructions and blocks. This is the one edit that changes indices.
//!
//! A front end's output loses most of its instructions to the first passes, and inlining leaves as many gaps. Every later
//! scan would step over them, and every side table would have room for them.

use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use cranelift_entity::{EntityRef, PrimaryMap};

use super::{BlockData, Function, InstData, InstDetails};
use crate::{Block, Inst, Value, ValueKind};

/// The new index of each entity that stays.
struct Renaming<E: ReservedValue>(Vec<PackedOption<E>>);

impl<E: EntityRef + ReservedValue> Renaming<E> {
    /// Numbers those that stay in their old order. Also gives their count.
    fn new(stays: impl Iterator<Item = bool>) -> (Self, usize) {
        let mut count = 0;
        let mut number = |stays: bool| {
            count += usize::from(stays);
            stays.then(|| E::new(count - 1)).into()
        };
        (Self(stays.map(&mut number).collect()), count)
    }

    #[inline]
    fn link(&self, old: PackedOption<E>) -> PackedOption<E> {
        old.expand().map_or(old, |old| self.0[old.index()])
    }

    #[inline]
    fn of(&self, old: E) -> E {
        self.0[old.index()].expect("only what is in the function is named")
    }
}

impl Function {
    /// Renumbers the instructions and blocks without gaps, if a fifth of the instructions have been erased. The body has to
    /// be valid, with its debug records settled, and nothing outside it may keep an index.
    ///
    /// Indices and use lists keep their order, so that passes decide as they would have.
    #[doc(hidden)]
    pub fn compact(&mut self) {
        let (insts, inst_count) = Renaming::<Inst>::new(self.insts.values().map(|data| data.block.is_some()));
        if inst_count * 5 > self.insts.len() * 4 {
            return;
        }
        let block_stays = |data: &BlockData| data.is_placed || data.address_label.is_some();
        let (blocks, _) = Renaming::<Block>::new(self.blocks.values().map(block_stays));
        let rename = |value: Value| match value.kind() {
            ValueKind::Inst(inst) => insts.of(inst).into(),
            ValueKind::Block(block) => blocks.of(block).into(),
            _ => value,
        };
        let slots = Renaming(self.compact_operands(|user| insts.of(user), rename));
        let room = inst_count + inst_count / 8;
        let (mut kept, mut kept_details) = (PrimaryMap::with_capacity(room), PrimaryMap::with_capacity(room));
        for inst in self.live_insts() {
            let (data, details) = (self.insts[inst], self.details[inst]);
            kept.push(InstData {
                first_use: slots.link(data.first_use),
                block: blocks.link(data.block),
                next: insts.link(data.next),
                ..data
            });
            kept_details.push(InstDetails {
                replacement: None.into(),
                previous: insts.link(details.previous),
                ..details
            });
        }
        (self.insts, self.details) = (kept, kept_details);
        self.blocks = (self.blocks.values().filter(|data| block_stays(data)))
            .map(|data| BlockData {
                first: insts.link(data.first),
                last: insts.link(data.last),
                previous: blocks.link(data.previous),
                next: blocks.link(data.next),
                first_use: slots.link(data.first_use),
                ..*data
            })
            .collect();
        self.args.values_mut().for_each(|data| data.first_use = slots.link(data.first_use));
        (self.first_block, self.last_block) = (blocks.link(self.first_block), blocks.link(self.last_block));
        self.records =
            std::mem::take(&mut self.records).into_iter().map(|(inst, list)| (insts.of(inst), list)).collect();
        self.records.values_mut().flatten().for_each(|record| record.map_values(rename));
        self.cfg_version += 1;
    }
}
