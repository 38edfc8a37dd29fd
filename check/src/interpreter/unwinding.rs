//! Leaving calls early: exceptions, with landing pads or with Windows's pads, and `longjmp`.

use memopt_ir::{AttrKind, Function, Inst, Op, Type};

use super::{Event, Machine};
use crate::memory::bytes::Byte;
use crate::memory::{ObjectId, Request, Site};
use crate::values::{Provenance, Result, Scalar, Val, key, undefined};

#[derive(Clone)]
pub(crate) struct Exception {
    /// The thrown object.
    pub(super) object: Scalar,
    /// Its `type_info`. One that the world throws has none, and matches the clauses that `seed` says.
    ty: Option<Scalar>,
    seed: u64,
    /// What the landing pad that has caught it selects.
    selector: u64,
}

impl Exception {
    pub fn foreign(seed: u64) -> Self {
        Self { object: Scalar::pointer(0x0800_0000 + seed % 4096 * 16, Provenance::NONE), ty: None, seed, selector: 0 }
    }

    pub(super) fn of(object: Scalar, ty: Scalar) -> Self {
        Self { object, ty: Some(ty), seed: 0, selector: 0 }
    }
}

/// Where a `setjmp` returns again.
pub(super) struct JumpTarget {
    depth: usize,
    serial: u32,
    call: Inst,
    /// What the function's slots held, in a covering run.
    slots: Vec<(ObjectId, Vec<Byte>)>,
}

impl<'m> Machine<'m> {
    /// Has the running call unwind.
    pub(crate) fn throw(&mut self, exception: Exception) -> Result<Option<Event>> {
        loop {
            if self.frame().attrs.has(AttrKind::NoUnwind) {
                return undefined("a `nounwind` function unwinds");
            }
            self.pop_frame(Some(AttrKind::DeadOnUnwind));
            if self.frames.is_empty() {
                return Ok(Some(Event::Unwound));
            } else if self.land(&exception)? {
                return Ok(None);
            }
        }
    }

    /// Has the running instruction, which is a call of the library, unwind.
    pub(super) fn raise(&mut self, exception: Exception) -> Result<Option<Event>> {
        if self.land(&exception)? { Ok(None) } else { self.throw(exception) }
    }

    /// Enters the pad of the running call, if it has one that takes `exception`.
    fn land(&mut self, exception: &Exception) -> Result<bool> {
        let (func, call) = self.place();
        let (Op::Invoke(_), Some(block)) = (func.op(call), func.operands(call).last().and_then(|last| last.as_block()))
        else {
            return Ok(false);
        };
        let (pad, mut selector) = (func.first_non_phi(block), None);
        if let Op::LandingPad { cleanup } = func.op(pad) {
            for &clause in func.operands(pad) {
                let clause = self.value(clause)?;
                let mut matches = clause.members().iter().map(|ty| self.is_instance(exception, ty.scalar()));
                let is_match = matches.try_fold(false, |any, one| Ok(any | one?))?;
                selector = selector.or(match &clause {
                    Val::Scalar(ty) => is_match.then(|| self.type_id(ty)),
                    Val::List(_) => (!is_match).then_some(u32::MAX.into()),
                });
            }
            if selector.is_none() && !cleanup {
                return Ok(false);
            }
        }
        self.frame_mut().exception = Some(Exception { selector: selector.unwrap_or(0), ..exception.clone() });
        self.jump(block).map(|()| true)
    }

    /// The number that `llvm.eh.typeid.for` gives a `type_info`.
    pub(super) fn type_id(&self, ty: &Scalar) -> u64 {
        match self.memory.object_of(ty).map(|id| self.memory.objects[id].site) {
            Some(Site::Global(global)) => 2 + key(self.program.name(global)) % (1 << 30),
            _ => 1,
        }
    }

    fn is_instance(&mut self, exception: &Exception, wanted: &Scalar) -> Result<bool> {
        let Some(mut ty) = exception.ty.clone() else {
            return Ok(wanted.bits.is_zero() || key((exception.seed, self.type_id(wanted))).is_multiple_of(2));
        };
        // The third word of the `type_info` of a class with one base is that of the base.
        let word = self.size_of(Type::PTR)?;
        while !wanted.bits.is_zero() && ty.bits != wanted.bits {
            let is_derived = self.memory.object_of(&ty).is_some_and(|id| self.memory.objects[id].size == 3 * word);
            if !is_derived {
                return Ok(false);
            }
            ty = self.load(&ty.at(ty.bits.low() + 2 * word), Type::PTR)?.scalar().clone();
        }
        Ok(true)
    }

    pub(super) fn handle_landing(&mut self, func: &Function, inst: Inst) -> Result<Option<Event>> {
        if func.op(inst) == Op::Resume {
            let value = self.value(func.operand(inst, 0))?;
            let is_it =
                |exception: &&Exception| value.any(&|part| part.is_known() && part.bits == exception.object.bits);
            let exception = self.caught.iter().rev().find(is_it).cloned();
            return self.throw(exception.unwrap_or(Exception::foreign(0)));
        }
        let exception = self.frame().exception.clone().expect("only an exception enters a pad");
        let value = self.build(func.inst_type(inst), 0, &mut |_, sort, _| match sort {
            super::outside::Sort::Pointer(_) => Ok(exception.object.clone()),
            sort => Ok(Scalar::new(crate::values::Number::from(exception.selector).wrap(sort.width()))),
        })?;
        self.caught.retain(|earlier| earlier.object.bits != exception.object.bits);
        self.caught.push(exception);
        self.complete(value)
    }

    pub(super) fn handle_funclet(&mut self, func: &Function, inst: Inst) -> Result<Option<Event>> {
        let exception = self.frame().exception.clone().expect("only an exception enters a pad");
        let (operands, mut targets) = (func.operands(inst), func.successors(func.block_of(inst)));
        let target = match func.op(inst) {
            Op::CatchSwitch { unwinds_to_caller } => {
                let mut handlers: Vec<_> = targets.collect();
                let onward = handlers.pop_if(|_| !unwinds_to_caller);
                let mut chosen = None;
                for handler in handlers {
                    let ty = func
                        .operands(func.first_non_phi(handler))
                        .get(1)
                        .map_or(Ok(Scalar::ZERO), |&ty| self.scalar(ty))?;
                    chosen = chosen.or(self.is_instance(&exception, &ty)?.then_some(handler));
                }
                chosen.or(onward)
            }
            Op::CatchRet | Op::CleanupRet => targets.next(),
            op => {
                // The runtime copies the exception to the object that a `catch` names.
                if let (Op::CatchPad, &[_, _, _, slot]) = (op, operands)
                    && !self.ctx.is_zero(slot)
                    && self.ctx.is_pointer(func.type_of(self.ctx, slot))
                {
                    let slot = self.scalar(slot)?;
                    let id = self.target_of(&slot)?;
                    let size = self.memory.objects[id].end().saturating_sub(slot.bits.low()).min(8);
                    self.write(&slot, Request::write(size), key(exception.seed).to_le_bytes().map(Byte::of))?;
                }
                return self.complete(Scalar::ZERO.into());
            }
        };
        match target {
            Some(target) => self.jump(target).map(|()| None),
            None => self.throw(exception),
        }
    }

    pub(super) fn set_jump(&mut self, buffer: &Scalar) -> Result<Option<Event>> {
        let frame = self.frame();
        let contents = |&slot: &ObjectId| {
            let object = &self.memory.objects[slot];
            (slot, (object.base..object.end()).map(|at| object.byte(at)).collect())
        };
        let slots = frame.slots.iter().filter(|_| self.freedom.is_covering()).map(contents).collect();
        let target = JumpTarget { depth: self.frames.len(), serial: frame.serial, call: frame.inst, slots };
        self.jump_targets.insert(buffer.require("the buffer of `setjmp`")?.low(), target);
        self.complete(Scalar::ZERO.into())
    }

    /// `None` if this run has not seen `buffer` set.
    pub(super) fn long_jump(&mut self, buffer: &Scalar, value: &Scalar) -> Option<Result<Option<Event>>> {
        let target = self.jump_targets.remove(&buffer.bits.low())?;
        if self.frames.get(target.depth - 1).is_none_or(|frame| frame.serial != target.serial) {
            return Some(undefined("`longjmp` to a function that has returned"));
        }
        while self.frames.len() > target.depth {
            self.pop_frame(None);
        }
        // As in C, a local that has changed since `setjmp` has no certain value.
        for (slot, before) in &target.slots {
            let object = &mut self.memory.objects[*slot];
            for (at, old) in (object.base..).zip(before) {
                if object.byte(at) != *old {
                    object.set(at, Byte::UNDEF);
                }
            }
        }
        self.frame_mut().inst = target.call;
        self.jump_targets.insert(buffer.bits.low(), target);
        Some(self.complete(if value.bits.is_zero() { Scalar::new(1) } else { value.clone() }.into()))
    }
}
