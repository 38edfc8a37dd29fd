//! The bases that a phi or select of pointers can come from.

use memopt_ir::facts::Interval;
use memopt_ir::{Op, Value};
use smallvec::SmallVec;

use super::Alias;
use crate::{Address, BaseKind, Location, Size, Term, Terms, View};

/// A pointer with more bases than this, or behind more merges, may point anywhere.
const MAX_ORIGINS: usize = 6;
const MAX_MERGES: usize = 24;

/// Where a merged pointer may point.
#[derive(Clone, Default)]
pub(crate) struct Origins {
    /// Each with a constant offset. Empty if they are not known.
    addresses: SmallVec<[Address; 2]>,
    /// Whether the pointer may be further on than those offsets, or anywhere in those objects.
    drift: Option<Size>,
    /// Whether a merge on the way is in a cycle, so that a base may be an earlier iteration's.
    is_carried: bool,
}

impl Origins {
    fn drift(&mut self, is_forward: bool) {
        let stays_ahead = is_forward && self.drift != Some(Size::Anywhere);
        self.drift = Some(if stays_ahead { Size::After } else { Size::Anywhere });
    }
}

impl View<'_> {
    /// Whether `test` holds for every place that `merged`, whose base is a phi or select, may be.
    pub(crate) fn all_origins(&self, merged: &Location, test: impl Fn(&Location) -> bool) -> bool {
        let is_fresh =
            |origins: &Origins| origins.addresses.iter().all(|origin| self.func.resolve(origin.base) == origin.base);
        let cached =
            self.memory.alias.origins.borrow().get(&merged.address.base).filter(|origins| is_fresh(origins)).cloned();
        let mut origins = cached.unwrap_or_else(|| {
            let origins = self.find_origins(merged.address.base).unwrap_or_default();
            self.memory.alias.origins.borrow_mut().insert(merged.address.base, origins.clone());
            origins
        });
        let is_fixed = origins.drift.is_none() && !origins.addresses.is_empty();
        let merged = &is_fixed.then(|| self.span(merged)).flatten().unwrap_or(*merged);
        if merged.size == Size::Anywhere
            || merged.address.terms != Terms::NONE
            || origins.drift.is_some() && !merged.address.is_exact
        {
            origins.drift(false);
        }
        !origins.addresses.is_empty()
            && origins.addresses.iter().all(|origin| {
                let mut location =
                    Location::new(origin.plus(merged.address.offset), origins.drift.unwrap_or(merged.size));
                location.address.is_exact &= merged.address.is_exact;
                location.is_upper_bound = merged.is_upper_bound;
                location.has_stale_values = origins.is_carried || merged.has_stale_values;
                test(&location)
            })
    }

    /// The bytes at a constant offset among which `indexed` lies, if its indices have narrow bounds.
    fn span(&self, indexed: &Location) -> Option<Location> {
        const MAX_OFFSET: Interval = Interval { low: -1 << 14, high: 1 << 14 };
        let is_worth_asking = indexed.address.terms != Terms::NONE && self.facts.options.uses_index_ranges;
        let bytes = indexed.size.bytes().filter(|_| is_worth_asking)?;
        let add = |sum: Interval, term: &Term| {
            sum.plus(term.range(&self.ranges(), indexed.block.expand()).times(term.scale.into()))
        };
        let offsets = Some(self.terms(indexed.address).iter().fold(Interval::single(0), add))
            .filter(|&it| MAX_OFFSET.contains(it))?;
        let address = Address { terms: Terms::NONE, is_exact: false, ..indexed.address }.plus(offsets.low as i64);
        let size = Size::Exact(bytes + (offsets.high - offsets.low) as u64);
        Some(Location { address, size, is_upper_bound: true, ..*indexed })
    }

    pub(super) fn are_origins_apart(&self, merged: &Location, other: &Location) -> bool {
        self.all_origins(merged, |origin| {
            // An origin of `null` with an unknown offset is not `null` itself.
            let is_null = origin.address.kind == BaseKind::Nowhere && origin.size.bytes().is_none();
            let other_is_object = other.address.kind.is_identified();
            (!is_null || other_is_object)
                && self.compare_plainly(origin, other).unwrap_or_else(|| self.compare_deeply(origin, other))
                    == Alias::No
        })
    }

    fn find_origins(&self, merge: Value) -> Option<Origins> {
        let func = self.func;
        let mut origins = Origins::default();
        // Each merge with the offset that the pointer has from it, as first seen.
        let mut merges: SmallVec<[(Value, i64); 8]> = smallvec::smallvec![(merge, 0)];
        let (mut next, mut may_wrap) = (0, false);
        while let Some(&(merge, offset)) = merges.get(next) {
            next += 1;
            let (inst, op) = func.def(merge).filter(|&(inst, _)| func.is_live(inst))?;
            origins.is_carried |= op == Op::Phi && self.may_vary(merge);
            let arms: SmallVec<[Value; 8]> = match op {
                Op::Select => func.operands(inst)[1..].into(),
                _ if func.incoming(inst).len() > 16 * MAX_MERGES => return None,
                _ => func
                    .incoming(inst)
                    .filter(|&(_, from)| self.flow.cfg.is_reachable(from))
                    .map(|(arm, _)| arm)
                    .collect(),
            };
            for arm in arms {
                let step = self.address(arm);
                let address = Address { terms: Terms::NONE, ..step.plus(offset) };
                if step.terms != Terms::NONE {
                    origins.drift(false);
                }
                may_wrap |= address.kind == BaseKind::Merge && !address.is_exact;
                if address.kind != BaseKind::Merge {
                    if !origins.addresses.contains(&address) {
                        origins.addresses.push(address);
                    }
                } else if let Some(&(_, seen)) = merges.iter().find(|seen| seen.0 == address.base) {
                    if seen != address.offset {
                        origins.drift(address.offset > seen);
                    }
                } else {
                    merges.push((address.base, address.offset));
                }
                if origins.addresses.len() > MAX_ORIGINS || merges.len() > MAX_MERGES {
                    return None;
                }
            }
        }
        // Steps forward end up behind their start if any one of them, between any two merges, may wrap.
        if may_wrap && origins.drift.is_some() {
            origins.drift(false);
        }
        Some(origins)
    }
}
