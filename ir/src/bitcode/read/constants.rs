//! A block of constants. One may be built from others that come later in its block, so those with operands are saved
//! as records and made when the block has ended, each after its operands.

use std::ops::Range;

use super::limits::{TreeSize, too_deep};
use super::{Tables, attributes};
use crate::bitcode::error::{Result, fail};
use crate::bitcode::format::codes::ConstantCode;
use crate::bitcode::format::fields::{CASTS, INT_OPS, decode_flags, decode_signed};
use crate::bitcode::stream::{Extent, Record};
use crate::parse::expressions;
use crate::support::limits;
use crate::{
    BinOp, CastOp, Const, ConstExpr, ConstKind, Context, Flags, FloatKind, Global, InlineAsm, Op, Symbol, Type,
    TypeKind, Value,
};

/// What a value's number stands for.
#[derive(Clone, Copy)]
pub(super) struct ValueEntry {
    pub value: Value,
    /// `void` if the value cannot be an ordinary operand. Inline assembly is like that, since it can only be called.
    pub ty: Type,
    size: TreeSize,
}

impl ValueEntry {
    pub const UNUSABLE: Self = Self::new(Value::PENDING, Type::VOID);

    #[inline]
    pub const fn new(value: Value, ty: Type) -> Self {
        Self { value, ty, size: TreeSize::LEAF }
    }

    pub fn constant(ctx: &Context, constant: Const) -> Self {
        Self::new(constant.into(), ctx.constant(constant).ty)
    }

    #[inline]
    pub fn as_const(self) -> Option<Const> {
        if self.ty == Type::VOID { None } else { self.value.as_const() }
    }
}

/// The value with this number, which the record at `offset` needs to be a constant.
pub(super) fn constant_at(values: &[ValueEntry], number: u64, offset: usize) -> Result<Const> {
    let constant = usize::try_from(number).ok().and_then(|index| values.get(index)?.as_const());
    constant.map_or_else(|| fail(offset, format!("value {number} is not a constant")), Ok)
}

/// A block that a `blockaddress` names by `label`.
pub(super) struct AddressedBlock {
    pub function: Global,
    pub number: u32,
    pub label: Symbol,
    pub offset: usize,
}

/// Adds the constants of a block to `values`.
pub(super) fn read(
    ctx: &Context,
    tables: &Tables,
    extent: Extent,
    values: &mut Vec<ValueEntry>,
    addressed: &mut Vec<AddressedBlock>,
) -> Result<()> {
    let (first, mut ty) = (values.len(), Type::I32);
    let mut reader = ConstantReader { ctx, types: &tables.types, values, addressed, depth: 0 };
    let mut saved = Saved::default();
    extent.for_each_record(&tables.info, |record| {
        let Some(code) = ConstantCode::from_number(record.code) else { return record.unsupported("constant") };
        if code == ConstantCode::SetType {
            ty = record.pick(&tables.types, "type")?;
            let has_values =
                !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA) && ctx.function_type(ty).is_none();
            return if has_values { Ok(()) } else { record.fail("no constant has this type") };
        }
        let entry = match leaf(ctx, code, ty, record)? {
            Some(constant) => ValueEntry::new(constant.into(), ty),
            None if code == ConstantCode::InlineAsm => {
                ValueEntry::new(reader.inline_asm(ty, record)?.into(), Type::VOID)
            }
            None => {
                saved.add(reader.values.len(), code, ty, record);
                ValueEntry::UNUSABLE
            }
        };
        reader.values.push(entry);
        Ok(())
    })?;
    (first..reader.values.len()).try_for_each(|number| reader.make(number, &saved))
}

/// A constant that has no operands. `None` if the record is of another kind.
#[inline]
fn leaf(ctx: &Context, code: ConstantCode, ty: Type, record: &mut Record) -> Result<Option<Const>> {
    let scalar = ctx.scalar_type(ty);
    let in_every_lane = |lane: Const| if scalar == ty { lane } else { ctx.splat(ty, lane) };
    Ok(Some(match (code, ctx.type_kind(scalar)) {
        (ConstantCode::Zero, TypeKind::X86Amx) => return wrong_type(record),
        (ConstantCode::Zero, _) => ctx.zero(ty),
        (ConstantCode::Undef, _) => ctx.undef(ty),
        (ConstantCode::Poison, _) => ctx.poison(ty),
        (ConstantCode::Int, TypeKind::Int { bits: ..=64 }) => ctx.int(ty, decode_signed(record.u64()?).into()),
        (ConstantCode::WideInt, TypeKind::Int { bits: 65.. }) => {
            in_every_lane(wide_int(ctx, scalar, record.rest(), record)?)
        }
        (ConstantCode::Float, &TypeKind::Float(kind)) => {
            in_every_lane(ctx.float_from_bits(scalar, float(kind, record)?))
        }
        (ConstantCode::Int | ConstantCode::WideInt | ConstantCode::Float, _) => return wrong_type(record),
        (ConstantCode::String | ConstantCode::CString, _) => {
            let mut bytes = record.text()?;
            bytes.extend((code == ConstantCode::CString).then_some(0));
            if *ctx.type_kind(ty) != (TypeKind::Array { element: Type::I8, length: bytes.len() as u64 }) {
                return wrong_type(record);
            }
            ctx.bytes(ty, bytes.into())
        }
        (ConstantCode::Data, _) => data(ctx, ty, record)?,
        _ => return Ok(None),
    }))
}

fn wrong_type<T>(record: &Record) -> Result<T> {
    record.fail("this constant does not have the type that is stated for it")
}

/// An integer of more than 64 bits, from its words. Each is written as if it were signed.
pub(super) fn wide_int(ctx: &Context, ty: Type, fields: &[u64], record: &Record) -> Result<Const> {
    let words: Vec<u64> = fields.iter().map(|&field| decode_signed(field) as u64).collect();
    let significant_bits = words.last().map_or(0, |last| 64 * words.len() as u64 - u64::from(last.leading_zeros()));
    if significant_bits > limits::CONSTANT_BITS.into() {
        return record.fail(format!("an integer constant has at most {} significant bits", limits::CONSTANT_BITS));
    }
    if ctx.int_bits(ty).is_none_or(|bits| significant_bits > bits.into()) {
        return wrong_type(record);
    }
    Ok(ctx.wide_int(ty, words))
}

fn float(kind: FloatKind, record: &mut Record) -> Result<u128> {
    Ok(match kind.bits() {
        64 => record.u64()?.into(),
        80 => u128::from(record.u64()?) << 16 | u128::from(record.bits(16)?),
        128 => u128::from(record.u64()?) | u128::from(record.u64()?) << 64,
        bits => record.bits(bits)?.into(),
    })
}

/// An array or a vector whose members' bits are the record's fields.
fn data(ctx: &Context, ty: Type, record: &mut Record) -> Result<Const> {
    let (TypeKind::Array { element, .. } | TypeKind::Vector { element, .. }) = *ctx.type_kind(ty) else {
        return wrong_type(record);
    };
    if ctx.member_count(ty) != Some(record.fields.len() as u64) {
        return wrong_type(record);
    }
    let mut members = Vec::with_capacity(record.fields.len());
    while !record.is_empty() {
        members.push(match *ctx.type_kind(element) {
            TypeKind::Int { bits: ..=64 } => ctx.uint(element, record.u64()?.into()),
            TypeKind::Float(kind) if kind.bits() <= 64 => ctx.float_from_bits(element, float(kind, record)?),
            _ => return wrong_type(record),
        });
    }
    Ok(ctx.aggregate(ty, &members))
}

/// The records of the constants that have operands, in the order of their numbers.
#[derive(Default)]
struct Saved {
    records: Vec<SavedRecord>,
    fields: Vec<u64>,
}

struct SavedRecord {
    number: usize,
    code: ConstantCode,
    ty: Type,
    fields: Range<usize>,
    offset: usize,
}

impl Saved {
    fn add(&mut self, number: usize, code: ConstantCode, ty: Type, record: &mut Record) {
        let start = self.fields.len();
        self.fields.extend_from_slice(record.rest());
        self.records.push(SavedRecord { number, code, ty, fields: start..self.fields.len(), offset: record.offset });
    }

    fn find(&self, number: usize) -> Option<&SavedRecord> {
        self.records.binary_search_by_key(&number, |saved| saved.number).ok().map(|index| &self.records[index])
    }
}

struct ConstantReader<'a> {
    ctx: &'a Context,
    types: &'a [Type],
    values: &'a mut Vec<ValueEntry>,
    addressed: &'a mut Vec<AddressedBlock>,
    /// How many constants are being made, each an operand of the one before. It bounds the recursion, and ends cycles.
    depth: usize,
}

/// A constant that is being made: the rest of its record, and its size so far.
struct Making<'s> {
    record: Record<'s, 's>,
    saved: &'s Saved,
    size: TreeSize,
}

impl ConstantReader<'_> {
    /// Makes the constant with this number, if it is still a saved record.
    fn make(&mut self, number: usize, saved: &Saved) -> Result<()> {
        if self.values.get(number).is_none_or(|entry| entry.value != Value::PENDING) {
            return Ok(());
        }
        let Some(&SavedRecord { code, ty, ref fields, offset, .. }) = saved.find(number) else { return Ok(()) };
        let record = Record { code: code.into(), fields: &saved.fields[fields.clone()], blob: &[], offset };
        if self.depth > limits::NESTING {
            return too_deep(&record);
        }
        let mut making = Making { record, saved, size: TreeSize::LEAF };
        self.depth += 1;
        let constant = self.compound(code, ty, &mut making)?;
        self.depth -= 1;
        making.record.finish()?;
        if self.ctx.constant(constant).ty != ty {
            return wrong_type(&making.record);
        }
        let size = making.size.check(TreeSize::MAX_CONSTANT_NODES, &making.record)?;
        self.values[number] = ValueEntry { value: constant.into(), ty, size };
        Ok(())
    }

    fn operand(&mut self, making: &mut Making) -> Result<Const> {
        let number = making.record.u32()?;
        self.make(number as usize, making.saved)?;
        let constant = constant_at(self.values, number.into(), making.record.offset)?;
        making.size.add(self.values[number as usize].size);
        Ok(constant)
    }

    /// An operand after its type, which says nothing that the operand does not.
    fn typed_operand(&mut self, making: &mut Making) -> Result<Const> {
        making.record.pick(self.types, "type")?;
        self.operand(making)
    }

    fn operands(&mut self, making: &mut Making) -> Result<Vec<Const>> {
        let mut operands = Vec::with_capacity(making.record.fields.len());
        while !making.record.is_empty() {
            operands.push(self.operand(making)?);
        }
        Ok(operands)
    }

    fn compound(&mut self, code: ConstantCode, ty: Type, making: &mut Making) -> Result<Const> {
        let ctx = self.ctx;
        let made = match code {
            ConstantCode::Aggregate => {
                let members = self.operands(making)?;
                let fits = |(&member, index)| ctx.member_type(ty, index) == Some(ctx.constant(member).ty);
                if ctx.member_count(ty) != Some(members.len() as u64) || !members.iter().zip(0..).all(fits) {
                    return wrong_type(&making.record);
                }
                Ok(ctx.aggregate(ty, &members))
            }
            ConstantCode::BlockAddress | ConstantCode::DsoLocalEquivalent | ConstantCode::NoCfi => {
                return self.use_of_global(code, making);
            }
            ConstantCode::OldPtrAuth | ConstantCode::PtrAuth => {
                expressions::signed_pointer(ctx, self.operands(making)?)
            }
            _ => expressions::intern(ctx, self.expression(code, making)?, Some(ty)),
        };
        made.or_else(|message| making.record.fail(message))
    }

    fn use_of_global(&mut self, code: ConstantCode, making: &mut Making) -> Result<Const> {
        let (ctx, address) = (self.ctx, self.typed_operand(making)?);
        let Some(global) = ctx.as_global(address) else { return making.record.fail("expected a global") };
        let kind = match code {
            ConstantCode::NoCfi => ConstKind::NoCfi(global),
            _ if ctx.function_type(ctx.global(global).value_type).is_none() => {
                return making.record.fail("expected a function");
            }
            ConstantCode::DsoLocalEquivalent => ConstKind::DsoLocalEquivalent(global),
            _ => {
                let number = making.record.u32()?;
                let label = ctx.intern_symbol(format!("\0{number}").as_bytes());
                self.addressed.push(AddressedBlock { function: global, number, label, offset: making.record.offset });
                ConstKind::BlockAddress(global, label)
            }
        };
        Ok(ctx.intern_const(ctx.constant(address).ty, kind))
    }

    fn expression(&mut self, code: ConstantCode, making: &mut Making) -> Result<ConstExpr> {
        use CastOp::{AddrSpaceCast, BitCast, IntToPtr, PtrToAddr, PtrToInt, Trunc};
        let (op, operands) = match code {
            ConstantCode::Gep | ConstantCode::GepInRange => return self.gep(code, making),
            ConstantCode::Binary => (
                Op::Binary(making.record.pick(INT_OPS, "operator")?),
                vec![self.operand(making)?, self.operand(making)?],
            ),
            ConstantCode::Cast => (Op::Cast(making.record.pick(CASTS, "cast")?), vec![self.typed_operand(making)?]),
            ConstantCode::ExtractElement => {
                (Op::ExtractElement, vec![self.typed_operand(making)?, self.typed_operand(making)?])
            }
            ConstantCode::InsertElement => {
                (Op::InsertElement, vec![self.operand(making)?, self.operand(making)?, self.typed_operand(making)?])
            }
            ConstantCode::ResizingShuffle => {
                (Op::ShuffleVector, vec![self.typed_operand(making)?, self.operand(making)?, self.operand(making)?])
            }
            _ => (Op::ShuffleVector, self.operands(making)?),
        };
        match op {
            Op::Binary(BinOp::Add | BinOp::Sub | BinOp::Xor) => {}
            Op::Cast(Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast) => {}
            Op::Binary(_) | Op::Cast(_) => {
                return making.record.fail(format!("'{}' is no longer a constant expression", op.keyword()));
            }
            _ => {}
        }
        Ok(ConstExpr { op, flags: flags(op, &mut making.record)?, operands: operands.into(), in_range: None })
    }

    fn gep(&mut self, code: ConstantCode, making: &mut Making) -> Result<ConstExpr> {
        let op = Op::Gep(making.record.pick(self.types, "type")?);
        let (flags, mut in_range, mut operands) = (flags(op, &mut making.record)?, None, Vec::new());
        if code == ConstantCode::GepInRange {
            let (low, high) = attributes::range(self.ctx, &mut making.record)?;
            let bound = |bound: Const| i64::try_from(self.ctx.as_int(bound)?.signed()).ok();
            in_range = bound(low).zip(bound(high));
            if in_range.is_none() {
                return making.record.fail("the bounds of 'inrange' do not fit in 64 bits");
            }
        }
        while !making.record.is_empty() {
            operands.push(self.typed_operand(making)?);
        }
        Ok(ConstExpr { op, flags, operands: operands.into(), in_range })
    }

    fn inline_asm(&self, ty: Type, record: &mut Record) -> Result<Const> {
        // The function type is that of the call.
        record.pick(self.types, "type")?;
        let flags = record.bits(4)?;
        let [side_effect, align_stack, intel_dialect, unwind] = [0, 1, 2, 3].map(|bit| flags >> bit & 1 != 0);
        let mut string = || {
            let length = record.u64()?;
            record.text_of_length(length).map(|text| self.ctx.intern_symbol(&text))
        };
        let asm =
            InlineAsm { text: string()?, constraints: string()?, side_effect, align_stack, intel_dialect, unwind };
        if !self.ctx.is_pointer(ty) {
            return wrong_type(record);
        }
        Ok(self.ctx.intern_const(ty, ConstKind::InlineAsm(Box::new(asm))))
    }
}

/// The flags of `op`, from the next field if there is one.
#[inline]
pub(super) fn flags(op: Op, record: &mut Record) -> Result<Flags> {
    match decode_flags(op, record.optional().unwrap_or(0)) {
        Some(flags) => Ok(flags),
        None => record.fail(format!("'{}' cannot have these flags", op.keyword())),
    }
}
