//! The value of an instruction when some of its operands are taken to be other values.

use memopt_ir::{Block, Context, Function, Inst, Op, Value, fold};

/// A value that may replace `inst` of `source` if each operand is what `operand` gives for it. Those values, and the
/// result, belong to `func`.
#[inline]
pub(crate) fn fold_with(
    ctx: &Context,
    func: &Function,
    (source, inst): (&Function, Inst),
    operand: impl Fn(Value) -> Value,
) -> Option<Value> {
    let ty = source.inst_type(inst);
    match (source.op(inst), source.operands(inst)) {
        (Op::Binary(op), &[left, right]) => fold::simplify_binary(ctx, func, op, ty, operand(left), operand(right)),
        (Op::ICmp(relation), &[left, right]) => {
            fold::simplify_icmp(ctx, func, relation, ty, operand(left), operand(right))
        }
        (Op::Cast(op), &[value]) => fold::simplify_cast(ctx, func, op, operand(value), ty),
        (Op::Select, &[condition, if_true, if_false]) => {
            Some(operand(if ctx.as_u64(operand(condition))? == 1 { if_true } else { if_false }))
        }
        (Op::ExtractValue(path), &[aggregate]) => {
            let whole = operand(aggregate).as_const()?;
            ctx.indices(path).iter().try_fold(whole, |outer, &index| ctx.member(outer, index.into())).map(Value::from)
        }
        (Op::Load(access), &[pointer]) if access.is_simple() => {
            fold::load_from_constant(ctx, operand(pointer).as_const()?, ty).map(Value::from)
        }
        _ => None,
    }
}

/// Where a conditional branch or switch goes if `tested` is the value that it tests.
pub(crate) fn taken_target(ctx: &Context, func: &Function, terminator: Inst, tested: Value) -> Option<Block> {
    let number = ctx.as_int(tested)?.unsigned();
    let target = match (func.op(terminator), func.operands(terminator)) {
        (Op::CondBr, &[_, if_true, if_false]) => [if_false, if_true][number as usize],
        (Op::Switch, [_, default, cases @ ..]) => {
            cases.chunks_exact(2).find(|case| case[0] == tested).map_or(*default, |case| case[1])
        }
        _ => return None,
    };
    target.as_block()
}

/// The value that the terminator of `block` tests, if it is a conditional branch or a switch.
#[inline]
pub(crate) fn tested_value(func: &Function, block: Block) -> Option<Value> {
    let terminator = func.terminator(block);
    matches!(func.op(terminator), Op::CondBr | Op::Switch).then(|| func.operand(terminator, 0))
}

/// What constant propagation has found of a value so far. It only ever moves down this list.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Lattice {
    #[default]
    Unknown,
    Constant(memopt_ir::Const),
    Varying,
}

impl Lattice {
    /// The place of a value that the analysis does not follow.
    pub(crate) fn of(ctx: &Context, value: Value) -> Self {
        value.as_const().filter(|&constant| !ctx.is_undef_or_poison(constant)).map_or(Self::Varying, Self::Constant)
    }

    /// Allows `other` too, and says whether that is a change.
    pub(crate) fn lower(&mut self, other: Self) -> bool {
        let met = match (*self, other) {
            (Self::Unknown, it) | (it, Self::Unknown) => it,
            (ours, theirs) if ours == theirs => ours,
            _ => Self::Varying,
        };
        std::mem::replace(self, met) != met
    }
}
