//! Three-address code that is wrong, untidy or large.

mod support;

use memopt::ir::Op;
use memopt::{Module, ParseError};
use support::{Random, assert_no_trivial_phi, execute};

const PROGRAM: &str = "array a[4]\nfunc f(x, b[])\n1: b[x] = x\n x = x - 1\n if x >= 0 goto 1\nend\n\
                       param 3\nparam a\nr = call f, 2\nt = a[2] # two\nprint t\n";

fn parse(source: impl AsRef<[u8]>) -> Result<Module, ParseError> {
    memopt::tac::parse(source.as_ref(), &Default::default())
}

#[test]
fn each_mistake_is_named_and_placed() {
    let long = format!("{} = 1", "x".repeat(256));
    let cases = [
        ("x = 1\ny = x +", "2:8: expected a name or a number, found the end of the line"),
        ("x = a + b * c", "1:11: a statement has at most one operator, and only in 'x = y op z'"),
        ("x = 1 2", "1:7: expected the end of the line, found '2'"),
        ("x = 0.5", "1:5: a number must be a decimal integer"),
        ("x = 9223372036854775808", "1:5: this number does not fit in 64 bits"),
        ("if x ≤ y goto 1", "1:6: unexpected character '≤'"),
        ("if x < y 1", "1:10: expected 'goto', found '1'"),
        ("goto", "1:5: expected a label or a line number, found the end of the line"),
        ("goto out", "1:6: no line has the label 'out'"),
        ("7: x = 1\n007: x = 2", "2:1: label '7' is defined twice"),
        ("func f()\nreturn y\nend", "2:8: 'y' is never given a value"),
        ("func f()\nx = a[0]\nend", "2:5: 'a' is not a declared array"),
        ("func f(a)\nx = a[0]\nend", "2:5: 'a' is a number, not an array"),
        ("func f(a, a)\nend", "1:11: 'a' is declared twice in this function"),
        ("func f()\nx = 1", "1:6: function 'f' has no 'end'"),
        ("func f()\nfunc g()", "2:1: expected 'end' before the next function"),
        ("func f(a b)", "1:10: expected ',' or ')', found 'b'"),
        ("end", "1:1: 'end' is outside any function"),
        ("func f()\nend\narray f[1]", "1:6: there is already a function or an array called 'f'"),
        ("func memset()\nend", "1:6: the name 'memset' belongs to the C library"),
        ("func main(n)\nend", "1:11: 'main' takes no parameters"),
        ("array a[0]", "1:8: the length of this array must be a number from 1 to 134217728"),
        ("func f()\narray a[65537]\nend", "2:8: the length of this array must be a number from 1 to 65536"),
        ("x = a[0]\nprint a", "2:7: 'a' is an array, and needs an index here"),
        ("a = 1\nx = a[0]", "1:1: 'a' is an array, and needs an index here"),
        ("call g()", "1:6: there is no function 'g'"),
        ("func f(x)\nend\ncall f(1, 2)", "3:6: 'f' takes 1 argument, not 2"),
        ("func f(x[])\nend\ncall f(1)", "3:6: argument 1 of 'f' must be an array"),
        ("func f(x)\nend\ncall f, 1", "3:6: this call needs 1 'param' before it in its block, not 0"),
        ("func f(x)\nend\nparam 1\nL: call f, 1\ngoto L", "3:1: no call in the same block takes this 'param'"),
        (&long, "1:1: a name or number has at most 255 characters"),
    ];
    for (source, expected) in cases {
        assert_eq!(parse(source).err().map(|error| error.to_string()).as_deref(), Some(expected), "{source}");
    }
    assert_eq!(parse(b"\xff\xfex\0").err().unwrap().message, "this file is in UTF-16: save it as UTF-8");
    assert_eq!(parse(b"x = \xe9").err().unwrap().to_string(), "1:5: unexpected byte 0xe9");
}

#[test]
fn an_untidy_file_gives_the_clean_result() {
    let clean = memopt::print(&parse(PROGRAM).unwrap());
    assert_eq!(execute(&clean), "2\n");
    for untidy in [
        PROGRAM.replace('\n', "\r\n"),
        PROGRAM.replace(' ', "\t"),
        PROGRAM.replace('\n', "; \n\n"),
        format!("\u{feff}{PROGRAM}"),
        PROGRAM.trim_end().to_owned(),
    ] {
        assert_eq!(memopt::print(&parse(&untidy).unwrap()), clean, "{untidy:?}");
    }
}

#[test]
fn a_damaged_program_is_valid_or_refused_within_the_file() {
    let (words, mut random): (Vec<&str>, _) = (PROGRAM.split_inclusive([' ', '\n', '[', '(']).collect(), Random(1));
    let mut accepted = 0;
    for _ in 0..5000 {
        let mut damaged = words.clone();
        for _ in 0..=random.below(3) {
            let choices = [random.pick(&words), "", "\n", "return ", "goto 1\n", "main", "-"];
            damaged[random.below(words.len())] = random.pick(&choices);
        }
        let source = damaged.concat();
        match parse(&source) {
            Ok(module) => accepted += memopt::ir::verify::verify_module(&module).map(|()| 1).unwrap(),
            Err(error) => {
                assert!(error.offset <= source.len() && !error.message.starts_with("in function"), "{source}")
            }
        }
    }
    assert!((100..4900).contains(&accepted), "{accepted}");
}

#[test]
fn instructions_point_back_to_their_statements() {
    let (module, spans) = memopt::tac::parse_with_spans(PROGRAM.as_bytes(), &Default::default()).unwrap();
    let func = module.function("f").unwrap();
    let store = func.all_insts().find(|&inst| matches!(func.op(inst), Op::Store(_))).unwrap();
    assert_eq!(&PROGRAM[spans.get(func.global()).unwrap().get(store).unwrap().clone()], "b[x] = x");
}

#[test]
fn a_deep_nest_of_loops_has_phis_only_for_what_changes() {
    const DEPTH: usize = 20_000;
    let headers = (0..DEPTH).map(|n| format!("L{n}: sum = sum + step\n"));
    let latches = (0..DEPTH).rev().map(|n| format!("if sum < {n} goto L{n}\n"));
    let module = parse(headers.chain(latches).collect::<String>()).unwrap();
    assert_no_trivial_phi(&module);
    let func = module.function("listing").unwrap();
    assert_eq!(func.args().len(), 2);
    assert_eq!(func.blocks().flat_map(|block| func.phis(block)).count(), DEPTH);
}

/// Each variable is live across each diamond.
#[test]
fn many_variables_across_many_blocks_take_linear_space() {
    const COUNT: usize = 3000;
    let each = |line: &dyn Fn(usize) -> String| (0..COUNT).map(line).collect::<String>();
    let source = "s = 0\n".to_owned()
        + &each(&|n| format!("v{n} = s + {n}\n"))
        + &each(&|n| format!("if s > {n} goto L{n}\ns = s + 2\nL{n}:\n"))
        + &each(&|n| format!("s = s + v{n}\n"))
        + "print s";
    let module = parse(source).unwrap();
    assert_no_trivial_phi(&module);
    assert!(module.functions[0].inst_capacity() < 30 * COUNT);
    let text = memopt::print(&module);
    assert!(!text.contains("alloca"));
    assert_eq!(execute(&text), format!("{}\n", COUNT + COUNT * (COUNT - 1) / 2));
}
