//! `aggressive-instcombine`: writes out the library calls whose quick form needs a branch.
//!
//! ```llvm
//! ; before                                       ; after
//! %order = call i32 @strcmp(ptr %s, ptr @"a")      %first = load i8, ptr %s
//! %is_a = icmp eq i32 %order, 0                    ...                 ; the second byte is read only if this is 'a'
//!
//! %y = call double @pow(double %x, double 2.0)     %y = fmul double %x, %x
//!                                                  ...                 ; `pow` runs only if %y is infinite, to set `errno`
//! ```
//!
//! Cost: one scan. Blocks are split from the bottom up, so that each instruction moves once.

use memopt_ir::{
    Align, AllocaKind, BinOp, CastOp, Context, Cursor, Flags, FloatPred, Function, Inst, IntPred, Intrinsic, Op,
    Position, Type, Value,
};
use memopt_memssa::Effects;

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::library::{constant_number, constant_string, is_only_compared_with_zero, number};
use crate::utils::weights::set_weights;
use crate::{PassInfo, Unit};

statistics!("aggressive-instcombine" {
    COMPARISONS "comparisons with a short string written out",
    SQUARES "calls of pow made multiplications",
});

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new(
        "aggressive-instcombine",
        "Writes out short comparisons of strings, and squares",
        Action::Function(run),
    )
};

/// Each byte takes a load, a test and a branch, and a call of the library about twenty instructions.
const MAX_COMPARED_BYTES: usize = 4;

enum Expansion {
    Square,
    /// The argument at this position is compared with these bytes, of which only the last may be zero.
    Comparison(usize, Vec<u8>),
}

fn run(unit: &mut Unit) {
    let (ctx, effects) = (unit.ctx, unit.effects());
    if effects.avoids_growth() {
        return;
    }
    let func = effects.func;
    let mut found: Vec<_> = func.all_insts().filter_map(|inst| Some((inst, check(effects, inst)?))).collect();
    if !found.is_empty() && func.insts(func.entry()).any(|inst| is_tied_to_entry(ctx, func, inst)) {
        found.retain(|&(call, _)| func.block_of(call) != func.entry());
    }
    for (call, expansion) in found.into_iter().rev() {
        let (func, report) = unit.edit_freely();
        match expansion {
            Expansion::Square => {
                report.passed(&SQUARES, call);
                square(ctx, func, call);
            }
            Expansion::Comparison(position, bytes) => {
                report.passed(&COMPARISONS, call);
                compare(ctx, func, call, position, &bytes);
            }
        }
    }
}

/// Whether `inst` must stay in the entry block, and cannot move to its start.
fn is_tied_to_entry(ctx: &Context, func: &Function, inst: Inst) -> bool {
    matches!(func.op(inst), Op::Alloca { kind, .. } if kind != AllocaKind::Plain)
        || func.intrinsic(ctx, inst).is_some_and(Intrinsic::belongs_in_entry)
}

fn check(effects: Effects, inst: Inst) -> Option<Expansion> {
    let Effects { ctx, func, .. } = effects;
    let (Op::Call(_), [_, _, _, ..]) = (func.op(inst), func.operands(inst)) else { return None };
    let call = func.is_used(inst).then(|| func.as_call(ctx, inst))??;
    let limit = match effects.replaceable_builtin(&call)? {
        b"pow" | b"powf" => return (constant_number(ctx, call.args[1])? == 2.0).then_some(Expansion::Square),
        b"strcmp" => usize::MAX,
        b"strncmp" => usize::try_from(ctx.as_u64(call.args[2])?).ok()?,
        _ => return None,
    };
    let against = |position: usize| Some((position, constant_string(ctx, func, call.args[1 - position])?));
    let (position, mut bytes) = against(0).or_else(|| against(1))?;
    bytes.push(0);
    bytes.truncate(limit);
    let is_worth_it =
        (1..=MAX_COMPARED_BYTES).contains(&bytes.len()) && is_only_compared_with_zero(ctx, func, inst, |_| true);
    is_worth_it.then_some(Expansion::Comparison(position, bytes))
}

fn square(ctx: &Context, func: &mut Function, call: Inst) {
    let (ty, base, head) = (func.inst_type(call), func.operand(call, 1), func.block_of(call));
    let rest = split_before(func, func.next_inst(call).expect("a call ends no block"));
    let (slow, jump) = (func.split_block(call), func.terminator(head));
    let mut cursor = Cursor::after(ctx, func, jump);
    let product = cursor.binary(BinOp::FMul, base, base);
    let overflows = cursor.inst(Op::FCmp(FloatPred::Oeq), Type::I1, &[product, number(ctx, ty, f64::INFINITY)]);
    let overflows = cursor.inst(Op::Freeze, Type::I1, &[overflows.into()]);
    let branch = cursor.branch(overflows.into(), slow, rest);
    set_weights(ctx, func, branch, Some(&[1, 2000]));
    func.erase(jump);
    func.replace_uses(call, product);
}

fn compare(ctx: &Context, func: &mut Function, call: Inst, position: usize, bytes: &[u8]) {
    let (ty, text, mut block) = (func.inst_type(call), func.operand(call, position + 1), func.block_of(call));
    let rest = split_before(func, call);
    func.erase(func.terminator(block));
    let result = func.create_phi(rest, ty);
    for (offset, &byte) in bytes.iter().enumerate() {
        let next = (offset + 1 < bytes.len()).then(|| func.create_block());
        let mut cursor = Cursor { location: func.location(call), ..Cursor::new(ctx, func, Position::End(block)) };
        let address = cursor.offset(text, offset as i64, Flags::INBOUNDS);
        let read = cursor.load(Type::I8, address, Align::ONE);
        let sides: [Value; 2] = [cursor.cast(CastOp::ZExt, read.into(), ty), ctx.uint(ty, byte.into()).into()];
        let difference = cursor.binary(BinOp::Sub, sides[position], sides[1 - position]);
        cursor.func.add_incoming(result, difference, block);
        let Some(next) = next else {
            cursor.jump(rest);
            break;
        };
        let is_same = cursor.icmp(IntPred::Eq, sides[0], sides[1]);
        cursor.branch(is_same, next, rest);
        func.place_block_after(next, Some(std::mem::replace(&mut block, next)));
    }
    func.replace_and_erase(call, result);
}

/// Splits the block of `first`. The static slots after it move up, since they are static only in the entry block.
fn split_before(func: &mut Function, first: Inst) -> memopt_ir::Block {
    let (head, rest) = (func.block_of(first), func.split_block(first));
    let is_static = |&it: &Inst| matches!(func.op(it), Op::Alloca { .. }) && func.operand(it, 0).is_const();
    for slot in func.insts(rest).filter(|it| head == func.entry() && is_static(it)).collect::<Vec<_>>() {
        func.move_to(slot, func.start_of(head));
    }
    rest
}
