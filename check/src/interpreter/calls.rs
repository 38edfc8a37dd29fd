//! Calls and returns.

use memopt_ir::{
    AttrKind, Call, ConstKind, Function, Global, Inst, MemoryEffects, MemoryKind, ModRef, Op, TailKind, Type,
};

use super::attributes::Attrs;
use super::{Event, Frame, Machine};
use crate::memory::bytes::Byte;
use crate::memory::promises::Limits;
use crate::memory::{Filling, Life, Request, Site};
use crate::values::{Result, Scalar, Stop, Val, undefined, unsupported};

/// A deeper stack is taken to have overflowed. Eight megabytes hold about so many small frames.
const MAX_DEPTH: usize = 200_000;
/// Each access to an object costs the square of the number of its `noalias` and `initializes` promises.
const MAX_WATCHERS: usize = 24;
/// The conventions in which a `tail` call in tail position is certain to reuse the frame.
const TAIL_CONVENTIONS: [u32; 2] = [18, 20];

/// A call whose arguments have been evaluated.
pub(super) struct CallSite<'m> {
    pub call: Call<'m>,
    pub attrs: Attrs<'m>,
    pub args: Vec<(Val, Type)>,
    pub result: Type,
}

impl<'m> Machine<'m> {
    /// Calls `func` from outside, with these arguments.
    pub(crate) fn start(&mut self, func: &'m Function, args: Vec<Val>) -> Result<()> {
        let attrs = self.attrs_of(func.global());
        let mut args: Vec<_> =
            args.into_iter().zip(func.args()).map(|(value, arg)| (value, func.type_of(self.ctx, arg.into()))).collect();
        // The frame is there for the messages, and for what depends on the function's attributes.
        self.frames.push(Frame::new(Some(func), attrs.clone(), 0));
        self.constrain_arguments(&attrs, &mut args)?;
        self.frames.pop();
        self.enter(Some(func), attrs, args, None, false)
    }

    pub(crate) fn attrs_of(&self, function: Global) -> Attrs<'m> {
        let mut attrs = Attrs::default();
        attrs.add(self.ctx, self.program.attrs(function));
        attrs
    }

    fn constrain_arguments(&mut self, attrs: &Attrs, args: &mut [(Val, Type)]) -> Result<()> {
        for (position, (value, ty)) in args.iter_mut().enumerate().filter(|(_, arg)| arg.1 != Type::METADATA) {
            let mut bounds = attrs.param(position).bounds();
            if attrs.param(position).has(AttrKind::ByVal) && !self.freedom.is_covering() {
                bounds.align = 0;
            }
            // The source may have its slot at an address that is aligned.
            if let Val::Scalar(pointer) = &*value
                && self.freedom.is_covering()
                && self.movable(pointer).is_some()
                && pointer.bits.low() % bounds.align.max(1) != 0
            {
                return Err(Stop::Undetermined);
            }
            *value = self.constrain(std::mem::replace(value, Val::NOTHING), *ty, &bounds, "an argument")?;
        }
        Ok(())
    }

    pub(super) fn call(&mut self, func: &'m Function, inst: Inst) -> Result<Option<Event>> {
        let ctx = self.ctx;
        let call = func.as_call(ctx, inst).expect("the instruction is a call");
        let mut args = Vec::with_capacity(call.args.len());
        for &arg in call.args {
            args.push((self.value(arg)?, func.type_of(ctx, arg)));
        }
        let mut attrs = Attrs::default();
        attrs.add(ctx, call.sig.attrs);
        let mut site = CallSite { call, attrs, args, result: func.inst_type(inst) };
        if let Some(ConstKind::InlineAsm(asm)) = ctx.const_kind(call.callee) {
            return match self.outside {
                Some(_)
                    if asm.side_effect
                        && site.attrs.has(AttrKind::WillReturn)
                        && site.attrs.effects().on(MemoryKind::Inaccessible) == ModRef::NONE =>
                {
                    unsupported("inline assembly with side effects that its attributes deny")
                }
                Some(_) => {
                    self.call_unknown(Ok([b"asm ", ctx.symbol(asm.text)].concat()), site, asm.side_effect, false)
                }
                None if ctx.symbol(asm.text).is_empty() && site.result == Type::VOID => self.complete(Val::NOTHING),
                None => unsupported("inline assembly"),
            };
        }
        let callee = match call.target {
            Some(callee) => callee,
            None => {
                let pointer = self.scalar(call.callee)?;
                pointer.require("the callee")?;
                match self.memory.object_of(&pointer).map(|id| &self.memory.objects[id]) {
                    Some(object)
                        if let Site::Global(global) = object.site
                            && ctx.global(global).function().is_some()
                            && object.base == pointer.bits.low() =>
                    {
                        global
                    }
                    Some(object) if object.site == Site::Input => {
                        self.constrain_arguments(&site.attrs, &mut site.args)?;
                        return self.call_unknown(Err(pointer), site, false, false);
                    }
                    _ => return undefined("the callee is not a function"),
                }
            }
        };
        let (data, name, body) = (ctx.global(callee), self.program.name(callee), self.program.body(callee));
        let decl = data.function().expect("the callee is a function");
        if data.value_type == call.sig.signature {
            site.attrs.add(ctx, self.program.attrs(callee));
        } else if body.is_some() {
            return unsupported("a call with another type than its callee's");
        }
        if decl.calling_convention != call.sig.calling_convention && body.is_some() {
            return undefined("a call has another convention than its callee");
        }
        self.constrain_arguments(&site.attrs, &mut site.args)?;
        if self.is_original() && body.is_none() && site.attrs.contradict(name, site.args.len()) {
            return Err(Stop::Undetermined);
        } else if let Some(name) = name.strip_prefix(b"llvm.") {
            return self.call_intrinsic(&String::from_utf8_lossy(name), site);
        } else if let Some(outcome) = self.call_library(callee, &site) {
            return outcome;
        }
        // A stand-in would write what the call site says is initialized, where the body may leave it undefined.
        let adds_promise = |position| {
            let own = ctx.attrs(ctx.attr_list(call.sig.attrs).param(position));
            own.has(AttrKind::Initializes)
        };
        // The other run may have inlined a call that another function makes.
        let is_stand_in = self.setting.stand_ins.is_some_and(|callees| callees.contains(&callee))
            && self.frames[0].body.is_some_and(|subject| subject.global() == func.global())
            && !(0..site.args.len()).any(adds_promise);
        let is_lent = |peer: &memopt_ir::Context| {
            peer.find_global(name).is_some_and(|it| peer.global(it).linkage == memopt_ir::Linkage::AvailableExternally)
        };
        if body.is_none() && self.setting.peer.is_some_and(is_lent) {
            return unsupported("a callee whose body only the other module has");
        }
        // The linker may put another body in the place of this one.
        let is_replaceable = data.is_interposable() && self.outside.is_some() && !self.setting.is_main;
        match body.filter(|_| !is_stand_in && !is_replaceable) {
            Some(body) => self.call_body(func, body, site),
            None if self.outside.is_none() => {
                unsupported(format!("the function `{}`, which has no body", String::from_utf8_lossy(name)))
            }
            None => {
                let peer = self
                    .setting
                    .peer
                    .filter(|_| body.is_none())
                    .and_then(|peer| Some((peer, peer.global(peer.find_global(name)?).function()?)));
                peer.into_iter().for_each(|(peer, decl)| site.attrs.add(peer, decl.attrs));
                self.call_unknown(Ok(name.to_vec()), site, false, is_stand_in && !is_replaceable)
            }
        }
    }

    fn call_body(&mut self, caller: &'m Function, body: &'m Function, mut site: CallSite<'m>) -> Result<Option<Event>> {
        let (sig, inst) = (site.call.sig, site.call.inst);
        let is_last = caller.next_inst(inst).is_some_and(|next| {
            caller.op(next) == Op::Ret && caller.operands(next).iter().all(|&result| result == inst.into())
        });
        let is_guaranteed = is_last
            && (sig.tail == Some(TailKind::MustTail)
                || sig.tail == Some(TailKind::Tail) && TAIL_CONVENTIONS.contains(&sig.calling_convention));
        let is_variadic = self.ctx.function_type(sig.signature).is_some_and(|ty| ty.variadic);
        let is_limited = |position| site.attrs.param(position).promise(0).allowed != ModRef::BOTH;
        if self.outside.is_some() && (body.args().len()..site.args.len()).any(is_limited) {
            return unsupported("a variable argument that is `readonly`, `readnone` or `writeonly`");
        }
        let forwarded = self.frame().variadic.clone().filter(|_| sig.tail == Some(TailKind::MustTail));
        let variadic = match forwarded {
            _ if !is_variadic => None,
            Some(area) => Some(area),
            None => Some(self.lay_out_arguments(&site.attrs, &site.args, body.args().len())?),
        };
        site.args.truncate(body.args().len());
        let is_tail = matches!(sig.tail, Some(TailKind::Tail | TailKind::MustTail));
        let has_copies = (0..site.args.len()).any(|position| site.attrs.param(position).has(AttrKind::ByVal));
        // The outermost frame stays, since its attributes are what a check is about.
        if is_guaranteed && !has_copies && self.frames.len() > 1 {
            self.counts.guaranteed_tail_calls += 1;
            self.pop_frame(None);
        }
        self.enter(Some(body), site.attrs, site.args, variadic, is_tail && !is_guaranteed).map(|()| None)
    }

    /// Pushes a frame. Each pointer argument gets a provenance that carries what its attributes promise.
    pub(super) fn enter(
        &mut self,
        body: Option<&'m Function>,
        attrs: Attrs<'m>,
        args: Vec<(Val, Type)>,
        variadic: Option<Scalar>,
        is_tail: bool,
    ) -> Result<()> {
        if self.frames.len() >= MAX_DEPTH {
            return unsupported("a stack this deep");
        }
        let mut copies = Vec::new();
        for (position, (value, _)) in args.iter().enumerate() {
            if let Some(size) = attrs.param(position).pointee_bytes(AttrKind::ByVal) {
                copies.push((position, self.read(value.scalar(), Request::read(size))?));
            }
        }
        let effects = if attrs.has(AttrKind::ReturnsTwice) { MemoryEffects::ANY } else { attrs.effects() };
        let hidden = self.frames.last().filter(|_| is_tail).map(|caller| caller.serial);
        let serial = self.memory.enter(Limits { effects, is_nofree: attrs.has(AttrKind::NoFree), hidden });
        let mut frame = Frame::new(body, attrs.clone(), serial);
        (frame.arg_count, frame.variadic) = (args.len(), variadic);
        let types: Vec<Type> = args.iter().map(|arg| arg.1).collect();
        frame.registers = args.into_iter().map(|arg| arg.0).collect();
        frame.registers.resize(frame.arg_count + body.map_or(0, Function::inst_capacity), Val::NOTHING);
        self.spend(frame.registers.len() as u64 / 64)?;
        self.frames.push(frame);
        self.counts.deepest = self.counts.deepest.max(self.frames.len());
        if let Some(func) = body {
            self.memory.run_as(serial);
            self.watcher.iter_mut().for_each(|watcher| watcher.entered_function(func.global()));
        }

        for (position, bytes) in copies {
            let value = body.and_then(|func| func.args().nth(position)).map_or(self.place().1.into(), Into::into);
            // Without `align`, the target decides the copy's alignment. A source may not rely on that.
            let stated = attrs.param(position).bounds().align;
            let align = if stated == 0 && bytes.len() < 8 && self.freedom.is_covering() {
                1 << bytes.len().max(1).ilog2()
            } else {
                stated.max(8)
            };
            let slot = self.new_slot(value, bytes.len() as u64, align)?;
            let object = &mut self.memory.objects[slot];
            (object.base..).zip(bytes).for_each(|(at, byte)| object.set(at, byte));
            self.frame_mut().registers[position] = self.memory.start_of(slot).into();
        }
        for position in (0..types.len()).filter(|&position| self.ctx.is_pointer(types[position])).collect::<Vec<_>>() {
            let (param, mut pointer) = (attrs.param(position), self.frame().registers[position].scalar().clone());
            if pointer.provenance == crate::values::Provenance::ANY
                && let Some(id) = self.memory.object_of(&pointer)
            {
                pointer.provenance = self.memory.objects[id].root;
            }
            if pointer.is_known() && pointer.bits.is_zero() && attrs.has(AttrKind::NullPointerIsValid) {
                // Null has carried no promise through the callers for which it is no address.
                let is_limited = |frame: &Frame| {
                    (0..frame.arg_count).any(|at| {
                        matches!(&frame.registers[at], Val::Scalar(arg) if arg.is_known() && arg.bits.is_zero())
                            && frame.attrs.param(at).promise(0).allowed != ModRef::BOTH
                            && !frame.attrs.has(AttrKind::NullPointerIsValid)
                    })
                };
                if self.outside.is_some() && self.freedom.is_covering() && self.frames.iter().any(is_limited) {
                    return Err(Stop::Undetermined);
                }
                let id = self.target_of(&pointer)?;
                pointer.provenance = self.memory.objects[id].root;
            }
            pointer.provenance = self.memory.lend(pointer.provenance, param.promise(pointer.bits.low()));
            let watchers = self.memory.owner(pointer.provenance).map_or(0, |id| self.memory.objects[id].watchers.len());
            if self.outside.is_some() && watchers > MAX_WATCHERS {
                return unsupported("so many running calls that make promises about one object");
            }
            // The verifier refuses the two together, but a call and its callee may have one each.
            let may_write = || (param.promise(0).allowed & attrs.effects().on(MemoryKind::Argument)).may_write();
            if param.has(AttrKind::Writable) && !may_write() && self.freedom.is_covering() {
                return Err(Stop::Undetermined);
            }
            if let Some(id) = self.memory.owner(pointer.provenance).filter(|_| param.has(AttrKind::DeadOnReturn)) {
                let version = self.memory.objects[id].version;
                self.frame_mut().dying.push((id, version));
            }
            let size = param.bounds().dereferenceable;
            if param.has(AttrKind::Writable) && size > 0 && self.outside.is_some() {
                let id = self.target_of(&pointer)?;
                self.writable.push(pointer.bits.low()..pointer.bits.low() + size);
                self.memory.touch_writable(id, pointer.provenance, pointer.bits.low()..pointer.bits.low() + size)?;
            }
            self.frame_mut().registers[position] = pointer.into();
        }
        Ok(())
    }

    /// Returns from the running call.
    pub(crate) fn finish_call(&mut self, result: Val) -> Result<Option<Event>> {
        let frame = self.frame();
        let attrs = frame.attrs.clone();
        if attrs.has(AttrKind::NoReturn) {
            return undefined("a `noreturn` function returns");
        } else if self.is_original() && frame.body.is_some() && self.memory.owes_initialization() {
            return Err(Stop::Undetermined);
        }
        let ty = match frame.body {
            Some(func) => func.operands(frame.inst).first().map_or(Type::VOID, |&value| func.type_of(self.ctx, value)),
            None => self.place().0.inst_type(self.place().1),
        };
        let returned = (0..frame.arg_count)
            .find(|&position| attrs.param(position).has(AttrKind::Returned))
            .map(|position| &frame.registers[position]);
        if let (Some(Val::Scalar(arg)), Val::Scalar(result)) = (returned, &result)
            && arg.is_known()
            && result.is_known()
            && arg.bits != result.bits
        {
            return undefined("a function does not return its `returned` argument");
        }
        let mut result = self.constrain(result, ty, &attrs.result().bounds(), "a result")?;
        if result.any(&|lane| lane.provenance.names_object()) {
            result =
                result.map(&mut |lane| Ok(lane.clone().with_provenance(self.memory.give_back(lane.provenance))))?;
        }
        let is_allocator = attrs.result().has(AttrKind::NoAlias) && self.frame().body.is_some();
        self.pop_frame(Some(AttrKind::DeadOnReturn));
        if let Val::Scalar(block) = &mut result
            && is_allocator
            && self.outside.is_some()
            && !self.frames.is_empty()
        {
            block.provenance = self.memory.hand_out(block.provenance, block.bits.low());
        }
        if self.frames.is_empty() {
            return Ok(Some(Event::Returned(result)));
        }
        let (func, call) = self.place();
        let result = self.under_float_flags(func, call, result)?;
        self.complete(result)
    }

    /// Ends the running call. What its arguments with the attribute `dead` point to becomes poison.
    pub(super) fn pop_frame(&mut self, dead: Option<AttrKind>) {
        let frame = self.frames.pop().expect("a function is running");
        self.memory.leave(dead == Some(AttrKind::DeadOnReturn));
        frame.slots.iter().for_each(|&slot| self.memory.end_life(slot));
        for position in 0..frame.arg_count {
            let param = frame.attrs.param(position);
            // A caller may not look at either kind after an unwind.
            let is_dead = dead.is_some_and(|kind| param.has(kind) || param.has(AttrKind::DeadOnReturn));
            let Val::Scalar(pointer) = &frame.registers[position] else { continue };
            let Some(id) = self.memory.object_of(pointer).filter(|_| is_dead) else { continue };
            let object = &mut self.memory.objects[id];
            match param.bounds().dereferenceable {
                _ if object.life != Life::Alive || object.is_constant => {}
                // The Reference can be read as keeping the bytes that are not written, so a target may rely on those.
                _ if self.outside.is_some()
                    && !self.freedom.is_covering()
                    && frame.dying.contains(&(id, object.version)) => {}
                // The attribute gives no size, so an optimizer may take it for the whole object.
                _ if self.freedom.is_covering()
                    && (self.frames.is_empty() || frame.body.is_some() && param.bounds().dereferenceable == 0) =>
                {
                    object.refill(Filling::Poison)
                }
                size => (pointer.bits.low()..pointer.bits.low() + size).for_each(|at| {
                    object.set(at, Byte { epoch: object.byte(at).epoch, ..Byte::filled(Filling::Poison, at) })
                }),
            }
        }
        if frame.body.is_some() {
            self.watcher.iter_mut().for_each(|watcher| watcher.left_function());
        }
        self.memory.run_as(self.frames.iter().rev().find(|frame| frame.body.is_some()).map_or(0, |frame| frame.serial));
    }
}

impl<'m> Frame<'m> {
    fn new(body: Option<&'m Function>, attrs: Attrs<'m>, serial: u32) -> Self {
        let inst = body.and_then(|func| func.first_inst(func.entry())).unwrap_or(Inst::from_u32(0));
        Self {
            body,
            attrs,
            registers: Vec::new(),
            arg_count: 0,
            inst,
            serial,
            slots: Vec::new(),
            saved_stacks: Vec::new(),
            dying: Vec::new(),
            variadic: None,
            exception: None,
        }
    }

    /// The arguments, as the callee has them.
    pub fn args(&self) -> &[Val] {
        &self.registers[..self.arg_count]
    }
}
