//! What comes before a function's first instruction: the constants and the metadata that only this function uses.

use super::constants::{self, AddressedBlock, ValueEntry};
use super::metadata::{MetadataReader, MetadataTable};
use super::{Definition, Tables};
use crate::bitcode::error::Result;
use crate::bitcode::format::codes::{BlockId, FunctionCode};
use crate::bitcode::stream::Entry;
use crate::core::metadata::Node;
use crate::{Context, Md};

#[derive(Default)]
pub(super) struct Prelude {
    /// They are numbered after the arguments.
    pub constants: Vec<ValueEntry>,
    /// It is numbered after the module's.
    pub metadata: MetadataTable,
    /// Until they are moved, their indices follow those of the module's nodes, as if there were no other function.
    pub nodes: Vec<Node>,
    /// At first the blocks that these constants name; later the blocks of this function that any constant names.
    pub addressed: Vec<AddressedBlock>,
}

impl Prelude {
    /// Puts the nodes at the end of `all`, whose first `module_count` are the module's.
    pub fn move_nodes(&mut self, module_count: usize, all: &mut Vec<Node>) {
        let shift = all.len() - module_count;
        let moved = |index: usize| Md::node(if index < module_count { index } else { index + shift });
        self.metadata.map_nodes(moved);
        for mut node in std::mem::take(&mut self.nodes) {
            node.map_operands(|md| md.node_index().map_or(md, moved));
            all.push(node);
        }
    }
}

/// One thread's copies of the module's tables, which each function extends in turn.
pub(super) struct PreludeReader<'a> {
    ctx: &'a Context,
    tables: &'a Tables,
    first_node: usize,
    values: Vec<ValueEntry>,
    metadata: MetadataTable,
    buffer: Vec<u64>,
}

impl<'a> PreludeReader<'a> {
    pub fn new(ctx: &'a Context, tables: &'a Tables, first_node: usize) -> Self {
        let (values, metadata) = (tables.values.clone(), tables.metadata.clone());
        Self { ctx, tables, first_node, values, metadata, buffer: Vec::new() }
    }

    pub fn read(&mut self, definition: &Definition) -> Result<Prelude> {
        let Self { ctx, tables, first_node, values, metadata, buffer } = self;
        let signature = ctx.function_type(ctx.global(definition.global).value_type);
        let first_constant = tables.values.len() + signature.expect("a body belongs to a function").params.len();
        values.truncate(tables.values.len());
        values.resize(first_constant, ValueEntry::UNUSABLE);
        metadata.entries.truncate(tables.metadata.entries.len());
        metadata.lists.clear();

        let (mut prelude, mut block) = (Prelude::default(), definition.extent.enter(&tables.info));
        loop {
            match block.next(buffer)? {
                Entry::Record(record) if record.code == FunctionCode::BlockCount.into() => {}
                Entry::Block(extent) if extent.id == BlockId::Constants.into() => {
                    constants::read(ctx, tables, extent, values, &mut prelude.addressed)?
                }
                Entry::Block(extent) if extent.id == BlockId::Metadata.into() => {
                    MetadataReader::new(ctx, tables, values, metadata, &mut prelude.nodes, *first_node)
                        .read(extent, None)?
                }
                _ => break,
            }
        }
        prelude.constants = values.split_off(first_constant);
        prelude.metadata.entries = metadata.entries.split_off(tables.metadata.entries.len());
        prelude.metadata.lists = std::mem::take(&mut metadata.lists);
        Ok(prelude)
    }
}
