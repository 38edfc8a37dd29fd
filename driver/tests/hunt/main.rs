//! Hunts for miscompiles with the checker: on mutants of the lit tests, on every small function, and on every fold.
//!
//! As part of `cargo test`, each hunt is short and has a fixed seed. For a campaign, set `HUNT_MUTANTS`, `HUNT_SEED` and
//! `HUNT_LENGTH`, and `HUNT_PASSES` to try one pipeline. Each fault is saved under `target/tmp/hunt/`.

mod decisions;
mod folds;
mod mutation;
mod small;

use std::path::Path;

use memopt::validation::Validation;
use memopt::{Error, Optimizer};
use rayon::prelude::*;

use self::mutation::{Random, Seed};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The passes that a mutant's random pipeline is made of.
const PASSES: &[&str] = &[
    "adce",
    "argpromotion",
    "const-tables",
    "correlated-propagation",
    "dead-on-return",
    "deadargelim",
    "dse<sink-stores>",
    "early-cse<memssa>",
    "function-attrs",
    "globalopt",
    "gvn",
    "heap-to-stack",
    "indvars",
    "inferattrs",
    "inline",
    "instcombine",
    "instsimplify",
    "ipsccp",
    "jump-threading",
    "licm<flagged-stores>",
    "loop-deletion",
    "loop-idiom",
    "loop-rotate",
    "loop-unroll",
    "loop-versioning-licm",
    "memcpyopt",
    "reassociate",
    "require<points-to>",
    "require<points-to>,const-globals,thread-local-locks,devirtualize,thread-local-atomics",
    "require<points-to>,dead-fields,export-scopes",
    "sccp",
    "simple-loop-unswitch<nontrivial>",
    "simplifycfg",
    "simplifycfg<speculate-blocks;hoist-common-insts;sink-common-insts;switch-to-lookup>",
    "sroa",
    "sroa<wide-copies>",
    "tailcallelim",
];

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |value| value.parse().expect("the variable holds a number"))
}

/// Whether `text` is valid IR. A fault of `passes` on it is an error, and is saved as `name`.
fn validate(name: &str, text: &str, passes: &str, seed: u64, effort: u32) -> Result<bool, String> {
    let Ok(mut module) = memopt::parse(text) else { return Ok(false) };
    let (mut optimizer, mut settings) = (Optimizer::new(), Validation::default());
    (optimizer.options.verify_each, optimizer.options.verify_memory_ssa) = (true, true);
    (settings.seed, settings.effort) = (seed, effort);
    let Err(fault) = optimizer.run_validated(&mut module, &passes.parse().unwrap(), settings) else { return Ok(true) };
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("hunt");
    let (before, passes) = match &fault {
        Error::Miscompile(found) => {
            (format!("; Alone, '{}' may show it on this module:\n{}", found.pass, comment(&found.before)), passes)
        }
        _ => (String::new(), passes),
    };
    let header = format!(
        "; RUN: opt -disable-output -validate -validate-seed={seed} -passes='{passes}' %s\n{}\n",
        comment(&fault.to_string())
    );
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(format!("{name}.ll")), format!("{header}\n{text}\n{before}")).unwrap();
    Err(format!("{name}: {}", fault.to_string().lines().next().unwrap_or_default()))
}

fn comment(text: &str) -> String {
    text.lines().map(|line| format!("; {line}\n")).collect()
}

/// Fails if any hunt has, and otherwise gives the number of valid modules.
fn conclude(results: impl ParallelIterator<Item = Result<bool, String>>) -> usize {
    let results: Vec<_> = results.collect();
    let faults: Vec<&str> = results.iter().filter_map(|result| result.as_ref().err()).map(String::as_str).collect();
    assert!(faults.is_empty(), "{} faults in {} modules:\n{}", faults.len(), results.len(), faults.join("\n"));
    results.iter().filter(|result| **result == Ok(true)).count()
}

fn seeds() -> Vec<Seed> {
    Seed::all(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../lit-tests"))
}

/// The test's own pipeline, `default<O2>`, or three passes.
fn choose_passes(seed: &Seed, random: &mut Random) -> String {
    match random.below(8) {
        0 => "default<O2>".into(),
        1..4 if !seed.pipelines.is_empty() => random.pick(&seed.pipelines).clone(),
        _ => (0..3).map(|_| *random.pick(PASSES)).collect::<Vec<_>>().join(","),
    }
}

#[test]
fn mutants_of_the_lit_tests() {
    let (seeds, first) = (seeds(), setting("HUNT_SEED", 0) << 32);
    let each = setting("HUNT_MUTANTS", 12 * seeds.len() as u64).div_ceil(seeds.len() as u64);
    let chosen = std::env::var("HUNT_PASSES").ok();
    let hunt = |(seed, nth): (&Seed, u64)| {
        let random = &mut seed.random(first + nth);
        let (number, passes) = (random.0 >> 24, chosen.clone().unwrap_or_else(|| choose_passes(seed, random)));
        let Some((text, _)) = seed.valid_mutant(random) else { return Ok(false) };
        validate(&format!("{}-{number}", seed.name), &text, &passes, number, 2)
    };
    let count = each * seeds.len() as u64;
    let mutant = |place: u64| (&seeds[place as usize % seeds.len()], place / seeds.len() as u64);
    let valid = conclude((0..count).into_par_iter().map(mutant).map(hunt));
    println!("{valid} mutants of {} functions validate", seeds.len());
    assert!(valid as u64 > count / 2);
}

#[test]
fn every_small_function_over_two_objects() {
    let length = setting("HUNT_LENGTH", 2) as u32;
    let passes =
        std::env::var("HUNT_PASSES").unwrap_or("memcpyopt,gvn,licm,dse<sink-stores>,sroa,early-cse<memssa>".into());
    let hunt = |number| validate(&format!("small-{number}"), &small::function(length, number), &passes, number, 2);
    let valid = conclude((0..small::count(length)).into_par_iter().map(hunt));
    println!("{valid} functions of {length} statements validate");
    assert_eq!(valid as u64, small::count(length));
}
