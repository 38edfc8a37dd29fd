//! Finds the functions in which a context may change an answer.
//!
//! ```llvm
//! define internal ptr @first(ptr %list)    ; %list is {@a, @b} by Andersen's sets: selected
//! define internal void @log(ptr %state)    ; %state is {@state}, or may be from the outside: not selected
//! ```
//!
//! A context separates what the callers pass. That is worth a copy only if several objects meet in a parameter and none
//! has escaped, since a pointer from the outside may be any that has.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;

use crate::points_to::callees::{Callees, Procedure, procedures};
use crate::points_to::constraints::{Constraints, Node};
use crate::points_to::solution::Solution;

/// A parameter with more objects than this is a place where everything meets, which one context does not undo.
const MAX_OBJECTS: usize = 16;
/// The whole module is solved again with the copies. That pays only if it separates a call for so many constraints.
const MAX_CONSTRAINTS_PER_CALL: usize = 256;

pub(crate) fn select(constraints: &Constraints, andersen: &Solution, callees: &Callees) -> FixedBitSet {
    let is_mixed = |param: Node| {
        let objects = &andersen.of(param).objects;
        !objects.has_escaped && (2..=MAX_OBJECTS).contains(&objects.listed.iter().take(MAX_OBJECTS + 1).count())
    };
    let mut selected = FixedBitSet::with_capacity(constraints.groups.len());
    for (procedure, group) in procedures(constraints).zip(&constraints.groups) {
        let Some(signature) = &constraints.objects.data[group.object].signature else { continue };
        let is_called = !callees.callers[procedure].is_empty();
        selected.set(procedure.index(), is_called && signature.params.iter().flatten().copied().any(is_mixed));
    }
    let calls: usize = selected.ones().map(|index| callees.callers[Procedure::new(index)].len()).sum();
    if calls * MAX_CONSTRAINTS_PER_CALL < constraints.list.len() {
        selected.clear();
    }
    selected
}
