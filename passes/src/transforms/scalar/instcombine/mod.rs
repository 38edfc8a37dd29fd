//! `instcombine`: rewrites a few instructions at a time into fewer, or into the one form that other passes expect.
//!
//! ```llvm
//! ; before                          ; after
//! %a = add i32 %x, 1                %c = icmp eq i32 %x, 4
//! %b = add i32 %a, 2
//! %c = icmp eq i32 %b, 7
//! ```
//!
//! The integer algebra is the table `rules.txt`, each line of which a solver has proved. The rest needs more than a term:
//!
//! - `bits` replaces what the known bits and ranges decide, and adds the flags that they prove.
//! - `pointers` folds offsets, and the differences and comparisons of addresses.
//! - `merges` moves operations through phis and selects.
//! - `control` tidies branches, and sinks an instruction to the one successor that uses it.
//! - `calls` knows intrinsics, and `library` the C library.
//!
//! Invariant: an instruction is replaced only by a value that refines it, so what is known of its users stays true.
//! Cost: one sweep in reverse postorder. A rewrite brings back only the instructions next to it.

mod algebra;
mod bits;
mod calls;
mod control;
mod library;
mod merges;
mod pointers;

use cranelift_entity::{EntityRef, SecondaryMap};
use memopt_ir::cfg::Flow;
use memopt_ir::facts::Known;
use memopt_ir::{Context, Cursor, Flags, Function, Inst, Op, Type, Value, fold};
use memopt_memssa::{Effects, ModuleFacts};

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::tables::filled;
use crate::{PassInfo, Report, Statistic, Unit};

statistics!("instcombine" {
    SIMPLIFIED "instructions replaced by a simpler value",
    BY_RULE "instructions rewritten by a rule of the table",
    BY_BITS "instructions decided by known bits and ranges",
    POINTERS "address computations folded",
    MERGES "operations moved through phis and selects",
    CALLS "calls folded",
    BRANCHES "branches and switches given a simpler condition",
    SUNK "instructions sunk to the block that uses them",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ignored_parameters: &["max-iterations", "verify-fixpoint", "use-loop-info"],
    ..PassInfo::new("instcombine", "Rewrites instructions into fewer or simpler ones", Action::Function(run))
};

/// How many rewrites a function may have for each instruction. Real code needs less than one; the limit is there in
/// case two rules ever undo each other.
const REWRITES_PER_INST: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Default)]
enum State {
    /// The sweep has yet to come here, or never will.
    #[default]
    Ahead,
    Queued,
    Done,
}

pub(crate) struct Combiner<'a> {
    ctx: &'a Context,
    facts: &'a ModuleFacts,
    func: &'a mut Function,
    flow: &'a Flow,
    report: &'a mut Report,
    /// The instruction being rewritten. New ones go before it.
    current: Inst,
    states: SecondaryMap<Inst, State>,
    /// For each integer that is done, one more than its place in `knowledge`.
    knowledge_at: SecondaryMap<Inst, u32>,
    knowledge: Vec<Known>,
    pending: Vec<Inst>,
    rewrites_left: usize,
}

fn run(unit: &mut Unit) {
    let (ctx, facts, flow) = (unit.ctx, unit.facts, unit.flow());
    let (func, report) = unit.edit_freely();
    let order: Vec<Inst> = flow.cfg.reverse_postorder().iter().flat_map(|&block| func.insts(block)).collect();
    let (states, knowledge_at) = (filled(func.inst_capacity()), filled(func.inst_capacity()));
    let (current, rewrites_left) = (order[0], REWRITES_PER_INST * order.len() + 16);
    let (knowledge, pending) = Default::default();
    let mut combiner = Combiner {
        ctx,
        facts,
        func,
        flow: &flow,
        report,
        current,
        states,
        knowledge_at,
        knowledge,
        pending,
        rewrites_left,
    };
    for &inst in &order {
        combiner.pending.push(inst);
        while let Some(inst) = combiner.pending.pop() {
            combiner.visit(inst);
        }
    }
    // From the bottom up, so that an instruction's operands can follow it.
    order.iter().rev().for_each(|&inst| combiner.sink(inst));
}

impl Combiner<'_> {
    fn effects(&self) -> Effects<'_> {
        Effects { ctx: self.ctx, func: self.func, facts: self.facts }
    }

    fn visit(&mut self, inst: Inst) {
        if !self.func.is_live(inst) {
            return;
        }
        self.states[inst] = State::Done;
        if self.effects().is_dead(inst) {
            return self.erase(inst);
        }
        if self.rewrites_left == 0 {
            return;
        }
        self.current = inst;
        let first_new = self.func.inst_capacity();
        let Some((value, statistic)) = self.rewrite(inst) else { return };
        self.rewrites_left -= 1;
        self.report.count(statistic);
        if value == inst.into() {
            self.revisit(inst);
        } else {
            self.replace(inst, value, first_new);
        }
        for new in (first_new..self.func.inst_capacity()).rev().map(Inst::new) {
            self.states[new] = State::Queued;
            self.pending.push(new);
        }
    }

    /// What should stand for `inst`. That is `inst` itself if it has been changed in place.
    fn rewrite(&mut self, inst: Inst) -> Option<(Value, &'static Statistic)> {
        let op = self.func.op(inst);
        if op.is_terminator() {
            return self.simplify_condition(inst).map(|value| (value, &BRANCHES));
        }
        if self.func.inst_type(inst) == Type::VOID {
            return self.fold_call(inst).map(|value| (value, &CALLS));
        }
        self.put_constant_last(inst);
        if let Some(value) = fold::simplify(self.ctx, self.func, self.flow, inst) {
            return Some((value, &SIMPLIFIED));
        }
        if let Some(value) = self.apply_known_bits(inst) {
            return Some((value, &BY_BITS));
        }
        if let Some(value) = self.fold_merge(inst) {
            return Some((value, &MERGES));
        }
        let first_new = self.func.inst_capacity();
        if let Some(value) = algebra::rewrite(self, inst) {
            if let Some(new) = value.as_inst().filter(|new| new.index() >= first_new) {
                self.keep_direction(inst, new);
            }
            return Some((value, &BY_RULE));
        }
        if let Some(value) = self.fold_pointers(inst) {
            return Some((value, &POINTERS));
        }
        self.fold_call(inst).map(|value| (value, &CALLS))
    }

    fn put_constant_last(&mut self, inst: Inst) {
        use memopt_ir::Intrinsic::{SMax, SMin, UMax, UMin};
        let (swapped, first) = match self.func.op(inst) {
            Op::Binary(op) if op.is_commutative() => (Op::Binary(op), 0),
            Op::ICmp(relation) => (Op::ICmp(relation.swapped()), 0),
            op if matches!(self.func.intrinsic(self.ctx, inst), Some(UMin | UMax | SMin | SMax)) => (op, 1),
            _ => return,
        };
        let (left, right) = (self.func.operand(inst, first), self.func.operand(inst, first + 1));
        if left.is_const() && !right.is_const() {
            self.func.set_op(inst, swapped);
            self.func.set_operand(inst, first, right);
            self.func.set_operand(inst, first + 1, left);
            if first == 1 {
                self.func.edit_call_attrs(self.ctx, inst, |attrs| attrs.params.clear());
            }
        }
    }

    /// Undoes the exchange of operands by which a rule for `<` has matched a `>`. A code generator can answer `x == y`
    /// and `x > y` with one comparison, but not `x == y` and `y < x`.
    fn keep_direction(&mut self, old: Inst, new: Inst) {
        use memopt_ir::IntPred::{Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        if let (Op::ICmp(Ugt | Uge | Sgt | Sge), Op::ICmp(relation @ (Ult | Ule | Slt | Sle)), &[left, right]) =
            (self.func.op(old), self.func.op(new), self.func.operands(new))
            && !right.is_const()
        {
            self.func.set_op(new, Op::ICmp(relation.swapped()));
            self.func.set_operand(new, 0, right);
            self.func.set_operand(new, 1, left);
        }
    }

    /// Adds an instruction before the current one.
    fn add(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        let inst = Cursor::before(self.ctx, self.func, self.current).inst(op, ty, operands);
        self.func.set_flags(inst, flags);
        inst.into()
    }

    fn revisit(&mut self, inst: Inst) {
        if self.states[inst] == State::Done {
            self.states[inst] = State::Queued;
            self.pending.push(inst);
        }
    }

    fn replace(&mut self, inst: Inst, value: Value, first_new: usize) {
        if value.as_inst().is_some_and(|new| new.index() >= first_new) && !self.func.name(inst).is_empty() {
            self.func.derive_name(value, inst, "");
        }
        for user in self.func.users(inst) {
            if self.states[user] == State::Done {
                self.states[user] = State::Queued;
                self.pending.push(user);
            }
        }
        if self.func.inst_type(inst) != Type::VOID {
            self.func.replace_uses(inst, value);
        }
        self.erase(inst);
    }

    fn erase(&mut self, inst: Inst) {
        self.func.erase(inst);
        for position in 0..self.func.operands(inst).len() {
            self.release(self.func.operand(inst, position));
        }
    }

    /// Looks again at a value that has lost a use, and so may be dead, or have one use left that can now absorb it.
    fn release(&mut self, value: Value) {
        let Some(inst) = value.as_inst() else { return };
        if !self.func.is_used(inst) {
            self.revisit(inst);
        } else if let Some(user) = self.func.single_user(inst) {
            self.revisit(user);
        }
    }

    fn set_operand(&mut self, inst: Inst, position: usize, value: Value) {
        let old = self.func.operand(inst, position);
        self.func.set_operand(inst, position, value);
        self.release(old);
    }

    #[inline]
    fn width(&self, value: Value) -> Option<u32> {
        Known::width(self.ctx, self.func, value)
    }

    #[inline]
    fn known(&self, value: Value, bits: u32) -> Known {
        match value.as_inst().and_then(|inst| self.knowledge_at[inst].checked_sub(1)) {
            Some(place) => self.knowledge[place as usize],
            None => Known::of_leaf(self.ctx, self.func, value, bits),
        }
    }
}
