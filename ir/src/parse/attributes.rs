//! Attributes and calling conventions.

use super::parser::Parser;
use crate::core::attributes::AttrPlace;
use crate::parse::lexer::{Result, fail};
use crate::print::keywords::{
    ALLOC_KINDS, CALLING_CONVENTIONS, CAPTURES, FLOAT_CLASSES, MEMORY_KINDS, MOD_REFS, RISCV_VLS_CONVENTIONS,
    UWTABLE_ASYNC, UWTABLE_SYNC,
};
use crate::{
    Align, AllocKind, Attr, AttrKind, AttrSet, CaptureInfo, Captures, MemoryEffects, MemoryKind, ModRef, Symbol,
};

/// What a function attribute from before `memory(...)` allows.
fn old_memory_attr(word: &[u8]) -> Option<MemoryEffects> {
    let arguments = MemoryEffects::only(MemoryKind::Argument, ModRef::BOTH);
    let inaccessible = MemoryEffects::only(MemoryKind::Inaccessible, ModRef::BOTH);
    Some(match word {
        b"readnone" => MemoryEffects::NONE,
        b"readonly" => MemoryEffects::READ,
        b"writeonly" => MemoryEffects::WRITE,
        b"argmemonly" => arguments,
        b"inaccessiblememonly" => inaccessible,
        b"inaccessiblemem_or_argmemonly" => arguments | inaccessible,
        _ => return None,
    })
}

impl Parser<'_> {
    /// The attributes of a parameter or a result, if there are any.
    #[inline]
    #[doc(hidden)]
    pub fn value_attrs(&mut self, place: AttrPlace) -> Result<AttrSet> {
        if !matches!(self.cur.peek(), b'a'..=b'z' | b'"') {
            return Ok(AttrSet::EMPTY);
        }
        let start = self.cur.position();
        self.attrs.clear();
        while let Some(attr) = self.attr(Some(place))? {
            self.attrs.push(attr);
        }
        Ok(self.finish_attrs(start))
    }

    /// The attributes of a function or a call, written out or as `#N`. `align` is among them, if it is there.
    #[inline]
    pub fn function_attrs(&mut self) -> Result<AttrSet> {
        let start = self.cur.position();
        let mut groups = smallvec::SmallVec::<[AttrSet; 2]>::new();
        let mut memory = MemoryEffects::ANY;
        self.attrs.clear();
        loop {
            match self.cur.peek() {
                b'#' if self.cur.peek_at(1).is_ascii_digit() => {
                    // As in LLVM, a group that is never defined is empty.
                    groups.extend(self.scope.attr_groups.get(&self.cur.sigil_number()?).copied());
                }
                b'a'..=b'z' | b'"' if let Some(effects) = self.cur.eat_word(old_memory_attr) => memory &= effects,
                b'a'..=b'z' | b'"' if let Some(attr) = self.attr(Some(AttrPlace::Function))? => self.attrs.push(attr),
                _ => break,
            }
        }
        self.attrs.extend((memory != MemoryEffects::ANY).then_some(Attr::Memory(memory)));
        if let ([group], []) = (&groups[..], &self.attrs[..]) {
            return Ok(*group);
        }
        self.attrs.extend(groups.iter().flat_map(|&group| self.ctx.attrs(group).attrs()).cloned());
        Ok(self.finish_attrs(start))
    }

    /// Interns the attributes collected from the text that began at `start`.
    #[inline]
    fn finish_attrs(&mut self, start: usize) -> AttrSet {
        if self.attrs.is_empty() {
            return AttrSet::EMPTY;
        }
        // `readonly` is spelled the same on a function and on a parameter, and means something else.
        if self.attrs.iter().any(|attr| matches!(attr, Attr::Memory(_))) {
            return self.ctx.intern_attrs(self.attrs.clone());
        }
        let text = self.cur.text_since(start);
        *self.caches.attr_sets.entry(text).or_insert_with(|| self.ctx.intern_attrs(self.attrs.clone()))
    }

    /// `attributes #N = { ... }`
    pub fn attr_group(&mut self) -> Result<(u32, AttrSet)> {
        self.cur.expect_keyword("attributes")?;
        if self.cur.peek() != b'#' {
            return self.cur.expected("an attribute group's number, such as '#0'");
        }
        let number = self.cur.sigil_number()?;
        self.cur.expect(b'=')?;
        self.cur.expect(b'{')?;
        let attrs = self.function_attrs()?;
        if self.cur.peek() != b'}' || attrs == AttrSet::EMPTY {
            return self.cur.expected("a function attribute");
        }
        self.cur.expect(b'}')?;
        Ok((number, attrs))
    }

    #[inline]
    fn attr(&mut self, place: Option<AttrPlace>) -> Result<Option<Attr>> {
        let start = self.cur.position();
        let attr = match self.cur.peek() {
            b'n' if self.cur.eat_keyword("noundef") => Attr::Flag(AttrKind::NoUndef),
            b'n' if self.cur.eat_keyword("nonnull") => Attr::Flag(AttrKind::NonNull),
            b'n' if self.cur.eat_keyword("nocapture") => Attr::Captures(CaptureInfo::NONE),
            b'a'..=b'z' if let Some(kind) = self.cur.eat_word(AttrKind::from_keyword) => self.attr_value(kind)?,
            b'"' => {
                let key = self.symbol()?;
                Attr::String(key, if self.cur.eat(b'=') { self.symbol()? } else { Symbol::EMPTY })
            }
            _ => return Ok(None),
        };
        if let (Some(kind), Some(place)) = (attr.kind(), place)
            && !kind.fits(place)
            && (kind, place) != (AttrKind::Alignment, AttrPlace::Function)
        {
            let place = ["functions", "results", "parameters"][place as usize];
            return fail(start, format!("the attribute '{}' does not apply to {place}", kind.keyword()));
        }
        Ok(Some(attr))
    }

    fn attr_value(&mut self, kind: AttrKind) -> Result<Attr> {
        use AttrKind::*;
        Ok(match kind {
            ByRef | ByVal | ElementType | InAlloca | Preallocated | StructRet => {
                // A type has no attributes in it, so the scratch list is safe.
                Attr::Type(kind, self.in_parens(Self::ty)?)
            }
            Alignment | StackAlignment if self.cur.peek() == b'(' => {
                Attr::Int(kind, self.in_parens(Self::align)?.bytes())
            }
            Alignment | StackAlignment => {
                self.cur.eat(b'=');
                Attr::Int(kind, self.align()?.bytes())
            }
            Dereferenceable | DereferenceableOrNull => Attr::Int(kind, self.in_parens(Self::positive)?),
            UWTable if self.cur.peek() != b'(' => Attr::Int(kind, UWTABLE_ASYNC),
            UWTable | VScaleRange | NoFPClass | AllocKind | AllocSize | Captures | Memory | Range | Initializes => {
                self.in_parens(|parser| parser.attr_arguments(kind))?
            }
            _ => Attr::Flag(kind),
        })
    }

    fn attr_arguments(&mut self, kind: AttrKind) -> Result<Attr> {
        let start = self.cur.position();
        Ok(match kind {
            AttrKind::UWTable if self.cur.eat_keyword("sync") => Attr::Int(kind, UWTABLE_SYNC),
            AttrKind::UWTable => self.cur.expect_keyword("async").map(|()| Attr::Int(kind, UWTABLE_ASYNC))?,
            AttrKind::VScaleRange => {
                let least = self.cur.u32()?;
                let most = if self.cur.eat(b',') { self.cur.u32()? } else { least };
                Attr::Int(kind, u64::from(least) << 32 | u64::from(most))
            }
            AttrKind::NoFPClass => {
                let mut classes = if self.cur.peek().is_ascii_digit() { self.cur.u64()? } else { 0 };
                while let Some(class) = self.cur.eat_word(|word| FLOAT_CLASSES.value(word)) {
                    classes |= class;
                }
                if !(1..=0x3ff).contains(&classes) {
                    return fail(start, "expected floating-point classes, such as 'nan inf'");
                }
                Attr::Int(kind, classes)
            }
            AttrKind::AllocKind => {
                let text = self.cur.string()?;
                let mut kinds = text.split(|&byte| byte == b',').map(|word| ALLOC_KINDS.value(word));
                match kinds.try_fold(AllocKind::NONE, |all, kind| Some(all | kind?)) {
                    Some(kinds) => Attr::AllocKind(kinds),
                    None => return fail(start, "unknown allocation kind"),
                }
            }
            AttrKind::AllocSize => {
                let size = self.cur.u32()?;
                let count = if self.cur.eat(b',') { Some(self.cur.u32()?) } else { None };
                if count == Some(size) {
                    return fail(start, "'allocsize' names the same parameter twice");
                }
                Attr::AllocSize(size, count)
            }
            AttrKind::Captures => Attr::Captures(self.capture_info()?),
            AttrKind::Memory => Attr::Memory(self.memory_effects()?),
            AttrKind::Range => self.range()?,
            _ => self.initializes()?,
        })
    }

    /// An alignment in bytes.
    #[inline]
    pub fn align(&mut self) -> Result<Align> {
        let start = self.cur.position();
        Align::from_bytes(self.cur.u64()?)
            .map_or_else(|| fail(start, "an alignment is a power of two, at most 2^32"), Ok)
    }

    fn positive(&mut self) -> Result<u64> {
        let start = self.cur.position();
        match self.cur.u64()? {
            0 => fail(start, "the number of bytes cannot be zero"),
            bytes => Ok(bytes),
        }
    }

    fn capture_info(&mut self) -> Result<CaptureInfo> {
        let (mut otherwise, mut by_return) = (Captures::NONE, None);
        loop {
            if by_return.is_none() && self.cur.eat_text("ret:") {
                by_return = Some(Captures::NONE);
            }
            if !self.cur.eat_keyword("none") {
                *by_return.as_mut().unwrap_or(&mut otherwise) |=
                    self.cur.expect_word("a part of a pointer, such as 'address'", |word| CAPTURES.value(word))?;
            }
            if !self.cur.eat(b',') {
                return Ok(CaptureInfo { by_return: by_return.unwrap_or(otherwise), otherwise });
            }
        }
    }

    fn memory_effects(&mut self) -> Result<MemoryEffects> {
        let (mut effects, mut is_first) = (MemoryEffects::NONE, true);
        loop {
            let start = self.cur.position();
            let kind = self.cur.eat_word(|word| MEMORY_KINDS.value(word));
            if kind.is_some() {
                self.cur.expect(b':')?;
            }
            let access = self.cur.expect_word("'none', 'read', 'write' or 'readwrite'", |word| MOD_REFS.value(word))?;
            effects = match kind {
                Some(kind) => {
                    is_first = false;
                    effects.without(MemoryEffects::only(kind, ModRef::BOTH)) | MemoryEffects::only(kind, access)
                }
                // Multiplying repeats the two bits for every kind of memory.
                None if is_first => MemoryEffects(MemoryEffects::READ.0 * u16::from(access.0)),
                None => return fail(start, "the default access comes first"),
            };
            if !self.cur.eat(b',') {
                return Ok(effects);
            }
        }
    }

    fn range(&mut self) -> Result<Attr> {
        let start = self.cur.position();
        let ty = self.ty()?;
        if self.ctx.int_bits(ty).is_none() {
            return fail(start, "a range has an integer type");
        }
        let low = self.number(ty)?;
        self.cur.expect(b',')?;
        let high = self.number(ty)?;
        if low == high && !self.ctx.is_zero(low) {
            return fail(start, "the bounds of a range are equal only in the empty range, (0, 0)");
        }
        Ok(Attr::Range(low, high))
    }

    fn initializes(&mut self) -> Result<Attr> {
        let mut ranges: Vec<(i64, i64)> = Vec::new();
        loop {
            let start = self.cur.position();
            let (low, high) = self.in_parens(Self::bounds)?;
            if low >= high || ranges.last().is_some_and(|previous| previous.1 >= low) {
                return fail(start, "the ranges of 'initializes' are not empty, are in order and do not touch");
            }
            ranges.push((low, high));
            if !self.cur.eat(b',') {
                return Ok(Attr::Initializes(ranges.into()));
            }
        }
    }

    /// `low, high`
    pub fn bounds(&mut self) -> Result<(i64, i64)> {
        let low = self.cur.i64()?;
        self.cur.expect(b',')?;
        Ok((low, self.cur.i64()?))
    }

    /// A calling convention, or else C's.
    #[inline]
    pub fn calling_convention(&mut self) -> Result<u32> {
        if self.cur.eat_keyword("fastcc") {
            return Ok(8);
        }
        // What usually comes here is a type or an attribute. The table is searched only if it cannot be one of those.
        let (word, start) = (self.cur.peek_word(), self.cur.position());
        if word.starts_with(b"cc") && word != b"ccc" {
            self.cur.advance(2);
            return match self.cur.u32()? {
                number @ ..1024 => Ok(number),
                _ => fail(start, "a calling convention's number is below 1024"),
            };
        }
        if !word.ends_with(b"cc") && !word.contains(&b'_') {
            return Ok(0);
        }
        if self.cur.eat_keyword("riscv_vls_cc") {
            let bits = if self.cur.peek() == b'(' { self.in_parens(|parser| parser.cur.u32())? } else { 128 };
            let mut conventions = RISCV_VLS_CONVENTIONS.enumerate();
            let found = conventions.find(|&(step, _)| 32 << step == bits);
            return found.map_or_else(|| fail(start, "unknown vector length"), |(_, number)| Ok(number));
        }
        Ok(self.cur.eat_word(|word| CALLING_CONVENTIONS.value(word)).unwrap_or(0))
    }
}
