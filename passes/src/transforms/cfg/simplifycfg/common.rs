//! What every successor starts with is done before the branch, and what every predecessor ends with after the join.
//!
//! ```llvm
//! ; before                                  ; after
//! a:    store i32 1, ptr %p                 join:
//!       br label %join                        %v = phi i32 [ 1, %a ], [ 2, %b ]
//! b:    store i32 2, ptr %p                   store i32 %v, ptr %p
//!       br label %join
//! ```
//!
//! The blocks are read in step from their ends, so an instruction passes nothing but a branch. The merged instruction is
//! a new one, since what was known of either original need not hold for both.

use memopt_ir::debug_info::merge_locations;
use memopt_ir::{AttrKind, Block, Context, Function, Inst, Op, Position, Value};
use memopt_memssa::{Effects, ModuleFacts, merge};
use smallvec::SmallVec;

use crate::utils::copies::can_copy;

/// A join with more predecessors rarely has an instruction in all of them.
const MAX_BLOCKS: usize = 8;

type Group = SmallVec<[Inst; 4]>;

/// Whether one instruction can do the work of all of `group`, operands aside.
fn are_alike(effects: Effects, group: &[Inst]) -> bool {
    let Effects { ctx, func, .. } = effects;
    let (first, op) = (group[0], func.op(group[0]));
    let is_alike = |&other: &Inst| {
        func.op(other) == op
            && func.inst_type(other) == func.inst_type(first)
            && func.operands(other).len() == func.operands(first).len()
    };
    let can_merge = || match op {
        Op::Load(access) | Op::Store(access) => access.is_simple(),
        Op::Call(_) => func.as_call(ctx, first).is_some_and(|call| {
            // The operands of a bundle may have to be constants, and `llvm.experimental.deoptimize` needs its `ret`.
            call.sig.bundles.is_empty()
                && !call.has(AttrKind::NoMerge)
                && !group.iter().any(|&inst| effects.is_guaranteed_tail_call(inst))
                && can_copy(ctx, func, first)
        }),
        _ => op.is_arithmetic(),
    };
    group.iter().all(is_alike) && can_merge()
}

fn merged_copy(ctx: &Context, func: &mut Function, group: &[Inst], position: Position) -> Inst {
    let merged = func.clone_inst(group[0]);
    func.insert(merged, position);
    for &other in &group[1..] {
        func.set_flags(merged, func.flags(merged) & func.flags(other));
        merge::merge_access_metadata(ctx, func, merged, other);
        let location = merge_locations(ctx, func.location(merged), func.location(other));
        func.set_location(merged, location.or(func.location(merged)));
    }
    merged
}

pub(super) fn hoist(ctx: &Context, facts: &ModuleFacts, func: &mut Function, block: Block) -> Option<()> {
    let branch = func.terminator(block);
    if func.op(branch) != Op::CondBr
        || func.successors(block).any(|next| func.single_predecessor(next).is_none() || next == block)
    {
        return None;
    }
    let group: Group = func.successors(block).map(|next| func.first_inst(next)).collect::<Option<_>>()?;
    if func.operands(group[0]) != func.operands(group[1]) || !are_alike(Effects { ctx, func, facts }, &group) {
        return None;
    }
    let merged = merged_copy(ctx, func, &group, Position::Before(branch));
    group.into_iter().for_each(|inst| func.replace_and_erase(inst, merged));
    Some(())
}

pub(super) fn sink(ctx: &Context, facts: &ModuleFacts, func: &mut Function, join: Block) -> Option<()> {
    let last_of =
        |jump: Inst| func.previous_inst(jump).filter(|_| func.op(jump) == Op::Br && func.block_of(jump) != join);
    let group: Group = func.users(join).take(MAX_BLOCKS + 1).map(last_of).collect::<Option<_>>()?;
    if !(2..=MAX_BLOCKS).contains(&group.len()) || !are_alike(Effects { ctx, func, facts }, &group) {
        return None;
    }
    let (first, op) = (group[0], func.op(group[0]));
    let result = func.single_user(first).filter(|&phi| matches!(func.op(phi), Op::Phi) && func.block_of(phi) == join);
    let feeds_result = |&inst: &Inst| match result {
        Some(phi) => {
            func.single_user(inst) == Some(phi) && func.incoming_from(phi, func.block_of(inst)) == Some(inst.into())
        }
        None => !func.is_used(inst),
    };
    let column = |position: usize| {
        group.iter().map(|&inst| func.operand(inst, position)).collect::<SmallVec<[Value; 4]>>().into_iter()
    };
    let mut differing =
        (0..func.operands(first).len()).filter(|&it| column(it).any(|value| value != func.operand(first, it)));
    let position = differing.next();
    // An operand that the join itself defines would, after the move, be that of the next time round a loop.
    let is_from_join = |&value: &Value| value.as_inst().is_some_and(|it| func.block_of(it) == join);
    if differing.next().is_some() || !group.iter().all(feeds_result) || func.operands(first).iter().any(is_from_join) {
        return None;
    }
    let mut incoming: SmallVec<[Value; 8]> = SmallVec::new();
    if let Some(position) = position {
        // A varying callee, address, field or divisor would hide more than the merge saves.
        let can_vary = match op {
            Op::Store(_) => position == 0,
            Op::Call(_) => {
                position > 0
                    && !crate::utils::copies::is_intrinsic_call(ctx, func, first)
                    && !ctx.is_pointer(func.type_of(ctx, func.operand(first, position)))
            }
            Op::Binary(_) | Op::ICmp(_) | Op::Cast(_) => column(position).all(|value| !value.is_const()),
            _ => false,
        };
        let ty = func.type_of(ctx, func.operand(first, position));
        if !can_vary || ty == memopt_ir::Type::TOKEN || column(position).any(|value| func.type_of(ctx, value) != ty) {
            return None;
        }
        incoming.extend(group.iter().flat_map(|&inst| [func.operand(inst, position), func.block_of(inst).into()]));
    }
    let merged = merged_copy(ctx, func, &group, Position::Before(func.first_non_phi(join)));
    if let Some(position) = position {
        let phi = func.create_inst(Op::Phi, func.type_of(ctx, incoming[0]), &incoming);
        func.insert(phi, func.start_of(join));
        func.set_operand(merged, position, phi.into());
    }
    result.into_iter().for_each(|phi| func.replace_and_erase(phi, merged));
    group.into_iter().for_each(|inst| func.erase(inst));
    Some(())
}
