//! The passes, and the manager that runs a pipeline of them over a module.
//!
//! A function pass is a plain function over a [`Unit`]. It reads no other function's body, so the manager runs each
//! function through the whole pipeline on whichever thread is free, and the result does not depend on which.

mod adce;
mod between;
mod block_map;
mod budget;
mod const_tables;
mod dce;
mod dse;
mod early_cse;
mod explain;
mod function_attrs;
mod gvn;
mod heap_to_stack;
mod host;
mod instsimplify;
mod lcssa;
mod licm;
mod loop_simplify;
mod manager;
mod memcpyopt;
mod missed;
mod module_unit;
mod pass;
mod pipeline;
mod print;
mod progress;
mod redundancy;
mod registry;
mod report;
mod require;
mod simplifycfg;
mod sroa;
mod transfers;
mod undefined;
mod unit;
mod wipes;

pub use explain::{Cause, Finding, Hint, Sentence, Subject, explain};
pub use host::{HostPass, PassResult};
pub use manager::{Observer, Outcome, PassTime, RunError, RunOptions, run};
pub use missed::Missed;
pub use module_unit::{ModuleUnit, Note};
pub use pass::Pass;
pub use pipeline::{Pipeline, PipelineError, set_alias_chain};
pub use print::dot::Graph;
pub use progress::Progress;
pub use registry::{PassInfo, Switch, all_passes};
pub use report::{Remark, RemarkKind, Report, Statistic};
pub use unit::Unit;
