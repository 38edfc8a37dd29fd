//! The groups of attributes, and the lists of groups. Both are numbered from 1.

use std::io;

use super::constants::int_words;
use super::numbering::{Numbering, place};
use super::unsupported;
use crate::bitcode::format::attributes::{FUNCTION_SLOT, NO_COUNT, encode_captures, encode_kind, encode_memory};
use crate::bitcode::format::codes::{AttrCode, AttrShape};
use crate::bitcode::format::fields::encode_signed;
use crate::bitcode::stream::Writer;
use crate::{Attr, AttrKind, AttrList, AttrSet, Const, Context, Symbol};

/// Each slot of `list` that has attributes, and those.
pub(super) fn groups(ctx: &Context, list: AttrList) -> impl Iterator<Item = (u64, AttrSet)> {
    let list = ctx.attr_list(list);
    let slots =
        [(FUNCTION_SLOT, list.function), (0, list.result)].into_iter().chain((1..).zip(list.params.iter().copied()));
    slots.filter(|group| group.1 != AttrSet::EMPTY)
}

/// Refuses what text can say of attributes, and bitcode cannot.
pub(super) fn check(ctx: &Context, list: AttrList) -> io::Result<()> {
    for (slot, set) in groups(ctx, list) {
        if slot == FUNCTION_SLOT && ctx.attrs(set).has(AttrKind::Alignment) {
            return unsupported("'align' among the attributes of a call or a variable".into());
        }
        if ctx.attrs(set).strings().any(|(key, value)| ctx.symbol(key).contains(&0) || ctx.symbol(value).contains(&0)) {
            return unsupported("a null byte in a string attribute".into());
        }
    }
    Ok(())
}

pub(super) fn write_groups(w: &mut Writer, ctx: &Context, numbering: &Numbering) {
    for (&(slot, set), number) in numbering.attr_groups.iter().zip(1u64..) {
        w.push(number).push(slot);
        ctx.attrs(set).attrs().iter().for_each(|attr| write_attr(w, ctx, numbering, attr));
        w.record(AttrCode::Group);
    }
}

pub(super) fn write_lists(w: &mut Writer, ctx: &Context, numbering: &Numbering) {
    for &list in numbering.attr_lists.in_order() {
        w.extend(groups(ctx, list).map(|group| 1 + place(&numbering.attr_groups, group))).record(AttrCode::List);
    }
}

fn write_attr(w: &mut Writer, ctx: &Context, numbering: &Numbering, attr: &Attr) {
    let kind = attr.kind().map(encode_kind);
    let int = |w: &mut Writer, value: u64| _ = w.push(AttrShape::Int).extend(kind).push(value);
    match *attr {
        Attr::Flag(_) => _ = w.push(AttrShape::Flag).extend(kind),
        Attr::Type(_, ty) => _ = w.push(AttrShape::Type).extend(kind).push(numbering.ty(ty)),
        Attr::Int(_, value) => int(w, value),
        Attr::AllocKind(kinds) => int(w, kinds.0.into()),
        Attr::AllocSize(size, count) => int(w, u64::from(size) << 32 | u64::from(count.unwrap_or(NO_COUNT))),
        Attr::Captures(info) => int(w, encode_captures(info)),
        Attr::Memory(effects) => int(w, encode_memory(effects)),
        Attr::Range(low, high) => write_range(w.push(AttrShape::Range).extend(kind), ctx, low, high),
        Attr::Initializes(ref ranges) => {
            w.push(AttrShape::RangeList).extend(kind).push(ranges.len() as u64).push(i64::BITS);
            w.extend(ranges.iter().flat_map(|&(low, high)| [low, high]).map(encode_signed));
        }
        Attr::String(key, Symbol::EMPTY) => _ = w.push(AttrShape::Key).text(ctx.symbol(key)).push(0u8),
        Attr::String(key, value) => {
            w.push(AttrShape::KeyAndValue).text(ctx.symbol(key)).push(0u8).text(ctx.symbol(value)).push(0u8);
        }
    }
}

/// A width, and two integers of that width.
pub(super) fn write_range(w: &mut Writer, ctx: &Context, low: Const, high: Const) {
    let bits = ctx.int_bits(ctx.constant(low).ty).expect("a range has an integer type");
    let (low, high) = (int_words(ctx, low), int_words(ctx, high));
    w.push(bits).extend((bits > 64).then_some(low.len() as u64 | (high.len() as u64) << 32)).extend(low).extend(high);
}
