//! Tries a local variable in place of some bytes of memory, as a programmer would write it.
//!
//! ```c
//! for (...) { out[i] = s->mask; s->count++; }      // becomes:
//! int mask = s->mask, count = s->count;  for (...) { out[i] = mask; count++; }  s->count = count;
//! ```
//!
//! The variable is a stack slot, which `sroa` then turns into values.

use indexmap::IndexMap;
use memopt_ir::cfg::{Flow, Loop};
use memopt_ir::{Align, Context, Cursor, Function, Inst, Op, Position, Type, Value};
use memopt_memssa::View;
use rustc_hash::FxHashSet;

use super::same_address::{SameAddress, value_of};
use crate::Finding;
use crate::inspect::explain::Reuse;

/// How far a local variable stands in for the memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Span {
    /// It is read before the loop, and the loop reads the memory no more.
    Loop,
    /// It only bridges the obstacle. Elsewhere the memory may change, and is read again.
    Obstacle,
}

/// What has been done to one function.
#[derive(Default)]
pub(super) struct Copied {
    /// One access for each address that now has a variable, and how far that holds.
    pub(super) accesses: Vec<(Inst, Span)>,
    /// Whether any store now waits until after its loop, or for a later store.
    pub(super) delays_stores: bool,
}

struct Variable<'a> {
    ty: Type,
    slot: Value,
    /// Every load and store of its address.
    accesses: &'a [Inst],
    /// Those that use the variable alone.
    replaced: FxHashSet<Inst>,
}

/// Gives a variable to the address of each of `findings`, in `copy`, whose loops have been simplified.
/// `may_replace` says which other accesses to those addresses may use it too.
pub(super) fn apply(
    view: &View,
    copy: &mut Function,
    findings: &[&Finding],
    may_replace: impl Fn(Inst) -> bool,
) -> Copied {
    let (ctx, flow, same) = (view.ctx, Flow::new(copy), SameAddress::new(view));
    let (mut variables, mut loops, mut done) =
        (IndexMap::<Inst, Variable>::new(), FxHashSet::default(), Copied::default());
    for finding in findings {
        let (Some(reuse), Some((accesses, ty))) = (finding.reuse, same.of(view, finding.inst)) else { continue };
        let variable = variables.entry(accesses[0]).or_insert_with(|| {
            let first = copy.first_inst(copy.entry()).expect("a block has a terminator");
            let slot = Cursor::new(ctx, copy, Position::Before(first)).alloca(ty, Align::ONE).into();
            Variable { ty, slot, accesses, replaced: FxHashSet::default() }
        });
        let was_unused = variable.replaced.is_empty();
        let around = flow.loops().innermost(copy.block_of(finding.inst));
        match around {
            _ if reuse == Reuse::OtherAccess => _ = variable.replaced.insert(finding.inst),
            Some(around) if loops.insert((accesses[0], around)) => {
                keep_across_loop(ctx, copy, &flow, around, variable, &may_replace);
            }
            _ => {}
        }
        if was_unused && !variable.replaced.is_empty() {
            let is_read_again = |around| {
                let mut loads = accesses.iter().filter(|&&access| copy.as_load(access).is_some());
                loads.any(|it| !variable.replaced.contains(it) && flow.loops().contains(around, copy.block_of(*it)))
            };
            let is_loop_wide = reuse == Reuse::LastIteration && !around.is_none_or(is_read_again);
            done.accesses.push((finding.inst, if is_loop_wide { Span::Loop } else { Span::Obstacle }));
        }
    }
    for Variable { slot, accesses, replaced, .. } in variables.into_values() {
        for &access in accesses {
            if replaced.contains(&access) {
                done.delays_stores |= copy.as_store(access).is_some();
                copy.set_operand(access, copy.operands(access).len() - 1, slot);
            } else {
                let value = value_of(copy, access);
                Cursor::after(ctx, copy, access).store(value, slot, Align::ONE);
            }
        }
    }
    done
}

/// Reads the variable before the loop, and writes it back afterwards if all the loop's stores may wait.
fn keep_across_loop(
    ctx: &Context,
    func: &mut Function,
    flow: &Flow,
    around: Loop,
    variable: &mut Variable,
    may_replace: impl Fn(Inst) -> bool,
) -> Option<()> {
    let (loops, ty, slot) = (flow.loops(), variable.ty, variable.slot);
    let inside = variable.accesses.iter().copied().filter(|&access| loops.contains(around, func.block_of(access)));
    let (stores, loads): (Vec<Inst>, Vec<Inst>) = inside.partition(|&access| matches!(func.op(access), Op::Store(_)));
    let entry = func.terminator(loops.preheader(&flow.cfg, around)?);
    let pointers = loads.iter().chain(&stores).filter_map(|&access| func.operands(access).last().copied());
    let pointer = pointers.into_iter().find(|&pointer| flow.is_available(func, pointer, entry))?;
    if !loads.is_empty() {
        let mut cursor = Cursor::before(ctx, func, entry);
        let first = cursor.load(ty, pointer, Align::ONE);
        cursor.store(first.into(), slot, Align::ONE);
    }
    let stores_wait = !stores.is_empty() && stores.iter().chain(&loads).all(|&access| may_replace(access));
    variable.replaced.extend(loads.into_iter().filter(|&load| may_replace(load)));
    if stores_wait {
        variable.replaced.extend(stores);
        let successors = loops.blocks(around).iter().flat_map(|&block| flow.cfg.successors(block)).copied();
        let exits: indexmap::IndexSet<_> = successors.filter(|&block| !loops.contains(around, block)).collect();
        for exit in exits {
            let Some(start) = func.first_insertion_point(exit).filter(|&it| flow.is_available(func, pointer, it))
            else {
                continue;
            };
            let mut cursor = Cursor::before(ctx, func, start);
            let last = cursor.load(ty, slot, Align::ONE);
            cursor.store(last.into(), pointer, Align::ONE);
        }
    }
    Some(())
}
