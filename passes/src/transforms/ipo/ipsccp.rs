//! `ipsccp`: a parameter that is the same constant at every call becomes that constant, and so does such a result.
//!
//! ```llvm
//! ; before                                      ; after
//! define internal i32 @scale(i32 %x, i32 %by)   define internal i32 @scale(i32 %x, i32 %by)
//!   %r = mul i32 %x, %by                          %r = mul i32 %x, 8
//! call i32 @scale(i32 %a, i32 8)
//! ```
//!
//! Parameters and results start as unknown, and are lowered along the calls and returns that pass them on, so a constant
//! is found through a recursion too. Folding within the bodies is left to `sccp` and `instcombine`. Cost: linear.

use memopt_ir::debug_info::settle_records;
use memopt_ir::{AttrKind, Global, Inst, Module, Op, Type, Value};
use memopt_memssa::{Effects, ModuleFacts, edit_in_parallel, has_exact_body};
use rustc_hash::FxHashMap;

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::constants::Lattice;
use crate::utils::references;
use crate::utils::signatures::{is_special, known_calls};
use crate::{ModuleUnit, PassInfo};

statistics!("ipsccp" {
    PARAMETERS "parameters found to be constant",
    RESULTS "results of calls found to be constant",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ignored_parameters: &["func-spec"],
    ..PassInfo::new("ipsccp", "Propagates constant arguments and results across calls", Action::Module(run))
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Parameter(Global, u32),
    Result(Global),
}

#[derive(Default)]
struct Solver {
    /// The nodes that are followed. Any other is varying.
    values: FxHashMap<Node, Lattice>,
    flows_to: FxHashMap<Node, Vec<Node>>,
    pending: Vec<(Node, Lattice)>,
}

fn run(unit: &mut ModuleUnit) {
    let (facts, values) = (&*unit.facts, solve(unit.module, unit.facts));
    let constant = |node| if let Some(&Lattice::Constant(it)) = values.get(&node) { Some(it) } else { None };
    let ctx = &unit.module.ctx;
    let counts = edit_in_parallel(&mut unit.module.functions, |func| {
        let mut counts = [0, 0];
        if func.attrs(ctx).has(AttrKind::OptimizeNone) {
            return counts;
        }
        for arg in func.args() {
            if let Some(constant) = constant(Node::Parameter(func.global(), arg.as_u32())).filter(|_| func.is_used(arg))
            {
                func.replace_uses(arg, constant);
                let replace = |value: Value| if value == arg.into() { constant.into() } else { value };
                func.edit_records(|_, records| records.iter_mut().for_each(|record| record.map_values(replace)));
                counts[0] += 1;
            }
        }
        let result = |call| {
            Some((call, constant(result_node(Effects { ctx, func, facts }, call).filter(|_| func.is_used(call))?)?))
        };
        for (call, constant) in func.all_insts().filter_map(result).collect::<Vec<_>>() {
            func.replace_uses(call, constant);
            counts[1] += 1;
        }
        settle_records(ctx, func);
        counts
    });
    let counts = [0, 1].map(|kind| counts.iter().map(|of_body| of_body[kind]).sum());
    unit.count(&PARAMETERS, counts[0]);
    unit.count(&RESULTS, counts[1]);
    if counts != [0, 0] {
        unit.forget_facts();
    }
}

/// The result that `call` gives, unless it has to be returned as it is for the call to stay a tail call.
fn result_node(effects: Effects, call: Inst) -> Option<Node> {
    let target = effects.func.as_call(effects.ctx, call)?.target?;
    (!effects.is_guaranteed_tail_call(call)).then_some(Node::Result(target))
}

fn solve(module: &Module, facts: &ModuleFacts) -> FxHashMap<Node, Lattice> {
    let (ctx, calls, mut solver) = (&module.ctx, known_calls(module), Solver::default());
    let mut edges = Vec::new();
    for (func, sites) in module.functions.iter().zip(&calls) {
        if has_exact_body(ctx, func.global())
            && !func.attrs(ctx).has(AttrKind::OptimizeNone)
            && !func.attrs(ctx).has(AttrKind::PresplitCoroutine)
        {
            solver.values.insert(Node::Result(func.global()), Lattice::Unknown);
            let exits = func.blocks().map(|block| func.terminator(block)).filter(|&exit| func.op(exit) == Op::Ret);
            edges.extend(
                exits.filter_map(|exit| Some((func, *func.operands(exit).first()?, Node::Result(func.global())))),
            );
        }
        let Some(sites) = sites else { continue };
        for arg in func.args().filter(|&arg| !is_special(ctx, func, arg)) {
            let node = Node::Parameter(func.global(), arg.as_u32());
            solver.values.insert(node, Lattice::Unknown);
            for &(caller, call) in sites {
                let caller = &module.functions[caller];
                edges.push((caller, caller.operand(call, arg.as_u32() as usize + 1), node));
            }
        }
    }
    for (func, value, target) in edges {
        let parameter = value.as_arg().map(|arg| Node::Parameter(func.global(), arg.as_u32()));
        let effects = Effects { ctx, func, facts };
        match parameter.or_else(|| result_node(effects, value.as_inst()?)).filter(|it| solver.values.contains_key(it)) {
            Some(source) => solver.flows_to.entry(source).or_default().push(target),
            None => solver
                .pending
                .push((target, if is_portable(effects, value) { Lattice::of(ctx, value) } else { Lattice::Varying })),
        }
    }
    while let Some((node, value)) = solver.pending.pop() {
        let current = solver.values.get_mut(&node).expect("only followed nodes are lowered");
        if current.lower(value) {
            solver.pending.extend(solver.flows_to.get(&node).into_iter().flatten().map(|&target| (target, *current)));
        }
    }
    solver.values
}

/// Whether `value` may be written in place of a parameter. A function's attributes tell what it does through a parameter from
/// what it does to a global, so the address of a variable that may change stays a parameter. So does a null that
/// may be accessed.
fn is_portable(effects: Effects, value: Value) -> bool {
    let (ctx, mut is_portable) = (effects.ctx, true);
    let Some(constant) = value.as_const() else { return false };
    references::in_constant(ctx, constant, &mut |global| {
        let data = ctx.global(global);
        is_portable &=
            data.function().is_some() || data.variable().is_some_and(|it| it.is_constant) && !data.is_thread_local();
    });
    let ty = ctx.constant(constant).ty;
    let is_invalid_null = ctx.is_zero(constant) && ty == Type::PTR && !effects.is_null_valid();
    is_portable && (!ctx.is_pointer(ty) || is_invalid_null || ctx.as_global(constant).is_some())
}
