//! Refinement: whether one function may stand in for another, tried on generated inputs.
//!
//! The *source* is the original and the *target* is what a pass has made of it. On each input the two run side by side.
//! Where the source has undefined behaviour the input says nothing. Otherwise the target has to be at least as defined,
//! and to do the same in all that a caller, a callee or another thread can see.

mod comparison;
mod exhaustive;
mod lockstep;
mod others;

use std::fmt;

use cranelift_entity::SecondaryMap;
use memopt_ir::text::type_text;
use memopt_ir::{Block, Context, Function, Global, Inst};
use rustc_hash::FxHashSet;

use self::lockstep::{Play, Trial, Verdict};
use crate::Program;
use crate::inputs::steering::Compass;
use crate::inputs::{Corpus, Input, Pool, Temper, Wish};
use crate::values::{Random, Stop};

/// How many simpler inputs are tried for a counterexample.
const MAX_SHRINKS: usize = 48;
/// How many inputs a corpus keeps. A later check runs them all.
const MAX_CORPUS: usize = 2048;

/// A function, and the program that it is in.
#[derive(Clone, Copy)]
pub struct Subject<'a, 'm> {
    /// The program.
    pub program: &'a Program<'m>,
    /// The function.
    pub func: &'m Function,
}

/// What the optimizer may have relied on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Scope {
    /// Only the function and attributes. Any global may hold anything, and is compared.
    Function,
    /// The whole module. Its internal globals start with their initializers, and count only once they escape.
    Module,
}

/// Says whether analyses of the whole module have shown that two instructions of the source never touch the same bytes.
pub type AreApart<'a> = &'a dyn Fn(Inst, Inst) -> bool;

/// How hard to try.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options<'a> {
    /// What the optimizer may have relied on.
    pub scope: Scope,
    /// It fixes the inputs.
    pub seed: u64,
    /// So many inputs are run even if fewer have reached every wanted block.
    pub min_inputs: u32,
    /// The search ends when all runs together have taken this many steps.
    pub total_steps: u64,
    /// One run of the source may take so many.
    pub steps_per_run: u64,
    /// The blocks of the source to reach; by default all.
    pub wanted: Option<&'a [Block]>,
    /// Whether callees with bodies may be left unrun, if the two functions call them equally often. That gets further
    /// into large programs. It needs both functions to be in one module.
    pub may_skip_callees: bool,
    /// Whether only undefined behaviour of the target counts, as when nothing but attributes has changed.
    pub checks_only_definedness: bool,
    /// Whether to run every combination of the arguments in place of random inputs. They must be integers of a few bits.
    pub is_exhaustive: bool,
    /// An input on which two such instructions do touch the same bytes is one that no caller passes.
    pub are_apart: Option<AreApart<'a>>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            scope: Scope::Function,
            seed: 0,
            min_inputs: 2000,
            total_steps: 4_000_000,
            steps_per_run: 100_000,
            wanted: None,
            may_skip_callees: false,
            checks_only_definedness: false,
            is_exhaustive: false,
            are_apart: None,
        }
    }
}

/// An input on which the target does what the source cannot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Counterexample {
    /// What differs.
    pub difference: String,
    /// The arguments, the memory that was read and what the callees did, a line for each.
    pub input: Vec<String>,
    /// Whether the source had passed an acquire or a release, so that the difference may need another thread.
    pub has_synchronized: bool,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// The rest of a long input is seldom what matters.
        const MAX_LINES: usize = 40;
        write!(f, "{}", self.difference)?;
        if !self.input.is_empty() {
            write!(f, "\non this input:")?;
        }
        self.input.iter().take(MAX_LINES).try_for_each(|line| write!(f, "\n  {line}"))?;
        match self.input.len().saturating_sub(MAX_LINES) {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more"),
        }
    }
}

/// What a check has found, and how far it has looked.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The first difference.
    pub counterexample: Option<Counterexample>,
    /// How many inputs were run.
    pub inputs: u32,
    /// On how many of them the source was defined for long enough that something was compared.
    pub compared: u32,
    /// How many blocks were wanted.
    pub wanted: usize,
    /// How many of those ran in a stretch that was compared.
    pub reached: usize,
    /// Why nothing could be compared, unless that is because the source is undefined on every input.
    pub obstacle: Option<String>,
}

/// The blocks of `before` that differ in `after`, which a pass has made by editing it.
pub fn changed_blocks(before: &Function, after: &Function) -> Vec<Block> {
    let is_same = |(a, b): (Inst, Inst)| {
        a == b
            && before.op(a) == after.op(b)
            && before.operands(a) == after.operands(b)
            && before.flags(a) == after.flags(b)
            && before.attachments(a) == after.attachments(b)
    };
    let is_unchanged = |block| {
        cranelift_entity::EntityRef::index(block) < after.block_capacity()
            && after.is_placed(block)
            && before.insts(block).count() == after.insts(block).count()
            && before.insts(block).zip(after.insts(block)).all(is_same)
    };
    before.blocks().filter(|&block| !is_unchanged(block)).collect()
}

/// The functions that `source` and `target` call with the same instructions. Equal counts would not do, since inlining
/// can take one call away and bring in another.
fn find_stand_ins(ctx: &Context, source: &Function, target: &Function) -> FxHashSet<Global> {
    let [ours, theirs] = [source, target].map(|func| {
        func.all_insts().filter_map(|inst| Some((func.as_call(ctx, inst)?.target?, inst))).collect::<FxHashSet<_>>()
    });
    let changed: FxHashSet<Global> = ours.symmetric_difference(&theirs).map(|call| call.0).collect();
    ours.iter().map(|call| call.0).filter(|callee| !changed.contains(callee)).collect()
}

/// Looks for an input on which `target` does not refine `source`. `corpus` gains the inputs that reach new blocks.
pub fn refines<'m>(source: Subject<'_, 'm>, target: Subject<'_, 'm>, options: &Options, corpus: &mut Corpus) -> Report {
    let [ours, theirs] =
        [source, target].map(|it| type_text(it.program.ctx, it.program.ctx.global(it.func.global()).value_type));
    if ours != theirs {
        return Report { obstacle: Some(format!("the two have the types {ours} and {theirs}")), ..Report::default() };
    }
    let mut pool = Pool::default();
    [source, target].iter().for_each(|it| pool.add(it.program.ctx, it.func));
    let stand_ins = if options.may_skip_callees {
        find_stand_ins(source.program.ctx, source.func, target.func)
    } else {
        FxHashSet::default()
    };
    let trial = Trial { source, target, options, pool: &pool, stand_ins: &stand_ins };
    if options.is_exhaustive {
        return trial.try_every_argument();
    }
    let reachable = memopt_ir::cfg::Cfg::new(source.func);
    let mut wanted = options.wanted.map_or_else(|| source.func.blocks().collect(), <[Block]>::to_vec);
    wanted.retain(|&block| reachable.is_reachable(block));
    let mut is_wanted = SecondaryMap::new();
    wanted.iter().for_each(|&block| is_wanted[block] = true);
    Search {
        trial,
        wanted,
        is_wanted,
        is_reached: SecondaryMap::new(),
        random: Random(options.seed),
        queue: Vec::new(),
    }
    .run(corpus)
}

struct Search<'a, 'm> {
    trial: Trial<'a, 'm>,
    wanted: Vec<Block>,
    is_wanted: SecondaryMap<Block, bool>,
    is_reached: SecondaryMap<Block, bool>,
    random: Random,
    /// The inputs to run next, last first.
    queue: Vec<Input>,
}

impl Search<'_, '_> {
    fn missing(&self) -> impl Iterator<Item = Block> {
        self.wanted.iter().copied().filter(|&block| !self.is_reached[block])
    }

    fn run(mut self, corpus: &mut Corpus) -> Report {
        /// Setting up a run costs about as much as this many steps.
        const STEPS_TO_START: u64 = 60;
        let options = self.trial.options;
        let mut report = Report { wanted: self.wanted.len(), ..Report::default() };
        let mut compass = Compass::new(self.trial.source.func, options.seed);
        compass.aim_at(self.missing());
        let (mut steps, mut is_always_undefined) = (0, true);
        // First come the inputs that are known to reach wanted blocks, and then the others, the latest first.
        let mut witnesses: Vec<u32> = self.missing().filter_map(|block| corpus.witnesses[block]).collect();
        witnesses.sort_unstable();
        witnesses.dedup();
        let others = (0..corpus.inputs.len() as u32).filter(|place| witnesses.binary_search(place).is_err());
        let mut inherited: Vec<u32> = others.chain(witnesses.iter().copied()).collect();
        let (others, mut search_ends) = (inherited.len() - witnesses.len(), None);
        while steps < options.total_steps {
            if inherited.len() <= others {
                search_ends = search_ends.or_else(|| Some(steps + self.patience(corpus)));
            }
            let is_seeking = self.missing().next().is_some() && search_ends.is_none_or(|end| steps < end);
            if !is_seeking && report.inputs >= options.min_inputs {
                break;
            }
            let place = inherited.pop_if(|_| is_seeking);
            let input = match place {
                Some(place) => corpus.inputs[place as usize].clone(),
                None => self.next_input(corpus, &mut compass),
            };
            let play = self.trial.play(&input, Some(&mut compass));
            steps += STEPS_TO_START + play.steps;
            report.inputs += 1;
            report.compared += u32::from(play.compared_blocks > 0);
            let own_place = place.or((corpus.inputs.len() < MAX_CORPUS).then_some(corpus.inputs.len() as u32));
            let mut is_new = false;
            for &block in &play.path[..play.compared_blocks] {
                if !std::mem::replace(&mut self.is_reached[block], true)
                    && (corpus.witnesses[block].is_none() || self.is_wanted[block])
                {
                    (is_new, corpus.witnesses[block]) = (true, own_place);
                }
            }
            if is_new {
                compass.aim_at(self.missing());
                corpus.inputs.extend((own_place != place).then(|| input.clone()));
            }
            self.follow_up(&input, &play, &mut compass);
            match play.verdict {
                Verdict::Differs(counterexample) => {
                    report.counterexample = Some(self.shrink(input, counterexample, &play.choices));
                    break;
                }
                Verdict::Unknown(Stop::Undefined(_)) => {}
                Verdict::Unknown(stop) => {
                    is_always_undefined = false;
                    report.obstacle.get_or_insert_with(|| match stop {
                        Stop::Unsupported(what) => format!("the interpreter lacks {what}"),
                        Stop::OutOfSteps => format!("the source runs for more than {} steps", options.steps_per_run),
                        _ => "the source branches on an address or a frozen value, or does what the Reference leaves open".into(),
                    });
                }
                Verdict::Agrees => is_always_undefined = false,
            }
            if !play.has_choices {
                break;
            }
        }
        self.missing().for_each(|block| corpus.failures[block] = corpus.failures[block].saturating_add(1));
        report.obstacle.take_if(|_| report.compared > 0 || is_always_undefined || report.counterexample.is_some());
        report.reached = report.wanted - self.missing().count();
        report
    }

    /// How many steps the search for the missing blocks may take. Each block has an equal share of all steps, which
    /// halves with each search that has failed to reach it.
    fn patience(&self, corpus: &Corpus) -> u64 {
        let share = self.trial.options.total_steps / self.wanted.len().max(1) as u64;
        self.missing().map(|block| share >> corpus.failures[block].min(63)).sum()
    }

    fn next_input(&mut self, corpus: &Corpus, compass: &mut Compass) -> Input {
        if let Some(input) = self.queue.pop() {
            return input;
        }
        if self.random.one_in(8) {
            compass.forgive();
        }
        let (seed, is_large) = (self.random.next(), self.trial.source.func.inst_capacity() > 200);
        let temper = match self.random.below(6) {
            0 => Temper::Calm,
            1 | 2 if is_large => Temper::Calm,
            1..=3 => Temper::Hostile,
            _ => Temper::Wild,
        };
        match self.random.pick(&corpus.inputs) {
            // The start of a run that has got far, with another end, or with the wishes that took it there.
            Some(known) if self.random.one_in(2) => {
                let mut input = known.clone();
                match self.random.one_in(2) {
                    true => input.reseeds.push((self.random.below(2 * input.wishes.len() + 8), seed)),
                    false => (input.seed, input.temper, input.reseeds) = (seed, temper, Vec::new()),
                }
                input
            }
            _ => Input::new(seed, temper, !self.trial.stand_ins.is_empty() && !self.random.one_in(4)),
        }
    }

    /// Queues the inputs that `play` suggests.
    fn follow_up(&mut self, input: &Input, play: &Play, compass: &mut Compass) {
        /// How many times in a row an input that ends in undefined behaviour is given another end.
        const MAX_RESEEDS: usize = 6;
        let mut leads = std::mem::take(&mut compass.leads);
        leads.sort_by_key(|lead| std::cmp::Reverse(lead.distance));
        for lead in leads {
            let mut next = input.clone();
            next.wishes.extend(lead.wishes);
            self.queue.push(next);
        }
        let is_lost = |block: &Block| !self.is_reached[*block] && self.is_wanted[*block];
        if input.reseeds.len() < MAX_RESEEDS && play.path[play.compared_blocks..].iter().any(is_lost) {
            let mut next = input.clone();
            next.reseeds.push((
                play.choices.len().saturating_sub(1 + self.random.below(2 << input.reseeds.len())),
                self.random.next(),
            ));
            self.queue.push(next);
        }
    }

    /// Makes as many choices zero as leaves a difference.
    fn shrink(&self, mut input: Input, mut smallest: Counterexample, choices: &[u64]) -> Counterexample {
        for &choice in choices.iter().take(MAX_SHRINKS) {
            let mut simpler = input.clone();
            simpler.wishes.insert(choice, Wish::Bits(0));
            if let Verdict::Differs(found) = self.trial.play(&simpler, None).verdict
                && found.input.len() <= smallest.input.len()
            {
                (input, smallest) = (simpler, found);
            }
        }
        smallest
    }
}
