//! The records of specialized metadata nodes: which of a node's fields each field of its record holds.
//!
//! A record starts with a header, whose lowest bit says `distinct` and whose other bits say which form of the record
//! follows. LLVM only ever adds fields at the end, so an older record is a shorter one, and the rest have defaults.

use std::sync::LazyLock;

use crate::NodeKind;
use crate::core::metadata::schema::FieldType;

pub(in crate::bitcode) const DISTINCT: u64 = 1;
/// The bit of the header that holds [`NodeLayout::header_field`].
pub(in crate::bitcode) const HEADER_FIELD: u64 = 2;
/// The bit of a compile unit's language that says that it is a `sourceLanguageName`.
pub(in crate::bitcode) const LANGUAGE_NAME: u64 = 1 << 63;
/// A label's `coroSuspendIdx` when it has none.
pub(in crate::bitcode) const NO_SUSPEND_INDEX: u64 = u64::MAX;

/// `DW_OP_consts`. A bound of a `!DIGenericSubrange` that the text shows as a number is an expression that pushes it.
pub(in crate::bitcode) const PUSH_SIGNED: u64 = 0x11;

/// The fields that share one number, each with its first bit and its width.
pub(in crate::bitcode) const PTR_AUTH_FIELDS: [(&str, u32, u32); 5] = [
    ("ptrAuthKey", 0, 4),
    ("ptrAuthIsAddressDiscriminated", 4, 1),
    ("ptrAuthExtraDiscriminator", 5, 16),
    ("ptrAuthIsaPointer", 21, 1),
    ("ptrAuthAuthenticatesNullValues", 22, 1),
];

/// What one field of a record holds. A `usize` is the position of a field of the node.
#[derive(Clone, Copy)]
pub(in crate::bitcode) enum Slot {
    /// A field, written as its type suggests. Metadata is its number plus one, or 0 for `null`.
    Field(usize, FieldType),
    /// A size or an offset, which was a plain number before LLVM 21 and is metadata now.
    Size(usize),
    /// The scope of a location, which is never `null` and so is written as its number.
    Scope(usize),
    /// A number, or [`NO_SUSPEND_INDEX`].
    SuspendIndex(usize),
    /// `language` or `sourceLanguageName`.
    Language,
    /// All of [`PTR_AUTH_FIELDS`].
    PtrAuth,
    /// The width of an enumerator's value, whose words end the record.
    ValueWidth,
    /// Always 0.
    Unused,
}

pub(in crate::bitcode) struct NodeLayout {
    pub kind: NodeKind,
    pub code: u64,
    /// The bits of the header that name today's form.
    pub form: u64,
    /// The one of them that says that sizes are metadata, or 0.
    pub size_bit: u64,
    /// The position of a field that is kept in the header.
    pub header_field: Option<usize>,
    pub slots: Vec<Slot>,
    /// The positions of the fields that hold metadata, strings included.
    pub metadata_fields: Vec<usize>,
}

/// The kind, the code, the form, the size bit, and the fields. One after `^` is in the header, and `-` is unused.
#[rustfmt::skip]
const LAYOUTS: &[(NodeKind, u64, u64, u64, &str)] = {
    use NodeKind::*;
    &[
        (Location, 7, 0, 0, "line column scope inlinedAt isImplicitCode atomGroup atomRank"),
        (Generic, 12, 0, 0, "tag - header"),
        (Subrange, 13, 4, 0, "count lowerBound upperBound stride"),
        (Enumerator, 14, 4, 0, "^isUnsigned value name"),
        (BasicType, 15, 2, 2, "tag name size align encoding flags num_extra_inhabitants dataSize"),
        (File, 16, 0, 0, "filename directory checksumkind checksum source"),
        (DerivedType, 17, 2, 2,
            "tag name file line scope baseType size align offset flags extraData dwarfAddressSpace annotations \
             ptrAuthKey"),
        (CompositeType, 18, 6, 4,
            "tag name file line scope baseType size align offset flags elements runtimeLang vtableHolder \
             templateParams identifier discriminator dataLocation associated allocated rank annotations \
             num_extra_inhabitants specification enumKind bitStride"),
        (SubroutineType, 19, 2, 0, "flags types cc"),
        (CompileUnit, 20, 0, 0,
            "language file producer isOptimized flags runtimeVersion splitDebugFilename emissionKind enums \
             retainedTypes - globals imports dwoId macros splitDebugInlining debugInfoForProfiling nameTableKind \
             rangesBaseAddress sysroot sdk sourceLanguageVersion"),
        (Subprogram, 21, 6, 0,
            "scope name linkageName file line type scopeLine containingType spFlags virtualIndex flags unit \
             templateParams declaration retainedNodes thisAdjustment thrownTypes annotations targetFuncName \
             keyInstructions"),
        (LexicalBlock, 22, 0, 0, "scope file line column"),
        (LexicalBlockFile, 23, 0, 0, "scope file discriminator"),
        (Namespace, 24, 0, 0, "^exportSymbols scope name"),
        (TemplateTypeParameter, 25, 0, 0, "name type defaulted"),
        (TemplateValueParameter, 26, 0, 0, "tag name type defaulted value"),
        (GlobalVariable, 27, 4, 0,
            "scope name linkageName file line type isLocal isDefinition declaration templateParams align annotations"),
        (LocalVariable, 28, 2, 0, "scope name file line type arg flags align annotations"),
        (Expression, 29, 6, 0, ""),
        (ObjCProperty, 30, 0, 0, "name file line setter getter attributes type"),
        (ImportedEntity, 31, 0, 0, "tag scope entity line name file elements"),
        (Module, 32, 0, 0, "file scope name configMacros includePath apinotes line isDecl"),
        (Macro, 33, 0, 0, "type line name value"),
        (MacroFile, 34, 0, 0, "type line file nodes"),
        (GlobalVariableExpression, 37, 0, 0, "var expr"),
        (Label, 40, 0, 0, "^isArtificial scope name file line column coroSuspendIdx"),
        (StringType, 41, 2, 2,
            "tag name stringLength stringLengthExpression stringLocationExpression size align encoding"),
        (CommonBlock, 44, 0, 0, "scope declaration name file line"),
        (GenericSubrange, 45, 0, 0, "count lowerBound upperBound stride"),
        (AssignId, 47, 0, 0, ""),
        (SubrangeType, 48, 2, 2, "name file line scope size align flags baseType lowerBound upperBound stride bias"),
        (FixedPointType, 49, 2, 2, "tag name size align encoding flags kind factor numerator denominator"),
    ]
};

/// The position of a field that `kind` is known to have.
pub(in crate::bitcode) fn position(kind: NodeKind, name: &str) -> usize {
    kind.position(name).expect("the schema has every field of a record")
}

fn slot(kind: NodeKind, name: &str) -> Slot {
    match (kind, name) {
        (_, "-") => Slot::Unused,
        (_, "size" | "offset") => Slot::Size(position(kind, name)),
        (NodeKind::Location, "scope") => Slot::Scope(position(kind, name)),
        (NodeKind::Label, "coroSuspendIdx") => Slot::SuspendIndex(position(kind, name)),
        (NodeKind::CompileUnit, "language") => Slot::Language,
        (NodeKind::DerivedType, "ptrAuthKey") => Slot::PtrAuth,
        (NodeKind::Enumerator, "value") => Slot::ValueWidth,
        _ => Slot::Field(position(kind, name), kind.fields()[position(kind, name)].ty),
    }
}

/// Every layout, and the way to one from a code or a kind.
pub(in crate::bitcode) struct NodeLayouts {
    all: Vec<NodeLayout>,
    by_code: [Option<u8>; 64],
    by_kind: [Option<u8>; 64],
}

impl NodeLayouts {
    #[inline]
    pub fn of_code(&self, code: u64) -> Option<&NodeLayout> {
        self.by_code.get(usize::try_from(code).ok()?)?.map(|index| &self.all[usize::from(index)])
    }

    /// `None` for a tuple.
    #[inline]
    pub fn of_kind(&self, kind: NodeKind) -> Option<&NodeLayout> {
        self.by_kind[kind as usize].map(|index| &self.all[usize::from(index)])
    }
}

pub(in crate::bitcode) static NODE_LAYOUTS: LazyLock<NodeLayouts> = LazyLock::new(|| {
    use FieldType::{Bound, Node, OptionalText, Size, Text};
    let mut layouts = NodeLayouts { all: Vec::new(), by_code: [None; 64], by_kind: [None; 64] };
    for (index, &(kind, code, form, size_bit, names)) in (0..).zip(LAYOUTS) {
        let mut names = names.split_whitespace().peekable();
        let header_field = names.next_if(|name| name.starts_with('^')).map(|name| position(kind, &name[1..]));
        let holds_metadata =
            |&at: &usize| matches!(kind.fields()[at].ty, Node(_) | Size(_) | Bound(_) | Text | OptionalText);
        let metadata_fields = (0..kind.fields().len()).filter(holds_metadata).collect();
        let slots = names.map(|name| slot(kind, name)).collect();
        layouts.all.push(NodeLayout { kind, code, form, size_bit, header_field, slots, metadata_fields });
        (layouts.by_code[code as usize], layouts.by_kind[kind as usize]) = (Some(index), Some(index));
    }
    layouts
});

#[cfg(test)]
mod tests {
    use super::*;

    /// A field that is added to the schema and not to a record would be lost in every bitcode file.
    #[test]
    fn every_field_of_a_node_has_a_place_in_its_record() {
        for layout in &NODE_LAYOUTS.all {
            let fields = layout.kind.fields();
            let mut placed: Vec<&str> = layout.header_field.iter().map(|&at| fields[at].name).collect();
            for &slot in &layout.slots {
                match slot {
                    Slot::Field(at, _) | Slot::Size(at) | Slot::Scope(at) | Slot::SuspendIndex(at) => {
                        placed.push(fields[at].name)
                    }
                    Slot::Language => placed.extend(["language", "sourceLanguageName"]),
                    Slot::PtrAuth => placed.extend(PTR_AUTH_FIELDS.map(|field| field.0)),
                    Slot::ValueWidth => placed.push("value"),
                    Slot::Unused => {}
                }
            }
            let mut expected: Vec<&str> = fields
                .iter()
                .filter(|field| !matches!(field.ty, FieldType::Operands))
                .map(|field| field.name)
                .collect();
            placed.sort_unstable();
            expected.sort_unstable();
            assert_eq!(placed, expected, "{:?}", layout.kind);
        }
    }
}
