//! Builds IR while it parses, in one pass.
//!
//! A number lives in a builder variable, so it is in SSA form from the start. A struct lives in a stack slot, is
//! passed by reference and is copied by assignment; the optimizer takes it apart.

use std::collections::HashMap;

use memopt::ir::build::Variable;
use memopt::ir::{BinOp, CastOp, Global, IntPred, Type, Value};
use memopt::{Builder, Module};

use crate::tokens::{Result, Tokens};

/// How deep statements and expressions may nest, since the parser recurses.
const MAX_DEPTH: usize = 200;

/// The binary operators, loosest first.
const OPERATORS: [&[(&str, Operator)]; 3] = {
    use {BinOp::*, IntPred::*, Operator::*};
    [
        &[("==", Test(Eq)), ("!=", Test(Ne)), ("<", Test(Slt)), ("<=", Test(Sle)), (">", Test(Sgt)), (">=", Test(Sge))],
        &[("+", Compute(Add)), ("-", Compute(Sub))],
        &[("*", Compute(Mul)), ("/", Compute(SDiv)), ("%", Compute(SRem))],
    ]
};

#[derive(Clone, Copy)]
enum Operator {
    Test(IntPred),
    Compute(BinOp),
}

/// A struct, by its place among the declarations.
#[derive(Clone, Copy, PartialEq)]
struct StructId(usize);

/// A field or a parameter: a struct, or else a number.
type Member<'s> = (&'s str, Option<StructId>);

struct Struct<'s> {
    name: &'s str,
    ty: Type,
    fields: Vec<Member<'s>>,
}

/// What can be read and assigned.
#[derive(Clone, Copy)]
enum Place {
    Variable(Variable),
    Number(Value),
    Struct(StructId, Value),
}

struct Compiler<'s> {
    tokens: Tokens<'s>,
    structs: Vec<Struct<'s>>,
    functions: HashMap<&'s str, (Global, Vec<Member<'s>>)>,
    /// The names in scope, innermost last.
    scope: Vec<(&'s str, Place)>,
    depth: usize,
    printf: Global,
    format: Global,
}

pub fn program(source: &str) -> Result<Module> {
    let mut module = Module::default();
    let printf = module.declare("printf", module.ctx.variadic_signature(Type::I32, &[Type::PTR]))?;
    let (tokens, format) = (Tokens::new(source), module.add_string("%lld\n"));
    let mut compiler = Compiler {
        tokens,
        structs: Vec::new(),
        functions: HashMap::new(),
        scope: Vec::new(),
        depth: 0,
        printf,
        format,
    };
    while !compiler.tokens.peek().is_empty() {
        if compiler.tokens.eat("struct") {
            compiler.structure(&module)?;
        } else {
            compiler.function(&mut module)?;
        }
    }
    Ok(module)
}

impl<'s> Compiler<'s> {
    /// `struct Name { number, inner: Other }`
    fn structure(&mut self, module: &Module) -> Result {
        let (name, fields) = (self.tokens.name()?, self.members("{", "}")?);
        let types: Vec<Type> =
            fields.iter().map(|field| field.1.map_or(Type::I64, |id| self.structs[id.0].ty)).collect();
        self.structs.push(Struct { name, ty: module.ctx.struct_type(&types), fields });
        Ok(())
    }

    /// `fn name(number, reference: Struct) { ... }`
    fn function(&mut self, module: &mut Module) -> Result {
        self.tokens.expect("fn")?;
        let (name, params) = (self.tokens.name()?, self.members("(", ")")?);
        let types: Vec<Type> = params.iter().map(|param| param.1.map_or(Type::I64, |_| Type::PTR)).collect();
        let function = module.declare(name, module.ctx.signature(Type::I64, &types))?;
        self.functions.insert(name, (function, params.clone()));
        let built = module.try_define(function, |b| {
            self.scope.clear();
            for (position, &(name, id)) in params.iter().enumerate() {
                let value = b.param(position);
                let place = id.map_or_else(|| Place::Variable(b.variable(name, value)), |id| Place::Struct(id, value));
                self.scope.push((name, place));
            }
            self.block(b).map(|()| b.ret(b.i64(0)))
        });
        built.map(drop)
    }

    fn members(&mut self, open: &str, close: &str) -> Result<Vec<Member<'s>>> {
        self.tokens.expect(open)?;
        let mut members = Vec::new();
        while self.tokens.has_item(close) {
            members.push(self.member()?);
        }
        Ok(members)
    }

    fn member(&mut self) -> Result<Member<'s>> {
        let name = self.tokens.name()?;
        let find = |name: &str| self.structs.iter().rposition(|known| known.name == name).map(StructId);
        Ok((name, if self.tokens.eat(":") { Some(self.tokens.known("a struct", find)?) } else { None }))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.tokens.error(format!("this is nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        parse(self).inspect(|_| self.depth -= 1)
    }

    fn block(&mut self, b: &mut Builder) -> Result {
        self.tokens.expect("{")?;
        let outer = self.scope.len();
        while !self.tokens.eat("}") {
            self.nested(|this| this.statement(b))?;
        }
        self.scope.truncate(outer);
        Ok(())
    }

    fn statement(&mut self, b: &mut Builder) -> Result {
        b.set_span(self.tokens.offset()..self.tokens.offset() + self.tokens.peek().len());
        if self.tokens.eat("if") {
            let condition = self.condition(b)?;
            b.begin_if(condition);
            self.block(b)?;
            if self.tokens.eat("else") {
                b.begin_else();
                self.block(b)?;
            }
            b.end_if();
            return Ok(());
        } else if self.tokens.eat("while") {
            b.begin_loop();
            let condition = self.condition(b)?;
            b.break_unless(condition);
            self.block(b)?;
            b.end_loop();
            return Ok(());
        } else if self.tokens.eat("do") {
            b.begin_loop();
            self.block(b)?;
            b.begin_step();
            self.tokens.expect("while")?;
            let condition = self.condition(b)?;
            b.end_loop_while(condition);
        } else if self.tokens.eat("break") {
            b.break_loop();
        } else if self.tokens.eat("continue") {
            b.continue_loop();
        } else if self.tokens.eat("return") {
            let value = self.expression(b, 0)?;
            b.ret(value);
        } else if self.tokens.eat("print") {
            let value = self.expression(b, 0)?;
            b.call(self.printf, &[b.address(self.format), value]);
        } else if self.tokens.eat("var") {
            self.declaration(b)?;
        } else if self.functions.contains_key(self.tokens.peek()) {
            self.expression(b, 0)?;
        } else {
            self.assignment(b)?;
        }
        self.tokens.expect(";")
    }

    /// `var n = 1`, or `var s: Struct`, which starts as zeros.
    fn declaration(&mut self, b: &mut Builder) -> Result {
        let (name, id) = self.member()?;
        let place = if let Some(id) = id {
            let slot = b.alloca(self.structs[id.0].ty);
            b.set_name(slot, name);
            b.clear(self.structs[id.0].ty, slot);
            Place::Struct(id, slot)
        } else {
            self.tokens.expect("=")?;
            let initial = self.expression(b, 0)?;
            Place::Variable(b.variable(name, initial))
        };
        self.scope.push((name, place));
        Ok(())
    }

    fn assignment(&mut self, b: &mut Builder) -> Result {
        let place = self.place(b)?;
        self.tokens.expect("=")?;
        let value = if let Place::Struct(id, _) = place { self.reference(b, id)? } else { self.expression(b, 0)? };
        match place {
            Place::Variable(variable) => b.write(variable, value),
            Place::Number(address) => _ = b.store(value, address),
            Place::Struct(id, address) => b.copy(self.structs[id.0].ty, address, value),
        }
        Ok(())
    }

    /// `name.field.field`
    fn place(&mut self, b: &mut Builder) -> Result<Place> {
        let find = |name: &str| self.scope.iter().rfind(|entry| entry.0 == name).map(|entry| entry.1);
        let mut place = self.tokens.known("a variable", find)?;
        while let Place::Struct(id, address) = place
            && self.tokens.eat(".")
        {
            let Struct { ty, fields, .. } = &self.structs[id.0];
            let index = self.tokens.known("a field", |name| fields.iter().position(|field| field.0 == name))?;
            let address = b.field(*ty, address, index as u32);
            place = fields[index].1.map_or(Place::Number(address), |id| Place::Struct(id, address));
        }
        Ok(place)
    }

    fn reference(&mut self, b: &mut Builder, wanted: StructId) -> Result<Value> {
        let mismatch = self.tokens.error(format!("expected a {}", self.structs[wanted.0].name));
        match self.place(b)? {
            Place::Struct(id, address) if id == wanted => Ok(address),
            _ => Err(mismatch),
        }
    }

    fn condition(&mut self, b: &mut Builder) -> Result<Value> {
        let value = self.expression(b, 0)?;
        Ok(b.icmp(IntPred::Ne, value, b.i64(0)))
    }

    fn expression(&mut self, b: &mut Builder, level: usize) -> Result<Value> {
        let Some(operators) = OPERATORS.get(level) else { return self.nested(|this| this.primary(b)) };
        let mut left = self.expression(b, level + 1)?;
        while let Some(&(_, operator)) = operators.iter().find(|entry| self.tokens.eat(entry.0)) {
            let right = self.expression(b, level + 1)?;
            left = match operator {
                Operator::Compute(op) => b.binary(op, left, right),
                Operator::Test(condition) => {
                    let holds = b.icmp(condition, left, right);
                    b.cast(CastOp::ZExt, holds, Type::I64)
                }
            };
        }
        Ok(left)
    }

    fn primary(&mut self, b: &mut Builder) -> Result<Value> {
        if let Ok(number) = self.tokens.peek().parse() {
            self.tokens.take();
            Ok(b.i64(number))
        } else if self.tokens.eat("(") {
            let value = self.expression(b, 0)?;
            self.tokens.expect(")").map(|()| value)
        } else if let Some((callee, params)) = self.functions.get(self.tokens.peek()).cloned() {
            self.tokens.take();
            self.tokens.expect("(")?;
            let mut args = Vec::new();
            while self.tokens.has_item(")") {
                let id = params.get(args.len()).and_then(|param| param.1);
                args.push(if let Some(id) = id { self.reference(b, id)? } else { self.expression(b, 0)? });
            }
            Ok(b.call(callee, &args))
        } else {
            match self.place(b)? {
                Place::Variable(variable) => Ok(b.read(variable)),
                Place::Number(address) => Ok(b.load(Type::I64, address)),
                Place::Struct(..) => Err(self.tokens.error("expected '.' after a struct")),
            }
        }
    }
}
