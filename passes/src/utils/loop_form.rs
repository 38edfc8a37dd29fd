//! Gives loops a standard form: a preheader, one back edge, and exits that only the loop leads to.
//!
//! Each of the three is the same edit: some of the edges into a block are sent through a new block. Which loop a new
//! block belongs to follows from the edges that it takes over, so the loops are found once and never updated.
//!
//! Edges from `indirectbr`, `callbr` and funclets cannot be redirected, so a loop with one may lack part of the form.
//!
//! Cost: linear in the edges, and in the phis of the blocks that change.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use memopt_ir::cfg::{Flow, Loop};
use memopt_ir::{Block, Context, Function, Inst, MdKind, Op, Position, Type, Value};
use rustc_hash::FxBuildHasher;

use crate::report::statistics;
use crate::{Report, Unit};

statistics!("loop-simplify" {
    PREHEADERS "preheaders added",
    BACK_EDGES "back edges merged",
    EXITS "dedicated exits added",
});

/// Puts every loop in the standard form, as far as its edges allow.
pub(crate) fn simplify_loops(unit: &mut Unit) {
    let (ctx, flow) = (unit.ctx, unit.flow());
    if flow.loops().iter().len() == 0 {
        return;
    }
    let mut splitter = Splitter { ctx, flow: &flow, group_of: SecondaryMap::new() };
    for &block in flow.cfg.reverse_postorder() {
        let sources = flow.cfg.predecessors(block);
        if sources.len() < 2 {
            continue;
        }
        match flow.loops().headed_by(block) {
            Some(own) => splitter.simplify_header(unit, own),
            None => splitter.dedicate_exits(unit, block, block, sources),
        }
    }
}

struct Splitter<'a> {
    ctx: &'a Context,
    flow: &'a Flow,
    /// During a split, which new block each source goes to.
    group_of: SecondaryMap<Block, Option<u32>>,
}

fn can_redirect(func: &Function, sources: &[Block]) -> bool {
    let is_plain = |op| matches!(op, Op::Br | Op::CondBr | Op::Switch | Op::Invoke(_));
    sources.iter().all(|&source| is_plain(func.op(func.terminator(source))))
}

impl Splitter<'_> {
    fn simplify_header(&mut self, unit: &mut Unit, own: Loop) {
        let loops = self.flow.loops();
        let header = loops.header(own);
        let sources = self.flow.cfg.predecessors(header);
        let has_preheader = loops.preheader(&self.flow.cfg, own).is_some();
        let is_done = has_preheader && sources.len() == 2 && loops.innermost(sources[1]) == Some(own);
        if is_done || unit.func().op(unit.func().first_non_phi(header)).is_pad() {
            return;
        }
        let (latches, entering): (Vec<_>, Vec<_>) = sources.iter().partition(|&&source| loops.contains(own, source));
        if !has_preheader && can_redirect(unit.func(), &entering) {
            let (func, report) = unit.edit_freely();
            let preheader = self.split(func, header, &[&entering], ".preheader")[0];
            report.count(&PREHEADERS);
            self.dedicate_exits(unit, preheader, header, &entering);
        }
        if (latches.len() > 1 || loops.innermost(latches[0]) != Some(own)) && can_redirect(unit.func(), &latches) {
            let (func, report) = unit.edit_freely();
            let latch = self.merge_back_edges(func, report, own, &latches);
            self.dedicate_exits(unit, latch, header, &latches);
        }
    }

    fn merge_back_edges(&mut self, func: &mut Function, report: &mut Report, own: Loop, latches: &[Block]) -> Block {
        let (ctx, loops) = (self.ctx, self.flow.loops());
        let is_exit = latches.len() == 1;
        let merged =
            self.split(func, loops.header(own), &[latches], if is_exit { ".loopexit" } else { ".backedge" })[0];
        func.unplace_block(merged);
        func.place_block_after(merged, latches.last().copied());
        report.count(if is_exit { &EXITS } else { &BACK_EDGES });
        let take_hints = |&latch: &Block| {
            // The hints on a branch that also closes an inner loop are that loop's.
            let closes_inner =
                |&to: &Block| loops.headed_by(to).is_some_and(|it| it != own && loops.contains(it, latch));
            let branch = func.terminator(latch);
            func.metadata(ctx, branch, MdKind::LOOP)
                .filter(|_| !self.flow.cfg.successors(latch).iter().any(closes_inner))
                .inspect(|_| func.set_metadata(ctx, branch, MdKind::LOOP, None))
        };
        // A hint, such as that the loop must end, holds for the one back edge only if it held for each.
        let shared = latches.iter().map(take_hints).reduce(|ours, theirs| ours.filter(|_| ours == theirs));
        func.set_metadata(ctx, func.terminator(merged), MdKind::LOOP, shared.flatten());
        merged
    }

    /// Gives each loop that leaves for `target` its own way there. `target` is `original`, or a new block before it.
    fn dedicate_exits(&mut self, unit: &mut Unit, target: Block, original: Block, sources: &[Block]) {
        let loops = self.flow.loops();
        let left_by = |source: Block| loops.innermost(source).filter(|&inner| !loops.contains(inner, original));
        let first = left_by(sources[0]);
        if sources.iter().all(|&source| left_by(source) == first) {
            return;
        }
        let func = unit.func();
        let pad = Some(func.first_non_phi(target)).filter(|&first| func.op(first).is_pad());
        if pad.is_some_and(|pad| !matches!(func.op(pad), Op::LandingPad { .. }) || func.inst_type(pad) == Type::TOKEN) {
            return;
        }
        let mut groups: IndexMap<Option<Loop>, Vec<Block>, FxBuildHasher> = IndexMap::default();
        for &source in sources {
            groups.entry(left_by(source)).or_default().push(source);
        }
        if pad.is_some() {
            // A landing pad is entered only by unwinding, so once it is an ordinary block every edge must go.
            for source in func.predecessors(target).filter(|&source| !self.flow.cfg.is_reachable(source)) {
                groups.entry(None).or_default().push(source);
            }
        } else {
            groups.retain(|left, group| left.is_some() && can_redirect(func, group));
        }
        if groups.is_empty() {
            return;
        }
        let (func, report) = unit.edit_freely();
        let exits = self.split(func, target, &groups.values().map(Vec::as_slice).collect::<Vec<_>>(), ".loopexit");
        exits.iter().for_each(|_| report.count(&EXITS));
        if let Some(pad) = pad {
            copy_landing_pad(func, pad, &exits);
        }
    }

    /// Sends the edges from each group of sources to `target` through a new block, and gives those blocks.
    fn split(&mut self, func: &mut Function, target: Block, groups: &[&[Block]], suffix: &str) -> Vec<Block> {
        let edges: Vec<_> = func.uses(target).collect();
        let mut middles = Vec::with_capacity(groups.len());
        for (index, group) in groups.iter().enumerate() {
            group.iter().for_each(|&source| self.group_of[source] = Some(index as u32));
            let middle = func.create_block();
            func.place_block_after(middle, func.previous_block(target));
            if !func.name(target).is_empty() {
                func.derive_name(middle, target, suffix);
            }
            let jump = func.create_inst(Op::Br, Type::VOID, &[target.into()]);
            func.set_location(jump, func.location(func.terminator(group[0])));
            func.insert(jump, Position::End(middle));
            middles.push(middle);
        }
        for edge in edges.into_iter().rev() {
            if let Some(index) = self.group_of[func.block_of(func.user(edge))] {
                func.set_use(edge, middles[index as usize].into());
            }
        }
        for phi in func.phis(target).collect::<Vec<_>>() {
            self.split_phi(func, phi, &middles);
        }
        groups.iter().copied().flatten().for_each(|&source| self.group_of[source] = None);
        middles
    }

    fn split_phi(&self, func: &mut Function, phi: Inst, middles: &[Block]) {
        let mut moved: Vec<Vec<Value>> = vec![Vec::new(); middles.len()];
        func.retain_incoming(phi, |value, source| {
            self.group_of[source].inspect(|&index| moved[index as usize].extend([value, source.into()])).is_none()
        });
        for (pairs, &middle) in moved.iter().zip(middles) {
            let mut value = pairs[0];
            if pairs.iter().step_by(2).any(|&other| other != value) {
                let merge = func.create_inst(Op::Phi, func.inst_type(phi), pairs);
                func.insert(merge, Position::Before(func.terminator(middle)));
                if !func.name(phi).is_empty() {
                    func.derive_name(merge, phi, ".ph");
                }
                value = merge.into();
            }
            func.add_incoming(phi, value, middle);
        }
    }
}

/// Moves `pad` into each of the blocks that are now unwound to, and merges the copies where it was.
fn copy_landing_pad(func: &mut Function, pad: Inst, blocks: &[Block]) {
    let merge = func.create_phi(func.block_of(pad), func.inst_type(pad));
    for &block in blocks {
        let copy = func.clone_inst(pad);
        func.insert(copy, Position::Before(func.terminator(block)));
        func.add_incoming(merge, copy.into(), block);
    }
    func.replace_and_erase(pad, merge);
}

/// What the `loop-simplify` pass counts.
pub(crate) static COUNTED: &[&crate::Statistic] = STATISTICS;
