//! Follows a slot's address to every use, and describes each as a range of bytes.

use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use memopt_ir::{CastOp, Inst, MemIntrinsic, MemSource, Op, Type, Use, Value, fold};
use memopt_memssa::{Effects, constant_gep_offset};

use super::aggregates;
use super::merges::{self, Arm};
use crate::Missed;

/// What an instruction does with its bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Load(Type),
    Store(Type),
    /// A memset.
    Fill,
    /// The destination of a copy.
    CopyIn,
    /// The source of a copy.
    CopyOut,
    /// An access that must stay as it is, so its bytes stay in memory. Only its address, at this position, may change.
    Pinned(usize),
}

/// One access. The range is inside the slot, and not empty.
#[derive(Clone, Copy)]
pub(super) struct Slice {
    pub(super) inst: Inst,
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) kind: Kind,
}

/// A use that is no slice yet, but can be turned into slices or removed.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    /// A load or store of a struct or array.
    Aggregate,
    /// A fill or copy of no bytes.
    Empty,
    /// A comparison or a select whose result is this value.
    Decided(Value),
    /// A phi or select that may choose the slot.
    Merge(Arm),
}

/// Everything that uses a slot.
pub(super) struct Uses<'a> {
    pub(super) alloca: Inst,
    pub(super) size: u64,
    pub(super) slices: BumpVec<'a, Slice>,
    pub(super) lifetime_markers: BumpVec<'a, Inst>,
    /// What goes with the slot: offsets and casts of its address, and unused arithmetic on it.
    pub(super) leftovers: BumpVec<'a, Inst>,
    pub(super) obstacles: BumpVec<'a, (Inst, Obstacle)>,
}

impl<'a> Uses<'a> {
    /// The uses of `alloca`, or the reason that one of them is not understood.
    pub(super) fn find(effects: Effects, scratch: &'a Bump, alloca: Inst, may_branch: bool) -> Result<Self, Missed> {
        let Effects { ctx, func, .. } = effects;
        let size = func.alloca_bytes(ctx, alloca).filter(|&size| size <= i64::MAX as u64 / 8);
        let mut uses = Self {
            alloca,
            size: size.ok_or(Missed::UnsuitableObject)?,
            slices: BumpVec::new_in(scratch),
            lifetime_markers: BumpVec::new_in(scratch),
            leftovers: BumpVec::new_in(scratch),
            obstacles: BumpVec::new_in(scratch),
        };
        let mut pointers = bumpalo::vec![in scratch; (alloca, 0i64)];
        while let Some((pointer, offset)) = pointers.pop() {
            for slot in func.uses(pointer) {
                let user = func.user(slot);
                let step = match func.op(user) {
                    Op::Gep(_) if func.is_used(user) => {
                        constant_gep_offset(ctx, func, user.into()).map(|(_, step)| step)
                    }
                    Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast) if ctx.is_pointer(func.inst_type(user)) => {
                        Some(0)
                    }
                    _ => {
                        uses.add(effects, slot, Arm { alloca, pointer: pointer.into(), offset }, may_branch)?;
                        continue;
                    }
                };
                let sum =
                    step.filter(|_| ctx.is_pointer(func.inst_type(user))).and_then(|step| offset.checked_add(step));
                pointers.push((user, sum.ok_or(Missed::VariableAccess(user))?));
                uses.leftovers.push(user);
            }
        }
        Ok(uses)
    }

    fn add(&mut self, effects: Effects, slot: Use, at: Arm, may_branch: bool) -> Result<(), Missed> {
        let Effects { ctx, func, .. } = effects;
        let (inst, position) = (func.user(slot), func.use_position(slot));
        let (access, ty, kind): (_, _, fn(Type) -> Kind) = match func.op(inst) {
            Op::Load(access) => (access, func.inst_type(inst), Kind::Load),
            Op::Store(access) if position == 1 => (access, func.type_of(ctx, func.operand(inst, 0)), Kind::Store),
            Op::Call(_) if func.is_lifetime_marker(ctx, inst) => {
                self.lifetime_markers.push(inst);
                return Ok(());
            }
            Op::Call(_) if let Some(transfer) = func.as_mem_intrinsic(ctx, inst).filter(|_| position <= 2) => {
                return self.add_transfer(effects, position, at, transfer);
            }
            op if op.is_arithmetic() && !func.is_used(inst) => {
                self.leftovers.push(inst);
                return Ok(());
            }
            op => {
                let obstacle = match (op, func.operands(inst)) {
                    (Op::ICmp(condition), &[left, right]) => {
                        fold::simplify_icmp(ctx, func, condition, func.inst_type(inst), left, right)
                            .map(Obstacle::Decided)
                    }
                    (Op::Phi | Op::Select, _) => merges::check(effects, inst, at, may_branch),
                    _ => None,
                };
                self.obstacles.push((inst, obstacle.ok_or(Missed::Escapes(inst))?));
                return Ok(());
            }
        };
        let size = ctx.store_bytes(ty).ok_or(Missed::VariableAccess(inst))?;
        if access.is_simple() && aggregates::can_take_apart(ctx, ty) {
            self.obstacles.push((inst, Obstacle::Aggregate));
        } else if size == 0 {
            return Err(Missed::UnsuitableObject);
        }
        self.add_slice(effects, inst, at, size, if access.volatile { Kind::Pinned(position) } else { kind(ty) })
    }

    fn add_transfer(
        &mut self,
        effects: Effects,
        position: usize,
        at: Arm,
        transfer: MemIntrinsic,
    ) -> Result<(), Missed> {
        let (size, kind) = match (effects.ctx.as_u64(transfer.length), transfer.source) {
            (Some(0), _) if !transfer.volatile => {
                self.obstacles.push((transfer.inst, Obstacle::Empty));
                return Ok(());
            }
            (None | Some(0), _) => (self.size.saturating_sub(at.offset as u64), Kind::Pinned(position)),
            (Some(size), _) if transfer.volatile => (size, Kind::Pinned(position)),
            (Some(size), MemSource::Byte(_)) => (size, Kind::Fill),
            (Some(size), _) if position == 1 => (size, Kind::CopyIn),
            (Some(size), _) => (size, Kind::CopyOut),
        };
        if size == 0 {
            return Err(Missed::VariableAccess(transfer.inst));
        }
        self.add_slice(effects, transfer.inst, at, size, kind)
    }

    fn add_slice(&mut self, effects: Effects, inst: Inst, at: Arm, size: u64, kind: Kind) -> Result<(), Missed> {
        // An access outside the slot is undefined if it runs, but nothing is gained by relying on that.
        let start = u64::try_from(at.offset).map_err(|_| Missed::UnsuitableObject)?;
        let end = start.checked_add(size).filter(|&end| end <= self.size).ok_or(Missed::UnsuitableObject)?;
        let is_cast = || effects.func.type_of(effects.ctx, at.pointer) != effects.func.inst_type(self.alloca);
        if matches!(kind, Kind::Pinned(_)) && is_cast() {
            return Err(Missed::VolatileOrAtomic);
        }
        self.slices.push(Slice { inst, start, end, kind });
        Ok(())
    }
}
