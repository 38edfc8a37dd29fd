//! `deadargelim`: a local function loses the parameters that it does not use, and a result that no caller uses.
//!
//! ```llvm
//! ; before                                          ; after
//! define internal i32 @f(i32 %used, i32 %unused)    define internal void @f(i32 %used)
//! %ignored = call i32 @f(i32 %x, i32 %y)            call void @f(i32 %x)
//! ```
//!
//! A parameter is dead too if it is only passed on to dead parameters, as down a recursion. So liveness starts from the
//! real uses, and spreads back along the calls. Cost: linear.

use memopt_ir::debug_info::settle_records;
use memopt_ir::{Arg, Cursor, Global, Module, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::signatures::{Signature, can_change, is_special, known_calls};
use crate::{ModuleUnit, PassInfo};

statistics!("deadargelim" {
    PARAMETERS "unused parameters removed",
    RESULTS "unused results removed",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("deadargelim", "Removes the unused parameters and results of local functions", Action::Module(run))
};

/// A function, and the position of one of its parameters.
type Param = (Global, usize);

fn run(unit: &mut ModuleUnit) {
    let mut calls = known_calls(unit.module);
    for (sites, func) in calls.iter_mut().zip(&unit.module.functions) {
        sites.take_if(|_| !can_change(&unit.module.ctx, func));
    }
    let changeable =
        calls.iter().zip(&unit.module.functions).filter(|it| it.0.is_some()).map(|it| it.1.global()).collect();
    let live = find_live(unit.module, &changeable);
    let mut has_changed = false;
    for (place, sites) in calls.into_iter().enumerate() {
        let Some(sites) = sites else { continue };
        let Module { ctx, functions, .. } = &mut *unit.module;
        let function = functions[place].global();
        let has_result = ctx.function_type(ctx.global(function).value_type).is_some_and(|ty| ty.result != Type::VOID);
        let keeps_result = !has_result || sites.iter().any(|&(caller, call)| functions[caller].is_used(call));
        let func = &mut functions[place];
        let (kept, dead): (Vec<Arg>, Vec<Arg>) =
            func.args().partition(|arg| live.contains(&(function, arg.as_u32() as usize)));
        if dead.is_empty() && keeps_result {
            continue;
        }
        dead.iter().for_each(|&arg| func.replace_uses(arg, ctx.poison(func.type_of(ctx, arg.into()))));
        func.reorder_args(ctx, &kept);
        for exit in func.all_insts().filter(|&inst| !keeps_result && func.op(inst) == Op::Ret).collect::<Vec<_>>() {
            Cursor::after(ctx, func, exit).inst(Op::Ret, Type::VOID, &[]);
            func.erase(exit);
        }
        let signature =
            Signature { params: kept.iter().map(|arg| Some(arg.as_u32() as usize)).collect(), keeps_result };
        signature.declare(unit.module, place);
        for (caller, call) in sites {
            signature.rewrite_call(&unit.module.ctx, &mut unit.module.functions[caller], call, &[]);
        }
        unit.count(&PARAMETERS, dead.len() as u64);
        unit.count(&RESULTS, (!keeps_result).into());
        has_changed = true;
    }
    if has_changed {
        unit.module.functions.iter_mut().for_each(|func| settle_records(&unit.module.ctx, func));
        unit.forget_facts();
    }
}

fn find_live(module: &Module, changeable: &FxHashSet<Global>) -> FxHashSet<Param> {
    let ctx = &module.ctx;
    let (mut pending, mut passed_to) = (Vec::<Param>::new(), FxHashMap::<Param, Vec<Param>>::default());
    for func in module.functions.iter().filter(|func| changeable.contains(&func.global())) {
        for (position, arg) in func.args().enumerate() {
            let param = (func.global(), position);
            pending.extend(is_special(ctx, func, arg).then_some(param));
            for slot in func.uses(arg) {
                let (call, operand) = (func.as_call(ctx, func.user(slot)), func.use_position(slot));
                match call.filter(|call| (1..=call.args.len()).contains(&operand)).and_then(|call| call.target) {
                    Some(callee) if changeable.contains(&callee) => {
                        passed_to.entry((callee, operand - 1)).or_default().push(param)
                    }
                    _ => pending.push(param),
                }
            }
        }
    }
    let mut live = FxHashSet::default();
    while let Some(param) = pending.pop() {
        if live.insert(param) {
            pending.extend(passed_to.remove(&param).into_iter().flatten());
        }
    }
    live
}
