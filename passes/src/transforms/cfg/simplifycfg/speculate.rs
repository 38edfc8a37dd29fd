//! Runs a few harmless instructions whichever way a branch goes, so that the branch can go.
//!
//! ```llvm
//! ; before                                       ; after
//!   br i1 %c, label %then, label %join             %next = add i32 %x, 2
//! then:                                            %r = select i1 %c, i32 %next, i32 %x
//!   %next = add i32 %x, 2
//!   br label %join
//! join:
//!   %r = phi i32 [ %next, %then ], [ %x, %entry ]
//! ```
//!
//! Likewise two branches with a target in common become one, on `a || b`. That is written as a `select`, since an `or`
//! would be poison where only `b`, which did not run, is.
//!
//! A load that moves passes only the branch, and is known not to fault.

use memopt_ir::cfg::Cfg;
use memopt_ir::{BinOp, Block, Const, Context, Cursor, Function, Inst, MdKind, Op, Position, Value};
use memopt_memssa::{Effects, ModuleFacts, merge};
use smallvec::SmallVec;

use super::has_small_phis;
use crate::utils::copies::{Copies, size_of};
use crate::utils::edges::{jump_to, phis_agree, set_terminator};
use crate::utils::weights::is_predictable;

/// What the instructions of both arms and the selects may cost together. A test and a jump are saved.
const MAX_COST: usize = 3;
/// What the second of two tests may cost, with its comparison.
const MAX_TEST_COST: usize = 2;
/// How many tests may become one. All of them then run even where the first would have decided.
const MAX_TESTS: usize = 4;
/// Instructions that cost nothing count towards this limit.
const MAX_INSTS: usize = 6;

/// What it costs to run the instructions of `block` early, if only one edge leads there and they can.
fn cost_of(effects: Effects, block: Block) -> Option<usize> {
    let Effects { ctx, func, .. } = effects;
    func.single_predecessor(block).filter(|_| func.address_label(block).is_none())?;
    let mut cost = 0;
    for (place, inst) in func.insts(block).take_while(|&inst| !func.op(inst).is_terminator()).enumerate() {
        let is_slow = matches!(
            func.op(inst),
            Op::Binary(BinOp::UDiv | BinOp::SDiv | BinOp::URem | BinOp::SRem | BinOp::FDiv | BinOp::FRem)
        );
        if place == MAX_INSTS || is_slow || !effects.is_speculatable(inst) {
            return None;
        }
        cost += size_of(ctx, func, inst);
    }
    Some(cost)
}

fn hoist(ctx: &Context, func: &mut Function, block: Block, before: Inst) {
    while let Some(inst) = func.first_inst(block).filter(|&inst| !func.op(inst).is_terminator()) {
        func.move_to(inst, Position::Before(before));
        merge::weaken_to_speculate(ctx, func, inst);
        // A call keeps a location, in case it is inlined.
        let own = func.location(inst).filter(|_| func.op(inst).call_sig().is_some());
        func.set_location(inst, func.location(before).or(own));
    }
}

fn targets(func: &Function, block: Block) -> Option<[Block; 2]> {
    let (Op::CondBr, &[_, if_true, if_false]) =
        (func.op(func.terminator(block)), func.operands(func.terminator(block)))
    else {
        return None;
    };
    Some([if_true.as_block()?, if_false.as_block()?]).filter(|it| it[0] != it[1] && !it.contains(&block))
}

pub(super) fn make_selects(ctx: &Context, facts: &ModuleFacts, func: &mut Function, block: Block) -> Option<()> {
    let (sides, branch, effects) = (targets(func, block)?, func.terminator(block), Effects { ctx, func, facts });
    let beyond = sides.map(|side| {
        let end = func.terminator(side);
        let is_plain = func.op(end) == Op::Br && func.metadata(ctx, end, MdKind::LOOP).is_none();
        is_plain.then(|| func.operand(end, 0).as_block().zip(cost_of(effects, side))).flatten()
    });
    // The blocks from which each side reaches the join.
    let (join, sources, cost) = match beyond {
        [Some((a, first)), Some((b, second))] if a == b => (a, sides, first + second),
        [Some((join, cost)), _] if join == sides[1] => (join, [sides[0], block], cost),
        [_, Some((join, cost))] if join == sides[0] => (join, [block, sides[1]], cost),
        _ => return None,
    };
    if join == block || !has_small_phis(func, join) {
        return None;
    }
    let arms =
        |phi| (phi, sources.map(|source| func.incoming_from(phi, source).expect("a phi has a value for each edge")));
    let differing: SmallVec<[(Inst, [Value; 2]); 4]> =
        func.phis(join).map(arms).filter(|it| it.1[0] != it.1[1]).collect();
    // A constant that decides the join's own branch is better left for `jump-threading`.
    let decides_branch = |&(phi, values): &(Inst, [Value; 2])| {
        let end = func.terminator(join);
        let is_test = |user| user == end || matches!(func.op(user), Op::ICmp(_)) && func.single_user(user) == Some(end);
        func.op(end) != Op::Ret
            && values.iter().any(|it| it.is_const())
            && func.users(phi).take(4).any(is_test)
            && func.incoming(phi).len() > 2
    };
    let is_awkward = |&(phi, _): &(Inst, _)| ctx.is_aggregate(func.inst_type(phi));
    if cost + differing.len() > MAX_COST
        || is_predictable(ctx, func, branch)
        || differing.iter().any(|it| decides_branch(it) || is_awkward(it))
    {
        return None;
    }
    sources.iter().filter(|&&source| source != block).for_each(|&source| hoist(ctx, func, source, branch));
    if !sources.contains(&block) {
        Copies::default().add_edge(func, join, sources[0], block);
        func.set_operand(branch, 1, join.into());
    }
    for (phi, [if_true, if_false]) in differing {
        let (ty, condition, profile) =
            (func.inst_type(phi), func.operand(branch, 0), func.metadata(ctx, branch, MdKind::PROF));
        let select = Cursor::before(ctx, func, branch).inst(Op::Select, ty, &[condition, if_true, if_false]);
        func.set_metadata(ctx, select, MdKind::PROF, profile);
        let place = func.incoming(phi).position(|(_, source)| source == block).expect("the block leads to the join");
        func.set_operand(phi, 2 * place, select.into());
    }
    jump_to(ctx, func, block, join);
    for source in sources.into_iter().filter(|&source| source != block) {
        set_terminator(ctx, func, source, Op::Unreachable, &[]);
    }
    Some(())
}

pub(super) fn merge_conditions(
    ctx: &Context,
    facts: &ModuleFacts,
    func: &mut Function,
    cfg: &Cfg,
    block: Block,
) -> Option<()> {
    let (sides, branch) = (targets(func, block)?, func.terminator(block));
    let (side, inner_side, other) = [0, 1].into_iter().find_map(|side| {
        let (common, next) = (sides[side], sides[1 - side]);
        let inner = targets(func, next)?;
        let inner_side = inner.iter().position(|&target| target == common)?;
        let is_cheap = cost_of(Effects { ctx, func, facts }, next)? <= MAX_TEST_COST;
        let is_small = inner.iter().all(|&target| has_small_phis(func, target));
        (is_cheap && is_small && phis_agree(func, common, block, next)).then_some((
            side,
            inner_side,
            inner[1 - inner_side],
        ))
    })?;
    let next = sides[1 - side];
    let inner = func.terminator(next);
    if [branch, inner].iter().any(|&it| func.metadata(ctx, it, MdKind::PROF).is_some())
        || func.metadata(ctx, branch, MdKind::LOOP).is_some()
        // A hint on the second back edge, such as that the loop ends, says nothing of the first.
        || func.metadata(ctx, inner, MdKind::LOOP).is_some() && cfg.rank(sides[side]) <= cfg.rank(block)
    {
        return None;
    }
    let earlier_test = |&condition: &Value| match func.def(condition)? {
        (both, Op::Select | Op::Binary(BinOp::And | BinOp::Or)) => Some(func.operand(both, 0)),
        _ => None,
    };
    if std::iter::successors(Some(func.operand(branch, 0)), earlier_test).nth(MAX_TESTS - 1).is_some() {
        return None;
    }
    hoist(ctx, func, next, branch);
    let (first, mut second) = (func.operand(branch, 0), func.operand(inner, 0));
    let mut cursor = Cursor::before(ctx, func, branch);
    if side != inner_side {
        second = cursor.binary(BinOp::Xor, second, Const::TRUE.into());
    }
    let both = if side == 0 {
        cursor.select(first, Const::TRUE.into(), second)
    } else {
        cursor.select(first, second, Const::FALSE.into())
    };
    func.set_operand(branch, 0, both);
    func.set_operand(branch, 2 - side, other.into());
    func.set_metadata(ctx, branch, MdKind::LOOP, func.metadata(ctx, inner, MdKind::LOOP));
    Copies::default().add_edge(func, other, next, block);
    let end = set_terminator(ctx, func, next, Op::Unreachable, &[]);
    func.set_metadata(ctx, end, MdKind::LOOP, None);
    Some(())
}
