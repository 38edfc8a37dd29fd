//! Pipelines as values.

use crate::pipeline::Step;
use crate::{HostPass, Pipeline};

/// A part of a pipeline. Collect some into a [`Pipeline`]; each has the settings that its bare name has in text.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are the names of the passes")]
pub enum Pass {
    /// `default<O1>`
    O1,
    /// `default<O2>`
    O2,
    Adce,
    ConstTables,
    Dce,
    Dse,
    EarlyCse,
    FunctionAttrs,
    Gvn,
    HeapToStack,
    InstSimplify,
    Lcssa,
    Licm,
    LoopSimplify,
    Mem2Reg,
    MemcpyOpt,
    /// `require<points-to>`
    PointsTo,
    SimplifyCfg,
    Sroa,
    Verify,
    /// One of the host's.
    Host(HostPass),
    /// `default<O3>`
    O3,
    /// `memory<O2>`
    MemoryO2,
    ConstGlobals,
    Devirtualize,
    ThreadLocalAtomics,
    ThreadLocalLocks,
}

impl Extend<Pass> for Pipeline {
    fn extend<I: IntoIterator<Item = Pass>>(&mut self, passes: I) {
        for pass in passes {
            let text = match pass {
                Pass::O1 => "default<O1>",
                Pass::O2 => "default<O2>",
                Pass::O3 => "default<O3>",
                Pass::MemoryO2 => "memory<O2>",
                Pass::Adce => "adce",
                Pass::ConstTables => "const-tables",
                Pass::Dce => "dce",
                Pass::Dse => "dse",
                Pass::EarlyCse => "early-cse",
                Pass::FunctionAttrs => "function-attrs",
                Pass::Gvn => "gvn",
                Pass::HeapToStack => "heap-to-stack",
                Pass::InstSimplify => "instsimplify",
                Pass::Lcssa => "lcssa",
                Pass::Licm => "licm",
                Pass::LoopSimplify => "loop-simplify",
                Pass::Mem2Reg => "mem2reg",
                Pass::MemcpyOpt => "memcpyopt",
                Pass::PointsTo => "require<points-to>",
                Pass::SimplifyCfg => "simplifycfg",
                Pass::Sroa => "sroa",
                Pass::Verify => "verify",
                Pass::ConstGlobals => "const-globals",
                Pass::Devirtualize => "devirtualize",
                Pass::ThreadLocalAtomics => "thread-local-atomics",
                Pass::ThreadLocalLocks => "thread-local-locks",
                Pass::Host(pass) => {
                    self.steps.push(Step::Host(pass));
                    continue;
                }
            };
            self.steps.extend(text.parse::<Self>().expect("each variant names a pass").steps);
        }
    }
}

impl FromIterator<Pass> for Pipeline {
    fn from_iter<I: IntoIterator<Item = Pass>>(passes: I) -> Self {
        let mut pipeline = Self::default();
        pipeline.extend(passes);
        pipeline
    }
}
