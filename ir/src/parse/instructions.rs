//! Instructions other than calls. Whether their operands' types suit them is the verifier's business.

use smallvec::SmallVec;

use super::body::{BodyParser, Parsed};
use super::parser::Parser;
use crate::parse::lexer::{Cursor, Result, fail};
use crate::print::keywords::{FAST_MATH_FLAGS, GEP_FLAGS, INTEGER_FLAGS, Keywords};
use crate::verify::typing;
use crate::{
    Access, Align, AllocaKind, BinOp, CastOp, Flags, FloatPred, Indices, IntPred, Op, Ordering, RmwOp, SyncScope,
    TailKind, Type,
};

impl Parser<'_> {
    /// Any of the `allowed` flags, in any order.
    #[inline(always)]
    pub fn flags(&mut self, keywords: &Keywords<Flags>, allowed: Flags) -> Flags {
        let mut flags = Flags::NONE;
        // No flag starts as most types do.
        while !matches!(self.cur.peek_block(), [b'p' | b'%' | b'[', ..] | [_, b'0'..=b'9', ..])
            && let Some(flag) = self.cur.eat_word(|word| keywords.value(word).filter(|&flag| allowed.contains(flag)))
        {
            flags |= flag;
        }
        flags
    }

    /// The flags that `op` may have.
    #[inline]
    #[doc(hidden)]
    pub fn flags_of(&mut self, op: Op) -> Flags {
        match typing::allowed_flags(op) {
            Flags::FAST => self.flags(&FAST_MATH_FLAGS, Flags::FAST),
            allowed => self.flags(&INTEGER_FLAGS, allowed),
        }
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let atomic = |word| Ordering::from_keyword(word).filter(|&ordering| ordering != Ordering::NotAtomic);
        self.cur.expect_word("an atomic ordering", atomic)
    }

    fn scope_and_ordering(&mut self) -> Result<(SyncScope, Ordering)> {
        let start = self.cur.position();
        let mut scope = Some(SyncScope::SYSTEM);
        if self.cur.eat_keyword("syncscope") {
            scope = self.ctx.sync_scope(&self.in_parens(|parser| parser.cur.string())?);
        }
        let Some(scope) = scope else { return fail(start, "a module has at most 256 synchronization scopes") };
        Ok((scope, self.ordering()?))
    }

    /// `, align N`, if it is there.
    #[inline(always)]
    fn optional_align(&mut self) -> Result<Option<Align>> {
        if !self.cur.eat_text(", align ") {
            if !self.cur.eat_operand_comma() {
                return Ok(None);
            }
            self.cur.expect_keyword("align")?;
        }
        self.align().map(Some)
    }

    /// The end of a load or store of `ty`.
    #[inline]
    fn access(&mut self, ty: Type, atomic: bool, volatile: bool) -> Result<Access> {
        let (scope, ordering) =
            if atomic { self.scope_and_ordering()? } else { (SyncScope::SYSTEM, Ordering::NotAtomic) };
        let align = match self.optional_align()? {
            Some(align) => align,
            None if atomic => return self.cur.expected("the alignment that an atomic load or store must state"),
            None => self.ctx.layout(ty).map_or(Align::ONE, |layout| layout.align),
        };
        Ok(Access { align, volatile, ordering, scope })
    }

    /// The alignment of a `cmpxchg` or `atomicrmw` of `ty`, which by default is its size.
    fn atomic_align(&mut self, ty: Type) -> Result<Align> {
        Ok(self.optional_align()?.or_else(|| Align::from_bytes(self.ctx.store_bytes(ty)?)).unwrap_or(Align::ONE))
    }

    fn indices(&mut self) -> Result<Indices> {
        let mut path = SmallVec::<[u32; 4]>::new();
        self.cur.expect(b',')?;
        path.push(self.cur.u32()?);
        while self.cur.eat_operand_comma() {
            path.push(self.cur.u32()?);
        }
        Ok(self.ctx.intern_indices(&path))
    }
}

fn plain(op: Op, ty: Type) -> Parsed {
    Parsed { op, ty, flags: Flags::NONE }
}

impl BodyParser<'_> {
    /// Parses an instruction up to its attachments. `None` if it was a debug intrinsic, and became a record.
    #[inline]
    pub fn instruction(&mut self) -> Result<Option<Parsed>> {
        let start = self.parser.cur.position();
        // Half of all instructions are one of these, which are not worth reading letter by letter.
        let cur = &mut self.parser.cur;
        let word: &[u8] = match cur.peek() {
            b'l' if cur.eat_text("load ") => b"load",
            b'g' if cur.eat_text("getelementptr ") => b"getelementptr",
            b's' if cur.eat_text("store ") => b"store",
            _ => cur.word(),
        };
        Ok(Some(match word {
            b"load" => self.load()?,
            b"store" => self.store()?,
            b"getelementptr" => self.gep()?,
            b"br" => self.branch()?,
            b"call" => return self.call(None),
            b"tail" | b"musttail" | b"notail" => {
                self.parser.cur.expect_keyword("call")?;
                return self.call(TailKind::from_keyword(word));
            }
            b"icmp" => {
                let flags = self.parser.flags_of(Op::ICmp(IntPred::Eq));
                let op = Op::ICmp(self.parser.cur.expect_word("a condition, such as 'eq'", IntPred::from_keyword)?);
                self.same_typed_pair(op, flags)?
            }
            b"fcmp" => {
                let flags = self.parser.flags_of(Op::FCmp(FloatPred::Oeq));
                let op = Op::FCmp(self.parser.cur.expect_word("a condition, such as 'oeq'", FloatPred::from_keyword)?);
                self.same_typed_pair(op, flags)?
            }
            b"phi" => self.phi()?,
            b"alloca" => self.alloca()?,
            b"select" => self.fixed_operands(Op::Select, 3)?,
            b"ret" => {
                let ty = self.parser.result_type()?;
                if ty != Type::VOID {
                    self.operand(ty)?;
                }
                plain(Op::Ret, Type::VOID)
            }
            _ if let Some(op) = BinOp::from_keyword(word) => {
                let flags = self.parser.flags_of(Op::Binary(op));
                self.same_typed_pair(Op::Binary(op), flags)?
            }
            _ if let Some(op) = CastOp::from_keyword(word) => {
                let flags = self.parser.flags_of(Op::Cast(op));
                self.typed_operand()?;
                self.parser.cur.expect_keyword("to")?;
                Parsed { op: Op::Cast(op), ty: self.parser.ty()?, flags }
            }
            _ => self.rarer_instruction(word, start)?,
        }))
    }

    fn rarer_instruction(&mut self, word: &[u8], start: usize) -> Result<Parsed> {
        Ok(match word {
            b"unreachable" => plain(Op::Unreachable, Type::VOID),
            b"switch" => self.switch()?,
            b"invoke" => self.invoke()?,
            b"callbr" => self.call_branch()?,
            b"resume" => self.typed_operand().map(|_| plain(Op::Resume, Type::VOID))?,
            b"indirectbr" => {
                self.typed_operand()?;
                self.parser.cur.expect(b',')?;
                self.list(*b"[]", Self::label)?;
                plain(Op::IndirectBr, Type::VOID)
            }
            b"fneg" => self.fixed_operands(Op::FNeg, 1)?,
            b"freeze" => self.fixed_operands(Op::Freeze, 1)?,
            b"extractelement" => self.fixed_operands(Op::ExtractElement, 2)?,
            b"insertelement" => self.fixed_operands(Op::InsertElement, 3)?,
            b"shufflevector" => self.fixed_operands(Op::ShuffleVector, 3)?,
            b"extractvalue" => {
                self.typed_operand()?;
                let indices = self.parser.indices()?;
                let parsed = self.inferred(Op::ExtractValue(indices), Flags::NONE);
                if parsed.ty == Type::VOID {
                    return fail(start, "the indices do not name a member of the aggregate");
                }
                parsed
            }
            b"insertvalue" => {
                let ty = self.typed_operands(2)?;
                plain(Op::InsertValue(self.parser.indices()?), ty)
            }
            b"va_arg" => {
                self.typed_operand()?;
                self.parser.cur.expect(b',')?;
                plain(Op::VaArg, self.parser.param_type()?)
            }
            b"fence" => {
                self.parser.scope_and_ordering().map(|(scope, order)| plain(Op::Fence(order, scope), Type::VOID))?
            }
            b"cmpxchg" => self.compare_exchange()?,
            b"atomicrmw" => self.read_modify_write()?,
            b"landingpad" => self.landing_pad()?,
            b"catchswitch" => self.catch_switch()?,
            b"catchpad" => self.pad(Op::CatchPad)?,
            b"cleanuppad" => self.pad(Op::CleanupPad)?,
            b"catchret" => {
                self.token_after("from")?;
                self.parser.cur.expect_keyword("to")?;
                self.label().map(|()| plain(Op::CatchRet, Type::VOID))?
            }
            b"cleanupret" => {
                self.token_after("from")?;
                self.unwinds_to_caller().map(|_| plain(Op::CleanupRet, Type::VOID))?
            }
            _ => {
                let cur = Cursor::new(self.parser.cur.source(), start);
                if cur.peek() == b'}' || cur.clone().eat_label()?.is_some() {
                    return cur.fail("expected an instruction: the block before this has no terminator");
                }
                return cur.expected("an instruction");
            }
        })
    }

    /// Parses `open item, item close`, with any number of items.
    #[inline]
    pub fn list(&mut self, [open, close]: [u8; 2], mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.parser.cur.expect(open)?;
        if self.parser.cur.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.parser.cur.eat(b',') {
                return self.parser.cur.expect(close);
            }
        }
    }

    /// `label %name`
    #[inline]
    pub fn label(&mut self) -> Result<()> {
        self.parser.cur.expect_keyword("label")?;
        self.operand(Type::LABEL)
    }

    /// Parses `count` operands with commas between them, and returns the type of the first.
    #[inline]
    fn typed_operands(&mut self, count: usize) -> Result<Type> {
        let first = self.typed_operand()?;
        for _ in 1..count {
            self.parser.cur.expect(b',')?;
            self.typed_operand()?;
        }
        Ok(first)
    }

    #[inline]
    fn inferred(&self, op: Op, flags: Flags) -> Parsed {
        Parsed { op, ty: typing::infer(self.parser.ctx, op, &self.types), flags }
    }

    fn fixed_operands(&mut self, op: Op, count: usize) -> Result<Parsed> {
        let flags = self.parser.flags_of(op);
        self.typed_operands(count)?;
        Ok(self.inferred(op, flags))
    }

    #[inline]
    fn same_typed_pair(&mut self, op: Op, flags: Flags) -> Result<Parsed> {
        let ty = self.typed_operand()?;
        self.parser.cur.expect(b',')?;
        self.operand(ty)?;
        Ok(self.inferred(op, flags))
    }

    #[inline]
    fn load(&mut self) -> Result<Parsed> {
        let (atomic, volatile) = (self.parser.cur.eat_keyword("atomic"), self.parser.cur.eat_keyword("volatile"));
        let ty = self.parser.ty()?;
        self.parser.cur.expect(b',')?;
        self.typed_operand()?;
        Ok(plain(Op::Load(self.parser.access(ty, atomic, volatile)?), ty))
    }

    #[inline]
    fn store(&mut self) -> Result<Parsed> {
        let (atomic, volatile) = (self.parser.cur.eat_keyword("atomic"), self.parser.cur.eat_keyword("volatile"));
        let ty = self.typed_operands(2)?;
        Ok(plain(Op::Store(self.parser.access(ty, atomic, volatile)?), Type::VOID))
    }

    #[inline]
    fn gep(&mut self) -> Result<Parsed> {
        let allowed = Flags::INBOUNDS | Flags::NUW;
        let usual = if self.parser.cur.eat_text("inbounds nuw ") { allowed } else { Flags::NONE };
        let flags = usual | self.parser.flags(&GEP_FLAGS, allowed);
        let op = Op::Gep(self.parser.ty()?);
        self.parser.cur.expect(b',')?;
        self.typed_operand()?;
        while self.parser.cur.eat_operand_comma() {
            self.typed_operand()?;
        }
        Ok(self.inferred(op, flags))
    }

    #[inline]
    fn branch(&mut self) -> Result<Parsed> {
        if self.typed_operand()? == Type::LABEL {
            return Ok(plain(Op::Br, Type::VOID));
        }
        for _ in 0..2 {
            self.parser.cur.expect(b',')?;
            self.label()?;
        }
        Ok(plain(Op::CondBr, Type::VOID))
    }

    fn switch(&mut self) -> Result<Parsed> {
        self.typed_operand()?;
        self.parser.cur.expect(b',')?;
        self.label()?;
        self.parser.cur.expect(b'[')?;
        while !self.parser.cur.eat(b']') {
            self.typed_operand()?;
            self.parser.cur.expect(b',')?;
            self.label()?;
        }
        Ok(plain(Op::Switch, Type::VOID))
    }

    fn phi(&mut self) -> Result<Parsed> {
        let flags = self.parser.flags_of(Op::Phi);
        let ty = self.parser.param_type()?;
        let mut more = self.parser.cur.peek() == b'[';
        while more {
            self.parser.cur.expect(b'[')?;
            self.operand(ty)?;
            self.parser.cur.expect(b',')?;
            self.operand(Type::LABEL)?;
            self.parser.cur.expect(b']')?;
            more = self.parser.cur.eat_operand_comma();
        }
        Ok(Parsed { op: Op::Phi, ty, flags })
    }

    fn alloca(&mut self) -> Result<Parsed> {
        let ctx = self.parser.ctx;
        let kind = match () {
            () if self.parser.cur.eat_keyword("inalloca") => AllocaKind::InAlloca,
            () if self.parser.cur.eat_keyword("swifterror") => AllocaKind::SwiftError,
            () => AllocaKind::Plain,
        };
        let (ty, mut align, mut address_space) = (self.parser.ty()?, None, None);
        while address_space.is_none() && self.parser.cur.eat_operand_comma() {
            address_space = self.parser.address_space()?;
            match () {
                () if address_space.is_some() => {}
                () if align.is_some() => return self.parser.cur.expected("'addrspace'"),
                () if self.parser.cur.eat_keyword("align") => align = Some(self.parser.align()?),
                () if self.operands.is_empty() => _ = self.typed_operand()?,
                () => return self.parser.cur.expected("'align' or 'addrspace'"),
            }
        }
        if self.operands.is_empty() {
            let one = *self.parser.caches.ints.entry((Type::I32, 1)).or_insert_with(|| ctx.uint(Type::I32, 1));
            self.push_operand(one.into(), Type::I32);
        }
        let align = align.or_else(|| Some(ctx.layout(ty)?.preferred_align)).unwrap_or(Align::ONE);
        Ok(plain(Op::Alloca { ty, align, kind }, ctx.pointer_type(address_space.unwrap_or(0))))
    }

    fn compare_exchange(&mut self) -> Result<Parsed> {
        let (weak, volatile) = (self.parser.cur.eat_keyword("weak"), self.parser.cur.eat_keyword("volatile"));
        self.typed_operands(3)?;
        let ((scope, ordering), failure) = (self.parser.scope_and_ordering()?, self.parser.ordering()?);
        let access = Access { align: self.parser.atomic_align(self.types[1])?, volatile, ordering, scope };
        Ok(self.inferred(Op::CmpXchg { access, failure, weak }, Flags::NONE))
    }

    fn read_modify_write(&mut self) -> Result<Parsed> {
        let volatile = self.parser.cur.eat_keyword("volatile");
        let op = self.parser.cur.expect_word("an operation, such as 'add'", RmwOp::from_keyword)?;
        self.typed_operands(2)?;
        let (scope, ordering) = self.parser.scope_and_ordering()?;
        let access = Access { align: self.parser.atomic_align(self.types[1])?, volatile, ordering, scope };
        Ok(plain(Op::AtomicRmw(op, access), self.types[1]))
    }

    fn landing_pad(&mut self) -> Result<Parsed> {
        let ty = self.parser.param_type()?;
        let cleanup = self.parser.cur.eat_keyword("cleanup");
        loop {
            let (is_filter, start) = (self.parser.cur.eat_keyword("filter"), self.parser.cur.position());
            if !is_filter && !self.parser.cur.eat_keyword("catch") {
                return Ok(plain(Op::LandingPad { cleanup }, ty));
            }
            let clause = self.typed_operand()?;
            if is_filter != matches!(self.parser.ctx.type_kind(clause), crate::TypeKind::Array { .. }) {
                return fail(start, "a 'filter' takes an array, and a 'catch' does not");
            }
        }
    }

    fn token_after(&mut self, keyword: &str) -> Result<()> {
        self.parser.cur.expect_keyword(keyword)?;
        self.operand(Type::TOKEN)
    }

    /// `unwind to caller`, or `unwind label %name`.
    fn unwinds_to_caller(&mut self) -> Result<bool> {
        self.parser.cur.expect_keyword("unwind")?;
        let to_caller = self.parser.cur.eat_keyword("to");
        if to_caller { self.parser.cur.expect_keyword("caller") } else { self.label() }.map(|()| to_caller)
    }

    fn catch_switch(&mut self) -> Result<Parsed> {
        self.token_after("within")?;
        self.list(*b"[]", Self::label)?;
        Ok(plain(Op::CatchSwitch { unwinds_to_caller: self.unwinds_to_caller()? }, Type::TOKEN))
    }

    fn pad(&mut self, op: Op) -> Result<Parsed> {
        self.token_after("within")?;
        self.list(*b"[]", Self::argument)?;
        Ok(plain(op, Type::TOKEN))
    }

    /// An operand of a pad or a bundle: any value but a label.
    pub fn argument(&mut self) -> Result<()> {
        let ty = self.parser.param_type()?;
        self.operand(ty)
    }
}
