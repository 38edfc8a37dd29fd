//! The alias chain. Each analysis is asked in turn, and the first that knows answers.

mod basic;
pub(crate) mod host;
mod mod_ref;
mod offsets;
mod origins;
pub(crate) mod scoped;
pub(crate) mod tbaa;

use std::cell::RefCell;

use memopt_ir::{Attachments, Md, MdKind, Value};
use rustc_hash::FxHashMap;

use self::origins::Origins;
use self::scoped::ScopeLists;
use crate::{AliasAnalysis, Location, View};

/// Whether two locations overlap.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Alias {
    /// They do not, or at least not where either is written.
    No,
    /// Nothing is known.
    May,
    /// They do, and the second starts this many bytes after the first.
    Partial(i64),
    /// They start at the same address.
    Must,
}

/// A question about the tags of two accesses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TagQuery {
    first: Attachments,
    second: Attachments,
    has_stale_scopes: bool,
}

#[derive(Default)]
pub(crate) struct AliasCaches {
    tags: RefCell<FxHashMap<TagQuery, bool>>,
    scope_lists: RefCell<ScopeLists>,
    origins: RefCell<FxHashMap<Value, Origins>>,
}

impl AliasCaches {
    pub(crate) fn forget_origins(&mut self) {
        self.origins.get_mut().clear();
    }
}

impl View<'_> {
    /// Whether two locations overlap, given that both accesses run.
    #[inline]
    pub fn alias(&self, a: &Location, b: &Location) -> Alias {
        // Tags can only say `No`, so the order of the chain matters only where basic-aa is certain of an overlap.
        let Some(place) = self.facts.options.alias_chain.iter().position(|&link| link == AliasAnalysis::Basic) else {
            self.count_hard_query();
            return if self.are_tags_disjoint(a, b) || self.are_sets_apart(a, b) { Alias::No } else { Alias::May };
        };
        match self.compare_plainly(a, b) {
            Some(Alias::No) => Alias::No,
            Some(_) if place > 0 && self.are_tags_disjoint(a, b) => Alias::No,
            Some(answer) => answer,
            None => {
                self.count_hard_query();
                if self.are_tags_disjoint(a, b) || self.are_sets_apart(a, b) {
                    Alias::No
                } else {
                    self.compare_deeply(a, b)
                }
            }
        }
    }

    /// Whether the bases or the tags of two loads or stores tell them apart, as they would for any other optimizer.
    #[doc(hidden)]
    pub fn are_plainly_apart(&self, first: memopt_ir::Inst, second: memopt_ir::Inst) -> bool {
        let locations = self.location(first).zip(self.location(second));
        locations
            .is_some_and(|(a, b)| self.compare_plainly(&a, &b) == Some(Alias::No) || self.are_tags_disjoint(&a, &b))
    }

    #[inline]
    fn are_sets_apart(&self, a: &Location, b: &Location) -> bool {
        a.address.base != b.address.base && self.facts.snapshots().any(|sets| sets.are_apart(self, a, b))
            || self.are_apart_for_host(a, b)
    }

    #[inline]
    fn count_hard_query(&self) {
        self.memory.hard_queries.set(self.effort().wrapping_add(1));
    }

    #[inline]
    fn are_tags_disjoint(&self, a: &Location, b: &Location) -> bool {
        self.do_tags_exclude(a.tags, b.tags, a.has_stale_scopes || b.has_stale_scopes)
    }

    #[inline]
    fn do_tags_exclude(&self, first: Attachments, second: Attachments, has_stale_scopes: bool) -> bool {
        if first == Attachments::EMPTY || second == Attachments::EMPTY || first == second {
            return false;
        }
        let query = TagQuery { first, second, has_stale_scopes };
        *self.memory.alias.tags.borrow_mut().entry(query).or_insert_with(|| self.compare_tags(query))
    }

    fn tag(&self, tags: Attachments, kind: MdKind) -> Option<Md> {
        self.ctx.attachments(tags).iter().find(|entry| entry.0 == kind).map(|entry| entry.1)
    }

    fn compare_tags(&self, TagQuery { first, second, has_stale_scopes }: TagQuery) -> bool {
        let excludes = |a, b| {
            let holds = |scope| !has_stale_scopes || !self.ssa().is_declared_in_cycle(scope);
            let lists = self.tag(a, MdKind::ALIAS_SCOPE).zip(self.tag(b, MdKind::NOALIAS));
            lists.is_some_and(|lists| {
                self.memory.alias.scope_lists.borrow_mut().excludes(
                    self.ctx,
                    &self.facts.long_scope_lists,
                    lists,
                    holds,
                )
            })
        };
        self.facts.options.alias_chain.iter().any(|link| match link {
            AliasAnalysis::Basic | AliasAnalysis::PointsTo(_) => false,
            AliasAnalysis::ScopedNoAlias => excludes(first, second) || excludes(second, first),
            AliasAnalysis::TypeBased => {
                let tags = self.tag(first, MdKind::TBAA).zip(self.tag(second, MdKind::TBAA));
                self.trusts_types() && tags.is_some_and(|(a, b)| self.facts.tag_pairs.are_disjoint(self.ctx, a, b))
            }
        })
    }

    /// The type sanitizer is there to catch the accesses that break their tags.
    fn trusts_types(&self) -> bool {
        self.facts.options.alias_chain.contains(&AliasAnalysis::TypeBased)
            && !self.func.attrs(self.ctx).has(memopt_ir::AttrKind::SanitizeType)
    }
}
