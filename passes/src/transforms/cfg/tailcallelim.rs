//! `tailcallelim`: marks the calls that do not need their caller's frame, and turns tail recursion into a loop.
//!
//! ```llvm
//! ; before                                  ; after
//! define i32 @last(ptr %p) {                define i32 @last(ptr %p) {
//!   ...                                     tailrecurse:
//!   %r = call i32 @last(ptr %next)            %p.tr = phi ptr [ %p, %entry ], [ %next, %more ]
//!   ret i32 %r                                ...
//! }                                           br label %tailrecurse
//! ```
//!
//! `tail` promises that the callee touches no slot of the caller. So a call gets it only if it is given no slot, and no
//! slot's address can have been given away before it. The code generator may then jump to the callee.
//!
//! Cost: one walk of the slots' uses, and one of the graph.

use cranelift_entity::EntitySet;
use memopt_ir::{AttrKind, Block, CaptureInfo, Cursor, Function, Inst, Intrinsic, Op, Position, TailKind, Value};
use memopt_memssa::Effects;

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::copies::{declared_scopes, is_intrinsic_call};
use crate::utils::edges::remove_edge;
use crate::{PassInfo, Unit};

statistics!("tailcallelim" {
    MARKED "calls marked tail",
    LOOPED "recursive tail calls turned into jumps",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("tailcallelim", "Marks tail calls, and turns tail recursion into loops", Action::Function(run))
};

fn run(unit: &mut Unit) {
    let ctx = unit.ctx;
    let calls = find_frameless_calls(unit.effects());
    if calls.is_empty() {
        return;
    }
    let (func, report) = unit.edit_freely();
    let mut recursive = Vec::new();
    for call in calls {
        if func.as_call(ctx, call).is_some_and(|it| it.target == Some(func.global())) && is_last(func, call) {
            recursive.push(call);
        }
        if func.as_call(ctx, call).is_some_and(|it| it.sig.tail.is_none()) {
            func.edit_call(ctx, call, |sig| sig.tail = Some(TailKind::Tail));
            report.count(&MARKED);
        }
    }
    if !recursive.is_empty() && can_loop(unit.effects()) {
        let (func, report) = unit.edit_freely();
        recursive.iter().for_each(|&call| report.passed(&LOOPED, call));
        make_loop(ctx, func, &recursive);
    }
}

fn is_in_frame(effects: Effects, arg: memopt_ir::Arg) -> bool {
    [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated]
        .iter()
        .any(|&it| effects.func.arg_attrs(effects.ctx, arg).has(it))
}

/// The calls that cannot touch the function's frame.
fn find_frameless_calls(effects: Effects) -> Vec<Inst> {
    let Effects { ctx, func, .. } = effects;
    let is_disabled = func
        .attrs(ctx)
        .strings()
        .any(|(key, value)| (ctx.symbol(key), ctx.symbol(value)) == (b"disable-tail-calls", b"true"));
    let mut pending: Vec<Value> = func.args().filter(|&arg| is_in_frame(effects, arg)).map(Value::from).collect();
    let (mut calls, mut escapes) = (Vec::new(), Vec::new());
    for inst in func.all_insts() {
        if let Op::Alloca { .. } = func.op(inst) {
            pending.push(inst.into());
        }
        let Some(call) = func.as_call(ctx, inst) else { continue };
        if is_disabled || call.returns_twice() || effects.is_unsplit_coroutine() {
            return Vec::new();
        }
        if is_intrinsic_call(ctx, func, inst) && func.as_mem_intrinsic(ctx, inst).is_none() {
            // Such an intrinsic may give out the frame's address, or that of the variable arguments.
            let gives_address = call.intrinsic.is_none() && ctx.is_pointer(func.inst_type(inst));
            escapes.extend((gives_address || call.intrinsic == Some(Intrinsic::VaStart)).then_some(inst));
        } else if matches!(func.op(inst), Op::Call(_))
            && call.sig.bundles.is_empty()
            && matches!(call.sig.tail, None | Some(TailKind::Tail))
        {
            calls.push(inst);
        }
    }
    let mut touches_frame = EntitySet::<Inst>::new();
    while let Some(pointer) = pending.pop() {
        for slot in func.uses(pointer) {
            let (user, position) = (func.user(slot), func.use_position(slot));
            let is_new = touches_frame.insert(user);
            let keeps = |call: memopt_ir::Call| {
                (1..=call.args.len()).contains(&position)
                    && effects.arg_captures(&call, position - 1) == CaptureInfo::NONE
            };
            match func.op(user) {
                Op::Gep(_) | Op::Phi | Op::Select => pending.extend(is_new.then_some(Value::from(user))),
                Op::Load(_) | Op::ICmp(_) => {}
                Op::Store(_) if position == 1 => {}
                _ if func.as_call(ctx, user).is_some_and(keeps) => {}
                _ => escapes.push(user),
            }
        }
    }
    let mut exposed = EntitySet::<Block>::new();
    let mut blocks: Vec<Block> = Vec::new();
    let mut is_after_escape = EntitySet::<Inst>::new();
    for escape in escapes {
        let mut rest = std::iter::successors(Some(escape), |&inst| func.next_inst(inst));
        if rest.all(|inst| is_after_escape.insert(inst)) {
            blocks.extend(func.successors(func.block_of(escape)));
        }
    }
    while let Some(block) = blocks.pop() {
        if exposed.insert(block) {
            blocks.extend(func.successors(block));
        }
    }
    calls.retain(|&call| {
        !touches_frame.contains(call) && !is_after_escape.contains(call) && !exposed.contains(func.block_of(call))
    });
    calls
}

/// Whether the function returns at once what `call` returns.
fn is_last(func: &Function, call: Inst) -> bool {
    let (block, next) = (func.block_of(call), func.next_inst(call).expect("a call is no terminator"));
    let exit = if func.op(next) == Op::Br {
        func.successors(block).next().map(|it| func.first_non_phi(it))
    } else {
        Some(next)
    };
    let Some(exit) = exit.filter(|&exit| func.op(exit) == Op::Ret) else { return false };
    let returned = func.operands(exit).first().map(|&value| match func.def(value) {
        Some((phi, Op::Phi)) if exit != next && func.block_of(phi) == func.block_of(exit) => {
            func.incoming_from(phi, block)
        }
        _ => Some(value),
    });
    returned.is_none_or(|value| value == Some(call.into()))
        && func.users(call).all(|user| func.block_of(user) == func.block_of(exit))
}

/// Whether one frame, and one set of arguments, can serve for every level.
fn can_loop(effects: Effects) -> bool {
    let Effects { ctx, func, .. } = effects;
    let data = ctx.global(func.global());
    // A scope that nothing declares holds for one call of the function, and would come to span all the levels.
    let declares_scopes = || func.all_insts().any(|inst| declared_scopes(ctx, func, inst).is_some());
    let has_scopes = || func.all_insts().any(|inst| func.metadata(ctx, inst, memopt_ir::MdKind::ALIAS_SCOPE).is_some());
    // A slot whose life ends and never starts would be dead at the next level.
    let is_marked = |slot, marker| func.users(slot).any(|user| func.intrinsic(ctx, user) == Some(marker));
    let is_fixed = |inst| {
        !matches!(func.op(inst), Op::Alloca { .. })
            || func.block_of(inst) == func.entry()
                && func.operand(inst, 0).is_const()
                && (is_marked(inst, Intrinsic::LifetimeStart) || !is_marked(inst, Intrinsic::LifetimeEnd))
    };
    !data.is_interposable()
        && ctx.function_type(data.value_type).is_some_and(|ty| !ty.variadic)
        && func.args().all(|arg| !is_in_frame(effects, arg) && !func.arg_attrs(ctx, arg).has(AttrKind::SwiftError))
        && func.all_insts().all(is_fixed)
        && (declares_scopes() || !has_scopes())
}

fn make_loop(ctx: &memopt_ir::Context, func: &mut Function, calls: &[Inst]) {
    let (header, entry) = (func.entry(), func.create_block());
    func.place_block_after(entry, None);
    func.derive_name(entry, header, "");
    func.set_name(header, b"tailrecurse");
    for slot in func.insts(header).filter(|&inst| matches!(func.op(inst), Op::Alloca { .. })).collect::<Vec<_>>() {
        func.move_to(slot, Position::End(entry));
    }
    Cursor::new(ctx, func, Position::End(entry)).jump(header);
    let mut phis = Vec::new();
    for arg in func.args() {
        let phi = func.create_phi(header, func.type_of(ctx, arg.into()));
        func.derive_name(phi, arg, ".tr");
        func.replace_uses(arg, phi);
        func.add_incoming(phi, arg.into(), entry);
        phis.push((arg, phi));
    }
    let current = |value: Value| phis.iter().find(|it| value == it.0.into()).map_or(value, |it| it.1.into());
    func.edit_records(|_, records| records.iter_mut().for_each(|record| record.map_values(current)));
    for &call in calls {
        let block = func.block_of(call);
        for (position, &(_, phi)) in phis.iter().enumerate() {
            func.add_incoming(phi, func.operand(call, position + 1), block);
        }
        let exit = func.successors(block).next();
        exit.into_iter().for_each(|exit| remove_edge(func, block, exit));
        func.erase(func.terminator(block));
        Cursor::after(ctx, func, call).jump(header);
        func.replace_and_erase(call, ctx.poison(func.inst_type(call)));
    }
    crate::utils::edges::remove_cut_off_blocks(func);
}
