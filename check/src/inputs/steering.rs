//! Steers inputs towards the blocks that no run has reached.
//!
//! Where a run takes one side of a branch and the other would lead nearer to such a block, the condition is followed
//! back through its operations, each inverted with the other operand held fixed, to the choices of the input that it
//! came from. A new input has the wishes for those choices. This needs no solver, and a wrong guess costs one run.

use std::collections::VecDeque;

use cranelift_entity::SecondaryMap;
use memopt_ir::{BinOp, Block, CastOp, Function, IntPred, Op, Value};
use rustc_hash::FxHashMap;

use super::Wish;
use super::world::World;
use crate::interpreter::Machine;
use crate::interpreter::outside::Sort;
use crate::values::{Number, Random, Scalar, Val, integer};

/// How often one edge is aimed at, before it is given up as infeasible or too hard.
const MAX_ATTEMPTS: u32 = 4;
/// How many operations of a condition are inverted. Real conditions have a load, a mask or cast, and a comparison.
const MAX_DEPTH: u32 = 8;
const FAR: u32 = u32::MAX;

/// Wishes that may take a run along one more edge.
pub(crate) struct Lead {
    pub wishes: Vec<(u64, Wish)>,
    /// How many edges lie between there and a block that is wanted.
    pub distance: u32,
}

pub(crate) struct Compass<'f> {
    func: &'f Function,
    distances: SecondaryMap<Block, u32>,
    attempts: FxHashMap<(Block, Block), u32>,
    random: Random,
    /// What the last run has found.
    pub leads: Vec<Lead>,
}

impl<'f> Compass<'f> {
    pub fn new(func: &'f Function, seed: u64) -> Self {
        Self {
            func,
            distances: SecondaryMap::with_default(FAR),
            attempts: FxHashMap::default(),
            random: Random(seed),
            leads: Vec::new(),
        }
    }

    pub fn aim_at(&mut self, wanted: impl Iterator<Item = Block>) {
        self.distances.clear();
        let mut pending: VecDeque<(Block, u32)> = wanted.map(|block| (block, 0)).collect();
        while let Some((block, distance)) = pending.pop_front() {
            if self.distances[block] == FAR {
                self.distances[block] = distance;
                pending.extend(self.func.predecessors(block).map(|from| (from, distance + 1)));
            }
        }
    }

    /// Lets each edge be aimed at again, from other inputs.
    pub fn forgive(&mut self) {
        self.attempts.clear();
    }

    /// Looks at the branch that `machine` is about to take to `taken`.
    pub fn note_branch(&mut self, machine: &mut Machine, world: &World, taken: Block) {
        let (func, branch) = (self.func, machine.frame().inst);
        let (from, operands) = (func.block_of(branch), func.operands(branch));
        for (position, other) in
            operands.iter().enumerate().filter_map(|(position, operand)| Some((position, operand.as_block()?)))
        {
            let distance = self.distances[other];
            if other == taken
                || distance == FAR
                || distance > 0 && distance >= self.distances[taken] && !self.random.one_in(8)
            {
                continue;
            }
            let wanted: Number = match (func.op(branch), position) {
                (Op::CondBr, _) => (position == 1).into(),
                (Op::Switch, 1) => (self.random.below(256) as u64).into(),
                (Op::Switch, _) => {
                    machine.ctx.as_int(operands[position - 1]).map_or(Number::ZERO, |case| case.unsigned().into())
                }
                _ => continue,
            };
            let attempts = self.attempts.entry((from, other)).or_default();
            if *attempts < MAX_ATTEMPTS {
                let mut search = Search { func, machine, world, random: &mut self.random, wishes: Vec::new() };
                search.want(operands[0], wanted, MAX_DEPTH);
                *attempts += u32::from(!search.wishes.is_empty());
                self.leads.extend((!search.wishes.is_empty()).then_some(Lead { wishes: search.wishes, distance }));
            }
        }
    }
}

struct Search<'a, 'm> {
    func: &'a Function,
    machine: &'a mut Machine<'m>,
    world: &'a World<'a>,
    random: &'a mut Random,
    wishes: Vec<(u64, Wish)>,
}

impl Search<'_, '_> {
    fn current(&mut self, value: Value) -> Option<Scalar> {
        match self.machine.value(value).ok()? {
            Val::Scalar(scalar) => Some(scalar),
            Val::List(_) => None,
        }
    }

    /// The key and the sort of the choice that `scalar` is a copy of.
    fn choice_of(&self, scalar: &Scalar) -> Option<(u64, Sort)> {
        let state = self.world.state.borrow();
        let record = state.records.get((scalar.source.0 as usize).checked_sub(1)?)?;
        Some((record.key, record.sort))
    }

    /// Adds wishes that may give `value` the bits `wanted`. `None` if it finds no way.
    fn want(&mut self, value: Value, wanted: Number, depth: u32) -> Option<()> {
        let (func, now) = (self.func, self.current(value)?);
        let width = self.machine.sort(func.type_of(self.machine.ctx, value)).ok()?.width();
        let wanted = wanted.wrap(width);
        if now.is_known() && now.bits == wanted {
            return Some(());
        } else if let Some((key, sort)) = self.choice_of(&now) {
            let is_pointer = matches!(sort, Sort::Pointer(_)) && !wanted.is_zero();
            self.wishes.push((key, if is_pointer { Wish::Fresh } else { Wish::Bits(wanted.low_128()) }));
            return Some(());
        }
        let ((inst, op), depth) = (func.def(value)?, depth.checked_sub(1)?);
        let operand = |position| func.operand(inst, position);
        let first = self.random.below(2);
        match op {
            Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::PtrToInt) | Op::Freeze => {
                self.want(operand(0), wanted, depth)
            }
            Op::Cast(CastOp::Trunc) => {
                let high = self.current(operand(0))?.bits.without(&Number::mask(width));
                self.want(operand(0), &high | &wanted, depth)
            }
            Op::Phi => {
                let arms: Vec<Value> = func.incoming(inst).map(|arm| arm.0).filter(|arm| !arm.is_const()).collect();
                let taken = arms.into_iter().find(|&arm| self.current(arm).is_some_and(|it| it == now))?;
                self.want(taken, wanted, depth)
            }
            Op::Select => [first, 1 - first].into_iter().find_map(|arm| {
                self.attempt(|it| {
                    it.want(operand(1 + arm), wanted.clone(), depth)
                        .and_then(|()| it.want(operand(0), (arm == 0).into(), depth))
                })
            }),
            Op::Binary(op @ (BinOp::And | BinOp::Or)) if width == 1 && wanted.is_zero() == (op == BinOp::Or) => {
                self.want(operand(0), wanted.clone(), depth).and_then(|()| self.want(operand(1), wanted, depth))
            }
            Op::Binary(op) if !op.is_float() => [first, 1 - first].into_iter().find_map(|side| {
                let (own, other) = (self.current(operand(side))?.bits, self.current(operand(1 - side))?.bits);
                let needed = invert(op, side, width, &own, &other, &wanted).filter(|needed| *needed != own)?;
                self.attempt(|it| it.want(operand(side), needed, depth))
            }),
            Op::ICmp(condition) => [first, 1 - first].into_iter().find_map(|side| {
                let condition = if wanted.is_zero() { condition.inverse() } else { condition };
                let condition = if side == 0 { condition } else { condition.swapped() };
                self.attempt(|it| it.want_order(operand(side), condition, operand(1 - side), depth))
            }),
            _ => None,
        }
    }

    /// Keeps the wishes of `search` only if it succeeds.
    fn attempt(&mut self, search: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let count = self.wishes.len();
        search(self).or_else(|| {
            self.wishes.truncate(count);
            None
        })
    }

    fn want_order(&mut self, value: Value, condition: IntPred, bound: Value, depth: u32) -> Option<()> {
        let (now, bound) = (self.current(value)?, self.current(bound)?);
        let sort = self.machine.sort(self.func.type_of(self.machine.ctx, value)).ok()?;
        let (width, memory) = (sort.width(), &self.machine.memory);
        let step: i32 = if matches!(sort, Sort::Pointer(_)) { 16 } else { 1 };
        let mut candidates = [0, step, -step].map(|offset| (&bound.bits + &offset.into()).wrap(width)).into_iter();
        let wanted = match self.func.def(value) {
            // Only the bits of the mask can be set.
            Some((inst, Op::Binary(BinOp::And)))
                if condition == IntPred::Ne
                    && bound.bits.is_zero()
                    && let Some(mask) = self.machine.ctx.as_int(self.func.operand(inst, 1)) =>
            {
                Number::ONE.shl(mask.unsigned().trailing_zeros())
            }
            _ => candidates.find(|candidate| integer::holds(condition, width, candidate, &bound.bits))?,
        };
        match memory.owner(bound.provenance).filter(|_| matches!(sort, Sort::Pointer(_))) {
            Some(_) if condition == IntPred::Ne => self.wishes.push((self.choice_of(&now)?.0, Wish::Fresh)),
            Some(id) => {
                let is_twin = self.world.input.temper > super::Temper::Calm && self.random.one_in(2);
                let wish = self.world.state.borrow().wish_for(memory.objects[id].shared?, wanted.low(), is_twin);
                self.wishes.push((self.choice_of(&now)?.0, wish));
            }
            None => self.want(value, wanted, depth)?,
        }
        Some(())
    }
}

/// What the operand on `side` has to be in place of `own`, for `op` with `other` to give `wanted`.
fn invert(op: BinOp, side: usize, width: u32, own: &Number, other: &Number, wanted: &Number) -> Option<Number> {
    let by = other.clamped().min(width.into()) as u32;
    let needed = match (op, side) {
        (BinOp::Add, _) => wanted - other,
        (BinOp::Sub, 0) => wanted + other,
        (BinOp::Sub, _) => other - wanted,
        (BinOp::Xor, _) => wanted ^ other,
        (BinOp::And, _) => &own.without(other) | wanted,
        (BinOp::Or, _) => wanted.without(other),
        (BinOp::Mul, _) if !other.is_zero() => wanted / other,
        (BinOp::Shl, 0) => wanted.shr(by),
        (BinOp::LShr | BinOp::AShr, 0) => &wanted.shl(by) | &own.wrap(by),
        (BinOp::UDiv | BinOp::SDiv, 0) => wanted * other,
        (BinOp::URem | BinOp::SRem, 0) => wanted.clone(),
        _ => return None,
    };
    Some(needed.wrap(width))
}
