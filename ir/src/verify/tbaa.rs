//! Type-based alias tags, in both of their formats.
//!
//! ```text
//! tag    !{base, access, offset, constant?}        !{base, access, offset, size, constant?}
//! type   !{"name", (field, offset)...}             !{parent, size, "name", (field, offset, size)...}
//! ```
//!
//! Alias analysis follows the path from the base type to the access type, and from there to the root, so both must end.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Check;
use super::attachments::md_int;
use crate::{Context, Md, Type};

const MALFORMED_TYPE: &str = "a TBAA type is malformed";
const MAX_REMEMBERED_STEPS: usize = 1 << 20;

/// How the types under one tag are written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Format {
    is_sized: bool,
    offset_type: Option<Type>,
}

/// A point on the path from a base type to the root.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    ty: Md,
    offset: u128,
    /// The access type, until the path has met it.
    sought: Option<Md>,
    format: Format,
}

/// What has been found valid, so that many tags on one deep or wide type do not each read all of it.
#[derive(Default)]
pub(super) struct Types {
    steps: FxHashSet<Step>,
    field_starts: FxHashMap<(Md, Format), Vec<u128>>,
}

fn type_of(ctx: &Context, number: Option<Md>) -> Option<Type> {
    Some(ctx.constant(ctx.md_const(number?)?).ty)
}

impl Types {
    pub(super) fn check_tag(&mut self, ctx: &Context, tag: Md) -> Check {
        let tag: Vec<Option<Md>> = ctx.md_tuple(tag).into_iter().flatten().collect();
        let &[Some(base), Some(access), offset, ref rest @ ..] = &tag[..] else {
            return Err("a TBAA tag is a base type, an access type and an offset".into());
        };
        let is_sized = ctx.md_tuple(access).ok_or(MALFORMED_TYPE)?.len() >= 3
            && ctx.md_operand(access, 0).is_some_and(|parent| ctx.md_tuple(parent).is_some());
        let numbers: Option<Vec<u128>> = rest.iter().map(|&operand| Some(md_int(ctx, operand)?.unsigned())).collect();
        let is_complete =
            matches!((is_sized, numbers.as_deref()), (false, Some([] | [0 | 1])) | (true, Some([_] | [_, 0 | 1])));
        ensure!(is_complete, "a TBAA tag ends with its size, if its types have sizes, and perhaps a flag");
        let format = Format { is_sized, offset_type: type_of(ctx, offset) };
        let offset = md_int(ctx, offset).ok_or("the offset of a TBAA tag is an integer")?.unsigned();

        let (mut next, mut path) =
            (Some(Step { ty: base, offset, sought: Some(access), format }), FxHashMap::default());
        while let Some(step) = next.filter(|step| !self.steps.contains(step)) {
            ensure!(path.insert(step.ty, step).is_none(), "a TBAA type contains itself");
            next = self.follow(ctx, step)?;
        }
        if self.steps.len() < MAX_REMEMBERED_STEPS {
            self.steps.extend(path.into_values());
        }
        Ok(())
    }

    /// The step after this one, or `None` at the root.
    fn follow(&mut self, ctx: &Context, Step { ty, offset, sought, format }: Step) -> Check<Option<Step>> {
        let (length, operand) =
            (ctx.md_tuple(ty).ok_or(MALFORMED_TYPE)?.len(), |position| ctx.md_operand(ty, position));
        if length < 2 {
            ensure!(sought.is_none(), "the access type of a TBAA tag is not at its offset in the base type");
            return Ok(None);
        }
        let sought = sought.filter(|&access| access != ty);
        ensure!(sought.is_some() || offset == 0, "a TBAA tag has an offset into its access type");
        let (first, stride) = if format.is_sized { (3, 3) } else { (1, 2) };
        let count = length.checked_sub(first).ok_or(MALFORMED_TYPE)?;
        let is_named = format.is_sized || operand(0).is_some_and(|name| ctx.md_string(name).is_some());
        ensure!(is_named, "a TBAA type starts with its name");
        let (position, start) = match count {
            _ if format.is_sized && (sought.is_none() || count == 0) => (0, 0),
            1 if !format.is_sized => (1, 0),
            _ => {
                ensure!(
                    count % stride == 0 && (sought.is_some() || count == stride),
                    "the access type of a TBAA tag is a scalar, and each field has an offset"
                );
                let starts = match self.field_starts.entry((ty, format)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        new.insert(read_starts(ctx, (first + 1..length).step_by(stride).map(operand), format)?)
                    }
                };
                let field = starts.partition_point(|&start| start <= offset).checked_sub(1);
                let field = field.ok_or("a TBAA type has no field at this offset")?;
                (first + field * stride, starts[field])
            }
        };
        Ok(Some(Step { ty: operand(position).ok_or(MALFORMED_TYPE)?, offset: offset - start, sought, format }))
    }
}

fn read_starts(ctx: &Context, starts: impl Iterator<Item = Option<Md>> + Clone, format: Format) -> Check<Vec<u128>> {
    ensure!(
        starts.clone().all(|start| type_of(ctx, start) == format.offset_type),
        "the offsets of a TBAA tag and of its types have one width"
    );
    let starts: Option<Vec<u128>> = starts.map(|start| Some(md_int(ctx, start)?.unsigned())).collect();
    Ok(starts.filter(|starts| starts.is_sorted()).ok_or("the offsets of a TBAA type's fields must rise")?)
}
