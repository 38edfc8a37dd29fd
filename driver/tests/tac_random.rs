//! Random three-address programs, with jumps to anywhere, against an interpreter that shares no code with the product.
//!
//! `TAC_PROGRAMS=N` sets how many seeds are tried.

mod support;

use std::collections::HashMap;

use support::{Random, assert_no_trivial_phi, assert_phis_are_needed, execute};

const VARIABLES: [&str; 6] = ["u", "v", "w", "x", "y", "z"];
const ARRAYS: [&str; 4] = ["shared", "other", "given", "own"];
const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
const FUNCTIONS: usize = 5;

/// Each function calls only later ones, and each backward jump spends fuel, so every program ends. Indices are masked
/// and divisors are positive, so none is undefined. Words are set apart by spaces, for the interpreter.
fn generate(random: &mut Random) -> String {
    let mut lines: Vec<String> = ["array shared [ 8 ]", "array other [ 8 ]", "func main ( )"].map(String::from).into();
    lines.extend((0..FUNCTIONS).map(|callee| format!("r = call f{callee} ( {callee} , 7 , shared )\nprint r")));
    lines.extend((0..8).map(|index| format!("r = shared [ {index} ]\nprint r\nr = other [ {index} ]\nprint r")));
    lines.push("end".into());
    for function in 0..FUNCTIONS {
        lines.push(format!("func f{function} ( u , v , given [ ] )\narray own [ 8 ]\nfuel = 6"));
        lines.push("w = 1\nx = u\ny = -3\nz = v".into());
        let length = 4 + random.below(40);
        lines.extend((0..length).map(|place| format!("{place} : {}", statement(random, function, place, length))));
        lines.push(format!("{length} : print {}\nreturn {}\nend", random.pick(&VARIABLES), random.pick(&VARIABLES)));
    }
    lines.join("\n")
}

fn statement(random: &mut Random, function: usize, place: usize, length: usize) -> String {
    let [x, y, z] = [1, 4, 3].map(|odds| match random.below(odds) {
        1 => random.pick(&["0", "1", "2", "-1", "5", "64", "9223372036854775807"]),
        _ => random.pick(&VARIABLES),
    });
    let (array, comparison) = (random.pick(&ARRAYS), random.pick(&COMPARISONS));
    let (index, at) = match random.below(2) {
        0 => (format!("i = {y} & 7\n"), "i"),
        _ => (String::new(), random.pick(&["0", "1", "7"])),
    };
    let (ahead, anywhere) = (place + 1 + random.below((length - place).min(8)), random.below(length));
    let callee = function + 1 + random.below(FUNCTIONS);
    match random.below(24) {
        0..=3 => format!("{x} = {y} {} {z}", random.pick(&["+", "-", "*", "&", "|", "^", "<<", ">>", comparison])),
        4 => format!("d = {z} & 15\nd = d + 1\n{x} = {y} {} d", random.pick(&["/", "%"])),
        5 => format!("{x} = {} {y}", random.pick(&["-", "!", "~"])),
        6 | 7 => format!("{x} = {y}"),
        8..=10 => format!("{index}{x} = {array} [ {at} ]"),
        11..=13 => format!("{index}{array} [ {at} ] = {z}"),
        14 => format!("{} {y} goto {ahead}", random.pick(&["if", "ifFalse"])),
        15 | 16 => format!("if {y} {comparison} {z} goto {ahead}"),
        17 => format!("goto {ahead}"),
        18 | 19 => format!("fuel = fuel - 1\nif fuel > 0 goto {anywhere}"),
        20 if callee < FUNCTIONS => format!("{x} = call f{callee} ( {y} , {z} , {array} )"),
        21 if callee < FUNCTIONS => format!("param {y}\nparam {z}\nparam {array}\n{x} = call f{callee} , 3"),
        22 if random.below(4) == 0 => format!("return {y}"),
        _ => format!("print {y}"),
    }
}

/// An array's name holds the place of its first element in `memory`.
struct Interpreter<'s> {
    lines: Vec<Vec<&'s str>>,
    memory: Vec<i64>,
    output: String,
}

impl Interpreter<'_> {
    fn output_of(program: &str) -> String {
        let lines = program.lines().map(|line| line.split(' ').collect()).collect();
        let mut interpreter = Interpreter { lines, memory: vec![0; 16], output: String::new() };
        interpreter.call("main", &[]);
        interpreter.output
    }

    fn call(&mut self, function: &str, args: &[i64]) -> i64 {
        let start = self.lines.iter().position(|line| line.starts_with(&["func", function])).unwrap();
        let mut names: HashMap<&str, i64> = ["u", "v", "given"].into_iter().zip(args.iter().copied()).collect();
        names.extend([("shared", 0), ("other", 8)]);
        let (mut next, mut pushed) = (start + 1, Vec::new());
        loop {
            let line = self.lines[next].clone();
            next += 1;
            let value = |word: &str| word.parse().unwrap_or_else(|_| names[word]);
            let place_of = |label| start + self.lines[start..].iter().position(|line| line[0] == label).unwrap();
            let assignment = match line[if line.get(1) == Some(&":") { 2 } else { 0 }..] {
                ["array", name, ..] => {
                    self.memory.extend([0; 8]);
                    Some((name, self.memory.len() as i64 - 8))
                }
                [x, "=", "call", callee, ",", "3"] => Some((x, self.call(callee, &std::mem::take(&mut pushed)))),
                [x, "=", "call", callee, "(", u, ",", v, ",", a, ")"] => {
                    Some((x, self.call(callee, &[u, v, a].map(value))))
                }
                [x, "=", array, "[", index, "]"] => Some((x, self.memory[(value(array) + value(index)) as usize])),
                [x, "=", y] => Some((x, value(y))),
                [x, "=", "-", y] => Some((x, value(y).wrapping_neg())),
                [x, "=", "!", y] => Some((x, (value(y) == 0).into())),
                [x, "=", "~", y] => Some((x, !value(y))),
                [x, "=", y, op, z] => Some((x, apply(value(y), op, value(z)))),
                ["return", y] => return value(y),
                ["end"] => return 0,
                ref effect => {
                    match *effect {
                        [array, "[", index, "]", "=", y] => {
                            self.memory[(value(array) + value(index)) as usize] = value(y)
                        }
                        ["param", y] => pushed.push(value(y)),
                        ["print", y] => self.output += &format!("{}\n", value(y)),
                        ["goto", label] => next = place_of(label),
                        ["if", y, "goto", label] if value(y) != 0 => next = place_of(label),
                        ["ifFalse", y, "goto", label] if value(y) == 0 => next = place_of(label),
                        ["if", y, op, z, "goto", label] if apply(value(y), op, value(z)) != 0 => next = place_of(label),
                        ["if" | "ifFalse", ..] => {}
                        _ => panic!("cannot interpret {line:?}"),
                    }
                    None
                }
            };
            names.extend(assignment);
        }
    }
}

fn apply(left: i64, operator: &str, right: i64) -> i64 {
    match operator {
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        "/" => left / right,
        "%" => left % right,
        "&" => left & right,
        "|" => left | right,
        "^" => left ^ right,
        "<<" => left.wrapping_shl(right as u32),
        ">>" => left.wrapping_shr(right as u32),
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<" => (left < right).into(),
        "<=" => (left <= right).into(),
        ">" => (left > right).into(),
        ">=" => (left >= right).into(),
        _ => panic!("no operator {operator}"),
    }
}

#[test]
fn lli_agrees_with_the_interpreter_before_and_after_optimization() {
    let count = std::env::var("TAC_PROGRAMS").map_or(150, |count| count.parse().unwrap());
    let (mut phis, mut irreducible, mut loads) = (0, 0, [0, 0]);
    for seed in 0..count {
        let program = generate(&mut Random(seed));
        let expected = Interpreter::output_of(&program);
        let parse = || memopt::tac::parse(program.as_bytes(), &Default::default()).unwrap();
        let mut module = parse();
        assert_phis_are_needed(&module);
        for func in &module.functions {
            let flow = memopt::ir::cfg::Flow::new(func);
            irreducible += usize::from(func.blocks().any(|block| flow.loops().irreducible_region(block).is_some()));
        }
        let before = memopt::print(&module);
        assert_eq!(before, memopt::print(&parse()), "seed {seed} gives other bytes the second time");
        memopt::optimize(&mut module, "default<O2>").unwrap();
        let after = memopt::print(&module);
        assert_no_trivial_phi(&module);
        assert_eq!(execute(&before), expected, "seed {seed}, as built:\n{program}");
        assert_eq!(execute(&after), expected, "seed {seed}, optimized:\n{program}");
        phis += before.matches(" = phi ").count();
        loads = [loads[0] + before.matches(" = load ").count(), loads[1] + after.matches(" = load ").count()];
    }
    println!("{count} programs: {phis} phis, {irreducible} irreducible functions, loads before and after: {loads:?}");
    assert!(phis > 0 && irreducible > 0 && loads[1] < loads[0], "the programs no longer exercise what they are for");
}
