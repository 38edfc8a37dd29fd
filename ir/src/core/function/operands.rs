//! Operands, and the use list of each instruction, argument and block.
//!
//! Invariant: a slot is on its value's list exactly if the value is local to the function, the slot's instruction is
//! not erased, and the slot is not the block of a phi's incoming pair. So the uses of a block are its incoming edges.

use std::iter::successors;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use super::Function;
use crate::support::interner::entity;
use crate::{Block, Inst, Op, Value, ValueKind};

entity!(
    /// One operand slot of one instruction. It is valid until that instruction gains or loses operands.
    Use,
    "use"
);

#[derive(Clone, Copy)]
pub(super) struct UseLink {
    user: Inst,
    /// The slot itself while it is on no list.
    previous: PackedOption<Use>,
    next: PackedOption<Use>,
}

impl Function {
    /// The operands of `inst`, in the order that [`Op`] documents.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        let data = &self.insts[inst];
        &self.operands[data.first_operand as usize..][..data.operand_count as usize]
    }

    /// One operand of `inst`.
    #[inline]
    pub fn operand(&self, inst: Inst, position: usize) -> Value {
        debug_assert!(position < self.insts[inst].operand_count as usize);
        self.operands[self.insts[inst].first_operand as usize + position]
    }

    /// The slots of the operands of `inst`.
    pub fn slots(&self, inst: Inst) -> impl Iterator<Item = Use> + use<> {
        let first = self.insts[inst].first_operand as usize;
        (first..first + self.operands(inst).len()).map(Use::new)
    }

    /// Replaces one operand of `inst`.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, position: usize, value: Value) {
        assert!(position < self.insts[inst].operand_count as usize, "the instruction has that operand");
        self.set_use(Use::new(self.insts[inst].first_operand as usize + position), value);
    }

    /// Makes a slot hold `value`.
    pub fn set_use(&mut self, slot: Use, value: Value) {
        if value.as_block().is_some() && !matches!(self.op(self.user(slot)), Op::Phi) {
            self.cfg_version += 1;
        }
        self.unlink(slot);
        self.operands[slot.index()] = value;
        self.links[slot.index()] = self.join_list(slot, self.user(slot), value);
    }

    /// Adds an operand after the others, in amortized constant time.
    pub fn push_operand(&mut self, inst: Inst, value: Value) {
        let (first, count) = (self.insts[inst].first_operand as usize, self.insts[inst].operand_count as usize);
        if first + count == self.operands.len() {
            self.append_slot(inst, Value::PENDING);
        } else if self.links[first + count].user != inst {
            // No spare slot follows: move to the end of the pool, with as much room again.
            self.unlink_operands(inst);
            self.insts[inst].first_operand = self.operands.len() as u32;
            for position in 0..2 * count + 2 {
                self.append_slot(inst, if position < count { self.operands[first + position] } else { Value::PENDING });
            }
        }
        self.insts[inst].operand_count += 1;
        self.set_operand(inst, count, value);
    }

    /// Drops all but the first `count` operands of `inst`.
    pub(crate) fn truncate_operands(&mut self, inst: Inst, count: usize) {
        let first = self.insts[inst].first_operand as usize;
        for position in count..self.operands(inst).len() {
            self.unlink(Use::new(first + position));
        }
        let data = &mut self.insts[inst];
        data.operand_count = data.operand_count.min(count as u32);
        self.cfg_version += u32::from(data.op.is_terminator());
    }

    /// The slots that hold `value`, the latest first. Constants have none.
    #[inline]
    pub fn uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + '_ {
        successors(self.first_use(value.into()), |slot| self.links[slot.index()].next.expand())
    }

    /// The instructions that use `value`, once for each use.
    #[inline]
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = Inst> + '_ {
        self.uses(value).map(|slot| self.user(slot))
    }

    /// Whether anything uses `value`.
    #[inline]
    pub fn is_used(&self, value: impl Into<Value>) -> bool {
        self.first_use(value.into()).is_some()
    }

    /// The instruction that uses `value`, if there is exactly one use.
    pub fn single_user(&self, value: impl Into<Value>) -> Option<Inst> {
        let mut users = self.users(value);
        users.next().filter(|_| users.next().is_none())
    }

    /// The instruction that a slot belongs to.
    #[inline]
    pub fn user(&self, slot: Use) -> Inst {
        self.links[slot.index()].user
    }

    /// A slot's position among its instruction's operands.
    #[inline]
    pub fn use_position(&self, slot: Use) -> usize {
        slot.index() - self.insts[self.user(slot)].first_operand as usize
    }

    /// The block where a slot's value is needed: for a phi, the predecessor that it comes from.
    pub fn use_block(&self, slot: Use) -> Block {
        match self.op(self.user(slot)) {
            Op::Phi => self.operands[slot.index() + 1].as_block().expect("a phi's value is followed by its block"),
            _ => self.block_of(self.user(slot)),
        }
    }

    /// Makes every use of `old` a use of `new`. Debug records follow once `old` is erased.
    pub fn replace_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (old.into(), new.into());
        assert_ne!(old, new, "a value is not replaced by itself");
        while let Some(slot) = self.first_use(old) {
            self.set_use(slot, new);
        }
        if let Some(inst) = old.as_inst() {
            self.details[inst].replacement = new.into();
        }
    }

    /// Puts `new` in the place of `inst`, and erases `inst`.
    pub fn replace_and_erase(&mut self, inst: Inst, new: impl Into<Value>) {
        self.erase(inst);
        self.replace_uses(inst, new);
    }

    /// The value that has taken over the uses of `inst`, which need not be erased yet.
    #[inline]
    pub fn replacement(&self, inst: Inst) -> Option<Value> {
        self.details[inst].replacement.expand()
    }

    /// What stands for `value` now: itself, or for an erased instruction whatever replaced it. If that too was erased
    /// and nothing replaced it, the result is an erased instruction.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(inst) = value.as_inst()
            && !self.is_live(inst)
            && let Some(replacement) = self.details[inst].replacement.expand()
        {
            value = replacement;
        }
        value
    }

    #[inline(always)]
    pub(super) fn append_slot(&mut self, user: Inst, value: Value) {
        let slot = Use::new(self.operands.len());
        self.operands.push(value);
        let link = self.join_list(slot, user, value);
        self.links.push(link);
    }

    /// Keeps only the slots of the instructions that are in a block, with their users and values renamed. Returns the new
    /// place of each old slot, for the heads of the use lists.
    pub(super) fn compact_operands(
        &mut self,
        rename_user: impl Fn(Inst) -> Inst,
        rename: impl Fn(Value) -> Value,
    ) -> Vec<PackedOption<Use>> {
        // An instruction that was made and never placed is still on the lists of its operands.
        for unplaced in self.insts.keys() {
            if !self.is_live(unplaced) {
                self.unlink_operands(unplaced);
            }
        }
        let (mut places, mut order) = (vec![PackedOption::default(); self.operands.len()], Vec::new());
        for data in self.insts.values_mut().filter(|data| data.block.is_some()) {
            let first = std::mem::replace(&mut data.first_operand, order.len() as u32);
            for slot in first..first + data.operand_count {
                places[slot as usize] = Use::new(order.len()).into();
                order.push(slot);
            }
        }
        let moved = |slot: PackedOption<Use>| slot.expand().map_or(slot, |slot| places[slot.index()]);
        let room = order.len() + order.len() / 8;
        let (mut operands, mut links) = (Vec::with_capacity(room), Vec::with_capacity(room));
        for slot in order {
            let UseLink { user, previous, next } = self.links[slot as usize];
            operands.push(rename(self.operands[slot as usize]));
            links.push(UseLink { user: rename_user(user), previous: moved(previous), next: moved(next) });
        }
        (self.operands, self.links) = (operands, links);
        places
    }

    pub(super) fn unlink_operands(&mut self, inst: Inst) {
        let first = self.insts[inst].first_operand as usize;
        for index in first..first + self.operands(inst).len() {
            self.unlink(Use::new(index));
        }
    }

    #[inline]
    fn first_use(&self, value: Value) -> Option<Use> {
        match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst].first_use.expand(),
            ValueKind::Arg(arg) => self.args[arg].first_use.expand(),
            ValueKind::Block(block) => self.blocks[block].first_use.expand(),
            ValueKind::Const(_) => None,
        }
    }

    #[inline]
    fn list_head(&mut self, value: Value) -> Option<&mut PackedOption<Use>> {
        match value.kind() {
            ValueKind::Inst(inst) => Some(&mut self.insts[inst].first_use),
            ValueKind::Arg(arg) => Some(&mut self.args[arg].first_use),
            ValueKind::Block(block) => Some(&mut self.blocks[block].first_use),
            ValueKind::Const(_) => None,
        }
    }

    /// Puts `slot` at the head of the list of `value`, if it belongs on one, and gives the slot's own link.
    #[inline(always)]
    fn join_list(&mut self, slot: Use, user: Inst, value: Value) -> UseLink {
        let is_incoming_block = value.as_block().is_some() && matches!(self.op(user), Op::Phi);
        let Some(head) = self.list_head(value).filter(|_| !is_incoming_block) else {
            return UseLink { user, previous: slot.into(), next: None.into() };
        };
        let next = std::mem::replace(head, slot.into());
        if let Some(next) = next.expand() {
            self.links[next.index()].previous = slot.into();
        }
        UseLink { user, previous: None.into(), next }
    }

    #[inline]
    fn unlink(&mut self, slot: Use) {
        let link = &mut self.links[slot.index()];
        let (previous, next) = (std::mem::replace(&mut link.previous, slot.into()), link.next);
        match previous.expand() {
            Some(previous) if previous == slot => return,
            Some(previous) => self.links[previous.index()].next = next,
            None => *self.list_head(self.operands[slot.index()]).expect("a linked value has a list") = next,
        }
        if let Some(next) = next.expand() {
            self.links[next.index()].previous = previous;
        }
    }
}
