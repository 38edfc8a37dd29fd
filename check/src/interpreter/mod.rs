//! The interpreter. A [`Machine`] runs until something happens that the world can see, and hands that to its owner.
//!
//! It keeps its own stack of frames, so neither recursion nor a million tail calls use the host's.

mod accesses;
pub(crate) mod attributes;
mod calls;
mod constants;
mod formatting;
mod instructions;
pub(crate) mod intrinsics;
mod library;
pub(crate) mod outside;
mod pointers;
pub(crate) mod program;
pub(crate) mod run;
mod unknown;
pub(crate) mod unwinding;
mod varargs;

use cranelift_entity::EntityRef;
use memopt_ir::text::FunctionPrinter;
use memopt_ir::{Attachments, Block, Const, Context, Function, Global, Inst, Op, Ordering, Value, ValueKind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::attributes::Attrs;
use self::outside::Outside;
use self::program::Program;
use self::run::Watcher;
use self::unwinding::{Exception, JumpTarget};
use crate::memory::{Memory, ObjectId, Strictness};
use crate::values::{Freedom, Mode, Random, Result, Scalar, Stop, Val};

/// One running call. A call of an unknown function has one too, with no body, while the world acts for it.
pub(crate) struct Frame<'m> {
    pub body: Option<&'m Function>,
    pub attrs: Attrs<'m>,
    /// The arguments, and then the result of each instruction.
    registers: Vec<Val>,
    arg_count: usize,
    /// The instruction that runs next, or the call that is running.
    pub inst: Inst,
    serial: u32,
    /// Its stack objects, oldest first.
    slots: Vec<ObjectId>,
    /// How many slots it had at each `llvm.stacksave`.
    saved_stacks: Vec<usize>,
    /// The objects of its `dead_on_return` arguments, each with its version at the entry.
    dying: Vec<(ObjectId, u32)>,
    /// Its variable arguments, laid out in memory.
    variadic: Option<Scalar>,
    /// The exception that its current pad is handling.
    exception: Option<Exception>,
}

impl Frame<'_> {
    #[inline]
    pub fn register(&self, value: Value) -> Option<&Val> {
        match value.kind() {
            ValueKind::Arg(arg) => self.registers.get(arg.index()),
            ValueKind::Inst(inst) => self.registers.get(self.arg_count + inst.index()),
            _ => None,
        }
    }
}

/// A call of a function that has no body here, and that has an effect.
pub(crate) struct UnknownCall {
    /// Its name, or else the pointer that was called.
    pub callee: std::result::Result<Vec<u8>, Scalar>,
    pub args: Vec<Val>,
    pub result: memopt_ir::Type,
    pub tags: Attachments,
    /// It has a body that is not being run, so the world may not make it touch memory.
    pub is_stand_in: bool,
}

/// A volatile or atomic access, or a fence.
#[derive(Clone)]
pub(crate) struct Ordered {
    pub pointer: Option<Scalar>,
    pub length: u64,
    pub is_write: bool,
    pub is_volatile: bool,
    pub ordering: Ordering,
}

impl Ordered {
    pub fn acquires(&self) -> bool {
        matches!(self.ordering, Ordering::Acquire | Ordering::AcqRel)
            || self.ordering == Ordering::SeqCst && self.may_read()
    }

    pub fn releases(&self) -> bool {
        self.is_write && self.ordering >= Ordering::Release
    }

    fn may_read(&self) -> bool {
        !self.is_write || self.pointer.is_none()
    }
}

/// What the world can see of a run.
pub(crate) enum Event {
    Returned(Val),
    Unwound,
    /// The program has ended, with this status, or by aborting.
    Exited(Option<Scalar>),
    /// A call that touches no memory has chosen never to return.
    Diverged,
    /// The world has to answer with [`Machine::finish_call`] or [`Machine::throw`].
    Call(UnknownCall),
    /// This is about to happen.
    Before(Ordered),
    /// It has happened.
    After(Ordered),
}

/// An access of a run in a world.
#[derive(Clone, Copy)]
pub(crate) struct Trace {
    /// The instruction of the outermost function that made it, by itself or through a call.
    pub inst: Inst,
    pub object: ObjectId,
    pub address: u64,
    pub length: u64,
    pub is_write: bool,
}

/// Counts that tell two runs apart in what no event shows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub steps: u64,
    pub deepest: usize,
    pub guaranteed_tail_calls: u64,
    pub failed_allocations: u32,
    /// Whether a pure call had an argument with unknown bits.
    pub has_vague_call: bool,
}

pub(crate) struct Machine<'m> {
    pub program: Program<'m>,
    pub ctx: &'m Context,
    pub memory: Memory,
    pub freedom: Freedom,
    pub frames: Vec<Frame<'m>>,
    /// The narrowest pointer that can hold every address.
    address_bits: u32,
    constants: FxHashMap<Const, Val>,
    pub globals: FxHashMap<Global, ObjectId>,
    /// For each function that has been entered, its slots that have lifetime markers.
    marked_slots: FxHashMap<(Global, Inst), bool>,
    jump_targets: FxHashMap<u64, JumpTarget>,
    caught: Vec<Exception>,
    runtime: FxHashMap<&'static str, Scalar>,
    pub output: Vec<u8>,
    pub counts: Counts,
    /// The allocators that the module defines and that were taken at their word, without running their bodies.
    skipped_allocators: Vec<Global>,
    pub step_limit: u64,
    /// Whether [`Event::Before`] has been given for the next instruction.
    is_announced: bool,
    pub outside: Option<&'m dyn Outside>,
    pub setting: Setting<'m>,
    /// The pure calls that have been made, each as the key of its callee and arguments, and whether it could fault.
    pub pure_calls: FxHashMap<u64, bool>,
    pub touches: Vec<Trace>,
    /// The addresses that `writable` lets the function store to at any time.
    writable: Vec<std::ops::Range<u64>>,
    watcher: Option<&'m mut dyn Watcher>,
}

/// What a run in a world takes for granted.
#[derive(Clone, Default)]
pub(crate) struct Setting<'m> {
    /// The other run's module. What either declares of a function outside both is true of it.
    pub peer: Option<&'m Context>,
    /// Whether internal globals start with their initializers, and are the module's own affair.
    pub is_closed: bool,
    /// Whether the function is `main`, so that nothing has run before it and no body is replaced.
    pub is_main: bool,
    /// Whether this is a target whose attributes promise no more about memory than the source's.
    pub has_old_promises: bool,
    /// The functions whose bodies are not run.
    pub stand_ins: Option<&'m FxHashSet<Global>>,
}

/// Hears of each branch of a run's outermost function.
pub(crate) type OnEdge<'a, 'm> = &'a mut dyn FnMut(&mut Machine<'m>, Block);

impl<'m> Machine<'m> {
    pub fn new(program: &Program<'m>, mode: Mode, seed: u64, outside: Option<&'m dyn Outside>) -> Self {
        let is_narrow = outside.is_some() || program.ctx.data_layout().pointer_bits(0) < 64;
        let addresses = if is_narrow { 0x6000_0000..0x7fff_0000 } else { 1 << 32..1 << 46 };
        let strictness = match mode {
            _ if outside.is_none() => Strictness::Program,
            Mode::Choosing => Strictness::Certain,
            Mode::Covering => Strictness::Possible,
        };
        Self {
            program: program.clone(),
            ctx: program.ctx,
            memory: Memory::new(addresses, strictness),
            freedom: Freedom { mode, random: Random(seed) },
            frames: Vec::new(),
            address_bits: if is_narrow { 32 } else { 48 },
            constants: FxHashMap::default(),
            globals: FxHashMap::default(),
            marked_slots: FxHashMap::default(),
            jump_targets: FxHashMap::default(),
            caught: Vec::new(),
            runtime: FxHashMap::default(),
            output: Vec::new(),
            counts: Counts::default(),
            skipped_allocators: Vec::new(),
            step_limit: u64::MAX,
            is_announced: false,
            outside,
            setting: Setting::default(),
            pure_calls: FxHashMap::default(),
            touches: Vec::new(),
            writable: Vec::new(),
            watcher: None,
        }
    }

    /// Runs until the next event. `on_edge` is called before the outermost function enters a block.
    pub fn advance(&mut self, on_edge: OnEdge<'_, 'm>) -> Result<Event> {
        loop {
            self.spend(1)?;
            if let Some(event) = self.step(on_edge)? {
                return Ok(event);
            }
        }
    }

    /// Whether this is the source of a refinement check.
    #[inline]
    fn is_original(&self) -> bool {
        self.freedom.is_covering() && self.outside.is_some()
    }

    /// Whether the running instruction is the target's own, and its function promises no more than the source's. A pass
    /// may then add a load or a comparison that breaks a promise, as long as nothing comes of it.
    #[inline]
    fn runs_under_old_promises(&self) -> bool {
        self.setting.has_old_promises && self.frames.len() == 1
    }

    #[inline]
    fn spend(&mut self, steps: u64) -> Result<()> {
        self.counts.steps = self.counts.steps.saturating_add(steps);
        if self.counts.steps > self.step_limit { Err(Stop::OutOfSteps) } else { Ok(()) }
    }

    #[inline]
    pub fn frame(&self) -> &Frame<'m> {
        self.frames.last().expect("a function is running")
    }

    #[inline]
    fn frame_mut(&mut self) -> &mut Frame<'m> {
        self.frames.last_mut().expect("a function is running")
    }

    /// The innermost function that has a body, and its instruction.
    #[inline]
    fn place(&self) -> (&'m Function, Inst) {
        self.frames.iter().rev().find_map(|frame| Some((frame.body?, frame.inst))).expect("a function is running")
    }

    #[inline]
    pub fn value(&mut self, value: Value) -> Result<Val> {
        match value.as_const() {
            Some(constant) => self.constant(constant),
            None => Ok(self.frame().register(value).cloned().unwrap_or(Val::NOTHING)),
        }
    }

    #[inline]
    fn scalar(&mut self, value: Value) -> Result<Scalar> {
        match self.value(value)? {
            Val::Scalar(scalar) => Ok(scalar),
            Val::List(_) => crate::values::unsupported("a vector here"),
        }
    }

    /// Gives the running instruction its result, and moves on. An `invoke` goes to its normal block.
    #[inline]
    fn complete(&mut self, result: Val) -> Result<Option<Event>> {
        let frame = self.frames.last_mut().expect("a function is running");
        let (func, inst) = (frame.body.expect("an instruction is in a body"), frame.inst);
        if let Some(watcher) = &mut self.watcher {
            watcher.completed(inst);
        }
        frame.registers[frame.arg_count + inst.index()] = result;
        match func.next_inst(inst) {
            Some(next) => frame.inst = next,
            None => self.jump(func.successors(func.block_of(inst)).next().expect("an invoke has a normal block"))?,
        }
        Ok(None)
    }

    /// Goes from the running terminator to `target`. Its phis take their values all at once.
    fn jump(&mut self, target: Block) -> Result<()> {
        let (func, inst) = self.place();
        let from = func.block_of(inst);
        let mut incoming: SmallVec<[(Inst, Val); 8]> = SmallVec::new();
        let mut first = func.first_inst(target).expect("a block has a terminator");
        while func.op(first) == Op::Phi {
            let value = self.value(func.incoming_from(first, from).expect("a phi has a value for each edge"))?;
            incoming.push((first, self.under_float_flags(func, first, value)?));
            first = func.next_inst(first).expect("a block has a terminator");
        }
        let frame = self.frame_mut();
        incoming.into_iter().for_each(|(phi, value)| frame.registers[frame.arg_count + phi.index()] = value);
        frame.inst = first;
        if let Some(watcher) = &mut self.watcher {
            watcher.entered_block(target);
        }
        Ok(())
    }

    /// The running instruction of each frame, innermost first, with its function's name.
    pub fn stack(&self) -> Vec<(String, String)> {
        /// A runaway recursion is clear from its first frames.
        const MAX_FRAMES: usize = 24;
        let describe = |frame: &Frame| {
            let func = frame.body?;
            Some((
                self.ctx.global_name(func.global()).into_owned(),
                FunctionPrinter::new(self.ctx, func).inst(frame.inst).trim().to_owned(),
            ))
        };
        self.frames.iter().rev().filter_map(describe).take(MAX_FRAMES).collect()
    }
}
