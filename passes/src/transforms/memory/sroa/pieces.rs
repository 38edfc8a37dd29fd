//! Decides where each slot is cut, and whether each piece becomes a value or stays in memory.
//!
//! A slot is cut at both ends of every slice, but never inside a rigid one. Copies and fills are not rigid. Nor is an
//! integer that spans all the slices that it overlaps, which is how front ends move a small struct. Each cut is then
//! carried through the copies to the slots at their other ends, so that a copy becomes moves between equal pieces.

use std::ops::Range;

use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use memopt_ir::{Context, Function, Inst, Op, Type, TypeKind, bytes};
use rustc_hash::FxHashMap;

use super::slices::{Kind, Slice, Uses};
use crate::{Missed, Unit};

/// A slot takes no more cuts from others once it has this many.
const MAX_INHERITED_CUTS: usize = 128;
/// Each copy becomes an access for each piece that it covers. A slot stays whole if that would multiply its accesses
/// by more than this.
const MAX_GROWTH: usize = 64;
/// Accesses that straddle one another share an integer of at most this many bytes.
const MAX_STRADDLED_BYTES: u64 = 16;

/// Under `wide-copies`, a piece that is only copied may take two vector registers.
const MAX_VECTOR_BYTES: u64 = 32;

/// Where a piece's bytes go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    Register(Type),
    Memory,
    /// Nowhere: they are never read, or never written.
    Nowhere,
}

/// The bytes between two neighbouring cuts.
pub(super) struct Piece {
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) home: Home,
    /// Whether some slice covers both this piece and the one before.
    pub(super) continues: bool,
    pub(super) is_pinned: bool,
    is_read: bool,
    is_written: bool,
    /// The best type among the loads and stores of exactly this piece.
    exact: Option<Type>,
    /// Whether there is a slice other than a load or store of `exact`.
    is_mixed: bool,
    has_scalars: bool,
    /// Whether it is loaded or stored as a type that cannot be converted to others.
    is_opaque: bool,
}

/// A copy, seen from one of its ends.
#[derive(Clone, Copy)]
struct Link {
    start: u64,
    end: u64,
    other_slot: usize,
    other_start: u64,
}

/// A slot and its pieces.
pub(super) struct Slot<'a> {
    pub(super) uses: Uses<'a>,
    /// They cover the slot, in order. A slot that is to stay as it is has none.
    pub(super) pieces: BumpVec<'a, Piece>,
    /// Sorted, and disjoint.
    rigid: BumpVec<'a, Range<u64>>,
    /// Sorted, from 0 to the size.
    cuts: BumpVec<'a, u64>,
    links: BumpVec<'a, Link>,
    pub(super) stays: bool,
}

/// The slots of one round.
pub(super) struct Plan<'a> {
    pub(super) slots: Vec<Slot<'a>>,
    /// For each copy, the slot and the offset of its destination and of its source, where they are among `slots`.
    pub(super) ends: FxHashMap<Inst, [Option<(usize, u64)>; 2]>,
}

pub(super) fn plan<'a>(unit: &Unit<'a>, slots: Vec<Uses<'a>>, refused: &mut Vec<(Inst, Missed)>) -> Plan<'a> {
    let (ctx, func) = (unit.ctx, unit.func());
    let mut plan = Plan { slots: Vec::with_capacity(slots.len()), ends: FxHashMap::default() };
    for uses in slots {
        plan.add(ctx, func, unit.scratch, uses);
    }
    plan.link_copies();
    plan.share_cuts();
    for slot in plan.slots.iter_mut().filter(|slot| !slot.stays) {
        slot.make_pieces(ctx);
    }
    plan.share_types(ctx);
    let uses_vectors = unit.is_on(&super::WIDE_COPIES) && has_vector_registers(ctx, func);
    for slot in &mut plan.slots {
        slot.house_copied_pieces(ctx, func, uses_vectors);
        slot.stays |= slot.is_best_as_it_is();
        if slot.stays {
            refused.push((slot.uses.alloca, slot.reason_to_stay(ctx, func)));
        }
    }
    plan
}

/// Whether `func` may use registers of 16 bytes, as it may on x86-64 and AArch64 outside a kernel. A non-integral pointer
/// could not pass through one.
fn has_vector_registers(ctx: &Context, func: &Function) -> bool {
    let forbids = |(key, value): (memopt_ir::Symbol, memopt_ir::Symbol)| match ctx.symbol(key) {
        b"use-soft-float" => ctx.symbol(value) == b"true",
        b"target-features" => {
            let features = ctx.symbol(value).split(|&byte| byte == b',');
            features.into_iter().any(|it| matches!(it, b"-sse" | b"-sse2" | b"-neon" | b"+soft-float"))
        }
        _ => false,
    };
    ctx.has_known_architecture()
        && !func.attrs(ctx).has(memopt_ir::AttrKind::NoImplicitFloat)
        && !func.attrs(ctx).strings().any(forbids)
        && !ctx.data_layout().has_non_integral_pointers()
}

impl<'a> Plan<'a> {
    fn add(&mut self, ctx: &Context, func: &Function, scratch: &'a Bump, mut uses: Uses<'a>) {
        let index = self.slots.len();
        for slice in uses.slices.iter().filter(|slice| matches!(slice.kind, Kind::CopyIn | Kind::CopyOut)) {
            self.ends.entry(slice.inst).or_default()[usize::from(slice.kind == Kind::CopyOut)] =
                Some((index, slice.start));
        }
        // A move within the slot, done piece by piece, could overwrite what it has yet to read.
        let mut is_cast = false;
        for slice in uses.slices.iter_mut().filter(|slice| matches!(slice.kind, Kind::CopyIn | Kind::CopyOut)) {
            if let [Some((dest, to)), Some((source, from))] = self.ends[&slice.inst]
                && dest == source
                && (1..slice.end - slice.start).contains(&to.abs_diff(from))
            {
                let position = if slice.kind == Kind::CopyIn { 1 } else { 2 };
                is_cast |= func.type_of(ctx, func.operand(slice.inst, position)) != func.inst_type(uses.alloca);
                slice.kind = Kind::Pinned(position);
            }
        }
        let mut slot = Slot {
            uses,
            pieces: BumpVec::new_in(scratch),
            rigid: BumpVec::new_in(scratch),
            cuts: BumpVec::new_in(scratch),
            links: BumpVec::new_in(scratch),
            stays: is_cast,
        };
        slot.find_cuts(ctx);
        self.slots.push(slot);
    }

    fn link_copies(&mut self) {
        for index in 0..self.slots.len() {
            let Slot { uses, links, .. } = &mut self.slots[index];
            for slice in uses.slices.iter().filter(|slice| matches!(slice.kind, Kind::CopyIn | Kind::CopyOut)) {
                if let Some((other_slot, other_start)) = self.ends[&slice.inst][usize::from(slice.kind == Kind::CopyIn)]
                {
                    links.push(Link { start: slice.start, end: slice.end, other_slot, other_start });
                }
            }
        }
    }

    fn share_cuts(&mut self) {
        let linked = self.slots.iter().enumerate().filter(|(_, slot)| !slot.stays && !slot.links.is_empty());
        let mut pending: Vec<(usize, u64)> =
            linked.flat_map(|(index, slot)| slot.cuts.iter().map(move |&cut| (index, cut))).collect();
        while let Some((index, cut)) = pending.pop() {
            if cut == 0 || cut == self.slots[index].uses.size {
                continue;
            }
            for link in 0..self.slots[index].links.len() {
                let Link { start, end, other_slot, other_start } = self.slots[index].links[link];
                if start < cut && cut < end && self.slots[other_slot].inherit_cut(cut - start + other_start) {
                    pending.push((other_slot, cut - start + other_start));
                }
            }
        }
    }

    /// Gives a piece that is only copied the type of the piece at the other end, so that a pointer stays a pointer.
    fn share_types(&mut self, ctx: &Context) {
        let mut pending: Vec<(usize, usize)> = Vec::new();
        for (index, slot) in self.slots.iter().enumerate().filter(|(_, slot)| !slot.links.is_empty()) {
            pending.extend((0..slot.pieces.len()).map(|piece| (index, piece)));
        }
        while let Some((index, piece)) = pending.pop() {
            let Piece { start, end, home: home @ Home::Register(ty), .. } = self.slots[index].pieces[piece] else {
                continue;
            };
            for link in 0..self.slots[index].links.len() {
                let link = self.slots[index].links[link];
                let other = &mut self.slots[link.other_slot];
                if start < link.start || link.end < end || other.stays || bytes::plain_size(ctx, ty).is_none() {
                    continue;
                }
                let range = start - link.start + link.other_start..end - link.start + link.other_start;
                let place = other.covering(range.clone()).start;
                let twin = &mut other.pieces[place];
                if twin.is_only_copied() && (twin.start..twin.end) == range {
                    twin.home = home;
                    pending.push((link.other_slot, place));
                }
            }
        }
    }
}

impl Slot<'_> {
    /// The places of the pieces that overlap `range`.
    pub(super) fn covering(&self, range: Range<u64>) -> Range<usize> {
        self.cuts.partition_point(|&cut| cut <= range.start) - 1..self.cuts.partition_point(|&cut| cut < range.end)
    }

    fn find_cuts(&mut self, ctx: &Context) {
        let slices = &mut self.uses.slices;
        slices.sort_unstable_by_key(|slice| (slice.start, slice.inst));
        let mut rest = &slices[..];
        while let Some(first) = rest.first() {
            // A group is a run of slices that overlap one another.
            let mut end = first.end;
            let count =
                rest.iter().take_while(|next| (next.start < end).then(|| end = end.max(next.end)).is_some()).count();
            for slice in rest[..count].iter().filter(|slice| is_rigid(ctx, slice, first.start..end)) {
                match self.rigid.last_mut() {
                    Some(last) if slice.start < last.end => last.end = last.end.max(slice.end),
                    _ => self.rigid.push(slice.start..slice.end),
                }
            }
            rest = &rest[count..];
        }

        self.cuts.reserve(2 * slices.len() + 2);
        self.cuts
            .extend([0, self.uses.size].into_iter().chain(slices.iter().flat_map(|slice| [slice.start, slice.end])));
        self.cuts.sort_unstable();
        self.cuts.dedup();
        self.cuts.retain(|&cut| !is_inside(&self.rigid, cut));
        if self.cuts.len() > MAX_GROWTH {
            let accesses: usize =
                self.uses.slices.iter().map(|slice| self.covering(slice.start..slice.end).len()).sum();
            self.stays |= accesses > MAX_GROWTH * self.uses.slices.len();
        }
    }

    /// Adds a cut, and says whether it is new.
    fn inherit_cut(&mut self, cut: u64) -> bool {
        let Err(place) = self.cuts.binary_search(&cut) else { return false };
        let is_allowed = !self.stays && self.cuts.len() < MAX_INHERITED_CUTS && !is_inside(&self.rigid, cut);
        if is_allowed {
            self.cuts.insert(place, cut);
        }
        is_allowed
    }

    fn make_pieces(&mut self, ctx: &Context) {
        self.pieces.extend(self.cuts.windows(2).map(|cuts| Piece::new(cuts[0], cuts[1])));
        for slice in &self.uses.slices {
            let covered = self.covering(slice.start..slice.end);
            self.pieces[covered].iter_mut().for_each(|piece| piece.note(ctx, slice));
        }
        for piece in self.pieces.iter_mut().filter(|piece| piece.has_scalars && !piece.is_pinned) {
            piece.home = piece.choose_type(ctx).map_or(Home::Memory, Home::Register);
        }
    }

    /// Settles the pieces that no load or store, here or across a copy, has given a type.
    fn house_copied_pieces(&mut self, ctx: &Context, func: &Function, uses_vectors: bool) {
        let Op::Alloca { ty: slot_type, .. } = func.op(self.uses.alloca) else { unreachable!("a slot is an alloca") };
        for piece in self.pieces.iter_mut().filter(|piece| piece.is_only_copied()) {
            let size = piece.end - piece.start;
            let declared = find_declared_type(ctx, slot_type, piece.start, size);
            piece.home = match declared {
                _ if !piece.is_read || !piece.is_written => Home::Nowhere,
                Some(ty) if bytes::plain_size(ctx, ty) == Some(size) => Home::Register(ty),
                // A non-integral pointer may not pass through an integer.
                Some(ty) if ctx.is_pointer(ctx.scalar_type(ty)) => Home::Memory,
                _ if matches!(size, 1 | 2 | 4 | 8) => Home::Register(ctx.int_type(8 * size as u32)),
                _ if uses_vectors && size.is_multiple_of(4) && size <= MAX_VECTOR_BYTES => {
                    Home::Register(ctx.vector_type(Type::I8, size as u32))
                }
                _ => Home::Memory,
            };
        }
    }

    /// Whether all that is accessed would end up in one new slot.
    fn is_best_as_it_is(&self) -> bool {
        let mut accessed = self.pieces.iter().filter(|piece| piece.is_read || piece.is_written);
        accessed.next().is_some_and(|first| first.home == Home::Memory)
            && accessed.all(|piece| piece.home == Home::Memory && piece.continues)
    }

    fn reason_to_stay(&self, ctx: &Context, func: &Function) -> Missed {
        let pinned = self.uses.slices.iter().find(|slice| matches!(slice.kind, Kind::Pinned(_)));
        pinned.map_or(Missed::Unprofitable, |slice| match func.as_mem_intrinsic(ctx, slice.inst) {
            Some(transfer) if !transfer.volatile => Missed::VariableAccess(slice.inst),
            _ => Missed::VolatileOrAtomic,
        })
    }
}

impl Piece {
    fn new(start: u64, end: u64) -> Self {
        let (continues, is_pinned, is_read, is_written, is_mixed, has_scalars, is_opaque, exact) = Default::default();
        Self {
            start,
            end,
            home: Home::Memory,
            continues,
            is_pinned,
            is_read,
            is_written,
            exact,
            is_mixed,
            has_scalars,
            is_opaque,
        }
    }

    fn is_only_copied(&self) -> bool {
        self.home == Home::Memory && !self.has_scalars && !self.is_pinned
    }

    fn note(&mut self, ctx: &Context, slice: &Slice) {
        self.continues |= slice.start < self.start;
        self.is_pinned |= matches!(slice.kind, Kind::Pinned(_));
        self.is_read |= matches!(slice.kind, Kind::Load(_) | Kind::CopyOut | Kind::Pinned(_));
        self.is_written |= !matches!(slice.kind, Kind::Load(_) | Kind::CopyOut);
        let (Kind::Load(ty) | Kind::Store(ty)) = slice.kind else { return self.is_mixed = true };
        let is_exact = (slice.start, slice.end) == (self.start, self.end);
        if is_exact && self.exact == Some(ty) {
            return;
        }
        self.is_mixed |= !is_exact || self.exact.is_some();
        self.has_scalars = true;
        self.is_opaque |= !bytes::can_extract(ctx, ctx.int_type(8 * bytes::MAX_BYTES as u32), 0, ty);
        if is_exact && self.exact.is_none_or(|old| preference(ctx, ty) > preference(ctx, old)) {
            self.exact = Some(ty);
        }
    }

    fn choose_type(&self, ctx: &Context) -> Option<Type> {
        let size = self.end - self.start;
        if !self.is_mixed {
            return self.exact;
        }
        let integer = || (size <= MAX_STRADDLED_BYTES).then(|| ctx.int_type(8 * size as u32));
        self.exact.filter(|&ty| bytes::plain_size(ctx, ty).is_some()).or_else(integer).filter(|_| !self.is_opaque)
    }
}

/// Which of several types a piece should have. An integer survives a trip through a pointer, but a pointer that has been
/// an integer hides its object from alias analysis.
fn preference(ctx: &Context, ty: Type) -> u8 {
    match ctx.type_kind(ty) {
        TypeKind::Pointer { .. } => 3,
        TypeKind::Vector { .. } => 2,
        TypeKind::Int { .. } => 1,
        _ => 0,
    }
}

fn is_rigid(ctx: &Context, slice: &Slice, group: Range<u64>) -> bool {
    match slice.kind {
        Kind::Load(ty) | Kind::Store(ty) => {
            (slice.start..slice.end) != group || ctx.int_bits(ty).and_then(|_| bytes::plain_size(ctx, ty)).is_none()
        }
        Kind::Pinned(_) => true,
        Kind::Fill | Kind::CopyIn | Kind::CopyOut => false,
    }
}

fn is_inside(ranges: &[Range<u64>], offset: u64) -> bool {
    ranges.get(ranges.partition_point(|range| range.end <= offset)).is_some_and(|range| range.start < offset)
}

/// The scalar or vector in `ty` that holds all of a range.
fn find_declared_type(ctx: &Context, mut ty: Type, mut offset: u64, size: u64) -> Option<Type> {
    while ctx.is_aggregate(ty) {
        (_, ty, offset) = bytes::find_member(ctx, ty, offset, size)?;
    }
    Some(ty)
}
