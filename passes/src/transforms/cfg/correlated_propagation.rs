//! `correlated-propagation`: uses what the branches on the way to a block have shown.
//!
//! ```llvm
//! ; before                                    ; after
//!   %small = icmp ult i32 %x, 10                %small = icmp ult i32 %x, 10
//!   br i1 %small, label %then, label %else      br i1 %small, label %then, label %else
//! then:                                       then:
//!   %wide = sext i32 %x to i64                  %wide = zext nneg i32 %x to i64
//!   %fits = icmp slt i32 %x, 100                ; %fits is true
//! ```
//!
//! One walk of the dominator tree keeps a bound for each integer, and the possible orders of each pair that has been
//! compared. Entering a block by its only edge narrows them, and leaving its subtree undoes that.
//!
//! Cost: linear. The searches for a counter's range and for a null pointer have a fixed size.

use cranelift_entity::{EntityRef, SecondaryMap};
use memopt_ir::cfg::Flow;
use memopt_ir::facts::{Known, Ranges};
use memopt_ir::{
    BinOp, Block, CastOp, Const, Context, Flags, Function, Inst, IntPred, Intrinsic, Op, Type, Value, ValueKind,
};
use memopt_memssa::{Effects, ModuleFacts};
use rustc_hash::FxHashMap;

use crate::analysis::guards::{self, Guard, Guards, Orders};
use crate::analysis::non_null::is_non_null;
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::edges::set_terminator;
use crate::utils::flags::proven_flags;
use crate::utils::tables::filled;
use crate::utils::weights::{set_weights, weights};
use crate::{PassInfo, Report, Unit};

statistics!("correlated-propagation" {
    DECIDED "values decided by the branches before them",
    UNSIGNED "signed operations made unsigned",
    CASES "switches that lost impossible cases",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("correlated-propagation", "Uses the ranges that branches imply", Action::Function(run))
};

/// How many of the latest facts are searched for a value between two that are compared.
const MAX_RECENT_FACTS: usize = 32;
/// Larger phis learn nothing from their edges.
const MAX_INCOMING: usize = 16;

enum Undo {
    Bound(Value, u32),
    Orders((Value, Value), Orders),
}

struct Walk<'a> {
    ctx: &'a Context,
    facts: &'a ModuleFacts,
    func: &'a mut Function,
    flow: &'a Flow,
    report: &'a mut Report,
    /// For each instruction and argument, one more than the place of its bound in `bounds`.
    of_insts: SecondaryMap<Inst, u32>,
    of_args: Vec<u32>,
    bounds: Vec<Known>,
    orders: FxHashMap<(Value, Value), Orders>,
    /// The bound that a phi's operand had at the end of its block.
    at_exit: FxHashMap<(Inst, Block), Known>,
    undo: Vec<Undo>,
    /// The switches with impossible cases, and what they test. Edges change only after the walk.
    switches: Vec<(Block, Known)>,
}

fn run(unit: &mut Unit) {
    let (ctx, facts, flow) = (unit.ctx, unit.facts, unit.flow());
    if flow.cfg.reverse_postorder().len() == 1 {
        return;
    }
    let (func, report) = unit.edit_freely();
    let (of_insts, of_args) = (filled(func.inst_capacity()), vec![0; func.args().len()]);
    let (bounds, orders, at_exit, undo, switches) = Default::default();
    let mut walk =
        Walk { ctx, facts, func, flow: &flow, report, of_insts, of_args, bounds, orders, at_exit, undo, switches };
    // Children are taken in reverse postorder, so a merge comes after the blocks that lead to it.
    let mut pending = vec![(walk.func.entry(), 0)];
    while let Some((block, mark)) = pending.pop() {
        walk.undo_to(mark);
        walk.visit(block);
        let first = pending.len();
        pending.extend(flow.dom.children(block).map(|child| (child, walk.undo.len())));
        pending[first..].sort_by_key(|&(child, _)| !flow.cfg.rank(child));
    }
    for (block, tested) in std::mem::take(&mut walk.switches) {
        walk.drop_cases(block, tested);
    }
}

impl Walk<'_> {
    fn known(&self, value: Value, bits: u32) -> Known {
        let place = match value.kind() {
            ValueKind::Inst(inst) => self.of_insts[inst],
            ValueKind::Arg(arg) => self.of_args[arg.index()],
            _ => 0,
        };
        place
            .checked_sub(1)
            .map_or_else(|| Known::of_leaf(self.ctx, self.func, value, bits), |it| self.bounds[it as usize])
    }

    /// Points `value` at another bound, and gives the place of the one it had.
    fn set_place(&mut self, value: Value, place: u32) -> u32 {
        match value.kind() {
            ValueKind::Inst(inst) => std::mem::replace(&mut self.of_insts[inst], place),
            ValueKind::Arg(arg) => std::mem::replace(&mut self.of_args[arg.index()], place),
            _ => 0,
        }
    }

    fn set_bound(&mut self, value: Value, bound: Known) -> u32 {
        self.bounds.push(bound);
        self.set_place(value, self.bounds.len() as u32)
    }

    fn undo_to(&mut self, mark: usize) {
        while self.undo.len() > mark {
            match self.undo.pop().expect("it is not empty") {
                Undo::Bound(value, place) => _ = self.set_place(value, place),
                Undo::Orders(pair, orders) => _ = self.orders.insert(pair, orders),
            }
        }
    }

    fn orders(&self, left: Value, right: Value) -> Orders {
        self.orders.get(&(left, right)).copied().unwrap_or(Orders::ANY)
    }

    fn assume(&mut self, guards: &[Guard]) {
        for &guard in guards {
            for (value, bound) in guard.bounds(self.ctx, self.func, |value, bits| self.known(value, bits)) {
                if let Some(both) = self.known(value, bound.bits).intersect(bound) {
                    let old = self.set_bound(value, both);
                    self.undo.push(Undo::Bound(value, old));
                }
            }
            if self.func.type_of(self.ctx, guard.left) != Type::I1 {
                for pair in
                    [(guard.left, guard.right), (guard.right, guard.left)].into_iter().filter(|it| !it.0.is_const())
                {
                    let old = self.orders(pair.0, pair.1);
                    self.orders.insert(pair, old.and(guard.orders(pair.0, pair.1)));
                    self.undo.push(Undo::Orders(pair, old));
                }
            }
        }
    }

    fn visit(&mut self, block: Block) {
        let mut guards = Guards::new();
        if let &[from] = self.flow.cfg.predecessors(block) {
            guards::on_edge(self.ctx, self.func, from, block, &mut guards);
            self.assume(&guards);
        }
        let mut next = self.func.first_inst(block);
        while let Some(inst) = next {
            next = self.func.next_inst(inst);
            self.visit_inst(inst);
        }
        for &target in self.flow.cfg.successors(block) {
            for phi in self.func.phis(target).filter(|&phi| self.func.incoming(phi).len() <= MAX_INCOMING) {
                let value = self.func.incoming_from(phi, block).filter(|value| !value.is_const());
                if let Some((value, bits)) = value.zip(Known::width(self.ctx, self.func, phi.into())) {
                    self.at_exit.insert((phi, block), self.known(value, bits));
                }
            }
        }
    }

    /// What is known of the operand of `phi` that comes from `from`.
    fn on_edge(&self, phi: Inst, value: Value, from: Block, bits: u32) -> Known {
        let mut known = self.at_exit.get(&(phi, from)).copied().unwrap_or_else(|| self.known(value, bits));
        if !value.is_const() && self.func.op(self.func.terminator(from)) == Op::CondBr {
            let mut guards = Guards::new();
            guards::on_edge(self.ctx, self.func, from, self.func.block_of(phi), &mut guards);
            for guard in guards.into_iter().filter(|guard| guard.left == value) {
                known = known.given(guard.relation, self.known(guard.right, bits)).unwrap_or(known);
            }
        }
        known
    }

    fn visit_inst(&mut self, inst: Inst) {
        let (ctx, op) = (self.ctx, self.func.op(inst));
        match (op, self.func.operands(inst)) {
            (Op::Call(_), &[_, condition, ..]) if self.func.intrinsic(ctx, inst) == Some(Intrinsic::Assume) => {
                let mut guards = Guards::new();
                guards::of_condition(self.func, condition, true, &mut guards);
                return self.assume(&guards);
            }
            (Op::CondBr | Op::Select, &[condition, ..])
                if !condition.is_const() && self.func.type_of(ctx, condition) == Type::I1 =>
            {
                if let Some(holds) = self.known(condition, 1).constant() {
                    self.func.set_operand(inst, 0, Const::bool(holds == 1).into());
                    self.report.count(&DECIDED);
                }
            }
            (Op::Switch, &[tested, ..]) if let Some(bits) = Known::width(ctx, self.func, tested) => {
                self.switches.push((self.func.block_of(inst), self.known(tested, bits)));
            }
            _ => {}
        }
        let Some(bits) = Known::width(ctx, self.func, inst.into()) else { return };
        let known = match op {
            Op::Phi => {
                Known::of_phi(ctx, self.func, inst, bits, &mut |value, from| self.on_edge(inst, value, from, bits))
                    .map(|known| self.bound_counter(inst, known))
            }
            Op::Binary(BinOp::Sub) if self.func.flags(inst).contains(Flags::NSW) => self.difference(inst, bits),
            Op::ICmp(relation) => self.compare(inst, relation).map(|holds| Known::exactly(holds.into(), 1)),
            _ => None,
        };
        let known = known
            .unwrap_or_else(|| Known::of_inst(ctx, self.func, inst, bits, &mut |value, bits| self.known(value, bits)));
        if let Some(constant) = known.constant().filter(|_| op.is_arithmetic() || op == Op::Phi) {
            self.func.replace_and_erase(inst, ctx.uint(self.func.inst_type(inst), constant.into()));
            return self.report.count(&DECIDED);
        }
        if known != Known::any(bits) {
            self.set_bound(inst.into(), known);
        }
        if op == Op::Phi {
            return self.decide_incoming(inst, bits);
        }
        self.drop_sign(inst);
        let mut flags = proven_flags(ctx, self.func, inst, &mut |value, bits| self.known(value, bits));
        if let (Op::Binary(BinOp::Sub), &[left, right]) = (op, self.func.operands(inst))
            && self.orders(left, right).decide(IntPred::Uge) == Some(true)
        {
            flags |= Flags::NUW;
        }
        self.func.set_flags(inst, self.func.flags(inst) | flags);
    }

    /// A difference that does not wrap is not negative if its operands are in order.
    fn difference(&self, sub: Inst, bits: u32) -> Option<Known> {
        self.orders(self.func.operand(sub, 0), self.func.operand(sub, 1))
            .decide(IntPred::Sge)
            .filter(|&holds| holds)?;
        Known::of_inst(self.ctx, self.func, sub, bits, &mut |value, bits| self.known(value, bits))
            .given(IntPred::Sge, Known::exactly(0, bits))
    }

    /// Gives a flag's phi the constant that an edge implies, which `jump-threading` can then follow.
    fn decide_incoming(&mut self, phi: Inst, bits: u32) {
        let edges = self.func.incoming(phi).len();
        if bits != 1 || edges > MAX_INCOMING {
            return;
        }
        for place in 0..edges {
            let (value, from) = self.func.incoming(phi).nth(place).expect("the phi has so many edges");
            if !value.is_const()
                && let Some(holds) = self.on_edge(phi, value, from, 1).constant()
            {
                self.func.set_operand(phi, 2 * place, Const::bool(holds == 1).into());
            }
        }
    }

    fn compare(&self, test: Inst, relation: IntPred) -> Option<bool> {
        let (func, left, right) = (&*self.func, self.func.operand(test, 0), self.func.operand(test, 1));
        let (orders, effects) = (self.orders(left, right), Effects { ctx: self.ctx, func, facts: self.facts });
        orders.decide(relation).or_else(|| {
            let more = match () {
                () if !right.is_const() && !matches!(relation, IntPred::Eq | IntPred::Ne) => {
                    self.chained_orders(left, right)
                }
                () if self.ctx.is_zero(right) && is_non_null(effects, self.flow, left, test) => Orders::of(IntPred::Ne),
                () => return None,
            };
            orders.and(more).decide(relation)
        })
    }

    /// What follows from the latest comparisons of `left` with a third value: `i < n` and `n <= length` give `i < length`.
    fn chained_orders(&self, left: Value, right: Value) -> Orders {
        let middles = self.undo.iter().rev().take(MAX_RECENT_FACTS).filter_map(|entry| match *entry {
            Undo::Orders((first, middle), _) if first == left && !middle.is_const() => Some(middle),
            _ => None,
        });
        middles.fold(Orders::ANY, |orders, middle| {
            let is_part = || middle.as_inst().is_some_and(|it| self.func.operands(it)[1..3].contains(&right));
            let onward = match middle.as_inst().and_then(|it| self.func.intrinsic(self.ctx, it)) {
                Some(Intrinsic::UMin) if is_part() => Orders::of(IntPred::Ule),
                Some(Intrinsic::SMin) if is_part() => Orders::of(IntPred::Sle),
                _ => self.orders(middle, right),
            };
            orders.and(self.orders(left, middle).then(onward))
        })
    }

    /// Narrows what is known of a phi that heads a loop by the tests that let it go round.
    fn bound_counter(&self, phi: Inst, known: Known) -> Known {
        let (block, bits) = (self.func.block_of(phi), known.bits);
        let closes_cycle = |&from: &Block| self.flow.cfg.rank(from) >= self.flow.cfg.rank(block);
        if bits == 1 || !self.flow.cfg.predecessors(block).last().is_some_and(closes_cycle) {
            return known;
        }
        let range = Ranges { ctx: self.ctx, func: self.func, flow: Some(self.flow) }.signed(phi.into(), None);
        let end = |end: i128| Known::exactly(end as u64, bits);
        let above = known.given(IntPred::Sge, end(range.low));
        above.and_then(|it| it.given(IntPred::Sle, end(range.high))).unwrap_or(known)
    }

    /// On non-negative operands, a signed operation is its unsigned twin, which is cheaper.
    fn drop_sign(&mut self, inst: Inst) {
        let (unsigned, flags) = match self.func.op(inst) {
            Op::Cast(CastOp::SExt) => (Op::Cast(CastOp::ZExt), Flags::NNEG),
            Op::Binary(BinOp::SDiv) => (Op::Binary(BinOp::UDiv), Flags::NONE),
            Op::Binary(BinOp::SRem) => (Op::Binary(BinOp::URem), Flags::NONE),
            Op::Binary(BinOp::AShr) => (Op::Binary(BinOp::LShr), Flags::NONE),
            _ => return,
        };
        let is_non_negative =
            |&it: &Value| Known::width(self.ctx, self.func, it).is_some_and(|bits| self.known(it, bits).smin >= 0);
        if self.func.operands(inst).iter().all(is_non_negative) {
            self.func.set_op(inst, unsigned);
            self.func.set_flags(inst, self.func.flags(inst) | flags);
            self.report.count(&UNSIGNED);
        }
    }

    fn drop_cases(&mut self, block: Block, tested: Known) {
        let (ctx, switch) = (self.ctx, self.func.terminator(block));
        let (old, pairs) = (weights(ctx, self.func, switch), self.func.operands(switch).chunks_exact(2));
        let is_possible =
            |(place, pair): &(usize, &[Value])| *place == 0 || ctx.as_u64(pair[0]).is_none_or(|it| tested.allows(it));
        let (mut places, kept): (Vec<usize>, Vec<&[Value]>) = pairs.enumerate().filter(is_possible).unzip();
        let mut operands = kept.concat();
        // Where two cases cover every value, the second can be the default, and one comparison is enough.
        if tested.umax - tested.umin == 1 && places.len() == 3 {
            operands[1] = operands[5];
            operands.truncate(4);
            places.swap_remove(0);
        }
        self.keep_cases(block, &operands, old.map(|old| places.iter().map(|&place| old[place]).collect()));
    }

    fn keep_cases(&mut self, block: Block, operands: &[Value], weights: Option<Vec<u64>>) {
        if operands.len() < self.func.operands(self.func.terminator(block)).len() {
            let switch = set_terminator(self.ctx, self.func, block, Op::Switch, operands);
            set_weights(self.ctx, self.func, switch, weights.as_deref());
            self.report.count(&CASES);
        }
    }
}
