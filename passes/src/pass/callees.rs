//! What a call-graph pass may read of other functions: the bodies that are finished, and how often each is named.

use cranelift_entity::SecondaryMap;
use memopt_ir::{Function, Global};

/// Where one function stands in a walk of the call graph. It changes only between layers, so what a pass reads does
/// not depend on threads.
#[derive(Clone, Copy, Default)]
pub(crate) struct Standing {
    /// The place of its body in the module, once all the walk's passes have run on it.
    pub(crate) finished_at: Option<usize>,
    /// How many operands and initializers name it.
    pub(crate) references: u32,
    /// Whether it may call itself, directly or through others.
    pub(crate) is_recursive: bool,
    /// How many functions have been inlined into one another, and then into it, only because they had one caller.
    pub(crate) sole_call_depth: u32,
    /// How many instructions its finished body has.
    pub(crate) size: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Callees<'a> {
    /// The module's bodies. Those of the current layer have been taken out.
    pub(crate) bodies: &'a [Function],
    pub(crate) standings: &'a SecondaryMap<Global, Standing>,
}

impl<'a> Callees<'a> {
    /// The body of `function`, if it is finished.
    pub(crate) fn body(&self, function: Global) -> Option<&'a Function> {
        self.standings[function].finished_at.map(|place| &self.bodies[place])
    }
}
