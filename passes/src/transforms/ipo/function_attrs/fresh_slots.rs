//! Return slots that hold nothing when they are passed, at every call.
//!
//! `sret` does not say so, and a callee must otherwise keep the bytes that it does not set. If all its callers are
//! here and each has just started the slot's lifetime, it may leave anything in them, which `initializes` can state.

use cranelift_entity::SecondaryMap;
use memopt_ir::{AttrKind, Const, ConstKind, Context, Function, Global, GlobalKind, Inst, Intrinsic, Module, Value};
use memopt_memssa::map_in_parallel;
use rustc_hash::FxHashSet;

/// How many instructions may stand between the start of the lifetime and the call.
const MAX_DISTANCE: usize = 8;

/// A return slot: its position among the parameters, and its bytes.
pub(super) type Slot = (usize, u64);

pub(super) fn find(module: &Module) -> SecondaryMap<Global, Option<Slot>> {
    let ctx = &module.ctx;
    let mut slots = SecondaryMap::<Global, Option<Slot>>::new();
    for func in module.functions.iter().filter(|func| ctx.global(func.global()).linkage.is_local()) {
        let slot = |(position, arg)| {
            // Without these, another pointer may fill the bytes that `initializes` would declare undefined.
            let attrs = func.arg_attrs(ctx, arg);
            let is_exclusive = attrs.has(AttrKind::NoAlias) && attrs.has(AttrKind::Writable);
            Some((position, ctx.alloc_bytes(attrs.ty(AttrKind::StructRet).filter(|_| is_exclusive)?)?))
        };
        slots[func.global()] = func.args().enumerate().take(2).find_map(slot);
    }
    if slots.values().all(Option::is_none) {
        return slots;
    }

    let mut mentioned: Vec<Const> = Vec::new();
    for global in ctx.globals() {
        match &ctx.global(global).kind {
            GlobalKind::Variable(variable) => mentioned.extend(variable.initializer),
            GlobalKind::Function(decl) => {
                mentioned.extend([decl.personality, decl.prefix, decl.prologue].into_iter().flatten())
            }
            &(GlobalKind::Alias(target) | GlobalKind::IFunc(target)) => mentioned.push(target),
        }
    }
    let read = |func: &Function| {
        let (mut stale, mut named) = (Vec::new(), Vec::new());
        for inst in func.all_insts() {
            let call = func.as_call(ctx, inst).and_then(|call| Some((call.target?, call.args)));
            if let Some((callee, args)) = call
                && slots[callee].is_some_and(|(position, _)| !has_just_started(ctx, func, args[position], inst))
            {
                stale.push(callee);
            }
            let constants =
                func.operands(inst)[usize::from(call.is_some())..].iter().filter_map(|operand| operand.as_const());
            named.extend(constants.filter(|&constant| !matches!(ctx.constant(constant).kind, ConstKind::Int(_))));
        }
        (stale, named)
    };
    for (stale, named) in map_in_parallel(&module.functions, read) {
        stale.into_iter().for_each(|callee| slots[callee] = None);
        mentioned.extend(named);
    }
    let mut seen = FxHashSet::default();
    while let Some(constant) = mentioned.pop() {
        match &ctx.constant(constant).kind {
            &(ConstKind::Global(taken) | ConstKind::DsoLocalEquivalent(taken) | ConstKind::NoCfi(taken)) => {
                slots[taken] = None
            }
            kind if !kind.operands().is_empty() && seen.insert(constant) => mentioned.extend(kind.operands()),
            _ => {}
        }
    }
    slots
}

fn has_just_started(ctx: &Context, func: &Function, slot: Value, call: Inst) -> bool {
    let is_start = |inst| func.intrinsic(ctx, inst) == Some(Intrinsic::LifetimeStart);
    let mut before =
        std::iter::successors(func.previous_inst(call), |&inst| func.previous_inst(inst)).take(MAX_DISTANCE);
    let is_harmless = |inst| {
        func.op(inst).is_arithmetic()
            || func.as_load(inst).is_some()
            || func.intrinsic(ctx, inst) == Some(Intrinsic::NoAliasScopeDecl)
            || is_start(inst) && func.operand(inst, 1) != slot
    };
    before.find(|&inst| !is_harmless(inst)).is_some_and(is_start)
}
