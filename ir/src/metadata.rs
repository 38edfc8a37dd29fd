//! Metadata nodes, and the lists of them that instructions carry.

use crate::interner::{Interner, entity};
use crate::{Const, Context, Symbol};

entity!(
    /// A metadata node, string or constant. Nodes that are not `distinct` are equal if their indices are.
    Md,
    "md"
);
entity!(
    /// The kind of an attachment, such as `!tbaa`. LLVM's fixed kinds have LLVM's numbers.
    MdKind,
    "kind"
);
entity!(
    /// An interned list of attachments, sorted by kind. It never holds `!dbg`, which instructions keep apart.
    Attachments,
    "attachments"
);

#[allow(missing_docs, reason = "the constants are LLVM's names")]
impl MdKind {
    pub const DBG: Self = Self(0);
    pub const TBAA: Self = Self(1);
    pub const PROF: Self = Self(2);
    pub const FPMATH: Self = Self(3);
    pub const RANGE: Self = Self(4);
    pub const TBAA_STRUCT: Self = Self(5);
    pub const INVARIANT_LOAD: Self = Self(6);
    pub const ALIAS_SCOPE: Self = Self(7);
    pub const NOALIAS: Self = Self(8);
    pub const NONTEMPORAL: Self = Self(9);
    pub const PARALLEL_LOOP_ACCESS: Self = Self(10);
    pub const NONNULL: Self = Self(11);
    pub const DEREFERENCEABLE: Self = Self(12);
    pub const DEREFERENCEABLE_OR_NULL: Self = Self(13);
    pub const UNPREDICTABLE: Self = Self(15);
    pub const INVARIANT_GROUP: Self = Self(16);
    pub const ALIGN: Self = Self(17);
    pub const LOOP: Self = Self(18);
    pub const ACCESS_GROUP: Self = Self(25);
    pub const NOUNDEF: Self = Self(29);
    pub const ANNOTATION: Self = Self(30);
    pub const NOSANITIZE: Self = Self(31);
    pub const DI_ASSIGN_ID: Self = Self(38);
}

impl Attachments {
    /// No attachments.
    pub const EMPTY: Self = Self(0);
}

#[derive(PartialEq, Eq, Hash)]
enum MdData {
    String(Symbol),
    Const(Const),
    Tuple(Box<[Option<Md>]>),
}

pub(crate) struct MetadataTables {
    nodes: Interner<Md, MdData>,
    attachments: Interner<Attachments, Box<[(MdKind, Md)]>>,
}

impl Default for MetadataTables {
    fn default() -> Self {
        let tables = Self { nodes: Interner::default(), attachments: Interner::default() };
        assert_eq!(tables.attachments.intern(Box::default()), Attachments::EMPTY);
        tables
    }
}

impl Context {
    /// The tuple `!{...}` with these operands, where `None` is `null`.
    pub fn intern_md_tuple(&self, operands: &[Option<Md>]) -> Md {
        self.metadata.nodes.intern(MdData::Tuple(operands.into()))
    }

    /// The metadata that wraps `constant`.
    pub fn intern_md_const(&self, constant: Const) -> Md {
        self.metadata.nodes.intern(MdData::Const(constant))
    }

    /// The metadata string `!"..."`.
    pub fn intern_md_string(&self, bytes: &[u8]) -> Md {
        self.metadata.nodes.intern(MdData::String(self.intern_symbol(bytes)))
    }

    /// The operands of `md`, if it is a tuple.
    pub fn md_tuple(&self, md: Md) -> Option<impl ExactSizeIterator<Item = Option<Md>> + Clone + '_> {
        match self.metadata.nodes.get(md) {
            MdData::Tuple(operands) => Some(operands.iter().copied()),
            _ => None,
        }
    }

    /// The constant that `md` wraps.
    pub fn md_const(&self, md: Md) -> Option<Const> {
        match self.metadata.nodes.get(md) {
            MdData::Const(constant) => Some(*constant),
            _ => None,
        }
    }

    /// The bytes of `md`, if it is a string.
    pub fn md_string(&self, md: Md) -> Option<&[u8]> {
        match self.metadata.nodes.get(md) {
            MdData::String(symbol) => Some(self.symbol(*symbol)),
            _ => None,
        }
    }

    /// The list with these entries, which are sorted by kind.
    pub fn intern_attachments(&self, entries: &[(MdKind, Md)]) -> Attachments {
        if entries.is_empty() {
            return Attachments::EMPTY;
        }
        self.metadata.attachments.intern_with(entries, || entries.into())
    }

    /// The entries of `list`.
    #[inline]
    pub fn attachments(&self, list: Attachments) -> &[(MdKind, Md)] {
        self.metadata.attachments.get(list)
    }
}
