//! The two names of a block that an allocator wrapper returns.
//!
//! ```llvm
//! %inner = call ptr @malloc(i64 8)    ; in @make: one object for all calls of @make
//! %outer = call ptr @make()           ; in a caller: one object for this call
//! ```
//!
//! A wrapper keeps no copy, so every access under the *inner* name comes before those under the *outer* one. What a
//! caller does with the block still matters in the wrapper: if it publishes the block, another thread sees the stores
//! that came before a release there. With nested wrappers, an object is inner and outer at once.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::constraints::{Node, Object};
use super::solution::Solution;

/// The outer object of each call of a wrapper, in order, with the node that points to its inner ones.
#[derive(Default)]
pub(crate) struct WrapperCalls(Vec<(Object, Node)>);

impl WrapperCalls {
    pub(crate) fn add(&mut self, outer: Object, inner: Node) {
        debug_assert!(self.0.last().is_none_or(|last| last.0 < outer));
        self.0.push((outer, inner));
    }

    /// Each outer object, with the node that points to its inner ones.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Object, Node)> + '_ {
        self.0.iter().copied()
    }

    /// The inner names, at any depth, of the outer objects that `is_wanted` accepts. Some may come twice.
    pub(crate) fn inner_names(&self, solution: &Solution, is_wanted: impl Fn(Object) -> bool) -> Vec<Object> {
        let mut pending: Vec<Node> = self.0.iter().filter(|call| is_wanted(call.0)).map(|call| call.1).collect();
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(node) = pending.pop() {
            if !seen.insert(solution.set_of(node)) {
                continue;
            }
            for inner in solution.of(node).objects.listed.iter() {
                found.push(inner);
                pending.extend(self.0.binary_search_by_key(&inner, |call| call.0).map(|place| self.0[place].1));
            }
        }
        found
    }

    /// Those of `objects` that are inner names, with all their outer names at any depth.
    pub(crate) fn with_outer_names(&self, solution: &Solution, objects: &FixedBitSet) -> FixedBitSet {
        let mut found = FixedBitSet::with_capacity(objects.len());
        found.extend(self.inner_names(solution, |_| true).into_iter().map(Object::index));
        found.intersect_with(objects);
        // Each round goes out through one wrapper.
        loop {
            let count = found.count_ones(..);
            for &(outer, inner) in &self.0 {
                if solution.of(inner).objects.listed.iter().any(|object| found.contains(object.index())) {
                    found.insert(outer.index());
                }
            }
            if found.count_ones(..) == count {
                return found;
            }
        }
    }
}
