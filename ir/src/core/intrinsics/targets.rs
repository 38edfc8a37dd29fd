//! The attributes of the targets' intrinsics, such as `llvm.x86.sse2.pause`.
//!
//! An intrinsic means what LLVM defines it to mean, so LLVM replaces the attributes of its declaration on reading, and
//! so do we. The facts are in `targets.txt`. It holds no signatures, so a declaration keeps its own attributes if those
//! of the table cannot apply to its type.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::attributes::parse_attrs;
use crate::{Attr, AttrKind, AttrList, AttrListData, AttrSet, Context, Type};

#[derive(Clone, Copy)]
struct Entry {
    /// The attributes of the function, of the result and of each parameter, separated by `|`.
    attrs: &'static str,
    is_overloaded: bool,
}

static TABLE: LazyLock<FxHashMap<&[u8], Entry>> = LazyLock::new(|| {
    let (mut table, mut attrs) = (FxHashMap::default(), "");
    for line in include_str!("targets.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[') {
            attrs = heading.trim_end_matches(']');
            continue;
        }
        for name in line.split_ascii_whitespace() {
            table.insert(name.trim_end_matches('*').as_bytes(), Entry { attrs, is_overloaded: name.ends_with('*') });
        }
    }
    table
});

/// The entry with the longest stem that `name` starts with.
fn find(name: &[u8]) -> Option<Entry> {
    let full = name.strip_prefix(b"llvm.")?;
    let mut stem = full;
    loop {
        if let Some(&entry) = TABLE.get(stem) {
            return (entry.is_overloaded || stem.len() == full.len()).then_some(entry);
        }
        stem = &stem[..memchr::memrchr(b'.', stem)?];
    }
}

/// The attributes of the target's intrinsic that is called `name` and declared with the function type `signature`.
pub(crate) fn target_attrs(ctx: &Context, name: &[u8], signature: Type) -> Option<AttrList> {
    if !super::is_target_specific(name) {
        return None;
    }
    let signature = ctx.function_type(signature)?;
    let mut slots = find(name)?.attrs.split('|').map(|text| parse_attrs(ctx, text.trim()));
    let function = slots.next()?;
    let result = fit(ctx, slots.next().unwrap_or_default(), signature.result)?;
    let params = slots.enumerate().map(|(position, set)| fit(ctx, set, *signature.params.get(position)?));
    let params = params.collect::<Option<_>>()?;
    Some(ctx.intern_attr_list(AttrListData { function, result, params }))
}

/// `set` as it applies to a value of type `ty`, if it can. The table states every range in 32 bits.
fn fit(ctx: &Context, set: AttrSet, ty: Type) -> Option<AttrSet> {
    let scalar = ctx.scalar_type(ty);
    let fitted = ctx.attrs(set).attrs().iter().map(|attr| match *attr {
        Attr::Range(low, high) => {
            ctx.int_bits(scalar)?;
            let resize = |bound| Some(ctx.uint(scalar, ctx.as_u64(bound)?.into()));
            Some(Attr::Range(resize(low)?, resize(high)?))
        }
        _ if matches!(attr.kind(), Some(AttrKind::ImmArg | AttrKind::NoUndef)) => {
            (ty != Type::VOID).then(|| attr.clone())
        }
        // All the others describe pointers.
        _ => ctx.is_pointer(scalar).then(|| attr.clone()),
    });
    Some(ctx.intern_attrs(fitted.collect::<Option<_>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_heading_of_the_table_parses() {
        let ctx = Context::new(crate::DataLayout::parse("").unwrap());
        let headings: rustc_hash::FxHashSet<&str> = TABLE.values().map(|entry| entry.attrs).collect();
        assert!(headings.len() > 100);
        for text in headings.iter().flat_map(|heading| heading.split('|')).map(str::trim) {
            assert_eq!(parse_attrs(&ctx, text) == AttrSet::EMPTY, text.is_empty(), "{text}");
        }
    }
}
