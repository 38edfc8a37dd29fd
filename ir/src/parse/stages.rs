//! The parser. It finds where each top-level entity is, and then reads them in stages, each of which needs only the
//! ones before it: the target, types, comdats and attribute groups, the globals' names, metadata, globals, bodies.
//!
//! So forward references need no placeholders, except within a body, and the last three stages run in parallel. Of
//! several mistakes, the one reported is the first in the earliest stage, on any number of threads.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::body::{Body, BodyParser};
use super::globals::BodyStart;
use super::lexer::{Cursor, Ident, Result, fail};
use super::outline::{Name, Outline, Span};
use super::parser::{Parser, Promise, Scope};
use super::{ParseOptions, SourceMap};
use super::{constants, target, types, upgrade};
use crate::support::parallel::{batches, map_heaviest_first, map_with};
use crate::{AttrSet, Context, Global, GlobalData, Md, Module, Symbol};

/// The bytes of text that a thread takes at a time.
const BATCH_BYTES: usize = 64 << 10;

/// Parses the text that begins at `start`.
pub(super) fn module(source: &[u8], start: usize, options: &ParseOptions) -> Result<(Module, SourceMap)> {
    let outline = Outline::new(source, start)?;
    let module = properties(source, &outline.properties, options)?;
    let mut stages =
        Stages { source, module, scope: Scope::default(), promises: Vec::new(), map: SourceMap::default() };
    types::define_all(source, &stages.module.ctx, &mut stages.scope, &outline.types)?;
    stages.comdats_and_attr_groups(&outline)?;
    let Names { kept, dropped, upgraded } = stages.name_globals(&outline.globals)?;
    stages.metadata(&outline)?;
    let starts = stages.globals(&kept, upgraded)?;
    dropped.into_iter().try_for_each(|span| stages.parser().entity(span, Parser::global_definition).map(drop))?;
    stages.module.ctx.compact();
    let bodies = stages.bodies(&starts)?;
    stages.module.ctx.compact();
    stages.finish(bodies)
}

/// An empty module for the target that the text and the options name.
fn properties(source: &[u8], spans: &[Span], options: &ParseOptions) -> Result<Module> {
    let (mut triple, mut layout, mut assembly) = ((Vec::new(), 0), (String::new(), 0), Vec::new());
    let mut source_filename = options.name.clone().into_bytes();
    for span in spans {
        let mut cur = Cursor::new(source, span.start as usize);
        let first = cur.word();
        let keyword = if first == b"source_filename" { first } else { cur.word() };
        if first != b"module" {
            cur.expect(b'=')?;
        }
        let (start, text) = (cur.position(), cur.string()?.into_owned());
        match (first, keyword) {
            (b"source_filename", _) => source_filename = text,
            (b"target", b"triple") => triple = (text, start),
            (b"target", b"datalayout") => layout = (String::from_utf8_lossy(&text).into_owned(), start),
            (b"module", b"asm") => {
                assembly.extend(text);
                assembly.extend(assembly.last().filter(|&&last| last != b'\n').map(|_| b'\n'));
            }
            _ => return fail(span.start as usize, "expected 'target triple', 'target datalayout' or 'module asm'"),
        }
        if cur.position() != span.end as usize {
            return cur.expected("a top-level entity");
        }
    }
    let module = target::empty_module(triple, layout, options).or_else(|(offset, message)| fail(offset, message))?;
    Ok(Module { source_filename, assembly, ..module })
}

/// The globals of a text.
struct Names {
    kept: Vec<Span>,
    /// The intrinsics that are declared in an older form. They need only be well formed.
    dropped: Vec<Span>,
    /// Their current declarations.
    upgraded: Vec<GlobalData>,
}

struct Stages<'s> {
    source: &'s [u8],
    module: Module,
    scope: Scope<'s>,
    promises: Vec<Promise>,
    map: SourceMap,
}

impl Stages<'_> {
    fn parser(&self) -> Parser<'_> {
        Parser::new(self.source, &self.module.ctx, &self.scope)
    }

    /// Parses each span on some thread, and returns the results in order.
    fn in_parallel<T: Send>(
        &mut self,
        spans: &[Span],
        parse: impl Fn(&mut Parser, Span) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let batches = batches(spans, BATCH_BYTES, Span::len);
        let results = map_with(
            &batches,
            || self.parser(),
            |parser, _, batch| {
                let mut parsed = Vec::with_capacity(batch.len());
                for &span in *batch {
                    parsed.push(parse(parser, span)?);
                }
                Ok((parsed, std::mem::take(&mut parser.promises)))
            },
        );
        self.gather(results, spans.len())
    }

    fn gather<T>(&mut self, batches: Vec<Result<(Vec<T>, Vec<Promise>)>>, count: usize) -> Result<Vec<T>> {
        let mut all = Vec::with_capacity(count);
        for batch in batches {
            let (parsed, promises) = batch?;
            all.extend(parsed);
            self.promises.extend(promises);
        }
        Ok(all)
    }

    fn comdats_and_attr_groups(&mut self, outline: &Outline) -> Result<()> {
        for &span in &outline.comdats {
            let comdat = self.parser().entity(span, Parser::comdat_definition)?;
            if self.scope.comdats.insert(Cursor::new(self.source, span.start as usize).name()?, comdat).is_some() {
                return fail(span.start as usize, "redefinition of a comdat");
            }
        }
        for &span in &outline.attr_groups {
            let (number, attrs) = self.parser().entity(span, Parser::attr_group)?;
            let ctx = &self.module.ctx;
            // A group that is defined twice has the attributes of both.
            let both =
                |old: &mut AttrSet| *old = ctx.intern_attrs([*old, attrs].map(|set| ctx.attrs(set).attrs()).concat());
            self.scope.attr_groups.entry(number).and_modify(both).or_insert(attrs);
        }
        Ok(())
    }

    /// Gives each global its index. An intrinsic declared in an older form gets none: its calls are resolved as if it
    /// were undeclared, and its current declaration is returned apart.
    fn name_globals(&mut self, spans: &[Span]) -> Result<Names> {
        let mut dropped = Vec::new();
        let (mut kept, mut upgraded, mut next_number) = (Vec::with_capacity(spans.len()), Vec::new(), 0);
        self.scope.globals.reserve(spans.len());
        for &span in spans {
            let Name::At(offset) = span.name else {
                self.parser().entity(span, Parser::global_definition)?;
                return fail(span.start as usize, "expected a function's name");
            };
            let start = offset as usize;
            let mut name = Cursor::new(self.source, start).ident()?;
            match &name {
                Ident::Name(text) if text.is_empty() => {
                    (name, next_number) = (Ident::Number(next_number), next_number.saturating_add(1))
                }
                Ident::Number(number) if *number < next_number => {
                    return fail(start, format!("expected a number from '@{next_number}' up"));
                }
                Ident::Number(number) => next_number = number.saturating_add(1),
                Ident::Name(text)
                    if text.starts_with(b"llvm.") && self.source[span.start as usize..].starts_with(b"declare") =>
                {
                    let mut parser = self.parser();
                    parser.cur.move_to(span.start as usize);
                    let (ctx, (_, signature)) = (parser.ctx, parser.declared_signature()?);
                    if text.starts_with(b"llvm.dbg.") {
                        dropped.push(span);
                        continue;
                    }
                    if let Ok(current) = upgrade::intrinsic(ctx, text, signature)
                        && (current.name != **text || current.signature != signature)
                    {
                        dropped.push(span);
                        upgraded.push(ctx.intrinsic_declaration(&current.name, current.signature));
                        continue;
                    }
                }
                Ident::Name(_) => {}
            }
            if self.scope.globals.insert(name.clone(), Global::new(kept.len())).is_some() {
                return fail(start, format!("redefinition of '@{name}'"));
            }
            kept.push(span);
            self.map.globals.push(offset);
        }
        Ok(Names { kept, dropped, upgraded })
    }

    fn metadata(&mut self, outline: &Outline) -> Result<()> {
        for (index, span) in outline.nodes.iter().enumerate() {
            let Name::Number(number) = span.name else { unreachable!("a node starts with its number") };
            if self.scope.nodes.get(number).is_some() {
                return fail(span.start as usize, format!("redefinition of '!{number}'"));
            }
            self.scope.nodes.insert(number, Md::node(index));
        }
        self.map.nodes = outline.nodes.iter().map(|span| span.start).collect();
        self.module.ctx.reserve_numbered_nodes(outline.nodes.len());
        let nodes = self.in_parallel(&outline.nodes, |parser, span| parser.entity(span, Parser::node_definition))?;
        if let Some(merged) = self.module.ctx.define_numbered_nodes(nodes) {
            self.scope.nodes.values_mut().for_each(|md| *md = md.node_index().map_or(*md, |index| merged[index]));
        }
        for (name, nodes) in
            self.in_parallel(&outline.named_metadata, |parser, span| parser.entity(span, Parser::named_metadata))?
        {
            self.module.ctx.metadata.named.entry(name).or_default().extend(nodes);
        }
        upgrade::module_flags(&mut self.module.ctx);
        Ok(())
    }

    fn globals(&mut self, spans: &[Span], upgraded: Vec<GlobalData>) -> Result<Vec<(Global, BodyStart, Span)>> {
        let parsed = self.in_parallel(spans, |parser, span| {
            parser.cur.move_to(span.start as usize);
            let (mut data, body) = parser.global_definition()?;
            if body.is_none() {
                parser.expect_end(span)?;
                upgrade::take_attrs_from_table(parser.ctx, &mut data);
            }
            Ok((data, body))
        })?;
        let ctx = &mut self.module.ctx;
        let semantic_interposition = ctx.has_semantic_interposition();
        let mut starts = Vec::new();
        for ((data, body), &span) in parsed.into_iter().zip(spans) {
            let global = ctx.add_global(GlobalData { semantic_interposition, ..data });
            let address = ctx.global_address(global);
            self.scope.addresses.push((address, ctx.constant(address).ty));
            starts.extend(body.map(|body| (global, body, span)));
        }
        for data in upgraded {
            if ctx.find_global(ctx.symbol(data.name)).is_none() {
                ctx.add_global(data);
            }
        }
        Ok(starts)
    }

    fn bodies(&mut self, starts: &[(Global, BodyStart, Span)]) -> Result<Vec<Body>> {
        let batches = batches(starts, BATCH_BYTES, |start| start.2.len());
        let results = map_heaviest_first(
            &batches,
            |batch| batch.iter().map(|start| start.2.len()).sum(),
            || BodyParser::new(self.parser()),
            |parser, batch| {
                let bodies = batch.iter().map(|(global, start, span)| parser.body(*global, start, *span));
                Ok((bodies.collect::<Result<_>>()?, std::mem::take(&mut parser.parser.promises)))
            },
        );
        self.gather(results, starts.len())
    }

    /// Checks what could not be checked earlier, and marks the blocks whose address is taken.
    fn finish(mut self, mut bodies: Vec<Body>) -> Result<(Module, SourceMap)> {
        let ctx = &self.module.ctx;
        let mut labels: FxHashMap<Global, FxHashMap<Symbol, usize>> = FxHashMap::default();
        for promise in &self.promises {
            match *promise {
                Promise::AddressType(global, ty, offset) if self.scope.addresses[global.index()].1 != ty => {
                    let [found, ty] =
                        [self.scope.addresses[global.index()].1, ty].map(|ty| crate::print::type_text(ctx, ty));
                    return fail(offset, format!("this address has type '{found}', but '{ty}' is expected"));
                }
                Promise::Function(global, offset) if ctx.function_type(ctx.global(global).value_type).is_none() => {
                    return fail(offset, "expected a function");
                }
                Promise::Block(global, label, offset) => {
                    _ = labels.entry(global).or_default().entry(label).or_insert(offset)
                }
                Promise::AddressType(..) | Promise::Function(..) => {}
            }
        }
        for body in &mut bodies {
            if let Some(wanted) = labels.get_mut(&body.function.global()) {
                mark_addressed_blocks(ctx, body, wanted);
            }
        }
        if let Some(&offset) = labels.values().flat_map(FxHashMap::values).min() {
            return fail(offset, "this is not a defined function with such a block");
        }
        (self.module.functions, self.map.insts) = bodies.into_iter().map(|body| (body.function, body.offsets)).unzip();
        Ok((self.module, self.map))
    }
}

/// Labels the blocks that `wanted` names, and takes them out of it.
fn mark_addressed_blocks(ctx: &Context, body: &mut Body, wanted: &mut FxHashMap<Symbol, usize>) {
    let func = &body.function;
    let named = func.blocks().map(|block| (Ident::Name(func.name(block).into()), block));
    let numbered = body.numbered_blocks.iter().map(|&(number, block)| (Ident::Number(number), block));
    let labels: Vec<_> =
        named.chain(numbered).map(|(name, block)| (constants::address_label(ctx, &name), block)).collect();
    for (label, block) in labels {
        if label != Symbol::EMPTY && wanted.remove(&label).is_some() {
            body.function.set_address_label(block, label);
        }
    }
}
