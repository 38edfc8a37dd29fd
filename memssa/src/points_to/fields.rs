//! Which bytes of each object the whole module reads, and what it writes there.
//!
//! Only an object that has not escaped, and that nothing but loads, stores, memsets and copies touches, is understood.
//! The sets must be as new as the module. Cost: one scan of the module, and a bounded comparison for each access.

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use memopt_ir::{
    AttrKind, Const, ConstKind, Function, Inst, MemSource, MemoryEffects, Module, Op, Symbol, Type, UnionFind, Value,
    bytes,
};
use smallvec::SmallVec;

use super::PointsTo;
use super::constraints::{Object, Site, Size};
use super::solution::Set;
use crate::address::Addresses;
use crate::util::gcd;
use crate::{BaseKind, Effects, InitialBytes, ModuleFacts, has_exact_body, map_in_parallel};

/// A pointer with more targets than this tells little of any of them.
const MAX_TARGETS: usize = 8;
/// An object that is read or written in more distinct ways than this is given up, so that each comparison is short.
const MAX_WAYS: usize = 64;

/// What [`PointsTo::field_uses`] has found. Each instruction comes with the place of its function in the module.
#[derive(Default)]
#[non_exhaustive]
pub struct FieldUses {
    /// The stores to bytes that nothing reads.
    pub unread_stores: Vec<(usize, Inst)>,
    /// The loads of bytes that only ever hold one value, with that value.
    pub constant_loads: Vec<(usize, Inst, Const)>,
}

/// `size` bytes at `offset`, and again at every multiple of `period` from there unless that is zero.
#[derive(Clone, Copy, PartialEq)]
struct Field {
    offset: i128,
    size: i128,
    period: i128,
}

impl Field {
    const ALL: Self = Self { offset: 0, size: 1, period: 1 };

    fn overlaps(self, other: Self) -> bool {
        let distance = other.offset - self.offset;
        match gcd(self.period, other.period) {
            0 => distance < self.size && -distance < other.size,
            period => distance.rem_euclid(period) < self.size || (-distance).rem_euclid(period) < other.size,
        }
    }

    /// Whether the two are the same bytes wherever they overlap.
    fn coincides(self, other: Self) -> bool {
        let (distance, period) = (other.offset - self.offset, gcd(self.period, other.period));
        self.size == other.size
            && if period == 0 { distance == 0 } else { period >= self.size && distance % period == 0 }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Read,
    /// A store of this constant.
    Store(Const),
    Clear,
    Write,
    /// Anything at all.
    Other,
}

struct Use {
    inst: Inst,
    set: Set,
    /// From where the set's targets point, if that is known.
    field: Option<Field>,
    /// Whether the pointer is the start of its object.
    is_from_start: bool,
    action: Action,
}

#[derive(Clone, Default)]
struct Ways {
    is_opaque: bool,
    reads: Vec<Field>,
    writes: Vec<(Field, Action)>,
}

impl Ways {
    fn add(&mut self, field: Field, action: Action) {
        match action {
            _ if self.is_opaque => {}
            Action::Other => self.is_opaque = true,
            Action::Read => self.reads.extend((!self.reads.contains(&field)).then_some(field)),
            _ => self.writes.extend((!self.writes.contains(&(field, action))).then_some((field, action))),
        }
        self.is_opaque |= self.reads.len().max(self.writes.len()) > MAX_WAYS;
    }
}

impl PointsTo {
    /// Compares the reads and writes of every object that has not escaped.
    #[doc(hidden)]
    pub fn field_uses(&self, module: &Module, facts: &ModuleFacts) -> FieldUses {
        let (ctx, mut found) = (&module.ctx, FieldUses::default());
        let has_private = |set: Set| {
            self.solution.sets[set].objects.listed.iter().any(|it| !self.solution.has_escaped(&self.objects, it))
        };
        let mut is_relevant = FixedBitSet::with_capacity(self.solution.sets.len());
        is_relevant.extend(self.solution.sets.keys().filter(|&set| has_private(set)).map(Set::index));
        let uses = map_in_parallel(&module.functions, |func| self.uses_in(Effects { ctx, func, facts }, &is_relevant));
        let Some(uses) = uses.into_iter().collect::<Option<Vec<_>>>() else { return found };
        let (mut names, mut ways) = self.objects_at_first(module, facts);
        let mut is_given_up = FixedBitSet::with_capacity(self.solution.sets.len());
        let all = || uses.iter().enumerate().flat_map(|(place, uses)| uses.iter().map(move |it| (place, it)));
        let may_change = |place: usize| !module.functions[place].attrs(ctx).has(AttrKind::OptimizeNone);
        // The writes come first, so that a load which folds does not count as a read.
        let (writes, reads) =
            (all().filter(|it| it.1.action != Action::Read), all().filter(|it| it.1.action == Action::Read));
        for (place, it) in writes.chain(reads) {
            let Some(fields) = self.fields_of(it) else {
                if !is_given_up.put(it.set.index()) {
                    let objects = self.solution.sets[it.set].objects.listed.iter();
                    objects.for_each(|object| ways[names.find(object)].is_opaque = true);
                }
                continue;
            };
            let fields: SmallVec<[_; 2]> = fields.map(|(object, field)| (object, names.find(object), field)).collect();
            let load =
                module.functions[place].as_load(it.inst).filter(|_| it.action == Action::Read && may_change(place));
            let mut values = fields
                .iter()
                .map(|&(object, name, field)| self.only_value(module, object, &ways[name], field, load?.ty));
            match values.next().flatten().filter(|&first| values.all(|other| other == Some(first))) {
                Some(value) => found.constant_loads.push((place, it.inst, value)),
                None => fields.into_iter().for_each(|(_, name, field)| ways[name].add(field, it.action)),
            }
        }

        for (place, it) in all().filter(|&(place, it)| it.action != Action::Other && may_change(place)) {
            let func = &module.functions[place];
            let Some((store, mut fields)) = func.as_store(it.inst).zip(self.fields_of(it)) else { continue };
            // A leak checker counts a block as in use while a global leads to it.
            let is_root = !store.value.is_const() && ctx.is_pointer(func.type_of(ctx, store.value));
            let is_unread = |(object, field): (Object, Field)| {
                let ways = &ways[names.find(object)];
                !ways.is_opaque && ways.reads.iter().all(|read| !read.overlaps(field))
            };
            found.unread_stores.extend((!is_root && fields.all(is_unread)).then_some((place, it.inst)));
        }
        found
    }

    /// The two names of each block from a wrapper as one object, and what each object holds before it is written.
    fn objects_at_first(
        &self,
        module: &Module,
        facts: &ModuleFacts,
    ) -> (UnionFind<Object>, SecondaryMap<Object, Ways>) {
        let (ctx, mut names, mut ways) = (&module.ctx, UnionFind::default(), SecondaryMap::<Object, Ways>::new());
        let (mut is_outer, mut is_shifted) = (SecondaryMap::<Object, bool>::new(), Vec::new());
        for (outer, inner) in self.wrapper_calls.iter() {
            let targets = &self.solution.of(inner).targets;
            is_outer[outer] = true;
            is_shifted.extend(targets.iter().any(|it| self.objects.cell_number(it) != Some(0)).then_some(outer));
            for target in targets.iter() {
                let (kept, gone) = (names.find(outer), names.find(self.objects.owner(target)));
                if kept != gone {
                    names.join(kept, gone);
                }
            }
        }
        let mut bodies = SecondaryMap::<_, Option<&Function>>::new();
        module.functions.iter().for_each(|func| bodies[func.global()] = Some(func));
        for (object, data) in self.objects.data.iter() {
            let first = match data.site {
                _ if self.solution.has_escaped(&self.objects, object) => Some(Action::Other),
                Site::Global(global) => {
                    let data = ctx.global(global);
                    (data.definitive_initializer().is_none() || data.section != Symbol::EMPTY).then_some(Action::Other)
                }
                Site::Stack(_, slot) => slot.as_inst().is_none().then_some(Action::Other),
                Site::Heap(..) if is_outer[object] => None,
                Site::Heap(owner, call) => {
                    let initial = bodies[owner]
                        .zip(call.as_inst())
                        .filter(|(func, call)| func.is_live(*call))
                        .and_then(|(func, call)| {
                            let effects = Effects { ctx, func, facts };
                            let is_foreign =
                                func.as_call(ctx, call)?.target.is_some_and(|it| ctx.global(it).is_declaration());
                            Some(effects.allocation(call).filter(|_| is_foreign)?.initial)
                        });
                    match initial {
                        Some(InitialBytes::Uninitialized) => None,
                        Some(InitialBytes::Zero) => Some(Action::Clear),
                        _ => Some(Action::Other),
                    }
                }
                Site::Outside => Some(Action::Other),
            };
            first.into_iter().for_each(|action| ways[names.find(object)].add(Field::ALL, action));
        }
        is_shifted.into_iter().for_each(|object| ways[names.find(object)].is_opaque = true);
        (names, ways)
    }

    /// The uses of memory in one function that may reach a private object. `None` if it has a pointer with no set.
    fn uses_in(&self, effects: Effects, is_relevant: &FixedBitSet) -> Option<Vec<Use>> {
        let (Effects { ctx, func, .. }, mut addresses, mut uses) = (effects, Addresses::default(), Vec::new());
        let mut note = |inst, pointer: Value, size: Option<u64>, action| {
            let is_plain = ctx.is_pointer(func.type_of(ctx, pointer));
            let address = is_plain.then(|| addresses.of(effects, pointer));
            let base = address.map_or(pointer, |address| address.base);
            let Some(node) = self.node_of(ctx, func.global(), base) else {
                // Any other value that holds a pointer has let it escape.
                let is_nothing =
                    matches!(ctx.const_kind(base), Some(ConstKind::Zero | ConstKind::Undef | ConstKind::Poison));
                let is_outside = matches!(ctx.const_kind(base), Some(ConstKind::Expr(expr)) if matches!(expr.op, Op::Cast(memopt_ir::CastOp::IntToPtr)));
                let holds_pointers = ctx.is_pointer(ctx.scalar_type(func.type_of(ctx, base)));
                return (is_nothing || is_outside || !holds_pointers && self.narrowed_by_order.is_clear())
                    .then_some(());
            };
            let set = self.solution.set_of(node);
            if is_relevant.contains(set.index()) {
                let field = address.filter(|it| it.is_exact || it.constant_offset().is_some()).zip(size).map(
                    |(address, size)| {
                        let scales = addresses.terms(address.terms).iter().map(|term| i128::from(term.scale).abs());
                        Field { offset: address.offset.into(), size: size.into(), period: scales.fold(0, gcd) }
                    },
                );
                let is_from_start = address.is_some_and(|it| it.kind == BaseKind::Stack || it.kind == BaseKind::Global);
                uses.push(Use { inst, set, field, is_from_start, action });
            }
            Some(())
        };
        for inst in func.all_insts() {
            match (func.op(inst), func.operands(inst)) {
                (Op::Load(access), &[pointer]) if access.is_simple() => {
                    note(inst, pointer, ctx.store_bytes(func.inst_type(inst)), Action::Read)?;
                }
                (Op::Store(access), &[value, pointer]) if access.is_simple() => {
                    let action = value.as_const().map_or(Action::Write, Action::Store);
                    note(inst, pointer, ctx.store_bytes(func.type_of(ctx, value)), action)?;
                }
                _ if let Some(transfer) = func.as_mem_intrinsic(ctx, inst).filter(|it| !it.volatile) => {
                    let (size, is_clear) = (
                        ctx.as_u64(transfer.length),
                        matches!(transfer.source, MemSource::Byte(it) if ctx.is_zero(it)),
                    );
                    note(inst, transfer.dest, size, if is_clear { Action::Clear } else { Action::Write })?;
                    if let MemSource::Pointer(source) = transfer.source {
                        note(inst, source, size, Action::Read)?;
                    }
                }
                (op, _) if op.is_arithmetic() || func.is_lifetime_marker(ctx, inst) => {}
                (_, operands) => {
                    let call = func.as_call(ctx, inst);
                    let is_followed = call.is_some_and(|call| {
                        let is_copied = [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated]
                            .iter()
                            .any(|&it| call.find_arg(it).is_some());
                        let is_seen = |callee| {
                            has_exact_body(ctx, callee)
                                || ctx.global(callee).is_declaration() && effects.freed_pointer(inst).is_some()
                        };
                        call.target.is_some_and(is_seen) && !is_copied && call.sig.bundles.is_empty()
                    });
                    if !is_followed && (call.is_some() || effects.behavior(inst).memory != MemoryEffects::NONE) {
                        let passed =
                            operands.iter().skip(usize::from(call.is_some())).filter(|it| it.as_block().is_none());
                        passed.into_iter().try_for_each(|&operand| note(inst, operand, None, Action::Other))?;
                    }
                }
            }
        }
        Some(uses)
    }

    /// Each object that a use may touch, with its bytes there. `None` if there are too many.
    fn fields_of<'a>(&'a self, it: &'a Use) -> Option<impl Iterator<Item = (Object, Field)> + 'a> {
        let targets = &self.solution.sets[it.set].targets;
        let field_in = move |target| {
            let object = self.objects.owner(target);
            let start = self.objects.cell_number(target).or(it.is_from_start.then_some(0));
            let field = match (it.field, start, self.objects.data[object].size) {
                (Some(field), _, Size::Exactly(size)) if field.size == size.into() => {
                    Field { offset: 0, period: 0, ..field }
                }
                (Some(field), Some(cell), _) => {
                    Field { offset: field.offset + i128::from(cell * self.cell_bytes), ..field }
                }
                _ => Field::ALL,
            };
            (object, field)
        };
        targets.iter().nth(MAX_TARGETS).is_none().then(|| targets.iter().map(field_in))
    }

    /// The one value that a load of `field` as `ty` can give, besides `undef`.
    fn only_value(&self, module: &Module, object: Object, ways: &Ways, field: Field, ty: Type) -> Option<Const> {
        let ctx = &module.ctx;
        // `ALL` also stands for a load of which nothing is known.
        if ways.is_opaque || field == Field::ALL || bytes::plain_size(ctx, ty).is_none() || ctx.is_aggregate(ty) {
            return None;
        }
        let written = ways.writes.iter().filter(|write| write.0.overlaps(field)).map(|&(own, action)| match action {
            Action::Clear => Some(ctx.zero(ty)),
            Action::Store(value)
                if ctx.is_zero(value)
                    && !ctx.is_aggregate(ctx.constant(value).ty)
                    && bytes::plain_size(ctx, ctx.constant(value).ty).is_some() =>
            {
                Some(ctx.zero(ty))
            }
            Action::Store(value) => (own.coincides(field) && ctx.constant(value).ty == ty).then_some(value),
            _ => None,
        });
        let first = match self.objects.data[object].site {
            Site::Global(global) => {
                Some(ctx.global(global).definitive_initializer().and_then(|contents| match field.period {
                    0 => bytes::read_constant(ctx, contents, i64::try_from(field.offset).ok()?, ty),
                    _ => ctx.is_zero(contents).then(|| ctx.zero(ty)),
                }))
            }
            _ => None,
        };
        let mut values = written.chain(first);
        let value = values.next()?.filter(|&first| values.all(|other| other == Some(first)))?;
        // The address of a thread's own variable is another on each thread.
        let is_same_everywhere = match &ctx.constant(value).kind {
            ConstKind::Global(global) => !ctx.global(*global).is_thread_local(),
            ConstKind::Expr(expr) => {
                let is_plain = |&it: &Const| {
                    ctx.as_int(it).is_some() || ctx.as_global(it).is_some_and(|it| !ctx.global(it).is_thread_local())
                };
                matches!(expr.op, Op::Gep(_)) && expr.operands.iter().all(is_plain)
            }
            kind => matches!(kind, ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Zero),
        };
        is_same_everywhere.then_some(value)
    }
}
