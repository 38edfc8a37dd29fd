//! Scoped noalias: `!alias.scope` and `!noalias`.
//!
//! Two accesses are disjoint if, in some domain, one belongs to at least one scope and the other is `!noalias` with all
//! the scopes that the first has there. That holds within one instance of each scope: an
//! `llvm.experimental.noalias.scope.decl` in a loop starts a new one in every iteration.

use std::sync::{Arc, Mutex, PoisonError};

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
    ctx.md_operand(scope, 1)
}

/// A list with more scopes than this is sorted once for the whole module.
const MAX_SHORT_LIST: usize = 256;

/// The long lists, sorted.
#[derive(Default)]
pub(crate) struct LongScopeLists(Mutex<FxHashMap<Md, Arc<[Scope]>>>);

/// Scope lists sorted by domain, since inlining makes them long.
#[derive(Default)]
pub(crate) struct ScopeLists(FxHashMap<Md, Arc<[Scope]>>);

fn sorted(ctx: &Context, list: Md) -> Arc<[Scope]> {
    let mut scopes: SmallVec<[Scope; 16]> =
        members(ctx, list).filter_map(|scope| Some(Scope { domain: domain_of(ctx, scope)?, scope })).collect();
    scopes.sort_unstable();
    scopes.as_slice().into()
}

fn in_domain(scopes: &[Scope], domain: Md) -> &[Scope] {
    let rest = &scopes[scopes.partition_point(|it| it.domain < domain)..];
    &rest[..rest.partition_point(|it| it.domain == domain)]
}

impl ScopeLists {
    /// Whether an access in `scopes` is disjoint from one that is `noalias`, using only scopes that `holds` accepts.
    pub(crate) fn excludes(
        &mut self,
        ctx: &Context,
        long: &LongScopeLists,
        (scopes, noalias): (Md, Md),
        holds: impl Fn(Md) -> bool,
    ) -> bool {
        for list in [scopes, noalias] {
            self.0.entry(list).or_insert_with(|| {
                match ctx.md_tuple(list).is_some_and(|it| it.len() > MAX_SHORT_LIST) {
                    true => long
                        .0
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .entry(list)
                        .or_insert_with(|| sorted(ctx, list))
                        .clone(),
                    false => sorted(ctx, list),
                }
            });
        }
        let (own, excluded) = (&self.0[&scopes], &self.0[&noalias]);
        let is_excluded = |domain: &[Scope]| {
            !domain.is_empty() && domain.iter().all(|entry| excluded.binary_search(entry).is_ok() && holds(entry.scope))
        };
        let same_domain = |a: &Scope, b: &Scope| a.domain == b.domain;
        if own.len() <= excluded.len() {
            own.chunk_by(same_domain).any(is_excluded)
        } else {
            excluded.chunk_by(same_domain).any(|domain| is_excluded(in_domain(own, domain[0].domain)))
        }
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

/// Whether merging two lists is worth its cost, which is the product of their lengths.
fn are_short(ctx: &Context, a: Md, b: Md) -> Option<()> {
    (ctx.md_tuple(a)?.len() <= MAX_SHORT_LIST && ctx.md_tuple(b)?.len() <= MAX_SHORT_LIST).then_some(())
}

/// The `!noalias` of an access that stands for two.
pub(crate) fn intersect(ctx: &Context, a: Md, b: Md) -> Option<Md> {
    are_short(ctx, a, b)?;
    list_of(ctx, members(ctx, a).filter(|&scope| members(ctx, b).any(|other| other == scope)))
}

/// The `!alias.scope` of an access that stands for two: all their scopes, in the domains where both have one.
pub(crate) fn generalize_scopes(ctx: &Context, a: Md, b: Md) -> Option<Md> {
    are_short(ctx, a, b)?;
    let has_domain =
        |list: Md, scope: Md| members(ctx, list).any(|other| domain_of(ctx, other) == domain_of(ctx, scope));
    let only_in_b =
        members(ctx, b).filter(|&scope| has_domain(a, scope) && members(ctx, a).all(|other| other != scope));
    list_of(ctx, members(ctx, a).filter(|&scope| has_domain(b, scope)).chain(only_in_b))
}
