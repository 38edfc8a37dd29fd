//! Constants.

use super::writer::{Cache, Writer};
use crate::print::keywords::{GEP_FLAGS, INTEGER_FLAGS};
use crate::print::numbers;
use crate::{Const, ConstExpr, ConstKind, Global, Op, Type, TypeKind};

impl Writer<'_> {
    #[inline]
    pub fn constant(&mut self, constant: Const) -> &mut Self {
        self.cached(Cache::Const, constant, Self::new_constant)
    }

    pub fn typed_constant(&mut self, constant: Const) -> &mut Self {
        self.ty(self.ctx.constant(constant).ty).text(" ").constant(constant)
    }

    pub fn global_name(&mut self, global: Global) -> &mut Self {
        let Self { ctx, numbering, .. } = *self;
        match ctx.symbol(ctx.global(global).name) {
            [] => self.text("@").number(numbering.numbered_globals.get_index_of(&global).unwrap_or(0) as u64),
            name => self.text("@").name(name),
        }
    }

    fn constants(&mut self, constants: &[Const]) -> &mut Self {
        self.join(constants.iter().copied(), ", ", Self::typed_constant)
    }

    fn new_constant(&mut self, constant: Const) -> &mut Self {
        let ctx = self.ctx;
        let (ty, kind) = (ctx.constant(constant).ty, &ctx.constant(constant).kind);
        match (kind, ctx.type_kind(ty)) {
            (ConstKind::Int(value), TypeKind::Int { bits: 1 }) => self.text(if *value == 0 { "false" } else { "true" }),
            (ConstKind::Int(_), _) => self.signed(ctx.as_i64(constant).expect("an integer has an integer type")),
            (ConstKind::WideInt(words), TypeKind::Int { bits }) => self.text(&numbers::wide_integer_text(words, *bits)),
            (ConstKind::Float([low, high]), TypeKind::Float(kind)) => {
                self.text(&numbers::float_text(u128::from(*high) << 64 | u128::from(*low), *kind))
            }
            (ConstKind::WideInt(_) | ConstKind::Float(_), _) => unreachable!("a number has a type of its kind"),
            (ConstKind::Zero, TypeKind::Pointer { .. }) => self.text("null"),
            (ConstKind::Zero, TypeKind::Token) => self.text("none"),
            (ConstKind::Zero, _) => self.text("zeroinitializer"),
            (ConstKind::Undef, _) => self.text("undef"),
            (ConstKind::Poison, _) => self.text("poison"),
            (ConstKind::Aggregate(members), TypeKind::Array { .. }) => self.text("[").constants(members).text("]"),
            (ConstKind::Aggregate(members), TypeKind::Vector { .. }) => self.text("<").constants(members).text(">"),
            (ConstKind::Aggregate(members), _) => {
                let packed = ctx.struct_body(ty).is_some_and(|body| body.packed);
                self.text_if(packed, "<").text("{ ").constants(members).text(" }").text_if(packed, ">")
            }
            (ConstKind::Bytes(bytes), _) => self.text("c").quoted(bytes),
            (ConstKind::Splat(lane), _) => self.splat(ty, *lane),
            (ConstKind::Global(global), _) => self.global_name(*global),
            (ConstKind::Expr(expr), _) => self.expression(expr, ty),
            (ConstKind::BlockAddress(function, label), _) => {
                match self.numbering.block_labels.get(&(*function, *label)) {
                    Some(block) => self.text("blockaddress(").global_name(*function).text(", ").bytes(block).text(")"),
                    // The block is gone, so nothing may branch to it. What remains is an address that is not null.
                    None => self.text("inttoptr (i32 1 to ").ty(ty).text(")"),
                }
            }
            (ConstKind::DsoLocalEquivalent(global), _) => self.text("dso_local_equivalent ").global_name(*global),
            (ConstKind::NoCfi(global), _) => self.text("no_cfi ").global_name(*global),
            (ConstKind::PtrAuth(operands), _) => self.text("ptrauth (").constants(operands).text(")"),
            (ConstKind::InlineAsm(asm), _) => {
                self.text("asm ").text_if(asm.side_effect, "sideeffect ").text_if(asm.align_stack, "alignstack ");
                self.text_if(asm.intel_dialect, "inteldialect ").text_if(asm.unwind, "unwind ");
                self.string(asm.text).text(", ").string(asm.constraints)
            }
            (ConstKind::Metadata(md), _) => self.md(*md),
        }
    }

    /// LLVM keeps the word `splat` for numbers, and lists any other lanes.
    fn splat(&mut self, ty: Type, lane: Const) -> &mut Self {
        let is_number =
            matches!(self.ctx.constant(lane).kind, ConstKind::Int(_) | ConstKind::WideInt(_) | ConstKind::Float(_));
        match self.ctx.member_count(ty) {
            Some(lanes) if !is_number => {
                self.text("<").join(0..lanes, ", ", |out, _| out.typed_constant(lane)).text(">")
            }
            _ => self.text("splat (").typed_constant(lane).text(")"),
        }
    }

    /// The mask of a `shufflevector`, which always lists its lanes, and says `poison` for `undef`.
    #[doc(hidden)]
    pub fn shuffle_mask(&mut self, mask: Const) -> &mut Self {
        let ctx = self.ctx;
        let ty = ctx.constant(mask).ty;
        let (count, lane) =
            (ctx.member_count(ty).unwrap_or(0), |index| ctx.member(mask, index).and_then(|lane| ctx.as_i64(lane)));
        self.ty(ty).text(" ");
        if ctx.is_zero(mask) {
            return self.text("zeroinitializer");
        }
        if (0..count).all(|index| lane(index).is_none()) {
            return self.text("poison");
        }
        let print = |out: &mut Self, index| {
            _ = out.text("i32 ").text_if(lane(index).is_none(), "poison").maybe(lane(index), Self::signed)
        };
        self.text("<");
        (0..count).for_each(|index| print(self.text_if(index > 0, ", "), index));
        self.text(">")
    }

    fn expression(&mut self, expr: &ConstExpr, ty: Type) -> &mut Self {
        self.text(expr.op.keyword());
        match (expr.op, &expr.operands[..]) {
            (Op::Gep(source), operands) => {
                self.flags(expr.flags, &GEP_FLAGS);
                self.maybe(expr.in_range, |out, (low, high)| {
                    out.text(" inrange(").signed(low).text(", ").signed(high).text(")")
                });
                self.text(" (").ty(source).text(", ").constants(operands)
            }
            (Op::Cast(_), operands) => self.text(" (").constants(operands).text(" to ").ty(ty),
            (Op::ShuffleVector, [vectors @ .., mask]) => {
                self.text(" (").constants(vectors).text(", ").shuffle_mask(*mask)
            }
            (_, operands) => self.flags(expr.flags, &INTEGER_FLAGS).text(" (").constants(operands),
        };
        self.text(")")
    }
}
