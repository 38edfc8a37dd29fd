//! Scoped noalias: `!alias.scope` and `!noalias`.
//!
//! Two accesses are disjoint if, in some domain, one belongs to at least one scope and the other is `!noalias` with all
//! the scopes that the first has there. That holds within one instance of each scope: an
//! `llvm.experimental.noalias.scope.decl` in a loop starts a new one in every iteration.

use memopt_ir::{Context, Md};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A scope and its domain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Scope {
    domain: Md,
    scope: Md,
}

fn members(ctx: &Context, list: Md) -> impl Iterator<Item = Md> + Clone {
    ctx.md_tuple(list).into_iter().flatten().flatten()
}

fn domain_of(ctx: &Context, scope: Md) -> Option<Md> {
    ctx.md_tuple(scope)?.nth(1)?
}

/// Scope lists sorted by domain, since inlining makes them long.
#[derive(Default)]
pub(crate) struct ScopeLists {
    places: FxHashMap<Md, (u32, u32)>,
    scopes: Vec<Scope>,
}

impl ScopeLists {
    fn place(&mut self, ctx: &Context, list: Md) -> std::ops::Range<usize> {
        let (start, end) = *self.places.entry(list).or_insert_with(|| {
            let start = self.scopes.len();
            self.scopes
                .extend(members(ctx, list).filter_map(|scope| Some(Scope { domain: domain_of(ctx, scope)?, scope })));
            self.scopes[start..].sort_unstable();
            (start as u32, self.scopes.len() as u32)
        });
        start as usize..end as usize
    }

    /// Whether an access in `scopes` is disjoint from one that is `noalias`, using only scopes that `holds` accepts.
    pub(crate) fn excludes(&mut self, ctx: &Context, scopes: Md, noalias: Md, holds: impl Fn(Md) -> bool) -> bool {
        let (scopes, noalias) = (self.place(ctx, scopes), self.place(ctx, noalias));
        let excluded = &self.scopes[noalias];
        let mut domains = self.scopes[scopes].chunk_by(|a, b| a.domain == b.domain);
        domains.any(|domain| domain.iter().all(|entry| excluded.binary_search(entry).is_ok() && holds(entry.scope)))
    }
}

/// The scopes that a declaration with this list starts.
pub(crate) fn declared_scopes(ctx: &Context, list: Md) -> impl Iterator<Item = Md> {
    members(ctx, list)
}

fn list_of(ctx: &Context, scopes: impl Iterator<Item = Md>) -> Option<Md> {
    let scopes: SmallVec<[Option<Md>; 8]> = scopes.map(Some).collect();
    (!scopes.is_empty()).then(|| ctx.intern_md_tuple(&scopes))
}

/// The `!noalias` of an access that stands for two.
pub(crate) fn intersect(ctx: &Context, a: Md, b: Md) -> Option<Md> {
    list_of(ctx, members(ctx, a).filter(|&scope| members(ctx, b).any(|other| other == scope)))
}

/// The `!alias.scope` of an access that stands for two: all their scopes, in the domains where both have one.
pub(crate) fn generalize_scopes(ctx: &Context, a: Md, b: Md) -> Option<Md> {
    let has_domain =
        |list: Md, scope: Md| members(ctx, list).any(|other| domain_of(ctx, other) == domain_of(ctx, scope));
    let only_in_b =
        members(ctx, b).filter(|&scope| has_domain(a, scope) && members(ctx, a).all(|other| other != scope));
    list_of(ctx, members(ctx, a).filter(|&scope| has_domain(b, scope)).chain(only_in_b))
}
