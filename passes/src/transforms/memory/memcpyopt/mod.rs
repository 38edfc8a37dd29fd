//! Copy optimization: bytes go straight from where they are made to where they are needed.
//!
//! - `forward`: a copy of a copy, of a memset, of a constant or of undefined memory.
//! - `arguments`: a call is handed the original, and not a copy that it only reads.
//! - `call_slot`: a call writes its result where it would be copied to.
//! - `coalesce`: two objects joined by a copy become one.
//! - `split`: a copy of something that was written in pieces.
//! - `allocate_first`: a block is allocated before the value that is to be copied into it is made.
//! - `widen`: a copy takes in a neighbouring load and store.
//! - `memset`: neighbouring stores of one byte become a memset.
//!
//! Forwarding moves a read later, and the call slot moves a write earlier, so each first shows that the memory is
//! untouched in between. Most leave the first copy dead, for `dse` to remove.
//! Cost: a few bounded walks for each copy.

mod allocate_first;
mod arguments;
mod call_slot;
mod coalesce;
mod forward;
mod lifetimes;
mod memset;
mod split;
mod widen;

use memopt_ir::{Inst, Intrinsic, Load, MemSource, Op, Store, Value};
use memopt_memssa::{AccessKind, Alias, BaseKind, Editor, Location, View};

use crate::analysis::liveness::Liveness;
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::transfers::arg_align;
use crate::{Missed, PassInfo, Report, Switch, Unit};

static COALESCE: Switch = Switch { name: "coalesce", default: true };
static WIDEN: Switch = Switch { name: "widen", default: true };

statistics!("memcpyopt" {
    EMPTY "empty copies and copies in place removed",
    FORWARDED "copies forwarded through an earlier copy",
    FROM_MEMSET "copies of one repeated byte turned into memsets",
    FROM_UNDEFINED "copies of undefined memory removed",
    TO_MEMCPY "memmoves turned into memcpys",
    BYVAL "byval arguments forwarded",
    READ_ONLY "read-only arguments forwarded",
    CALL_SLOTS "call results written in place",
    COALESCED "objects merged across a copy",
    SPLIT "copies split by what wrote their source",
    ALLOCATED_FIRST "allocations moved above the making of their contents",
    WIDENED "stores taken into a neighbouring copy",
    MEMSETS "memsets formed from stores",
    PAIRS "aggregate loads and stores turned into copies",
});

pub(crate) static PASS: PassInfo = PassInfo {
    switches: &[&COALESCE, &WIDEN],
    statistics: STATISTICS,
    ..PassInfo::new("memcpyopt", "Removes and forwards copies, and forms memsets", Action::Function(run))
};

/// How many times one copy is forwarded before the pass moves on. Earlier copies have been forwarded already.
const MAX_FORWARDS: usize = 4;

const MAX_ALLOCATIONS_MOVED: usize = 16;

/// A memcpy or memmove, or a load whose only use is a store.
#[derive(Clone, Copy)]
struct Copy {
    /// The instruction that reads, and the one that writes; the same for a memcpy.
    reader: Inst,
    writer: Inst,
    source: Location,
    dest: Location,
    dest_pointer: Value,
}

impl Copy {
    fn of(view: &View, writer: Inst) -> Option<Self> {
        if let Some((load, store)) = load_and_store(view, writer) {
            let (source, dest) = (view.location(load.inst)?, view.location(writer)?);
            return Some(Self { reader: load.inst, writer, source, dest, dest_pointer: store.pointer });
        }
        let transfer = view.func.as_mem_intrinsic(view.ctx, writer).filter(|transfer| !transfer.volatile)?;
        let (source, dest) = (view.source_location(transfer)?, view.dest_location(transfer));
        Some(Self { reader: writer, writer, source, dest, dest_pointer: transfer.dest })
    }

    fn erase(self, editor: &mut Editor) {
        editor.erase(self.writer);
        if self.reader != self.writer {
            editor.erase(self.reader);
        }
    }
}

/// The pair that `inst` is the store of, if the two carry every bit of their bytes.
fn load_and_store(view: &View, inst: Inst) -> Option<(Load, Store)> {
    let func = view.func;
    let store = func.as_store(inst).filter(|store| store.access.is_simple())?;
    let load = func.as_load(store.value.as_inst()?).filter(|load| load.access.is_simple())?;
    (func.single_user(load.inst).is_some() && func.block_of(load.inst) == func.block_of(inst)).then_some((load, store))
}

struct MemCpyOpt<'a> {
    report: &'a mut Report,
    liveness: Liveness,
    coalesces: bool,
    widens: bool,
    /// The copies from a slot into a new block that have stayed.
    into_heap: Vec<Inst>,
}

fn run(unit: &mut Unit) {
    let (scratch, coalesces, widens) = (unit.scratch, unit.is_on(&COALESCE), unit.is_on(&WIDEN));
    let (mut editor, report) = unit.edit();
    let mut pass = MemCpyOpt { report, liveness: Liveness::default(), coalesces, widens, into_heap: Vec::new() };
    let mut accesses = bumpalo::collections::Vec::new_in(scratch);
    let mut has_copies = false;
    for &block in editor.flow().loops().order() {
        memset::form_in(&mut editor, pass.report, block);
        accesses.clear();
        accesses.extend(editor.view().ssa().accesses(block));
        for &access in &accesses {
            let view = editor.view();
            if view.ssa().kind(access).is_none_or(|kind| kind == AccessKind::Exit) {
                continue;
            }
            if let Some(copy) = Copy::of(&view, access) {
                has_copies |= copy.reader == copy.writer || view.ctx.is_aggregate(view.func.inst_type(copy.reader));
                pass.visit_copy(&mut editor, copy);
            } else if has_copies && matches!(view.func.op(access), Op::Call(_) | Op::Invoke(_)) {
                arguments::forward(&mut editor, pass.report, access);
            }
        }
    }
    // Each move changes the graph, and so costs a new MemorySSA.
    for writer in pass.into_heap.into_iter().take(MAX_ALLOCATIONS_MOVED) {
        let (editor, report) = unit.edit();
        let copy = editor.func().is_live(writer).then(|| Copy::of(&editor.view(), writer)).flatten();
        if let Some(plan) = copy.and_then(|copy| allocate_first::check(&editor.view(), copy)) {
            report.passed(&ALLOCATED_FIRST, writer);
            let ctx = unit.ctx;
            allocate_first::apply(ctx, unit.edit_freely().0, plan);
        }
    }
}

impl MemCpyOpt<'_> {
    fn visit_copy(&mut self, editor: &mut Editor, mut copy: Copy) {
        if copy.reader != copy.writer {
            match pair_to_copy(editor, copy) {
                Some(whole) => {
                    self.report.passed(&PAIRS, copy.writer);
                    copy = Copy::of(&editor.view(), whole).expect("it was just made");
                }
                None => {
                    return self
                        .write_in_place(editor, copy)
                        .unwrap_or_else(|reason| self.report.missed(copy.writer, reason));
                }
            }
        }
        while let Some(plan) = self.widens.then(|| widen::check(&editor.view(), copy)).flatten() {
            self.report.passed(&WIDENED, copy.writer);
            let wider = widen::apply(editor, copy, plan);
            copy = Copy::of(&editor.view(), wider).expect("it was just made");
        }
        // Forwarding would fill the undefined bytes of a constant along with the others.
        if copy.source.address.kind == BaseKind::Global
            && let Some(pieces) = split::check(&editor.view(), copy)
        {
            self.report.passed(&SPLIT, copy.writer);
            return split::apply(editor, copy, pieces);
        }
        for _ in 0..MAX_FORWARDS {
            let reason = match forward::check(&editor.view(), copy) {
                Ok(plan) => match forward::apply(editor, self.report, copy, plan)
                    .and_then(|new| Copy::of(&editor.view(), new))
                {
                    Some(forwarded) => {
                        copy = forwarded;
                        continue;
                    }
                    None => return,
                },
                Err(reason) => reason,
            };
            return match self.write_in_place(editor, copy) {
                Ok(()) => {}
                Err(_) if let Some(pieces) = split::check(&editor.view(), copy) => {
                    self.report.passed(&SPLIT, copy.writer);
                    split::apply(editor, copy, pieces);
                }
                Err(Missed::UnsuitableObject) => self.keep(editor, copy, reason),
                Err(reason) => self.keep(editor, copy, reason),
            };
        }
    }

    /// Has whatever makes the source's bytes write them to the destination, so that `copy` can go.
    fn write_in_place(&mut self, editor: &mut Editor, copy: Copy) -> Result<(), Missed> {
        let reason = match call_slot::check(&editor.view(), copy) {
            Ok(plan) => {
                self.report.passed(&CALL_SLOTS, copy.writer);
                call_slot::apply(editor, copy, plan);
                return Ok(());
            }
            Err(reason) => reason,
        };
        if !self.coalesces {
            return Err(reason);
        }
        let plan = coalesce::check(&editor.view(), &mut self.liveness, copy)?;
        self.report.passed(&COALESCED, copy.writer);
        coalesce::apply(editor, plan);
        Ok(())
    }

    /// Leaves a copy in place, as a memcpy if its two sides are disjoint.
    fn keep(&mut self, editor: &mut Editor, copy: Copy, reason: Missed) {
        self.report.missed(copy.writer, reason);
        let view = editor.view();
        let kinds = (copy.source.address.kind, copy.dest.address.kind);
        self.into_heap.extend((kinds == (BaseKind::Stack, BaseKind::Fresh)).then_some(copy.writer));
        let transfer = view.func.as_mem_intrinsic(view.ctx, copy.writer).expect("a pair is not kept here");
        if let (Intrinsic::Memmove, MemSource::Pointer(source)) = (transfer.intrinsic, transfer.source)
            && are_disjoint(&view, &copy.source, &copy.dest)
            && view.effects().allows_builtin(b"memcpy")
        {
            self.report.passed(&TO_MEMCPY, copy.writer);
            let [to, from] = [0, 1].map(|position| arg_align(view.ctx, view.func, copy.writer, position));
            editor.insert_before(copy.writer, |cursor| {
                let new = cursor.copy(Intrinsic::Memcpy, (transfer.dest, to), (source, from), transfer.length);
                cursor.func.set_attachments(new, cursor.func.attachments(copy.writer));
            });
            editor.erase(copy.writer);
        }
    }
}

/// Succeeds if the pass would remove the memcpy or memmove `inst`, or have it read something else.
pub(crate) fn check_removable(view: &View, liveness: &mut Liveness, inst: Inst) -> Result<(), Missed> {
    let copy = Copy::of(view, inst).ok_or(Missed::VolatileOrAtomic)?;
    let is_removable = forward::check(view, copy).is_ok() || call_slot::check(view, copy).is_ok();
    if is_removable { Ok(()) } else { coalesce::check(view, liveness, copy).map(drop) }
}

/// Whether writing `dest` leaves `source` alone.
fn are_disjoint(view: &View, source: &Location, dest: &Location) -> bool {
    let (source, dest) = (source.without_promises(), dest.without_promises());
    view.alias(&source, &dest) == Alias::No || view.is_constant(&source)
}

/// Turns the load and store of a whole aggregate into one copy, which code generation handles far better.
fn pair_to_copy(editor: &mut Editor, pair: Copy) -> Option<Inst> {
    let view = editor.view();
    let (load, store) = load_and_store(&view, pair.writer).filter(|(load, _)| view.ctx.is_aggregate(load.ty))?;
    let bytes = pair.source.size.bytes()?;
    let (intrinsic, name) = match are_disjoint(&view, &pair.source, &pair.dest) {
        true => (Intrinsic::Memcpy, b"memcpy".as_slice()),
        false => (Intrinsic::Memmove, b"memmove".as_slice()),
    };
    // The copy reads the source when the store runs, and reads its padding too.
    if !view.effects().allows_builtin(name)
        || !view.may_read_later(load.inst, store.inst, &pair.source.without_promises())
    {
        return None;
    }
    let length = view.ctx.uint(memopt_ir::Type::I64, bytes.into()).into();
    let whole = editor.insert_before(store.inst, |cursor| {
        cursor.copy(intrinsic, (store.pointer, store.access.align), (load.pointer, load.access.align), length)
    });
    pair.erase(editor);
    Some(whole)
}
