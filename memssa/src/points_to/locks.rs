//! The POSIX mutexes that only one thread can reach.

use cranelift_entity::EntityRef;
use memopt_ir::{AttrKind, Call, Context, Inst, Module, Op, Type};
use rustc_hash::FxHashSet;

use super::PointsTo;
use super::constraints::Object;
use super::solution::ObjectSet;

/// What a call does with the mutex that is its first argument. None of these keeps the pointer or hands it on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MutexCall {
    /// Sets it up with the default attributes. A robust or process-shared mutex would be known to the system.
    Initialize,
    Destroy,
    LockOrUnlock,
}

impl MutexCall {
    pub(crate) fn of(ctx: &Context, call: &Call) -> Option<Self> {
        let callee = Some(ctx.global(call.target?)).filter(|callee| callee.is_declaration())?;
        let params = &ctx.function_type(callee.value_type).filter(|ty| !ty.variadic)?.params;
        let kind = match (ctx.symbol(callee.name).strip_prefix(b"pthread_mutex_")?, &params[..]) {
            (b"init", [Type::PTR, Type::PTR]) if ctx.is_zero(call.args[1]) => Self::Initialize,
            (b"destroy", [Type::PTR]) => Self::Destroy,
            (b"lock" | b"unlock", [Type::PTR]) => Self::LockOrUnlock,
            _ => return None,
        };
        (!call.has(AttrKind::NoBuiltin) && call.sig.bundles.is_empty()).then_some(kind)
    }
}

impl PointsTo {
    /// Whether no other thread can reach any of `objects`.
    pub(crate) fn are_private(&self, objects: &ObjectSet) -> bool {
        /// Each query reads the whole set.
        const MAX_OBJECTS: usize = 256;
        let is_private =
            |(nth, object): (usize, Object)| nth < MAX_OBJECTS && !self.footprints.shared.contains(object.index());
        !objects.listed.is_empty() && objects.listed.iter().enumerate().all(is_private)
    }

    /// The calls that lock and unlock mutexes of one thread, and that can all be removed together. Each comes with its
    /// function's place in `module`.
    #[doc(hidden)]
    pub fn needless_locks(&self, module: &Module) -> Vec<(usize, Inst)> {
        let mutexes = |node| &self.solution.of(node).objects;
        if !self.bodies.values().flat_map(|body| &body.mutexes).any(|&(_, node)| self.are_private(mutexes(node))) {
            return Vec::new();
        }
        let (mut candidates, mut kept) = (Vec::new(), FxHashSet::default());
        for (place, func) in module.functions.iter().enumerate() {
            for call in func.all_insts().filter_map(|inst| func.as_call(&module.ctx, inst)) {
                let Some(kind) = MutexCall::of(&module.ctx, &call) else { continue };
                let known = &self.bodies[func.global()].mutexes;
                // A call that is newer than the sets may be on any mutex.
                let Ok(found) = known.binary_search_by_key(&call.inst, |entry| entry.0) else { return Vec::new() };
                let (set, is_used) = (self.solution.set_of(known[found].1), func.is_used(call.inst));
                let can_go = !is_used
                    && matches!(func.op(call.inst), Op::Call(_))
                    && !func.attrs(&module.ctx).has(AttrKind::OptimizeNone);
                match kind {
                    MutexCall::LockOrUnlock if can_go && self.are_private(&self.solution.sets[set].objects) => {
                        candidates.push((place, call.inst, set))
                    }
                    MutexCall::Initialize => {}
                    MutexCall::Destroy if !is_used => {}
                    MutexCall::Destroy | MutexCall::LockOrUnlock => _ = kept.insert(set),
                }
            }
        }
        let mut locked: FxHashSet<Object> =
            kept.into_iter().flat_map(|set| self.solution.sets[set].objects.listed.iter()).collect();
        // A call that stays keeps the locking of all its objects. Chains of that are short, so a long one keeps all.
        const MAX_ROUNDS: usize = 8;
        for _ in 0..MAX_ROUNDS {
            let count = candidates.len();
            candidates.retain(|&(_, _, set)| {
                let objects = self.solution.sets[set].objects.listed.iter();
                let stays = objects.clone().any(|object| locked.contains(&object));
                locked.extend(objects.take_while(|_| stays));
                !stays
            });
            if candidates.len() == count {
                return candidates.into_iter().map(|(place, call, _)| (place, call)).collect();
            }
        }
        Vec::new()
    }
}
