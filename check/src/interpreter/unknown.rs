//! Calls of functions that have no body here.
//!
//! An optimizer may remove, merge and move a call that has no effect, so such a call is no event. What it returns and
//! writes is a function of its arguments, which the world picks and both runs share. Any other call goes to the world.

use memopt_ir::{AttrKind, MemoryEffects, MemoryKind, ModRef, TailKind};

use super::calls::CallSite;
use super::outside::Bounds;
use super::unwinding::Exception;
use super::{Event, Machine, UnknownCall};
use crate::memory::Request;
use crate::memory::bytes::{Byte, Kind};
use crate::values::{Result, Scalar, Val, key, undefined};

fn hides_address(attrs: &super::attributes::Attrs, position: usize) -> bool {
    let param = attrs.param(position);
    let captures = param.promise(0).captures;
    param.has(AttrKind::ByVal) || !(captures.otherwise | captures.by_return).contains(memopt_ir::Captures::ADDRESS)
}

impl<'m> Machine<'m> {
    pub(super) fn call_unknown(
        &mut self,
        callee: std::result::Result<Vec<u8>, Scalar>,
        site: CallSite<'m>,
        is_ordered: bool,
        is_stand_in: bool,
    ) -> Result<Option<Event>> {
        let CallSite { call, attrs, args, result } = site;
        if call.sig.tail == Some(TailKind::MustTail)
            && self.ctx.function_type(call.sig.signature).is_some_and(|ty| ty.variadic)
        {
            return crate::values::unsupported("variable arguments that are forwarded to an unknown function");
        }
        let is_locking = callee.as_ref().is_ok_and(|name| name.starts_with(b"pthread_mutex_"));
        if is_locking && args.first().is_some_and(|mutex| mutex.0.any(&Scalar::is_poison)) {
            return undefined("the address of a mutex is poison");
        }
        let effects = attrs.effects();
        let always_returns = attrs.has(AttrKind::WillReturn) && attrs.has(AttrKind::NoUnwind);
        let removable = if always_returns {
            MemoryEffects::READ.with(MemoryKind::Argument, ModRef::BOTH).with(MemoryKind::Errno, ModRef::BOTH)
        } else {
            MemoryEffects::READ
        };
        let is_pure =
            removable.contains(effects)
                && !is_ordered
                && call.sig.bundles.iter().all(|&(tag, _)| {
                    matches!(self.ctx.symbol(tag), b"convergencectrl" | b"deopt" | b"funclet" | b"kcfi")
                })
                && !attrs.has(AttrKind::NoReturn);
        if effects.on(MemoryKind::Inaccessible).may_write() && !is_stand_in && !self.memory.allows_hidden_effects() {
            return undefined("a call has effects that a `memory(...)` attribute rules out");
        }
        let tags = self.place().0.attachments(call.inst);
        self.enter(None, attrs, args, None, matches!(call.sig.tail, Some(TailKind::Tail | TailKind::MustTail)))?;
        let unknown = UnknownCall { callee, args: self.frame().args().to_vec(), result, tags, is_stand_in };
        let breaks_promise =
            |position| !self.rights_of_argument(position).may_write() && !self.initialized_offsets(position).is_empty();
        if (0..unknown.args.len()).any(breaks_promise) {
            return undefined("a callee may not write what it `initializes`");
        }
        if is_pure { self.call_pure(&unknown) } else { Ok(Some(Event::Call(unknown))) }
    }

    /// What the running unknown call may do through its argument at `position`.
    pub(crate) fn rights_of_argument(&self, position: usize) -> ModRef {
        let frame = self.frame();
        match &frame.args()[position] {
            Val::Scalar(pointer) if self.memory.object_of(pointer).is_some() && pointer.is_known() => {
                frame.attrs.effects().on(MemoryKind::Argument) & frame.attrs.param(position).promise(0).allowed
            }
            _ => ModRef::NONE,
        }
    }

    /// Whether the running unknown call has promised to learn nothing of the address of its argument at `position`.
    pub(crate) fn hides_address_of_argument(&self, position: usize) -> bool {
        hides_address(&self.frame().attrs, position)
    }

    /// Whether the callee's own declaration makes that promise.
    fn declares_hidden_address(&self, call: &UnknownCall, position: usize) -> bool {
        let callee = call.callee.as_ref().ok().and_then(|name| self.ctx.find_global(name));
        callee.is_some_and(|callee| hides_address(&self.attrs_of(callee), position))
    }

    /// A number that stands for what a pure call can learn of its arguments. `None` if some of that is unknown.
    fn fingerprint(&mut self, call: &UnknownCall) -> Result<Option<u64>> {
        let (mut print, mut is_vague) = (key(call.callee.as_ref().map_err(|pointer| pointer.bits.low())), false);
        for (position, arg) in call.args.iter().enumerate() {
            let (rights, mut pending) = (self.rights_of_argument(position), vec![arg]);
            while let Some(value) = pending.pop() {
                let Val::Scalar(scalar) = value else {
                    pending.extend(value.members());
                    continue;
                };
                let is_pointer = scalar.provenance.names_object();
                // A copy may stand in for what a callee only reads, so the address counts only if it may be captured.
                let is_opaque = is_pointer && self.declares_hidden_address(call, position);
                // If only this call promises so, another call with the same arguments must still give the same.
                is_vague |=
                    is_pointer && !is_opaque && self.hides_address_of_argument(position) && self.freedom.is_covering();
                is_vague |= !is_opaque && (!scalar.is_known() || self.movable(scalar).is_some());
                print = key((print, (!is_opaque).then_some(&scalar.bits)));
                if rights.may_read() && !call.is_stand_in {
                    if self.is_original() && self.would_refuse(scalar, Request::read(1)) {
                        return Err(crate::values::Stop::Undetermined);
                    }
                    // The other run may pass a copy that can be read.
                    let Ok(bytes) = self.read(scalar, Request::read(1).with_tags(call.tags)) else { return Ok(None) };
                    let byte = self.settle(bytes[0])?;
                    is_vague |= byte.unknown != 0
                        || byte.kind == Kind::Poison
                        || self.movable(&Scalar::pointer(0, byte.provenance)).is_some();
                    print = key((print, byte.value));
                }
            }
        }
        Ok((!is_vague).then_some(print))
    }

    fn call_pure(&mut self, call: &UnknownCall) -> Result<Option<Event>> {
        let (outside, attrs) =
            (self.outside.expect("only a run with a world has unknown callees"), self.frame().attrs.clone());
        if attrs.result().has(AttrKind::NoAlias) {
            return crate::values::unsupported("a call without effects that returns new memory");
        }
        let print = self.fingerprint(call)?;
        let promises = |kind| attrs.has(kind) || attrs.has(AttrKind::Speculatable);
        let may_stop = !(promises(AttrKind::WillReturn) && promises(AttrKind::NoUnwind));
        let Some(print) = print.or((!self.freedom.is_covering()).then_some(0)) else {
            self.counts.has_vague_call = true;
            // The target may pass any pointer in the place of poison, and the callee may write through it.
            let has_wild_pointer = attrs.effects().on(MemoryKind::Argument).may_write()
                && call.args.iter().any(|arg| arg.any(&|lane| !lane.is_known() && !lane.provenance.names_object()));
            // Likewise it may read there, which counts against a `noalias` argument.
            let reads_wildly = attrs.effects().on(MemoryKind::Argument).may_read()
                && call.args.iter().any(|arg| arg.any(&Scalar::is_poison));
            if may_stop && outside.is_hostile() || (has_wild_pointer || reads_wildly) && !call.is_stand_in {
                return Err(crate::values::Stop::Undetermined);
            }
            self.write_through_arguments(call, |_| Byte::UNDEF)?;
            let result = self.build(call.result, 0, &mut |_, sort, _| {
                Ok(Scalar { state: crate::values::State::Frozen, ..Scalar::undef(sort.width()) })
            })?;
            return self.finish_call(self.returned_argument().unwrap_or(result));
        };
        self.pure_calls.insert(print, !attrs.has(AttrKind::Speculatable));
        match outside.roll(print) % 16 {
            0 if outside.is_hostile() && !promises(AttrKind::WillReturn) => {
                return self.diverge().map(|()| Some(Event::Diverged));
            }
            1 if outside.is_hostile() && !promises(AttrKind::NoUnwind) => {
                return self.throw(Exception::foreign(print));
            }
            _ => {}
        }
        self.write_through_arguments(call, |place| Byte::of(outside.roll(key((print, place))) as u8))?;
        let name =
            call.callee.as_ref().map_or("a pointer".into(), |name| format!("@{}", String::from_utf8_lossy(name)));
        let result = match self.returned_argument() {
            Some(argument) => argument,
            None => self.invent(
                print,
                &|| format!("the result of {name}"),
                call.result,
                &Bounds { is_noundef: true, ..attrs.result().bounds() },
            )?,
        };
        self.finish_call(result)
    }

    pub(crate) fn returned_argument(&self) -> Option<Val> {
        let frame = self.frame();
        (0..frame.arg_count)
            .find(|&position| frame.attrs.param(position).has(AttrKind::Returned))
            .map(|position| frame.args()[position].clone())
    }

    /// The offsets that the running unknown call has to write through its argument at `position`.
    pub(crate) fn initialized_offsets(&self, position: usize) -> Vec<u64> {
        /// Keeps a promise to initialize a large buffer from taking all of a run's steps. The rest becomes `undef`.
        const MAX_BYTES: usize = 512;
        self.frame()
            .attrs
            .param(position)
            .promise(1 << 32)
            .initializes
            .into_iter()
            .flatten()
            .map(|at| at.wrapping_sub(1 << 32))
            .take(MAX_BYTES)
            .collect()
    }

    /// Has a pure call write what it has promised to, and the first byte of each argument that it may write.
    fn write_through_arguments(&mut self, call: &UnknownCall, byte: impl Fn((usize, u64)) -> Byte) -> Result<()> {
        for position in
            (0..call.args.len()).filter(|&position| self.rights_of_argument(position).may_write()).collect::<Vec<_>>()
        {
            let (pointer, mut offsets) = (call.args[position].scalar(), self.initialized_offsets(position));
            let is_constant = self.memory.object_of(pointer).is_some_and(|id| self.memory.objects[id].is_constant);
            offsets.extend((offsets.is_empty() && !call.is_stand_in && !is_constant).then_some(0));
            for offset in offsets {
                self.write(
                    &pointer.at(pointer.bits.low().wrapping_add(offset)),
                    Request::write(1).with_tags(call.tags),
                    [byte((position, offset))],
                )?;
            }
        }
        Ok(())
    }

    /// Succeeds if the running calls may go on for ever.
    pub(crate) fn diverge(&self) -> Result<()> {
        if self.frames.iter().any(|frame| frame.attrs.has(AttrKind::WillReturn)) {
            undefined("a `willreturn` function never returns")
        } else {
            Ok(())
        }
    }
}
