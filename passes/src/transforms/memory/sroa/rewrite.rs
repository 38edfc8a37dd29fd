//! Turns each access of a slot into reads and writes of the pieces that it covers.
//!
//! A piece in a register, a piece in a new slot, and the memory at the far end of a copy are all a [`Place`], which can
//! be read and written at any offset and type. A load, a store, a fill and a copy are each a loop over places.

use std::ops::Range;

use memopt_ir::{
    Align, Attr, CastOp, Context, Cursor, Flags, Function, Inst, Intrinsic, Md, MdKind, MemSource, Op, Position, Type,
    Value, bytes,
};
use smallvec::{SmallVec, smallvec};

use super::merges::name_after;
use super::pieces::{Home, Plan, Slot};
use super::registers::{Part, Register, Registers};
use super::slices::{Kind, Slice};
use super::{PIECES, SPLIT, Worklist};
use crate::{Report, Unit};

/// Where some bytes are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Register {
        register: Register,
        ty: Type,
        alloca: Inst,
    },
    /// A new slot.
    Slot(Value, Align),
    /// The far end of a copy.
    Outside(Value, Align),
    Nowhere,
}

/// The part of an access that falls in one place.
#[derive(Clone, Copy)]
struct Segment {
    place: Place,
    /// Its offset in the place.
    offset: u64,
    /// Its offset in the access.
    start: u64,
    size: u64,
}

type Segments = SmallVec<[Segment; 8]>;

/// A slot's place for each piece, and the offset in the slot at which that place starts.
type Places = Vec<(Place, u64)>;

pub(super) fn rewrite(unit: &mut Unit, plan: Plan, registers: &mut Registers, worklist: &mut Worklist) {
    if plan.slots.iter().all(|slot| slot.stays) {
        return;
    }
    let ctx = unit.ctx;
    let (func, report) = unit.edit_freely();
    let first_new = func.inst_capacity();
    let places: Vec<Places> =
        plan.slots.iter().map(|slot| make_places(ctx, func, slot, registers, worklist, report)).collect();
    for (index, slot) in plan.slots.iter().enumerate().filter(|(_, slot)| !slot.stays) {
        for slice in &slot.uses.slices {
            let cursor = Cursor::before(ctx, func, slice.inst);
            let mut rewriter = Rewriter { cursor, inst: slice.inst, registers, worklist, last_write: None };
            rewriter.rewrite(&plan, &places, index, slice);
        }
        registers.to_erase.extend_from_slice(&slot.uses.lifetime_markers);
        registers.to_erase.extend_from_slice(&slot.uses.leftovers);
        registers.to_erase.push(slot.uses.alloca);
    }
    registers.created.extend((first_new..func.inst_capacity()).map(|index| Inst::from_u32(index as u32)));
}

/// Declares the registers of `slot`, and allocates a new slot for each run of pieces that are accessed together.
fn make_places(
    ctx: &Context,
    func: &mut Function,
    slot: &Slot,
    registers: &mut Registers,
    worklist: &mut Worklist,
    report: &mut Report,
) -> Places {
    let (alloca, mut places) = (slot.uses.alloca, Places::with_capacity(slot.pieces.len()));
    let Op::Alloca { align, .. } = func.op(alloca) else { unreachable!("a slot is an alloca") };
    if slot.stays {
        return places;
    }
    report.passed(&SPLIT, alloca);
    let runs = slot.pieces.chunk_by(|a, b| a.home == Home::Memory && b.home == Home::Memory && b.continues);
    for (number, run) in runs.enumerate() {
        let (mut start, end) = (run[0].start, run[run.len() - 1].end);
        let place = match run[0].home {
            Home::Nowhere => Place::Nowhere,
            Home::Register(ty) => {
                let register = registers.declare(ty, alloca, Some(Part { number, bytes: start..end }));
                slot.uses
                    .lifetime_markers
                    .iter()
                    .for_each(|&marker| registers.mark_lifetime(ctx, func, register, marker));
                report.count(&PIECES);
                Place::Register { register, ty, alloca }
            }
            Home::Memory => {
                // A pinned access keeps the alignment that it states, so its bytes must keep theirs.
                if run.iter().any(|piece| piece.is_pinned) {
                    start -= start % align.bytes();
                }
                let align = align.at_offset(start as i64);
                let new = allocate(ctx, func, slot, end - start, align);
                name_after(func, new, alloca, &format!(".sroa.{number}"));
                registers.variables.moved(alloca, start..end, new);
                worklist.push(new);
                Place::Slot(new.into(), align)
            }
        };
        places.extend(run.iter().map(|_| (place, start)));
    }
    places
}

/// A new slot beside `slot`, with the same lifetime.
fn allocate(ctx: &Context, func: &mut Function, slot: &Slot, size: u64, align: Align) -> Inst {
    let old = slot.uses.alloca;
    let op = Op::Alloca { ty: ctx.array_type(Type::I8, size), align, kind: memopt_ir::AllocaKind::Plain };
    let pointer = func.inst_type(old);
    let new = Cursor::before(ctx, func, old).inst(op, pointer, &[ctx.uint(Type::I32, 1).into()]);
    for &marker in &slot.uses.lifetime_markers {
        let copy = func.clone_inst(marker);
        func.set_operand(copy, 1, new.into());
        // An `align` or a `dereferenceable` on the marker is about the old slot.
        func.edit_call_attrs(ctx, copy, |attrs| {
            let is_kept = |attr: &Attr| matches!(attr, Attr::Flag(_));
            attrs.set_param(0, ctx.filter_attrs(attrs.param(0), is_kept));
        });
        func.insert(copy, Position::Before(marker));
    }
    new
}

fn find_segments(slot: &Slot, places: &Places, range: Range<u64>) -> Segments {
    let mut segments = Segments::new();
    for index in slot.covering(range.clone()) {
        let (piece, (place, base)) = (&slot.pieces[index], places[index]);
        let (start, end) = (piece.start.max(range.start), piece.end.min(range.end));
        match segments.last_mut() {
            Some(last) if last.place == place => last.size += end - start,
            _ => segments.push(Segment { place, offset: start - base, start: start - range.start, size: end - start }),
        }
    }
    segments
}

impl Segment {
    /// The part that lies in this range of the access.
    fn narrow(self, range: Range<u64>) -> Self {
        Self {
            offset: self.offset + range.start - self.start,
            start: range.start,
            size: range.end - range.start,
            ..self
        }
    }

    /// The type of its register, if it is all of one.
    fn whole_type(self, ctx: &Context) -> Option<Type> {
        let Place::Register { ty, .. } = self.place else { return None };
        (ctx.store_bytes(ty) == Some(self.size)).then_some(ty)
    }

    fn integer(self, ctx: &Context) -> Type {
        ctx.int_type(8 * self.size as u32)
    }
}

/// Rewrites one instruction.
struct Rewriter<'a> {
    cursor: Cursor<'a>,
    inst: Inst,
    registers: &'a mut Registers,
    worklist: &'a mut Worklist,
    /// Writes take effect at `inst`, so a read before it does not see one that is already listed.
    last_write: Option<(Register, Value)>,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, plan: &Plan, places: &[Places], index: usize, slice: &Slice) {
        let own = find_segments(&plan.slots[index], &places[index], slice.start..slice.end);
        let size = slice.end - slice.start;
        let inside = |end: usize| plan.ends[&slice.inst][end].filter(|&(other, _)| !plan.slots[other].stays);
        match slice.kind {
            Kind::Pinned(position) => {
                let (address, _) = self.address(own[0]);
                return self.cursor.func.set_operand(self.inst, position, address);
            }
            Kind::Load(ty) => return self.load(&own, ty),
            Kind::Store(_) => self.store(&own),
            Kind::Fill => self.fill(&own),
            Kind::CopyIn => {
                let source = match inside(1) {
                    Some((other, start)) => find_segments(&plan.slots[other], &places[other], start..start + size),
                    None => self.outside(1, size),
                };
                self.copy(&own, &source);
            }
            // The destination's turn deals with it.
            Kind::CopyOut if inside(0).is_some() => return,
            Kind::CopyOut => {
                let dest = self.outside(0, size);
                self.copy(&dest, &own);
            }
        }
        self.registers.to_erase.push(self.inst);
    }

    /// The memory that an argument of the copy points to. If it is a slot, its accesses are about to change.
    fn outside(&mut self, argument: usize, size: u64) -> Segments {
        let (ctx, func) = (self.cursor.ctx, &*self.cursor.func);
        let call = func.as_call(ctx, self.inst).expect("a copy is a call");
        self.worklist.wake(ctx, func, call.args[argument]);
        let place = Place::Outside(call.args[argument], call.arg_align(argument).unwrap_or(Align::ONE));
        smallvec![Segment { place, offset: 0, start: 0, size }]
    }

    fn load(&mut self, segments: &[Segment], ty: Type) {
        let ctx = self.cursor.ctx;
        let value = match *segments {
            [Segment { place: Place::Register { register, ty: own, .. }, .. }] if own == ty => {
                return self.registers.read(register, self.inst);
            }
            [only] => self.read(only, ty),
            _ => {
                let read = |segment: &Segment| (segment.start, self.read(*segment, segment.integer(ctx)));
                let parts: SmallVec<[_; 8]> = segments.iter().map(read).collect();
                bytes::concatenate(&mut self.cursor, &parts, ty)
            }
        };
        self.cursor.func.replace_and_erase(self.inst, value);
    }

    fn store(&mut self, segments: &[Segment]) {
        let (ctx, value) = (self.cursor.ctx, self.cursor.func.operand(self.inst, 0));
        self.worklist.wake(ctx, self.cursor.func, value);
        if let [only] = *segments {
            return self.write(only, value);
        }
        for &segment in segments {
            let part = bytes::extract(&mut self.cursor, value, segment.start, segment.integer(ctx));
            self.write(segment, part);
        }
    }

    fn fill(&mut self, segments: &[Segment]) {
        let ctx = self.cursor.ctx;
        let fill = self.cursor.func.as_mem_intrinsic(ctx, self.inst).expect("a fill is a memset");
        let MemSource::Byte(byte) = fill.source else { unreachable!("a fill is a memset") };
        for &segment in segments {
            match segment.place {
                Place::Register { .. } => {
                    let value =
                        bytes::splat(&mut self.cursor, byte, segment.whole_type(ctx).unwrap_or(segment.integer(ctx)));
                    self.write(segment, value);
                }
                Place::Nowhere => {}
                _ => {
                    let (dest, length) = (self.address(segment), self.length(segment));
                    self.cursor.memset(dest, byte, length);
                }
            }
        }
    }

    fn copy(&mut self, dests: &[Segment], mut sources: &[Segment]) {
        let ctx = self.cursor.ctx;
        for &dest in dests {
            let (mut start, end) = (dest.start, dest.start + dest.size);
            // A register that is filled in several steps keeps nothing of its old value.
            if let Some(ty) = dest.whole_type(ctx).filter(|_| sources[0].start + sources[0].size < end) {
                self.write(dest, ctx.undef(ty).into());
            }
            while start < end {
                let source_end = sources[0].start + sources[0].size;
                let range = start..end.min(source_end);
                self.copy_segment(dest.narrow(range.clone()), sources[0].narrow(range.clone()));
                start = range.end;
                sources = &sources[usize::from(start == source_end)..];
            }
        }
    }

    fn copy_segment(&mut self, dest: Segment, source: Segment) {
        let ctx = self.cursor.ctx;
        match (dest.place, source.place) {
            (Place::Register { .. }, _) | (Place::Slot(..) | Place::Outside(..), Place::Register { .. }) => {
                let ty = source.whole_type(ctx).or(dest.whole_type(ctx)).unwrap_or_else(|| dest.integer(ctx));
                let value = self.read(source, ty);
                self.write(dest, value);
            }
            (Place::Nowhere, _) => {}
            // The destination may hold poison, which the copy would turn into `undef`. `dse` can tell whether it does.
            (_, Place::Nowhere) => {
                let (to, length) = (self.address(dest), self.length(dest));
                self.cursor.memset(to, ctx.undef(Type::I8).into(), length);
            }
            _ => {
                let is_inline = self.cursor.func.intrinsic(ctx, self.inst) == Some(Intrinsic::MemcpyInline);
                let intrinsic = if is_inline { Intrinsic::MemcpyInline } else { Intrinsic::Memcpy };
                let (to, from, length) = (self.address(dest), self.address(source), self.length(dest));
                let copy = self.cursor.copy(intrinsic, to, from, length);
                self.copy_tags(copy, dest);
            }
        }
    }

    fn read(&mut self, segment: Segment, ty: Type) -> Value {
        let ctx = self.cursor.ctx;
        match segment.place {
            Place::Register { register, ty: own, alloca } => {
                let whole = self.read_register(register, own, alloca);
                let via = if bytes::can_extract(ctx, own, segment.offset, ty) { ty } else { segment.integer(ctx) };
                let part = bytes::extract(&mut self.cursor, whole, segment.offset, via);
                bytes::extract(&mut self.cursor, part, 0, ty)
            }
            Place::Nowhere => ctx.undef(ty).into(),
            Place::Slot(..) | Place::Outside(..) => {
                let (address, align) = self.address(segment);
                let load = self.cursor.load(ty, address, align);
                self.copy_tags(load, segment);
                load.into()
            }
        }
    }

    fn read_register(&mut self, register: Register, ty: Type, alloca: Inst) -> Value {
        if let Some((_, value)) = self.last_write.filter(|&(written, _)| written == register) {
            return value;
        }
        // It only holds the place of the value until promotion.
        let read = self.cursor.load(ty, alloca.into(), Align::ONE);
        self.registers.read(register, read);
        read.into()
    }

    fn write(&mut self, segment: Segment, value: Value) {
        match segment.place {
            Place::Register { register, ty, alloca } => {
                let value = if self.cursor.type_of(value) == ty {
                    value
                } else {
                    self.merge(segment, value, register, ty, alloca)
                };
                self.registers.write(register, self.inst, value);
                self.last_write = Some((register, value));
            }
            Place::Nowhere => {}
            Place::Slot(..) | Place::Outside(..) => {
                let (address, align) = self.address(segment);
                let store = self.cursor.store(value, address, align);
                self.copy_tags(store, segment);
            }
        }
    }

    /// What a register of type `ty` holds after `part`, of another type, is written to `segment`.
    fn merge(&mut self, segment: Segment, mut part: Value, register: Register, ty: Type, alloca: Inst) -> Value {
        let (ctx, own) = (self.cursor.ctx, self.cursor.type_of(part));
        if !bytes::can_insert(ctx, ty, segment.offset, own) {
            part = match ctx.int_bits(own) {
                Some(_) => self.cursor.cast(CastOp::ZExt, part, segment.integer(ctx)),
                None => bytes::extract(&mut self.cursor, part, 0, segment.integer(ctx)),
            };
        }
        // Memory is poison byte by byte, and a register lane by lane. Without freezing, a poison field would spread to
        // its neighbours:
        //
        //   store i32 poison, ptr %low
        //   store i32 1, ptr %high
        //   %one = load i32, ptr %high
        let lane_size = ctx.store_bytes(ctx.scalar_type(ty)).expect("a mixed register has a fixed size");
        let own_lane_size = ctx.store_bytes(ctx.scalar_type(own)).expect("a slice has a fixed size");
        let shares_lanes = !segment.offset.is_multiple_of(lane_size) || !own_lane_size.is_multiple_of(lane_size);
        let freeze = |cursor: &mut Cursor, value: Value| {
            if shares_lanes { cursor.inst(Op::Freeze, cursor.type_of(value), &[value]).into() } else { value }
        };
        part = freeze(&mut self.cursor, part);
        if segment.whole_type(ctx).is_some() {
            return bytes::extract(&mut self.cursor, part, 0, ty);
        }
        let old = self.read_register(register, ty, alloca);
        let old = freeze(&mut self.cursor, old);
        bytes::insert(&mut self.cursor, old, segment.offset, part)
    }

    fn address(&mut self, segment: Segment) -> (Value, Align) {
        let (Place::Slot(base, align) | Place::Outside(base, align)) = segment.place else {
            unreachable!("only memory has an address")
        };
        let offset = segment.offset as i64;
        (self.cursor.offset(base, offset, Flags::INBOUNDS), align.at_offset(offset))
    }

    /// The size of `segment`, in the type of the fill's or the copy's length.
    fn length(&self, segment: Segment) -> Value {
        self.cursor.ctx.uint(self.cursor.type_of(self.cursor.func.operand(self.inst, 3)), segment.size.into()).into()
    }

    /// Tells alias analysis about `access` what it knew about that part of the original.
    fn copy_tags(&mut self, access: Inst, segment: Segment) {
        use MdKind as K;
        let (ctx, func) = (self.cursor.ctx, &mut *self.cursor.func);
        func.set_attachments(access, func.attachments(self.inst));
        func.retain_metadata(ctx, access, |kind| {
            matches!(
                kind,
                K::TBAA | K::ALIAS_SCOPE | K::NOALIAS | K::ACCESS_GROUP | K::PARALLEL_LOOP_ACCESS | K::NOSANITIZE
            )
        });
        if let Some(tag) =
            func.metadata(ctx, self.inst, K::TBAA_STRUCT).and_then(|fields| find_field_tag(ctx, fields, segment))
        {
            func.set_metadata(ctx, access, K::TBAA, Some(tag));
        }
    }
}

/// The tag that a `!tbaa.struct`, a list of offset, size and tag, gives to exactly these bytes and to no other field.
fn find_field_tag(ctx: &Context, fields: Md, segment: Segment) -> Option<Md> {
    let fields: SmallVec<[Option<Md>; 12]> = ctx.md_tuple(fields)?.collect();
    let mut found = None;
    for field in fields.chunks_exact(3) {
        let (start, size) = (ctx.as_u64(ctx.md_const(field[0]?)?)?, ctx.as_u64(ctx.md_const(field[1]?)?)?);
        let overlaps = start < segment.start + segment.size && segment.start < start.saturating_add(size);
        if overlaps && ((start, size) != (segment.start, segment.size) || found.replace(field[2]?).is_some()) {
            return None;
        }
    }
    found.filter(|&tag| memopt_ir::verify::is_tbaa_tag(ctx, tag))
}
