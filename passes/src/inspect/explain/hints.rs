//! Remedies. One is offered only if it clears every obstacle between an access and what would replace it.

use memopt_ir::{AttrKind, Inst, MemoryKind, ModRef, Op, Type, Value};
use memopt_memssa::{Alias, BaseKind, Location, has_exact_body};

use super::callees::{Goal, field_of};
use super::{Doubt, Explainer, Hint, Sentence};
use crate::analysis::between::{Found, Stretch};
use crate::analysis::must_execute::MustExecute;

impl Explainer<'_> {
    pub(super) fn hints(
        &self,
        access: Inst,
        location: &Location,
        stretch: Stretch,
        found: &Found,
    ) -> Vec<(Hint, Sentence)> {
        let (func, mut hints) = (self.view.func, Vec::new());
        let is_load = matches!(func.op(access), Op::Load(_));
        let conflict = if is_load { ModRef::MOD } else { ModRef::REF };
        if found.accesses.iter().any(|&obstacle| self.is_aimed_at(obstacle, conflict, location)) {
            return hints;
        }
        // A promise about aliasing does not let an access that may be skipped leave its loop.
        let is_stuck = matches!(stretch, Stretch::Loop) && !self.can_leave_loop(access);
        let test_first = self.test_first(access).filter(|_| is_stuck);
        if found.is_complete && (!is_stuck || test_first.is_some()) {
            let text = "if no other pointer reaches what {} points to while the function runs, declare it `restrict`";
            let restricted = self.argument_to_restrict(is_load, location, &found.accesses);
            hints.extend(restricted.map(|arg| (Hint::Restrict, Sentence::new(text, &[arg]))));
            hints.extend(self.callee_to_annotate(is_load, location, &found.accesses));
            hints.extend(test_first.filter(|_| !hints.is_empty()));
        }
        let text = match func.op(access) {
            Op::Load(_) => Some("if the value cannot change in between, read it once into a local variable"),
            Op::Store(_) => {
                Some("if nothing in between needs the value, keep it in a local variable and store it once")
            }
            _ => None,
        };
        hints.extend(text.map(|text| (Hint::LocalCopy, Sentence::new(text, &[]))));
        hints
    }

    /// How likely the obstacles that were `found` are to really touch the bytes of `access`. A note says where one does.
    pub(super) fn doubt(
        &mut self,
        access: Inst,
        location: &Location,
        found: &Found,
        notes: &mut Vec<Sentence>,
    ) -> Doubt {
        let (view, base, mut doubt) = (self.view, location.address.base, Doubt::None);
        let (ctx, func) = (view.ctx, view.func);
        let is_write = matches!(func.op(access), Op::Load(_));
        let goal =
            Goal { is_write, global: ctx.as_global(base), field: field_of(ctx, func, access), is_exposed: false };
        let obstacles = &found.accesses;
        if !found.is_complete
            || goal.field.is_some() && obstacles.iter().any(|&it| field_of(ctx, func, it) == goal.field)
        {
            doubt = Doubt::Reachable;
        }
        for call in obstacles.iter().filter_map(|&it| func.as_call(ctx, it)).filter(|call| call.intrinsic.is_none()) {
            let effects = view.mod_ref(call.inst, location);
            if !if is_write { effects.may_write() } else { effects.may_read() } {
                continue;
            }
            let callee =
                call.target.filter(|&it| has_exact_body(ctx, it) && (goal.global.is_some() || goal.field.is_some()));
            let chain = callee.map(|it| self.chains.entry((it, goal)).or_insert_with(|| self.callees.find(it, goal)));
            if let Some(&(owner, inst)) = chain.and_then(|chain| chain.last()) {
                let text = if is_write { "{} writes the same field here" } else { "{} reads the same field here" };
                let note = Sentence::new(text, &[ctx.global_address(owner.global()).into()]).at(owner, inst);
                notes.extend(notes.iter().all(|it| it.at != note.at).then_some(note));
                return Doubt::Touched;
            }
            let may_lead_there = |&arg: &Value| {
                ctx.is_pointer(func.type_of(ctx, arg)) && {
                    let address = view.address(arg);
                    address.base == base || !(address.kind.is_identified() || address.kind == BaseKind::Nowhere)
                }
            };
            if call.args.iter().any(may_lead_there) {
                doubt = Doubt::Reachable;
            }
        }
        doubt
    }

    fn can_leave_loop(&self, access: Inst) -> bool {
        let view = &self.view;
        let depth = view.flow.loops().block_depth(view.func.block_of(access)) as usize;
        self.must_execute.get_or_init(|| MustExecute::new(view)).level(view, access) < depth
            || matches!(view.func.op(access), Op::Load(_)) && view.effects().is_speculatable(access)
    }

    /// The hint to rotate the loop, if only the test at its top can keep `access` from running.
    pub(super) fn test_first(&self, access: Inst) -> Option<(Hint, Sentence)> {
        let (view, block) = (&self.view, self.view.func.block_of(access));
        let (cfg, loops) = (&view.flow.cfg, view.flow.loops());
        let around = loops.innermost(block)?;
        let header = loops.header(around);
        let is_body = cfg.predecessors(block) == [header]
            && cfg.successors(header).iter().all(|&next| next == block || !loops.contains(around, next));
        let text = "to leave the loop, it has to run on entry: write `if (test) do ... while (test);`, or run LLVM's loop-rotate first";
        (is_body && view.ssa().is_reached_from_start(view.func, access))
            .then(|| (Hint::TestFirst, Sentence::new(text, &[])))
    }

    /// An argument that would be apart from the other side of each conflict, were it `noalias`.
    fn argument_to_restrict(&self, is_load: bool, location: &Location, obstacles: &[Inst]) -> Option<Value> {
        let view = &self.view;
        // `noalias` says nothing of the pointers that are based on the argument, as one that has been given away may be.
        let is_candidate = |base: Value| {
            base.as_arg().is_some_and(|arg| !view.func.arg_attrs(view.ctx, arg).has(AttrKind::NoAlias))
                && view.escape(base).through.is_none()
        };
        let is_traced = |place: &Location| !matches!(place.address.kind, BaseKind::Merge | BaseKind::Opaque);
        let (mut others, mut reaches_elsewhere) = (Vec::new(), false);
        for &obstacle in obstacles {
            let behavior = view.ssa().behavior(obstacle);
            if behavior.is_ordered || !is_load && (behavior.may_unwind || view.may_jump_out(obstacle)) {
                return None;
            }
            let elsewhere = view.for_each_location(obstacle, |named, effects| {
                let clashes = (effects.may_write() || !is_load) && view.alias(&named, location) != Alias::No;
                others.extend(clashes.then_some(named));
            });
            reaches_elsewhere |= elsewhere != ModRef::NONE;
        }
        let own = location.address.base;
        if others.iter().any(|other| other.address.base == own) {
            return None;
        }
        if is_candidate(own) && others.iter().all(is_traced) {
            return Some(own);
        }
        let theirs = others.first()?.address.base;
        let is_only = !reaches_elsewhere && others.iter().all(|other| other.address.base == theirs);
        (is_only && is_traced(location) && is_candidate(theirs)).then_some(theirs)
    }

    /// The attribute that would clear the way, if every obstacle is a call of one function of which little is known.
    fn callee_to_annotate(&self, is_load: bool, location: &Location, obstacles: &[Inst]) -> Option<(Hint, Sentence)> {
        let view = &self.view;
        let target_of = |&inst: &Inst| view.func.as_call(view.ctx, inst)?.target;
        let (first, target) = (obstacles[0], target_of(&obstacles[0])?);
        let (data, behavior) = (view.ctx.global(target), view.ssa().behavior(first));
        let is_opaque = data.is_declaration() || data.is_interposable();
        if !is_opaque || obstacles.iter().any(|obstacle| target_of(obstacle) != Some(target)) {
            return None;
        }
        // A function that is called for no result is called for its effects.
        let may_be_pure = view.func.inst_type(first) != Type::VOID
            && view.func.is_used(first)
            && behavior.memory.on(MemoryKind::Other).may_read();
        let takes_pointer = |&arg: &Value| view.ctx.is_pointer(view.func.type_of(view.ctx, arg));
        let takes_pointers = view.func.as_call(view.ctx, first)?.args.iter().any(takes_pointer);
        let is_untouched = |&obstacle: &Inst| view.mod_ref(obstacle, location) == ModRef::NONE;
        let (hint, text) = match is_load {
            true if may_be_pure => (Hint::Pure, "if {} writes no memory, declare it `__attribute__((pure))`"),
            false if behavior.may_unwind && obstacles.iter().all(is_untouched) => {
                (Hint::NoThrow, "if {} never unwinds, declare it `noexcept` or `__attribute__((nothrow))`")
            }
            false if may_be_pure && !takes_pointers => {
                (Hint::Const, "if {} depends only on its arguments, declare it `__attribute__((const))`")
            }
            _ => return None,
        };
        Some((hint, Sentence::new(text, &[view.ctx.global_address(target).into()])))
    }
}
