//! Whether an instruction may read or write a location. Each analysis can only take possibilities away.

use memopt_ir::{AttrKind, Call, Inst, Intrinsic, MdKind, MemoryKind, ModRef, Op, TailKind, ValueKind};

use super::{Alias, tbaa};
use crate::{BaseKind, ByteSet, Location, Size, View};

impl View<'_> {
    /// What the access `inst` may do to `location`.
    #[inline]
    pub fn mod_ref(&self, inst: Inst, location: &Location) -> ModRef {
        let overlaps = |own: Option<Location>| own.is_some_and(|own| self.alias(&own, location) != Alias::No);
        let only_if = |holds: bool, effects| if holds { effects } else { ModRef::NONE };
        match self.func.op(inst) {
            Op::Load(access) if access.is_unordered() => only_if(overlaps(self.location(inst)), ModRef::REF),
            Op::Store(access) if access.is_unordered() => only_if(overlaps(self.location(inst)), ModRef::MOD),
            Op::Call(_) | Op::Invoke(_) | Op::CallBr(_) => self.call_mod_ref(inst, location, None),
            _ => {
                let mut named = ModRef::NONE;
                let elsewhere =
                    self.for_each_location(inst, |own, effects| named |= only_if(overlaps(Some(own)), effects));
                named | self.reachable_part(elsewhere, inst, location)
            }
        }
    }

    /// What a call may do to `location`, other than through the argument at position `except`.
    pub fn call_mod_ref(&self, inst: Inst, location: &Location, except: Option<usize>) -> ModRef {
        if location.address.base != inst.into() || location.address.kind != BaseKind::Fresh {
            return self.call_effects_on(inst, location, except);
        }
        // An allocation gives its memory its first contents, and may read the object that it made an iteration ago.
        if location.is_current() { ModRef::MOD } else { ModRef::MOD | self.call_effects_on(inst, location, except) }
    }

    #[inline]
    fn call_effects_on(&self, inst: Inst, location: &Location, except: Option<usize>) -> ModRef {
        let (ctx, func) = (self.ctx, self.func);
        let memory = self.ssa().behavior(inst).memory;
        match func.intrinsic(ctx, inst) {
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => {
                let slot = Location::new(self.address(func.operand(inst, 1)), Size::Anywhere);
                return if self.alias(&slot, location) == Alias::No { ModRef::NONE } else { ModRef::MOD };
            }
            // It frees slots that it does not name.
            Some(Intrinsic::StackRestore) if !self.is_entry_slot(location) => return ModRef::BOTH,
            Some(_) if let Some(transfer) = func.as_mem_intrinsic(ctx, inst).filter(|transfer| !transfer.volatile) => {
                let overlaps = |own: Location| self.alias(&own, location) != Alias::No;
                let writes = if overlaps(self.dest_location(transfer)) { ModRef::MOD } else { ModRef::NONE };
                return if self.source_location(transfer).is_some_and(overlaps) {
                    writes | ModRef::REF
                } else {
                    writes
                };
            }
            _ => {}
        }

        let mut elsewhere = memory.on(MemoryKind::Other);
        if !elsewhere.contains(memory.on(MemoryKind::Errno)) && self.may_be_errno(location) {
            elsewhere |= memory.on(MemoryKind::Errno);
        }
        let mut effects = self.reachable_part(elsewhere, inst, location);
        for sets in self.facts.snapshots().filter(|_| elsewhere != ModRef::NONE) {
            if effects != ModRef::NONE {
                effects &= sets.call_effects(self, &self.effects().call(inst), location);
            }
        }
        let on_arguments = memory.on(MemoryKind::Argument);
        if !effects.contains(on_arguments) {
            effects |= self.through_arguments(&self.effects().call(inst), on_arguments, location, except);
        }
        if effects != ModRef::NONE {
            self.count_hard_query();
            if self.do_tags_exclude(func.attachments(inst), location.tags, location.has_stale_scopes)
                || self.memory.uses_basic_aa && self.is_hidden_from_tail_call(inst, location)
            {
                return ModRef::NONE;
            }
        }
        effects
    }

    fn through_arguments(
        &self,
        call: &Call,
        on_arguments: ModRef,
        location: &Location,
        except: Option<usize>,
    ) -> ModRef {
        let mut effects = ModRef::NONE;
        for (position, &arg) in call.args.iter().enumerate().filter(|&(position, _)| Some(position) != except) {
            let ty = self.func.type_of(self.ctx, arg);
            if self.ctx.is_pointer(ty) {
                let anywhere = Location::new(self.address(arg), Size::Anywhere);
                if self.alias(&anywhere, location) != Alias::No {
                    let own = self.arg_location(call, position).without_promises();
                    if own.size == Size::Anywhere || self.alias(&own, location) != Alias::No {
                        let possible = self.effects().arg_effects(call, position, on_arguments);
                        effects |= self.summarized_part(call, position, possible, location);
                    }
                }
            } else if self.ctx.is_pointer(self.ctx.scalar_type(ty)) {
                effects |= self.reachable_part(on_arguments, call.inst, location);
            }
        }
        effects
    }

    /// The part of `effects` that the callee's summary allows on `location`, through the argument at `position`.
    fn summarized_part(&self, call: &Call, position: usize, effects: ModRef, location: &Location) -> ModRef {
        let Some(summary) = call.target.and_then(|callee| self.facts.argument_summary(callee, position)) else {
            return effects;
        };
        let address = self.address(call.args[position]);
        let touches = |range: std::ops::Range<i64>| {
            let bytes = Location::new(address.plus(range.start), Size::Exact(range.end.abs_diff(range.start)));
            self.alias(&Location { is_upper_bound: true, ..bytes }, location) != Alias::No
        };
        let part = |bytes: &Option<ByteSet>, effect| {
            let applies = effects.contains(effect) && bytes.as_ref().is_none_or(|bytes| bytes.ranges().any(touches));
            if applies { effect } else { ModRef::NONE }
        };
        if call.sig.bundles.is_empty() {
            part(&summary.reads, ModRef::REF) | part(&summary.writes, ModRef::MOD)
        } else {
            effects
        }
    }

    /// The part of `effects` that can fall on `location`, for an instruction that was given no pointer to it.
    #[inline]
    fn reachable_part(&self, effects: ModRef, inst: Inst, location: &Location) -> ModRef {
        if effects == ModRef::NONE || !self.memory.uses_basic_aa {
            return effects;
        }
        // What an instruction captures is within reach once it has run: after `store atomic ptr %p, ptr @shared release`
        // another thread has `%p`. Only for the arguments of a call do attributes already say what may then happen.
        let counts_own_capture =
            || self.func.op(inst).call_sig().is_none_or(|sig| !self.ctx.call_sig(sig).bundles.is_empty());
        let exposure = |place: &Location| match place.address.kind {
            kind if kind.is_local() => self.exposure(place.address.base, inst, counts_own_capture()),
            _ => ModRef::BOTH,
        };
        if location.address.kind == BaseKind::Merge
            && self.all_origins(location, |origin| exposure(origin) == ModRef::NONE)
        {
            return ModRef::NONE;
        }
        effects & exposure(location)
    }

    fn is_entry_slot(&self, location: &Location) -> bool {
        let slot = location.address.base.as_inst().filter(|_| location.address.kind == BaseKind::Stack);
        slot.is_some_and(|slot| self.is_in_frame(slot))
    }

    /// Whether an `alloca` is a fixed part of the frame, which no `llvm.stackrestore` frees.
    pub fn is_in_frame(&self, slot: Inst) -> bool {
        let func = self.func;
        let follows_stack_save =
            || self.ssa().first_stack_save().is_some_and(|save| !func.is_live(save) || func.comes_before(save, slot));
        func.block_of(slot) == func.entry() && func.operand(slot, 0).is_const() && !follows_stack_save()
    }

    /// `tail` promises that the callee touches no slot of its caller, except to copy a `byval` argument.
    fn is_hidden_from_tail_call(&self, inst: Inst, location: &Location) -> bool {
        location.address.kind == BaseKind::Stack && {
            let call = self.effects().call(inst);
            matches!(call.sig.tail, Some(TailKind::Tail | TailKind::MustTail))
                && [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated]
                    .iter()
                    .all(|&kind| call.find_arg(kind).is_none())
        }
    }

    /// `errno` is an `int` of its own, so a wider access is to something else.
    fn may_be_errno(&self, location: &Location) -> bool {
        let is_allocated_here = matches!(location.address.kind, BaseKind::Stack | BaseKind::Fresh);
        !self.memory.uses_basic_aa || !is_allocated_here && location.size.bytes().is_none_or(|bytes| bytes <= 4)
    }

    /// Whether nothing writes `location` while the function runs.
    pub fn is_constant(&self, location: &Location) -> bool {
        let (ctx, func) = (self.ctx, self.func);
        let is_constant_object = |place: &Location| match (place.address.kind, place.address.base.kind()) {
            (BaseKind::Global, _) => ctx
                .as_global(place.address.base)
                .and_then(|global| ctx.global(global).variable())
                .is_some_and(|data| data.is_constant),
            (BaseKind::ExclusiveArgument, ValueKind::Arg(arg)) => {
                let attrs = func.arg_attrs(ctx, arg);
                attrs.has(AttrKind::NoAlias) && attrs.has(AttrKind::ReadOnly)
            }
            _ => false,
        };
        let by_base = match location.address.kind {
            BaseKind::Merge => self.all_origins(location, is_constant_object),
            _ => is_constant_object(location),
        };
        by_base && self.memory.uses_basic_aa
            || ctx.attachments(location.tags).iter().any(|&(kind, node)| {
                kind == MdKind::INVARIANT_LOAD
                    || kind == MdKind::TBAA && tbaa::is_constant(ctx, node) && self.trusts_types()
            })
    }

    /// What the access `inst` may do to memory that the access `other` touches, where one of the two writes it.
    /// `is_other_iteration` says that a cycle may lie between them.
    pub fn conflict(&self, inst: Inst, other: Inst, is_other_iteration: bool) -> ModRef {
        let (ours, theirs) = (self.ssa().behavior(inst).memory, self.ssa().behavior(other).memory);
        // Two reads do not conflict.
        let clash = |ours: ModRef, theirs: ModRef| match theirs {
            ModRef::NONE => ModRef::NONE,
            ModRef::REF => ours & ModRef::MOD,
            _ => ours,
        };
        let stale = |location| Location {
            has_stale_values: is_other_iteration,
            has_stale_scopes: is_other_iteration,
            ..location
        };
        self.count_hard_query();
        // The tags of an atomic access describe its own bytes, and not those that other threads write before it.
        let is_ordered = |access| self.ssa().behavior(access).is_ordered;
        if self.do_tags_exclude(self.func.attachments(inst), self.func.attachments(other), is_other_iteration)
            && !is_ordered(inst)
            && !is_ordered(other)
        {
            return ModRef::NONE;
        }
        let hidden = [MemoryKind::Inaccessible, MemoryKind::Target0, MemoryKind::Target1];
        let mut effects =
            hidden.iter().fold(ModRef::NONE, |effects, &kind| effects | clash(ours.on(kind), theirs.on(kind)));
        let their_rest = self.for_each_location(other, |location, theirs| {
            effects |= clash(self.mod_ref(inst, &stale(location)), theirs)
        });
        if their_rest != ModRef::NONE {
            let our_rest = self.for_each_location(inst, |location, ours| {
                effects |= clash(ours, self.mod_ref(other, &stale(location)))
            });
            effects |= clash(our_rest, their_rest);
        }
        effects
    }
}
