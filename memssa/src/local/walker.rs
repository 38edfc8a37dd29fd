//! The clobber walker: which write came last to this location?
//!
//! It steps back from def to def. At a MemoryPhi it searches every path back to the block's immediate dominator,
//! translating the address through phis on the way. If none has a clobber it carries on from there; otherwise the phi
//! is the answer. So the answer always dominates the question.
//!
//! Cost: the budget is spent only on defs that could be the answer. The others are stepped over, one by one in most
//! functions, and in large ones by the [index](crate::local::index).

use cranelift_entity::EntityRef;
use memopt_ir::{Block, Inst};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::local::motion::Barriers;
use crate::{Location, State, View};

/// How many forms an address may take while it is translated through the phis behind one MemoryPhi.
const MAX_TRANSLATIONS: usize = 8;
/// For each unit of budget, how many other steps a walk may take once the index is there to spare it most of them.
const STEPS_PER_UNIT: u32 = 8;
/// A search of fewer steps is quicker to repeat than to cache.
const MIN_STEPS_TO_CACHE: u32 = 12;

/// The last write that may have touched a location.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Clobber {
    /// None since the function was entered, or since the instruction at which the walk was told to stop.
    None,
    /// This one.
    Def(Inst),
    /// It depends on the path into this block.
    Phi(Block),
    /// The budget ran out; nothing after this state touches the location.
    OutOfBudget(State),
}

/// What a walk is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Location(Location),
    /// Everything that an access touches.
    Access {
        inst: Inst,
        is_other_iteration: bool,
    },
    /// The instructions that an access may not move past, although they do not touch it.
    Barriers(Barriers),
}

#[derive(Default)]
pub(crate) struct WalkerState {
    /// Whether the paths behind a phi are free of clobbers.
    is_clear: FxHashMap<(Block, Subject), bool>,
    /// By block: the last search that reached its end, and a bit for each form of the subject that it came with.
    visits: Vec<(u32, u8)>,
    search: u32,
    pending: Vec<(Block, Block, u8)>,
}

impl WalkerState {
    /// Forgets the cached answers, after a def has been added or changed.
    pub(crate) fn forget(&mut self) {
        if !self.is_clear.is_empty() {
            self.is_clear = FxHashMap::default();
        }
    }
}

struct OutOfBudget;

struct Walk<'a, 'b> {
    view: &'b View<'a>,
    state: &'b mut WalkerState,
    effort_at_start: u32,
    steps: u32,
    indexed_steps: u32,
}

impl<'a> View<'a> {
    /// The last write before the access `inst` that may have touched `location`.
    #[inline]
    pub fn clobber(&self, inst: Inst, location: &Location) -> Clobber {
        self.clobber_since(self.ssa().state_before(self.func, inst), location, None)
    }

    /// The last write in `state` that may have touched `location`, looking no further back than `since`, which
    /// dominates the place in question and is not itself examined.
    #[inline]
    pub fn clobber_since(&self, state: State, location: &Location, since: Option<Inst>) -> Clobber {
        if self.is_exhausted(state, since) || self.is_constant(location) {
            return Clobber::None;
        }
        self.walk(state, Subject::Location(*location), since)
    }

    /// Like [`View::clobber_since`], but with no trust in a promise that `location` is constant.
    pub(crate) fn last_write_to(&self, state: State, location: &Location, since: Inst) -> Clobber {
        self.walk(state, Subject::Location(*location), Some(since))
    }

    pub(crate) fn last_barrier(&self, state: State, barriers: Barriers, since: Inst) -> Clobber {
        if self.ssa().has_barriers() {
            self.walk(state, Subject::Barriers(barriers), Some(since))
        } else {
            Clobber::None
        }
    }

    /// The last write before the access `inst`, and after `since`, that may conflict with anything that it touches.
    pub fn clobber_of_access(&self, inst: Inst, since: Option<Inst>) -> Clobber {
        let state = self.ssa().state_before(self.func, inst);
        match self.location(inst).filter(|_| !self.ssa().behavior(inst).is_ordered) {
            Some(location) => self.clobber_since(state, &location, since),
            None => self.walk(state, Subject::Access { inst, is_other_iteration: false }, since),
        }
    }

    /// Whether nothing may write `location` after `earlier` and before the access `later`, which it dominates.
    #[inline]
    pub fn is_unwritten_between(&self, earlier: Inst, later: Inst, location: &Location) -> bool {
        self.clobber_since(self.ssa().state_before(self.func, later), location, Some(earlier)) == Clobber::None
    }

    /// The last write in `state` to any memory, if it comes after `since`.
    #[doc(hidden)]
    pub fn last_write_since(&self, state: State, since: Inst) -> Clobber {
        match state {
            State::Def(def) if !self.is_exhausted(state, Some(since)) => Clobber::Def(def),
            State::Phi(block) if !self.is_exhausted(state, Some(since)) => Clobber::Phi(block),
            _ => Clobber::None,
        }
    }

    /// Whether `state` was already reached when `since` had run. Both dominate one place.
    #[inline]
    fn is_exhausted(&self, state: State, since: Option<Inst>) -> bool {
        match (state, since) {
            (State::LiveOnEntry, _) => true,
            (_, None) => false,
            (State::Def(def), Some(since)) => !self.flow.precedes(self.func, since, def),
            (State::Phi(block), Some(since)) => self.flow.dom.dominates(block, self.func.block_of(since)),
        }
    }

    fn walk(&self, mut state: State, subject: Subject, since: Option<Inst>) -> Clobber {
        let walker = &mut *self.memory.walker.borrow_mut();
        let mut walk = Walk { view: self, state: walker, effort_at_start: self.effort(), steps: 0, indexed_steps: 0 };
        loop {
            if let Subject::Location(location) = &subject {
                state = self.skip_to_candidate(state, location);
            }
            if self.is_exhausted(state, since) {
                return Clobber::None;
            }
            let step = match state {
                State::LiveOnEntry => unreachable!("the entry state ends every walk"),
                State::Def(def) => walk
                    .is_past_def(def, &subject)
                    .map(|is_past| is_past.then(|| self.ssa().state_before(self.func, def))),
                State::Phi(block) => {
                    walk.is_past_phi(block, &subject).map(|is_past| is_past.then(|| self.state_above(block)))
                }
            };
            state = match (step, state) {
                (Ok(Some(earlier)), _) => earlier,
                (Ok(None), State::Def(def)) => return Clobber::Def(def),
                (Ok(None), State::Phi(block)) => return Clobber::Phi(block),
                _ => return Clobber::OutOfBudget(state),
            };
        }
    }

    /// The state at the end of the immediate dominator of a block that has a phi.
    fn state_above(&self, block: Block) -> State {
        self.ssa().state_at_end(self.flow.dom.parent(block).expect("the entry has no phi"))
    }
}

impl Walk<'_, '_> {
    #[inline]
    fn take_step(&mut self) -> Result<(), OutOfBudget> {
        let budget = self.view.walk_budget();
        self.steps += 1;
        self.indexed_steps += u32::from(self.view.spend_linear_step());
        let is_within = self.view.effort().wrapping_sub(self.effort_at_start) < budget
            && self.indexed_steps / STEPS_PER_UNIT < budget;
        if is_within { Ok(()) } else { Err(OutOfBudget) }
    }

    #[inline]
    fn is_past_def(&mut self, def: Inst, subject: &Subject) -> Result<bool, OutOfBudget> {
        self.take_step()?;
        Ok(match *subject {
            Subject::Location(ref location) => !self.view.mod_ref(def, location).may_write(),
            Subject::Barriers(barriers) => !self.view.is_barrier(def, barriers),
            Subject::Access { inst, is_other_iteration } => {
                let is_ordered = |inst| self.view.ssa().behavior(inst).is_ordered;
                !(is_ordered(def) && is_ordered(inst) || self.view.conflict(def, inst, is_other_iteration).may_write())
            }
        })
    }

    fn is_past_phi(&mut self, block: Block, subject: &Subject) -> Result<bool, OutOfBudget> {
        self.take_step()?;
        if !self.state.is_clear.is_empty()
            && let Some(&is_clear) = self.state.is_clear.get(&(block, *subject))
        {
            return Ok(is_clear);
        }
        let steps_before = self.steps;
        let is_clear = self.search_behind(block, subject)?;
        if self.steps - steps_before >= MIN_STEPS_TO_CACHE {
            self.state.is_clear.insert((block, *subject), is_clear);
        }
        Ok(is_clear)
    }

    /// Whether no path from the immediate dominator of `join` to `join` has a clobber.
    fn search_behind(&mut self, join: Block, subject: &Subject) -> Result<bool, OutOfBudget> {
        let view = self.view;
        let (ssa, top) = (view.ssa(), view.state_above(join));
        self.state.visits.resize(view.func.block_capacity(), (0, 0));
        self.state.search += 1;
        self.state.pending.clear();
        let mut forms: SmallVec<[Subject; 2]> = smallvec::smallvec![*subject];
        let mut expanding = Some((join, 0));
        loop {
            if let Some((block, form)) = expanding.take() {
                for &from in view.flow.cfg.predecessors(block) {
                    self.take_step()?;
                    self.state.pending.push((from, block, form));
                }
            }
            let Some((from, to, form)) = self.state.pending.pop() else { return Ok(true) };
            let mut state = ssa.state_at_end(from);
            if state == top {
                continue;
            }
            let subject = self.cross(forms[form as usize], from, to);
            let form = forms.iter().position(|known| *known == subject).unwrap_or(forms.len());
            if form == MAX_TRANSLATIONS {
                return Ok(false);
            }
            forms.extend((form == forms.len()).then_some(subject));

            // Follow this path, a block at a time, until it meets the top, a phi, or a path already followed.
            while state != top {
                let block = match state {
                    State::Def(def) => view.func.block_of(def),
                    State::Phi(block) => block,
                    State::LiveOnEntry => unreachable!("every path passes the dominator"),
                };
                if !self.visit(block, form) {
                    break;
                }
                let mut next = if let State::Def(def) = state { Some(def) } else { None };
                while let Some(def) = self.candidate_up_to(next, &subject) {
                    if !self.is_past_def(def, &subject)? {
                        return Ok(false);
                    }
                    next = ssa.previous_def(def);
                }
                if ssa.has_phi(block) {
                    expanding = Some((block, form as u8));
                    break;
                }
                state = ssa.state_at_start(block);
            }
        }
    }

    /// `def`, or the nearest one before it in its block that could matter.
    #[inline]
    fn candidate_up_to(&self, def: Option<Inst>, subject: &Subject) -> Option<Inst> {
        match subject {
            Subject::Location(location) => self.view.candidate_def_up_to(def?, location),
            Subject::Access { .. } | Subject::Barriers(_) => def,
        }
    }

    /// Marks the end of `block` as reached by one form of the subject. False if it already was.
    fn visit(&mut self, block: Block, form: usize) -> bool {
        let (search, forms) = &mut self.state.visits[block.index()];
        if std::mem::replace(search, self.state.search) != self.state.search {
            *forms = 0;
        }
        let is_new = *forms >> form & 1 == 0;
        *forms |= 1 << form;
        is_new
    }

    /// The subject as it stands at the end of `from`, given how it stands at the start of `to`.
    fn cross(&self, subject: Subject, from: Block, to: Block) -> Subject {
        let view = self.view;
        let goes_back = view.position(from) >= view.position(to);
        match subject {
            // Translating round a loop would give a new address for each iteration.
            Subject::Location(location) if goes_back => Subject::Location(view.across_edge(location, from, to)),
            Subject::Location(location) => Subject::Location(view.translate(location, from, to)),
            Subject::Barriers(_) => subject,
            Subject::Access { inst, is_other_iteration } => {
                Subject::Access { inst, is_other_iteration: is_other_iteration || goes_back }
            }
        }
    }
}
