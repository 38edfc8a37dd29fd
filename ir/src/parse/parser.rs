//! The state that parsing any entity needs: the cursor, the module's names and one thread's caches.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::outline::Span;
use crate::parse::lexer::{Cursor, Ident, Result};
use crate::support::limits;
use crate::{Attachments, Attr, AttrSet, Comdat, Const, Context, Global, Md, MdKind, Symbol, Type};

/// A map from the numbers in `%3` and `!3`. They are nearly always dense, but a huge one must not cost memory.
pub(super) struct NumberMap<T> {
    dense: Vec<Option<T>>,
    sparse: FxHashMap<u32, T>,
    count: usize,
}

impl<T> Default for NumberMap<T> {
    fn default() -> Self {
        Self { dense: Vec::new(), sparse: FxHashMap::default(), count: 0 }
    }
}

impl<T: Copy> NumberMap<T> {
    #[inline(always)]
    pub fn get(&self, number: u32) -> Option<T> {
        match self.dense.get(number as usize) {
            Some(&Some(value)) => Some(value),
            _ if self.sparse.is_empty() => None,
            _ => self.sparse.get(&number).copied(),
        }
    }

    /// Adds a number that the map does not have.
    #[inline(always)]
    pub fn insert(&mut self, number: u32, value: T) {
        self.count += 1;
        match self.dense.get_mut(number as usize) {
            Some(slot) => *slot = Some(value),
            None => self.insert_beyond(number, value),
        }
    }

    #[cold]
    fn insert_beyond(&mut self, number: u32, value: T) {
        let index = number as usize;
        if index < 4 * self.count + 4096 {
            self.dense.resize(index + 64, None);
            self.dense[index] = Some(value);
        } else {
            self.sparse.insert(number, value);
        }
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.dense.iter_mut().flatten().chain(self.sparse.values_mut())
    }

    pub fn clear(&mut self) {
        self.dense.clear();
        (self.sparse, self.count) = Default::default();
    }
}

/// What the module-level names of the text stand for. It grows between stages, and is read-only within each.
#[derive(Default)]
pub(super) struct Scope<'s> {
    pub types: FxHashMap<Ident<'s>, Type>,
    pub comdats: FxHashMap<Cow<'s, [u8]>, Comdat>,
    pub attr_groups: FxHashMap<u32, AttrSet>,
    pub globals: FxHashMap<Ident<'s>, Global>,
    /// The address of each global and its type. Empty until all globals are parsed.
    pub addresses: Vec<(Const, Type)>,
    pub nodes: NumberMap<Md>,
}

/// A reference that can be checked only after a later stage, and its offset in the source.
pub(super) enum Promise {
    /// The global's address has this type.
    AddressType(Global, Type, usize),
    /// The global is a function.
    Function(Global, usize),
    /// The function has a block with this label.
    Block(Global, Symbol, usize),
}

/// What one thread has already interned, so that it seldom takes the context's locks. Text is its own key.
#[derive(Default)]
pub(super) struct Caches<'a> {
    pub ints: FxHashMap<(Type, i64), Const>,
    pub keyword_constants: FxHashMap<(Type, u8), Const>,
    pub attr_sets: FxHashMap<&'a [u8], AttrSet>,
    pub attachments: FxHashMap<smallvec::SmallVec<[(MdKind, Md); 4]>, Attachments>,
    /// Each with the earliest place where this thread has met it.
    pub md_kinds: FxHashMap<Cow<'a, [u8]>, (MdKind, usize)>,
    pub expressions: FxHashMap<&'a [u8], Md>,
}

pub(super) struct Parser<'a> {
    pub cur: Cursor<'a>,
    pub ctx: &'a Context,
    pub scope: &'a Scope<'a>,
    pub caches: Caches<'a>,
    pub promises: Vec<Promise>,
    /// Scratch space for one set of attributes.
    pub attrs: Vec<Attr>,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a [u8], ctx: &'a Context, scope: &'a Scope<'a>) -> Self {
        let (caches, promises, attrs) = Default::default();
        Self { cur: Cursor::new(source, source.len()), ctx, scope, caches, promises, attrs, depth: 0 }
    }

    /// Parses one entity, which must take up all of `span`.
    #[inline]
    pub fn entity<T>(&mut self, span: Span, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.cur.move_to(span.start as usize);
        let parsed = parse(self)?;
        self.expect_end(span)?;
        Ok(parsed)
    }

    #[inline]
    #[doc(hidden)]
    pub fn expect_end(&self, span: Span) -> Result<()> {
        match self.cur.position().cmp(&(span.end as usize)) {
            std::cmp::Ordering::Equal => Ok(()),
            std::cmp::Ordering::Less => self.cur.expected("a top-level entity"),
            std::cmp::Ordering::Greater => {
                Cursor::new(self.cur.source(), span.end as usize).fail("the entity before this one is incomplete")
            }
        }
    }

    /// Runs `parse` one level deeper. All recursion goes through here, which bounds the stack.
    #[inline]
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return self.cur.fail(format!("this is nested more than {} levels deep", limits::NESTING));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses `open item, item close`, with any number of items.
    #[inline]
    pub fn list(&mut self, [open, close]: [u8; 2], mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.cur.expect(open)?;
        if self.cur.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.cur.eat(b',') {
                return self.cur.expect(close);
            }
        }
    }

    #[inline]
    #[doc(hidden)]
    pub fn in_parens<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.cur.expect(b'(')?;
        let parsed = parse(self)?;
        self.cur.expect(b')')?;
        Ok(parsed)
    }

    pub fn symbol(&mut self) -> Result<Symbol> {
        Ok(self.ctx.intern_symbol(&self.cur.string()?))
    }

    /// The text of a type, for a message.
    #[cold]
    pub fn show(&self, ty: Type) -> String {
        crate::print::type_text(self.ctx, ty)
    }
}
