//! Analyses of the control-flow graph. All are near-linear and use no recursion.
//!
//! They cover the blocks that the entry reaches, and hold until [`Function::cfg_version`] changes.

mod dominators;
mod frontiers;
mod graph;
mod loops;

use std::cell::OnceCell;

pub use self::dominators::DomTree;
pub use self::frontiers::Frontiers;
pub use self::graph::Cfg;
pub use self::loops::{Loop, Loops};
use crate::{Function, Inst, Value};

/// A function's graph and dominator tree, and the analyses built on them, each computed when first asked for.
pub struct Flow {
    /// The edges.
    pub cfg: Cfg,
    /// The dominator tree.
    pub dom: DomTree,
    loops: OnceCell<Loops>,
    frontiers: OnceCell<Frontiers>,
    post_dom: OnceCell<DomTree>,
    version: u32,
}

impl Flow {
    /// Analyzes `func`, whose blocks all have terminators.
    pub fn new(func: &Function) -> Self {
        let cfg = Cfg::new(func);
        let dom = DomTree::new(&cfg);
        let (loops, frontiers, post_dom) = Default::default();
        Self { cfg, dom, loops, frontiers, post_dom, version: func.cfg_version() }
    }

    /// Whether this still describes `func`.
    pub fn is_current(&self, func: &Function) -> bool {
        self.version == func.cfg_version()
    }

    /// The loops and irreducible cycles.
    #[inline]
    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(&self.cfg, &self.dom))
    }

    /// The means to compute iterated dominance frontiers.
    pub fn frontiers(&self) -> &Frontiers {
        self.frontiers.get_or_init(|| Frontiers::new(&self.cfg, &self.dom))
    }

    /// The post-dominator tree.
    pub fn post_dom(&self) -> &DomTree {
        self.post_dom.get_or_init(|| DomTree::post(&self.cfg))
    }

    /// Whether every path to `second` has run `first` before. Both are in reachable blocks.
    #[inline]
    pub fn precedes(&self, func: &Function, first: Inst, second: Inst) -> bool {
        let (from, to) = (func.block_of(first), func.block_of(second));
        if from == to { func.comes_before(first, second) } else { self.dom.dominates(from, to) }
    }

    /// Whether an instruction placed just before `at` may use `value`.
    pub fn is_available(&self, func: &Function, value: Value, at: Inst) -> bool {
        let Some(def) = value.as_inst() else { return true };
        if !func.is_live(def) {
            return false;
        }
        if !func.op(def).is_terminator() {
            return self.precedes(func, def, at);
        }
        // An invoke has its result only on its normal edge.
        let from = func.block_of(def);
        let normal = func.successors(from).next();
        normal.is_some_and(|to| self.edge_dominates_target(from, to) && self.dom.dominates(to, func.block_of(at)))
    }

    /// Whether control first enters `to` from `from`, whatever the path.
    #[doc(hidden)]
    pub fn edge_dominates_target(&self, from: crate::Block, to: crate::Block) -> bool {
        self.cfg.predecessors(to).iter().all(|&other| other == from || self.dom.dominates(to, other))
    }
}
