//! One step: what each instruction does.

use memopt_ir::{BinOp, Block, CastOp, Flags, Function, Inst, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::outside::Sort;
use super::{Event, Machine, OnEdge};
use crate::memory::{Filling, Life, Site};
use crate::values::float::{self, Format, Operation};
use crate::values::{Number, Provenance, Result, Scalar, State, Stop, Val, integer, regroup, undefined, unsupported};

/// The operands of an operation, with their types.
pub(super) type Operands = [(Val, Type)];

impl<'m> Machine<'m> {
    #[inline]
    pub(super) fn step(&mut self, on_edge: OnEdge<'_, 'm>) -> Result<Option<Event>> {
        let (func, inst) = self.place();
        let (op, operands) = (func.op(inst), func.operands(inst));
        match op {
            Op::Br | Op::CondBr | Op::Switch | Op::IndirectBr => {
                let target = self.choose_target(func, op, operands)?;
                if self.frames.len() == 1 {
                    on_edge(self, target);
                }
                self.jump(target).map(|()| None)
            }
            Op::Ret => {
                let result = operands.first().map_or(Ok(Val::NOTHING), |&result| self.value(result))?;
                self.finish_call(result)
            }
            Op::Unreachable => undefined("`unreachable` is reached"),
            Op::Alloca { ty, align, .. } => {
                let count = self.scalar(operands[0])?;
                let count = self.count(&count, "the size of an alloca")?;
                let Some(size) = self.ctx.alloc_bytes(ty) else { return unsupported("a slot of a scalable type") };
                let slot = self.new_slot(inst.into(), size.saturating_mul(count), align.bytes())?;
                let is_start = |user| func.intrinsic(self.ctx, user) == Some(Intrinsic::LifetimeStart);
                if *self.marked_slots.entry((func.global(), inst)).or_insert_with(|| func.users(inst).any(is_start)) {
                    self.memory.set_lifetime(slot, Life::Dormant);
                }
                self.sort(func.inst_type(inst))?;
                self.complete(self.memory.start_of(slot).into())
            }
            Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } | Op::Fence(..) => {
                self.access(func, inst)
            }
            Op::Call(_) | Op::Invoke(_) => self.call(func, inst),
            Op::VaArg => {
                let list = self.scalar(operands[0])?;
                let value = self.next_argument(&list, func.inst_type(inst))?;
                self.complete(value)
            }
            Op::LandingPad { .. } | Op::Resume => self.handle_landing(func, inst),
            Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad | Op::CatchRet | Op::CleanupRet => {
                self.handle_funclet(func, inst)
            }
            op if op.is_arithmetic() => {
                let mut values: SmallVec<[(Val, Type); 3]> = SmallVec::new();
                for &operand in operands {
                    values.push((self.value(operand)?, func.type_of(self.ctx, operand)));
                }
                let mut result = self.compute(op, func.flags(inst), func.inst_type(inst), &values)?;
                if matches!(op, Op::Select | Op::FNeg) {
                    result = self.under_float_flags(func, inst, result)?;
                }
                self.complete(result)
            }
            _ => unsupported(format!("the instruction `{}`", op.keyword())),
        }
    }

    pub(super) fn new_slot(&mut self, value: Value, size: u64, align: u64) -> Result<crate::memory::ObjectId> {
        let site = Site::Stack(self.place().0.global(), value, self.frame().serial);
        let slot = self.memory.allocate(site, size, align, Filling::Undef)?;
        self.frame_mut().slots.push(slot);
        Ok(slot)
    }

    /// A length or a count, which has to be one number.
    pub(super) fn count(&self, scalar: &Scalar, what: &'static str) -> Result<u64> {
        if scalar.provenance.names_object() { Err(Stop::Undetermined) } else { Ok(scalar.require(what)?.clamped()) }
    }

    fn choose_target(&mut self, func: &Function, op: Op, operands: &[Value]) -> Result<Block> {
        let block = |value: Value| value.as_block().expect("the operand is a label");
        if op == Op::Br {
            return Ok(block(operands[0]));
        }
        let condition = self.scalar(operands[0])?;
        if condition.provenance.names_object() {
            return Err(Stop::Undetermined);
        }
        let bits = condition.require("the condition of a branch")?;
        match op {
            Op::CondBr => Ok(block(operands[if bits.is_zero() { 2 } else { 1 }])),
            Op::Switch => {
                for case in operands[2..].chunks_exact(2) {
                    if self.scalar(case[0])?.bits == *bits {
                        return Ok(block(case[1]));
                    }
                }
                Ok(block(operands[1]))
            }
            _ => {
                let is_at = |&target: &Block| {
                    func.address_label(target)
                        .is_some_and(|label| self.block_address(func.global(), label) == bits.low())
                };
                operands[1..]
                    .iter()
                    .copied()
                    .map(block)
                    .find(is_at)
                    .map_or_else(|| undefined("`indirectbr` to a block that it does not list"), Ok)
            }
        }
    }

    /// `value` as the result of `inst`, which passes it on and may have fast-math flags.
    #[inline]
    pub(super) fn under_float_flags(&mut self, func: &Function, inst: Inst, value: Val) -> Result<Val> {
        let flags = func.flags(inst);
        match flags.intersects(Flags::FAST).then(|| self.sort(func.inst_type(inst))) {
            Some(Ok(Sort::Float(kind))) => {
                value.map(&mut |lane| float::pass_on(&self.freedom, flags, kind, lane.clone()))
            }
            _ => Ok(value),
        }
    }

    /// A value of type `ty`, whose lanes `lane` gives if it is a vector.
    #[inline]
    pub(super) fn by_lane(
        &mut self,
        ty: Type,
        mut lane: impl FnMut(&mut Self, usize) -> Result<Scalar>,
    ) -> Result<Val> {
        match self.ctx.member_count(ty) {
            Some(count) => (0..count as usize).map(|index| lane(self, index)).collect(),
            None => lane(self, 0).map(Val::Scalar),
        }
    }

    /// The result of an instruction or a constant expression that only computes.
    #[inline]
    pub(super) fn compute(&mut self, op: Op, flags: Flags, ty: Type, operands: &Operands) -> Result<Val> {
        let (first, from) = (&operands[0].0, operands[0].1);
        let second = &operands[operands.len().min(2) - 1].0;
        match op {
            Op::Binary(op) => match self.sort(ty)? {
                Sort::Float(kind) => self.by_lane(ty, |it, at| {
                    float::compute(
                        &mut it.freedom,
                        Operation::Binary(op),
                        flags,
                        kind,
                        &[first.lane(at), second.lane(at)],
                    )
                }),
                sort => self.by_lane(ty, |it, at| it.binary(op, flags, sort.width(), first.lane(at), second.lane(at))),
            },
            Op::FNeg => {
                let width = self.sort(ty)?.width();
                let sign = Scalar::new(Number::ONE.shl(width - 1));
                self.by_lane(ty, |it, at| {
                    integer::binary(&mut it.freedom, BinOp::Xor, Flags::NONE, width, first.lane(at), &sign)
                })
            }
            Op::ICmp(condition) => {
                let sort = self.sort(from)?;
                self.by_lane(ty, |it, at| it.compare(condition, flags, sort, first.lane(at), second.lane(at)))
            }
            Op::FCmp(condition) => {
                let Sort::Float(kind) = self.sort(from)? else { unreachable!("`fcmp` takes floats") };
                self.by_lane(ty, |it, at| {
                    float::compare(&mut it.freedom, condition, flags, kind, first.lane(at), second.lane(at))
                })
            }
            Op::Cast(CastOp::BitCast) => self.bit_cast(first, from, ty),
            Op::Cast(op) => {
                let sorts = (self.sort(from)?, self.sort(ty)?);
                self.by_lane(ty, |it, at| it.convert(op, flags, sorts, first.lane(at)))
            }
            Op::Select => self.select(first, second, &operands[2].0, ty),
            Op::Freeze => self.freeze(first, ty),
            Op::Gep(element) => self.by_lane(ty, |it, at| it.element_pointer(element, flags, operands, at)),
            Op::ExtractValue(path) => {
                Ok(self.ctx.indices(path).iter().fold(first, |outer, &index| &outer.members()[index as usize]).clone())
            }
            Op::InsertValue(path) => Ok(replace_member(first, self.ctx.indices(path), second)),
            Op::ExtractElement | Op::InsertElement => {
                self.sort(from)?;
                let (index, index_type) = operands.last().expect("it has an index");
                let (index, width) = (self.plain(index.scalar(), 64), self.sort(*index_type)?.width());
                let index = if index.has_unknown() && !self.freedom.is_covering() {
                    self.freedom.choose(&index, width)
                } else {
                    index
                };
                match index.bits.clamped() {
                    at if !index.is_known() || at >= first.members().len() as u64 => {
                        self.build(ty, 0, &mut |_, _, _| Ok(Scalar::POISON))
                    }
                    at if op == Op::ExtractElement => Ok(first.members()[at as usize].clone()),
                    at => Ok(replace_member(first, &[at as u32], second)),
                }
            }
            Op::ShuffleVector => {
                self.sort(from)?;
                let both = first.members().iter().chain(second.members());
                let pick = |index: &Val| {
                    both.clone().nth(index.scalar().bits.low() as usize).filter(|_| index.scalar().is_known()).cloned()
                };
                Ok(Val::List(operands[2].0.members().iter().map(|index| pick(index).unwrap_or(Val::NOTHING)).collect()))
            }
            _ => unsupported(format!("the operation `{}`", op.keyword())),
        }
    }

    fn freeze(&mut self, value: &Val, ty: Type) -> Result<Val> {
        let ctx = self.ctx;
        let Val::List(members) = value else {
            let width = self.sort(ty)?.width();
            return Ok(self.freedom.freeze(value.scalar(), width).into());
        };
        let frozen = members
            .iter()
            .zip(0..)
            .map(|(member, index)| self.freeze(member, ctx.member_type(ty, index).expect("it has that member")));
        frozen.collect::<Result<_>>().map(Val::List)
    }

    fn select(&mut self, condition: &Val, if_true: &Val, if_false: &Val, ty: Type) -> Result<Val> {
        let Val::Scalar(flag) = condition else {
            let lane = self.ctx.scalar_type(ty);
            let lanes = condition.members().iter().zip(if_true.members().iter().zip(if_false.members()));
            return lanes.map(|(flag, (a, b))| self.select(flag, a, b, lane)).collect::<Result<_>>().map(Val::List);
        };
        match (if_true, if_false) {
            _ if flag.is_poison() => if_true.map(&mut |_| Ok(Scalar::POISON)),
            _ if flag.is_known() || !self.freedom.is_covering() => {
                let is_true = if flag.is_known() { !flag.bits.is_zero() } else { self.freedom.random.one_in(2) };
                Ok(if is_true { if_true } else { if_false }.clone())
            }
            (Val::Scalar(a), Val::Scalar(b)) if a.is_poison() || b.is_poison() => Ok(Scalar::POISON.into()),
            (Val::Scalar(a), Val::Scalar(b))
                if a.provenance == Provenance::NONE && b.provenance == Provenance::NONE =>
            {
                let unknown = &(&a.unknown() | &b.unknown()) | &(&a.bits ^ &b.bits);
                let is_frozen = [flag, a, b].iter().all(|part| part.is_known() || part.state == State::Frozen);
                Ok(Scalar {
                    state: if is_frozen { State::Frozen } else { State::Plain },
                    ..Scalar::new(a.bits.clone()).with_unknown(unknown)
                }
                .into())
            }
            _ if if_true == if_false => Ok(if_true.clone()),
            _ => Err(Stop::Undetermined),
        }
    }

    fn bit_cast(&mut self, value: &Val, from: Type, to: Type) -> Result<Val> {
        let (ours, theirs) = (self.sort(from)?, self.sort(to)?);
        let lanes: Vec<Scalar> = match ours {
            Sort::Pointer(_) => value.members().iter().map(|lane| lane.scalar().clone()).collect(),
            _ => {
                let plain: Vec<Scalar> =
                    value.members().iter().map(|lane| self.plain(lane.scalar(), ours.width())).collect();
                regroup(&plain, ours.width(), theirs.width(), self.ctx.data_layout().is_big_endian())
            }
        };
        self.by_lane(to, |_, at| Ok(lanes[at].clone()))
    }

    fn convert(&mut self, op: CastOp, flags: Flags, (from, to): (Sort, Sort), value: &Scalar) -> Result<Scalar> {
        let format =
            |sort| if let Sort::Float(kind) = sort { Format::Float(kind) } else { Format::Integer(sort.width()) };
        match op {
            CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr | CastOp::AddrSpaceCast => {
                self.convert_pointer(op, from.width(), to.width(), value)
            }
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt => {
                let value = self.plain(value, from.width());
                integer::resize(&mut self.freedom, op, flags, from.width(), to.width(), &value)
            }
            _ => {
                let value = self.plain(value, from.width());
                float::convert(&mut self.freedom, op, flags, (format(from), format(to)), false, &value)
            }
        }
    }
}

fn replace_member(outer: &Val, path: &[u32], member: &Val) -> Val {
    let Some((&index, rest)) = path.split_first() else { return member.clone() };
    let mut members = outer.members().to_vec();
    members[index as usize] = replace_member(&members[index as usize], rest, member);
    Val::List(members.into())
}
