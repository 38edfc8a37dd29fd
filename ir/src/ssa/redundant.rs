//! Removes groups of phis that only pass one value among themselves (section 3.2 of Braun et al.).
//!
//! A strongly connected group with one operand from outside is that operand. A group with several may still hold such
//! a group among its inner phis, those with no operand from outside.
//!
//! Cost: linear for each level of nested groups.

use rustc_hash::{FxHashMap, FxHashSet};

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

/// The strongly connected components of `phis`, each after those that it takes operands from (Tarjan).
fn find_groups(func: &Function, phis: &[Inst]) -> Vec<Vec<Inst>> {
    const UNSEEN: usize = 0;
    const DONE: usize = usize::MAX;
    // The height of the lowest place in `open` that a phi is known to reach.
    let mut lowest: FxHashMap<Inst, usize> = phis.iter().map(|&phi| (phi, UNSEEN)).collect();
    let (mut groups, mut open) = (Vec::new(), Vec::new());
    // Each frame is a phi, its height in `open`, and the next of its operands to follow.
    let mut frames: Vec<(Inst, usize, usize)> = Vec::new();
    for &root in phis {
        let mut entering = Some(root).filter(|root| lowest[root] == UNSEEN);
        loop {
            if let Some(phi) = entering.take() {
                open.push(phi);
                lowest.insert(phi, open.len());
                frames.push((phi, open.len(), 0));
            }
            let Some((phi, height, position)) = frames.last_mut() else { break };
            let Some(operand) = func.operands(*phi).get(*position) else {
                if lowest[phi] == *height {
                    let group = open.split_off(*height - 1);
                    lowest.extend(group.iter().map(|&member| (member, DONE)));
                    groups.push(group);
                }
                frames.pop();
                continue;
            };
            match operand.as_inst().and_then(|source| lowest.get(&source)) {
                Some(&UNSEEN) => entering = operand.as_inst(),
                reached => {
                    let reached = reached.map_or(DONE, |&reached| reached).min(lowest[phi]);
                    lowest.insert(*phi, reached);
                    *position += 2;
                }
            }
        }
    }
    groups
}
