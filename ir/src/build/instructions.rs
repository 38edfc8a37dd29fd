//! Constants and instructions, with their types checked as they are built.

use smallvec::SmallVec;

use super::{Builder, Misuse};
use crate::verify::typing;
use crate::{
    Access, Align, AttrList, BinOp, CallSigData, CastOp, Cursor, Flags, FloatPred, Global, Inst, IntPred, Intrinsic,
    Md, MdKind, Op, Type, Value,
};

type Operands = SmallVec<[Value; 4]>;

/// Constants and arithmetic.
impl Builder<'_> {
    /// The integer of type `ty` with the low bits of `value`.
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        match self.ctx.int_bits(self.ctx.scalar_type(ty)) {
            Some(_) => self.ctx.int(ty, value).into(),
            None => self.refuse(Misuse::WrongType, format!("{} is not an integer type", self.show(&[ty]))),
        }
    }

    /// An `i64`.
    pub fn i64(&self, value: i64) -> Value {
        self.ctx.int(Type::I64, value.into()).into()
    }

    /// A `double`.
    pub fn f64(&self, value: f64) -> Value {
        self.ctx.float_from_bits(Type::DOUBLE, value.to_bits().into()).into()
    }

    /// The address of a global variable or a function.
    pub fn address(&self, global: Global) -> Value {
        self.ctx.global_address(global).into()
    }

    /// `left op right`
    pub fn binary(&mut self, op: BinOp, left: Value, right: Value) -> Value {
        self.compute(Op::Binary(op), &[left, right])
    }

    /// Compares integers or pointers, and gives an `i1`.
    pub fn icmp(&mut self, condition: IntPred, left: Value, right: Value) -> Value {
        self.compute(Op::ICmp(condition), &[left, right])
    }

    /// Compares floating-point numbers, and gives an `i1`.
    pub fn fcmp(&mut self, condition: FloatPred, left: Value, right: Value) -> Value {
        self.compute(Op::FCmp(condition), &[left, right])
    }

    /// One of two values.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.compute(Op::Select, &[condition, if_true, if_false])
    }

    /// `value` converted to `ty`; `value` itself if it has that type.
    pub fn cast(&mut self, op: CastOp, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty { value } else { self.inst(Op::Cast(op), ty, &[value]) }
    }

    /// Any operation without effects whose type follows from its operands, such as [`Op::FNeg`].
    pub fn compute(&mut self, op: Op, operands: &[Value]) -> Value {
        let types: SmallVec<[Type; 4]> = operands.iter().map(|&operand| self.type_of(operand)).collect();
        self.inst(op, typing::infer(self.ctx, op, &types), operands)
    }

    /// Any instruction but a phi, with result type `ty`. [`Op`] lists the operands of each.
    pub fn inst(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let operands: Operands = operands.iter().map(|&operand| self.operand(operand)).collect();
        if op == Op::Phi {
            return self.refuse(Misuse::InvalidIr, "a phi is not built by hand: use a variable".into());
        } else if op.is_arithmetic() {
            let types: SmallVec<[Type; 4]> = operands.iter().map(|&value| self.func.type_of(self.ctx, value)).collect();
            if let Err(rule) = typing::check(self.ctx, op, ty, &operands, &types) {
                return self.refuse(Misuse::WrongType, format!("'{}' of {}: {rule}", op.keyword(), self.show(&types)));
            }
        } else if !op.is_terminator() && operands.iter().any(|operand| operand.as_block().is_some()) {
            return self.refuse(Misuse::WrongType, format!("'{}' cannot take a block", op.keyword()));
        } else if !self.check_edges(&operands) {
            return self.ctx.poison(Type::I1).into();
        }
        let value = self.emit(|cursor| cursor.inst(op, ty, &operands));
        if op.is_terminator() {
            self.note_terminator();
        }
        value
    }

    /// Sets the promises, such as `nsw`, of the instruction that `value` is.
    pub fn set_flags(&mut self, value: Value, flags: Flags) {
        if let Some(inst) = self.operand(value).as_inst() {
            self.func.set_flags(inst, flags);
        }
    }

    /// Attaches metadata, such as `!tbaa`, to the instruction that `value` is.
    pub fn set_metadata(&mut self, value: Value, kind: MdKind, node: Md) {
        if let Some(inst) = self.operand(value).as_inst() {
            self.func.set_metadata(self.ctx, inst, kind, Some(node));
        }
    }

    fn emit(&mut self, create: impl FnOnce(&mut Cursor) -> Inst) -> Value {
        let position = self.position();
        let inst = create(&mut Cursor { ctx: self.ctx, func: self.func, position, location: self.location });
        if let Some(span) = &self.span {
            self.spans.insert(inst, span.clone());
        }
        inst.into()
    }

    pub(super) fn expect_type(&mut self, what: &str, value: Value, ty: Type) -> Value {
        let given = self.type_of(value);
        if given == ty {
            return value;
        }
        self.refuse(Misuse::WrongType, format!("{what} must be {}, not {}", self.show(&[ty]), self.show(&[given])))
    }
}

/// Memory and calls. Every access has the alignment that its type has on the target.
impl Builder<'_> {
    /// The address of a new stack slot for one `ty`. It is made on entry to the function, however often this runs.
    pub fn alloca(&mut self, ty: Type) -> Value {
        let align = self.align_of(ty);
        let position = match self.last_alloca {
            Some(last) => self.func.after(last),
            None => self.func.start_of(self.func.entry()),
        };
        let slot = Cursor::new(self.ctx, self.func, position).alloca(ty, align);
        self.last_alloca = Some(slot);
        slot.into()
    }

    /// Reads a `ty` at `pointer`.
    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        let (align, pointer) = (self.align_of(ty), self.expect_pointer("load", pointer));
        self.inst(Op::Load(Access::plain(align)), ty, &[pointer])
    }

    /// Writes `value` at `pointer`. The result is the store itself, for [`Builder::set_metadata`].
    pub fn store(&mut self, value: Value, pointer: Value) -> Value {
        let ty = self.type_of(value);
        let (align, pointer) = (self.align_of(ty), self.expect_pointer("store", pointer));
        self.inst(Op::Store(Access::plain(align)), Type::VOID, &[value, pointer])
    }

    /// The address of a field of the struct of type `ty` at `pointer`.
    pub fn field(&mut self, ty: Type, pointer: Value, field: u32) -> Value {
        let [zero, field] = [0, field].map(|index| self.ctx.uint(Type::I32, index.into()).into());
        self.in_bounds(ty, &[pointer, zero, field])
    }

    /// The address `index` elements of type `ty` past `pointer`, which must stay within the object or just past it.
    pub fn element(&mut self, ty: Type, pointer: Value, index: Value) -> Value {
        self.in_bounds(ty, &[pointer, index])
    }

    /// Copies a `ty` from `source` to `dest`, which are the same place or do not overlap.
    pub fn copy(&mut self, ty: Type, dest: Value, source: Value) {
        let (align, bytes) = (self.align_of(ty), self.size_of(ty));
        let [dest, source] = [dest, source].map(|pointer| (self.expect_pointer("copy", pointer), align));
        self.emit(|cursor| cursor.copy(Intrinsic::Memcpy, dest, source, bytes));
    }

    /// Fills the `ty` at `pointer` with zeros.
    pub fn clear(&mut self, ty: Type, pointer: Value) {
        let (align, bytes, pointer) = (self.align_of(ty), self.size_of(ty), self.expect_pointer("clear", pointer));
        self.emit(|cursor| cursor.memset((pointer, align), cursor.ctx.zero(Type::I8).into(), bytes));
    }

    /// The bytes that an element of an array of `ty` takes, as an integer of the width of an index.
    pub fn size_of(&mut self, ty: Type) -> Value {
        let bytes = self.ctx.alloc_bytes(ty).unwrap_or_else(|| {
            self.refuse(Misuse::WrongType, format!("{} has no fixed size", self.show(&[ty])));
            0
        });
        self.ctx.uint(self.ctx.int_type(self.ctx.index_bits(Type::PTR)), bytes.into()).into()
    }

    /// Calls a function of the module.
    pub fn call(&mut self, callee: Global, args: &[Value]) -> Value {
        self.call_pointer(self.ctx.global(callee).value_type, self.address(callee), args)
    }

    /// Calls the function at `pointer`, whose type is `signature`.
    pub fn call_pointer(&mut self, signature: Type, pointer: Value, args: &[Value]) -> Value {
        let (ctx, pointer) = (self.ctx, self.expect_pointer("call", pointer));
        let callee = ctx.as_global(pointer);
        let name = || callee.map_or("the callee".into(), |global| format!("'{}'", ctx.global_name(global)));
        let Some(ty) = ctx.function_type(signature) else {
            return self.refuse(Misuse::WrongType, format!("{} is not a function", name()));
        };
        let given: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.type_of(arg)).collect();
        if !given.starts_with(&ty.params) || (!ty.variadic && given.len() > ty.params.len()) {
            let problem = format!("{} takes ({}), not ({})", name(), self.show(&ty.params), self.show(&given));
            return self.refuse(Misuse::WrongType, problem);
        }
        let mut sig = CallSigData::new(signature, AttrList::EMPTY, args.len() as u32);
        sig.calling_convention =
            callee.and_then(|global| ctx.global(global).function()).map_or(0, |decl| decl.calling_convention);
        let operands: Operands = std::iter::once(pointer).chain(args.iter().copied()).collect();
        self.inst(Op::Call(ctx.intern_call_sig(sig)), ty.result, &operands)
    }

    fn in_bounds(&mut self, ty: Type, operands: &[Value]) -> Value {
        let address = self.compute(Op::Gep(ty), operands);
        self.set_flags(address, Flags::INBOUNDS);
        address
    }

    fn align_of(&mut self, ty: Type) -> Align {
        self.ctx.layout(ty).map(|layout| layout.align).unwrap_or_else(|| {
            self.refuse(Misuse::WrongType, format!("{} cannot be in memory", self.show(&[ty])));
            Align::ONE
        })
    }

    fn expect_pointer(&mut self, operation: &str, value: Value) -> Value {
        let ty = self.type_of(value);
        if self.ctx.is_pointer(ty) {
            return self.operand(value);
        }
        self.refuse(Misuse::WrongType, format!("'{operation}' needs a pointer, not {}", self.show(&[ty])));
        self.ctx.poison(Type::PTR).into()
    }
}
