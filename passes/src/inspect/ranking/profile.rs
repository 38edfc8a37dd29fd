//! How often each block of a module runs.

use cranelift_entity::SecondaryMap;
use memopt_ir::cfg::Flow;
use memopt_ir::{Block, Components, Context, Function, Global, Inst, MdKind, Module};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Subject;
use crate::analysis::frequency::Frequencies;
use crate::inspect::explain::size_of;

/// A long copy moves more than a word at a time, so no access counts for more than this many.
const MAX_WORDS: u64 = 8;

/// Where a profile comes from, from the least trustworthy to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Basis {
    /// The shape of the code.
    Estimated,
    /// The entry counts and branch weights that PGO has left in the IR.
    Weights,
    /// Counters in this very code.
    Counted,
}

/// What the counters say of a load that reads what an earlier access had.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(super) struct Rereads {
    /// How often its value was compared with the earlier one.
    pub compared: u64,
    /// How often the two differed.
    pub changed: u64,
}

/// How often each block runs.
pub struct Profile {
    /// Where the numbers come from.
    pub basis: Basis,
    pub(super) runs: FxHashMap<Global, SecondaryMap<Block, f64>>,
    pub(super) rereads: FxHashMap<(Global, Inst), Rereads>,
}

/// The eight-byte words that `inst` reads and writes each time.
pub(super) fn words(ctx: &Context, func: &Function, inst: Inst) -> u64 {
    let length = || size_of(ctx, func, inst).map_or(MAX_WORDS, |bytes| bytes.div_ceil(8).min(MAX_WORDS));
    match Subject::of(ctx, func, inst) {
        Some(Subject::Load | Subject::Store | Subject::Fill) => length(),
        Some(Subject::Copy) => 2 * length(),
        _ => 0,
    }
}

fn entry_count(ctx: &Context, function: Global) -> Option<u64> {
    let (_, node) = ctx.attachments(ctx.global(function).metadata).iter().find(|entry| entry.0 == MdKind::PROF)?;
    let mut operands = ctx.md_tuple(*node)?.flatten();
    let is_count = ctx.md_string(operands.next()?)? == b"function_entry_count";
    // A function that the sampler never met has the count -1.
    ctx.as_i64(ctx.md_const(operands.next()?)?).filter(|_| is_count).map(|count| count.max(0) as u64)
}

impl Profile {
    /// The profile by the module's PGO counts if it has any, and otherwise by its loops and calls.
    pub fn estimate(module: &Module) -> Self {
        let ctx = &module.ctx;
        let per_call = |func: &Function| {
            let (flow, mut runs) = (Flow::new(func), SecondaryMap::new());
            let frequencies = Frequencies::new(ctx, func, &flow);
            flow.cfg.reverse_postorder().iter().for_each(|&block| runs[block] = frequencies.per_call(&flow, block));
            (func.global(), runs)
        };
        let mut runs: FxHashMap<_, _> = module.functions.par_iter().map(per_call).collect();
        let has_weights = module.functions.iter().any(|func| entry_count(ctx, func.global()).is_some());
        let guessed = (!has_weights).then(|| guess_calls(module, &runs));
        for (&function, blocks) in &mut runs {
            let calls =
                guessed.as_ref().map_or_else(|| entry_count(ctx, function).unwrap_or(0) as f64, |it| it[function]);
            blocks.values_mut().for_each(|runs| *runs *= calls);
        }
        Self { basis: if has_weights { Basis::Weights } else { Basis::Estimated }, runs, rereads: FxHashMap::default() }
    }

    /// How often `block` of `function` runs.
    pub fn runs(&self, function: Global, block: Block) -> f64 {
        self.runs.get(&function).map_or(0.0, |runs| runs[block])
    }

    /// The words that `inst` reads and writes in the whole run.
    pub fn cost(&self, ctx: &Context, func: &Function, inst: Inst) -> f64 {
        words(ctx, func, inst) as f64 * self.runs(func.global(), func.block_of(inst))
    }

    /// Whether the run has seen `load` read another value than the access before it had. `None` if it has not looked.
    pub fn has_changed(&self, function: Global, load: Inst) -> Option<bool> {
        self.rereads.get(&(function, load)).map(|seen| seen.changed > 0)
    }
}

/// How often each function is called, callers first. A function counts only the square root of its calls, since every
/// guess on the way is multiplied in, and the end of a long chain would outweigh all else.
fn guess_calls(module: &Module, per_call: &FxHashMap<Global, SecondaryMap<Block, f64>>) -> SecondaryMap<Global, f64> {
    let mut callees = SecondaryMap::<Global, Vec<(Global, f64)>>::new();
    let (mut is_called, mut calls) = (SecondaryMap::<Global, bool>::new(), SecondaryMap::<Global, f64>::new());
    for func in &module.functions {
        for call in func.all_insts().filter_map(|inst| func.as_call(&module.ctx, inst)) {
            if let Some(callee) = call.target.filter(|&it| it != func.global() && per_call.contains_key(&it)) {
                callees[func.global()].push((callee, per_call[&func.global()][func.block_of(call.inst)]));
                is_called[callee] = true;
            }
        }
    }
    let mut components = Components::default();
    let functions = module.functions.iter().map(Function::global);
    components.search(functions, |caller, nth| callees[caller].get(nth).map(|call| call.0));
    let mut arriving = SecondaryMap::<Global, f64>::new();
    for component in components.iter().rev() {
        for &function in component {
            let is_root = !is_called[function] || component.len() > 1;
            let sum = arriving[function] + f64::from(u8::from(is_root));
            calls[function] = sum.min(sum.sqrt());
            callees[function].iter().for_each(|&(callee, each)| arriving[callee] += calls[function] * each);
        }
    }
    calls
}
