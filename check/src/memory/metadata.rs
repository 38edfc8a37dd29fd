//! What the metadata of an access promises about other accesses: alias scopes, `!tbaa` and `!invariant.load`.

use std::ops::Range;

use memopt_ir::{Attachments, Context, Md, MdKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Memory, ObjectId, Request, Strictness};
use crate::values::{Result, undefined};

const WORD_BYTES: u64 = 8;

/// An earlier access that had such metadata.
struct Entry {
    range: Range<u64>,
    tags: Attachments,
    is_write: bool,
    /// The activation whose instruction it was, and when it last ran.
    serial: u32,
    time: u64,
}

#[derive(Default)]
pub(super) struct History {
    by_word: FxHashMap<u64, SmallVec<[Entry; 2]>>,
    /// When each activation last declared each scope.
    declared: FxHashMap<(u32, Md), u64>,
    invariant: Vec<Range<u64>>,
    time: u64,
    /// The activation whose instruction is running.
    pub(super) serial: u32,
}

fn words(range: &Range<u64>) -> Range<u64> {
    range.start / WORD_BYTES..range.end.div_ceil(WORD_BYTES)
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

fn find(ctx: &Context, tags: Attachments, kind: MdKind) -> Option<Md> {
    ctx.attachments(tags).iter().find(|entry| entry.0 == kind).map(|entry| entry.1)
}

fn operand(ctx: &Context, node: Md, position: usize) -> Option<Md> {
    ctx.md_tuple(node)?.nth(position)?
}

fn integer(ctx: &Context, node: Md, position: usize) -> Option<u64> {
    ctx.as_u64(ctx.md_const(operand(ctx, node, position)?)?)
}

impl History {
    pub(super) fn has_invariants(&self) -> bool {
        !self.invariant.is_empty()
    }

    pub(super) fn forget(&mut self, range: Range<u64>) {
        if !self.by_word.is_empty() {
            for word in words(&range) {
                self.by_word.entry(word).and_modify(|entries| entries.retain(|entry| !overlap(&entry.range, &range)));
            }
        }
        self.invariant.retain(|invariant| !overlap(invariant, &range));
    }

    /// Whether, in some domain, all the scopes of one access are in the other's `!noalias`, and are still the instances
    /// that they were for `earlier`.
    fn do_scopes_exclude(&self, ctx: &Context, earlier: &Entry, inside: Attachments, outside: Attachments) -> bool {
        let (Some(scopes), Some(excluded)) =
            (find(ctx, inside, MdKind::ALIAS_SCOPE), find(ctx, outside, MdKind::NOALIAS))
        else {
            return false;
        };
        let list = |node| ctx.md_tuple(node).into_iter().flatten().flatten();
        let is_excluded = |scope: Md| {
            list(excluded).any(|other| other == scope)
                && self.declared.get(&(self.serial, scope)).is_none_or(|&time| time < earlier.time)
        };
        let domain = |scope| operand(ctx, scope, 1);
        list(scopes).any(|first| list(scopes).filter(|&scope| domain(scope) == domain(first)).all(is_excluded))
    }
}

/// The types and offsets on the way from a tag's base type down to the root, through the field at its offset.
fn access_path(ctx: &Context, tag: Md) -> Option<Vec<(Md, u64)>> {
    let (mut ty, mut offset) = (operand(ctx, tag, 0)?, integer(ctx, tag, 2)?);
    let mut path = Vec::new();
    while path.len() < 256 {
        // The newer format starts a type with its parent, and not with its name.
        operand(ctx, ty, 0).map_or(Some(&[][..]), |name| ctx.md_string(name))?;
        path.push((ty, offset));
        let fields = (1..ctx.md_tuple(ty)?.len()).step_by(2).map(|at| (at, integer(ctx, ty, at + 1).unwrap_or(0)));
        let Some((at, start)) = fields.filter(|&(_, start)| start <= offset).last() else { return Some(path) };
        (ty, offset) = (operand(ctx, ty, at)?, offset - start);
    }
    None
}

/// Whether two `!tbaa` tags say that their accesses do not overlap. `None` if one cannot be read.
fn do_types_exclude(ctx: &Context, a: Md, b: Md) -> Option<bool> {
    let (ours, theirs) = (access_path(ctx, a)?, access_path(ctx, b)?);
    // One access may lie within the other's base type, at the same place, or that type is accessed whole.
    let within = |path: &[(Md, u64)], tag: Md, other: &[(Md, u64)]| {
        let is_whole = operand(ctx, tag, 0) == operand(ctx, tag, 1);
        path.iter().find(|step| step.0 == other[0].0).map(|step| step.1 == other[0].1 || is_whole)
    };
    let may_overlap = within(&ours, b, &theirs).or_else(|| within(&theirs, a, &ours));
    Some(ours.last()?.0 == theirs.last()?.0 && may_overlap != Some(true))
}

impl Memory {
    /// Says which activation the next accesses are instructions of.
    #[inline]
    pub fn run_as(&mut self, serial: u32) {
        self.history.serial = serial;
    }

    pub fn declare_scopes(&mut self, ctx: &Context, list: Md) {
        let history = &mut self.history;
        history.time += 1;
        // Optimizers take an access that comes before a scope's first declaration to be in its first instance.
        let first = if self.strictness == Strictness::Possible { 0 } else { history.time };
        for scope in ctx.md_tuple(list).into_iter().flatten().flatten() {
            history.declared.entry((history.serial, scope)).and_modify(|time| *time = history.time).or_insert(first);
        }
    }

    pub fn start_invariant(&mut self, range: Range<u64>) {
        if !self.history.invariant.contains(&range) {
            self.history.invariant.push(range);
        }
    }

    pub fn end_invariant(&mut self, range: Range<u64>) {
        self.history.invariant.retain(|invariant| !overlap(invariant, &range));
    }

    pub(super) fn check_metadata(
        &mut self,
        ctx: &Context,
        id: ObjectId,
        range: &Range<u64>,
        request: Request,
    ) -> Result<()> {
        let Request { tags, is_write, .. } = request;
        if is_write && self.history.invariant.iter().any(|invariant| overlap(invariant, range)) {
            return undefined("write to memory that has been promised to be invariant");
        }
        let ty = find(ctx, tags, MdKind::TBAA).filter(|_| self.strictness > Strictness::Program);
        let is_invariant =
            find(ctx, tags, MdKind::INVARIANT_LOAD).is_some() || ty.is_some_and(|tag| integer(ctx, tag, 3) == Some(1));
        if is_invariant && !self.objects[id].is_constant {
            let is_written = is_write || range.clone().any(|address| self.objects[id].byte(address).epoch != 0);
            if is_written && self.strictness > Strictness::Program {
                return undefined("an invariant load reads memory that has been written");
            }
            self.start_invariant(range.clone());
        }
        if ty.is_none() && find(ctx, tags, MdKind::ALIAS_SCOPE).is_none() && find(ctx, tags, MdKind::NOALIAS).is_none()
        {
            return Ok(());
        }

        let history = &mut self.history;
        for earlier in words(range).filter_map(|word| history.by_word.get(&word)).flatten() {
            if !overlap(&earlier.range, range) || !(is_write || earlier.is_write) {
                continue;
            }
            if earlier.serial == history.serial
                && (history.do_scopes_exclude(ctx, earlier, earlier.tags, tags)
                    || history.do_scopes_exclude(ctx, earlier, tags, earlier.tags))
            {
                return undefined("two accesses overlap although their alias scopes say that they do not");
            }
            let is_possible = self.strictness == Strictness::Possible;
            let types =
                ty.zip(find(ctx, earlier.tags, MdKind::TBAA)).filter(|(a, b)| a != b && (is_possible || !is_write));
            if types.is_some_and(|(a, b)| do_types_exclude(ctx, a, b).unwrap_or(is_possible)) {
                return undefined("two accesses overlap although their `!tbaa` tags say that they do not");
            }
        }
        history.time += 1;
        for word in words(range) {
            let entries = history.by_word.entry(word).or_default();
            entries.retain(|old| !(old.range == *range && old.tags == tags && old.is_write == is_write));
            entries.push(Entry { range: range.clone(), tags, is_write, serial: history.serial, time: history.time });
        }
        Ok(())
    }
}
