//! What the solver remembers of its work on large sets.
//!
//! When N functions read one table of N pointers, N nodes get the same set and do the same with it. Each operation is
//! done once, and its result is shared, so that time and memory stay linear. A large set is recognized by its
//! identity, in constant time.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::points_to::constraints::{Constraint, Extent, Node, Shift, Target};
use crate::points_to::solution::TargetSet;
use crate::util::sparse_set::ByIdentity;

/// Each entry keeps up to five sets alive. A load through a pointer to anywhere in an object takes one for each cell.
const MAX_SENDS: usize = 256;

/// Some targets on their way to a node, with the node's set and delta.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Delivery([ByIdentity<Target>; 3], Shift);

impl Delivery {
    pub(super) fn new(targets: &TargetSet, shift: Shift, set: &TargetSet, delta: &TargetSet) -> Self {
        Self([targets, set, delta].map(|set| ByIdentity(set.clone())), shift)
    }
}

/// A load into the outside or a store from it, without its pointer.
#[derive(PartialEq, Eq, Hash)]
enum Access {
    Load(Extent),
    Store(Extent),
}

#[derive(Default)]
pub(super) struct Memo {
    /// The receiver's set and delta after each recent send.
    sends: FxHashMap<Delivery, [TargetSet; 2]>,
    accesses: FxHashSet<(ByIdentity<Target>, Access)>,
    /// The last large set that was rid of its escaped objects, and the result. More may have escaped since.
    distinct: Option<[TargetSet; 2]>,
}

impl Memo {
    pub(super) fn outcome(&self, send: &Delivery) -> Option<[TargetSet; 2]> {
        self.sends.get(send).cloned()
    }

    pub(super) fn record(&mut self, send: Delivery, outcome: [TargetSet; 2]) {
        if self.sends.len() == MAX_SENDS {
            self.sends.clear();
        }
        self.sends.insert(send, outcome);
    }

    /// Notes that `constraint` is applied to `targets`. Returns whether that adds only edges that are there already.
    pub(super) fn is_repeated(&mut self, constraint: &Constraint, targets: &TargetSet) -> bool {
        // Only the outside is at the other end of many accesses: those of anything but a pointer.
        let access = match *constraint {
            _ if targets.identity().is_none() => return false,
            Constraint::Load { to: Node::OUTSIDE, extent, .. } => Access::Load(extent),
            Constraint::Store { extent, from: Node::OUTSIDE, .. } => Access::Store(extent),
            _ => return false,
        };
        !self.accesses.insert((ByIdentity(targets.clone()), access))
    }

    /// `targets`, with the outside in place of the `escaped` objects, whose cells hold just what its own does.
    pub(super) fn distinct(&mut self, targets: &TargetSet, escaped: &TargetSet) -> TargetSet {
        if let Some([known, distinct]) = &self.distinct
            && known.is_shared_with(targets)
        {
            return distinct.clone();
        }
        let mut distinct = targets.without(escaped);
        if distinct != *targets {
            distinct.insert(Target::OUTSIDE);
        }
        if targets.identity().is_some() {
            self.distinct = Some([targets.clone(), distinct.clone()]);
        }
        distinct
    }
}
