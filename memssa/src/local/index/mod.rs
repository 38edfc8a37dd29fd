//! An index of a function's accesses by object and offset, which lets a walk step over any number that cannot matter.
//!
//! Each access is filed, in program order, under what it touches. The candidates for a location are the entries of a few
//! of those lists, so the nearest on either side of a place is a binary search away. If none lies between two blocks,
//! in the order where cycles are intervals, then none can run between them.
//!
//! Most functions never need it: it is built only once walks have taken many steps for each access.

mod ordered;
mod skip;

use std::cell::{Cell, OnceCell};

use cranelift_entity::SecondaryMap;
use memopt_ir::{Inst, Intrinsic, ModRef, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::ordered::{OrderedList, Place};
pub use self::skip::{Onward, Unwinding};
use crate::{AccessKind, BaseKind, Location, View};

/// Walks may take this many steps for each access before the index is built, which costs about as much.
const LINEAR_STEPS_PER_ACCESS: usize = 32;
const LINEAR_STEPS_FOR_ANY_FUNCTION: usize = 4096;
/// Accesses at constant offsets are filed under each word that they overlap, unless they overlap too many.
const WORD_BYTES: i64 = 8;
const MAX_WORDS: i64 = 8;

/// Whether a list holds writes or reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Write,
    Read,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bucket {
    /// Accesses to one word at a constant offset from a base.
    Word(Value, i32),
    /// Accesses from a base that are not filed by word.
    Spread(Value),
    /// All accesses from a base.
    Base(Value),
    /// Accesses that can reach any object that has escaped.
    Escaped,
    /// Accesses that can reach any object at all.
    Unknown,
    /// Every access.
    All,
    /// The accesses whose base is not the only base of the one before. There may be more, but none is missing.
    RunStart,
    /// Instructions that may unwind, or that are barriers to [motion](crate::Motion).
    Unwinds,
}

type Buckets = SmallVec<[(Bucket, Side); 4]>;

/// The index, and the allowance of steps that comes before it.
pub(crate) struct LazyIndex {
    allowance: Cell<usize>,
    index: OnceCell<Index>,
}

impl LazyIndex {
    pub(crate) fn new(access_count: usize) -> Self {
        let allowance = LINEAR_STEPS_FOR_ANY_FUNCTION + LINEAR_STEPS_PER_ACCESS * access_count;
        Self { allowance: Cell::new(allowance), index: OnceCell::new() }
    }

    /// Takes the index out, if it has been built, so that it can be changed while the function is looked at.
    pub(crate) fn take(&mut self) -> Option<Index> {
        self.index.take()
    }

    pub(crate) fn put_back(&mut self, index: Index) {
        self.index = index.into();
    }
}

/// Where an access has been filed. Its address may have been restated since, but it is still the same bytes.
#[derive(Clone, Default)]
struct Filing {
    buckets: std::ops::Range<u32>,
    only_base: Option<Value>,
}

pub(crate) struct Index {
    lists: FxHashMap<(Bucket, Side), OrderedList>,
    filings: SecondaryMap<Inst, Filing>,
    filed_buckets: Vec<(Bucket, Side)>,
    /// The objects that an erased instruction gave away. An access to one may still be filed as [`Bucket::Escaped`].
    once_escaped: FxHashSet<Value>,
    /// Whether one of those was behind a phi or select, so that it may be any object.
    has_any_escaped: bool,
    /// By block: the furthest [region_end](memopt_ir::cfg::Loops::region_end) on the way to its jump in the dominator tree.
    jump_region_ends: SecondaryMap<memopt_ir::Block, u32>,
}

/// The words that a location overlaps, if they are few and known.
fn words(location: &Location) -> Option<std::ops::RangeInclusive<i32>> {
    let start = i64::from(i32::try_from(location.address.constant_offset()?).ok()?);
    let last = start + (i64::try_from(location.size.bytes()?).ok()?.max(1) - 1);
    let (first, last) = (start.div_euclid(WORD_BYTES), last.div_euclid(WORD_BYTES));
    // Offsets that wrap at a narrow index width have more than one spelling.
    let is_far_from_wrapping = location.address.width >= 32 && start.abs() < 1 << 30;
    (last - first < MAX_WORDS && is_far_from_wrapping).then_some(first as i32..=last as i32)
}

impl Index {
    fn new(view: &View) -> Self {
        let (lists, filings, filed_buckets, once_escaped, has_any_escaped) = Default::default();
        let jump_region_ends = skip::jump_region_ends(view.flow);
        let mut index = Self { lists, filings, filed_buckets, once_escaped, has_any_escaped, jump_region_ends };
        for &block in view.flow.loops().order() {
            view.ssa().accesses(block).for_each(|access| index.file(view, access));
        }
        index
    }

    /// The lists that `access` belongs on, and its base if it touches nothing through another.
    fn buckets_of(view: &View, access: Inst) -> (Buckets, Option<Value>) {
        let mut buckets = Buckets::new();
        let mut file = |bucket, effects: ModRef| {
            // A walk that cares for reads cares for writes too.
            let side = if effects.may_write() { Side::Write } else { Side::Read };
            buckets.extend([(bucket, side), (Bucket::All, side)].into_iter().filter(|_| effects != ModRef::NONE));
        };
        let mut bases = SmallVec::<[Value; 2]>::new();
        let elsewhere = view.for_each_location(access, |location, effects| {
            let base = location.address.base;
            bases.push(base);
            file(Bucket::Base(base), effects);
            match words(&location) {
                Some(words) => words.for_each(|word| file(Bucket::Word(base, word), effects)),
                None => file(Bucket::Spread(base), effects),
            }
            match location.address.kind {
                BaseKind::Merge | BaseKind::Opaque => file(Bucket::Unknown, effects),
                kind if !kind.is_identified() => file(Bucket::Escaped, effects),
                _ => {}
            }
        });
        file(Bucket::Escaped, elsewhere);
        if view.ssa().kind(access) == Some(AccessKind::Def) && view.ctx.is_pointer(view.func.inst_type(access)) {
            file(Bucket::Base(access.into()), ModRef::MOD);
            file(Bucket::Spread(access.into()), ModRef::MOD);
            bases.push(access.into());
        }
        if view.func.intrinsic(view.ctx, access) == Some(Intrinsic::StackRestore) {
            file(Bucket::Unknown, ModRef::BOTH);
        }
        let behavior = view.ssa().behavior(access);
        let is_stop =
            behavior.may_unwind || behavior.may_synchronize || behavior.may_recycle || view.may_jump_out(access);
        buckets.extend(is_stop.then_some((Bucket::Unwinds, Side::Read)));
        bases.dedup();
        (buckets, if bases.len() == 1 && elsewhere == ModRef::NONE { bases.pop() } else { None })
    }

    pub(crate) fn file(&mut self, view: &View, access: Inst) {
        let place = view.place(access);
        let (buckets, only_base) = Self::buckets_of(view, access);
        let start = self.filed_buckets.len();
        for bucket in buckets {
            if !self.filed_buckets[start..].iter().rev().take(8).any(|&filed| filed == bucket) {
                self.filed_buckets.push(bucket);
                self.lists.entry(bucket).or_default().insert(view.func, access, place);
            }
        }
        self.filings[access] = Filing { buckets: start as u32..self.filed_buckets.len() as u32, only_base };

        for side in [Side::Write, Side::Read] {
            if self.filed_buckets[start..].contains(&(Bucket::All, side)) {
                let (block, order) = place;
                let before = self.around(view, Bucket::All, side, (block, order)).0;
                let after = self.around(view, Bucket::All, side, (block, order + 1)).1;
                self.mark_run(view, side, before, Some(access));
                self.mark_run(view, side, Some(access), after);
            }
        }
    }

    /// Marks `second` as the start of a run if its base is not that of `first`, its neighbour.
    fn mark_run(&mut self, view: &View, side: Side, first: Option<Inst>, second: Option<Inst>) {
        let base = |access: Option<Inst>| self.filings[access?].only_base;
        if let Some(second) = second.filter(|_| base(first).is_none() || base(first) != base(second)) {
            self.lists.entry((Bucket::RunStart, side)).or_default().insert(view.func, second, view.place(second));
        }
    }

    /// Takes `access`, which is still in its place, off its lists.
    pub(crate) fn unfile(&mut self, view: &View, access: Inst) {
        let place = view.place(access);
        for filed in std::mem::take(&mut self.filings[access]).buckets {
            let (bucket, side) = self.filed_buckets[filed as usize];
            self.lists.get_mut(&(bucket, side)).expect("the access was filed there").remove(view.func, access, place);
            if bucket == Bucket::All
                && self
                    .lists
                    .get_mut(&(Bucket::RunStart, side))
                    .is_some_and(|starts| starts.remove(view.func, access, place))
            {
                let (before, after) = self.around(view, Bucket::All, side, place);
                self.mark_run(view, side, before, after);
            }
        }
    }

    /// Remembers the objects that `inst`, which is about to be erased, gives away.
    pub(crate) fn note_escapes(&mut self, view: &View, inst: Inst) {
        for address in view.given_away_by(inst) {
            self.has_any_escaped |= matches!(address.kind, BaseKind::Merge | BaseKind::Opaque);
            self.once_escaped.extend(address.kind.is_local().then_some(address.base));
        }
    }

    fn around(&self, view: &View, bucket: Bucket, side: Side, place: Place) -> (Option<Inst>, Option<Inst>) {
        self.lists.get(&(bucket, side)).map_or((None, None), |list| list.around(view.func, place))
    }

    /// The nearest accesses around `place` that touch something through a base other than `base`.
    fn around_other_bases(&self, view: &View, base: Value, side: Side, place: Place) -> (Option<Inst>, Option<Inst>) {
        let (mut before, mut after) = self.around(view, Bucket::All, side, place);
        let is_ours = |access: &Inst| self.filings[*access].only_base == Some(base);
        let next_place = |access| (view.place(access).0, view.place(access).1 + 1);
        if let Some(ours) = before.filter(is_ours) {
            let start = self.around(view, Bucket::RunStart, side, next_place(ours)).0;
            before = start.and_then(|start| self.around(view, Bucket::All, side, view.place(start)).0);
        }
        if let Some(ours) = after.filter(is_ours) {
            after = self.around(view, Bucket::RunStart, side, next_place(ours)).1;
        }
        (before, after)
    }

    /// The last candidate for `location` before `place`, and the first that is not before it. The base of `location`
    /// must be one run-time value over the stretch that the caller skips.
    fn candidates_around(
        &self,
        view: &View,
        location: &Location,
        sides: &[Side],
        place: Place,
    ) -> (Option<Inst>, Option<Inst>) {
        let (mut before, mut after) = (None, None);
        let mut consider = |found: (Option<Inst>, Option<Inst>)| {
            before = before.into_iter().chain(found.0).max_by_key(|&inst| view.place(inst));
            after = after.into_iter().chain(found.1).min_by_key(|&inst| view.place(inst));
        };
        let (base, kind) = (location.address.base, location.address.kind);
        for &side in sides {
            let around = |bucket| self.around(view, bucket, side, place);
            match words(location).filter(|_| location.is_current()) {
                Some(words) => {
                    words.for_each(|word| consider(around(Bucket::Word(base, word))));
                    consider(around(Bucket::Spread(base)));
                }
                None => consider(around(Bucket::Base(base))),
            }
            if !kind.is_identified() {
                consider(self.around_other_bases(view, base, side, place));
                continue;
            }
            consider(around(Bucket::Unknown));
            if !view.is_private(base, kind) || self.has_any_escaped || self.once_escaped.contains(&base) {
                consider(around(Bucket::Escaped));
            }
        }
        (before, after)
    }
}

impl<'a> View<'a> {
    /// A key that sorts instructions in the order of the blocks. Inserting an instruction may change it.
    #[inline]
    #[doc(hidden)]
    pub fn place(&self, inst: Inst) -> Place {
        (self.position(self.func.block_of(inst)), self.func.order_in_block(inst))
    }

    #[inline]
    fn index(&self) -> Option<&'a Index> {
        self.memory.index.index.get()
    }

    /// Accounts for one step of a walk, and builds the index once steps have cost as much as it will. Returns true
    /// from then on, when the walk should count its steps against a limit of its own.
    #[inline]
    #[doc(hidden)]
    pub fn spend_linear_step(&self) -> bool {
        let lazy = &self.memory.index;
        if let Some(left) = lazy.allowance.get().checked_sub(1) {
            lazy.allowance.set(left);
            return false;
        }
        if self.memory.uses_basic_aa {
            lazy.index.get_or_init(|| Index::new(self));
        }
        true
    }
}
