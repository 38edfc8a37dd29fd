//! What may run where the program did not run it.

use memopt_ir::{
    Align, AttrKind, AttrSetData, BinOp, Call, ConstKind, Context, Inst, Intrinsic, Linkage, MdKind, Op, Value,
    ValueKind,
};

use super::Effects;
use memopt_ir::constant_gep_offset;

/// Longer chains of constant offsets are taken to lead anywhere. Front ends emit one step for each nested field.
const MAX_OFFSET_STEPS: usize = 16;

/// How far before a slot `llvm.stacksave` is looked for. Few functions have more slots, and the search stays linear.
const MAX_SLOT_DISTANCE: usize = 256;

/// The attributes that give an argument a pointee type, and so a size.
const POINTEE_ATTRS: [AttrKind; 5] =
    [AttrKind::ByVal, AttrKind::ByRef, AttrKind::StructRet, AttrKind::InAlloca, AttrKind::Preallocated];

fn promised_bytes(ctx: &Context, attrs: &AttrSetData) -> u64 {
    let pointee = POINTEE_ATTRS.iter().find_map(|&kind| ctx.store_bytes(attrs.ty(kind)?));
    let or_null = attrs
        .int(AttrKind::DereferenceableOrNull)
        .filter(|_| attrs.has(AttrKind::NonNull) && attrs.has(AttrKind::NoUndef));
    attrs.int(AttrKind::Dereferenceable).max(pointee).max(or_null).unwrap_or(0)
}

/// The attributes that make some values undefined behaviour, and not just poison.
pub(crate) const DEMANDS: [AttrKind; 3] =
    [AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull];

/// Whether `call` has an attribute that makes some operands undefined behaviour, and that moving it would not drop.
fn has_lasting_demand(ctx: &Context, call: &Call) -> bool {
    use AttrKind::{ByRef, ByVal, Initializes, StructRet, Writable};
    let declared = call.target.and_then(|target| Some(ctx.attr_list(ctx.global(target).function()?.attrs)));
    let mut of_declaration = declared.into_iter().flat_map(|list| list.params.iter().chain([&list.result]));
    let of_memory =
        |position| [ByRef, ByVal, Initializes, StructRet, Writable].iter().any(|&it| call.arg_has(position, it));
    of_declaration.any(|&set| DEMANDS.iter().any(|&kind| ctx.attrs(set).has(kind)))
        || (0..call.args.len()).any(of_memory)
}

impl Effects<'_> {
    /// Whether `inst` may run wherever its operands are available, with no fault and no effect.
    pub fn is_speculatable(&self, inst: Inst) -> bool {
        let (ctx, func) = (self.ctx, self.func);
        match func.op(inst) {
            Op::Binary(BinOp::UDiv | BinOp::URem) => {
                ctx.as_int(func.operand(inst, 1)).is_some_and(|by| by.signed() != 0)
            }
            Op::Binary(BinOp::SDiv | BinOp::SRem) => {
                ctx.as_int(func.operand(inst, 1)).is_some_and(|by| !matches!(by.signed(), 0 | -1))
            }
            Op::Load(access) => {
                let size = ctx.store_bytes(func.inst_type(inst));
                access.is_unordered()
                    && self.allows_speculative_loads()
                    && size.is_some_and(|size| self.is_readable(func.operand(inst, 0), size, access.align))
            }
            Op::Call(_) => {
                let call = self.call(inst);
                call.has(AttrKind::Speculatable) && self.is_repeatable_call(inst) && !has_lasting_demand(ctx, &call)
            }
            op => op.is_arithmetic(),
        }
    }

    /// False under a sanitizer, which would report a load that the program does not make.
    pub fn allows_speculative_loads(&self) -> bool {
        use AttrKind::{SanitizeAddress, SanitizeHWAddress, SanitizeMemTag, SanitizeThread};
        let attrs = self.func.attrs(self.ctx);
        ![SanitizeAddress, SanitizeHWAddress, SanitizeMemTag, SanitizeThread].iter().any(|&kind| attrs.has(kind))
    }

    /// Whether `size` bytes at `pointer` can be read, with this alignment, wherever `pointer` is available.
    pub fn is_readable(&self, mut pointer: Value, size: u64, align: Align) -> bool {
        let mut offset = 0i64;
        for _ in 0..MAX_OFFSET_STEPS {
            let Some((base, step)) = constant_gep_offset(self.ctx, self.func, pointer) else { break };
            // A step that leaves the object could be poison even though the sum is inside it.
            let Some(sum) = offset.checked_add(step).filter(|_| step >= 0) else { return false };
            (pointer, offset) = (base, sum);
        }
        self.is_readable_at(pointer, offset, size) && self.known_align(pointer).at_offset(offset) >= align
    }

    /// Whether `size` bytes at `offset` from `base` can be read wherever `base` is available.
    pub fn is_readable_at(&self, base: Value, offset: i64, size: u64) -> bool {
        let end = u64::try_from(offset).ok().and_then(|offset| offset.checked_add(size));
        end.is_some_and(|end| end <= self.dereferenceable_bytes(base))
    }

    /// How many bytes from `base` are known to be readable. An `alloca` is, even outside its lifetime.
    #[doc(hidden)]
    pub fn dereferenceable_bytes(&self, base: Value) -> u64 {
        let (ctx, func) = (self.ctx, self.func);
        match base.kind() {
            ValueKind::Arg(arg) => promised_bytes(ctx, func.arg_attrs(ctx, arg)),
            ValueKind::Inst(inst) => func.alloca_bytes(ctx, inst).filter(|_| self.outlives_restores(inst)).unwrap_or(0),
            ValueKind::Const(_) => {
                let global = ctx.as_global(base).map(|global| ctx.global(global));
                let variable = global.filter(|data| data.variable().is_some() && data.linkage != Linkage::ExternWeak);
                variable.and_then(|data| ctx.store_bytes(data.value_type)).unwrap_or(0)
            }
            // A call's result or a loaded pointer may be freed later, whatever it promises at first.
            _ => 0,
        }
    }

    /// Whether no `llvm.stackrestore` can free `slot`: it is in the entry block, before any `llvm.stacksave`.
    fn outlives_restores(&self, slot: Inst) -> bool {
        let Effects { ctx, func, facts } = *self;
        let is_save = |inst| func.intrinsic(ctx, inst) == Some(Intrinsic::StackSave);
        let follows_save = || {
            let mut earlier = std::iter::successors(func.previous_inst(slot), |&inst| func.previous_inst(inst));
            earlier.by_ref().take(MAX_SLOT_DISTANCE).any(is_save) || earlier.next().is_some()
        };
        func.block_of(slot) == func.entry() && !(facts.saves_stack && follows_save())
    }

    /// The alignment that `base` itself is known to have.
    pub fn known_align(&self, base: Value) -> Align {
        let (ctx, func) = (self.ctx, self.func);
        let known = match base.kind() {
            ValueKind::Arg(arg) => func.arg_attrs(ctx, arg).align(),
            ValueKind::Inst(inst) => match func.op(inst) {
                Op::Alloca { align, .. } => Some(align),
                Op::Load(_) => func
                    .metadata(ctx, inst, MdKind::ALIGN)
                    .and_then(|node| Align::from_bytes(ctx.as_u64(ctx.md_const(ctx.md_tuple(node)?.next()??)?)?)),
                _ => func.as_call(ctx, inst).and_then(|call| call.result_attrs().iter().find_map(|set| set.align())),
            },
            _ => match ctx.const_kind(base) {
                Some(&ConstKind::Global(global)) if ctx.global(global).variable().is_some() => {
                    let data = ctx.global(global);
                    data.align.or_else(|| Some(ctx.layout(data.value_type)?.align))
                }
                _ => None,
            },
        };
        known.unwrap_or(Align::ONE)
    }

    /// Whether `base` is an argument through which the function has promised not to read, so that what it has not
    /// written reads as poison.
    pub fn is_write_only(&self, base: Value) -> bool {
        base.as_arg().is_some_and(|arg| {
            let (own, function) = (self.func.arg_attrs(self.ctx, arg), self.func.attrs(self.ctx));
            own.has(AttrKind::WriteOnly)
                || own.has(AttrKind::ReadNone)
                || !function.memory().on(memopt_ir::MemoryKind::Argument).may_read()
        })
    }

    /// Whether the program may store to the dereferenceable bytes of `base` without a fault. Readable is not writable:
    /// the argument may point to a constant.
    pub fn is_writable(&self, base: Value) -> bool {
        match base.kind() {
            ValueKind::Arg(arg) => {
                let attrs = self.func.arg_attrs(self.ctx, arg);
                let is_allowed = !attrs.has(AttrKind::ReadOnly) && !attrs.has(AttrKind::ReadNone);
                let owns = attrs.has(AttrKind::ByVal) || attrs.has(AttrKind::Writable) && attrs.has(AttrKind::NoAlias);
                // This binds `byval` too: the inliner makes no copy for a function that says it only reads.
                let may_write = self.func.attrs(self.ctx).memory().on(memopt_ir::MemoryKind::Argument).may_write();
                is_allowed && owns && may_write
            }
            ValueKind::Inst(inst) => matches!(self.func.op(inst), Op::Alloca { .. }) || self.allocation(inst).is_some(),
            _ => false,
        }
    }
}
