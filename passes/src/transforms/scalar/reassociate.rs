//! `reassociate`: regroups a chain of one associative operator, so that its constants and its loop invariants meet.
//!
//! ```llvm
//! ; before, in a loop over %i          ; after
//! %t = add i32 %a, %i                  %t = add i32 %a, %b         ; for `licm` to hoist
//! %u = add i32 %t, %b                  %u = add i32 %t, %i
//! ```
//!
//! A chain is rebuilt, with the leaves that do not vary in its loop first, only if
//! that leaves fewer of its steps in the loop or folds constants, since rebuilding loses `nsw` and `nuw`. Floating-point
//! chains are left alone. Cost: linear.

use memopt_ir::cfg::Flow;
use memopt_ir::{BinOp, Cursor, Function, Inst, Op, Value, fold};
use smallvec::SmallVec;

use crate::pass::Action;
use crate::report::statistics;
use crate::{PassInfo, Unit};

statistics!("reassociate" {
    REGROUPED "chains regrouped",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new(
        "reassociate",
        "Regroups sums and products to expose constants and invariants",
        Action::Function(run),
    )
};

/// A longer chain is regrouped only at its end.
const MAX_STEPS: usize = 16;

struct Chain {
    op: BinOp,
    /// Each step before those that it uses.
    steps: SmallVec<[Inst; 4]>,
    leaves: SmallVec<[Value; 4]>,
}

fn run(unit: &mut Unit) {
    let (ctx, flow, func) = (unit.ctx, unit.flow(), unit.func());
    let insts = flow.cfg.reverse_postorder().iter().flat_map(|&block| func.insts(block));
    let roots: Vec<Inst> =
        insts.filter(|&inst| find_chain(func, inst).is_some_and(|chain| pays(func, &flow, &chain))).collect();
    for root in roots {
        let (func, report) = unit.edit_freely();
        let Some(Chain { op, steps, mut leaves }) = find_chain(func, root) else { continue };
        let ty = func.inst_type(root);
        // Constants are folded together and go last, where `instcombine` looks for them.
        leaves.sort_by_key(|&leaf| (leaf.is_const(), is_varying(func, &flow, root, leaf)));
        while let [.., a, b] = leaves[..]
            && let Some(both) = a.is_const().then(|| fold::simplify_binary(ctx, func, op, ty, a, b)).flatten()
        {
            leaves.truncate(leaves.len() - 2);
            leaves.push(both);
        }
        let mut cursor = Cursor::before(ctx, func, root);
        let result =
            leaves.into_iter().reduce(|so_far, leaf| cursor.binary(op, so_far, leaf)).expect("a chain has leaves");
        func.replace_uses(root, result);
        steps.into_iter().for_each(|step| func.erase(step));
        report.count(&REGROUPED);
    }
}

/// The chain of at least two steps that ends at `root`.
fn find_chain(func: &Function, root: Inst) -> Option<Chain> {
    let Op::Binary(op @ (BinOp::Add | BinOp::Mul | BinOp::And | BinOp::Or | BinOp::Xor)) = func.op(root) else {
        return None;
    };
    let is_inner = |inst| {
        func.op(inst) == func.op(root)
            && func
                .single_user(inst)
                .is_some_and(|user| func.op(user) == func.op(root) && func.block_of(user) == func.block_of(inst))
    };
    if is_inner(root) {
        return None;
    }
    let (mut chain, mut next) = (Chain { op, steps: smallvec::smallvec![root], leaves: SmallVec::new() }, 0);
    while let Some(&step) = chain.steps.get(next) {
        next += 1;
        for &operand in func.operands(step).iter().rev() {
            match operand.as_inst().filter(|&inst| chain.steps.len() < MAX_STEPS && is_inner(inst)) {
                Some(inner) => chain.steps.push(inner),
                None => chain.leaves.push(operand),
            }
        }
    }
    chain.leaves.reverse();
    (chain.steps.len() > 1).then_some(chain)
}

/// Whether `leaf` is computed in the innermost loop around `root`.
fn is_varying(func: &Function, flow: &Flow, root: Inst, leaf: Value) -> bool {
    let around = flow.loops().innermost(func.block_of(root));
    around.zip(leaf.as_inst()).is_some_and(|(around, leaf)| flow.loops().contains(around, func.block_of(leaf)))
}

fn pays(func: &Function, flow: &Flow, chain: &Chain) -> bool {
    let varies = |leaf: Value| is_varying(func, flow, chain.steps[0], leaf);
    let is_invariant = |&leaf: &Value| !leaf.is_const() && !varies(leaf) && chain.leaves.contains(&leaf);
    let are_apart = chain.leaves.iter().any(|&leaf| varies(leaf))
        && chain.leaves.iter().filter(|leaf| is_invariant(leaf)).count() > 1
        && !chain.steps.iter().any(|&step| func.operands(step).iter().all(is_invariant));
    are_apart || chain.leaves.iter().filter(|leaf| leaf.is_const()).count() > 1
}
