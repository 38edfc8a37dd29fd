//! A walk of the call graph, in which each function goes through all the passes before its callers start.
//!
//! The functions are sorted into layers, each above all that it calls. Those of one layer run in parallel and read only
//! lower layers, which no longer change, so the output is the same on any number of threads.
//!
//! A cycle of calls has no such order, and is cut. The cuts are made at calls of large functions, which would not have
//! been inlined anyway. Without this, the one cycle that holds most of an interpreter would see no inlining at all.
//!
//! Cost: each body is scanned twice for the functions that it names. A layer costs only what its own functions do.

use std::time::Instant;

use bumpalo::Bump;
use cranelift_entity::{EntityRef, SecondaryMap};
use memopt_ir::{
    AttrKind, Components, Const, Context, Cursor, Function, Global, GlobalKind, Module, Op, Position, Type,
};
use memopt_memssa::map_in_parallel;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Step;
use super::manager::{Job, Observer, RunError, Shared, catch_panic, is_optimized, may_compact};
use crate::pass::callees::{Callees, Standing};
use crate::pass::unit::Analyses;
use crate::utils::references;
use crate::{ModuleUnit, PassInfo, RunOptions};

/// A function with more instructions is inlined only if it has one caller, so a cycle may be cut at calls of it.
const LARGE_INSTS: usize = 120;
/// A layer with fewer instructions is done before another thread would have woken.
const PARALLEL_INSTS: usize = 200;

struct Walk {
    standings: SecondaryMap<Global, Standing>,
    places: SecondaryMap<Global, Option<usize>>,
    /// The defined functions that each body names, once for each operand.
    named: SecondaryMap<Global, Vec<Global>>,
    /// The functions whose last reference has gone during the walk.
    dead: Vec<Global>,
    /// How many of the module's globals have had their initializers read. A pass may add a table of functions.
    read_headers: usize,
}

/// A function of the current layer, out of the module while passes change it.
struct Task {
    place: usize,
    func: Function,
    job: Job,
    sole_call_depth: u32,
}

pub(super) fn run(
    unit: &mut ModuleUnit,
    steps: &[Step],
    options: &RunOptions,
    observer: &mut Option<&mut dyn Observer>,
) -> Result<(), RunError> {
    // Inlining gives a callee's objects to its callers, which no earlier points-to set knows of.
    if unit.facts.points_to().is_some() {
        unit.forget_facts();
    }
    let mut walk = Walk::new(unit.module);
    options.progress.iter().for_each(|progress| progress.start(unit.module.functions.len()));
    for layer in walk.layers(unit.module) {
        let lent: Vec<usize> =
            layer.iter().copied().filter(|&place| walk.lend_personality(unit.module, place)).collect();
        for stage in steps.chunk_by(|a, b| on_layer(a).is_none() && on_layer(b).is_none()) {
            match on_layer(&stage[0]) {
                Some(run_pass) => run_on_layer(unit, &stage[0], run_pass, &layer, options, observer)?,
                None => walk.run_stage(unit, stage, &layer, options, observer)?,
            }
        }
        for place in lent {
            let func = &unit.module.functions[place];
            let needs_it =
                |block| func.op(func.first_non_phi(block)).is_pad() || func.op(func.terminator(block)) == Op::Resume;
            if !func.blocks().any(needs_it) {
                set_personality(&mut unit.module.ctx, func.global(), None);
            }
        }
        walk.finish(unit.module, &layer);
        unit.module.ctx.compact();
        options.progress.iter().for_each(|progress| layer.iter().for_each(|_| progress.advance()));
    }
    unit.erase_globals(&walk.dead);
    Ok(())
}

fn on_layer(step: &Step) -> Option<fn(&mut ModuleUnit, &[usize])> {
    if let Step::Ours(pass, _) = step { pass.on_layer } else { None }
}

fn run_on_layer(
    unit: &mut ModuleUnit,
    step: &Step,
    run_pass: fn(&mut ModuleUnit, &[usize]),
    layer: &[usize],
    options: &RunOptions,
    observer: &mut Option<&mut dyn Observer>,
) -> Result<(), RunError> {
    // A function that names one of its own layer sees what the pass has said of those before it, observed or not.
    let members: FxHashSet<Global> = layer.iter().map(|&place| unit.module.functions[place].global()).collect();
    let names_member = |&place: &usize| {
        let mut found = false;
        references::in_body(&unit.module.ctx, &unit.module.functions[place], &mut |it| found |= members.contains(&it));
        found.then_some(place)
    };
    let waiting: FxHashSet<usize> = map_in_parallel(layer, names_member).into_iter().flatten().collect();
    let waits = |place| waiting.contains(&place);
    let start = options.time_passes.then(Instant::now);
    // To an observer this is a pass on one function at a time, since it changes only what is said of that one.
    let is_observed = observer.is_some();
    for places in layer.chunk_by(|_, &next| !is_observed && !waits(next)) {
        let (module, place) = (&*unit.module, places[0]);
        if observer.as_mut().is_none_or(|it| it.before_pass(module, &module.functions[place], step.name())) {
            let result = catch_panic(|| {
                run_pass(unit, places);
                Ok(())
            });
            result.map_err(|message| RunError::new(step, message))?;
            observer.iter_mut().for_each(|it| it.after_pass(unit.module, &unit.module.functions[place], step.name()));
        }
    }
    start.into_iter().for_each(|start| unit.outcome.add_time(step.name(), start.elapsed()));
    Ok(())
}

fn applies_to(ctx: &Context, func: &Function, step: &Step) -> bool {
    is_optimized(ctx, func) || matches!(step, Step::Ours(PassInfo { is_required: true, .. }, _))
}

fn take_body(module: &mut Module, place: usize) -> Function {
    let empty = Function::new(module.functions[place].global(), &[]);
    std::mem::replace(&mut module.functions[place], empty)
}

/// Frees the body of a function that is waiting to be erased.
fn empty_body(ctx: &Context, func: &mut Function) {
    let params: Vec<Type> = func.args().map(|arg| func.type_of(ctx, arg.into())).collect();
    *func = Function::new(func.global(), &params);
    let entry = func.create_block();
    func.append_block(entry);
    Cursor::new(ctx, func, Position::End(entry)).inst(Op::Unreachable, Type::VOID, &[]);
}

fn personality(ctx: &Context, function: Global) -> Option<Const> {
    ctx.global(function).function()?.personality
}

fn set_personality(ctx: &mut Context, function: Global, personality: Option<Const>) {
    if let GlobalKind::Function(decl) = &mut ctx.global_mut(function).kind {
        decl.personality = personality;
    }
}

impl Walk {
    fn new(module: &Module) -> Self {
        let (standings, places, named, dead, read_headers) = Default::default();
        let mut walk = Self { standings, places, named, dead, read_headers };
        module.functions.iter().enumerate().for_each(|(place, func)| walk.places[func.global()] = Some(place));
        walk.read_new_headers(&module.ctx);
        walk.read_bodies(module, &(0..module.functions.len()).collect::<Vec<_>>());
        walk
    }

    fn read_new_headers(&mut self, ctx: &Context) {
        for global in (self.read_headers..ctx.globals().size_hint().0).map(Global::new) {
            references::in_header(ctx, global, &mut |named| self.standings[named].references += 1);
            self.read_headers += 1;
        }
    }

    fn read_bodies(&mut self, module: &Module, places: &[usize]) {
        let read = |&place: &usize| {
            let (func, mut size, mut named) = (&module.functions[place], 0, Vec::new());
            // The order of the calls decides where a cycle is cut.
            for inst in func.all_insts() {
                references::in_inst(&module.ctx, func, inst, &mut |it| named.extend(self.places[it].map(|_| it)));
                size += 1;
            }
            (func.global(), size, named)
        };
        for (function, size, named) in map_in_parallel(places, read) {
            named.iter().for_each(|&global| self.standings[global].references += 1);
            (self.standings[function].size, self.named[function]) = (size, named);
        }
    }

    /// The places of the bodies, layer by layer from the leaves.
    fn layers(&mut self, module: &Module) -> Vec<Vec<usize>> {
        let mut components = Components::default();
        let functions = module.functions.iter().map(Function::global);
        components.search(functions, |caller, nth| self.named[caller].get(nth).copied());
        let (mut layers, mut heights) = (Vec::<Vec<usize>>::new(), SecondaryMap::<Global, Option<usize>>::new());
        let mut is_entered = SecondaryMap::<Global, bool>::new();
        for component in components.iter() {
            let is_recursive = component.len() > 1 || self.named[component[0]].contains(&component[0]);
            component.iter().for_each(|&member| self.standings[member].is_recursive = is_recursive);
            // A depth-first search cuts a cycle at the call of the member that it entered first.
            let mut roots = component.to_vec();
            roots.sort_by_key(|&member| (self.is_likely_inlined(module, member), !self.standings[member].size));
            for root in roots {
                let mut path = vec![(root, 0)];
                if std::mem::replace(&mut is_entered[root], true) {
                    continue;
                }
                while let Some((caller, nth)) = path.pop() {
                    if let Some(&callee) = self.named[caller].get(nth) {
                        path.push((caller, nth + 1));
                        if !is_entered[callee] && self.is_likely_inlined(module, callee) {
                            is_entered[callee] = true;
                            path.push((callee, 0));
                        }
                        continue;
                    }
                    let below = self.named[caller].iter().filter_map(|&callee| heights[callee]).max();
                    let height = below.map_or(0, |below| below + 1);
                    heights[caller] = Some(height);
                    layers.resize(layers.len().max(height + 1), Vec::new());
                    layers[height].extend(self.places[caller]);
                }
            }
        }
        layers.iter_mut().for_each(|layer| layer.sort_unstable());
        layers
    }

    fn is_likely_inlined(&self, module: &Module, function: Global) -> bool {
        let Standing { size, references, .. } = self.standings[function];
        let attrs =
            module.functions[self.places[function].expect("only defined functions are listed")].attrs(&module.ctx);
        let has_one_caller = references == 1 && module.ctx.global(function).linkage.is_local();
        attrs.has(AttrKind::AlwaysInline) || !attrs.has(AttrKind::NoInline) && (size <= LARGE_INSTS || has_one_caller)
    }

    /// About how many instructions the body at `place` has once its callees are inlined.
    fn likely_size(&self, module: &Module, place: usize) -> usize {
        let function = module.functions[place].global();
        let inlined = self.named[function].iter().filter(|&&callee| self.is_likely_inlined(module, callee));
        inlined.chain([&function]).map(|&it| self.standings[it].size).sum()
    }

    /// Gives a function the personality of a callee, whose landing pads it may be about to gain. A pass cannot, since
    /// declarations are frozen while functions run in parallel.
    fn lend_personality(&self, module: &mut Module, place: usize) -> bool {
        let (ctx, function) = (&mut module.ctx, module.functions[place].global());
        let theirs = self.named[function].iter().find_map(|&callee| personality(ctx, callee));
        let is_lent = theirs.is_some() && personality(ctx, function).is_none();
        if is_lent {
            set_personality(ctx, function, theirs);
        }
        is_lent
    }

    fn run_stage(
        &mut self,
        unit: &mut ModuleUnit,
        stage: &[Step],
        layer: &[usize],
        options: &RunOptions,
        observer: &mut Option<&mut dyn Observer>,
    ) -> Result<(), RunError> {
        let tasks = match observer.as_deref_mut() {
            Some(observer) => self.run_observed(unit, stage, layer, options, observer)?,
            None => self.run_in_parallel(unit, stage, layer, options)?,
        };
        for (place, job, depth) in tasks {
            let standing = &mut self.standings[unit.module.functions[place].global()];
            standing.sole_call_depth = standing.sole_call_depth.max(depth);
            job.report_to(unit.outcome);
        }
        Ok(())
    }

    fn run_in_parallel(
        &self,
        unit: &mut ModuleUnit,
        stage: &[Step],
        layer: &[usize],
        options: &RunOptions,
    ) -> Result<Vec<(usize, Job, u32)>, RunError> {
        let mut sizes: Vec<_> = layer.iter().map(|&place| (self.likely_size(unit.module, place), place)).collect();
        // The largest first, so that no thread is left alone with one at the end.
        sizes.sort_by_key(|&(size, _)| std::cmp::Reverse(size));
        let is_shared = sizes.len() > 1 && sizes.iter().map(|&(size, _)| size).sum::<usize>() >= PARALLEL_INSTS;
        let take = |(_, place)| {
            let func = take_body(unit.module, place);
            Task { place, job: Job::new(&func, options), func, sole_call_depth: 0 }
        };
        let mut tasks: Vec<Task> = sizes.into_iter().map(take).collect();
        let (ctx, facts) = (&unit.module.ctx, &*unit.facts);
        let callees = Some(Callees { bodies: &unit.module.functions, standings: &self.standings });
        let run_one = |scratch: &mut Bump, task: &mut Task| {
            scratch.reset();
            let mut analyses = Analyses::default();
            for step in stage {
                if applies_to(ctx, &task.func, step) {
                    let shared = Shared { ctx, facts, options, scratch, callees };
                    if let Err(error) = task.job.run(shared, &mut task.func, &mut analyses, step) {
                        return Some((task.place, error));
                    }
                }
            }
            task.sole_call_depth = analyses.sole_call_depth;
            if may_compact(options, facts) {
                drop(analyses);
                task.func.compact();
            }
            None
        };
        let failure = if is_shared && memopt_ir::may_use_threads() {
            tasks.iter_mut().par_bridge().map_init(Bump::new, run_one).flatten().min_by_key(|failure| failure.0)
        } else {
            let mut scratch = Bump::new();
            tasks.iter_mut().filter_map(|task| run_one(&mut scratch, task)).min_by_key(|failure| failure.0)
        };
        tasks.sort_by_key(|task| task.place);
        let put_back = |task: Task| {
            unit.module.functions[task.place] = task.func;
            (task.place, task.job, task.sole_call_depth)
        };
        let done = tasks.into_iter().map(put_back).collect();
        failure.map_or(Ok(done), |failure| Err(failure.1))
    }

    fn run_observed(
        &self,
        unit: &mut ModuleUnit,
        stage: &[Step],
        layer: &[usize],
        options: &RunOptions,
        observer: &mut dyn Observer,
    ) -> Result<Vec<(usize, Job, u32)>, RunError> {
        let (module, facts, mut done) = (&mut *unit.module, &*unit.facts, Vec::new());
        for &place in layer {
            let (mut job, mut analyses) = (Job::new(&module.functions[place], options), Analyses::default());
            let scratch = &Bump::new();
            for step in stage {
                let func = &module.functions[place];
                if applies_to(&module.ctx, func, step) && observer.before_pass(module, func, step.name()) {
                    let mut func = take_body(module, place);
                    let callees = Some(Callees { bodies: &module.functions, standings: &self.standings });
                    let shared = Shared { ctx: &module.ctx, facts, options, scratch, callees };
                    let result = job.run(shared, &mut func, &mut analyses, step);
                    module.functions[place] = func;
                    result?;
                    observer.after_pass_with(module, &module.functions[place], step.name(), facts);
                }
            }
            done.push((place, job, analyses.sole_call_depth));
        }
        Ok(done)
    }

    /// Lets callers read the bodies of a layer, and brings the counts of references up to date with them.
    fn finish(&mut self, module: &mut Module, layer: &[usize]) {
        let (ctx, mut released) = (&module.ctx, Vec::new());
        self.read_new_headers(ctx);
        for &place in layer {
            let func = &module.functions[place];
            released.append(&mut self.named[func.global()]);
            self.standings[func.global()].finished_at = Some(place);
        }
        self.read_bodies(module, layer);
        while let Some(function) = released.pop() {
            let standing = &mut self.standings[function];
            standing.references -= 1;
            // The members of a comdat go together, which is left to `globaldce`.
            let is_plain = ctx.global(function).comdat.is_none() && ctx.global(function).linkage.is_local();
            if let Some(place) = standing.finished_at.take_if(|_| standing.references == 0 && is_plain) {
                empty_body(ctx, &mut module.functions[place]);
                self.dead.push(function);
                released.extend(&self.named[function]);
            }
        }
    }
}
