//! What an instruction may do: read, write, unwind, not return, return twice, synchronize.
//!
//! This is the only place that reads attributes to answer that. A call of which nothing is known does everything.

mod allocation;
mod builtins;
pub(crate) mod call_graph;
pub(crate) mod library;
pub(crate) mod library_attributes;
pub(crate) mod speculation;
mod uses;

use memopt_ir::{
    Access, AttrKind, Call, CaptureInfo, Captures, Context, Function, Inst, Intrinsic, MemoryEffects, MemoryKind,
    ModRef, Op, Ordering, TailKind, Value,
};

pub use self::allocation::{Allocation, InitialBytes};
pub use self::uses::UseEffect;
use crate::ModuleFacts;

/// What one instruction may do.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct Behavior {
    /// Its effects on memory. What a load or store touches counts as argument memory.
    pub memory: MemoryEffects,
    /// Whether it may unwind out of the function, along no edge of the graph.
    pub may_unwind: bool,
    /// Whether it may run for ever, or end the program.
    pub may_not_return: bool,
    /// Whether it must keep its place among others of its kind: it is volatile, or atomic and ordered.
    pub is_ordered: bool,
    /// Whether it may order this thread's accesses with those of another, as a fence or a lock does.
    pub may_synchronize: bool,
    /// Whether it may return as new an address that the program has used before, by code of this module.
    pub may_recycle: bool,
}

impl Behavior {
    /// What an instruction of which nothing is known may do.
    const ANYTHING: Self = Self {
        memory: MemoryEffects::ANY,
        may_unwind: true,
        may_not_return: true,
        is_ordered: true,
        may_synchronize: true,
        may_recycle: false,
    };

    /// Whether the next instruction, or a successor block, is certain to run after it.
    #[inline]
    pub fn always_continues(self) -> bool {
        !self.may_unwind && !self.may_not_return
    }

    /// Whether it matters that the instruction runs, even if its result is unused.
    #[inline]
    pub fn has_side_effects(self) -> bool {
        self.memory.intersects(MemoryEffects::WRITE) || self.is_ordered || !self.always_continues()
    }

    fn on_arguments(effects: ModRef) -> Self {
        Self { memory: MemoryEffects::only(MemoryKind::Argument, effects), ..Self::default() }
    }

    #[inline(always)]
    fn of_access(access: Access, effects: ModRef) -> Self {
        let memory = if access.ordering > Ordering::Monotonic {
            // Another thread may touch anything that it can reach, on the far side of the synchronization.
            MemoryEffects::ANY
        } else if access.volatile {
            MemoryEffects::only(MemoryKind::Argument, ModRef::BOTH).with(MemoryKind::Inaccessible, ModRef::BOTH)
        } else {
            MemoryEffects::only(MemoryKind::Argument, if access.is_unordered() { effects } else { ModRef::BOTH })
        };
        let may_not_return = access.volatile && effects.may_write();
        let may_synchronize = access.ordering > Ordering::Monotonic;
        Self { memory, may_not_return, is_ordered: !access.is_unordered(), may_synchronize, ..Self::default() }
    }
}

/// The effects model, for the instructions of one function.
#[derive(Clone, Copy)]
pub struct Effects<'a> {
    /// The module's tables.
    pub ctx: &'a Context,
    /// The function.
    pub func: &'a Function,
    /// What is known of the module.
    pub facts: &'a ModuleFacts,
}

impl<'a> Effects<'a> {
    /// What `inst` may do.
    #[inline(always)]
    pub fn behavior(&self, inst: Inst) -> Behavior {
        match self.func.op(inst) {
            Op::Load(access) => Behavior::of_access(access, ModRef::REF),
            Op::Store(access) => Behavior::of_access(access, ModRef::MOD),
            Op::Phi | Op::Br | Op::CondBr => Behavior::default(),
            op if op.is_arithmetic() => Behavior::default(),
            _ => self.rarer_behavior(inst),
        }
    }

    fn rarer_behavior(&self, inst: Inst) -> Behavior {
        let touches_anything = Behavior { memory: MemoryEffects::ANY, ..Behavior::default() };
        match self.func.op(inst) {
            Op::AtomicRmw(_, access) => Behavior::of_access(access, ModRef::BOTH),
            Op::CmpXchg { access, failure, .. } => {
                Behavior::of_access(Access { ordering: access.ordering.max(failure), ..access }, ModRef::BOTH)
            }
            Op::Fence(..) => Behavior { is_ordered: true, may_synchronize: true, ..touches_anything },
            Op::VaArg => touches_anything,
            // The personality routine runs the program's filters, and copies and destroys its exception objects.
            Op::CatchPad | Op::CatchRet => Behavior { may_synchronize: true, ..touches_anything },
            Op::CleanupPad if self.func.operands(inst).len() > 1 => touches_anything,
            Op::CatchSwitch { unwinds_to_caller } => Behavior { may_unwind: unwinds_to_caller, ..Behavior::default() },
            Op::Call(_) if self.func.is_lifetime_marker(self.ctx, inst) => Behavior::on_arguments(ModRef::MOD),
            Op::Call(_) | Op::Invoke(_) | Op::CallBr(_) => self.call_behavior(&self.call(inst)),
            Op::Alloca { .. } | Op::LandingPad { .. } | Op::CleanupPad | Op::Switch | Op::IndirectBr => {
                Behavior::default()
            }
            Op::Ret | Op::Resume | Op::CleanupRet | Op::Unreachable => Behavior::default(),
            _ => Behavior::ANYTHING,
        }
    }

    pub(crate) fn call(&self, inst: Inst) -> Call<'a> {
        self.func.as_call(self.ctx, inst).expect("the instruction is a call")
    }

    fn call_behavior(&self, call: &Call) -> Behavior {
        match call.intrinsic {
            // These claim effects only so that they are kept; see `is_removable`.
            Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl | Intrinsic::PseudoProbe) => {
                return Behavior::default();
            }
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => return Behavior::on_arguments(ModRef::MOD),
            Some(_) if let Some(transfer) = self.func.as_mem_intrinsic(self.ctx, call.inst) => {
                let access = Access { volatile: transfer.volatile, ..Access::plain(memopt_ir::Align::ONE) };
                let is_memset = matches!(transfer.source, memopt_ir::MemSource::Byte(_));
                return Behavior::of_access(access, if is_memset { ModRef::MOD } else { ModRef::BOTH });
            }
            _ => {}
        }

        let [at_call, declared] = call.function_attrs();
        let has = |kind| at_call.has(kind) || declared.has(kind);
        let known = self.library_function(call).and_then(|function| function.effects);
        let mut memory =
            at_call.memory() & (declared.memory() & known.unwrap_or(MemoryEffects::ANY) | self.bundle_effects(call));
        // The caller copies a `byval` argument, whatever the callee does.
        if !memory.on(MemoryKind::Argument).may_read() && call.find_arg(AttrKind::ByVal).is_some() {
            memory |= MemoryEffects::only(MemoryKind::Argument, ModRef::REF);
        }
        let mut is_ordered = false;
        if let Some(memopt_ir::ConstKind::InlineAsm(asm)) = self.ctx.const_kind(call.callee) {
            is_ordered = asm.side_effect;
        }
        if call.returns_twice() {
            memory = MemoryEffects::ANY;
        }
        // `mustprogress` proves nothing here: the callee may call an endless function that lacks it.
        let returns = has(AttrKind::WillReturn) || known.is_some();
        let is_defined = self.has_body_here(call);
        // LLVM infers `memory(argmem: readwrite)` for a function that locks or unlocks its argument, although other
        // threads may then touch anything.
        if is_defined && memory.on(MemoryKind::Argument) == ModRef::BOTH && !has(AttrKind::NoSync) {
            memory |= MemoryEffects::only(MemoryKind::Other, ModRef::BOTH);
        }
        let writes_elsewhere = memory.on(MemoryKind::Other).may_write();
        Behavior {
            memory,
            may_synchronize: writes_elsewhere && !has(AttrKind::NoSync),
            may_recycle: writes_elsewhere
                && is_defined
                && (call.result_has(AttrKind::NoAlias) || has(AttrKind::AllocKind)),
            may_unwind: !(has(AttrKind::NoUnwind) || known.is_some() || self.always_lands(call.inst)),
            may_not_return: !returns || has(AttrKind::NoReturn),
            is_ordered,
        }
    }

    /// Whether the callee is defined in this module, and the linker cannot put another in its place.
    fn has_body_here(&self, call: &Call) -> bool {
        call.target
            .map(|callee| self.ctx.global(callee))
            .is_some_and(|data| !data.is_declaration() && !data.is_interposable())
    }

    /// Whether `call` is an `invoke` whose pad every exception enters. One that matches no clause of a `landingpad`
    /// goes on to the caller, unless the pad is a cleanup.
    fn always_lands(&self, call: Inst) -> bool {
        self.pad_of(call)
            .is_some_and(|pad| self.func.op(pad) != Op::LandingPad { cleanup: false } || self.catches_all(pad))
    }

    fn pad_of(&self, call: Inst) -> Option<Inst> {
        let Op::Invoke(_) = self.func.op(call) else { return None };
        Some(self.func.first_non_phi(self.func.operands(call).last()?.as_block()?))
    }

    fn catches_all(&self, pad: Inst) -> bool {
        let (ctx, func) = (self.ctx, self.func);
        let takes_all = |&clause: &Value| match func.type_of(ctx, clause) {
            ty if ctx.is_pointer(ty) => ctx.is_zero(clause),
            filter => ctx.member_count(filter) == Some(0),
        };
        matches!(func.op(pad), Op::LandingPad { .. }) && func.operands(pad).iter().any(takes_all)
    }

    /// Whether `inst` may raise an exception whose handler is in a caller. The search for that handler comes before any
    /// cleanup runs, so a cleanup that never resumes does not stop it.
    pub fn may_raise(&self, inst: Inst, behavior: Behavior) -> bool {
        match self.func.op(inst) {
            Op::Resume => true,
            Op::CleanupRet => self.func.operands(inst).len() == 1,
            Op::Invoke(_) => {
                !self.never_unwinds(&self.call(inst)) && !self.pad_of(inst).is_some_and(|pad| self.catches_all(pad))
            }
            _ => behavior.may_unwind,
        }
    }

    /// Whether no exception comes out of the callee.
    #[doc(hidden)]
    pub fn never_unwinds(&self, call: &Call) -> bool {
        call.has(AttrKind::NoUnwind) || self.is_leaf_library_call(call)
    }

    fn bundle_effects(&self, call: &Call) -> MemoryEffects {
        call.sig.bundles.iter().fold(MemoryEffects::NONE, |effects, &(tag, _)| match self.ctx.symbol(tag) {
            b"ptrauth" | b"kcfi" | b"convergencectrl" => effects,
            b"deopt" | b"funclet" => effects | MemoryEffects::READ,
            _ => MemoryEffects::ANY,
        })
    }

    /// What a call may do through one pointer argument, given what it may do to argument memory as a whole.
    pub fn arg_effects(&self, call: &Call, position: usize, overall: ModRef) -> ModRef {
        let sets = call.arg_attrs(position);
        let has = |kind| sets.iter().any(|set| set.has(kind));
        if has(AttrKind::ByVal) {
            return ModRef::REF;
        }
        let mut effects =
            overall & self.library_function(call).map_or(ModRef::BOTH, |known| known.arg_effects(position));
        for (kind, left) in
            [(AttrKind::ReadNone, ModRef::NONE), (AttrKind::ReadOnly, ModRef::REF), (AttrKind::WriteOnly, ModRef::MOD)]
        {
            if has(kind) {
                effects &= left;
            }
        }
        effects
    }

    /// Whether a call may free the object of one pointer argument, through that argument.
    pub fn may_free(&self, call: &Call, position: usize) -> bool {
        let on_arguments = self.call_behavior(call).memory.on(MemoryKind::Argument);
        call.arg_has(position, AttrKind::AllocatedPointer)
            || !call.arg_has(position, AttrKind::NoFree)
                && !self.is_nofree(call)
                && self.arg_effects(call, position, on_arguments).may_write()
    }

    /// Whether a call is known to free nothing.
    pub fn is_nofree(&self, call: &Call) -> bool {
        let uses_no_heap = |known: MemoryEffects| known.on(MemoryKind::Inaccessible) == ModRef::NONE;
        call.has(AttrKind::NoFree)
            || self.library_function(call).is_some_and(|known| {
                known.effects.is_some_and(uses_no_heap)
                    || known.effects.is_some() && self.allocation(call.inst).is_some()
            })
            || !self.call_behavior(call).memory.intersects(MemoryEffects::WRITE)
    }

    /// Whether a call is of a library function that runs none of the program's code.
    pub fn is_leaf_library_call(&self, call: &Call) -> bool {
        self.library_function(call).is_some_and(|known| known.effects.is_some())
    }

    /// What a call may capture of one pointer argument.
    pub fn arg_captures(&self, call: &Call, position: usize) -> CaptureInfo {
        if call.arg_has(position, AttrKind::ByVal) {
            return CaptureInfo::NONE;
        }
        let mut info = call.arg_captures(position);
        if let Some(known) = self.library_function(call) {
            info = info & known.arg_captures(position);
        }
        if call.arg_has(position, AttrKind::Returned) {
            info.by_return = Captures::ALL;
        }
        info
    }

    /// Whether erasing `inst` changes nothing if its result is unused.
    #[inline]
    pub fn is_removable(&self, inst: Inst) -> bool {
        match self.func.op(inst) {
            Op::Call(_) => self.is_removable_call(&self.call(inst)),
            Op::Load(access) => access.is_unordered(),
            op => op.is_arithmetic() || matches!(op, Op::Phi | Op::Alloca { .. }),
        }
    }

    fn is_removable_call(&self, call: &Call) -> bool {
        match call.intrinsic {
            Some(Intrinsic::Assume) => call.sig.bundles.is_empty() && call.args[0] == memopt_ir::Const::TRUE.into(),
            Some(Intrinsic::NoAliasScopeDecl | Intrinsic::PseudoProbe) => false,
            Some(Intrinsic::StackSave | Intrinsic::LaunderInvariantGroup) => true,
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => self.ctx.is_undef_or_poison(call.args[0]),
            _ if call.sig.tail == Some(TailKind::MustTail) => false,
            _ => {
                !self.call_behavior(call).has_side_effects()
                    || self.allocation(call.inst).is_some() && !self.is_heap_watched()
            }
        }
    }

    /// Whether `inst` is unused and can be erased.
    #[inline]
    pub fn is_dead(&self, inst: Inst) -> bool {
        !self.func.is_used(inst) && self.is_removable(inst)
    }

    /// Whether two runs of a call with equal operands and equal memory give one result, so that one run may stand for
    /// the other wherever it is placed.
    pub fn is_repeatable_call(&self, inst: Inst) -> bool {
        let Op::Call(_) = self.func.op(inst) else { return false };
        let call = self.call(inst);
        let behavior = self.call_behavior(&call);
        // A convergent call depends on which threads reach it. A coroutine may resume on another thread, where even
        // a call that reads no memory, such as `llvm.threadlocal.address`, gives another result.
        let is_pinned =
            [AttrKind::Convergent, AttrKind::StrictFP, AttrKind::NoMerge].iter().any(|&kind| call.has(kind))
                || call.sig.tail == Some(TailKind::MustTail)
                || !call.sig.bundles.is_empty()
                || call.result_has(AttrKind::NoAlias)
                || self.is_unsplit_coroutine();
        let has_result = !matches!(self.func.inst_type(inst), memopt_ir::Type::VOID | memopt_ir::Type::TOKEN);
        has_result && !is_pinned && !behavior.is_ordered && !behavior.memory.intersects(MemoryEffects::WRITE)
    }

    /// Whether null may be the address of an object. A caller without `null_pointer_is_valid` can hand null to a callee
    /// with it, through any number of others, so one such function speaks for its whole module.
    pub fn is_null_valid(&self) -> bool {
        self.facts.is_null_valid || self.func.attrs(self.ctx).has(AttrKind::NullPointerIsValid)
    }

    /// Whether `inst` is a call that has to reuse its caller's frame, so that it must keep its `tail` marker and cannot
    /// be given a stack slot. Some conventions promise this only under `llc -tailcallopt`, which we cannot see.
    pub fn is_guaranteed_tail_call(&self, inst: Inst) -> bool {
        const FAST: u32 = 8;
        const GHC: u32 = 10;
        const HIPE: u32 = 11;
        const TAIL: u32 = 18;
        const SWIFT_TAIL: u32 = 20;
        let Op::Call(sig) = self.func.op(inst) else { return false };
        let sig = self.ctx.call_sig(sig);
        let may_be_last =
            || self.func.next_inst(inst).is_some_and(|next| matches!(self.func.op(next), Op::Ret | Op::Br));
        match (sig.tail, sig.calling_convention) {
            (Some(TailKind::MustTail), _) | (Some(TailKind::Tail), TAIL | SWIFT_TAIL) => true,
            (Some(TailKind::Tail), FAST | GHC | HIPE) => may_be_last(),
            _ => false,
        }
    }

    /// Whether the function asks for small code, or for code that is easy to debug, before fast code.
    pub fn avoids_growth(&self) -> bool {
        let attrs = self.func.attrs(self.ctx);
        [AttrKind::OptimizeForSize, AttrKind::MinSize, AttrKind::OptimizeForDebugging]
            .iter()
            .any(|&kind| attrs.has(kind))
    }

    /// Whether a call may leave by `longjmp`, as it can only in a module that names something like it.
    pub fn may_long_jump(&self) -> bool {
        self.facts.has_long_jumps
    }

    /// Whether the function may suspend, after which its frame can be gone or on another thread.
    pub fn is_unsplit_coroutine(&self) -> bool {
        self.func.attrs(self.ctx).has(AttrKind::PresplitCoroutine)
    }
}
