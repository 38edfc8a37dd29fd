//! A counter that is extended in each iteration is counted in the wide type, with the arithmetic on the way.
//!
//! ```llvm
//! ; before                                       ; after
//! %i = phi i32 [ 0, %entry ], [ %next, %loop ]   %i.wide = phi i64 [ 0, %entry ], [ %next.wide, %loop ]
//! %index = sext i32 %i to i64                    ; %index is %i.wide
//! %next = add nsw i32 %i, %step                  %next.wide = add nsw i64 %i.wide, %step.wide
//! ```
//!
//! This is right because of the flag: where the narrow result would have wrapped, it was poison.

use memopt_ir::{BinOp, CastOp, Context, Cursor, Flags, Function, Inst, Op, Type, Value, fold};

use crate::analysis::counted_loop::SimpleLoop;

/// How many operations may lie between the counter and an extension, as three do in `(i + 1) * n + j`.
const MAX_DEPTH: u32 = 3;
/// How many uses of each result on the way are looked at.
const MAX_USES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Widening<'a> {
    ctx: &'a Context,
    it: &'a SimpleLoop,
    phi: Inst,
    next: Inst,
    extension: CastOp,
    /// The flag under which arithmetic commutes with the extension.
    flag: Flags,
    ty: Type,
}

impl<'a> Widening<'a> {
    /// The way to widen `phi`, if each iteration adds the same to it and that pays.
    pub(super) fn find(ctx: &'a Context, func: &Function, it: &'a SimpleLoop, phi: Inst) -> Option<Self> {
        let width = ctx.index_bits(Type::PTR);
        ctx.int_bits(func.inst_type(phi)).filter(|bits| (2..width).contains(bits))?;
        let (next, op) = func.def(func.incoming_from(phi, it.latch)?)?;
        let step = match (op, func.operands(next)) {
            (Op::Binary(BinOp::Add | BinOp::Sub), &[first, step]) if first == phi.into() => step,
            (Op::Binary(BinOp::Add), &[step, second]) if second == phi.into() => step,
            _ => return None,
        };
        if !it.is_invariant(func, step) || !ctx.data_layout().is_legal_integer(width) {
            return None;
        }
        [(CastOp::SExt, Flags::NSW), (CastOp::ZExt, Flags::NUW)]
            .into_iter()
            .map(|(extension, flag)| Self { ctx, it, phi, next, extension, flag, ty: ctx.int_type(width) })
            .filter(|widening| func.flags(next).contains(widening.flag))
            .find(|widening| {
                let is_extension = |user| widening.is_extension(func, user);
                func.users(phi)
                    .chain(func.users(next))
                    .any(|user| widening.leads_to(func, user, MAX_DEPTH, &is_extension))
            })
    }

    /// Whether `inst` extends its operand as the wide counter is extended.
    fn is_extension(self, func: &Function, inst: Inst) -> bool {
        let is_either = func.op(inst) == Op::Cast(CastOp::ZExt) && func.flags(inst).contains(Flags::NNEG);
        func.inst_type(inst) == self.ty && (is_either || func.op(inst) == Op::Cast(self.extension))
    }

    /// Whether `inst` is a comparison in the loop that needs no new extension there to be made in the wide type.
    fn is_cheap_comparison(self, func: &Function, inst: Inst) -> bool {
        matches!(func.op(inst), Op::ICmp(relation) if self.extension == CastOp::SExt || !relation.is_signed())
            && self.it.contains(func.block_of(inst))
            && func.operands(inst).iter().any(|&operand| self.it.is_invariant(func, operand))
    }

    fn commutes(self, func: &Function, inst: Inst) -> bool {
        match func.op(inst) {
            Op::Binary(BinOp::Add | BinOp::Sub | BinOp::Mul) => func.flags(inst).contains(self.flag),
            Op::Binary(BinOp::Shl) => func.flags(inst).contains(self.flag) && func.operand(inst, 1).is_const(),
            Op::Binary(BinOp::Or) => func.operand(inst, 1).is_const(),
            _ => false,
        }
    }

    /// Whether `inst` is a goal, or reaches one through at most `depth` operations that commute with the extension.
    fn leads_to(self, func: &Function, inst: Inst, depth: u32, is_goal: &impl Fn(Inst) -> bool) -> bool {
        is_goal(inst)
            || depth > 0
                && self.commutes(func, inst)
                && func.users(inst).take(MAX_USES).any(|user| self.leads_to(func, user, depth - 1, is_goal))
    }

    pub(super) fn apply(self, func: &mut Function) {
        let Self { it, phi, next, .. } = self;
        let start = func.incoming_from(phi, it.preheader).expect("a phi has a value for each edge");
        let (jump, wide_phi) = (func.terminator(it.preheader), func.create_phi(it.header, self.ty));
        func.derive_name(wide_phi, phi, ".wide");
        let start = self.extend(func, start, jump);
        let wide_next = self.widen_user(func, next, (phi, wide_phi.into()));
        func.add_incoming(wide_phi, start, it.preheader);
        func.add_incoming(wide_phi, wide_next, it.latch);
        // The step goes first, so that it is no longer among the users of the phi.
        self.replace(func, (next, wide_next), MAX_DEPTH);
        self.replace(func, (phi, wide_phi.into()), MAX_DEPTH);
    }

    /// Has the users of `narrow` take `wide` where they can, and its low bits where they cannot.
    fn replace(self, func: &mut Function, (narrow, wide): (Inst, Value), depth: u32) {
        let mut users: Vec<Inst> = func.users(narrow).collect();
        users.sort_unstable();
        users.dedup();
        for user in users {
            let gains = |it| self.is_extension(func, it) || self.is_cheap_comparison(func, it);
            if !func.is_live(user) || !self.leads_to(func, user, depth, &gains) {
                continue;
            } else if self.is_extension(func, user) {
                func.replace_and_erase(user, wide);
                continue;
            }
            let widened = self.widen_user(func, user, (narrow, wide));
            match func.op(user) {
                Op::ICmp(_) => func.replace_and_erase(user, widened),
                _ => self.replace(func, (user, widened), depth - 1),
            }
        }
        // In unreachable code an instruction can be its own user, and so have been replaced above.
        if !func.is_live(narrow) {
            return;
        }
        let ty = func.inst_type(narrow);
        let place = if narrow == self.phi { func.first_non_phi(self.it.header) } else { narrow };
        let low = Cursor::before(self.ctx, func, place).inst(Op::Cast(CastOp::Trunc), ty, &[wide]);
        func.set_flags(low, self.flag);
        func.replace_and_erase(narrow, low);
    }

    fn extend(self, func: &mut Function, narrow: Value, place: Inst) -> Value {
        let constant = narrow.as_const().and_then(|it| fold::cast(self.ctx, self.extension, it, self.ty));
        constant
            .map_or_else(|| Cursor::before(self.ctx, func, place).cast(self.extension, narrow, self.ty), Value::from)
    }

    /// The wide form of `user`, given that of one of its operands.
    fn widen_user(self, func: &mut Function, user: Inst, (narrow, wide): (Inst, Value)) -> Value {
        let Self { ctx, it, .. } = self;
        let operands = [0, 1].map(|position| match func.operand(user, position) {
            operand if operand == narrow.into() => wide,
            operand => {
                let is_hoisted = it.is_invariant(func, operand) && it.contains(func.block_of(user));
                let place = if is_hoisted { func.terminator(it.preheader) } else { user };
                self.extend(func, operand, place)
            }
        });
        // Where the bits are disjoint at most one operand is negative, so the extended bits are disjoint too.
        let (op, flags) = (func.op(user), func.flags(user) & (self.flag | Flags::DISJOINT));
        let new =
            Cursor::before(ctx, func, user).inst(op, if let Op::ICmp(_) = op { Type::I1 } else { self.ty }, &operands);
        func.set_flags(new, flags);
        func.derive_name(new, user, ".wide");
        new.into()
    }
}
