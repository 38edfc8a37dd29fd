//! Keeps source variables visible to a debugger when their slots go.
//!
//! A variable that lived in a slot gets a `#dbg_value` after each write of a register and at each of its phis, for the
//! fragment that the register holds. The record that tied it to the slot is replaced by one for each piece that is
//! still in memory. Nothing here affects the code.

use std::collections::VecDeque;
use std::ops::Range;

use memopt_ir::debug_info::{DEREF, Expression, PLUS_UCONST, variable_bits, without_line};
use memopt_ir::ssa::Event;
use memopt_ir::{Context, DebugLocation, DebugRecord, Function, Inst, Md, MdKind, Op, Value};
use memopt_memssa::constant_gep_offset;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::Unit;

/// A variable, or a fragment of one, that lives in a slot.
struct Resident {
    variable: Md,
    at: Md,
    offset_bytes: u64,
    /// Which of the variable's bits are there, if not all.
    fragment: Option<Range<u64>>,
    /// Whether the slot holds only the variable's address.
    is_indirect: bool,
}

/// The source variables of one function. Empty if it has no debug records.
#[derive(Default)]
pub(super) struct Variables {
    /// By the slots that the function started with.
    residents: FxHashMap<Inst, SmallVec<[Resident; 1]>>,
    /// For each new slot, the original one that it was cut from and its offset there.
    origins: FxHashMap<Inst, (Inst, u64)>,
    pieces: FxHashMap<Inst, Vec<(Inst, Range<u64>)>>,
    /// The original slots of which some part is now described by values.
    has_values: FxHashSet<Inst>,
}

impl Variables {
    pub(super) fn new(ctx: &Context, func: &Function) -> Self {
        let mut this = Self::default();
        if func.has_records() {
            for record in func.all_insts().flat_map(|inst| func.records(inst)) {
                if let Some((alloca, resident)) = Resident::read(ctx, func, record) {
                    this.residents.entry(alloca).or_default().push(resident);
                }
            }
        }
        this
    }

    fn origin(&self, alloca: Inst) -> (Inst, u64) {
        self.origins.get(&alloca).copied().unwrap_or((alloca, 0))
    }

    /// Notes that these bytes of `old` are now the slot `new`.
    pub(super) fn moved(&mut self, old: Inst, bytes: Range<u64>, new: Inst) {
        let (original, base) = self.origin(old);
        if self.residents.contains_key(&original) {
            self.origins.insert(new, (original, base + bytes.start));
            self.pieces.entry(original).or_default().push((new, base + bytes.start..base + bytes.end));
        }
    }

    /// Describes the register that these bytes of `alloca` have become. Its writes are not erased yet.
    pub(super) fn promoted(
        &mut self,
        ctx: &Context,
        func: &mut Function,
        (alloca, bytes): (Inst, Range<u64>),
        events: &[Event],
        phis: &[Inst],
    ) {
        let (original, base) = self.origin(alloca);
        for resident in self.residents.get(&original).into_iter().flatten() {
            let Some(mut expression) = resident.describe(ctx, base + bytes.start..base + bytes.end) else { continue };
            expression.elements.extend(resident.is_indirect.then_some(DEREF));
            self.has_values.insert(original);
            let (variable, expression, at) =
                (resident.variable, expression.intern(ctx), without_line(ctx, resident.at));
            let record = |value| DebugRecord::Value { location: DebugLocation::Value(value), variable, expression, at };
            for &event in events {
                if let Event::Write { at, value } = event
                    && !func.is_lifetime_marker(ctx, at)
                {
                    insert_after(ctx, func, at, record(value));
                }
            }
            for &phi in phis {
                if let Some(first) = func.first_insertion_point(func.block_of(phi)) {
                    func.records_mut(first).push_front(record(phi.into()));
                }
            }
        }
    }

    /// Replaces the records that tie variables to slots that are gone.
    pub(super) fn finish(&self, unit: &mut Unit) {
        if self.residents.keys().all(|&alloca| unit.func().is_live(alloca)) {
            return;
        }
        let (ctx, (func, _)) = (unit.ctx, unit.edit_freely());
        func.edit_records(|func, records| {
            let find_gone = |record: &DebugRecord| Resident::read(ctx, func, record).filter(|it| !func.is_live(it.0));
            if records.iter().any(|record| find_gone(record).is_some()) {
                for record in std::mem::take(records) {
                    match find_gone(&record) {
                        Some((alloca, resident)) => self.describe_pieces(ctx, func, alloca, &resident, records),
                        None => records.push_back(record),
                    }
                }
            }
        });
    }

    fn describe_pieces(
        &self,
        ctx: &Context,
        func: &Function,
        alloca: Inst,
        resident: &Resident,
        out: &mut VecDeque<DebugRecord>,
    ) {
        let Resident { variable, at, .. } = *resident;
        let is_tracked = func.metadata(ctx, alloca, MdKind::DI_ASSIGN_ID).is_some();
        for (piece, bytes) in self.pieces.get(&alloca).into_iter().flatten().filter(|piece| func.is_live(piece.0)) {
            let Some(mut expression) = resident.describe(ctx, bytes.clone()) else { continue };
            expression.elements.extend(resident.is_indirect.then_some(DEREF));
            let location = DebugLocation::Value((*piece).into());
            // The back end ignores the values of a variable that also has a `#dbg_declare`.
            out.push_back(if is_tracked || self.has_values.contains(&alloca) {
                expression.elements.push(DEREF);
                DebugRecord::Value { location, variable, expression: expression.intern(ctx), at }
            } else {
                DebugRecord::Declare { location, variable, expression: expression.intern(ctx), at }
            });
        }
    }
}

/// Puts `record` just after `write` and the `#dbg_assign`s that belong to it, unless one of those says the same.
fn insert_after(ctx: &Context, func: &mut Function, write: Inst, record: DebugRecord) {
    let own = func.metadata(ctx, write, MdKind::DI_ASSIGN_ID);
    let records = func.records_mut(func.next_inst(write).expect("a write is no terminator"));
    let mut place = 0;
    for earlier in records.iter() {
        match (earlier, &record) {
            (DebugRecord::Assign { id, .. }, _) if Some(*id) != own => break,
            (
                DebugRecord::Assign { location, variable, expression, .. },
                DebugRecord::Value { location: new, variable: of, expression: part, .. },
            ) => {
                if (location, variable, expression) == (new, of, part) {
                    return;
                }
                place += 1;
            }
            _ => break,
        }
    }
    records.insert(place, record);
}

impl Resident {
    /// The slot that `record` says a variable lives in: a `#dbg_declare`, the `#dbg_assign` of the `alloca` itself, or
    /// a `#dbg_value` that reads through the address.
    fn read(ctx: &Context, func: &Function, record: &DebugRecord) -> Option<(Inst, Self)> {
        let (address, variable, expression, at) = match *record {
            DebugRecord::Declare { location: ref address, variable, expression, at }
            | DebugRecord::Value { location: ref address, variable, expression, at }
            | DebugRecord::Assign { ref address, variable, expression, at, .. } => (address, variable, expression, at),
            _ => return None,
        };
        let &DebugLocation::Value(address) = address else { return None };
        let (base, step): (Value, _) = constant_gep_offset(ctx, func, address).unwrap_or((address, 0));
        let (alloca, Op::Alloca { .. }) = func.def(base)? else { return None };
        let Expression { mut elements, fragment } = Expression::read(ctx, expression)?;
        match *record {
            DebugRecord::Value { .. } => {
                elements.pop().filter(|&last| last == DEREF)?;
            }
            DebugRecord::Assign { id, address_expression, .. } => {
                func.metadata(ctx, alloca, MdKind::DI_ASSIGN_ID).filter(|&own| own == id)?;
                elements = Expression::read(ctx, address_expression)?.elements;
            }
            _ => {}
        }
        let (offset, is_indirect) = match elements[..] {
            [] => (0, false),
            [PLUS_UCONST, offset] => (offset, false),
            [DEREF] => (0, true),
            _ => return None,
        };
        Some((alloca, Self { variable, at, offset_bytes: offset.checked_add_signed(step)?, fragment, is_indirect }))
    }

    /// An expression that names the part of the variable that starts at the first of these bytes of the slot.
    fn describe(&self, ctx: &Context, bytes: Range<u64>) -> Option<Expression> {
        let start = 8 * bytes.start.checked_sub(self.offset_bytes)?;
        let (size, total) = (8 * (bytes.end - bytes.start), variable_bits(ctx, self.variable));
        let Some(held) = self.fragment.clone().or(total.map(|total| 0..total)).filter(|_| !self.is_indirect) else {
            return (start == 0).then(|| Expression { fragment: self.fragment.clone(), ..Expression::default() });
        };
        let first = held.start.checked_add(start)?;
        let part = first..first.saturating_add(size).min(held.end);
        // A register with more than the variable has it in its low bits only on a little-endian target.
        if part.is_empty() || part.end - part.start < size && ctx.data_layout().is_big_endian() {
            return None;
        }
        Some(Expression {
            fragment: Some(part).filter(|part| (part.start, Some(part.end)) != (0, total)),
            ..Expression::default()
        })
    }
}
