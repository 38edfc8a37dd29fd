//! The writer. After one numbering of the module, bodies and metadata are encoded in parallel and joined in order.
//!
//! All metadata but that which names a function's values goes in the module's block, and a constant that only
//! instructions use goes in the block of each function that uses it. The indices that let LLVM load a part of a file,
//! the symbol table and the summary for thin LTO are optional, and are left out.

mod attributes;
mod body;
mod constants;
mod debug_records;
mod formats;
mod globals;
mod instructions;
mod metadata;
mod numbering;
mod survey;
mod types;

use std::io;

use cranelift_entity::SecondaryMap;

use self::body::BodyWriter;
use self::formats::Formats;
use self::numbering::Numbering;
use super::format::codes::{IdentificationCode, MetadataCode, ModuleCode, STRING_CODE};
use super::format::{EPOCH, MAGIC, MODULE_VERSION};
use super::stream::{BlockFormat, Writer};
use crate::support::parallel::{batches, map_with};
use crate::{Context, Function, Global, Module};

/// The instructions, or nodes, that a thread takes at a time.
const BATCH_INSTS: usize = 4096;

/// Writes `module` as bitcode, using the threads of the current rayon pool. `out` needs no buffer.
///
/// The module must be valid. If it has something that bitcode has no place for, nothing is written, and the error has
/// the kind [`io::ErrorKind::Unsupported`].
pub fn write_module(module: &Module, mut out: impl io::Write) -> io::Result<()> {
    let ctx = &module.ctx;
    let globals = globals::in_order(ctx);
    globals.iter().try_for_each(|&global| globals::check(ctx, global))?;
    let mut by_global: SecondaryMap<Global, Option<&Function>> = SecondaryMap::new();
    for func in &module.functions {
        by_global[func.global()] = Some(func);
    }
    let bodies: Vec<&Function> = globals.iter().filter_map(|&global| by_global[global]).collect();
    let numbering = Numbering::new(ctx, &globals, &bodies)?;
    let formats = Formats::new(numbering.types.len());

    let mut w = Writer::new(MAGIC);
    w.block(&formats.identification, |w| {
        w.text(concat!("memopt ", env!("CARGO_PKG_VERSION")).as_bytes()).record(IdentificationCode::Producer);
        w.push(EPOCH).record(IdentificationCode::Epoch);
    });
    let strings = w.block(&formats.module, |w| {
        w.push(MODULE_VERSION).record(ModuleCode::Version);
        w.block_info(&[&formats.function, &formats.constants, &formats.metadata, &formats.names]);
        w.self_contained_block(&formats.types, |w| types::write(w, ctx, &numbering));
        w.block(&formats.attr_groups, |w| attributes::write_groups(w, ctx, &numbering));
        w.block(&formats.attr_lists, |w| attributes::write_lists(w, ctx, &numbering));
        let strings = globals::write(w, module, &globals, &numbering);
        let (values, constants) = (&numbering.values, &numbering.values.in_order()[globals.len()..]);
        w.block(&formats.constants, |w| constants::write(w, ctx, &numbering, constants, values));
        write_names(w, ctx, &numbering, &formats);
        w.block(&formats.metadata, |w| metadata::write(w, ctx, &globals, &numbering, &formats.metadata));
        write_bodies(w, ctx, &bodies, &numbering, &formats);
        strings
    });
    w.self_contained_block(&formats.string_table, |w| w.record_with_blob(STRING_CODE, &strings));
    out.write_all(&w.into_bytes())?;
    out.flush()
}

fn unsupported<T>(what: String) -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, format!("bitcode has no place for {what}")))
}

/// Writes the names of kinds of attachment, of bundles and of synchronization scopes.
fn write_names<'a>(w: &mut Writer<'a>, ctx: &Context, numbering: &Numbering, formats: &'a Formats) {
    w.block(&formats.metadata_kinds, |w| {
        for (&kind, number) in numbering.md_kinds.iter().zip(0u64..) {
            w.push(number).text(ctx.md_kind_name(kind)).record(MetadataCode::Kind);
        }
    });
    let mut strings = |format: &'a BlockFormat, names: Vec<&[u8]>| {
        w.block(format, |w| names.iter().for_each(|name| w.text(name).record(STRING_CODE)))
    };
    strings(&formats.bundle_tags, numbering.bundle_tags.iter().map(|&tag| ctx.symbol(tag)).collect());
    strings(&formats.sync_scopes, numbering.sync_scopes.iter().map(|&scope| ctx.sync_scope_name(scope)).collect());
}

fn write_bodies<'a>(
    w: &mut Writer<'a>,
    ctx: &Context,
    bodies: &[&Function],
    numbering: &Numbering,
    formats: &'a Formats,
) {
    let batches = batches(bodies, BATCH_INSTS, |func| 4 + func.inst_capacity());
    let write_batch = |scratch: &mut _, _, batch: &&[&Function]| {
        let mut part = Writer::part_of(&formats.module);
        for func in *batch {
            part.block(&formats.function, |w| BodyWriter::new(w, ctx, func, numbering, scratch).write(formats));
        }
        part
    };
    map_with(&batches, || body::Scratch::new(numbering), write_batch).iter().for_each(|part| w.append(part));
}
