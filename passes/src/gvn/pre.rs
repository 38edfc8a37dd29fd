//! Load PRE: a value that some paths have is loaded on the others, and the load where they meet goes.
//!
//! A new load goes only where the old one is certain to follow. So no path loads more often than before, and a new
//! load faults only if the old one would have.

use cranelift_entity::EntityRef;
use memopt_ir::{BinOp, Block, CastOp, Cursor, Flags, Function, Inst, Load, MdKind, Op, Position, Type, Value};
use memopt_memssa::{Address, Editor, Extension, View, merge};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::paths::{Content, Node, Paths};
use super::{DeadCode, EdgeLoad};
use crate::Missed;

/// The most loads that may take the place of one. More would trade much code for little time.
const MAX_INSERTIONS: usize = 4;

/// A load to add on the edge from `from` to `to`.
pub(super) struct Insertion {
    from: Block,
    to: Block,
    address: Address,
    /// Whether the edge must be split, because `from` also leads where the load is not wanted.
    is_critical: bool,
    /// Whether something on the way to the old load may keep it from running.
    is_speculative: bool,
}

/// Where to add loads so that the value of `load` is known on every path; `None` if no path would gain.
pub(super) fn plan(
    view: &View,
    dead: &DeadCode,
    paths: &mut Paths,
    load: Load,
) -> Result<Option<Vec<Insertion>>, Missed> {
    let has_value = |node: &Node| !node.may_lack;
    if !paths.nodes.entries().iter().any(|entry| has_value(&entry.1)) {
        return Ok(None);
    }
    if !view.effects().allows_speculative_loads() {
        return Err(Missed::MayFault);
    }
    let is_speculative = mark_anticipated(view, dead, paths, load)?;
    if !mark_carriers(view, dead, paths) {
        return Ok(None);
    }

    let mut insertions: Vec<Insertion> = Vec::new();
    paths.pending.push(paths.root().0);
    while let Some(to) = paths.pending.pop() {
        for &from in view.flow.cfg.predecessors(to).iter().filter(|&&from| !dead.is_edge_dead(view, from, to)) {
            let node = paths.nodes.get_mut(from).expect("every live predecessor was searched");
            let was_planned = std::mem::replace(&mut node.is_planned, true);
            let is_critical = node.uncertain_successors > 0
                || !matches!(view.func.op(view.func.terminator(from)), Op::Br | Op::CondBr | Op::Switch);
            if has_value(node) || was_planned && (node.is_carrier || !is_critical) {
                continue;
            } else if node.is_carrier {
                paths.pending.push(from);
                continue;
            } else if was_planned || node.is_ambiguous || insertions.len() == MAX_INSERTIONS {
                return Err(Missed::PathsMerge(to));
            }
            let insertion = Insertion { from, to, address: node.location.address, is_critical, is_speculative };
            check_insertion(view, &insertion, load)?;
            insertions.push(insertion);
        }
    }
    Ok(Some(insertions))
}

fn check_insertion(view: &View, insertion: &Insertion, load: Load) -> Result<(), Missed> {
    let Insertion { from, to, address, is_critical, is_speculative } = *insertion;
    let func = view.func;
    // A block on a back edge would cost every iteration a jump. Code that waits in `from` for its edge must be behind the walk, which would take it for part of that block.
    let is_visited = view.flow.dom.subtree(from).start < view.flow.dom.subtree(func.block_of(load.inst)).start;
    let can_split = func.can_split_edge(from, to) && view.position(from) < view.position(to) && is_visited;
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

/// Counts down each block's `uncertain_successors`, to 0 where every path from its end leads to the load. Returns
/// whether that overlooks an instruction that may unwind or not return, which it does only if the load cannot fault.
fn mark_anticipated(view: &View, dead: &DeadCode, paths: &mut Paths, load: Load) -> Result<bool, Missed> {
    let (root, ssa) = (paths.root().0, view.ssa());
    let cannot_fault = view.effects().is_speculatable(load.inst);
    let mut is_speculative = !ssa.is_reached_from_start(view.func, load.inst);
    if is_speculative && !cannot_fault {
        return Err(Missed::MayFault);
    }
    paths.pending.clear();
    paths.pending.push(root);
    while let Some(block) = paths.pending.pop() {
        for &from in view.flow.cfg.predecessors(block).iter().filter(|&&from| !dead.is_edge_dead(view, from, block)) {
            let node = paths.nodes.get_mut(from).expect("every live predecessor was searched");
            node.uncertain_successors -= 1;
            if node.uncertain_successors == 0 && can_pass(node) {
                if ssa.always_completes(from) || cannot_fault {
                    is_speculative |= !ssa.always_completes(from);
                    paths.pending.push(from);
                } else {
                    node.content = Content::Unknown;
                }
            }
        }
    }
    Ok(is_speculative)
}

fn can_pass(node: &Node) -> bool {
    node.uncertain_successors == 0
        && node.may_lack
        && !node.is_ambiguous
        && matches!(node.content, Content::Transparent)
}

/// Marks the blocks through which some path carries the value on towards the load. False if none gets there.
fn mark_carriers(view: &View, dead: &DeadCode, paths: &mut Paths) -> bool {
    let root = paths.root().0;
    let mut reaches_load = false;
    paths.pending.extend(paths.nodes.entries().iter().filter(|entry| !entry.1.may_lack).map(|entry| entry.0));
    while let Some(block) = paths.pending.pop() {
        let successors: SmallVec<[Block; 4]> =
            paths.successors_searched(view, block).filter(|&to| !dead.is_edge_dead(view, block, to)).collect();
        for to in successors {
            reaches_load |= to == root;
            if let Some(node) = paths.nodes.get_mut(to).filter(|node| can_pass(node) && !node.is_carrier) {
                node.is_carrier = true;
                paths.pending.push(to);
            }
        }
    }
    reaches_load
}

/// Adds the load that `insertion` plans.
pub(super) fn insert(
    editor: &mut Editor,
    load: Load,
    insertion: &Insertion,
    edge_loads: &mut Vec<EdgeLoad>,
) -> (Block, Inst) {
    let (ctx, view) = (editor.ctx(), editor.view());
    let Insertion { from, to, address, is_critical, is_speculative } = *insertion;
    let end = view.func.terminator(from);
    let is_same =
        view.address(load.pointer).key() == address.key() && view.flow.is_available(view.func, load.pointer, end);
    let terms = view.terms(address);
    let (location, first_new) = (view.func.location(load.inst), view.func.inst_capacity());
    let pointer = match is_same {
        true => load.pointer,
        false => editor
            .insert(Position::Before(end), location, |cursor| build_address(cursor, address, &terms, load.pointer)),
    };

    let copy = |func: &mut Function| {
        let copy = func.clone_inst(load.inst);
        func.set_operand(copy, 0, pointer);
        func.derive_name(copy, load.inst, ".pre");
        // The scopes may not have been declared yet, and the loop that an access group names may not have begun.
        func.retain_metadata(ctx, copy, |kind| {
            !matches!(kind, MdKind::ALIAS_SCOPE | MdKind::NOALIAS | MdKind::ACCESS_GROUP | MdKind::PARALLEL_LOOP_ACCESS)
        });
        if is_speculative {
            merge::weaken_to_speculate(ctx, func, copy);
        }
        func.insert(copy, Position::Before(end));
        copy
    };
    if !is_critical {
        return (from, editor.insert(Position::Before(end), None, |cursor| copy(cursor.func)));
    }
    let load = copy(editor.values_mut());
    edge_loads.push(EdgeLoad { from, to, insts: first_new..editor.func().inst_capacity() });
    (from, load)
}

/// Computes `address`, naming the result after `like`.
pub(super) fn build_address(
    cursor: &mut Cursor,
    address: Address,
    terms: &[memopt_memssa::Term],
    like: Value,
) -> Value {
    let ctx = cursor.ctx;
    let index_type = ctx.int_type(ctx.index_bits(cursor.type_of(address.base)));
    let mut pointer = address.base;
    for term in terms {
        let extension = if term.extension == Extension::Signed { CastOp::SExt } else { CastOp::ZExt };
        let index = cursor.cast(extension, term.value, index_type);
        pointer = match u64::try_from(term.scale) {
            Ok(stride) => cursor.gep(ctx.array_type(Type::I8, stride), pointer, &[index], Flags::NONE),
            Err(_) => {
                let bytes = cursor.binary(BinOp::Mul, index, ctx.int(index_type, term.scale.into()).into());
                cursor.gep(Type::I8, pointer, &[bytes], Flags::NONE)
            }
        };
    }
    pointer = cursor.offset(pointer, address.offset, Flags::NONE);
    if pointer != address.base {
        cursor.func.derive_name(pointer, like, ".phi.trans.insert");
    }
    pointer
}

/// Gives each load that belongs on an edge a block there.
pub(super) fn split_edges(func: &mut Function, loads: Vec<EdgeLoad>) {
    let mut edges: Vec<(Block, Block)> = loads.iter().map(|edge| (edge.from, edge.to)).collect();
    edges.sort_unstable();
    edges.dedup();
    let middles: FxHashMap<_, _> = edges.iter().copied().zip(func.split_edges(&edges)).collect();
    for EdgeLoad { from, to, insts } in loads {
        for inst in insts.map(Inst::new) {
            if func.is_live(inst) {
                func.move_to(inst, Position::Before(func.terminator(middles[&(from, to)])));
            }
        }
    }
}
