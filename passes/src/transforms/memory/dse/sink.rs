//! A write that only one side of a branch needs moves to that side.
//!
//! ```llvm
//! ; before                               ; after
//!   store i32 0, ptr %p                    br i1 %c, label %set, label %keep
//!   br i1 %c, label %set, label %keep    set:
//! set:                                     store i32 1, ptr %p
//!   store i32 1, ptr %p                    ret void
//!   ret void                             keep:
//! keep:                                    store i32 0, ptr %p
//!   ret void                               ret void
//! ```
//!
//! The unwind edge of an `invoke` is such a side too. A memset or copy is worth more, so it may pass calls and further
//! branches, get a block of its own on an edge, and be repeated in a few places. A store to a stack slot, which is often
//! there only for a call that reports an error, may pass branches and be repeated too.

use memopt_ir::{Block, Inst, MdKind, Op, Position};
use memopt_memssa::{BaseKind, Direction, Editor, Location, Motion, Obstacle, View};
use smallvec::SmallVec;

use crate::analysis::liveness::Liveness;
use crate::utils::budget::Budget;

/// Each successor costs a search.
const MAX_SUCCESSORS: usize = 4;
const MAX_SEARCHES: usize = 12;
/// Each place is a copy of the write. Landing pads are out of the way, so more of them are allowed.
const MAX_PLACES: usize = 2;
const MAX_PLACES_WITH_PADS: usize = 4;

/// The edges on which a write is needed.
pub(super) type Edges = SmallVec<[(Block, Block); 2]>;

struct Search<'a, 'b> {
    view: &'b View<'a>,
    liveness: &'b mut Liveness,
    write: Inst,
    is_transfer: bool,
    /// Whether it may go past further branches, and to several places.
    may_spread: bool,
    /// The move of the write, and that of a copy's read.
    motions: SmallVec<[Motion; 2]>,
    searches: usize,
}

/// Where `write`, whose bytes are `location`, can go so that some path does without it.
pub(super) fn check(view: &View, liveness: &mut Liveness, write: Inst, location: &Location) -> Option<Edges> {
    let (func, block) = (view.func, view.func.block_of(write));
    if !forks(view, block) {
        return None;
    }
    let transfer = func.as_mem_intrinsic(view.ctx, write);
    let source = transfer.and_then(|copy| view.source_location(copy));
    let read = source.map(|source| view.moved_read(&source, Direction::Later));
    let motions = [view.moved_write(location, Direction::Later)].into_iter().chain(read).collect();
    let may_spread = transfer.is_some() || location.address.kind == BaseKind::Stack;
    let mut search =
        Search { view, liveness, write, is_transfer: transfer.is_some(), may_spread, motions, searches: 0 };
    let mut edges = search.edges_below(block, view.ssa().next_access(write))?;
    // No block can stand on an unwind edge, so a pad takes the write only if all the ways into it need that.
    let is_pad = |block| func.op(func.first_non_phi(block)).is_pad();
    let is_covered = |to| view.flow.cfg.predecessors(to).iter().all(|&from| edges.contains(&(from, to)));
    if edges.iter().any(|&(_, to)| is_pad(to) && !is_covered(to)) {
        return None;
    }
    edges.retain(|&mut (from, to)| !is_pad(to) || view.flow.cfg.predecessors(to)[0] == from);
    let plain = edges.iter().filter(|edge| !is_pad(edge.1)).count();
    let is_few = plain <= if may_spread { MAX_PLACES } else { 1 } && edges.len() <= MAX_PLACES_WITH_PADS;
    (is_few && !edges.is_empty()).then_some(edges)
}

fn forks(view: &View, block: Block) -> bool {
    matches!(view.func.op(view.func.terminator(block)), Op::CondBr | Op::Switch | Op::Invoke(_))
        && (2..=MAX_SUCCESSORS).contains(&view.flow.cfg.successors(block).len())
}

impl<'a> Search<'a, '_> {
    /// The places for a write that stands before the access `first` of `block`. `None` if no path would be spared.
    fn edges_below(&mut self, block: Block, first: Option<Inst>) -> Option<Edges> {
        let (view, func, cfg) = (self.view, self.view.func, &self.view.flow.cfg);
        let is_invoke = matches!(func.op(func.terminator(block)), Op::Invoke(_));
        let has_own_block = |next: Block| cfg.predecessors(next).len() == 1;
        if !self.is_transfer && !cfg.successors(block).iter().any(|&next| has_own_block(next)) {
            return None;
        }
        // A value that is held across a call takes a register that the callee must save.
        let may_pass_calls = self.is_transfer || is_invoke && func.operand(self.write, 0).is_const();
        if is_invoke && !may_pass_calls
            || !self.motions.iter().all(|motion| can_reach_end(view, first, motion, may_pass_calls))
        {
            return None;
        }
        let end = func.terminator(block);
        let passes_end = |obstacle: fn(&View<'a>, &Motion, Inst) -> Option<Obstacle>| {
            view.ssa().kind(end).is_none() || self.motions.iter().all(|motion| obstacle(view, motion, end).is_none())
        };
        let (may_return, may_unwind) = (passes_end(View::obstacle), passes_end(View::obstacle_on_unwind));
        if !may_unwind {
            return None;
        }
        let (mut edges, mut spares_a_path) = (Edges::new(), false);
        for &next in cfg.successors(block) {
            self.searches += 1;
            if self.searches > MAX_SEARCHES {
                return None;
            }
            if self.liveness.is_dead_on_edge(view, self.write, self.motions[0].location(), (block, next)) {
                spares_a_path = true;
                continue;
            }
            let opening = func.op(func.first_non_phi(next));
            if !may_return && !opening.is_pad() {
                return None;
            }
            let goes_on =
                (self.may_spread || is_invoke) && has_own_block(next) && !opening.is_pad() && forks(view, next);
            if let Some(deeper) = goes_on.then(|| self.edges_below(next, view.ssa().first_access(next))).flatten() {
                spares_a_path = true;
                edges.extend(deeper);
                continue;
            }
            let has_place = match opening {
                Op::LandingPad { .. } => true,
                _ => !opening.is_pad() && (has_own_block(next) || self.is_transfer && func.can_split_edge(block, next)),
            };
            edges.push(has_place.then_some((block, next))?);
        }
        spares_a_path.then_some(edges)
    }
}

/// Whether `motion` can go past the access `first` and the rest of its block, up to the terminator.
fn can_reach_end(view: &View, first: Option<Inst>, motion: &Motion, may_pass_calls: bool) -> bool {
    let (mut next, mut budget) = (first, Budget::new(view));
    while let Some(access) = view.candidate_from(next, motion.location(), motion.stops()) {
        if view.func.op(access).is_terminator() {
            break;
        }
        let is_held = !may_pass_calls && view.func.is_real_call(view.ctx, access);
        if budget.access(view).is_err() || is_held || view.obstacle(motion, access).is_some() {
            return false;
        }
        next = view.ssa().next_access(access);
    }
    true
}

/// Moves `write` to the ends of `edges`, which lead to landing pads or are the only ways into their blocks. Gives the writes that result.
pub(super) fn apply(editor: &mut Editor, write: Inst, edges: &Edges) -> SmallVec<[Inst; 2]> {
    let ctx = editor.ctx();
    let start =
        |editor: &Editor, to| Position::Before(editor.func().first_insertion_point(to).expect("it was checked"));
    let first = start(editor, edges[0].1);
    editor.modify(write, |func| {
        // It may pass the start of a new instance of its scopes.
        func.retain_metadata(ctx, write, |kind| !matches!(kind, MdKind::ALIAS_SCOPE | MdKind::NOALIAS));
        func.move_to(write, first);
    });
    let repeat = |&(_, to): &(Block, Block)| {
        editor.insert(start(editor, to), None, |cursor| {
            let copy = cursor.func.clone_inst(write);
            cursor.func.insert(copy, cursor.position);
            copy
        })
    };
    [write].into_iter().chain(edges[1..].iter().map(repeat)).collect()
}
