//! `instnamer`: gives a name to each value that has only a number, so that a test can be edited without renumbering it.
//!
//! ```llvm
//! define i32 @f(i32 %0) {            define i32 @f(i32 %arg) {
//!                                    bb:
//!   %2 = add i32 %0, 1        =>       %i = add i32 %arg, 1
//!   ret i32 %2                         ret i32 %i
//! ```

use memopt_ir::{Type, Value};

use crate::pass::Action;
use crate::{PassInfo, Unit};

pub(crate) static PASS: PassInfo = PassInfo::new("instnamer", "Names the values that have none", Action::Function(run));

fn run(unit: &mut Unit) {
    let (func, _) = unit.edit_freely();
    let mut values: Vec<(Value, &[u8])> = func.args().map(|arg| (arg.into(), b"arg".as_slice())).collect();
    for block in func.blocks() {
        values.push((block.into(), b"bb"));
        let results = func.insts(block).filter(|&inst| func.inst_type(inst) != Type::VOID);
        values.extend(results.map(|inst| (inst.into(), b"i".as_slice())));
    }
    for (value, name) in values {
        if func.name(value).is_empty() {
            func.set_name(value, name);
        }
    }
}
