//! Plays the other code: unknown callees, and another thread.
//!
//! Each action is tried in the source first, and dropped if the interpreter does not allow it there. The target then
//! has to allow it too.

use memopt_ir::{Attachments, AttrKind, MemoryKind, Op};

use super::comparison::{Exposure, Handle, Moment};
use super::lockstep::{Lockstep, Reply, Step, callee_name};
use crate::interpreter::outside::Outside;
use crate::interpreter::unwinding::Exception;
use crate::interpreter::{Event, UnknownCall};
use crate::memory::bytes::{Byte, Kind};
use crate::memory::{Filling, Life, Request};
use crate::values::{Result, Scalar, Stop, Val, key};

/// How much of an object other code writes at once.
const MAX_WRITTEN_BYTES: u64 = 256;
/// Other code aims at the bytes of so many of the source's latest accesses, since those are what a pass has reasoned about.
const RECENT_TOUCHES: usize = 12;

/// A pointer argument of an unknown callee.
struct Loan {
    position: usize,
    handle: Handle,
    address: u64,
}

impl Lockstep<'_> {
    /// Compares two calls of unknown functions, and acts for the callee.
    pub fn call(&mut self, ours: &UnknownCall, theirs: &UnknownCall) -> Step<Reply> {
        let name = callee_name(ours);
        match (&ours.callee, &theirs.callee) {
            (Err(ours), Err(theirs)) => self.compare_scalar(ours, theirs, "the callee", Exposure::None)?,
            (a, b) if a.as_ref().ok() == b.as_ref().ok() && ours.args.len() == theirs.args.len() => {}
            _ => self.differ(format!("the source calls {name}, and the target {}", callee_name(theirs)))?,
        }
        let loans = self.compare_arguments(ours, theirs, &name)?;
        let (attrs, count) = (self.source.frame().attrs.clone(), self.calls.entry(key(&name)).or_default());
        *count += 1;
        let (ordinal, elsewhere) = (*count, attrs.effects().on(MemoryKind::Other));
        let occasion = key((&name, ordinal));
        if !ours.is_stand_in {
            for loan in
                loans.iter().filter(|loan| self.source.rights_of_argument(loan.position).may_read()).collect::<Vec<_>>()
            {
                self.compare_object(loan.handle, ours.tags)?;
                let (source, target) = loan.handle.at(loan.address);
                if self.world.is_hostile()
                    && self.random.one_in(4)
                    && self.source.check(&source, Request::read(1).with_tags(ours.tags)).is_ok()
                {
                    let read = self.target.check(&target, Request::read(1).with_tags(theirs.tags));
                    self.in_target(read)?;
                }
            }
            if elsewhere.may_read() {
                self.compare_memory(Moment::Call, ours.tags)?;
            }
        }
        let tags = [ours.tags, theirs.tags];
        for loan in &loans {
            self.use_loan(loan, ours, &name, key((occasion, loan.position)), tags)?;
        }
        if elsewhere.may_write() && !ours.is_stand_in {
            self.disturb(&name, tags)?;
        }

        let (is_hostile, cannot_return) = (self.world.is_hostile(), attrs.has(AttrKind::NoReturn));
        let is_invoked = self
            .source
            .frames
            .iter()
            .rev()
            .nth(1)
            .is_some_and(|caller| caller.body.is_some_and(|func| matches!(func.op(caller.inst), Op::Invoke(_))));
        let odds = if cannot_return {
            2
        } else if is_invoked {
            6
        } else if is_hostile {
            10
        } else {
            usize::MAX
        };
        let (ours, theirs) = if !attrs.has(AttrKind::NoUnwind) && self.random.one_in(odds) {
            self.story.push(format!("call {ordinal} of {name} unwinds"));
            self.may_end_here = false;
            let exception = Exception::foreign(self.random.next());
            (self.source.throw(exception.clone())?, self.target.throw(exception))
        } else if cannot_return || is_hostile && self.may_end_here && self.random.one_in(24) {
            self.story.push(format!("call {ordinal} of {name} never returns"));
            self.source.diverge()?;
            // The Reference can be read as forbidding a `mustprogress` caller to wait for ever on a call with no effect.
            let must_progress = self.source.frames.iter().any(|frame| frame.attrs.has(AttrKind::MustProgress));
            if must_progress && !attrs.effects().overall().may_write() {
                return Err(crate::values::Stop::Undetermined.into());
            }
            return self.in_target(self.target.diverge()).map(|()| Reply { returns: false, last_events: (None, None) });
        } else {
            let (first, second) =
                self.choose_results(ours, theirs, occasion, &|| format!("the result of call {ordinal} of {name}"))?;
            self.may_end_here = false;
            (self.source.finish_call(first)?, self.target.finish_call(second))
        };
        ours.iter().for_each(|event| self.note_source_event(event));
        // One of the two may have a cleanup to run first.
        let theirs = self.in_target(theirs)?;
        Ok(Reply { returns: true, last_events: (ours, theirs) })
    }

    fn compare_arguments(&mut self, ours: &UnknownCall, theirs: &UnknownCall, name: &str) -> Step<Vec<Loan>> {
        let mut loans = Vec::new();
        for (position, (first, second)) in ours.args.iter().zip(&theirs.args).enumerate() {
            let (param, memory) = (self.source.frame().attrs.param(position), &self.source.memory);
            // The callee cannot tell such an object from another with the same contents.
            let is_anonymous = |pointer: &Scalar| {
                self.source.movable(pointer).is_some()
                    && (param.has(AttrKind::ByVal) || memory.hides_address(pointer.provenance))
            };
            let is_lent = matches!(first, Val::Scalar(pointer) if is_anonymous(pointer)) || ours.is_stand_in;
            self.compare_value(
                first,
                second,
                &format!("argument {} of {name}", position + 1),
                if is_lent { Exposure::None } else { Exposure::Full },
            )?;
            if let (Val::Scalar(first), Val::Scalar(second)) = (first, second)
                && first.is_known()
            {
                loans.extend(self.pair_up(first, second).map(|handle| Loan {
                    position,
                    handle,
                    address: first.bits.low(),
                }));
            }
        }
        Ok(loans)
    }

    /// Writes through an argument, or frees it, as far as its attributes allow.
    fn use_loan(&mut self, loan: &Loan, call: &UnknownCall, name: &str, occasion: u64, tags: [Attachments; 2]) -> Step {
        if !self.source.rights_of_argument(loan.position).may_write() {
            return Ok(());
        }
        let object =
            &self.source.memory.objects[self.source.memory.owner(loan.handle.source).expect("a handle has an object")];
        let (is_own, room) = (object.shared.is_none(), object.end().saturating_sub(loan.address));
        // Real callees fill in the slots that they are lent, and leave most else alone.
        let is_empty = is_own && room > 0 && loan.address >= object.base && object.byte(loan.address).unknown != 0;
        let promised = self.source.initialized_offsets(loan.position);
        let may_write = !(call.is_stand_in && (self.variant.is_quiet || !is_empty));
        if may_write && (is_empty && !self.random.one_in(8) || self.world.is_hostile() && self.random.one_in(2)) {
            let length = if is_own { room.min(MAX_WRITTEN_BYTES) } else { room.min(4 << self.random.below(3)) };
            self.has_stand_in_written |= call.is_stand_in;
            self.write(loan.handle, loan.address, length, occasion, name, tags)?;
        }
        for run in promised.chunk_by(|a, b| a.wrapping_add(1) == *b) {
            self.write(
                loan.handle,
                loan.address.wrapping_add(run[0]),
                run.len() as u64,
                key((occasion, run[0])),
                name,
                tags,
            )?;
        }
        let (source, target) = loan.handle.at(loan.address);
        let may_free = self.source.frame().attrs.effects().on(MemoryKind::Inaccessible).may_write();
        if self.world.is_hostile()
            && may_free
            && !call.is_stand_in
            && self.random.one_in(16)
            && self.source.free(&source).is_ok()
        {
            self.story.push(format!("{name} frees its argument {}", loan.position + 1));
            let freed = self.target.free(&target);
            self.in_target(freed)?;
        }
        Ok(())
    }

    /// Writes new bytes in both runs, if the source allows it.
    fn write(
        &mut self,
        handle: Handle,
        address: u64,
        length: u64,
        occasion: u64,
        writer: &str,
        tags: [Attachments; 2],
    ) -> Step {
        let ((source, target), request) = (handle.at(address), Request::write(length));
        if length == 0 || self.source.would_refuse(&source, request.with_tags(tags[0])) {
            return Ok(());
        }
        let start = self.world.fresh_bytes(occasion)?;
        let bytes = (start..).map(|at| Byte::filled(Filling::Input, at));
        if self.source.write(&source, request.with_tags(tags[0]), bytes.clone()).is_ok() {
            let id = self.source.memory.owner(handle.source).expect("a handle has an object");
            self.story.push(format!("{writer} writes {length} bytes at {}", self.name_address(id, address)));
            let written = self.target.write(&target, request.with_tags(tags[1]), bytes);
            self.in_target(written)?;
        }
        Ok(())
    }

    /// The bytes of one of the source's latest accesses, and a way for other code to reach them.
    fn pick_touched(&mut self) -> Option<(Handle, u64, u64)> {
        let touches = &self.source.touches;
        let touch = *self.random.pick(&touches[touches.len().saturating_sub(RECENT_TOUCHES)..])?;
        let kept: Vec<Handle> = self
            .handles
            .iter()
            .copied()
            .filter(|handle| self.source.memory.owner(handle.source) == Some(touch.object))
            .collect();
        let handle = match self.random.pick(&kept) {
            Some(&handle) => handle,
            None => self.is_public(touch.object, Moment::Call).then(|| self.root_handle(touch.object))??,
        };
        Some((handle, touch.address, touch.length.min(MAX_WRITTEN_BYTES)))
    }

    /// Has another thread write what an atomic load is about to read.
    pub fn change_flag(&mut self, pointer: &Scalar, length: u64) -> Step {
        let (id, occasion) = (self.source.memory.object_of(pointer), self.random.next());
        let kept = self.handles.iter().copied().find(|handle| self.source.memory.owner(handle.source) == id);
        match kept.or_else(|| self.root_handle(id.filter(|&id| self.is_public(id, Moment::Call))?)) {
            Some(handle) if !self.source.would_refuse(&handle.at(pointer.bits.low()).0, Request::write(length)) => {
                // No attribute of this thread's calls is about what another thread does to an atomic.
                let start = self.world.fresh_bytes(occasion)?;
                for (machine, provenance, shift) in
                    [(&mut self.source, handle.source, 0), (&mut self.target, handle.target, handle.shift)]
                {
                    let id = machine.memory.owner(provenance).expect("a handle has an object");
                    machine.initialize(id)?;
                    let (object, address) = (&mut machine.memory.objects[id], pointer.bits.low().wrapping_add(shift));
                    if object.life == Life::Alive
                        && !object.is_constant
                        && object.base <= address
                        && address + length <= object.end()
                    {
                        (0..length).for_each(|offset| {
                            object.set(address + offset, Byte::filled(Filling::Input, start + offset))
                        });
                    }
                }
                self.story.push("another thread writes what an atomic load is about to read".into());
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Has other code write some of what it can reach.
    pub fn disturb(&mut self, writer: &str, tags: [Attachments; 2]) -> Step {
        if self.has_raced() {
            return Err(crate::values::Stop::Undetermined.into());
        }
        self.raced.clear();
        if !self.world.is_hostile() {
            return Ok(());
        }
        for _ in 0..self.random.below(4) {
            if let Some((handle, address, length)) = self.pick_touched() {
                let occasion = self.random.next();
                self.write(handle, address, length, occasion, writer, tags)?;
            }
        }
        // Also something that the source has not touched yet, since a load may have been moved up.
        let public: Vec<_> =
            self.source.memory.objects.keys().take(16).filter(|&id| self.is_public(id, Moment::Call)).collect();
        if let Some(&id) = self.random.pick(&public).filter(|_| self.random.one_in(2))
            && let Some(handle) = self.root_handle(id)
        {
            let object = &self.source.memory.objects[id];
            let anchor = self.world.state.borrow().objects[object.shared.expect("it is public")].anchor;
            let (length, occasion) = (object.end().saturating_sub(anchor).min(16), self.random.next());
            self.write(handle, anchor, length, occasion, writer, tags)?;
        }
        Ok(())
    }

    /// Whether the source has written where another thread did, with no acquire in between.
    pub fn has_raced(&self) -> bool {
        self.raced.iter().any(|(id, bytes)| {
            let object = &self.source.memory.objects[*id];
            object.life == Life::Alive && bytes.clone().any(|address| object.byte(address).kind != Kind::Poison)
        })
    }

    /// After a release another thread may write what it can reach. A later read of that in the source is a race, and
    /// tells nothing; a read that the target has moved down from before the release gives what the thread wrote.
    pub fn race(&mut self) -> Step {
        let mut places = Vec::new();
        let published = self
            .variant
            .race
            .iter()
            .filter(|race| race.epoch == self.source.memory.epoch)
            .flat_map(|race| &race.objects);
        for &(id, other, shift) in published {
            if let Some((ours, theirs)) = self.source.memory.objects.get(id).zip(self.target.memory.objects.get(other))
            {
                places.push((
                    Handle { source: ours.root, target: theirs.root, shift },
                    ours.base,
                    ours.size.min(MAX_WRITTEN_BYTES),
                ));
            }
        }
        if self.world.is_hostile() && self.random.one_in(2) {
            places.extend((0..4).filter_map(|_| self.pick_touched()));
        }
        // Where the two runs differ now, the source is about to write, so no thread may write there without a race.
        let is_disputed = |id| self.release.iter().flatten().any(|difference| Some(difference.0) == id);
        places.retain(|place| !is_disputed(self.source.memory.owner(place.0.source)));
        let raced = Byte::filled(Filling::Poison, 0);
        for (handle, address, length) in places {
            let (source, target) = handle.at(address);
            if self.source.write(&source, Request::write(length), std::iter::repeat(raced)).is_ok() {
                let id = self.source.memory.owner(handle.source).expect("a handle has an object");
                self.raced.push((id, address..address + length));
                self.story.push(format!(
                    "after a release, another thread writes {length} bytes at {}",
                    self.name_address(id, address)
                ));
                let bytes: Vec<Byte> = (0..length).map(|_| Byte::of(self.random.next() as u8)).collect();
                let written = self.target.write(&target, Request::write(length), bytes);
                self.in_target(written)?;
            }
        }
        Ok(())
    }

    fn choose_results(
        &mut self,
        ours: &UnknownCall,
        theirs: &UnknownCall,
        occasion: u64,
        label: &dyn Fn() -> String,
    ) -> Step<(Val, Val)> {
        let attrs = self.source.frame().attrs.clone();
        let position = (0..ours.args.len()).find(|&position| attrs.param(position).has(AttrKind::Returned));
        if let Some(position) = position {
            return Ok((ours.args[position].clone(), theirs.args[position].clone()));
        }
        let mut bounds = attrs.result().bounds();
        bounds.is_fresh = attrs.result().has(AttrKind::NoAlias) || attrs.has(AttrKind::AllocKind) || ours.is_stand_in;
        let may_give_back = !bounds.is_fresh && self.world.is_hostile() && ours.result == memopt_ir::Type::PTR;
        if let Some(&handle) = self.random.pick(&self.handles).filter(|_| may_give_back && self.random.one_in(2)) {
            let object =
                &self.source.memory.objects[self.source.memory.owner(handle.source).expect("a handle has an object")];
            let address = object.shared.map_or(object.base, |shared| self.world.state.borrow().objects[shared].anchor);
            if object.life == Life::Alive {
                self.story.push(format!("{} is a pointer that was passed out earlier", label()));
                let (source, target) = handle.at(address);
                return Ok((source.into(), target.into()));
            }
        }
        Ok((
            self.source.invent(occasion, label, ours.result, &bounds)?,
            self.target.invent(occasion, label, theirs.result, &bounds)?,
        ))
    }

    /// Has the source's unknown callee return, once the target no longer runs.
    pub fn return_from_source_call(&mut self) -> Result<Option<Event>> {
        let (attrs, caller) = (self.source.frame().attrs.clone(), self.source.frames.iter().rev().nth(1));
        let ty = caller.and_then(|caller| Some(caller.body?.inst_type(caller.inst))).ok_or(Stop::Undetermined)?;
        let result = match self.source.returned_argument() {
            Some(argument) => argument,
            None => self.source.invent(self.random.next(), &String::new, ty, &attrs.result().bounds())?,
        };
        self.source.finish_call(result)
    }
}
