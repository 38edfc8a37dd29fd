//! What a whole run reports.

use std::time::Duration;

use memopt_ir::Global;
use memopt_memssa::ModuleFacts;

use crate::{Remark, Statistic};

/// What a pipeline reports besides the changed module.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// How often each transformation fired. Those that never did are left out.
    pub statistics: Vec<(&'static Statistic, u64)>,
    /// The remarks, if asked for, by function and then in the order they were made.
    pub remarks: Vec<Remark>,
    /// The remarks on the module as a whole.
    pub notes: Vec<Note>,
    /// The time of each pass, if asked for.
    pub times: Vec<PassTime>,
    /// What passes such as `print<memoryssa>` wrote. LLVM's `opt` sends this to standard error.
    pub printed: Vec<u8>,
    /// What passes such as `dot-cfg` drew.
    pub graphs: Vec<Graph>,
    /// The accesses that have gone, if asked for.
    #[doc(hidden)]
    pub removals: Vec<crate::Removal>,
    /// What the last pass knew of the module, if remarks were asked for.
    pub(crate) facts: Option<ModuleFacts>,
}

impl Outcome {
    pub(crate) fn add_time(&mut self, pass: &'static str, time: Duration) {
        match self.times.iter_mut().find(|entry| entry.pass == pass) {
            Some(entry) => entry.time += time,
            None => self.times.push(PassTime { pass, time }),
        }
    }
}

/// The time that a pass took, summed over all threads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassTime {
    /// The pass.
    pub pass: &'static str,
    /// Its time, with that of the analyses it was first to need.
    pub time: Duration,
}

/// A remark about the module as a whole.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Note {
    /// The pass or analysis that makes it.
    pub pass: &'static str,
    /// What it says.
    pub message: String,
}

/// A drawing of one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Graph {
    /// The function.
    pub function: Global,
    /// Whether `print<memoryssa>` drew it, and not `dot-cfg`.
    pub has_memory_ssa: bool,
    /// The drawing, in the DOT language.
    pub dot: String,
}
