//! basic-aa: what the bases of two addresses say about whether they overlap.

use memopt_ir::{AttrKind, ModRef, Op, ValueKind};

use super::Alias;
use super::offsets::compare_at_distance;
use crate::{Address, BaseKind, Location, Size, View};

impl View<'_> {
    /// The answer, if comparing the bases and constant offsets gives it.
    #[inline]
    pub(super) fn compare_plainly(&self, a: &Location, b: &Location) -> Option<Alias> {
        let (first, second) = (&a.address, &b.address);
        if first.base == second.base {
            return Some(compare_at_distance(a.size, b.size, b.distance_from(a)?));
        }
        let (low, high) = if first.kind <= second.kind { (first, second) } else { (second, first) };
        let is_apart = match high.kind {
            _ if high.kind.is_identified() => true,
            BaseKind::Nowhere => self.points_nowhere(high) || low.kind.is_identified(),
            BaseKind::Incoming => low.kind.is_local(),
            BaseKind::Escaped if low.kind.is_local() => {
                let source = high.base.as_inst().expect("only an instruction gives an escaped pointer");
                self.exposure(low.base, source, true) == ModRef::NONE
            }
            _ => false,
        };
        (is_apart || self.points_nowhere(low)).then_some(Alias::No)
    }

    /// Code that turns integers into pointers by offsetting `null` exists, so only `null` itself is taken at its word.
    fn points_nowhere(&self, address: &Address) -> bool {
        address.kind == BaseKind::Nowhere && address.constant_offset() == Some(0)
    }

    /// The answer where [`View::compare_plainly`] has none.
    pub(super) fn compare_deeply(&self, a: &Location, b: &Location) -> Alias {
        let is_apart = if a.size == Size::Exact(0) || b.size == Size::Exact(0) {
            true
        } else if a.address.base == b.address.base {
            return self.compare_offsets(a, b);
        } else if self.is_too_small(&a.address, b) || self.is_too_small(&b.address, a) {
            true
        } else if a.address.kind == BaseKind::Merge {
            self.are_arms_apart(a, b) || self.are_origins_apart(a, b)
        } else {
            b.address.kind == BaseKind::Merge && self.are_origins_apart(b, a)
        };
        if is_apart { Alias::No } else { Alias::May }
    }

    /// Whether `access` cannot lie within the object at `address`, and so is in another.
    fn is_too_small(&self, address: &Address, access: &Location) -> bool {
        let Some(size) = access.size.bytes().filter(|_| !access.is_upper_bound) else { return false };
        // A load may be widened as far as the object's alignment.
        let padded = |bytes: u64| bytes.checked_next_multiple_of(self.effects().known_align(address.base).bytes());
        self.object_bytes(address).is_some_and(|bytes| bytes < size && padded(bytes).is_some_and(|bytes| bytes < size))
    }

    /// The size of the object that is the base of `address`, if it is identified and its size is constant.
    pub fn object_bytes(&self, address: &Address) -> Option<u64> {
        let (ctx, func) = (self.ctx, self.func);
        match (address.kind, address.base.kind()) {
            (BaseKind::Stack, ValueKind::Inst(alloca)) => func.alloca_bytes(ctx, alloca),
            (BaseKind::ExclusiveArgument, ValueKind::Arg(arg)) => {
                ctx.alloc_bytes(func.arg_attrs(ctx, arg).ty(AttrKind::ByVal)?)
            }
            (BaseKind::Global, _) => {
                let data = ctx.global(ctx.as_global(address.base)?);
                data.definitive_initializer().and_then(|_| ctx.alloc_bytes(data.value_type))
            }
            _ => None,
        }
    }

    /// Whether two selects on one condition, or two phis of one block, choose disjoint locations whichever way they go.
    fn are_arms_apart(&self, a: &Location, b: &Location) -> bool {
        /// Looking up each incoming value is linear in their number.
        const MAX_ARMS: usize = 8;
        let func = self.func;
        let (Some((first, op)), Some((second, other_op))) = (func.def(a.address.base), func.def(b.address.base)) else {
            return false;
        };
        if op != other_op || !a.is_current() || !b.is_current() || !func.is_live(first) || !func.is_live(second) {
            return false;
        }
        let are_apart = |ours, theirs| {
            let arm = |location: &Location, pointer| {
                let offset = location.address.constant_offset()?;
                Some(Location::new(self.address(pointer).plus(offset), location.size))
            };
            arm(a, ours).zip(arm(b, theirs)).is_some_and(|(a, b)| self.compare_plainly(&a, &b) == Some(Alias::No))
        };
        if op == Op::Select {
            let (ours, theirs) = (func.operands(first), func.operands(second));
            // Each use of `undef` may see another value.
            let is_same_choice = ours[0] == theirs[0] && !ours[0].is_const();
            return is_same_choice && are_apart(ours[1], theirs[1]) && are_apart(ours[2], theirs[2]);
        }
        func.block_of(first) == func.block_of(second)
            && func.incoming(first).len() <= MAX_ARMS
            && func
                .incoming(first)
                .filter(|&(_, from)| self.flow.cfg.is_reachable(from))
                .all(|(ours, from)| func.incoming_from(second, from).is_some_and(|theirs| are_apart(ours, theirs)))
    }
}
