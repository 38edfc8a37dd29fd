//! The passes, and the manager that runs a pipeline of them over a module.
//!
//! A function pass is a plain function over a [`Unit`]. It reads no other function's body, so the manager runs each
//! function through the whole pipeline on whichever thread is free, and the result does not depend on which.

mod analysis;
mod inspect;
mod pass;
mod pipeline;
mod report;
mod transforms;
mod utils;

pub use inspect::explain::{Cause, Finding, Hint, Sentence, Subject, explain};
#[doc(hidden)]
pub use inspect::ranking;
pub use pass::host::{HostPass, PassResult};
pub use pass::module_unit::ModuleUnit;
pub use pass::unit::Unit;
pub use pass::{AliasAnswer, PassInfo, RunOptions, Switch};
pub use pipeline::manager::{Observer, RunError, run};
pub use pipeline::registry::all_passes;
pub use pipeline::typed::Pass;
pub use pipeline::{Pipeline, PipelineError, set_alias_chain};
pub use report::missed::Missed;
pub use report::outcome::{Graph, Note, Outcome, PassTime};
pub use report::progress::Progress;
#[doc(hidden)]
pub use report::removals::Removal;
pub use report::{Remark, RemarkKind, Report, Statistic};
