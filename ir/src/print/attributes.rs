//! Attributes and calling conventions.

use super::writer::{Cache, Writer};
use crate::print::keywords::{
    ALLOC_KINDS, CALLING_CONVENTIONS, CAPTURES, FLOAT_CLASSES, Keywords, MEMORY_KINDS, MOD_REFS, RISCV_VLS_CONVENTIONS,
    UWTABLE_SYNC,
};
use crate::{Attr, AttrKind, AttrSet, CaptureInfo, Captures, MemoryEffects, MemoryKind, ModRef, Symbol};

/// The keywords that cover a set of bits, each bit once.
fn covering<T: Copy>(keywords: &Keywords<T>, set: T, bits: impl Fn(T) -> u64) -> Vec<&'static str> {
    let mut left = bits(set);
    let mut take = |wanted: u64| {
        let has_all = left & wanted == wanted;
        left &= if has_all { !wanted } else { u64::MAX };
        has_all
    };
    keywords.0.iter().filter(|entry| take(bits(entry.0))).map(|entry| entry.1).collect()
}

impl Writer<'_> {
    /// The attributes of a parameter or a result, each after a space.
    #[inline]
    #[doc(hidden)]
    pub fn value_attrs(&mut self, set: AttrSet) -> &mut Self {
        if set == AttrSet::EMPTY {
            return self;
        }
        self.cached(Cache::Attrs, set, |out, set| {
            out.join(out.ctx.attrs(set).attrs(), "", |out, attr| out.text(" ").attr(attr))
        })
    }

    /// ` #N`, if the set is not empty.
    #[inline]
    #[doc(hidden)]
    pub fn attr_group_number(&mut self, set: AttrSet) -> &mut Self {
        if set == AttrSet::EMPTY {
            return self;
        }
        self.maybe(self.numbering.attr_groups.get_index_of(&set), |out, number| out.text(" #").number(number as u64))
    }

    /// `attributes #N = { ... }`
    pub fn attr_group(&mut self, set: AttrSet) -> &mut Self {
        self.text("attributes").attr_group_number(set).text(" = { ");
        self.join(self.ctx.attrs(set).attrs(), " ", |out, attr| match *attr {
            Attr::Int(kind @ (AttrKind::Alignment | AttrKind::StackAlignment), bytes) => {
                out.text(kind.keyword()).text("=").number(bytes)
            }
            _ => out.attr(attr),
        });
        self.text(" }\n")
    }

    pub fn attr(&mut self, attr: &Attr) -> &mut Self {
        self.text(attr.kind().map_or("", AttrKind::keyword));
        match *attr {
            Attr::Flag(_) => return self,
            Attr::String(key, Symbol::EMPTY) => return self.string(key),
            Attr::String(key, value) => return self.string(key).text("=").string(value),
            Attr::Int(AttrKind::Alignment, bytes) => return self.text(" ").number(bytes),
            Attr::Int(AttrKind::UWTable, kind) => return self.text_if(kind == UWTABLE_SYNC, "(sync)"),
            Attr::Int(AttrKind::VScaleRange, both) => self.text("(").number(both >> 32).text(",").number(both as u32),
            Attr::Int(AttrKind::NoFPClass, classes) => {
                self.text("(").join(covering(&FLOAT_CLASSES, classes, |bits| bits), " ", Self::text)
            }
            Attr::Int(_, value) => self.text("(").number(value),
            Attr::Type(_, ty) => self.text("(").ty(ty),
            Attr::AllocKind(kinds) => {
                self.text("(\"").join(covering(&ALLOC_KINDS, kinds, |kind| kind.0.into()), ",", Self::text).text("\"")
            }
            Attr::AllocSize(size, count) => {
                self.text("(").number(size).maybe(count, |out, count| out.text(",").number(count))
            }
            Attr::Captures(info) => self.text("(").capture_info(info),
            Attr::Memory(effects) => self.text("(").memory_effects(effects),
            Attr::Range(low, high) => {
                let ty = self.ctx.constant(low).ty;
                // Unlike a constant, a bound of type `i1` is a number.
                self.text("(").ty(ty).text(" ").join([low, high], ", ", |out, bound| match out.ctx.as_i64(bound) {
                    Some(value) => out.signed(value),
                    None => out.constant(bound),
                })
            }
            Attr::Initializes(ref ranges) => self
                .text("(")
                .join(ranges, ", ", |out, &(low, high)| out.text("(").signed(low).text(", ").signed(high).text(")")),
        };
        self.text(")")
    }

    fn capture_info(&mut self, CaptureInfo { by_return, otherwise }: CaptureInfo) -> &mut Self {
        let parts = |parts: Captures| match parts {
            Captures::NONE => "none".to_string(),
            _ => covering(&CAPTURES, parts, |part| part.0.into()).join(", "),
        };
        let general = (otherwise != Captures::NONE || otherwise == by_return).then(|| parts(otherwise));
        let returned = (otherwise != by_return).then(|| format!("ret: {}", parts(by_return)));
        self.join(general.iter().chain(&returned), ", ", |out, part| out.text(part))
    }

    /// The default access, unless that is `none` and says nothing, and then each kind of memory that differs.
    fn memory_effects(&mut self, effects: MemoryEffects) -> &mut Self {
        let default = effects.on(MemoryKind::Other);
        let shows_default = default != ModRef::NONE || effects == MemoryEffects::NONE;
        let exceptions = MEMORY_KINDS.0.iter().map(|&(kind, keyword)| (Some(keyword), effects.on(kind)));
        let parts =
            shows_default.then_some((None, default)).into_iter().chain(exceptions.filter(|part| part.1 != default));
        self.join(parts, ", ", |out, (kind, access)| {
            out.maybe(kind, |out, kind| out.text(kind).text(": ")).text(MOD_REFS.keyword(access))
        })
    }

    /// A calling convention after a space, unless it is C's.
    #[inline]
    pub fn calling_convention(&mut self, number: u32) -> &mut Self {
        if number == 0 {
            return self;
        }
        match CALLING_CONVENTIONS.find(number) {
            // LLVM prints a second space after these.
            Some(keyword) => self.text(" ").text(keyword).text_if(keyword.starts_with("avr_"), " "),
            None if RISCV_VLS_CONVENTIONS.contains(&number) => {
                self.text(" riscv_vls_cc(").number(32u32 << (number - RISCV_VLS_CONVENTIONS.start())).text(")")
            }
            None => self.text(" cc").number(number),
        }
    }
}
