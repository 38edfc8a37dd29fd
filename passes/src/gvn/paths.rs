//! A load whose value is known on several paths becomes a phi.
//!
//! The search goes back from the load a block at a time, translating the address through phis, until each path meets
//! an access that has the value or one that destroys it.

use cranelift_entity::EntityRef;
use memopt_ir::ssa::SsaUpdater;
use memopt_ir::{Block, Inst, Load, Op, Position, Value, fold};
use memopt_memssa::{AccessKind, BaseKind, Clobber, Editor, Location, State, View};
use rustc_hash::FxHashMap;

use super::DeadCode;
use crate::Missed;
use crate::block_map::BlockMap;
use crate::budget::Budget;
use crate::redundancy::{Lookup, Source, check_source, is_on_edge, read_constant_at};

/// What a block does to the value, seen from its end.
#[derive(Clone, Copy)]
pub(super) enum Content {
    /// It has the value.
    Known(Source),
    /// It loses the value, or computes the address, so that nothing before it can have the value.
    Unknown,
    /// It leaves the value alone.
    Transparent,
}

pub(super) struct Node {
    /// The load's bytes, in terms of the values at the end of the block.
    pub(super) location: Location,
    pub(super) content: Content,
    /// Whether some path to the end of the block lacks the value.
    pub(super) may_lack: bool,
    /// Whether two successors want different addresses from the block, so that it can serve neither.
    pub(super) is_ambiguous: bool,
    /// How many successors are not known to lead on to the load.
    pub(super) uncertain_successors: u32,
    /// Whether PRE carries the value through the block, and whether it has planned for the block's predecessors.
    pub(super) is_carrier: bool,
    pub(super) is_planned: bool,
}

/// The blocks behind one load. The storage is reused from load to load.
#[derive(Default)]
pub(super) struct Paths {
    pub(super) nodes: BlockMap<Node>,
    /// The load's block and location.
    root: Option<(Block, Location)>,
    root_may_lack: bool,
    pub(super) pending: Vec<Block>,
    /// The first position at which each base is written by something that could hold a load at another offset.
    wide_writes: FxHashMap<Value, u32>,
}

impl Paths {
    pub(super) fn note_write(&mut self, view: &View, write: Inst, location: &Location) {
        if location.size.bytes().is_some_and(|bytes| bytes > 8) {
            let position = view.position(view.func.block_of(write));
            self.wide_writes
                .entry(location.address.base)
                .and_modify(|first| *first = position.min(*first))
                .or_insert(position);
        }
    }

    /// The position before which no block can have the value of `load`; `None` if a search has no hope.
    pub(super) fn find_floor(
        &self,
        view: &View,
        load: Load,
        location: &Location,
        clobber: Clobber,
        earlier: Lookup,
    ) -> Option<u32> {
        let (func, loops, address) = (view.func, view.flow.loops(), location.address);
        let block = func.block_of(load.inst);
        // Nothing before a dominating clobber matters, and after it only loads can help.
        let (top, may_be_written) = match clobber {
            Clobber::Def(def) | Clobber::OutOfBudget(State::Def(def)) if func.block_of(def) == block => return None,
            Clobber::Def(def) => (view.position(func.block_of(def)), false),
            Clobber::None => (0, false),
            Clobber::Phi(_) | Clobber::OutOfBudget(_) => (0, true),
        };
        if view.depends_on(address, |inst| func.block_of(inst) == block && func.op(inst) != Op::Phi) {
            return None;
        }
        let is_translated =
            view.depends_on(address, |inst| func.op(inst) == Op::Phi && view.position(func.block_of(inst)) > top);
        if is_translated || may_be_written && matches!(address.kind, BaseKind::Stack | BaseKind::Fresh) {
            return Some(top);
        }

        let seen = earlier.first_position.filter(|_| may_be_written || earlier.has_others);
        let wide = self.wide_writes.get(&address.base).copied().filter(|_| may_be_written);
        // In a cycle that keeps the address, the load itself or a later access may bring the value round.
        let cycle = loops.innermost(block).map(|inner| loops.span(inner)).or(loops.irreducible_region(block));
        let carried = cycle.filter(|cycle| {
            cycle.start > top && !view.depends_on(address, |inst| cycle.contains(&view.position(func.block_of(inst))))
        });
        let first = seen.into_iter().chain(wide).chain(carried.map(|cycle| cycle.start)).min()?;
        // A cycle can bring a value back to an earlier position.
        let first_block = loops.order()[first as usize];
        let outermost = loops.innermost(first_block).map(|inner| loops.span(loops.outermost(inner)));
        let first = outermost
            .into_iter()
            .chain(loops.irreducible_region(first_block))
            .fold(first, |first, cycle| first.min(cycle.start));
        Some(first.max(top))
    }

    /// Finds what each block on the paths to `load` does to its value, and where the value may be lacking.
    pub(super) fn search(
        &mut self,
        view: &View,
        dead: &DeadCode,
        load: Load,
        location: Location,
        floor: u32,
    ) -> Result<(), Missed> {
        let root = view.func.block_of(load.inst);
        let mut budget = Budget::new(view);
        self.nodes.clear();
        self.root = Some((root, location));
        self.root_may_lack = true;
        match scan(view, &mut budget, view.ssa().previous_access(load.inst), root, &location, load) {
            Content::Transparent => {}
            _ => return Ok(()),
        }

        // Breadth first, so that a budget that runs out has been spent on the nearest blocks.
        let mut expanding = Some((root, location));
        let mut next = 0;
        loop {
            if let Some((block, location)) = expanding.take() {
                let predecessors = view.flow.cfg.predecessors(block);
                predecessors.iter().try_for_each(|_| budget.block(view))?;
                for &from in predecessors.iter().filter(|&&from| !dead.is_edge_dead(view, from, block)) {
                    let location = view.translate(location, from, block);
                    if let Some(node) = self.nodes.get_mut(from) {
                        node.is_ambiguous |=
                            node.location.address.key() != location.address.key() || !location.is_current();
                        // What one path's promises ruled out need not be ruled out on this one.
                        node.is_ambiguous |= !node.location.promises_no_more_than(&location);
                        continue;
                    }
                    let mut content = match view.position(from) >= floor && location.is_current() {
                        true => scan(view, &mut budget, view.ssa().last_access(from), from, &location, load),
                        false => Content::Unknown,
                    };
                    // The top of the load's own block is already being searched, for another address.
                    if from == root && matches!(content, Content::Transparent) {
                        content = Content::Unknown;
                    }
                    let uncertain_successors = view.flow.cfg.successors(from).len() as u32;
                    let is_ambiguous = !location.is_current();
                    let node = Node {
                        location,
                        content,
                        is_ambiguous,
                        uncertain_successors,
                        may_lack: false,
                        is_carrier: false,
                        is_planned: false,
                    };
                    self.nodes.insert(from, node);
                }
            }
            let Some((block, node)) = self.nodes.entries().get(next) else { break };
            expanding = matches!(node.content, Content::Transparent).then_some((*block, node.location));
            next += 1;
        }
        self.spread_lack(view, dead, root);
        Ok(())
    }

    fn spread_lack(&mut self, view: &View, dead: &DeadCode, root: Block) {
        let lacks = |node: &Node| node.is_ambiguous || matches!(node.content, Content::Unknown);
        self.pending.clear();
        self.pending.extend(self.nodes.entries().iter().filter(|entry| lacks(&entry.1)).map(|entry| entry.0));
        self.root_may_lack = false;
        while let Some(block) = self.pending.pop() {
            if std::mem::replace(&mut self.nodes.get_mut(block).expect("it was searched").may_lack, true) {
                continue;
            }
            for to in self
                .successors_searched(view, block)
                .filter(|&to| !dead.is_edge_dead(view, block, to))
                .collect::<smallvec::SmallVec<[_; 4]>>()
            {
                self.root_may_lack |= to == root;
                if self.nodes.get(to).is_some_and(|node| matches!(node.content, Content::Transparent) && !node.may_lack)
                {
                    self.pending.push(to);
                }
            }
        }
    }

    /// The successors of `block` that are the load's block or have been searched. This costs no more than the search
    /// did, even if `block` ends in a huge switch.
    pub(super) fn successors_searched<'a>(&'a self, view: &'a View, block: Block) -> impl Iterator<Item = Block> + 'a {
        let (root, cfg) = (self.root().0, &view.flow.cfg);
        let successors = cfg.successors(block);
        let is_wide = successors.len() > 16 * (self.nodes.len() + 1);
        let direct = successors.iter().copied().take(if is_wide { 0 } else { usize::MAX });
        let searched = self.nodes.entries().iter().map(|entry| entry.0).filter(move |&to| to != root).chain([root]);
        let leads_to = move |&to: &Block| {
            cfg.predecessors(to).binary_search_by_key(&cfg.rank(block), |&from| cfg.rank(from)).is_ok()
        };
        direct
            .filter(move |&to| to == root || self.nodes.get(to).is_some())
            .chain(searched.take(if is_wide { usize::MAX } else { 0 }).filter(leads_to))
    }

    pub(super) fn root(&self) -> (Block, Location) {
        self.root.expect("a search has been made")
    }

    pub(super) fn is_fully_available(&self) -> bool {
        !self.root_may_lack
    }

    /// Replaces `load` by the values found, and those of the loads that PRE has `inserted` at the end of some blocks.
    pub(super) fn replace_load(
        &mut self,
        editor: &mut Editor,
        dead: &DeadCode,
        load: Load,
        inserted: &[(Block, Inst)],
    ) {
        let (ctx, root) = (editor.ctx(), self.root().0);
        let mut updater = SsaUpdater::new(load.ty);
        let mut defined = BlockMap::default();
        for &(block, new_load) in inserted {
            updater.define(block, new_load.into());
            defined.insert(block, ());
        }

        // Only the sources that the phis will name are computed.
        self.pending.clear();
        self.pending.push(root);
        let mut dead_ends = Vec::new();
        while let Some(block) = self.pending.pop() {
            for &from in editor.flow().cfg.predecessors(block) {
                if dead.is_edge_dead(&editor.view(), from, block) {
                    dead_ends.push(from);
                } else if defined.get(from).is_none() {
                    defined.insert(from, ());
                    match self.nodes.get(from).expect("every live predecessor was searched").content {
                        // What the load itself reads is what its block starts with.
                        Content::Known(Source::Loaded(same, _)) if same == load.inst => {}
                        Content::Known(source) => {
                            let end = Position::Before(editor.func().terminator(from));
                            updater.define(from, source.materialize(editor, load, end));
                        }
                        _ => self.pending.push(from),
                    }
                }
            }
        }
        for from in dead_ends.into_iter().filter(|&from| defined.get(from).is_none()) {
            updater.define(from, ctx.poison(load.ty).into());
        }

        let func = editor.values_mut();
        let value = updater.value_at_start(ctx, func, root);
        if let Some((phi, Op::Phi)) = func.def(value)
            && func.name(phi).is_empty()
            && func.block_of(phi) == root
            && phi.index() > load.inst.index()
        {
            func.derive_name(phi, load.inst, "");
            func.set_location(phi, func.location(load.inst));
        }
        editor.replace_uses(load.inst, value);
        // With its dead edges, or with the load's own value coming round a loop, the phi may have only one value.
        for phi in updater.created_phis(editor.func()).collect::<smallvec::SmallVec<[Inst; 4]>>() {
            if let Some(only) =
                fold::simplify(ctx, editor.func(), editor.flow(), phi).filter(|&only| !is_on_edge(editor, only))
            {
                editor.replace_and_erase(phi, only);
            }
        }
    }
}

/// What the accesses of `block`, from `last` back to its start, do to the value that `load` wants from `location`.
fn scan(
    view: &View,
    budget: &mut Budget,
    last: Option<Inst>,
    block: Block,
    location: &Location,
    load: Load,
) -> Content {
    if let Some(constant) = read_constant_at(view, location, load) {
        return Content::Known(Source::Constant(constant));
    }
    let (func, ssa) = (view.func, view.ssa());
    let is_constant = view.is_constant(location);
    let mut next = last;
    while let Some(access) = view.candidate_up_to(next, location) {
        if budget.access(view).is_err() {
            return Content::Unknown;
        }
        if ssa.kind(access) == Some(AccessKind::Def) {
            if !is_constant && view.mod_ref(access, location).may_write() {
                return check_source(view, access, location, load).map_or(Content::Unknown, Content::Known);
            }
        } else if matches!(func.op(access), Op::Load(_))
            && view.address(func.operand(access, 0)).base == location.address.base
            && let Ok(source) = check_source(view, access, location, load)
        {
            return Content::Known(source);
        }
        next = ssa.previous_access(access);
    }

    let address = location.address;
    if address.kind == BaseKind::Stack
        && !is_constant
        && address.base.as_inst().is_some_and(|slot| func.block_of(slot) == block)
    {
        return Content::Known(Source::Constant(view.ctx.undef(load.ty)));
    }
    let is_computed_here = view.depends_on(address, |inst| func.block_of(inst) == block && func.op(inst) != Op::Phi);
    if is_computed_here || block == func.entry() { Content::Unknown } else { Content::Transparent }
}
