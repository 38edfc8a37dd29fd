//! The one way to change a function while keeping its MemorySSA.
//!
//! The editor adds, moves, changes and erases instructions, one at a time. Edges change in
//! [batches](crate::CfgEdits).

pub(crate) mod cfg_edits;
pub mod merge;

use cranelift_entity::EntityRef;
use memopt_ir::cfg::Flow;
use memopt_ir::{Context, Cursor, Function, Inst, Md, Position, Value};
use smallvec::SmallVec;

use crate::local::index::Index;
use crate::{AccessKind, BaseKind, Effects, Memory, ModuleFacts, View};

/// Changes one function's instructions, in its reachable blocks, and keeps its [`Memory`] in step.
pub struct Editor<'a> {
    ctx: &'a Context,
    facts: &'a ModuleFacts,
    flow: &'a Flow,
    func: &'a mut Function,
    memory: &'a mut Memory,
}

impl<'a> Editor<'a> {
    /// An editor for the function that `flow` and `memory` were built for.
    pub fn new(
        ctx: &'a Context,
        facts: &'a ModuleFacts,
        func: &'a mut Function,
        flow: &'a Flow,
        memory: &'a mut Memory,
    ) -> Self {
        Self { ctx, facts, flow, func, memory }
    }

    /// The function and its analyses, as they are now.
    #[inline]
    pub fn view(&self) -> View<'_> {
        View { ctx: self.ctx, func: self.func, flow: self.flow, facts: self.facts, memory: self.memory }
    }

    /// The module's tables.
    #[inline]
    pub fn ctx(&self) -> &'a Context {
        self.ctx
    }

    /// The control flow, which no edit changes.
    #[inline]
    pub fn flow(&self) -> &'a Flow {
        self.flow
    }

    /// The function.
    #[inline]
    pub fn func(&self) -> &Function {
        self.func
    }

    /// The function, for changes that neither touch an access nor give a pointer away: names, locations, phis and
    /// arithmetic, and replacing a value by an equal one.
    #[inline]
    pub fn values_mut(&mut self) -> &mut Function {
        self.func
    }

    /// Creates instructions at `position`, with this debug location.
    pub fn insert<T>(&mut self, position: Position, location: Option<Md>, build: impl FnOnce(&mut Cursor) -> T) -> T {
        let first_new = self.func.inst_capacity();
        let mut cursor = Cursor::new(self.ctx, self.func, position);
        cursor.location = location;
        let result = build(&mut cursor);
        for inst in (first_new..self.func.inst_capacity()).map(Inst::new) {
            if self.func.is_live(inst) {
                self.register(inst);
            }
        }
        result
    }

    /// Creates instructions just before `inst`, with its debug location.
    pub fn insert_before<T>(&mut self, inst: Inst, build: impl FnOnce(&mut Cursor) -> T) -> T {
        self.insert(Position::Before(inst), self.func.location(inst), build)
    }

    /// Changes the operands, attributes or metadata of `inst`, or moves it.
    pub fn modify(&mut self, inst: Inst, change: impl FnOnce(&mut Function)) {
        self.unregister(inst, true);
        change(self.func);
        self.register(inst);
    }

    /// Erases `inst`, which nothing uses.
    #[inline]
    pub fn erase(&mut self, inst: Inst) {
        self.with_index(|index, view| index.note_escapes(view, inst));
        self.unregister(inst, false);
        self.func.erase(inst);
    }

    /// Erases `inst`, which nothing uses, and then whatever only it kept alive.
    pub fn erase_with_operands(&mut self, inst: Inst) {
        let mut pending: SmallVec<[Inst; 8]> =
            self.func.operands(inst).iter().filter_map(|operand| operand.as_inst()).collect();
        self.erase(inst);
        while let Some(inst) = pending.pop() {
            if self.func.is_live(inst) && self.view().effects().is_dead(inst) {
                pending.extend(self.func.operands(inst).iter().filter_map(|operand| operand.as_inst()));
                self.erase(inst);
            }
        }
    }

    /// Puts `value`, which is equal to the result of `inst`, in its place.
    #[inline]
    pub fn replace_and_erase(&mut self, inst: Inst, value: Value) {
        self.erase(inst);
        self.replace_uses(inst, value);
    }

    /// Makes the users of `inst` use `value`, which is equal to its result.
    #[inline]
    pub fn replace_uses(&mut self, inst: Inst, value: Value) {
        let calls = if self.ctx.as_global(value).is_some() { self.calls_through(&[inst]) } else { SmallVec::new() };
        self.func.replace_uses(inst, value);
        calls.into_iter().for_each(|call| self.modify(call, |_| {}));
    }

    /// The calls whose callee is one of `values`. If that becomes a known function, they gain its attributes.
    #[doc(hidden)]
    pub fn calls_through(&self, values: &[Inst]) -> SmallVec<[Inst; 2]> {
        let func = &*self.func;
        let users = values
            .iter()
            .flat_map(|&value| func.uses(value))
            .filter(|&slot| func.use_position(slot) == 0)
            .map(|slot| func.user(slot));
        users.filter(|&user| func.op(user).call_sig().is_some() && self.memory.ssa.kind(user).is_some()).collect()
    }

    /// Replaces `gone` by `kept`, an earlier instruction that computes the same.
    #[inline]
    pub fn merge(&mut self, kept: Inst, gone: Inst) {
        self.weaken_to_replace(kept, gone);
        self.replace_and_erase(gone, kept.into());
    }

    /// Drops what `kept` promises and `gone` does not, so that its result can stand for that of `gone`.
    #[inline]
    pub fn weaken_to_replace(&mut self, kept: Inst, gone: Inst) {
        let before = (self.func.flags(kept), self.func.attachments(kept));
        merge::weaken_to_replace(self.ctx, self.func, kept, gone);
        if before != (self.func.flags(kept), self.func.attachments(kept)) {
            self.memory.addresses.get_mut().forget_flags(self.func.op(kept));
            self.memory.alias.forget_origins();
            self.memory.walker.get_mut().forget();
        }
    }

    /// Replaces the object `gone` by `kept`, a pointer to other storage that now serves for both, and applies `change`
    /// to each of their `accesses`.
    pub fn merge_objects(&mut self, gone: Inst, kept: Value, accesses: &[Inst], change: impl Fn(&mut Function, Inst)) {
        let object = self.view().address(kept).base;
        self.replace_and_erase(gone, kept);
        self.memory.escapes.get_mut().forget(object);
        self.memory.alias.forget_origins();
        for &access in accesses {
            self.modify(access, |func| change(func, access));
        }
    }

    fn register(&mut self, inst: Inst) {
        let effects = Effects { ctx: self.ctx, func: self.func, facts: self.facts };
        if let Some(kind) = self.memory.ssa.add(effects, self.flow, inst) {
            self.with_index(|index, view| index.file(view, inst));
            if kind == AccessKind::Def {
                self.memory.walker.get_mut().forget();
            }
        }
        self.forget_escapes_through(inst);
    }

    #[inline]
    fn unregister(&mut self, inst: Inst, will_return: bool) {
        if self.memory.ssa.kind(inst).is_some() {
            self.with_index(|index, view| index.unfile(view, inst));
            self.memory.ssa.remove(self.func, inst, will_return);
        }
    }

    #[inline]
    fn with_index(&mut self, change: impl FnOnce(&mut Index, &View)) {
        if let Some(mut index) = self.memory.index.take() {
            change(&mut index, &self.view());
            self.memory.index.put_back(index);
        }
    }

    /// Has capture tracking look again at each object that `inst`, which is new or has moved, gives away.
    fn forget_escapes_through(&mut self, inst: Inst) {
        for address in self.view().given_away_by(inst) {
            let escapes = self.memory.escapes.get_mut();
            match address.kind {
                BaseKind::Merge | BaseKind::Opaque => escapes.clear(),
                _ => escapes.forget(address.base),
            }
        }
    }
}
