//! Specialized metadata nodes, read by the layouts of their records.

use num_bigint::{BigInt, Sign};

use super::metadata::MetadataReader;
use crate::bitcode::error::Result;
use crate::bitcode::format::fields::decode_signed;
use crate::bitcode::format::nodes::{
    DISTINCT, HEADER_FIELD, LANGUAGE_NAME, NO_SUSPEND_INDEX, NODE_LAYOUTS, PTR_AUTH_FIELDS, PUSH_SIGNED, Slot, position,
};
use crate::bitcode::stream::Record;
use crate::core::metadata::Node;
use crate::core::metadata::schema::FieldType;
use crate::support::limits;
use crate::{Context, Md, NodeKind, Type};

/// The bit of a subprogram's `spFlags` that says that it is a definition.
const DEFINITION: u32 = 1 << 3;
/// The bit of `flags` that once marked a program's main subprogram, and the bit of `spFlags` that does now.
const OLD_MAIN: u32 = 1 << 21;
const MAIN: u32 = 1 << 8;
/// The `kind` of a fixed-point type that has a numerator and a denominator.
const RATIONAL: u32 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Signedness {
    Signed,
    Unsigned,
}

/// Turns each bound of a `!DIGenericSubrange` that is written as a constant expression into the number that text has.
pub(super) fn restore_constant_bounds(ctx: &Context, nodes: &mut [Node]) {
    for index in 0..nodes.len() {
        if nodes[index].kind != NodeKind::GenericSubrange {
            continue;
        }
        let mut subrange = nodes[index].clone();
        subrange.map_operands(|bound| {
            let expression = bound.node_index().map(|at| &nodes[at]).filter(|node| node.kind == NodeKind::Expression);
            let mut elements = expression.into_iter().flat_map(Node::elements);
            match [elements.next(), elements.next(), elements.next()] {
                [Some(PUSH_SIGNED), Some(number), None] => ctx.intern_md_const(ctx.uint(Type::I64, number.into())),
                _ => bound,
            }
        });
        nodes[index] = subrange;
    }
}

impl MetadataReader<'_> {
    pub fn specialized_node(&mut self, record: &mut Record) -> Result<Node> {
        let Some(layout) = NODE_LAYOUTS.of_code(record.code) else { return record.unsupported("metadata") };
        let (kind, header) = (layout.kind, record.u64()?);
        self.words.clear();
        self.words.extend(kind.fields().iter().map(|field| field.default));
        let mut form = header & !DISTINCT;
        if let Some(at) = layout.header_field {
            (self.words[at], form) = ((header & HEADER_FIELD != 0).into(), form & !HEADER_FIELD);
        }
        if form | layout.size_bit != layout.form {
            return record.fail(format!("form {form} of '!{}' is not supported", kind.keyword()));
        }
        let mut value_bits = 0;
        for &slot in &layout.slots {
            match slot {
                _ if record.is_empty() => break,
                Slot::Field(at, ty) => self.words[at] = self.field(ty, record)?,
                Slot::Size(at) if form & layout.size_bit != 0 => self.words[at] = self.size(record)?,
                Slot::Size(at) => self.words[at] = self.size_as_number(record)?,
                Slot::Scope(at) => self.words[at] = Md::to_word(Some(self.operand(record.u64()?, record)?)),
                Slot::SuspendIndex(_) if record.fields[0] == NO_SUSPEND_INDEX => _ = record.u64()?,
                Slot::SuspendIndex(at) => self.words[at] = record.u32()?.wrapping_add(1),
                Slot::Language => self.language(record)?,
                Slot::PtrAuth => self.ptr_auth(record)?,
                Slot::ValueWidth => value_bits = record.u32()?,
                Slot::Unused => _ = record.bits(0)?,
            }
        }
        self.tail(kind, value_bits, record)?;
        let node = Node::new(kind, header & DISTINCT != 0, &self.words);
        let must_be_distinct = match kind {
            NodeKind::CompileUnit | NodeKind::AssignId => true,
            NodeKind::Subprogram => node.field("spFlags") & DEFINITION != 0,
            _ => false,
        };
        if must_be_distinct && !node.distinct {
            return record.fail(format!("this '!{}' must be 'distinct'", kind.keyword()));
        }
        Ok(node)
    }

    /// What follows the slots.
    fn tail(&mut self, kind: NodeKind, value_bits: u32, record: &mut Record) -> Result<()> {
        match kind {
            NodeKind::Generic => self.operand_list(record)?,
            NodeKind::Expression => {
                self.words.extend(record.rest().iter().flat_map(|&element| [element as u32, (element >> 32) as u32]))
            }
            NodeKind::Enumerator => {
                let is_unsigned = self.words[position(kind, "isUnsigned")] != 0;
                let signedness = if is_unsigned { Signedness::Unsigned } else { Signedness::Signed };
                self.words[position(kind, "value")] = self.big_int(record.rest(), value_bits, signedness, record)?;
            }
            NodeKind::Subprogram if self.words[position(kind, "flags")] & OLD_MAIN != 0 => {
                self.words[position(kind, "flags")] &= !OLD_MAIN;
                self.words[position(kind, "spFlags")] |= MAIN;
            }
            NodeKind::FixedPointType if self.words[position(kind, "kind")] != RATIONAL => {
                // The record has both for every kind, and the text only where they mean something.
                let zero = Md::to_word(Some(self.ctx.intern_md_string(b"0")));
                for at in [position(kind, "numerator"), position(kind, "denominator")] {
                    self.words[at] = if self.words[at] == zero { 0 } else { self.words[at] };
                }
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn field(&mut self, ty: FieldType, record: &mut Record) -> Result<u32> {
        Ok(match ty {
            FieldType::Node(_) | FieldType::Bound(_) | FieldType::Operands => {
                Md::to_word(self.optional_operand(record)?)
            }
            FieldType::Size(_) => self.size(record)?,
            FieldType::Text | FieldType::OptionalText => match self.optional_operand(record)? {
                None => 0,
                Some(md) => match self.ctx.md_string(md) {
                    Some([]) if matches!(ty, FieldType::Text) => 0,
                    Some(_) => Md::to_word(Some(md)),
                    None => return record.fail("expected a metadata string"),
                },
            },
            FieldType::BigInt => {
                let sizes = record.u64()?;
                self.big_int(record.take(sizes >> 32)?, sizes as u32, Signedness::Signed, record)?
            }
            FieldType::Unsigned(bits) => record.bits(bits.into())?,
            FieldType::Bool => record.bits(1)?,
            FieldType::OptionalUnsigned | FieldType::Enum(_) | FieldType::Flags(_) => record.u32()?,
            FieldType::Signed => record.u64()? as u32,
            FieldType::Wide => self.ctx.wide_to_word(record.u64()?),
        })
    }

    /// A size that is metadata. A size of zero is kept as none.
    fn size(&mut self, record: &mut Record) -> Result<u32> {
        let size = self.optional_operand(record)?;
        let number = size.and_then(|size| self.ctx.as_u64(self.ctx.md_const(size)?));
        Ok(if number == Some(0) { 0 } else { Md::to_word(size) })
    }

    fn size_as_number(&self, record: &mut Record) -> Result<u32> {
        Ok(match record.u64()? {
            0 => 0,
            size => Md::to_word(Some(self.ctx.intern_md_const(self.ctx.uint(Type::I64, size.into())))),
        })
    }

    fn language(&mut self, record: &mut Record) -> Result<()> {
        let field = record.u64()?;
        let name = if field & LANGUAGE_NAME == 0 { "language" } else { "sourceLanguageName" };
        let Ok(language) = u16::try_from(field & !LANGUAGE_NAME) else { return record.unknown("language", field) };
        self.words[position(NodeKind::CompileUnit, name)] = language.into();
        Ok(())
    }

    fn ptr_auth(&mut self, record: &mut Record) -> Result<()> {
        let packed = record.bits(PTR_AUTH_FIELDS.iter().map(|field| field.2).sum())?;
        if packed == 0 {
            return Ok(());
        }
        for (name, shift, bits) in PTR_AUTH_FIELDS {
            let (at, fields) = (position(NodeKind::DerivedType, name), &[(packed >> shift & ((1 << bits) - 1)).into()]);
            self.words[at] = self.field(NodeKind::DerivedType.fields()[at].ty, &mut Record { fields, ..*record })?;
        }
        Ok(())
    }

    /// The word for the integer of `bits` bits whose words are `fields`.
    fn big_int(&self, fields: &[u64], bits: u32, signedness: Signedness, record: &Record) -> Result<u32> {
        let bytes: Vec<u8> = fields.iter().flat_map(|&field| decode_signed(field).to_le_bytes()).collect();
        let mut value = BigInt::from_bytes_le(Sign::Plus, &bytes);
        if !(1..=limits::CONSTANT_BITS).contains(&bits) || value.bits() > bits.into() {
            return record.fail("this integer does not fit its width, or is too wide");
        }
        if signedness == Signedness::Signed && value.bit(u64::from(bits) - 1) {
            value -= BigInt::from(1) << bits;
        }
        Ok(Md::to_word(Some(self.ctx.intern_md_string(value.to_string().as_bytes()))))
    }
}
