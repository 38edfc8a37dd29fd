//! Metadata: a graph of generic nodes, each a kind and a list of 32-bit words.
//!
//! `schema` says what the words of each kind mean. Strings and constants take no room here: an [`Md`] is their own
//! index with a tag.

mod attachments;
pub(crate) mod dwarf;
pub(crate) mod expression;
mod merge;
pub(crate) mod schema;
mod unique;

use std::ops::Range;
use std::sync::Mutex;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

pub use self::attachments::{Attachments, MdKind};
use self::schema::FieldType;
pub use self::schema::NodeKind;
use self::unique::Unique;
use crate::support::interner::{Interner, entity};
use crate::support::parallel::map_with;
use crate::{Const, Context, Symbol, Type};

entity!(
    /// A metadata node, string or constant. Nodes that are not `distinct` are equal if their indices are.
    Md,
    "md"
);

/// The nodes that a thread takes at a time.
const BATCH_NODES: usize = 8192;

const STRING_TAG: u32 = 1 << 30;
const CONST_TAG: u32 = 1 << 31;

impl Md {
    /// The node at this place in the tables.
    #[inline]
    pub(crate) fn node(index: usize) -> Self {
        Self(index as u32)
    }

    /// Its place in the tables, if it is a node.
    #[inline]
    pub(crate) fn node_index(self) -> Option<usize> {
        (self.0 < STRING_TAG).then_some(self.0 as usize)
    }

    /// The word that stands for `md` in a node; 0 for `null`.
    #[inline]
    pub(crate) fn to_word(md: Option<Self>) -> u32 {
        md.map_or(0, |md| md.0 + 1)
    }

    #[inline]
    pub(crate) fn from_word(word: u32) -> Option<Self> {
        word.checked_sub(1).map(Self)
    }
}

/// A tuple's words are its operands, and an expression's are the halves of its elements, low first. Any other node's
/// are its fields, without the zeros at the end: most locations then need no allocation.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Node {
    pub kind: NodeKind,
    pub distinct: bool,
    words: SmallVec<[u32; 4]>,
}

impl Node {
    #[inline]
    pub fn new(kind: NodeKind, distinct: bool, mut words: &[u32]) -> Self {
        while let (false, [rest @ .., 0]) = (kind.has_tail(), words) {
            words = rest;
        }
        Self { kind, distinct, words: SmallVec::from_slice(words) }
    }

    #[inline]
    pub fn word(&self, position: usize) -> u32 {
        self.words.get(position).copied().unwrap_or(0)
    }

    /// The word of the field called `name`; 0 if this kind has no such field.
    #[inline]
    pub fn field(&self, name: &str) -> u32 {
        self.kind.position(name).map_or(0, |position| self.word(position))
    }

    /// The metadata in the field called `name`.
    #[inline]
    pub fn md(&self, name: &str) -> Option<Md> {
        Md::from_word(self.field(name))
    }

    /// The words after the fields.
    #[inline]
    pub fn tail(&self) -> &[u32] {
        self.words.get(self.kind.fields().len()..).unwrap_or_default()
    }

    /// The elements of an expression.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = u64> + Clone + '_ {
        self.words.chunks_exact(2).map(|halves| u64::from(halves[0]) | u64::from(halves[1]) << 32)
    }

    /// The positions of the words that can stand for nodes, in the order that those are numbered.
    #[inline]
    fn operand_positions(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let listed = matches!(self.kind, NodeKind::Tuple | NodeKind::Generic);
        let tail = if listed { self.kind.fields().len()..self.words.len() } else { 0..0 };
        self.kind.node_fields().iter().copied().chain(tail)
    }

    /// The metadata that it refers to, plain string fields aside, in the order that it is numbered.
    #[inline]
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = Md> + '_ {
        self.operand_positions().filter_map(|position| Md::from_word(self.word(position)))
    }

    /// Replaces each of [`Node::operands`].
    #[doc(hidden)]
    pub fn map_operands(&mut self, mut replace: impl FnMut(Md) -> Md) {
        for position in self.operand_positions() {
            if let Some(md) = Md::from_word(self.word(position)) {
                self.words[position] = Md::to_word(Some(replace(md)));
            }
        }
    }
}

/// The nodes of a module: first those that its text numbers, then those added since, from any thread.
#[derive(Default)]
struct Nodes {
    numbered: Vec<Node>,
    /// The length that `numbered` has once it is parsed.
    numbered_count: usize,
    added: boxcar::Vec<Node>,
}

impl Nodes {
    #[inline]
    fn get(&self, index: usize) -> &Node {
        match index.checked_sub(self.numbered_count) {
            None => &self.numbered[index],
            Some(index) => &self.added[index],
        }
    }

    fn get_mut(&mut self, index: usize) -> &mut Node {
        match index.checked_sub(self.numbered_count) {
            None => &mut self.numbered[index],
            Some(index) => self.added.get_mut(index).expect("a node belongs to its context"),
        }
    }

    fn len(&self) -> usize {
        self.numbered_count + self.added.count()
    }

    fn add(&self, node: Node) -> u32 {
        (self.numbered_count + self.added.push(node)) as u32
    }
}

pub(crate) struct MetadataTables {
    nodes: Nodes,
    unique: Unique,
    pub attachments: Interner<Attachments, Box<[(MdKind, Md)]>>,
    /// Where the source first names each kind of attachment.
    first_mentions: Mutex<FxHashMap<MdKind, usize>>,
    /// The lists written `!name = !{...}`, in the order they are printed.
    pub named: IndexMap<Box<[u8]>, Vec<Md>, FxBuildHasher>,
}

impl Default for MetadataTables {
    fn default() -> Self {
        let (nodes, unique, attachments, first_mentions, named) = Default::default();
        let tables = Self { nodes, unique, attachments, first_mentions, named };
        assert_eq!(tables.attachments.intern(Box::default()), Attachments::EMPTY);
        tables
    }
}

impl Context {
    /// Adds `node`, unless it is not `distinct` and an equal one is there.
    pub(crate) fn intern_node(&self, node: Node) -> Md {
        let nodes = &self.metadata.nodes;
        if node.distinct { Md(nodes.add(node)) } else { self.metadata.unique.intern(nodes, node) }
    }

    /// Makes room to intern this many nodes.
    pub(crate) fn reserve_unique_nodes(&mut self, count: usize) {
        self.metadata.unique.reserve(&self.metadata.nodes, count);
    }

    #[inline]
    pub(crate) fn md_node(&self, md: Md) -> Option<&Node> {
        md.node_index().map(|index| self.metadata.nodes.get(index))
    }

    /// Puts `null` in the place of every constant that names an erased global.
    pub(crate) fn clear_erased_from_metadata(&mut self) {
        let erased_in = |(): &mut (), _, batch: &Range<usize>| {
            let operands = |index| self.metadata.nodes.get(index).operand_positions().map(move |at| (index, at));
            let is_erased = |&(index, position): &(usize, usize)| {
                let operand = Md::from_word(self.metadata.nodes.get(index).word(position));
                operand.and_then(|md| self.md_const(md)).is_some_and(|constant| self.mentions_erased(constant))
            };
            batch.clone().flat_map(operands).filter(is_erased).collect::<Vec<_>>()
        };
        for (index, position) in map_with(&self.md_node_batches(), || (), erased_in).into_iter().flatten() {
            self.metadata.nodes.get_mut(index).words[position] = 0;
        }
    }

    /// The indices of all nodes, in runs that are worth a thread.
    pub(crate) fn md_node_batches(&self) -> Vec<Range<usize>> {
        let count = self.md_node_count();
        (0..count).step_by(BATCH_NODES).map(|start| start..count.min(start + BATCH_NODES)).collect()
    }

    /// One more than the highest [`Md::node_index`].
    pub(crate) fn md_node_count(&self) -> usize {
        self.metadata.nodes.len()
    }

    /// The tuple `!{...}` with these operands, where `None` is `null`.
    pub fn intern_md_tuple(&self, operands: &[Option<Md>]) -> Md {
        let words = operands.iter().map(|&operand| Md::to_word(operand)).collect();
        self.intern_node(Node { kind: NodeKind::Tuple, distinct: false, words })
    }

    /// A new `distinct` tuple whose first operand is itself, as loops and alias scopes have. The `rest` follow.
    #[doc(hidden)]
    pub fn new_md_self_tuple(&self, rest: &[Option<Md>]) -> Md {
        let nodes = &self.metadata.nodes;
        let itself = |index: usize| Md::node(nodes.numbered_count + index);
        itself(nodes.added.push_with(|index| {
            let words = [Some(itself(index))].iter().chain(rest).map(|&operand| Md::to_word(operand)).collect();
            Node { kind: NodeKind::Tuple, distinct: true, words }
        }))
    }

    /// The metadata that wraps `constant`.
    #[inline]
    pub fn intern_md_const(&self, constant: Const) -> Md {
        Md(CONST_TAG | constant.as_u32())
    }

    /// The metadata string `!"..."`.
    #[doc(hidden)]
    pub fn intern_md_string(&self, bytes: &[u8]) -> Md {
        Md(STRING_TAG | self.intern_symbol(bytes).as_u32())
    }

    /// The `DIExpression` with these elements.
    #[doc(hidden)]
    pub fn intern_md_expression(&self, elements: &[u64]) -> Md {
        let words = elements.iter().flat_map(|&element| [element as u32, (element >> 32) as u32]).collect();
        self.intern_node(Node { kind: NodeKind::Expression, distinct: false, words })
    }

    /// The `DILocation` with these fields.
    #[doc(hidden)]
    pub fn intern_md_location(&self, line: u32, column: u16, scope: Md, inlined_at: Option<Md>) -> Md {
        let words = [line, column.into(), Md::to_word(Some(scope)), Md::to_word(inlined_at)];
        self.intern_node(Node::new(NodeKind::Location, false, &words))
    }

    /// A new `DIAssignID`.
    #[doc(hidden)]
    pub fn new_md_assign_id(&self) -> Md {
        self.intern_node(Node::new(NodeKind::AssignId, true, &[]))
    }

    /// The kind of `md`, if it is a node.
    #[inline]
    #[doc(hidden)]
    pub fn md_node_kind(&self, md: Md) -> Option<NodeKind> {
        self.md_node(md).map(|node| node.kind)
    }

    /// Whether `md` is a `distinct` node.
    #[doc(hidden)]
    pub fn md_is_distinct(&self, md: Md) -> bool {
        self.md_node(md).is_some_and(|node| node.distinct)
    }

    /// The operands of `md`, if it is a tuple.
    #[inline]
    pub fn md_tuple(&self, md: Md) -> Option<impl ExactSizeIterator<Item = Option<Md>> + Clone + '_> {
        let node = self.md_node(md).filter(|node| node.kind == NodeKind::Tuple)?;
        Some(node.words.iter().map(|&word| Md::from_word(word)))
    }

    /// One operand of `md`, if it is a tuple that has it.
    #[inline]
    #[doc(hidden)]
    pub fn md_operand(&self, md: Md, position: usize) -> Option<Md> {
        Md::from_word(*self.md_node(md).filter(|node| node.kind == NodeKind::Tuple)?.words.get(position)?)
    }

    /// The constant that `md` wraps.
    #[inline]
    pub fn md_const(&self, md: Md) -> Option<Const> {
        (md.0 & CONST_TAG != 0).then(|| Const::from_u32(md.0 ^ CONST_TAG))
    }

    /// The bytes of `md`, if it is a string.
    #[inline]
    pub fn md_string(&self, md: Md) -> Option<&[u8]> {
        (md.0 & STRING_TAG != 0).then(|| self.symbol(Symbol::from_u32(md.0 ^ STRING_TAG)))
    }

    /// The elements of `md`, if it is a `DIExpression`.
    pub fn md_expression(&self, md: Md) -> Option<impl ExactSizeIterator<Item = u64> + Clone + '_> {
        self.md_node(md).filter(|node| node.kind == NodeKind::Expression).map(Node::elements)
    }

    /// The node or string in a field of a specialized node, named as in the text: `"scope"`, `"baseType"`.
    pub fn md_field(&self, md: Md, name: &str) -> Option<Md> {
        use FieldType::{Bound, Node, OptionalText, Size, Text};
        let node = self.md_node(md)?;
        let position = node.kind.position(name)?;
        let holds_metadata =
            matches!(node.kind.fields()[position].ty, Node(_) | Size(_) | Bound(_) | Text | OptionalText);
        Md::from_word(node.word(position)).filter(|_| holds_metadata)
    }

    /// The number in a field of a specialized node, named as in the text: `"line"`, `"size"`, `"tag"`.
    pub fn md_int_field(&self, md: Md, name: &str) -> Option<u64> {
        let node = self.md_node(md)?;
        let position = node.kind.position(name)?;
        let word = node.word(position);
        match node.kind.fields()[position].ty {
            FieldType::Unsigned(_) | FieldType::Bool | FieldType::Enum(_) | FieldType::Flags(_) => Some(word.into()),
            FieldType::OptionalUnsigned => word.checked_sub(1).map(u64::from),
            FieldType::Signed => Some(word as i32 as u64),
            FieldType::Wide => Some(self.wide_from_word(word)),
            FieldType::Size(_) if word == 0 => Some(0),
            FieldType::Size(_) | FieldType::Bound(_) => self.as_u64(self.md_const(Md::from_word(word)?)?),
            _ => None,
        }
    }

    /// The nodes of the list written `!name = !{...}`.
    pub fn named_metadata(&self, name: &str) -> &[Md] {
        self.metadata.named.get(name.as_bytes()).map_or(&[], Vec::as_slice)
    }

    /// The value of the entry of `!llvm.module.flags` with this name.
    #[doc(hidden)]
    pub fn module_flag(&self, name: &str) -> Option<Md> {
        self.named_metadata("llvm.module.flags").iter().find_map(|&flag| {
            let mut operands = self.md_tuple(flag)?.skip(1);
            let is_it = self.md_string(operands.next()??)? == name.as_bytes();
            operands.next()?.filter(|_| is_it)
        })
    }

    /// Whether the module has the `SemanticInterposition` flag.
    pub(crate) fn has_semantic_interposition(&self) -> bool {
        let value = self.module_flag("SemanticInterposition").and_then(|flag| self.md_const(flag));
        value.is_some_and(|value| !self.is_zero(value))
    }

    /// The word of a [`FieldType::Wide`].
    pub(crate) fn wide_to_word(&self, value: u64) -> u32 {
        if value < CONST_TAG.into() { value as u32 } else { self.intern_md_const(self.uint(Type::I64, value.into())).0 }
    }

    pub(crate) fn wide_from_word(&self, word: u32) -> u64 {
        self.md_const(Md(word)).and_then(|constant| self.as_u64(constant)).unwrap_or(word.into())
    }
}
