//! Whether a pointer can be null at some place.
//!
//! ```llvm
//!   %length = load i64, ptr %node                            ; so %node is not null from here on
//! loop:
//!   %item = phi ptr [ %node, %entry ], [ %next, %loop ]      ; nor is this, by induction
//!   %next = getelementptr inbounds i8, ptr %item, i64 16
//! ```
//!
//! Rust's iterators give such pointers as an `Option`, which each iteration tests. Cost: a search of fixed size.

use memopt_ir::cfg::Flow;
use memopt_ir::{Const, Flags, Inst, IntPred, Intrinsic, Op, Type, Value, fold};
use memopt_memssa::Effects;
use smallvec::SmallVec;

/// How many pointers one search may look at, and how many uses of each.
const MAX_POINTERS: usize = 12;
const MAX_USES: usize = 16;

/// Whether `pointer` is poison or else not null when control reaches `place`.
pub(crate) fn is_non_null(effects: Effects, flow: &Flow, pointer: Value, place: Inst) -> bool {
    let Effects { ctx, func, .. } = effects;
    if func.type_of(ctx, pointer) != Type::PTR || effects.is_null_valid() {
        return false;
    }
    let mut pending: SmallVec<[(Value, Inst); 8]> = smallvec::smallvec![(pointer, place)];
    let mut assumed = SmallVec::<[Inst; 8]>::new();
    for _ in 0..MAX_POINTERS {
        let Some((pointer, place)) = pending.pop() else { return true };
        let is_null = fold::simplify_icmp(ctx, func, IntPred::Eq, Type::I1, pointer, ctx.zero(Type::PTR).into());
        if is_null == Some(Const::FALSE.into()) || is_ruled_out(effects, flow, pointer, place) {
            continue;
        }
        match func.def(pointer) {
            Some((gep, Op::Gep(_))) if func.flags(gep).contains(Flags::INBOUNDS) => {
                pending.push((func.operand(gep, 0), place));
            }
            Some((phi, Op::Phi)) if assumed.contains(&phi) => {}
            Some((phi, Op::Phi)) if func.incoming(phi).len() <= MAX_POINTERS => {
                assumed.push(phi);
                let reached = func.incoming(phi).filter(|&(_, from)| flow.cfg.is_reachable(from));
                pending.extend(reached.map(|(value, from)| (value, func.terminator(from))));
            }
            _ => return false,
        }
    }
    false
}

/// Whether an access, a branch or an assumption before `place` shows that `pointer` is not null.
fn is_ruled_out(Effects { ctx, func, .. }: Effects, flow: &Flow, pointer: Value, place: Inst) -> bool {
    let has_run = |inst| flow.cfg.is_reachable(func.block_of(inst)) && flow.precedes(func, inst, place);
    let accesses = |user: Inst, address: Value| {
        let access = func.as_load(user).map(|it| (it.pointer, it.access, it.ty));
        let access =
            access.or_else(|| func.as_store(user).map(|it| (it.pointer, it.access, func.type_of(ctx, it.value))));
        access.is_some_and(|(accessed, access, ty)| {
            accessed == address && !access.volatile && ctx.store_bytes(ty) > Some(0)
        }) && has_run(user)
    };
    let relies_on = |user: Inst, relation: IntPred| match (func.op(user), func.operands(user)) {
        (Op::CondBr, &[_, if_true, if_false]) => {
            let taken = if relation == IntPred::Ne { if_true } else { if_false };
            taken.as_block().is_some_and(|taken| {
                func.single_predecessor(taken).is_some()
                    && flow.cfg.is_reachable(taken)
                    && flow.dom.dominates(taken, func.block_of(place))
            })
        }
        _ => relation == IntPred::Ne && func.intrinsic(ctx, user) == Some(Intrinsic::Assume) && has_run(user),
    };
    func.users(pointer).take(MAX_USES).any(|user| match func.op(user) {
        // An `inbounds` offset from null is null or poison.
        Op::Gep(_) => {
            func.flags(user).contains(Flags::INBOUNDS)
                && func.users(user).take(MAX_USES).any(|it| accesses(it, user.into()))
        }
        Op::ICmp(relation @ (IntPred::Eq | IntPred::Ne)) => {
            let is_condition =
                |&slot: &_| func.use_position(slot) == usize::from(func.op(func.user(slot)) != Op::CondBr);
            ctx.is_zero(func.operand(user, 1))
                && func.uses(user).take(MAX_USES).filter(is_condition).any(|slot| relies_on(func.user(slot), relation))
        }
        _ => accesses(user, pointer),
    })
}
