//! Proves each rule of `instcombine`'s table with the SMT solver `z3`.
//!
//! A term is a bit vector and a condition under which it is poison. A rule holds if, whenever the pattern has no
//! undefined behaviour, neither has the replacement, and if the pattern is also not poison, the replacement is the same
//! number and not poison. Each rule is proved at several widths, since a solver takes one width at a time.

#[path = "../build/rules.rs"]
#[allow(dead_code, reason = "the proofs do not care how many uses a term has")]
mod rules;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use self::rules::{CASTS, COMPARISONS, Class, Kind, Rule, Term};

const TABLE: &str = include_str!("../src/transforms/scalar/instcombine/rules.txt");

/// The widths for a rule without products and variable shifts, and for one with them, which are far slower to prove.
const WIDTHS: [u32; 6] = [1, 2, 5, 8, 32, 64];
const NARROW_WIDTHS: [u32; 4] = [1, 2, 3, 5];

type Widths = BTreeMap<Class, u32>;

#[derive(Clone)]
struct Meaning {
    value: String,
    poison: String,
    undefined: String,
}

fn number(value: i128, width: u32) -> String {
    format!("(_ bv{} {width})", value as u128 & (u128::MAX >> (128 - width)))
}

fn resize(value: &str, from: u32, to: u32, extension: &str) -> String {
    if to <= from {
        format!("((_ extract {} 0) {value})", to - 1)
    } else {
        format!("((_ {extension} {}) {value})", to - from)
    }
}

fn operator(name: &str) -> &'static str {
    const NAMES: &str = "+ bvadd,- bvsub,* bvmul,/u bvudiv,/s bvsdiv,%u bvurem,%s bvsrem,<< bvshl,>>u bvlshr,>>s bvashr,\
        & bvand,| bvor,^ bvxor,== =,!= distinct,>u bvugt,>=u bvuge,<u bvult,<=u bvule,>s bvsgt,>=s bvsge,<s bvslt,\
        <=s bvsle,umin bvult,umax bvugt,smin bvslt,smax bvsgt";
    NAMES.split(',').find_map(|entry| entry.strip_prefix(name)?.strip_prefix(' ')).expect(name)
}

fn meaning(term: &Term, widths: &Widths) -> Meaning {
    let (name, width) = (term.name.as_str(), widths[&term.class]);
    let plain = |value| Meaning { value, poison: "false".into(), undefined: "false".into() };
    match (&term.kind, name) {
        (Kind::Variable, _) => return Meaning { poison: format!("{name}.poison"), ..plain(name.into()) },
        (Kind::Constant, _) => return plain(name.into()),
        (Kind::Literal, "MIN") => return plain(number(1 << (width - 1), width)),
        (Kind::Literal, "MAX") => return plain(number((1 << (width - 1)) - 1, width)),
        (Kind::Literal, "BITS") => return plain(number(width.into(), width)),
        (Kind::Literal, _) => return plain(number(name.parse().unwrap(), width)),
        (Kind::Apply, _) => {}
    }
    let args: Vec<Meaning> = term.args.iter().map(|arg| meaning(arg, widths)).collect();
    let (a, b, from) = (&args[0].value, &args[args.len() - 1].value, widths[&term.args[0].class]);
    let (zero, ones, least) = (number(0, from), number(-1, from), number(1 << (from - 1), from));
    let bit = |test: String| format!("(ite {test} #b1 #b0)");
    let is_power = format!("(and (distinct {a} {zero}) (= (bvand {a} (bvadd {a} {ones})) {zero}))");
    let mut poison: Vec<String> = args.iter().map(|arg| arg.poison.clone()).collect();
    let mut undefined: Vec<String> = args.iter().map(|arg| arg.undefined.clone()).collect();
    let value = match name {
        "select" => {
            poison.truncate(1);
            poison.push(format!("(ite (= {a} #b1) {} {})", args[1].poison, args[2].poison));
            format!("(ite (= {a} #b1) {} {b})", args[1].value)
        }
        "zext" | "trunc" => resize(a, from, width, "zero_extend"),
        "sext" => resize(a, from, width, "sign_extend"),
        "pow2" => bit(is_power),
        "log2" => {
            poison.push(format!("(not {is_power})"));
            let test = |rest, bit: u32| {
                format!("(ite (= {a} {}) {} {rest})", number(1 << bit, from), number(bit.into(), from))
            };
            (0..from).fold(zero.clone(), test)
        }
        "abs" => {
            format!("(ite (bvslt {a} {zero}) (bvneg {a}) {a})")
        }
        "usubsat" => format!("(ite (bvugt {a} {b}) (bvsub {a} {b}) {zero})"),
        "umin" | "umax" | "smin" | "smax" => format!("(ite ({} {a} {b}) {a} {b})", operator(name)),
        _ if COMPARISONS.contains(&name) => bit(format!("({} {a} {b})", operator(name))),
        _ => format!("({} {a} {b})", operator(name)),
    };
    match name {
        "<<" | ">>u" | ">>s" => {
            poison.push(format!("(bvuge ((_ zero_extend 8) {b}) {})", number(from.into(), from + 8)))
        }
        "/u" | "%u" => undefined.push(format!("(or {} (= {b} {zero}))", args[1].poison)),
        "/s" | "%s" => undefined.push(format!(
            "(or {} (= {b} {zero}) (and (= {b} {ones}) (or {} (= {a} {least}))))",
            args[1].poison, args[0].poison
        )),
        _ => {}
    }
    for flag in &term.flags {
        let extension = if flag == "nuw" { "zero_extend" } else { "sign_extend" };
        let wide = |value: &str| resize(value, from, 2 * from, extension);
        poison.push(match (flag.as_str(), name) {
            ("nuw" | "nsw", "trunc") => format!("(distinct {a} {})", resize(&value, width, from, extension)),
            ("nsw", "abs") => format!("(= {a} {least})"),
            ("nuw", "<<") => format!("(distinct {a} (bvlshr {value} {b}))"),
            ("nsw", "<<") => format!("(distinct {a} (bvashr {value} {b}))"),
            ("nuw" | "nsw", _) => format!("(distinct {} ({} {} {}))", wide(&value), operator(name), wide(a), wide(b)),
            ("exact", ">>u" | ">>s") => format!("(distinct {a} (bvshl {value} {b}))"),
            ("exact", _) => format!("(distinct {a} (bvmul {value} {b}))"),
            ("disjoint", "|") => format!("(distinct {zero} (bvand {a} {b}))"),
            ("nneg", "zext") => format!("(bvslt {a} {zero})"),
            _ => panic!("{name} has no flag {flag}"),
        });
    }
    Meaning { value, poison: format!("(or {})", poison.join(" ")), undefined: format!("(or {})", undefined.join(" ")) }
}

/// What the matcher has checked. What an analysis says of a value holds unless the value is poison.
fn assumption(term: &Term, widths: &Widths) -> String {
    let (first, last) = (&term.args[0], &term.args[term.args.len() - 1]);
    let (a, b, from, to) = (meaning(first, widths), meaning(last, widths), widths[&first.class], widths[&last.class]);
    let fits =
        |extension| format!("(= {} {})", a.value, resize(&resize(&a.value, from, to, extension), to, from, extension));
    match term.name.as_str() {
        "legal" => "true".into(),
        "wide" => (from > 1).to_string(),
        "shifts" => format!("(bvult ((_ zero_extend 8) {}) {})", a.value, number(to.into(), from + 8)),
        "defined" => format!("(not {})", a.poison),
        "nonneg" => format!("(or {} (bvsge {} {}))", a.poison, a.value, number(0, from)),
        "disjoint" => format!("(or {} {} (= (bvand {} {}) {}))", a.poison, b.poison, a.value, b.value, number(0, from)),
        "fits_u" => fits("zero_extend"),
        "fits_s" => fits("sign_extend"),
        _ => format!("(= #b1 {})", meaning(term, widths).value),
    }
}

fn terms(rule: &Rule) -> Vec<&Term> {
    [&rule.pattern, &rule.replacement].into_iter().chain(&rule.conditions).flat_map(Term::all).collect()
}

/// Each way to give the classes widths under which the pattern is valid IR.
fn assignments(rule: &Rule) -> Vec<Widths> {
    let is_hard = |term: &&Term| ["*", "/u", "/s", "%u", "%s", "<<", ">>u", ">>s"].contains(&term.name.as_str());
    let choices = if terms(rule).iter().any(is_hard) { &NARROW_WIDTHS[..] } else { &WIDTHS[..] };
    let mut all = vec![Widths::from([(0, 1)])];
    for term in terms(rule) {
        if !all[0].contains_key(&term.class) {
            let with = |old: &Widths, width| old.clone().into_iter().chain([(term.class, width)]).collect();
            all = all.iter().flat_map(|old| choices.iter().map(move |&width| with(old, width))).collect();
        }
    }
    let casts: Vec<&Term> = rule.pattern.all().into_iter().filter(|term| CASTS.contains(&term.name.as_str())).collect();
    all.retain(|widths| {
        casts.iter().all(|cast| {
            let (from, to) = (widths[&cast.args[0].class], widths[&cast.class]);
            if cast.name == "trunc" { to < from } else { from < to }
        })
    });
    all
}

/// Two questions: can the rule fire, and can it then be wrong?
fn queries(rule: &Rule, widths: &Widths) -> String {
    let mut text = String::from("(push)\n");
    let leaves = rule.pattern.all().into_iter().filter(|term| matches!(term.kind, Kind::Variable | Kind::Constant));
    for (name, width) in leaves.map(|term| (&term.name, widths[&term.class])).collect::<BTreeMap<_, _>>() {
        _ = writeln!(text, "(declare-const {name} (_ BitVec {width})) (declare-const {name}.poison Bool)");
    }
    rule.conditions.iter().for_each(|it| _ = writeln!(text, "(assert {})", assumption(it, widths)));
    // The matcher gives up where a constant that it computes would be poison.
    let is_computed = |term: &&Term| term.is_constant();
    for constant in terms(rule).into_iter().filter(is_computed).map(|term| meaning(term, widths)) {
        _ = writeln!(text, "(assert (not (or {} {})))", constant.poison, constant.undefined);
    }
    let (old, new) = (meaning(&rule.pattern, widths), meaning(&rule.replacement, widths));
    let differs = format!("(and (not {}) (or {} (distinct {} {})))", old.poison, new.poison, old.value, new.value);
    _ = writeln!(text, "(assert (not {}))\n(check-sat)", old.undefined);
    text + &format!("(assert (or {} {differs}))\n(check-sat)\n(pop)\n", new.undefined)
}

/// What is wrong with each of the rules that is not proved.
fn faults(table: &str, name: &str) -> Vec<String> {
    let rules = rules::read(table);
    let cases: Vec<(&Rule, Vec<Widths>)> = rules.iter().map(|rule| (rule, assignments(rule))).collect();
    let script: String = cases.iter().flat_map(|(rule, all)| all.iter().map(|widths| queries(rule, widths))).collect();
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::write(&file, format!("(set-logic QF_BV)\n{script}")).unwrap();
    let output = Command::new("z3").arg(&file).output().expect("z3 is installed: see tests/install-tools");
    let output = String::from_utf8(output.stdout).unwrap();
    let (mut answers, mut faults) = (output.lines(), Vec::new());
    assert!(!output.contains("error"), "{output}");
    for (rule, all) in cases {
        let mut can_fire = false;
        for widths in all {
            can_fire |= answers.next() == Some("sat");
            if answers.next() != Some("unsat") {
                faults.push(format!("wrong at widths {:?}: {}", widths.values(), rule.text));
            }
        }
        faults.extend((!can_fire).then(|| format!("never fires: {}", rule.text)));
    }
    faults
}

#[test]
fn every_rule_is_proved() {
    let faults = faults(TABLE, "rules.smt2");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn wrong_rules_are_caught() {
    let wrong = [
        "(x + y) - x => x",
        "(x + C) + D => x +.nsw (C + D)",
        "select(p, q, false) => p & q",
        "(x + 1) >s x => true",
        "x >>u y => x /u (1 << y)",
        "x + C => x if C != C",
    ];
    for rule in wrong {
        assert!(!faults(rule, "wrong.smt2").is_empty(), "{rule}");
    }
}
