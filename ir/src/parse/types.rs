//! Types, and the definitions of named ones.

use rustc_hash::FxHashMap;

use super::outline::Span;
use super::parser::{Parser, Scope};
use crate::parse::lexer::{Cursor, Ident, Result, fail};
use crate::print::keywords::FLOAT_TYPES;
use crate::support::limits;
use crate::{Context, FunctionType, StructBody, Type, TypeKind};

/// Parses every `%name = type ...`. Structs may be used before they are defined, so they are named first.
pub(super) fn define_all<'s>(source: &'s [u8], ctx: &Context, scope: &mut Scope<'s>, spans: &[Span]) -> Result<()> {
    let (mut structs, mut aliases, mut defined) = (Vec::new(), Vec::new(), Vec::new());
    for &span in spans {
        let mut cur = Cursor::new(source, span.start as usize);
        let name = cur.ident()?;
        cur.expect(b'=')?;
        cur.expect_keyword("type")?;
        let (start, body) = (span.start as usize, Span { start: cur.position() as u32, ..span });
        if cur.at_keyword("opaque") || cur.peek() == b'{' || (cur.eat(b'<') && cur.peek() == b'{') {
            let (text, numbered) = match &name {
                Ident::Number(number) => (ctx.intern_symbol(number.to_string().as_bytes()), true),
                Ident::Name(name) => (ctx.intern_symbol(name), false),
            };
            let ty = ctx.intern_type(TypeKind::Named { name: text, numbered });
            name_type(scope, name, ty, start)?;
            structs.push((ty, body));
            defined.push((ty, start));
        } else {
            aliases.push((name, start, body));
        }
    }
    for (name, start, body) in aliases {
        let ty = Parser::new(source, ctx, scope).entity(body, Parser::ty)?;
        name_type(scope, name, ty, start)?;
        defined.push((ty, start));
    }
    let mut parser = Parser::new(source, ctx, scope);
    for (ty, body) in structs {
        parser.entity(body, |parser| {
            if !parser.cur.eat_keyword("opaque") {
                ctx.define_struct(ty, parser.struct_body()?);
            }
            Ok(())
        })?;
    }
    let mut depths = FxHashMap::default();
    defined
        .into_iter()
        .try_for_each(|(ty, start)| depth(ctx, ty, 0, &mut depths).map(drop).or_else(|why| fail(start, why)))
}

fn name_type<'s>(scope: &mut Scope<'s>, name: Ident<'s>, ty: Type, start: usize) -> Result<()> {
    match scope.types.insert(name.clone(), ty) {
        Some(_) => fail(start, format!("redefinition of type '%{name}'")),
        None => Ok(()),
    }
}

/// How deep `ty` is. Everything that later recurses over types relies on this bound, and on there being no cycle.
fn depth(
    ctx: &Context,
    ty: Type,
    level: usize,
    known: &mut FxHashMap<Type, Option<usize>>,
) -> std::result::Result<usize, String> {
    let too_deep = || Err(format!("this type is nested more than {} levels deep", limits::NESTING));
    let found = match known.get(&ty) {
        Some(&Some(found)) => found,
        Some(None) => return Err("this type contains itself, or a type that does".into()),
        None if level > limits::NESTING => return too_deep(),
        None => {
            known.insert(ty, None);
            let mut found = 0;
            for subtype in ctx.subtypes(ty) {
                found = found.max(1 + depth(ctx, subtype, level + 1, known)?);
            }
            known.insert(ty, Some(found));
            found
        }
    };
    if level + found > limits::NESTING { too_deep() } else { Ok(found) }
}

/// Whether a token that starts with `byte` may continue a type: `*`, a parameter list or `addrspace`.
#[inline(always)]
fn starts_suffix(byte: u8) -> bool {
    matches!(byte, b'*' | b'(' | b'a')
}

impl Parser<'_> {
    /// Any type but `void`.
    #[inline(always)]
    pub fn ty(&mut self) -> Result<Type> {
        let start = self.cur.position();
        match self.result_type()? {
            Type::VOID => fail(start, "only a function's result can be void"),
            ty => Ok(ty),
        }
    }

    /// Any type, `void` included.
    #[inline(always)]
    pub fn result_type(&mut self) -> Result<Type> {
        self.eat_common_type().map_or_else(|| self.any_type(), Ok)
    }

    /// Takes one of the few types that make up nearly all of a text, if it is plainly followed by no suffix.
    #[inline]
    fn eat_common_type(&mut self) -> Option<Type> {
        let is_no_suffix = |next| !starts_suffix(next);
        match self.cur.peek_block() {
            [b'p', b't', b'r', ..] => self.cur.eat_before(3, is_no_suffix).then_some(Type::PTR),
            [b'i', b'3', b'2', ..] => self.cur.eat_before(3, is_no_suffix).then_some(Type::I32),
            [b'i', b'6', b'4', ..] => self.cur.eat_before(3, is_no_suffix).then_some(Type::I64),
            [b'i', b'8', ..] => self.cur.eat_before(2, is_no_suffix).then_some(Type::I8),
            [b'i', b'1', ..] => self.cur.eat_before(2, is_no_suffix).then_some(Type::I1),
            [b'l', b'a', b'b', b'e', b'l', ..] => self.cur.eat_before(5, is_no_suffix).then_some(Type::LABEL),
            _ => None,
        }
    }

    #[inline(never)]
    fn any_type(&mut self) -> Result<Type> {
        let start = self.cur.position();
        let cur = &mut self.cur;
        let ty = match () {
            () if cur.eat_keyword("ptr") => Type::PTR,
            () if cur.eat_keyword("i64") => Type::I64,
            () if cur.eat_keyword("i32") => Type::I32,
            () if cur.eat_keyword("i8") => Type::I8,
            () if cur.eat_keyword("i1") => Type::I1,
            () if cur.eat_keyword("i16") => Type::I16,
            () if cur.eat_keyword("label") => Type::LABEL,
            () if cur.eat_keyword("void") => Type::VOID,
            () => self.nested(Self::rarer_type)?,
        };
        if starts_suffix(self.cur.peek()) { self.type_suffixes(ty, start) } else { Ok(ty) }
    }

    fn rarer_type(&mut self) -> Result<Type> {
        let (ctx, start) = (self.ctx, self.cur.position());
        let kind = match self.cur.peek() {
            b'%' => {
                let name = self.cur.ident()?;
                let found = self.scope.types.get(&name).copied();
                return found.map_or_else(|| fail(start, format!("use of undefined type '%{name}'")), Ok);
            }
            b'{' => TypeKind::Struct(self.struct_body()?),
            b'[' => self.array_type()?,
            b'<' if Cursor::new(self.cur.source(), start + 1).peek() == b'{' => TypeKind::Struct(self.struct_body()?),
            b'<' => self.vector_type()?,
            _ => match self.cur.word() {
                b"metadata" => TypeKind::Metadata,
                b"token" => TypeKind::Token,
                b"x86_amx" => TypeKind::X86Amx,
                b"x86_mmx" => TypeKind::Vector { element: Type::I64, lanes: 1, scalable: false },
                b"target" => self.target_type()?,
                [b'i', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
                    return match Cursor::new(digits, 0).u32() {
                        Ok(bits @ 1..=limits::INTEGER_BITS) => Ok(ctx.int_type(bits)),
                        _ => fail(start, format!("an integer type has from 1 to {} bits", limits::INTEGER_BITS)),
                    };
                }
                b"double" => return Ok(Type::DOUBLE),
                word => match FLOAT_TYPES.value(word) {
                    Some(kind) => TypeKind::Float(kind),
                    None => return Cursor::new(self.cur.source(), start).expected("a type"),
                },
            },
        };
        Ok(ctx.intern_type(kind))
    }

    /// What may follow a type: a parameter list, an address space, or the `*` of a typed pointer, which becomes `ptr`.
    fn type_suffixes(&mut self, mut ty: Type, start: usize) -> Result<Type> {
        let mut is_ptr_keyword = self.cur.source()[start..].starts_with(b"ptr");
        loop {
            if self.cur.peek() == b'(' {
                ty = self.nested(|parser| parser.function_type(ty, start))?;
            } else if self.cur.peek() == b'*' || self.cur.at_keyword("addrspace") {
                let address_space = self.address_space()?.unwrap_or(0);
                if !is_ptr_keyword {
                    self.cur.expect(b'*')?;
                }
                if matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN)
                    || (is_ptr_keyword && self.cur.peek() == b'*')
                {
                    return fail(start, "this cannot be pointed to; write 'ptr'");
                }
                ty = self.ctx.pointer_type(address_space);
            } else {
                return Ok(ty);
            }
            is_ptr_keyword = false;
        }
    }

    /// `addrspace(N)`, if it is there.
    #[inline]
    pub fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.cur.eat_keyword("addrspace") {
            return Ok(None);
        }
        self.in_parens(|parser| {
            let start = parser.cur.position();
            let space = match parser.cur.peek() {
                b'"' => parser.ctx.data_layout().address_space_named(&parser.cur.string()?),
                _ => Some(parser.cur.u32()?).filter(|&space| space < 1 << 24),
            };
            if space.is_none() {
                return fail(start, "an address space is a number below 2^24, or a name from the data layout");
            }
            Ok(space)
        })
    }

    fn function_type(&mut self, result: Type, start: usize) -> Result<Type> {
        let (mut params, mut variadic) = (Vec::new(), false);
        self.list(*b"()", |parser| {
            if variadic {
                return parser.cur.expected("')' after '...'");
            }
            variadic = parser.cur.eat_text("...");
            if !variadic {
                params.push(parser.param_type()?);
            }
            Ok(())
        })?;
        self.signature(result, &params, variadic, start)
    }

    /// The function type with these parts. The result's type is written at `start`.
    pub fn signature(&self, result: Type, params: &[Type], variadic: bool, start: usize) -> Result<Type> {
        if matches!(self.ctx.type_kind(result), TypeKind::Function(_) | TypeKind::Label | TypeKind::Metadata) {
            return fail(start, format!("a function cannot return '{}'", self.show(result)));
        }
        Ok(self.ctx.intern_type(TypeKind::Function(FunctionType { result, params: params.into(), variadic })))
    }

    #[inline]
    #[doc(hidden)]
    pub fn param_type(&mut self) -> Result<Type> {
        let start = self.cur.position();
        let ty = self.ty()?;
        if ty == Type::LABEL || (ty > Type::DOUBLE && self.ctx.function_type(ty).is_some()) {
            return fail(start, format!("an argument cannot have type '{}'", self.show(ty)));
        }
        Ok(ty)
    }

    fn member_type(&mut self) -> Result<Type> {
        let start = self.cur.position();
        let ty = self.ty()?;
        if matches!(
            self.ctx.type_kind(ty),
            TypeKind::Label | TypeKind::Metadata | TypeKind::Token | TypeKind::Function(_)
        ) {
            return fail(start, format!("an array or struct cannot hold '{}'", self.show(ty)));
        }
        Ok(ty)
    }

    fn struct_body(&mut self) -> Result<StructBody> {
        let (packed, mut fields) = (self.cur.eat(b'<'), Vec::new());
        self.list(*b"{}", |parser| parser.member_type().map(|field| fields.push(field)))?;
        if packed {
            self.cur.expect(b'>')?;
        }
        Ok(StructBody { fields: fields.into(), packed })
    }

    fn array_type(&mut self) -> Result<TypeKind> {
        self.cur.expect(b'[')?;
        let length = self.cur.u64()?;
        self.cur.expect_keyword("x")?;
        let element = self.member_type()?;
        self.cur.expect(b']')?;
        Ok(TypeKind::Array { element, length })
    }

    fn vector_type(&mut self) -> Result<TypeKind> {
        self.cur.expect(b'<')?;
        let scalable = self.cur.eat_keyword("vscale");
        if scalable {
            self.cur.expect_keyword("x")?;
        }
        let start = self.cur.position();
        let lanes = self.cur.u32()?;
        if !(1..=limits::VECTOR_LANES).contains(&lanes) {
            return fail(start, format!("a vector has from 1 to {} lanes", limits::VECTOR_LANES));
        }
        self.cur.expect_keyword("x")?;
        let start = self.cur.position();
        let element = self.ty()?;
        if !matches!(self.ctx.type_kind(element), TypeKind::Int { .. } | TypeKind::Float(_) | TypeKind::Pointer { .. })
        {
            return fail(start, "a vector holds integers, floating-point numbers or pointers");
        }
        self.cur.expect(b'>')?;
        Ok(TypeKind::Vector { element, lanes, scalable })
    }

    fn target_type(&mut self) -> Result<TypeKind> {
        self.in_parens(|parser| {
            let (name, mut types, mut ints) = (parser.symbol()?, Vec::new(), Vec::new());
            while parser.cur.eat(b',') {
                if parser.cur.peek().is_ascii_digit() || !ints.is_empty() {
                    ints.push(parser.cur.u32()?);
                } else {
                    types.push(parser.result_type()?);
                }
            }
            Ok(TypeKind::Target { name, types: types.into(), ints: ints.into() })
        })
    }
}
