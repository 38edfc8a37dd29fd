//! The passes that a host adds to ours.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use crate::{ModuleUnit, Unit};

/// What a host's pass returns. An error stops the pipeline, and comes back as a [`RunError`](crate::RunError).
pub type PassResult = Result<(), Box<dyn Error>>;

type FunctionPass = dyn Fn(&mut Unit) -> PassResult + Send + Sync;
type ModulePass = dyn Fn(&mut ModuleUnit) -> PassResult + Send + Sync;

#[derive(Clone)]
pub(crate) enum HostAction {
    Function(Arc<FunctionPass>),
    Module(Arc<ModulePass>),
}

/// A pass of the host's own.
///
/// Unlike ours it may change what the program does, as instrumentation does. So what it leaves is always verified, and
/// the points-to sets and summaries from before it are dropped. Attributes are its own to keep true.
#[derive(Clone)]
pub struct HostPass {
    name: &'static str,
    pub(crate) action: HostAction,
}

impl HostPass {
    /// A pass that is run on each function that is not `optnone`, perhaps on several at once.
    pub fn function(name: &'static str, run: impl Fn(&mut Unit) -> PassResult + Send + Sync + 'static) -> Self {
        Self { name, action: HostAction::Function(Arc::new(run)) }
    }

    /// A pass that is run once on the module, on the caller's thread.
    pub fn module(name: &'static str, run: impl Fn(&mut ModuleUnit) -> PassResult + Send + Sync + 'static) -> Self {
        Self { name, action: HostAction::Module(Arc::new(run)) }
    }

    /// Its name in pipeline text.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl fmt::Debug for HostPass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("HostPass").field(&self.name).finish()
    }
}
