//! The path by which an object's address escapes, followed into the functions that it is passed to.

use memopt_ir::{Captures, Function, Inst, Op, Use, Value};
use memopt_memssa::{Effects, UseEffect, has_exact_body};
use rustc_hash::FxHashMap;

use super::{Explainer, Sentence};

/// How many choices of pointers, and how many callees, are shown on one path.
const MAX_STEPS: usize = 3;
/// How many uses the search in one function may look at.
const MAX_USES: usize = 2048;

/// How a pointer leaves one function.
struct Leak {
    /// The phis and selects that it goes through, in order.
    merges: Vec<Inst>,
    slot: Use,
}

impl Explainer<'_> {
    /// Says how the local `object` escapes, if it does, and returns the instruction that gives it away.
    pub(super) fn add_escape(&mut self, object: Value, notes: &mut Vec<Sentence>) -> Option<Inst> {
        let through = self.view.escape(object).through?;
        if !self.escapes.contains_key(&object) {
            let unfollowed =
                || (through, vec![self.note(through, "{} flows into more pointers than are followed", &[object])]);
            self.escapes.insert(object, self.trace(object).unwrap_or_else(unfollowed));
        }
        let (leak, path) = &self.escapes[&object];
        notes.extend_from_slice(path);
        Some(*leak)
    }

    fn trace(&self, object: Value) -> Option<(Inst, Vec<Sentence>)> {
        let (view, func) = (&self.view, self.view.func);
        let rank = |inst| {
            let block = Some(func.block_of(inst)).filter(|&block| view.flow.cfg.is_reachable(block))?;
            Some((view.position(block), func.order_in_block(inst)))
        };
        let Leak { merges, slot } = find_leak(view.effects(), object, rank)?;
        let flows = |&merge| self.note(merge, "the address of {} flows into this choice of pointers", &[object]);
        let mut path: Vec<Sentence> = merges.iter().take(MAX_STEPS).map(flows).collect();
        let leak = func.user(slot);
        path.push(match (func.op(leak), func.as_call(view.ctx, leak)) {
            (_, Some(call)) if call.target.is_some() => {
                self.note(leak, "{} escapes here: {} may keep its address", &[object, call.callee])
            }
            (_, Some(_)) => self.note(leak, "{} escapes here: the callee may keep its address", &[object]),
            (Op::Store(_), _) => {
                let holder = view.address(func.operand(leak, 1)).base;
                self.note(leak, "{} escapes here: its address is stored in {}", &[object, holder])
            }
            (Op::Cast(_), _) => self.note(leak, "{} escapes here: its address becomes an integer", &[object]),
            _ => self.note(leak, "{} escapes here: its address is not followed further", &[object]),
        });
        (0..MAX_STEPS).try_fold((func, slot), |(func, slot), _| self.follow_into_callee(func, slot, &mut path));
        Some((leak, path))
    }

    /// If `slot` is an argument of a call, says what the callee does with it, and returns the use that lets it go there.
    fn follow_into_callee(&self, caller: &Function, slot: Use, path: &mut Vec<Sentence>) -> Option<(&Function, Use)> {
        let Effects { ctx, facts, .. } = self.view.effects();
        let call = caller.as_call(ctx, caller.user(slot))?;
        path.extend(self.opaque_callee(&call));
        let func = self.callees.body(call.target.filter(|&target| has_exact_body(ctx, target))?);
        let Some(parameter) = func.args().nth(caller.use_position(slot).checked_sub(1)?) else {
            path.push(Sentence::new(
                "it is one of the variadic arguments of {}, which are not followed",
                &[call.callee],
            ));
            return None;
        };
        let Some(Leak { slot, .. }) = find_leak(Effects { ctx, func, facts }, parameter.into(), Some) else {
            path.push(Sentence::new(
                "{} may return it, or function-attrs has not shown that it keeps no copy",
                &[call.callee],
            ));
            return None;
        };
        let leak = func.user(slot);
        let sentence = match (func.op(leak), func.as_call(ctx, leak)) {
            (_, Some(inner)) if inner.target.is_some() => {
                Sentence::new("{} passes it to {} here", &[call.callee, inner.callee])
            }
            (_, Some(_)) => Sentence::new("{} passes it to this call", &[call.callee]),
            (Op::Store(_), _) => Sentence::new("{} stores it here", &[call.callee]),
            _ => Sentence::new("{} uses it here, in a way that is not followed", &[call.callee]),
        };
        path.push(sentence.at(func, leak));
        Some((func, slot))
    }
}

/// The use that gives `origin` away and has the lowest `rank`. An instruction with no rank never runs.
fn find_leak<Rank: Ord>(effects: Effects, origin: Value, rank: impl Fn(Inst) -> Option<Rank>) -> Option<Leak> {
    let func = effects.func;
    let (mut derived_from, mut pending) = (FxHashMap::<Inst, Value>::default(), vec![origin]);
    let (mut earliest, mut uses_left) = (None::<(Rank, Use, Value)>, MAX_USES);
    while let Some(pointer) = pending.pop() {
        for slot in func.uses(pointer).take(uses_left) {
            uses_left -= 1;
            let user = func.user(slot);
            let Some(rank) = func.is_live(user).then(|| rank(user)).flatten() else { continue };
            let UseEffect { captures, derives, .. } = effects.use_effect(slot, false);
            if captures.intersects(Captures::PROVENANCE) && earliest.as_ref().is_none_or(|best| rank < best.0) {
                earliest = Some((rank, slot, pointer));
            } else if derives && !derived_from.contains_key(&user) {
                derived_from.insert(user, pointer);
                pending.push(user.into());
            }
        }
    }
    let (_, slot, pointer) = earliest?;
    let steps = std::iter::successors(pointer.as_inst(), |step| derived_from.get(step)?.as_inst());
    let mut merges: Vec<Inst> = steps.filter(|&step| matches!(func.op(step), Op::Phi | Op::Select)).collect();
    merges.reverse();
    Some(Leak { merges, slot })
}
