//! Global value numbering: an instruction goes if its value is already known on every path to it.
//!
//! The walk is that of `early-cse`, with the branches that can never be taken left out. What GVN adds is for loads:
//! - `forward`: the value comes from one dominating store, memset, copy or load, perhaps of another type or size.
//! - `non_local`: it comes from different places on different paths, and a phi joins them.
//! - `copies`, `assemble`, `select`: it comes through a copy, from several stores, or from either arm of a `select`.
//! - `pre`: it is missing on some paths, and is loaded there instead (partial redundancy elimination).
//!
//! A load that PRE would put on a critical edge waits. After the walk those edges are split together, and the loads
//! that have waited are searched for again.
//!
//! Invariant: no path runs more loads than it did, and no load runs where it could fault and did not.
//! Cost: for each load, one clobber walk, and a bounded search of blocks only if another access might have its value.

mod assemble;
mod copies;
mod forward;
mod halves;
mod non_local;
mod pre;
mod profitability;
mod search_bound;
mod select;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use memopt_ir::facts::is_edge_taken;
use memopt_ir::{Block, Function, Inst, Load, Op, Position, Type};
use memopt_memssa::{CfgEdits, Clobber, Editor, Location, View};

use self::forward::Forwarding;
use self::non_local::{Paths, Search};
use self::search_bound::SearchBound;
use crate::analysis::redundancy::{EarlierAccesses, Precision, Removal, Values};
use crate::pass::Action;
use crate::report::statistics;
use crate::utils::budget::Budget;
use crate::{Missed, PassInfo, Report, Switch, Unit};

static ANY_PRE: Switch = Switch { name: "pre", default: true };
static LOAD_PRE: Switch = Switch { name: "load-pre", default: true };
static THROUGH_COPIES: Switch = Switch { name: "through-copies", default: true };
static THROUGH_SELECTS: Switch = Switch { name: "through-selects", default: true };
static ASSEMBLE: Switch = Switch { name: "assemble", default: true };
static SPARE_REGISTERS: Switch = Switch { name: "spare-registers", default: false };

statistics!("gvn" {
    DEAD "dead instructions removed",
    SIMPLIFIED "instructions simplified",
    REPEATED "repeated instructions removed",
    REPEATED_CALLS "repeated calls removed",
    FROM_STORE "loads forwarded from a store",
    FROM_LOAD "loads forwarded from a load",
    FROM_MEMSET "loads forwarded from a memset",
    FROM_CONSTANT "loads of constant or uninitialized memory removed",
    FROM_COPY "loads forwarded through a copy",
    REDIRECTED "loads of a copy made to read the original",
    ASSEMBLED "loads put together from several stores",
    CHOSEN "loads replaced by a select",
    FROM_PATHS "loads replaced by a phi",
    PRE "loads moved to the paths that lack their value",
});

pub(crate) static PASS: PassInfo = PassInfo {
    switches: &[&ANY_PRE, &LOAD_PRE, &THROUGH_COPIES, &THROUGH_SELECTS, &ASSEMBLE, &SPARE_REGISTERS],
    statistics: STATISTICS,
    ignored_parameters: &["split-backedge-load-pre", "memdep", "memoryssa"],
    ..PassInfo::new("gvn", "Removes loads and other instructions whose value is already known", Action::Function(run))
};

/// A load that waits for edges to be split, or for another such load that its address depends on.
struct Waiting {
    load: Inst,
    /// No block before this one has its value.
    first_block: Block,
    /// Why it stays if the second try fails.
    reason: Missed,
}

/// The blocks that only a branch on a constant leads to.
struct DeadCode {
    blocks: FixedBitSet,
    /// The blocks that end in such a branch.
    decided: FixedBitSet,
}

impl DeadCode {
    #[inline]
    fn is_edge_dead(&self, view: &View, from: Block, to: Block) -> bool {
        self.blocks.contains(from.index())
            || self.decided.contains(from.index()) && !is_edge_taken(view.ctx, view.func, from, to)
    }
}

/// Which switches are on.
#[derive(Clone, Copy)]
struct Mechanisms {
    pre: bool,
    copies: bool,
    selects: bool,
    assembly: bool,
    spares_registers: bool,
}

struct Gvn {
    uses: Mechanisms,
    accesses: EarlierAccesses,
    dead: DeadCode,
    bound: SearchBound,
    paths: Paths,
    /// The critical edges that PRE wants to put loads on. `None` once they have been split.
    splits: Option<CfgEdits>,
    waiting: Vec<Waiting>,
    is_waiting: FixedBitSet,
}

fn run(unit: &mut Unit) {
    let [pre, copies, selects, assembly, spares_registers] =
        [&LOAD_PRE, &THROUGH_COPIES, &THROUGH_SELECTS, &ASSEMBLE, &SPARE_REGISTERS].map(|switch| unit.is_on(switch));
    let is_small = unit.effects().avoids_growth();
    let pre = pre && unit.is_on(&ANY_PRE) && !is_small;
    let (mut editor, report) = unit.edit();
    let no_blocks = FixedBitSet::with_capacity(editor.func().block_capacity());
    let mut gvn = Gvn {
        uses: Mechanisms { pre, copies, selects, assembly, spares_registers },
        dead: DeadCode { blocks: no_blocks.clone(), decided: no_blocks },
        accesses: EarlierAccesses::new(editor.func()),
        bound: SearchBound::default(),
        paths: Paths::default(),
        splits: Some(CfgEdits::default()),
        waiting: Vec::new(),
        is_waiting: FixedBitSet::new(),
    };
    let mut values = Values::new(&editor, Precision::Walker);
    for &block in editor.flow().dom.preorder() {
        if gvn.enter(&mut editor, block) {
            gvn.visit_block(&mut editor, report, &mut values, block);
        }
    }
    if let Some(splits) = gvn.splits.take().filter(|splits| !splits.is_empty()) {
        unit.edit_cfg(splits);
        let (mut editor, report) = unit.edit();
        gvn.retry_waiting(&mut editor, report);
        return sweep(&mut editor);
    }
    sweep(&mut editor);
}

/// Erases the loads that have been replaced, and whatever else is no longer used.
fn sweep(editor: &mut Editor) {
    for &block in editor.flow().cfg.reverse_postorder().iter().rev() {
        let mut next = editor.func().last_inst(block);
        while let Some(inst) = next {
            next = editor.func().previous_inst(inst);
            if editor.func().inst_type(inst) != Type::VOID && editor.view().effects().is_dead(inst) {
                editor.erase(inst);
            }
        }
    }
}

impl Gvn {
    /// Whether `block` can run. If so, its phis forget the edges that cannot.
    fn enter(&mut self, editor: &mut Editor, block: Block) -> bool {
        let (view, flow) = (editor.view(), editor.flow());
        let predecessors = flow.cfg.predecessors(block);
        if !predecessors.iter().any(|&from| self.dead.is_edge_dead(&view, from, block)) {
            return true;
        }
        if predecessors
            .iter()
            .all(|&from| self.dead.is_edge_dead(&view, from, block) || flow.dom.dominates(block, from))
        {
            self.dead.blocks.insert(block.index());
            return false;
        }
        for phi in view.func.phis(block).collect::<Vec<_>>() {
            let poison = editor.ctx().poison(editor.func().inst_type(phi)).into();
            for pair in 0..editor.func().operands(phi).len() / 2 {
                let from = editor
                    .func()
                    .operand(phi, 2 * pair + 1)
                    .as_block()
                    .expect("a phi's value is followed by its block");
                if self.dead.is_edge_dead(&editor.view(), from, block) {
                    editor.values_mut().set_operand(phi, 2 * pair, poison);
                }
            }
        }
        true
    }

    fn visit_block(&mut self, editor: &mut Editor, report: &mut Report, values: &mut Values, block: Block) {
        values.conditions.enter(&editor.view(), block);
        let mut next = editor.func().first_inst(block);
        while let Some(inst) = next {
            next = editor.func().next_inst(inst);

            match values.remove_or_note(editor, inst) {
                Some(Removal::Dead) => report.count(&DEAD),
                Some(Removal::Simplified) => report.count(&SIMPLIFIED),
                Some(Removal::Repeated) => report.count(&REPEATED),
                Some(Removal::RepeatedCall) => report.passed(&REPEATED_CALLS, inst),
                None if let Some(load) = editor.func().as_load(inst) => {
                    if let Err(reason) = self.remove_load(editor, report, load) {
                        report.missed(inst, reason);
                    }
                }
                None => self.note_write(&editor.view(), inst),
            }
        }
        self.dead.decided.set(block.index(), branches_on_constant(editor.func(), block));
    }

    #[inline]
    fn note_write(&mut self, view: &View, inst: Inst) {
        if view.ssa().kind(inst).is_some()
            && let Some(location) = view.written_location(inst)
        {
            self.accesses.visit(view, inst, &location);
            self.bound.note_write(view, inst, &location);
        }
    }

    fn remove_load(&mut self, editor: &mut Editor, report: &mut Report, load: Load) -> Result<(), Missed> {
        if !load.access.is_unordered() {
            return Err(Missed::VolatileOrAtomic);
        }
        let view = editor.view();
        let location = view.location(load.inst).expect("a load has a location");
        let earlier = self.accesses.visit(&view, load.inst, &location);
        let (clobber, reason) = match forward::check(&view, load, &location, earlier.dominating) {
            Forwarding::From(source) => {
                forward::apply(editor, report, load, source);
                return Ok(());
            }
            Forwarding::Stopped(clobber, reason) => (clobber, reason),
        };

        if load.access.is_simple() && self.remove_indirectly(editor, report, load, &location, clobber) {
            return Ok(());
        }

        let view = editor.view();
        if !self.waiting.is_empty() && view.depends_on(location.address, |inst| self.is_waiting.contains(inst.index()))
        {
            self.wait(Waiting { load: load.inst, first_block: view.func.entry(), reason });
            return Ok(());
        }
        let lower_bound = self.bound.find_lower_bound(&view, load, &location, clobber, earlier);
        let result =
            lower_bound.ok_or(reason).and_then(|bound| self.remove_non_local(editor, report, load, bound, reason));
        let may_assemble = self.uses.assembly && load.access.is_simple() && self.bound.has_narrower_write(&location);
        result.or_else(|reason| {
            let is_removed = may_assemble && self.remove_in_parts(editor, report, load, &location, clobber);
            if is_removed { Ok(()) } else { Err(reason) }
        })
    }

    /// Cuts `load` into parts and replaces each, if every path has the value of every part. True if it has.
    fn remove_in_parts(
        &mut self,
        editor: &mut Editor,
        report: &mut Report,
        load: Load,
        location: &Location,
        clobber: Clobber,
    ) -> bool {
        let view = editor.view();
        let Some(parts) = halves::find_parts(&view, load, location, clobber) else { return false };
        let is_available = |bytes| {
            let (load, location) = halves::part_of(&view, load, location, bytes);
            let (dead, paths, budget) = (&self.dead, &mut self.paths, Budget::new(&view));
            let mut search =
                Search { view, dead, paths, load, location, lower_bound: 0, budget, follows_selects: false };
            matches!(forward::check(&view, load, &location, None), Forwarding::From(_))
                || search.start() && search.is_fully_available() == Ok(true)
        };
        if !parts.iter().all(is_available) {
            return false;
        }
        report.passed(&ASSEMBLED, load.inst);
        for part in halves::apply(editor, load, parts) {
            let location = editor.view().location(part.inst).expect("a load has a location");
            match forward::check(&editor.view(), part, &location, None) {
                Forwarding::From(source) => forward::apply(editor, report, part, source),
                Forwarding::Stopped(_, reason) => _ = self.remove_non_local(editor, report, part, 0, reason),
            }
        }
        true
    }

    fn wait(&mut self, waiting: Waiting) {
        self.is_waiting.grow_and_insert(waiting.load.index());
        self.waiting.push(waiting);
    }

    /// Searches again for each load that has waited, now that the edges have blocks.
    fn retry_waiting(&mut self, editor: &mut Editor, report: &mut Report) {
        for Waiting { load: inst, first_block, reason } in std::mem::take(&mut self.waiting) {
            let load = editor.func().as_load(inst).expect("only loads wait");
            let lower_bound = editor.view().position(first_block);
            if let Err(reason) = self.remove_non_local(editor, report, load, lower_bound, reason) {
                report.missed(inst, reason);
            }
        }
    }

    /// Replaces `load` by a phi of the values that the blocks from position `lower_bound` on have, or can be given.
    fn remove_non_local(
        &mut self,
        editor: &mut Editor,
        report: &mut Report,
        load: Load,
        lower_bound: u32,
        reason: Missed,
    ) -> Result<(), Missed> {
        let view = editor.view();
        let location = view.location(load.inst).expect("a load has a location");
        let budget = Budget::new(&view);
        let (dead, paths, follows_selects) =
            (&self.dead, &mut self.paths, self.uses.selects && load.access.is_simple());
        let mut search = Search { view, dead, paths, load, location, lower_bound, budget, follows_selects };
        let insertions = match search.start() {
            true if search.is_fully_available()? => Vec::new(),
            true if self.uses.pre => pre::plan(&mut search)?.ok_or(reason)?,
            _ => return Err(reason),
        };
        if self.uses.spares_registers && !profitability::pays(&search, &insertions) {
            return Err(Missed::Unprofitable);
        }
        let mut critical = insertions.iter().filter(|insertion| insertion.is_critical).peekable();
        if critical.peek().is_some() {
            let splits = self.splits.as_mut().ok_or(reason)?;
            critical.for_each(|insertion| splits.split_edge(insertion.from, insertion.to));
            self.wait(Waiting {
                load: load.inst,
                first_block: view.flow.loops().order()[lower_bound as usize],
                reason,
            });
            return Ok(());
        }
        report.passed(if insertions.is_empty() { &FROM_PATHS } else { &PRE }, load.inst);
        let inserted: Vec<_> = insertions.iter().map(|insertion| pre::insert(editor, load, insertion)).collect();
        self.paths.replace_load(editor, &self.dead, load, &inserted);
        Ok(())
    }

    /// Tries the ways in which a value is at hand although no one access to `location` has it. True if one has worked.
    #[inline]
    fn remove_indirectly(
        &mut self,
        editor: &mut Editor,
        report: &mut Report,
        load: Load,
        location: &Location,
        clobber: Clobber,
    ) -> bool {
        let (view, here) = (editor.view(), Position::Before(load.inst));
        if self.uses.selects
            && let Some(select) = select::find_select(&view, location)
        {
            let (last, state) = (view.ssa().previous_access(load.inst), view.ssa().state_before(view.func, load.inst));
            let place = select::Place { block: view.func.block_of(load.inst), last, state };
            if let Some(choice) = select::check(&view, &mut Budget::new(&view), select, place, location, load) {
                report.passed(&CHOSEN, load.inst);
                let value = choice.materialize(editor, load, here);
                editor.replace_uses(load.inst, value);
                return true;
            }
        }
        let Clobber::Def(def) = clobber else { return false };
        let Some(written) = view.written_location(def).filter(|written| written.address.base == location.address.base)
        else {
            return false;
        };
        if self.uses.copies
            && let Some(source) = copies::find_value(&view, Some(&self.accesses), def, *location, load)
        {
            report.passed(&FROM_COPY, load.inst);
            let value = source.materialize(editor, load, here);
            editor.replace_uses(load.inst, value);
        } else if self.uses.copies
            && let Some(original) = copies::check_redirect(&view, def, location, load)
        {
            report.passed(&REDIRECTED, load.inst);
            copies::redirect(editor, load, original);
            let view = editor.view();
            self.accesses.visit(&view, load.inst, &view.location(load.inst).expect("a load has a location"));
        } else if self.uses.assembly
            && written.offset_of(location).is_none()
            && let Some(pieces) = assemble::check(&view, load, location)
        {
            report.passed(&ASSEMBLED, load.inst);
            assemble::apply(editor, load, pieces);
        } else {
            return false;
        }
        true
    }
}

fn branches_on_constant(func: &Function, block: Block) -> bool {
    let terminator = func.terminator(block);
    matches!(func.op(terminator), Op::CondBr | Op::Switch) && func.operand(terminator, 0).is_const()
}
