//! What `early-cse` and `gvn` share: finding that a dominating instruction already has a value.
//!
//! Both walk the dominator tree in preorder. An instruction that does not dominate the current one will not dominate
//! any later one either, so the tables need no scopes: an entry is dropped when it is found not to dominate.

mod accesses;
mod conditions;
mod expressions;
mod source;

use memopt_ir::{Inst, Op, fold};
use memopt_memssa::{Clobber, Editor};

pub(crate) use self::accesses::{EarlierAccesses, Lookup};
pub(crate) use self::conditions::{Conditions, is_edge_taken};
use self::expressions::Expressions;
pub(crate) use self::source::{Source, check_source, is_uninitialized, read_constant_at};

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
        Self { expressions: Expressions::new(editor.func()), conditions: Conditions::default(), precision }
    }

    /// Removes `inst` if its value is at hand without looking at what memory holds; otherwise notes it for later ones.
    #[inline]
    pub(crate) fn remove_or_note(&mut self, editor: &mut Editor, inst: Inst) -> Option<Removal> {
        self.conditions.substitute(editor, inst);
        let view = editor.view();
        let op = view.func.op(inst);
        if view.func.inst_type(inst) == memopt_ir::Type::VOID && !matches!(op, Op::Call(_)) {
            return None;
        }
        if view.effects().is_dead(inst) {
            editor.erase(inst);
            return Some(Removal::Dead);
        }
        let simpler = fold::simplify(view.ctx, view.func, view.flow, inst).filter(|&value| !is_on_edge(editor, value));
        if let Some(value) = simpler.or_else(|| self.conditions.decide(&view, &self.expressions, inst))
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
        } else if !is_call && !op.is_arithmetic() && op != Op::Phi {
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
        // What a branch has shown about the earlier instruction is picked up by the users, which are all still to come.
        Some(if is_call { Removal::RepeatedCall } else { Removal::Repeated })
    }
}

/// Whether `value` is a load that PRE has put on an edge that is yet to be split. Until then it stands at the end of
/// the edge's source, where it seems to dominate more than it will.
pub(crate) fn is_on_edge(editor: &Editor, value: memopt_ir::Value) -> bool {
    matches!(editor.func().def(value), Some((load, Op::Load(_))) if editor.view().ssa().kind(load).is_none())
}
