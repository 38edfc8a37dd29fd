//! The alias analyses that a host adds to the end of the chain.

use std::fmt;
use std::sync::Arc;

use crate::{Location, View};

type Rule = dyn Fn(&View, &Location, &Location) -> bool + Send + Sync;

/// What a host knows about its own language: that certain locations never overlap.
#[derive(Clone)]
pub struct HostAliasAnalysis {
    name: &'static str,
    are_apart: Arc<Rule>,
}

impl HostAliasAnalysis {
    /// `are_apart` is asked about the pairs that comparing bases and constant offsets does not settle, in both orders.
    /// It returns true only if no byte is in both locations, and must not itself ask about aliasing.
    ///
    /// The two may be from different rounds of a loop. Unless both are [current](Location::is_current), the same
    /// instruction in each need not have the same value.
    pub fn new(
        name: &'static str,
        are_apart: impl Fn(&View, &Location, &Location) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { name, are_apart: Arc::new(are_apart) }
    }

    /// Its name in `-aa-pipeline`.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl fmt::Debug for HostAliasAnalysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HostAliasAnalysis").field(&self.name).finish()
    }
}

impl View<'_> {
    #[inline]
    pub(super) fn are_apart_for_host(&self, a: &Location, b: &Location) -> bool {
        self.facts.options.host_chain.iter().any(|link| (link.are_apart)(self, a, b) || (link.are_apart)(self, b, a))
    }
}
