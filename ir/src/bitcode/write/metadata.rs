//! The module's block of metadata: strings, constants, nodes, named lists, and the attachments of globals.

use num_bigint::{BigInt, Sign};

use super::BATCH_INSTS;
use super::numbering::Numbering;
use crate::bitcode::format::codes::MetadataCode;
use crate::bitcode::format::fields::encode_signed;
use crate::bitcode::format::nodes::{
    HEADER_FIELD, LANGUAGE_NAME, NO_SUSPEND_INDEX, NODE_LAYOUTS, NodeLayout, PTR_AUTH_FIELDS, PUSH_SIGNED, Slot,
};
use crate::bitcode::stream::{BlockFormat, Writer};
use crate::core::metadata::Node;
use crate::core::metadata::schema::FieldType;
use crate::support::parallel::map_with;
use crate::{Attachments, Context, Global, Md, NodeKind};

/// The metadata that the record of `node` names, strings included.
#[inline]
pub(super) fn operands(ctx: &Context, node: &Node) -> impl Iterator<Item = Md> {
    let fields = NODE_LAYOUTS.of_kind(node.kind).map_or(&[][..], |layout| &layout.metadata_fields);
    let listed = if node.kind == NodeKind::Expression { &[] } else { node.tail() };
    let words = fields.iter().map(|&at| node.word(at)).chain(listed.iter().copied());
    words.filter_map(|word| operand(ctx, node, word))
}

/// The metadata that is written for a word of `node`.
#[inline]
fn operand(ctx: &Context, node: &Node, word: u32) -> Option<Md> {
    let md = Md::from_word(word)?;
    if node.kind == NodeKind::GenericSubrange
        && let Some(bound) = ctx.md_const(md).and_then(|constant| ctx.as_i64(constant))
    {
        return Some(ctx.intern_md_expression(&[PUSH_SIGNED, bound as u64]));
    }
    Some(md)
}

pub(super) fn write<'a>(
    w: &mut Writer<'a>,
    ctx: &Context,
    globals: &[Global],
    numbering: &Numbering,
    format: &'a BlockFormat,
) {
    write_strings(w, ctx, numbering);
    for constant in numbering.md_constants.iter().filter_map(|&md| ctx.md_const(md)) {
        w.push(numbering.ty(ctx.constant(constant).ty))
            .push(numbering.values.number(constant))
            .record(MetadataCode::Value);
    }
    let batches: Vec<&[Md]> = numbering.nodes.in_order().chunks(BATCH_INSTS).collect();
    let write_batch = |(): &mut (), _, batch: &&[Md]| {
        let mut part = Writer::part_of(format);
        let nodes = batch.iter().map(|&md| ctx.md_node(md).expect("only nodes are numbered as nodes"));
        nodes.for_each(|node| NodeWriter { w: &mut part, ctx, numbering, node }.write());
        part
    };
    map_with(&batches, || (), write_batch).iter().for_each(|part| w.append(part));
    for (name, nodes) in &ctx.metadata.named {
        w.text(name).record(MetadataCode::Name);
        w.extend(nodes.iter().map(|&node| numbering.md(node))).record(MetadataCode::NamedList);
    }
    // The globals are the first values. A defined function has its attachments with its body.
    for (data, number) in globals.iter().map(|&global| ctx.global(global)).zip(0u64..) {
        if data.metadata != Attachments::EMPTY && !data.function().is_some_and(|decl| decl.is_defined) {
            numbering.attachments(ctx, data.metadata, &mut w.push(number).fields);
            w.record(MetadataCode::GlobalAttachment);
        }
    }
}

/// One record, whose blob has the strings' lengths and then their bytes.
fn write_strings(w: &mut Writer, ctx: &Context, numbering: &Numbering) {
    if numbering.md_strings.is_empty() {
        return;
    }
    let strings = || numbering.md_strings.iter().filter_map(|&md| ctx.md_string(md));
    let mut blob = Writer::vbr6_bytes(strings().map(|text| text.len() as u64));
    w.push(numbering.md_strings.len() as u64).push(blob.len() as u64);
    strings().for_each(|text| blob.extend_from_slice(text));
    w.record_with_blob(MetadataCode::Strings, &blob);
}

struct NodeWriter<'a, 'w> {
    w: &'a mut Writer<'w>,
    ctx: &'a Context,
    numbering: &'a Numbering,
    node: &'a Node,
}

impl NodeWriter<'_, '_> {
    fn write(&mut self) {
        let node = self.node;
        let Some(layout) = NODE_LAYOUTS.of_kind(node.kind) else {
            self.operand_list();
            return self.w.record(if node.distinct { MetadataCode::DistinctTuple } else { MetadataCode::Tuple });
        };
        self.w.push(header(layout, node));
        layout.slots.iter().for_each(|&slot| self.slot(slot));
        match node.kind {
            NodeKind::Generic => self.operand_list(),
            NodeKind::Expression => _ = self.w.extend(node.elements()),
            NodeKind::Enumerator => _ = self.w.extend(self.enumerator_words()),
            _ => {}
        }
        self.w.record(layout.code);
    }

    fn operand_list(&mut self) {
        self.w.extend(self.node.tail().iter().map(|&word| self.numbering.optional_md(Md::from_word(word))));
    }

    #[inline]
    fn slot(&mut self, slot: Slot) {
        let node = self.node;
        let field = match slot {
            Slot::Field(at, ty) => return self.field(ty, node.word(at)),
            Slot::Size(at) => self.numbering.optional_md(Md::from_word(node.word(at))),
            Slot::Scope(at) => self.numbering.md(Md::from_word(node.word(at)).expect("a valid location has a scope")),
            Slot::SuspendIndex(at) => node.word(at).checked_sub(1).map_or(NO_SUSPEND_INDEX, u64::from),
            Slot::Language => match node.field("sourceLanguageName") {
                0 => node.field("language").into(),
                name => LANGUAGE_NAME | u64::from(name),
            },
            Slot::PtrAuth => PTR_AUTH_FIELDS.iter().map(|&(name, shift, _)| u64::from(node.field(name)) << shift).sum(),
            Slot::ValueWidth => 64 * self.enumerator_words().len() as u64,
            Slot::Unused => 0,
        };
        self.w.push(field);
    }

    #[inline]
    fn field(&mut self, ty: FieldType, word: u32) {
        use FieldType::*;
        match ty {
            Node(_) | Size(_) | Bound(_) | Text | OptionalText | Operands => {
                self.w.push(self.numbering.optional_md(operand(self.ctx, self.node, word)))
            }
            Unsigned(_) | OptionalUnsigned | Bool | Enum(_) | Flags(_) => self.w.push(word),
            Signed => self.w.push(word as i32 as u64),
            Wide => self.w.push(self.ctx.wide_from_word(word)),
            BigInt => {
                let words = signed_words(&self.big_int(word));
                self.w.push((words.len() as u64) << 32 | (64 * words.len() as u64)).extend(words)
            }
        };
    }

    fn big_int(&self, word: u32) -> BigInt {
        let digits = Md::from_word(word).and_then(|md| self.ctx.md_string(md));
        digits.and_then(|digits| BigInt::parse_bytes(digits, 10)).unwrap_or_default()
    }

    fn enumerator_words(&self) -> Vec<u64> {
        let value = self.big_int(self.node.field("value"));
        if self.node.field("isUnsigned") != 0 && value.sign() == Sign::Plus {
            return value.iter_u64_digits().map(|word| encode_signed(word as i64)).collect();
        }
        signed_words(&value)
    }
}

fn header(layout: &NodeLayout, node: &Node) -> u64 {
    let has_field = layout.header_field.is_some_and(|at| node.word(at) != 0);
    layout.form | u64::from(node.distinct) | if has_field { HEADER_FIELD } else { 0 }
}

/// The fields of `value` in two's complement, in as few words as hold it.
fn signed_words(value: &BigInt) -> Vec<u64> {
    let mut bytes = value.to_signed_bytes_le();
    bytes.resize(bytes.len().next_multiple_of(8), if value.sign() == Sign::Minus { 0xff } else { 0 });
    bytes.as_chunks().0.iter().map(|&word| encode_signed(i64::from_le_bytes(word))).collect()
}
