//! Instructions seen with named operands.

use crate::{
    Access, Align, Attr, AttrKind, AttrListData, AttrSet, AttrSetData, CallSigData, CaptureInfo, Context, Function,
    Global, Inst, Intrinsic, Op, Type, Value,
};

/// A `load`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Load {
    /// The instruction.
    pub inst: Inst,
    /// The address that it reads.
    pub pointer: Value,
    /// The type that it reads.
    pub ty: Type,
    /// Its alignment, volatility and ordering.
    pub access: Access,
}

impl Load {
    /// This load, as if it read a `ty`.
    #[must_use]
    pub fn with_type(self, ty: Type) -> Self {
        Self { ty, ..self }
    }
}

/// A `store`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Store {
    /// The instruction.
    pub inst: Inst,
    /// The value that it writes.
    pub value: Value,
    /// The address that it writes.
    pub pointer: Value,
    /// Its alignment, volatility and ordering.
    pub access: Access,
}

/// A `call`, `invoke` or `callbr`.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Call<'a> {
    /// The instruction.
    pub inst: Inst,
    /// What is called.
    pub callee: Value,
    /// The arguments. The one at position `i` is operand `i + 1`.
    pub args: &'a [Value],
    /// The call's type, attributes and markers.
    pub sig: &'a CallSigData,
    /// The function called, if the call is direct and has that function's type.
    pub target: Option<Global>,
    /// The intrinsic called, if passes know it.
    pub intrinsic: Option<Intrinsic>,
    ctx: &'a Context,
    /// The attributes at the call, and on the target's declaration.
    lists: [&'a AttrListData; 2],
}

impl<'a> Call<'a> {
    #[inline]
    fn sets(&self, pick: impl Fn(&AttrListData) -> AttrSet) -> [&'a AttrSetData; 2] {
        self.lists.map(|list| self.ctx.attrs(pick(list)))
    }

    /// The function attributes at the call, and on the declaration.
    #[inline]
    pub fn function_attrs(&self) -> [&'a AttrSetData; 2] {
        self.sets(|list| list.function)
    }

    /// The result's attributes at the call, and on the declaration.
    #[inline]
    pub fn result_attrs(&self) -> [&'a AttrSetData; 2] {
        self.sets(|list| list.result)
    }

    /// An argument's attributes at the call, and on the declaration.
    #[inline]
    pub fn arg_attrs(&self, position: usize) -> [&'a AttrSetData; 2] {
        self.sets(|list| list.param(position))
    }

    /// Whether the call or its target has this function attribute.
    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        self.function_attrs().iter().any(|set| set.has(kind))
    }

    /// Whether the call may return a second time, as `setjmp` does. No attribute says so of `llvm.eh.sjlj.setjmp`.
    #[inline]
    pub fn returns_twice(&self) -> bool {
        let is_builtin = |callee| self.ctx.symbol(self.ctx.global(callee).name) == b"llvm.eh.sjlj.setjmp";
        self.has(AttrKind::ReturnsTwice) || self.target.is_some_and(is_builtin)
    }

    /// Whether the result has this attribute.
    pub fn result_has(&self, kind: AttrKind) -> bool {
        self.result_attrs().iter().any(|set| set.has(kind))
    }

    /// Whether an argument has this attribute.
    #[inline]
    pub fn arg_has(&self, position: usize, kind: AttrKind) -> bool {
        self.arg_attrs(position).iter().any(|set| set.has(kind))
    }

    /// An argument's attribute of this kind.
    pub fn arg_attr(&self, position: usize, kind: AttrKind) -> Option<&'a Attr> {
        self.arg_attrs(position).iter().find_map(|set| set.get(kind))
    }

    /// The alignment that an argument is stated to have.
    pub fn arg_align(&self, position: usize) -> Option<Align> {
        self.arg_attrs(position).iter().find_map(|set| set.align())
    }

    /// What the attributes allow the callee to capture of an argument.
    pub fn arg_captures(&self, position: usize) -> CaptureInfo {
        let [at_call, declared] = self.arg_attrs(position);
        at_call.captures() & declared.captures()
    }

    /// The position of the first argument with this attribute.
    pub fn find_arg(&self, kind: AttrKind) -> Option<usize> {
        (0..self.args.len()).find(|&position| self.arg_has(position, kind))
    }
}

/// Where a memory intrinsic takes its bytes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MemSource {
    /// A memset's byte.
    Byte(Value),
    /// The address that a memcpy or memmove reads.
    Pointer(Value),
}

/// A call of `llvm.memset`, `llvm.memcpy` or `llvm.memmove`, or of an `.inline` form.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MemIntrinsic {
    /// The instruction.
    pub inst: Inst,
    /// Which one it is.
    pub intrinsic: Intrinsic,
    /// The address that it writes: argument 0.
    pub dest: Value,
    /// What it writes: argument 1.
    pub source: MemSource,
    /// How many bytes it writes: argument 2.
    pub length: Value,
    /// Whether it is volatile.
    pub volatile: bool,
}

impl Function {
    /// Whether `inst` is an `llvm.lifetime.start` or an `llvm.lifetime.end`.
    #[inline]
    pub fn is_lifetime_marker(&self, ctx: &Context, inst: Inst) -> bool {
        matches!(self.intrinsic(ctx, inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
    }

    /// Whether `inst` calls something other than a known intrinsic, and so is a call in the machine code too.
    #[inline]
    pub fn is_real_call(&self, ctx: &Context, inst: Inst) -> bool {
        self.op(inst).call_sig().is_some() && self.intrinsic(ctx, inst).is_none()
    }

    /// Whether the `!llvm.loop` of the branch that ends `latch` has the property `name`.
    pub fn has_loop_property(&self, ctx: &Context, latch: crate::Block, name: &str) -> bool {
        let properties =
            self.metadata(ctx, self.terminator(latch), crate::MdKind::LOOP).and_then(|node| ctx.md_tuple(node));
        let name_of = |property| ctx.md_string(ctx.md_tuple(property)?.next()??);
        properties.into_iter().flatten().flatten().any(|property| name_of(property) == Some(name.as_bytes()))
    }

    /// `inst`, if it is a load.
    #[inline]
    pub fn as_load(&self, inst: Inst) -> Option<Load> {
        let Op::Load(access) = self.op(inst) else { return None };
        Some(Load { inst, pointer: self.operand(inst, 0), ty: self.inst_type(inst), access })
    }

    /// `inst`, if it is a store.
    #[inline]
    pub fn as_store(&self, inst: Inst) -> Option<Store> {
        let Op::Store(access) = self.op(inst) else { return None };
        Some(Store { inst, value: self.operand(inst, 0), pointer: self.operand(inst, 1), access })
    }

    /// `inst`, if it is a `call`, `invoke` or `callbr`.
    #[inline(always)]
    pub fn as_call<'a>(&'a self, ctx: &'a Context, inst: Inst) -> Option<Call<'a>> {
        self.op(inst).call_sig().and_then(|sig| self.describe_call(ctx, inst, ctx.call_sig(sig)))
    }

    fn describe_call<'a>(&'a self, ctx: &'a Context, inst: Inst, sig: &'a CallSigData) -> Option<Call<'a>> {
        let (&callee, rest) = self.operands(inst).split_first()?;
        let direct = ctx.as_global(callee).and_then(|global| {
            let data = ctx.global(global);
            data.function().filter(|_| data.value_type == sig.signature).map(|decl| (global, decl))
        });
        let declared = direct.map(|(_, decl)| decl.attrs).unwrap_or_default();
        Some(Call {
            inst,
            callee,
            args: &rest[..sig.arg_count as usize],
            sig,
            target: direct.map(|(global, _)| global),
            intrinsic: direct.and_then(|(_, decl)| decl.intrinsic),
            ctx,
            lists: [ctx.attr_list(sig.attrs), ctx.attr_list(declared)],
        })
    }

    /// The known intrinsic that `inst` calls.
    #[inline]
    pub fn intrinsic(&self, ctx: &Context, inst: Inst) -> Option<Intrinsic> {
        let Op::Call(_) = self.op(inst) else { return None };
        ctx.global(ctx.as_global(self.operand(inst, 0))?).function()?.intrinsic
    }

    /// `inst`, if it is a memset, memcpy or memmove.
    #[inline(always)]
    pub fn as_mem_intrinsic(&self, ctx: &Context, inst: Inst) -> Option<MemIntrinsic> {
        let may_be_one = matches!(self.op(inst), Op::Call(_)) && self.operands(inst).len() >= 5;
        may_be_one.then(|| self.describe_mem_intrinsic(ctx, inst))?
    }

    fn describe_mem_intrinsic(&self, ctx: &Context, inst: Inst) -> Option<MemIntrinsic> {
        let intrinsic = self.intrinsic(ctx, inst)?;
        let source = match intrinsic {
            Intrinsic::Memset | Intrinsic::MemsetInline => MemSource::Byte,
            Intrinsic::Memcpy | Intrinsic::MemcpyInline | Intrinsic::Memmove => MemSource::Pointer,
            _ => return None,
        };
        let &[_, dest, from, length, volatile, ..] = self.operands(inst) else { return None };
        Some(MemIntrinsic { inst, intrinsic, dest, source: source(from), length, volatile: !ctx.is_zero(volatile) })
    }

    /// The size in bytes of the slot that `inst` allocates, if it is an `alloca` of constant size.
    pub fn alloca_bytes(&self, ctx: &Context, inst: Inst) -> Option<u64> {
        let Op::Alloca { ty, .. } = self.op(inst) else { return None };
        ctx.alloc_bytes(ty)?.checked_mul(ctx.as_u64(self.operand(inst, 0))?)
    }

    /// Changes the type, attributes or markers of a call.
    pub fn edit_call(&mut self, ctx: &Context, inst: Inst, edit: impl FnOnce(&mut CallSigData)) {
        let op = self.op(inst);
        let mut data = ctx.call_sig(op.call_sig().expect("the instruction is a call")).clone();
        edit(&mut data);
        let sig = ctx.intern_call_sig(data);
        let op = match op {
            Op::Invoke(_) => Op::Invoke(sig),
            Op::CallBr(_) => Op::CallBr(sig),
            _ => Op::Call(sig),
        };
        self.set_op(inst, op);
    }

    /// Changes the attributes at a call.
    pub fn edit_call_attrs(&mut self, ctx: &Context, inst: Inst, edit: impl FnOnce(&mut AttrListData)) {
        self.edit_call(ctx, inst, |sig| {
            let mut list = ctx.attr_list(sig.attrs).clone();
            edit(&mut list);
            sig.attrs = ctx.intern_attr_list(list);
        });
    }
}
