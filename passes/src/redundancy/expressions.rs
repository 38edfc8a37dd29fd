//! A table of the dominating instructions, by what they compute.
//!
//! A redundant instruction is replaced at once, so equal values have equal operands and no value numbers are needed.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use memopt_ir::{Context, Function, Inst, Op, Value};
use memopt_memssa::View;
use rustc_hash::FxBuildHasher;

/// An operation on two operands, spelled the same whichever way round they were written.
fn canonical_pair(op: Op, left: Value, right: Value) -> (Op, Value, Value) {
    match op {
        _ if left <= right => (op, left, right),
        Op::Binary(operator) if operator.is_commutative() => (op, right, left),
        Op::ICmp(condition) => (Op::ICmp(condition.swapped()), right, left),
        Op::FCmp(condition) => (Op::FCmp(condition.swapped()), right, left),
        _ => (op, left, right),
    }
}

/// Spreads a 32-bit hash over the 64 bits that the table looks at.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[inline]
fn hash_of(op: Op, operands: &[Value]) -> u32 {
    let mut hasher = FxBuildHasher.build_hasher();
    match (op, operands) {
        // Calls that differ only in their attributes are equal.
        (Op::Call(_), _) => Value::hash_slice(operands, &mut hasher),
        (_, &[left, right]) => canonical_pair(op, left, right).hash(&mut hasher),
        _ => (op, operands).hash(&mut hasher),
    }
    hasher.finish() as u32
}

#[inline]
fn are_equal(ctx: &Context, func: &Function, a: Inst, b: Inst) -> bool {
    func.inst_type(a) == func.inst_type(b)
        && match ((func.op(a), func.operands(a)), (func.op(b), func.operands(b))) {
            ((Op::Call(first), ours), (Op::Call(second), theirs)) => {
                let (first, second) = (ctx.call_sig(first), ctx.call_sig(second));
                // An attribute with a type, such as `byval`, changes what an argument means.
                let has_no_types = |list| {
                    let mut attrs = ctx.attr_list(list).params.iter().flat_map(|&set| ctx.attrs(set).attrs());
                    !attrs.any(|attr| matches!(attr, memopt_ir::Attr::Type(..)))
                };
                ours == theirs
                    && (first.signature, first.calling_convention) == (second.signature, second.calling_convention)
                    && (first.attrs == second.attrs || has_no_types(first.attrs) && has_no_types(second.attrs))
            }
            ((Op::Phi, ours), (Op::Phi, theirs)) => ours == theirs && func.block_of(a) == func.block_of(b),
            ((first, &[a0, a1]), (second, &[b0, b1])) => {
                canonical_pair(first, a0, a1) == canonical_pair(second, b0, b1)
            }
            (first, second) => first == second,
        }
}

pub(crate) struct Expressions {
    /// Each instruction with the hash that it had when it was entered; a phi's operands may change later.
    table: HashTable<(u32, Inst)>,
}

impl Expressions {
    pub(crate) fn new(func: &Function) -> Self {
        Self { table: HashTable::with_capacity(func.inst_capacity() / 3) }
    }

    /// A dominating instruction equal to `inst` that `is_usable` accepts. Without one, `inst` is entered.
    #[inline]
    pub(crate) fn find_or_insert(
        &mut self,
        view: &View,
        inst: Inst,
        is_usable: impl FnOnce(Inst) -> bool,
    ) -> Option<Inst> {
        let func = view.func;
        let hash = hash_of(func.op(inst), func.operands(inst));
        let is_equal = |&(other_hash, other): &(u32, Inst)| {
            other_hash == hash && func.is_live(other) && are_equal(view.ctx, func, other, inst)
        };
        match self.table.entry(widen(hash), is_equal, |entry| widen(entry.0)) {
            Entry::Occupied(mut entry) => {
                let earlier = entry.get().1;
                if view.flow.precedes(func, earlier, inst) && is_usable(earlier) {
                    return Some(earlier);
                }
                entry.get_mut().1 = inst;
            }
            Entry::Vacant(entry) => drop(entry.insert((hash, inst))),
        }
        None
    }

    /// An instruction entered earlier that compares `left` and `right` as `op` does.
    pub(crate) fn find_comparison(&self, func: &Function, op: Op, left: Value, right: Value) -> Option<Inst> {
        let (hash, wanted) = (hash_of(op, &[left, right]), canonical_pair(op, left, right));
        let is_wanted = |inst| matches!(func.operands(inst), &[a, b] if canonical_pair(func.op(inst), a, b) == wanted);
        self.table.find(widen(hash), |&(other, inst)| other == hash && is_wanted(inst)).map(|entry| entry.1)
    }
}
