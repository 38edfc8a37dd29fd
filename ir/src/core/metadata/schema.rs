//! The fields of each specialized metadata node. Parsing, printing, numbering and verifying all read this one table.

use std::sync::LazyLock;

use super::dwarf::{self, Names};

/// What a field holds, and how that fits in its 32-bit word. An absent field's word is its default.
#[derive(Clone, Copy)]
pub(crate) enum FieldType {
    /// Metadata or `null`. The number is its rank when operands are numbered, which is not always the printed order.
    Node(u8),
    /// A node, or an unsigned number kept as an `i64` constant. Zero is absent.
    Size(u8),
    /// A node, or a signed number kept as an `i64` constant.
    Bound(u8),
    /// A string. The empty one is absent.
    Text,
    /// A string, which may be present and empty.
    OptionalText,
    /// An integer of any width, kept as the string of its decimal digits.
    BigInt,
    /// A number of at most this many bits.
    Unsigned(u8),
    /// A number plus one, so that zero can be present.
    OptionalUnsigned,
    /// A signed 32-bit number.
    Signed,
    /// A 64-bit number: itself if it is below 2^31, or else an `i64` constant.
    Wide,
    Bool,
    /// One of these constants.
    Enum(&'static Names),
    /// Some of these constants, joined by `|`.
    Flags(&'static Names),
    /// The list of operands that follows the fields of a `GenericDINode`.
    Operands,
}

pub(crate) struct Field {
    pub name: &'static str,
    /// `, name: `
    pub label: &'static str,
    pub ty: FieldType,
    pub default: u32,
    /// Whether the text must have it.
    pub required: bool,
    /// Whether it is printed even when it has its default.
    pub always: bool,
}

impl Field {
    const fn new(name: &'static str, label: &'static str, ty: FieldType) -> Self {
        Self { name, label, ty, default: 0, required: false, always: false }
    }

    const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    const fn always(self) -> Self {
        Self { always: true, ..self }
    }

    const fn or(self, default: u32) -> Self {
        Self { default, ..self }
    }

    /// Its rank among the operands, if it can hold a node.
    fn rank(&self) -> Option<u8> {
        match self.ty {
            FieldType::Node(rank) | FieldType::Size(rank) | FieldType::Bound(rank) => Some(rank),
            _ => None,
        }
    }
}

macro_rules! schema {
    ($($kind:ident $keyword:literal { $($name:ident: $ty:expr $(=> $($trait:ident $(($value:expr))?)+)?),* })*) => {
        /// The kind of a metadata node.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[non_exhaustive]
        pub enum NodeKind {
            $(#[doc = concat!("`!", $keyword, "`")] $kind,)*
        }

        impl NodeKind {
            pub(crate) const ALL: &[Self] = &[$(Self::$kind),*];

            /// Its spelling, without `!`; empty for a tuple.
            pub fn keyword(self) -> &'static str {
                match self {
                    $(Self::$kind => $keyword,)*
                }
            }

            /// Its fields, in the order they are printed and stored.
            #[inline]
            pub(crate) fn fields(self) -> &'static [Field] {
                use FieldType::*;
                match self {
                    $(Self::$kind => {
                        static FIELDS: &[Field] = &[$(
                            Field::new(stringify!($name), concat!(", ", stringify!($name), ": "), $ty)
                                $($(.$trait($($value)?))+)?
                        ),*];
                        FIELDS
                    })*
                }
            }
        }
    };
}

const U16: FieldType = FieldType::Unsigned(16);
const U32: FieldType = FieldType::Unsigned(32);
const TAG: FieldType = FieldType::Enum(&dwarf::TAGS);
const ENCODING: FieldType = FieldType::Enum(&dwarf::ENCODINGS);
const FLAGS: FieldType = FieldType::Flags(&dwarf::FLAGS);

schema! {
    Location "DILocation" {
        line: U32 => always, column: U16, scope: Node(0) => required always, inlinedAt: Node(1), isImplicitCode: Bool,
        atomGroup: Wide, atomRank: Unsigned(8)
    }
    Expression "DIExpression" {}
    Tuple "" {}
    AssignId "DIAssignID" {}
    LocalVariable "DILocalVariable" {
        name: Text, arg: U16, scope: Node(0) => required always, file: Node(1), line: U32, type: Node(2), flags: FLAGS,
        align: U32, annotations: Node(3)
    }
    LexicalBlock "DILexicalBlock" { scope: Node(1) => required always, file: Node(0), line: U32, column: U16 }
    LexicalBlockFile "DILexicalBlockFile" {
        scope: Node(1) => required always, file: Node(0), discriminator: U32 => required always
    }
    Subprogram "DISubprogram" {
        name: Text, linkageName: Text, scope: Node(1) => always, file: Node(0), line: U32, type: Node(2),
        scopeLine: U32, containingType: Node(6), virtualIndex: U32, thisAdjustment: Signed, flags: FLAGS,
        spFlags: Flags(&dwarf::SUBPROGRAM_FLAGS) => always, unit: Node(3), templateParams: Node(7),
        declaration: Node(4), retainedNodes: Node(5), thrownTypes: Node(8), annotations: Node(9), targetFuncName: Text,
        keyInstructions: Bool
    }
    DerivedType "DIDerivedType" {
        tag: TAG => required always, name: Text, scope: Node(1), file: Node(0), line: U32,
        baseType: Node(4) => required always, size: Size(2), align: U32, offset: Size(3), flags: FLAGS,
        extraData: Node(5), dwarfAddressSpace: OptionalUnsigned, annotations: Node(6), ptrAuthKey: Unsigned(3),
        ptrAuthIsAddressDiscriminated: Bool, ptrAuthExtraDiscriminator: U16, ptrAuthIsaPointer: Bool,
        ptrAuthAuthenticatesNullValues: Bool
    }
    CompositeType "DICompositeType" {
        tag: TAG => required always, name: Text, scope: Node(1), file: Node(0), line: U32, baseType: Node(4),
        size: Size(2), align: U32, offset: Size(3), num_extra_inhabitants: U32, flags: FLAGS, elements: Node(5),
        runtimeLang: Enum(&dwarf::LANGUAGES), vtableHolder: Node(6), templateParams: Node(7), identifier: Text,
        discriminator: Node(8), dataLocation: Node(9), associated: Node(10), allocated: Node(11), rank: Bound(12),
        annotations: Node(13), specification: Node(14), enumKind: Enum(&dwarf::ENUM_KINDS) => or(u32::MAX),
        bitStride: Size(15)
    }
    BasicType "DIBasicType" {
        tag: TAG => or(0x24), name: Text, size: Size(0), align: U32, dataSize: U32, encoding: ENCODING,
        num_extra_inhabitants: U32, flags: FLAGS
    }
    FixedPointType "DIFixedPointType" {
        tag: TAG => or(0x24), name: Text, size: Size(0), align: U32, encoding: ENCODING, flags: FLAGS,
        kind: Enum(&dwarf::FIXED_POINT_KINDS) => always, factor: Signed, numerator: BigInt, denominator: BigInt
    }
    StringType "DIStringType" {
        tag: TAG => or(0x12), name: Text, stringLength: Node(1), stringLengthExpression: Node(2),
        stringLocationExpression: Node(3), size: Size(0), align: U32, encoding: ENCODING
    }
    SubrangeType "DISubrangeType" {
        name: Text, scope: Node(1), file: Node(0), line: U32, size: Size(2), align: U32, flags: FLAGS,
        baseType: Node(3), lowerBound: Bound(4), upperBound: Bound(5), stride: Bound(6), bias: Bound(7)
    }
    SubroutineType "DISubroutineType" { flags: FLAGS, cc: Enum(&dwarf::CONVENTIONS), types: Node(0) => required always }
    Subrange "DISubrange" { count: Bound(0), lowerBound: Bound(1), upperBound: Bound(2), stride: Bound(3) }
    GenericSubrange "DIGenericSubrange" { count: Bound(0), lowerBound: Bound(1), upperBound: Bound(2), stride: Bound(3) }
    Enumerator "DIEnumerator" { name: Text => required always, value: BigInt => required always, isUnsigned: Bool }
    File "DIFile" {
        filename: Text => required always, directory: Text => required always,
        checksumkind: Enum(&dwarf::CHECKSUM_KINDS), checksum: OptionalText, source: OptionalText
    }
    CompileUnit "DICompileUnit" {
        language: Enum(&dwarf::LANGUAGES), sourceLanguageName: Enum(&dwarf::LANGUAGE_NAMES), sourceLanguageVersion: U32,
        file: Node(0) => required always, producer: Text, isOptimized: Bool => always, flags: Text,
        runtimeVersion: U32 => always, splitDebugFilename: Text, emissionKind: Enum(&dwarf::EMISSION_KINDS) => always,
        enums: Node(1), retainedTypes: Node(2), globals: Node(3), imports: Node(4), macros: Node(5), dwoId: Wide,
        splitDebugInlining: Bool => or(1), debugInfoForProfiling: Bool, nameTableKind: Enum(&dwarf::NAME_TABLE_KINDS),
        rangesBaseAddress: Bool, sysroot: Text, sdk: Text
    }
    Namespace "DINamespace" { name: Text, scope: Node(0) => required always, exportSymbols: Bool }
    Module "DIModule" {
        scope: Node(1) => required always, name: Text => required, configMacros: Text, includePath: Text,
        apinotes: Text, file: Node(0), line: U32, isDecl: Bool
    }
    CommonBlock "DICommonBlock" {
        scope: Node(0) => required always, declaration: Node(1) => always, name: Text, file: Node(2), line: U32
    }
    TemplateTypeParameter "DITemplateTypeParameter" { name: Text, type: Node(0) => required always, defaulted: Bool }
    TemplateValueParameter "DITemplateValueParameter" {
        tag: TAG => or(0x30), name: Text, type: Node(0), defaulted: Bool, value: Node(1) => required always
    }
    GlobalVariable "DIGlobalVariable" {
        name: Text, linkageName: Text, scope: Node(0) => always, file: Node(1), line: U32, type: Node(2),
        isLocal: Bool => always, isDefinition: Bool => always or(1), declaration: Node(3), templateParams: Node(4),
        align: U32, annotations: Node(5)
    }
    GlobalVariableExpression "DIGlobalVariableExpression" { var: Node(0) => required, expr: Node(1) => required }
    Label "DILabel" {
        scope: Node(0) => required always, name: Text => required, file: Node(1) => required, line: U32 => required,
        column: U16, isArtificial: Bool, coroSuspendIdx: OptionalUnsigned
    }
    ObjCProperty "DIObjCProperty" {
        name: Text, file: Node(0), line: U32, setter: Text, getter: Text, attributes: U32, type: Node(1)
    }
    ImportedEntity "DIImportedEntity" {
        tag: TAG => required always, name: Text, scope: Node(0) => required always, entity: Node(1), file: Node(2),
        line: U32, elements: Node(3)
    }
    Macro "DIMacro" { type: Enum(&dwarf::MACRO_KINDS) => required always, line: U32, name: Text => required, value: Text }
    MacroFile "DIMacroFile" {
        type: Enum(&dwarf::MACRO_KINDS) => or(3), line: U32, file: Node(0) => required always, nodes: Node(1)
    }
    Generic "GenericDINode" { tag: TAG => required always, header: Text, operands: Operands }
}

impl NodeKind {
    /// The kind with this spelling. The commonest are tried first.
    #[inline]
    pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.keyword().as_bytes() == word)
    }

    /// The position of the field called `name`.
    #[inline]
    pub(crate) fn position(self, name: &str) -> Option<usize> {
        self.fields().iter().position(|field| field.name == name)
    }

    /// Whether a list of any length follows the fields.
    #[inline]
    pub(crate) fn has_tail(self) -> bool {
        matches!(self, Self::Tuple | Self::Expression | Self::Generic)
    }

    /// The positions of the fields that can hold nodes, in the order that those are numbered.
    #[inline]
    pub(crate) fn node_fields(self) -> &'static [usize] {
        &self.summary().node_fields
    }

    #[inline]
    pub(crate) fn summary(self) -> &'static Summary {
        static SUMMARIES: LazyLock<Vec<Summary>> = LazyLock::new(|| NodeKind::ALL.iter().map(Summary::of).collect());
        &SUMMARIES[self as usize]
    }
}

/// What is asked of all the fields of a kind at once.
pub(crate) struct Summary {
    pub defaults: Vec<u32>,
    /// A bit for each field that the text must have.
    pub required: u32,
    node_fields: Vec<usize>,
}

impl Summary {
    fn of(kind: &NodeKind) -> Self {
        let fields = kind.fields();
        let mut node_fields: Vec<usize> = (0..fields.len()).filter(|&at| fields[at].rank().is_some()).collect();
        node_fields.sort_by_key(|&at| fields[at].rank());
        let required = fields.iter().enumerate().map(|(at, field)| u32::from(field.required) << at).sum();
        Self { defaults: fields.iter().map(|field| field.default).collect(), required, node_fields }
    }
}
