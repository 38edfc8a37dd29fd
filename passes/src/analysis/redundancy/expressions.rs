//! A table of the dominating instructions, by what they compute.
//!
//! A redundant instruction is replaced at once, so equal values have equal operands and no value numbers are needed.
//! Most results have one user, so the first expression on each is kept beside it, and only the others are hashed.

use std::hash::{BuildHasher, Hash, Hasher};

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use memopt_ir::{Context, Function, Inst, Op, Value};
use memopt_memssa::View;
use rustc_hash::FxBuildHasher;

use crate::utils::tables::filled;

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

/// The newest instruction among `operands`.
#[inline]
fn anchor_of(operands: &[Value]) -> Option<Inst> {
    operands.iter().filter_map(|operand| operand.as_inst()).max()
}

pub(crate) struct Expressions {
    /// By instruction: one expression that has it as its anchor. Without one, the table has none either.
    first: SecondaryMap<Inst, PackedOption<Inst>>,
    /// Each instruction with the hash that it had when it was entered; a phi's operands may change later.
    table: HashTable<(u32, Inst)>,
}

impl Expressions {
    pub(crate) fn new(func: &Function) -> Self {
        let count = func.inst_capacity();
        Self { first: filled(count), table: HashTable::with_capacity(count / 8) }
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
        let is_equal = |other| func.is_live(other) && are_equal(view.ctx, func, other, inst);
        let first = anchor_of(func.operands(inst)).map(|anchor| &mut self.first[anchor]);
        let earlier = match first.filter(|first| first.expand().is_none_or(is_equal)) {
            Some(first) => {
                let earlier =
                    first.expand().filter(|&earlier| view.flow.precedes(func, earlier, inst) && is_usable(earlier));
                *first = earlier.unwrap_or(inst).into();
                return earlier;
            }
            None => {
                let hash = hash_of(func.op(inst), func.operands(inst));
                let is_wanted = |&(other_hash, other): &(u32, Inst)| other_hash == hash && is_equal(other);
                match self.table.entry(widen(hash), is_wanted, |entry| widen(entry.0)) {
                    Entry::Occupied(entry) => &mut entry.into_mut().1,
                    Entry::Vacant(entry) => {
                        entry.insert((hash, inst));
                        return None;
                    }
                }
            }
        };
        if view.flow.precedes(func, *earlier, inst) && is_usable(*earlier) {
            return Some(*earlier);
        }
        *earlier = inst;
        None
    }

    /// An instruction entered earlier that compares `left` and `right` as `op` does.
    pub(crate) fn find_comparison(&self, func: &Function, op: Op, left: Value, right: Value) -> Option<Inst> {
        let wanted = canonical_pair(op, left, right);
        let is_wanted = |inst| matches!(func.operands(inst), &[a, b] if canonical_pair(func.op(inst), a, b) == wanted);
        if let Some(anchor) = anchor_of(&[left, right])
            && let first = self.first[anchor].expand()?
            && func.is_live(first)
            && is_wanted(first)
        {
            return Some(first);
        }
        let hash = hash_of(op, &[left, right]);
        self.table.find(widen(hash), |&(other, inst)| other == hash && is_wanted(inst)).map(|entry| entry.1)
    }
}
