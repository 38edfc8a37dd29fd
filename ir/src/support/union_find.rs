//! Disjoint sets, with path halving. The caller says which of two roots stays one.

use cranelift_entity::{EntityRef, SecondaryMap};

/// A partition of the entities of one kind, in which each starts alone.
pub struct UnionFind<N: EntityRef> {
    parents: SecondaryMap<N, Option<N>>,
}

impl<N: EntityRef> Default for UnionFind<N> {
    fn default() -> Self {
        Self { parents: SecondaryMap::new() }
    }
}

impl<N: EntityRef> UnionFind<N> {
    /// The root of the set of `member`.
    #[inline]
    pub fn find(&mut self, mut member: N) -> N {
        while let Some(parent) = self.parents[member] {
            let above = self.parents[parent].unwrap_or(parent);
            self.parents[member] = Some(above);
            member = above;
        }
        member
    }

    /// Whether `member` stands for its set.
    #[inline]
    pub fn is_root(&self, member: N) -> bool {
        self.parents[member].is_none()
    }

    /// Puts the set whose root is `gone` into that of `kept`, which is another.
    #[inline]
    pub fn join(&mut self, kept: N, gone: N) {
        debug_assert!(self.is_root(gone) && self.find(kept) != gone);
        self.parents[gone] = Some(kept);
    }
}
