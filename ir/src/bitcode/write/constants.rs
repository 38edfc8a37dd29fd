//! Blocks of constants. A constant's operands are written as their own numbers, not as distances.

use std::borrow::Cow;

use smallvec::{SmallVec, smallvec};

use super::attributes::write_range;
use super::numbering::{Numbering, Table};
use crate::bitcode::format::codes::ConstantCode;
use crate::bitcode::format::fields::{CASTS, INT_OPS, encode_flags, encode_signed, number_in};
use crate::bitcode::stream::Writer;
use crate::{CastOp, Const, ConstData, ConstExpr, ConstKind, Context, Flags, Op, Type, TypeKind};

/// The constants that the record of `constant` names.
pub(super) fn operands<'a>(ctx: &'a Context, numbering: &Numbering, constant: Const) -> Cow<'a, [Const]> {
    let ConstData { ty, kind } = ctx.constant(constant);
    match kind {
        ConstKind::Aggregate(members) if is_data(ctx, *ty, members) => Cow::Borrowed(&[]),
        ConstKind::Splat(lane) if is_number(ctx, *lane) => Cow::Borrowed(&[]),
        ConstKind::Splat(lane) if ctx.member_count(*ty).is_none() => splat_as_shuffle(ctx, *ty, *lane).into(),
        ConstKind::BlockAddress(function, label) if !numbering.block_numbers.contains_key(&(*function, *label)) => {
            vec![ctx.uint(Type::I32, 1)].into()
        }
        ConstKind::PtrAuth(given) => {
            let defaults = [Type::I64, Type::PTR, Type::PTR].map(|ty| ctx.zero(ty));
            [given, &defaults[given.len() - 2..]].concat().into()
        }
        _ => kind.operands().into(),
    }
}

fn is_number(ctx: &Context, constant: Const) -> bool {
    matches!(ctx.constant(constant).kind, ConstKind::Int(_) | ConstKind::WideInt(_) | ConstKind::Float(_))
}

/// Whether an aggregate can be written as the bits of its members.
fn is_data(ctx: &Context, ty: Type, members: &[Const]) -> bool {
    let (TypeKind::Array { element, .. } | TypeKind::Vector { element, .. }) = *ctx.type_kind(ty) else { return false };
    let fits = match *ctx.type_kind(element) {
        TypeKind::Int { bits } => matches!(bits, 8 | 16 | 32 | 64),
        TypeKind::Float(kind) => kind.bits() <= 64,
        _ => false,
    };
    fits && members.iter().all(|&member| is_number(ctx, member))
}

/// The operands of the shuffle that spreads `lane` over a scalable vector, whose lanes cannot be listed.
fn splat_as_shuffle(ctx: &Context, ty: Type, lane: Const) -> Vec<Const> {
    let operands = [ctx.poison(ty), lane, ctx.zero(Type::I64)].into();
    let insert = ConstExpr { op: Op::InsertElement, flags: Flags::NONE, operands, in_range: None };
    let mask = ctx.zero(ctx.shaped_like(ty, Type::I32));
    vec![ctx.intern_const(ty, ConstKind::Expr(Box::new(insert))), ctx.poison(ty), mask]
}

/// The fields of a scalar integer: its value with a sign if it has at most 64 bits, and otherwise its words.
pub(super) fn int_words(ctx: &Context, constant: Const) -> SmallVec<[u64; 2]> {
    match &ctx.constant(constant).kind {
        ConstKind::WideInt(words) if !words.is_empty() => {
            words.iter().map(|&word| encode_signed(word as i64)).collect()
        }
        _ => smallvec![encode_signed(ctx.as_i64(constant).unwrap_or(0))],
    }
}

/// Writes the records of `constants`. Their operands have numbers in `values`.
pub(super) fn write(w: &mut Writer, ctx: &Context, numbering: &Numbering, constants: &[Const], values: &Table<Const>) {
    let (mut writer, mut current) = (ConstantWriter { w, ctx, numbering, values }, None);
    for &constant in constants {
        let ty = ctx.constant(constant).ty;
        if current.replace(ty) != Some(ty) {
            writer.w.push(numbering.ty(ty)).record(ConstantCode::SetType);
        }
        let code = writer.fields(constant);
        writer.w.record(code);
    }
}

struct ConstantWriter<'a, 'w> {
    w: &'a mut Writer<'w>,
    ctx: &'a Context,
    numbering: &'a Numbering,
    values: &'a Table<Const>,
}

impl ConstantWriter<'_, '_> {
    fn operands(&mut self, operands: &[Const]) -> &mut Self {
        self.w.extend(operands.iter().map(|&operand| self.values.number(operand)));
        self
    }

    fn typed_operands(&mut self, operands: &[Const]) -> &mut Self {
        for &operand in operands {
            self.w.push(self.numbering.ty(self.ctx.constant(operand).ty)).push(self.values.number(operand));
        }
        self
    }

    /// Makes the record of `constant`.
    fn fields(&mut self, constant: Const) -> ConstantCode {
        let (ctx, ConstData { ty, kind }) = (self.ctx, self.ctx.constant(constant));
        let operands = operands(ctx, self.numbering, constant);
        match kind {
            _ if ctx.is_zero(constant) => ConstantCode::Zero,
            ConstKind::Undef => ConstantCode::Undef,
            ConstKind::Poison => ConstantCode::Poison,
            ConstKind::Int(_) | ConstKind::WideInt(_) => {
                self.w.extend(int_words(ctx, constant));
                if let ConstKind::Int(_) = kind { ConstantCode::Int } else { ConstantCode::WideInt }
            }
            &ConstKind::Float([low, high]) => {
                match ctx.type_kind(*ty) {
                    TypeKind::Float(kind) if kind.bits() == 80 => {
                        self.w.push(high << 48 | low >> 16).push(low & 0xffff)
                    }
                    TypeKind::Float(kind) if kind.bits() == 128 => self.w.push(low).push(high),
                    _ => self.w.push(low),
                };
                ConstantCode::Float
            }
            ConstKind::Bytes(bytes) => {
                let without_null = bytes.strip_suffix(&[0]);
                self.w.text(without_null.unwrap_or(bytes));
                if without_null.is_some() { ConstantCode::CString } else { ConstantCode::String }
            }
            ConstKind::Aggregate(members) if operands.is_empty() => {
                self.w.extend(members.iter().map(|&member| match ctx.constant(member).kind {
                    ConstKind::Int(bits) | ConstKind::Float([bits, _]) => bits,
                    _ => unreachable!("the members are numbers of at most 64 bits"),
                }));
                ConstantCode::Data
            }
            ConstKind::Aggregate(_) | ConstKind::PtrAuth(_) => {
                self.operands(&operands);
                if let ConstKind::Aggregate(_) = kind { ConstantCode::Aggregate } else { ConstantCode::PtrAuth }
            }
            // A number with a vector's type is in every lane.
            ConstKind::Splat(lane) if operands.is_empty() => self.fields(*lane),
            ConstKind::Splat(lane) => match ctx.member_count(*ty) {
                Some(lanes) => {
                    self.w.extend((0..lanes).map(|_| self.values.number(*lane)));
                    ConstantCode::Aggregate
                }
                None => self.expression(Op::ShuffleVector, Flags::NONE, *ty, &operands),
            },
            ConstKind::Expr(expr) if let Op::Gep(source) = expr.op => self.gep(source, expr),
            ConstKind::Expr(expr) => self.expression(expr.op, expr.flags, *ty, &operands),
            &ConstKind::BlockAddress(function, label) => match self.numbering.block_numbers.get(&(function, label)) {
                Some(&block) => {
                    self.typed_operands(&[ctx.global_address(function)]).w.push(block);
                    ConstantCode::BlockAddress
                }
                // The block is gone, so nothing may branch to it. What remains is an address that is not null.
                None => self.expression(Op::Cast(CastOp::IntToPtr), Flags::NONE, *ty, &operands),
            },
            &ConstKind::DsoLocalEquivalent(global) | &ConstKind::NoCfi(global) => {
                self.typed_operands(&[ctx.global_address(global)]);
                if let ConstKind::NoCfi(_) = kind { ConstantCode::NoCfi } else { ConstantCode::DsoLocalEquivalent }
            }
            ConstKind::Zero | ConstKind::Global(_) | ConstKind::InlineAsm(_) | ConstKind::Metadata(_) => {
                unreachable!("a global has its own record, and the others are written with their calls")
            }
        }
    }

    fn gep(&mut self, source: Type, expr: &ConstExpr) -> ConstantCode {
        let ctx = self.ctx;
        self.w.push(self.numbering.ty(source)).push(encode_flags(expr.op, expr.flags));
        if let Some((low, high)) = expr.in_range {
            let index = ctx.int_type(ctx.index_bits(ctx.scalar_type(ctx.constant(expr.operands[0]).ty)));
            write_range(self.w, ctx, ctx.int(index, low.into()), ctx.int(index, high.into()));
        }
        self.typed_operands(&expr.operands);
        if expr.in_range.is_some() { ConstantCode::GepInRange } else { ConstantCode::Gep }
    }

    fn expression(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Const]) -> ConstantCode {
        match op {
            Op::Binary(operator) => {
                self.w.push(number_in(INT_OPS, operator));
                self.operands(operands).w.extend((flags != Flags::NONE).then(|| encode_flags(op, flags)));
                ConstantCode::Binary
            }
            Op::Cast(cast) => {
                self.w.push(number_in(CASTS, cast));
                self.typed_operands(operands);
                ConstantCode::Cast
            }
            Op::ExtractElement => {
                self.typed_operands(operands);
                ConstantCode::ExtractElement
            }
            Op::InsertElement => {
                self.operands(&operands[..2]).typed_operands(&operands[2..]);
                ConstantCode::InsertElement
            }
            Op::ShuffleVector if self.ctx.constant(operands[0]).ty == ty => {
                self.operands(operands);
                ConstantCode::Shuffle
            }
            Op::ShuffleVector => {
                self.typed_operands(&operands[..1]).operands(&operands[1..]);
                ConstantCode::ResizingShuffle
            }
            _ => unreachable!("no constant expression is a '{}'", op.keyword()),
        }
    }
}

/// Writes the record of a piece of inline assembly that is called with the function type `signature`.
pub(super) fn write_inline_asm(w: &mut Writer, ctx: &Context, numbering: &Numbering, callee: Const, signature: Type) {
    let ConstData { ty, kind: ConstKind::InlineAsm(asm) } = ctx.constant(callee) else {
        unreachable!("the callee is inline assembly")
    };
    w.push(numbering.ty(*ty)).record(ConstantCode::SetType);
    let flags = [asm.side_effect, asm.align_stack, asm.intel_dialect, asm.unwind];
    w.push(numbering.ty(signature)).push(flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u64::from(flag)));
    for text in [asm.text, asm.constraints].map(|symbol| ctx.symbol(symbol)) {
        w.push(text.len() as u64).text(text);
    }
    w.record(ConstantCode::InlineAsm);
}
