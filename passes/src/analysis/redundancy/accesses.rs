//! The loads and stores seen so far, by address.

use memopt_ir::{Function, Inst};
use memopt_memssa::{AddressKey, Location, View};
use rustc_hash::{FxBuildHasher, FxHashMap};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Stack {
    top: u32,
    /// The lowest position of a block that has accessed the address.
    first_position: u32,
    has_popped: bool,
}

/// What is known of the earlier accesses to one address.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lookup {
    /// The nearest that dominates.
    pub(crate) dominating: Option<Inst>,
    /// Whether there was one that does not dominate.
    pub(crate) has_others: bool,
    /// No block before this position has one.
    pub(crate) first_position: Option<u32>,
}

/// For each address, a stack of the accesses on the path from the root of the dominator tree.
pub(crate) struct EarlierAccesses {
    stacks: FxHashMap<AddressKey, Stack>,
    /// An access, and the entry under it.
    entries: Vec<(Inst, u32)>,
}

impl EarlierAccesses {
    /// With room for the accesses of a function like `func`.
    pub(crate) fn new(func: &Function) -> Self {
        let count = func.inst_capacity();
        Self {
            stacks: FxHashMap::with_capacity_and_hasher(count / 6, FxBuildHasher),
            entries: Vec::with_capacity(count / 3),
        }
    }

    /// The nearest access to the address of `location` that dominates `place`, which the walk has passed.
    pub(crate) fn find_before(&self, view: &View, location: &Location, place: Inst) -> Option<Inst> {
        /// Accesses that do not dominate lie on top of the stack only where a function branches widely.
        const MAX_STEPS: usize = 8;
        let top = self.entries.get(self.stacks.get(&location.address.key())?.top as usize);
        let mut stack =
            std::iter::successors(top, |entry| self.entries.get(entry.1 as usize)).take(MAX_STEPS).map(|entry| entry.0);
        stack.find(|&access| view.func.is_live(access) && view.flow.precedes(view.func, access, place))
    }

    /// The accesses to the address of `location` before `access`, which then joins them. If it is erased it drops out.
    #[inline]
    pub(crate) fn visit(&mut self, view: &View, access: Inst, location: &Location) -> Lookup {
        let func = view.func;
        let stack = self.stacks.entry(location.address.key()).or_insert(Stack {
            top: NONE,
            first_position: NONE,
            has_popped: false,
        });
        let mut dominating = None;
        while let Some(&(earlier, under)) = self.entries.get(stack.top as usize) {
            if func.is_live(earlier) && view.flow.precedes(func, earlier, access) {
                dominating = Some(earlier);
                break;
            }
            (stack.top, stack.has_popped) = (under, true);
        }
        let lookup = Lookup {
            dominating,
            has_others: stack.has_popped,
            first_position: Some(stack.first_position).filter(|&first| first != NONE),
        };
        self.entries.push((access, stack.top));
        stack.top = self.entries.len() as u32 - 1;
        stack.first_position = stack.first_position.min(view.position(func.block_of(access)));
        lookup
    }
}
