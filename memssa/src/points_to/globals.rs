//! The cheapest solver, `globals-aa`: it tells apart only the globals whose address is never taken.

use cranelift_entity::SecondaryMap;

use super::constraints::{Constraint, Constraints, Node, Object, Site, Target};
use super::solution::{Solution, TargetSet};

pub(crate) fn solve(constraints: &Constraints) -> Solution {
    let objects = &constraints.objects;
    // The builder gives each global one node, and copies it out if other modules can name the global.
    let mut named = SecondaryMap::<Node, Option<Object>>::new();
    let mut is_taken = SecondaryMap::<Node, bool>::new();
    for constraint in &constraints.list {
        match *constraint {
            Constraint::AddressOf { to, object } if matches!(objects.data[object].site, Site::Global(_)) => {
                named[to] = Some(object);
            }
            Constraint::Copy { from, .. } | Constraint::Store { from, .. } => is_taken[from] = true,
            Constraint::Call { callee, ref signature } => {
                signature.params.iter().flatten().chain([&callee]).for_each(|&node| is_taken[node] = true);
            }
            Constraint::DirectCall { ref signature, .. } => signature.nodes().for_each(|node| is_taken[node] = true),
            _ => {}
        }
    }
    let untaken = named.iter().filter_map(|(node, &object)| object.filter(|_| !is_taken[node]));
    let private: TargetSet = untaken.flat_map(|object| objects.targets(object)).collect();
    let all: TargetSet = objects.data.keys().skip(1).flat_map(|object| objects.targets(object)).collect();
    let mut solution = Solution::new(objects, all.without(&private));
    for node in constraints.nodes() {
        let target = named[node].map_or(Target::OUTSIDE, |object| objects.start(object));
        let set = solution.intern(objects, &[target].into_iter().collect());
        solution.assign(node, set);
    }
    solution
}
