//! The builder and the editing of finished functions, as a front end sees them.

mod support;

use memopt::ir::build::{Misuse, Rewrite, Variable};
use memopt::ir::{BinOp, Cursor, Function, Inst, IntPred, Op, Type, Value};
use memopt::{BuildError, Builder, Module};
use support::{Random, assert_phis_are_needed, execute};

/// A module with `i64 @f(i64, ptr)`.
fn build(body: impl FnOnce(&mut Builder)) -> Result<Module, BuildError> {
    let mut module = Module::default();
    let function = module.declare("f", module.ctx.signature(Type::I64, &[Type::I64, Type::PTR]))?;
    module.define(function, body).map(|_| module)
}

/// What `@f` returns for each argument.
fn results(module: &Module, args: &[i64]) -> Vec<i64> {
    let call = |(n, arg)| {
        format!("%r{n} = call i64 @f(i64 {arg}, ptr %p)\ncall i32 (ptr, ...) @printf(ptr @format, i64 %r{n})\n")
    };
    let calls: String = args.iter().enumerate().map(call).collect();
    let harness = "@format = constant [6 x i8] c\"%lld\\0A\\00\"\ndeclare i32 @printf(ptr, ...)\ndefine i32 @main() {";
    let text = format!("{}{harness}\n%p = alloca i64\n{calls}ret i32 0\n}}", memopt::print(module));
    execute(&text).lines().map(|line| line.parse().unwrap()).collect()
}

fn is_positive(b: &mut Builder) -> Value {
    let n = b.param(0);
    b.icmp(IntPred::Sgt, n, b.i64(0))
}

fn find(func: &Function, keyword: &str) -> Inst {
    func.all_insts().find(|&inst| func.op(inst).keyword() == keyword).unwrap()
}

#[test]
fn misuse_is_named() {
    let check = |misuse, problem: &str, body: &dyn Fn(&mut Builder)| {
        let error = build(body).err().unwrap_or_else(|| panic!("accepted, though {problem}"));
        assert_eq!(error.misuse, misuse, "{error}");
        assert!(error.message.starts_with(&format!("in function 'f': {problem}")), "{error}");
    };
    let enter_next = |b: &mut Builder| {
        let next = b.create_block("next");
        b.jump(next);
        b.switch_to(next);
        next
    };
    check(Misuse::UnterminatedBlock, "block 'entry' has no terminator", &|_| {});
    check(Misuse::UnterminatedBlock, "block 'next' has no terminator", &|b| _ = enter_next(b));
    check(Misuse::UnsealedBlock, "block 'next' was never sealed", &|b| {
        enter_next(b);
        b.unreachable();
    });
    check(Misuse::EdgeIntoSealedBlock, "block 'next' is sealed, so nothing more may branch to it", &|b| {
        let next = enter_next(b);
        b.seal(next);
        b.jump(next);
    });
    check(Misuse::EdgeIntoSealedBlock, "block 'entry' is sealed", &|b| b.jump(b.current_block().unwrap()));
    check(Misuse::TerminatedBlock, "block 'next' already has a terminator", &|b| {
        let next = enter_next(b);
        b.unreachable();
        b.switch_to(next);
    });
    check(Misuse::WrongType, "'add' of i64, double: the operands must be integers of one type", &|b| {
        b.binary(BinOp::Add, b.i64(1), b.f64(1.0));
    });
    check(Misuse::WrongType, "a condition must be i1, not i64", &|b| b.if_then(b.i64(1), |_| {}));
    check(Misuse::WrongType, "the result must be i64, not double", &|b| b.ret(b.f64(1.0)));
    check(Misuse::WrongType, "the result must be i64, not void", &|b| b.ret_void());
    check(Misuse::WrongType, "'load' needs a pointer, not i64", &|b| _ = b.load(Type::I8, b.i64(0)));
    check(Misuse::WrongType, "'clear' needs a pointer, not double", &|b| b.clear(Type::I8, b.f64(0.0)));
    check(Misuse::WrongType, "void cannot be in memory", &|b| _ = b.alloca(Type::VOID));
    check(Misuse::WrongType, "'f' takes (i64, ptr), not (i64)", &|b| _ = b.call(b.func().global(), &[b.i64(0)]));
    check(Misuse::WrongType, "variable 'x' has type i64, and cannot be given double", &|b| {
        let x = b.variable("x", b.i64(0));
        b.write(x, b.f64(0.0));
    });
    check(Misuse::UnknownEntity, "there is no parameter 2 among 2", &|b| _ = b.param(2));
    check(Misuse::UnknownEntity, "inst9 belongs to another function", &|b| b.ret(Inst::from_u32(9).into()));
    check(Misuse::Unbalanced, "'break_loop' is outside any loop", &|b| b.break_loop());
    check(Misuse::Unbalanced, "a 'begin_if' or a 'begin_loop' was never ended", &|b| b.begin_loop());
    check(Misuse::Unbalanced, "'end_if' does not match a 'begin_if'", &|b| {
        let condition = is_positive(b);
        b.if_then(condition, |b| b.begin_loop());
    });
    check(Misuse::InvalidIr, "the definition of '%3' does not dominate this use", &|b| {
        let (condition, mut inner) = (is_positive(b), b.i64(0));
        b.if_then(condition, |b| inner = b.binary(BinOp::Add, inner, inner));
        b.ret(inner);
    });
    check(Misuse::InvalidIr, "an operand has been erased", &|b| {
        let (condition, mut inner) = (is_positive(b), b.i64(0));
        b.if_then(condition, |b| {
            b.unreachable();
            inner = b.binary(BinOp::Add, inner, inner);
        });
        b.ret(inner);
    });
}

#[test]
fn an_error_has_its_span_and_leaves_the_function_declared() {
    let mut module = Module::for_target("x86_64-unknown-linux-gnu").unwrap();
    let function = module.declare("f", module.ctx.signature(Type::VOID, &[])).unwrap();
    let error = module.define(function, |b| {
        b.set_span(3..8);
        b.ret(b.i64(0));
    });
    assert_eq!(error.unwrap_err().span, Some(3..8));
    module.define(function, |b| b.ret_void()).unwrap();
    assert_eq!(module.define(function, |b| b.ret_void()).unwrap_err().misuse, Misuse::Redefinition);
    assert_eq!(module.declare("f", module.ctx.signature(Type::I8, &[])).unwrap_err().misuse, Misuse::Redefinition);
    assert_eq!(Module::for_target("abacus").err().unwrap().misuse, Misuse::UnknownEntity);
}

#[test]
fn a_switch_merges_its_cases() {
    let module = build(|b| {
        let (n, x) = (b.param(0), b.variable("x", b.i64(5)));
        let [case, end] = ["case", "end"].map(|name| b.create_block(name));
        b.switch(n, &[(1, case), (2, end), (-3, case)], end);
        b.switch_to(case);
        b.write(x, n);
        b.jump(end);
        b.switch_to(end);
        let x = b.read(x);
        b.ret(x);
        b.seal_all();
    });
    assert_eq!(results(&module.unwrap(), &[0, 1, 2, -3]), [5, 1, 5, -3]);
}

/// Structured code over three variables. Conditions test a bit of one, and loops share a counter that ends them.
enum Statement {
    Add(usize, usize, i64),
    Copy(usize, usize),
    If(usize, Vec<Statement>, Option<Vec<Statement>>),
    While(Vec<Statement>),
    DoWhile(Vec<Statement>),
    Break,
    Continue,
    Return(usize),
}

const FUEL: usize = 3;

fn generate(random: &mut Random, depth: usize, is_in_loop: bool) -> Vec<Statement> {
    let statement = |random: &mut Random| match (random.below(if depth == 0 { 6 } else { 11 }), random.below(3)) {
        (0, x) => Statement::Copy(x, random.below(3)),
        (1, 0) if is_in_loop => Statement::Break,
        (1, 1) if is_in_loop => Statement::Continue,
        (2, 0) if depth < 2 => Statement::Return(random.below(3)),
        (6, x) => Statement::If(x, generate(random, depth - 1, is_in_loop), None),
        (7 | 8, x) => {
            Statement::If(x, generate(random, depth - 1, is_in_loop), Some(generate(random, depth - 1, is_in_loop)))
        }
        (9, _) => Statement::While(generate(random, depth - 1, true)),
        (10, _) => Statement::DoWhile(generate(random, depth - 1, true)),
        (_, x) => Statement::Add(x, random.below(4), random.below(9) as i64),
    };
    (0..1 + random.below(4)).map(|_| statement(random)).collect()
}

/// Gives the statement that cut the list short, if one did.
fn interpret<'s>(statements: &'s [Statement], state: &mut [i64; 4]) -> Option<&'s Statement> {
    statements.iter().find_map(|statement| match *statement {
        Statement::Add(x, y, _) | Statement::Copy(x, y) => {
            state[x] = state[y] + if let Statement::Add(.., n) = *statement { n } else { 0 };
            None
        }
        Statement::If(x, ref then, _) if state[x] & 1 == 1 => interpret(then, state),
        Statement::If(_, _, ref otherwise) => interpret(otherwise.as_ref()?, state),
        Statement::While(ref body) | Statement::DoWhile(ref body) => {
            let mut skips_test = matches!(statement, Statement::DoWhile(_));
            loop {
                if !std::mem::take(&mut skips_test) {
                    state[FUEL] -= 1;
                    (state[FUEL] % 3 > 0).then_some(())?;
                }
                match interpret(body, state) {
                    Some(Statement::Break) => return None,
                    Some(Statement::Continue) | None => {}
                    returned => return returned,
                }
            }
        }
        Statement::Break | Statement::Continue | Statement::Return(_) => Some(statement),
    })
}

fn compile(b: &mut Builder, statements: &[Statement], variables: [Variable; 4]) {
    let apply = |b: &mut Builder, x: usize, op, n| {
        let value = b.read(variables[x]);
        b.binary(op, value, b.i64(n))
    };
    let has_fuel = |b: &mut Builder| {
        let left = apply(b, FUEL, BinOp::Sub, 1);
        b.write(variables[FUEL], left);
        let rest = apply(b, FUEL, BinOp::SRem, 3);
        b.icmp(IntPred::Sgt, rest, b.i64(0))
    };
    for statement in statements {
        match *statement {
            Statement::Add(x, y, n) => {
                let sum = apply(b, y, BinOp::Add, n);
                b.write(variables[x], sum);
            }
            Statement::Copy(x, y) => {
                let value = b.read(variables[y]);
                b.write(variables[x], value);
            }
            Statement::If(x, ref then, ref otherwise) => {
                let bit = apply(b, x, BinOp::And, 1);
                let is_odd = b.icmp(IntPred::Ne, bit, b.i64(0));
                match otherwise {
                    Some(arm) => b.if_else(is_odd, |b| compile(b, then, variables), |b| compile(b, arm, variables)),
                    None => b.if_then(is_odd, |b| compile(b, then, variables)),
                }
            }
            Statement::While(ref body) => b.while_loop(has_fuel, |b| compile(b, body, variables)),
            Statement::DoWhile(ref body) => b.do_while(|b| compile(b, body, variables), has_fuel),
            Statement::Break => b.break_loop(),
            Statement::Continue => b.continue_loop(),
            Statement::Return(x) => {
                let value = b.read(variables[x]);
                b.ret(value);
            }
        }
    }
}

/// Keeps `count` variables alive across as many branches, each of which clears one if the argument is positive. A
/// hundred of them use up the budget for searches.
fn sum_across_branches(b: &mut Builder, count: i64) -> Value {
    let variables: Vec<Variable> = (0..count).map(|initial| b.variable("kept", b.i64(initial))).collect();
    for &variable in &variables {
        let condition = is_positive(b);
        b.if_then(condition, |b| b.write(variable, b.i64(0)));
    }
    let sum = variables.iter().fold(b.i64(0), |sum, &variable| {
        let value = b.read(variable);
        b.binary(BinOp::Add, sum, value)
    });
    let out = b.param(1);
    b.store(sum, out);
    sum
}

#[test]
fn many_variables_across_many_blocks_take_linear_room() {
    let module = build(|b| {
        let sum = sum_across_branches(b, 1000);
        b.ret(sum);
    });
    let module = module.unwrap();
    // A phi for each variable in each block after its own would be half a million.
    assert!(module.functions[0].inst_capacity() < 30_000);
    assert_phis_are_needed(&module);
    assert_eq!(results(&module, &[0, 1]), [499_500, 0]);
}

#[test]
fn random_structured_code_runs_as_written_whole_or_as_a_fragment() {
    let args = [0, 1, 2, 7];
    for seed in 0..60 {
        let program = generate(&mut Random(seed), 4, false);
        let expected = args.map(|arg| {
            let mut state = [arg, 1, 2, 50];
            if let Some(&Statement::Return(x)) = interpret(&program, &mut state) { state[x] } else { state[0] }
        });
        let fragment = |b: &mut Builder| {
            let variables = [b.param(0), b.i64(1), b.i64(2), b.i64(50)].map(|initial| b.variable("v", initial));
            if seed % 2 == 1 {
                sum_across_branches(b, 100);
            }
            compile(b, &program, variables);
            b.read(variables[0])
        };
        let whole = build(|b| {
            let value = fragment(b);
            b.ret(value);
        });
        let mut edited = memopt::parse("define i64 @f(i64, ptr) { br label %end  end: ret i64 -1 }").unwrap();
        let (ctx, func) = (&edited.ctx, &mut edited.functions[0]);
        let value = Cursor::at_entry(ctx, func).build_value(fragment).unwrap();
        let end = func.blocks().last().unwrap();
        func.set_operand(func.terminator(end), 0, value);
        for module in [whole.unwrap(), edited] {
            assert_phis_are_needed(&module);
            assert_eq!(results(&module, &args), expected, "seed {seed}");
        }
    }
}

/// Sums `n / 2` for each `n` from the argument down to 1, or gives -5 for an argument of 0.
const HALVES: &str = "define i64 @f(i64 %start, ptr %p) {
    entry:
      %is_zero = icmp eq i64 %start, 0
      br i1 %is_zero, label %early, label %loop
    early:
      ret i64 -5
    loop:
      %n = phi i64 [ %start, %entry ], [ %next, %loop ]
      %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
      %half = sdiv i64 %n, 2
      store i64 %half, ptr %p
      %total = add i64 %sum, %half
      %next = sub i64 %n, 1
      %again = icmp sgt i64 %next, 0
      br i1 %again, label %loop, label %done
    done:
      ret i64 %total
    }";

fn magnitude(b: &mut Builder, value: Value) -> Value {
    let (result, is_negative) = (b.variable("magnitude", value), b.icmp(IntPred::Slt, value, b.i64(0)));
    b.if_then(is_negative, |b| {
        let negated = b.binary(BinOp::Sub, b.i64(0), value);
        b.write(result, negated);
    });
    b.read(result)
}

#[test]
fn instructions_map_to_none_one_or_several() {
    let mut module = memopt::parse(HALVES).unwrap();
    let (ctx, func) = (&module.ctx, &mut module.functions[0]);
    let (add, store) = (find(func, "add"), find(func, "store"));
    let mapped = func.map_insts(ctx, |b, inst| match (b.func().op(inst), b.func().operands(inst)) {
        (Op::Store(_), _) => Rewrite::Remove,
        (Op::Binary(BinOp::SDiv), &[n, _]) => {
            let shifted = b.binary(BinOp::Sub, n, b.i64(3));
            Rewrite::Replace(magnitude(b, shifted))
        }
        _ => Rewrite::Keep,
    });
    mapped.unwrap();
    assert!(!func.is_live(store) && func.is_live(add) && func.name(add) == b"total");
    assert_eq!(results(&module, &[0, 1, 5]), [-5, 2, 6]);
}

#[test]
fn a_mapping_that_breaks_the_function_is_refused() {
    for (keyword, rewrite, problem) in [
        ("sdiv", Rewrite::Remove, "the result of a removed 'sdiv' is still used"),
        ("ret", Rewrite::Remove, "'map_insts' must keep a terminator"),
        ("add", Rewrite::Replace(memopt::ir::Const::TRUE.into()), "a replacement must be i64, not i1"),
    ] {
        let mut module = memopt::parse(HALVES).unwrap();
        let map = |b: &mut Builder, inst| if b.func().op(inst).keyword() == keyword { rewrite } else { Rewrite::Keep };
        let error = module.functions[0].map_insts(&module.ctx, map).unwrap_err();
        assert_eq!(error.message, format!("in function 'f': {problem}"));
    }
}

#[test]
fn the_exit_is_one_place_and_jumps_tidy_away() {
    let mut module = memopt::parse(HALVES).unwrap();
    let (ctx, func) = (&module.ctx, &mut module.functions[0]);
    Cursor::at_exit(ctx, func).unwrap();
    let ret = find(func, "ret");
    let result = func.operand(ret, 0);
    let value = Cursor::at_exit(ctx, func).unwrap().build_value(|b| magnitude(b, result)).unwrap();
    func.set_operand(ret, 0, value);

    let (phi, sub) = (find(func, "phi"), find(func, "sub"));
    let blocks = func.blocks().count();
    Cursor::after(ctx, func, phi).build(|b| _ = b.alloca(Type::I8)).unwrap();
    assert_eq!((func.blocks().count(), func.block_of(find(func, "alloca"))), (blocks, func.entry()));
    let tail = func.split_block(sub);
    assert_eq!((func.blocks().count(), func.block_of(sub)), (blocks + 1, tail));
    assert_eq!(results(&module, &[0, 5]), [5, 6]);

    memopt::optimize(&mut module, "simplifycfg").unwrap();
    assert_eq!(module.functions[0].block_of(sub), module.functions[0].block_of(phi));
    assert_eq!(results(&module, &[0, 5]), [5, 6]);
}

#[test]
fn a_function_that_never_returns_has_no_exit() {
    for body in ["unreachable", "musttail call void @f()  ret void"] {
        let mut module = memopt::parse(format!("define void @f() {{ {body} }}")).unwrap();
        assert!(Cursor::at_exit(&module.ctx, &mut module.functions[0]).is_none());
    }
}
