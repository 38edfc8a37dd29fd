//! `indvars`: gives a loop fewer counters, of the width that its addresses have.
//!
//! ```llvm
//! ; before                                           ; after
//! %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]     %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
//! %n = phi i64 [ 0, %entry ], [ %n.next, %loop ]     ; %n is %i
//! ...  ; until %i.next is 900                        ...
//! ret i64 %n.next                                    ret i64 900
//! ```
//!
//! A counter's last value is computed without the loop where that gains something: the value is a constant or the loop's
//! bound, or the loop then no longer needs the counter. `widen` and `walks` change the type that a counter has.
//!
//! Cost: the uses of each counter.

mod walks;
mod widen;

use memopt_ir::{Context, Cursor, Function, Inst, Position, Type};
use memopt_memssa::Effects;
use rustc_hash::FxHashMap;

use self::walks::Walk;
use self::widen::Widening;
use crate::analysis::counted_loop::{Counter, SimpleLoop};
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::loop_form::simplify_loops;
use crate::{PassInfo, Report, Unit};

statistics!("indvars" {
    WIDENED "counters widened",
    INDEXED "pointers that count to an offset from their start made indices",
    LAST_VALUES "last values of counters computed before their loop",
    MERGED "counters merged with an equal one",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("indvars", "Widens loop counters, and computes their last values", Action::Function(run))
};

/// Each loop lists its blocks, so a nest of larger ones would take quadratic time.
const MAX_BLOCKS: usize = 200;

fn run(unit: &mut Unit) {
    simplify_loops(unit);
    let (ctx, facts, flow) = (unit.ctx, unit.facts, unit.flow());
    for it in SimpleLoop::all(unit.func(), &flow, MAX_BLOCKS) {
        let (func, report) = unit.edit_freely();
        if let Some(walk) = Walk::find(ctx, func, &it) {
            report.passed(&INDEXED, walk.counter.phi);
            walk.apply(ctx, func, &it);
        }
        merge_equal_counters(ctx, func, report, &it);
        if let Some(counters) = find_last_values(Effects { ctx, func, facts }, &it) {
            counters.iter().for_each(|counter| report.passed(&LAST_VALUES, counter.phi));
            replace_last_values(ctx, func, &it, &counters);
        }
        for phi in func.phis(it.header).collect::<Vec<_>>() {
            if let Some(widening) = Widening::find(ctx, func, &it, phi) {
                report.passed(&WIDENED, phi);
                widening.apply(func);
            }
        }
    }
}

fn counters(ctx: &Context, func: &Function, it: &SimpleLoop) -> Vec<Counter> {
    func.phis(it.header).filter_map(|phi| it.counter(ctx, func, phi)).collect()
}

/// Two counters with one start and one step are equal, as long as the one that stays is never poison on its own.
fn merge_equal_counters(ctx: &Context, func: &mut Function, report: &mut Report, it: &SimpleLoop) {
    let mut firsts = FxHashMap::default();
    for counter in counters(ctx, func, it) {
        let first: Counter = *firsts.entry((counter.start, counter.step)).or_insert(counter);
        if first.phi == counter.phi {
            continue;
        }
        report.passed(&MERGED, counter.phi);
        func.set_flags(first.next, func.flags(first.next) & func.flags(counter.next));
        func.replace_and_erase(counter.phi, first.phi);
        if func.block_of(first.next) == func.block_of(counter.next) {
            if func.comes_before(counter.next, first.next) {
                func.move_to(first.next, Position::Before(counter.next));
            }
            func.replace_and_erase(counter.next, first.next);
        }
    }
}

/// The counters that code after the loop uses, and whose last values are worth computing.
fn find_last_values(effects: Effects, it: &SimpleLoop) -> Option<Vec<Counter>> {
    let Effects { ctx, func, .. } = effects;
    let test = it.exit_test(ctx, func).filter(|test| test.is_countable(ctx, func) && it.exits_only_at_latch(func))?;
    let is_used = |inst| it.is_used_outside(func, inst);
    let mut counters = counters(ctx, func, it);
    counters.retain(|it| is_used(it.phi) || is_used(it.next));
    let is_idle = |inst| {
        !effects.behavior(inst).has_side_effects()
            && (!is_used(inst) || counters.iter().any(|it| [it.phi, it.next].contains(&inst)))
    };
    if counters.is_empty() || it.is_innermost && it.insts(func).all(is_idle) {
        return Some(counters).filter(|all| !all.is_empty());
    }
    let is_integer = |counter: &Counter| ctx.int_bits(func.inst_type(counter.phi)).is_some();
    let has_constant_trips = is_integer(&test.counter) && test.counter.start.is_const() && test.bound.is_const();
    let only_counts = |counter: &Counter| {
        let is_own = |user: Inst| [counter.phi, counter.next].contains(&user) || !it.contains(func.block_of(user));
        func.users(counter.phi).chain(func.users(counter.next)).all(is_own)
    };
    let has_plain_trips = is_integer(&test.counter) && test.counter.step.abs() == 1;
    let is_bound = |counter: &Counter| counter.phi == test.counter.phi && test.ends_at_bound(ctx, func, it);
    counters
        .retain(|it| is_integer(it) && (has_constant_trips || has_plain_trips && (is_bound(it) || only_counts(it))));
    Some(counters).filter(|chosen| !chosen.is_empty())
}

fn replace_last_values(ctx: &Context, func: &mut Function, it: &SimpleLoop, counters: &[Counter]) {
    let (test, jump) = (it.exit_test(ctx, func).expect("the loop is countable"), func.terminator(it.preheader));
    let (ends_at_bound, one) = (test.ends_at_bound(ctx, func, it), ctx.uint(Type::I64, 1).into());
    let mut cursor = Cursor::before(ctx, func, jump);
    let back_edges = test.build_back_edges(&mut cursor);
    for counter in counters {
        let (last, next) = if ends_at_bound && counter.phi == test.counter.phi {
            (
                Counter { start: test.bound, step: -counter.step, ..*counter }.build_value_after(&mut cursor, one),
                test.bound,
            )
        } else {
            let last = counter.build_value_after(&mut cursor, back_edges);
            (last, Counter { start: last, ..*counter }.build_value_after(&mut cursor, one))
        };
        for (inst, value) in [(counter.phi, last), (counter.next, next)] {
            let func = &mut *cursor.func;
            for slot in func.uses(inst).filter(|&slot| !it.contains(func.block_of(func.user(slot)))).collect::<Vec<_>>()
            {
                func.set_use(slot, value);
            }
        }
    }
}
