//! Scalar replacement of aggregates: stack slots become SSA values, whole or piece by piece.
//!
//! ```llvm
//! ; before                                        ; after
//! %pair = alloca { i32, i32 }                     ret i32 %y
//! %second = getelementptr i8, ptr %pair, i64 4
//! store i32 %x, ptr %pair
//! store i32 %y, ptr %second
//! %v = load i32, ptr %second
//! ret i32 %v
//! ```
//!
//! Invariant: a slot is rewritten only if every use of its address is a known range of bytes. Nothing else can then
//! reach it, so no alias analysis is needed, and its bytes may live anywhere.
//!
//! 1. Slots that are only loaded and stored whole are promoted at once (`registers`). That frees the addresses that
//!    were kept in them.
//! 2. The uses of each other slot become slices (`slices`), once accesses of whole structs (`aggregates`) and accesses
//!    through phis and selects (`merges`) have been taken apart.
//! 3. The slots are cut into pieces, all together, so that both ends of a copy are cut alike (`pieces`).
//! 4. Each access becomes reads and writes of its pieces (`rewrite`), and the pieces are promoted.
//!
//! A slot is looked at again only when something happens to one of its uses.
//!
//! Cost: `n log n` in the uses of the slots, and in the phis that they need.

mod aggregates;
mod debug;
pub(crate) mod mem2reg;
mod merges;
mod pieces;
mod registers;
mod rewrite;
mod slices;

use fixedbitset::FixedBitSet;
use memopt_ir::{AllocaKind, Context, Function, Inst, Op, Value};

use self::registers::Registers;
use self::slices::{Obstacle, Uses};
use crate::pass::Action;
use crate::report::statistics;
use crate::{Missed, PassInfo, Switch, Unit};

statistics!("sroa" {
    PROMOTED "slots promoted whole",
    SPLIT "slots split into pieces",
    PIECES "pieces promoted",
    AGGREGATES "loads and stores of aggregates taken apart",
    SPECULATED "loads moved above a phi or select",
    BRANCHED "accesses through a phi or select put behind a branch",
});

static PRESERVE_CFG: Switch = Switch { name: "preserve-cfg", default: false };
static WIDE_COPIES: Switch = Switch { name: "wide-copies", default: false };

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    switches: &[&PRESERVE_CFG, &WIDE_COPIES],
    ignored_parameters: &["modify-cfg"],
    ..PassInfo::new("sroa", "Splits stack slots and turns the pieces into SSA values", Action::Function(run))
};

/// How often all the refused slots are looked over. A slot whose address or bytes were in a promoted one is woken
/// directly and does not count; this catches the rest, such as an index that has become constant.
const MAX_SWEEPS: usize = 4;

fn run(unit: &mut Unit) {
    let ctx = unit.ctx;
    let mut worklist = Worklist::new(ctx, unit.func());
    if worklist.slots.is_empty() {
        return;
    }
    let mut registers = Registers::new(ctx, unit.func());
    let mut refused: Vec<(Inst, Missed)> = Vec::new();
    for _ in 0..MAX_SWEEPS {
        while !worklist.slots.is_empty() {
            let others =
                promote_whole_slots(unit, &mut worklist, &mut registers, |ty| !ctx.is_aggregate(ty), &PROMOTED);
            let slots =
                find_splittable(unit, others.into_iter().map(|(alloca, _)| alloca), &mut worklist, &mut refused);
            // Clearing an obstacle changes the uses of other slots too, so all are read afresh.
            if worklist.slots.is_empty() {
                let plan = pieces::plan(unit, slots, &mut refused);
                rewrite::rewrite(unit, plan, &mut registers, &mut worklist);
                registers.promote(unit);
            } else {
                slots.iter().for_each(|uses| worklist.push(uses.alloca));
            }
        }
        if registers.clean_up(unit) {
            let func = unit.func();
            let has_new_chance =
                |(_, reason): &mut (Inst, Missed)| reason.culprit().is_some_and(|it| may_have_changed(func, it));
            refused.extract_if(.., has_new_chance).for_each(|(alloca, _)| worklist.push(alloca));
        }
        if worklist.slots.is_empty() {
            break;
        }
    }
    registers.variables.finish(unit);
    if unit.report.wants_remarks() {
        for (alloca, reason) in latest_of_each(unit.func(), refused) {
            unit.report.missed(alloca, reason);
        }
    }
}

/// Succeeds if every use of the slot is, or can become, a known range of bytes.
pub(crate) fn check_uses(effects: memopt_memssa::Effects, scratch: &bumpalo::Bump, alloca: Inst) -> Result<(), Missed> {
    Uses::find(effects, scratch, alloca, true).map(drop)
}

/// Whether promotion may have removed `culprit`, or made its index, length or choice of pointers constant.
fn may_have_changed(func: &Function, culprit: Inst) -> bool {
    let is_constant = |operands: &[Value]| operands.iter().all(|operand| operand.is_const());
    !func.is_live(culprit)
        || match func.op(culprit) {
            Op::Gep(_) => is_constant(&func.operands(culprit)[1..]),
            op => matches!(op, Op::Phi | Op::Select),
        }
}

/// The last entry for each slot that is still there, in the order of the slots.
fn latest_of_each<T>(func: &Function, mut entries: Vec<(Inst, T)>) -> Vec<(Inst, T)> {
    entries.retain(|entry| func.is_live(entry.0));
    entries.reverse();
    entries.sort_by_key(|entry| entry.0);
    entries.dedup_by_key(|entry| entry.0);
    entries
}

/// Empties `worklist`, promoting the slots that need no cutting. Gives the others, each with a use that is in the way.
fn promote_whole_slots(
    unit: &mut Unit,
    worklist: &mut Worklist,
    registers: &mut Registers,
    accepts: impl Fn(memopt_ir::Type) -> bool,
    statistic: &'static crate::Statistic,
) -> Vec<(Inst, Inst)> {
    let (ctx, mut others) = (unit.ctx, Vec::new());
    while !worklist.slots.is_empty() {
        for alloca in worklist.take(unit.func()) {
            match registers.add_whole_slot(ctx, unit.func(), alloca, &accepts, worklist) {
                Ok(()) => unit.report.passed(statistic, alloca),
                Err(culprit) => others.push((alloca, culprit)),
            }
        }
        registers.promote(unit);
        // A slot that was woken while this batch was read may have been in it.
        worklist.drop_erased(unit.func());
    }
    latest_of_each(unit.func(), others)
}

/// The uses of the slots that can be cut now. Those that first need an obstacle cleared go back on `worklist`.
fn find_splittable<'a>(
    unit: &mut Unit<'a>,
    allocas: impl Iterator<Item = Inst>,
    worklist: &mut Worklist,
    refused: &mut Vec<(Inst, Missed)>,
) -> Vec<Uses<'a>> {
    let (mut ready, mut obstacles) = (Vec::new(), Vec::new());
    let may_branch = !unit.is_on(&PRESERVE_CFG);
    for alloca in allocas {
        match Uses::find(unit.effects(), unit.scratch, alloca, may_branch) {
            Ok(uses) if uses.obstacles.is_empty() => ready.push(uses),
            Ok(uses) => {
                obstacles.extend_from_slice(&uses.obstacles);
                worklist.push(alloca);
            }
            Err(reason) => refused.push((alloca, reason)),
        }
    }
    // From the bottom up, so that splitting a block many times moves each instruction once.
    obstacles.sort_by_key(|obstacle| std::cmp::Reverse(obstacle.0));
    for (inst, obstacle) in obstacles {
        if !unit.func().is_live(inst) {
            continue;
        }
        match obstacle {
            Obstacle::Aggregate => aggregates::take_apart(unit, inst),
            Obstacle::Empty => unit.edit_freely().0.erase(inst),
            Obstacle::Decided(value) => {
                let (func, _) = unit.edit_freely();
                func.replace_and_erase(inst, func.resolve(value));
            }
            Obstacle::Merge(arm) => merges::separate(unit, inst, arm, may_branch),
        }
    }
    ready
}

/// The slots to look at, each once.
struct Worklist {
    slots: Vec<Inst>,
    is_listed: FixedBitSet,
}

impl Worklist {
    fn new(ctx: &Context, func: &Function) -> Self {
        let mut this = Self { slots: Vec::new(), is_listed: FixedBitSet::new() };
        func.insts(func.entry()).filter(|&inst| is_static_slot(ctx, func, inst)).for_each(|alloca| this.push(alloca));
        this
    }

    fn push(&mut self, alloca: Inst) {
        let index = alloca.as_u32() as usize;
        if index >= self.is_listed.len() {
            self.is_listed.grow(2 * index + 256);
        }
        if !self.is_listed.put(index) {
            self.slots.push(alloca);
        }
    }

    /// Lists the slot that `pointer` points into, if that is plain to see.
    fn wake(&mut self, ctx: &Context, func: &Function, mut pointer: Value) {
        /// A longer chain of offsets is left to the sweeps.
        const MAX_STEPS: usize = 16;
        for _ in 0..MAX_STEPS {
            match func.def(pointer) {
                Some((gep, Op::Gep(_))) => pointer = func.operand(gep, 0),
                Some((alloca, _)) if is_static_slot(ctx, func, alloca) => return self.push(alloca),
                _ => return,
            }
        }
    }

    fn drop_erased(&mut self, func: &Function) {
        self.slots.retain(|&alloca| func.is_live(alloca));
    }

    fn take(&mut self, func: &Function) -> Vec<Inst> {
        self.drop_erased(func);
        self.slots.iter().for_each(|alloca| self.is_listed.remove(alloca.as_u32() as usize));
        std::mem::take(&mut self.slots)
    }
}

/// Whether `inst` is an ordinary `alloca` that runs once and has a constant count.
fn is_static_slot(ctx: &Context, func: &Function, inst: Inst) -> bool {
    matches!(func.op(inst), Op::Alloca { kind: AllocaKind::Plain, .. })
        && func.is_live(inst)
        && func.block_of(inst) == func.entry()
        && ctx.as_u64(func.operand(inst, 0)).is_some()
}
