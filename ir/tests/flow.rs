//! The control-flow analyses, against their definitions.

mod graphs;

use std::collections::BTreeSet;

use graphs::{Graph, arbitrary_graph, config};
use memopt_ir::Block;
use memopt_ir::cfg::Flow;
use pretty_assertions::assert_eq;
use proptest::prelude::*;

fn indices(blocks: impl IntoIterator<Item = Block>) -> BTreeSet<usize> {
    blocks.into_iter().map(|block| block.as_u32() as usize).collect()
}

fn dominates(graph: &Graph, above: usize, below: usize) -> bool {
    graph.reachable().contains(&below) && !graph.reach([0], Some(above)).contains(&below)
}

fn frontier(graph: &Graph, of: usize) -> BTreeSet<usize> {
    let dominated = graph.reachable().into_iter().filter(|&block| dominates(graph, of, block));
    let targets = dominated.flat_map(|block| graph.successors[block].clone());
    targets.filter(|&target| target == of || !dominates(graph, of, target)).collect()
}

/// The header, and the blocks that reach one of its back edges without passing it. Empty if it has none.
fn natural_loop(graph: &Graph, header: usize) -> BTreeSet<usize> {
    let is_latch = |&block: &usize| graph.successors[block].contains(&header) && dominates(graph, header, block);
    let reaches_latch = |&block: &usize| graph.reach([block], Some(header)).iter().any(is_latch);
    let has_latch = graph.reachable().iter().any(is_latch);
    graph.reachable().into_iter().filter(reaches_latch).chain(has_latch.then_some(header)).collect()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_dominator_is_on_every_path_from_the_entry(graph in arbitrary_graph()) {
        let (_, func) = graph.build();
        let flow = Flow::new(&func);
        assert_eq!(indices(flow.cfg.reverse_postorder().iter().copied()), graph.reachable());
        for block in func.blocks() {
            let found = indices(func.blocks().filter(|&above| flow.dom.dominates(above, block)));
            let expected = (0..graph.len()).filter(|&above| dominates(&graph, above, block.as_u32() as usize));
            assert_eq!(found, expected.collect());
        }
    }

    #[test]
    fn a_post_dominator_is_on_every_path_to_an_exit(graph in arbitrary_graph()) {
        let leaves = |from, avoided| graph.reach([from], avoided).iter().any(|&block| graph.successors[block].is_empty());
        let (_, func) = graph.build();
        let flow = Flow::new(&func);
        // An endless cycle is given an exit of the analysis's choosing, which can only remove post-dominators.
        let is_exact = graph.reachable().into_iter().all(|block| leaves(block, None));
        for &block in flow.cfg.reverse_postorder() {
            let found = indices(func.blocks().filter(|&above| flow.post_dom().dominates(above, block)));
            let expected = graph.reachable().into_iter().filter(|&above| !leaves(block.as_u32() as usize, Some(above))).collect();
            assert!(found.is_subset(&expected));
            assert!(!is_exact || found == expected);
        }
    }

    #[test]
    fn an_iterated_frontier_is_the_closure_of_frontiers(graph in arbitrary_graph(), chosen: u16) {
        let (_, func) = graph.build();
        let flow = Flow::new(&func);
        let seeds = || flow.cfg.reverse_postorder().iter().copied().filter(|block| chosen >> block.as_u32() & 1 == 1);
        let mut expected = BTreeSet::new();
        for _ in 0..graph.len() {
            expected = indices(seeds()).union(&expected).flat_map(|&block| frontier(&graph, block)).collect();
        }
        // Twice, since a query must leave the index as it found it.
        for _ in 0..2 {
            let mut found = Vec::new();
            flow.frontiers().iterated(&flow.dom, seeds(), None, &mut found);
            assert_eq!(found.len(), expected.len());
            assert_eq!(indices(found), expected);
        }
    }

    #[test]
    fn loops_are_the_natural_loops(graph in arbitrary_graph()) {
        let (_, func) = graph.build();
        let flow = Flow::new(&func);
        let loops = flow.loops();
        for &block in flow.cfg.reverse_postorder() {
            let index = block.as_u32() as usize;
            let found = loops.headed_by(block).map(|own| indices(loops.blocks(own).iter().copied()));
            assert_eq!(found.unwrap_or_default(), natural_loop(&graph, index));
            let around = (0..graph.len()).filter(|&header| natural_loop(&graph, header).contains(&index));
            assert_eq!(loops.block_depth(block) as usize, around.count());
            let is_on_cycle = graph.reach(graph.successors[index].clone(), None).contains(&index);
            assert!(!is_on_cycle || loops.may_repeat(block));
        }
    }
}
