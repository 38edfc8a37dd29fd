//! Brings debug records up to date with the instructions that a pass has erased.
//!
//! A record that names an erased instruction takes whatever replaced it. Failing that, simple arithmetic moves into the
//! record's expression, since an erased instruction keeps its operands. Failing that too, the value is poison, which a
//! debugger shows as optimized out.

use smallvec::{SmallVec, smallvec};

use super::{DEREF, Expression, PLUS_UCONST};
use crate::core::metadata::expression::{CONVERT, STACK_VALUE, operations};
use crate::{BinOp, CastOp, Context, DebugLocation, DebugRecord, Function, Inst, Md, Op, Value, eval};

/// An expression grows to at most this many elements, so that a long dead chain does not make each record long.
const MAX_ELEMENTS: usize = 64;

const CONSTU: u64 = 0x10;
const MINUS: u64 = 0x1c;
const SIGNED: u64 = 0x05;
const UNSIGNED: u64 = 0x08;

type Elements = SmallVec<[u64; 6]>;

/// Makes every debug record of `func` name only values that are in it.
pub fn settle_records(ctx: &Context, func: &mut Function) {
    func.repair_records(|func, record| repair(ctx, func, record));
}

/// False if the record says nothing any more.
fn repair(ctx: &Context, func: &Function, record: &mut DebugRecord) -> bool {
    match record {
        DebugRecord::Value { location, expression, .. } | DebugRecord::DeclareValue { location, expression, .. } => {
            salvage_value(ctx, func, location, expression);
        }
        DebugRecord::Declare { location, expression, .. } => return salvage_address(ctx, func, location, expression),
        DebugRecord::Assign { location, variable, expression, address, address_expression, at, .. } => {
            salvage_value(ctx, func, location, expression);
            if !salvage_address(ctx, func, address, address_expression) {
                let (location, variable, expression, at) = (location.clone(), *variable, *expression, *at);
                *record = DebugRecord::Value { location, variable, expression, at };
            }
        }
        DebugRecord::Label { .. } => {}
    }
    true
}

fn as_erased(func: &Function, value: Value) -> Option<Inst> {
    value.as_inst().filter(|&inst| !func.is_live(inst))
}

fn salvage_value(ctx: &Context, func: &Function, location: &mut DebugLocation, expression: &mut Md) {
    let values = match location {
        DebugLocation::Value(value) => {
            salvage(ctx, func, value, expression, Role::Value);
            std::slice::from_mut(value)
        }
        DebugLocation::List(values) => values,
        DebugLocation::Node(_) => return,
    };
    for value in values {
        *value = func.resolve(*value);
        if let Some(gone) = as_erased(func, *value) {
            *value = ctx.poison(func.inst_type(gone)).into();
        }
    }
}

/// False if the address is lost.
fn salvage_address(ctx: &Context, func: &Function, location: &mut DebugLocation, expression: &mut Md) -> bool {
    let DebugLocation::Value(address) = location else { return true };
    salvage(ctx, func, address, expression, Role::Address);
    as_erased(func, *address).is_none()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Value,
    Address,
}

/// Rewrites `value` and `node` to compute the same from a value that is still there, if there is a way.
fn salvage(ctx: &Context, func: &Function, value: &mut Value, node: &mut Md, role: Role) {
    *value = func.resolve(*value);
    let Some(mut expression) = as_erased(func, *value).and_then(|_| Expression::read(ctx, *node)) else { return };
    let last = operations(&expression.elements).last().map(|(operation, _)| operation);
    // Any other expression takes its value for an address, or names its operands by number.
    let is_plain = role == Role::Address || matches!(last, None | Some(STACK_VALUE | DEREF));
    if !is_plain || operations(&expression.elements).any(|(operation, _)| operation > CONVERT) {
        return;
    }
    let (mut source, length) = (*value, expression.elements.len());
    for _ in 0..MAX_ELEMENTS {
        let Some(gone) = as_erased(func, source) else { break };
        let Some(steps) = describe(ctx, func, gone, role) else { return };
        expression.elements.insert_from_slice(0, &steps);
        source = func.resolve(func.operand(gone, 0));
    }
    if as_erased(func, source).is_none() && expression.elements.len() <= MAX_ELEMENTS {
        if role == Role::Value && last != Some(STACK_VALUE) && expression.elements.len() > length {
            expression.elements.push(STACK_VALUE);
        }
        (*value, *node) = (source, expression.intern(ctx));
    }
}

/// The DWARF operations that compute `inst` from its first operand.
fn describe(ctx: &Context, func: &Function, inst: Inst, role: Role) -> Option<Elements> {
    let operand = |position| func.resolve(func.operand(inst, position));
    let bits =
        |ty| ctx.fixed_layout(ty).map(|layout| layout.size_bits).filter(|&bits| bits <= 64 && !ctx.is_vector(ty));
    let to = bits(func.inst_type(inst))?;
    let add = |amount: i64| match amount {
        0 => smallvec![],
        1.. => smallvec![PLUS_UCONST, amount as u64],
        _ => smallvec![CONSTU, amount.unsigned_abs(), MINUS],
    };
    match func.op(inst) {
        Op::Gep(element) => eval::constant_offset(ctx, element, (1..func.operands(inst).len()).map(operand)).map(add),
        _ if role == Role::Address => None,
        Op::Binary(BinOp::Add) => ctx.as_i64(operand(1)).map(add),
        // Only operations whose low bits do not depend on what the register holds above the value.
        Op::Binary(op) => {
            let operation = match op {
                BinOp::And => 0x1a,
                BinOp::Sub => MINUS,
                BinOp::Mul => 0x1e,
                BinOp::Or => 0x21,
                BinOp::Shl => 0x24,
                BinOp::Xor => 0x27,
                _ => return None,
            };
            Some(smallvec![CONSTU, ctx.as_u64(operand(1))?, operation])
        }
        Op::Cast(op) => {
            let from = bits(func.type_of(ctx, operand(0)))?;
            let convert = |encoding| Some(smallvec![CONVERT, from, encoding, CONVERT, to, encoding]);
            match op {
                CastOp::PtrToInt | CastOp::IntToPtr | CastOp::BitCast if from == to => Some(smallvec![]),
                CastOp::Trunc | CastOp::ZExt => convert(UNSIGNED),
                CastOp::SExt => convert(SIGNED),
                _ => None,
            }
        }
        _ => None,
    }
}
