//! The blocks that are written, and their abbreviations. These only make the file smaller: a record that fits none is
//! written in full. The commonest come first, since they are tried in order.

use crate::bitcode::format::codes::{
    BlockId, ConstantCode, FunctionCode, MetadataCode, NameCode, STRING_CODE, TypeCode,
};
use crate::bitcode::stream::Encoding::{Char6, Fixed, Literal, Vbr};
use crate::bitcode::stream::{Abbreviation, BlockFormat, Encoding, Tail};

pub(super) struct Formats {
    pub identification: BlockFormat,
    pub module: BlockFormat,
    pub string_table: BlockFormat,
    pub types: BlockFormat,
    pub attr_groups: BlockFormat,
    pub attr_lists: BlockFormat,
    pub metadata_kinds: BlockFormat,
    pub bundle_tags: BlockFormat,
    pub sync_scopes: BlockFormat,
    pub constants: BlockFormat,
    pub metadata: BlockFormat,
    pub function: BlockFormat,
    pub names: BlockFormat,
    pub attachments: BlockFormat,
}

fn block(id: BlockId, abbreviations: impl Into<Vec<Abbreviation>>) -> BlockFormat {
    BlockFormat { id: id.into(), abbreviations: abbreviations.into() }
}

fn record(code: impl Into<u64>, fields: &[Encoding]) -> Abbreviation {
    Abbreviation { code: Literal(code.into()), fields: fields.into(), tail: Tail::None }
}

fn array(code: impl Into<u64>, fields: &[Encoding], element: Encoding) -> Abbreviation {
    Abbreviation { tail: Tail::Array(element), ..record(code, fields) }
}

fn blob(code: impl Into<u64>, fields: &[Encoding]) -> Abbreviation {
    Abbreviation { tail: Tail::Blob, ..record(code, fields) }
}

impl Formats {
    pub fn new(type_count: usize) -> Self {
        let ty = Fixed(type_count.max(1).ilog2() + 1);
        Self {
            identification: block(BlockId::Identification, []),
            module: block(BlockId::Module, []),
            string_table: block(BlockId::StringTable, [blob(STRING_CODE, &[])]),
            types: block(BlockId::Types, [array(TypeCode::Name, &[], Char6), array(TypeCode::Name, &[], Fixed(8))]),
            attr_groups: block(BlockId::AttrGroups, []),
            attr_lists: block(BlockId::AttrLists, []),
            metadata_kinds: block(BlockId::MetadataKinds, []),
            bundle_tags: block(BlockId::BundleTags, []),
            sync_scopes: block(BlockId::SyncScopes, []),
            constants: block(BlockId::Constants, constants(ty)),
            metadata: block(BlockId::Metadata, [blob(MetadataCode::Strings, &[Vbr(6), Vbr(6)])]),
            function: block(BlockId::Function, instructions(ty)),
            names: block(BlockId::Names, names()),
            attachments: block(BlockId::Attachments, []),
        }
    }
}

fn constants(ty: Encoding) -> Vec<Abbreviation> {
    use ConstantCode::*;
    vec![
        record(Int, &[Vbr(8)]),
        record(SetType, &[ty]),
        record(Zero, &[]),
        array(CString, &[], Fixed(7)),
        array(CString, &[], Fixed(8)),
        array(String, &[], Fixed(8)),
    ]
}

fn instructions(ty: Encoding) -> Vec<Abbreviation> {
    use FunctionCode::*;
    let (value, block, node) = (Vbr(6), Vbr(6), Vbr(9));
    vec![
        record(Load, &[value, ty, Vbr(4), Fixed(1)]),
        record(Location, &[Vbr(7), Vbr(7), node, node, Literal(0), Literal(0), Literal(0)]),
        record(Store, &[value, value, Vbr(4), Fixed(1)]),
        array(Gep, &[Fixed(3), ty], value),
        array(Call, &[Vbr(6), Fixed(16), ty, Vbr(8)], value),
        record(Br, &[block]),
        record(Br, &[block, block, value]),
        record(SameLocation, &[]),
        record(Compare, &[value, value, Fixed(6)]),
        record(DebugSimpleValue, &[node, node, node, value]),
        record(Binary, &[value, value, Fixed(4)]),
        record(Binary, &[value, value, Fixed(4), Fixed(2)]),
        record(Cast, &[value, ty, Fixed(4)]),
        record(Alloca, &[ty, ty, Vbr(8), Vbr(8)]),
        array(Phi, &[ty], value),
        array(Ret, &[], value),
    ]
}

fn names() -> Vec<Abbreviation> {
    let both = |element| [NameCode::Value, NameCode::Block].map(|code| array(code, &[Vbr(8)], element));
    [both(Char6), both(Fixed(8))].concat()
}
