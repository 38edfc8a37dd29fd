//! Any bytes are refused with a place, or else print, parse again and optimize to valid IR that can be explained.

#![no_main]

use std::sync::Once;

use memopt_ir::Module;
use memopt_ir::text::{self, ParseOptions};
use memopt_passes::{Finding, Pipeline, RunOptions};

/// The input's length picks one, so that a file which fails is plain IR that `opt` reads too.
const PIPELINES: [&str; 5] = [
    "function-attrs,require<globals-aa>,heap-to-stack,dot-cfg",
    "default<O2>",
    "dse,gvn,licm,memcpyopt,early-cse<memssa>,print<memoryssa-walker>",
    "mem2reg,instsimplify,loop-simplify,lcssa,licm,adce,dce,simplifycfg",
    "memcpyopt,gvn,sroa,dse,aa-eval",
];

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    static ONE_THREAD: Once = Once::new();
    ONE_THREAD.call_once(|| {
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("no pool exists yet")
    });
    match text::parse(source, &ParseOptions::default()) {
        Ok(module) => optimize(module, PIPELINES[source.len() % PIPELINES.len()]),
        Err(error) => assert!(error.line >= 1 && error.source_line(source).len() <= source.len()),
    }
});

fn optimize(mut module: Module, passes: &str) {
    assert_reads_back(&module, "");
    let pipeline: Pipeline = passes.parse().expect("the pipeline is well formed");
    let mut options = RunOptions::default();
    (options.verify_each, options.verify_memory_ssa, options.remarks) = (true, true, true);
    let outcome = memopt_passes::run(&mut module, &pipeline, &options, None);
    let outcome = outcome.unwrap_or_else(|fault| panic!("-passes='{passes}': {fault}"));
    let has_reasons = |findings: Vec<Finding>| findings.iter().all(|finding| !finding.notes.is_empty());
    let verdicts = memopt_passes::explain(&module, &outcome, |_| true, |_, findings| has_reasons(findings));
    assert!(!verdicts.contains(&false), "-passes='{passes}': -explain gives no reason for an access");
    assert_reads_back(&module, passes);
}

fn assert_reads_back(module: &Module, passes: &str) {
    let mut printed = Vec::new();
    text::print_module(module, &mut printed).expect("a vector takes any bytes");
    if let Err(error) = text::parse(&printed, &ParseOptions::default()) {
        panic!("-passes='{passes}' prints invalid IR: {error}\n{}", error.source_line(&printed).escape_ascii());
    }
}
