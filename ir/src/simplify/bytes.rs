//! Memory is bytes: what a load of one type reads where another was written.
//!
//! Every pass that changes the type of a value on its way through memory comes here, so these rules have one home:
//! - A type covers its store size. One with padding bits, such as `i1`, says nothing of them, so it is never a source.
//! - On a big-endian target the first byte is the most significant.
//! - A vector is poison lane by lane, so it is cut up as a vector and never through one wide integer.
//! - `undef` never becomes poison.
//! - A pointer that passes through an integer goes by `ptrtoint` and `inttoptr`, which a non-integral one may not.

use crate::eval::bytes::{self as constant, find_member, int_of_size, plain_size, read_constant, readable_size};
use crate::{BinOp, CastOp, Const, ConstKind, Context, Cursor, Op, Type, Value};

/// The indices that lead to a member, its type, and an offset in it.
type MemberPath = (smallvec::SmallVec<[u32; 4]>, Type, u64);

/// Descends from `outer` to the member that is `part` at `offset`, or else to the scalar or vector that holds it.
fn find_path(ctx: &Context, mut outer: Type, mut offset: u64, part: Type) -> Option<MemberPath> {
    let mut path = smallvec::SmallVec::new();
    while (outer != part || offset != 0) && ctx.is_aggregate(outer) {
        let index;
        (index, outer, offset) = find_member(ctx, outer, offset, ctx.store_bytes(part)?)?;
        path.push(index.try_into().ok()?);
    }
    Some((path, outer, offset))
}

fn fits(ctx: &Context, outer: Type, offset: u64, part: Type, part_size: Option<u64>) -> bool {
    let Some((_, leaf, offset)) = find_path(ctx, outer, offset, part) else { return false };
    let end = part_size.and_then(|size| offset.checked_add(size));
    // Pointers of two address spaces need not even agree on null.
    let spaces = [leaf, part].map(|ty| ctx.address_space(ctx.scalar_type(ty)));
    let mixes_spaces = matches!(spaces, [Some(a), Some(b)] if a != b);
    (leaf == part && offset == 0) || (!mixes_spaces && end.is_some() && end <= plain_size(ctx, leaf))
}

/// Whether [`extract`] can read a `to` at this byte offset in a `from`.
pub fn can_extract(ctx: &Context, from: Type, offset: u64, to: Type) -> bool {
    (from == to && offset == 0) || fits(ctx, from, offset, to, readable_size(ctx, to))
}

/// What a load of `to` at this byte offset reads after a store of `value`. [`can_extract`] must allow it.
pub fn extract(cursor: &mut Cursor, mut value: Value, offset: u64, to: Type) -> Value {
    let (ctx, from) = (cursor.ctx, cursor.type_of(value));
    if from == to {
        return value;
    }
    if let Some(read) = value.as_const().and_then(|source| read_constant(ctx, source, offset as i64, to)) {
        return read.into();
    }
    let (path, leaf, offset) = find_path(ctx, from, offset, to).expect("the caller checked");
    if !path.is_empty() {
        value = extract_member(cursor, value, &path, leaf);
    }
    let (whole, size) = (size_of(ctx, leaf), size_of(ctx, to));
    if size == whole {
        return reinterpret(cursor, value, to);
    }
    let part = if ctx.is_vector(leaf) {
        let (lane, lane_size) = choose_lane(ctx, leaf, offset, size);
        let lanes = reinterpret(cursor, value, ctx.vector_type(lane, (whole / lane_size) as u32));
        if size == lane_size {
            cursor.inst(Op::ExtractElement, lane, &[lanes, ctx.uint(Type::I32, (offset / size).into()).into()]).into()
        } else {
            shuffle(cursor, lanes, None, (offset / lane_size..(offset + size) / lane_size).map(Some))
        }
    } else {
        let bits = reinterpret(cursor, value, int_of_size(ctx, whole));
        let shifted = shift(cursor, BinOp::LShr, bits, low_bit(ctx, whole, offset, size));
        cast(cursor, CastOp::Trunc, shifted, int_of_size(ctx, size))
    };
    reinterpret(cursor, part, to)
}

/// Whether [`insert`] can write a `part` at this byte offset in an `into`.
pub fn can_insert(ctx: &Context, into: Type, offset: u64, part: Type) -> bool {
    (into == part && offset == 0) || fits(ctx, into, offset, part, plain_size(ctx, part))
}

/// What a load of all of `whole` reads after a store of `part` at this byte offset. [`can_insert`] must allow it.
///
/// A scalar is poison as a whole if either operand is, so the result is no source for a narrower load.
pub fn insert(cursor: &mut Cursor, whole: Value, offset: u64, part: Value) -> Value {
    let (ctx, into, part_type) = (cursor.ctx, cursor.type_of(whole), cursor.type_of(part));
    let (path, leaf, offset) = find_path(ctx, into, offset, part_type).expect("the caller checked");
    if !path.is_empty() {
        let mut member = part;
        if leaf != part_type {
            let old = extract_member(cursor, whole, &path, leaf);
            member = insert(cursor, old, offset, part);
        }
        let folded = whole.as_const().zip(member.as_const()).and_then(|(a, b)| super::insert_value(ctx, a, &path, b));
        let op = Op::InsertValue(ctx.intern_indices(&path));
        return folded.map_or_else(|| cursor.inst(op, into, &[whole, member]).into(), Value::from);
    }
    if into == part_type {
        return part;
    }
    let (total, size) = (size_of(ctx, into), size_of(ctx, part_type));
    let merged = if size == total {
        part
    } else if ctx.is_vector(into) {
        insert_lanes(cursor, whole, offset, part)
    } else {
        let (int, low) = (int_of_size(ctx, total), low_bit(ctx, total, offset, size));
        let old = reinterpret(cursor, whole, int);
        let kept = binary(cursor, BinOp::And, old, constant::mask_without(ctx, total, low / 8, size).into());
        let placed = place(cursor, part, offset, total);
        binary(cursor, BinOp::Or, kept, placed)
    };
    reinterpret(cursor, merged, into)
}

/// What a load of `to` reads where `parts`, each at its byte offset, were stored side by side.
///
/// The parts cover `to` exactly. Each has a [`plain_size`], and so has `to` unless it is an integer.
pub fn concatenate(cursor: &mut Cursor, parts: &[(u64, Value)], to: Type) -> Value {
    let ctx = cursor.ctx;
    if let [(_, only)] = *parts {
        return reinterpret(cursor, only, to);
    }
    if ctx.is_vector(to) {
        let blank = ctx.undef(to).into();
        return parts.iter().fold(blank, |whole, &(offset, part)| insert(cursor, whole, offset, part));
    }
    let mut merged = None;
    for &(offset, part) in parts {
        let placed = place(cursor, part, offset, size_of(ctx, to));
        merged = Some(merged.map_or(placed, |earlier| binary(cursor, BinOp::Or, earlier, placed)));
    }
    reinterpret(cursor, merged.expect("there is a part"), to)
}

/// Whether [`splat`] can read a `ty` from memory that is filled with `byte`.
pub fn can_splat(ctx: &Context, byte: Value, ty: Type) -> bool {
    readable_size(ctx, ty).is_some() || byte.as_const().is_some_and(|byte| constant::splat(ctx, byte, ty).is_some())
}

/// What a load of `ty` reads after a memset with `byte`. [`can_splat`] must allow it.
pub fn splat(cursor: &mut Cursor, byte: Value, ty: Type) -> Value {
    let ctx = cursor.ctx;
    if let Some(filled) = byte.as_const().and_then(|byte| constant::splat(ctx, byte, ty)) {
        return filled.into();
    }
    let int = int_of_size(ctx, size_of(ctx, ty));
    let mut filled = cast(cursor, CastOp::ZExt, byte, int);
    if int != Type::I8 {
        let ones = constant::splat(ctx, ctx.uint(Type::I8, 1), int).expect("the integer has a readable size");
        filled = binary(cursor, BinOp::Mul, filled, ones.into());
    }
    reinterpret(cursor, filled, ty)
}

fn size_of(ctx: &Context, ty: Type) -> u64 {
    ctx.store_bytes(ty).expect("the type has a fixed size")
}

/// The least significant bit of the `size` bytes at `offset` in an integer of `total` bytes.
fn low_bit(ctx: &Context, total: u64, offset: u64, size: u64) -> u64 {
    8 * if ctx.data_layout().is_big_endian() { total - offset - size } else { offset }
}

/// An integer of `total` bytes with `part` at `offset`, and zeros elsewhere.
fn place(cursor: &mut Cursor, part: Value, offset: u64, total: u64) -> Value {
    let (ctx, size) = (cursor.ctx, size_of(cursor.ctx, cursor.type_of(part)));
    let bits = reinterpret(cursor, part, int_of_size(ctx, size));
    let wide = cast(cursor, CastOp::ZExt, bits, int_of_size(ctx, total));
    shift(cursor, BinOp::Shl, wide, low_bit(ctx, total, offset, size))
}

/// A lane type for `vector`, and its size, such that a range is a whole number of lanes.
fn choose_lane(ctx: &Context, vector: Type, offset: u64, size: u64) -> (Type, u64) {
    let (own, total) = (ctx.scalar_type(vector), size_of(ctx, vector));
    let divides = |lane: u64| [offset, size, total].iter().all(|bytes| bytes.is_multiple_of(lane));
    if divides(size_of(ctx, own)) {
        return (own, size_of(ctx, own));
    }
    let lane_size = [8, 4, 2].into_iter().find(|&lane| divides(lane)).unwrap_or(1);
    (int_of_size(ctx, lane_size), lane_size)
}

fn insert_lanes(cursor: &mut Cursor, whole: Value, offset: u64, part: Value) -> Value {
    let (ctx, into) = (cursor.ctx, cursor.type_of(whole));
    let size = size_of(ctx, cursor.type_of(part));
    let (lane, lane_size) = choose_lane(ctx, into, offset, size);
    let (count, range) = (size_of(ctx, into) / lane_size, offset / lane_size..(offset + size) / lane_size);
    let vector = ctx.vector_type(lane, count as u32);
    let old = reinterpret(cursor, whole, vector);
    if size == lane_size {
        let operands = [old, reinterpret(cursor, part, lane), ctx.uint(Type::I32, range.start.into()).into()];
        let folded = super::vector_operation(ctx, Op::InsertElement, vector, &operands);
        return folded.map_or_else(|| cursor.inst(Op::InsertElement, vector, &operands).into(), Value::from);
    }
    let narrow = reinterpret(cursor, part, ctx.vector_type(lane, (size / lane_size) as u32));
    let wide = shuffle(cursor, narrow, None, (0..count).map(|i| range.contains(&i).then(|| i - range.start)));
    shuffle(cursor, old, Some(wide), (0..count).map(|i| Some(if range.contains(&i) { count + i } else { i })))
}

fn shuffle(cursor: &mut Cursor, first: Value, second: Option<Value>, mask: impl Iterator<Item = Option<u64>>) -> Value {
    let (ctx, source) = (cursor.ctx, cursor.type_of(first));
    let lanes: Vec<Const> = mask.map(|i| i.map_or(ctx.poison(Type::I32), |i| ctx.uint(Type::I32, i.into()))).collect();
    let mask = ctx.aggregate(ctx.vector_type(Type::I32, lanes.len() as u32), &lanes);
    let operands = [first, second.unwrap_or_else(|| ctx.poison(source).into()), mask.into()];
    let ty = ctx.vector_type(ctx.scalar_type(source), lanes.len() as u32);
    let folded = super::vector_operation(ctx, Op::ShuffleVector, ty, &operands);
    folded.map_or_else(|| cursor.inst(Op::ShuffleVector, ty, &operands).into(), Value::from)
}

/// The member of `aggregate` at `path`, whose type is `member`.
pub fn extract_member(cursor: &mut Cursor, aggregate: Value, path: &[u32], member: Type) -> Value {
    let op = Op::ExtractValue(cursor.ctx.intern_indices(path));
    super::find_member_value(cursor.ctx, cursor.func, aggregate, path)
        .unwrap_or_else(|| cursor.inst(op, member, &[aggregate]).into())
}

/// The same bytes as another type of the same store size.
fn reinterpret(cursor: &mut Cursor, mut value: Value, to: Type) -> Value {
    let (ctx, from) = (cursor.ctx, cursor.type_of(value));
    if from == to {
        return value;
    }
    if matches!(ctx.const_kind(value), Some(ConstKind::Undef)) {
        return ctx.undef(to).into();
    }
    let as_integers = |ty: Type| {
        let space = ctx.address_space(ctx.scalar_type(ty))?;
        Some(ctx.shaped_like(ty, ctx.int_type(ctx.data_layout().pointer_bits(space))))
    };
    if let Some(integers) = as_integers(from) {
        value = cast(cursor, CastOp::PtrToInt, value, integers);
    }
    let (last, before_last) = match as_integers(to) {
        Some(integers) => (CastOp::IntToPtr, integers),
        None if ctx.int_bits(to).is_some() => (CastOp::Trunc, int_of_size(ctx, size_of(ctx, to))),
        None => (CastOp::BitCast, to),
    };
    value = cast(cursor, CastOp::BitCast, value, before_last);
    cast(cursor, last, value, to)
}

fn cast(cursor: &mut Cursor, op: CastOp, value: Value, to: Type) -> Value {
    if cursor.type_of(value) == to {
        return value;
    }
    super::simplify_cast(cursor.ctx, cursor.func, op, value, to).unwrap_or_else(|| cursor.cast(op, value, to))
}

fn binary(cursor: &mut Cursor, op: BinOp, left: Value, right: Value) -> Value {
    let ty = cursor.type_of(left);
    super::simplify_binary(cursor.ctx, cursor.func, op, ty, left, right)
        .unwrap_or_else(|| cursor.binary(op, left, right))
}

fn shift(cursor: &mut Cursor, op: BinOp, value: Value, bits: u64) -> Value {
    let amount = |cursor: &Cursor| cursor.ctx.uint(cursor.type_of(value), bits.into()).into();
    if bits == 0 { value } else { binary(cursor, op, value, amount(cursor)) }
}
