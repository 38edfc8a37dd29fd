//! Bounds on what a small file can make the reader, and those who walk its module, do.
//!
//! Text spells a thing out each time it is used, so its length bounds the work. Bitcode names things by number, and a
//! few bits can stand for something large.

use crate::bitcode::error::Result;
use crate::bitcode::stream::Record;
use crate::support::limits;

/// How large a type or a constant is when written out as a tree.
#[derive(Clone, Copy)]
pub(super) struct TreeSize {
    depth: u32,
    nodes: u32,
}

impl TreeSize {
    pub const LEAF: Self = Self { depth: 0, nodes: 1 };
    /// Each use of a type spells it out, so this is far smaller than the bound on a constant.
    pub const MAX_TYPE_NODES: u32 = 1 << 22;
    /// About as many as the largest text can hold.
    pub const MAX_CONSTANT_NODES: u32 = 1 << 29;

    /// Adds a subtree.
    pub fn add(&mut self, part: Self) {
        *self = Self { depth: self.depth.max(part.depth + 1), nodes: self.nodes.saturating_add(part.nodes) };
    }

    /// The size of a use of a struct that has a name. Its depth still counts, since layout looks inside.
    pub fn by_name(self) -> Self {
        Self { nodes: 1, ..self }
    }

    pub fn check(self, max_nodes: u32, record: &Record) -> Result<Self> {
        if self.depth as usize > limits::NESTING {
            return too_deep(record);
        }
        if self.nodes > max_nodes {
            return record.fail(format!("written out, this would have more than {max_nodes} parts"));
        }
        Ok(self)
    }
}

pub(super) fn too_deep<T>(record: &Record) -> Result<T> {
    record.fail(format!("this is nested more than {} levels deep, or contains itself", limits::NESTING))
}

/// How many more bytes or entries may be copied from a table on behalf of records that only name them.
pub(super) struct Allowance(usize);

impl Allowance {
    /// Compilers' files use less than one for each byte.
    pub fn for_bytes(size_bytes: usize) -> Self {
        Self(size_bytes.saturating_mul(16).saturating_add(1 << 16))
    }

    pub fn spend(&mut self, count: usize, record: &Record) -> Result<()> {
        match self.0.checked_sub(count) {
            Some(left) => self.0 = left,
            None => return record.fail("this record stands for far more data than the file holds"),
        }
        Ok(())
    }
}
