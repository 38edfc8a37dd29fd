//! Whether an access may move past other instructions. Every pass that moves one asks here.
//!
//! "May this instruction touch those bytes?" is a weaker question. The fence below touches nothing of `%p`, which no
//! other thread has yet, and still neither a store to `%p` nor a load from it may sink below it:
//!
//! ```llvm
//! %p = call ptr @malloc(i64 4)
//! store i32 42, ptr %p
//! fence release                                ; orders the store before whatever is published later
//! store atomic ptr %p, ptr @shared monotonic   ; another thread may now read and write *%p
//! ```
//!
//! So besides the instructions that touch the bytes, a moved access has three kinds of obstacle:
//!
//! - A **release**, or a call that may hold one, stops an access from moving later, unless no other thread can ever
//!   have the object. The caller may be the one to publish it, if it is returned or is a `noalias` argument.
//! - An **allocator with a body** stops it too. Its result counts as a new object, yet may have the address of one that
//!   the program has given back through a function that never touches it.
//! - An instruction that **may leave the function** stops a write, if a caller could see the bytes afterwards.

use memopt_ir::{Inst, ModRef};

use crate::{AccessKind, BaseKind, Clobber, Exit, Location, State, Unwinding, View};

/// Which way an access moves.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Direction {
    /// Towards the entry.
    Earlier,
    /// Towards the exits.
    Later,
}

/// Why an access cannot move past an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Obstacle {
    /// The instruction may write the bytes.
    Writes,
    /// It may read the bytes that the access writes.
    Reads,
    /// It is a release or an allocation that the access must stay before.
    Barrier,
    /// It may leave the function, and the caller would see the bytes.
    Leaves,
}

/// Which instructions count as a release of one object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
enum Releases {
    /// None: no other thread can get the object, or the alias analyses have already counted what others may do to it.
    #[default]
    None,
    /// Fences, atomics and all calls but those of foreign code. Only a caller can publish the object, and it
    /// is taken not to rely on a fence that is hidden in some other module's function.
    Visible,
    /// Every instruction that may synchronize.
    All,
}

/// The barriers that matter to one location.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(crate) struct Barriers {
    releases: Releases,
    allocators: bool,
}

/// An access that is to move.
#[derive(Clone, Copy)]
pub struct Motion {
    location: Location,
    is_write: bool,
    barriers: Barriers,
    is_seen_by_caller: bool,
}

impl Motion {
    /// The bytes that it touches.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The same access, with the promises of other metadata.
    #[must_use]
    pub fn with_tags(self, tags: memopt_ir::Attachments) -> Self {
        Self { location: self.location.with_tags(tags), ..self }
    }

    /// What a search for its obstacles has to stop at, besides the accesses that may touch its bytes.
    pub fn stops(&self) -> Unwinding {
        if self.is_seen_by_caller || self.barriers != Barriers::default() {
            Unwinding::Matters
        } else {
            Unwinding::Ignored
        }
    }
}

impl View<'_> {
    /// The move of a write of `location`. Its tags must hold at the new place too.
    pub fn moved_write(&self, location: &Location, direction: Direction) -> Motion {
        let is_seen_by_caller = !self.is_dead_after(Exit::Unwind, location);
        Motion { is_write: true, is_seen_by_caller, ..self.moved_read(location, direction) }
    }

    /// The move of a read of `location`.
    pub fn moved_read(&self, location: &Location, direction: Direction) -> Motion {
        Motion {
            location: *location,
            is_write: false,
            barriers: self.barriers(location, direction),
            is_seen_by_caller: false,
        }
    }

    /// Why `motion` cannot go past the access `other`.
    #[inline]
    pub fn obstacle(&self, motion: &Motion, other: Inst) -> Option<Obstacle> {
        let is_exit = self.ssa().kind(other) == Some(AccessKind::Exit);
        let effects = if is_exit { ModRef::NONE } else { self.mod_ref(other, &motion.location) };
        if effects.may_write() {
            Some(Obstacle::Writes)
        } else if motion.is_write && effects.may_read() {
            Some(Obstacle::Reads)
        } else if self.is_barrier(other, motion.barriers) {
            Some(Obstacle::Barrier)
        } else if motion.is_seen_by_caller && self.may_leave_early(other, &motion.location) {
            Some(Obstacle::Leaves)
        } else {
            None
        }
    }

    /// Why `motion` cannot go past `invoke` and into its landing pad, if it is not needed on the normal edge. A program
    /// is taken not to rely on a fence in foreign code that then throws.
    pub fn obstacle_on_unwind(&self, motion: &Motion, invoke: Inst) -> Option<Obstacle> {
        let releases = motion.barriers.releases.min(Releases::Visible);
        self.obstacle(&Motion { barriers: Barriers { releases, ..motion.barriers }, ..*motion }, invoke)
    }

    /// What keeps a read of `location` from moving from the access `from` down to a place in `state`, which `from`
    /// dominates. The answer is [`Clobber::None`] if nothing does.
    pub fn obstacle_to_later_read(&self, from: Inst, state: State, location: &Location) -> Clobber {
        match self.clobber_of_later_read(state, location, from) {
            Clobber::None => self.barrier_since(from, state, location),
            clobber => clobber,
        }
    }

    /// Whether a read of `location` may move from the access `from` down to the access `to`.
    pub fn may_read_later(&self, from: Inst, to: Inst, location: &Location) -> bool {
        self.obstacle_to_later_read(from, self.ssa().state_before(self.func, to), location) == Clobber::None
    }

    /// The last barrier in `state`, and after `since`, that an access to `location` may not sink below.
    pub fn barrier_since(&self, since: Inst, state: State, location: &Location) -> Clobber {
        match self.barriers(location, Direction::Later) {
            barriers if barriers == Barriers::default() => Clobber::None,
            barriers => self.last_barrier(state, barriers, since),
        }
    }

    /// Memory that is only promised to stay unchanged, such as a `noalias readonly` argument, may still be freed.
    fn clobber_of_later_read(&self, state: State, location: &Location, since: Inst) -> Clobber {
        if location.address.kind == BaseKind::Global && self.is_constant(location) {
            return Clobber::None;
        }
        self.last_write_to(state, location, since)
    }

    fn barriers(&self, location: &Location, direction: Direction) -> Barriers {
        // Before an object escapes, an acquire tells nothing about it. Afterwards the acquire counts as a write.
        if direction == Direction::Earlier {
            return Barriers::default();
        }
        let kind = location.address.kind;
        let holds = |test: &dyn Fn(&Location) -> bool| match kind {
            BaseKind::Merge => self.all_origins(location, test),
            _ => test(location),
        };
        let releases = if !holds(&|place| {
            !place.address.kind.is_local() || self.is_private(place.address.base, place.address.kind)
        }) {
            Releases::All
        } else if !holds(&|place| !place.address.kind.is_local() || self.is_dead_after(Exit::Return, place)) {
            Releases::Visible
        } else {
            Releases::None
        };
        Barriers { releases, allocators: !matches!(kind, BaseKind::Stack | BaseKind::Global) }
    }

    #[inline]
    pub(crate) fn is_barrier(&self, inst: Inst, barriers: Barriers) -> bool {
        let behavior = self.ssa().behavior(inst);
        let is_release = || match barriers.releases {
            Releases::None => false,
            Releases::Visible => {
                let callee = self.func.as_call(self.ctx, inst).and_then(|call| call.target);
                callee.is_none_or(|callee| !self.facts.is_foreign(self.ctx, callee))
            }
            Releases::All => true,
        };
        behavior.may_synchronize && is_release() || behavior.may_recycle && barriers.allocators
    }
}
