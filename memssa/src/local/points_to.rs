//! What the alias chain, mod/ref and escape analysis ask of the points-to sets.

use cranelift_entity::EntityRef;
use memopt_ir::{Call, Global, Inst, ModRef, Value};
use rustc_hash::FxHashSet;

use crate::points_to::constraints::{Node, Object, Objects, fixed_part};
use crate::points_to::footprints::{entered, reach};
use crate::points_to::solution::SetData;
use crate::points_to::{PointsTo, Shape, Site};
use crate::{Address, BaseKind, EscapeLevel, Location, View};

/// Comparing fields is quadratic in the sizes of the sets, and each possible callee costs a lookup.
const MAX_TARGETS: usize = 8;
/// A query that would have to look at more objects than this assumes the worst, so that many of them stay linear.
const MAX_OBJECTS: usize = 256;

/// One thing that a pointer may point to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pointee {
    /// The object.
    pub site: Site,
    /// The offset in it, in bytes, if that is known.
    pub offset: Option<i64>,
    /// Whether code outside the module can reach the object.
    pub has_escaped: bool,
}

/// The objects that the callers of a function reach through its parameters and its result, and not through a global.
/// `None` stands for all.
pub(crate) struct KnownToCallers(Option<FxHashSet<Object>>);

impl PointsTo {
    #[inline]
    fn node(&self, view: &View, base: Value) -> Option<Node> {
        let body = &self.bodies[view.func.global()];
        if base.is_const() {
            return Some(self.globals[view.ctx.as_global(base)?]?.1);
        }
        let node = body.node(base)?;
        let is_stale = self.narrowed_by_order.contains(node.index()) && body.has_moved(view.func, base);
        (!is_stale).then_some(node)
    }

    /// The set of the base of `address`, if it can be relied on.
    #[inline]
    fn set(&self, view: &View, address: &Address) -> Option<&SetData> {
        self.set_or_empty(view, address).filter(|set| !set.targets.is_empty())
    }

    #[inline]
    fn set_or_empty(&self, view: &View, address: &Address) -> Option<&SetData> {
        let function = view.func.global();
        let set = self.of(self.node(view, address.base)?);
        // Passes merge an object that has not escaped into another, and the phis and selects of it then point there.
        // The instruction that made it is gone then, or has no use left.
        let may_be_merged = |object: Object| match self.objects.data[object].site {
            Site::Stack(owner, site) | Site::Heap(owner, site) if owner == function => {
                site.as_inst().is_none_or(|inst| !view.func.is_live(inst) || !view.func.is_used(inst))
            }
            _ => false,
        };
        let may_be_stale = matches!(address.kind, BaseKind::Merge | BaseKind::Opaque)
            && set.objects.listed.iter().enumerate().any(|(nth, object)| nth == MAX_OBJECTS || may_be_merged(object));
        (!may_be_stale && !self.bodies[function].is_open).then_some(set)
    }

    /// Whether the set of `pointer` leaves out the stack slots that have escaped, as implied by the outside. It would
    /// still be trusted after such a slot had been merged into one that has not.
    #[doc(hidden)]
    pub fn may_hide_slots(&self, view: &View, pointer: Value) -> bool {
        self.solver != crate::Solver::Globals
            && self.node(view, pointer).is_some_and(|node| self.solution.of(node).objects.has_outside())
    }

    /// What `pointer` may point to, if it is as old as the sets.
    pub fn pointees(&self, view: &View, pointer: Value) -> Option<Vec<Pointee>> {
        let address = view.address(pointer);
        let set = self.of(self.node(view, address.base)?);
        let pointee = |target| {
            let object = self.objects.owner(target);
            let offset = self.objects.cell_number(target).zip(address.constant_offset());
            Pointee {
                site: self.objects.data[object].site,
                offset: offset.map(|(cell, offset)| offset.wrapping_add(cell * self.cell_bytes)),
                has_escaped: self.solution.has_escaped(&self.objects, object),
            }
        };
        Some(set.targets.iter().map(pointee).collect())
    }

    /// Whether `pointer` is known to reach memory that code outside the module has made.
    #[doc(hidden)]
    pub fn may_point_outside(&self, view: &View, pointer: Value) -> bool {
        self.node(view, view.address(pointer).base).is_some_and(|node| self.of(node).objects.has_outside())
    }

    /// Whether code outside the module may be able to reach what `pointer` points to.
    #[doc(hidden)]
    pub fn may_point_to_escaped(&self, view: &View, pointer: Value) -> bool {
        self.node(view, view.address(pointer).base).is_none_or(|node| self.of(node).objects.has_escaped)
    }

    /// A number that two pointers have in common only if their [`pointees`](Self::pointees) are the same, with how
    /// many pointees that is at least.
    #[doc(hidden)]
    pub fn set_key(&self, view: &View, pointer: Value) -> Option<((usize, Option<i64>), usize)> {
        let address = view.address(pointer);
        let set = self.of(self.node(view, address.base)?);
        Some((
            (std::ptr::from_ref(set).addr(), address.constant_offset()),
            set.targets.iter().take(MAX_OBJECTS).count(),
        ))
    }

    /// What `shape-aa` has found of the structure that `pointer` leads to, if these sets are its.
    pub fn shape(&self, view: &View, pointer: Value) -> Option<Shape> {
        let (shapes, function, base) = (self.shapes.as_ref()?, view.func.global(), view.address(pointer).base);
        Some(if self.bodies[function].has_moved(view.func, base) {
            Shape::Unknown
        } else {
            shapes.shape(function, base)
        })
    }

    /// The one function that `pointer` is the address of, unless it is null or undefined.
    pub fn sole_function(&self, view: &View, pointer: Value) -> Option<Global> {
        let address = Some(view.address(pointer)).filter(|address| address.constant_offset() == Some(0))?;
        let mut targets = self.set(view, &address)?.targets.iter();
        let (Some(target), None) = (targets.next(), targets.next()) else { return None };
        let object = self.objects.owner(target);
        let Site::Global(global) = self.objects.data[object].site else { return None };
        view.ctx.global(global).function().map(|_| global)
    }

    /// Whether no other thread, and no code outside the module, can reach what `pointer` points to.
    pub fn stays_in_one_thread(&self, view: &View, pointer: Value) -> bool {
        self.set(view, &view.address(pointer)).is_some_and(|set| self.are_private(&set.objects))
    }

    /// The objects that code outside the module can reach.
    pub fn escaped(&self) -> impl Iterator<Item = Site> + '_ {
        let objects = self.objects.data.iter().skip(1);
        objects.filter(|&(object, _)| self.solution.has_escaped(&self.objects, object)).map(|(_, data)| data.site)
    }

    /// Whether two locations are in different objects, or in different fields of the same ones.
    #[inline]
    pub(crate) fn are_apart(&self, view: &View, a: &Location, b: &Location) -> bool {
        let Some(first) = self.set_or_empty(view, &a.address) else { return false };
        let Some(second) = self.set_or_empty(view, &b.address) else { return false };
        if first.targets.is_empty() || second.targets.is_empty() {
            // Such a pointer is null or uninitialized, so no access goes through it. In a function that nothing calls
            // that is true of every argument, and there is nothing to gain from it.
            let is_called = self.copies.as_ref().is_some_and(|copies| !copies.is_uncalled[view.func.global()]);
            return is_called && self.solver == crate::Solver::FlowSensitive;
        }
        if self.are_sets_apart(&self.objects, (first, a), (second, b)) {
            return true;
        }
        let has_moved =
            |location: &Location| self.bodies[view.func.global()].has_moved(view.func, location.address.base);
        if has_moved(a) || has_moved(b) {
            return false;
        }
        self.are_copies_apart(view, a, b)
            || self.shapes.as_ref().is_some_and(|shapes| {
                shapes.are_apart(view.func.global(), [a.address.base, b.address.base], a.is_current() && b.is_current())
            })
    }

    /// Whether the locations are apart once objects, and the runs of their function, are told apart by context.
    fn are_copies_apart(&self, view: &View, a: &Location, b: &Location) -> bool {
        let Some(copies) = &self.copies else { return false };
        let Some((ours, theirs)) = self.node(view, a.address.base).zip(self.node(view, b.address.base)) else {
            return false;
        };
        let are_apart = |[first, second]: [&SetData; 2]| self.are_sets_apart(&copies.objects, (first, a), (second, b));
        // A loop that a pass has made of a recursion joins runs that had different contexts.
        let is_one_run = a.is_current() && b.is_current();
        are_apart([ours, theirs].map(|node| copies.merged(node)))
            || is_one_run
                && copies
                    .in_each_instance(view.func.global(), [ours, theirs])
                    .is_some_and(|mut sets| sets.all(are_apart))
    }

    #[inline]
    fn are_sets_apart(&self, objects: &Objects, first: (&SetData, &Location), second: (&SetData, &Location)) -> bool {
        !first.0.objects.intersects(&second.0.objects) || self.are_fields_apart(objects, first, second)
    }

    fn are_fields_apart(&self, objects: &Objects, first: (&SetData, &Location), second: (&SetData, &Location)) -> bool {
        let is_simple = |set: &SetData| !set.objects.has_outside() && set.targets.iter().nth(MAX_TARGETS).is_none();
        let bytes = |target, location: &Location| {
            let start = i128::from(objects.cell_number(target)? * self.cell_bytes)
                + i128::from(location.address.constant_offset()?);
            Some(start..start + i128::from(location.size.bytes()?))
        };
        let is_apart = |ours, theirs| {
            objects.owner(ours) != objects.owner(theirs)
                || bytes(ours, first.1)
                    .zip(bytes(theirs, second.1))
                    .is_some_and(|(a, b)| a.end <= b.start || b.end <= a.start)
        };
        is_simple(first.0)
            && is_simple(second.0)
            && first.0.targets.iter().all(|ours| second.0.targets.iter().all(|theirs| is_apart(ours, theirs)))
    }

    /// What `call` may do to `location` other than through its arguments.
    pub(crate) fn call_effects(&self, view: &View, call: &Call, location: &Location) -> ModRef {
        let Some(set) = self.set(view, &location.address).filter(|_| call.sig.bundles.is_empty()) else {
            return ModRef::BOTH;
        };
        let callees = self.node(view, call.callee).map(|callee| &self.of(callee).objects.listed);
        let Some(callees) = callees.filter(|callees| !callees.is_empty() && callees.iter().nth(MAX_TARGETS).is_none())
        else {
            return ModRef::BOTH;
        };
        callees.iter().fold(ModRef::NONE, |effects, callee| {
            let (inside, is_expected) = entered(&self.objects, callee, fixed_part(view.ctx, call.sig.signature));
            let outside = (!is_expected).then_some(None);
            let entries = inside.map(Some).into_iter().chain(outside);
            entries.fold(effects, |effects, entry| effects | self.footprints.effects(entry, &set.objects))
        })
    }

    /// The object that the `alloca` or allocation `site` makes.
    fn object(&self, view: &View, site: Value) -> Option<Object> {
        let function = view.func.global();
        let is_made_here = |&object: &Object| {
            [Site::Stack(function, site), Site::Heap(function, site)].contains(&self.objects.data[object].site)
        };
        self.solution.of(self.node(view, site)?).objects.listed.iter().take(MAX_OBJECTS).find(is_made_here)
    }

    pub(crate) fn known_to_callers(&self, function: Global) -> KnownToCallers {
        /// Objects that are met again count again, so this is more than [`MAX_OBJECTS`].
        const MAX_VISITS: usize = 4 * MAX_OBJECTS;
        let signature = self.globals[function].and_then(|(object, _)| self.objects.data[object].signature.as_ref());
        let slots = signature.into_iter().flat_map(|signature| signature.nodes());
        let is_shared = |object: Object| self.footprints.shared.contains(object.index());
        KnownToCallers(reach(&self.objects, &self.solution, slots, is_shared, MAX_VISITS))
    }

    pub(crate) fn escape_level(&self, view: &View, site: Value, known_to_callers: &KnownToCallers) -> EscapeLevel {
        match self.object(view, site).filter(|object| !self.footprints.shared.contains(object.index())) {
            Some(object) if known_to_callers.0.as_ref().is_some_and(|known| !known.contains(&object)) => {
                EscapeLevel::None
            }
            Some(_) => EscapeLevel::Caller,
            None => EscapeLevel::Global,
        }
    }

    /// The calls of this function that may free the object of `allocation`, if no other function may and each of them
    /// frees that object and no other.
    #[doc(hidden)]
    pub fn sole_frees(&self, view: &View, allocation: Inst) -> Option<Vec<Inst>> {
        let object =
            self.object(view, allocation.into()).filter(|&object| !self.freed_elsewhere.contains(object.index()))?;
        // A call may be handed the object beside the block that it frees: `put(ptr allocptr %other, ptr %object)`.
        let frees_only_it = |call: Inst| {
            let pointer = view.func.is_live(call).then(|| view.effects().freed_pointer(call)).flatten();
            let node = pointer.and_then(|pointer| self.node(view, view.address(pointer).base));
            node.is_some_and(|node| self.solution.of(node).objects.listed.iter().eq([object]))
        };
        // A pass may have copied a call that frees the object, or the call that makes it.
        let may_be_copy = |inst: Inst| {
            let may_be_it =
                |pointer| self.set(view, &view.address(pointer)).is_none_or(|set| set.objects.listed.contains(object));
            view.effects().allocation(inst).is_some() || view.effects().freed_pointer(inst).is_some_and(may_be_it)
        };
        let body = &self.bodies[view.func.global()];
        if body.newer_insts(view.func).any(may_be_copy) {
            return None;
        }
        let mut frees = Vec::new();
        for &(call, node) in &body.frees {
            if self.solution.of(node).objects.listed.contains(object) && frees.last() != Some(&call) {
                frees.push(frees_only_it(call).then_some(call)?);
            }
        }
        Some(frees)
    }
}
