//! What would be left of a callee at one call site, in about one unit for each machine instruction.
//!
//! The callee is run on what the site knows. Three things then cost nothing:
//!
//! ```llvm
//! %flag = icmp eq i32 %mode, 0      ; an argument is constant: this folds, and one arm of its branch goes
//! store i32 %x, ptr %out            ; an argument is a slot of the caller, which SROA could then split
//! %size = load i64, ptr %self       ; MemorySSA finds the caller's store, so this would be forwarded
//! ```
//!
//! Cost: the run stops once it is over the limit, so it is short however large the callee is.

use cranelift_entity::{EntityRef, SecondaryMap};
use memopt_ir::{AttrKind, Block, Context, Function, Inst, Op, Type, Value, ValueKind, constant_gep_offset};
use memopt_memssa::{Alias, Clobber, Effects, Location, Size, View};
use smallvec::SmallVec;

use super::is_static_slot;
use crate::Unit;
use crate::utils::block_map::BlockMap;
use crate::utils::constants::{fold_with, taken_target, tested_value};
use crate::utils::copies::{is_intrinsic_call, size_of};

/// What a copy may cost at an ordinary site. Together, these limits give a little less code than LLVM's `-O2` does.
const PLAIN_LIMIT: usize = 30;
/// At a site that most calls of the caller do not reach.
const RARE_LIMIT: usize = 15;
/// For a callee that was declared `inline`.
const HINTED_LIMIT: usize = 65;
/// In a loop the call's own cost is paid many times, and the copy may have invariant parts.
const LOOP_LIMIT: usize = 75;
/// At a cold site, and in a caller that asks for small code.
const COLD_LIMIT: usize = 6;
/// What a call costs besides its instructions: the registers that it clobbers, and what it hides from other passes.
const CALL_PENALTY: usize = 4;
/// Instructions that cost nothing must still be copied, so a callee may have only so many times the limit in all.
const SIZE_FACTOR: usize = 12;

/// How often a call is likely to run, compared with its caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heat {
    Cold,
    Rare,
    Plain,
    InLoop,
}

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) call: Inst,
    pub(super) heat: Heat,
}

/// What the site knows of a value of the callee.
#[derive(Clone, Copy)]
enum Knowledge {
    Constant(Value),
    /// It points so many bytes past the argument at this position.
    Argument(usize, i64),
}

/// The tables of one run, kept for the next.
#[derive(Default)]
pub(super) struct Scratch {
    of_args: Vec<Option<Knowledge>>,
    of_insts: SecondaryMap<Inst, Option<Knowledge>>,
    /// The instructions that have an entry, so that a short run of a long callee is quick to forget.
    known_insts: Vec<Inst>,
    reached: BlockMap<()>,
    queue: Vec<Block>,
}

impl Scratch {
    #[inline]
    fn get(&self, value: Value) -> Option<Knowledge> {
        match value.kind() {
            ValueKind::Inst(inst) => self.of_insts[inst],
            ValueKind::Arg(arg) => self.of_args[arg.index()],
            _ => None,
        }
    }

    fn learn(&mut self, inst: Inst, knowledge: Knowledge) {
        self.of_insts[inst] = Some(knowledge);
        self.known_insts.push(inst);
    }
}

pub(super) fn is_cheap(
    unit: &mut Unit,
    site: Site,
    (callee, size): (&Function, usize),
    is_aggressive: bool,
    may_ask_memory: bool,
    scratch: &mut Scratch,
) -> bool {
    let limit = limit(unit.effects(), site, is_aggressive) + size_of(unit.ctx, unit.func(), site.call) + CALL_PENALTY;
    if size > limit * SIZE_FACTOR {
        return false;
    }
    // The first run takes every load that could be forwarded to be so. Only if that decides is MemorySSA built.
    let mut run = Run::new(unit.effects(), None, site.call, callee, scratch);
    let cost = run.cost(limit);
    if cost.is_some_and(|cost| cost + run.hoped_loads <= limit) {
        return true;
    }
    let could_decide = cost.is_some() || run.hoped_loads > 0 && follows_constant_store(unit.func(), site.call);
    if !may_ask_memory || !could_decide {
        return false;
    }
    let (editor, _) = unit.edit();
    let view = editor.view();
    Run::new(view.effects(), Some(view), site.call, callee, scratch).cost(limit).is_some()
}

/// Whether a constant has just been stored, which the callee may load and branch on.
fn follows_constant_store(func: &Function, call: Inst) -> bool {
    /// About as many instructions as it takes to fill in a small struct.
    const DISTANCE: usize = 12;
    let earlier = std::iter::successors(func.previous_inst(call), |&inst| func.previous_inst(inst));
    earlier.take(DISTANCE).any(|inst| func.as_store(inst).is_some_and(|store| store.value.is_const()))
}

fn limit(effects: Effects, site: Site, is_aggressive: bool) -> usize {
    let call = effects.func.as_call(effects.ctx, site.call).expect("a site is a call");
    if call.has(AttrKind::NoReturn) || effects.func.attrs(effects.ctx).has(AttrKind::MinSize) {
        return 0;
    }
    if site.heat == Heat::Cold || call.has(AttrKind::Cold) || effects.avoids_growth() {
        return COLD_LIMIT;
    }
    let limit = match site.heat {
        Heat::InLoop => LOOP_LIMIT,
        _ if call.has(AttrKind::InlineHint) => HINTED_LIMIT,
        Heat::Rare => RARE_LIMIT,
        _ => PLAIN_LIMIT,
    };
    if is_aggressive { limit * 3 / 2 } else { limit }
}

struct Run<'a> {
    ctx: &'a Context,
    caller: Effects<'a>,
    view: Option<View<'a>>,
    site: Inst,
    callee: &'a Function,
    scratch: &'a mut Scratch,
    /// For each argument that is a slot that could still be split, the accesses that would go with it.
    slot_savings: SmallVec<[Option<usize>; 8]>,
    /// Whether the callee may have written memory, after which the caller's stores say nothing.
    has_written: bool,
    /// The loads that were taken to be forwarded without asking.
    hoped_loads: usize,
    cost: usize,
}

fn is_slot(ctx: &Context, func: &Function, pointer: Value) -> bool {
    let bases = std::iter::successors(Some(pointer), |&it| Some(constant_gep_offset(ctx, func, it)?.0));
    bases.take(4).any(|base| base.as_inst().is_some_and(|inst| is_static_slot(func, inst)))
}

impl<'a> Run<'a> {
    fn new(
        caller: Effects<'a>,
        view: Option<View<'a>>,
        site: Inst,
        callee: &'a Function,
        scratch: &'a mut Scratch,
    ) -> Self {
        let Effects { ctx, func, .. } = caller;
        scratch.known_insts.drain(..).for_each(|inst| scratch.of_insts[inst] = None);
        scratch.of_args.clear();
        scratch.reached.clear();
        scratch.queue.clear();
        let mut slot_savings = SmallVec::new();
        for (arg, &actual) in callee.args().zip(&func.operands(site)[1..]) {
            scratch.of_args.push(match actual.is_const() {
                true => Some(Knowledge::Constant(actual)),
                false => ctx.is_pointer(func.type_of(ctx, actual)).then(|| Knowledge::Argument(arg.index(), 0)),
            });
            slot_savings.push(is_slot(ctx, func, actual).then_some(0));
        }
        Self { ctx, caller, view, site, callee, scratch, slot_savings, has_written: false, hoped_loads: 0, cost: 0 }
    }

    fn constant(&self, value: Value) -> Value {
        if let Some(Knowledge::Constant(constant)) = self.scratch.get(value) { constant } else { value }
    }

    fn argument(&self, value: Value) -> Option<(usize, i64)> {
        let Knowledge::Argument(position, offset) = self.scratch.get(value)? else { return None };
        Some((position, offset))
    }

    /// The cost of the blocks that the site can reach, unless it is over `limit`.
    fn cost(&mut self, limit: usize) -> Option<usize> {
        let callee = self.callee;
        self.scratch.queue.push(callee.entry());
        let mut next = 0;
        while let Some(&block) = self.scratch.queue.get(next) {
            next += 1;
            let tested = tested_value(callee, block);
            let mut taken = None;
            for inst in callee.insts(block) {
                if callee.op(inst).is_terminator() {
                    taken = tested.and_then(|tested| taken_target(self.ctx, callee, inst, self.constant(tested)));
                }
                self.cost += if taken.is_some() { 0 } else { self.visit(inst) };
                if self.cost > limit {
                    return None;
                }
            }
            for target in callee.successors(block).filter(|&target| taken.is_none_or(|taken| taken == target)) {
                if self.scratch.reached.get(target).is_none() {
                    self.scratch.reached.insert(target, ());
                    self.scratch.queue.push(target);
                }
            }
        }
        Some(self.cost)
    }

    /// What `inst` costs.
    fn visit(&mut self, inst: Inst) -> usize {
        let (ctx, callee) = (self.ctx, self.callee);
        let (op, operands) = (callee.op(inst), callee.operands(inst));
        if operands.iter().any(|&operand| self.constant(operand) != operand)
            && let Some(folded) = fold_with(ctx, callee, (callee, inst), |operand| self.constant(operand))
        {
            if folded.is_const() {
                self.scratch.learn(inst, Knowledge::Constant(folded));
            }
            return 0;
        }
        match op {
            Op::Ret | Op::Alloca { .. } => return 0,
            Op::Gep(_) => {
                if let Some((base, step)) = constant_gep_offset(ctx, callee, inst.into())
                    && let Some((position, offset)) = self.argument(base)
                {
                    self.scratch.learn(inst, Knowledge::Argument(position, offset.wrapping_add(step)));
                    return 0;
                }
            }
            Op::Load(access) | Op::Store(access) if access.is_simple() => {
                let is_store = matches!(op, Op::Store(_));
                if is_store {
                    self.has_written = true;
                    self.give_away(operands[0]);
                }
                let Some((position, offset)) = self.argument(operands[usize::from(is_store)]) else { return 1 };
                if !is_store && !self.has_written && self.is_forwarded(inst, position, offset) {
                    return 0;
                }
                let Some(savings) = &mut self.slot_savings[position] else { return 1 };
                *savings += 1;
                return 0;
            }
            Op::ICmp(relation) if ctx.is_zero(operands[1]) && self.points_to_slot(operands[0]) => {
                let holds = memopt_ir::Const::bool(relation != memopt_ir::IntPred::Eq);
                self.scratch.learn(inst, Knowledge::Constant(holds.into()));
                return 0;
            }
            Op::Call(_) if callee.intrinsic(ctx, inst) == Some(memopt_ir::Intrinsic::IsConstant) => {
                let answer = memopt_ir::Const::bool(self.constant(operands[1]).is_const());
                self.scratch.learn(inst, Knowledge::Constant(answer.into()));
                return 0;
            }
            Op::Call(_) if is_intrinsic_call(ctx, callee, inst) => {
                self.has_written |= callee.as_mem_intrinsic(ctx, inst).is_some();
                return size_of(ctx, callee, inst);
            }
            _ => {}
        }
        operands.iter().for_each(|&operand| self.give_away(operand));
        if op.call_sig().is_none() {
            return size_of(ctx, callee, inst);
        }
        self.has_written = true;
        // A call through a constant argument becomes direct, and may be inlined in its turn.
        let becomes_direct = self.constant(operands[0]) != operands[0];
        if becomes_direct { 0 } else { size_of(ctx, callee, inst) + CALL_PENALTY }
    }

    fn points_to_slot(&self, value: Value) -> bool {
        self.argument(value).is_some_and(|(position, _)| self.slot_savings[position].is_some())
    }

    /// Notes a use of `value` that SROA cannot follow. If it is a slot, its accesses stay after all.
    fn give_away(&mut self, value: Value) {
        if let Some((position, _)) = self.argument(value) {
            self.cost += self.slot_savings[position].take().unwrap_or(0);
        }
    }

    /// Whether `load`, at `offset` from an argument, reads what a store of the caller has just written.
    fn is_forwarded(&mut self, load: Inst, position: usize, offset: i64) -> bool {
        let Some(view) = self.view else {
            self.hoped_loads += 1;
            return true;
        };
        let Some(stored) = self.stored_value(view, position, offset, self.callee.inst_type(load)) else { return false };
        if stored.is_const() {
            self.scratch.learn(load, Knowledge::Constant(stored));
        }
        true
    }

    fn stored_value(&self, view: View, position: usize, offset: i64, ty: Type) -> Option<Value> {
        let func = self.caller.func;
        let mut address = view.address(func.operand(self.site, position + 1));
        address.offset = address.offset.checked_add(offset)?;
        let location = Location::new(address, Size::Exact(self.ctx.store_bytes(ty)?));
        let state = view.ssa().state_before_inst(func, self.site);
        let Clobber::Def(def) = view.clobber_since(state, &location, None) else { return None };
        let store = func.as_store(def).filter(|store| func.type_of(self.ctx, store.value) == ty)?;
        (view.alias(&view.location(def)?, &location) == Alias::Must).then_some(store.value)
    }
}
