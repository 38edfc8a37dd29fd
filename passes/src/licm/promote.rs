//! Scalar promotion: a location that a loop reads and writes lives in a register while the loop runs.
//!
//! From a store with an invariant address, the search goes outwards in both directions through the order of the blocks.
//! The nearest other accesses that may touch the location bound the loops that it can be promoted in.
//!
//! The stores move to the loop's exits only if that adds no write that another thread could race with, or that could
//! fault: the loop was sure to store anyway, or the object is a local that has not escaped. Otherwise they stay, and
//! only the loads go.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use memopt_ir::cfg::Loop;
use memopt_ir::ssa::{Event, Promoter};
use memopt_ir::{Align, Block, Inst, MdKind, ModRef, Op, Position, Store, Type, Value, bytes};
use memopt_memssa::{AccessKind, Address, Editor, Exit, Location, Unwinding, View, merge};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Certainty, Nest, PROMOTED, PROMOTED_LOADS};
use crate::budget::Budget;
use crate::gvn::build_address;
use crate::{Missed, Report};

/// A store at each of more exits than this would cost too much code.
const MAX_EXITS: usize = 64;

/// The loads and stores of one location, and how far out they are its only ones.
struct Group {
    ty: Type,
    pointer: Value,
    location: Location,
    members: SmallVec<[Inst; 8]>,
    /// The lowest level below which nothing else may write the location, and why.
    unwritten: (usize, Missed),
    /// The lowest level below which nothing else may read it either, and why.
    untouched: (usize, Missed),
    /// The accesses that only tags tell apart from the location.
    excluded_by_tags: SmallVec<[Inst; 4]>,
}

struct Plan {
    members: SmallVec<[Inst; 8]>,
    preheader: Block,
    align: Align,
    /// Whether the location may be loaded in the preheader. If not, its value there is never needed.
    can_load: bool,
    /// Whether a member is sure to run, so that the tags of all together are true.
    keeps_tags: bool,
    /// The address, if no member that is sure to run uses the store's pointer, which may then be poison.
    rebuilt: Option<Address>,
    /// Where the stores go; `None` if they stay.
    exits: Option<SmallVec<[Block; 4]>>,
}

struct Promotion<'a> {
    certainty: &'a Certainty,
    exits: FxHashMap<Loop, Option<SmallVec<[Block; 4]>>>,
    /// The stores whose fate has been settled.
    settled: FixedBitSet,
}

pub(super) fn run(editor: &mut Editor, report: &mut Report, certainty: &Certainty) {
    // A suspended coroutine leaves its loops with its frame perhaps already gone.
    if editor.view().effects().is_unsplit_coroutine() || editor.view().ssa().calls_returns_twice() {
        return;
    }
    let loops = editor.flow().loops();
    let mut promotion = Promotion { certainty, exits: FxHashMap::default(), settled: FixedBitSet::new() };
    let (mut nest, mut promoter, mut stores) = (Nest::default(), Promoter::new(), Vec::new());
    for &block in loops.order() {
        if !nest.enter(loops, block) {
            continue;
        }
        let view = editor.view();
        stores.extend(view.ssa().accesses(block).filter(|&access| matches!(view.func.op(access), Op::Store(_))));
        for inst in stores.drain(..) {
            let is_open = editor.func().is_live(inst) && !promotion.settled.contains(inst.index());
            let Some(store) = editor.func().as_store(inst).filter(|_| is_open) else { continue };
            match promotion.check(&editor.view(), &nest, store) {
                Ok(plan) => {
                    report.passed(if plan.exits.is_some() { &PROMOTED } else { &PROMOTED_LOADS }, inst);
                    plan.members.iter().for_each(|member| promotion.settled.grow_and_insert(member.index()));
                    apply(editor, &mut promoter, store, plan);
                }
                Err(reason) => report.missed(inst, reason),
            }
        }
    }
}

impl Promotion<'_> {
    fn check(&mut self, view: &View, nest: &Nest, store: Store) -> Result<Plan, Missed> {
        let (func, loops) = (view.func, view.flow.loops());
        if !store.access.is_simple() {
            return Err(Missed::VolatileOrAtomic);
        }
        let invariant = store.pointer.as_inst().map_or(0, |pointer| nest.level_of(loops, func.block_of(pointer)));
        if invariant == nest.depth() {
            return Err(Missed::AddressVaries);
        }
        let group = find_group(view, nest, store, invariant);

        // Try the largest loop, then the largest in which this store is sure to run, then the smallest.
        let certain = self.certainty.level(view, store.inst);
        let levels = |(lowest, _): (usize, Missed)| {
            let mut levels: SmallVec<[usize; 3]> = [lowest, lowest.max(certain), lowest.max(nest.depth() - 1)].into();
            levels.dedup();
            levels.into_iter().filter(|&level| level < nest.depth())
        };
        let mut reason = group.untouched.1;
        let attempts = levels(group.untouched)
            .map(|level| (level, true))
            .chain(levels(group.unwritten).map(|level| (level, false)));
        for (level, sinks) in attempts {
            match self.check_loop(view, &group, nest.below(level), sinks) {
                Ok(plan) => return Ok(plan),
                Err(why) if sinks => reason = why,
                Err(_) => {}
            }
        }
        // The other stores of this loop would search the same accesses, and fail in the same way.
        let own = loops.innermost(func.block_of(store.inst));
        for member in group.members.iter().filter(|&&member| loops.innermost(func.block_of(member)) == own) {
            self.settled.grow_and_insert(member.index());
        }
        Err(reason)
    }

    fn check_loop(&mut self, view: &View, group: &Group, around: Loop, sinks: bool) -> Result<Plan, Missed> {
        let (func, flow, loops, effects) = (view.func, view.flow, view.flow.loops(), view.effects());
        let preheader = loops.preheader(&flow.cfg, around).filter(|&block| func.op(func.terminator(block)) == Op::Br);
        let preheader = preheader.ok_or(Missed::Unprofitable)?;
        let is_inside = |&access: &Inst| loops.contains(around, func.block_of(access));
        let members: SmallVec<[Inst; 8]> = group.members.iter().copied().filter(is_inside).collect();
        let is_store = |&member: &Inst| matches!(func.op(member), Op::Store(_));
        let is_certain = |&member: &Inst| self.certainty.level(view, member) < loops.depth(around) as usize;
        if !sinks && members.iter().all(is_store) {
            return Err(Missed::Unprofitable);
        }

        let address = group.location.address;
        let readable = address.constant_offset().zip(group.location.size.bytes()).filter(|&(offset, size)| {
            effects.allows_speculative_loads() && effects.is_readable_at(address.base, offset, size)
        });
        let mut witness = members.iter().copied().find(is_certain);
        let can_load = witness.is_some() || readable.is_some();
        let mut exits = None;
        if sinks {
            let blocks = self
                .exits
                .entry(around)
                .or_insert_with(|| find_exits(view, around))
                .clone()
                .ok_or(Missed::Unprofitable)?;
            let precedes_exits =
                |&store: &Inst| blocks.iter().all(|&exit| flow.dom.dominates(func.block_of(store), exit));
            let always_before_exit = members.iter().copied().filter(is_store).find(precedes_exits);
            let is_private = || {
                let last = loops.blocks(around).last().expect("a loop has a block");
                // If no store runs, the exit writes back what the preheader read, which has to be every bit.
                readable.is_some()
                    && bytes::plain_size(view.ctx, group.ty).is_some()
                    && effects.is_writable(address.base)
                    && view.is_private_at(address.base, address.kind, func.terminator(*last))
            };
            if always_before_exit.is_none()
                && !members.iter().any(|member| is_store(member) && is_certain(member))
                && !is_private()
            {
                return Err(Missed::MayRace);
            }
            if !can_load && (always_before_exit.is_none() || !members.iter().all(is_store)) {
                return Err(Missed::MayFault);
            }
            witness = witness.or(always_before_exit);
            exits = Some(blocks);
        } else if !can_load {
            return Err(Missed::MayFault);
        }

        // A tag says something only about an access that runs. Each member needs its own to exclude the other access,
        // and a store at the exit, which always runs, needs some member to have run.
        for other in group.excluded_by_tags.iter().copied().filter(is_inside) {
            let clashes = |&member: &Inst| {
                let effects = view.mod_ref(other, &group.location.with_tags(func.attachments(member)));
                effects.may_write() || sinks && effects.may_read() && is_store(&member)
            };
            if sinks && witness.is_none() || members.iter().any(clashes) {
                return Err(Missed::ClobberedBy(other));
            }
        }

        let align = match witness.map(|witness| func.op(witness)) {
            Some(Op::Load(access) | Op::Store(access)) => access.align,
            _ => effects.known_align(address.base).at_offset(address.offset),
        };
        let align = align.min(view.ctx.layout(group.ty).expect("a stored type has a size").align);
        let vouches = |member: &Inst| func.operands(*member).last() == Some(&group.pointer) && is_certain(member);
        let rebuilt = (group.pointer != address.base && !members.iter().any(vouches)).then_some(address);
        Ok(Plan { members, preheader, align, can_load, keeps_tags: witness.is_some(), rebuilt, exits })
    }
}

/// Searches outwards from `store`, in the loops below level `lowest`.
fn find_group(view: &View, nest: &Nest, store: Store, lowest: usize) -> Group {
    let (func, loops) = (view.func, view.flow.loops());
    let outermost = nest.below(lowest);
    let own = view.location(store.inst).expect("a store has a location");
    // The accesses may be in any iteration, and under any conditions.
    let last = *loops.blocks(outermost).last().expect("a loop has a block");
    let plain = view.across_edge(own.without_promises(), last, loops.header(outermost));
    let tagged = plain.with_tags(func.attachments(store.inst));
    let unwinding = if view.is_dead_after(Exit::Unwind, &plain) { Unwinding::Ignored } else { Unwinding::Matters };
    let limit = (lowest, Missed::AddressVaries);
    let ty = func.type_of(view.ctx, store.value);
    let mut group = Group {
        ty,
        pointer: store.pointer,
        location: plain,
        members: smallvec::smallvec![store.inst],
        unwritten: limit,
        untouched: limit,
        excluded_by_tags: SmallVec::new(),
    };

    for is_forwards in [false, true] {
        let (mut access, mut budget) = (store.inst, Budget::new(view));
        while group.unwritten.0 < nest.depth() {
            let span = loops.span(nest.below(group.unwritten.0));
            let next = match is_forwards {
                true => view.candidate_after(access, &plain, unwinding, span.end),
                false => view.candidate_before(access, &plain, unwinding, span.start),
            };
            let Some(next) = next else { break };
            access = next;
            if group.is_member(view, access) {
                group.members.push(access);
                continue;
            }
            let mut effects = ModRef::NONE;
            if view.ssa().kind(access) != Some(AccessKind::Exit) && view.mod_ref(access, &plain) != ModRef::NONE {
                effects = view.mod_ref(access, &tagged);
                group.excluded_by_tags.extend((!effects.may_write()).then_some(access));
            }
            // A caller that catches would see the location without the stores that have not reached an exit.
            let is_seen_by_caller = unwinding == Unwinding::Matters && view.ssa().behavior(access).may_unwind;
            let (writes, reason) = match budget.access(view) {
                Err(reason) => (true, reason),
                Ok(()) if effects.may_write() => (true, Missed::ClobberedBy(access)),
                Ok(()) if effects.may_read() => (false, Missed::ReadBy(access)),
                Ok(()) if is_seen_by_caller => (false, Missed::VisibleAfter(access)),
                Ok(()) => continue,
            };
            let limit = (nest.level_of(loops, func.block_of(access)), reason);
            for bound in [&mut group.untouched, &mut group.unwritten].into_iter().take(1 + usize::from(writes)) {
                *bound = std::cmp::max_by_key(limit, *bound, |bound| bound.0);
            }
        }
    }
    group
}

impl Group {
    #[inline]
    fn is_member(&self, view: &View, access: Inst) -> bool {
        let (pointer, ty) = match (view.func.op(access), view.func.operands(access)) {
            (Op::Load(kind), &[pointer]) if kind.is_simple() => (pointer, view.func.inst_type(access)),
            (Op::Store(kind), &[value, pointer]) if kind.is_simple() => (pointer, view.func.type_of(view.ctx, value)),
            _ => return false,
        };
        ty == self.ty && view.address(pointer).key() == self.location.address.key()
    }
}

/// The blocks that a loop leaves to, if each can take a store and is entered from nowhere else.
fn find_exits(view: &View, of: Loop) -> Option<SmallVec<[Block; 4]>> {
    let (cfg, loops) = (&view.flow.cfg, view.flow.loops());
    let mut exits = SmallVec::new();
    for &exit in
        loops.blocks(of).iter().flat_map(|&block| cfg.successors(block)).filter(|&&target| !loops.contains(of, target))
    {
        if !exits.contains(&exit) {
            let is_dedicated = cfg.predecessors(exit).iter().all(|&from| loops.contains(of, from));
            if !is_dedicated || view.func.first_insertion_point(exit).is_none() || exits.len() == MAX_EXITS {
                return None;
            }
            exits.push(exit);
        }
    }
    // A loop that never ends would never store.
    (!exits.is_empty()).then_some(exits)
}

fn apply(editor: &mut Editor, promoter: &mut Promoter, store: Store, plan: Plan) {
    let (ctx, flow) = (editor.ctx(), editor.flow());
    let ty = editor.func().type_of(ctx, store.value);
    let tag = |func: &mut memopt_ir::Function, new: Inst| {
        if plan.keeps_tags {
            func.set_metadata(ctx, new, MdKind::TBAA, func.metadata(ctx, store.inst, MdKind::TBAA));
            plan.members.iter().for_each(|&member| merge::merge_access_metadata(ctx, func, new, member));
        }
        new
    };

    let mut events = Vec::new();
    let entry = editor.func().terminator(plan.preheader);
    let pointer = plan.rebuilt.map_or(store.pointer, |address| {
        let terms = editor.view().terms(address);
        editor.insert(Position::Before(entry), None, |cursor| build_address(cursor, address, &terms, store.pointer))
    });
    let initial = plan.can_load.then(|| {
        editor.insert(Position::Before(entry), None, |cursor| {
            let load = cursor.load(ty, pointer, plan.align);
            cursor.func.derive_name(load, store.pointer, ".promoted");
            tag(cursor.func, load)
        })
    });
    let poison = ctx.poison(ty).into();
    events.push(Event::Write { at: entry, value: initial.map_or(poison, Into::into) });
    let mut gone: Vec<Inst> = Vec::new();
    for &member in &plan.members {
        let stored = editor.func().as_store(member).map(|store| store.value);
        events.push(stored.map_or(Event::Read(member), |value| Event::Write { at: member, value }));
        gone.extend((stored.is_none() || plan.exits.is_some()).then_some(member));
    }
    for &exit in plan.exits.iter().flatten() {
        let start = editor.func().first_insertion_point(exit).expect("the exit was checked");
        // A stand-in for the value at the exit, which the promoter replaces like any load.
        let last_value = editor.insert(Position::Before(start), editor.func().location(store.inst), |cursor| {
            let last_value = cursor.inst(Op::Freeze, ty, &[poison]);
            let sunk = cursor.store(last_value.into(), pointer, plan.align);
            tag(cursor.func, sunk);
            last_value
        });
        events.push(Event::Read(last_value));
        gone.push(last_value);
    }

    let calls = editor.calls_through(&gone);
    promoter.promote(ctx, editor.values_mut(), flow, ty, store.pointer, &events, poison);
    gone.into_iter().for_each(|inst| editor.erase(inst));
    calls.into_iter().for_each(|call| editor.modify(call, |_| {}));
    if let Some(unused) = initial.filter(|&load| !editor.func().is_used(load)) {
        editor.erase(unused);
    }
}
