//! What one body does, given the attributes that its callees have so far.

use cranelift_entity::{EntityRef, SecondaryMap};
use memopt_ir::cfg::{Cfg, Flow};
use memopt_ir::{
    AttrKind, CastOp, ConstKind, Context, Function, Inst, MemoryEffects, MemoryKind, ModRef, Op, Value, ValueKind,
};
use memopt_memssa::{Behavior, Effects};
use smallvec::SmallVec;

use super::arguments::{self, ArgumentUse};
use crate::analysis::counted_loop::SimpleLoop;
use crate::utils::tables::filled;

/// Origins settle in as many rounds as pointer phis are nested.
const MAX_ROUNDS: usize = 8;

pub(super) struct Conclusion {
    pub(super) memory: MemoryEffects,
    pub(super) flags: SmallVec<[AttrKind; 5]>,
    pub(super) returns_fresh: bool,
    /// `None` for an argument that is no pointer, or is passed as a copy.
    pub(super) args: Vec<Option<ArgumentUse>>,
}

impl Conclusion {
    /// What a recursive function is hoped to do. It may never return, whatever it does.
    pub(super) fn of_empty_body(ctx: &Context, func: &Function) -> Self {
        Self {
            memory: MemoryEffects::NONE,
            flags: smallvec::smallvec![AttrKind::NoUnwind, AttrKind::NoFree, AttrKind::NoSync],
            returns_fresh: false,
            args: func
                .args()
                .map(|arg| arguments::is_plain_pointer(ctx, func, arg).then(ArgumentUse::unused))
                .collect(),
        }
    }

    fn drop_unless(&mut self, kind: AttrKind, holds: impl FnOnce() -> bool) {
        if let Some(place) = self.flags.iter().position(|&flag| flag == kind).filter(|_| !holds()) {
            self.flags.remove(place);
        }
    }
}

/// What a pointer may be based on. Each kind includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
enum Origin {
    #[default]
    Null,
    /// A stack slot or an argument.
    Own,
    Constant,
    Unknown,
}

struct Origins<'a> {
    effects: Effects<'a>,
    of_inst: SecondaryMap<Inst, Origin>,
}

impl<'a> Origins<'a> {
    fn new(effects: Effects<'a>, cfg: &Cfg, has_cycle: bool) -> Self {
        let Effects { ctx, func, .. } = effects;
        let mut origins = Self { effects, of_inst: filled(func.inst_capacity()) };
        for _ in 0..MAX_ROUNDS {
            let mut has_changed = false;
            for inst in cfg.reverse_postorder().iter().flat_map(|&block| func.insts(block)) {
                if ctx.is_pointer(func.inst_type(inst)) {
                    let origin = origins.compute(inst);
                    has_changed |= std::mem::replace(&mut origins.of_inst[inst], origin) != origin;
                }
            }
            if !has_changed || !has_cycle {
                return origins;
            }
        }
        Self { effects, of_inst: SecondaryMap::with_default(Origin::Unknown) }
    }

    fn compute(&self, inst: Inst) -> Origin {
        let Effects { ctx, func, .. } = self.effects;
        let operands = func.operands(inst);
        match func.op(inst) {
            Op::Alloca { .. } => Origin::Own,
            // An offset from null is an integer in disguise.
            Op::Gep(_) | Op::Cast(CastOp::AddrSpaceCast) if self.of(operands[0]) == Origin::Null => Origin::Unknown,
            Op::Gep(_) | Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast)
                if ctx.is_pointer(func.type_of(ctx, operands[0])) =>
            {
                self.of(operands[0])
            }
            Op::Select => self.of(operands[1]).max(self.of(operands[2])),
            Op::Phi => func.incoming(inst).map(|arm| self.of(arm.0)).max().unwrap_or_default(),
            _ => Origin::Unknown,
        }
    }

    fn of(&self, mut pointer: Value) -> Origin {
        let Effects { ctx, func, .. } = self.effects;
        match pointer.kind() {
            ValueKind::Inst(inst) => return self.of_inst[inst],
            ValueKind::Arg(_) => return Origin::Own,
            _ => {}
        }
        let is_null = ctx.is_zero(pointer) && func.type_of(ctx, pointer) == memopt_ir::Type::PTR;
        if is_null && !self.effects.is_null_valid() {
            return Origin::Null;
        }
        while let Some(ConstKind::Expr(expr)) = ctx.const_kind(pointer)
            && matches!(expr.op, Op::Gep(_))
        {
            pointer = expr.operands[0].into();
        }
        let variable = ctx.as_global(pointer).and_then(|global| ctx.global(global).variable());
        if variable.is_some_and(|variable| variable.is_constant) { Origin::Constant } else { Origin::Unknown }
    }

    /// The part of `effects` through `pointer` that falls on neither an argument nor memory that no caller sees change.
    fn beyond(&self, pointer: Value, effects: ModRef) -> ModRef {
        match self.of(pointer) {
            Origin::Null | Origin::Own => ModRef::NONE,
            Origin::Constant => effects & ModRef::MOD,
            Origin::Unknown => effects,
        }
    }

    /// What `inst` does, through its operands, to memory that is not this function's own.
    fn through_operands(&self, inst: Inst, behavior: Behavior) -> ModRef {
        let Effects { ctx, func, .. } = self.effects;
        let named = behavior.memory.on(MemoryKind::Argument);
        match func.op(inst) {
            _ if named == ModRef::NONE => named,
            Op::Store(_) => self.beyond(func.operand(inst, 1), named),
            Op::Load(_) | Op::AtomicRmw(..) | Op::CmpXchg { .. } => self.beyond(func.operand(inst, 0), named),
            _ => {
                let Some(call) = func.as_call(ctx, inst) else { return named };
                let through = |(position, &arg): (usize, &Value)| match func.type_of(ctx, arg) {
                    ty if ctx.is_pointer(ty) => self.beyond(arg, self.effects.arg_effects(&call, position, named)),
                    ty if ctx.is_pointer(ctx.scalar_type(ty)) => named,
                    _ => ModRef::NONE,
                };
                call.args.iter().enumerate().map(through).fold(ModRef::NONE, |all, one| all | one)
            }
        }
    }
}

/// Whether each cycle is a loop that is counted, or that must progress in a function that cannot.
fn do_all_loops_end(ctx: &Context, func: &Function, only_reads: bool) -> bool {
    const MAX_BLOCKS: usize = 64;
    if func.blocks().nth(MAX_BLOCKS).is_some() {
        return false;
    }
    let flow = Flow::new(func);
    let ends = |it: &SimpleLoop| {
        only_reads && func.has_loop_property(ctx, it.latch, "llvm.loop.mustprogress")
            || it.exit_test(ctx, func).is_some_and(|test| test.is_countable(ctx, func))
    };
    let (cfg, loops) = (&flow.cfg, SimpleLoop::all_with_any_entry(func, &flow, MAX_BLOCKS));
    let edges = cfg.reverse_postorder().iter().flat_map(|&from| cfg.successors(from).iter().map(move |&to| (from, to)));
    let mut back_edges = edges.filter(|&(from, to)| cfg.rank(to) <= cfg.rank(from));
    back_edges.all(|edge| loops.iter().filter(|it| (it.latch, it.header) == edge).any(ends))
}

pub(super) fn read(effects: Effects, is_recursive: bool, fresh_slot: Option<super::fresh_slots::Slot>) -> Conclusion {
    let Effects { ctx, func, .. } = effects;
    let cfg = Cfg::new(func);
    let order = cfg.reverse_postorder();
    let has_cycle =
        order.iter().any(|&block| cfg.successors(block).iter().any(|&next| cfg.rank(next) <= cfg.rank(block)));
    let origins = Origins::new(effects, &cfg, has_cycle);
    let mut conclusion = Conclusion::of_empty_body(ctx, func);
    conclusion.flags.extend((!is_recursive).then_some(AttrKind::NoRecurse));
    conclusion.flags.extend((!is_recursive).then_some(AttrKind::WillReturn));
    let (mut can_initialize, mut forwarded) = (true, ModRef::NONE);
    let mut inst_count = 0;
    let insts = order.iter().flat_map(|&block| func.insts(block)).inspect(|_| inst_count += 1);
    for inst in insts.filter(|&inst| !func.op(inst).is_arithmetic()) {
        let behavior = effects.behavior(inst);
        let beyond = origins.through_operands(inst, behavior);
        let hidden = if behavior.is_ordered { ModRef::BOTH } else { ModRef::NONE };
        conclusion.memory |= behavior.memory.without(MemoryEffects::only(MemoryKind::Argument, ModRef::BOTH));
        conclusion.memory |= MemoryEffects::only(MemoryKind::Other, beyond)
            .with(MemoryKind::Errno, beyond)
            .with(MemoryKind::Inaccessible, hidden);
        conclusion.drop_unless(AttrKind::NoUnwind, || !effects.may_raise(inst, behavior));
        conclusion.drop_unless(AttrKind::WillReturn, || !behavior.may_not_return);
        conclusion.drop_unless(AttrKind::NoSync, || !behavior.is_ordered);
        let Some(call) = func.as_call(ctx, inst) else { continue };
        let is_leaf = || effects.is_leaf_library_call(&call);
        let is_declared = call.target.is_some_and(|callee| ctx.global(callee).is_declaration());
        conclusion.drop_unless(AttrKind::NoFree, || effects.is_nofree(&call));
        conclusion.drop_unless(AttrKind::NoSync, || {
            let is_inert = behavior.memory == MemoryEffects::NONE && !call.has(AttrKind::Convergent);
            // `malloc` and `free` lock the heap.
            let is_lockless = || is_leaf() && behavior.memory.on(MemoryKind::Inaccessible) == ModRef::NONE;
            call.has(AttrKind::NoSync) || is_inert || func.as_mem_intrinsic(ctx, inst).is_some() || is_lockless()
        });
        conclusion.drop_unless(AttrKind::NoRecurse, || {
            call.target.is_some() && call.has(AttrKind::NoRecurse)
                || is_declared && call.has(AttrKind::NoCallback)
                || is_leaf()
        });
        can_initialize &= !call.returns_twice();
        // Such a call passes on the variable arguments without naming them.
        if call.sig.tail == Some(memopt_ir::TailKind::MustTail) {
            forwarded |= behavior.memory.on(MemoryKind::Argument);
        }
    }

    // A copy of an argument that has been given away comes back, if at all, as a pointer of unknown origin.
    let unknown = conclusion.memory.on(MemoryKind::Other);
    let mut walker = arguments::Walker::new(effects, &cfg, unknown, can_initialize, inst_count);
    for (arg, found) in func.args().zip(&mut conclusion.args) {
        let ty = func.type_of(ctx, arg.into());
        let is_consumed =
            [AttrKind::InAlloca, AttrKind::Preallocated].iter().any(|&kind| func.arg_attrs(ctx, arg).has(kind));
        let on_argument = match found {
            Some(found) => {
                *found = walker.walk(arg, fresh_slot.filter(|slot| slot.0 == arg.index()).map_or(0, |slot| slot.1));
                found.allow_reuse(func.arg_attrs(ctx, arg));
                found.effects
            }
            None if is_consumed => ModRef::BOTH,
            None if ctx.is_pointer(ty) => walker.walk(arg, 0).effects,
            None if ctx.is_pointer(ctx.scalar_type(ty)) => unknown,
            None => ModRef::NONE,
        };
        conclusion.memory |= MemoryEffects::only(MemoryKind::Argument, on_argument);
    }
    // The variable arguments are arguments too. They come out of their list as pointers of unknown origin.
    let ty = ctx.function_type(ctx.global(func.global()).value_type);
    if ty.is_some_and(|ty| ty.variadic) {
        conclusion.memory |= MemoryEffects::only(MemoryKind::Argument, unknown | forwarded);
    }
    let only_reads = !conclusion.memory.intersects(MemoryEffects::WRITE);
    // `mustprogress` ends the function's own loops. A callee without it may still run for ever.
    conclusion.drop_unless(AttrKind::WillReturn, || {
        !has_cycle
            || only_reads && func.attrs(ctx).has(AttrKind::MustProgress)
            || do_all_loops_end(ctx, func, only_reads)
    });
    let returns_pointer = ty.is_some_and(|ty| ctx.is_pointer(ty.result));
    conclusion.returns_fresh = returns_pointer
        && !is_recursive
        && effects.returns_fresh(|call| call.result_has(AttrKind::NoAlias) || effects.allocation(call.inst).is_some());
    conclusion
}
