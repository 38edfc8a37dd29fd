//! The reader. It finds where each block is, and then reads them in stages, each of which needs only the ones before
//! it: the target, types, attributes, globals, constants, metadata, the functions' own constants and metadata, bodies.
//!
//! The last two stages run in parallel. They are two because a function's metadata may have cycles, and so has to join
//! the module's numbered nodes before any instruction can name it. Of several faults, the one reported is the first in
//! the earliest stage, on any number of threads.
//!
//! The verifier runs afterwards, so the reader checks only what the text's grammar would have: that every index names
//! an entry of the right kind and type, and that every number is in range. `limits` bounds what a small file can cost.

mod attributes;
mod body;
mod calls;
mod constants;
mod container;
mod data_layout;
mod debug_records;
mod globals;
mod instructions;
mod limits;
mod metadata;
mod nodes;
mod operands;
mod outline;
mod prelude;
mod types;

use rustc_hash::FxHashMap;

use self::body::BodyReader;
use self::constants::{AddressedBlock, ValueEntry};
use self::container::Container;
use self::globals::{Callee, Globals};
use self::limits::Allowance;
use self::metadata::{MetadataReader, MetadataTable, ModuleUses};
use self::outline::Outline;
use self::prelude::{Prelude, PreludeReader};
use super::error::{Result, fail};
use super::format::codes::{BlockId, MetadataCode, STRING_CODE};
use super::stream::{BlockInfo, Extent};
use crate::core::metadata::Node;
use crate::parse::{ParseOptions, upgrade};
use crate::support::parallel::{batches, map_with};
use crate::{AttrList, Context, Function, Global, MdKind, Module, NodeKind, Symbol, SyncScope, Type};

/// The bytes of bodies that a thread takes at a time.
const BATCH_BYTES: usize = 16 << 10;

/// A module with debug information has about one node that is not `distinct` for each this many bytes.
const BYTES_PER_UNIQUE_NODE: usize = 32;

/// What the module's numbers stand for. It grows between stages, and is read-only within each.
#[derive(Default)]
struct Tables {
    info: BlockInfo,
    types: Vec<Type>,
    attr_lists: Vec<AttrList>,
    bundle_tags: Vec<Symbol>,
    sync_scopes: Vec<SyncScope>,
    md_kinds: FxHashMap<u64, MdKind>,
    /// The globals, and then the module's constants.
    values: Vec<ValueEntry>,
    /// The functions that cannot simply be called, by their numbers as values.
    callees: FxHashMap<u32, Callee>,
    metadata: MetadataTable,
}

/// A defined function, and where its body is.
struct Definition<'a> {
    global: Global,
    extent: Extent<'a>,
}

pub(super) fn module(bytes: &[u8], options: &ParseOptions) -> Result<Module> {
    let container = Container::open(bytes)?;
    stages(&container, options).map_err(|error| container.explain(error))
}

fn stages(container: &Container, options: &ParseOptions) -> Result<Module> {
    let (outline, info) = Outline::read(container.module)?;
    let mut module = outline.empty_module(options)?;
    let (ctx, mut tables) = (&mut module.ctx, Tables { info, ..Tables::default() });
    let mut allowance = Allowance::for_bytes(container.module.size_bytes() + container.strings.len());

    tables.types = types::read(ctx, &outline, &tables.info)?;
    tables.attr_lists = attributes::read(ctx, &outline, &tables, &mut allowance)?;
    read_names(ctx, &outline, &mut tables)?;

    let globals = Globals::declare(ctx, &outline, container.strings, &mut tables, &mut allowance)?;
    let (mut values, mut addressed) = (std::mem::take(&mut tables.values), Vec::new());
    for extent in outline.blocks(BlockId::Constants) {
        constants::read(ctx, &tables, extent, &mut values, &mut addressed)?;
    }
    tables.values = values;
    globals.set_operands(ctx, &tables.values)?;
    let definitions = globals.pair_with_bodies(&outline)?;

    let (mut metadata, mut nodes, mut uses) = (MetadataTable::default(), Vec::new(), ModuleUses::default());
    for extent in outline.blocks(BlockId::Metadata) {
        MetadataReader::new(ctx, &tables, &tables.values, &mut metadata, &mut nodes, 0)
            .read(extent, Some(&mut uses))?;
    }
    tables.metadata = metadata;
    let mut preludes = read_preludes(ctx, &tables, &definitions, nodes.len())?;
    let has_locations = nodes.iter().any(|node| node.kind == NodeKind::CompileUnit);
    ctx.reserve_unique_nodes(if has_locations { container.module.size_bytes() / BYTES_PER_UNIQUE_NODE } else { 0 });
    define_nodes(ctx, nodes, &mut tables, &mut preludes);
    uses.apply(ctx, &tables)?;
    upgrade::module_flags(ctx);
    globals.set_interposition(ctx);

    addressed.extend(preludes.iter_mut().flat_map(|prelude| std::mem::take(&mut prelude.addressed)));
    assign_addressed_blocks(addressed, &definitions, &mut preludes)?;
    ctx.compact();
    module.functions = read_bodies(ctx, &tables, &definitions, &preludes)?;
    ctx.compact();
    Ok(module)
}

/// Reads the names of bundles, of synchronization scopes and of kinds of attachment.
fn read_names(ctx: &Context, outline: &Outline, tables: &mut Tables) -> Result<()> {
    let Tables { info, bundle_tags, sync_scopes, md_kinds, .. } = tables;
    outline.for_each_record(BlockId::BundleTags, info, |record| match record.code {
        STRING_CODE => record.text().map(|tag| bundle_tags.push(ctx.intern_symbol(&tag))),
        _ => record.unsupported("bundle tag"),
    })?;
    outline.for_each_record(BlockId::SyncScopes, info, |record| match record.code {
        STRING_CODE => match ctx.sync_scope(&record.text()?) {
            Some(scope) => {
                sync_scopes.push(scope);
                Ok(())
            }
            None => record.fail("a module has at most 256 synchronization scopes"),
        },
        _ => record.unsupported("synchronization scope"),
    })?;
    outline.for_each_record(BlockId::MetadataKinds, info, |record| {
        if record.code != MetadataCode::Kind.into() {
            return record.unsupported("metadata kind");
        }
        let (number, name) = (record.u64()?, record.text()?);
        let kind = ctx.md_kind(&name);
        ctx.note_md_kind(kind, md_kinds.len());
        if name.is_empty() || md_kinds.insert(number, kind).is_some() {
            return record.fail("this kind of attachment has no name, or is defined twice");
        }
        Ok(())
    })
}

/// Maps `items` in parallel, in batches of about the same number of bytes, and stops at the first error in their order.
fn in_parallel<T: Sync, State, R: Send>(
    items: &[T],
    size_bytes: impl Fn(&T) -> usize,
    new_state: impl Fn() -> State + Sync,
    read: impl Fn(&mut State, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let batches = batches(items, BATCH_BYTES, size_bytes);
    let read_batch = |state: &mut State, _, batch: &&[T]| batch.iter().map(|item| read(state, item)).collect();
    let mut all = Vec::with_capacity(items.len());
    for batch in map_with::<_, _, Result<Vec<R>>>(&batches, new_state, read_batch) {
        all.extend(batch?);
    }
    Ok(all)
}

fn read_preludes(
    ctx: &Context,
    tables: &Tables,
    definitions: &[Definition],
    first_node: usize,
) -> Result<Vec<Prelude>> {
    let new_reader = || PreludeReader::new(ctx, tables, first_node);
    in_parallel(definitions, |definition| definition.extent.size_bytes(), new_reader, PreludeReader::read)
}

/// Gives the context the module's nodes and then each function's, and renames those that turn out to be equal.
fn define_nodes(ctx: &mut Context, mut nodes: Vec<Node>, tables: &mut Tables, preludes: &mut [Prelude]) {
    let module_count = nodes.len();
    nodes.reserve_exact(preludes.iter().map(|prelude| prelude.nodes.len()).sum());
    for prelude in preludes.iter_mut() {
        prelude.move_nodes(module_count, &mut nodes);
    }
    nodes::restore_constant_bounds(ctx, &mut nodes);
    ctx.reserve_numbered_nodes(nodes.len());
    if let Some(merged) = ctx.define_numbered_nodes(nodes) {
        let all = preludes.iter_mut().map(|prelude| &mut prelude.metadata).chain([&mut tables.metadata]);
        all.for_each(|table| table.map_nodes(|index| merged[index]));
    }
}

/// Tells each function which of its blocks a `blockaddress` names.
fn assign_addressed_blocks(
    all: Vec<AddressedBlock>,
    definitions: &[Definition],
    preludes: &mut [Prelude],
) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    let places: FxHashMap<Global, usize> = definitions.iter().map(|definition| definition.global).zip(0..).collect();
    for block in all {
        let Some(&place) = places.get(&block.function) else {
            return fail(block.offset, "a 'blockaddress' must name a defined function");
        };
        preludes[place].addressed.push(block);
    }
    Ok(())
}

fn read_bodies(
    ctx: &mut Context,
    tables: &Tables,
    definitions: &[Definition],
    preludes: &[Prelude],
) -> Result<Vec<Function>> {
    let work: Vec<_> = definitions.iter().zip(preludes).collect();
    let bodies = in_parallel(
        &work,
        |(definition, _)| definition.extent.size_bytes(),
        || BodyReader::new(ctx, tables),
        |reader, (definition, prelude)| reader.read(definition, prelude),
    )?;
    let finish = |body: body::Body| {
        globals::attach(ctx, body.function.global(), body.attachments);
        body.function
    };
    Ok(bodies.into_iter().map(finish).collect())
}
