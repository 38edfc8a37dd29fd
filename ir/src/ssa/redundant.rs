//! Removes groups of phis that only pass one value among themselves (section 3.2 of Braun et al.).
//!
//! A strongly connected group with one operand from outside is that operand. A group with several may still hold such
//! a group among its inner phis, those with no operand from outside.
//!
//! Cost: linear for each level of nested groups.

use cranelift_entity::{EntityRef, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::support::scc::Components;
use crate::{Function, Inst, Value};

/// Replaces each of `phis` that can only ever have one value by that value. Erased phis are skipped.
pub fn remove_redundant_phis(func: &mut Function, phis: &[Inst]) {
    let live: Vec<Inst> = phis.iter().copied().filter(|&phi| func.is_live(phi)).collect();
    // A stack, with the groups that others take operands from on top.
    let mut groups = find_groups(func, &live);
    groups.reverse();
    while let Some(group) = groups.pop() {
        let members: FxHashSet<Value> = group.iter().map(|&phi| phi.into()).collect();
        let outside = |phi: Inst| func.incoming(phi).map(|(value, _)| value).filter(|value| !members.contains(value));
        let Some(first) = group.iter().find_map(|&phi| outside(phi).next()) else { continue };
        if group.iter().all(|&phi| outside(phi).all(|value| value == first)) {
            group.iter().for_each(|&phi| func.replace_and_erase(phi, first));
        } else {
            let inner: Vec<Inst> = group.iter().copied().filter(|&phi| outside(phi).next().is_none()).collect();
            groups.extend(find_groups(func, &inner).into_iter().rev());
        }
    }
}

/// The strongly connected components of `phis`, each after those that it takes operands from.
fn find_groups(func: &Function, phis: &[Inst]) -> Vec<Vec<Inst>> {
    let places: FxHashMap<Value, Place> =
        phis.iter().zip(0..).map(|(&phi, place)| (phi.into(), Place(place))).collect();
    let mut components = Components::default();
    components.search((0..phis.len()).map(Place::new), |place, nth| {
        // An operand from outside counts as an edge to the phi itself.
        let operand = func.operands(phis[place.index()]).get(2 * nth)?;
        Some(places.get(operand).copied().unwrap_or(place))
    });
    components.iter().map(|group| group.iter().rev().map(|place| phis[place.index()]).collect()).collect()
}

/// The place of a phi in a list.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place(u32);
entity_impl!(Place);
