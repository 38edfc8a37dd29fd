//! The metadata on instructions that passes read or merge.

use super::body::{BodyChecker, Memo};
use super::{Check, typing};
use crate::{Align, CastOp, Context, Inst, Md, MdKind, NodeKind, Op, Type};

impl BodyChecker<'_> {
    pub fn attachments(&mut self, inst: Inst) -> Check {
        let (ctx, op, ty) = (self.ctx, self.func.op(inst), self.func.inst_type(inst));
        let is_load = matches!(op, Op::Load(_));
        let is_access =
            is_load || matches!(op, Op::Store(_) | Op::Call(_) | Op::VaArg | Op::AtomicRmw(..) | Op::CmpXchg { .. });
        for &(kind, md) in ctx.attachments(self.func.attachments(inst)) {
            let is_in_place = match kind {
                MdKind::TBAA => is_access,
                MdKind::RANGE => is_load || matches!(op, Op::Call(_) | Op::Invoke(_)),
                MdKind::NONNULL | MdKind::ALIGN => is_load && ctx.is_pointer(ty),
                MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => {
                    (is_load || op == Op::Cast(CastOp::IntToPtr)) && ctx.is_pointer(ty)
                }
                MdKind::INVARIANT_GROUP => is_load || matches!(op, Op::Store(_)),
                MdKind::FPMATH => typing::has_float_lanes(ctx, ty),
                _ => true,
            };
            ensure!(is_in_place, "this instruction cannot have '!{}'", ctx.md_kind_name(kind).escape_ascii());
            match kind {
                MdKind::RANGE => check_range(ctx, md, ctx.scalar_type(ty))?,
                MdKind::PROF => self.check_branch_weights(inst, md)?,
                _ if self.memo.attachments.contains(&(kind, md)) => {}
                _ => {
                    check_node(ctx, kind, md, self.memo)?;
                    self.memo.attachments.insert((kind, md));
                }
            }
        }
        Ok(())
    }

    fn check_branch_weights(&self, inst: Inst, md: Md) -> Check {
        let (ctx, op) = (self.ctx, self.func.op(inst));
        let mut operands = ctx.md_tuple(md).into_iter().flatten().peekable();
        let name = operands.next().and_then(|name| ctx.md_string(name?)).ok_or("'!prof' starts with a string")?;
        if name != b"branch_weights" {
            ensure!(
                matches!(name, b"VP" | b"unknown"),
                "an instruction's '!prof' is 'branch_weights', 'VP' or 'unknown'"
            );
            return Ok(());
        }
        operands.next_if(|origin| origin.is_some_and(|origin| ctx.md_string(origin).is_some()));
        let count = operands.try_fold(0, |count, weight| md_int(ctx, weight).map(|_| count + 1));
        let count = count.ok_or("a branch weight is an integer")?;
        let fits = match op {
            Op::Invoke(_) => count == 1 || count == 2,
            Op::Call(_) => count == 1,
            Op::Select => count == 2,
            _ => op.is_terminator() && count > 0 && count == self.func.successors(self.func.block_of(inst)).count(),
        };
        ensure!(fits, "the number of branch weights does not suit this instruction");
        Ok(())
    }
}

/// The integer that an operand wraps.
pub(super) fn md_int(ctx: &Context, operand: Option<Md>) -> Option<crate::Int> {
    ctx.as_int(ctx.md_const(operand?)?)
}

fn check_node(ctx: &Context, kind: MdKind, md: Md, memo: &mut Memo) -> Check {
    let length = ctx.md_tuple(md).map(|operands| operands.len());
    let number = || md_int(ctx, ctx.md_tuple(md)?.next()?).filter(|int| int.bits() == 64 && length == Some(1));
    match kind {
        MdKind::TBAA => memo.tbaa.check_tag(ctx, md)?,
        MdKind::ALIAS_SCOPE | MdKind::NOALIAS => check_scope_list(ctx, md, memo)?,
        MdKind::NONNULL => ensure!(length == Some(0), "'!nonnull' is an empty node"),
        MdKind::DEREFERENCEABLE | MdKind::DEREFERENCEABLE_OR_NULL => {
            ensure!(number().is_some(), "a number of bytes is one i64")
        }
        MdKind::ALIGN => {
            ensure!(
                number().and_then(|int| Align::from_bytes(int.unsigned() as u64)).is_some(),
                "'!align' is one i64, a power of two"
            )
        }
        MdKind::FPMATH => {
            let accuracy = ctx.md_tuple(md).and_then(|mut operands| ctx.md_const(operands.next()??));
            let is_accuracy =
                accuracy.is_some_and(|value| ctx.constant(value).ty == Type::FLOAT && !ctx.is_zero(value));
            ensure!(is_accuracy && length == Some(1), "'!fpmath' is one positive float");
        }
        MdKind::ACCESS_GROUP => {
            let is_group =
                |md: Md| ctx.md_is_distinct(md) && ctx.md_tuple(md).is_some_and(|operands| operands.len() == 0);
            let is_list = || ctx.md_tuple(md).is_some_and(|mut groups| groups.all(|group| group.is_some_and(is_group)));
            ensure!(is_group(md) || is_list(), "an access group is an empty distinct node");
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn check_scope_list(ctx: &Context, list: Md, memo: &mut Memo) -> Check {
    // A scope or a domain starts with itself or with a string, and may end with a description.
    let check_part = |part: Option<Md>, length: usize| -> Option<Option<Md>> {
        let operands: smallvec::SmallVec<[Option<Md>; 4]> = ctx.md_tuple(part?)?.take(4).collect();
        let is_string = |operand: &Option<Md>| operand.is_some_and(|md| ctx.md_string(md).is_some());
        let (fixed, description) = operands.split_at_checked(length)?;
        let is_valid =
            (fixed[0] == part || is_string(&fixed[0])) && description.len() <= 1 && description.iter().all(is_string);
        is_valid.then_some(fixed[length - 1])
    };
    ensure!(ctx.md_node_kind(list) == Some(NodeKind::Tuple), "a list of alias scopes is a tuple");
    for scope in ctx.md_tuple(list).into_iter().flatten() {
        if memo.scopes.contains(&scope) {
            continue;
        }
        let domain = check_part(scope, 2).ok_or("an alias scope is its name, its domain and perhaps a description")?;
        check_part(domain, 1).ok_or("an alias domain is its name and perhaps a description")?;
        memo.scopes.insert(scope);
    }
    Ok(())
}

fn check_range(ctx: &Context, md: Md, ty: Type) -> Check {
    let has_type = |bound: Option<Md>| {
        bound
            .and_then(|md| ctx.md_const(md))
            .is_some_and(|bound| ctx.constant(bound).ty == ty && !ctx.is_undef_or_poison(bound))
    };
    let bounds: smallvec::SmallVec<[Option<Md>; 4]> = ctx.md_tuple(md).into_iter().flatten().collect();
    let is_list = !bounds.is_empty()
        && bounds.len().is_multiple_of(2)
        && typing::is_int(ctx, ty)
        && bounds.iter().copied().all(has_type);
    ensure!(is_list, "'!range' lists pairs of integers of the instruction's type");
    ensure!(bounds.chunks(2).all(|pair| pair[0] != pair[1]), "a range is neither empty nor full");
    // Only the last range may wrap around, so the bounds before its end must rise.
    let Some(values) =
        bounds.iter().map(|&bound| md_int(ctx, bound).map(|int| int.signed())).collect::<Option<Vec<_>>>()
    else {
        return Ok(());
    };
    if let [first, _, .., low, high] = values[..] {
        let is_sorted = values[..values.len() - 1].is_sorted_by(|a, b| a < b) && (low < high || high < first);
        ensure!(is_sorted, "the ranges must be in order, and neither overlap nor touch");
    }
    Ok(())
}
