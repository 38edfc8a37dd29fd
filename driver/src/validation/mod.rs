//! Checks each run of a pass against the interpreter of `memopt_check`.

mod audit;
mod modules;
mod passes;

use std::fmt;

use memopt_check::Counterexample;

pub use self::audit::{Audit, check_analyses};
pub use self::modules::{Comparison, compare_modules};
pub(crate) use self::passes::Validator;

/// How hard each run of a pass is checked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Validation {
    /// It fixes the inputs.
    pub seed: u64,
    /// It multiplies the number of inputs. The default is 10.
    pub effort: u32,
}

impl Default for Validation {
    fn default() -> Self {
        Self { seed: 0, effort: 10 }
    }
}

/// How far a validation has looked. It never proves that a pass was right.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Coverage {
    /// How many times a function was compared with its earlier self.
    pub checks: u64,
    /// How many inputs were run.
    pub inputs: u64,
    /// How many blocks the function passes changed, each counted once for each pass.
    pub changed_blocks: u64,
    /// How many of those ran in a stretch that was compared.
    pub reached_blocks: u64,
    /// The checks in which nothing could be compared: the pass, the function and the reason.
    pub unchecked: Vec<(&'static str, String, String)>,
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { checks, inputs, changed_blocks, reached_blocks, unchecked } = self;
        let share = 100 * reached_blocks / changed_blocks.max(&1);
        write!(
            f,
            "no difference found in {checks} checks on {inputs} inputs; {reached_blocks} of {changed_blocks} changed blocks reached ({share}%)"
        )?;
        match unchecked.first() {
            Some((pass, function, reason)) => write!(
                f,
                "; {} checks compared nothing, such as {pass} on @{function}, because {reason}",
                unchecked.len()
            ),
            None => Ok(()),
        }
    }
}

/// A pass has changed what a function does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Miscompile {
    /// The pass.
    pub pass: &'static str,
    /// The function.
    pub function: String,
    /// The input, and what differs on it.
    pub counterexample: Counterexample,
    /// The module's text before the pass.
    pub before: String,
    /// Its text after.
    pub after: String,
    /// Whether the pass could rely on the whole module, so that internal functions count only through their callers.
    pub is_module_pass: bool,
}

impl fmt::Display for Miscompile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pass '{}' changed what @{} does: {}", self.pass, self.function, self.counterexample)
    }
}
