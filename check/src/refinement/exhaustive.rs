//! Runs a function of a few narrow integers on all of their values, poison and `undef` included.

use super::Report;
use super::lockstep::{Trial, Verdict};
use crate::inputs::{Input, Temper, Wish};
use crate::interpreter::outside::Sort;
use crate::values::key;

/// More combinations would take minutes.
const MAX_BITS: u32 = 16;
/// Each use of `undef` in the target is a random choice, so an input that has one is run with several seeds.
const SEEDS_FOR_UNDEF: u64 = 8;

impl Trial<'_, '_> {
    pub(super) fn try_every_argument(&self) -> Report {
        let (ctx, func) = (self.source.program.ctx, self.source.func);
        let (mut inputs, mut bits, mut report) =
            (vec![Input::new(self.options.seed, Temper::Calm, false)], 0, Report::default());
        for (position, arg) in
            func.args().enumerate().filter(|&(_, arg)| func.is_used(arg) || self.target.func.is_used(arg))
        {
            let width = ctx.int_bits(func.type_of(ctx, arg.into())).unwrap_or(u32::MAX);
            bits = width.saturating_add(bits);
            if bits > MAX_BITS {
                return Report {
                    obstacle: Some(format!("the arguments are not integers of {MAX_BITS} bits in all")),
                    ..report
                };
            }
            let with = |(input, wish): (&Input, Wish)| {
                let mut input = input.clone();
                input.wishes.insert(key((key(position), Sort::Integer(width))), wish);
                input
            };
            let wishes = || (0..1 << width).map(Wish::Bits).chain([Wish::Undef, Wish::Poison]);
            inputs = inputs.iter().flat_map(|input| wishes().map(move |wish| (input, wish))).map(with).collect();
        }
        for mut input in inputs {
            for _ in 0..if input.wishes.values().any(|wish| *wish == Wish::Undef) { SEEDS_FOR_UNDEF } else { 1 } {
                input.seed += 1;
                report.inputs += 1;
                match self.play(&input, None).verdict {
                    Verdict::Differs(found) => return Report { counterexample: Some(found), ..report },
                    Verdict::Agrees => report.compared += 1,
                    Verdict::Unknown(_) => {}
                }
            }
        }
        report
    }
}
