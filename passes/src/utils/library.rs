//! What the rewrites of library calls ask about their arguments and their results.

use memopt_ir::{ConstKind, Context, Function, Inst, IntPred, Op, Type, Value, bytes, constant_gep_offset};

/// A longer string is not read, since each byte is read on its own.
const MAX_STRING_BYTES: i64 = 256;
/// A result with more uses is left as it is.
const MAX_USES: usize = 8;

/// The bytes before the first zero, if `pointer` leads into a constant global.
pub(crate) fn constant_string(ctx: &Context, func: &Function, pointer: Value) -> Option<Vec<u8>> {
    let (base, start) = constant_gep_offset(ctx, func, pointer).unwrap_or((pointer, 0));
    let global = ctx.global(ctx.as_global(base).filter(|_| start >= 0)?);
    let initializer = global.definitive_initializer().filter(|_| global.variable().is_some_and(|it| it.is_constant))?;
    let mut text = Vec::new();
    for offset in start..start.saturating_add(MAX_STRING_BYTES).min(ctx.store_bytes(global.value_type)? as i64) {
        match ctx.as_u64(bytes::read_constant(ctx, initializer, offset, Type::I8)?)? {
            0 => return Some(text),
            byte => text.push(byte as u8),
        }
    }
    None
}

/// `value`, if it is a constant `float` or `double`.
pub(crate) fn constant_number(ctx: &Context, value: Value) -> Option<f64> {
    let constant = ctx.constant(value.as_const()?);
    match (constant.ty, &constant.kind) {
        (Type::FLOAT, &ConstKind::Float([bits, _])) => Some(f32::from_bits(bits as u32).into()),
        (Type::DOUBLE, &ConstKind::Float([bits, _])) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// `number` as a constant of the type `float` or `double`.
pub(crate) fn number(ctx: &Context, ty: Type, number: f64) -> Value {
    let bits = if ty == Type::FLOAT { (number as f32).to_bits().into() } else { number.to_bits().into() };
    ctx.float_from_bits(ty, bits).into()
}

/// Whether all that is done with the result of `call` is to compare it with zero, by relations that `is_allowed` accepts.
pub(crate) fn is_only_compared_with_zero(
    ctx: &Context,
    func: &Function,
    call: Inst,
    is_allowed: impl Fn(IntPred) -> bool,
) -> bool {
    let is_test = |user| {
        matches!(func.op(user), Op::ICmp(relation) if is_allowed(relation)) && ctx.is_zero(func.operand(user, 1))
    };
    let mut users = func.users(call);
    func.is_used(call) && users.by_ref().take(MAX_USES).all(is_test) && users.next().is_none()
}
