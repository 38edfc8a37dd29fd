//! Lowers the statements of one function, in the order they are written.
//!
//! A block is sealed as soon as the last jump to it has been built, so only the targets of backward jumps wait.

use memopt_ir::build::{Builder, Variable};
use memopt_ir::{BinOp, Block, CastOp, Type, Value};
use rustc_hash::FxHashMap;

use super::Mistake;
use super::outline::Outline;
use super::program::Globals;
use super::syntax::{Action, Arguments, Body, Expression, Kind, Name, Operand, Param};

/// Where a name keeps its value.
#[derive(Clone, Copy)]
enum Home {
    Variable(Variable),
    /// A number at this address.
    Slot(Value),
    Array(Value),
}

struct Lowering<'l, 'b, 's> {
    b: &'l mut Builder<'b>,
    globals: &'l Globals<'s>,
    outline: &'l Outline<'s>,
    homes: FxHashMap<&'s str, Home>,
    /// The block of each leader.
    blocks: Vec<Option<Block>>,
    /// The values of the `param` statements that no call has taken yet, and where each is written.
    pushed: Vec<(Value, usize)>,
}

pub fn type_of(kind: Kind) -> Type {
    if kind == Kind::Array { Type::PTR } else { Type::I64 }
}

pub fn lower<'s>(
    b: &mut Builder,
    globals: &Globals<'s>,
    params: &[Param<'s>],
    body: &Body<'s>,
    outline: &Outline<'s>,
) -> Result<(), Mistake> {
    let name = |label: Option<&str>| match label {
        Some(number) if number.starts_with(|first: char| first.is_ascii_digit()) => format!("L{number}"),
        _ => label.unwrap_or("next").to_owned(),
    };
    let blocks =
        outline.leaders.iter().map(|leader| leader.map(|leader| b.create_block(&name(leader.label)))).collect();
    let mut lowering = Lowering { b, globals, outline, homes: FxHashMap::default(), blocks, pushed: Vec::new() };
    lowering.find_homes(params, body)?;
    for (place, statement) in body.statements.iter().enumerate() {
        lowering.start_block_at(place)?;
        lowering.b.set_span(statement.span.clone());
        lowering.statement(place, &statement.action, statement.span.start)?;
    }
    lowering.start_block_at(body.statements.len())?;
    lowering.ret(Operand::Number(0))?;
    lowering.check_nothing_is_pushed()
}

impl<'s> Lowering<'_, '_, 's> {
    fn find_homes(&mut self, params: &[Param<'s>], body: &Body<'s>) -> Result<(), Mistake> {
        let needs_slots = self.outline.needs_slots();
        for (position, &Param { name, kind }) in params.iter().enumerate() {
            let value = self.b.param(position);
            self.b.set_name(value, name.text);
            let home = if kind == Kind::Array { Home::Array(value) } else { self.number(name, value, needs_slots) };
            self.declare(name, home)?;
        }
        for array in &body.arrays {
            let ty = self.b.ctx().array_type(Type::I64, array.length);
            let slot = self.b.alloca(ty);
            self.b.set_name(slot, array.name.text);
            self.b.clear(ty, slot);
            self.declare(array.name, Home::Array(slot))?;
        }
        for (&text, usage) in &self.outline.names {
            let home = match self.globals.arrays.get(text) {
                _ if self.homes.contains_key(text) => continue,
                Some(&array) => Home::Array(self.b.address(array)),
                None if usage.is_assigned() => {
                    self.number(usage.first, self.b.i64(0), needs_slots && usage.crosses_blocks)
                }
                None => {
                    let problem = if usage.is_indexed { "is not a declared array" } else { "is never given a value" };
                    return Err(Mistake::at(usage.first.offset, format!("'{text}' {problem}")));
                }
            };
            self.homes.insert(text, home);
        }
        Ok(())
    }

    fn number(&mut self, name: Name, initial: Value, is_in_slot: bool) -> Home {
        if !is_in_slot {
            return Home::Variable(self.b.variable(name.text, initial));
        }
        let slot = self.b.alloca(Type::I64);
        self.b.set_name(slot, name.text);
        self.b.store(initial, slot);
        Home::Slot(slot)
    }

    fn declare(&mut self, name: Name<'s>, home: Home) -> Result<(), Mistake> {
        match self.homes.insert(name.text, home) {
            Some(_) => Err(Mistake::at(name.offset, format!("'{}' is declared twice in this function", name.text))),
            None => Ok(()),
        }
    }

    /// Falls into the block that starts at this statement, if one does.
    fn start_block_at(&mut self, place: usize) -> Result<(), Mistake> {
        let Some((block, leader)) = self.blocks[place].zip(self.outline.leaders[place]) else { return Ok(()) };
        self.b.jump(block);
        self.b.switch_to(block);
        if leader.last_jump.is_none_or(|jump| jump < place) {
            self.b.seal(block);
        }
        self.check_nothing_is_pushed()
    }

    fn check_nothing_is_pushed(&self) -> Result<(), Mistake> {
        match self.pushed.first() {
            Some(&(_, offset)) => Err(Mistake::at(offset, "no call in the same block takes this 'param'")),
            None => Ok(()),
        }
    }

    fn statement(&mut self, place: usize, action: &Action, offset: usize) -> Result<(), Mistake> {
        match *action {
            Action::Assign(name, ref expression) => {
                let value = self.expression(expression)?;
                self.assign(name, value)?;
            }
            Action::Store { array, index, value } => {
                let (address, value) = (self.element(array, index)?, self.operand(value)?);
                self.b.store(value, address);
            }
            Action::Goto(target) => self.jump(place, target, |b, target| b.jump(target)),
            Action::If { condition, left, right, target } => {
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                let holds = self.b.icmp(condition, left, right);
                let next = self.blocks[place + 1].expect("the statement after a jump is a leader");
                self.jump(place, target, |b, target| b.branch(holds, target, next));
            }
            Action::Param(operand) => {
                let value = self.argument(operand);
                self.pushed.push((value, offset));
            }
            Action::Call { result, callee, ref args } => {
                let value = self.call(callee, args)?;
                result.map_or(Ok(()), |name| self.assign(name, value))?;
            }
            Action::Return(operand) => self.ret(operand)?,
            Action::Print(operand) => {
                let (printf, format) = self.globals.printer.expect("a program that prints has declared printf");
                let value = self.operand(operand)?;
                self.b.call(printf, &[self.b.address(format), value]);
            }
        }
        Ok(())
    }

    fn jump(&mut self, place: usize, label: Name, terminate: impl FnOnce(&mut Builder, Block)) {
        let start = self.outline.labels[label.text];
        let (block, leader) = self.blocks[start].zip(self.outline.leaders[start]).expect("a target is a leader");
        terminate(self.b, block);
        if start <= place && leader.last_jump == Some(place) {
            self.b.seal(block);
        }
    }

    fn ret(&mut self, operand: Operand) -> Result<(), Mistake> {
        let ctx = self.b.ctx();
        let signature = ctx.function_type(ctx.global(self.b.func().global()).value_type).expect("it is a function");
        let value = match operand {
            Operand::Number(number) => self.b.int(signature.result, number.into()),
            Operand::Name(_) => self.operand(operand)?,
        };
        let value = self.b.cast(CastOp::Trunc, value, signature.result);
        self.b.ret(value);
        Ok(())
    }

    fn call(&mut self, Name { text, offset }: Name, args: &Arguments) -> Result<Value, Mistake> {
        let refuse = |problem: String| Mistake::at(offset, problem);
        let &callee =
            self.globals.functions.get(text).ok_or_else(|| refuse(format!("there is no function '{text}'")))?;
        let args: Vec<Value> = match *args {
            Arguments::Listed(ref operands) => operands.iter().map(|&operand| self.argument(operand)).collect(),
            Arguments::Pushed(count) => {
                let have = self.pushed.len();
                let too_few = || refuse(format!("this call needs {count} 'param' before it in its block, not {have}"));
                self.pushed.drain(have.checked_sub(count).ok_or_else(too_few)?..).map(|(value, _)| value).collect()
            }
        };
        let ctx = self.b.ctx();
        let params = &ctx.function_type(ctx.global(callee).value_type).expect("it is a function").params;
        if params.len() != args.len() {
            let plural = if params.len() == 1 { "" } else { "s" };
            return Err(refuse(format!("'{text}' takes {} argument{plural}, not {}", params.len(), args.len())));
        } else if let Some(wrong) = (0..args.len()).find(|&place| self.b.type_of(args[place]) != params[place]) {
            let wanted = if params[wrong] == Type::PTR { "an array" } else { "a number" };
            return Err(refuse(format!("argument {} of '{text}' must be {wanted}", wrong + 1)));
        }
        let result = self.b.call(callee, &args);
        Ok(self.b.cast(CastOp::SExt, result, Type::I64))
    }

    fn expression(&mut self, expression: &Expression) -> Result<Value, Mistake> {
        Ok(match *expression {
            Expression::Copy(operand) => self.operand(operand)?,
            Expression::Binary(op, left, right) => {
                let (left, mut count) = (self.operand(left)?, self.operand(right)?);
                // LLVM's shifts give poison for a count of 64 or more.
                if matches!(op, BinOp::Shl | BinOp::AShr) && !matches!(right, Operand::Number(0..64)) {
                    count = self.b.binary(BinOp::And, count, self.b.i64(63));
                }
                self.b.binary(op, left, count)
            }
            Expression::Compare(condition, left, right) => {
                let (left, right) = (self.operand(left)?, self.operand(right)?);
                let holds = self.b.icmp(condition, left, right);
                self.b.cast(CastOp::ZExt, holds, Type::I64)
            }
            Expression::Element(array, index) => {
                let address = self.element(array, index)?;
                self.b.load(Type::I64, address)
            }
        })
    }

    fn element(&mut self, array: Name, index: Operand) -> Result<Value, Mistake> {
        let Home::Array(base) = self.homes[array.text] else {
            return Err(Mistake::at(array.offset, format!("'{}' is a number, not an array", array.text)));
        };
        let index = self.operand(index)?;
        Ok(self.b.element(Type::I64, base, index))
    }

    /// A number, or the address of an array.
    fn argument(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Number(number) => self.b.i64(number),
            Operand::Name(name) => match self.homes[name.text] {
                Home::Variable(variable) => self.b.read(variable),
                Home::Slot(slot) => self.b.load(Type::I64, slot),
                Home::Array(address) => address,
            },
        }
    }

    fn operand(&mut self, operand: Operand) -> Result<Value, Mistake> {
        match operand {
            Operand::Name(name) if matches!(self.homes[name.text], Home::Array(_)) => Err(needs_index(name)),
            _ => Ok(self.argument(operand)),
        }
    }

    fn assign(&mut self, name: Name, value: Value) -> Result<(), Mistake> {
        match self.homes[name.text] {
            Home::Variable(variable) => self.b.write(variable, value),
            Home::Slot(slot) => _ = self.b.store(value, slot),
            Home::Array(_) => return Err(needs_index(name)),
        }
        Ok(())
    }
}

fn needs_index(array: Name) -> Mistake {
    Mistake::at(array.offset, format!("'{}' is an array, and needs an index here", array.text))
}
