//! A function, cut down to what it does with pointers.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use memopt_ir::cfg::Cfg;
use memopt_ir::{AttrKind, Block, CastOp, Global, Inst, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::address::Addresses;
use crate::{Effects, InitialBytes, has_exact_body};

/// A larger access is no access of a field.
const MAX_ACCESS_BYTES: u64 = 64;

#[derive(Clone, Copy, Debug)]
pub(super) enum Operand {
    Null,
    Unknown,
    Variable(Value),
    /// A pointer into the middle of the variable's block. Such a pointer is not followed.
    Interior(Value),
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Allocate(Value),
    /// The value becomes any one of the operands.
    Choose(Value, Vec<Operand>),
    Load {
        to: Value,
        base: Operand,
        cell: i64,
    },
    Store {
        base: Operand,
        cell: i64,
        from: Operand,
    },
    /// An access of these cells as something other than one pointer.
    Scalar {
        base: Operand,
        cells: Range<i64>,
        writes: bool,
    },
    GiveUp(Operand),
    Call {
        callee: Global,
        args: Vec<Operand>,
        result: Option<Value>,
    },
    /// The function is entered in a way that is not followed.
    Enter(Global),
    Return(Operand),
}

#[derive(Clone, Default)]
pub(super) struct BlockProgram {
    pub(super) steps: Vec<Step>,
    /// Each successor's place in [`Program::blocks`], with what its phis get.
    pub(super) edges: Vec<(usize, Vec<(Value, Operand)>)>,
    /// The variables that are used later, the block's own phis aside.
    pub(super) live: FxHashSet<Value>,
}

pub(super) struct Program {
    /// `None` for a parameter that is no pointer.
    pub(super) params: Vec<Option<Value>>,
    /// In reverse postorder.
    pub(super) blocks: Vec<BlockProgram>,
    /// The place of the block that defines each variable.
    pub(super) homes: FxHashMap<Value, usize>,
}

struct Translator<'a> {
    effects: Effects<'a>,
    addresses: Addresses,
    cell_bytes: i64,
    steps: Vec<Step>,
    /// Each use of a variable, with its block.
    uses: Vec<(Value, usize)>,
    block: usize,
}

impl Program {
    /// `None` if finding the live variables takes more than `budget` steps for each instruction.
    pub(super) fn new(effects: Effects, cell_bytes: i64, budget: usize) -> Option<Self> {
        let (func, cfg) = (effects.func, Cfg::new(effects.func));
        let order = cfg.reverse_postorder();
        let mut places = SecondaryMap::<Block, usize>::new();
        order.iter().enumerate().for_each(|(place, &block)| places[block] = place);
        let (addresses, steps, uses, block) = Default::default();
        let mut translator = Translator { effects, addresses, cell_bytes, steps, uses, block };
        let params: Vec<_> =
            func.args().map(|arg| Some(arg.into()).filter(|&arg| translator.is_pointer(arg))).collect();
        let mut program =
            Self { homes: params.iter().flatten().map(|&param| (param, 0)).collect(), params, blocks: Vec::new() };
        for (place, &block) in order.iter().enumerate() {
            translator.block = place;
            for inst in func.insts(block) {
                program.homes.extend(translator.is_pointer(inst.into()).then_some((inst.into(), place)));
                translator.inst(inst);
            }
            let mut edge = |&next: &Block| {
                let phis = func.phis(next).filter(|&phi| func.inst_type(phi) == Type::PTR);
                let arms =
                    phis.filter_map(|phi| Some((phi.into(), translator.operand(func.incoming_from(phi, block)?))));
                (places[next], arms.collect())
            };
            let edges = cfg.successors(block).iter().map(&mut edge).collect();
            program.blocks.push(BlockProgram {
                steps: std::mem::take(&mut translator.steps),
                edges,
                live: FxHashSet::default(),
            });
        }
        let mut steps_left = budget.saturating_mul(func.all_insts().count());
        while let Some((variable, place)) = translator.uses.pop() {
            steps_left = steps_left.checked_sub(1)?;
            if program.homes.get(&variable) != Some(&place) && program.blocks[place].live.insert(variable) {
                let reachable = cfg.predecessors(order[place]).iter().filter(|&&from| cfg.is_reachable(from));
                translator.uses.extend(reachable.map(|&from| (variable, places[from])));
            }
        }
        Some(program)
    }
}

impl Translator<'_> {
    fn is_pointer(&self, value: Value) -> bool {
        value.as_block().is_none() && self.effects.func.type_of(self.effects.ctx, value) == Type::PTR
    }

    /// The base of a pointer, and its offset from that if it is constant.
    fn split(&mut self, pointer: Value) -> (Operand, Option<i64>) {
        let ctx = self.effects.ctx;
        if !self.is_pointer(pointer) {
            return (Operand::Unknown, None);
        } else if ctx.is_undef_or_poison(pointer) || ctx.is_zero(pointer) && !self.effects.is_null_valid() {
            return (Operand::Null, Some(0));
        }
        let address = self.addresses.of(self.effects, pointer);
        if address.base.is_const() || !self.is_pointer(address.base) {
            return (Operand::Unknown, None);
        }
        self.uses.push((address.base, self.block));
        (Operand::Variable(address.base), address.constant_offset())
    }

    fn operand(&mut self, value: Value) -> Operand {
        match self.split(value) {
            (Operand::Variable(base), offset) if offset != Some(0) => Operand::Interior(base),
            (operand, _) => operand,
        }
    }

    fn give_up(&mut self, value: Value) {
        let operand = self.operand(value);
        self.steps
            .extend(matches!(operand, Operand::Variable(_) | Operand::Interior(_)).then_some(Step::GiveUp(operand)));
    }

    /// A load or store of `value`. Returns whether it is one of a whole pointer in a known cell.
    fn access(&mut self, pointer: Value, value: Value, writes: bool) -> bool {
        let Effects { ctx, func, .. } = self.effects;
        let (base, offset) = self.split(pointer);
        let bytes = ctx.store_bytes(func.type_of(ctx, value)).filter(|&bytes| (1..=MAX_ACCESS_BYTES).contains(&bytes));
        let Some((start, bytes)) = offset.filter(|&offset| i32::try_from(offset).is_ok()).zip(bytes) else {
            self.give_up(pointer);
            return false;
        };
        let cell = start.div_euclid(self.cell_bytes);
        let is_link = self.is_pointer(value) && start % self.cell_bytes == 0;
        let step = match (is_link, writes) {
            (true, true) => Step::Store { base, cell, from: self.operand(value) },
            (true, false) => Step::Load { to: value, base, cell },
            (false, _) => {
                Step::Scalar { base, cells: cell..(start + bytes as i64 - 1).div_euclid(self.cell_bytes) + 1, writes }
            }
        };
        self.steps.push(step);
        is_link
    }

    fn inst(&mut self, inst: Inst) {
        let (func, result) = (self.effects.func, Some(Value::from(inst)).filter(|&value| self.is_pointer(value)));
        let operands = func.operands(inst);
        let is_followed = match func.op(inst) {
            Op::Phi | Op::ICmp(_) => true,
            Op::Load(_) => self.access(operands[0], inst.into(), false),
            Op::Store(_) => {
                if !self.access(operands[1], operands[0], true) {
                    self.give_up(operands[0]);
                }
                true
            }
            Op::Select if result.is_some() => {
                let arms = operands[1..].iter().map(|&arm| self.operand(arm)).collect();
                self.steps.push(Step::Choose(inst.into(), arms));
                true
            }
            Op::Gep(_) | Op::Cast(CastOp::BitCast)
                if result.is_some_and(|result| self.addresses.of(self.effects, result).base != result) =>
            {
                true
            }
            Op::Ret => {
                let value = operands.first().map_or(Operand::Null, |&value| self.operand(value));
                self.steps.push(Step::Return(value));
                true
            }
            Op::Call(_) | Op::Invoke(_) | Op::CallBr(_) if self.call(inst, result) => true,
            _ => {
                operands.iter().for_each(|&operand| self.give_up(operand));
                false
            }
        };
        self.steps.extend(result.filter(|_| !is_followed).map(|result| Step::Choose(result, vec![Operand::Unknown])));
    }

    /// Returns whether the call is followed.
    fn call(&mut self, inst: Inst, result: Option<Value>) -> bool {
        let (effects, call) = (self.effects, self.effects.call(inst));
        let callee = call.target.filter(|&callee| has_exact_body(effects.ctx, callee));
        let is_external = call.target.is_some_and(|callee| effects.ctx.global(callee).is_declaration());
        let fixed = effects.ctx.function_type(call.sig.signature).map_or(0, |ty| ty.params.len());
        let is_copied = [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated]
            .iter()
            .any(|&kind| call.find_arg(kind).is_some());
        let has_one_pointer = call.args.iter().filter(|&&arg| self.is_pointer(arg)).count() == 1;
        if !call.sig.bundles.is_empty() {
            // A bundle may give its operands to anyone.
        } else if let Some(result) =
            result.filter(|_| is_external && call.args.iter().all(|&arg| !self.is_pointer(arg)))
            && effects.allocation(inst).is_some_and(|allocation| allocation.initial != InitialBytes::Unknown)
        {
            self.steps.push(Step::Allocate(result));
            return true;
        } else if is_external && result.is_none() && has_one_pointer && effects.freed_pointer(inst).is_some() {
            return true;
        } else if let Some(callee) = callee
            // An exception would leave the callee in the middle, with a heap that no return shows.
            && matches!(effects.func.op(inst), Op::Call(_))
            && call.args.len() == fixed
            && !is_copied
        {
            let args = call.args.iter().map(|&arg| self.operand(arg)).collect();
            self.steps.push(Step::Call { callee, args, result });
            return true;
        }
        self.steps.extend(callee.map(Step::Enter));
        false
    }
}
