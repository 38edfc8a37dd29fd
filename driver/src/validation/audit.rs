//! Checks the analyses while a program runs in the interpreter.
//!
//! - The object of each load and store lies in the points-to set of its pointer.
//! - Two accesses that overlap, of which the first dominates the second, have not been called `NoAlias`.
//! - A load reads no write that came after the clobber that the walker gives it.

use std::fmt;

use memopt_check::{Fault, FaultKind, Origin, Program, Touch, Watcher};
use memopt_ir::cfg::Flow;
use memopt_ir::text::FunctionPrinter;
use memopt_ir::{AttrKind, Block, Function, Global, Inst, Module, Op};
use memopt_memssa::{Alias, Clobber, Effects, Memory, ModuleFacts, Site, State, View};
use rustc_hash::{FxHashMap, FxHashSet};

/// What a run has shown of the analyses.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Audit {
    /// How many pairs of a pointer and an object were looked up in the points-to sets.
    pub pointers: u64,
    /// How many pairs of overlapping accesses were put to the alias chain.
    pub overlaps: u64,
    /// How many runs of a load were held against its clobber.
    pub loads: u64,
    /// The first answer that was wrong.
    pub contradiction: Option<String>,
    /// Why the program was not run to its end.
    pub stopped: Option<Fault>,
}

impl fmt::Display for Audit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { pointers, overlaps, loads, .. } = self;
        match &self.contradiction {
            Some(contradiction) => f.write_str(contradiction),
            None => {
                write!(f, "no wrong answer for {pointers} pointers, {overlaps} overlapping accesses and {loads} loads")
            }
        }?;
        self.stopped.iter().try_for_each(|fault| write!(f, "\nthe program stopped early: {fault}"))
    }
}

type Time = u64;

/// One running call.
#[derive(Default)]
struct Activation {
    function: Option<Global>,
    started: Time,
    finished: FxHashMap<Inst, Time>,
    entered: FxHashMap<Block, Time>,
    /// For each address, its last read and its last write here; and for each access, where it was last.
    accessors: FxHashMap<u64, [Option<Inst>; 2]>,
    places: FxHashMap<Inst, u64>,
}

struct Auditor<'a> {
    module: &'a Module,
    facts: &'a ModuleFacts,
    functions: FxHashMap<Global, &'a Function>,
    analyses: FxHashMap<Global, (Flow, Memory)>,
    escaped: Vec<Site>,
    /// The module's own functions with `allockind`, whose blocks the interpreter sees as parts of some other object.
    allocators: FxHashSet<Global>,
    stack: Vec<Activation>,
    now: Time,
    written: FxHashMap<u64, Time>,
    clobbers: FxHashMap<(Global, Inst), Clobber>,
    seen_objects: FxHashSet<(Global, Inst, Origin)>,
    seen_pairs: FxHashSet<(Global, Inst, Inst)>,
    audit: Audit,
}

/// Runs `main` for at most `step_limit` instructions, and holds what it does against the analyses that `facts` sets up.
pub fn check_analyses(module: &Module, facts: &ModuleFacts, step_limit: u64) -> Audit {
    let is_allocator = |func: &&Function| func.attrs(&module.ctx).has(AttrKind::AllocKind);
    let mut auditor = Auditor {
        module,
        facts,
        functions: module.functions.iter().map(|func| (func.global(), func)).collect(),
        analyses: FxHashMap::default(),
        escaped: facts.points_to().into_iter().flat_map(|sets| sets.escaped()).collect(),
        allocators: module.functions.iter().filter(is_allocator).map(Function::global).collect(),
        stack: Vec::new(),
        now: 0,
        written: FxHashMap::default(),
        clobbers: FxHashMap::default(),
        seen_objects: FxHashSet::default(),
        seen_pairs: FxHashSet::default(),
        audit: Audit::default(),
    };
    let stopped =
        memopt_check::run(&Program::new(module), &[b"main"], step_limit, &mut std::io::sink(), Some(&mut auditor))
            .err();
    // What follows from undefined behaviour is no fault of an analysis.
    auditor.audit.contradiction.take_if(|_| stopped.as_ref().is_some_and(|fault| fault.kind == FaultKind::Undefined));
    Audit { stopped, ..auditor.audit }
}

/// What the sets cannot tell of where an object comes from.
#[derive(Clone, Copy)]
struct Disguise {
    /// Its call is no allocation site, as `realloc` is not, so its block is from the outside.
    is_from_outside: bool,
    /// An allocator of the module may have cut blocks out of it, if it has escaped.
    may_be_pool: bool,
}

/// Whether the points-to set of `access` has an object of this origin.
fn is_in_set(view: &View, escaped: &[Site], access: Inst, origin: Origin, disguise: Disguise) -> Option<bool> {
    let pointer = *view.func.operands(access).last()?;
    let pointees = view.effects().facts.points_to()?.pointees(view, pointer)?;
    let is_it = |site: Site| match (site, origin) {
        (Site::Global(ours), Origin::Global(theirs)) => ours == theirs,
        (Site::Stack(owner, value), Origin::Stack(function, slot)) => (owner, value) == (function, slot),
        // The call of an allocator's wrapper names the block that the wrapper gets, wherever that is from.
        (Site::Heap(owner, call), Origin::Heap(function, inst)) => owner != function || call == inst.into(),
        _ => false,
    };
    let has_escaped = || origin == Origin::Outside || disguise.is_from_outside || escaped.iter().copied().any(is_it);
    let stands_for_escaped = |site| site == Site::Outside || disguise.may_be_pool && matches!(site, Site::Heap(..));
    Some(pointees.iter().any(|pointee| is_it(pointee.site) || stands_for_escaped(pointee.site) && has_escaped()))
}

impl Auditor<'_> {
    fn check(&mut self, touch: &Touch) -> Result<(), String> {
        let activation = self.stack.last_mut().expect("an access is in a call");
        let function = activation.function.expect("a call has a function");
        let (ctx, func, inst) = (&self.module.ctx, self.functions[&function], touch.inst);
        let (Op::Load(access) | Op::Store(access)) = func.op(inst) else { return Ok(()) };
        let effects = Effects { ctx, func, facts: self.facts };
        let (flow, memory) = &*self.analyses.entry(function).or_insert_with(|| {
            let flow = Flow::new(func);
            let memory = Memory::new(effects, &flow);
            (flow, memory)
        });
        let view = View::new(effects, flow, memory);
        let quote = |inst| format!("'{}'", FunctionPrinter::new(ctx, func).inst(inst).trim());
        let wrong = |what: String| Err(format!("in @{}, {} {what}", ctx.global_name(function), quote(inst)));
        let location = view.location(inst).expect("a load or store has a location");

        let disguise = || Disguise {
            is_from_outside: matches!(touch.origin, Origin::Heap(owner, call)
                if Effects { func: self.functions[&owner], ..effects }.allocation(call).is_none()),
            may_be_pool: !self.allocators.is_empty(),
        };
        if self.seen_objects.insert((function, inst, touch.origin))
            && let Some(is_inside) = is_in_set(&view, &self.escaped, inst, touch.origin, disguise())
        {
            self.audit.pointers += 1;
            if !is_inside {
                return wrong("touches an object that is not in its points-to set".into());
            }
        }
        activation.places.insert(inst, touch.bytes.start);
        for address in touch.bytes.clone() {
            let accessors = activation.accessors.entry(address).or_default();
            for earlier in accessors.iter().copied().skip(usize::from(!touch.is_write)).flatten() {
                // An answer is about the latest run of an access that dominates the other.
                let size = || view.location(earlier).and_then(|location| location.size.bytes()).unwrap_or(0);
                let is_latest = || address.wrapping_sub(activation.places[&earlier]) < size();
                if flow.precedes(func, earlier, inst)
                    && is_latest()
                    && self.seen_pairs.insert((function, earlier, inst))
                {
                    self.audit.overlaps += 1;
                    // Storage may change its type, so tags count only for what a load reads.
                    let [ours, theirs] = [location, view.location(earlier).expect("it is a load or store")]
                        .map(|it| if touch.is_write { it.with_tags(memopt_ir::Attachments::EMPTY) } else { it });
                    if view.alias(&theirs, &ours) == Alias::No {
                        return wrong(format!("overlaps {}, but was called NoAlias", quote(earlier)));
                    }
                }
            }
            accessors[usize::from(touch.is_write)] = Some(inst);
        }
        if touch.is_write || !access.is_unordered() || view.ssa().calls_returns_twice() {
            return Ok(());
        }
        self.audit.loads += 1;
        let since = match *self.clobbers.entry((function, inst)).or_insert_with(|| view.clobber(inst, &location)) {
            Clobber::None | Clobber::OutOfBudget(State::LiveOnEntry) => Some(&activation.started),
            // An `invoke` that unwinds does not finish.
            Clobber::Def(def) | Clobber::OutOfBudget(State::Def(def)) => {
                activation.finished.get(&def).filter(|_| !func.op(def).is_terminator())
            }
            Clobber::Phi(block) | Clobber::OutOfBudget(State::Phi(block)) => activation.entered.get(&block),
        };
        match touch.bytes.clone().any(|address| since.is_some_and(|since| self.written.get(&address) > Some(since))) {
            true => wrong("reads a write that the walker has skipped".into()),
            false => Ok(()),
        }
    }

    fn tick(&mut self) -> (Time, &mut Activation) {
        self.now += 1;
        (self.now, self.stack.last_mut().expect("a call is running"))
    }
}

impl Watcher for Auditor<'_> {
    fn entered_function(&mut self, function: Global) {
        self.now += 1;
        self.stack.push(Activation { function: Some(function), started: self.now, ..Activation::default() });
    }

    fn left_function(&mut self) {
        let function = self.stack.pop().and_then(|activation| activation.function);
        if function.is_some_and(|function| self.allocators.contains(&function)) {
            // The same addresses may belong to a new block from here on.
            self.stack.iter_mut().for_each(|activation| activation.accessors.clear());
        }
    }

    fn entered_block(&mut self, block: Block) {
        let (now, activation) = self.tick();
        activation.entered.insert(block, now);
    }

    fn completed(&mut self, inst: Inst) {
        let (now, activation) = self.tick();
        activation.finished.insert(inst, now);
    }

    fn touched(&mut self, touch: Touch) {
        self.now += 1;
        if self.audit.contradiction.is_none() {
            self.audit.contradiction = self.check(&touch).err();
        }
        if touch.is_write {
            self.written.extend(touch.bytes.map(|address| (address, self.now)));
        }
    }
}
