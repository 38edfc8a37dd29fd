//! The POSIX mutexes that only one thread can reach.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use memopt_ir::{AttrKind, Call, Context, Inst, Module, Op, Type};
use rustc_hash::FxHashSet;

use super::PointsTo;
use super::constraints::{Extent, Node, Object};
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
        let params = &ctx.function_type(callee.value_type).filter(|ty| !ty.variadic && ty.result == Type::I32)?.params;
        let kind = match (ctx.symbol(callee.name).strip_prefix(b"pthread_mutex_")?, &params[..]) {
            (b"init", [Type::PTR, Type::PTR]) if ctx.is_zero(call.args[1]) => Self::Initialize,
            (b"destroy", [Type::PTR]) => Self::Destroy,
            (b"lock" | b"unlock", [Type::PTR]) => Self::LockOrUnlock,
            _ => return None,
        };
        (!call.has(AttrKind::NoBuiltin) && call.sig.bundles.is_empty()).then_some(kind)
    }
}

/// The most bytes that a mutex has on the module's target, if the module locks or unlocks any.
pub(crate) fn mutex_bytes(ctx: &Context) -> Option<u64> {
    ctx.find_global(b"pthread_mutex_lock").or_else(|| ctx.find_global(b"pthread_mutex_unlock"))?;
    let triple = ctx.triple();
    let is_x86_linux = triple.starts_with(b"x86_64") && triple.split(|&byte| byte == b'-').any(|part| part == b"linux");
    Some(if is_x86_linux || triple.is_empty() { 40 } else { 64 })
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

    fn cells(&self, (pointer, extent): (Node, Extent)) -> impl Iterator<Item = Node> + '_ {
        self.solution.of(pointer).targets.iter().flat_map(move |target| self.objects.cells(target, extent))
    }

    /// The cells that anything but a [`MutexCall`] may look at.
    fn find_read_cells(&self) -> FixedBitSet {
        let mut seen = FxHashSet::default();
        let reads = self.bodies.values().flat_map(|body| &body.reads).copied();
        let distinct = reads.filter(|&(pointer, extent)| seen.insert((self.solution.set_of(pointer), extent)));
        distinct.flat_map(|read| self.cells(read)).map(Node::index).collect()
    }

    /// The calls that lock and unlock mutexes of one thread, and that can all be removed together. Each comes with its
    /// function's place in `module`.
    #[doc(hidden)]
    pub fn needless_locks(&self, module: &Module) -> Vec<(usize, Inst)> {
        let mutexes = |node| &self.solution.of(node).objects;
        if !self.bodies.values().flat_map(|body| &body.mutexes).any(|&(_, (node, _))| self.are_private(mutexes(node))) {
            return Vec::new();
        }
        let read_cells = self.find_read_cells();
        let (mut candidates, mut kept) = (Vec::new(), FxHashSet::default());
        for (place, func) in module.functions.iter().enumerate() {
            for call in func.all_insts().filter_map(|inst| func.as_call(&module.ctx, inst)) {
                let Some(kind) = MutexCall::of(&module.ctx, &call) else { continue };
                let known = &self.bodies[func.global()].mutexes;
                // A call that is newer than the sets may be on any mutex.
                let Ok(found) = known.binary_search_by_key(&call.inst, |entry| entry.0) else { return Vec::new() };
                let mutex = known[found].1;
                let (set, is_used) = (self.solution.set_of(mutex.0), func.is_used(call.inst));
                // The bytes of a mutex tell whether it is locked.
                let is_unseen = || !self.cells(mutex).any(|cell| read_cells.contains(cell.index()));
                let can_go = !is_used
                    && matches!(func.op(call.inst), Op::Call(_))
                    && !func.attrs(&module.ctx).has(AttrKind::OptimizeNone);
                match kind {
                    MutexCall::LockOrUnlock
                        if can_go && self.are_private(&self.solution.sets[set].objects) && is_unseen() =>
                    {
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
        // A wrapper may return its block locked, and the call that unlocks it then knows it by another name.
        let mut lockable = FixedBitSet::with_capacity(self.objects.data.len());
        let sets: FxHashSet<_> = candidates.iter().map(|&(_, _, set)| set).collect();
        let listed = sets.into_iter().flat_map(|set| self.solution.sets[set].objects.listed.iter());
        lockable.extend(listed.chain(locked.iter().copied()).map(Object::index));
        locked.extend(self.wrapper_calls.with_outer_names(&self.solution, &lockable).ones().map(Object::new));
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
