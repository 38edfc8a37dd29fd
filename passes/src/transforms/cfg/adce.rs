//! Aggressive dead code elimination: everything is dead until something with an effect needs it (Cytron et al.).
//!
//! ```llvm
//! ; before                                          ; after
//! loop:                                             loop:
//!   %i = phi i32 [ 0, %entry ], [ %next, %loop ]      %more = call i1 @step()
//!   %next = add i32 %i, 1     ; only %i uses it       br i1 %more, label %loop, label %done
//!   %more = call i1 @step()
//!   br i1 %more, label %loop, label %done
//! ```
//!
//! An instruction needs its operands, and the branches that decide whether its block runs. A phi also needs its
//! predecessors to run. A branch that nothing needs may go either way, so it becomes a jump.
//!
//! A write to one of the function's own objects, or a call that frees one, is needed only if something else needs that
//! object. So a table or a list that is built and taken apart, with no other use, goes together with its allocations.
//!
//! Branches that close a cycle are always needed, since removing an endless loop would change the program.
//!
//! Cost: linear. A branch that decides a long run of blocks is kept without listing them.

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use memopt_ir::cfg::{Cfg, Flow};
use memopt_ir::{Block, Const, Inst, IntPred, Op, Type};
use memopt_memssa::Effects;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::owners::Owners;
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::edges::{prune_phis, remove_unreachable_blocks, replace_with_jump};
use crate::utils::tables::filled;
use crate::{PassInfo, Unit};

statistics!("adce" {
    ERASED "needless instructions erased",
    BRANCHES "needless branches made jumps",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new(
        "adce",
        "Erases all that no effect depends on, cycles of phis and branches included",
        Action::Function(run),
    )
};

fn run(unit: &mut Unit) {
    let flow = unit.flow();
    let needed = find_needed(unit.effects(), &flow);
    let func = unit.func();
    let needless = func.find_insts(|inst| !needed.contains(inst.index()) && !matches!(func.op(inst), Op::Br));
    if needless.is_empty() {
        return;
    }
    // An allocation that has gone is taken to have succeeded.
    let effects = unit.effects();
    let needed_tests = func.all_insts().filter(|inst| needed.contains(inst.index()));
    let decide = |test| null_test(effects, test).filter(|it| !needed.contains(it.0.index())).map(|it| (test, it.1));
    let decided: Vec<(Inst, bool)> = needed_tests.filter_map(decide).collect();
    let (func, report) = unit.edit_freely();
    let mut abandoned = Vec::new();
    for (test, outcome) in decided {
        func.replace_and_erase(test, Const::bool(outcome));
    }
    for inst in needless {
        if func.op(inst).is_terminator() {
            // All paths reach the same needed code, and this edge closes no cycle.
            let block = func.block_of(inst);
            replace_with_jump(func, block, flow.cfg.successors(block)[0], &mut abandoned);
            report.count(&BRANCHES);
        } else {
            func.erase(inst);
            report.count(&ERASED);
        }
    }
    if !abandoned.is_empty() {
        prune_phis(func, &mut abandoned);
        remove_unreachable_blocks(func, &Cfg::new(func));
    }
}

fn find_needed(effects: Effects, flow: &Flow) -> FixedBitSet {
    let func = effects.func;
    let (mut insts, mut blocks) = (Vec::with_capacity(func.inst_capacity()), Vec::new());
    let (mut owners, mut waiting) = (Owners::new(effects), FxHashMap::<Inst, Vec<Inst>>::default());
    for block in func.blocks() {
        let closes_cycle = flow.cfg.successors(block).iter().any(|&to| flow.cfg.rank(to) <= flow.cfg.rank(block));
        let may_go = flow.cfg.is_reachable(block) && !closes_cycle && flow.post_dom().parent(block).is_some();
        insts.extend(func.insts(block).filter(|&inst| match func.op(inst) {
            Op::Br | Op::CondBr | Op::Switch => !may_go,
            _ if effects.is_removable(inst) => false,
            _ => {
                let objects = owners.changed_by(inst);
                objects.iter().for_each(|&object| waiting.entry(object).or_default().push(inst));
                objects.is_empty()
            }
        }));
        blocks.extend(func.address_label(block).and(Some(block)));
    }

    let deciders = find_deciders(flow, |branch| insts.push(func.terminator(branch)));
    let mut needed = FixedBitSet::with_capacity(func.inst_capacity());
    let mut must_run = FixedBitSet::with_capacity(func.block_capacity());
    while let Some(inst) = insts.pop() {
        if !needed.put(inst.index()) {
            if null_test(effects, inst).is_none() {
                let operands = func.operands(inst).iter().filter_map(|operand| operand.as_inst());
                insts.extend(operands.filter(|operand| !needed.contains(operand.index())));
            }
            if !waiting.is_empty() && matches!(func.op(inst), Op::Alloca { .. } | Op::Call(_)) {
                insts.extend(waiting.remove(&inst).into_iter().flatten());
            }
            blocks.extend(Some(func.block_of(inst)).filter(|block| !must_run.contains(block.index())));
            if matches!(func.op(inst), Op::Phi) {
                insts.extend(func.incoming(inst).map(|(_, source)| func.terminator(source)));
            }
        }
        for block in blocks.drain(..).filter(|block| !must_run.put(block.index())) {
            insts.extend(deciders[block].iter().map(|&decider| func.terminator(decider)));
        }
    }
    needed
}

/// The allocation that `inst` compares with null, and the outcome if that has succeeded.
#[inline]
fn null_test(effects: Effects, inst: Inst) -> Option<(Inst, bool)> {
    let Effects { ctx, func, .. } = effects;
    let Op::ICmp(relation @ (IntPred::Eq | IntPred::Ne)) = func.op(inst) else { return None };
    let (call, Op::Call(_)) = func.def(func.operand(inst, 0))? else { return None };
    let is_test = func.inst_type(call) == Type::PTR && ctx.is_zero(func.operand(inst, 1)) && !effects.is_null_valid();
    (is_test && effects.allocation(call).is_some()).then_some((call, relation == IntPred::Ne))
}

/// For each block, those whose branch decides whether it runs: its post-dominance frontier. In all, those can be
/// quadratic, so a branch that would be in too many is handed to `keep` instead.
fn find_deciders(flow: &Flow, mut keep: impl FnMut(Block)) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
    /// Only a deep nest of loops or a long ladder of exits has a branch that decides more blocks.
    const MAX_DECIDED: usize = 32;
    let (tree, mut deciders) = (flow.post_dom(), filled::<Block, SmallVec<[Block; 2]>>(flow.cfg.block_capacity()));
    for &branch in flow.cfg.reverse_postorder() {
        for &target in flow.cfg.successors(branch) {
            for (count, block) in std::iter::successors(Some(target), |&block| tree.parent(block)).enumerate() {
                if Some(block) == tree.parent(branch) || deciders[block].last() == Some(&branch) {
                    break;
                } else if count == MAX_DECIDED {
                    keep(branch);
                    break;
                }
                deciders[block].push(branch);
            }
        }
    }
    deciders
}
