//! The clobber walker against a search of every path, on random graphs of loads and stores.
//!
//! Each access names bytes of one of two globals, so the model needs no alias analysis.

use std::collections::BTreeSet;
use std::fmt::Write;

use memopt_ir::cfg::Flow;
use memopt_ir::text::{ParseOptions, parse};
use memopt_ir::{Block, Inst};
use memopt_memssa::{AnalysisOptions, Clobber, Effects, Memory, ModuleFacts, State, View};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, Copy, Debug)]
struct Access {
    is_store: bool,
    object: u8,
    offset: u8,
    size: u8,
}

impl Access {
    fn overwrites(self, other: Self) -> bool {
        let overlaps = self.offset < other.offset + other.size && other.offset < self.offset + self.size;
        self.is_store && self.object == other.object && overlaps
    }
}

/// A block, and the position of an access in it.
type Place = (usize, usize);

/// Block 0 is the entry, and nothing leads to it.
#[derive(Clone, Debug)]
struct Program {
    accesses: Vec<Vec<Access>>,
    successors: Vec<Vec<usize>>,
}

/// What lies on the paths back from a load, up to the first clobber on each.
#[derive(Default)]
struct Reaching {
    clobbers: BTreeSet<Place>,
    has_clear_path: bool,
}

fn programs(longest_block: usize) -> impl Strategy<Value = Program> {
    let access = (any::<bool>(), 0..2u8, 0..120u8, 0..4u8);
    let access = access.prop_map(|(is_store, object, offset, log)| Access { is_store, object, offset, size: 1 << log });
    (2..12usize)
        .prop_flat_map(move |count| {
            (vec(vec(access.clone(), 0..longest_block), count), vec(vec(1..count, 0..4), count))
        })
        .prop_map(|(accesses, successors)| Program { accesses, successors })
}

impl Program {
    fn to_text(&self) -> Result<String, std::fmt::Error> {
        let mut text =
            String::from("@g0 = global [128 x i8] undef\n@g1 = global [128 x i8] undef\ndefine void @f(i8 %x) {\n");
        for (block, (accesses, successors)) in self.accesses.iter().zip(&self.successors).enumerate() {
            writeln!(text, "b{block}:")?;
            for Access { is_store, object, offset, size } in accesses {
                let (bits, pointer) = (8 * size, format!("ptr getelementptr (i8, ptr @g{object}, i64 {offset})"));
                match is_store {
                    true => writeln!(text, "store i{bits} 1, {pointer}, align 1")?,
                    false => writeln!(text, "load i{bits}, {pointer}, align 1")?,
                }
            }
            let cases = successors.iter().enumerate().skip(1).map(|(case, next)| format!("i8 {case}, label %b{next} "));
            match successors.first() {
                Some(first) => writeln!(text, "switch i8 %x, label %b{first} [{}]", cases.collect::<String>())?,
                None => writeln!(text, "ret void")?,
            }
        }
        Ok(text + "}\n")
    }

    /// Searches back from `start` for writes to the bytes of `load`, stopping at the top of the block `top`.
    fn search_back(&self, start: Place, load: Access, top: usize, is_reachable: impl Fn(usize) -> bool) -> Reaching {
        let (mut found, mut seen, mut pending) = (Reaching::default(), BTreeSet::new(), vec![start]);
        while let Some((block, end)) = pending.pop() {
            if let Some(position) = self.accesses[block][..end].iter().rposition(|access| access.overwrites(load)) {
                found.clobbers.insert((block, position));
            } else if block == top {
                found.has_clear_path = true;
            } else {
                let sources = (0..self.successors.len()).filter(|&from| self.successors[from].contains(&block));
                let fresh = sources.filter(|&from| is_reachable(from) && seen.insert(from));
                pending.extend(fresh.map(|from| (from, self.accesses[from].len())));
            }
        }
        found
    }
}

/// Checks the walker's answer for every load that can run, asking each `rounds` times.
fn check(program: &Program, walk_budget: u32, rounds: usize) -> Result<(), TestCaseError> {
    let module = parse(program.to_text()?.as_bytes(), &ParseOptions::default())?;
    let mut options = AnalysisOptions::default();
    options.walk_budget = walk_budget;
    let (func, facts) = (&module.functions[0], ModuleFacts::new(&module, options));
    let (effects, flow) = (Effects { ctx: &module.ctx, func, facts: &facts }, Flow::new(func));
    let memory = Memory::new(effects, &flow);
    let view = View::new(effects, &flow, &memory);

    let blocks: Vec<Block> = func.blocks().collect();
    let number = |block| blocks.iter().position(|&known| known == block).expect("it is in the function");
    let place = |inst: Inst| {
        (number(func.block_of(inst)), func.insts(func.block_of(inst)).take_while(|&other| other != inst).count())
    };
    let is_reachable = |block: usize| flow.cfg.is_reachable(blocks[block]);
    let insts = flow.cfg.reverse_postorder().iter().flat_map(|&block| func.insts(block));
    for inst in std::iter::repeat_n(insts.collect::<Vec<_>>(), rounds).flatten() {
        let (start, Some(_)) = (place(inst), func.as_load(inst)) else { continue };
        let search = |top| program.search_back(start, program.accesses[start.0][start.1], top, is_reachable);
        let all = search(0);
        match view.clobber_of_access(inst, None) {
            Clobber::None => prop_assert!(all.clobbers.is_empty()),
            Clobber::Def(def) => prop_assert!(all.clobbers == [place(def)].into() && !all.has_clear_path),
            Clobber::Phi(block) => {
                prop_assert!(search(number(block)).clobbers.is_empty(), "a clobber comes after the phi");
                prop_assert!(all.clobbers.len() + usize::from(all.has_clear_path) > 1, "all paths agree");
            }
            Clobber::OutOfBudget(_) if walk_budget == AMPLE => prop_assert!(false, "an ample budget ran out"),
            Clobber::OutOfBudget(State::Phi(block)) => prop_assert!(search(number(block)).clobbers.is_empty()),
            Clobber::OutOfBudget(State::Def(def)) => {
                let (block, position) = place(def);
                prop_assert!(search(block).clobbers.iter().all(|found| found.0 == block && found.1 <= position));
            }
            Clobber::OutOfBudget(State::LiveOnEntry) => prop_assert!(all.clobbers.is_empty()),
        }
    }
    Ok(())
}

const AMPLE: u32 = 1_000_000;

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_answer_is_the_last_write_on_every_path(program in programs(8)) {
        check(&program, AMPLE, 1)?;
    }

    /// The walker builds its index once it has taken many steps.
    #[test]
    fn the_index_changes_no_answer(program in programs(60)) {
        check(&program, AMPLE, 40)?;
    }

    #[test]
    fn a_spent_budget_hides_no_write(program in programs(30), budget in 1..8u32) {
        check(&program, budget, 1)?;
    }
}
