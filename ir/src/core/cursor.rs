//! Creating instructions at a place in a function.

use crate::{
    Access, Align, AllocaKind, Attr, AttrKind, AttrListData, AttrSet, BinOp, Block, CallSigData, CastOp, Const,
    Context, Flags, Function, FunctionType, Inst, IntPred, Intrinsic, Md, Op, Position, Type, TypeKind, Value,
};

/// A place in a function. Each instruction that it creates goes there, after those it created before.
pub struct Cursor<'a> {
    /// The module's tables.
    pub ctx: &'a Context,
    /// The function being edited.
    pub func: &'a mut Function,
    /// Where instructions go.
    pub position: Position,
    /// The `!dbg` location that they get.
    pub location: Option<Md>,
}

impl<'a> Cursor<'a> {
    /// A cursor at `position`, giving no debug location.
    pub fn new(ctx: &'a Context, func: &'a mut Function, position: Position) -> Self {
        Self { ctx, func, position, location: None }
    }

    /// A cursor just before `inst`, giving its debug location.
    pub fn before(ctx: &'a Context, func: &'a mut Function, inst: Inst) -> Self {
        Self { ctx, location: func.location(inst), func, position: Position::Before(inst) }
    }

    /// A cursor just after `inst`, which is no terminator, giving its debug location. After a phi, it is after all the
    /// block's phis and its pad.
    pub fn after(ctx: &'a Context, func: &'a mut Function, inst: Inst) -> Self {
        let first =
            if matches!(func.op(inst), Op::Phi) { func.first_insertion_point(func.block_of(inst)) } else { None };
        Self { ctx, location: func.location(inst), position: first.map_or(func.after(inst), Position::Before), func }
    }

    /// A cursor where a finished function starts, after its leading `alloca`s.
    pub fn at_entry(ctx: &'a Context, func: &'a mut Function) -> Self {
        let first = func.insts(func.entry()).find(|&inst| !matches!(func.op(inst), Op::Alloca { .. }));
        Self::before(ctx, func, first.expect("a finished block has a terminator"))
    }

    /// The type of `value`.
    pub fn type_of(&self, value: Value) -> Type {
        self.func.type_of(self.ctx, value)
    }

    /// Any instruction, with result type `ty`.
    pub fn inst(&mut self, op: Op, ty: Type, operands: &[Value]) -> Inst {
        let inst = self.func.create_inst(op, ty, operands);
        self.func.set_location(inst, self.location);
        self.func.insert(inst, self.position);
        inst
    }

    /// `left op right`
    pub fn binary(&mut self, op: BinOp, left: Value, right: Value) -> Value {
        self.inst(Op::Binary(op), self.type_of(left), &[left, right]).into()
    }

    /// `value` converted to `ty`; `value` itself if it has that type.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty { value } else { self.inst(Op::Cast(op), ty, &[value]).into() }
    }

    /// `icmp`
    pub fn icmp(&mut self, condition: IntPred, left: Value, right: Value) -> Value {
        self.inst(Op::ICmp(condition), self.ctx.shaped_like(self.type_of(left), Type::I1), &[left, right]).into()
    }

    /// `select`
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.inst(Op::Select, self.type_of(if_true), &[condition, if_true, if_false]).into()
    }

    /// A stack slot for one `ty`.
    pub fn alloca(&mut self, ty: Type, align: Align) -> Inst {
        let pointer = self.ctx.pointer_type(self.ctx.data_layout().alloca_address_space());
        self.inst(Op::Alloca { ty, align, kind: AllocaKind::Plain }, pointer, &[self.ctx.uint(Type::I32, 1).into()])
    }

    /// A load that is neither volatile nor atomic.
    pub fn load(&mut self, ty: Type, pointer: Value, align: Align) -> Inst {
        self.inst(Op::Load(Access::plain(align)), ty, &[pointer])
    }

    /// A store that is neither volatile nor atomic.
    pub fn store(&mut self, value: Value, pointer: Value, align: Align) -> Inst {
        self.inst(Op::Store(Access::plain(align)), Type::VOID, &[value, pointer])
    }

    /// `getelementptr` with these flags, on a scalar pointer.
    pub fn gep(&mut self, element: Type, pointer: Value, indices: &[Value], flags: Flags) -> Value {
        let operands: smallvec::SmallVec<[Value; 4]> = [pointer].into_iter().chain(indices.iter().copied()).collect();
        let gep = self.inst(Op::Gep(element), self.type_of(pointer), &operands);
        self.func.set_flags(gep, flags);
        gep.into()
    }

    /// The address `offset_bytes` past `pointer`; `pointer` itself for 0.
    pub fn offset(&mut self, pointer: Value, offset_bytes: i64, flags: Flags) -> Value {
        if offset_bytes == 0 {
            return pointer;
        }
        let index_type = self.ctx.int_type(self.ctx.index_bits(self.type_of(pointer)));
        self.gep(Type::I8, pointer, &[self.ctx.int(index_type, offset_bytes.into()).into()], flags)
    }

    /// An unconditional branch.
    pub fn jump(&mut self, target: Block) -> Inst {
        self.inst(Op::Br, Type::VOID, &[target.into()])
    }

    /// A conditional branch.
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) -> Inst {
        self.inst(Op::CondBr, Type::VOID, &[condition, if_true.into(), if_false.into()])
    }

    /// A call of an intrinsic, which is declared if need be. `name` includes its type suffixes.
    pub fn call_intrinsic(&mut self, name: &str, result: Type, args: &[Value], attrs: AttrListData) -> Inst {
        let ctx = self.ctx;
        let params = args.iter().map(|&arg| self.type_of(arg)).collect();
        let signature = ctx.intern_type(TypeKind::Function(FunctionType { result, params, variadic: false }));
        let callee = ctx.global_address(ctx.declare_intrinsic(name, signature));
        let sig = ctx.intern_call_sig(CallSigData::new(signature, ctx.intern_attr_list(attrs), args.len() as u32));
        let operands: smallvec::SmallVec<[Value; 6]> =
            [callee.into()].into_iter().chain(args.iter().copied()).collect();
        self.inst(Op::Call(sig), result, &operands)
    }

    /// `llvm.memset`
    pub fn memset(&mut self, dest: (Value, Align), byte: Value, length: Value) -> Inst {
        let name = format!("llvm.memset.{}.{}", self.suffix(dest.0), self.suffix(length));
        let attrs = AttrListData { params: vec![self.aligned(dest.1)], ..AttrListData::default() };
        self.call_intrinsic(&name, Type::VOID, &[dest.0, byte, length, Const::FALSE.into()], attrs)
    }

    /// `llvm.memcpy`, `llvm.memcpy.inline` or `llvm.memmove`, according to `intrinsic`.
    pub fn copy(&mut self, intrinsic: Intrinsic, dest: (Value, Align), source: (Value, Align), length: Value) -> Inst {
        let stem = match intrinsic {
            Intrinsic::Memcpy => "memcpy",
            Intrinsic::MemcpyInline => "memcpy.inline",
            _ => "memmove",
        };
        let name = format!("llvm.{stem}.{}.{}.{}", self.suffix(dest.0), self.suffix(source.0), self.suffix(length));
        let attrs = AttrListData { params: vec![self.aligned(dest.1), self.aligned(source.1)], ..Default::default() };
        self.call_intrinsic(&name, Type::VOID, &[dest.0, source.0, length, Const::FALSE.into()], attrs)
    }

    /// `llvm.lifetime.start` if that is the `intrinsic`, and otherwise `llvm.lifetime.end`.
    pub fn lifetime_marker(&mut self, intrinsic: Intrinsic, alloca: Value) -> Inst {
        let edge = if intrinsic == Intrinsic::LifetimeStart { "start" } else { "end" };
        let name = format!("llvm.lifetime.{edge}.{}", self.suffix(alloca));
        self.call_intrinsic(&name, Type::VOID, &[alloca], AttrListData::default())
    }

    fn aligned(&self, align: Align) -> AttrSet {
        self.ctx.intern_attrs(vec![Attr::Int(AttrKind::Alignment, align.bytes())])
    }

    /// How the type of a pointer or integer is spelled in an intrinsic's name.
    fn suffix(&self, value: Value) -> String {
        match self.ctx.type_kind(self.type_of(value)) {
            TypeKind::Pointer { address_space } => format!("p{address_space}"),
            TypeKind::Int { bits } => format!("i{bits}"),
            _ => unreachable!("memory intrinsics take pointers and integers"),
        }
    }
}
