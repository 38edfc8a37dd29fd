//! The first look at a file: where each top-level entity starts.
//!
//! Knowing that lets the rest be parsed in the order of its dependencies, and in parallel. Whatever is in brackets is
//! passed over with `memchr`, so a function's body costs little more than reading it.
//!
//! A large file is cut where a line seems to start an entity, and the parts are scanned in parallel. A part counts only
//! if the scan of the one before ends exactly at its start, so a cut inside a string or a comment changes nothing.

use std::ops::Range;

use memchr::{memchr_iter, memchr2, memchr3, memmem, memrchr3};

use crate::parse::lexer::{Cursor, Result, fail};
use crate::support::parallel::map_with;

/// Each part may have to be scanned to the end of the file before it proves to be cut wrongly.
const MAX_PARTS: usize = 16;
const MIN_PART_BYTES: usize = 256 << 10;

/// The text of one entity, up to the start of the next.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
    pub name: Name,
}

/// What the first look has seen of an entity's name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Name {
    Unseen,
    /// That of a global starts at this offset.
    At(u32),
    /// A node has this number.
    Number(u32),
}

impl Span {
    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }
}

/// The entities of a file by kind, each list in the order of the text.
#[derive(Default)]
pub(super) struct Outline {
    /// `target`, `source_filename` and `module asm`.
    pub properties: Vec<Span>,
    pub types: Vec<Span>,
    pub comdats: Vec<Span>,
    pub attr_groups: Vec<Span>,
    /// Variables, aliases, ifuncs and functions.
    pub globals: Vec<Span>,
    pub nodes: Vec<Span>,
    pub named_metadata: Vec<Span>,
    /// Use-list orders and ThinLTO summaries, which do not survive LLVM's `opt` either.
    ignored: Vec<Span>,
}

type List = fn(&mut Outline) -> &mut Vec<Span>;

impl Outline {
    pub fn new(source: &[u8], start: usize) -> Result<Self> {
        let scan =
            |part: Range<usize>| Scanner { cur: Cursor::new(source, part.start), block_comment: 0 }.outline(part.end);
        let parts = cut(source, start);
        let guesses = map_with(&parts, || (), |(), _, part| scan(part.clone()));
        let (mut whole, mut position) = (Self::default(), start);
        for (part, guess) in parts.into_iter().zip(guesses) {
            let scanned = if position == part.start { guess } else { scan(position..part.end) };
            let (outline, end) = scanned.or_else(|error| match line_with_open_string(source, error.offset) {
                Some(quote) => fail(quote, "this string is not closed on its line"),
                None => Err(error),
            })?;
            whole.append(outline);
            position = end;
        }
        Ok(whole)
    }

    fn append(&mut self, other: Self) {
        let Self { properties, types, comdats, attr_groups, globals, nodes, named_metadata, ignored: _ } = other;
        self.properties.extend(properties);
        self.types.extend(types);
        self.comdats.extend(comdats);
        self.attr_groups.extend(attr_groups);
        self.globals.extend(globals);
        self.nodes.extend(nodes);
        self.named_metadata.extend(named_metadata);
    }
}

/// Cuts the text before lines that start with `!` or `define`.
fn cut(source: &[u8], mut start: usize) -> Vec<Range<usize>> {
    let length = MIN_PART_BYTES.max(source.len() / MAX_PARTS);
    let mut parts = Vec::new();
    while start < source.len() {
        let from = source.len().min(start + length);
        let mut lines = memchr_iter(b'\n', &source[from..]).map(|at| from + at + 1);
        let end = lines.find(|&line| source[line..].starts_with(b"!") || source[line..].starts_with(b"define"));
        parts.push(start..end.unwrap_or(source.len()));
        start = end.unwrap_or(source.len());
    }
    parts
}

/// A missing quote turns the rest of the file inside out, and shows far from its cause. This finds the likely cause.
fn line_with_open_string(source: &[u8], error: usize) -> Option<usize> {
    let mut cur = Cursor::new(source, 0);
    while !cur.at_end() {
        let start = cur.position();
        if cur.peek() != b'"' {
            cur.skip_name();
            continue;
        }
        let Ok(end) = cur.end_of_string(start) else { return Some(start).filter(|&start| start != error) };
        if source[start..end].contains(&b'\n') {
            return Some(start);
        }
        cur.move_to(end);
    }
    None
}

/// The first `/*` from `start` on, or else how far there is none. The text up to there stays in the cache for the scan.
fn next_block_comment(source: &[u8], start: usize) -> usize {
    const STRIDE: usize = 32 << 10;
    let end = source.len().min(start + STRIDE);
    memmem::find(&source[start..source.len().min(end + 1)], b"/*").map_or(end, |at| start + at)
}

struct Scanner<'s> {
    cur: Cursor<'s>,
    /// The next `/*`, whether or not it starts a comment, or else how far there is none. It is stale once the scan is there.
    block_comment: usize,
}

impl Scanner<'_> {
    /// The entities that start before `end`, and where the next one starts.
    fn outline(&mut self, end: usize) -> Result<(Outline, usize)> {
        let mut outline = Outline::default();
        let mut current: Option<(List, Span)> = None;
        while !self.cur.at_end() {
            let (start, first) = (self.cur.position() as u32, self.cur.peek());
            match (self.step()?, &mut current) {
                (Some(list), _) => {
                    let mut entity = Cursor::new(self.cur.source(), start as usize);
                    let name = match first {
                        b'@' => Name::At(start),
                        b'!' if !entity.at_metadata_name() => Name::Number(entity.sigil_number()?),
                        _ => Name::Unseen,
                    };
                    let next = Span { start, end: 0, name };
                    if let Some((list, span)) = current.replace((list, next)) {
                        list(&mut outline).push(Span { end: start, ..span });
                    }
                    if start as usize >= end {
                        return Ok((outline, start as usize));
                    }
                }
                (None, Some((_, span))) if first == b'@' && span.name == Name::Unseen => span.name = Name::At(start),
                (None, Some(_)) => {}
                (None, None) => return Cursor::new(self.cur.source(), start as usize).expected("a top-level entity"),
            }
        }
        if let Some((list, span)) = current {
            list(&mut outline).push(Span { end: self.cur.source().len() as u32, ..span });
        }
        Ok((outline, self.cur.source().len()))
    }

    /// Passes over one token or bracketed group. If it starts an entity, says which list that belongs in.
    #[inline]
    fn step(&mut self) -> Result<Option<List>> {
        let cur = &mut self.cur;
        let list: List = match cur.peek() {
            b'(' => return self.skip_group(b'(', b')').map(|()| None),
            b'{' => return self.skip_group(b'{', b'}').map(|()| None),
            b'[' => return self.skip_group(b'[', b']').map(|()| None),
            b'"' => return cur.skip_string().map(|()| None),
            b'!' if cur.peek_at(1).is_ascii_digit() => |outline| &mut outline.nodes,
            b'!' if cur.at_metadata_name() => {
                cur.metadata_name();
                return Ok(cur.eat(b'=').then_some(|outline| &mut outline.named_metadata));
            }
            b'@' => |outline| &mut outline.globals,
            b'%' => |outline| &mut outline.types,
            b'$' => |outline| &mut outline.comdats,
            b'^' => |outline| &mut outline.ignored,
            _ => return Ok(self.keyword()),
        };
        if cur.peek_at(1) == b'"' {
            cur.move_to(cur.end_of_string(cur.position() + 1)?);
        } else {
            cur.name()?;
        }
        Ok(cur.eat(b'=').then_some(list))
    }

    #[inline]
    fn keyword(&mut self) -> Option<List> {
        let word = self.cur.skip_name();
        Some(match word {
            b"define" | b"declare" => |outline| &mut outline.globals,
            b"attributes" => |outline| &mut outline.attr_groups,
            b"target" if self.cur.peek() != b'(' => |outline| &mut outline.properties,
            // A summary for link-time optimization starts `^0 = module: (...)`.
            b"module" if self.cur.peek() == b':' => return None,
            b"source_filename" | b"module" => |outline| &mut outline.properties,
            b"uselistorder" | b"uselistorder_bb" => |outline| &mut outline.ignored,
            _ => return None,
        })
    }

    /// Passes over the bracket at the cursor, its partner and all between.
    #[inline]
    fn skip_group(&mut self, open: u8, close: u8) -> Result<()> {
        let source = self.cur.source();
        // `position` is always outside strings and comments.
        let (mut position, mut depth) = (self.cur.position() + 1, 1);
        while depth > 0 {
            if self.block_comment <= position {
                self.block_comment = next_block_comment(source, position);
            }
            let found = memchr3(open, close, b'"', &source[position..self.block_comment]);
            let found = found.map_or(self.block_comment, |at| position + at);
            let rest = &source[found..];
            let line_mark = memrchr3(b';', b'\n', b'\r', &source[position..found]).map(|at| source[position + at]);
            position = match rest.first() {
                None => return self.cur.fail(format!("this '{}' is never closed", char::from(open))),
                _ if line_mark == Some(b';') => found + memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                Some(b'"') => self.cur.end_of_string(found)?,
                Some(b'/') if rest.starts_with(b"/*") => match memmem::find(&rest[2..], b"*/") {
                    Some(length) => found + length + 4,
                    None => return fail(found, "this comment is never closed"),
                },
                Some(&other) if other != open && other != close => found,
                Some(&bracket) => {
                    depth += if bracket == open { 1 } else { -1_i64 };
                    found + 1
                }
            };
        }
        self.cur.move_to(position);
        Ok(())
    }
}
