//! Two addresses with one base: can the difference of their offsets be small enough for them to overlap?

use cranelift_entity::packed_option::PackedOption;
use memopt_ir::facts::Interval;
use memopt_ir::{Block, IntPred};
use smallvec::SmallVec;

use super::Alias;
use crate::util::gcd;
use crate::{Address, Extension, Location, Size, Term, View};

/// An index, the block of its access, and its scale in the distance between two addresses.
type Scaled<'a> = (&'a Term, PackedOption<Block>, i128);

/// The answer for two accesses of which the second starts `distance` bytes after the first.
#[inline]
pub(super) fn compare_at_distance(first: Size, second: Size, distance: i64) -> Alias {
    let (earlier, later) = if distance >= 0 { (first, second) } else { (second, first) };
    match (earlier, later) {
        (Size::Exact(0), _) | (_, Size::Exact(0)) => Alias::No,
        _ if distance == 0 => Alias::Must,
        (_, Size::Anywhere) | (Size::Anywhere | Size::After, _) => Alias::May,
        (Size::Exact(bytes), _) if bytes <= distance.unsigned_abs() => Alias::No,
        (_, Size::Exact(_)) => Alias::Partial(distance),
        (_, Size::After) => Alias::May,
    }
}

impl Address {
    /// Whether `other` is the same address, and whatever this one is apart from, it is too. Only an access that runs
    /// promises that its indices do not wrap:
    ///
    /// ```llvm
    /// %exact = getelementptr inbounds [12 x i8], ptr %a, i64 %i   ; a multiple of 12 from %a, or poison
    /// %other = getelementptr [12 x i8], ptr %a, i64 %i            ; perhaps 4 bytes from %a
    /// ```
    #[inline]
    pub fn answers_for(&self, other: &Self) -> bool {
        self.key() == other.key() && (other.is_exact || !self.is_exact || self.constant_offset().is_some())
    }
}

impl View<'_> {
    /// Compares two locations with the same base, whose indices differ or may come from different iterations.
    pub(super) fn compare_offsets(&self, a: &Location, b: &Location) -> Alias {
        let is_stale = !a.is_current() || !b.is_current();
        let varies = |value| is_stale && self.may_vary(value);
        // Two instances of an allocation are different objects, so equal offsets are then the worst case.
        let has_two_bases = varies(a.address.base);
        if has_two_bases && !a.address.kind.is_identified() || a.size == Size::Anywhere || b.size == Size::Anywhere {
            return Alias::May;
        }

        let (ours, theirs) = (self.terms(a.address), self.terms(b.address));
        let same_in = |terms: &[Term], term: &Term| {
            let same = terms.iter().find(|other| (other.value, other.extension) == (term.value, term.extension));
            same.filter(|_| !varies(term.value)).map(|other| i128::from(other.scale))
        };
        let added =
            theirs.iter().map(|term| (term, b.block, i128::from(term.scale) - same_in(&ours, term).unwrap_or(0)));
        let subtracted = ours.iter().filter(|term| same_in(&theirs, term).is_none());
        let terms =
            added.chain(subtracted.map(|term| (term, a.block, -i128::from(term.scale)))).filter(|term| term.2 != 0);

        let constant = i128::from(b.address.offset) - i128::from(a.address.offset);
        if terms.clone().next().is_none() {
            let answer = compare_at_distance(a.size, b.size, a.address.wrap(constant as i64));
            return if has_two_bases && answer != Alias::No { Alias::May } else { answer };
        }

        let is_exact = a.address.is_exact && b.address.is_exact;
        let bytes = |size: Size| size.bytes().map(i128::from);
        if let (Some(first), Some(second)) = (bytes(a.size), bytes(b.size)) {
            // A sum that wraps keeps only the powers of two in its scales: modulo 2^64, three times an index can be 1.
            let stride = |scale: i128| {
                if is_exact { scale.abs() } else { 1 << scale.trailing_zeros().min(a.address.width.into()) }
            };
            let period = terms.clone().fold(0, |period, term| gcd(period, stride(term.2)));
            let phase = constant.rem_euclid(period);
            if phase >= first && period - phase >= second {
                return Alias::No;
            }
        }

        if !self.facts.options.uses_index_ranges {
            return Alias::May;
        }
        let ranges = self.ranges();
        let are_apart = |distance: Interval| {
            let can_wrap = !is_exact && !Interval::signed(a.address.width.into()).contains(distance);
            let is_after = bytes(a.size).is_some_and(|first| distance.low >= first);
            let is_before = bytes(b.size).is_some_and(|second| distance.high <= -second);
            !can_wrap && (is_after || is_before)
        };
        let (start, terms) = (Interval::single(constant), terms.collect::<SmallVec<[_; 4]>>());
        let distance = terms
            .iter()
            .fold(start, |sum, (term, block, scale)| sum.plus(term.range(&ranges, block.expand()).times(*scale)));
        let are_apart_by = |indices: Interval, scale| are_apart(start.plus(indices.times(scale)));
        let is_apart = are_apart(distance)
            || match terms[..] {
                [only] => self.holds_for_each_choice(only, are_apart_by),
                [first, second] if is_exact => {
                    [(first, second), (second, first)].into_iter().any(|(later, earlier)| {
                        !varies(earlier.0.value) && self.holds_by_order(later, earlier, are_apart_by)
                    })
                }
                _ => false,
            };
        if is_apart { Alias::No } else { Alias::May }
    }

    /// Whether an index is one of a few constants, and `test` holds for each with the index's scale.
    fn holds_for_each_choice(&self, (term, block, scale): Scaled, test: impl Fn(Interval, i128) -> bool) -> bool {
        let holds =
            |&it: &i64| (it >= 0 || term.extension == Extension::Signed) && test(Interval::single(it.into()), scale);
        self.ranges().choices(term.value, block.expand()).is_some_and(|choices| choices.iter().all(holds))
    }

    /// Whether two indices with opposite scales are known to differ, and `test` holds for each sign of their difference.
    fn holds_by_order(
        &self,
        (later, block, scale): Scaled,
        earlier: Scaled,
        test: impl Fn(Interval, i128) -> bool,
    ) -> bool {
        let (below, above) = (Interval { low: -1 << 64, high: -1 }, Interval { low: 1, high: 1 << 64 });
        let holds =
            |order| (order == IntPred::Sgt || test(below, scale)) && (order == IntPred::Slt || test(above, scale));
        scale == -earlier.2
            && [later, earlier.0].iter().all(|term| term.extension == Extension::Signed)
            && self.ranges().strict_order(later.value, earlier.0.value, block.expand()).is_some_and(holds)
    }
}
