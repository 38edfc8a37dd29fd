//! The offsets that a `getelementptr` adds.

use smallvec::SmallVec;

use crate::{ConstKind, Context, Flags, Function, Op, Type, Value, ValueKind};

/// The operands of a `getelementptr` instruction or expression on a scalar pointer.
#[allow(missing_docs, reason = "the fields are the parts of the instruction")]
pub struct Gep {
    pub element: Type,
    pub flags: Flags,
    pub operands: SmallVec<[Value; 4]>,
}

impl Gep {
    /// `value`, if it is a scalar `getelementptr` with an index of at most 64 bits.
    #[inline]
    pub fn of(ctx: &Context, func: &Function, value: Value) -> Option<Self> {
        let gep = match value.kind() {
            ValueKind::Inst(inst) => {
                let Op::Gep(element) = func.op(inst) else { return None };
                Self { element, flags: func.flags(inst), operands: SmallVec::from_slice(func.operands(inst)) }
            }
            _ => {
                let ConstKind::Expr(expr) = ctx.const_kind(value)? else { return None };
                let Op::Gep(element) = expr.op else { return None };
                Self {
                    element,
                    flags: expr.flags,
                    operands: expr.operands.iter().map(|&operand| operand.into()).collect(),
                }
            }
        };
        let ty = func.type_of(ctx, value);
        (ctx.is_pointer(ty) && ctx.index_bits(ty) <= 64).then_some(gep)
    }

    /// Calls `step` with each index and its stride, or `None` and a field's offset. Fails on a scalable type.
    #[inline]
    pub fn steps(&self, ctx: &Context, mut step: impl FnMut(Option<Value>, u64) -> Option<()>) -> Option<()> {
        let mut current = self.element;
        for (position, &index) in self.operands[1..].iter().enumerate() {
            if position > 0 {
                if let Some(body) = ctx.struct_body(current) {
                    let field = ctx.as_u64(index)? as usize;
                    step(None, ctx.fixed_layout(current)?.field_offsets[field])?;
                    current = body.fields[field];
                    continue;
                }
                current = ctx.member_type(current, 0)?;
            }
            step(Some(index), ctx.alloc_bytes(current)?)?;
        }
        Some(())
    }
}

/// The pointer and the offset of a `getelementptr` whose indices are constant, unless the offset wraps.
pub fn constant_gep_offset(ctx: &Context, func: &Function, value: Value) -> Option<(Value, i64)> {
    let gep = Gep::of(ctx, func, value)?;
    let mut offset = 0i64;
    gep.steps(ctx, |index, bytes| {
        let count = index.map_or(Some(1), |index| ctx.as_i64(index))?;
        offset = offset.checked_add(count.checked_mul(bytes.try_into().ok()?)?)?;
        Some(())
    })?;
    let unused = 64 - ctx.index_bits(func.type_of(ctx, value));
    (offset << unused >> unused == offset).then_some((gep.operands[0], offset))
}

/// The bytes that a `getelementptr` adds, modulo 2^64, if its indices are constant.
pub(crate) fn constant_offset(ctx: &Context, element: Type, mut indices: impl Iterator<Item = Value>) -> Option<i64> {
    let Some(first) = indices.next() else { return Some(0) };
    let (mut offset, mut current) = (ctx.as_i64(first)?.wrapping_mul(ctx.alloc_bytes(element)? as i64), element);
    for index in indices {
        let index = ctx.as_i64(index)?;
        let member = ctx.member_type(current, index as u64)?;
        offset = offset.wrapping_add(match ctx.struct_body(current) {
            Some(_) => ctx.member_offset(current, index as u64)? as i64,
            None => index.wrapping_mul(ctx.alloc_bytes(member)? as i64),
        });
        current = member;
    }
    Some(offset)
}
