//! A load whose address depends on a `select` is a `select` of two values, if both are at hand.
//!
//! ```llvm
//! ; before                              ; after
//! %a = load i32, ptr %p                 %a = load i32, ptr %p
//! %b = load i32, ptr %q                 %b = load i32, ptr %q
//! %at = select i1 %c, ptr %p, ptr %q    %v = select i1 %c, i32 %a, i32 %b
//! %v = load i32, ptr %at
//! ```

use memopt_ir::{Block, Inst, Load, Op, Position, Value};
use memopt_memssa::{Clobber, Editor, Location, State, View};

use super::non_local::{Content, scan};
use crate::analysis::redundancy::Source;
use crate::utils::budget::Budget;

/// How far up the dominator tree each value is sought.
const MAX_BLOCKS: usize = 6;

#[derive(Clone, Copy)]
pub(super) struct Choice {
    condition: Value,
    arms: [Source; 2],
}

/// A place in a block: after its access `last`, where memory is in `state`.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) block: Block,
    pub(super) last: Option<Inst>,
    pub(super) state: State,
}

#[inline]
pub(super) fn find_select(view: &View, location: &Location) -> Option<Inst> {
    let mut found = None;
    view.depends_on(location.address, |inst| {
        found = Some(inst).filter(|&inst| view.func.op(inst) == Op::Select && view.func.is_live(inst));
        found.is_some()
    });
    // Each use of `undef` may choose differently.
    found.filter(|&select| !view.func.operand(select, 0).is_const())
}

/// What `load` would read at `location`, whose address depends on `select`, if it ran at `place`.
pub(super) fn check(
    view: &View,
    budget: &mut Budget,
    select: Inst,
    place: Place,
    location: &Location,
    load: Load,
) -> Option<Choice> {
    let &[condition, if_true, if_false] = view.func.operands(select) else {
        unreachable!("a select has three operands")
    };
    let mut source_of = |arm: Value| {
        let address = view.substitute(location.address, |value| if value == select.into() { arm } else { value })?;
        find_dominating(view, budget, place, &Location::new(address, location.size), load)
    };
    Some(Choice { condition, arms: [source_of(if_true)?, source_of(if_false)?] })
}

fn find_dominating(view: &View, budget: &mut Budget, place: Place, location: &Location, load: Load) -> Option<Source> {
    let (mut block, mut last) = (place.block, place.last);
    for _ in 0..MAX_BLOCKS {
        match scan(view, budget, last, block, location, load) {
            Content::Known(source) => {
                let is_kept =
                    || view.clobber_since(place.state, location, Some(view.func.terminator(block))) == Clobber::None;
                return (block == place.block || is_kept()).then_some(source);
            }
            Content::Transparent if !view.depends_on(location.address, |inst| view.func.block_of(inst) == block) => {}
            _ => return None,
        }
        block = view.flow.dom.parent(block)?;
        last = view.ssa().last_access(block);
    }
    None
}

impl Choice {
    pub(super) fn materialize(self, editor: &mut Editor, load: Load, position: Position) -> Value {
        let [if_true, if_false] = self.arms.map(|source| source.materialize(editor, load, position));
        editor.insert(position, editor.func().location(load.inst), |cursor| {
            cursor.select(self.condition, if_true, if_false)
        })
    }
}
