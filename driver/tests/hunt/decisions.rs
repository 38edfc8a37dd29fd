//! How much the passes do to mutants of each lit test, held against a record.
//!
//! The checker notices a pass that has become wrong, and not one that has become timid. The record notices both, on the
//! thousands of variants of attributes and order that no test spells out. After a deliberate change, `BLESS=1` rewrites
//! it, and its diff names the tests whose mutants are treated differently.

use std::path::Path;

use memopt::Optimizer;
use memopt::passes::RemarkKind;
use rayon::prelude::*;

use super::mutation::Seed;

const MUTANTS_OF_EACH: u64 = 24;
const HEADING: &str = "# test: changes, refusals and bytes of output, summed over its mutants\n";

/// The line of the record for the functions of one test.
fn line(seeds: &[Seed]) -> String {
    let (mut optimizer, [mut changes, mut refusals, mut bytes]) = (Optimizer::new(), [0; 3]);
    optimizer.options.remarks = true;
    for (seed, nth) in seeds.iter().flat_map(|seed| (0..MUTANTS_OF_EACH).map(move |nth| (seed, nth))) {
        let random = &mut seed.random(nth);
        let passes = super::choose_passes(seed, random).parse().unwrap();
        let Some((_, mut module)) = seed.valid_mutant(random) else { continue };
        let outcome = memopt::on_this_thread(|| optimizer.run(&mut module, &passes)).unwrap();
        changes += outcome.statistics.iter().map(|entry| entry.1 as usize).sum::<usize>();
        refusals += outcome.remarks.iter().filter(|remark| matches!(remark.kind, RemarkKind::Missed(_))).count();
        bytes += memopt::on_this_thread(|| memopt::print(&module)).len();
    }
    format!("{}: {changes} {refusals} {bytes}\n", seeds[0].name)
}

#[test]
fn the_passes_decide_as_recorded() {
    let (seeds, path) = (super::seeds(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hunt/decisions.txt"));
    let tests: Vec<&[Seed]> = seeds.chunk_by(|a, b| a.name == b.name).collect();
    let lines = tests.into_par_iter().with_max_len(1).map(line);
    if std::env::var_os("BLESS").is_some() {
        return std::fs::write(path, HEADING.to_owned() + &lines.collect::<String>()).unwrap();
    }
    let record = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let changed = lines.find_any(|line| !record.contains(&format!("\n{line}")));
    assert_eq!(changed, None, "decisions.txt differs; if that is meant, run this test with BLESS=1 and read the diff");
}
