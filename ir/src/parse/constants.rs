//! Constants and constant expressions.

use smallvec::SmallVec;

use super::expressions;
use super::parser::{Parser, Promise};
use crate::parse::lexer::{Cursor, Ident, Result, fail};
use crate::print::keywords::{GEP_FLAGS, INTEGER_FLAGS};
use crate::print::numbers;
use crate::{BinOp, CastOp, Const, ConstExpr, ConstKind, Context, Flags, Global, Op, Symbol, Type, TypeKind};

/// The label by which a `blockaddress` names a block. No name holds a null byte, so one marks a number.
pub(super) fn address_label(ctx: &Context, block: &Ident) -> Symbol {
    match block {
        Ident::Name(name) => ctx.intern_symbol(name),
        Ident::Number(number) => ctx.intern_symbol(format!("\0{number}").as_bytes()),
    }
}

impl Parser<'_> {
    /// A type, and a constant of that type.
    pub fn typed_constant(&mut self) -> Result<Const> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    /// A constant of type `ty`.
    #[inline]
    pub fn constant(&mut self, ty: Type) -> Result<Const> {
        let first = self.cur.peek();
        match first {
            b'0'..=b'9' | b'-' | b'+' => self.number(ty),
            b'@' => self.address(ty),
            b'n' if ty == Type::PTR && self.cur.eat_keyword("null") => {
                Ok(*self.caches.keyword_constants.entry((ty, first)).or_insert_with(|| self.ctx.zero(ty)))
            }
            b't' if ty == Type::I1 && self.cur.eat_keyword("true") => Ok(Const::TRUE),
            b'f' if ty == Type::I1 && self.cur.eat_keyword("false") => Ok(Const::FALSE),
            _ => {
                let start = self.cur.position();
                let constant = self.nested(|parser| parser.rarer_constant(ty))?;
                self.check_type(self.ctx.constant(constant).ty, ty, start)?;
                Ok(constant)
            }
        }
    }

    fn check_type(&self, found: Type, expected: Type, start: usize) -> Result<()> {
        if found == expected {
            return Ok(());
        }
        fail(start, format!("this has type '{}', but '{}' is expected", self.show(found), self.show(expected)))
    }

    /// An integer or floating-point number of type `ty`. An integer that does not fit is cut short, as in LLVM.
    #[inline]
    pub fn number(&mut self, ty: Type) -> Result<Const> {
        let start = self.cur.position();
        let small = self.cur.eat_small_integer();
        if let Some(&known) = small.and_then(|value| self.caches.ints.get(&(ty, value))) {
            return Ok(known);
        }
        self.cur.move_to(start);
        let constant = self.new_number(ty).or_else(|message| fail(start, message))?;
        self.caches.ints.extend(small.map(|value| ((ty, value), constant)));
        Ok(constant)
    }

    #[inline(never)]
    fn new_number(&mut self, ty: Type) -> std::result::Result<Const, String> {
        match *self.ctx.type_kind(ty) {
            TypeKind::Int { bits: ..=128 } if let Some(value) = self.cur.eat_small_integer() => {
                Ok(self.ctx.int(ty, value.into()))
            }
            TypeKind::Int { bits } => {
                let words = numbers::integer_words(numbers::parse_integer(self.cur.number_text())?, bits)?;
                let low = words.first().copied().unwrap_or(0);
                Ok(if bits > 64 { self.ctx.wide_int(ty, words) } else { self.ctx.uint(ty, low.into()) })
            }
            TypeKind::Float(kind) => {
                Ok(self.ctx.float_from_bits(ty, numbers::parse_float(self.cur.number_text(), kind)?))
            }
            _ => Err(format!("a number cannot have type '{}'", self.show(ty))),
        }
    }

    /// `@name`
    #[inline]
    pub fn global(&mut self) -> Result<Global> {
        let start = self.cur.position();
        if self.cur.peek() != b'@' {
            return self.cur.expected("a global's name");
        }
        let name = self.cur.ident()?;
        self.scope
            .globals
            .get(&name)
            .copied()
            .map_or_else(|| fail(start, format!("use of undefined value '@{name}'")), Ok)
    }

    #[inline]
    fn address(&mut self, ty: Type) -> Result<Const> {
        let start = self.cur.position();
        let global = self.global()?;
        self.address_of(global, ty, start)
    }

    /// The address of `global`, which is named at `start` and must have type `ty`.
    #[inline]
    pub fn address_of(&mut self, global: Global, ty: Type, start: usize) -> Result<Const> {
        match self.scope.addresses.get(global.as_u32() as usize) {
            Some(&(address, found)) if found == ty => Ok(address),
            _ => {
                self.promises.push(Promise::AddressType(global, ty, start));
                Ok(self.ctx.intern_const(ty, ConstKind::Global(global)))
            }
        }
    }

    fn rarer_constant(&mut self, ty: Type) -> Result<Const> {
        let (ctx, start) = (self.ctx, self.cur.position());
        if matches!(self.cur.peek(), b'[' | b'{' | b'<') {
            return self.aggregate(ty);
        }
        if self.cur.at_text("u0x") || self.cur.at_text("s0x") {
            return self.number(ty);
        }
        let has_values = !matches!(ctx.type_kind(ty), TypeKind::Label | TypeKind::Metadata | TypeKind::Function(_));
        let word = self.cur.word();
        Ok(match word {
            b"true" | b"false" => Const::bool(word == b"true"),
            b"null" if ctx.is_pointer(ty) => ctx.zero(ty),
            b"none" if ty == Type::TOKEN => ctx.zero(ty),
            b"zeroinitializer" if has_values && *ctx.type_kind(ty) != TypeKind::X86Amx => ctx.zero(ty),
            b"undef" if has_values => ctx.undef(ty),
            b"poison" if has_values => ctx.poison(ty),
            b"splat" if ctx.is_vector(ty) => {
                let lane = self.in_parens(Self::typed_constant)?;
                self.check_type(ctx.constant(lane).ty, ctx.scalar_type(ty), start)?;
                ctx.splat(ty, lane)
            }
            b"null" | b"none" | b"zeroinitializer" | b"undef" | b"poison" | b"splat" => {
                return fail(start, format!("'{}' cannot have type '{}'", word.escape_ascii(), self.show(ty)));
            }
            b"c" => {
                let bytes = self.cur.string()?;
                ctx.bytes(ctx.array_type(Type::I8, bytes.len() as u64), bytes.into())
            }
            b"blockaddress" => self.in_parens(|parser| parser.block_address(ty))?,
            b"dso_local_equivalent" | b"no_cfi" => {
                let global = self.global()?;
                self.promises.push(Promise::AddressType(global, ty, start));
                if word == b"no_cfi" {
                    return Ok(ctx.intern_const(ty, ConstKind::NoCfi(global)));
                }
                self.promises.push(Promise::Function(global, start));
                ctx.intern_const(ty, ConstKind::DsoLocalEquivalent(global))
            }
            b"ptrauth" => self.signed_pointer(start)?,
            _ => self.expression(word, start)?,
        })
    }

    fn aggregate(&mut self, ty: Type) -> Result<Const> {
        let (ctx, start) = (self.ctx, self.cur.position());
        let packed = ctx.struct_body(ty).is_some_and(|body| body.packed);
        let brackets = match ctx.type_kind(ty) {
            TypeKind::Array { .. } => *b"[]",
            TypeKind::Vector { scalable: false, .. } => *b"<>",
            _ if ctx.struct_body(ty).is_some() => *b"{}",
            _ => return self.cur.fail(format!("a list of members cannot have type '{}'", self.show(ty))),
        };
        if packed {
            self.cur.expect(b'<')?;
        }
        let mut members = Vec::new();
        self.list(brackets, |parser| {
            let start = parser.cur.position();
            let found = parser.ty()?;
            parser.check_type(found, ctx.member_type(ty, members.len() as u64).unwrap_or(found), start)?;
            parser.constant(found).map(|member| members.push(member))
        })?;
        if packed {
            self.cur.expect(b'>')?;
        }
        if ctx.member_count(ty) != Some(members.len() as u64) {
            return fail(start, format!("type '{}' does not have {} members", self.show(ty), members.len()));
        }
        // LLVM reads `[]` as poison.
        Ok(if members.is_empty() && brackets == *b"[]" { ctx.poison(ty) } else { ctx.aggregate(ty, &members) })
    }

    fn block_address(&mut self, ty: Type) -> Result<Const> {
        let start = self.cur.position();
        let function = self.global()?;
        self.cur.expect(b',')?;
        if self.cur.peek() != b'%' {
            return self.cur.expected("a block's name");
        }
        let label = address_label(self.ctx, &self.cur.ident()?);
        self.promises.extend([Promise::AddressType(function, ty, start), Promise::Block(function, label, start)]);
        Ok(self.ctx.intern_const(ty, ConstKind::BlockAddress(function, label)))
    }

    fn signed_pointer(&mut self, start: usize) -> Result<Const> {
        let mut operands = Vec::new();
        self.list(*b"()", |parser| parser.typed_constant().map(|operand| operands.push(operand)))?;
        expressions::signed_pointer(self.ctx, operands).or_else(|message| fail(start, message))
    }

    /// The expression whose first word, at `start`, has been read.
    pub fn expression(&mut self, word: &[u8], start: usize) -> Result<Const> {
        use CastOp::*;
        let ctx = self.ctx;
        let (mut flags, mut in_range) = (Flags::NONE, None);
        let mut op = match (word, BinOp::from_keyword(word), CastOp::from_keyword(word)) {
            (b"getelementptr", ..) => {
                flags = self.flags(&GEP_FLAGS, Flags::INBOUNDS | Flags::NUW);
                in_range = self.cur.eat_keyword("inrange").then(|| self.in_parens(Self::bounds)).transpose()?;
                Op::Gep(Type::VOID)
            }
            (b"extractelement", ..) => Op::ExtractElement,
            (b"insertelement", ..) => Op::InsertElement,
            (b"shufflevector", ..) => Op::ShuffleVector,
            (_, Some(op @ (BinOp::Add | BinOp::Sub)), _) => {
                flags = self.flags(&INTEGER_FLAGS, Flags::NUW | Flags::NSW);
                Op::Binary(op)
            }
            (_, Some(BinOp::Xor), _) => Op::Binary(BinOp::Xor),
            (_, _, Some(op @ (Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast))) => Op::Cast(op),
            (b"icmp" | b"fcmp" | b"select" | b"fneg" | b"extractvalue" | b"insertvalue", ..)
            | (_, Some(_), _)
            | (_, _, Some(_)) => {
                return fail(start, format!("'{}' is no longer a constant expression", word.escape_ascii()));
            }
            _ => return Cursor::new(self.cur.source(), start).expected("a value"),
        };
        let (mut operands, mut cast_to) = (SmallVec::<[Const; 4]>::new(), None);
        self.list(*b"()", |parser| {
            if op == Op::Gep(Type::VOID) {
                op = Op::Gep(parser.ty()?);
                return Ok(());
            }
            operands.push(parser.typed_constant()?);
            if let Op::Cast(_) = op {
                parser.cur.expect_keyword("to")?;
                cast_to = Some(parser.ty()?);
            }
            Ok(())
        })?;
        let expr = ConstExpr { op, flags, operands: operands.to_vec().into(), in_range };
        expressions::intern(ctx, expr, cast_to).or_else(|message| fail(start, message))
    }
}
