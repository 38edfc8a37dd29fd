//! The table of types.

use super::numbering::Numbering;
use crate::bitcode::format::codes::TypeCode;
use crate::bitcode::stream::Writer;
use crate::{Context, FloatKind, Type, TypeKind};

pub(super) fn write(w: &mut Writer, ctx: &Context, numbering: &Numbering) {
    w.push(numbering.types.len() as u64).record(TypeCode::Count);
    for &ty in numbering.types.in_order() {
        let code = fields(w, ctx, numbering, ty);
        w.record(code);
    }
}

/// Makes the record of `ty`, after writing that of its name if it has one.
fn fields(w: &mut Writer, ctx: &Context, numbering: &Numbering, ty: Type) -> TypeCode {
    let subtypes = ctx.subtypes(ty).map(|subtype| numbering.ty(subtype));
    if let TypeKind::Named { name, numbered: false } | TypeKind::Target { name, .. } = *ctx.type_kind(ty) {
        w.text(ctx.symbol(name)).record(TypeCode::Name);
    }
    let (code, _) = match ctx.type_kind(ty) {
        TypeKind::Void => (TypeCode::Void, w),
        TypeKind::Label => (TypeCode::Label, w),
        TypeKind::Metadata => (TypeCode::Metadata, w),
        TypeKind::Token => (TypeCode::Token, w),
        TypeKind::X86Amx => (TypeCode::X86Amx, w),
        TypeKind::Float(kind) => (float_code(*kind), w),
        TypeKind::Int { bits } => (TypeCode::Int, w.push(*bits)),
        TypeKind::Pointer { address_space } => (TypeCode::Pointer, w.push(*address_space)),
        TypeKind::Array { length, .. } => (TypeCode::Array, w.push(*length).extend(subtypes)),
        TypeKind::Vector { lanes, scalable, .. } => {
            (TypeCode::Vector, w.push(*lanes).extend(subtypes).extend(scalable.then_some(1)))
        }
        TypeKind::Struct(body) => (TypeCode::LiteralStruct, w.push(body.packed).extend(subtypes)),
        TypeKind::Named { .. } => match ctx.struct_body(ty) {
            Some(body) => (TypeCode::NamedStruct, w.push(body.packed).extend(subtypes)),
            None => (TypeCode::Opaque, w.push(false)),
        },
        TypeKind::Function(signature) => (TypeCode::Function, w.push(signature.variadic).extend(subtypes)),
        TypeKind::Target { types, ints, .. } => {
            (TypeCode::Target, w.push(types.len() as u64).extend(subtypes).extend(ints.iter().map(|&int| int.into())))
        }
    };
    code
}

fn float_code(kind: FloatKind) -> TypeCode {
    match kind {
        FloatKind::Half => TypeCode::Half,
        FloatKind::BFloat => TypeCode::BFloat,
        FloatKind::Float => TypeCode::Float,
        FloatKind::Double => TypeCode::Double,
        FloatKind::X86Fp80 => TypeCode::X86Fp80,
        FloatKind::Fp128 => TypeCode::Fp128,
        FloatKind::PpcFp128 => TypeCode::PpcFp128,
    }
}
