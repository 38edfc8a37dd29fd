//! A function's body: its blocks, the names of its values, and its debug records.
//!
//! A value that is used before it is defined leaves [`Value::PENDING`] in the operand, which is filled in at the end.
//! A block is created when it is first named, and placed when its label comes.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::calls::CallCaches;
use super::globals::BodyStart;
use super::outline::Span;
use super::parser::{NumberMap, Parser};
use super::upgrade::{self, CallUpgrade};
use crate::parse::lexer::{Cursor, Ident, Result, fail};
use crate::print::names::NameMap;
use crate::{Block, ConstKind, Flags, Function, Global, Inst, Md, MdKind, Op, Position, Type, Value};

/// Copying a larger body would raise the peak of memory that it is meant to lower.
const MAX_COPIED_INSTS: usize = 1 << 15;

/// A body, and what later stages need to know about its text.
pub(super) struct Body {
    pub function: Function,
    /// Where each instruction starts.
    pub offsets: Vec<u32>,
    /// The blocks that have a number and no name.
    pub numbered_blocks: Vec<(u32, Block)>,
}

/// An instruction, less its operands, which are in [`BodyParser::operands`].
pub(super) struct Parsed {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
}

/// An operand whose value is defined further down.
struct ForwardUse {
    user: Inst,
    position: u32,
    ty: Type,
    offset: u32,
}

pub(super) struct BodyParser<'a> {
    pub parser: Parser<'a>,
    pub func: Function,
    /// The operands of the current instruction, and their types.
    pub operands: Vec<Value>,
    pub types: Vec<Type>,
    pub calls: CallCaches,
    pub upgrades: Vec<(Inst, CallUpgrade)>,
    /// The records that name a later value: their instruction, their place among its records, and their offset.
    pub forward_records: Vec<(Inst, usize, usize)>,
    /// Whether the whole body has been read, so that a name that is not defined never will be.
    pub is_complete: bool,
    named: NameMap<'a>,
    numbered: NumberMap<Value>,
    next_number: u32,
    forward_uses: Vec<ForwardUse>,
    /// Where each block is first named.
    block_offsets: Vec<u32>,
    offsets: Vec<u32>,
    numbered_blocks: Vec<(u32, Block)>,
}

impl<'a> BodyParser<'a> {
    pub fn new(parser: Parser<'a>) -> Self {
        let (operands, types, calls, upgrades, forward_records, named, numbered) = Default::default();
        let (forward_uses, block_offsets, offsets, numbered_blocks) = Default::default();
        Self {
            parser,
            func: Function::new(Global::new(0), &[]),
            operands,
            types,
            calls,
            upgrades,
            forward_records,
            is_complete: false,
            named,
            numbered,
            next_number: 0,
            forward_uses,
            block_offsets,
            offsets,
            numbered_blocks,
        }
    }

    pub fn body(&mut self, global: Global, start: &BodyStart, span: Span) -> Result<Body> {
        self.reset(global, span);
        for (arg, &offset) in self.func.args().zip(&start.arg_names) {
            let name = offset.map(|offset| Cursor::new(self.parser.cur.source(), offset).ident()).transpose()?;
            self.define(name, arg.into(), offset.unwrap_or(start.brace))?;
        }
        self.parser.cur.move_to(start.brace);
        self.parser.cur.expect(b'{')?;
        loop {
            self.block()?;
            self.skip_use_list_orders()?;
            if self.parser.cur.eat(b'}') {
                break;
            }
        }
        self.parser.expect_end(span)?;
        self.resolve_forward_references()?;
        for (call, upgrade) in self.upgrades.drain(..) {
            upgrade::rewrite_call(self.parser.ctx, &mut self.func, call, upgrade);
        }
        // A copy takes little more memory than it needs, and leaves the roomy original's for the next body.
        let roomy = std::mem::replace(&mut self.func, Function::new(global, &[]));
        let function = if roomy.inst_capacity() < MAX_COPIED_INSTS { roomy.into_snug() } else { roomy };
        Ok(Body { function, offsets: self.offsets.clone(), numbered_blocks: self.numbered_blocks.clone() })
    }

    fn reset(&mut self, global: Global, span: Span) {
        let ctx = self.parser.ctx;
        let signature = ctx.function_type(ctx.global(global).value_type).expect("a body belongs to a function");
        self.func = Function::new(global, &signature.params);
        // Most lines are instructions, with two operands and a bit each.
        let text = &self.parser.cur.source()[span.start as usize..span.end as usize];
        let lines = memchr::memchr_iter(b'\n', text).count().min(text.len() / 8);
        self.func.reserve(lines, lines * 5 / 2);
        self.named.reset(lines);
        self.numbered.clear();
        (self.next_number, self.is_complete) = (0, false);
        self.forward_uses.clear();
        self.forward_records.clear();
        self.upgrades.clear();
        self.block_offsets.clear();
        self.offsets.clear();
        self.numbered_blocks.clear();
    }

    /// The order of use lists means nothing here, and LLVM's `opt` does not print it back.
    fn skip_use_list_orders(&mut self) -> Result<()> {
        while self.parser.cur.eat_keyword("uselistorder") {
            self.typed_operand()?;
            self.parser.cur.expect(b',')?;
            self.parser.list(*b"{}", |parser| parser.cur.u32().map(drop))?;
            let next = self.next_inst();
            self.forward_uses.retain(|forward| forward.user != next);
        }
        Ok(())
    }

    /// The index that the instruction being parsed will have.
    #[inline]
    pub fn next_inst(&self) -> Inst {
        Inst::new(self.func.inst_capacity())
    }

    fn block(&mut self) -> Result<()> {
        let start = self.parser.cur.position();
        let label = self.parser.cur.eat_label()?.unwrap_or(Ident::Number(self.next_number));
        let block = match self.lookup(&label).map(Value::as_block) {
            Some(Some(block)) if !self.func.is_placed(block) => block,
            Some(_) => return fail(start, format!("'%{label}' is defined twice")),
            None => self.new_block(label.clone(), start),
        };
        match label {
            Ident::Name(name) => self.func.set_name(block, &name),
            Ident::Number(number) => {
                self.take_number(number, start)?;
                self.numbered_blocks.push((number, block));
            }
        }
        self.func.append_block(block);
        while !self.statement(block)? {}
        Ok(())
    }

    /// Parses an instruction or a debug record. True if that ended the block.
    #[inline]
    fn statement(&mut self, block: Block) -> Result<bool> {
        let cur = &mut self.parser.cur;
        let start = cur.position();
        let name = match cur.peek() {
            b'#' => return self.debug_record().map(|()| false),
            b'%' => {
                let name = cur.ident()?;
                cur.expect(b'=')?;
                Some(name)
            }
            _ => None,
        };
        self.operands.clear();
        self.types.clear();
        let Some(Parsed { op, ty, flags }) = self.instruction()? else { return Ok(false) };
        let inst = self.func.create_inst(op, ty, &self.operands);
        self.func.set_flags(inst, flags);
        self.func.insert(inst, Position::End(block));
        self.offsets.push(start as u32);
        if self.parser.cur.peek() == b',' {
            self.attachments(inst)?;
        }
        if ty != Type::VOID {
            self.define(name, inst.into(), start)?;
        } else if name.is_some() {
            return fail(start, "an instruction with no result cannot have a name");
        }
        Ok(op.is_terminator())
    }

    #[inline]
    fn attachments(&mut self, inst: Inst) -> Result<()> {
        let parser = &mut self.parser;
        let mut entries = SmallVec::<[(MdKind, Md); 4]>::new();
        while parser.cur.eat(b',') {
            match parser.attachment()? {
                (MdKind::DBG, location) => self.func.set_location(inst, Some(location)),
                entry => entries.push(entry),
            }
        }
        if !entries.is_empty() {
            let intern = |entries: &SmallVec<_>| upgrade::instruction_attachments(parser.ctx, entries);
            self.func.set_attachments(inst, *parser.caches.attachments.entry(entries).or_insert_with_key(intern));
        }
        Ok(())
    }

    /// Gives an argument or an instruction its name, or else the next number.
    #[inline(always)]
    fn define(&mut self, name: Option<Ident<'a>>, value: Value, start: usize) -> Result<()> {
        match name.unwrap_or(Ident::Number(self.next_number)) {
            Ident::Number(number) => {
                self.take_number(number, start)?;
                if self.numbered.get(number).is_some() {
                    return fail(start, format!("'%{number}' is also used as a label"));
                }
                self.numbered.insert(number, value);
            }
            Ident::Name(name) if name.is_empty() => return self.define_unnamed(value, start),
            Ident::Name(name) => {
                self.func.set_name(value, &name);
                if std::mem::replace(self.named.slot(name), value.into()).is_some() {
                    let name = String::from_utf8_lossy(self.func.name(value));
                    return fail(start, format!("'%{name}' is defined twice, or is also used as a label"));
                }
            }
        }
        Ok(())
    }

    /// `%""` is no name at all.
    #[cold]
    #[inline(never)]
    fn define_unnamed(&mut self, value: Value, start: usize) -> Result<()> {
        self.define(None, value, start)
    }

    /// Numbers may skip, but never go back.
    #[inline(always)]
    fn take_number(&mut self, number: u32, start: usize) -> Result<()> {
        if number < self.next_number || number == u32::MAX {
            return fail(start, format!("expected a number from '%{}' up to '%{}'", self.next_number, u32::MAX - 1));
        }
        self.next_number = number + 1;
        Ok(())
    }

    #[inline(always)]
    fn lookup(&self, name: &Ident) -> Option<Value> {
        match name {
            Ident::Number(number) => self.numbered.get(*number),
            Ident::Name(name) => self.named.get(name),
        }
    }

    fn new_block(&mut self, name: Ident<'a>, start: usize) -> Block {
        let block = self.func.create_block();
        self.block_offsets.push(start as u32);
        match name {
            Ident::Number(number) => self.numbered.insert(number, block.into()),
            Ident::Name(name) => *self.named.slot(name) = Value::from(block).into(),
        }
        block
    }

    /// A value of type `ty`, or [`Value::PENDING`] if it may yet be defined.
    #[inline(always)]
    pub fn value(&mut self, ty: Type) -> Result<Value> {
        if self.parser.cur.peek() != b'%' {
            return self.constant(ty);
        } else if !self.parser.cur.peek_at(1).is_ascii_digit() {
            return self.local_value(ty);
        }
        let (ctx, func, numbered) = (self.parser.ctx, &self.func, &self.numbered);
        let lookup = |number| numbered.get(number).filter(|&value| func.type_of(ctx, value) == ty);
        self.parser.cur.eat_numbered(lookup).map_or_else(|| self.local_value(ty), Ok)
    }

    #[inline(never)]
    fn local_value(&mut self, ty: Type) -> Result<Value> {
        let start = self.parser.cur.position();
        let name = self.parser.cur.ident()?;
        match self.lookup(&name) {
            Some(value) if self.func.type_of(self.parser.ctx, value) == ty => Ok(value),
            found => self.unresolved_value(name, found, ty, start),
        }
    }

    #[inline(never)]
    fn unresolved_value(&mut self, name: Ident<'a>, found: Option<Value>, ty: Type, start: usize) -> Result<Value> {
        match found {
            Some(value) => {
                let [found, ty] = [self.func.type_of(self.parser.ctx, value), ty].map(|ty| self.parser.show(ty));
                fail(start, format!("'%{name}' is defined with type '{found}', but '{ty}' is expected"))
            }
            None if self.is_complete => fail(start, format!("use of undefined value '%{name}'")),
            None if ty == Type::LABEL => Ok(self.new_block(name, start).into()),
            None => Ok(Value::PENDING),
        }
    }

    #[inline(never)]
    fn constant(&mut self, ty: Type) -> Result<Value> {
        if ty != Type::METADATA {
            return self.parser.constant(ty).map(Value::from);
        }
        let mut ahead = self.parser.cur.clone();
        if !ahead.word().is_empty() && ahead.peek() == b'%' {
            return ahead.fail("only debug intrinsics can take a local value as metadata");
        }
        let md = self.parser.metadata()?;
        Ok(self.parser.ctx.intern_const(ty, ConstKind::Metadata(md)).into())
    }

    /// Parses the next operand of the current instruction, which has type `ty`.
    #[inline]
    pub fn operand(&mut self, ty: Type) -> Result<()> {
        let offset = self.parser.cur.position() as u32;
        let value = self.value(ty)?;
        if value == Value::PENDING {
            let position = self.operands.len() as u32;
            self.forward_uses.push(ForwardUse { user: self.next_inst(), position, ty, offset });
        }
        self.push_operand(value, ty);
        Ok(())
    }

    #[inline(always)]
    pub fn push_operand(&mut self, value: Value, ty: Type) {
        self.operands.push(value);
        self.types.push(ty);
    }

    /// Parses a type and an operand, and returns the type.
    #[inline]
    #[doc(hidden)]
    pub fn typed_operand(&mut self) -> Result<Type> {
        let ty = self.parser.ty()?;
        self.operand(ty)?;
        Ok(ty)
    }

    fn resolve_forward_references(&mut self) -> Result<()> {
        self.is_complete = true;
        for index in 0..self.forward_uses.len() {
            let ForwardUse { user, position, ty, offset } = self.forward_uses[index];
            self.parser.cur.move_to(offset as usize);
            let value = self.value(ty)?;
            self.func.set_operand(user, position as usize, value);
        }
        if let Some(block) = (0..self.block_offsets.len()).find(|&block| !self.func.is_placed(Block::new(block))) {
            let mut cur = Cursor::new(self.parser.cur.source(), self.block_offsets[block] as usize);
            return fail(cur.position(), format!("use of undefined block '%{}'", cur.ident()?));
        }
        self.resolve_forward_records()
    }
}
