//! Metadata nodes and attachments.

use super::writer::{Cache, Writer};
use crate::core::metadata::dwarf::{self, Names};
use crate::core::metadata::schema::{Field, FieldType};
use crate::core::metadata::{Node, expression};
use crate::print::keywords::is_name_byte;
use crate::{Attachments, Md, MdKind, NodeKind};

/// Whether a field that has its default is printed all the same, because of another field.
#[inline]
fn is_shown_for_another(node: &Node, field: &Field) -> bool {
    const VIRTUALITY: u32 = 3;
    match (node.kind, field.ty) {
        (NodeKind::Subprogram, FieldType::Unsigned(_)) => {
            field.name == "virtualIndex" && node.field("spFlags") & VIRTUALITY != 0
        }
        (NodeKind::DerivedType, FieldType::Bool) => node.field("ptrAuthKey") != 0,
        _ => false,
    }
}

impl Writer<'_> {
    /// A reference to metadata.
    #[inline]
    pub fn md(&mut self, md: Md) -> &mut Self {
        match self.numbering.node_number(md) {
            Some(number) => self.text("!").number(number),
            None => self.unnumbered_md(md),
        }
    }

    fn unnumbered_md(&mut self, md: Md) -> &mut Self {
        let ctx = self.ctx;
        match (ctx.md_const(md), ctx.md_string(md), ctx.md_node(md)) {
            (Some(constant), ..) => self.typed_constant(constant),
            (_, Some(text), _) => self.text("!").quoted(text),
            (.., Some(node)) if node.kind == NodeKind::Expression => self.expression_node(node),
            // Only an erased instruction can name a node that nothing in the module does.
            _ => self.text("<badref>"),
        }
    }

    #[inline]
    fn md_word(&mut self, word: u32) -> &mut Self {
        match Md::from_word(word) {
            Some(md) => self.md(md),
            None => self.text("null"),
        }
    }

    /// `!name`, which has escapes where other names would have quotes.
    #[doc(hidden)]
    pub fn metadata_name(&mut self, name: &[u8]) -> &mut Self {
        self.text("!");
        for (position, &byte) in name.iter().enumerate() {
            match is_name_byte(byte) && !(position == 0 && byte.is_ascii_digit()) {
                true => self.out.push(byte),
                false => _ = self.escape(byte),
            }
        }
        self
    }

    /// Each attachment, after `separator`.
    #[inline]
    pub fn attachments(&mut self, list: Attachments, separator: &str) -> &mut Self {
        if list != Attachments::EMPTY {
            for &(kind, md) in self.ctx.attachments_in_order(list).iter() {
                let name: fn(&mut Self, MdKind) -> &mut Self =
                    |w, kind| w.metadata_name(w.ctx.md_kind_name(kind)).text(" ");
                self.text(separator).cached(Cache::MdKind, kind, name).md(md);
            }
        }
        self
    }

    /// `!N = ...`
    pub fn node_definition(&mut self, md: Md) -> &mut Self {
        let node = self.ctx.md_node(md).expect("only nodes are numbered");
        self.md(md).text(" = ").text_if(node.distinct, "distinct ");
        if node.kind == NodeKind::Tuple {
            return self.text("!").operand_list(node).text("\n");
        }
        self.text("!").text(node.kind.keyword()).text("(");
        let start = self.out.len();
        for (position, field) in node.kind.fields().iter().enumerate() {
            let word = node.word(position);
            let is_shown = match field.ty {
                FieldType::Operands => !node.tail().is_empty(),
                _ => word != field.default || field.always || is_shown_for_another(node, field),
            };
            if is_shown {
                let comma = if self.out.len() > start { 0 } else { ", ".len() };
                self.bytes(&field.label.as_bytes()[comma..]);
                match field.ty {
                    FieldType::Unsigned(_) => self.number(word),
                    FieldType::Node(_) => self.md_word(word),
                    ty => self.field(node, ty, word),
                };
            }
        }
        self.text(")\n")
    }

    fn operand_list(&mut self, node: &Node) -> &mut Self {
        self.text("{").join(node.tail().iter().copied(), ", ", Self::md_word).text("}")
    }

    #[inline(never)]
    fn field(&mut self, node: &Node, ty: FieldType, word: u32) -> &mut Self {
        let ctx = self.ctx;
        let number = || ctx.as_i64(ctx.md_const(Md::from_word(word)?)?);
        let text = || Md::from_word(word).and_then(|md| ctx.md_string(md)).unwrap_or_default();
        match ty {
            FieldType::Unsigned(_) => self.number(word),
            FieldType::Size(_) if let Some(size) = number() => self.number(size as u64),
            FieldType::Bound(_) if let Some(bound) = number().filter(|_| node.kind != NodeKind::SubrangeType) => {
                self.signed(bound)
            }
            FieldType::Node(_) | FieldType::Size(_) | FieldType::Bound(_) => self.md_word(word),
            FieldType::Text | FieldType::OptionalText => self.quoted(text()),
            FieldType::BigInt => self.bytes(text()),
            FieldType::OptionalUnsigned => self.number(word - 1),
            FieldType::Signed => self.signed((word as i32).into()),
            FieldType::Wide => self.number(ctx.wide_from_word(word)),
            FieldType::Bool => self.text(if word == 0 { "false" } else { "true" }),
            FieldType::Enum(names) => self.named_constant(names, word.into()),
            FieldType::Flags(names) => self.named_flags(names, word),
            FieldType::Operands => self.operand_list(node),
        }
    }

    fn named_constant(&mut self, names: &Names, value: u64) -> &mut Self {
        match u32::try_from(value).ok().and_then(|value| names.name(value)) {
            Some(name) => self.text(names.prefix).text(name),
            None => self.number(value),
        }
    }

    /// The flags that have names, and then a number for the rest.
    fn named_flags(&mut self, names: &Names, mut flags: u32) -> &mut Self {
        const ACCESS: u32 = 3;
        const INHERITANCE: u32 = 3 << 16;
        const INDIRECT_VIRTUAL_BASE: u32 = 0x24;
        // The flags that span two bits come first.
        let wide = [flags & ACCESS, flags & INHERITANCE, INDIRECT_VIRTUAL_BASE];
        let wide = wide.into_iter().filter(|_| std::ptr::eq(names, &dwarf::FLAGS));
        let start = self.out.len();
        for flag in wide.chain((0..32).map(|bit| 1 << bit)) {
            if let Some(name) =
                Some(flag).filter(|&flag| flag != 0 && flags & flag == flag).and_then(|flag| names.name(flag))
            {
                flags &= !flag;
                self.text_if(self.out.len() > start, " | ").text(names.prefix).text(name);
            }
        }
        if flags != 0 || self.out.len() == start {
            self.text_if(self.out.len() > start, " | ").number(flags);
        }
        self
    }

    fn expression_node(&mut self, node: &Node) -> &mut Self {
        let elements: smallvec::SmallVec<[u64; 8]> = node.elements().collect();
        self.text("!DIExpression(");
        if !expression::is_valid(&elements) {
            return self.join(elements, ", ", Self::number).text(")");
        }
        self.join(expression::operations(&elements), ", ", |out, (operation, arguments)| {
            out.named_constant(&dwarf::OPERATIONS, operation);
            match (operation, arguments) {
                (expression::CONVERT, &[bits, encoding]) => {
                    out.text(", ").number(bits).text(", ").named_constant(&dwarf::ENCODINGS, encoding)
                }
                _ => out.join(arguments, "", |out, &argument| out.text(", ").number(argument)),
            }
        });
        self.text(")")
    }
}
