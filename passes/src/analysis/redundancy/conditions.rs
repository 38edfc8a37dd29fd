//! What the branches on the way to a block say about values: that a condition is true, or an integer is a constant.
//!
//! A pointer is never replaced because it compares equal to another: the two may differ in provenance.
//! Facts are looked up at each use, and not pushed to all uses, so one flag that guards many blocks stays linear.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use memopt_ir::facts::implications;
use memopt_ir::{Arg, Block, Const, Function, Inst, Intrinsic, Op, Value, ValueKind};
use memopt_memssa::{Editor, View};
use smallvec::SmallVec;

use super::expressions::Expressions;
use crate::utils::tables::filled;

/// A condition built from more `and`s and `or`s than this is not taken further apart.
const MAX_FACTS_PER_BRANCH: usize = 16;

/// A value's constant, in the blocks that `scope` dominates.
#[derive(Clone, Copy, Default)]
struct Fact {
    scope: PackedOption<Block>,
    constant: PackedOption<Const>,
}

pub(crate) struct Conditions {
    of_inst: SecondaryMap<Inst, Fact>,
    of_arg: SecondaryMap<Arg, Fact>,
}

impl Conditions {
    pub(crate) fn new(func: &Function) -> Self {
        let count = if func.block_capacity() > 1 { func.inst_capacity() } else { 0 };
        Self { of_inst: filled(count), of_arg: SecondaryMap::new() }
    }

    /// Learns from the branch into `block`, if it has only one.
    pub(crate) fn enter(&mut self, view: &View, block: Block) {
        let func = view.func;
        let mut edges = func.uses(block);
        let Some(edge) = edges.next().filter(|_| edges.next().is_none()) else { return };
        let (terminator, position) = (func.user(edge), func.use_position(edge));
        let constant = match func.op(terminator) {
            Op::CondBr => Const::bool(position == 1),
            Op::Switch if position > 1 => {
                func.operand(terminator, position - 1).as_const().expect("a case is a constant")
            }
            _ => return,
        };
        self.learn(view, func.operand(terminator, 0), constant, block);
    }

    /// Learns from `call`, if it is an `llvm.assume`. What comes before it in its block has been visited already.
    #[inline]
    pub(crate) fn note_assumption(&mut self, view: &View, call: Inst) {
        if view.ssa().kind(call).is_none() && view.func.intrinsic(view.ctx, call) == Some(Intrinsic::Assume) {
            self.learn(view, view.func.operand(call, 1), Const::TRUE, view.func.block_of(call));
        }
    }

    fn learn(&mut self, view: &View, value: Value, constant: Const, scope: Block) {
        let (ctx, func) = (view.ctx, view.func);
        let mut facts: SmallVec<[(Value, Const); 4]> = smallvec::smallvec![(value, constant)];
        for _ in 0..MAX_FACTS_PER_BRANCH {
            let Some((value, constant)) = facts.pop() else { return };
            if self.lookup(view, value, scope).is_some() {
                continue;
            }
            let fact = Fact { scope: scope.into(), constant: constant.into() };
            match value.kind() {
                ValueKind::Inst(inst) => self.of_inst[inst] = fact,
                ValueKind::Arg(arg) => self.of_arg[arg] = fact,
                _ => {}
            }
            implications(ctx, func, value, constant, &mut facts);
        }
    }

    /// The constant that `value` is somewhere, and the block that dominates those places.
    #[inline(always)]
    fn fact(&self, value: Value) -> Option<(Const, Block)> {
        let fact = match value.kind() {
            ValueKind::Inst(inst) => self.of_inst.get(inst)?,
            ValueKind::Arg(arg) => self.of_arg.get(arg)?,
            _ => return None,
        };
        Some((fact.constant.expand()?, fact.scope.expand()?))
    }

    #[inline]
    fn lookup(&self, view: &View, value: Value, block: Block) -> Option<Const> {
        self.fact(value).filter(|&(_, scope)| view.flow.dom.dominates(scope, block)).map(|fact| fact.0)
    }

    /// Replaces each operand of `inst` that is known to be a constant there.
    #[inline]
    pub(crate) fn substitute(&self, editor: &mut Editor, inst: Inst) {
        let has_fact = |&operand: &Value| self.fact(operand).is_some();
        // A phi's operands are used in its predecessors.
        if editor.func().operands(inst).iter().any(has_fact) && !matches!(editor.func().op(inst), Op::Phi) {
            self.substitute_each(editor, inst);
        }
    }

    #[inline(never)]
    fn substitute_each(&self, editor: &mut Editor, inst: Inst) {
        let block = editor.func().block_of(inst);
        for position in 0..editor.func().operands(inst).len() {
            if let Some(constant) = self.lookup(&editor.view(), editor.func().operand(inst, position), block) {
                editor.values_mut().set_operand(inst, position, constant.into());
            }
        }
    }

    /// The value of `inst`, if it is a comparison and the outcome of the opposite one is known.
    #[inline]
    pub(crate) fn decide(&self, view: &View, expressions: &Expressions, inst: Inst) -> Option<Value> {
        let func = view.func;
        let opposite = match func.op(inst) {
            Op::ICmp(condition) => Op::ICmp(condition.inverse()),
            Op::FCmp(condition) => Op::FCmp(condition.inverse()),
            _ => return None,
        };
        let earlier = expressions.find_comparison(func, opposite, func.operand(inst, 0), func.operand(inst, 1))?;
        self.lookup(view, earlier.into(), func.block_of(inst)).map(|known| Const::bool(known == Const::FALSE).into())
    }
}
