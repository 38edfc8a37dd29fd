//! The three SSA tools, against running the function with the variable kept in a cell.

mod graphs;

use std::collections::{BTreeMap, BTreeSet};

use graphs::{Graph, arbitrary_graph, config};
use memopt_ir::cfg::Flow;
use memopt_ir::ssa::{Event, Promoter, SsaBuilder, SsaUpdater};
use memopt_ir::{Block, Const, Context, Cursor, Function, Inst, Op, Type, Value};
use pretty_assertions::assert_eq;
use proptest::collection::vec;
use proptest::prelude::*;

/// A function in which each block reads the variable, and then perhaps writes it.
struct Program {
    ctx: Context,
    func: Function,
    graph: Graph,
    /// For each block, the instruction whose operand is to be the value read.
    observers: Vec<Inst>,
    writes: Vec<Option<u8>>,
}

fn arbitrary_program() -> impl Strategy<Value = (Graph, Vec<Option<u8>>, Vec<usize>)> {
    (arbitrary_graph(), vec(proptest::option::weighted(0.3, 0..4u8), 12), vec(0..6usize, 200))
}

impl Program {
    fn new(graph: Graph, writes: Vec<Option<u8>>) -> Self {
        let (ctx, mut func) = graph.build();
        let observe = |block: Block| {
            let end = func.terminator(block);
            Cursor::before(&ctx, &mut func, end).inst(Op::Freeze, Type::I8, &[ctx.poison(Type::I8).into()])
        };
        let observers = (0..graph.len() as u32).map(Block::from_u32).map(observe).collect();
        Self { ctx, func, graph, observers, writes }
    }

    fn blocks(&self) -> impl DoubleEndedIterator<Item = (usize, Block)> + use<> {
        (0..self.graph.len()).map(|index| (index, Block::from_u32(index as u32)))
    }

    fn written(&self, block: usize) -> Option<Value> {
        self.writes[block].map(|number| self.ctx.uint(Type::I8, number.into()).into())
    }

    /// Follows many paths, and compares each value read with the last one written.
    fn check(&self, choices: &[usize]) {
        let (func, flow) = (&self.func, Flow::new(&self.func));
        for path in choices.chunks(20) {
            let (mut block, mut cell, mut phis) = (0, None, BTreeMap::<Value, Value>::new());
            for &choice in path {
                let evaluate = |value: Value| phis.get(&value).copied().unwrap_or(value);
                let read = func.operand(self.observers[block], 0);
                assert!(flow.is_available(func, read, self.observers[block]));
                assert!(!self.ctx.is_poison(evaluate(read)));
                if let Some(expected) = cell {
                    assert_eq!(evaluate(read), expected);
                }
                cell = self.written(block).or(cell);
                let targets = &self.graph.successors[block];
                let Some(&next) = targets.get(choice % targets.len().max(1)) else { break };
                let [from, to] = [block, next].map(|index| Block::from_u32(index as u32));
                let incoming = |phi: Inst| evaluate(func.incoming_from(phi, from).expect("a phi covers every edge"));
                let entered: Vec<_> = func.phis(to).map(|phi| (phi.into(), incoming(phi))).collect();
                phis.extend(entered);
                block = next;
            }
        }
        for (_, block) in self.blocks() {
            assert!(func.phis(block).all(|phi| func.incoming(phi).len() == func.predecessors(block).count()));
        }
    }

    /// Checks that each reachable phi can have two values.
    fn check_phis_are_needed(&self) {
        for phi in self.graph.reachable().into_iter().flat_map(|block| self.func.phis(Block::from_u32(block as u32))) {
            let (mut seen, mut stack) = (BTreeSet::new(), vec![Value::from(phi)]);
            while let Some(value) = stack.pop() {
                if let (true, Some(inner)) = (seen.insert(value), value.as_inst()) {
                    stack.extend(self.func.incoming(inner).map(|(value, _)| value));
                }
            }
            assert!(seen.iter().filter(|value| value.is_const()).count() > 1);
        }
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_builder_gives_minimal_ssa((graph, writes, choices) in arbitrary_program(), seal_early: bool) {
        let mut program = Program::new(graph, writes);
        let mut builder = SsaBuilder::new();
        let variable = builder.declare(Type::I8);
        for (index, block) in program.blocks() {
            if seal_early && program.func.predecessors(block).all(|source| source < block) {
                builder.seal(&program.ctx, &mut program.func, block);
            }
            let value = builder.read(&program.ctx, &mut program.func, variable, block);
            program.func.set_operand(program.observers[index], 0, value);
            if let Some(value) = program.written(index) {
                builder.write(variable, block, value);
            }
        }
        builder.finish(&program.ctx, &mut program.func);
        program.check(&choices);
        program.check_phis_are_needed();
    }

    #[test]
    fn the_updater_finds_the_reaching_value((graph, writes, choices) in arbitrary_program()) {
        let mut program = Program::new(graph, writes);
        // The second updater finds the first one's phis in its way.
        for _ in 0..2 {
            let mut updater = SsaUpdater::new(Type::I8);
            for (index, block) in program.blocks() {
                program.written(index).into_iter().for_each(|value| updater.define(block, value));
            }
            for (index, block) in program.blocks().rev() {
                let value = updater.value_at_start(&program.ctx, &mut program.func, block);
                program.func.set_operand(program.observers[index], 0, value);
            }
            program.check(&choices);
        }
    }

    #[test]
    fn the_promoter_finds_the_reaching_value((graph, writes, choices) in arbitrary_program(), rewrites: u16) {
        let mut program = Program::new(graph, writes);
        let (mut events, mut reads) = (Vec::new(), Vec::new());
        for (index, _) in program.blocks().rev() {
            let (at, written) = (program.observers[index], program.written(index));
            let read = Cursor::before(&program.ctx, &mut program.func, at).inst(Op::VaArg, Type::I8, &[]);
            program.func.set_operand(at, 0, read.into());
            // Writing back what was read changes nothing.
            let value = written.or((rewrites >> index & 1 == 1).then_some(read.into()));
            events.extend(value.map(|value| Event::Write { at, value }));
            events.push(Event::Read(read));
            reads.push(read);
        }
        let (flow, initial) = (Flow::new(&program.func), program.ctx.undef(Type::I8).into());
        Promoter::new().promote(&program.ctx, &mut program.func, &flow, Type::I8, Const::FALSE.into(), &events, initial);
        reads.into_iter().for_each(|read| program.func.erase(read));
        program.check(&choices);
    }
}
