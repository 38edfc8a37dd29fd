//! Small random control-flow graphs, with parallel edges, unreachable blocks and irreducible cycles.

use std::collections::BTreeSet;

use memopt_ir::{Context, Cursor, DataLayout, Function, Global, Op, Position, Type, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The same cases on every run.
pub fn config() -> ProptestConfig {
    ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Block 0 is the entry, and nothing leads to it.
#[derive(Clone, Debug)]
pub struct Graph {
    pub successors: Vec<Vec<usize>>,
}

pub fn arbitrary_graph() -> impl Strategy<Value = Graph> {
    let targets = |count: usize| prop_oneof![1 => Just(Vec::new()), 8 => vec(1..count, 1..4)];
    (2..12usize).prop_flat_map(move |count| vec(targets(count), count)).prop_map(|successors| Graph { successors })
}

impl Graph {
    pub fn len(&self) -> usize {
        self.successors.len()
    }

    /// The blocks on paths that start at one of `starts` and never touch `avoided`.
    pub fn reach(&self, starts: impl IntoIterator<Item = usize>, avoided: Option<usize>) -> BTreeSet<usize> {
        let (mut seen, mut stack): (BTreeSet<usize>, Vec<usize>) = (BTreeSet::new(), starts.into_iter().collect());
        while let Some(block) = stack.pop() {
            if Some(block) != avoided && seen.insert(block) {
                stack.extend(&self.successors[block]);
            }
        }
        seen
    }

    pub fn reachable(&self) -> BTreeSet<usize> {
        self.reach([0], None)
    }

    /// A function with only terminators, whose blocks have the graph's indices.
    pub fn build(&self) -> (Context, Function) {
        let ctx = Context::new(DataLayout::parse("").expect("the empty layout is valid"));
        let mut func = Function::new(Global::from_u32(0), &[]);
        let blocks: Vec<_> = (0..self.len()).map(|_| func.create_block()).collect();
        for (&block, targets) in blocks.iter().zip(&self.successors) {
            func.append_block(block);
            let case = |(number, &target): (usize, &usize)| {
                [ctx.uint(Type::I32, number as u128).into(), blocks[target].into()]
            };
            let operands: Vec<Value> = targets.iter().enumerate().flat_map(case).collect();
            let op = if targets.is_empty() { Op::Ret } else { Op::Switch };
            Cursor::new(&ctx, &mut func, Position::End(block)).inst(op, Type::VOID, &operands);
        }
        (ctx, func)
    }
}
