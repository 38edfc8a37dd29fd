//! Metadata nodes and attachments.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::parser::Parser;
use crate::core::metadata::Node;
use crate::core::metadata::dwarf::{self, Names};
use crate::core::metadata::schema::{Field, FieldType, Summary};
use crate::parse::lexer::{Cursor, Result, fail};
use crate::print::numbers;
use crate::{Attachments, Md, MdKind, NodeKind, Type};

type Words = SmallVec<[u32; 32]>;

/// The bits of a subprogram's `spFlags` that were once fields of their own.
const OLD_SUBPROGRAM_FIELDS: [(&str, u32); 3] =
    [("isLocal", 1 << 2), ("isDefinition", DEFINITION), ("isOptimized", 1 << 4)];
const DEFINITION: u32 = 1 << 3;

impl Parser<'_> {
    /// `!N = distinct? !Kind(...)`
    #[inline]
    pub fn node_definition(&mut self) -> Result<Node> {
        self.cur.sigil_number()?;
        self.cur.expect(b'=')?;
        let distinct = self.cur.eat_keyword("distinct");
        self.node_body(distinct)
    }

    /// `!name = !{!0, !1}`
    pub fn named_metadata(&mut self) -> Result<(Box<[u8]>, Vec<Md>)> {
        let (name, mut nodes) = (self.cur.metadata_name(), Vec::new());
        self.cur.expect(b'=')?;
        self.cur.expect(b'!')?;
        self.list(*b"{}", |parser| parser.node().map(|node| nodes.push(node)))?;
        Ok((name.into(), nodes))
    }

    /// A node, by number or written in place.
    #[inline(always)]
    pub fn node(&mut self) -> Result<Md> {
        let start = self.cur.position();
        if self.cur.peek() != b'!' || !self.cur.peek_at(1).is_ascii_digit() {
            return self.inline_node();
        }
        let number = self.cur.sigil_number()?;
        self.scope.nodes.get(number).map_or_else(|| fail(start, format!("use of undefined metadata '!{number}'")), Ok)
    }

    fn inline_node(&mut self) -> Result<Md> {
        let (ctx, start) = (self.ctx, self.cur.position());
        let node = self.nested(|parser| parser.node_body(false))?;
        if node.kind != NodeKind::Expression {
            return Ok(ctx.intern_node(node));
        }
        Ok(*self.caches.expressions.entry(self.cur.text_since(start)).or_insert_with(|| ctx.intern_node(node)))
    }

    /// A node, a string or a typed constant.
    #[inline]
    pub fn metadata(&mut self) -> Result<Md> {
        match (self.cur.peek(), self.cur.peek_at(1)) {
            (b'!', b'"') => {
                self.cur.advance(1);
                Ok(self.ctx.intern_md_string(&self.cur.string()?))
            }
            (b'!', _) => self.node(),
            _ => self.typed_constant().map(|constant| self.ctx.intern_md_const(constant)),
        }
    }

    #[inline(always)]
    fn metadata_word(&mut self) -> Result<u32> {
        let nodes = &self.scope.nodes;
        let numbered = if self.cur.peek() == b'!' { self.cur.eat_numbered(|number| nodes.get(number)) } else { None };
        if numbered.is_some() { Ok(Md::to_word(numbered)) } else { self.other_metadata_word() }
    }

    #[inline(never)]
    fn other_metadata_word(&mut self) -> Result<u32> {
        if self.cur.eat_keyword("null") { Ok(0) } else { self.metadata().map(|md| Md::to_word(Some(md))) }
    }

    /// `!kind !node`
    #[inline]
    #[doc(hidden)]
    pub fn attachment(&mut self) -> Result<(MdKind, Md)> {
        let start = self.cur.position();
        let kind = match () {
            () if self.cur.eat_text("!dbg ") => MdKind::DBG,
            () if self.cur.eat_text("!tbaa ") => MdKind::TBAA,
            () if self.cur.eat_text("!noalias ") => MdKind::NOALIAS,
            () if self.cur.eat_text("!alias.scope ") => MdKind::ALIAS_SCOPE,
            () if !self.cur.at_metadata_name() => return self.cur.expected("an attachment, such as '!dbg !0'"),
            () => {
                let intern = |name: &Cow<[u8]>| (self.ctx.md_kind(name), usize::MAX);
                let (kind, earliest) = self.caches.md_kinds.entry(self.cur.metadata_name()).or_insert_with_key(intern);
                if start < *earliest {
                    *earliest = start;
                    self.ctx.note_md_kind(*kind, start);
                }
                *kind
            }
        };
        Ok((kind, self.node()?))
    }

    /// The list of a global's attachments, in which a kind may repeat.
    #[doc(hidden)]
    pub fn global_attachments(&self, mut entries: Vec<(MdKind, Md)>) -> Attachments {
        entries.sort_by_key(|entry| entry.0);
        self.ctx.intern_attachments(&entries)
    }

    fn node_body(&mut self, distinct: bool) -> Result<Node> {
        let start = self.cur.position();
        if !self.cur.eat(b'!') {
            return self.cur.expected("a metadata node");
        }
        let kind = self.cur.expect_word("a kind of metadata node", NodeKind::from_keyword)?;
        let mut words = Words::new();
        match kind {
            NodeKind::Tuple => self.operand_list(&mut words)?,
            NodeKind::Expression => self.list(*b"()", |parser| {
                let named = parser.cur.eat_word(|word| dwarf::OPERATIONS.value(word).or(dwarf::ENCODINGS.value(word)));
                let element = named.map_or_else(|| parser.cur.u64(), |value| Ok(value.into()))?;
                words.extend([element as u32, (element >> 32) as u32]);
                Ok(())
            })?,
            _ => self.fields(kind, &mut words)?,
        }
        let node = Node::new(kind, distinct, &words);
        let must_be_distinct = match kind {
            NodeKind::CompileUnit | NodeKind::AssignId => true,
            NodeKind::Subprogram => node.field("spFlags") & DEFINITION != 0,
            _ => false,
        };
        if must_be_distinct && !distinct {
            return fail(start, format!("this '!{}' must be 'distinct'", kind.keyword()));
        }
        Ok(node)
    }

    fn operand_list(&mut self, words: &mut Words) -> Result<()> {
        self.list(*b"{}", |parser| parser.metadata_word().map(|word| words.push(word)))
    }

    fn fields(&mut self, kind: NodeKind, words: &mut Words) -> Result<()> {
        let (fields, start) = (kind.fields(), self.cur.position());
        let Summary { defaults, required, .. } = kind.summary();
        words.extend_from_slice(defaults);
        let (mut seen, mut next, mut old_flags) = (0u32, 0, DEFINITION);
        self.list(*b"()", |parser| {
            let start = parser.cur.position();
            let Some(name) = parser.cur.eat_field_name() else { return parser.cur.expected("a field's name") };
            // Fields nearly always come in the printed order, so the search starts after the last one.
            let is_it = |field: &Field| field.name.as_bytes() == name;
            let later = fields[next..].iter().position(is_it).map(|distance| next + distance);
            let Some(position) = later.or_else(|| fields.iter().position(is_it)) else {
                return parser.old_field(kind, name, &mut old_flags, start);
            };
            if seen & 1 << position != 0 {
                return fail(start, format!("the field '{}' is given twice", fields[position].name));
            }
            (seen, next) = (seen | 1 << position, position + 1);
            match fields[position].ty {
                FieldType::Operands => parser.operand_list(words),
                FieldType::Node(_) => parser.metadata_word().map(|word| words[position] = word),
                FieldType::Unsigned(bits) => parser.unsigned(bits).map(|word| words[position] = word),
                ty => parser.field(ty).map(|word| words[position] = word),
            }
        })?;
        if let Some(missing) = fields.get((required & !seen).trailing_zeros() as usize) {
            return fail(start, format!("missing required field '{}'", missing.name));
        }
        if kind == NodeKind::Subprogram
            && let Some(flags) = kind.position("spFlags").filter(|&flags| seen & 1 << flags == 0)
        {
            words[flags] = old_flags;
        }
        Ok(())
    }

    #[cold]
    fn old_field(&mut self, kind: NodeKind, name: &[u8], flags: &mut u32, start: usize) -> Result<()> {
        let bit = OLD_SUBPROGRAM_FIELDS.iter().find(|field| field.0.as_bytes() == name);
        match (kind, bit) {
            (NodeKind::Subprogram, Some(&(_, bit))) => *flags = *flags & !bit | (self.field(FieldType::Bool)? * bit),
            (NodeKind::Subprogram, None) if name == b"virtuality" => {
                *flags |= self.named_constant(&dwarf::VIRTUALITIES)? & 3
            }
            _ => return fail(start, format!("'!{}' has no field '{}'", kind.keyword(), name.escape_ascii())),
        }
        Ok(())
    }

    #[inline(always)]
    fn unsigned(&mut self, bits: u8) -> Result<u32> {
        let start = self.cur.position();
        match self.cur.u64()? {
            value if value >> bits == 0 => Ok(value as u32),
            _ => fail(start, format!("this number does not fit in {bits} bits")),
        }
    }

    fn field(&mut self, ty: FieldType) -> Result<u32> {
        let (ctx, start) = (self.ctx, self.cur.position());
        let is_number = matches!(self.cur.peek(), b'0'..=b'9' | b'-');
        let string = |text: &[u8]| Md::to_word(Some(ctx.intern_md_string(text)));
        Ok(match ty {
            FieldType::Size(_) | FieldType::Bound(_) if is_number => {
                // Checks the range; the constant then comes from this thread's cache.
                let mut check = self.cur.clone();
                let is_absent =
                    if let FieldType::Size(_) = ty { check.u64()? == 0 } else { check.i64().map(|_| false)? };
                let constant = self.number(Type::I64)?;
                Md::to_word((!is_absent).then(|| ctx.intern_md_const(constant)))
            }
            FieldType::Node(_) | FieldType::Size(_) | FieldType::Bound(_) | FieldType::Operands => {
                self.metadata_word()?
            }
            FieldType::Text => Some(self.cur.string()?).filter(|text| !text.is_empty()).map_or(0, |text| string(&text)),
            FieldType::OptionalText => string(&self.cur.string()?),
            FieldType::BigInt => {
                let value = numbers::parse_integer(self.cur.number_text()).or_else(|message| fail(start, message))?;
                string(value.to_string().as_bytes())
            }
            FieldType::Unsigned(bits) => self.unsigned(bits)?,
            FieldType::OptionalUnsigned => self.cur.u32()?.wrapping_add(1),
            FieldType::Signed => match i32::try_from(self.cur.i64()?) {
                Ok(value) => value as u32,
                Err(_) => return fail(start, "this number does not fit in 32 signed bits"),
            },
            FieldType::Wide => ctx.wide_to_word(self.cur.u64()?),
            FieldType::Bool if self.cur.eat_keyword("true") => 1,
            FieldType::Bool if self.cur.eat_keyword("false") => 0,
            FieldType::Bool => return self.cur.expected("'true' or 'false'"),
            FieldType::Enum(names) => self.named_constant(names)?,
            FieldType::Flags(names) => {
                let mut flags = self.named_constant(names)?;
                while self.cur.eat(b'|') {
                    flags |= self.named_constant(names)?;
                }
                flags
            }
        })
    }

    fn named_constant(&mut self, names: &Names) -> Result<u32> {
        let start = self.cur.position();
        if self.cur.peek().is_ascii_digit() {
            return self.cur.u32();
        }
        names.value(self.cur.word()).map_or_else(
            || {
                Cursor::new(self.cur.source(), start)
                    .expected(&format!("a number, or a known name such as '{}'", names.example()))
            },
            Ok,
        )
    }
}
