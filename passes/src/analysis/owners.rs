//! Which of a function's own slots and allocations a write or a `free` can reach.

use memopt_ir::{AllocaKind, Inst, Op, Value};
use memopt_memssa::{Effects, Site};
use smallvec::SmallVec;

/// Front ends compute an address in a few steps. A pointer with more objects than this is seldom private.
const MAX_STEPS: usize = 8;
const MAX_OBJECTS: usize = 8;

pub(crate) struct Owners<'a> {
    effects: Effects<'a>,
    /// Whether the points-to sets know every allocation of the function, and it has one. A pass may have copied one.
    are_sets_current: Option<bool>,
}

impl<'a> Owners<'a> {
    pub(crate) fn new(effects: Effects<'a>) -> Self {
        Self { effects, are_sets_current: None }
    }

    /// If `inst` does nothing but write or free one of some objects that this function makes, those. Otherwise none.
    pub(crate) fn changed_by(&mut self, inst: Inst) -> SmallVec<[Inst; 2]> {
        let Effects { ctx, func, .. } = self.effects;
        let pointer = match func.op(inst) {
            Op::Store(access) => access.is_simple().then(|| func.operand(inst, 1)),
            Op::Call(_) if func.is_lifetime_marker(ctx, inst) => Some(func.operand(inst, 1)),
            Op::Call(_) if let Some(transfer) = func.as_mem_intrinsic(ctx, inst) => {
                (!transfer.volatile).then_some(transfer.dest)
            }
            Op::Call(_) if !func.is_used(inst) && !self.effects.is_guaranteed_tail_call(inst) => {
                self.effects.freed_pointer(inst)
            }
            _ => None,
        };
        pointer.and_then(|pointer| self.objects_of(pointer)).unwrap_or_default()
    }

    fn is_own(&self, site: Inst) -> bool {
        let func = self.effects.func;
        func.is_live(site)
            && match func.op(site) {
                Op::Alloca { kind, .. } => kind == AllocaKind::Plain,
                Op::Call(_) => self.effects.allocation(site).is_some(),
                _ => false,
            }
    }

    fn objects_of(&mut self, pointer: Value) -> Option<SmallVec<[Inst; 2]>> {
        let Effects { ctx, func, facts } = self.effects;
        let step =
            |&it: &Value| matches!(func.def(it)?.1, Op::Gep(_)).then(|| func.operand(it.as_inst()?, 0).into())?;
        let base = std::iter::successors(Some(pointer), step).take(MAX_STEPS).last()?.as_inst()?;
        if self.is_own(base) {
            return Some(smallvec::smallvec![base]);
        }
        let sets = facts.points_to()?;
        let effects = self.effects;
        let are_current = *self.are_sets_current.get_or_insert_with(|| {
            let mut allocations = func
                .all_insts()
                .filter(|&inst| func.op(inst).call_sig().is_some() && effects.allocation(inst).is_some())
                .peekable();
            let is_known = |call: Inst| {
                let own = Site::Heap(func.global(), call.into());
                sets.sites(ctx, func.global(), call.into(), MAX_OBJECTS)
                    .is_some_and(|sites| sites.iter().any(|it| it.0 == own))
            };
            allocations.peek().is_some() && allocations.all(is_known)
        });
        let own = |&(site, _): &(Site, bool)| match site {
            Site::Heap(owner, value) if owner == func.global() => value.as_inst().filter(|&it| self.is_own(it)),
            _ => None,
        };
        are_current.then(|| sets.sites(ctx, func.global(), base.into(), MAX_OBJECTS))??.iter().map(own).collect()
    }
}
