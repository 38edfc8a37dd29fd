//! Load PRE: a value that some paths have is loaded on the others, and the load where they meet goes.
//!
//! ```llvm
//! ; before                   ; after
//! left:                      left:
//!   store i32 1, ptr %p        store i32 1, ptr %p
//!   br label %join             br label %join
//! right:                     right:
//!   br label %join             %v.pre = load i32, ptr %p
//! join:                        br label %join
//!   %v = load i32, ptr %p    join:
//!                              %v = phi i32 [ 1, %left ], [ %v.pre, %right ]
//! ```
//!
//! A new load goes only where the old one is certain to follow. So no path loads more often than before, and a new
//! load faults only if the old one would have.

use memopt_ir::{Block, Function, Inst, Load, Op, Position};
use memopt_memssa::{Address, Editor, View, merge};
use smallvec::SmallVec;

use super::non_local::{Content, Search};
use crate::Missed;
use crate::utils::addresses::build_address;

/// The most loads that may take the place of one. More would trade much code for little time.
const MAX_INSERTIONS: usize = 4;
/// The most blocks that a new load may be moved up through. Its value would hold a register in all of them.
const MAX_ANTICIPATING: usize = 32;

/// A load to add on the edge from `from` to `to`.
pub(super) struct Insertion {
    pub(super) from: Block,
    pub(super) to: Block,
    pub(super) address: Address,
    /// Whether the edge must be split, because `from` also leads where the load is not wanted.
    pub(super) is_critical: bool,
    /// Whether something on the way to the old load may keep it from running.
    is_speculative: bool,
}

/// Where to add loads so that the value is known on every path; `None` if no path would gain.
pub(super) fn plan(search: &mut Search) -> Result<Option<Vec<Insertion>>, Missed> {
    let (view, root) = (search.view, search.root());
    let (anticipating, is_speculative) = find_anticipating(search)?;
    // A block carries the value if some path brings it there. Predecessors come first.
    for &block in anticipating.iter().rev() {
        let mut is_partly_available = false;
        for from in search.predecessors(block) {
            is_partly_available = search.is_available(from, block)?
                || search.cross(from, block)?.is_some_and(|node| node.is_partly_available);
            if is_partly_available {
                break;
            }
        }
        if block != root {
            search.paths.node(block).is_partly_available = is_partly_available;
        } else if !is_partly_available {
            return Ok(None);
        }
    }
    if !view.effects().allows_speculative_loads() {
        return Err(Missed::MayFault);
    }

    let mut insertions: Vec<Insertion> = Vec::new();
    let mut pending: SmallVec<[Block; 8]> = smallvec::smallvec![root];
    while let Some(to) = pending.pop() {
        for from in search.predecessors(to) {
            if search.is_available(from, to)? {
                continue;
            }
            let node = search.cross(from, to)?.ok_or(Missed::PathsMerge(to))?;
            let was_planned = std::mem::replace(&mut node.is_planned, true);
            let (address, is_partly_available, is_anticipated) =
                (node.location.address, node.is_partly_available, node.uncertain_successors == 0);
            // A successor that carries nothing will get a load of its own.
            let carries = |&next: &Block| {
                next == root || search.paths.nodes.get(next).is_some_and(|node| node.is_partly_available)
            };
            // A branch on a constant has only this way to go. The phis behind its dead edges may name the new load,
            // which must therefore stay in `from`.
            let successors = view.flow.cfg.successors(from);
            let is_decided = successors.iter().any(|&next| search.dead.is_edge_dead(&view, from, next));
            let is_critical = !(is_decided || is_anticipated && successors.iter().all(carries))
                || !matches!(view.func.op(view.func.terminator(from)), Op::Br | Op::CondBr | Op::Switch);
            if was_planned && (is_partly_available || !is_critical) {
                continue;
            } else if is_partly_available {
                pending.push(from);
                continue;
            } else if was_planned || insertions.len() == MAX_INSERTIONS {
                return Err(Missed::PathsMerge(to));
            }
            let insertion = Insertion { from, to, address, is_critical, is_speculative };
            check_insertion(&view, &insertion, search.load)?;
            insertions.push(insertion);
        }
    }
    Ok(Some(insertions))
}

fn check_insertion(view: &View, insertion: &Insertion, load: Load) -> Result<(), Missed> {
    let Insertion { from, to, address, is_critical, is_speculative } = *insertion;
    let func = view.func;
    // A block on a back edge would cost every iteration a jump.
    let can_split = func.can_split_edge(from, to) && view.position(from) < view.position(to);
    if is_critical && !can_split || view.depends_on(address, |inst| inst == func.terminator(from)) {
        return Err(Missed::PathsMerge(to));
    }
    let is_readable = || {
        let (offset, size) = (address.constant_offset()?, view.ctx.store_bytes(load.ty)?);
        let is_aligned = view.effects().known_align(address.base).at_offset(offset) >= load.access.align;
        Some(is_aligned && view.effects().is_readable_at(address.base, offset, size))
    };
    if is_speculative && is_readable() != Some(true) { Err(Missed::MayFault) } else { Ok(()) }
}

/// The load's block and the transparent blocks from which every path leads to the load, each before its predecessors.
/// Also whether that overlooks an instruction that may unwind or not return, which it does only if the load cannot fault.
fn find_anticipating(search: &mut Search) -> Result<(SmallVec<[Block; 16]>, bool), Missed> {
    let (view, load) = (search.view, search.load);
    let cannot_fault = view.effects().is_speculatable(load.inst);
    let mut is_speculative = !view.ssa().is_reached_from_start(view.func, load.inst);
    if is_speculative && !cannot_fault {
        return Err(Missed::MayFault);
    }
    let mut blocks: SmallVec<[Block; 16]> = smallvec::smallvec![search.root()];
    let mut next = 0;
    while let Some(&to) = blocks.get(next) {
        next += 1;
        for from in search.predecessors(to) {
            let Some(node) = search.cross(from, to)? else { continue };
            node.uncertain_successors -= 1;
            let completes = view.ssa().always_completes(from);
            if node.uncertain_successors == 0
                && matches!(node.content, Content::Transparent)
                && (completes || cannot_fault)
                && blocks.len() < MAX_ANTICIPATING
            {
                is_speculative |= !completes;
                blocks.push(from);
            }
        }
    }
    Ok((blocks, is_speculative))
}

/// Adds the load that `insertion` plans.
pub(super) fn insert(editor: &mut Editor, load: Load, insertion: &Insertion) -> (Block, Inst) {
    let (ctx, view) = (editor.ctx(), editor.view());
    let Insertion { from, address, is_speculative, .. } = *insertion;
    let end = view.func.terminator(from);
    let is_same =
        view.address(load.pointer).key() == address.key() && view.flow.is_available(view.func, load.pointer, end);
    let terms = view.terms(address);
    let location = view.func.location(load.inst);
    let pointer = match is_same {
        true => load.pointer,
        false => editor
            .insert(Position::Before(end), location, |cursor| build_address(cursor, address, &terms, load.pointer)),
    };

    let copy = |func: &mut Function| {
        let copy = func.clone_inst(load.inst);
        func.set_operand(copy, 0, pointer);
        func.derive_name(copy, load.inst, ".pre");
        merge::weaken_to_run_earlier(ctx, func, copy);
        if is_speculative {
            merge::weaken_to_speculate(ctx, func, copy);
        }
        func.insert(copy, Position::Before(end));
        copy
    };
    (from, editor.insert(Position::Before(end), None, |cursor| copy(cursor.func)))
}
