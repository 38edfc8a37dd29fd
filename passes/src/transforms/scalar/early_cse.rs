//! Early common-subexpression elimination: one cheap walk of the dominator tree that spares GVN the easy cases.
//!
//! ```llvm
//! ; before                 ; after
//! %a = load i32, ptr %p    %a = load i32, ptr %p
//! %b = load i32, ptr %p    %sum = add i32 %a, %a
//! %sum = add i32 %a, %b
//! ```
//!
//! An instruction goes if it is dead, folds, or repeats a dominating one. A load goes if a dominating load or store of
//! the same address has its value, and a store if it writes that value back or the next access overwrites it.
//!
//! Plain `early-cse` gives up at any write in between; `early-cse<memssa>` asks the walker whether the write matters.
//! Cost: one table lookup for each instruction, and one bounded walk for each repeated address.

use memopt_ir::{Inst, Load, Op, Position, Store};
use memopt_memssa::{Editor, Location, View};

use crate::analysis::redundancy::{EarlierAccesses, Precision, Removal, Source, Values, check_source};
use crate::pass::Action;
use crate::report::statistics;
use crate::{Missed, PassInfo, Report, Switch, Unit};

static MEMSSA: Switch = Switch { name: "memssa", default: false };

statistics!("early-cse" {
    DEAD "dead instructions removed",
    SIMPLIFIED "instructions simplified",
    REPEATED "repeated instructions removed",
    REPEATED_CALLS "repeated calls removed",
    LOADS "loads removed",
    WRITE_BACKS "stores of what is already there removed",
    OVERWRITTEN "stores overwritten at once removed",
});

pub(crate) static PASS: PassInfo = PassInfo {
    switches: &[&MEMSSA],
    statistics: STATISTICS,
    ..PassInfo::new("early-cse", "Removes instructions that repeat a dominating one", Action::Function(run))
};

fn run(unit: &mut Unit) {
    let precision = if unit.is_on(&MEMSSA) { Precision::Walker } else { Precision::AnyWrite };
    let (mut editor, report) = unit.edit();
    let mut values = Values::new(&editor, precision);
    let mut pass = EarlyCse { accesses: EarlierAccesses::new(editor.func()), precision, report };
    for &block in editor.flow().dom.preorder() {
        values.conditions.enter(&editor.view(), block);
        let mut next = editor.func().first_inst(block);
        while let Some(inst) = next {
            next = editor.func().next_inst(inst);
            match values.remove_or_note(&mut editor, inst) {
                Some(Removal::Dead) => pass.report.count(&DEAD),
                Some(Removal::Simplified) => pass.report.count(&SIMPLIFIED),
                Some(Removal::Repeated) => pass.report.count(&REPEATED),
                Some(Removal::RepeatedCall) => pass.report.passed(&REPEATED_CALLS, inst),
                None if let Some(load) = editor.func().as_load(inst) => pass.visit_load(&mut editor, load),
                None if let Some(store) = editor.func().as_store(inst) => pass.visit_store(&mut editor, store),
                None => {}
            }
        }
    }
}

struct EarlyCse<'a> {
    accesses: EarlierAccesses,
    precision: Precision,
    report: &'a mut Report,
}

impl EarlyCse<'_> {
    fn visit_load(&mut self, editor: &mut Editor, load: Load) {
        match self.check_load(&editor.view(), load) {
            Ok(source) => {
                self.report.passed(&LOADS, load.inst);
                let value = source.materialize(editor, load, Position::Before(load.inst));
                editor.replace_and_erase(load.inst, value);
            }
            Err(reason) => self.report.missed(load.inst, reason),
        }
    }

    fn check_load(&mut self, view: &View, load: Load) -> Result<Source, Missed> {
        if !load.access.is_unordered() {
            return Err(Missed::VolatileOrAtomic);
        }
        let location = view.location(load.inst).expect("a load has a location");
        let earlier = self.accesses.visit(view, load.inst, &location).dominating.ok_or(Missed::NoEarlierAccess)?;
        self.check_unchanged(view, earlier, load.inst, &location)?;
        check_source(view, earlier, &location, load)
    }

    fn check_unchanged(&self, view: &View, earlier: Inst, later: Inst, location: &Location) -> Result<(), Missed> {
        let state = view.ssa().state_before(view.func, later);
        match self.precision {
            Precision::Walker => Missed::unless_clear(view.clobber_since(state, location, Some(earlier))),
            Precision::AnyWrite => Missed::unless_clear(view.last_write_since(state, earlier)),
        }
    }

    fn visit_store(&mut self, editor: &mut Editor, store: Store) {
        let view = editor.view();
        let func = view.func;
        if !store.access.is_simple() {
            return;
        }
        let location = view.location(store.inst).expect("a store has a location");
        let Some(earlier) = self.accesses.visit(&view, store.inst, &location).dominating else { return };
        let (value, is_simple) = match func.op(earlier) {
            Op::Load(access) => (earlier.into(), access.is_simple()),
            _ => (func.operand(earlier, 0), true),
        };
        if !is_simple || func.type_of(view.ctx, value) != func.type_of(view.ctx, store.value) {
            return;
        }
        if value == store.value
            && self.check_unchanged(&view, earlier, store.inst, &location).is_ok()
            && memopt_memssa::merge::may_stand_for(view.ctx, view.func, earlier, store.inst)
        {
            self.report.passed(&WRITE_BACKS, store.inst);
            editor.erase(store.inst);
        } else if view.ssa().previous_access(store.inst) == Some(earlier) && func.as_store(earlier).is_some() {
            self.report.passed(&OVERWRITTEN, earlier);
            editor.erase(earlier);
        }
    }
}
