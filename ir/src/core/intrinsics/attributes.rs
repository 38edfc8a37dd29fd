//! Reads the attributes in the tables of intrinsics. They use a small part of the text format.

use crate::{Attr, AttrKind, AttrSet, CaptureInfo, Context, MemoryEffects, MemoryKind, ModRef, Type};

/// The attributes that `text`, which is part of a table, spells.
pub(super) fn parse_attrs(ctx: &Context, text: &str) -> AttrSet {
    let mut words = text.split([' ', '(', ',', ':']).filter(|word| !word.is_empty());
    let mut attrs = Vec::new();
    while let Some(keyword) = words.next() {
        let mut next = || words.next().expect("the attribute has its arguments");
        let number = |word: &str| word.trim_end_matches(')').parse::<i128>().expect("it is a number");
        attrs.push(match AttrKind::from_keyword(keyword.as_bytes()).expect("the table names known attributes") {
            AttrKind::Alignment => Attr::Int(AttrKind::Alignment, number(next()) as u64),
            AttrKind::Captures => {
                assert_eq!(next(), "none)", "the tables use no other form");
                Attr::Captures(CaptureInfo::NONE)
            }
            AttrKind::Range => {
                assert_eq!(next(), "i32", "the tables use no other width");
                Attr::Range(ctx.int(Type::I32, number(next())), ctx.int(Type::I32, number(next())))
            }
            AttrKind::Memory => Attr::Memory(memory_effects(next)),
            kind => Attr::Flag(kind),
        });
    }
    ctx.intern_attrs(attrs)
}

fn memory_effects<'a>(mut next: impl FnMut() -> &'a str) -> MemoryEffects {
    let (mut effects, mut kind) = (MemoryEffects::NONE, None);
    loop {
        let word = next();
        match (word.trim_end_matches(')'), kind) {
            ("argmem", _) => kind = Some(MemoryKind::Argument),
            ("inaccessiblemem", _) => kind = Some(MemoryKind::Inaccessible),
            ("none", None) => {}
            ("read", None) => effects = MemoryEffects::READ,
            ("write", None) => effects = MemoryEffects::WRITE,
            ("read", Some(kind)) => effects = effects.with(kind, ModRef::REF),
            ("write", Some(kind)) => effects = effects.with(kind, ModRef::MOD),
            ("readwrite", Some(kind)) => effects = effects.with(kind, ModRef::BOTH),
            _ => unreachable!("the tables use no other form"),
        }
        if word.ends_with(')') {
            return effects;
        }
    }
}
