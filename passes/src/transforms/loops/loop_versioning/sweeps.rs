//! The bytes that each access of a loop can touch, on the assumption that nothing else changes the fixed locations.
//!
//! A value is *steady* if it is invariant on that assumption. An address sweeps a range if it is a sum of steady values
//! and of counters. A counter is a phi, or a fixed location whose one store adds a constant, as in `out->size++`.

use std::cell::RefCell;
use std::ops::Range;

use memopt_ir::facts::split_step;
use memopt_ir::{Context, Flags, Function, Inst, Op, Type, Value, constant_gep_offset};
use memopt_memssa::{Extension, Term, View};
use smallvec::SmallVec;

use crate::analysis::counted_loop::SimpleLoop;

/// How many instructions deep a steady value is computed. A vector's size is a difference of two loads, shifted.
const MAX_DEPTH: u32 = 5;
/// The locations of one object are tested together if they lie within so many bytes.
const MAX_FIXED_BYTES: i64 = 256;
/// With at most 2^32 iterations, no range is then long enough to overflow.
const MAX_STRIDE: i64 = 1 << 20;

/// The accesses at constant offsets from one invariant pointer.
pub(super) struct Fixed {
    pub(super) accesses: SmallVec<[Inst; 4]>,
}

/// The accesses whose addresses differ only by a constant.
pub(super) struct Sweep {
    pub(super) base: Value,
    pub(super) terms: SmallVec<[Term; 2]>,
    /// What they touch in the first iteration, as offsets from the sum of the base and the terms.
    pub(super) bytes: Range<i64>,
    /// How far one iteration can move them down, and how far up.
    pub(super) strides: [i64; 2],
    pub(super) accesses: SmallVec<[Inst; 4]>,
}

pub(super) struct Sweeps<'a, 'b> {
    view: &'b View<'a>,
    it: &'b SimpleLoop,
    pub(super) fixed: Vec<Fixed>,
    /// The first ones are those of `fixed`, which stand still.
    pub(super) sweeps: Vec<Sweep>,
    /// The loads that may run before the loop, each with the store that changes its location, if one does.
    known: Vec<(Inst, Option<Inst>)>,
    /// The phis that carry a steady value round the loop, as load PRE leaves them, and that have been relied on.
    pub(super) carriers: RefCell<Vec<Inst>>,
}

/// `pointer` without the constant offsets that lead to it.
pub(super) fn base_of(ctx: &Context, func: &Function, pointer: Value) -> Value {
    let bases = std::iter::successors(Some(pointer), |&it| Some(constant_gep_offset(ctx, func, it)?.0));
    bases.take(MAX_DEPTH as usize).last().unwrap_or(pointer)
}

impl<'a, 'b> Sweeps<'a, 'b> {
    /// `is_certain` says whether an access runs in the first iteration.
    pub(super) fn new(
        view: &'b View<'a>,
        it: &'b SimpleLoop,
        accesses: &[Inst],
        is_certain: impl Fn(Inst) -> bool,
    ) -> Self {
        let (ctx, func) = (view.ctx, view.func);
        let mut found =
            Self { view, it, fixed: Vec::new(), sweeps: Vec::new(), known: Vec::new(), carriers: RefCell::default() };
        let pointer_of = |access: Inst| *func.operands(access).last().expect("an access has a pointer");
        for &access in accesses {
            let base = base_of(ctx, func, pointer_of(access));
            let Some(sweep) = it.is_invariant(func, base).then(|| found.describe(access, |_, _| None)).flatten() else {
                continue;
            };
            let is_near = |other: &Sweep| {
                (other.base, &other.terms) == (sweep.base, &sweep.terms)
                    && other.bytes.end.max(sweep.bytes.end) - other.bytes.start.min(sweep.bytes.start)
                        <= MAX_FIXED_BYTES
            };
            match found.sweeps.iter().position(is_near) {
                Some(place) => {
                    found.sweeps[place].absorb(sweep);
                    found.fixed[place].accesses.push(access);
                }
                None => {
                    found.fixed.push(Fixed { accesses: sweep.accesses.clone() });
                    found.sweeps.push(sweep);
                }
            }
        }
        for fixed in &found.fixed {
            for load in fixed.accesses.iter().filter_map(|&access| func.as_load(access)) {
                let own = view.location(load.inst).expect("a load has a location").without_promises();
                let touches = |&&other: &&Inst| func.as_store(other).is_some() && view.mod_ref(other, &own).may_write();
                let size = own.size.bytes().unwrap_or(u64::MAX);
                let is_safe =
                    is_certain(load.inst) || view.effects().is_readable(load.pointer, size, load.access.align);
                match fixed.accesses.iter().filter(touches).collect::<SmallVec<[_; 2]>>()[..] {
                    [] if is_safe => found.known.push((load.inst, None)),
                    [&store] if is_safe => found.known.push((load.inst, Some(store))),
                    _ => {}
                }
            }
        }
        found
    }

    /// The place among the sweeps of the one that `access` belongs to, if its address sweeps a range.
    pub(super) fn sweep_of(&mut self, access: Inst) -> Option<usize> {
        if let Some(place) = self.sweeps.iter().position(|sweep| sweep.accesses.contains(&access)) {
            return Some(place);
        }
        let sweep = self.describe(access, |value, extension| self.step_of(value, extension))?;
        let is_parallel = |other: &Sweep| (other.base, &other.terms) == (sweep.base, &sweep.terms);
        match self.sweeps.iter().skip(self.fixed.len()).position(is_parallel) {
            Some(place) => self.sweeps[self.fixed.len() + place].absorb(sweep),
            None => self.sweeps.push(sweep),
        }
        self.sweep_of(access)
    }

    /// `step_of` gives what one iteration may add to a term that is not invariant. Steps in opposite directions do not
    /// cancel, since a counter in memory can lag behind another counter or run one step ahead of it.
    fn describe(&self, access: Inst, step_of: impl Fn(Value, Extension) -> Option<i64>) -> Option<Sweep> {
        let (view, location) = (self.view, self.view.location(access)?);
        let (address, mut strides) = (location.address, [0i64; 2]);
        let terms: SmallVec<[Term; 2]> = view.terms(address).iter().copied().collect();
        let parts = terms.iter().map(|term| (term.value, term.extension, term.scale));
        for (value, extension, scale) in parts.chain([(address.base, Extension::Signed, 1)]) {
            let step = if self.it.is_invariant(view.func, value) { 0 } else { step_of(value, extension)? };
            let stride = step.saturating_mul(scale);
            strides = [strides[0].saturating_add(stride.min(0)), strides[1].saturating_add(stride.max(0))];
        }
        let is_tame = |number: &i64| (-MAX_STRIDE..=MAX_STRIDE).contains(number);
        let size = i64::try_from(location.size.bytes()?).ok().filter(is_tame)?;
        let is_word = view.func.type_of(view.ctx, address.base) == Type::PTR
            && view.func.type_of(view.ctx, *view.func.operands(access).last()?) == Type::PTR
            && view.ctx.data_layout().pointer_bits(0) == 64
            && view.ctx.index_bits(Type::PTR) == 64
            && !view.ctx.data_layout().is_non_integral(0);
        (is_word && strides.iter().all(is_tame) && is_tame(&address.offset)).then(|| Sweep {
            base: address.base,
            terms,
            bytes: address.offset..address.offset + size,
            strides,
            accesses: smallvec::smallvec![access],
        })
    }

    fn step_of(&self, value: Value, extension: Extension) -> Option<i64> {
        let (ctx, func) = (self.view.ctx, self.view.func);
        if self.is_steady(value) {
            return Some(0);
        }
        let inst = value.as_inst()?;
        let (next, step) = match self.it.counter(ctx, func, inst) {
            Some(counter) => (counter.next, counter.step),
            None => {
                let store = func.as_store(self.known.iter().find(|known| known.0 == inst)?.1?)?;
                let (old, step) = split_step(ctx, func, store.value)?;
                let place_of = |load: Value| Some(self.view.address(func.as_load(load.as_inst()?)?.pointer).key());
                let is_in_place =
                    [value, old].iter().all(|&load| place_of(load) == Some(self.view.address(store.pointer).key()))
                        && func.type_of(ctx, old) == func.inst_type(inst)
                        && !self.it.is_invariant(func, old);
                (store.value.as_inst().filter(|_| is_in_place)?, step)
            }
        };
        // A narrow counter that wraps would take its address back.
        let never_wraps = match extension {
            _ if ctx.int_bits(func.inst_type(inst)).is_none_or(|bits| bits == 64) => true,
            Extension::Signed => func.flags(next).contains(Flags::NSW),
            _ => func.flags(next).contains(Flags::NUW) && step > 0,
        };
        never_wraps.then_some(step)
    }

    pub(super) fn is_steady(&self, value: Value) -> bool {
        self.is_steady_within(value, MAX_DEPTH)
    }

    fn is_steady_within(&self, value: Value, depth: u32) -> bool {
        let func = self.view.func;
        let Some(inst) = value.as_inst().filter(|_| !self.it.is_invariant(func, value)) else { return true };
        if matches!(func.op(inst), Op::Phi) && func.block_of(inst) == self.it.header {
            let is_loaded = |later: Value| later.as_inst().is_some_and(|load| self.known.contains(&(load, None)));
            let ty = func.inst_type(inst);
            let is_carrier = func.incoming_from(inst, self.it.latch).is_some_and(is_loaded)
                && (ty == Type::PTR || self.view.ctx.int_bits(ty).is_some());
            let mut carriers = self.carriers.borrow_mut();
            if is_carrier && !carriers.contains(&inst) {
                carriers.push(inst);
            }
            return is_carrier;
        }
        // Each run of a `freeze` may choose anew.
        let is_computed = || {
            func.op(inst).is_arithmetic()
                && func.op(inst) != Op::Freeze
                && self.view.effects().is_speculatable(inst)
                && func.operands(inst).iter().all(|&operand| self.is_steady_within(operand, depth - 1))
        };
        self.known.contains(&(inst, None)) || depth > 0 && is_computed()
    }
}

impl Sweep {
    fn absorb(&mut self, other: Self) {
        self.bytes = self.bytes.start.min(other.bytes.start)..self.bytes.end.max(other.bytes.end);
        self.accesses.extend(other.accesses);
    }
}
