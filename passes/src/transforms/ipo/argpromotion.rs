//! `argpromotion`: a local function that only loads a few values through a pointer is passed those values.
//!
//! ```llvm
//! ; before                                  ; after
//! define internal i32 @f(ptr %p) {          define internal i32 @f(i32 %v) {
//!   %v = load i32, ptr %p                     ...
//! call i32 @f(ptr %slot)                    %v = load i32, ptr %slot
//!                                           call i32 @f(i32 %v)
//! ```
//!
//! The caller's slot then no longer escapes, and SROA can split it. A load moves up to the call, so MemorySSA must find
//! no write before it in the callee, and it must be unable to fault, or else certain to have run.

use memopt_ir::cfg::Flow;
use memopt_ir::debug_info::settle_records;
use memopt_ir::{Align, Arg, AttrKind, Cursor, Flags, Load, Module, Op, Type, Value, constant_gep_offset};
use memopt_memssa::{Clobber, Effects, Memory, View};

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::signatures::{Signature, Site, can_change, is_instrumented_alike, is_special, known_calls};
use crate::{ModuleUnit, PassInfo};

statistics!("argpromotion" {
    PROMOTED "pointer parameters replaced by the values loaded through them",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("argpromotion", "Passes values in place of pointers to local functions", Action::Module(run))
};

/// How many values may stand for one pointer, and how many parameters there may then be. More would go on the stack.
const MAX_PARTS: usize = 3;
const MAX_PARAMETERS: usize = 6;

/// The loads of one value.
struct Part {
    offset: i64,
    ty: Type,
    align: Align,
    loads: Vec<Load>,
}

fn run(unit: &mut ModuleUnit) {
    let mut has_changed = false;
    for (place, sites) in known_calls(unit.module).into_iter().enumerate() {
        let effects = Effects { ctx: &unit.module.ctx, func: &unit.module.functions[place], facts: unit.facts };
        let Some(sites) = sites.filter(|_| can_change(effects.ctx, effects.func)) else { continue };
        let promoted = choose(unit.module, effects, &sites);
        if !promoted.is_empty() {
            unit.count(&PROMOTED, promoted.len() as u64);
            promote(unit.module, place, &sites, &promoted);
            // The summaries go by the positions of the parameters.
            unit.facts.set_summaries(unit.module.functions[place].global(), Vec::new());
            has_changed = true;
        }
    }
    if has_changed {
        unit.module.functions.iter_mut().for_each(|func| settle_records(&unit.module.ctx, func));
        unit.forget_facts();
    }
}

fn choose(module: &Module, effects: Effects, sites: &[Site]) -> Vec<(Arg, Vec<Part>)> {
    // Unless some caller passes a slot, the loads would only be repeated at every call.
    let is_given_slot = |arg: Arg| {
        sites.iter().any(|&(caller, call)| {
            let func = &module.functions[caller];
            matches!(func.def(func.operand(call, arg.as_u32() as usize + 1)), Some((_, Op::Alloca { .. })))
        })
    };
    let candidates = effects.func.args().filter(|&arg| sites.len() == 1 || is_given_slot(arg));
    let mut promoted: Vec<(Arg, Vec<Part>)> =
        candidates.filter_map(|arg| Some((arg, find_parts(effects, arg)?))).collect();
    // A load has to mean in each caller what it means here.
    let (ctx, own) = (effects.ctx, effects.func.attrs(effects.ctx));
    let is_alike = |&(caller, _): &Site| {
        let theirs = module.functions[caller].attrs(ctx);
        is_instrumented_alike(own, theirs)
            && (theirs.has(AttrKind::NullPointerIsValid) || !own.has(AttrKind::NullPointerIsValid))
    };
    if promoted.is_empty() || !sites.iter().all(is_alike) {
        return Vec::new();
    }
    let flow = Flow::new(effects.func);
    let memory = Memory::new(effects, &flow);
    let (view, mut count) = (View::new(effects, &flow, &memory), effects.func.args().len());
    promoted.retain(|(_, parts)| {
        let fits = count + parts.len() - 1 <= MAX_PARAMETERS.max(count)
            && parts.iter().all(|part| can_load_on_entry(&view, part));
        count += if fits { parts.len() - 1 } else { 0 };
        fits
    });
    promoted
}

/// The values that are loaded through `arg`, if it has no other use.
fn find_parts(Effects { ctx, func, .. }: Effects, arg: Arg) -> Option<Vec<Part>> {
    if func.type_of(ctx, arg.into()) != Type::PTR || is_special(ctx, func, arg) {
        return None;
    }
    let (mut parts, mut pending) = (Vec::<Part>::new(), vec![(Value::from(arg), 0i64)]);
    while let Some((pointer, offset)) = pending.pop() {
        for user in func.users(pointer) {
            if let Some((_, step)) = constant_gep_offset(ctx, func, user.into()) {
                pending.push((user.into(), offset.checked_add(step)?));
                continue;
            }
            let load = func
                .as_load(user)
                .filter(|it| it.access.is_simple() && !ctx.is_aggregate(it.ty) && !ctx.is_vector(it.ty))?;
            match parts
                .iter()
                .position(|part| (part.offset, part.ty, part.align) == (offset, load.ty, load.access.align))
            {
                Some(place) => parts[place].loads.push(load),
                None if parts.len() == MAX_PARTS => return None,
                None => parts.push(Part { offset, ty: load.ty, align: load.access.align, loads: vec![load] }),
            }
        }
    }
    parts.sort_by_key(|part| part.offset);
    (!parts.is_empty()).then_some(parts)
}

fn can_load_on_entry(view: &View, part: &Part) -> bool {
    let func = view.func;
    let is_unwritten = |load: &Load| {
        view.flow.cfg.is_reachable(func.block_of(load.inst))
            && view
                .location(load.inst)
                .is_some_and(|it| view.clobber(load.inst, &it.without_promises()) == Clobber::None)
    };
    let cannot_fault = |load: &Load| {
        view.effects().is_speculatable(load.inst)
            || func.block_of(load.inst) == func.entry() && view.ssa().is_reached_from_start(func, load.inst)
    };
    part.loads.iter().all(is_unwritten) && part.loads.iter().any(cannot_fault)
}

fn promote(module: &mut Module, place: usize, sites: &[Site], promoted: &[(Arg, Vec<Part>)]) {
    let (ctx, func) = (&module.ctx, &mut module.functions[place]);
    let mut order: Vec<Arg> = func.args().filter(|&arg| promoted.iter().all(|it| it.0 != arg)).collect();
    let mut params: Vec<Option<usize>> = order.iter().map(|arg| Some(arg.as_u32() as usize)).collect();
    for (arg, parts) in promoted {
        for part in parts {
            let new = func.push_arg(part.ty);
            func.derive_name(new, part.loads[0].inst, "");
            part.loads.iter().for_each(|load| func.replace_and_erase(load.inst, new));
            order.push(new);
            params.push(None);
        }
        func.replace_uses(*arg, ctx.poison(Type::PTR));
    }
    func.reorder_args(ctx, &order);
    let signature = Signature { params, keeps_result: true };
    signature.declare(module, place);
    for &(caller, call) in sites {
        let (ctx, mut values) = (&module.ctx, Vec::new());
        let mut cursor = Cursor::before(ctx, &mut module.functions[caller], call);
        for (arg, part) in promoted.iter().flat_map(|(arg, parts)| parts.iter().map(move |part| (arg, part))) {
            let address = cursor.offset(cursor.func.operand(call, arg.as_u32() as usize + 1), part.offset, Flags::NONE);
            values.push(cursor.load(part.ty, address, part.align).into());
        }
        signature.rewrite_call(ctx, cursor.func, call, &values);
    }
}
