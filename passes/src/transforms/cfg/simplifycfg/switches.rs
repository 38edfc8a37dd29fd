//! A chain of tests of one value becomes a switch, and a switch that tells only two things apart becomes a test.
//!
//! ```llvm
//! ; before                                          ; after
//!   %is_a = icmp eq i8 %c, 97                       switch i8 %c, label %other [ i8 97, label %a
//!   br i1 %is_a, label %a, label %next                                           i8 120, label %x ]
//! next:
//!   %is_x = icmp eq i8 %c, 120
//!   br i1 %is_x, label %x, label %other
//! ```

use memopt_ir::{BinOp, Block, Context, Cursor, Function, IntPred, MdKind, Op, Value};
use rustc_hash::FxHashSet;

use super::dead_ends::is_dead_end;
use super::has_small_phis;
use crate::utils::constants::taken_target;
use crate::utils::copies::Copies;
use crate::utils::edges::{phis_agree, set_terminator};
use crate::utils::weights::{set_weights, weights};

/// Each merge reads the cases so far, so a longer chain is cut into several switches.
const MAX_MERGED_CASES: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Case {
    pub(super) value: Value,
    pub(super) target: Block,
    weight: Option<u64>,
}

/// A switch, or a branch on whether an integer equals a constant.
pub(super) struct Cases {
    pub(super) tested: Value,
    pub(super) default: Block,
    default_weight: Option<u64>,
    pub(super) list: Vec<Case>,
}

impl Cases {
    pub(super) fn of(ctx: &Context, func: &Function, block: Block) -> Option<Self> {
        let terminator = func.terminator(block);
        let (tested, operands, default_place) = match (func.op(terminator), func.operands(terminator)) {
            (Op::Switch, [tested, operands @ ..]) => (*tested, operands.to_vec(), 0),
            (Op::CondBr, &[condition, if_true, if_false]) => {
                let (test, Op::ICmp(relation @ (IntPred::Eq | IntPred::Ne))) = func.def(condition)? else {
                    return None;
                };
                ctx.as_u64(func.operand(test, 1)).and(func.single_user(test))?;
                let (equal, other) = if relation == IntPred::Eq { (if_true, if_false) } else { (if_false, if_true) };
                (func.operand(test, 0), vec![other, func.operand(test, 1), equal], usize::from(relation == IntPred::Eq))
            }
            _ => return None,
        };
        let weights = weights(ctx, func, terminator);
        let weight = |place: usize| weights.as_ref().map(|weights| weights[place ^ default_place]);
        let case = |(place, pair): (usize, &[Value])| {
            Some(Case { value: pair[0], target: pair[1].as_block()?, weight: weight(place + 1) })
        };
        let list = operands[1..].chunks_exact(2).enumerate().map(case).collect::<Option<_>>()?;
        Some(Self { tested, default: operands[0].as_block()?, default_weight: weight(0), list })
    }

    /// Ends `block` with these cases, whose targets are among its successors.
    pub(super) fn install(&self, ctx: &Context, func: &mut Function, block: Block) {
        let switch = set_terminator(ctx, func, block, Op::Switch, &self.operands());
        let weights: Option<Vec<u64>> =
            [self.default_weight].into_iter().chain(self.list.iter().map(|it| it.weight)).collect();
        set_weights(ctx, func, switch, weights.as_deref());
    }

    fn operands(&self) -> Vec<Value> {
        [self.tested, self.default.into()]
            .into_iter()
            .chain(self.list.iter().flat_map(|it| [it.value, it.target.into()]))
            .collect()
    }
}

pub(super) fn simplify(ctx: &Context, func: &mut Function, block: Block) -> bool {
    let is_switch = func.op(func.terminator(block)) == Op::Switch;
    is_switch && branch_on_select(ctx, func, block).is_some()
        || absorb_default(ctx, func, block).is_some()
        || is_switch && narrow(ctx, func, block).is_some()
}

/// A switch on one of two constants is a branch on what chose between them.
fn branch_on_select(ctx: &Context, func: &mut Function, block: Block) -> Option<()> {
    let switch = func.terminator(block);
    let (select, Op::Select) = func.def(func.operand(switch, 0))? else { return None };
    let [if_true, if_false] = [1, 2].map(|position| taken_target(ctx, func, switch, func.operand(select, position)));
    // A select on `undef` picks an arm, where a branch on it is undefined behaviour.
    let (targets, condition) = ([if_true?, if_false?], func.operand(select, 0));
    let condition = Cursor::before(ctx, func, switch).inst(Op::Freeze, memopt_ir::Type::I1, &[condition]);
    set_terminator(ctx, func, block, Op::CondBr, &[condition.into(), targets[0].into(), targets[1].into()]);
    Some(())
}

/// Takes in the cases of a default block that does nothing but test the same value.
fn absorb_default(ctx: &Context, func: &mut Function, block: Block) -> Option<()> {
    let is_bare = |next: Block| {
        let (first, end) = (func.first_inst(next), func.terminator(next));
        let is_test = |first| {
            func.next_inst(first) == Some(end)
                && matches!(func.op(first), Op::ICmp(_))
                && func.single_user(first) == Some(end)
        };
        func.single_predecessor(next).is_some()
            && next != block
            && first.is_some_and(|first| first == end || is_test(first))
    };
    func.successors(block).take(2).find(|&next| is_bare(next))?;
    let mut outer = Cases::of(ctx, func, block).filter(|it| is_bare(it.default) && it.list.len() < MAX_MERGED_CASES)?;
    let (next, ends) = (outer.default, [func.terminator(block), func.terminator(outer.default)]);
    let inner = Cases::of(ctx, func, next).filter(|inner| inner.tested == outer.tested)?;
    // A switch would lose the order of the tests, which weights say is worth keeping.
    let has_hints =
        ends.iter().any(|&end| [MdKind::PROF, MdKind::LOOP].iter().any(|&it| func.metadata(ctx, end, it).is_some()));
    let old_targets: FxHashSet<Block> = func.successors(block).collect();
    let fits = |target| {
        has_small_phis(func, target) && (!old_targets.contains(&target) || phis_agree(func, target, block, next))
    };
    if has_hints || !func.successors(next).all(fits) {
        return None;
    }
    let taken: FxHashSet<Value> = outer.list.iter().map(|case| case.value).collect();
    let added: Vec<Case> = inner.list.into_iter().filter(|case| !taken.contains(&case.value)).collect();
    for target in added.iter().map(|case| case.target).chain([inner.default]) {
        Copies::default().add_edge(func, target, next, block);
    }
    outer.list.extend(added);
    outer.default = inner.default;
    let condition = func.operand(ends[0], 0);
    Cursor::after(ctx, func, ends[0]).inst(Op::Switch, memopt_ir::Type::VOID, &outer.operands());
    func.erase(ends[0]);
    set_terminator(ctx, func, next, Op::Unreachable, &[]);
    condition.as_inst().filter(|_| condition != outer.tested).into_iter().for_each(|test| func.erase(test));
    Some(())
}

/// Drops the cases that go where the default does, and makes a test of a switch whose cases are one range.
fn narrow(ctx: &Context, func: &mut Function, block: Block) -> Option<()> {
    let mut cases = Cases::of(ctx, func, block)?;
    let (count, first) = (cases.list.len(), *cases.list.first()?);
    let last = cases.list.iter().rev().find(|case| case.target != first.target).copied().unwrap_or(first);
    if is_dead_end(ctx, func, cases.default)
        && cases.list.iter().all(|it| [first.target, last.target].contains(&it.target))
    {
        let is_first_rarer = cases.list.iter().filter(|case| case.target == first.target).count() * 2 <= count;
        (cases.default, cases.default_weight) = (if is_first_rarer { last.target } else { first.target }, Some(0));
    }
    for case in cases.list.extract_if(.., |case| case.target == cases.default) {
        cases.default_weight = cases.default_weight.zip(case.weight).map(|(a, b)| a + b);
    }
    let numbers: Option<Vec<u64>> = cases.list.iter().map(|case| ctx.as_u64(case.value)).collect();
    let ends = numbers.and_then(|it| it.iter().copied().min().zip(it.iter().copied().max()));
    let is_range = |&(low, high): &(u64, u64)| {
        high - low == cases.list.len() as u64 - 1 && cases.list.iter().all(|case| case.target == cases.list[0].target)
    };
    let Some((low, high)) = ends.filter(is_range) else {
        return (cases.list.len() < count).then(|| cases.install(ctx, func, block));
    };
    let (ty, switch) = (func.type_of(ctx, cases.tested), func.terminator(block));
    let (number, mut cursor) = (|it: u64| Value::from(ctx.uint(ty, it.into())), Cursor::before(ctx, func, switch));
    let condition = if low == high {
        cursor.icmp(IntPred::Eq, cases.tested, number(low))
    } else {
        let offset = cursor.binary(BinOp::Add, cases.tested, number(low.wrapping_neg()));
        cursor.icmp(IntPred::Ule, offset, number(high - low))
    };
    let branch =
        set_terminator(ctx, func, block, Op::CondBr, &[condition, cases.list[0].target.into(), cases.default.into()]);
    let weights = cases.list.iter().map(|case| case.weight).sum::<Option<u64>>().zip(cases.default_weight);
    set_weights(ctx, func, branch, weights.map(<[u64; 2]>::from).as_ref().map(|it| &it[..]));
    Some(())
}
