//! Loads, stores and atomic operations, and the bytes of each type.

use memopt_ir::{Access, AttrKind, BinOp, Captures, Flags, Function, Inst, IntPred, MdKind, Op, Ordering, RmwOp, Type};
use smallvec::{SmallVec, smallvec};

use super::outside::{Bounds, Sort};
use super::{Event, Machine, Ordered, Trace};
use crate::memory::bytes::{Byte, Kind, assemble};
use crate::memory::{Filling, ObjectId, Request, Site};
use crate::values::float::{self, Operation};
use crate::values::{Number, Provenance, Result, Scalar, Val, integer, regroup, undefined, unsupported};

pub(super) type Bytes = SmallVec<[Byte; 16]>;

/// Where null is valid, so many bytes from it are an object.
const NULL_OBJECT_BYTES: u64 = 256;

impl<'m> Machine<'m> {
    pub(super) fn size_of(&self, ty: Type) -> Result<u64> {
        self.ctx.store_bytes(ty).map_or_else(|| unsupported("a scalable type"), Ok)
    }

    pub(super) fn is_null_valid(&self, pointer: Type) -> bool {
        let has_attribute = |frame: &super::Frame| frame.attrs.has(AttrKind::NullPointerIsValid);
        self.ctx.address_space(self.ctx.scalar_type(pointer)) != Some(0)
            || self.frames.last().is_some_and(has_attribute)
    }

    /// The object that an access through `pointer` is to.
    #[inline]
    pub(crate) fn target_of(&mut self, pointer: &Scalar) -> Result<ObjectId> {
        let address = pointer.require("the address of an access")?.low();
        let id = match self.memory.object_of(pointer) {
            _ if address < NULL_OBJECT_BYTES && !pointer.provenance.names_object() => {
                if !self.is_null_valid(Type::PTR) {
                    return undefined("access through a null pointer");
                }
                match (self.outside, self.memory.object_at(0)) {
                    (_, Some(id)) => id,
                    (Some(outside), _) => self.shared_object(outside.global(b"", NULL_OBJECT_BYTES, 0)?, Site::Input),
                    (None, _) => self.memory.place(Site::Input, 0..NULL_OBJECT_BYTES, 1, Filling::Zero),
                }
            }
            Some(id) => id,
            None => return undefined("access through a pointer to no object"),
        };
        self.initialize(id)?;
        Ok(id)
    }

    /// Checks an access, and gives its object.
    #[inline]
    pub(crate) fn check(&mut self, pointer: &Scalar, request: Request) -> Result<ObjectId> {
        let id = self.target_of(pointer)?;
        // Each running call with a `memory(...)` attribute is asked, which a deep recursion makes slow.
        let askings = if self.freedom.is_covering() { self.memory.restricting_calls() as u64 / 16 } else { 0 };
        self.spend(request.length.min(1 << 32) / 16 + askings)?;
        self.memory.check(self.ctx, id, pointer, request)?;
        if let Some(object) = self.movable(pointer).filter(|it| request.align > it.align && self.outside.is_some()) {
            // The access is aligned only by luck, unless the start of a block has more alignment than was promised.
            let is_start_aligned = (pointer.bits.low() - object.base).is_multiple_of(request.align);
            if !matches!(object.site, Site::Heap(..)) || !is_start_aligned {
                return Err(crate::values::Stop::Undetermined);
            }
        }
        if self.watcher.is_some() {
            self.report_touch(id, pointer, request);
        } else if let Some(outermost) = self.frames.first().filter(|_| self.freedom.is_covering()) {
            let Request { length, is_write, .. } = request;
            self.touches.push(Trace {
                inst: outermost.inst,
                object: id,
                address: pointer.bits.low(),
                length,
                is_write,
            });
        }
        Ok(id)
    }

    /// Whether the attributes of the running calls rule out an access. Asking leaves no mark.
    pub(crate) fn would_refuse(&self, pointer: &Scalar, request: Request) -> bool {
        let range = pointer.bits.low()..pointer.bits.low() + request.length;
        self.memory
            .owner(pointer.provenance)
            .is_none_or(|id| self.memory.check_promises(id, pointer.provenance, &range, request.is_write).is_err())
    }

    pub(crate) fn is_writable(&self, address: u64) -> bool {
        self.writable.iter().any(|range| range.contains(&address))
    }

    #[inline]
    pub(crate) fn read(&mut self, pointer: &Scalar, request: Request) -> Result<Bytes> {
        let (id, address) = (self.check(pointer, request)?, pointer.bits.low());
        let is_unset = |at| self.memory.is_hidden(pointer.provenance, at);
        if self.is_original()
            && !self.memory.objects[id].watchers.is_empty()
            && (address..address + request.length).any(is_unset)
        {
            return Err(crate::values::Stop::Undetermined);
        }
        let mut bytes: Bytes =
            (address..address + request.length).map(|at| self.memory.fetch(id, pointer.provenance, at)).collect();
        if request.may_be_speculated && self.memory.check_rights(id, pointer.provenance, false).is_err() {
            bytes.fill(Byte::filled(Filling::Poison, 0));
        } else if self.memory.is_write_only(id, pointer.provenance) {
            bytes.iter_mut().filter(|byte| byte.epoch == 0).for_each(|byte| *byte = Byte::filled(Filling::Poison, 0));
        }
        Ok(bytes)
    }

    #[inline]
    pub(crate) fn write(
        &mut self,
        pointer: &Scalar,
        request: Request,
        bytes: impl IntoIterator<Item = Byte>,
    ) -> Result<()> {
        let (id, address) = (self.check(pointer, request)?, pointer.bits.low());
        let is_original = self.is_original();
        for (at, byte) in (address..address + request.length).zip(bytes) {
            // A write of `undef` may be left out over other code's bytes, so we assume that those are not poison.
            if is_original && byte.unknown == 0xff {
                // The writes in between are dead, and may be left out too.
                let object = &self.memory.objects[id];
                for old in [object.byte(at), Byte::filled(object.filling, at)] {
                    if old.kind == Kind::Input && self.settle(old)?.kind == Kind::Poison {
                        return Err(crate::values::Stop::Undetermined);
                    }
                }
            }
            self.memory.store(id, at, byte);
        }
        Ok(())
    }

    /// Loads for the library, which states no alignment.
    pub(super) fn load(&mut self, pointer: &Scalar, ty: Type) -> Result<Val> {
        let bytes = self.read(pointer, Request::read(self.size_of(ty)?))?;
        self.decode(&bytes, ty, &Bounds::default())
    }

    pub(super) fn store(&mut self, pointer: &Scalar, ty: Type, value: &Val) -> Result<()> {
        let mut bytes: Bytes = smallvec![Byte::UNDEF; self.size_of(ty)? as usize];
        self.encode(value, ty, &mut bytes)?;
        self.write(pointer, Request::write(bytes.len() as u64), bytes)
    }

    /// The type and the offset of each member of `ty`, if it has members that are whole bytes.
    fn members_of(&self, ty: Type) -> Result<Option<impl Iterator<Item = (Type, usize)> + use<'m>>> {
        let ctx = self.ctx;
        let Some(count) = ctx.member_count(ty) else { return Ok(None) };
        let lane_bits = if ctx.is_vector(ty) { self.sort(ty)?.width() } else { 0 };
        let offset = move |index| {
            if lane_bits == 0 { ctx.member_offset(ty, index).unwrap_or(0) } else { index * u64::from(lane_bits / 8) }
        };
        let member = move |index| (ctx.member_type(ty, index).expect("it has that member"), offset(index) as usize);
        Ok((lane_bits % 8 == 0).then(|| (0..count).map(member)))
    }

    /// Puts `value` at the start of `bytes`. Padding is left as it is.
    pub(crate) fn encode(&self, value: &Val, ty: Type, bytes: &mut [Byte]) -> Result<()> {
        if let Some(members) = self.members_of(ty)? {
            return members
                .zip(value.members())
                .try_for_each(|((ty, offset), member)| self.encode(member, ty, &mut bytes[offset..]));
        }
        let (is_big_endian, mut width) = (self.ctx.data_layout().is_big_endian(), self.sort(ty)?.width());
        let packed;
        let scalar = match value {
            Val::Scalar(scalar) => scalar,
            Val::List(lanes) => {
                let lanes: Vec<Scalar> = lanes.iter().map(|lane| lane.scalar().clone()).collect();
                packed = regroup(&lanes, width, width * lanes.len() as u32, is_big_endian);
                width *= lanes.len() as u32;
                &packed[0]
            }
        };
        let bytes = &mut bytes[..width.div_ceil(8) as usize];
        bytes.iter_mut().zip(0..).for_each(|(byte, significance)| *byte = Byte::part_of(scalar, significance));
        if width % 8 != 0 && self.freedom.is_covering() {
            bytes[width as usize / 8].unknown |= 0xff << (width % 8);
        }
        if is_big_endian {
            bytes.reverse();
        }
        Ok(())
    }

    /// The value of type `ty` at the start of `bytes`.
    pub(crate) fn decode(&mut self, bytes: &[Byte], ty: Type, bounds: &Bounds) -> Result<Val> {
        let ctx = self.ctx;
        if let Some(members) = self.members_of(ty)? {
            return members
                .map(|(ty, offset)| self.decode(&bytes[offset..], ty, bounds))
                .collect::<Result<_>>()
                .map(Val::List);
        }
        let (sort, lanes, is_big_endian) = (self.sort(ty)?, ctx.member_count(ty), ctx.data_layout().is_big_endian());
        let width = sort.width() * lanes.unwrap_or(1) as u32;
        let mut bytes: Bytes = bytes[..width.div_ceil(8) as usize].into();
        if let Some(outside) = self.outside {
            let start = bytes[0].source.0;
            if bytes.iter().zip(start..).all(|(byte, address)| byte.kind == Kind::Input && byte.source.0 == address) {
                outside.prepare(start.into(), if lanes.is_some() { Sort::Integer(width) } else { sort }, bounds)?;
            }
            bytes.iter_mut().try_for_each(|byte| self.settle(*byte).map(|settled| *byte = settled))?;
        }
        if is_big_endian {
            bytes.reverse();
        }
        let mut scalar = assemble(&bytes, width);
        let is_whole_pointer = scalar.provenance.names_object() && width >= self.address_bits && lanes.is_none();
        if !(is_whole_pointer && matches!(sort, Sort::Pointer(_)))
            && bytes.iter().any(|byte| byte.provenance.names_object())
        {
            bytes.iter().for_each(|byte| self.memory.expose(byte.provenance));
            if !(is_whole_pointer && matches!(sort, Sort::Integer(_)) && self.movable(&scalar).is_some()) {
                let is_movable = |byte: &&mut Byte| self.movable(&Scalar::pointer(0, byte.provenance)).is_some();
                bytes.iter_mut().filter(is_movable).for_each(|byte| *byte = Byte { kind: Kind::Frozen, ..Byte::UNDEF });
                scalar = assemble(&bytes, width).with_provenance(Provenance::NONE);
            }
        }
        if matches!(sort, Sort::Pointer(_))
            && scalar.provenance == Provenance::NONE
            && scalar.is_known()
            && !scalar.bits.is_zero()
        {
            scalar.provenance = Provenance::ANY;
        }
        Ok(if lanes.is_some() {
            regroup(&[scalar], width, sort.width(), is_big_endian).into_iter().collect()
        } else {
            scalar.into()
        })
    }

    /// Whether the world has yet to hear that the running instruction is about to do an ordered access.
    pub(super) fn must_announce(&mut self) -> bool {
        self.is_announced = self.outside.is_some() && !self.is_announced;
        self.is_announced
    }

    pub(super) fn access(&mut self, func: &Function, inst: Inst) -> Result<Option<Event>> {
        let (op, operands) = (func.op(inst), func.operands(inst));
        let (access, pointer, ty) = match op {
            Op::Load(access) => (access, Some(operands[0]), func.inst_type(inst)),
            Op::Store(access) => (access, Some(operands[1]), func.type_of(self.ctx, operands[0])),
            Op::AtomicRmw(_, access) | Op::CmpXchg { access, .. } => {
                (access, Some(operands[0]), func.type_of(self.ctx, operands[1]))
            }
            Op::Fence(ordering, _) => (Access { ordering, ..Access::plain(memopt_ir::Align::ONE) }, None, Type::I8),
            _ => unreachable!("the instruction is an access"),
        };
        let (pointer, length) = (pointer.map(|pointer| self.scalar(pointer)).transpose()?, self.size_of(ty)?);
        let is_update = matches!(op, Op::AtomicRmw(..) | Op::CmpXchg { .. });
        let mut ordered = (!access.is_unordered()).then(|| Ordered {
            pointer: pointer.clone(),
            length,
            is_write: !matches!(op, Op::Load(_)),
            is_volatile: access.volatile,
            ordering: if is_update && access.ordering == Ordering::SeqCst { Ordering::AcqRel } else { access.ordering },
        });
        if ordered.is_some() && self.frames.iter().any(|frame| frame.attrs.has(AttrKind::Speculatable)) {
            return undefined("a `speculatable` function makes a volatile or ordered access");
        }
        // A fence lets other threads' writes in, which the Reference may count against a callee's `memory(...)`.
        let is_confined = |frame: &super::Frame| !frame.attrs.effects().on(memopt_ir::MemoryKind::Other).may_write();
        if pointer.is_none() && self.freedom.is_covering() && self.frames.iter().skip(1).any(is_confined) {
            return Err(crate::values::Stop::Undetermined);
        }
        if let Some(ordered) = ordered.take_if(|_| self.must_announce()) {
            return Ok(Some(Event::Before(ordered)));
        }
        let request = Request {
            align: access.align.bytes(),
            may_be_speculated: matches!(op, Op::Load(_)) && access.is_unordered() && self.runs_under_old_promises(),
            ..Request::read(length).with_tags(func.attachments(inst))
        };
        let result = match (op, &pointer) {
            (_, None) => Val::NOTHING,
            (Op::Load(_), Some(pointer)) => {
                let (bytes, bounds) = (self.read(pointer, request)?, self.bounds_of_load(func, inst)?);
                let value = self.decode(&bytes, ty, &bounds)?;
                self.constrain(value, ty, &bounds, "a loaded value")?
            }
            (Op::Store(_), Some(pointer)) => {
                let mut value = self.value(operands[0])?;
                if let (Some(kept), Val::Scalar(stored)) = (self.captures_of_store(func, inst), &mut value) {
                    stored.provenance = self.memory.narrow(stored.provenance, kept);
                }
                self.store_as(pointer, request, ty, &value)?;
                Val::NOTHING
            }
            (_, Some(pointer)) => {
                let bytes = self.read(pointer, request)?;
                let (old, operand) = (self.decode(&bytes, ty, &Bounds::default())?, self.value(operands[1])?);
                let (result, new) = match op {
                    Op::AtomicRmw(operation, _) => (old.clone(), Some(self.update(operation, ty, &old, &operand)?)),
                    _ => {
                        let is_equal =
                            self.compare(IntPred::Eq, Flags::NONE, self.sort(ty)?, old.scalar(), operand.scalar())?;
                        let succeeds = !is_equal.require("the value that `cmpxchg` compares")?.is_zero();
                        ordered.iter_mut().for_each(|ordered| ordered.is_write = succeeds);
                        (
                            Val::List([old, is_equal.into()].into()),
                            succeeds.then(|| self.value(operands[2])).transpose()?,
                        )
                    }
                };
                new.map_or(Ok(()), |new| self.store_as(pointer, request, ty, &new))?;
                result
            }
        };
        self.complete(result)?;
        Ok(ordered.filter(|_| self.outside.is_some()).map(Event::After))
    }

    #[inline]
    fn store_as(&mut self, pointer: &Scalar, request: Request, ty: Type, value: &Val) -> Result<()> {
        let mut bytes: Bytes = smallvec![Byte::UNDEF; request.length as usize];
        self.encode(value, ty, &mut bytes)?;
        self.write(pointer, Request { is_write: true, ..request }, bytes)
    }

    fn captures_of_store(&self, func: &Function, store: Inst) -> Option<Captures> {
        let names = self.ctx.md_tuple(func.metadata(self.ctx, store, MdKind::CAPTURES)?)?.flatten();
        Some(names.fold(Captures::NONE, |kept, name| match self.ctx.md_string(name) {
            Some(b"provenance") => kept | Captures::PROVENANCE,
            Some(b"read_provenance") => kept | Captures::READ_PROVENANCE,
            _ => kept,
        }))
    }

    /// What an `atomicrmw` stores.
    fn update(&mut self, operation: RmwOp, ty: Type, old: &Val, operand: &Val) -> Result<Val> {
        let sort = self.sort(ty)?;
        let width = sort.width();
        self.by_lane(ty, |it, at| {
            let (a, b) = (old.lane(at), operand.lane(at));
            let mut binary = |op, a: &Scalar, b: &Scalar| it.binary(op, Flags::NONE, width, a, b);
            let name = match operation {
                RmwOp::Xchg => return Ok(b.clone()),
                RmwOp::Add => return binary(BinOp::Add, a, b),
                RmwOp::Sub => return binary(BinOp::Sub, a, b),
                RmwOp::And => return binary(BinOp::And, a, b),
                RmwOp::Or => return binary(BinOp::Or, a, b),
                RmwOp::Xor => return binary(BinOp::Xor, a, b),
                RmwOp::Nand => {
                    return binary(BinOp::And, a, b)
                        .and_then(|both| binary(BinOp::Xor, &both, &Scalar::new(Number::mask(width))));
                }
                RmwOp::Max => "smax",
                RmwOp::Min => "smin",
                RmwOp::UMax => "umax",
                RmwOp::UMin => "umin",
                RmwOp::USubSat => "usub.sat",
                RmwOp::FMax => "maxnum",
                RmwOp::FMin => "minnum",
                RmwOp::FMaximum => "maximum",
                RmwOp::FMinimum => "minimum",
                _ => "",
            };
            if let Sort::Float(kind) = sort {
                let binary = Operation::Binary(if operation == RmwOp::FAdd { BinOp::FAdd } else { BinOp::FSub });
                return float::compute(
                    &mut it.freedom,
                    if name.is_empty() { binary } else { Operation::Named(name) },
                    Flags::NONE,
                    kind,
                    &[a, b],
                );
            } else if a.is_poison() || b.is_poison() {
                return Ok(Scalar::POISON);
            }
            let (a, b) = (it.plain(a, width), it.plain(b, width));
            it.freedom.apply(&[(&a, width), (&b, width)], width, false, |known| {
                let (old, operand) = (&known[0], &known[1]);
                Ok(match operation {
                    RmwOp::UIncWrap => Scalar::new(if old >= operand { Number::ZERO } else { old + &Number::ONE }),
                    RmwOp::UDecWrap => {
                        Scalar::new(if old.is_zero() || old > operand { operand.clone() } else { old - &Number::ONE })
                    }
                    RmwOp::USubCond => Scalar::new(if old >= operand { old - operand } else { old.clone() }),
                    _ => integer::intrinsic(name, width, width, known, false).expect("the name is an intrinsic's"),
                })
            })
        })
    }
}
