//! Constants as bytes, and bytes as constants.
//!
//! Where only some of the bytes read are `undef`, poison or padding, those are taken as zero, which refines all three.
//! The recursion is as deep as the type, which the parser bounds.

use smallvec::{SmallVec, smallvec};

use crate::{CastOp, Const, ConstKind, Context, Function, Type, TypeKind, Value};

/// Larger structs and arrays are not rebuilt member by member.
const MAX_MEMBERS: u64 = 64;

type Bytes = SmallVec<[u8; 16]>;

/// What a load of `ty` reads at this byte offset in memory that holds `source`. `None` if it reaches outside.
pub fn read_constant(ctx: &Context, mut source: Const, offset: i64, ty: Type) -> Option<Const> {
    let (mut offset, size) = (u64::try_from(offset).ok()?, ctx.store_bytes(ty)?);
    if offset.checked_add(size)? > ctx.store_bytes(ctx.constant(source).ty)? {
        return None;
    }
    loop {
        let data = ctx.constant(source);
        match data.kind {
            _ if data.ty == ty => return Some(source),
            ConstKind::Undef => return Some(ctx.undef(ty)),
            // The padding of a poison struct is only `undef`.
            ConstKind::Poison if !ctx.is_aggregate(data.ty) => return Some(ctx.poison(ty)),
            ConstKind::Zero => return splat(ctx, ctx.uint(Type::I8, 0), ty),
            _ => {}
        }
        let Some((index, _, inner)) = find_member(ctx, data.ty, offset, size) else { break };
        (source, offset) = (ctx.member(source, index)?, inner);
    }
    if ctx.is_aggregate(ty) {
        return build_members(ctx, ty, |member, at| read_constant(ctx, source, (offset + at) as i64, member));
    }
    let from = ctx.constant(source).ty;
    if ctx.is_pointer(from) && ctx.int_bits(ty).is_some() && plain_size(ctx, from) == Some(size) {
        return plain_size(ctx, ty).and_then(|_| super::cast(ctx, CastOp::PtrToInt, source, ty));
    }
    let mut bytes: Bytes = smallvec![0; readable_size(ctx, ty)? as usize];
    copy_bytes(ctx, source, offset, &mut bytes)?;
    from_bytes(ctx, &bytes, ty)
}

/// The `i8` such that a memset with it may replace a store of `value`. The reverse needs [`sets_every_bit`] too.
pub fn repeated_byte(ctx: &Context, func: &Function, value: Value) -> Option<Value> {
    if func.type_of(ctx, value) == Type::I8 {
        return Some(value);
    }
    let mut byte = None;
    find_repeated_byte(ctx, value.as_const()?, &mut byte)?;
    Some(byte.map_or_else(|| ctx.undef(Type::I8), |byte| ctx.uint(Type::I8, byte.into())).into())
}

/// Whether a store of `value` leaves no padding, and no member or lane that is `undef` or poison.
pub fn sets_every_bit(ctx: &Context, func: &Function, value: Value) -> bool {
    let ty = func.type_of(ctx, value);
    unpadded_bytes(ctx, ty).is_some() && value.as_const().is_none_or(|constant| !has_undefined_part(ctx, constant))
}

/// The size of `ty`, if its scalars fill all of it.
fn unpadded_bytes(ctx: &Context, ty: Type) -> Option<u64> {
    let filled = match *ctx.type_kind(ty) {
        TypeKind::Array { element, length } => unpadded_bytes(ctx, element)?.checked_mul(length)?,
        _ if ctx.is_aggregate(ty) => (0..ctx.member_count(ty)?)
            .map(|index| unpadded_bytes(ctx, ctx.member_type(ty, index)?))
            .sum::<Option<_>>()?,
        _ => return plain_size(ctx, ty),
    };
    ctx.store_bytes(ty).filter(|&size| size == filled)
}

fn has_undefined_part(ctx: &Context, constant: Const) -> bool {
    match &ctx.constant(constant).kind {
        ConstKind::Aggregate(members) => members.iter().any(|&member| has_undefined_part(ctx, member)),
        _ => ctx.is_undef_or_poison(constant),
    }
}

/// Fails unless every defined byte of `constant` equals `byte`, which the first of them sets.
fn find_repeated_byte(ctx: &Context, constant: Const, byte: &mut Option<u8>) -> Option<()> {
    let data = ctx.constant(constant);
    let size = ctx.store_bytes(data.ty)?;
    let mut all_equal = |bytes: &[u8]| bytes.iter().all(|&next| *byte.get_or_insert(next) == next).then_some(());
    match &data.kind {
        ConstKind::Undef | ConstKind::Poison => Some(()),
        _ if ctx.is_zero(constant) => all_equal(&[0]),
        ConstKind::Bytes(bytes) => all_equal(bytes),
        ConstKind::Aggregate(members) if ctx.is_aggregate(data.ty) => {
            members.iter().try_for_each(|&member| find_repeated_byte(ctx, member, byte))
        }
        _ => {
            plain_size(ctx, data.ty)?;
            let mut bytes: Bytes = smallvec![0; size as usize];
            copy_bytes(ctx, constant, 0, &mut bytes)?;
            all_equal(&bytes)
        }
    }
}

/// The `ty` whose bytes are all `byte`.
pub(crate) fn splat(ctx: &Context, byte: Const, ty: Type) -> Option<Const> {
    ctx.store_bytes(ty).filter(|_| !matches!(ctx.type_kind(ty), TypeKind::X86Amx))?;
    match ctx.constant(byte).kind {
        ConstKind::Undef | ConstKind::Poison => Some(ctx.undef(ty)),
        ConstKind::Int(0) => Some(ctx.zero(ty)),
        ConstKind::Int(_) if ctx.is_aggregate(ty) => build_members(ctx, ty, |member, _| splat(ctx, byte, member)),
        ConstKind::Int(byte) => {
            from_bytes(ctx, &[byte as u8; MAX_BYTES as usize][..readable_size(ctx, ty)? as usize], ty)
        }
        _ => None,
    }
}

/// The integer of `total` bytes that is all ones but for `size` bytes, `low` bytes up from the least significant.
pub(crate) fn mask_without(ctx: &Context, total: u64, low: u64, size: u64) -> Const {
    let bytes: Bytes = (0..total).map(|i| if (low..low + size).contains(&i) { 0 } else { 0xff }).collect();
    integer(ctx, &bytes, int_of_size(ctx, total))
}

/// A struct, array or vector, from a function of each member's type and offset.
fn build_members(ctx: &Context, ty: Type, member: impl Fn(Type, u64) -> Option<Const>) -> Option<Const> {
    let count = ctx.member_count(ty).filter(|&count| count <= MAX_MEMBERS)?;
    let members = (0..count).map(|index| member(ctx.member_type(ty, index)?, member_start(ctx, ty, index)?));
    Some(ctx.aggregate(ty, &members.collect::<Option<SmallVec<[Const; 8]>>>()?))
}

/// The lanes of a vector are packed, whatever their own alignment.
fn member_start(ctx: &Context, ty: Type, index: u64) -> Option<u64> {
    if ctx.is_vector(ty) { Some(index * plain_size(ctx, ctx.scalar_type(ty))?) } else { ctx.member_offset(ty, index) }
}

/// Copies the bytes of `source` from `offset` on to `out`, which starts as zeros, as far as both go.
fn copy_bytes(ctx: &Context, source: Const, offset: u64, out: &mut [u8]) -> Option<()> {
    let data = ctx.constant(source);
    let words: &[u64] = match &data.kind {
        ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => return Some(()),
        ConstKind::Int(word) => std::slice::from_ref(word),
        ConstKind::WideInt(words) => words,
        ConstKind::Float(words) => words,
        ConstKind::Bytes(bytes) => {
            out.iter_mut().zip(bytes.iter().skip(offset as usize)).for_each(|(to, &from)| *to = from);
            return Some(());
        }
        ConstKind::Aggregate(_) | ConstKind::Splat(_) => return copy_members(ctx, source, offset, out),
        _ => return None,
    };
    let size = plain_size(ctx, data.ty)?;
    for (to, at) in out.iter_mut().zip(offset..size) {
        let rank = if ctx.data_layout().is_big_endian() { size - 1 - at } else { at };
        *to = words.get(rank as usize / 8).map_or(0, |word| (word >> (rank % 8 * 8)) as u8);
    }
    Some(())
}

fn copy_members(ctx: &Context, source: Const, offset: u64, out: &mut [u8]) -> Option<()> {
    let ty = ctx.constant(source).ty;
    let first = match ctx.struct_body(ty) {
        Some(_) => ctx.fixed_layout(ty)?.field_offsets.partition_point(|&start| start <= offset).max(1) as u64 - 1,
        None => offset.checked_div(member_start(ctx, ty, 1)?)?,
    };
    for index in first..ctx.member_count(ty)? {
        let start = member_start(ctx, ty, index)?;
        let Some(rest) = out.get_mut(start.saturating_sub(offset) as usize..).filter(|rest| !rest.is_empty()) else {
            break;
        };
        copy_bytes(ctx, ctx.member(source, index)?, offset.saturating_sub(start), rest)?;
    }
    Some(())
}

/// The scalar or vector with these bytes, which are in memory order.
fn from_bytes(ctx: &Context, bytes: &[u8], ty: Type) -> Option<Const> {
    if ctx.is_vector(ty) {
        let lane_size = plain_size(ctx, ctx.scalar_type(ty))? as usize;
        return build_members(ctx, ty, |lane, at| from_bytes(ctx, &bytes[at as usize..][..lane_size], lane));
    }
    let mut ascending = Bytes::from(bytes);
    if ctx.data_layout().is_big_endian() {
        ascending.reverse();
    }
    let bits = || integer(ctx, &ascending, int_of_size(ctx, bytes.len() as u64));
    match *ctx.type_kind(ty) {
        // Bits above the type's own are not its value, and a load that finds them set is undefined.
        TypeKind::Int { bits } if bits % 8 != 0 && ascending[bytes.len() - 1] >> (bits % 8) != 0 => None,
        TypeKind::Int { .. } => Some(integer(ctx, &ascending, ty)),
        TypeKind::Float(_) => Some(ctx.float_from_bits(ty, ctx.as_int(bits())?.unsigned())),
        _ => super::cast(ctx, CastOp::IntToPtr, bits(), ty),
    }
}

/// The integer with these bytes, least significant first.
fn integer(ctx: &Context, ascending: &[u8], ty: Type) -> Const {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
    if ascending.len() <= 8 {
        return ctx.uint(ty, word(ascending).into());
    }
    ctx.wide_int(ty, ascending.chunks(8).map(word).collect())
}

/// Wider values are left in memory: no target has registers for them, and their masks would be huge constants.
pub const MAX_BYTES: u64 = 128;

/// The size of `ty` if it is a number, an integral pointer or a vector of them, with no padding bits anywhere.
pub fn plain_size(ctx: &Context, ty: Type) -> Option<u64> {
    let scalar = ctx.scalar_type(ty);
    let is_plain = match *ctx.type_kind(scalar) {
        TypeKind::Int { bits } => bits % 8 == 0,
        // The order of its two halves in an integer is not their order in memory.
        TypeKind::Float(kind) => kind != crate::FloatKind::PpcFp128,
        TypeKind::Pointer { address_space } => !ctx.data_layout().is_non_integral(address_space),
        _ => false,
    };
    ctx.store_bytes(ty).filter(|&size| is_plain && size <= MAX_BYTES)
}

/// Like [`plain_size`], but also for an integer such as `i1`, which is read as the low bits of its bytes.
pub(crate) fn readable_size(ctx: &Context, ty: Type) -> Option<u64> {
    plain_size(ctx, ty).or_else(|| ctx.int_bits(ty).and(ctx.store_bytes(ty)).filter(|&size| size <= MAX_BYTES))
}

/// The member of a struct or array that holds all of a range: its index, its type, and the range's offset in it.
pub fn find_member(ctx: &Context, aggregate: Type, offset: u64, size: u64) -> Option<(u64, Type, u64)> {
    let index = match *ctx.type_kind(aggregate) {
        TypeKind::Array { element, length } => offset.checked_div(ctx.alloc_bytes(element)?).filter(|&i| i < length)?,
        _ => {
            ctx.fixed_layout(aggregate)?.field_offsets.partition_point(|&start| start <= offset).checked_sub(1)? as u64
        }
    };
    let (member, inner) = (ctx.member_type(aggregate, index)?, offset - ctx.member_offset(aggregate, index)?);
    (inner.checked_add(size)? <= ctx.store_bytes(member)?).then_some((index, member, inner))
}

pub(crate) fn int_of_size(ctx: &Context, size: u64) -> Type {
    ctx.int_type(size as u32 * 8)
}
