//! Moves an operation into the arms of a phi or select where they are constants, and out of them where all do the same.
//!
//! ```llvm
//! ; before                                          ; after
//! %kind = phi i32 [ 1, %a ], [ 2, %b ]              %is_one = phi i1 [ true, %a ], [ false, %b ]
//! %is_one = icmp eq i32 %kind, 1
//!
//! %wide = phi i64 [ %zext.x, %a ], [ %zext.y, %b ]  %narrow = phi i32 [ %x, %a ], [ %y, %b ]
//!                                                   %wide = zext i32 %narrow to i64
//! ```

use memopt_ir::{BinOp, CastOp, Const, Cursor, Flags, Inst, IntPred, MdKind, Op, Type, Value, fold};
use smallvec::SmallVec;

use super::Combiner;
use super::algebra::Shape;
use crate::utils::constants::fold_with;
use crate::utils::weights::swap_arms;

/// Larger phis are left alone, and only so many of a block's are compared, which keeps each visit short.
const MAX_INCOMING: usize = 32;
const MAX_TWINS: usize = 12;

impl Combiner<'_> {
    pub(super) fn fold_merge(&mut self, inst: Inst) -> Option<Value> {
        match (self.func.op(inst), self.func.operands(inst)) {
            (Op::Phi, operands) if operands.len() <= 2 * MAX_INCOMING => {
                self.find_twin(inst).or_else(|| self.factor_phi(inst))
            }
            (Op::Select, _) => self.fold_select(inst),
            (Op::InsertValue(_), _) => self.find_rebuilt_pair(inst),
            (Op::Binary(op), _) if !self.effects().is_speculatable(inst) || op.is_float() => None,
            (Op::Binary(_) | Op::ICmp(_), &[merge, other]) if other.is_const() => self.distribute(inst, merge),
            (Op::Binary(_), &[other, merge]) if other.is_const() => self.distribute(inst, merge),
            (Op::Cast(_) | Op::ExtractValue(_), &[merge]) => self.distribute(inst, merge),
            _ => None,
        }
    }

    fn find_twin(&self, phi: Inst) -> Option<Value> {
        let func = &*self.func;
        let is_twin = |&other: &Inst| {
            func.inst_type(other) == func.inst_type(phi)
                && func.flags(other) == func.flags(phi)
                && func.incoming(phi).all(|(value, from)| func.incoming_from(other, from) == Some(value))
        };
        let earlier = std::iter::successors(func.previous_inst(phi), |&other| func.previous_inst(other));
        earlier.take(MAX_TWINS).find(is_twin).map(Value::from)
    }

    /// The pair that `insertion` has just put together again from its two members.
    fn find_rebuilt_pair(&self, insertion: Inst) -> Option<Value> {
        let (ctx, func) = (self.ctx, &*self.func);
        let source = |index: u32| {
            let member = fold::find_member_value(ctx, func, insertion.into(), &[index])?;
            let (extraction, Op::ExtractValue(path)) = func.def(member)? else { return None };
            (ctx.indices(path) == [index]).then(|| func.operand(extraction, 0))
        };
        let (pair, ty) = (source(0)?, func.inst_type(insertion));
        (ctx.member_count(ty) == Some(2) && source(1)? == pair && func.type_of(ctx, pair) == ty).then_some(pair)
    }

    /// What `inst` gives if `merge` is `arm`, if that needs no instruction.
    fn fold_arm(&self, inst: Inst, merge: Value, arm: Value) -> Option<Value> {
        if let Op::ExtractValue(path) = self.func.op(inst) {
            return fold::find_member_value(self.ctx, self.func, arm, self.ctx.indices(path));
        }
        fold_with(self.ctx, self.func, (self.func, inst), |operand| if operand == merge { arm } else { operand })
    }

    /// A copy of `inst` for one arm, before `place`.
    fn copy_for_arm(&mut self, inst: Inst, merge: Value, arm: Value, place: Inst) -> Value {
        let copy = self.func.clone_inst(inst);
        self.func.set_operand(copy, usize::from(self.func.operand(inst, 0) != merge), arm);
        self.func.insert(copy, memopt_ir::Position::Before(place));
        copy.into()
    }

    fn distribute(&mut self, inst: Inst, merge: Value) -> Option<Value> {
        let (ty, (source, op)) = (self.func.inst_type(inst), self.func.def(merge)?);
        let is_member = matches!(self.func.op(inst), Op::ExtractValue(_));
        let is_only_user = self.func.single_user(source).is_some();
        if self.ctx.is_vector(ty) || matches!(self.func.op(inst), Op::Cast(CastOp::IntToPtr)) {
            return None;
        }
        if op == Op::Select {
            let &[condition, if_true, if_false] = self.func.operands(source) else { return None };
            let folded =
                [if_true, if_false].map(|arm| self.fold_arm(inst, merge, arm).filter(|it| is_member || it.is_const()));
            let count = folded.iter().flatten().count();
            if count == 0
                || !is_only_user && !is_member && (count == 1 || ty != Type::I1)
                || self.func.type_of(self.ctx, condition) != Type::I1
            {
                return None;
            }
            let if_true = folded[0].unwrap_or_else(|| self.copy_for_arm(inst, merge, if_true, inst));
            let if_false = folded[1].unwrap_or_else(|| self.copy_for_arm(inst, merge, if_false, inst));
            return Some(self.add(Op::Select, Flags::NONE, ty, &[condition, if_true, if_false]));
        }
        if op != Op::Phi || !is_only_user && !is_member || self.func.incoming(source).len() > MAX_INCOMING {
            return None;
        }
        let block = self.func.block_of(source);
        let fold = |(arm, from)| (arm, from, self.fold_arm(inst, merge, arm).filter(|it| is_member || it.is_const()));
        let arms: SmallVec<[_; 4]> = self.func.incoming(source).map(fold).collect();
        // One arm may keep the operation, unless that would run it on other paths too, or send it round a loop.
        let mut unfolded = arms.iter().filter(|arm| arm.2.is_none());
        let can_keep = |&(_, from, _): &(Value, _, _)| {
            let is_forward = self.flow.cfg.is_reachable(from) && self.flow.cfg.rank(from) < self.flow.cfg.rank(block);
            is_forward && self.func.op(self.func.terminator(from)) == Op::Br
        };
        let limit = if is_member { arms.len() - 1 } else { 1 };
        if unfolded.clone().count() > limit || !unfolded.all(can_keep) {
            return None;
        }
        let phi = self.func.create_phi(block, ty);
        for (arm, from, folded) in arms {
            let value = folded.unwrap_or_else(|| self.copy_for_arm(inst, merge, arm, self.func.terminator(from)));
            self.func.add_incoming(phi, value, from);
        }
        Some(phi.into())
    }

    /// A phi of one operation on different values, used nowhere else, is that operation on a phi.
    fn factor_phi(&mut self, phi: Inst) -> Option<Value> {
        let (ctx, func) = (self.ctx, &*self.func);
        let (model, op) = func.def(*func.operands(phi).first()?)?;
        let has_constant = matches!(op, Op::Binary(_) | Op::ICmp(_) | Op::Gep(_))
            && func.operands(model).len() == 2
            && func.operand(model, 1).is_const()
            && self.effects().is_speculatable(model);
        if !has_constant && !matches!(op, Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::IntToPtr | CastOp::BitCast)) {
            return None;
        }
        let (inner_type, block) = (func.type_of(ctx, func.operand(model, 0)), func.block_of(phi));
        if matches!(op, Op::Cast(_)) && ctx.int_bits(inner_type).is_some_and(|bits| bits < 32 && bits > 1) {
            return None;
        }
        let (mut flags, mut location, mut incoming) =
            (func.flags(model), func.location(model), SmallVec::<[Value; 8]>::new());
        for (value, from) in func.incoming(phi) {
            let (arm, arm_op) = func.def(value)?;
            // The offset of a slot must stay where SROA can see it.
            let is_alike = arm_op == op
                && func.operands(arm)[1..] == func.operands(model)[1..]
                && func.type_of(ctx, func.operand(arm, 0)) == inner_type
                && !matches!(func.def(func.operand(arm, 0)), Some((_, Op::Alloca { .. })));
            let is_forward = self.flow.cfg.is_reachable(from) && self.flow.cfg.rank(from) < self.flow.cfg.rank(block);
            if !is_alike || !is_forward || func.single_user(arm).is_none() {
                return None;
            }
            flags &= func.flags(arm);
            location = memopt_ir::debug_info::merge_locations(ctx, location, func.location(arm));
            incoming.extend([func.operand(arm, 0), from.into()]);
        }
        let (place, mut operands) =
            (func.first_insertion_point(block)?, SmallVec::<[Value; 2]>::from(func.operands(model)));
        let (ty, inner) = (func.inst_type(phi), self.func.create_inst(Op::Phi, inner_type, &incoming));
        self.func.insert(inner, self.func.start_of(block));
        operands[0] = inner.into();
        let outer = Cursor { location, ..Cursor::before(ctx, self.func, place) }.inst(op, ty, &operands);
        self.func.set_flags(outer, flags);
        Some(outer.into())
    }

    fn fold_select(&mut self, select: Inst) -> Option<Value> {
        let (ctx, &[condition, if_true, if_false]) = (self.ctx, self.func.operands(select)) else { return None };
        let [yes, no] = [Const::TRUE, Const::FALSE].map(Value::from);
        let is_logical = if_false == no || if_true == yes;
        if let Some(inverse) = self.negated(condition).filter(|_| !is_logical) {
            self.set_operand(select, 0, inverse);
            swap_arms(ctx, self.func, select);
            return Some(select.into());
        }
        for (position, arm) in [(1, if_true), (2, if_false)] {
            if let Some((inner, Op::Select)) = self.func.def(arm)
                && self.func.operand(inner, 0) == condition
                && inner != select
            {
                self.set_operand(select, position, self.func.operand(inner, position));
                return Some(select.into());
            }
        }
        // `p && q` is `p & q` if `q` can be poison only when `p` is.
        let other = if if_false == no { if_true } else { if_false };
        if is_logical
            && self.func.metadata(ctx, select, MdKind::PROF).is_none()
            && self.is_poison_only_with(other, condition)
        {
            let op = if if_false == no { BinOp::And } else { BinOp::Or };
            return Some(self.emit(Shape::Binary(op), Flags::NONE, 1, &[condition, other]));
        }
        let (test, Op::ICmp(relation @ (IntPred::Eq | IntPred::Ne))) = self.func.def(condition)? else { return None };
        // Where `x` is known to be `C`, the other arm may give the same as this one.
        let (tested, constant) = (self.func.operand(test, 0), self.func.operand(test, 1));
        let (when_equal, otherwise) = if relation == IntPred::Eq { (if_true, if_false) } else { (if_false, if_true) };
        let arm =
            otherwise.as_inst().filter(|&arm| self.func.flags(arm) == Flags::NONE && ctx.as_int(constant).is_some())?;
        let is_closed =
            self.func.operands(arm).iter().all(|&operand| operand == tested || ctx.as_int(operand).is_some());
        (is_closed && self.fold_arm(arm, tested, constant)? == when_equal).then_some(otherwise)
    }

    /// The `p` of `xor p, true`.
    pub(super) fn negated(&self, value: Value) -> Option<Value> {
        let (not, Op::Binary(BinOp::Xor)) = self.func.def(value)? else { return None };
        (self.func.operand(not, 1) == Const::TRUE.into()).then(|| self.func.operand(not, 0))
    }

    /// Whether `second` and `first` both test one value against constants, by steps that make no poison of their own.
    fn is_poison_only_with(&self, second: Value, first: Value) -> bool {
        let source = |value: Value| {
            let step = |&it: &Value| {
                let (inst, Op::ICmp(_) | Op::Binary(BinOp::And | BinOp::Add | BinOp::Xor)) = self.func.def(it)? else {
                    return None;
                };
                let is_plain =
                    self.func.flags(inst) == Flags::NONE && self.ctx.as_int(self.func.operand(inst, 1)).is_some();
                is_plain.then(|| self.func.operand(inst, 0))
            };
            std::iter::successors(Some(value), step).take(3).last()
        };
        source(second) == source(first)
    }
}
