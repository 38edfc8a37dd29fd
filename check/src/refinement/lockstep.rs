//! Runs the source and the target on one input, from one event to the next.

use memopt_ir::text::FunctionPrinter;
use memopt_ir::{Attachments, AttrKind, Block, Global, Ordering};
use rustc_hash::{FxHashMap, FxHashSet};

use super::comparison::{Exposure, Handle, Moment};
use super::{Counterexample, Options, Scope, Subject};
use crate::Fault;
use crate::inputs::steering::Compass;
use crate::inputs::world::World;
use crate::inputs::{Input, Pool};
use crate::interpreter::outside::Outside;
use crate::interpreter::{Event, Machine, Ordered, Setting, UnknownCall};
use crate::memory::bytes::Byte;
use crate::memory::{Filling, ObjectId, Request, Site};

use crate::values::{Mode, Random, Scalar, Stop, Val, key};

/// A run with more events is cut short. What has been compared by then still counts.
const MAX_EVENTS: u32 = 400;

pub(super) struct Trial<'a, 'm> {
    pub source: Subject<'a, 'm>,
    pub target: Subject<'a, 'm>,
    pub options: &'a Options<'a>,
    pub pool: &'a Pool,
    pub stand_ins: &'a FxHashSet<Global>,
}

pub(super) enum Verdict {
    Agrees,
    /// The source stopped, or the target could not be run.
    Unknown(Stop),
    Differs(Counterexample),
}

/// What one input has shown.
pub(super) struct Play {
    pub verdict: Verdict,
    /// The blocks of the source that ran, each once, in order.
    pub path: Vec<Block>,
    /// How many of them ran before the last place where the source could have ended without undefined behaviour.
    pub compared_blocks: usize,
    pub steps: u64,
    /// The keys of the input's choices.
    pub choices: Vec<u64>,
    /// False if every input would run in the same way.
    pub has_choices: bool,
}

/// Why the two stop running in step.
pub(super) enum Halt {
    Unknown(Stop),
    Differs(String),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Unknown(stop)
    }
}

pub(super) type Step<T = ()> = Result<T, Halt>;

/// Objects that another thread is given by a relaxed store, and so may touch from the release before it.
#[derive(Clone)]
pub(super) struct Race {
    pub epoch: u16,
    pub objects: Vec<(ObjectId, ObjectId, u64)>,
}

/// How a second run on the same input differs from the first.
#[derive(Clone, Default)]
pub(super) struct Variant {
    pub race: Option<Race>,
    /// Callees that have bodies write nothing that they have not promised to.
    pub is_quiet: bool,
}

pub(super) struct Lockstep<'m> {
    pub world: &'m World<'m>,
    pub source: Machine<'m>,
    pub target: Machine<'m>,
    pub options: &'m Options<'m>,
    pub random: Random,
    pub variant: Variant,
    /// The pointers that other code has been given and may keep.
    pub handles: Vec<Handle>,
    /// For each of the source's own objects whose address is known outside, how much further on the target has it.
    pub bindings: FxHashMap<ObjectId, u64>,
    /// The versions at which an object was last found to agree.
    pub agreed: FxHashMap<ObjectId, (u32, u32)>,
    /// What other code has done, for the user.
    pub story: Vec<String>,
    pub calls: FxHashMap<u64, u32>,
    pub found_race: Option<Race>,
    /// From a release to the next event: the bytes that differed at it.
    pub release: Option<Vec<(ObjectId, u64, String)>>,
    /// What another thread has written after a release, since the last acquire.
    pub raced: Vec<(ObjectId, std::ops::Range<u64>)>,
    pub has_stand_in_written: bool,
    has_synchronized: bool,
    path: Vec<Block>,
    is_on_path: FxHashSet<Block>,
    compared_blocks: usize,
    events: u32,
    /// Whether the source has done all that it has to for a difference to count.
    pub may_end_here: bool,
}

impl Trial<'_, '_> {
    /// Runs `input`, and then any variant of it that the run calls for.
    pub fn play(&self, input: &Input, compass: Option<&mut Compass>) -> Play {
        let (mut play, retries) = self.play_once(input, Variant::default(), compass);
        for (input, variant) in retries {
            let (is_check, retry) = (variant.is_quiet, self.play_once(&input, variant, None).0);
            play.steps += retry.steps;
            match retry.verdict {
                Verdict::Differs(_) => play.verdict = retry.verdict,
                _ if is_check => play.verdict = Verdict::Unknown(Stop::Undetermined),
                _ => {}
            }
        }
        play
    }

    fn play_once(
        &self,
        input: &Input,
        variant: Variant,
        mut compass: Option<&mut Compass>,
    ) -> (Play, Vec<(Input, Variant)>) {
        let world = World::new(input, self.pool, self.source.program.ctx.data_layout().is_big_endian());
        let [source, target] = [(self.source, self.target, Mode::Covering), (self.target, self.source, Mode::Choosing)]
            .map(|(own, peer, mode)| {
                let mut machine = Machine::new(own.program, mode, input.seed, Some(&world as &dyn Outside));
                machine.setting = Setting {
                    peer: Some(peer.program.ctx).filter(|&peer| !std::ptr::eq(peer, own.program.ctx)),
                    is_closed: self.options.scope == Scope::Module,
                    is_main: self.source.program.name(self.source.func.global()) == b"main",
                    has_old_promises: false,
                    stand_ins: input.uses_stand_ins.then_some(self.stand_ins),
                };
                machine.step_limit = self.options.steps_per_run;
                machine
            });
        let entry = self.source.func.entry();
        let mut pair = Lockstep {
            world: &world,
            source,
            target,
            options: self.options,
            random: Random(key(input.seed)),
            variant: variant.clone(),
            handles: Vec::new(),
            bindings: FxHashMap::default(),
            agreed: FxHashMap::default(),
            story: Vec::new(),
            calls: FxHashMap::default(),
            found_race: None,
            release: None,
            raced: Vec::new(),
            has_stand_in_written: false,
            has_synchronized: false,
            path: vec![entry],
            is_on_path: [entry].into_iter().collect(),
            compared_blocks: 0,
            events: 0,
            may_end_here: false,
        };
        let outcome = pair.start(self).and_then(|()| pair.run(&mut compass));
        let (verdict, mut retries) = (pair.judge(outcome), Vec::new());
        match verdict {
            Verdict::Agrees => {
                retries.extend(pair.cut_down().map(|input| (input, Variant { is_quiet: false, ..variant })));
                retries.extend(
                    pair.found_race.take().map(|race| (input.clone(), Variant { race: Some(race), is_quiet: false })),
                );
            }
            // The optimizer may know which bytes that callee writes.
            Verdict::Differs(_) if pair.has_stand_in_written => {
                retries.push((input.clone(), Variant { is_quiet: true, ..variant }))
            }
            _ => {}
        }
        let choices: Vec<u64> = world.state.borrow().records.iter().map(|record| record.key).collect();
        let has_choices = !choices.is_empty()
            || pair.events > 1
            || pair.target.freedom.random.0 != input.seed
            || !pair.source.pure_calls.is_empty();
        let steps = pair.source.counts.steps.min(self.options.steps_per_run)
            + pair.target.counts.steps.min(self.options.steps_per_run)
            + 20 * u64::from(pair.events);
        (Play { verdict, path: pair.path, compared_blocks: pair.compared_blocks, steps, choices, has_choices }, retries)
    }
}

impl<'m> Lockstep<'m> {
    fn start(&mut self, trial: &Trial<'_, 'm>) -> Step {
        let (ctx, func) = (self.source.ctx, trial.source.func);
        let (attrs, mut ours, mut theirs) = (self.source.attrs_of(func.global()), Vec::new(), Vec::new());
        // The globals come first, so that arguments can point to them.
        for global in func
            .all_insts()
            .flat_map(|inst| func.operands(inst))
            .filter_map(|&operand| ctx.as_global(operand))
            .filter(|&global| ctx.global(global).variable().is_some() && !ctx.global(global).linkage.is_local())
            .take(if self.world.is_hostile() { 4 } else { 0 })
        {
            self.source.global_object(global)?;
        }
        for (position, (arg, other)) in func.args().zip(trial.target.func.args()).enumerate() {
            let label = || match func.name(arg) {
                [] => FunctionPrinter::new(ctx, func).operand(arg),
                name => format!("%{}", String::from_utf8_lossy(name)),
            };
            let bounds = attrs.param(position).bounds();
            ours.push(self.source.invent(key(position), &label, func.type_of(ctx, arg.into()), &bounds)?);
            theirs.push(self.target.invent(
                key(position),
                &label,
                trial.target.func.type_of(self.target.ctx, other.into()),
                &bounds,
            )?);
        }
        let stated = self.target.attrs_of(trial.target.func.global());
        self.target.setting.has_old_promises = attrs.effects() == stated.effects()
            && (0..ours.len()).all(|position| {
                let [old, new] = [&attrs, &stated].map(|attrs| attrs.param(position).promise(0));
                (old.is_noalias || !new.is_noalias) && (old.captures, old.allowed) == (new.captures, new.allowed)
            });
        self.source.start(func, ours)?;
        let started = self.target.start(trial.target.func, theirs);
        self.in_target(started)
    }

    /// Undefined behaviour in the target is a difference.
    pub fn in_target<T>(&self, result: crate::values::Result<T>) -> Step<T> {
        result.map_err(|stop| match stop {
            Stop::Undefined(_) if self.is_in_speculatable_call() => Halt::Unknown(Stop::Undetermined),
            Stop::Undefined(_) => Halt::Differs(format!("the target has {}", Fault::new(stop, &self.target))),
            _ => Halt::Unknown(stop),
        })
    }

    /// If the target fails or runs on there, it is the source's own callee that has broken its promise.
    fn is_in_speculatable_call(&self) -> bool {
        self.target.frames.iter().skip(1).any(|it| it.body.is_some() && it.attrs.has(AttrKind::Speculatable))
    }

    /// Whether other code can tell that this access happens. An optimizer may remove an atomic one that none can see.
    fn is_seen(&self, event: &Event, is_source: bool) -> bool {
        let (Event::Before(access) | Event::After(access)) = event else { return true };
        access.pointer.as_ref().is_none_or(|pointer| access.is_volatile || !self.is_private(pointer, is_source))
    }

    /// Whether `pointer` points into an object that other code has not been given.
    fn is_private(&self, pointer: &Scalar, is_source: bool) -> bool {
        let memory = if is_source { &self.source.memory } else { &self.target.memory };
        let Some(id) = memory.object_of(pointer) else { return false };
        let names_it =
            |handle: &Handle| memory.owner(if is_source { handle.source } else { handle.target }) == Some(id);
        memory.objects[id].shared.is_none() && !self.handles.iter().any(names_it)
    }

    /// Whether the target's atomic access is to a slot in a later life. It may stand for a new slot of the source, which
    /// nobody has been given yet.
    fn is_in_reused_slot(&self, access: &Ordered) -> bool {
        let memory = &self.target.memory;
        let object = access.pointer.as_ref().and_then(|pointer| memory.object_of(pointer));
        !access.is_volatile && object.is_some_and(|id| memory.objects[id].lives > 1)
    }

    /// Whether this is a call on a plain POSIX mutex that no other thread can reach, which succeeds and tells nobody.
    fn is_private_locking(&self, event: &Event, is_source: bool) -> bool {
        let Event::Call(UnknownCall { callee: Ok(name), args, .. }) = event else { return false };
        let mutex = match (name.strip_prefix(b"pthread_mutex_"), &args[..]) {
            (Some(b"init"), [Val::Scalar(mutex), Val::Scalar(attributes)]) if attributes.bits.is_zero() => mutex,
            (Some(b"lock" | b"unlock" | b"destroy"), [Val::Scalar(mutex)]) => mutex,
            _ => return false,
        };
        self.is_private(mutex, is_source)
    }

    fn advance_source(&mut self, compass: &mut Option<&mut Compass>) -> Result<Event, Stop> {
        self.may_end_here = false;
        loop {
            let (path, is_on_path, world) = (&mut self.path, &mut self.is_on_path, self.world);
            let event = self.source.advance(&mut |machine, block| {
                path.extend(is_on_path.insert(block).then_some(block));
                compass.iter_mut().for_each(|compass| compass.note_branch(machine, world, block));
            })?;
            let event =
                if self.is_private_locking(&event, true) { skip_call(&mut self.source, &event)? } else { Some(event) };
            if let Some(event) = event.filter(|event| self.is_seen(event, true)) {
                self.note_source_event(&event);
                return Ok(event);
            }
        }
    }

    pub fn note_source_event(&mut self, event: &Event) {
        self.may_end_here = match event {
            Event::Call(_) => self.source.diverge().is_ok(),
            Event::Before(_) | Event::After(_) => false,
            _ => true,
        };
    }

    fn advance_target(&mut self) -> Step<Event> {
        self.target.step_limit = 20 * self.source.counts.steps + self.options.steps_per_run;
        loop {
            match self.target.advance(&mut |_, _| {}) {
                Ok(event) if self.is_private_locking(&event, false) => {
                    let skipped = skip_call(&mut self.target, &event);
                    if let Some(event) = self.in_target(skipped)? {
                        return Ok(event);
                    }
                }
                Ok(event) if !self.is_seen(&event, false) => {}
                Ok(Event::Before(access)) if self.is_in_reused_slot(&access) => return Err(Stop::Undetermined.into()),
                Err(Stop::OutOfSteps) if self.is_in_speculatable_call() => return Err(Stop::Undetermined.into()),
                Err(Stop::OutOfSteps) if self.source.counts.steps < self.options.steps_per_run / 100 => {
                    return Err(Halt::Differs(format!("the target is {}", Fault::new(Stop::OutOfSteps, &self.target))));
                }
                other => return self.in_target(other),
            }
        }
    }

    fn run(&mut self, compass: &mut Option<&mut Compass>) -> Step {
        let (mut pending, mut follows_fence) = ((None, None), false);
        while self.events < MAX_EVENTS {
            self.events += 1;
            let mut ours = match pending.0.take().map_or_else(|| self.advance_source(compass), Ok) {
                Err(Stop::OutOfSteps) => return self.compare_stacks(),
                ours => ours?,
            };
            // A volatile access counts as one to inaccessible memory, so a `memory(...)` without that is open to two readings.
            if matches!(&ours, Event::Before(access) if access.is_volatile)
                && !self.source.memory.allows_hidden_effects()
            {
                return Err(Stop::Undetermined.into());
            }
            self.settle_release()?;
            let theirs = pending.1.take().map_or_else(|| self.advance_target(), Ok)?;
            let is_fence = |event: &Event| {
                matches!(
                    event,
                    Event::Before(Ordered { pointer: None, .. }) | Event::After(Ordered { pointer: None, .. })
                )
            };
            // Two fences in a row may become one.
            while follows_fence && is_fence(&ours) && !is_fence(&theirs) {
                ours = self.advance_source(compass)?;
            }
            follows_fence = is_fence(&ours);
            if self.source.output != self.target.output {
                let [ours, theirs] =
                    [&self.source, &self.target].map(|machine| String::from_utf8_lossy(&machine.output).into_owned());
                self.differ(format!("the source prints {ours:?}, and the target {theirs:?}"))?;
            }
            (self.source.output, self.target.output) = Default::default();
            let (blocks, may_end_here) = (self.path.len(), self.may_end_here);
            let is_over = match (&ours, &theirs) {
                (Event::Call(ours), Event::Call(theirs)) => {
                    let reply = self.call(ours, theirs);
                    if may_end_here && !matches!(reply, Err(Halt::Differs(_))) {
                        self.compared_blocks = blocks;
                    }
                    let reply = reply?;
                    pending = reply.last_events;
                    !reply.returns
                }
                (Event::Before(ours), Event::Before(theirs)) => self.before_access(ours, theirs).map(|()| false)?,
                (Event::After(ours), Event::After(_)) => self.after_access(ours).map(|()| false)?,
                _ => self.finish(&ours, &theirs).map(|()| true)?,
            };
            if is_over {
                self.compared_blocks = self.path.len();
                return Ok(());
            }
        }
        Err(Stop::OutOfSteps.into())
    }

    /// Reports a difference that is not undefined behaviour, unless only that counts.
    pub fn differ(&self, difference: String) -> Step {
        Err(if self.options.checks_only_definedness { Stop::Undetermined.into() } else { Halt::Differs(difference) })
    }

    /// The source runs on, perhaps for ever. If it does so by guaranteed tail calls, the target has to as well.
    fn compare_stacks(&mut self) -> Step {
        const DEEP: u64 = 500;
        if self.source.counts.guaranteed_tail_calls > 2 * DEEP && (self.source.counts.deepest as u64) < DEEP / 10 {
            self.target.step_limit = self.source.counts.steps;
            _ = self.target.advance(&mut |_, _| {});
            if self.target.counts.deepest as u64 > DEEP {
                self.may_end_here = true;
                return self
                    .differ("the target's stack grows, where the source's guaranteed tail calls reuse a frame".into());
            }
        }
        Err(Stop::OutOfSteps.into())
    }

    fn before_access(&mut self, ours: &Ordered, theirs: &Ordered) -> Step {
        self.has_synchronized |= ours.acquires() || ours.releases();
        let is_as_strong = theirs.ordering >= ours.ordering.min(Ordering::Monotonic)
            && (theirs.acquires() || !ours.acquires() || theirs.is_write)
            && (theirs.releases() || !ours.releases());
        // The Reference does not say in what pieces a volatile copy or memset is made.
        let is_transfer =
            self.source.frames.last().is_some_and(|frame| {
                frame.body.is_some_and(|func| matches!(func.op(frame.inst), memopt_ir::Op::Call(_)))
            });
        if is_transfer && theirs.is_volatile && theirs.length < ours.length {
            return Err(Stop::Undetermined.into());
        }
        if ours.length != theirs.length
            || ours.is_volatile != theirs.is_volatile
            || ours.is_volatile && ours.is_write != theirs.is_write
            || !is_as_strong
        {
            self.differ(format!(
                "the source does {}, and the target {}",
                describe_access(ours),
                describe_access(theirs)
            ))?;
        }
        match (&ours.pointer, &theirs.pointer) {
            (Some(ours), Some(theirs)) if self.source.movable(ours).is_none() => {
                self.compare_scalar(ours, theirs, "the address of an ordered access", Exposure::None)?
            }
            (Some(_), None) | (None, Some(_)) => self.differ("a fence has changed places with an access".into())?,
            _ => {}
        }
        if let Some(pointer) =
            ours.pointer.as_ref().filter(|_| !ours.is_write && !ours.is_volatile && self.random.one_in(2))
        {
            self.change_flag(pointer, ours.length)?;
        }
        if ours.acquires() { self.disturb("another thread", [Attachments::EMPTY; 2]) } else { Ok(()) }
    }

    fn after_access(&mut self, access: &Ordered) -> Step {
        if access.releases() {
            self.release = Some(Vec::new());
            self.compare_memory(Moment::Release, Attachments::EMPTY)?;
            self.race()?;
            self.source.memory.epoch += 1;
            self.target.memory.epoch += 1;
        } else if let Some(pointer) = access.pointer.as_ref().filter(|_| access.is_write) {
            self.compare_publication(pointer, access.length)?;
        }
        Ok(())
    }

    fn finish(&mut self, ours: &Event, theirs: &Event) -> Step {
        match (ours, theirs) {
            (Event::Returned(ours), Event::Returned(theirs)) => {
                self.compare_value(ours, theirs, "the result", Exposure::Full)?
            }
            (Event::Exited(Some(ours)), Event::Exited(Some(theirs))) => {
                return self.compare_scalar(ours, theirs, "the exit status", Exposure::None);
            }
            (Event::Exited(None), Event::Exited(None)) | (Event::Diverged, Event::Diverged) => return Ok(()),
            (Event::Unwound, Event::Unwound) => {}
            // The call may be from the allocator's body, inlined.
            (_, Event::Call(call)) if self.source.may_have_skipped(call) => return Err(Stop::Undetermined.into()),
            _ => self.differ(format!("the source {}, and the target {}", describe(ours), describe(theirs)))?,
        }
        self.compare_memory(Moment::Exit, Attachments::EMPTY)?;
        let is_new = |(call, &may_fault): (&u64, &bool)| may_fault && !self.source.pure_calls.contains_key(call);
        if !self.source.counts.has_vague_call && self.target.pure_calls.iter().any(is_new) {
            self.differ(
                "the target makes a call that the source does not, of a function that is not `speculatable`".into(),
            )?;
        }
        Ok(())
    }

    /// A difference counts only if the source is defined until a place where it may end: undefined behaviour after the
    /// difference would excuse it.
    fn judge(&mut self, outcome: Step) -> Verdict {
        let difference = match outcome {
            Ok(()) => return Verdict::Agrees,
            Err(Halt::Unknown(stop)) => return Verdict::Unknown(stop),
            Err(Halt::Differs(difference)) => difference,
        };
        let input = self.world.describe().into_iter().chain(self.story.drain(..)).collect();
        if let Err(stop) = self.finish_source() {
            return Verdict::Unknown(stop);
        }
        // An optimizer may assume that an allocation succeeds, by leaving it out.
        if self.source.counts.failed_allocations != self.target.counts.failed_allocations
            || self.is_ruled_out()
            || self.has_raced()
        {
            return Verdict::Unknown(Stop::Undetermined);
        }
        Verdict::Differs(Counterexample { difference, input, has_synchronized: self.has_synchronized })
    }

    fn finish_source(&mut self) -> Result<(), Stop> {
        while !self.may_end_here {
            self.events += 1;
            let event = match self.source.frames.last() {
                None => return Ok(()),
                Some(frame) if frame.body.is_none() => self.return_from_source_call()?,
                Some(_) => Some(self.advance_source(&mut None)?),
            };
            // A wait for another thread has to end.
            if let Some(Event::Before(Ordered {
                pointer: Some(pointer),
                length,
                is_write: false,
                is_volatile: false,
                ..
            })) = &event
            {
                let start = self.world.fresh_bytes(self.random.next())?;
                _ = self.source.write(
                    pointer,
                    Request::write(*length),
                    (start..).map(|at| Byte::filled(Filling::Input, at)),
                );
            }
            event.iter().for_each(|event| self.note_source_event(event));
        }
        Ok(())
    }

    /// Whether two instructions have touched the same bytes, although in this module they cannot.
    fn is_ruled_out(&self) -> bool {
        let Some(are_apart) = self.options.are_apart else { return false };
        let mut touches: Vec<_> =
            self.source.touches.iter().map(|touch| (touch.address, touch.length, touch.inst, touch.is_write)).collect();
        touches.sort_unstable();
        touches.dedup();
        touches.iter().enumerate().any(|(place, &(address, length, inst, is_write))| {
            let mut overlapping = touches[place + 1..].iter().take_while(|other| other.0 < address + length);
            overlapping.any(|other| (is_write || other.3) && are_apart(inst, other.2))
        })
    }

    /// The input whose objects have only the bytes that the source needs, if the target has gone beyond those.
    fn cut_down(&self) -> Option<Input> {
        let (state, mut input) = (self.world.state.borrow(), None);
        for theirs in self.target.memory.objects.values().filter(|object| object.site == Site::Input && object.base > 0)
        {
            let (Some(shared), Some(reach)) = (theirs.shared, &theirs.reach) else { continue };
            let ours =
                self.source.memory.by_shared.get(&shared).and_then(|&id| self.source.memory.objects[id].reach.clone());
            let needed = ours.unwrap_or(state.objects[shared].anchor..state.objects[shared].anchor);
            if reach.start < needed.start || reach.end > needed.end {
                let (key, extent) = state.extent_of(shared, needed);
                input.get_or_insert_with(|| self.world.input.clone()).extents.insert(key, extent);
            }
        }
        input
    }
}

/// Has the running unknown call return zero, and do nothing else.
fn skip_call(machine: &mut Machine, event: &Event) -> Result<Option<Event>, Stop> {
    let Event::Call(call) = event else { unreachable!("only a call is skipped") };
    let zero = machine.build(call.result, 0, &mut |_, _, _| Ok(Scalar::new(0u64)))?;
    machine.finish_call(zero)
}

/// What an unknown callee does in the end.
pub(super) struct Reply {
    pub returns: bool,
    /// If the callee's return or unwinding ends the source's run or the target's, this is that run's last event.
    pub last_events: (Option<Event>, Option<Event>),
}

fn describe_access(access: &Ordered) -> String {
    let volatile = if access.is_volatile { "volatile " } else { "" };
    match (&access.pointer, access.is_write) {
        (None, _) => format!("a fence ({})", access.ordering.keyword()),
        (_, is_write) => format!(
            "a {volatile}{} of {} bytes ({})",
            if is_write { "write" } else { "read" },
            access.length,
            access.ordering.keyword()
        ),
    }
}

pub(super) fn callee_name(call: &UnknownCall) -> String {
    call.callee.as_ref().map_or("a function pointer".into(), |name| format!("@{}", String::from_utf8_lossy(name)))
}

fn describe(event: &Event) -> String {
    match event {
        Event::Returned(_) => "returns".into(),
        Event::Unwound => "unwinds".into(),
        Event::Exited(Some(_)) => "exits".into(),
        Event::Exited(None) => "aborts".into(),
        Event::Diverged => "makes a call that never returns".into(),
        Event::Call(call) => format!("calls {}", callee_name(call)),
        Event::Before(access) | Event::After(access) => format!("does {}", describe_access(access)),
    }
}
