//! Appends text to a buffer: words, numbers, names and types. Nothing on the hot path goes through `fmt`.

use cranelift_entity::EntityRef;

use super::numbering::Numbering;
use crate::print::keywords::is_name_byte;
use crate::print::keywords::{FLOAT_TYPES, Keywords};
use crate::support::decimal;
use crate::{Context, Flags, StructBody, Symbol, Type, TypeKind};

/// Which table of [`Writer::cached`] an entity's text is kept in.
#[derive(Clone, Copy)]
pub(super) enum Cache {
    Type,
    Const,
    Attrs,
    MdKind,
}

pub(super) struct Writer<'a> {
    pub ctx: &'a Context,
    pub numbering: &'a Numbering,
    pub out: Vec<u8>,
    /// Text that has been printed before, and for each [`Cache`] where in it each entity's is.
    pool: Vec<u8>,
    spans: [Vec<(u32, u32)>; 4],
    misses: usize,
}

/// The tables are as long as the module's, which a writer of one instruction must not pay for.
const MISSES_BEFORE_CACHING: usize = 64;

/// Longer text is rarely repeated, and is not kept.
const LONGEST_CACHED: usize = 512;

/// Appends the first `length` bytes of `block`. Copying a fixed size is a move or two, where `memcpy` is a call.
#[inline(always)]
fn append_prefix<const N: usize>(out: &mut Vec<u8>, block: &[u8; N], length: usize) {
    let end = out.len() + length;
    out.extend_from_slice(block);
    out.truncate(end);
}

#[inline(always)]
fn append_start(out: &mut Vec<u8>, text: &[u8], length: usize) {
    match text.first_chunk::<32>() {
        Some(block) if length <= block.len() => append_prefix(out, block, length),
        _ => out.extend_from_slice(&text[..length]),
    }
}

impl<'a> Writer<'a> {
    pub fn new(ctx: &'a Context, numbering: &'a Numbering) -> Self {
        Self { ctx, numbering, out: Vec::new(), pool: Vec::new(), spans: Default::default(), misses: 0 }
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.extend_from_slice(bytes);
        self
    }

    #[inline(always)]
    #[doc(hidden)]
    pub fn text_if(&mut self, condition: bool, text: &str) -> &mut Self {
        if condition { self.text(text) } else { self }
    }

    /// Appends the first `length` bytes of `text`, which is quicker if more bytes follow them.
    #[inline(always)]
    pub fn start_of(&mut self, text: &[u8], length: usize) -> &mut Self {
        append_start(&mut self.out, text, length);
        self
    }

    #[inline]
    pub fn number(&mut self, number: impl Into<u64>) -> &mut Self {
        let number: u64 = number.into();
        if number >= decimal::SHORT_LIMIT.into() {
            return self.long_number(number);
        }
        let (digits, length) = decimal::write_short(number as u32);
        append_prefix(&mut self.out, &digits, length);
        self
    }

    #[cold]
    #[inline(never)]
    fn long_number(&mut self, number: u64) -> &mut Self {
        self.text(&number.to_string())
    }

    pub fn signed(&mut self, number: i64) -> &mut Self {
        self.text_if(number < 0, "-").number(number.unsigned_abs())
    }

    /// Prints each item, with `separator` between them.
    #[inline]
    pub fn join<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut print: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (position, item) in items.into_iter().enumerate() {
            print(self.text_if(position > 0, separator), item);
        }
        self
    }

    /// Prints `value` with `print`, if there is one.
    #[inline]
    #[doc(hidden)]
    pub fn maybe<T>(&mut self, value: Option<T>, print: impl FnOnce(&mut Self, T) -> &mut Self) -> &mut Self {
        match value {
            Some(value) => print(self, value),
            None => self,
        }
    }

    /// Prints each of `flags` after a space.
    #[inline]
    pub fn flags(&mut self, mut flags: Flags, keywords: &Keywords<Flags>) -> &mut Self {
        for &(flag, keyword) in keywords.0 {
            if flags.contains(flag) {
                flags = flags.without(flag);
                self.text(" ").text(keyword);
            }
        }
        self
    }

    pub fn escape(&mut self, byte: u8) -> &mut Self {
        let digit = |value: u8| b"0123456789ABCDEF"[usize::from(value)];
        self.bytes(&[b'\\', digit(byte >> 4), digit(byte & 15)])
    }

    pub fn quoted(&mut self, bytes: &[u8]) -> &mut Self {
        let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\');
        self.text("\"");
        // With no early exit, the test of the usual string is vectorized.
        if bytes.iter().fold(true, |all, &byte| all & is_plain(byte)) {
            return self.bytes(bytes).text("\"");
        }
        for &byte in bytes {
            match byte {
                b'\\' => _ = self.text("\\\\"),
                _ if is_plain(byte) => self.out.push(byte),
                _ => _ = self.escape(byte),
            }
        }
        self.text("\"")
    }

    pub fn string(&mut self, symbol: Symbol) -> &mut Self {
        self.quoted(self.ctx.symbol(symbol))
    }

    pub fn symbol_name(&mut self, name: Symbol) -> &mut Self {
        self.name(self.ctx.symbol(name))
    }

    /// A name without its sigil, in quotes if it needs them.
    #[inline]
    pub fn name(&mut self, name: &[u8]) -> &mut Self {
        let is_plain = |&byte: &u8| is_name_byte(byte) & (byte != b'$');
        let is_plain_block = |block: &[u8; 8]| block.iter().fold(true, |all, byte| all & is_plain(byte));
        let is_all_plain = match name.last_chunk() {
            Some(last) => name.as_chunks().0.iter().all(is_plain_block) && is_plain_block(last),
            None => name.iter().all(is_plain),
        };
        let is_bare = is_all_plain && name.first().is_some_and(|first| !first.is_ascii_digit());
        if is_bare { self.bytes(name) } else { self.quoted(name) }
    }

    /// Prints `entity` with `print` the first time, and copies that text afterwards.
    #[inline(always)]
    pub fn cached<E: EntityRef>(&mut self, cache: Cache, entity: E, print: fn(&mut Self, E) -> &mut Self) -> &mut Self {
        match self.spans[cache as usize].get(entity.index()) {
            Some(&(start, length @ 1..)) => {
                append_start(&mut self.out, &self.pool[start as usize..], length as usize);
                self
            }
            _ => self.print_and_keep(cache, entity, print),
        }
    }

    #[inline(never)]
    fn print_and_keep<E: EntityRef>(
        &mut self,
        cache: Cache,
        entity: E,
        print: fn(&mut Self, E) -> &mut Self,
    ) -> &mut Self {
        let start = self.out.len();
        print(self, entity);
        self.misses += 1;
        if self.misses < MISSES_BEFORE_CACHING {
            return self;
        }
        let (text, spans) = (&self.out[start..], &mut self.spans[cache as usize]);
        if let (..=LONGEST_CACHED, Ok(place)) = (text.len(), u32::try_from(self.pool.len())) {
            spans.resize(spans.len().max(entity.index() + 1), (0, 0));
            spans[entity.index()] = (place, text.len() as u32);
            self.pool.extend_from_slice(text);
        }
        self
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        self.cached(Cache::Type, ty, Self::new_type)
    }

    fn new_type(&mut self, ty: Type) -> &mut Self {
        match self.ctx.type_kind(ty) {
            TypeKind::Void => self.text("void"),
            TypeKind::Label => self.text("label"),
            TypeKind::Metadata => self.text("metadata"),
            TypeKind::Token => self.text("token"),
            TypeKind::X86Amx => self.text("x86_amx"),
            TypeKind::Int { bits } => self.text("i").number(*bits),
            TypeKind::Float(kind) => self.text(FLOAT_TYPES.keyword(*kind)),
            TypeKind::Pointer { address_space: 0 } => self.text("ptr"),
            TypeKind::Pointer { address_space } => self.text("ptr ").address_space(*address_space),
            TypeKind::Vector { element, lanes, scalable } => {
                self.text("<").text_if(*scalable, "vscale x ").number(*lanes).text(" x ").ty(*element).text(">")
            }
            TypeKind::Array { element, length } => self.text("[").number(*length).text(" x ").ty(*element).text("]"),
            TypeKind::Struct(body) => self.struct_body(body),
            TypeKind::Named { name, numbered: false } => self.text("%").symbol_name(*name),
            TypeKind::Named { name, .. } => match self.numbering.numbered_types.get_index_of(&ty) {
                Some(number) => self.text("%").number(number as u64),
                None => self.bytes(&[b"%", self.ctx.symbol(*name)].concat()),
            },
            TypeKind::Function(signature) => {
                self.ty(signature.result).text(" (").join(signature.params.iter().copied(), ", ", Self::ty);
                self.ellipsis(signature.variadic, signature.params.len()).text(")")
            }
            TypeKind::Target { name, types, ints } => {
                self.text("target(").string(*name);
                self.join(types, "", |out, &ty| out.text(", ").ty(ty));
                self.join(ints, "", |out, &int| out.text(", ").number(int)).text(")")
            }
        }
    }

    /// The `...` that follows `count` parameters or arguments.
    #[doc(hidden)]
    pub fn ellipsis(&mut self, variadic: bool, count: usize) -> &mut Self {
        self.text_if(variadic && count > 0, ", ").text_if(variadic, "...")
    }

    pub fn address_space(&mut self, address_space: u32) -> &mut Self {
        self.text("addrspace(").number(address_space).text(")")
    }

    pub fn struct_body(&mut self, body: &StructBody) -> &mut Self {
        let padding = if body.fields.is_empty() { "" } else { " " };
        self.text_if(body.packed, "<").text("{").text(padding).join(body.fields.iter().copied(), ", ", Self::ty);
        self.text(padding).text("}").text_if(body.packed, ">")
    }
}
