//! The lists of metadata that instructions and globals carry.

use crate::support::interner::entity;
use crate::{Context, Md, Symbol};

entity!(
    /// The kind of an attachment, such as `!tbaa`. LLVM's fixed kinds have LLVM's numbers.
    MdKind,
    "kind"
);
entity!(
    /// An interned list of attachments, sorted by kind. An instruction's never holds `!dbg`, which it keeps apart.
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
    pub const CAPTURES: Self = Self(44);
}

/// The names of the fixed kinds, by number. Any other kind is numbered after them, by its name's symbol.
#[rustfmt::skip]
const FIXED_KINDS: [&str; 47] = [
    "dbg", "tbaa", "prof", "fpmath", "range", "tbaa.struct", "invariant.load", "alias.scope", "noalias",
    "nontemporal", "llvm.mem.parallel_loop_access", "nonnull", "dereferenceable", "dereferenceable_or_null",
    "make.implicit", "unpredictable", "invariant.group", "align", "llvm.loop", "type", "section_prefix",
    "absolute_symbol", "associated", "callees", "irr_loop", "llvm.access.group", "callback",
    "llvm.preserve.access.index", "vcall_visibility", "noundef", "annotation", "nosanitize", "func_sanitize",
    "exclude", "memprof", "callsite", "kcfi_type", "pcsections", "DIAssignID", "coro.outside.frame", "mmra",
    "noalias.addrspace", "callee_type", "nofree", "captures", "alloc_token", "implicit.ref",
];

impl Attachments {
    /// No attachments.
    pub const EMPTY: Self = Self(0);
}

impl Context {
    /// The kind of attachment that is written `!name`.
    #[doc(hidden)]
    pub fn md_kind(&self, name: &[u8]) -> MdKind {
        match FIXED_KINDS.iter().position(|fixed| fixed.as_bytes() == name) {
            Some(number) => MdKind(number as u32),
            None => MdKind(FIXED_KINDS.len() as u32 + self.intern_symbol(name).as_u32()),
        }
    }

    /// The name of a kind of attachment, without `!`.
    #[inline]
    #[doc(hidden)]
    pub fn md_kind_name(&self, kind: MdKind) -> &[u8] {
        match FIXED_KINDS.get(kind.0 as usize) {
            Some(name) => name.as_bytes(),
            None => self.symbol(Symbol::from_u32(kind.0 - FIXED_KINDS.len() as u32)),
        }
    }

    /// Records that the source names `kind` at `offset`.
    pub(crate) fn note_md_kind(&self, kind: MdKind, offset: usize) {
        let mut mentions = self.metadata.first_mentions.lock().expect("noting a kind does not panic");
        mentions.entry(kind).and_modify(|first| *first = offset.min(*first)).or_insert(offset);
    }

    /// Sorts `kinds` as [`Context::attachments_in_order`] does.
    pub(crate) fn sort_md_kinds(&self, kinds: &mut [MdKind]) {
        let mentions = self.metadata.first_mentions.lock().expect("noting a kind does not panic");
        kinds.sort_by_key(|kind| {
            let number = (kind.0 as usize).min(FIXED_KINDS.len());
            (number, mentions.get(kind).unwrap_or(&usize::MAX), self.md_kind_name(*kind))
        });
    }

    /// The entries of `list` in the order they are printed: fixed kinds by number, then the others as the source
    /// first mentions them. Their numbers would not do, since those depend on thread timing.
    #[inline]
    pub(crate) fn attachments_in_order(&self, list: Attachments) -> std::borrow::Cow<'_, [(MdKind, Md)]> {
        let entries = self.attachments(list);
        let fixed = entries.partition_point(|entry| (entry.0.0 as usize) < FIXED_KINDS.len());
        if entries.len() - fixed < 2 {
            return entries.into();
        }
        let mentions = self.metadata.first_mentions.lock().expect("noting a kind does not panic");
        let mut entries = entries.to_vec();
        entries[fixed..].sort_by_key(|(kind, _)| (mentions.get(kind).unwrap_or(&usize::MAX), self.md_kind_name(*kind)));
        entries.into()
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
