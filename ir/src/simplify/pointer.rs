//! Addresses: constant offsets, equality, and loads from constant globals.

use crate::eval::{bytes, constant_offset};
use crate::{
    AttrKind, Const, ConstExpr, ConstKind, Context, Flags, Function, GlobalKind, Inst, Int, Linkage, MdKind, Op, Type,
    UnnamedAddr, Value, ValueKind,
};

/// How many `getelementptr`s are looked through. Front ends emit one for each nested field.
const MAX_STEPS: usize = 6;

pub(super) fn simplify_gep(ctx: &Context, func: &Function, gep: Inst, element: Type) -> Option<Value> {
    let (&base, indices) = func.operands(gep).split_first()?;
    let ty = func.inst_type(gep);
    if indices.iter().rev().all(|&index| ctx.is_zero(index)) {
        return (func.type_of(ctx, base) == ty).then_some(base);
    }
    let constant = base.as_const()?;
    if ctx.is_poison(constant) {
        return Some(ctx.poison(ty).into());
    }
    let step = constant_offset(ctx, element, indices.iter().copied()).filter(|_| ctx.is_pointer(ty))?;
    let (root, before, flags) = strip_constant_offsets(ctx, constant);
    let bits = narrow_index_bits(ctx, ty)?;
    let offset = Int::new(before.wrapping_add(step) as u128, bits).signed();
    if offset == 0 {
        return Some(root.into());
    }
    let flags = if (flags & func.flags(gep)).contains(Flags::INBOUNDS) { Flags::INBOUNDS } else { Flags::NONE };
    let flags = if flags == Flags::INBOUNDS && offset > 0 { flags | Flags::NUW } else { flags };
    let operands = [root, ctx.int(ctx.int_type(bits), offset)].into();
    let expr = ConstExpr { op: Op::Gep(Type::I8), flags, operands, in_range: None };
    Some(ctx.intern_const(ty, ConstKind::Expr(Box::new(expr))).into())
}

/// The index width of `pointer`, unless it is too wide for sums that are taken modulo 2^64.
fn narrow_index_bits(ctx: &Context, pointer: Type) -> Option<u32> {
    Some(ctx.index_bits(pointer)).filter(|&bits| bits <= 64)
}

/// The constant under any constant offsets, their sum, and the flags that all of them have.
fn strip_constant_offsets(ctx: &Context, mut pointer: Const) -> (Const, i64, Flags) {
    let (mut offset, mut flags) = (0i64, Flags::INBOUNDS);
    while let ConstKind::Expr(expr) = &ctx.constant(pointer).kind
        && let Op::Gep(element) = expr.op
        && let Some(step) = constant_offset(ctx, element, expr.operands[1..].iter().map(|&index| index.into()))
    {
        (pointer, offset, flags) = (expr.operands[0], offset.wrapping_add(step), flags & expr.flags);
    }
    (pointer, offset, flags)
}

/// What a load of `ty` from `pointer` reads, if that lies in a constant global.
pub fn load_from_constant(ctx: &Context, pointer: Const, ty: Type) -> Option<Const> {
    let (root, offset, _) = strip_constant_offsets(ctx, pointer);
    let global = ctx.global(ctx.as_global(root)?);
    let initializer = global.definitive_initializer().filter(|_| global.variable().is_some_and(|it| it.is_constant))?;
    bytes::read_constant(ctx, initializer, offset, ty)
}

/// Whether two scalar pointers are the same address, if that is certain either way.
pub(super) fn are_equal(ctx: &Context, func: &Function, left: Value, right: Value) -> Option<bool> {
    if ctx.is_zero(right) || ctx.is_zero(left) {
        return is_non_null(ctx, func, if ctx.is_zero(right) { left } else { right }).then_some(false);
    }
    let ((left_base, left_offset), (right_base, right_offset)) = (strip(ctx, func, left), strip(ctx, func, right));
    if left_base == right_base {
        let bits = narrow_index_bits(ctx, func.type_of(ctx, left))?;
        return Some(Int::new(left_offset.wrapping_sub(right_offset) as u128, bits).unsigned() == 0);
    }
    (is_inside_own_global(ctx, left_base, left_offset) && is_inside_own_global(ctx, right_base, right_offset))
        .then_some(false)
}

fn strip(ctx: &Context, func: &Function, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        let Some((gep, Op::Gep(element))) = func.def(pointer) else { break };
        let Some(step) = constant_offset(ctx, element, func.operands(gep)[1..].iter().copied()) else { break };
        (pointer, offset) = (func.operand(gep, 0), offset.wrapping_add(step));
    }
    let Some(constant) = pointer.as_const() else { return (pointer, offset) };
    let (root, before, _) = strip_constant_offsets(ctx, constant);
    (root.into(), offset.wrapping_add(before))
}

/// Whether the address is a byte of a global that shares it with no other. One past the end may be the next global,
/// an `unnamed_addr` one may be merged with its like, and a mere declaration may turn out to be an alias.
fn is_inside_own_global(ctx: &Context, base: Value, offset: i64) -> bool {
    let Some(global) = ctx.as_global(base).map(|global| ctx.global(global)) else { return false };
    let size = match &global.kind {
        GlobalKind::Variable(variable) if variable.initializer.is_some() => ctx.store_bytes(global.value_type),
        GlobalKind::Function(function) if function.is_defined => Some(1),
        _ => None,
    };
    let is_own = !global.is_interposable() && global.unnamed_addr == UnnamedAddr::None;
    is_own && u64::try_from(offset).is_ok_and(|offset| Some(offset) < size)
}

/// Whether `pointer` is poison or else not null.
fn is_non_null(ctx: &Context, func: &Function, mut pointer: Value) -> bool {
    let null_is_no_object =
        |pointer| func.type_of(ctx, pointer) == Type::PTR && !func.attrs(ctx).has(AttrKind::NullPointerIsValid);
    let is_promised = |attrs: &crate::AttrSetData, pointer| {
        attrs.has(AttrKind::NonNull) || attrs.int(AttrKind::Dereferenceable) > Some(0) && null_is_no_object(pointer)
    };
    for _ in 0..MAX_STEPS {
        match pointer.kind() {
            ValueKind::Inst(inst) => match func.op(inst) {
                Op::Alloca { .. } => return null_is_no_object(pointer),
                Op::Load(_) => return func.metadata(ctx, inst, MdKind::NONNULL).is_some(),
                Op::Gep(_) if func.flags(inst).contains(Flags::INBOUNDS) && null_is_no_object(pointer) => {
                    pointer = func.operand(inst, 0);
                }
                _ => {
                    let call = func.as_call(ctx, inst);
                    return call.is_some_and(|call| call.result_attrs().iter().any(|set| is_promised(set, pointer)));
                }
            },
            ValueKind::Arg(arg) => return is_promised(func.arg_attrs(ctx, arg), pointer),
            ValueKind::Const(constant) => {
                let (root, _, flags) = strip_constant_offsets(ctx, constant);
                let Some(global) = ctx.as_global(root).map(|global| ctx.global(global)) else { return false };
                let is_object = matches!(global.kind, GlobalKind::Variable(_) | GlobalKind::Function(_));
                let is_present = is_object && global.linkage != Linkage::ExternWeak;
                return is_present && flags.contains(Flags::INBOUNDS) && null_is_no_object(pointer);
            }
            ValueKind::Block(_) => break,
        }
    }
    false
}
