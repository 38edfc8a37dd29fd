//! Evaluation: the values of constants under casts, offsets and reads of their bytes. Nothing here looks at a use.

pub(crate) mod bytes;
mod cast;
pub(crate) mod float;
mod gep;

use smallvec::SmallVec;

pub use self::cast::cast;
pub(crate) use self::cast::holds_all_bits;
pub(crate) use self::gep::constant_offset;
pub use self::gep::{Gep, constant_gep_offset};
use crate::{Const, ConstKind, Context, Type, Value};

/// The constant vector of type `ty` with these lanes, if all are known.
pub(crate) fn build_vector(ctx: &Context, ty: Type, lane: impl Fn(u64) -> Option<Const>) -> Option<Const> {
    /// Longer vectors are not worth the time.
    const MAX_LANES: u64 = 256;
    let count = ctx.member_count(ty).filter(|&count| count <= MAX_LANES)?;
    Some(ctx.aggregate(ty, &(0..count).map(lane).collect::<Option<SmallVec<[Const; 16]>>>()?))
}

/// `value`, if it is an integer constant or a vector with the same one in every lane.
#[inline]
pub(crate) fn as_uniform_int(ctx: &Context, value: Value) -> Option<crate::Int> {
    let data = ctx.constant(value.as_const()?);
    match data.kind {
        ConstKind::Splat(lane) => ctx.as_int(lane),
        ConstKind::Zero => {
            ctx.int_bits(ctx.scalar_type(data.ty)).filter(|&bits| bits <= 128).map(|bits| crate::Int::new(0, bits))
        }
        _ => ctx.as_int(value),
    }
}
