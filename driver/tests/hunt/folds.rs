//! Every fold of 4-bit integers, on every input.
//!
//! Each function is folded by `instsimplify`. If that changes it, a program calls both versions with all values, poison
//! and `undef` among them, and the checker compares each pair of calls.

use memopt::check::{Corpus, Options, Program, Subject, changed_blocks, refines};
use rayon::prelude::*;

const OPERATIONS: &[&str] = &[
    "add",
    "add nsw",
    "add nuw",
    "sub",
    "sub nsw",
    "sub nuw",
    "mul",
    "mul nsw",
    "mul nuw",
    "udiv",
    "udiv exact",
    "sdiv",
    "sdiv exact",
    "urem",
    "srem",
    "shl",
    "shl nsw",
    "shl nuw",
    "lshr",
    "lshr exact",
    "ashr",
    "ashr exact",
    "and",
    "or",
    "or disjoint",
    "xor",
];
const CONDITIONS: &[&str] = &["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle", "samesign ult"];
const INTRINSICS: &[&str] = &["smax", "smin", "umax", "umin", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"];

fn constants() -> Vec<String> {
    (-8..8).map(|value| value.to_string()).chain(["undef".into(), "poison".into()]).collect()
}

/// Each way to compute `%NAME`, an `i4`, from two operands.
fn steps(name: &str, a: &str, b: &str) -> impl Iterator<Item = String> {
    let binary = OPERATIONS.iter().map(move |operation| format!("%{name} = {operation} i4 {a}, {b}"));
    let calls = INTRINSICS.iter().map(move |callee| format!("%{name} = call i4 @llvm.{callee}.i4(i4 {a}, i4 {b})"));
    let tests = CONDITIONS.iter().flat_map(move |condition| {
        [format!("zext i1 %{name}.c to i4"), format!("select i1 %{name}.c, i4 {a}, i4 {b}")]
            .map(|last| format!("%{name}.c = icmp {condition} i4 {a}, {b}\n  %{name} = {last}"))
    });
    let casts = ["trunc", "trunc nsw", "trunc nuw"].into_iter().flat_map(move |down| {
        ["zext", "zext nneg", "sext"]
            .map(|up| format!("%{name}.n = {down} i4 {a} to i2\n  %{name} = {up} i2 %{name}.n to i4"))
    });
    binary.chain(calls).chain(tests).chain(casts.filter(move |_| b == "%y"))
}

/// Whether `body`, which computes `%r`, folds. It panics if the fold is wrong on any `%x` and `%y`.
fn check(body: &str) -> bool {
    let mut module = memopt::parse(format!("define i4 @f(i4 %x, i4 %y) {{\n  {body}\n  ret i4 %r\n}}")).unwrap();
    let before = module.functions[0].clone();
    memopt::optimize(&mut module, "instsimplify").unwrap();
    if changed_blocks(&before, &module.functions[0]).is_empty() {
        return false;
    }
    let (program, mut options) = (Program::new(&module), Options::default());
    options.is_exhaustive = true;
    let [source, target] = [&before, &module.functions[0]].map(|func| Subject { program: &program, func });
    let report = refines(source, target, &options, &mut Corpus::default());
    assert!(report.counterexample.is_none(), "{body}\n{}\n{}", memopt::print(&module), report.counterexample.unwrap());
    true
}

#[test]
fn every_fold_of_one_operation() {
    let operands: Vec<String> = constants().into_iter().chain(["%x".into(), "%y".into()]).collect();
    let pairs: Vec<_> = operands.iter().flat_map(|a| operands.iter().map(move |b| (a, b))).collect();
    let folded: usize = pairs.par_iter().map(|(a, b)| steps("r", a, b).filter(|body| check(body)).count()).sum();
    assert!(folded > 10_000, "{folded}");
}

#[test]
fn every_fold_of_two_operations() {
    let constants =
        if super::setting("HUNT_LENGTH", 2) > 2 { constants() } else { ["1", "3", "-8"].map(String::from).into() };
    let others = || constants.iter().map(String::as_str).chain(["%x", "%y"]);
    let firsts: Vec<String> = others().flat_map(|other| steps("t", "%x", other)).collect();
    let count = |first: &String| {
        let seconds = others().flat_map(|other| {
            steps("r", "%t", other).chain(steps("r", other, "%t").filter(|_| other.starts_with('%')))
        });
        seconds.filter(|second| check(&format!("{first}\n  {second}"))).count()
    };
    let folded: usize = firsts.par_iter().map(count).sum();
    assert!(folded > 1000, "{folded}");
}
