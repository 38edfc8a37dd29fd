//! The shape of a body: its blocks, its phis, and that each definition dominates its uses.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Check, Subject, VerifyError};
use crate::cfg::Flow;
use crate::{Attachments, Block, CallSig, Const, Context, Function, Inst, Md, MdKind, Op, Type, Value, ValueKind};

/// What one thread has already found to be valid, and its scratch memory.
#[derive(Default)]
pub(super) struct Memo {
    /// A call's description and its callee, where the arguments have exactly the parameters' types.
    pub calls: FxHashSet<(CallSig, Option<Const>)>,
    /// Attachments whose validity does not depend on the instruction.
    pub attachments: FxHashSet<(MdKind, Md)>,
    /// Alias scopes. Inlining puts each in many lists.
    pub scopes: FxHashSet<Option<Md>>,
    /// The subprogram that each scope is in, and the outermost one of each `inlinedAt` location.
    pub subprograms: FxHashMap<Md, Md>,
    pub tbaa: super::tbaa::Types,
    types: Vec<Type>,
    edges: Vec<Edges>,
}

/// The edges from one block into the block being checked, and what the current phi says of them.
#[derive(Clone, Copy, Default)]
struct Edges {
    target: Option<Block>,
    count: u32,
    phi: Option<(Inst, Value)>,
    entries: u32,
}

pub(super) struct BodyChecker<'a> {
    pub ctx: &'a Context,
    pub func: &'a Function,
    pub memo: &'a mut Memo,
    /// The function's `!dbg`.
    pub subprogram: Option<Md>,
    /// The type of the first `landingpad` or `resume`, which all others must have.
    pub exception_type: Option<Type>,
    flow: Flow,
}

impl<'a> BodyChecker<'a> {
    pub fn check(ctx: &'a Context, func: &'a Function, memo: &'a mut Memo) -> Result<(), VerifyError> {
        let global = func.global();
        check_blocks(func)?;
        memo.edges.clear();
        memo.edges.resize(func.block_capacity(), Edges::default());
        let subprogram = ctx.attachments(ctx.global(global).metadata).first().filter(|entry| entry.0 == MdKind::DBG);
        let subprogram = subprogram.map(|entry| entry.1);
        let mut checker = Self { ctx, func, memo, subprogram, exception_type: None, flow: Flow::new(func) };
        let mut types = std::mem::take(&mut checker.memo.types);
        let mut last_location = None;
        for block in func.blocks() {
            let (mut phi_edges, mut follows_phi) = (None, true);
            for inst in func.insts(block) {
                let subject = Subject::Inst(global, inst);
                let op = func.op(inst);
                let verdict = checker.operands(inst, block, &mut types).and_then(|()| match op {
                    Op::Phi if !follows_phi => Err("the phis of a block must come first".into()),
                    Op::Phi => {
                        let edge_count = *phi_edges.get_or_insert_with(|| checker.count_edges(block));
                        checker.phi(inst, block, edge_count, &types)
                    }
                    _ if op.is_pad() && !follows_phi => {
                        Err("a pad must be the first instruction after the phis".into())
                    }
                    _ if op.is_terminator() && func.next_inst(inst).is_some() => {
                        Err("a terminator must end its block".into())
                    }
                    _ => checker.instruction(inst, op, &types),
                });
                follows_phi = matches!(op, Op::Phi);
                verdict.map_err(|rule| VerifyError::new(subject, rule))?;
                if func.attachments(inst) != Attachments::EMPTY {
                    checker.attachments(inst).map_err(|rule| VerifyError::new(subject, rule))?;
                }
                checker
                    .debug_info(inst, &mut last_location)
                    .map_err(|rule| VerifyError::in_debug_info(subject, rule))?;
            }
        }
        checker.memo.types = types;
        Ok(())
    }

    /// Checks that each operand exists and is available, and collects their types.
    #[inline]
    fn operands(&self, inst: Inst, block: Block, types: &mut Vec<Type>) -> Check {
        let (func, operands) = (self.func, self.func.operands(inst));
        let is_phi = matches!(func.op(inst), Op::Phi);
        types.clear();
        for (position, &operand) in operands.iter().enumerate() {
            ensure!(operand != Value::PENDING, "an operand was never filled in");
            if let ValueKind::Inst(def) = operand.kind() {
                ensure!(func.is_live(def), "an operand has been erased");
                let is_available = match operands.get(position + 1).and_then(|source| source.as_block()) {
                    Some(source) if is_phi => self.reaches_edge(def, source, block),
                    _ if func.block_of(def) == block => {
                        func.comes_before(def, inst) || !self.flow.cfg.is_reachable(block)
                    }
                    _ => self.reaches_block(def, block),
                };
                ensure!(is_available, "the definition of '{}' does not dominate this use", self.show(operand));
            }
            types.push(func.type_of(self.ctx, operand));
        }
        Ok(())
    }

    #[cold]
    fn show(&self, value: Value) -> String {
        crate::print::FunctionPrinter::new(self.ctx, self.func).operand(value)
    }

    /// Whether the value of `def` exists at the start of another block. Anything goes where control never comes.
    #[inline]
    fn reaches_block(&self, def: Inst, block: Block) -> bool {
        let from = self.func.block_of(def);
        let dominates = match (self.func.op(def), self.func.operands(def)) {
            // An invoke has its result only on its normal edge.
            (Op::Invoke(_), [.., normal, _]) => normal.as_block().is_some_and(|normal| {
                self.flow.dom.dominates(normal, block)
                    && self.flow.cfg.is_reachable(from)
                    && self.flow.edge_dominates_target(from, normal)
            }),
            _ => self.flow.dom.dominates(from, block),
        };
        dominates || !self.flow.cfg.is_reachable(block)
    }

    fn reaches_edge(&self, def: Inst, source: Block, target: Block) -> bool {
        match (self.func.op(def), self.func.operands(def)) {
            _ if self.func.block_of(def) != source => self.reaches_block(def, source),
            (Op::Invoke(_), [.., normal, _]) => *normal == target.into() || !self.flow.cfg.is_reachable(source),
            _ => true,
        }
    }

    /// Notes how many edges enter `block` from each predecessor, and returns the total.
    fn count_edges(&mut self, block: Block) -> usize {
        let note = |&source: &Block| {
            let edges = &mut self.memo.edges[source.index()];
            let count = if edges.target == Some(block) { edges.count + 1 } else { 1 };
            *edges = Edges { target: Some(block), count, ..Edges::default() };
        };
        self.func.predecessors(block).inspect(note).count()
    }

    fn phi(&mut self, phi: Inst, block: Block, edge_count: usize, types: &[Type]) -> Check {
        let ty = self.func.inst_type(phi);
        ensure!(ty != Type::TOKEN && super::typing::is_value_type(self.ctx, ty), "a phi cannot have this type");
        ensure!(
            types.chunks(2).all(|pair| pair == [ty, Type::LABEL]),
            "a phi takes pairs of a value of its type and a block"
        );
        ensure!(types.len() == 2 * edge_count, "a phi must have one entry for each edge into its block");
        for (value, source) in self.func.incoming(phi) {
            let edges = &mut self.memo.edges[source.index()];
            match edges.phi {
                Some((seen, first)) if seen == phi => {
                    ensure!(first == value, "a phi has different values for the same predecessor");
                    edges.entries += 1;
                }
                _ => (edges.phi, edges.entries) = (Some((phi, value)), 1),
            }
            let is_an_edge = edges.target == Some(block) && edges.entries <= edges.count;
            ensure!(is_an_edge, "this phi's entry for '{}' matches no edge into its block", self.show(source.into()));
        }
        self.fast_math_flags(phi)
    }
}

/// What must hold before the control-flow graph can be read at all.
fn check_blocks(func: &Function) -> Result<(), VerifyError> {
    let in_header = |rule| VerifyError::new(Subject::Global(func.global()), rule);
    let entry = func.blocks().next().ok_or_else(|| in_header("a definition must have a block"))?;
    for block in func.blocks() {
        let last = func.last_inst(block).ok_or_else(|| in_header("a block is empty"))?;
        let mut targets = func.operands(last).iter().filter_map(|operand| operand.as_block());
        let rule = match targets.find(|&target| target == entry || !func.is_placed(target)) {
            _ if !func.op(last).is_terminator() => "a block must end with a terminator",
            Some(target) if target == entry => "nothing may branch to the entry block",
            Some(_) => "this branches to a block that is not in the function",
            None => match func.users(block).find(|&user| !func.is_live(user) || !func.op(user).is_terminator()) {
                Some(user) => {
                    return Err(VerifyError::new(
                        Subject::Inst(func.global(), user),
                        "only a placed terminator can use a block",
                    ));
                }
                None => continue,
            },
        };
        return Err(VerifyError::new(Subject::Inst(func.global(), last), rule));
    }
    match func.address_label(entry) {
        Some(_) => Err(in_header("the address of the entry block cannot be taken")),
        None => Ok(()),
    }
}
