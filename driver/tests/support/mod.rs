//! What the tests of this crate share.

#![allow(dead_code, reason = "each test program uses only some of it")]

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use memopt::Module;
use memopt::ir::{Op, Value};

/// The path of one of LLVM's programs.
pub fn llvm(program: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into())).join(program)
}

/// Runs `command`, which reads all its input before it writes much.
pub fn pipe(command: &mut Command, input: &str) -> Output {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

/// What `command`, which must succeed, prints.
pub fn stdout_of(command: &mut Command, input: &str) -> String {
    let output = pipe(command, input);
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// What a module prints when `lli` runs it.
pub fn execute(text: &str) -> String {
    stdout_of(Command::new(llvm("lli")).arg("-O0"), text)
}

/// Checks that every phi has two different operands besides itself.
pub fn assert_no_trivial_phi(module: &Module) {
    for func in &module.functions {
        for phi in func.blocks().flat_map(|block| func.phis(block)) {
            let mut others = func.incoming(phi).map(|(value, _)| value).filter(|&value| value != phi.into());
            let first = others.next();
            let name = String::from_utf8_lossy(func.name(phi));
            assert!(
                others.any(|value| Some(value) != first),
                "{phi} '{name}' is trivial in\n{}",
                memopt::print(module)
            );
        }
    }
}

/// Checks that every phi can take two values, even counting through other phis, and leads to a real use.
pub fn assert_phis_are_needed(module: &Module) {
    assert_no_trivial_phi(module);
    for func in &module.functions {
        let as_phi = |value: Value| value.as_inst().filter(|&inst| func.op(inst) == Op::Phi);
        for phi in func.all_insts().filter(|&inst| func.op(inst) == Op::Phi) {
            let closure = |next: &dyn Fn(memopt::ir::Inst) -> Vec<Value>| {
                let (mut seen, mut pending) = (std::collections::BTreeSet::new(), vec![phi]);
                while let Some(phi) = pending.pop() {
                    pending.extend(next(phi).into_iter().filter(|&value| seen.insert(value)).filter_map(as_phi));
                }
                seen.into_iter().filter(|&value| as_phi(value).is_none()).count()
            };
            let sources = |phi| func.incoming(phi).map(|(value, _)| value).collect::<Vec<_>>();
            assert!(closure(&sources) > 1, "{phi} has one value in\n{}", memopt::print(module));
            let users = closure(&|phi| func.users(phi).map(Value::from).collect());
            assert!(users > 0, "{phi} is unused in\n{}", memopt::print(module));
        }
    }
}

/// A linear congruential generator, so that a seed means the same on every machine.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
