//! Which bytes of a location may still be read after some point.
//!
//! The search follows every path forwards, with the set of bytes that the path has not overwritten. A path ends when
//! that set is empty, when the object's life ends, or when the function is left. Several writes may share in killing a
//! store, and different ones on different paths.

use std::collections::VecDeque;
use std::ops::Range;

use memopt_ir::{Attr, AttrKind, Block, Inst, Intrinsic, MemSource, Op};
use memopt_memssa::{AccessKind, BaseKind, ByteSet, Exit, Location, Onward, Size, Unwinding, View};

use super::loop_overwrite;
use crate::Missed;
use crate::utils::block_map::BlockMap;
use crate::utils::budget::Budget;
use memopt_ir::facts::is_edge_taken;

const EVERYTHING: Range<i64> = i64::MIN..i64::MAX;

type Edge = (Block, Block);

/// What a path still cares about.
#[derive(Clone)]
struct Path {
    location: Location,
    bytes: ByteSet,
    /// Whether the base has been computed anew, so that it may be another object.
    has_new_base: bool,
}

/// How much the caller wants to know.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Whether any byte is needed.
    AnyByte,
    /// Which bytes are.
    EachByte,
}

/// The bytes that may be read, as offsets in the location, and one reason why.
pub(crate) struct Needed {
    pub(crate) bytes: ByteSet,
    pub(crate) reason: Missed,
}

/// The storage of the search, reused from one to the next.
#[derive(Default)]
pub(crate) struct Liveness {
    entered: BlockMap<Path>,
    /// Nearest first, since one reader ends most searches.
    pending: VecDeque<Block>,
    /// How many searches have run out of budget.
    failures: u32,
    /// Whether a loop that writes one element after another counts as a killer.
    pub(crate) follows_loops: bool,
}

struct Search<'a, 'b> {
    view: &'b View<'a>,
    origin: Inst,
    all: ByteSet,
    detail: Detail,
    unwinding: Unwinding,
    budget: Budget,
    needed: ByteSet,
    reason: Option<Missed>,
    has_killer: bool,
}

impl Liveness {
    /// Succeeds if nothing can read what `location` holds after the access `origin`.
    pub(crate) fn check_dead(
        &mut self,
        view: &View,
        origin: Inst,
        location: &Location,
        detail: Detail,
    ) -> Result<(), Needed> {
        self.search(view, origin, location, detail, None)
    }

    /// Whether nothing can read what `origin` has left in `location` once control takes `edge`, with no cycle between.
    pub(crate) fn is_dead_on_edge(&mut self, view: &View, origin: Inst, location: &Location, edge: Edge) -> bool {
        self.search(view, origin, location, Detail::AnyByte, Some(edge)).is_ok()
    }

    fn search(
        &mut self,
        view: &View,
        origin: Inst,
        location: &Location,
        detail: Detail,
        edge: Option<Edge>,
    ) -> Result<(), Needed> {
        let all = ByteSet::of(location.size.bytes().map_or(EVERYTHING, |bytes| 0..bytes as i64));
        let unwinding =
            if view.is_dead_after(Exit::Unwind, location) { Unwinding::Ignored } else { Unwinding::Matters };
        let path = Path { location: *location, bytes: all.clone(), has_new_base: false };
        let mut search = Search {
            view,
            origin,
            all,
            detail,
            unwinding,
            budget: Budget::after_failures(view, self.failures),
            needed: ByteSet::default(),
            reason: None,
            has_killer: false,
        };
        let result = self.follow(&mut search, path, edge).and_then(|()| match search.reason {
            // With no killer at all, every path runs for ever or is undefined. Leave such programs as they are.
            None if !search.has_killer && !view.is_dead_after(Exit::Return, location) => {
                Err(Missed::VisibleAfter(origin))
            }
            _ => Ok(()),
        });
        self.failures += u32::from(result == Err(Missed::WalkTooLong));
        match (result, search.reason) {
            (Err(reason), _) => Err(Needed { bytes: search.all, reason }),
            (Ok(()), Some(reason)) => Err(Needed { bytes: search.needed, reason }),
            (Ok(()), None) => Ok(()),
        }
    }

    /// An error stops the search early, and means that all bytes count as needed.
    fn follow(&mut self, search: &mut Search, mut path: Path, edge: Option<Edge>) -> Result<(), Missed> {
        let view = search.view;
        self.entered.clear();
        self.pending.clear();
        let home = view.func.block_of(search.origin);
        match edge {
            Some((from, to)) => self.enter(search, from, to, &path)?,
            None => self.cross(search, home, view.ssa().next_access(search.origin), &mut path)?,
        }
        while let Some(block) = self.pending.pop_front() {
            path = self.entered.get(block).expect("a pending block has been entered").clone();
            self.cross(search, block, view.ssa().first_access(block), &mut path)?;
        }
        Ok(())
    }

    /// Follows `path` from the access `first` out of `block`.
    #[inline]
    fn cross(&mut self, search: &mut Search, block: Block, first: Option<Inst>, path: &mut Path) -> Result<(), Missed> {
        search.scan(first, path)?;
        if path.bytes.is_empty() { Ok(()) } else { self.leave(search, block, path) }
    }

    fn leave(&mut self, search: &mut Search, block: Block, path: &Path) -> Result<(), Missed> {
        let view = search.view;
        let terminator = view.func.terminator(block);
        let exit = match view.func.op(terminator) {
            Op::Ret => Some(Exit::Return),
            Op::Resume | Op::CatchSwitch { unwinds_to_caller: true } => Some(Exit::Unwind),
            Op::CleanupRet if view.func.operands(terminator).len() == 1 => Some(Exit::Unwind),
            _ => None,
        };
        if exit.is_some_and(|exit| !view.is_dead_after(exit, &path.location)) {
            search.need(&path.bytes, EVERYTHING, Missed::VisibleAfter(terminator))?;
        }
        let is_far = search.budget.has_gone_far();
        match if is_far { view.onward(block, &path.location, search.unwinding) } else { Onward::Successors } {
            Onward::Nowhere if view.is_dead_after(Exit::Return, &path.location) => Ok(()),
            Onward::Nowhere => search.need(&path.bytes, EVERYTHING, Missed::VisibleAfter(terminator)),
            Onward::Block(target) => self.enter(search, block, target, path),
            Onward::Successors => {
                let mut taken =
                    view.flow.cfg.successors(block).iter().filter(|&&to| is_edge_taken(view.ctx, view.func, block, to));
                let is_wide = self.follows_loops && path.location.size.bytes().is_none_or(|bytes| bytes > 8);
                taken.try_for_each(|&to| {
                    let swept = is_wide
                        .then(|| loop_overwrite::find_overwritten(view, search.origin, &path.location, block, to))
                        .flatten();
                    let Some(range) = swept else { return self.enter(search, block, to, path) };
                    let mut rest = path.clone();
                    search.kill(terminator, range, &mut rest);
                    if rest.bytes.is_empty() { Ok(()) } else { self.enter(search, block, to, &rest) }
                })
            }
        }
    }

    /// Queues `to`, unless it has been entered with all that `path` cares about.
    fn enter(&mut self, search: &mut Search, from: Block, to: Block, path: &Path) -> Result<(), Missed> {
        let view = search.view;
        search.budget.block(view)?;
        let location = view.across_edge(path.location, from, to);
        let is_recomputed =
            |base| (view.position(to)..=view.position(from)).contains(&view.position(view.func.block_of(base)));
        let has_new_base =
            path.has_new_base || !location.is_current() && location.address.base.as_inst().is_some_and(is_recomputed);
        let Some(known) = self.entered.get_mut(to) else {
            self.entered.insert(to, Path { location, bytes: path.bytes.clone(), has_new_base });
            self.pending.push_back(to);
            return Ok(());
        };
        if !(known.location.promises_no_more_than(&location)
            && known.has_new_base >= has_new_base
            && known.bytes.contains_all(&path.bytes))
        {
            known.location = known.location.as_stale_as(&location);
            known.has_new_base |= has_new_base;
            known.bytes.add(&path.bytes, EVERYTHING);
            self.pending.push_back(to);
        }
        Ok(())
    }
}

impl Search<'_, '_> {
    fn need(&mut self, bytes: &ByteSet, within: Range<i64>, reason: Missed) -> Result<(), Missed> {
        self.needed.add(bytes, within);
        if self.needed.is_empty() {
            return Ok(());
        }
        self.reason.get_or_insert(reason);
        if self.detail == Detail::AnyByte || self.needed == self.all { Err(reason) } else { Ok(()) }
    }

    /// Follows `path` from the access `first` to the end of its block, or until it has no bytes left.
    fn scan(&mut self, first: Option<Inst>, path: &mut Path) -> Result<(), Missed> {
        let view = self.view;
        let mut next = first;
        while let Some(access) = view.candidate_from(next, &path.location, self.unwinding) {
            self.budget.access(view)?;
            if self.unwinding == Unwinding::Matters && view.may_leave_early(access, &path.location) {
                let reason = if view.mod_ref(access, &path.location).may_read() {
                    Missed::ReadBy(access)
                } else {
                    Missed::VisibleAfter(access)
                };
                self.need(&path.bytes, EVERYTHING, reason)?;
            }
            if view.ssa().kind(access) != Some(AccessKind::Exit) {
                self.apply(access, path)?;
            }
            if path.bytes.is_empty() {
                break;
            }
            next = view.ssa().next_access(access);
        }
        Ok(())
    }

    /// Accounts for what `access` reads and then for what it overwrites.
    #[inline]
    fn apply(&mut self, access: Inst, path: &mut Path) -> Result<(), Missed> {
        let view = self.view;
        let (ctx, func) = (view.ctx, view.func);
        match func.op(access) {
            Op::Load(kind) if kind.is_unordered() => self.read(access, view.location(access), path),
            // Another thread may load atomically while an atomic store runs, and so see the value before it.
            Op::Store(kind) if kind.is_unordered() && !kind.is_simple() => Ok(()),
            Op::Store(kind) if kind.is_simple() => {
                self.overwrite(access, view.location(access).expect("a store has a location"), path);
                Ok(())
            }
            Op::Call(_)
                if let Some(transfer) = func.as_mem_intrinsic(ctx, access).filter(|transfer| !transfer.volatile) =>
            {
                if matches!(transfer.source, MemSource::Pointer(_)) {
                    self.read(access, view.source_location(transfer), path)?;
                }
                self.overwrite(access, view.dest_location(transfer), path);
                Ok(())
            }
            _ if self.ends_life(access, path) => {
                self.kill(access, EVERYTHING, path);
                Ok(())
            }
            _ if view.mod_ref(access, &path.location).may_read() => {
                self.initialize(access, path);
                self.need(&path.bytes, EVERYTHING, Missed::ReadBy(access))
            }
            _ => {
                self.initialize(access, path);
                Ok(())
            }
        }
    }

    #[inline]
    fn read(&mut self, access: Inst, read: Option<Location>, path: &Path) -> Result<(), Missed> {
        let Some(read) = read.filter(|read| self.view.alias(read, &path.location) != memopt_memssa::Alias::No) else {
            return Ok(());
        };
        self.need(&path.bytes, range_in(&read, &path.location).unwrap_or(EVERYTHING), Missed::ReadBy(access))
    }

    #[inline]
    fn overwrite(&mut self, access: Inst, written: Location, path: &mut Path) {
        if written.address.base != path.location.address.base {
            return;
        }
        let view = self.view;
        let length = |inst| view.func.as_mem_intrinsic(view.ctx, inst).map(|transfer| transfer.length);
        // Two writes of one length that is not constant are equal, as long as no cycle has computed it anew.
        let is_same_write = || {
            let is_adjacent = view.func.block_of(access) == view.func.block_of(self.origin)
                && view.func.comes_before(self.origin, access);
            let is_one_length = is_adjacent || !view.flow.loops().may_repeat(view.func.block_of(self.origin));
            written.distance_from(&path.location) == Some(0)
                && is_one_length
                && view.written_location(self.origin).is_some_and(|own| own.address.key() == written.address.key())
                && length(access).is_some_and(|ours| Some(ours) == length(self.origin))
        };
        let is_whole_object = || {
            !path.has_new_base
                && written.size.bytes().is_some_and(|bytes| Some(bytes) == view.object_bytes(&written.address))
        };
        match range_in(&written, &path.location) {
            Some(range) => self.kill(access, range, path),
            None if is_whole_object() || written.size == Size::After && is_same_write() => {
                self.kill(access, EVERYTHING, path)
            }
            None => {}
        }
    }

    fn kill(&mut self, access: Inst, range: Range<i64>, path: &mut Path) {
        self.has_killer |= access != self.origin
            && path.bytes.hull().is_some_and(|hull| hull.start < range.end && range.start < hull.end);
        path.bytes.remove(range);
    }

    /// Whether `access` frees the object, or starts or ends its lifetime.
    fn ends_life(&self, access: Inst, path: &Path) -> bool {
        let view = self.view;
        let pointer = match view.func.intrinsic(view.ctx, access) {
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => Some(view.func.operand(access, 1)),
            None if path.location.address.kind != BaseKind::Stack => view.effects().freed_pointer(access),
            _ => None,
        };
        // An address stays in its base's object, whatever its offset.
        !path.has_new_base
            && pointer.is_some_and(|pointer| {
                view.address(pointer).base == path.location.address.base
                    && view.address(pointer).constant_offset() == Some(0)
            })
    }

    /// Kills what a call writes before it reads, by the `initializes` of an argument.
    fn initialize(&mut self, access: Inst, path: &mut Path) {
        let view = self.view;
        let Some(call) = view.func.as_call(view.ctx, access).filter(|_| path.location.size.bytes().is_some()) else {
            return;
        };
        for (position, &arg) in call.args.iter().enumerate() {
            if !view.ctx.is_pointer(view.func.type_of(view.ctx, arg)) {
                continue;
            }
            let Some(distance) = Location::new(view.address(arg), Size::After).distance_from(&path.location) else {
                continue;
            };
            let Some(Attr::Initializes(ranges)) = call.arg_attr(position, AttrKind::Initializes) else { continue };
            // The write may not have happened when the callee unwinds, and then a landing pad could read the old bytes.
            let is_poisoned_on_unwind =
                call.arg_has(position, AttrKind::DeadOnUnwind) && call.arg_has(position, AttrKind::Writable);
            let may_land = matches!(view.func.op(access), Op::Invoke(_))
                && !call.has(AttrKind::NoUnwind)
                && !is_poisoned_on_unwind;
            // The attribute speaks only of this argument, and for `byval` only of the callee's copy.
            if may_land
                || call.arg_has(position, AttrKind::ByVal)
                || view.call_mod_ref(access, &path.location, Some(position)).may_read()
            {
                continue;
            }
            for &(start, end) in ranges {
                self.kill(access, distance.saturating_add(start)..distance.saturating_add(end), path);
            }
        }
    }
}

/// The bytes of `access` as offsets in `location`, if both have known sizes and the distance is known.
#[inline]
fn range_in(access: &Location, location: &Location) -> Option<Range<i64>> {
    let start = access.distance_from(location).filter(|_| location.size.bytes().is_some())?;
    Some(start..start.saturating_add(access.size.bytes()? as i64))
}
