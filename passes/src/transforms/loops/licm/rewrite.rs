//! Carries out a promotion.

use memopt_ir::ssa::{Event, Promoter};
use memopt_ir::{
    Access, Align, Block, Const, Context, Cursor, Function, Inst, MdKind, ModRef, Op, Position, Type, Value,
};
use memopt_memssa::{Address, Editor, merge};
use smallvec::SmallVec;

use crate::utils::addresses::build_address;

pub(super) struct Sinking {
    pub(super) exits: SmallVec<[Block; 4]>,
    /// Whether the new stores run only if one of the old ones would have.
    pub(super) is_flagged: bool,
}

pub(super) struct Plan {
    pub(super) ty: Type,
    pub(super) pointer: Value,
    pub(super) members: SmallVec<[Inst; 8]>,
    pub(super) interruptions: SmallVec<[(Inst, ModRef); 2]>,
    pub(super) preheader: Block,
    pub(super) align: Align,
    /// Whether the location may be loaded in the preheader. If not, its value there is never needed.
    pub(super) can_load: bool,
    /// Whether a member is sure to run, so that the tags of all together are true.
    pub(super) keeps_tags: bool,
    /// The address, if no member that is sure to run uses `pointer`, which may then be poison.
    pub(super) rebuilt: Option<Address>,
    /// Where the stores go; `None` if they stay.
    pub(super) sinking: Option<Sinking>,
}

/// A store that is to run only if a flag is set. Until the graph may change it is volatile, so that nothing relies on it.
pub(super) struct Guard {
    store: Inst,
    /// An instruction whose operand is the flag.
    holder: Inst,
}

#[derive(Default)]
pub(super) struct Rewriter {
    promoter: Promoter,
    pub(super) guards: Vec<Guard>,
}

impl Rewriter {
    /// Calls `fix` with each new access that no later promotion should start from.
    pub(super) fn apply(&mut self, editor: &mut Editor, plan: Plan, mut fix: impl FnMut(Inst)) {
        let (ctx, flow, ty, first) = (editor.ctx(), editor.flow(), plan.ty, plan.members[0]);
        let tag = |func: &mut Function, new: Inst| {
            if plan.keeps_tags {
                func.set_metadata(ctx, new, MdKind::TBAA, func.metadata(ctx, first, MdKind::TBAA));
                plan.members.iter().for_each(|&member| merge::merge_access_metadata(ctx, func, new, member));
            }
            new
        };
        let entry = editor.func().terminator(plan.preheader);
        let pointer = plan.rebuilt.map_or(plan.pointer, |address| {
            let terms = editor.view().terms(address);
            editor.insert(Position::Before(entry), None, |cursor| build_address(cursor, address, &terms, plan.pointer))
        });
        let load = |cursor: &mut Cursor| {
            let load = cursor.load(ty, pointer, plan.align);
            cursor.func.derive_name(load, plan.pointer, ".promoted");
            tag(cursor.func, load)
        };

        let mut loads: SmallVec<[Inst; 2]> =
            plan.can_load.then(|| editor.insert(Position::Before(entry), None, load)).into_iter().collect();
        let (poison, clear): (Value, Value) = (ctx.poison(ty).into(), Const::FALSE.into());
        let mut values = vec![Event::Write { at: entry, value: loads.first().map_or(poison, |&load| load.into()) }];
        let mut flags = vec![Event::Write { at: entry, value: clear }];
        let mut gone: Vec<Inst> = Vec::new();
        for &member in &plan.members {
            let stored = editor.func().as_store(member).map(|store| store.value);
            values.push(stored.map_or(Event::Read(member), |value| Event::Write { at: member, value }));
            flags.extend(stored.map(|_| Event::Write { at: member, value: Const::TRUE.into() }));
            gone.extend((stored.is_none() || plan.sinking.is_some()).then_some(member));
        }
        for &(call, effects) in &plan.interruptions {
            flags.push(Event::Write { at: call, value: clear });
            if effects.may_write() && plan.can_load {
                let reload = editor.insert(editor.func().after(call), editor.func().location(call), load);
                values.push(Event::Write { at: reload, value: reload.into() });
                loads.push(reload);
                fix(reload);
            }
        }

        let is_flagged = plan.sinking.as_ref().is_some_and(|sinking| sinking.is_flagged);
        let start_of = |&exit: &Block| editor.func().first_insertion_point(exit).expect("the exit was checked");
        let calls = plan.interruptions.iter().map(|&(call, _)| call);
        let places: Vec<Inst> =
            plan.sinking.iter().flat_map(|sinking| sinking.exits.iter().map(start_of).chain(calls.clone())).collect();
        for place in places {
            editor.insert(Position::Before(place), editor.func().location(first), |cursor| {
                // A stand-in for the value there, which the promoter replaces like any load.
                let mut read = |cursor: &mut Cursor, events: &mut Vec<Event>, like: Value| {
                    let stand_in = cursor.inst(Op::Freeze, cursor.type_of(like), &[like]);
                    events.push(Event::Read(stand_in));
                    gone.push(stand_in);
                    Value::from(stand_in)
                };
                let (value, flag) =
                    (read(cursor, &mut values, poison), is_flagged.then(|| read(cursor, &mut flags, clear)));
                let holder = flag.map(|flag| cursor.inst(Op::Freeze, Type::I1, &[flag]));
                let store = cursor.inst(
                    Op::Store(Access { volatile: is_flagged, ..Access::plain(plan.align) }),
                    Type::VOID,
                    &[value, pointer],
                );
                self.guards.extend(holder.map(|holder| Guard { store, holder }));
                if is_flagged || !plan.interruptions.is_empty() {
                    fix(store);
                }
                tag(cursor.func, store);
            });
        }

        let calls = editor.calls_through(&gone);
        if is_flagged {
            self.promoter.promote(ctx, editor.values_mut(), flow, Type::I1, clear, &flags, clear);
        }
        self.promoter.promote(ctx, editor.values_mut(), flow, ty, plan.pointer, &values, poison);
        gone.into_iter().for_each(|inst| editor.erase(inst));
        calls.into_iter().for_each(|call| editor.modify(call, |_| {}));
        loads.retain(|load| !editor.func().is_used(*load));
        loads.into_iter().for_each(|unused| editor.erase(unused));
    }
}

impl Guard {
    /// Puts the store behind a branch on its flag.
    pub(super) fn apply(self, ctx: &Context, func: &mut Function) {
        let (head, flag) = (func.block_of(self.store), func.operand(self.holder, 0));
        let access = func.as_store(self.store).expect("it is a store").access;
        func.set_op(self.store, Op::Store(Access { volatile: false, ..access }));
        func.erase(self.holder);
        let rest = func.split_block(func.next_inst(self.store).expect("a store is no terminator"));
        let guarded = func.split_block(self.store);
        func.derive_name(guarded, head, ".store");
        let jump = func.terminator(head);
        Cursor::before(ctx, func, jump).branch(flag, guarded, rest);
        func.erase(jump);
    }
}
