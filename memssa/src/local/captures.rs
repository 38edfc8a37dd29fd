//! Capture tracking: when, if ever, something else can reach one of the function's own objects.
//!
//! An object's uses are walked once. What is kept is the set of blocks that may run after a capture, so "has it escaped
//! before this instruction?" is a lookup.

use memopt_ir::{AttrKind, Block, Captures, Inst, MemoryKind, ModRef, Op, Use, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::local::reach::BlockSet;
use crate::{Address, BaseKind, Location, UseEffect, View};

/// Many objects can flow into one web of phis. Following it for each would be quadratic, so a larger web is an escape.
const MAX_MERGED_USES: usize = 512;

/// How an object's address leaves the hands of its function.
#[derive(Clone, Copy, Default, Debug)]
#[non_exhaustive]
pub struct Escape {
    /// An instruction after which other code may be able to access the object.
    pub through: Option<Inst>,
    /// An instruction that may tell the object's address, by escaping or by comparing it.
    pub observed_by: Option<Inst>,
    /// Whether the function may return a pointer to it.
    pub is_returned: bool,
}

/// A way to leave a function.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Exit {
    /// By `ret`.
    Return,
    /// By unwinding.
    Unwind,
}

/// The places that come after some capture.
#[derive(Default)]
struct After {
    blocks: BlockSet,
    /// The first capture in each block that has one, sorted by block.
    first: SmallVec<[(Block, Inst); 2]>,
}

#[derive(Default)]
struct Tracked {
    escape: Escape,
    /// Where others may read the object, and where they may also write it.
    exposure: Option<Box<[After; 2]>>,
}

#[derive(Default)]
pub(crate) struct Escapes {
    objects: FxHashMap<Value, Tracked>,
    pending: Vec<(Value, bool)>,
    seen: FxHashSet<Inst>,
}

impl Escapes {
    pub(crate) fn clear(&mut self) {
        self.objects.clear();
    }

    pub(crate) fn forget(&mut self, object: Value) {
        self.objects.remove(&object);
    }
}

impl View<'_> {
    /// How a local object escapes.
    pub fn escape(&self, object: Value) -> Escape {
        self.with_tracked(object, |tracked| tracked.escape)
    }

    /// What code that was not handed a pointer to a local object may do to it when `at` starts, or with `inclusive`
    /// once `at` has run.
    #[inline]
    pub(crate) fn exposure(&self, object: Value, at: Inst, inclusive: bool) -> ModRef {
        // After a second return, code runs that no edge leads to.
        if self.ssa().calls_returns_twice() {
            return ModRef::BOTH;
        }
        self.with_tracked(object, |tracked| {
            let Some([readable, writable]) = tracked.exposure.as_deref() else { return ModRef::NONE };
            let func = self.func;
            let covers = |after: &After| {
                let block = func.block_of(at);
                self.reach().contains(self.flow, &after.blocks, block)
                    || after.first.binary_search_by_key(&block, |entry| entry.0).is_ok_and(|found| {
                        let capture = after.first[found].1;
                        let has_moved = !func.is_live(capture) || func.block_of(capture) != block;
                        has_moved || func.comes_before(capture, at) || inclusive && capture == at
                    })
            };
            if !func.is_live(at) || covers(writable) {
                ModRef::BOTH
            } else if covers(readable) {
                ModRef::REF
            } else {
                ModRef::NONE
            }
        })
    }

    /// Whether nothing but this function's own named accesses ever touches the object.
    pub fn is_private(&self, object: Value, kind: BaseKind) -> bool {
        kind.is_local() && !self.ssa().calls_returns_twice() && self.escape(object).through.is_none()
    }

    /// Whether a local object is still out of the reach of other code and other threads once `at` has run.
    pub fn is_private_at(&self, object: Value, kind: BaseKind, at: Inst) -> bool {
        kind.is_local() && self.exposure(object, at, true) == ModRef::NONE
    }

    /// Whether the caller can never see what `location` holds once the function has left by `exit`.
    pub fn is_dead_after(&self, exit: Exit, location: &Location) -> bool {
        let dies = |place: &Location| match (place.address.kind, place.address.base.as_arg()) {
            (BaseKind::Stack, _) => true,
            (BaseKind::Fresh, _) => {
                let base = place.address.base;
                self.is_private(base, BaseKind::Fresh) && (exit == Exit::Unwind || !self.escape(base).is_returned)
            }
            (_, Some(arg)) => {
                let attrs = self.func.arg_attrs(self.ctx, arg);
                attrs.has(AttrKind::ByVal)
                    || attrs.has(AttrKind::DeadOnReturn)
                    || exit == Exit::Unwind && attrs.has(AttrKind::DeadOnUnwind)
            }
            _ => false,
        };
        if location.address.kind == BaseKind::Merge { self.all_origins(location, dies) } else { dies(location) }
    }

    /// Whether `access` may give control back to a caller along no edge, with `location` as it stands.
    ///
    /// A call that may `longjmp` counts as reading all that other code can reach, which leaves only `noalias` arguments.
    #[inline]
    pub fn may_leave_early(&self, access: Inst, location: &Location) -> bool {
        let is_shared = |place: &Location| place.address.kind != BaseKind::ExclusiveArgument;
        let is_exclusive = || match location.address.kind {
            BaseKind::Merge => !self.all_origins(location, is_shared),
            _ => !is_shared(location),
        };
        self.ssa().behavior(access).may_unwind || self.may_jump_out(access) && is_exclusive()
    }

    /// Whether `access` may leave the function by `longjmp`, which `nounwind` does not rule out. LLVM assumes that none
    /// does, and so do we, unless the module gives cause.
    #[inline]
    #[doc(hidden)]
    pub fn may_jump_out(&self, access: Inst) -> bool {
        let behavior = self.ssa().behavior(access);
        self.facts.has_long_jumps && behavior.may_not_return && behavior.memory.on(MemoryKind::Other).may_write()
    }

    #[inline]
    fn with_tracked<T>(&self, object: Value, read: impl FnOnce(&Tracked) -> T) -> T {
        let escapes = &mut *self.memory.escapes.borrow_mut();
        if let Some(tracked) = escapes.objects.get(&object) {
            return read(tracked);
        }
        let tracked = self.track(object, escapes);
        read(escapes.objects.entry(object).or_insert(tracked))
    }

    fn track(&self, object: Value, Escapes { pending, seen, .. }: &mut Escapes) -> Tracked {
        let func = self.func;
        let mut tracked = Tracked::default();
        let mut merged_uses = 0;
        seen.clear();
        pending.push((object, false));
        while let Some((pointer, is_merged)) = pending.pop() {
            for slot in func.uses(pointer) {
                let user = func.user(slot);
                if !func.is_live(user) || !self.flow.cfg.is_reachable(func.block_of(user)) {
                    continue;
                }
                merged_uses += usize::from(is_merged);
                if is_merged && merged_uses > MAX_MERGED_USES {
                    self.record(&mut tracked, pointer.as_inst().expect("a merge is an instruction"), Captures::ALL);
                    break;
                }
                let UseEffect { captures, derives } = self.effects().use_effect(slot, pointer == object);
                self.record(&mut tracked, user, captures);
                tracked.escape.is_returned |= func.op(user) == Op::Ret;
                let merges = !matches!(func.op(user), Op::Gep(_) | Op::Cast(_));
                if derives && (!merges || seen.insert(user)) {
                    pending.push((user.into(), is_merged || merges));
                }
            }
        }
        for after in tracked.exposure.iter_mut().flat_map(|both| both.iter_mut()) {
            after.first.sort_unstable_by_key(|&(block, inst)| (block, func.order_in_block(inst)));
            after.first.dedup_by_key(|entry| entry.0);
        }
        tracked
    }

    #[inline]
    fn record(&self, tracked: &mut Tracked, at: Inst, captures: Captures) {
        if captures.contains(Captures::ADDRESS) {
            tracked.escape.observed_by = Some(at);
        }
        if captures.intersects(Captures::PROVENANCE) {
            tracked.escape.through = Some(at);
            let block = self.func.block_of(at);
            let after =
                &mut tracked.exposure.get_or_insert_default()[usize::from(captures.contains(Captures::PROVENANCE))];
            after.blocks.add_all(self.reach().after(self.flow, block));
            after.first.push((block, at));
        }
    }

    /// The operands of `inst` of which it gives away any part.
    pub(crate) fn given_away_by(&self, inst: Inst) -> SmallVec<[Address; 2]> {
        let func = self.func;
        if matches!(func.op(inst), Op::Load(_) | Op::Phi) {
            return SmallVec::new();
        }
        let is_given = |&(slot, operand): &(Use, &Value)| {
            !operand.is_const()
                && self.ctx.is_pointer(func.type_of(self.ctx, *operand))
                && self.effects().use_effect(slot, false).captures != Captures::NONE
        };
        func.slots(inst).zip(func.operands(inst)).filter(is_given).map(|(_, &operand)| self.address(operand)).collect()
    }
}
