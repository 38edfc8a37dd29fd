//! The attributes of one call, and the rules that attributes and metadata set for a value.

use memopt_ir::{
    Attr, AttrKind, AttrList, AttrSetData, CaptureInfo, Context, Function, Inst, MdKind, MemoryEffects, MemoryKind,
    ModRef, Type,
};
use smallvec::SmallVec;

use super::Machine;
use super::outside::{Bounds, Sort};
use crate::memory::Life;
use crate::memory::promises::Promise;
use crate::values::{Number, Result, Scalar, Val, float, integer, undefined};

/// The attributes of a call site and of its callee. All of them hold.
#[derive(Clone, Default)]
pub(crate) struct Attrs<'m>(SmallVec<[(&'m Context, AttrList); 2]>);

/// The attributes of one argument, of the result or of the function.
pub(crate) struct Slot<'m>(SmallVec<[(&'m Context, &'m AttrSetData); 3]>);

impl<'m> Attrs<'m> {
    pub fn add(&mut self, ctx: &'m Context, list: AttrList) {
        self.0.extend((list != AttrList::EMPTY).then_some((ctx, list)));
    }

    fn slot(&self, set: impl Fn(&memopt_ir::AttrListData) -> memopt_ir::AttrSet) -> Slot<'m> {
        Slot(self.0.iter().map(|&(ctx, list)| (ctx, ctx.attrs(set(ctx.attr_list(list))))).collect())
    }

    pub fn function(&self) -> Slot<'m> {
        self.slot(|list| list.function)
    }

    pub fn result(&self) -> Slot<'m> {
        self.slot(|list| list.result)
    }

    pub fn param(&self, position: usize) -> Slot<'m> {
        self.slot(|list| list.param(position))
    }

    pub fn has(&self, kind: AttrKind) -> bool {
        self.function().has(kind)
    }

    pub fn effects(&self) -> MemoryEffects {
        self.function().0.iter().fold(MemoryEffects::ANY, |effects, (_, set)| effects & set.memory())
    }
}

impl Attrs<'_> {
    /// Whether these attributes deny what optimizers know of the function called `name`. They may then believe either.
    pub fn contradict(&self, name: &[u8], arguments: usize) -> bool {
        let initializes = |position| self.param(position).has(AttrKind::Initializes);
        if name.starts_with(b"llvm.mem") {
            let allows = |position, needed| self.param(position).promise(0).allowed.contains(needed);
            return (1..arguments).any(initializes) || !allows(0, ModRef::MOD) || !allows(1, ModRef::REF);
        }
        let changes = |kind| self.effects().on(kind) == ModRef::BOTH;
        name.starts_with(b"pthread_mutex_")
            && (initializes(0)
                || self.param(0).promise(0).allowed != ModRef::BOTH
                || !changes(MemoryKind::Argument)
                || !changes(MemoryKind::Inaccessible))
    }
}

impl<'m> Slot<'m> {
    pub fn has(&self, kind: AttrKind) -> bool {
        self.0.iter().any(|(_, set)| set.has(kind))
    }

    pub fn get(&self, kind: AttrKind) -> Option<&'m Attr> {
        self.0.iter().find_map(|(_, set)| set.get(kind))
    }

    fn most(&self, kind: AttrKind) -> u64 {
        self.0.iter().filter_map(|(_, set)| set.int(kind)).max().unwrap_or(0)
    }

    /// The size of the type of an attribute such as `byval`.
    pub fn pointee_bytes(&self, kind: AttrKind) -> Option<u64> {
        self.0.iter().find_map(|(ctx, set)| ctx.alloc_bytes(set.ty(kind)?))
    }

    pub fn bounds(&self) -> Bounds {
        let range = |&(ctx, set): &(&Context, &AttrSetData)| match set.get(AttrKind::Range)? {
            &Attr::Range(low, high) => Some((ctx.as_int(low)?.unsigned().into(), ctx.as_int(high)?.unsigned().into())),
            _ => None,
        };
        let pointee = [AttrKind::ByVal, AttrKind::StructRet, AttrKind::ByRef, AttrKind::InAlloca]
            .iter()
            .find_map(|&kind| self.pointee_bytes(kind));
        Bounds {
            ranges: self.0.iter().find_map(range).into_iter().collect(),
            is_nonnull: self.has(AttrKind::NonNull),
            is_noundef: self.has(AttrKind::NoUndef),
            align: self.most(AttrKind::Alignment),
            dereferenceable: self.most(AttrKind::Dereferenceable).max(pointee.unwrap_or(0)),
            dereferenceable_or_null: self.most(AttrKind::DereferenceableOrNull),
            excluded_classes: self.most(AttrKind::NoFPClass),
            is_fresh: false,
        }
    }

    /// What is promised of a pointer argument that has this `address`.
    pub fn promise(&self, address: u64) -> Promise {
        let limits =
            [(AttrKind::ReadNone, ModRef::NONE), (AttrKind::ReadOnly, ModRef::REF), (AttrKind::WriteOnly, ModRef::MOD)];
        let ranges = self.0.iter().filter_map(|(_, set)| match set.get(AttrKind::Initializes)? {
            Attr::Initializes(ranges) => Some(ranges),
            _ => None,
        });
        let mut captures = self.0.iter().fold(CaptureInfo::ALL, |captures, (_, set)| captures & set.captures());
        if self.has(AttrKind::Returned) {
            captures.by_return = memopt_ir::Captures::ALL;
        }
        Promise {
            allowed: limits
                .iter()
                .filter(|limit| self.has(limit.0))
                .fold(ModRef::BOTH, |allowed, limit| allowed & limit.1),
            captures,
            is_noalias: self.has(AttrKind::NoAlias),
            is_nofree: self.has(AttrKind::NoFree),
            initializes: ranges
                .flatten()
                .map(|&(start, end)| {
                    address.wrapping_add_signed(start)..address.wrapping_add_signed(end.min(start + (1 << 20)))
                })
                .collect(),
        }
    }
}

impl Machine<'_> {
    pub(super) fn bounds_of_load(&mut self, func: &Function, load: Inst) -> Result<Bounds> {
        let (ctx, mut bounds) = (self.ctx, Bounds::default());
        for &(kind, node) in ctx.attachments(func.attachments(load)) {
            let mut numbers = ctx.md_tuple(node).into_iter().flatten().filter_map(|operand| ctx.md_const(operand?));
            let mut first = || numbers.next().and_then(|number| ctx.as_u64(number)).unwrap_or(0);
            match kind {
                MdKind::NONNULL => bounds.is_nonnull = true,
                MdKind::NOUNDEF => bounds.is_noundef = true,
                MdKind::ALIGN => bounds.align = first(),
                MdKind::DEREFERENCEABLE => bounds.dereferenceable = first(),
                MdKind::DEREFERENCEABLE_OR_NULL => bounds.dereferenceable_or_null = first(),
                MdKind::RANGE => {
                    let ends: Vec<Number> =
                        numbers.map(|end| Ok(self.constant(end)?.lane(0).bits.clone())).collect::<Result<_>>()?;
                    bounds.ranges = ends.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
                }
                MdKind::INVARIANT_GROUP if self.outside.is_some() => {
                    return crate::values::unsupported("!invariant.group");
                }
                _ => {}
            }
        }
        Ok(bounds)
    }

    /// `value`, made poison where it is out of `bounds`. That is undefined behaviour if it has to be defined.
    #[inline]
    pub(super) fn constrain(&mut self, mut value: Val, ty: Type, bounds: &Bounds, what: &str) -> Result<Val> {
        if !bounds.ranges.is_empty() || bounds.is_nonnull || bounds.align > 1 || bounds.excluded_classes != 0 {
            let sort = self.sort(ty)?;
            value = value
                .map(&mut |lane| Ok(if self.is_within(lane, sort, bounds)? { lane.clone() } else { Scalar::POISON }))?;
        }
        let promised = match &value {
            Val::Scalar(pointer) if pointer.is_known() && pointer.bits.is_zero() => bounds.dereferenceable,
            _ => bounds.dereferenceable.max(bounds.dereferenceable_or_null),
        };
        if (bounds.is_noundef || promised > 0)
            && value.any(&|lane| lane.is_poison() || lane.has_unknown() && lane.state != crate::values::State::Frozen)
        {
            return undefined(format!("{what} that has to be defined is poison or undef"));
        }
        if let (Val::Scalar(pointer), 1..) = (&value, promised) {
            let Ok(id) = self.target_of(pointer) else {
                return undefined(format!("{what} that is `dereferenceable` points to no object"));
            };
            let (object, address) = (&mut self.memory.objects[id], pointer.bits.low());
            if object.life == Life::Ended || address < object.base || address.saturating_add(promised) > object.end() {
                return undefined(format!("{what} is not `dereferenceable` for {promised} bytes"));
            }
            object.extend_reach(address..address + promised);
            object.is_pinned |= self.frames.len() <= 1;
        }
        Ok(value)
    }

    fn is_within(&self, lane: &Scalar, sort: Sort, bounds: &Bounds) -> Result<bool> {
        if !lane.is_known() {
            return Ok(!self.freedom.is_covering());
        }
        let is_aligned = bounds.align <= 1 || lane.bits.low().is_multiple_of(bounds.align);
        Ok(match sort {
            Sort::Float(kind) => float::class(kind, &lane.bits)? & bounds.excluded_classes == 0,
            Sort::Pointer(_) => is_aligned && !(bounds.is_nonnull && lane.bits.is_zero()),
            Sort::Integer(_) => {
                let is_inside = |(low, high): &(Number, Number)| integer::is_in_range(&lane.bits, low, high);
                bounds.ranges.is_empty() || !lane.provenance.names_object() && bounds.ranges.iter().any(is_inside)
            }
        })
    }
}
