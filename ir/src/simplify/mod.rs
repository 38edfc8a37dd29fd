//! Folding: finding a constant, or a value that already exists, that an instruction may be replaced by.
//!
//! Nothing here creates or changes an instruction. A result may be more defined than the instruction, never less: poison
//! may become anything, and `undef` any value but poison. A pointer is never derived from an integer that came from
//! it, since that would change its provenance.
//!
//! Cost: passes ask about every instruction, so each rule starts with a test of an operand's tag, and every search
//! through operands has a small fixed depth.

mod aggregate;
mod binary;
pub(crate) mod bytes;
mod cast;
mod compare;
mod float;
mod intrinsic;
mod pointer;

pub use self::aggregate::find_member_value;
pub(crate) use self::aggregate::{insert_value, vector_operation};
pub use self::binary::simplify_binary;
pub use self::cast::simplify_cast;
pub use self::compare::simplify_icmp;
pub use self::pointer::load_from_constant;
use crate::cfg::Flow;
use crate::eval::{as_uniform_int, build_vector};
use crate::facts::is_well_defined;
use crate::{Const, ConstKind, Context, Flags, Function, Inst, IntPred, Op, Type, Value};

/// A value that may replace `inst`, which is reachable. It is available wherever `inst` is, and is never `inst`.
#[inline]
pub fn simplify(ctx: &Context, func: &Function, flow: &Flow, inst: Inst) -> Option<Value> {
    let (ty, operands) = (func.inst_type(inst), func.operands(inst));
    let found = match (func.op(inst), operands) {
        (Op::Load(access), &[pointer]) if pointer.is_const() && !access.volatile && access.is_unordered() => {
            load_from_constant(ctx, pointer.as_const()?, ty).map(Value::from)
        }
        (Op::Gep(element), _) => pointer::simplify_gep(ctx, func, inst, element),
        (Op::Binary(op), &[left, right]) => simplify_binary(ctx, func, op, ty, left, right),
        (Op::Cast(op), &[value]) => simplify_cast(ctx, func, op, value, ty),
        (Op::ICmp(condition), &[left, right]) => simplify_icmp(ctx, func, condition, ty, left, right),
        (Op::FCmp(condition), &[left, right]) => float::simplify_fcmp(ctx, func, condition, ty, left, right),
        (Op::FNeg, &[value]) => float::simplify_fneg(ctx, func, ty, value),
        (Op::Phi, _) => simplify_phi(ctx, func, flow, inst),
        (Op::Select, &[condition, if_true, if_false]) => simplify_select(ctx, func, condition, if_true, if_false),
        (Op::Freeze, &[value]) if ctx.is_undef_or_poison(value) => ctx.fixed_layout(ty).map(|_| ctx.zero(ty).into()),
        (Op::Freeze, &[value]) => is_well_defined(ctx, func, value).then_some(value),
        (Op::ExtractValue(path), &[aggregate]) => find_member_value(ctx, func, aggregate, ctx.indices(path)),
        (Op::InsertValue(path), &[into, member]) => aggregate::simplify_insert_value(ctx, func, into, path, member),
        (op @ (Op::ExtractElement | Op::InsertElement | Op::ShuffleVector), _) => {
            aggregate::simplify_vector_operation(ctx, func, op, ty, operands)
        }
        (Op::Call(_), _) if ty != Type::VOID => intrinsic::simplify_call(ctx, func, inst),
        _ => None,
    };
    found.filter(|&value| value != inst.into())
}

fn simplify_phi(ctx: &Context, func: &Function, flow: &Flow, phi: Inst) -> Option<Value> {
    let (mut common, mut has_undef, mut skips_an_edge) = (None, false, false);
    for (value, from) in func.incoming(phi) {
        if value == phi.into() || Some(value) == common {
            continue;
        }
        let kind = ctx.const_kind(value);
        if matches!(kind, Some(ConstKind::Undef | ConstKind::Poison)) || !flow.cfg.is_reachable(from) {
            has_undef |= matches!(kind, Some(ConstKind::Undef));
            skips_an_edge = true;
        } else if common.replace(value).is_some() {
            return None;
        }
    }
    let Some(common) = common else {
        let ty = func.inst_type(phi);
        return Some(if has_undef { ctx.undef(ty) } else { ctx.poison(ty) }.into());
    };
    // A value from the phi's own block arrives from the previous iteration, and is not the current one.
    let is_available = || {
        common.as_inst().is_none_or(|def| func.block_of(def) != func.block_of(phi))
            && flow.is_available(func, common, phi)
    };
    ((!skips_an_edge || is_available()) && (!has_undef || is_well_defined(ctx, func, common))).then_some(common)
}

fn simplify_select(ctx: &Context, func: &Function, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    if if_true == if_false {
        return Some(if_true);
    }
    if let Some(constant) = condition.as_const() {
        return match ctx.constant(constant).kind {
            ConstKind::Int(1) | ConstKind::Splat(Const::TRUE) => Some(if_true),
            ConstKind::Int(0) | ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => Some(if_false),
            _ => {
                let arms = [if_false.as_const()?, if_true.as_const()?];
                let lane = |index| ctx.member(arms[ctx.as_u64(ctx.member(constant, index)?)? as usize], index);
                build_vector(ctx, ctx.constant(arms[0]).ty, lane).map(Value::from)
            }
        };
    }
    for (arm, other) in [(if_true, if_false), (if_false, if_true)] {
        if ctx.is_poison(arm) || ctx.is_undef_or_poison(arm) && is_well_defined(ctx, func, other) {
            return Some(other);
        }
    }
    let [yes, no] = [Const::TRUE, Const::FALSE].map(Value::from);
    match (if_true == yes || if_true == condition, if_false == no || if_false == condition) {
        (true, true) => return Some(condition),
        _ if (if_true, if_false) == (condition, yes) || (if_true, if_false) == (no, condition) => {
            return Some(if if_false == yes { yes } else { no });
        }
        _ => {}
    }
    // `a == b ? a : b` is `b`, but not for pointers, which may be equal and differ in provenance.
    let (test, Op::ICmp(relation @ (IntPred::Eq | IntPred::Ne))) = func.def(condition)? else { return None };
    let compares_arms = func.operands(test) == [if_true, if_false] || func.operands(test) == [if_false, if_true];
    let result = if relation == IntPred::Eq { if_false } else { if_true };
    // Null may access nothing, so any pointer with its address may stand for it.
    let replaces_null = || {
        func.type_of(ctx, result) == crate::Type::PTR
            && ctx.is_zero(if result == if_true { if_false } else { if_true })
            && !func.attrs(ctx).has(crate::AttrKind::NullPointerIsValid)
    };
    (compares_arms && (ctx.int_bits(func.type_of(ctx, result)).is_some() || replaces_null())).then_some(result)
}

/// Applies a scalar rule to two constants, lane by lane if the result type `ty` is a vector. Poison gives poison.
fn fold_lanes(
    ctx: &Context,
    ty: Type,
    operands: [Const; 2],
    rule: impl Fn(Type, Const, Const) -> Option<Const>,
) -> Option<Const> {
    let scalar = |ty: Type, [left, right]: [Const; 2]| {
        if ctx.is_poison(left) || ctx.is_poison(right) { Some(ctx.poison(ty)) } else { rule(ty, left, right) }
    };
    if !ctx.is_vector(ty) {
        return scalar(ty, operands);
    }
    let lane = |index| scalar(ctx.scalar_type(ty), [ctx.member(operands[0], index)?, ctx.member(operands[1], index)?]);
    build_vector(ctx, ty, lane)
}

/// The operands of `value`, if it is an instruction that does `op` on two.
#[inline]
fn operands_of(func: &Function, value: Value, op: crate::BinOp) -> Option<(Value, Value)> {
    let inst = value.as_inst().filter(|&inst| matches!(func.op(inst), Op::Binary(own) if own == op))?;
    Some((func.operand(inst, 0), func.operand(inst, 1)))
}

/// Whether `value` is an instruction with all of `flags`.
fn has_flags(func: &Function, value: Value, flags: Flags) -> bool {
    value.as_inst().is_some_and(|inst| func.flags(inst).contains(flags))
}
