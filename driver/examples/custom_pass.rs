//! An `opt` with two more passes, for a language with a garbage collector and checked division.
//!
//! ```sh
//! cargo run --example custom_pass -- -passes='check-division,default<O2>,drop-barriers' in.ll
//! ```

use std::process::ExitCode;

use memopt::ir::build::{FunctionEffects, Rewrite};
use memopt::ir::{BinOp, Inst, IntPred, Op, Type};
use memopt::memssa::{Alias, Clobber, Location, View};
use memopt::passes::{ModuleUnit, PassResult, Statistic, Unit};
use memopt::{HostPass, Optimizer};

/// `void gc_barrier(ptr slot)` tells the collector that `slot` may have been given a pointer.
const BARRIER: &str = "gc_barrier";

static DROPPED: Statistic = Statistic { pass: "drop-barriers", what: "barriers dropped", name: "DROPPED" };

fn main() -> ExitCode {
    let optimizer = Optimizer::new()
        .with_pass(HostPass::function("drop-barriers", drop_barriers))
        .with_pass(HostPass::module("check-division", check_division))
        .with_runtime_function(BARRIER, FunctionEffects::private_state().may_keep_pointers());
    memopt::cli::main_with(&optimizer, std::env::args_os())
}

/// A function pass, which asks the walker and erases through the editor.
fn drop_barriers(unit: &mut Unit) -> PassResult {
    let (mut editor, report) = unit.edit();
    for &block in editor.flow().cfg.reverse_postorder() {
        for inst in editor.func().insts(block).collect::<Vec<_>>() {
            if is_barrier_for_null(&editor.view(), inst) == Some(true) {
                report.passed(&DROPPED, inst);
                editor.erase(inst);
            }
        }
    }
    Ok(())
}

fn is_barrier_for_null(view: &View, inst: Inst) -> Option<bool> {
    let call = view.func.as_call(view.ctx, inst)?;
    call.target.filter(|&callee| view.ctx.global_name(callee) == BARRIER)?;
    let slot = Location::new(view.address(*call.args.first()?), view.size_of(Type::PTR));
    let Clobber::Def(last_write) = view.clobber(inst, &slot) else { return None };
    let stored = view.func.as_store(last_write)?.value;
    let is_null = stored == view.ctx.zero(Type::PTR).into();
    Some(is_null && view.alias(&view.location(last_write)?, &slot) == Alias::Must)
}

/// A module pass, which declares a function and puts a fragment with a branch before each division.
fn check_division(unit: &mut ModuleUnit) -> PassResult {
    let module = &mut *unit.module;
    let abort = module.declare("abort", module.ctx.signature(Type::VOID, &[]))?;
    for func in &mut module.functions {
        func.map_insts(&module.ctx, |b, inst| {
            if let Op::Binary(BinOp::SDiv | BinOp::UDiv | BinOp::SRem | BinOp::URem) = b.func().op(inst) {
                let zero = b.ctx().zero(b.func().inst_type(inst));
                let is_zero = b.icmp(IntPred::Eq, b.func().operand(inst, 1), zero.into());
                b.if_then(is_zero, |b| {
                    b.call(abort, &[]);
                    b.unreachable();
                });
            }
            Rewrite::Keep
        })?;
    }
    Ok(())
}
