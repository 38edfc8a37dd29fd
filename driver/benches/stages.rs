//! Times each stage of a run on one thread: `MEMOPT_BENCH=prog.ll cargo bench -p memopt`.
//!
//! `tests/corpus/build` makes inputs of a useful size. Without the variable, the README's example is used.

#![allow(missing_docs, reason = "criterion's macros make public functions")]

use std::hint::black_box;
use std::path::PathBuf;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use memopt::Module;
use memopt::ir::cfg::Flow;
use memopt::ir::text::{self, ParseOptions};
use memopt::memssa::{AnalysisOptions, Effects, Memory, ModuleFacts, View};
use memopt::passes::{Pipeline, RunOptions, all_passes};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn source() -> Vec<u8> {
    let example = || PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/example.ll"));
    let path = std::env::var_os("MEMOPT_BENCH").map_or_else(example, PathBuf::from);
    std::fs::read(&path).unwrap_or_else(|cause| panic!("cannot read {}: {cause}", path.display()))
}

fn parse(source: &[u8]) -> Module {
    text::parse(source, &ParseOptions::default()).expect("the input is valid IR")
}

fn stages(criterion: &mut Criterion) {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("no pool has started");
    let source = source();
    let module = parse(&source);
    let mut group = criterion.benchmark_group("stages");
    group.sample_size(10).throughput(Throughput::Bytes(source.len() as u64));
    group.bench_function("parse", |b| {
        b.iter_with_large_drop(|| text::parse_unverified(&source, &ParseOptions::default()))
    });
    group.bench_function("verify", |b| b.iter(|| memopt::ir::verify::verify_module(&module)));
    group.bench_function("print", |b| b.iter(|| text::print_module(&module, std::io::sink())));

    let facts = ModuleFacts::new(&module, AnalysisOptions::default());
    let flows: Vec<Flow> = module.functions.iter().map(Flow::new).collect();
    let functions =
        || module.functions.iter().map(|func| Effects { ctx: &module.ctx, func, facts: &facts }).zip(&flows);
    let build = || functions().map(|(effects, flow)| Memory::new(effects, flow)).collect::<Vec<_>>();
    group.bench_function("build memoryssa", |b| b.iter_with_large_drop(build));
    let walk = |memories: &mut Vec<Memory>| {
        for ((effects, flow), memory) in functions().zip(memories) {
            let view = View::new(effects, flow, memory);
            let accesses = flow.cfg.reverse_postorder().iter().flat_map(|&block| view.ssa().accesses(block));
            accesses
                .filter(|&access| view.func.as_load(access).is_some())
                .for_each(|load| _ = black_box(view.clobber_of_access(load, None)));
        }
    };
    group.bench_function("walk from each load", |b| b.iter_batched_ref(build, walk, BatchSize::PerIteration));

    let only_prints = |name: &&str| name.starts_with("print<") || ["aa-eval", "dot-cfg", "verify"].contains(name);
    for name in all_passes().iter().map(|pass| pass.name).filter(|name| !only_prints(name)).chain(["default<O2>"]) {
        let pipeline: Pipeline = name.parse().expect("it is the name of a pass");
        let run = |module: &mut Module| memopt::passes::run(module, &pipeline, &RunOptions::default(), None);
        group.bench_function(name, |b| b.iter_batched_ref(|| parse(&source), run, BatchSize::PerIteration));
    }
    group.finish();
}

criterion_group!(benches, stages);
criterion_main!(benches);
