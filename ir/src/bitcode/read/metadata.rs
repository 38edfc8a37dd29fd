//! A block of metadata, the module's or a function's. Strings, values and nodes share one series of numbers.
//!
//! A node may name one that comes later. LLVM writes a block's strings and constants before its nodes, so a later number
//! is that of a node, and the index that it will have is already known. One pass is then enough.

use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;

use super::constants::ValueEntry;
use super::{Tables, globals};
use crate::bitcode::error::{Result, fail};
use crate::bitcode::format::codes::MetadataCode;
use crate::bitcode::stream::{BlockReader, Extent, Record};
use crate::core::metadata::Node;
use crate::{Context, GlobalKind, Md, MdKind, NodeKind, Type};

/// No file has as many nodes, and a larger index would not be that of a node.
const MAX_NODES: u64 = 1 << 29;

/// A `!DIArgList` of one function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ArgList(u32);
entity_impl!(ArgList);

/// What a number of metadata stands for. Only debug records can name the last two kinds.
#[derive(Clone, Copy)]
pub(super) enum MdEntry {
    Md(Md),
    /// An argument or an instruction, by its number as a value.
    Local(u32, Type),
    List(ArgList),
}

#[derive(Clone, Default)]
pub(super) struct MetadataTable {
    pub entries: Vec<MdEntry>,
    pub lists: PrimaryMap<ArgList, Box<[MdEntry]>>,
}

impl MetadataTable {
    /// The string, constant or node with this number.
    #[inline]
    pub fn md(&self, number: u64, record: &Record) -> Result<Md> {
        match record.entry(&self.entries, number, "metadata")? {
            MdEntry::Md(md) => Ok(md),
            _ => record.fail("only debug records can take a local value as metadata"),
        }
    }

    /// The node with this number.
    #[inline]
    pub fn node(&self, number: u64, record: &Record) -> Result<Md> {
        match self.md(number, record)? {
            node if node.node_index().is_some() => Ok(node),
            _ => record.fail("expected a metadata node"),
        }
    }

    /// The node whose number is the next field.
    #[inline]
    pub fn next_node(&self, record: &mut Record) -> Result<Md> {
        self.node(record.u64()?, record)
    }

    /// The rest of a record, as kinds and nodes.
    #[inline]
    pub fn attachments(&self, tables: &Tables, record: &mut Record) -> Result<SmallVec<[(MdKind, Md); 4]>> {
        let mut entries = SmallVec::new();
        while let Some(number) = record.optional() {
            let Some(&kind) = tables.md_kinds.get(&number) else { return record.unknown("kind of attachment", number) };
            entries.push((kind, self.next_node(record)?));
        }
        Ok(entries)
    }

    /// Replaces each node, given its index.
    pub fn map_nodes(&mut self, replace: impl Fn(usize) -> Md) {
        for entry in &mut self.entries {
            if let MdEntry::Md(md) = entry {
                *md = md.node_index().map_or(*md, &replace);
            }
        }
    }
}

/// A record that hangs nodes on the module or on a global.
struct Use {
    /// The name of the list; `None` for a global's attachments.
    name: Option<Box<[u8]>>,
    fields: Vec<u64>,
    offset: usize,
}

/// The records that must wait until equal nodes have been merged.
#[derive(Default)]
pub(super) struct ModuleUses(Vec<Use>);

impl ModuleUses {
    pub fn apply(self, ctx: &mut Context, tables: &Tables) -> Result<()> {
        for Use { name, fields, offset } in self.0 {
            let record = &mut Record { code: 0, fields: &fields, blob: &[], offset };
            if let Some(name) = name {
                let nodes = fields.iter().map(|&number| tables.metadata.node(number, record));
                ctx.metadata.named.entry(name).or_default().extend(nodes.collect::<Result<Vec<_>>>()?);
                continue;
            }
            let global = record.pick(&tables.values, "value")?.as_const().and_then(|address| ctx.as_global(address));
            let takes_more = |&global: &_| {
                let data = ctx.global(global);
                !matches!(data.kind, GlobalKind::Alias(_)) && ctx.attachments(data.metadata).is_empty()
            };
            let Some(global) = global.filter(takes_more) else {
                return record.fail("this value cannot take attachments");
            };
            globals::attach(ctx, global, tables.metadata.attachments(tables, record)?.into_vec());
        }
        Ok(())
    }
}

pub(super) struct MetadataReader<'a> {
    pub ctx: &'a Context,
    tables: &'a Tables,
    values: &'a [ValueEntry],
    table: &'a mut MetadataTable,
    nodes: &'a mut Vec<Node>,
    /// The index of the first of `nodes`.
    first_node: usize,
    /// One more than the highest number that has been taken for a later node's.
    promised: u64,
    /// The words of the node being read.
    pub words: Vec<u32>,
}

impl<'a> MetadataReader<'a> {
    pub fn new(
        ctx: &'a Context,
        tables: &'a Tables,
        values: &'a [ValueEntry],
        table: &'a mut MetadataTable,
        nodes: &'a mut Vec<Node>,
        first_node: usize,
    ) -> Self {
        Self { ctx, tables, values, table, nodes, first_node, promised: 0, words: Vec::new() }
    }

    /// Reads the module's block if there are `uses` to add to, and otherwise a function's.
    pub fn read(mut self, extent: Extent, mut uses: Option<&mut ModuleUses>) -> Result<()> {
        let mut name = None;
        extent.for_each_record(&self.tables.info, |record| {
            match (MetadataCode::from_number(record.code), uses.as_deref_mut()) {
                (None, _) => self.specialized_node(record).map(|node| self.add_node(node))?,
                (Some(code @ (MetadataCode::Tuple | MetadataCode::DistinctTuple)), _) => {
                    self.words.clear();
                    self.operand_list(record)?;
                    self.add_node(Node::new(NodeKind::Tuple, code == MetadataCode::DistinctTuple, &self.words));
                }
                (Some(MetadataCode::Strings), _) => self.strings(record)?,
                (Some(MetadataCode::Value), _) => self.value(record)?,
                (Some(MetadataCode::ArgList), None) => self.arg_list(record)?,
                (Some(MetadataCode::Name), Some(_)) if !record.is_empty() => name = Some(record.text()?.into()),
                (Some(code @ (MetadataCode::NamedList | MetadataCode::GlobalAttachment)), Some(uses))
                    if name.is_some() == (code == MetadataCode::NamedList) =>
                {
                    uses.0.push(Use { name: name.take(), fields: record.rest().into(), offset: record.offset })
                }
                // Where each node is, for a reader that wants only some.
                (Some(MetadataCode::IndexOffset | MetadataCode::Index), _) => _ = record.rest(),
                _ => return record.fail(format!("metadata record {} is out of place", record.code)),
            }
            Ok(())
        })?;
        if self.promised > self.table.entries.len() as u64 {
            return fail(extent.offset(), format!("this block names metadata {}, which it lacks", self.promised - 1));
        }
        Ok(())
    }

    fn add_node(&mut self, node: Node) {
        self.table.entries.push(MdEntry::Md(Md::node(self.first_node + self.nodes.len())));
        self.nodes.push(node);
    }

    /// Adds something other than a node.
    fn add(&mut self, entry: MdEntry, record: &Record) -> Result<()> {
        if self.promised > self.table.entries.len() as u64 {
            return record.fail("a string or a value between a node and a later one that it names is not supported");
        }
        self.table.entries.push(entry);
        Ok(())
    }

    /// The metadata with this number, which may be that of a later node.
    #[inline]
    pub fn operand(&mut self, number: u64, record: &Record) -> Result<Md> {
        let Some(ahead) = number.checked_sub(self.table.entries.len() as u64) else {
            return self.table.md(number, record);
        };
        let index = ahead.saturating_add((self.first_node + self.nodes.len()) as u64);
        if index >= MAX_NODES {
            return record.unknown("metadata", number);
        }
        self.promised = self.promised.max(number + 1);
        Ok(Md::node(index as usize))
    }

    /// The metadata whose number plus one is the next field; `None` for 0.
    #[inline]
    pub fn optional_operand(&mut self, record: &mut Record) -> Result<Option<Md>> {
        record.u64()?.checked_sub(1).map(|number| self.operand(number, record)).transpose()
    }

    /// Adds the rest of the record to `words`, as operands.
    pub fn operand_list(&mut self, record: &mut Record) -> Result<()> {
        while !record.is_empty() {
            let operand = self.optional_operand(record)?;
            self.words.push(Md::to_word(operand));
        }
        Ok(())
    }

    /// The blob has the strings' lengths, and then their bytes.
    fn strings(&mut self, record: &mut Record) -> Result<()> {
        let (count, start) = (record.u64()?, record.u32()?);
        let malformed = || record.fail("the strings of this block do not match their lengths");
        let Some((lengths, mut bytes)) = record.blob.split_at_checked(start as usize) else { return malformed() };
        let mut lengths = BlockReader::vbr6_fields(lengths);
        for _ in 0..count {
            let text = lengths.next().and_then(|length| bytes.split_off(..usize::try_from(length).ok()?));
            let Some(text) = text else { return malformed() };
            self.add(MdEntry::Md(self.ctx.intern_md_string(text)), record)?;
        }
        Ok(())
    }

    fn value(&mut self, record: &mut Record) -> Result<()> {
        let (ty, number) = (record.pick(&self.tables.types, "type")?, record.u32()?);
        let entry = match self.values.get(number as usize).and_then(|entry| entry.as_const()) {
            Some(constant) => MdEntry::Md(self.ctx.intern_md_const(constant)),
            None => MdEntry::Local(number, ty),
        };
        self.add(entry, record)
    }

    fn arg_list(&mut self, record: &mut Record) -> Result<()> {
        let entries = (0..record.fields.len()).map(|_| record.pick(&self.table.entries, "metadata"));
        let list = self.table.lists.push(entries.collect::<Result<_>>()?);
        self.add(MdEntry::List(list), record)
    }
}
