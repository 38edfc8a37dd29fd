//! Address arithmetic: constant offsets become one count of bytes, and two addresses with one base are compared, or
//! subtracted, by their offsets.
//!
//! ```llvm
//! ; before                                                   ; after
//! %f = getelementptr inbounds { i32, i32 }, ptr %p, i32 0, i32 1
//! %g = getelementptr inbounds i32, ptr %f, i64 2             %g = getelementptr inbounds i8, ptr %p, i64 12
//! %end = getelementptr inbounds i32, ptr %p, i64 %n
//! %empty = icmp eq ptr %end, %p                              %empty = icmp eq i64 %n, 0
//! ```
//!
//! No pointer is ever replaced by another that merely has the same address, since their provenance may differ.

use memopt_ir::{BinOp, CastOp, Flags, Inst, Int, IntPred, Op, Type, TypeKind, Value, constant_gep_offset};

use super::Combiner;
use super::algebra::Shape;

/// An address as a base plus `index * scale`.
#[derive(Clone, Copy)]
struct Step {
    base: Value,
    index: Value,
    scale: u64,
    flags: Flags,
}

impl Combiner<'_> {
    pub(super) fn fold_pointers(&mut self, inst: Inst) -> Option<Value> {
        match (self.func.op(inst), self.func.operands(inst)) {
            (Op::Gep(element), _) if self.is_plain_pointer(self.func.inst_type(inst)) => {
                self.fold_constant_offset(inst, element).or_else(|| self.split_indices(inst, element))
            }
            (Op::ICmp(relation), &[left, right]) => self.compare_addresses(relation, left, right),
            (Op::Binary(BinOp::Sub), &[left, right]) => {
                let (left, right) = (self.pointer_behind(left)?, self.pointer_behind(right)?);
                let (left, right) = self.steps_from_one_base(left, right)?;
                let (left, right) = (self.offset_of(left), self.offset_of(right));
                Some(self.emit(Shape::Binary(BinOp::Sub), Flags::NONE, self.index_bits(), &[left, right]))
            }
            _ => None,
        }
    }

    fn index_bits(&self) -> u32 {
        self.ctx.index_bits(Type::PTR)
    }

    /// Whether `ty` is a pointer that is no more than its address.
    fn is_plain_pointer(&self, ty: Type) -> bool {
        let layout = self.ctx.data_layout();
        ty == Type::PTR && layout.pointer_bits(0) == self.index_bits() && self.index_bits() <= 64
    }

    fn fold_constant_offset(&mut self, gep: Inst, element: Type) -> Option<Value> {
        let (ctx, index_type) = (self.ctx, self.ctx.int_type(self.index_bits()));
        let (mut base, mut offset) = constant_gep_offset(ctx, self.func, gep.into())?;
        let mut flags = self.func.flags(gep);
        if let Some(inner) = base.as_inst()
            && let Some((root, first)) = constant_gep_offset(ctx, self.func, base)
        {
            // Without `inbounds`, two steps that do not overflow may have a sum that does.
            flags &= self.func.flags(inner);
            flags = if flags.contains(Flags::INBOUNDS) { flags } else { flags & Flags::NUW };
            (base, offset) = (root, offset.checked_add(first)?);
        } else if element == Type::I8 && self.func.type_of(ctx, self.func.operand(gep, 1)) == index_type {
            return None;
        }
        if Int::new(offset as u128, self.index_bits()).signed() != offset.into() {
            return None;
        }
        if flags.contains(Flags::NSW) && offset >= 0 {
            flags |= Flags::NUW;
        }
        Some(self.add(Op::Gep(Type::I8), flags, Type::PTR, &[base, ctx.int(index_type, offset.into()).into()]))
    }

    /// Drops a leading zero index into an array, so that equal addresses look equal.
    fn split_indices(&mut self, gep: Inst, element: Type) -> Option<Value> {
        let (&[base, zero, index], &TypeKind::Array { element, .. }) =
            (self.func.operands(gep), self.ctx.type_kind(element))
        else {
            return None;
        };
        self.ctx.is_zero(zero).then(|| self.add(Op::Gep(element), self.func.flags(gep), Type::PTR, &[base, index]))
    }

    /// The pointer whose whole address `value` is.
    fn pointer_behind(&self, value: Value) -> Option<Value> {
        let (cast, Op::Cast(CastOp::PtrToInt)) = self.func.def(value)? else { return None };
        let pointer = self.func.operand(cast, 0);
        (self.is_plain_pointer(self.func.type_of(self.ctx, pointer)) && self.width(value)? == self.index_bits())
            .then_some(pointer)
    }

    /// The integer that `pointer` was made from.
    fn integer_behind(&self, pointer: Value) -> Option<Value> {
        if self.ctx.is_zero(pointer) {
            return Some(self.ctx.zero(self.ctx.int_type(self.index_bits())).into());
        }
        let (cast, Op::Cast(CastOp::IntToPtr)) = self.func.def(pointer)? else { return None };
        Some(self.func.operand(cast, 0)).filter(|&integer| self.width(integer) == Some(self.index_bits()))
    }

    fn step(&self, pointer: Value) -> Option<Step> {
        let (gep, Op::Gep(element)) = self.func.def(pointer)? else { return None };
        let &[base, index] = self.func.operands(gep) else { return None };
        let scale = self.ctx.alloc_bytes(element).filter(|&bytes| (1..1 << 15).contains(&bytes))?;
        (self.width(index)? == self.index_bits()).then_some(Step { base, index, scale, flags: self.func.flags(gep) })
    }

    fn steps_from_one_base(&self, left: Value, right: Value) -> Option<(Step, Step)> {
        let index = self.ctx.zero(self.ctx.int_type(self.index_bits())).into();
        let stay = |step: Step| Step { index, ..step };
        match (self.step(left), self.step(right)) {
            (Some(left), _) if left.base == right => Some((left, stay(left))),
            (_, Some(right)) if right.base == left => Some((stay(right), right)),
            (Some(left), Some(right)) if left.base == right.base => Some((left, right)),
            _ => None,
        }
    }

    fn offset_of(&mut self, step: Step) -> Value {
        let scale = self.ctx.uint(self.ctx.int_type(self.index_bits()), step.scale.into()).into();
        self.emit(
            Shape::Binary(BinOp::Mul),
            step.flags & (Flags::NSW | Flags::NUW),
            self.index_bits(),
            &[step.index, scale],
        )
    }

    fn compare_addresses(&mut self, relation: IntPred, left: Value, right: Value) -> Option<Value> {
        let ctx = self.ctx;
        if let Some(pointer) = self.pointer_behind(left) {
            let other = if ctx.is_zero(right) { ctx.zero(Type::PTR).into() } else { self.pointer_behind(right)? };
            return Some(self.emit(Shape::Compare(relation), Flags::NONE, 1, &[pointer, other]));
        }
        if !self.is_plain_pointer(self.func.type_of(ctx, left)) || relation.is_signed() {
            return None;
        }
        if let Some((left, right)) = self.integer_behind(left).zip(self.integer_behind(right)) {
            return Some(self.emit(Shape::Compare(relation), Flags::NONE, 1, &[left, right]));
        }
        // Within one object addresses do not wrap, so they are ordered as their signed offsets are.
        let (left, right) = self.steps_from_one_base(left, right)?;
        if !(left.flags & right.flags).contains(Flags::INBOUNDS) {
            return None;
        }
        let signed = match relation {
            IntPred::Ult => IntPred::Slt,
            IntPred::Ule => IntPred::Sle,
            IntPred::Ugt => IntPred::Sgt,
            IntPred::Uge => IntPred::Sge,
            equality => equality,
        };
        let offsets = if left.scale == right.scale {
            [left.index, right.index]
        } else {
            [self.offset_of(left), self.offset_of(right)]
        };
        Some(self.emit(Shape::Compare(signed), Flags::NONE, 1, &offsets))
    }
}
