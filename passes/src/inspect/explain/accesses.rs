//! Why a load, a store or a memset stays.

use memopt_ir::{Inst, Load, ModRef, Op, Value};
use memopt_memssa::{AccessKind, AddressKey, Alias, ByteSet, Clobber, Exit, Location, Size, View};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Cause, Explainer, Hint, Reuse, Sentence, Verdict};
use crate::Missed;
use crate::analysis::between::{self, Found, Stretch};
use crate::analysis::liveness::Detail;
use crate::analysis::redundancy::{EarlierAccesses, Lookup, check_source, read_constant_at};
use crate::analysis::undefined::is_uninitialized;

/// How many later writes to the same address are tried as the one that overwrites a store.
const MAX_OVERWRITERS: usize = 8;

/// The other accesses to the address of each access.
pub(super) struct Neighbors {
    earlier: FxHashMap<Inst, Lookup>,
    /// In the order of [`Neighbors::rank`].
    writes: FxHashMap<AddressKey, SmallVec<[Inst; 2]>>,
}

impl Neighbors {
    pub(super) fn new(view: &View) -> Self {
        let mut this = Self { earlier: FxHashMap::default(), writes: FxHashMap::default() };
        let mut seen = EarlierAccesses::new(view.func);
        for access in view.flow.dom.preorder().iter().flat_map(|&block| view.ssa().accesses(block)) {
            if let Some(location) = view.written_location(access) {
                seen.visit(view, access, &location);
                this.writes.entry(location.address.key()).or_default().push(access);
            } else if let Some(location) = view.location(access) {
                this.earlier.insert(access, seen.visit(view, access, &location));
            }
        }
        this.writes.values_mut().for_each(|writes| writes.sort_by_key(|&write| Self::rank(view, write)));
        this
    }

    fn rank(view: &View, inst: Inst) -> (u32, u32) {
        (view.position(view.func.block_of(inst)), view.func.order_in_block(inst))
    }

    /// A write that covers `location` on every path from `write`.
    fn overwriter(&self, view: &View, write: Inst, location: &Location) -> Option<Inst> {
        let (func, writes) = (view.func, &self.writes[&location.address.key()]);
        let after = writes.partition_point(|&other| Self::rank(view, other) <= Self::rank(view, write));
        writes[after..].iter().take(MAX_OVERWRITERS).copied().find(|&later| {
            let (from, to) = (func.block_of(write), func.block_of(later));
            view.written_location(later).is_some_and(|written| written.offset_of(location).is_some())
                && (from == to || view.flow.post_dom().dominates(to, from) && !varies(view, write, location))
        })
    }
}

/// Whether the address of `access` is computed in its innermost loop.
fn varies(view: &View, access: Inst, location: &Location) -> bool {
    let (func, loops) = (view.func, view.flow.loops());
    loops
        .innermost(func.block_of(access))
        .is_some_and(|around| view.depends_on(location.address, |inst| loops.contains(around, func.block_of(inst))))
}

impl Explainer<'_> {
    pub(super) fn load(&mut self, inst: Inst) -> Verdict {
        let view = self.view;
        let load = view.func.as_load(inst).expect("it is a load");
        let location = view.location(inst).expect("a load has a location");
        if !view.func.is_used(inst) {
            return Verdict::not_run("dce", "its value is not used");
        }
        let earlier = self.neighbors.earlier[&inst];
        let source = earlier.dominating.filter(|&earlier| check_source(&view, earlier, &location, load).is_ok());
        let clobber = view.clobber_since(view.ssa().state_before(view.func, inst), &location, source);
        let is_known = match clobber {
            Clobber::None => source.is_some() || is_uninitialized(&view, clobber, &location),
            Clobber::Def(def) => check_source(&view, def, &location, load).is_ok(),
            _ => false,
        };
        if is_known || read_constant_at(&view, &location, load).is_some() {
            return Verdict::not_run("gvn", "its value is known");
        }
        if let Clobber::Def(def) = clobber
            && let Some(verdict) = self.written_by(def, load, &location)
        {
            return verdict;
        }
        let is_in_loop = view.flow.loops().innermost(view.func.block_of(inst)).is_some();
        let is_invariant = is_in_loop && !varies(&view, inst, &location);
        if (source.is_some() || is_invariant)
            && let Some(verdict) = self.repeated_load(inst, &location, source, clobber)
        {
            return verdict;
        }

        let other = earlier.has_others.then(|| self.access_on_some_path(load, &location)).flatten();
        let mut verdict = match (other, earlier.dominating) {
            (Some(_), _) if self.refusal(inst, "gvn") == Some(Missed::WalkTooLong) => return self.out_of_budget(),
            (None, _) if matches!(clobber, Clobber::OutOfBudget(_)) => return self.out_of_budget(),
            (Some(other), _) => self.blame(Cause::SomePaths, other, "only some paths to it pass this access", &[]),
            (None, Some(other)) if source.is_none() && !self.is_volatile_or_atomic(other) => {
                self.blame(Cause::TypesDiffer, other, "its value cannot be taken from this earlier access", &[])
            }
            _ if is_in_loop => self.address_varies(inst, &location),
            _ => Verdict::new(
                Cause::FirstRead,
                Sentence::new("nothing before it has read these bytes of {}", &[location.address.base]),
            ),
        };
        if let (None, Clobber::Def(def)) = (verdict.culprit, clobber) {
            verdict.culprit = Some(def);
            verdict.notes.push(self.note(def, "this is the last thing that may write them", &[]));
        }
        verdict
    }

    /// The verdict if `def`, the clobber of a load, is meant to write its bytes.
    fn written_by(&self, def: Inst, load: Load, location: &Location) -> Option<Verdict> {
        let view = &self.view;
        Some(match view.func.op(def) {
            _ if !self.is_aimed_at(def, ModRef::MOD, location) => return None,
            _ if self.is_volatile_or_atomic(def) => {
                self.blame(Cause::Synchronized, def, "it reads what this volatile or atomic access wrote", &[])
            }
            Op::Store(_) if matches!(check_source(view, def, location, load), Err(Missed::TypesDiffer(_))) => {
                self.blame(Cause::TypesDiffer, def, "its value cannot be taken from the type stored here", &[])
            }
            Op::Store(_) => self.blame(Cause::TypesDiffer, def, "this store writes only part of its bytes", &[]),
            _ => {
                let mut verdict = self.blame(Cause::Produced, def, "its bytes are written here", &[]);
                if let Some(call) = view.func.as_call(view.ctx, def).filter(|call| call.intrinsic.is_none()) {
                    verdict.notes.extend(self.argument_note(&call, location, true));
                }
                verdict
            }
        })
    }

    /// Whether `access` is meant to do `wanted` to `location`: it is certain to overlap it, or is a call that is handed
    /// the local object that holds it, or whose callee names these bytes of an argument.
    pub(super) fn is_aimed_at(&self, access: Inst, wanted: ModRef, location: &Location) -> bool {
        let view = &self.view;
        let call = view.func.as_call(view.ctx, access).filter(|call| call.intrinsic.is_none());
        let overlaps = |named: &Location| matches!(view.alias(named, location), Alias::Must | Alias::Partial(_));
        let mut is_aimed = location.address.base == access.into();
        view.for_each_location(access, |named, effects| {
            is_aimed |= effects.intersects(wanted)
                && named.address.base == location.address.base
                && if call.is_some() { named.address.kind.is_local() } else { overlaps(&named) };
        });
        let Some((callee, args)) = call.and_then(|call| Some((call.target?, call.args))) else { return is_aimed };
        let names_bytes = |(position, &arg): (usize, &Value)| {
            let summary = view.effects().facts.argument_summary(callee, position);
            let bytes = summary.and_then(|it| if wanted.may_write() { it.writes.as_ref() } else { it.reads.as_ref() });
            view.ctx.is_pointer(view.func.type_of(view.ctx, arg))
                && bytes.into_iter().flat_map(ByteSet::ranges).any(|range| {
                    overlaps(&Location::new(
                        view.address(arg).plus(range.start),
                        Size::Exact(range.end.abs_diff(range.start)),
                    ))
                })
        };
        is_aimed || args.iter().enumerate().any(names_bytes)
    }

    /// The verdict on a load whose value `source` had, or else that the previous iteration had.
    fn repeated_load(
        &mut self,
        inst: Inst,
        location: &Location,
        source: Option<Inst>,
        clobber: Clobber,
    ) -> Option<Verdict> {
        let view = self.view;
        let stretch = source.map_or(Stretch::Loop, |source| Stretch::Since(Some(source)));
        let is_constant = view.is_constant(location);
        let mut found = between::find(&view, inst, stretch, location, |access| {
            // A store to the same bytes is no obstacle: the value can be taken from it.
            view.ssa().kind(access) == Some(AccessKind::Def)
                && !is_constant
                && view.mod_ref(access, location).may_write()
                && view.func.as_load(inst).is_some_and(|load| check_source(&view, access, location, load).is_err())
        });
        if let (true, Some(_), Clobber::Def(def)) = (found.accesses.is_empty(), source, clobber) {
            found.accesses.push(def);
        }
        if found.accesses.is_empty() {
            let ran_out = |pass| self.refusal(inst, pass) == Some(Missed::WalkTooLong);
            return match self.refusal(inst, "licm") {
                _ if ran_out("gvn") || ran_out("licm") || !found.is_complete => Some(self.out_of_budget()),
                _ if source.is_some() => Some(self.merged(inst)),
                Some(Missed::AddressVaries) => None,
                Some(_) => Some(self.conditional(inst)),
                None => Some(Verdict::not_run("licm", "nothing in its loop changes what it reads")),
            };
        }
        let mut verdict = self.obstacle(inst, location, stretch, &found);
        verdict.notes.insert(
            0,
            match source {
                Some(source) => self.note(source, "its value was known here", &[]),
                None => Sentence::new("it reads the same address in each iteration", &[]),
            },
        );
        Some(verdict)
    }

    /// The verdict on a load that has its value on every path, from several accesses.
    fn merged(&self, load: Inst) -> Verdict {
        match self.refusal(load, "gvn") {
            Some(Missed::PathsMerge(_)) => {
                Verdict::plain(Cause::SomePaths, "the paths to it reach its bytes by addresses that cannot be joined")
            }
            _ => Verdict::not_run("gvn", "its value is known on every path"),
        }
    }

    fn conditional(&self, access: Inst) -> Verdict {
        let (why, hint) = match self.view.func.op(access) {
            Op::Load(_) => (
                "the loop may skip it or end before it, so a load before the loop could fault",
                "if the address is always valid, read it once into a local variable before the loop",
            ),
            _ => (
                "the loop may skip it or end before it, so a store after the loop could race or fault",
                "keep the value in a local variable, and store it once after the loop",
            ),
        };
        let mut verdict = Verdict { reuse: Some(Reuse::LastIteration), ..Verdict::plain(Cause::Conditional, why) };
        verdict.hints.extend(self.test_first(access));
        verdict.with_hint(Hint::LocalCopy, hint.into())
    }

    fn access_on_some_path(&self, load: Load, location: &Location) -> Option<Inst> {
        let view = &self.view;
        let found = between::find(view, load.inst, Stretch::Since(None), location, |access| {
            view.location(access).is_some_and(|other| other.address.key() == location.address.key())
        });
        found.accesses.first().copied()
    }

    fn address_varies(&self, access: Inst, location: &Location) -> Verdict {
        let (view, loops) = (&self.view, self.view.flow.loops());
        let around = loops.innermost(view.func.block_of(access)).expect("the access is in a loop");
        let mut part = None;
        view.depends_on(location.address, |inst| {
            part = loops.contains(around, view.func.block_of(inst)).then_some(inst);
            part.is_some()
        });
        let note = match part {
            Some(part) => self.note(part, "its address depends on {}, which the loop computes", &[part.into()]),
            None => Sentence::new("the loop computes its address", &[]),
        };
        Verdict::new(Cause::AddressVaries, note)
    }

    /// The verdict on a store, a memset or the writing half of a copy.
    pub(super) fn write(&mut self, inst: Inst) -> Verdict {
        let view = self.view;
        let location = view.written_location(inst).expect("it is a write");
        let reason = match self.liveness.check_dead(&view, inst, &location, Detail::AnyByte) {
            Ok(()) => return Verdict::not_run("dse", "nothing reads what it writes"),
            Err(needed) => needed.reason,
        };
        let overwriter = self.neighbors.overwriter(&view, inst, &location);
        let is_invariant = matches!(view.func.op(inst), Op::Store(_))
            && view.flow.loops().innermost(view.func.block_of(inst)).is_some()
            && !varies(&view, inst, &location);
        if (overwriter.is_some() || is_invariant)
            && let Some(verdict) = self.repeated_write(inst, &location, overwriter, reason)
        {
            return verdict;
        }

        let base = [location.address.base];
        let is_same_address =
            |reader| Neighbors::rank(&view, inst) < Neighbors::rank(&view, reader) || !varies(&view, inst, &location);
        match reason {
            Missed::ReadBy(reader) if is_same_address(reader) && self.is_aimed_at(reader, ModRef::REF, &location) => {
                self.blame(Cause::Read, reader, "its bytes are read here", &[])
            }
            _ if !view.is_dead_after(Exit::Return, &location) => {
                let mut verdict = Verdict::new(
                    Cause::Outlives,
                    Sentence::new("no later store is certain to overwrite these bytes of {}", &base),
                );
                self.add_origin(&location, &mut verdict.notes);
                verdict.culprit = reason.culprit().filter(|&culprit| culprit != inst);
                verdict.notes.extend(verdict.culprit.map(|it| self.note(it, "they may first be seen here", &[])));
                verdict
            }
            Missed::ReadBy(reader) => {
                let mut verdict = self.blame(Cause::Read, reader, "its bytes may be read here", &[]);
                self.add_roots((inst, &location), reader, false, &mut verdict.notes);
                verdict
            }
            Missed::VisibleAfter(exit) => self.blame(Cause::Outlives, exit, "the caller can see {} after this", &base),
            _ => self.out_of_budget(),
        }
    }

    /// The verdict on a write that `overwriter` overwrites, or else that the next iteration does.
    fn repeated_write(
        &mut self,
        inst: Inst,
        location: &Location,
        overwriter: Option<Inst>,
        reason: Missed,
    ) -> Option<Verdict> {
        let view = self.view;
        let stretch = overwriter.map_or(Stretch::Loop, |later| Stretch::Until(Some(later)));
        let survives_unwinding = !view.is_dead_after(Exit::Unwind, location);
        let mut found = between::find(&view, inst, stretch, location, |access| {
            // An access to exactly the same bytes can use a register instead.
            let is_twin = view
                .location(access)
                .is_some_and(|other| other.size == location.size && other.address.key() == location.address.key());
            let effects = view.mod_ref(access, location);
            (effects.may_read() || overwriter.is_none() && effects.may_write())
                && (!is_twin || self.is_volatile_or_atomic(access))
                || survives_unwinding && view.may_leave_early(access, location)
        });
        // A copy reads before it writes.
        found.accesses.extend(overwriter.filter(|&later| view.mod_ref(later, location).may_read()));
        let Some(&culprit) = found.accesses.first() else {
            return match (overwriter, self.refusal(inst, "licm")) {
                _ if reason == Missed::WalkTooLong || !found.is_complete => Some(self.out_of_budget()),
                (None, Some(Missed::MayFault | Missed::MayRace)) => Some(self.conditional(inst)),
                (None, None) if !self.has_twin_refused(inst, location) => {
                    Some(Verdict::not_run("licm", "nothing else in its loop touches what it writes"))
                }
                _ => None,
            };
        };
        if self.is_aimed_at(culprit, ModRef::REF, location) {
            return Some(self.blame(Cause::Read, culprit, "its bytes are read here", &[]));
        }
        let mut verdict = self.obstacle(inst, location, stretch, &found);
        verdict.notes.insert(
            0,
            match overwriter {
                Some(later) => self.note(later, "it is overwritten here", &[]),
                None => Sentence::new("it writes the same address in each iteration", &[]),
            },
        );
        Some(verdict)
    }

    /// Whether `licm` has refused a store to this address in the same loop. It remarks on only the first of them.
    fn has_twin_refused(&self, store: Inst, location: &Location) -> bool {
        let loop_of = |inst| self.view.flow.loops().innermost(self.view.func.block_of(inst));
        let twins = &self.neighbors.writes[&location.address.key()];
        twins.len() > MAX_OVERWRITERS
            || twins.iter().any(|&twin| loop_of(twin) == loop_of(store) && self.refusals.contains_key(&(twin, "licm")))
    }

    /// The verdict on `access`, which could go were it not for what was `found`.
    fn obstacle(&mut self, access: Inst, location: &Location, stretch: Stretch, found: &Found) -> Verdict {
        let (view, culprit) = (self.view, found.accesses[0]);
        let is_load = matches!(view.func.op(access), Op::Load(_));
        let is_call = view.func.as_call(view.ctx, culprit).is_some() && view.written_location(culprit).is_none();
        let effects = view.mod_ref(culprit, location);
        let (cause, text) = match (is_load, is_call) {
            _ if view.ssa().behavior(culprit).is_ordered => {
                (Cause::Synchronized, "but it cannot be moved past this volatile or atomic operation")
            }
            (true, true) => (Cause::ClobberedByCall, "but this call may write it"),
            (true, false) => (Cause::ClobberedByStore, "but this may write it"),
            (false, true) if effects.may_read() => (Cause::ReadByCall, "but this call may read it"),
            (false, true) if effects.may_write() && !view.may_leave_early(culprit, location) => {
                (Cause::WrittenInBetween, "but this call may write it")
            }
            (false, false) if effects.may_read() => (Cause::ReadByLoad, "but this may read it"),
            (false, false) if effects.may_write() => (Cause::WrittenInBetween, "but this may write it"),
            _ if !view.may_leave_early(culprit, location) => {
                (Cause::Synchronized, "but this call may hand the object to another thread")
            }
            _ if !view.ssa().behavior(culprit).may_unwind => {
                (Cause::MayUnwind, "but if this leaves by `longjmp`, the caller can see the bytes")
            }
            _ => (Cause::MayUnwind, "but if this unwinds, the caller can see the bytes"),
        };
        let mut verdict = self.blame(cause, culprit, text, &[]);
        if !matches!(cause, Cause::Synchronized | Cause::MayUnwind) {
            self.add_roots((access, location), culprit, is_load || !effects.may_read(), &mut verdict.notes);
        }
        if cause != Cause::Synchronized {
            let is_in_loop = matches!(stretch, Stretch::Loop);
            verdict.reuse = Some(if is_in_loop { Reuse::LastIteration } else { Reuse::OtherAccess });
            verdict.doubt = self.doubt(access, location, found, &mut verdict.notes);
            if verdict.doubt != super::Doubt::Touched {
                verdict.hints = self.hints(access, location, stretch, found);
            }
        }
        verdict
    }
}
