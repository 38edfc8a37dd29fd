//! Runs a whole program.

use std::fmt;
use std::io::Write;
use std::ops::Range;

use memopt_ir::{Block, Function, Global, Inst, Type, Value};

use super::program::Program;
use super::{Event, Machine};
use crate::memory::bytes::Byte;
use crate::memory::{Filling, ObjectId, Request, Site};
use crate::values::{Mode, Result, Scalar, Stop, Val, unsupported};

/// The status that a shell shows for a program that has aborted.
const ABORTED: u8 = 134;
/// Output is passed on, and the steps are counted, after this many.
const STEPS_PER_TURN: u64 = 1 << 16;

/// Why a run has stopped early.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum FaultKind {
    /// The program has undefined behaviour.
    Undefined,
    /// It needs something that the interpreter lacks.
    Unsupported,
    /// It has used up its steps.
    OutOfSteps,
}

/// What stopped a run, and where.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// The kind of reason.
    pub kind: FaultKind,
    /// The rule that was broken, or what is lacking.
    pub message: String,
    /// The name of each running function with its instruction, innermost first.
    pub stack: Vec<(String, String)>,
}

impl Fault {
    pub(crate) fn new(stop: Stop, machine: &Machine) -> Self {
        let (kind, message) = match stop {
            Stop::Undefined(rule) => (FaultKind::Undefined, rule.into()),
            Stop::Unsupported(what) => (FaultKind::Unsupported, what.into()),
            Stop::Undetermined => (FaultKind::Unsupported, "a choice that the program is free to make".into()),
            Stop::OutOfSteps => (FaultKind::OutOfSteps, format!("{} steps", machine.step_limit)),
        };
        Self { kind, message, stack: machine.stack() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            FaultKind::Undefined => write!(f, "undefined behaviour: {}", self.message),
            FaultKind::Unsupported => write!(f, "not supported: {}", self.message),
            FaultKind::OutOfSteps => write!(f, "still running after {}", self.message),
        }?;
        self.stack.iter().try_for_each(|(function, inst)| write!(f, "\n  in @{function}: {inst}"))
    }
}

impl std::error::Error for Fault {}

/// What made an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Origin {
    /// It is this global.
    Global(Global),
    /// An `alloca` or a `byval` argument of this function.
    Stack(Global, Value),
    /// A call of the library's allocator, in this function.
    Heap(Global, Inst),
    /// The runtime.
    Outside,
}

/// One access to memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Touch {
    /// The instruction of the innermost running function that makes it.
    pub inst: Inst,
    /// The addresses. No two objects ever have the same.
    pub bytes: Range<u64>,
    /// Whether it writes them.
    pub is_write: bool,
    /// What made their object.
    pub origin: Origin,
}

/// Follows a run, to check what analyses have said of the program.
pub trait Watcher {
    /// A call of `function` starts.
    fn entered_function(&mut self, function: Global);
    /// The innermost call ends, in whatever way.
    fn left_function(&mut self);
    /// It enters a block other than its first.
    fn entered_block(&mut self, block: Block);
    /// It accesses memory.
    fn touched(&mut self, touch: Touch);
    /// One of its instructions has finished.
    fn completed(&mut self, inst: Inst);
}

/// Runs the constructors of `program` and its `main` with `args`, for at most `step_limit` instructions. Gives the
/// program's exit status.
pub fn run<'m>(
    program: &Program<'m>,
    args: &[&[u8]],
    step_limit: u64,
    output: &mut dyn Write,
    watcher: Option<&'m mut dyn Watcher>,
) -> std::result::Result<u8, Fault> {
    let mut machine = Machine::new(program, Mode::Choosing, 0, None);
    machine.watcher = watcher;
    let result = machine.run_program(args, step_limit, output);
    _ = output.write_all(&machine.output);
    result.map_err(|stop| Fault::new(stop, &machine))
}

impl<'m> Machine<'m> {
    fn run_program(&mut self, args: &[&[u8]], step_limit: u64, output: &mut dyn Write) -> Result<u8> {
        let main = self.ctx.find_global(b"main").and_then(|main| self.program.body(main));
        let Some(main) = main else { return unsupported("a module with no `main`") };
        let mut status = 0;
        for func in self
            .listed_functions(b"llvm.global_ctors")
            .into_iter()
            .chain([main])
            .chain(self.listed_functions(b"llvm.global_dtors").into_iter().rev())
        {
            let mut values =
                vec![Scalar::new(args.len() as u64).into(), self.lay_out_strings(args)?, self.lay_out_strings(&[])?];
            values.resize(func.args().len(), Scalar::ZERO.into());
            self.start(func, values)?;
            let event = loop {
                self.step_limit = step_limit.min(self.counts.steps.saturating_add(STEPS_PER_TURN));
                // Only the steps between instructions are counted against a turn, so that none is cut short.
                let (turn, mut event) = (std::mem::replace(&mut self.step_limit, step_limit), None);
                while event.is_none() && self.counts.steps <= turn {
                    self.spend(1)?;
                    event = self.step(&mut |_, _| {})?;
                }
                if output.write_all(&std::mem::take(&mut self.output)).is_err() {
                    return unsupported("output that cannot be written");
                } else if let Some(event) = event {
                    break event;
                }
            };
            match event {
                Event::Returned(Val::Scalar(result)) if std::ptr::eq(func, main) && !result.is_poison() => {
                    status = result.bits.low() as u8
                }
                Event::Returned(_) => {}
                Event::Exited(Some(status)) => return Ok(status.require("the exit status")?.low() as u8),
                _ => return Ok(ABORTED),
            }
        }
        Ok(status)
    }

    /// The functions of `llvm.global_ctors` or its like, by priority.
    fn listed_functions(&self, name: &[u8]) -> Vec<&'m Function> {
        let ctx = self.ctx;
        let list = ctx.find_global(name).and_then(|list| ctx.global(list).variable()?.initializer);
        let entry = |&entry| {
            Some((ctx.as_u64(ctx.member(entry, 0)?)?, self.program.body(ctx.as_global(ctx.member(entry, 1)?)?)?))
        };
        let mut entries: Vec<_> =
            list.iter().flat_map(|&list| ctx.constant(list).kind.operands()).filter_map(entry).collect();
        entries.sort_by_key(|entry| entry.0);
        entries.into_iter().map(|entry| entry.1).collect()
    }

    /// An array of pointers to these strings, which ends with null.
    fn lay_out_strings(&mut self, strings: &[&[u8]]) -> Result<Val> {
        let word = self.size_of(Type::PTR)?;
        let array = self.memory.allocate(Site::Runtime, (strings.len() as u64 + 1) * word, word, Filling::Zero)?;
        for (text, index) in strings.iter().zip(0..) {
            let id = self.memory.allocate(Site::Runtime, text.len() as u64 + 1, 1, Filling::Zero)?;
            let object = &mut self.memory.objects[id];
            (object.base..).zip(*text).for_each(|(at, &byte)| object.set(at, Byte::of(byte)));
            let mut bytes = vec![Byte::UNDEF; word as usize];
            self.encode(&self.memory.start_of(id).into(), Type::PTR, &mut bytes)?;
            let object = &mut self.memory.objects[array];
            (object.base + index * word..).zip(bytes).for_each(|(at, byte)| object.set(at, byte));
        }
        Ok(self.memory.start_of(array).into())
    }

    pub(super) fn report_touch(&mut self, id: ObjectId, pointer: &Scalar, request: Request) {
        let origin = match self.memory.objects[id].site {
            Site::Global(global) => Origin::Global(global),
            Site::Stack(function, value, _) => Origin::Stack(function, value),
            Site::Heap(function, inst) => Origin::Heap(function, inst),
            Site::Input | Site::Runtime => Origin::Outside,
        };
        let (inst, address) = (self.place().1, pointer.bits.low());
        let touch = Touch { inst, bytes: address..address + request.length, is_write: request.is_write, origin };
        self.watcher.iter_mut().for_each(|watcher| watcher.touched(touch.clone()));
    }
}
