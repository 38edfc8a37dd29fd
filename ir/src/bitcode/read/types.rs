//! The table of types. Since pointers are opaque, each type comes after those that it is built from.

use rustc_hash::FxHashSet;

use super::limits::TreeSize;
use super::outline::Outline;
use crate::bitcode::error::Result;
use crate::bitcode::format::codes::{BlockId, TypeCode};
use crate::bitcode::stream::{BlockInfo, Record};
use crate::support::limits;
use crate::{Context, FloatKind, FunctionType, StructBody, Type, TypeKind};

pub(super) const ADDRESS_SPACE_BITS: u32 = 24;

pub(super) fn read(ctx: &Context, outline: &Outline, info: &BlockInfo) -> Result<Vec<Type>> {
    let (types, name, named) = Default::default();
    let mut reader = TypeReader { ctx, types, name, named, size: TreeSize::LEAF };
    outline.for_each_record(BlockId::Types, info, |record| reader.record(record))?;
    Ok(reader.types.into_iter().map(|entry| entry.0).collect())
}

/// Whether an argument, a phi or a pad may have this type.
pub(super) fn is_param_type(ctx: &Context, ty: Type) -> bool {
    !matches!(ctx.type_kind(ty), TypeKind::Void | TypeKind::Label | TypeKind::Function(_))
}

fn is_result_type(ctx: &Context, ty: Type) -> bool {
    !matches!(ctx.type_kind(ty), TypeKind::Label | TypeKind::Metadata | TypeKind::Function(_))
}

fn is_member_type(ctx: &Context, ty: Type) -> bool {
    is_param_type(ctx, ty) && !matches!(ty, Type::METADATA | Type::TOKEN)
}

fn is_lane_type(ctx: &Context, ty: Type) -> bool {
    matches!(ctx.type_kind(ty), TypeKind::Int { .. } | TypeKind::Float(_) | TypeKind::Pointer { .. })
}

struct TypeReader<'a> {
    ctx: &'a Context,
    types: Vec<(Type, TreeSize)>,
    /// The name of the next struct or target type.
    name: Vec<u8>,
    named: FxHashSet<Type>,
    /// The size so far of the type being read.
    size: TreeSize,
}

impl TypeReader<'_> {
    fn record(&mut self, record: &mut Record) -> Result<()> {
        let Some(code) = TypeCode::from_number(record.code) else { return record.unsupported("type") };
        self.size = TreeSize::LEAF;
        let kind = match code {
            // The table grows as its records come.
            TypeCode::Count => return record.u64().map(drop),
            TypeCode::Name => return record.text_into(&mut self.name),
            TypeCode::Opaque | TypeCode::NamedStruct => return self.identified_struct(code, record),
            TypeCode::TypedPointer => return record.fail("typed pointers are not supported in bitcode"),
            TypeCode::Void => TypeKind::Void,
            TypeCode::Label => TypeKind::Label,
            TypeCode::Metadata => TypeKind::Metadata,
            TypeCode::Token => TypeKind::Token,
            TypeCode::X86Amx => TypeKind::X86Amx,
            TypeCode::X86Mmx => TypeKind::Vector { element: Type::I64, lanes: 1, scalable: false },
            TypeCode::Half => TypeKind::Float(FloatKind::Half),
            TypeCode::BFloat => TypeKind::Float(FloatKind::BFloat),
            TypeCode::Float => TypeKind::Float(FloatKind::Float),
            TypeCode::Double => TypeKind::Float(FloatKind::Double),
            TypeCode::X86Fp80 => TypeKind::Float(FloatKind::X86Fp80),
            TypeCode::Fp128 => TypeKind::Float(FloatKind::Fp128),
            TypeCode::PpcFp128 => TypeKind::Float(FloatKind::PpcFp128),
            TypeCode::Int => match record.u32()? {
                bits @ 1..=limits::INTEGER_BITS => TypeKind::Int { bits },
                _ => return record.fail(format!("an integer type has from 1 to {} bits", limits::INTEGER_BITS)),
            },
            TypeCode::Pointer => TypeKind::Pointer { address_space: record.bits(ADDRESS_SPACE_BITS)? },
            TypeCode::Array => TypeKind::Array { length: record.u64()?, element: self.part(record, is_member_type)? },
            TypeCode::Vector => self.vector(record)?,
            TypeCode::LiteralStruct => TypeKind::Struct(self.struct_body(record)?),
            TypeCode::Function => TypeKind::Function(FunctionType {
                variadic: record.bool()?,
                result: self.part(record, is_result_type)?,
                params: self.parts(record, is_param_type)?,
            }),
            TypeCode::Target => self.target(record)?,
        };
        self.types.push((self.ctx.intern_type(kind), self.size.check(TreeSize::MAX_TYPE_NODES, record)?));
        Ok(())
    }

    /// A type that the one being read is built from.
    fn part(&mut self, record: &mut Record, is_allowed: fn(&Context, Type) -> bool) -> Result<Type> {
        let (ty, size) = record.pick(&self.types, "type")?;
        self.size.add(size);
        if is_allowed(self.ctx, ty) { Ok(ty) } else { record.fail("this type is built from one that it cannot hold") }
    }

    fn parts(&mut self, record: &mut Record, is_allowed: fn(&Context, Type) -> bool) -> Result<Box<[Type]>> {
        (0..record.fields.len()).map(|_| self.part(record, is_allowed)).collect()
    }

    fn vector(&mut self, record: &mut Record) -> Result<TypeKind> {
        let (lanes, element) = (record.u32()?, self.part(record, is_lane_type)?);
        if !(1..=limits::VECTOR_LANES).contains(&lanes) {
            return record.fail(format!("a vector has from 1 to {} lanes", limits::VECTOR_LANES));
        }
        Ok(TypeKind::Vector { element, lanes, scalable: !record.is_empty() && record.bool()? })
    }

    fn struct_body(&mut self, record: &mut Record) -> Result<StructBody> {
        Ok(StructBody { packed: record.bool()?, fields: self.parts(record, is_member_type)? })
    }

    fn identified_struct(&mut self, code: TypeCode, record: &mut Record) -> Result<()> {
        let (body, name) = (self.struct_body(record)?, std::mem::take(&mut self.name));
        let numbered = name.is_empty();
        let name = if numbered { self.types.len().to_string().into_bytes() } else { name };
        let ty = self.ctx.intern_type(TypeKind::Named { name: self.ctx.intern_symbol(&name), numbered });
        if name.contains(&0) || !self.named.insert(ty) {
            return record.fail(format!("the type name '%{}' is taken, or holds a null byte", name.escape_ascii()));
        }
        if code == TypeCode::NamedStruct {
            self.ctx.define_struct(ty, body);
        }
        self.types.push((ty, self.size.check(TreeSize::MAX_TYPE_NODES, record)?.by_name()));
        Ok(())
    }

    fn target(&mut self, record: &mut Record) -> Result<TypeKind> {
        let name = self.ctx.intern_symbol(&std::mem::take(&mut self.name));
        let types = (0..record.u64()?).map(|_| self.part(record, |_, _| true)).collect::<Result<_>>()?;
        let ints = (0..record.fields.len()).map(|_| record.u32()).collect::<Result<_>>()?;
        Ok(TypeKind::Target { name, types, ints })
    }
}
