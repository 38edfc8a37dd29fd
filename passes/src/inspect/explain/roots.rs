//! From an obstacle to its root: why two accesses may alias, and why a call may touch memory.

use memopt_ir::{Call, CastOp, ConstKind, Inst, MdKind, MemoryKind, ModRef, Op, Value};
use memopt_memssa::{Alias, AliasAnalysis, BaseKind, Location, View, has_exact_body};

use super::callees::Goal;
use super::{Explainer, Sentence};

/// How many steps of a longer chain of calls are shown before its last.
const MAX_STEPS_SHOWN: usize = 2;

impl Explainer<'_> {
    /// Says why `culprit` may write, or else read, `location`, which `access` touches.
    pub(super) fn add_roots(
        &mut self,
        (access, location): (Inst, &Location),
        culprit: Inst,
        is_write: bool,
        notes: &mut Vec<Sentence>,
    ) {
        let view = self.view;
        let wanted = if is_write { ModRef::MOD } else { ModRef::REF };
        let mut rival = None;
        let elsewhere = view.for_each_location(culprit, |named, effects| {
            let is_nearer = rival.is_none() || named.address.base == location.address.base;
            if is_nearer && effects.contains(wanted) && view.alias(&named, location) != Alias::No {
                rival = Some(named);
            }
        });
        let call = view.func.as_call(view.ctx, culprit).filter(|_| view.written_location(culprit).is_none());
        let is_handed_over = rival.is_some_and(|rival| rival.address.base == location.address.base);
        match (call, rival) {
            (Some(call), _) if !is_handed_over && (elsewhere.contains(wanted) || rival.is_none()) => {
                self.add_callee(&call, location, is_write, notes);
                self.add_origin(location, notes);
            }
            (Some(call), Some(rival)) => {
                notes.extend(self.argument_note(&call, &rival, is_write));
                notes.extend(self.opaque_callee(&call));
                if !is_handed_over {
                    self.add_aliasing(location, &rival, notes);
                }
            }
            (None, Some(rival)) => {
                self.add_aliasing(location, &rival, notes);
                notes.extend(self.type_note(access, culprit).filter(|_| !is_handed_over));
            }
            _ => self.add_origin(location, notes),
        }
    }

    fn add_aliasing(&mut self, ours: &Location, theirs: &Location, notes: &mut Vec<Sentence>) {
        let bases = [ours.address.base, theirs.address.base];
        if !self.view.effects().facts.options.alias_chain.contains(&AliasAnalysis::Basic) {
            notes.push(Sentence::new("-aa-pipeline leaves out basic-aa, which tells objects apart", &[]));
        } else if bases[0] == bases[1] {
            notes.push(Sentence::new("both are reached from {}, at offsets that may overlap", &bases[..1]));
        } else if bases.iter().all(|base| base.as_arg().is_some()) {
            let mut text = "{} and {} are arguments, and a caller may pass the same memory for both".to_owned();
            text.extend(self.comes_from_outside(bases[0]).then_some("; some callers are outside the module"));
            notes.push(Sentence::new(text, &bases));
        } else {
            notes.push(Sentence::new("{} and {} may point to the same memory", &bases));
            self.add_origin(ours, notes);
            self.add_origin(theirs, notes);
        }
    }

    /// Why the types of two accesses do not tell them apart.
    fn type_note(&self, first: Inst, second: Inst) -> Option<Sentence> {
        let View { ctx, func, .. } = self.view;
        let type_name = |inst| {
            let access_type = ctx.md_tuple(func.metadata(ctx, inst, MdKind::TBAA)?)?.nth(1)??;
            ctx.md_tuple(access_type)?.flatten().find_map(|operand| ctx.md_string(operand))
        };
        let text = match (type_name(first), type_name(second)) {
            (None, None) => return None,
            (Some(b"omnipotent char"), _) | (_, Some(b"omnipotent char")) => {
                "one has a character or union type, which may alias any other".into()
            }
            (Some(ours), Some(theirs)) if ours == theirs => {
                format!("both have the type `{}`", String::from_utf8_lossy(ours).replace("{}", "{ }"))
            }
            (Some(_), Some(_)) => "their types are allowed to alias".into(),
            _ => "one has no type tag, so their types do not tell them apart".into(),
        };
        Some(Sentence::new(text, &[]))
    }

    /// Whether the points-to sets say that code outside the module may have made `pointer`.
    fn comes_from_outside(&self, pointer: Value) -> bool {
        self.view.effects().facts.points_to().is_some_and(|sets| sets.may_point_outside(&self.view, pointer))
    }

    /// Says where the base of `location` comes from, and so why other code can reach it.
    pub(super) fn add_origin(&mut self, location: &Location, notes: &mut Vec<Sentence>) {
        let View { ctx, func, .. } = self.view;
        let base = location.address.base;
        if location.address.kind.is_local() && self.add_escape(base, notes).is_some() {
            return;
        }
        let is_outside = !base.is_const() && !location.address.kind.is_local() && self.comes_from_outside(base);
        let (plain, outside) = match (location.address.kind, func.def(base).map(|def| def.1)) {
            (BaseKind::Stack, _) => ("{} is a local object", None),
            (BaseKind::Fresh, _) => ("{} is allocated here", None),
            (BaseKind::Global, _) if ctx.as_global(base).is_some_and(|it| ctx.global(it).linkage.is_local()) => {
                ("{} is a global, which any function of the module can name", None)
            }
            (BaseKind::Global, _) => ("{} is a global, which code outside the module can name", None),
            (_, None) if base.is_const() => ("{} is a fixed address", None),
            (_, None) => (
                "{} is an argument, so it points to memory that the caller has",
                Some("{} is an argument, and may come from outside the module"),
            ),
            (_, Some(Op::Load(_))) => {
                ("{} is loaded from memory here", Some("{} is loaded here, and may come from outside the module"))
            }
            (_, Some(Op::Call(_) | Op::Invoke(_))) => (
                "{} is returned by this call",
                Some("{} is returned by this call, and may come from outside the module"),
            ),
            (_, Some(Op::Cast(CastOp::IntToPtr))) => ("{} is made from an integer here", None),
            (_, Some(Op::Phi | Op::Select)) => (
                "{} is one of several pointers, chosen here",
                Some("{} is chosen here from several pointers, and may come from outside the module"),
            ),
            _ => ("{} is computed here, in a way that is not followed", None),
        };
        let sentence = Sentence::new(outside.filter(|_| is_outside).unwrap_or(plain), &[base]);
        notes.push(base.as_inst().into_iter().fold(sentence, |sentence, inst| sentence.at(func, inst)));
    }

    /// Why nothing is known of what `call` does, if that is so.
    pub(super) fn opaque_callee(&self, call: &Call) -> Option<Sentence> {
        let ctx = self.view.ctx;
        let Some(target) = call.target else {
            let is_assembly = matches!(ctx.const_kind(call.callee), Some(ConstKind::InlineAsm(_)));
            return Some(Sentence::new(
                if is_assembly { "it is inline assembly" } else { "the call is indirect" },
                &[],
            ));
        };
        let text = match ctx.global(target) {
            _ if has_exact_body(ctx, target) || call.intrinsic.is_some() => return None,
            data if data.is_declaration() => "{} is only declared in this module",
            _ => "{} can be replaced at link time, so its body proves nothing",
        };
        Some(Sentence::new(text, &[call.callee]))
    }

    /// Says why `call` may touch `location` without being handed it.
    fn add_callee(&mut self, call: &Call, location: &Location, is_write: bool, notes: &mut Vec<Sentence>) {
        let view = self.view;
        if view.ssa().behavior(call.inst).memory.on(MemoryKind::Other) == ModRef::NONE {
            return notes
                .push(Sentence::new("{} may use `errno` or the stack, which these bytes may be", &[call.callee]));
        }
        let Some(target) = call.target.filter(|&target| has_exact_body(view.ctx, target)) else {
            return notes.extend(self.opaque_callee(call));
        };
        let (base, sets) = (location.address.base, view.effects().facts.points_to());
        let is_exposed = sets.is_none_or(|sets| sets.may_point_to_escaped(&view, base));
        let goal = Goal { is_write, global: view.ctx.as_global(base), field: None, is_exposed };
        let chain = self.chains.entry((target, goal)).or_insert_with(|| self.callees.find(target, goal)).clone();
        for (position, &(func, inst)) in chain.iter().enumerate() {
            let (owner, is_last) = (view.ctx.global_address(func.global()).into(), position + 1 == chain.len());
            let inner = func.as_call(view.ctx, inst);
            let sentence = match inner {
                _ if position >= MAX_STEPS_SHOWN && !is_last => continue,
                Some(inner) if inner.target.is_some() => Sentence::new("{} calls {} here", &[owner, inner.callee]),
                Some(_) => Sentence::new("{} makes this call", &[owner]),
                None if is_write => Sentence::new("{} writes {} here", &[owner, base]),
                None => Sentence::new("{} reads {} here", &[owner, base]),
            };
            notes.push(sentence.at(func, inst));
            notes.extend(inner.filter(|_| is_last).and_then(|inner| self.opaque_callee(&inner)));
        }
        if chain.is_empty() {
            let verb = if is_write { "writes" } else { "reads" };
            let text = format!("{{}}, or a function that it calls, {verb} memory that {{}} may point to");
            notes.push(Sentence::new(text, &[call.callee, base]));
        }
    }

    /// What `call` does through the argument that is based on what `named` is.
    pub(super) fn argument_note(&self, call: &Call, named: &Location, is_write: bool) -> Option<Sentence> {
        let view = &self.view;
        let is_pointer = |arg| view.ctx.is_pointer(view.func.type_of(view.ctx, arg));
        let position =
            call.args.iter().position(|&it| is_pointer(it) && view.address(it).base == named.address.base)?;
        let summary = view.effects().facts.argument_summary(call.target?, position);
        let bytes = summary.and_then(|it| if is_write { it.writes.as_ref() } else { it.reads.as_ref() });
        let ranges = bytes.into_iter().flat_map(|bytes| bytes.ranges());
        let ranges: Vec<String> = ranges.map(|range| format!("{}..{}", range.start, range.end)).collect();
        let part = if ranges.is_empty() { "any bytes".into() } else { format!("bytes {}", ranges.join(", ")) };
        let verb = if is_write { "write" } else { "read" };
        let text = format!("{{}} may {verb} {part} of its argument {}, which is based on {{}}", position + 1);
        Some(Sentence::new(text, &[call.callee, named.address.base]))
    }
}
