//! What the attributes of a call promise about the accesses made while it runs, and after.
//!
//! "Based on an argument" is followed exactly: the callee gets a provenance of its own, derived from the caller's, and
//! every pointer that it computes from the argument keeps it.

use std::ops::Range;

use cranelift_entity::EntityRef;
use memopt_ir::{CaptureInfo, Captures, MemoryEffects, MemoryKind, ModRef};
use rustc_hash::FxHashMap;

use super::bytes::Byte;
use super::{Life, Memory, ObjectId, Site};
use crate::values::{Provenance, Result, Scalar, Stop, undefined};

/// What is promised of one pointer argument.
#[derive(Clone)]
pub(crate) struct Promise {
    pub allowed: ModRef,
    pub captures: CaptureInfo,
    pub is_noalias: bool,
    pub is_nofree: bool,
    /// The addresses of `initializes`.
    pub initializes: Vec<Range<u64>>,
}

/// How a byte has been accessed during a call with a `noalias` argument.
const BASED: u8 = 1;
const OTHER: u8 = 2;
const WRITTEN: u8 = 4;
/// It has been written through an argument with `initializes`.
const INITIALIZED: u8 = 8;

struct Guard {
    promise: Promise,
    serial: u32,
    /// Whether the pointer has been turned into an integer, so that one made from an integer may be based on it.
    is_exposed: bool,
    marks: FxHashMap<u64, u8>,
}

pub(super) struct Tag {
    pub(super) object: ObjectId,
    parent: Provenance,
    /// While the call runs.
    guard: Option<Box<Guard>>,
    /// What the pointer may do, apart from the guard.
    rights: ModRef,
}

impl Tag {
    pub(super) fn root(object: ObjectId) -> Self {
        Self { object, parent: Provenance::NONE, guard: None, rights: ModRef::BOTH }
    }
}

/// What a call's function attributes promise.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub effects: MemoryEffects,
    pub is_nofree: bool,
    /// For a `tail` call, the activation whose slots it does not touch.
    pub hidden: Option<u32>,
}

pub(super) struct Activation {
    pub(super) serial: u32,
    limits: Limits,
    /// Objects from this one on are the call's own.
    first_object: usize,
    arguments: Vec<Provenance>,
}

impl Memory {
    /// Starts a call, and gives its serial number.
    pub fn enter(&mut self, limits: Limits) -> u32 {
        self.serials += 1;
        if limits.effects != MemoryEffects::ANY || limits.hidden.is_some() {
            self.restricted.push(self.activations.len());
        }
        self.activations.push(Activation {
            serial: self.serials,
            limits,
            first_object: self.objects.len(),
            arguments: Vec::new(),
        });
        self.serials
    }

    /// The provenance that the callee gets for an argument.
    pub fn lend(&mut self, parent: Provenance, promise: Promise) -> Provenance {
        let Some(object) = self.owner(parent) else { return parent };
        let is_watched = promise.is_noalias || !promise.initializes.is_empty();
        let is_plain = promise.allowed == ModRef::BOTH && promise.captures == CaptureInfo::ALL && !promise.is_nofree;
        let derived = Provenance(self.tags.len() as u32);
        let activation = self.activations.last_mut().expect("a call has been entered");
        if is_plain && !is_watched && activation.limits.effects == MemoryEffects::ANY {
            return parent;
        }
        activation.arguments.push(derived);
        let guard =
            Box::new(Guard { promise, serial: activation.serial, is_exposed: false, marks: FxHashMap::default() });
        self.objects[object].watchers.extend(is_watched.then_some(derived));
        let parent = self.skip_spent(parent);
        self.tags.push(Tag { object, parent, guard: Some(guard), rights: ModRef::BOTH });
        derived
    }

    /// A provenance like `parent` that may do only what `kept` lets a captured pointer do.
    pub fn narrow(&mut self, parent: Provenance, kept: Captures) -> Provenance {
        let Some(object) = self.owner(parent).filter(|_| rights_of(kept) != ModRef::BOTH) else { return parent };
        self.tags.push(Tag { object, parent, guard: None, rights: rights_of(kept) });
        Provenance(self.tags.len() as u32 - 1)
    }

    /// The provenance of a `noalias` result. If it lies in a pool, the last pointer that was given out for its address
    /// may no longer be used.
    pub fn hand_out(&mut self, parent: Provenance, address: u64) -> Provenance {
        let is_pool = |&id: &ObjectId| matches!(self.objects[id].site, Site::Global(_));
        let Some(object) = self.owner(parent).filter(is_pool) else { return parent };
        let fresh = Provenance(self.tags.len() as u32);
        self.tags.push(Tag { object, parent: self.objects[object].root, guard: None, rights: ModRef::BOTH });
        if let Some(old) = self.handed_out.insert(address, fresh) {
            self.tags[old.0 as usize].rights = ModRef::NONE;
        }
        fresh
    }

    /// The nearest ancestor that still restricts anything, so that chains stay short.
    fn skip_spent(&self, provenance: Provenance) -> Provenance {
        let is_needed = |tag: &Tag| tag.guard.is_some() || tag.rights != ModRef::BOTH || tag.parent == Provenance::NONE;
        // A tag of `hand_out` may lose its rights later.
        let keeps_all = !self.handed_out.is_empty();
        self.chain(provenance).find(|(_, tag)| keeps_all || is_needed(tag)).map_or(provenance, |(found, _)| found)
    }

    /// The provenance that the caller gets for a pointer that the running call returns.
    pub fn give_back(&mut self, provenance: Provenance) -> Provenance {
        let serial = self.activations.last().expect("a call is running").serial;
        let own = self
            .chain(provenance)
            .find_map(|(_, tag)| Some((tag.parent, tag.guard.as_ref().filter(|guard| guard.serial == serial)?)));
        match own {
            Some((parent, guard)) => {
                self.narrow(parent, guard.promise.captures.by_return | guard.promise.captures.otherwise)
            }
            None => provenance,
        }
    }

    /// Whether the running call has yet to write a byte that it `initializes`.
    pub fn owes_initialization(&self) -> bool {
        let arguments = self.activations.last().into_iter().flat_map(|activation| &activation.arguments);
        arguments.filter_map(|argument| self.tags[argument.0 as usize].guard.as_deref()).any(|guard| {
            let mut promised = guard.promise.initializes.iter().cloned().flatten();
            promised.any(|address| guard.marks.get(&address).is_none_or(|marks| marks & INITIALIZED == 0))
        })
    }

    /// Whether an allocator has given out a part of this object as a new one.
    pub fn is_pool(&self, id: ObjectId) -> bool {
        self.handed_out.values().any(|&block| self.owner(block) == Some(id))
    }

    /// Ends the running call. `has_returned` is false if it was left in any other way.
    pub fn leave(&mut self, has_returned: bool) {
        let activation = self.activations.pop().expect("a call is running");
        self.restricted.pop_if(|&mut place| place == self.activations.len());
        for argument in activation.arguments {
            let tag = &mut self.tags[argument.0 as usize];
            let guard = tag.guard.take().expect("an argument has its guard until here");
            tag.rights = rights_of(guard.promise.captures.otherwise);
            let object = &mut self.objects[tag.object];
            object.watchers.retain(|&watcher| watcher != argument);
            let can_write = has_returned && object.life == Life::Alive && !object.is_constant;
            for address in guard.promise.initializes.into_iter().flatten().filter(|_| can_write) {
                let is_unset = guard.marks.get(&address).is_none_or(|marks| marks & INITIALIZED == 0);
                if is_unset && (object.base..object.end()).contains(&address) {
                    object.set(address, Byte { epoch: object.byte(address).epoch, ..Byte::UNDEF });
                }
            }
        }
    }

    #[inline]
    fn chain(&self, provenance: Provenance) -> impl Iterator<Item = (Provenance, &Tag)> {
        let entry =
            |provenance: Provenance| provenance.names_object().then(|| (provenance, &self.tags[provenance.0 as usize]));
        std::iter::successors(entry(provenance), move |(_, tag)| entry(tag.parent))
    }

    fn guards(&self, provenance: Provenance) -> impl Iterator<Item = &Guard> {
        self.chain(provenance).filter_map(|(_, tag)| tag.guard.as_deref())
    }

    /// What a pointer may do now, by the attributes of the arguments that it is based on.
    pub fn rights(&self, provenance: Provenance) -> ModRef {
        let of_tag = |tag: &Tag| tag.guard.as_ref().map_or(tag.rights, |guard| guard.promise.allowed);
        self.chain(provenance).fold(ModRef::BOTH, |rights, (_, tag)| rights & of_tag(tag))
    }

    /// Whether a running call has promised to learn nothing of this pointer's address.
    pub fn hides_address(&self, provenance: Provenance) -> bool {
        self.guards(provenance).any(|guard| {
            !(guard.promise.captures.otherwise | guard.promise.captures.by_return).contains(Captures::ADDRESS)
        })
    }

    /// Notes that a pointer has become an integer.
    pub fn expose(&mut self, mut provenance: Provenance) {
        while provenance.names_object() {
            let tag = &mut self.tags[provenance.0 as usize];
            tag.guard.iter_mut().for_each(|guard| guard.is_exposed = true);
            provenance = tag.parent;
        }
    }

    /// Checks an access against all that the running calls have promised. It leaves no mark.
    #[inline]
    pub fn check_promises(
        &self,
        id: ObjectId,
        provenance: Provenance,
        range: &Range<u64>,
        is_write: bool,
    ) -> Result<()> {
        self.check_rights(id, provenance, is_write)?;
        self.check_noalias(id, provenance, range, is_write)
    }

    #[inline]
    pub fn check_rights(&self, id: ObjectId, provenance: Provenance, is_write: bool) -> Result<()> {
        let (needed, verb) = if is_write { (ModRef::MOD, "write") } else { (ModRef::REF, "read") };
        // Where only writes are allowed, a read is no fault: see `is_write_only`. An original gets no such leeway.
        let permits = |allowed: ModRef| {
            allowed.contains(needed) || allowed == ModRef::MOD && self.strictness != super::Strictness::Possible
        };
        for (_, tag) in self.chain(provenance) {
            if !tag.rights.contains(needed) {
                return undefined(format!(
                    "{verb} through a pointer that was kept against its `captures`, or past the reuse of its block"
                ));
            } else if tag.guard.as_ref().is_some_and(|guard| !permits(guard.promise.allowed)) {
                return undefined(format!("{verb} through a `readnone`, `readonly` or `writeonly` argument"));
            }
        }
        let object = &self.objects[id];
        for (activation, allowed) in self.limits_on(id, provenance) {
            if matches!(object.site, Site::Stack(.., serial) if Some(serial) == activation.limits.hidden) {
                return undefined(format!("{verb} of a slot of the function that made a `tail` call"));
            } else if !permits(allowed) {
                return undefined(format!("{verb} that a `memory(...)` attribute rules out"));
            }
        }
        Ok(())
    }

    #[inline]
    fn check_noalias(&self, id: ObjectId, provenance: Provenance, range: &Range<u64>, is_write: bool) -> Result<()> {
        for &watcher in &self.objects[id].watchers {
            let (guard, marks) = self.marks_for(watcher, provenance, is_write);
            let all = |address| guard.marks.get(&address).unwrap_or(&0) | marks;
            if guard.promise.is_noalias && range.clone().any(|address| all(address) & 7 == BASED | OTHER | WRITTEN) {
                return undefined(
                    "bytes that are written are accessed both through a `noalias` argument and otherwise",
                );
            }
        }
        Ok(())
    }

    /// How many running calls restrict what may be accessed.
    pub fn restricting_calls(&self) -> usize {
        self.restricted.len()
    }

    /// The running calls that restrict accesses to an object, with what each allows through `provenance`.
    fn limits_on(&self, id: ObjectId, provenance: Provenance) -> impl Iterator<Item = (&Activation, ModRef)> {
        let object = &self.objects[id];
        let may_be_own = matches!(object.site, Site::Stack(..) | Site::Heap(..) | Site::Runtime);
        let activations = self.restricted.iter().rev().map(|&place| &self.activations[place]);
        activations.take_while(move |activation| !may_be_own || id.index() < activation.first_object).map(
            move |activation| {
                let effects = activation.limits.effects;
                let allowed = match provenance {
                    _ if object.is_constant || object.site == Site::Runtime => ModRef::BOTH,
                    _ if object.base == 0 || provenance == Provenance::ANY => effects.overall(),
                    _ if self.guards(provenance).any(|guard| guard.serial == activation.serial) => {
                        effects.on(MemoryKind::Argument)
                    }
                    _ => effects.on(MemoryKind::Other),
                };
                (activation, allowed)
            },
        )
    }

    /// Whether `writeonly` or `memory(write)` applies, so that bytes which have not been written read as poison.
    #[inline]
    pub fn is_write_only(&self, id: ObjectId, provenance: Provenance) -> bool {
        self.rights(provenance) == ModRef::MOD
            || self.limits_on(id, provenance).any(|(_, allowed)| allowed == ModRef::MOD)
    }

    fn marks_for(&self, watcher: Provenance, provenance: Provenance, is_write: bool) -> (&Guard, u8) {
        let guard = self.tags[watcher.0 as usize].guard.as_deref().expect("a watcher's call is running");
        let is_based = self.chain(provenance).any(|(ancestor, _)| ancestor == watcher)
            || provenance == Provenance::ANY && guard.is_exposed;
        let marks = match (is_based, is_write) {
            (true, true) => BASED | WRITTEN | INITIALIZED,
            (true, false) => BASED,
            (false, true) => OTHER | WRITTEN,
            (false, false) => OTHER,
        };
        (guard, marks)
    }

    #[inline]
    pub(super) fn note_access(&mut self, id: ObjectId, provenance: Provenance, range: &Range<u64>, is_write: bool) {
        for place in 0..self.objects[id].watchers.len() {
            let watcher = self.objects[id].watchers[place];
            let marks = self.marks_for(watcher, provenance, is_write).1;
            let guard = self.tags[watcher.0 as usize].guard.as_mut().expect("a watcher's call is running");
            range.clone().for_each(|address| *guard.marks.entry(address).or_default() |= marks);
        }
    }

    /// `writable` acts as if the bytes were loaded and stored back on entry.
    pub fn touch_writable(&mut self, id: ObjectId, provenance: Provenance, range: Range<u64>) -> Result<()> {
        if self.objects[id].is_constant {
            return undefined("a `writable` argument points to constant memory");
        } else if range.start < self.objects[id].base || range.end > self.objects[id].end() {
            return undefined("a `writable` argument is not dereferenceable");
        }
        for address in range.clone() {
            self.store(id, address, self.objects[id].byte(address));
        }
        for place in 0..self.objects[id].watchers.len() {
            let watcher = self.objects[id].watchers[place];
            let marks = self.marks_for(watcher, provenance, true).1 & !INITIALIZED;
            let guard = self.tags[watcher.0 as usize].guard.as_mut().expect("a watcher's call is running");
            range.clone().for_each(|address| *guard.marks.entry(address).or_default() |= marks);
        }
        Ok(())
    }

    /// Whether `initializes` makes the byte at `address` read as poison through `provenance`.
    pub fn is_hidden(&self, provenance: Provenance, address: u64) -> bool {
        self.guards(provenance).any(|guard| {
            guard.promise.initializes.iter().any(|range| range.contains(&address))
                && guard.marks.get(&address).is_none_or(|marks| marks & INITIALIZED == 0)
        })
    }

    /// Whether every running call allows these effects on memory that the module cannot reach.
    pub fn allows_hidden_effects(&self) -> bool {
        self.restricted
            .iter()
            .all(|&place| self.activations[place].limits.effects.on(MemoryKind::Inaccessible).may_write())
    }

    /// Frees the heap object that `pointer`, which is not null, points to.
    pub fn free(&mut self, pointer: &Scalar) -> Result<()> {
        let Some(id) = self.object_of(pointer) else { return undefined("freeing a pointer to no object") };
        let object = &self.objects[id];
        match object.site {
            _ if object.life == Life::Ended => return undefined("freeing an object twice"),
            Site::Heap(..) if pointer.bits.low() != object.base => return undefined("freeing the middle of an object"),
            Site::Heap(..) | Site::Input => {}
            _ => return undefined("freeing an object that is not on the heap"),
        }
        let is_older = |activation: &Activation| id.index() < activation.first_object || object.site == Site::Input;
        if self.activations.iter().any(|activation| activation.limits.is_nofree && is_older(activation))
            || self.guards(pointer.provenance).any(|guard| guard.promise.is_nofree)
        {
            return undefined("freeing an object against `nofree`");
        } else if object.is_pinned && self.strictness == super::Strictness::Possible {
            return Err(Stop::Undetermined);
        }
        // Freeing counts as writing the object, and so also every byte that has been accessed.
        let reach = object.reach.clone().unwrap_or(pointer.bits.low()..pointer.bits.low() + 1);
        self.check_promises(id, pointer.provenance, &reach, true)?;
        self.end_life(id);
        Ok(())
    }
}

fn rights_of(kept: Captures) -> ModRef {
    match kept {
        _ if kept.contains(Captures::PROVENANCE) => ModRef::BOTH,
        _ if kept.contains(Captures::READ_PROVENANCE) => ModRef::REF,
        _ => ModRef::NONE,
    }
}
