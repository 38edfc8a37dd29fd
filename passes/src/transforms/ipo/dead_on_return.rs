//! `dead-on-return`: marks a parameter whose object no caller reads again, so that `dse` can drop the last writes to it.
//!
//! ```llvm
//! call void @consume(ptr %temporary)                     define internal void @consume(ptr dead_on_return %value)
//! call void @llvm.lifetime.end(ptr %temporary)     =>
//! ```
//!
//! Every call must be known, and pass a slot, a private block or a parameter that is dead in its turn.
//! Cost: one scan of the module, and the MemorySSA of each caller that passes such an object to be written.

use memopt_ir::cfg::Flow;
use memopt_ir::{Arg, Attr, AttrKind, Context, Function, GlobalKind, Inst, MemoryKind, Op, Value};
use memopt_memssa::{Effects, Exit, Location, Memory, Size, View};
use rustc_hash::FxHashMap;

use crate::analysis::liveness::{Detail, Liveness};
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::signatures::{Site, is_special, known_calls};
use crate::{ModuleUnit, PassInfo};

statistics!("dead-on-return" { MARKED "parameters whose object no caller reads again", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("dead-on-return", "Marks the parameters whose object no caller reads again", Action::Module(run))
};

/// Each round takes the mark one call further down.
const MAX_ROUNDS: usize = 4;
/// How far an address is followed to its object, and how far after a call a plain load of that is looked for.
const MAX_STEPS: usize = 16;

fn run(unit: &mut ModuleUnit) {
    let calls = known_calls(unit.module);
    let of_function = |(place, sites): (usize, &Option<Vec<Site>>)| {
        let (ctx, func) = (&unit.module.ctx, &unit.module.functions[place]);
        let is_called = sites.as_ref().is_some_and(|sites| !sites.is_empty());
        func.args().filter(move |&arg| is_called && is_written(ctx, func, arg)).map(move |arg| (place, arg))
    };
    let mut candidates: Vec<(usize, Arg)> = calls.iter().enumerate().flat_map(of_function).collect();
    for _ in 0..MAX_ROUNDS {
        let (module, facts) = (&*unit.module, &*unit.facts);
        let (mut analyses, mut liveness) = (FxHashMap::default(), Liveness::default());
        let sites_of =
            |place: usize| calls[place].iter().flatten().map(|&(caller, call)| (&module.functions[caller], call));
        let is_ready = |&mut (place, arg): &mut (usize, Arg)| {
            sites_of(place).all(|(caller, call)| may_die(Effects { ctx: &module.ctx, func: caller, facts }, call, arg))
        };
        let mut ready: Vec<(usize, Arg)> = candidates.extract_if(.., is_ready).collect();
        ready.retain(|&(place, arg)| {
            sites_of(place).all(|(func, call)| {
                let effects = Effects { ctx: &module.ctx, func, facts };
                let (flow, memory) = analyses.entry(func.global()).or_insert_with(|| {
                    let flow = Flow::new(func);
                    let memory = Memory::new(effects, &flow);
                    (flow, memory)
                });
                !flow.cfg.is_reachable(func.block_of(call))
                    || dies(&View::new(effects, flow, memory), &mut liveness, call, arg)
            })
        });
        if ready.is_empty() {
            return;
        }
        unit.count(&MARKED, ready.len() as u64);
        for (place, arg) in ready {
            let (ctx, global) = (&mut unit.module.ctx, unit.module.functions[place].global());
            let (mut list, position) = (unit.module.functions[place].attr_list(ctx).clone(), arg.as_u32() as usize);
            list.set_param(position, ctx.with_attr(list.param(position), Attr::Flag(AttrKind::DeadOnReturn)));
            let attrs = ctx.intern_attr_list(list);
            if let GlobalKind::Function(decl) = &mut ctx.global_mut(global).kind {
                decl.attrs = attrs;
            }
        }
    }
}

fn is_written(ctx: &Context, func: &Function, arg: Arg) -> bool {
    use AttrKind::{DeadOnReturn, ReadNone, ReadOnly, StructRet};
    ctx.is_pointer(func.type_of(ctx, arg.into()))
        && func.is_used(arg)
        && func.attrs(ctx).memory().on(MemoryKind::Argument).may_write()
        && ![DeadOnReturn, ReadNone, ReadOnly, StructRet].iter().any(|&kind| func.arg_attrs(ctx, arg).has(kind))
        && !is_special(ctx, func, arg)
}

fn object_of(func: &Function, pointer: Value) -> Value {
    let step =
        |&it: &Value| matches!(func.def(it)?.1, Op::Gep(_)).then(|| it.as_inst().map(|gep| func.operand(gep, 0)))?;
    std::iter::successors(Some(pointer), step).take(MAX_STEPS).last().unwrap_or(pointer)
}

fn passed_for(func: &Function, call: Inst, arg: Arg) -> Value {
    func.operand(call, arg.as_u32() as usize + 1)
}

/// A first look, which needs no analysis. Most slots that are lent to be written are read straight afterwards.
fn may_die(effects: Effects, call: Inst, arg: Arg) -> bool {
    let Effects { ctx, func, .. } = effects;
    let object = object_of(func, passed_for(func, call, arg));
    let is_own = match (func.def(object), object.as_arg()) {
        (Some((inst, op)), _) => matches!(op, Op::Alloca { .. }) || effects.allocation(inst).is_some(),
        (_, Some(own)) => [AttrKind::DeadOnReturn, AttrKind::ByVal].iter().any(|&it| func.arg_attrs(ctx, own).has(it)),
        _ => false,
    };
    let mut after = std::iter::successors(func.next_inst(call), |&inst| func.next_inst(inst)).take(MAX_STEPS);
    is_own
        && !effects.may_long_jump()
        && !after.any(|inst| func.as_load(inst).is_some_and(|it| object_of(func, it.pointer) == object))
}

fn dies(view: &View, liveness: &mut Liveness, call: Inst, arg: Arg) -> bool {
    let object = Location::new(view.address(object_of(view.func, passed_for(view.func, call, arg))), Size::Anywhere);
    view.ssa().kind(call).is_some()
        && (!view.ssa().behavior(call).may_unwind || view.is_dead_after(Exit::Unwind, &object))
        && liveness.check_dead(view, call, &object, Detail::AnyByte).is_ok()
}
