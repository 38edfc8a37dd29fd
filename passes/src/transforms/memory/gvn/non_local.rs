//! A load whose value is known on several paths becomes a phi.
//!
//! ```llvm
//! ; before                   ; after
//! left:                      left:
//!   store i32 1, ptr %p        store i32 1, ptr %p
//!   br label %join             br label %join
//! right:                     right:
//!   store i32 2, ptr %p        store i32 2, ptr %p
//!   br label %join             br label %join
//! join:                      join:
//!   %v = load i32, ptr %p      %v = phi i32 [ 1, %left ], [ 2, %right ]
//! ```
//!
//! The search goes back from the load a block at a time, translating the address through phis, until each path meets
//! an access that has the value. It goes depth first and stops at the first path that lacks it, as most searches do.

use cranelift_entity::EntityRef;
use memopt_ir::ssa::SsaUpdater;
use memopt_ir::{Block, Inst, Load, Op, Position, fold};
use memopt_memssa::{AccessKind, AddressKey, BaseKind, Editor, Location, View};
use rustc_hash::FxHashSet;

use super::select::{self, Choice, Place};
use super::{DeadCode, copies};
use crate::Missed;
use crate::analysis::redundancy::{Source, check_source, read_constant_at};
use crate::utils::block_map::BlockMap;
use crate::utils::budget::Budget;

/// A failed search of fewer blocks is quicker to repeat than to remember.
const MIN_BLOCKS_TO_REMEMBER: usize = 48;

/// What a block does to the value, seen from its end.
#[derive(Clone, Copy)]
pub(super) enum Content {
    /// It has the value.
    Known(Source),
    /// It has two values, of which a `select` in the address picks one.
    Chosen(Choice),
    /// It loses the value, or computes the address, so that nothing before it can have the value.
    Unknown,
    /// It leaves the value alone.
    Transparent,
}

/// Whether every path to the end of a block has the value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Availability {
    Undecided,
    /// The running search has reached the block. A cycle that leads back to it adds no new way to lose the value.
    Assumed,
    Available,
    Lacking,
}

pub(super) struct Node {
    /// The load's bytes, in terms of the values at the end of the block.
    pub(super) location: Location,
    pub(super) content: Content,
    availability: Availability,
    /// How many successors are not known to lead on to the load.
    pub(super) uncertain_successors: u32,
    /// Whether PRE carries the value through the block, and whether it has planned for the block's predecessors.
    pub(super) is_partly_available: bool,
    pub(super) is_planned: bool,
}

/// The blocks behind one load. The storage is reused from load to load.
#[derive(Default)]
pub(super) struct Paths {
    pub(super) nodes: BlockMap<Node>,
    /// The path being followed: each block, and how many of its predecessors are done.
    stack: Vec<(Block, usize)>,
    pub(super) pending: Vec<Block>,
    /// Where long searches have failed, so that the next load of the address stops there.
    dead_ends: FxHashSet<(Block, AddressKey)>,
}

/// The search for one load's value.
pub(super) struct Search<'a> {
    pub(super) view: View<'a>,
    pub(super) dead: &'a DeadCode,
    pub(super) paths: &'a mut Paths,
    pub(super) load: Load,
    pub(super) location: Location,
    /// No block before this position has the value.
    pub(super) lower_bound: u32,
    pub(super) budget: Budget,
    pub(super) follows_selects: bool,
}

impl<'a> Search<'a> {
    /// The load's block.
    pub(super) fn root(&self) -> Block {
        self.view.func.block_of(self.load.inst)
    }

    /// Starts the search. False if the value is lost between the start of the load's block and the load.
    pub(super) fn start(&mut self) -> bool {
        self.paths.nodes.clear();
        let (last, root) = (self.view.ssa().previous_access(self.load.inst), self.root());
        matches!(scan(&self.view, &mut self.budget, last, root, &self.location, self.load), Content::Transparent)
    }

    /// The blocks that can lead to `block`.
    pub(super) fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + use<'a> {
        let (view, dead) = (self.view, self.dead);
        view.flow.cfg.predecessors(block).iter().copied().filter(move |&from| !dead.is_edge_dead(&view, from, block))
    }

    /// The node for the end of `from`, a predecessor of `to`, which is the load's block or a transparent one.
    /// `None` if the address cannot be stated there, or another successor wants another address from it.
    pub(super) fn cross(&mut self, from: Block, to: Block) -> Result<Option<&mut Node>, Missed> {
        let (view, root) = (&self.view, self.root());
        self.budget.block(view)?;
        let wanted = if to == root { self.location } else { self.paths.node(to).location };
        let location = view.translate(wanted, from, to);
        if !location.is_current() {
            return Ok(None);
        }
        if self.paths.nodes.get(from).is_none() {
            let dead_ends = &self.paths.dead_ends;
            let is_too_early = view.position(from) < self.lower_bound;
            let last = view.ssa().last_access(from);
            let mut content = if is_too_early {
                Content::Unknown
            } else {
                scan(view, &mut self.budget, last, from, &location, self.load)
            };
            if matches!(content, Content::Unknown)
                && self.follows_selects
                && let Some(select) = select::find_select(view, &location)
                // The block of a `catchswitch` has no room for the new `select`.
                && view.func.first_insertion_point(from).is_some()
            {
                let place = Place { block: from, last, state: view.ssa().state_at_end(from) };
                content = select::check(view, &mut self.budget, select, place, &location, self.load)
                    .map_or(content, Content::Chosen);
            }
            let is_dead_end = || !dead_ends.is_empty() && dead_ends.contains(&(from, location.address.key()));
            let (content, availability) = match content {
                Content::Known(_) | Content::Chosen(_) => (content, Availability::Available),
                // The top of the load's own block is already being searched, for another address.
                Content::Transparent if from != root && !is_dead_end() => (content, Availability::Undecided),
                _ => (Content::Unknown, Availability::Lacking),
            };
            let uncertain_successors = view.flow.cfg.successors(from).len() as u32;
            let node = Node {
                location,
                content,
                availability,
                uncertain_successors,
                is_partly_available: false,
                is_planned: false,
            };
            self.paths.nodes.insert(from, node);
        }
        // What one path's promises ruled out need not be ruled out on this one.
        Ok(self.paths.nodes.get_mut(from).filter(|node| {
            node.location.address.answers_for(&location.address) && node.location.promises_no_more_than(&location)
        }))
    }

    /// Whether every path to the load has its value.
    pub(super) fn is_fully_available(&mut self) -> Result<bool, Missed> {
        let root = self.root();
        for from in self.predecessors(root) {
            if !self.is_available(from, root)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether every path to the edge from `from` to `to` has the value.
    pub(super) fn is_available(&mut self, from: Block, to: Block) -> Result<bool, Missed> {
        let Some(node) = self.cross(from, to)? else { return Ok(false) };
        if node.availability != Availability::Undecided {
            return Ok(node.availability == Availability::Available);
        }
        let (first_assumed, key) = (self.paths.pending.len(), self.paths.node(from).location.address.key());
        let result = self.follow_all_paths(from);
        let Paths { nodes, stack, pending, dead_ends } = &mut *self.paths;
        if result != Ok(true) && pending.len() - first_assumed >= MIN_BLOCKS_TO_REMEMBER {
            dead_ends.insert((from, key));
        }
        // On failure, the blocks off the failed path may have relied on one that is on it.
        let verdict = if result == Ok(true) { Availability::Available } else { Availability::Undecided };
        let on_failed_path = stack.drain(..).map(|(block, _)| (block, Availability::Lacking));
        for (block, verdict) in pending.drain(first_assumed..).map(|block| (block, verdict)).chain(on_failed_path) {
            nodes.get_mut(block).expect("it was searched").availability = verdict;
        }
        result
    }

    fn follow_all_paths(&mut self, start: Block) -> Result<bool, Missed> {
        self.paths.assume(start);
        while let Some((block, done)) = self.paths.stack.last_mut() {
            let to = *block;
            let Some(&from) = self.view.flow.cfg.predecessors(to).get(*done) else {
                self.paths.stack.pop();
                continue;
            };
            *done += 1;
            if !self.dead.is_edge_dead(&self.view, from, to) {
                match self.cross(from, to)?.map(|node| node.availability) {
                    None | Some(Availability::Lacking) => return Ok(false),
                    Some(Availability::Undecided) => self.paths.assume(from),
                    Some(Availability::Assumed | Availability::Available) => {}
                }
            }
        }
        Ok(true)
    }
}

impl Paths {
    /// The node of a block that the search has reached.
    pub(super) fn node(&mut self, block: Block) -> &mut Node {
        self.nodes.get_mut(block).expect("the block was searched")
    }

    fn assume(&mut self, block: Block) {
        self.node(block).availability = Availability::Assumed;
        self.stack.push((block, 0));
        self.pending.push(block);
    }

    /// Replaces `load` by the values found, and those of the loads that PRE has `inserted` at the end of some blocks.
    pub(super) fn replace_load(
        &mut self,
        editor: &mut Editor,
        dead: &DeadCode,
        load: Load,
        inserted: &[(Block, Inst)],
    ) {
        let (ctx, root) = (editor.ctx(), editor.func().block_of(load.inst));
        let mut updater = SsaUpdater::new(load.ty);
        let mut defined = BlockMap::default();
        for &(block, new_load) in inserted {
            updater.define(block, new_load.into());
            defined.insert(block, ());
        }

        // Only the sources that the phis will name are computed.
        self.pending.clear();
        self.pending.push(root);
        let mut never_taken = Vec::new();
        while let Some(block) = self.pending.pop() {
            for &from in editor.flow().cfg.predecessors(block) {
                if dead.is_edge_dead(&editor.view(), from, block) {
                    never_taken.push(from);
                } else if defined.get(from).is_none() {
                    defined.insert(from, ());
                    match self.nodes.get(from).expect("every live predecessor was searched").content {
                        // What the load itself reads is what its block starts with.
                        Content::Known(Source::Loaded(same, _)) if same == load.inst => {}
                        Content::Known(source) => {
                            let end = Position::Before(editor.func().terminator(from));
                            updater.define(from, source.materialize(editor, load, end));
                        }
                        Content::Chosen(choice) => {
                            let end = Position::Before(editor.func().terminator(from));
                            updater.define(from, choice.materialize(editor, load, end));
                        }
                        _ => self.pending.push(from),
                    }
                }
            }
        }
        for from in never_taken.into_iter().filter(|&from| defined.get(from).is_none()) {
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
            if let Some(only) = fold::simplify(ctx, editor.func(), editor.flow(), phi) {
                editor.replace_and_erase(phi, only);
            }
        }
    }
}

/// What the accesses of `block`, from `last` back to its start, do to the value that `load` wants from `location`.
pub(super) fn scan(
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
                let copied = || copies::find_value(view, None, access, *location, load);
                return check_source(view, access, location, load)
                    .ok()
                    .or_else(copied)
                    .map_or(Content::Unknown, Content::Known);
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
    let is_computed_here =
        view.depends_on(address, |inst| func.block_of(inst) == block && !matches!(func.op(inst), Op::Phi));
    if is_computed_here || block == func.entry() { Content::Unknown } else { Content::Transparent }
}
