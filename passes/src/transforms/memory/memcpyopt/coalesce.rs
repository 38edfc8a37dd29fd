//! Storage coalescing: two objects joined by a copy become one, as a register allocator merges the two sides of a move.
//!
//! ```llvm
//! ; before                                               ; after
//! call void @llvm.memcpy(ptr %slot, ptr %arg, i64 64)    call void @update(ptr %arg)
//! call void @update(ptr %slot)
//! call void @llvm.memcpy(ptr %arg, ptr %slot, i64 64)
//! ```
//!
//! The *guest* is a stack slot that the copy covers. It moves into the *host*: the other side of the copy, which may be
//! part of a larger slot, a return slot or an argument that the function owns. The two interfere if one is written,
//! other than by a copy between them, while the other holds a value that may still be read. If they never do, then at
//! each read the shared bytes hold what the reader's own object would have, across any branches and loops.

use memopt_ir::{
    Align, AllocaKind, Attachments, AttrKind, CastOp, Flags, Inst, Intrinsic, ModRef, Op, Position, Value,
};
use memopt_memssa::{Address, BaseKind, Clobber, Direction, Editor, Exit, Location, Obstacle, Unwinding, View, merge};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Copy;
use super::call_slot::whole_slot;
use super::lifetimes::{self, Markers};
use crate::Missed;
use crate::analysis::liveness::{Detail, Liveness};
use crate::analysis::must_execute::always_reaches;
use crate::analysis::undefined::{is_uninitialized, may_hold_poison, reads_as_poison, writes_no_poison};
use crate::utils::transfers::{arg_align, can_align, raise_align};

/// For each unit of `-memssa-check-limit`, how many uses an object may have. Each write costs a search.
const USES_PER_UNIT: usize = 2;

/// The instructions that touch an object.
#[derive(Default)]
pub(super) struct Uses {
    pub(super) accesses: SmallVec<[Inst; 8]>,
    pub(super) markers: SmallVec<[Inst; 4]>,
    /// A pointer to the object whose points-to set would be wrong if the object moved.
    pinned_by: Option<Inst>,
    /// Whether a call that touches no memory is given the object. It may still be promised a size or an alignment.
    is_given_to_inert_call: bool,
}

pub(super) struct Plan {
    guest: Inst,
    align: Align,
    host: Address,
    /// Those of the offset from the host's base, which need not itself be in bounds.
    flags: Flags,
    /// The accesses that change: the guest's, and those of the host that may lose a tag.
    accesses: Vec<Inst>,
    markers: Markers,
}

pub(super) fn check(view: &View, liveness: &mut Liveness, copy: Copy) -> Result<Plan, Missed> {
    let (source, dest) = (copy.source.without_promises(), copy.dest.without_promises());
    // The destination first: in a chain of copies it is the one with few accesses to rewrite.
    match check_move(view, liveness, dest, source) {
        Err(Missed::UnsuitableObject) => check_move(view, liveness, source, dest),
        // If both are whole slots, only one needs to be private.
        Err(reason @ Missed::Escapes(_)) => check_move(view, liveness, source, dest).map_err(|_| reason),
        result => result,
    }
}

/// Whether the slot at `guest` can live in the bytes at `host`.
fn check_move(view: &View, liveness: &mut Liveness, guest: Location, host: Location) -> Result<Plan, Missed> {
    let (ctx, func, effects) = (view.ctx, view.func, view.effects());
    let (slot, align) = whole_slot(view, &guest).ok_or(Missed::UnsuitableObject)?;
    let (base, kind) = (host.address.base, host.address.kind);
    let is_in_frame = |value: Value| {
        func.def(value)
            .is_none_or(|(slot, op)| matches!(op, Op::Alloca { kind: AllocaKind::Plain, .. }) && view.is_in_frame(slot))
    };
    let fits = host
        .address
        .constant_offset()
        .zip(host.size.bytes())
        .is_some_and(|(offset, size)| effects.is_readable_at(base, offset, size));
    let fits = fits && can_align(view, host.address, align);
    let is_argument = kind == BaseKind::ExclusiveArgument && host.address.constant_offset().is_some();
    if !(kind.is_local()
        && base != slot.into()
        && (fits || is_argument)
        && is_in_frame(base)
        && is_in_frame(slot.into()))
        || func.type_of(ctx, base) != func.inst_type(slot)
    {
        return Err(Missed::UnsuitableObject);
    }

    // Two objects have two addresses. That goes unnoticed unless the program can look at both.
    let escape = view.escape(slot.into());
    let is_host_unobserved = || kind == BaseKind::Stack && view.escape(base).observed_by.is_none();
    if let Some(leak) = escape.through.or(escape.observed_by.filter(|_| !is_host_unobserved())) {
        return Err(Missed::Escapes(leak));
    }
    let (guest_uses, host_uses) = (find_uses(view, slot.into())?, find_uses(view, base)?);
    if let Some(pointer) = guest_uses.pinned_by {
        return Err(Missed::Escapes(pointer));
    }
    // Once the host has escaped, it may be written by instructions that are not among its uses.
    if let Some(&late) = guest_uses.accesses.iter().find(|&&access| !view.is_private_at(base, kind, access)) {
        return Err(Missed::Escapes(view.escape(base).through.unwrap_or(late)));
    }

    let is_move =
        |access| Copy::of(view, access).is_some_and(|copy| copy.reader == access && joins(copy, &guest, &host));
    let whole_copy = |from: &Location| {
        guest_uses.accesses.iter().copied().filter(|&it| is_move(it)).find(|&it| {
            Copy::of(view, it).is_some_and(|copy| copy.source.offset_of(from) == Some(0) && copy.dest.size == from.size)
        })
    };
    // An argument that promises no size or alignment shows both by being copied before anything else happens.
    let opens = |copy: Inst| {
        func.as_mem_intrinsic(ctx, copy).is_some()
            && arg_align(ctx, func, copy, 1) >= align
            && !guest_uses.is_given_to_inert_call
            && guest_uses.accesses.iter().all(|&it| it == copy || view.flow.precedes(func, copy, it))
    };
    if !fits && !whole_copy(&host).is_some_and(opens) {
        return Err(Missed::UnsuitableObject);
    }
    // One that is certain to be overwritten may be written earlier: being `noalias`, it is then no other thread's.
    let mut writes = guest_uses.accesses.iter().filter(|&&it| !is_move(it) && view.mod_ref(it, &guest).may_write());
    let may_write = effects.is_writable(base) || {
        let back = whole_copy(&guest).filter(|_| is_argument);
        writes.all(|&write| back.is_some_and(|back| always_reaches(view, write, back)))
    };
    if !may_write || effects.is_unsplit_coroutine() && kind != BaseKind::Stack {
        return Err(Missed::MayRace);
    }
    for (uses, written, other) in [(&guest_uses, &guest, &host), (&host_uses, &host, &guest)] {
        for &access in uses.accesses.iter().filter(|&&access| !is_move(access)) {
            check_no_interference(view, liveness, access, written, other)?;
        }
    }

    let own_reads = || {
        let reads = |&access: &Inst| !is_move(access) && view.mod_ref(access, &guest).may_read();
        guest_uses.accesses.iter().copied().filter(reads)
    };
    // What was read from the guest is now read from the host, later than the copy read it there.
    for &copy in
        guest_uses.accesses.iter().filter(|&&access| is_move(access) && view.mod_ref(access, &guest).may_write())
    {
        own_reads().try_for_each(|read| check_no_barrier(view, copy, read, &host))?;
    }
    let markers = lifetimes::plan(view, &guest_uses, &host_uses, !view.is_private(base, kind));
    // The guest starts as `undef`. If that is ever read, the host's bytes must be no worse.
    let is_start = |marker: &&Inst| func.intrinsic(ctx, **marker) == Some(Intrinsic::LifetimeStart);
    for &start in guest_uses.markers.iter().filter(is_start).filter(|&&start| !markers.keeps(start)) {
        if view.ssa().kind(start).is_some() && may_hold_poison(view, start, &host) {
            liveness.check_dead(view, start, &guest, Detail::AnyByte).map_err(|needed| needed.reason)?;
        }
    }
    let is_unwritten = |read| view.written_location(read).is_none() && !is_initialized(view, read, &guest);
    if let Some(read) = own_reads().find(|&read| reads_as_poison(view, read, &host) && is_unwritten(read)) {
        return Err(Missed::ReadBy(read));
    }
    let tagged = host_uses.accesses.into_iter().filter(|&access| func.attachments(access) != Attachments::EMPTY);
    let mut accesses: Vec<Inst> = guest_uses.accesses.into_iter().chain(tagged).collect();
    accesses.sort_unstable();
    accesses.dedup();
    let flags = if fits { Flags::INBOUNDS } else { Flags::NONE };
    Ok(Plan { guest: slot, align, host: host.address, flags, accesses, markers })
}

/// Succeeds if no other thread can be given `host` by a release between `copy` and the end of `read`.
fn check_no_barrier(view: &View, copy: Inst, read: Inst, host: &Location) -> Result<(), Missed> {
    let motion = view.moved_read(host, Direction::Later);
    if motion.stops() == Unwinding::Ignored {
        return Ok(());
    } else if view.obstacle(&motion, read) == Some(Obstacle::Barrier) || !view.flow.precedes(view.func, copy, read) {
        return Err(Missed::ReadBy(read));
    }
    Missed::unless_clear(view.barrier_since(copy, view.ssa().state_before(view.func, read), host))
}

/// Whether one earlier write has set all that `read` reads of `guest`.
fn is_initialized(view: &View, read: Inst, guest: &Location) -> bool {
    let part = view.location(read).unwrap_or(*guest);
    let covers = |def| view.written_location(def).is_some_and(|written| written.offset_of(&part).is_some());
    matches!(view.clobber(read, &part), Clobber::Def(def) if covers(def))
}

/// Whether `copy` goes between the two objects, in either direction, and would copy bytes onto themselves.
fn joins(copy: Copy, guest: &Location, host: &Location) -> bool {
    let goes = |from: &Location, to: &Location| {
        from.offset_of(&copy.source).is_some_and(|offset| Some(offset) == to.offset_of(&copy.dest))
    };
    goes(guest, host) || goes(host, guest)
}

/// Succeeds unless `access` writes `written` while the same bytes of `other` hold something that is still needed.
fn check_no_interference(
    view: &View,
    liveness: &mut Liveness,
    access: Inst,
    written: &Location,
    other: &Location,
) -> Result<(), Missed> {
    if !view.mod_ref(access, written).may_write() {
        return Ok(());
    }
    let part = view.written_location(access).and_then(|own| Some((written.offset_of(&own)?, own.size)));
    let lost = part.map_or(*other, |(offset, size)| Location::new(other.address.plus(offset as i64), size));
    if view.mod_ref(access, other) != ModRef::NONE {
        return Err(Missed::ReadBy(access));
    }
    // `initializes` hides an argument's old bytes from this function, but not from a caller that it leaves to early.
    let always_returns = view.func.attrs(view.ctx).has(AttrKind::NoUnwind) && !view.effects().may_long_jump();
    let is_hidden = view.is_dead_after(Exit::Unwind, other) || always_returns;
    // A later read of the other object's `undef` may see any value instead, but not poison.
    if is_hidden && writes_no_poison(view, access) && is_uninitialized(view, view.clobber(access, &lost), &lost) {
        return Ok(());
    }
    if view.may_leave_early(access, other) && !view.is_dead_after(Exit::Unwind, other) {
        return Err(Missed::VisibleAfter(access));
    }
    liveness.check_dead(view, access, &lost, Detail::AnyByte).map_err(|needed| needed.reason)
}

fn find_uses(view: &View, object: Value) -> Result<Uses, Missed> {
    let func = view.func;
    let mut uses = Uses::default();
    let mut pending: SmallVec<[Value; 8]> = smallvec::smallvec![object];
    let mut seen = FxHashSet::default();
    while let Some(pointer) = pending.pop() {
        for user in func.users(pointer) {
            if seen.len() > USES_PER_UNIT * view.walk_budget() as usize {
                return Err(Missed::WalkTooLong);
            } else if !seen.insert(user) {
                continue;
            }
            if view.func.is_lifetime_marker(view.ctx, user) {
                uses.markers.push(user);
            } else if view.ssa().behavior(user).is_ordered {
                return Err(Missed::VolatileOrAtomic);
            } else if func.intrinsic(view.ctx, user) == Some(Intrinsic::InvariantStart) {
                // The promise outlasts the last read, and the other object's writes would break it.
                return Err(Missed::ReadBy(user));
            } else if view.ssa().kind(user).is_some() {
                uses.accesses.push(user);
            } else if matches!(
                func.op(user),
                Op::Gep(_) | Op::Phi | Op::Select | Op::Freeze | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast)
            ) {
                pending.push(user.into());
                if view.effects().facts.snapshots().any(|sets| sets.may_hide_slots(view, user.into())) {
                    uses.pinned_by = Some(user);
                }
            } else {
                uses.is_given_to_inert_call |= func.op(user).call_sig().is_some();
            }
        }
    }
    Ok(uses)
}

pub(super) fn apply(editor: &mut Editor, Plan { guest, align, host, flags, accesses, markers }: Plan) {
    let ctx = editor.ctx();
    raise_align(editor, host, align);
    if let Some(slot) = host.base.as_inst().filter(|&slot| editor.func().comes_before(guest, slot)) {
        editor.values_mut().move_to(slot, Position::Before(guest));
    }
    let pointer = editor.insert(Position::Before(guest), None, |cursor| cursor.offset(host.base, host.offset, flags));
    lifetimes::apply(editor, markers, host.base);
    // The copy was what allowed the bytes to be written as one type and read as another.
    editor.merge_objects(guest, pointer, &accesses, |func, access| merge::drop_alias_tags(ctx, func, access));

    for access in accesses {
        let view = editor.view();
        let copy = view.ssa().kind(access).and_then(|_| Copy::of(&view, access));
        let is_in_place = |copy: &Copy| {
            copy.source.distance_from(&copy.dest) == Some(0)
                && (copy.reader == copy.writer || view.is_unwritten_between(copy.reader, copy.writer, &copy.source))
        };
        if let Some(copy) = copy.filter(is_in_place) {
            copy.erase(editor);
        }
    }
}
