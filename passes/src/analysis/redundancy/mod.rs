//! What `early-cse` and `gvn` share: finding that a dominating instruction already has a value.
//!
//! Both walk the dominator tree in preorder. An instruction that does not dominate the current one will not dominate
//! any later one either, so the tables need no scopes: an entry is dropped when it is found not to dominate.

mod accesses;
mod conditions;
mod expressions;
mod source;

use memopt_ir::{BinOp, CastOp, ConstKind, Inst, Op, Value, fold};
use memopt_memssa::{Clobber, Editor, View};

pub(crate) use self::accesses::{EarlierAccesses, Lookup};
pub(crate) use self::conditions::Conditions;
use self::expressions::Expressions;
pub(crate) use self::source::{Source, check_source, read_constant_at};

/// How an instruction that is no load or store went.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Removal {
    /// Nothing used it.
    Dead,
    /// It folded to a constant or to an operand.
    Simplified,
    /// An equal instruction dominates it.
    Repeated,
    /// An equal call dominates it, and nothing that it reads has changed.
    RepeatedCall,
}

/// Which writes count as changing what an access reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    /// Any write at all.
    AnyWrite,
    /// Those that the walker cannot rule out.
    Walker,
}

/// The values that dominate the current place in a walk.
pub(crate) struct Values {
    expressions: Expressions,
    pub(crate) conditions: Conditions,
    precision: Precision,
}

impl Values {
    pub(crate) fn new(editor: &Editor, precision: Precision) -> Self {
        Self { expressions: Expressions::new(editor.func()), conditions: Conditions::new(editor.func()), precision }
    }

    /// Removes `inst` if its value is at hand without looking at what memory holds; otherwise notes it for later ones.
    #[inline(always)]
    pub(crate) fn remove_or_note(&mut self, editor: &mut Editor, inst: Inst) -> Option<Removal> {
        self.conditions.substitute(editor, inst);
        let func = editor.func();
        match func.op(inst) {
            Op::Load(_) if func.is_used(inst) && !func.operand(inst, 0).is_const() => None,
            op if func.inst_type(inst) == memopt_ir::Type::VOID && !matches!(op, Op::Call(_)) => None,
            _ => self.remove_or_note_value(editor, inst),
        }
    }

    fn remove_or_note_value(&mut self, editor: &mut Editor, inst: Inst) -> Option<Removal> {
        let view = editor.view();
        let op = view.func.op(inst);
        if view.effects().is_dead(inst) {
            editor.erase(inst);
            return Some(Removal::Dead);
        }
        let simpler = fold::simplify(view.ctx, view.func, view.flow, inst);
        if let Some(value) = simpler
            .or_else(|| self.conditions.decide(&view, &self.expressions, inst))
            .or_else(|| pointer_difference(&view, inst))
            && view.effects().is_removable(inst)
        {
            editor.replace_and_erase(inst, value);
            return Some(Removal::Simplified);
        }

        let is_call = matches!(op, Op::Call(_));
        let may_write = || view.ssa().kind(inst) == Some(memopt_memssa::AccessKind::Def);
        if is_call && (may_write() || !view.effects().is_repeatable_call(inst)) {
            self.conditions.note_assumption(&view, inst);
            return None;
        } else if !is_call && !op.is_arithmetic() && !matches!(op, Op::Phi) {
            return None;
        }
        let is_unchanged = |earlier| {
            !is_call
                || view.ssa().kind(inst) != Some(memopt_memssa::AccessKind::Use)
                || view.ssa().state_before(view.func, inst) == view.ssa().state_before_inst(view.func, earlier)
                || self.precision == Precision::Walker && view.clobber_of_access(inst, Some(earlier)) == Clobber::None
        };
        let earlier = self.expressions.find_or_insert(&view, inst, is_unchanged)?;
        editor.merge(earlier, inst);

        Some(if is_call { Removal::RepeatedCall } else { Removal::Repeated })
    }
}

/// The value of `sub (ptrtoint %end), (ptrtoint %start)`, if the two are a constant or one byte index apart. Rust
/// recovers the length of a slice in this way, and it then decides how much a copy writes.
#[inline]
fn pointer_difference(view: &View, inst: Inst) -> Option<Value> {
    let (ctx, func) = (view.ctx, view.func);
    if !matches!(func.op(inst), Op::Binary(BinOp::Sub)) {
        return None;
    }
    let address = |position| {
        let integer = func.operand(inst, position);
        let (op, pointer) = match ctx.const_kind(integer) {
            Some(ConstKind::Expr(expr)) => (expr.op, expr.operands[0].into()),
            _ => func
                .def(integer)
                .filter(|def| matches!(def.1, Op::Cast(_)))
                .map(|(cast, op)| (op, func.operand(cast, 0)))?,
        };
        let ty = func.type_of(ctx, pointer);
        let is_whole = |space| {
            ctx.int_bits(func.inst_type(inst)) == Some(ctx.index_bits(ty)) && !ctx.data_layout().is_non_integral(space)
        };
        (op == Op::Cast(CastOp::PtrToInt) && ctx.address_space(ty).is_some_and(is_whole)).then(|| view.address(pointer))
    };
    let (end, start) = (address(0)?, address(1)?);
    if let Some(distance) = end.distance_from(&start) {
        return Some(ctx.int(func.inst_type(inst), distance.into()).into());
    }
    let &[index] = view.terms(end).as_slice() else { return None };
    let is_only_step = end.base == start.base && start.constant_offset() == Some(end.offset) && index.scale == 1;
    (is_only_step && func.type_of(ctx, index.value) == func.inst_type(inst)).then_some(index.value)
}
