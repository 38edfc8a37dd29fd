//! Attributes. A group is the attributes of one slot: the function, its result or a parameter. A list names groups.

use rustc_hash::FxHashMap;

use super::Tables;
use super::constants::wide_int;
use super::limits::Allowance;
use super::outline::Outline;
use crate::bitcode::error::Result;
use crate::bitcode::format::attributes::{self as format, FUNCTION_SLOT, NO_CAPTURE, NO_COUNT};
use crate::bitcode::format::codes::{AttrCode, AttrShape, BlockId};
use crate::bitcode::format::fields::decode_signed;
use crate::bitcode::stream::Record;
use crate::core::attributes::AttrPlace;
use crate::print::keywords::{UWTABLE_ASYNC, UWTABLE_SYNC};
use crate::support::limits;
use crate::{
    Align, AllocKind, Attr, AttrKind, AttrList, AttrListData, AttrSet, CaptureInfo, Const, Context, Symbol, Type,
};

#[derive(Clone, Copy)]
enum Slot {
    Function,
    Result,
    Param(usize),
}

/// Returns the lists, in order.
pub(super) fn read(
    ctx: &Context,
    outline: &Outline,
    tables: &Tables,
    allowance: &mut Allowance,
) -> Result<Vec<AttrList>> {
    let (mut groups, mut lists) = (FxHashMap::default(), Vec::new());
    outline.for_each_record(BlockId::AttrGroups, &tables.info, |record| {
        if AttrCode::from_number(record.code) != Some(AttrCode::Group) {
            return record.unsupported("attribute group");
        }
        groups.insert(record.u64()?, group(ctx, &tables.types, record)?);
        Ok(())
    })?;
    outline.for_each_record(BlockId::AttrLists, &tables.info, |record| {
        if AttrCode::from_number(record.code) != Some(AttrCode::List) {
            return record.unsupported("attribute list");
        }
        lists.push(ctx.intern_attr_list(list(&groups, allowance, record)?));
        Ok(())
    })?;
    Ok(lists)
}

fn list(
    groups: &FxHashMap<u64, (Slot, AttrSet)>,
    allowance: &mut Allowance,
    record: &mut Record,
) -> Result<AttrListData> {
    let mut list = AttrListData::default();
    for &number in record.rest() {
        let Some(&(slot, set)) = groups.get(&number) else { return record.unknown("attribute group", number) };
        let place = match slot {
            Slot::Function => &mut list.function,
            Slot::Result => &mut list.result,
            Slot::Param(position) => {
                allowance.spend(position.saturating_sub(list.params.len()), record)?;
                list.set_param(position, list.param(position));
                &mut list.params[position]
            }
        };
        if std::mem::replace(place, set) != AttrSet::EMPTY {
            return record.fail("this list of attributes has two groups for one place");
        }
    }
    Ok(list)
}

fn group(ctx: &Context, types: &[Type], record: &mut Record) -> Result<(Slot, AttrSet)> {
    let (slot, place) = match u64::from(record.u32()?) {
        FUNCTION_SLOT => (Slot::Function, AttrPlace::Function),
        0 => (Slot::Result, AttrPlace::Result),
        number => (Slot::Param(number as usize - 1), AttrPlace::Param),
    };
    let mut attrs = Vec::new();
    while !record.is_empty() {
        let attr = attr(ctx, types, record)?;
        if let Some(kind) = attr.kind().filter(|kind| !kind.fits(place)) {
            let place = ["functions", "results", "parameters"][place as usize];
            return record.fail(format!("the attribute '{}' does not apply to {place}", kind.keyword()));
        }
        attrs.push(attr);
    }
    Ok((slot, ctx.intern_attrs(attrs)))
}

/// How an attribute of this kind is written.
fn shape_of(kind: AttrKind) -> AttrShape {
    use AttrKind::*;
    match kind {
        ByRef | ByVal | ElementType | InAlloca | Preallocated | StructRet => AttrShape::Type,
        Alignment
        | StackAlignment
        | Dereferenceable
        | DereferenceableOrNull
        | UWTable
        | VScaleRange
        | NoFPClass
        | AllocKind
        | AllocSize
        | Captures
        | Memory => AttrShape::Int,
        Range => AttrShape::Range,
        Initializes => AttrShape::RangeList,
        _ => AttrShape::Flag,
    }
}

fn attr(ctx: &Context, types: &[Type], record: &mut Record) -> Result<Attr> {
    let number = record.u64()?;
    let shape = match AttrShape::from_number(number) {
        Some(AttrShape::Key) => return Ok(Attr::String(string(ctx, record)?, Symbol::EMPTY)),
        Some(AttrShape::KeyAndValue) => return Ok(Attr::String(string(ctx, record)?, string(ctx, record)?)),
        Some(shape) => shape,
        None => return record.unknown("form of attribute", number),
    };
    let kind = match record.u64()? {
        NO_CAPTURE if shape == AttrShape::Flag => return Ok(Attr::Captures(CaptureInfo::NONE)),
        number => format::decode_kind(number).map_or_else(|| record.unknown("attribute", number), Ok)?,
    };
    let attr = match shape {
        _ if shape != shape_of(kind) => None,
        AttrShape::Int => int_attr(kind, record.u64()?),
        AttrShape::Type => {
            Some(record.pick(types, "type")?).filter(|&ty| ty != Type::VOID).map(|ty| Attr::Type(kind, ty))
        }
        AttrShape::Range => {
            let (low, high) = range(ctx, record)?;
            (low != high || ctx.is_zero(low)).then_some(Attr::Range(low, high))
        }
        AttrShape::RangeList => initializes(record)?,
        _ => Some(Attr::Flag(kind)),
    };
    attr.map_or_else(|| record.fail(format!("the attribute '{}' cannot have this value", kind.keyword())), Ok)
}

/// A string that a null byte ends.
fn string(ctx: &Context, record: &mut Record) -> Result<Symbol> {
    let length = record.fields.iter().take_while(|&&field| field != 0).count();
    let text = record.text_of_length(length as u64)?;
    record.u64().map(|_| ctx.intern_symbol(&text))
}

fn int_attr(kind: AttrKind, value: u64) -> Option<Attr> {
    let is_valid = match kind {
        AttrKind::Memory => return format::decode_memory(value).map(Attr::Memory),
        AttrKind::Captures => return format::decode_captures(value).map(Attr::Captures),
        AttrKind::AllocKind => return (1..0x40).contains(&value).then_some(Attr::AllocKind(AllocKind(value as u8))),
        AttrKind::AllocSize => {
            let (size, count) = ((value >> 32) as u32, value as u32);
            return (size != count).then_some(Attr::AllocSize(size, (count != NO_COUNT).then_some(count)));
        }
        AttrKind::Alignment | AttrKind::StackAlignment => Align::from_bytes(value).is_some(),
        AttrKind::UWTable => matches!(value, UWTABLE_SYNC | UWTABLE_ASYNC),
        AttrKind::NoFPClass => (1..=0x3ff).contains(&value),
        _ => value != 0,
    };
    is_valid.then_some(Attr::Int(kind, value))
}

/// A width, and two integers of that width.
pub(super) fn range(ctx: &Context, record: &mut Record) -> Result<(Const, Const)> {
    let bits = record.u32()?;
    if !(1..=limits::INTEGER_BITS).contains(&bits) {
        return record.fail(format!("an integer type has from 1 to {} bits", limits::INTEGER_BITS));
    }
    let ty = ctx.int_type(bits);
    if bits <= 64 {
        let mut bound = || record.u64().map(|field| ctx.int(ty, decode_signed(field).into()));
        return Ok((bound()?, bound()?));
    }
    let counts = record.u64()?;
    let (low, high) = (record.take(counts & u64::from(u32::MAX))?, record.take(counts >> 32)?);
    Ok((wide_int(ctx, ty, low, record)?, wide_int(ctx, ty, high, record)?))
}

/// `None` unless there are ranges, which are not empty, are in order and do not touch.
fn initializes(record: &mut Record) -> Result<Option<Attr>> {
    let (count, bits) = (record.u64()?, record.u64()?);
    let (pairs, _) = record.take(count.saturating_mul(2))?.as_chunks();
    let ranges: Box<[_]> = pairs.iter().map(|&[low, high]| (decode_signed(low), decode_signed(high))).collect();
    let is_ordered = ranges.iter().flat_map(|&(low, high)| [low, high]).is_sorted_by(|a, b| a < b);
    Ok((count > 0 && bits == 64 && is_ordered).then_some(Attr::Initializes(ranges)))
}
