//! `lower-expect` turns `llvm.expect` into branch weights, and `lower-constant-intrinsics` answers `llvm.is.constant`.
//!
//! ```llvm
//! ; before                                           ; after
//! %hint = call i64 @llvm.expect.i64(i64 %x, i64 0)   %c = icmp ne i64 %x, 0
//! %c = icmp ne i64 %hint, 0                          br i1 %c, label %rare, label %usual, !prof !{1, 2000}
//! br i1 %c, label %rare, label %usual
//! ```

use memopt_ir::{Const, ConstKind, Context, Function, Inst, Intrinsic, Op, Value};

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::constants::{fold_with, taken_target};
use crate::utils::weights::set_weights;
use crate::{PassInfo, Unit};

statistics!("lower-expect" {
    LOWERED "hints turned into branch weights",
    ANSWERED "llvm.is.constant calls answered",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("lower-expect", "Turns llvm.expect into branch weights", Action::Function(run))
};

pub(crate) static IS_CONSTANT: PassInfo = PassInfo::new(
    "lower-constant-intrinsics",
    "Answers the llvm.is.constant calls that are left",
    Action::Function(answer_is_constant),
);

/// The weight of the expected edge, against 1 for each other. Code generators are tuned to this ratio.
const LIKELY: u64 = 2000;
/// How many conversions and comparisons may stand between the hint and the branch.
const MAX_STEPS: usize = 4;

fn calls_of(unit: &Unit, wanted: &[Intrinsic]) -> Vec<Inst> {
    unit.func().find_insts(|inst| unit.func().intrinsic(unit.ctx, inst).is_some_and(|it| wanted.contains(&it)))
}

fn run(unit: &mut Unit) {
    let ctx = unit.ctx;
    for hint in calls_of(unit, &[Intrinsic::Expect, Intrinsic::ExpectWithProbability]) {
        let (func, report) = unit.edit_freely();
        let (likely, unlikely) = match func.operands(hint).get(3).and_then(|&it| ctx.const_kind(it)) {
            Some(&ConstKind::Float([bits, _])) => {
                let share = |probability: f64| (probability * LIKELY as f64) as u64 + 1;
                (share(f64::from_bits(bits)), share(1.0 - f64::from_bits(bits)))
            }
            _ => (LIKELY, 1),
        };
        if let Some((branch, expected)) = find_branch(ctx, func, hint)
            && let Some(target) = taken_target(ctx, func, branch, expected)
        {
            let weights: Vec<u64> =
                func.successors(func.block_of(branch)).map(|it| if it == target { likely } else { unlikely }).collect();
            set_weights(ctx, func, branch, Some(&weights));
            report.count(&LOWERED);
        }
        func.replace_and_erase(hint, func.operand(hint, 1));
    }
}

/// The branch that `hint` leads to, and the value that it is expected to test.
fn find_branch(ctx: &Context, func: &Function, hint: Inst) -> Option<(Inst, Value)> {
    let (mut inst, mut expected) = (hint, func.operand(hint, 2));
    for _ in 0..MAX_STEPS {
        if let Some(branch) = func.users(inst).find(|&user| matches!(func.op(user), Op::CondBr | Op::Switch)) {
            return Some((branch, expected));
        }
        let user = func.single_user(inst)?;
        expected =
            fold_with(ctx, func, (func, user), |operand| if operand == inst.into() { expected } else { operand })?;
        inst = user;
    }
    None
}

fn answer_is_constant(unit: &mut Unit) {
    let ctx = unit.ctx;
    for question in calls_of(unit, &[Intrinsic::IsConstant]) {
        let (func, report) = unit.edit_freely();
        let asked = func.operand(question, 1);
        let is_number = ctx.as_int(asked).is_some() || matches!(ctx.const_kind(asked), Some(ConstKind::Float(_)));
        func.replace_and_erase(question, Const::bool(is_number || ctx.is_zero(asked)));
        report.count(&ANSWERED);
    }
}
