//! How often each block is likely to run, from branch weights where there are some and from the graph's shape elsewhere.
//!
//! One unit of flow enters each loop's header, and is shared out along the forward edges (Wu and Larus). What leaves the
//! loop in that one iteration tells how many iterations there are. Cost: linear, but for the edges that leave several
//! loops at once.

use cranelift_entity::{EntitySet, SecondaryMap};
use memopt_ir::cfg::{Flow, Loop};
use memopt_ir::{Block, Context, Function};
use smallvec::SmallVec;

use crate::utils::weights::{cold_blocks, weights};

/// With no weights, an edge that leaves a loop has this weight against 1 for another, so a loop runs eight times.
const EXIT_WEIGHT: f64 = 1.0 / 7.0;
const COLD_WEIGHT: f64 = 1.0 / 2000.0;
/// A loop that seems never to end is taken to run so often.
const MAX_TRIPS: f64 = 1e6;

pub(crate) struct Frequencies {
    /// How often each block runs for each iteration of its innermost loop, or else for each call.
    shares: SecondaryMap<Block, f64>,
    /// For each header: how often its loop is entered, in the same measure, and how many iterations it then makes.
    loops: SecondaryMap<Block, (f64, f64)>,
    pub(crate) cold: EntitySet<Block>,
}

/// A loop whose blocks are being visited, with the flow that has left it so far.
struct Open {
    of: Loop,
    exits: Vec<(Block, f64)>,
}

impl Frequencies {
    pub(crate) fn new(ctx: &Context, func: &Function, flow: &Flow) -> Self {
        let (loops, cold) = (flow.loops(), cold_blocks(ctx, func, &flow.cfg));
        let mut found = Self { shares: SecondaryMap::new(), loops: SecondaryMap::new(), cold };
        found.shares[func.entry()] = 1.0;
        let mut open: Vec<Open> = Vec::new();
        for &block in loops.order() {
            found.close_loops(flow, &mut open, Some(block));
            if let Some(of) = loops.headed_by(block) {
                found.loops[block].0 = std::mem::replace(&mut found.shares[block], 1.0);
                open.push(Open { of, exits: Vec::new() });
            }
            let leaves = |to| open.last().is_some_and(|inner| !loops.contains(inner.of, to));
            let guess = |to| {
                if found.cold.contains(to) {
                    COLD_WEIGHT
                } else if leaves(to) {
                    EXIT_WEIGHT
                } else {
                    1.0
                }
            };
            let edges: SmallVec<[(Block, f64); 2]> = match weights(ctx, func, func.terminator(block)) {
                Some(stated) => {
                    func.successors(block).zip(stated).map(|(to, weight)| (to, weight as f64 + COLD_WEIGHT)).collect()
                }
                None => flow.cfg.successors(block).iter().map(|&to| (to, guess(to))).collect(),
            };
            let scale = found.shares[block] / edges.iter().map(|edge| edge.1).sum::<f64>();
            for (to, weight) in edges {
                found.send(flow, &mut open, (block, to), weight * scale);
            }
        }
        found.close_loops(flow, &mut open, None);
        found
    }

    fn send(&mut self, flow: &Flow, open: &mut [Open], (from, to): (Block, Block), amount: f64) {
        match open.last_mut() {
            Some(inner) if !flow.loops().contains(inner.of, to) => inner.exits.push((to, amount)),
            _ if flow.loops().position(to) > flow.loops().position(from) => self.shares[to] += amount,
            _ => {}
        }
    }

    /// Ends the loops that do not hold `next`. All that has entered each leaves it, shared among its exits.
    fn close_loops(&mut self, flow: &Flow, open: &mut Vec<Open>, next: Option<Block>) {
        /// Keeps a deep nest with exits from every level linear.
        const MAX_EXITS: usize = 256;
        while let Some(Open { of, exits }) =
            open.pop_if(|it| next.is_none_or(|next| !flow.loops().contains(it.of, next)))
        {
            let (header, left) =
                (flow.loops().header(of), exits.iter().map(|exit| exit.1).sum::<f64>().max(1.0 / MAX_TRIPS));
            self.loops[header].1 = 1.0 / left;
            for (to, amount) in exits.into_iter().take(MAX_EXITS) {
                self.send(flow, open, (header, to), self.loops[header].0 * amount / left);
            }
        }
    }

    /// How often `block` runs for each call of its function.
    pub(crate) fn per_call(&self, flow: &Flow, block: Block) -> f64 {
        /// Deeper nests would only overflow.
        const MAX_DEPTH: usize = 16;
        let around = flow.loops().nest(block).take(MAX_DEPTH).map(|it| self.loops[flow.loops().header(it)]);
        around.fold(self.shares[block], |frequency, (entries, trips)| frequency * entries * trips)
    }
}
