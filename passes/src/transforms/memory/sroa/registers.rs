//! Slots and pieces of slots on their way to being SSA values.
//!
//! Their reads and writes are first only listed. Then all are promoted, and the instructions behind them erased.

use std::collections::VecDeque;
use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use memopt_ir::ssa::{Event, Promoter};
use memopt_ir::{Const, Context, Function, Inst, Intrinsic, Op, Type, fold};
use rustc_hash::FxHashSet;

use super::Worklist;
use super::debug::Variables;
use crate::Unit;
use crate::utils::dead_code::erase_dead;

/// A variable that is about to be promoted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Register(u32);
entity_impl!(Register, "register");

/// The part of a slot that a register stands for.
#[derive(Clone)]
pub(super) struct Part {
    /// Its number among the pieces, which goes into names.
    pub(super) number: usize,
    pub(super) bytes: Range<u64>,
}

struct RegisterData {
    ty: Type,
    alloca: Inst,
    /// `None` for the whole slot.
    part: Option<Part>,
    /// The earliest instruction, in the input's order, that writes a value to it.
    first_write: Option<Inst>,
}

#[derive(Default)]
pub(super) struct Registers {
    pub(super) variables: Variables,
    promoter: Promoter,
    registers: PrimaryMap<Register, RegisterData>,
    events: Vec<(Register, Event)>,
    /// To be erased once the registers are promoted. The reads need not be listed.
    pub(super) to_erase: Vec<Inst>,
    /// New instructions, which may fold once their operands are known.
    pub(super) created: Vec<Inst>,
    /// Instructions that have lost a use.
    maybe_dead: Vec<Inst>,
    phis: Vec<Inst>,
    has_changed: bool,
}

impl Registers {
    pub(super) fn new(ctx: &Context, func: &Function) -> Self {
        Self { variables: Variables::new(ctx, func), ..Self::default() }
    }

    pub(super) fn declare(&mut self, ty: Type, alloca: Inst, part: Option<Part>) -> Register {
        self.registers.push(RegisterData { ty, alloca, part, first_write: None })
    }

    pub(super) fn read(&mut self, register: Register, read: Inst) {
        self.events.push((register, Event::Read(read)));
    }

    pub(super) fn write(&mut self, register: Register, at: Inst, value: memopt_ir::Value) {
        self.events.push((register, Event::Write { at, value }));
        if !value.is_const() {
            let first = &mut self.registers[register].first_write;
            *first = Some(first.map_or(at, |first| first.min(at)));
        }
    }

    /// Lists `alloca` if it is only loaded and stored, as one type that `accepts`. Otherwise gives a use that differs.
    ///
    /// An atomic access counts as plain, since no other thread can know the address.
    pub(super) fn add_whole_slot(
        &mut self,
        ctx: &Context,
        func: &Function,
        alloca: Inst,
        accepts: impl Fn(Type) -> bool,
        worklist: &mut Worklist,
    ) -> Result<(), Inst> {
        let mut common = None;
        for user in func.users(alloca) {
            let ty = match func.op(user) {
                Op::Load(access) if !access.volatile => func.inst_type(user),
                Op::Store(access) if !access.volatile && func.operand(user, 0) != alloca.into() => {
                    func.type_of(ctx, func.operand(user, 0))
                }
                _ if func.is_lifetime_marker(ctx, user) => continue,
                _ => return Err(user),
            };
            if common.map_or_else(|| !accepts(ty), |common| common != ty) {
                return Err(user);
            }
            common = Some(ty);
        }

        let ty = common.unwrap_or(Type::I8);
        let register = self.declare(ty, alloca, None);
        for user in func.users(alloca) {
            match func.op(user) {
                Op::Load(_) => {
                    self.read(register, user);
                    continue;
                }
                Op::Store(_) => {
                    self.write(register, user, func.operand(user, 0));
                    worklist.wake(ctx, func, func.operand(user, 0));
                }
                _ => self.mark_lifetime(ctx, func, register, user),
            }
            self.to_erase.push(user);
        }
        self.to_erase.push(alloca);
        Ok(())
    }

    /// A slot is uninitialized when its lifetime starts, so no value needs to be carried around a loop to there.
    pub(super) fn mark_lifetime(&mut self, ctx: &Context, func: &Function, register: Register, marker: Inst) {
        if func.intrinsic(ctx, marker) == Some(Intrinsic::LifetimeStart) {
            self.write(register, marker, ctx.undef(self.registers[register].ty).into());
        }
    }

    /// Promotes all that is listed.
    pub(super) fn promote(&mut self, unit: &mut Unit) {
        if self.to_erase.is_empty() {
            return;
        }
        let (ctx, flow) = (unit.ctx, unit.flow());
        let (func, _) = unit.edit_freely();
        // The sort is stable, since two writes at one instruction count in the order that they were listed.
        self.events.sort_by_key(|&(register, _)| register);
        let mut groups: Vec<_> = self.events.chunk_by(|a, b| a.0 == b.0).collect();
        // Along a chain of copies, taking the source first moves each use once and not once for each link.
        groups.sort_by_key(|group| self.registers[group[0].0].first_write);
        let mut events = Vec::new();
        for group in groups {
            events.clear();
            events.extend(group.iter().map(|&(_, event)| event));
            let RegisterData { ty, alloca, part, .. } = &self.registers[group[0].0];
            let name = if part.is_none() { (*alloca).into() } else { Const::FALSE.into() };
            let phis = self.promoter.promote(ctx, func, &flow, *ty, name, &events, ctx.undef(*ty).into());
            if let Some(part) = part.as_ref().filter(|_| !func.name(*alloca).is_empty()) {
                for (number, &phi) in phis.iter().enumerate() {
                    func.derive_name(phi, *alloca, &format!(".sroa.{}.{number}", part.number));
                }
            }
            if func.has_records() {
                let bytes =
                    part.as_ref().map_or_else(|| 0..ctx.store_bytes(*ty).unwrap_or(0), |part| part.bytes.clone());
                self.variables.promoted(ctx, func, (*alloca, bytes), &events, phis);
            }
            self.phis.extend_from_slice(phis);
        }
        for (_, event) in self.events.drain(..) {
            match event {
                Event::Read(read) => func.erase(read),
                Event::Write { value, .. } => self.maybe_dead.extend(value.as_inst()),
            }
        }
        for inst in self.to_erase.drain(..) {
            if func.op(inst).call_sig().is_some() {
                self.maybe_dead.extend(func.operands(inst).iter().filter_map(|operand| operand.as_inst()));
            }
            func.erase(inst);
        }
        self.registers.clear();
        self.has_changed = true;
    }

    /// Folds the new instructions and erases what has become unused. False if nothing was promoted since the last call.
    pub(super) fn clean_up(&mut self, unit: &mut Unit) -> bool {
        if !std::mem::take(&mut self.has_changed) {
            return false;
        }
        let (ctx, facts, flow) = (unit.ctx, unit.facts, unit.flow());
        let (func, _) = unit.edit_freely();
        self.maybe_dead.iter_mut().for_each(|inst| *inst = func.resolve((*inst).into()).as_inst().unwrap_or(*inst));
        self.maybe_dead.extend_from_slice(&self.created);
        self.created.retain(|&inst| func.is_live(inst) && flow.cfg.is_reachable(func.block_of(inst)));
        self.created.sort_unstable_by_key(|&inst| (flow.cfg.rank(func.block_of(inst)), func.order_in_block(inst)));
        for inst in self.created.drain(..) {
            if let Some(value) = fold::simplify(ctx, func, &flow, inst) {
                self.maybe_dead.extend(func.operands(inst).iter().filter_map(|operand| operand.as_inst()));
                func.replace_and_erase(inst, value);
            } else if func.as_store(inst).is_some_and(|store| ctx.is_poison(store.value)) {
                // A store of `undef` stays, since it may hide poison. `dse` can tell whether it does.
                self.maybe_dead.extend(func.operand(inst, 1).as_inst());
                func.erase(inst);
            }
        }
        erase_dead(ctx, facts, func, &mut self.maybe_dead, || ());
        self.erase_unused_phis(func);
        erase_dead(ctx, facts, func, &mut self.maybe_dead, || ());
        true
    }

    /// Erases the new phis that feed only one another, as when a piece is copied round a loop and never used.
    fn erase_unused_phis(&mut self, func: &mut Function) {
        let feeds_only_phis =
            |&phi: &Inst| func.is_live(phi) && func.users(phi).all(|user| matches!(func.op(user), Op::Phi));
        self.phis.retain(feeds_only_phis);
        let mut unused: FxHashSet<Inst> = self.phis.iter().copied().collect();
        let is_used = |&phi: &Inst| func.users(phi).any(|user| !unused.contains(&user));
        let mut used: VecDeque<Inst> = self.phis.iter().copied().filter(is_used).collect();
        while let Some(phi) = used.pop_front() {
            if unused.remove(&phi) {
                used.extend(func.operands(phi).iter().filter_map(|operand| operand.as_inst()));
            }
        }
        for phi in self.phis.drain(..).filter(|phi| unused.contains(phi)) {
            self.maybe_dead.extend(func.operands(phi).iter().filter_map(|operand| operand.as_inst()));
            func.erase(phi);
        }
    }
}
