//! `sccp`: sparse conditional constant propagation, after Wegman and Zadeck.
//!
//! ```llvm
//! ; before                                            ; after
//! loop:  %x = phi i32 [ 1, %entry ], [ %y, %next ]    ; %x and %y are 1, and %change is never reached
//!        %same = icmp eq i32 %x, 1
//!        br i1 %same, label %next, label %change
//! next:  %y = phi i32 [ %x, %loop ], [ 2, %change ]
//! ```
//!
//! Every value starts as unknown and every edge as untaken, and each is lowered only when forced. That finds constants
//! around a cycle, which folding one instruction at a time cannot. `undef` counts as varying.
//!
//! Cost: a value is lowered at most twice, and each time its uses are visited.

use cranelift_entity::{EntitySet, SecondaryMap};
use memopt_ir::{Block, Const, Context, Function, Inst, Op, Value};
use rustc_hash::FxHashSet;

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::constants::{Lattice, fold_with, taken_target, tested_value};
use crate::utils::edges::{jump_to, remove_cut_off_blocks};
use crate::{PassInfo, Unit};

statistics!("sccp" {
    CONSTANT "instructions found to be constant",
    DECIDED "branches found to go one way",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("sccp", "Propagates constants along the edges that can be taken", Action::Function(run))
};

struct Solver<'a> {
    ctx: &'a Context,
    func: &'a Function,
    values: SecondaryMap<Inst, Lattice>,
    reached: EntitySet<Block>,
    taken: FxHashSet<(Block, Block)>,
    /// The instructions whose value has been lowered, and the blocks that have been reached, since they were visited.
    lowered: Vec<Inst>,
    entered: Vec<Block>,
}

fn run(unit: &mut Unit) {
    let (ctx, func) = (unit.ctx, unit.func());
    let (values, reached, taken, lowered) = Default::default();
    let mut solver = Solver { ctx, func, values, reached, taken, lowered, entered: vec![func.entry()] };
    solver.solve();
    let as_constant = |inst| if let Lattice::Constant(it) = solver.values[inst] { Some((inst, it)) } else { None };
    let constants: Vec<(Inst, Const)> = func.all_insts().filter_map(as_constant).collect();
    if constants.is_empty() {
        return;
    }
    let (func, report) = unit.edit_freely();
    for (inst, constant) in constants {
        func.replace_and_erase(inst, constant);
        report.count(&CONSTANT);
    }
    for block in func.blocks().collect::<Vec<_>>() {
        if let Some(target) =
            tested_value(func, block).and_then(|it| taken_target(ctx, func, func.terminator(block), it))
        {
            jump_to(ctx, func, block, target);
            report.count(&DECIDED);
        }
    }
    remove_cut_off_blocks(func);
}

impl Solver<'_> {
    fn solve(&mut self) {
        let func = self.func;
        self.reached.insert(func.entry());
        loop {
            if let Some(inst) = self.lowered.pop() {
                for slot in func.uses(inst) {
                    let (user, block) = (func.user(slot), func.block_of(func.user(slot)));
                    if matches!(func.op(user), Op::Phi) && self.taken.contains(&(func.use_block(slot), block)) {
                        self.lower(user, self.values[inst]);
                    } else if self.reached.contains(block) {
                        self.visit(user);
                    }
                }
            } else if let Some(block) = self.entered.pop() {
                func.insts(block).for_each(|inst| self.visit(inst));
            } else {
                return;
            }
        }
    }

    fn get(&self, value: Value) -> Lattice {
        value.as_inst().map_or_else(|| Lattice::of(self.ctx, value), |inst| self.values[inst])
    }

    fn lower(&mut self, inst: Inst, to: Lattice) {
        if self.values[inst].lower(to) {
            self.lowered.push(inst);
        }
    }

    fn visit(&mut self, inst: Inst) {
        let (ctx, func) = (self.ctx, self.func);
        let (op, block) = (func.op(inst), func.block_of(inst));
        let known = |value| if let Lattice::Constant(it) = self.get(value) { it.into() } else { value };
        let is_waiting =
            func.operands(inst).iter().any(|&it| it.as_inst().is_some() && self.get(it) == Lattice::Unknown);
        if op == Op::Phi || is_waiting {
            return;
        }
        if !op.is_terminator() {
            let has_only_constants = func.operands(inst).iter().all(|&operand| known(operand).is_const());
            let folded = has_only_constants.then(|| fold_with(ctx, func, (func, inst), known)).flatten();
            return self.lower(inst, folded.map_or(Lattice::Varying, |value| Lattice::of(ctx, value)));
        }
        let only = tested_value(func, block).and_then(|tested| taken_target(ctx, func, inst, known(tested)));
        self.lower(inst, Lattice::Varying);
        for target in func.successors(block).filter(|&target| only.is_none_or(|only| only == target)) {
            if self.taken.insert((block, target)) {
                for phi in func.phis(target) {
                    if self.values[phi] != Lattice::Varying {
                        self.lower(
                            phi,
                            self.get(func.incoming_from(phi, block).expect("a phi has a value for each edge")),
                        );
                    }
                }
                self.entered.extend(self.reached.insert(target).then_some(target));
            }
        }
    }
}
