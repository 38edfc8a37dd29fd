//! What a branch says about values.

use crate::{BinOp, Block, CastOp, Const, Context, Flags, Function, IntPred, Op, Type, Value};

/// Adds to `facts` the values of the operands of `value` that follow from its being `constant`: if `and i1 %a, %b` is
/// true, so are `%a` and `%b`. Nothing follows for a pointer, since equal pointers may differ in provenance.
pub fn implications(
    ctx: &Context,
    func: &Function,
    value: Value,
    constant: Const,
    facts: &mut impl Extend<(Value, Const)>,
) {
    let Some((inst, op)) = func.def(value).filter(|&(inst, _)| func.inst_type(inst) == Type::I1) else {
        return;
    };
    let holds = constant == Const::TRUE;
    match (op, func.operands(inst)) {
        (Op::Binary(BinOp::And), &[a, b]) if holds => facts.extend([(a, constant), (b, constant)]),
        (Op::Binary(BinOp::Or), &[a, b]) if !holds => facts.extend([(a, constant), (b, constant)]),
        (Op::Select, &[a, b, no]) if holds && no == Const::FALSE.into() => facts.extend([(a, constant), (b, constant)]),
        (Op::Select, &[a, yes, b]) if !holds && yes == Const::TRUE.into() => {
            facts.extend([(a, constant), (b, constant)])
        }
        (Op::Binary(BinOp::Xor), &[a, one]) if one == Const::TRUE.into() => facts.extend([(a, Const::bool(!holds))]),
        (Op::Cast(CastOp::Trunc), &[wide]) if func.flags(inst).contains(Flags::NUW) => {
            facts.extend([(wide, ctx.uint(func.type_of(ctx, wide), holds.into()))]);
        }
        (Op::ICmp(condition), &[a, b]) if condition == if holds { IntPred::Eq } else { IntPred::Ne } => {
            let as_number = |value: Value| value.as_const().filter(|&constant| ctx.as_int(constant).is_some());
            facts.extend(as_number(b).map(|number| (a, number)).or(as_number(a).map(|number| (b, number))));
        }
        _ => {}
    }
}

/// False if the terminator of `from` branches on a constant that leads elsewhere than `to`.
#[inline]
pub fn is_edge_taken(ctx: &Context, func: &Function, from: Block, to: Block) -> bool {
    let terminator = func.terminator(from);
    match (func.op(terminator), func.operands(terminator)) {
        (Op::CondBr, &[condition, if_true, _]) if condition == Const::TRUE.into() => if_true == to.into(),
        (Op::CondBr, &[condition, _, if_false]) if condition == Const::FALSE.into() => if_false == to.into(),
        // Asking for each edge of a large switch would be quadratic.
        (Op::Switch, &[value, default, ref cases @ ..]) if ctx.as_int(value).is_some() && cases.len() <= 512 => {
            cases.chunks_exact(2).find(|case| case[0] == value).map_or(default, |case| case[1]) == to.into()
        }
        _ => true,
    }
}
