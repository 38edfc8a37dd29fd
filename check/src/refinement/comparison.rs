//! Compares values, and the memory that other code can see.
//!
//! Which bytes other code may read is not worked out here. Where two bytes differ, the read is tried in the source, and
//! counts only if the interpreter allows it. So every rule about `noalias`, scopes and lifetimes holds by construction.

use memopt_ir::{Attachments, ModRef};

use super::lockstep::{Lockstep, Race, Step};
use crate::interpreter::Machine;
use crate::memory::bytes::{Byte, Kind, assemble};
use crate::memory::{Filling, Life, ObjectId, Request, Site};
use crate::values::{Provenance, Scalar, State, Val};

/// A pointer that other code has, as each of the two runs has it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Handle {
    pub source: Provenance,
    pub target: Provenance,
    /// How much further on the target has the bytes.
    pub shift: u64,
}

impl Handle {
    pub fn at(self, address: u64) -> (Scalar, Scalar) {
        (Scalar::pointer(address, self.source), Scalar::pointer(address.wrapping_add(self.shift), self.target))
    }
}

/// What other code learns of a pointer that it is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exposure {
    None,
    /// It keeps the pointer, and may compare it with others.
    Full,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    Call,
    Release,
    Exit,
}

fn show(machine: &Machine, scalar: &Scalar) -> String {
    let object = machine.memory.owner(scalar.provenance).map(|id| &machine.memory.objects[id]);
    match object {
        _ if scalar.is_poison() => "poison".into(),
        _ if scalar.has_unknown() && scalar.bits.is_zero() => {
            if scalar.state == State::Frozen { "a frozen value" } else { "undef" }.into()
        }
        _ if scalar.has_unknown() => {
            format!("{} with the bits {:#x} undefined", scalar.bits, scalar.unknown().low_128())
        }
        Some(object) => format!(
            "a pointer to offset {} of {}",
            scalar.bits.low().wrapping_sub(object.base) as i64,
            name_object(machine, object.site, object.life)
        ),
        None => scalar.bits.to_string(),
    }
}

fn name_object(machine: &Machine, site: Site, life: Life) -> String {
    let name = match site {
        Site::Global(global) => format!("@{}", machine.ctx.global_name(global)),
        Site::Stack(..) => "a slot".into(),
        Site::Heap(..) => "a heap block".into(),
        Site::Input | Site::Runtime => "an object".into(),
    };
    if life == Life::Ended { format!("{name} that has been freed") } else { name }
}

impl Lockstep<'_> {
    pub fn compare_value(&mut self, ours: &Val, theirs: &Val, what: &str, exposure: Exposure) -> Step {
        match (ours, theirs) {
            (Val::Scalar(ours), Val::Scalar(theirs)) => self.compare_scalar(ours, theirs, what, exposure),
            _ => ours
                .members()
                .iter()
                .zip(theirs.members())
                .try_for_each(|(ours, theirs)| self.compare_value(ours, theirs, what, exposure)),
        }
    }

    pub fn compare_scalar(&mut self, ours: &Scalar, theirs: &Scalar, what: &str, exposure: Exposure) -> Step {
        if self.is_refined(ours, theirs, exposure) {
            return Ok(());
        }
        self.differ(format!(
            "{what} is {} in the source, and {} in the target",
            show(&self.source, ours),
            show(&self.target, theirs)
        ))
    }

    /// Whether `theirs` may stand for `ours`. Other code gains a handle if they are pointers that it keeps.
    fn is_refined(&mut self, ours: &Scalar, theirs: &Scalar, exposure: Exposure) -> bool {
        if ours.is_poison() || theirs.is_poison() {
            return ours.is_poison();
        } else if [ours, theirs].into_iter().all(crate::interpreter::intrinsics::is_saved_stack) {
            return true;
        }
        let are_bits_equal = (&(&ours.bits ^ &theirs.bits) | &theirs.unknown()).without(&ours.unknown()).is_zero();
        let Some(id) = self.source.memory.owner(ours.provenance) else {
            return are_bits_equal && !(ours.state == State::Frozen && theirs.has_unknown());
        };
        let object = &self.source.memory.objects[id];
        let rights = if object.life == Life::Ended { ModRef::NONE } else { self.source.memory.rights(ours.provenance) };
        if rights == ModRef::NONE {
            return object.shared.is_none() || are_bits_equal;
        } else if exposure == Exposure::None && object.shared.is_none() {
            return true;
        }
        let Some(handle) = self.pair_up(ours, theirs) else { return false };
        let object = &self.source.memory.objects[id];
        let other =
            &self.target.memory.objects[self.target.memory.owner(handle.target).expect("a handle has an object")];
        // What a pointer may do while it is lent is tested by doing it.
        let keeps_rights = self.target.memory.rights(handle.target).contains(rights) || !self.target.frames.is_empty();
        let is_same = match object.shared {
            Some(_) => other.shared == object.shared && handle.shift == 0,
            None if object.is_constant => true,
            None => other.shared.is_none() && *self.bindings.entry(id).or_insert(handle.shift) == handle.shift,
        };
        if is_same && exposure == Exposure::Full && !self.handles.contains(&handle) {
            self.handles.push(handle);
        }
        is_same && keeps_rights
    }

    /// The handle for two pointers that are meant to be the same.
    pub fn pair_up(&mut self, ours: &Scalar, theirs: &Scalar) -> Option<Handle> {
        let object =
            &self.source.memory.objects[self.source.memory.owner(ours.provenance).filter(|_| theirs.is_known())?];
        let shift = theirs.bits.low().wrapping_sub(ours.bits.low());
        let target = match (object.shared, theirs.provenance.names_object()) {
            (_, true) => theirs.provenance,
            // The target has carried it as an integer.
            (Some(_), false) => self.root_handle(self.source.memory.owner(ours.provenance)?)?.target,
            (None, false) => {
                self.target.memory.objects[self.target.memory.object_at(object.base.wrapping_add(shift))?].root
            }
        };
        Some(Handle { source: ours.provenance, target, shift })
    }

    /// The pointer that the world has to a shared object.
    pub fn root_handle(&mut self, id: ObjectId) -> Option<Handle> {
        let (object, peer) = (&self.source.memory.objects[id], self.target.ctx);
        let (shared, source) = (object.shared?, object.root);
        let other = match object.site {
            Site::Global(global) => {
                self.target.global_object(peer.find_global(self.source.program.name(global))?).ok()?
            }
            _ => self.target.shared_object(shared, Site::Input),
        };
        let other = &self.target.memory.objects[other];
        (other.shared == Some(shared)).then_some(Handle { source, target: other.root, shift: 0 })
    }

    /// Whether other code can reach an object without being handed it.
    pub fn is_public(&self, id: ObjectId, moment: Moment) -> bool {
        let object = &self.source.memory.objects[id];
        match (object.shared, object.site) {
            (None, _) => false,
            (_, Site::Global(global)) => {
                !object.is_constant && (moment == Moment::Exit || !self.source.ctx.global(global).linkage.is_local())
            }
            (Some(shared), _) => !self.world.state.borrow().objects[shared].is_private,
        }
    }

    /// Compares all that other code can reach. `tags` are those of the call that it runs in.
    pub fn compare_memory(&mut self, moment: Moment, tags: Attachments) -> Step {
        let written: Vec<_> = self
            .target
            .memory
            .objects
            .values()
            .filter(|object| object.version > 0)
            .filter_map(|object| Some((object.shared?, object.site)))
            .collect();
        for (shared, site) in written {
            match site {
                Site::Global(global) => {
                    _ = self
                        .source
                        .ctx
                        .find_global(self.target.program.name(global))
                        .map(|own| self.source.global_object(own))
                }
                _ => _ = self.source.shared_object(shared, Site::Input),
            }
        }
        for id in self.source.memory.objects.keys().filter(|&id| self.is_public(id, moment)).collect::<Vec<_>>() {
            let is_touched = |machine: &Machine, shared| {
                machine.memory.by_shared.get(&shared).is_some_and(|&id| machine.memory.objects[id].version > 0)
            };
            let shared = self.source.memory.objects[id].shared.expect("a public object is shared");
            if (is_touched(&self.source, shared) || is_touched(&self.target, shared))
                && let Some(handle) = self.root_handle(id)
            {
                self.compare_object(handle, tags)?;
                if moment != Moment::Call {
                    self.compare_writes(handle)?;
                }
            }
        }
        let mut done = 0;
        while let Some(&handle) = self.handles.get(done) {
            done += 1;
            self.compare_object(handle, tags)?;
        }
        Ok(())
    }

    fn objects_of(&self, handle: Handle) -> (ObjectId, ObjectId) {
        self.source
            .memory
            .owner(handle.source)
            .zip(self.target.memory.owner(handle.target))
            .expect("a handle has objects")
    }

    /// Compares the bytes that can be read through `handle`.
    pub fn compare_object(&mut self, handle: Handle, tags: Attachments) -> Step {
        let (id, other_id) = self.objects_of(handle);
        self.source.initialize(id).and_then(|()| self.target.initialize(other_id))?;
        let (object, other) = (&self.source.memory.objects[id], &self.target.memory.objects[other_id]);
        let (versions, range) = ((object.version, other.version), object.base..object.end());
        let is_same_object = object.shared.is_some() || self.bindings.get(&id) == Some(&handle.shift);
        if object.life != Life::Alive || is_same_object && self.agreed.get(&id) == Some(&versions) {
            return Ok(());
        }
        let mut addresses: Vec<u64> = object
            .stored()
            .chain(other.stored().map(|at| at.wrapping_sub(handle.shift)))
            .filter(|at| range.contains(at))
            .collect();
        // Bytes that neither has stored are alike only if the two objects were filled alike, and are both alive.
        if object.filling != other.filling && object.filling != Filling::Undef || other.life != Life::Alive {
            addresses.extend(range.take(256));
        }
        addresses.sort_unstable();
        addresses.dedup();
        self.source.counts.steps += addresses.len() as u64 / 32;
        let mut is_complete = true;
        for address in addresses {
            is_complete &= self.compare_byte(handle, address, tags)?;
        }
        if is_complete && is_same_object {
            self.agreed.insert(id, versions);
        }
        Ok(())
    }

    /// False if the bytes differ, but other code may not read them now.
    #[inline]
    fn compare_byte(&mut self, handle: Handle, address: u64, tags: Attachments) -> Step<bool> {
        let ((id, other_id), moved) = (self.objects_of(handle), address.wrapping_add(handle.shift));
        let (ours, other) =
            (self.source.memory.fetch(id, handle.source, address), &self.target.memory.objects[other_id]);
        let theirs = (other.life != Life::Ended && (other.base..other.end()).contains(&moved))
            .then(|| self.target.memory.fetch(other_id, handle.target, moved));
        let is_alike = |theirs: Byte| {
            Byte { epoch: 0, ..ours } == Byte { epoch: 0, ..theirs } && !matches!(ours.kind, Kind::Pointer(_))
        };
        // Like LLVM, we let a write of `undef` be left out over the bytes that other code has written.
        let is_left_out = |theirs: Byte| ours.unknown == 0xff && ours.kind == Kind::Plain && theirs.kind == Kind::Input;
        if ours.kind == Kind::Poison || theirs.is_some_and(|theirs| is_alike(theirs) || is_left_out(theirs)) {
            return Ok(true);
        }
        let (ours, theirs) = (self.source.settle(ours)?, theirs.map(|byte| self.target.settle(byte)).transpose()?);
        let mut pair = (
            assemble(&[ours], 8).with_provenance(Provenance::NONE),
            theirs.map(|byte| assemble(&[byte], 8).with_provenance(Provenance::NONE)),
        );
        if let (Kind::Pointer(significance), Some(_)) = (ours.kind, theirs) {
            match self.pointers_at(handle, address, significance) {
                Some(_) if significance > 0 => return Ok(true),
                Some((ours, theirs)) => pair = (ours, Some(theirs)),
                None if self.source.movable(&Scalar::pointer(0, ours.provenance)).is_some() => return Ok(true),
                None => {}
            }
        }
        // Only a read that is allowed makes a handle of a pointer, or a difference of a mismatch.
        let is_pointer = pair.0.provenance.names_object();
        if !is_pointer && pair.1.as_ref().is_some_and(|theirs| self.is_refined(&pair.0, theirs, Exposure::None)) {
            return Ok(true);
        }
        let (pointer, request) = (handle.at(address), Request::read(1).with_tags(tags));
        if self.source.would_refuse(&pointer.0, request) {
            return Ok(false);
        } else if is_pointer && pair.1.as_ref().is_some_and(|theirs| self.is_refined(&pair.0, theirs, Exposure::Full)) {
            return Ok(true);
        } else if self.source.check(&pointer.0, request).is_err() {
            return Ok(false);
        } else if self.source.memory.is_pool(id) {
            // The byte may be in a block that is dead, and we do not know where a block ends.
            return Err(crate::values::Stop::Undetermined.into());
        }
        let theirs = pair.1.map_or("out of reach".into(), |theirs| show(&self.target, &theirs));
        let (place, ours) = (self.name_address(id, address), show(&self.source, &pair.0));
        self.differ_at(
            id,
            address,
            format!("the memory at {place} is {ours} in the source, and {theirs} in the target"),
        )
        .map(|()| true)
    }

    /// Reports a difference in one byte. At a release, the report waits for [`Self::settle_release`].
    fn differ_at(&mut self, id: ObjectId, address: u64, difference: String) -> Step {
        match &mut self.release {
            Some(differences) => differences.push((id, address, difference)),
            None => self.differ(difference)?,
        }
        Ok(())
    }

    /// A thread that reads a byte after a release would race with the source's next write to it. So a byte that differed
    /// at the release counts only if the source has reached its next event without writing it.
    pub fn settle_release(&mut self) -> Step {
        let (differences, memory) = (self.release.take().unwrap_or_default(), &self.source.memory);
        let is_seen = |&(id, address, _): &(ObjectId, u64, String)| {
            memory.objects[id].life == Life::Ended || memory.objects[id].byte(address).epoch < memory.epoch
        };
        differences.into_iter().find(is_seen).map_or(Ok(()), |(_, _, difference)| self.differ(difference))
    }

    /// The whole pointer that the source has around `address`, and what the target has in its place.
    fn pointers_at(&mut self, handle: Handle, address: u64, significance: u8) -> Option<(Scalar, Scalar)> {
        let (layout, (id, other_id)) = (self.source.ctx.data_layout(), self.objects_of(handle));
        let width = layout.pointer_bits(0);
        let place = |nth: u8| {
            let step = i64::from(nth) - i64::from(significance);
            address.wrapping_add_signed(if layout.is_big_endian() { -step } else { step })
        };
        let gather = |machine: &mut Machine, id: ObjectId, shift: u64| {
            let byte = |nth| {
                let (object, at) = (&machine.memory.objects[id], place(nth).wrapping_add(shift));
                let byte = (object.base..object.end()).contains(&at).then(|| object.byte(at))?;
                machine.settle(byte).ok()
            };
            (0..(width / 8) as u8)
                .map(byte)
                .collect::<Option<smallvec::SmallVec<[Byte; 8]>>>()
                .map(|bytes| assemble(&bytes, width))
        };
        let ours = gather(&mut self.source, id, 0).filter(|ours| ours.provenance.names_object())?;
        Some((ours, gather(&mut self.target, other_id, handle.shift)?))
    }

    pub fn name_address(&self, id: ObjectId, address: u64) -> String {
        let object = &self.source.memory.objects[id];
        match object.shared {
            Some(shared) => self.world.state.borrow().name_address(shared, address),
            None => {
                format!("offset {} of {}", address - object.base, name_object(&self.source, object.site, Life::Alive))
            }
        }
    }

    /// Another thread may be using any byte that the source has not written since the last release.
    fn compare_writes(&mut self, handle: Handle) -> Step {
        let (id, other_id) = self.objects_of(handle);
        let (object, other, epoch) =
            (&self.source.memory.objects[id], &self.target.memory.objects[other_id], self.source.memory.epoch);
        if object.life == Life::Ended
            && other.life == Life::Alive
            && object.shared.is_some()
            && self.source.frames.is_empty()
        {
            return self.differ(format!(
                "the source frees {}, and the target does not",
                self.name_address(id, object.base.max(object.reach.clone().unwrap_or_default().start))
            ));
        } else if object.life != Life::Alive || object.filling == Filling::Poison {
            return Ok(());
        }
        let is_new = |&at: &u64| {
            let ours = at.wrapping_sub(handle.shift);
            other.byte(at).epoch == epoch
                && (object.base..object.end()).contains(&ours)
                && object.byte(ours).epoch < epoch
                && !self.source.is_writable(ours)
        };
        let written = other.stored().find(is_new);
        match written {
            Some(at) => {
                let since = if epoch > 1 { " after the last release" } else { "" };
                let address = at.wrapping_sub(handle.shift);
                let place = self.name_address(id, address);
                self.differ_at(id, address, format!("the target writes {place}{since}, and the source does not"))
            }
            None => Ok(()),
        }
    }

    /// A volatile or relaxed write has happened. What it publishes must not have been written since the last release.
    pub fn compare_publication(&mut self, pointer: &Scalar, length: u64) -> Step {
        let Some(id) = self.source.memory.object_of(pointer) else { return Ok(()) };
        let known = self.handles.iter().copied().find(|handle| self.source.memory.owner(handle.source) == Some(id));
        let Some(handle) = self.root_handle(id).or(known) else { return Ok(()) };
        let first = self.handles.len();
        for address in pointer.bits.low()..pointer.bits.low() + length.min(256) {
            self.compare_byte(handle, address, Attachments::EMPTY)?;
        }
        let epoch = self.source.memory.epoch;
        for position in (first..self.handles.len()).filter(|_| epoch > 1) {
            let handle = self.handles[position];
            let (id, other) = self.objects_of(handle);
            if self.source.memory.objects[id].shared.is_none() {
                self.compare_writes(handle)?;
                self.found_race.get_or_insert(Race { epoch: epoch - 1, objects: Vec::new() }).objects.push((
                    id,
                    other,
                    handle.shift,
                ));
            }
        }
        Ok(())
    }
}
