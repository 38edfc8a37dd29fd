//! Type-based alias tags, in both of their formats.
//!
//! ```text
//! tag    !{base, access, offset, constant?}        !{base, access, offset, size, constant?}
//! type   !{"name", (field, offset)...}             !{parent, size, "name", (field, offset, size)...}
//! ```
//!
//! Alias analysis follows the path from the base type to the access type, and from there to the root, so both must end.

use rustc_hash::FxHashSet;

use super::Check;
use super::attachments::md_int;
use crate::{Context, Md};

const MALFORMED_TYPE: &str = "a TBAA type is malformed";

fn operands(ctx: &Context, node: Option<Md>) -> Option<Vec<Option<Md>>> {
    Some(ctx.md_tuple(node?)?.collect())
}

pub(super) fn check_tag(ctx: &Context, tag: Md) -> Check {
    let tag = operands(ctx, Some(tag)).unwrap_or_default();
    let [Some(base), Some(access), offset, rest @ ..] = &tag[..] else {
        return Err("a TBAA tag is a base type, an access type and an offset".into());
    };
    let access_type = operands(ctx, Some(*access)).ok_or(MALFORMED_TYPE)?;
    let is_sized = access_type.len() >= 3 && operands(ctx, access_type[0]).is_some();
    let numbers: Option<Vec<u128>> = rest.iter().map(|&operand| Some(md_int(ctx, operand)?.unsigned())).collect();
    let is_complete =
        matches!((is_sized, numbers.as_deref()), (false, Some([] | [0 | 1])) | (true, Some([_] | [_, 0 | 1])));
    ensure!(is_complete, "a TBAA tag ends with its size, if its types have sizes, and perhaps a flag");
    let type_of = |number: Option<Md>| Some(ctx.constant(ctx.md_const(number?)?).ty);
    let offset_type = type_of(*offset);
    let mut offset = md_int(ctx, *offset).ok_or("the offset of a TBAA tag is an integer")?.unsigned();

    let (mut current, mut seen, mut has_met_access) = (Some(*base), FxHashSet::default(), false);
    loop {
        ensure!(seen.insert(current), "a TBAA type contains itself");
        let node = operands(ctx, current).ok_or(MALFORMED_TYPE)?;
        if node.len() < 2 {
            ensure!(has_met_access, "the access type of a TBAA tag is not at its offset in the base type");
            return Ok(());
        }
        has_met_access |= current == Some(*access);
        ensure!(!has_met_access || offset == 0, "a TBAA tag has an offset into its access type");
        let is_named = is_sized || node[0].is_some_and(|name| ctx.md_string(name).is_some());
        let (fields, stride) = if is_sized { (node.get(3..).ok_or(MALFORMED_TYPE)?, 3) } else { (&node[1..], 2) };
        ensure!(is_named, "a TBAA type starts with its name");
        current = match fields {
            _ if is_sized && (has_met_access || fields.is_empty()) => node[0],
            [parent] if !is_sized => *parent,
            _ => {
                ensure!(
                    fields.len() % stride == 0 && (!has_met_access || fields.len() == stride),
                    "the access type of a TBAA tag is a scalar, and each field has an offset"
                );
                ensure!(
                    fields.chunks(stride).all(|field| type_of(field[1]) == offset_type),
                    "the offsets of a TBAA tag and of its types have one width"
                );
                let starts: Option<Vec<u128>> =
                    fields.chunks(stride).map(|field| Some(md_int(ctx, field[1])?.unsigned())).collect();
                let starts = starts
                    .filter(|starts| starts.is_sorted())
                    .ok_or("the offsets of a TBAA type's fields must rise")?;
                let field = starts
                    .partition_point(|&start| start <= offset)
                    .checked_sub(1)
                    .ok_or("a TBAA type has no field at this offset")?;
                offset -= starts[field];
                fields[field * stride]
            }
        };
    }
}
