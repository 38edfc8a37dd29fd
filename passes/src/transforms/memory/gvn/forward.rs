//! A load takes its value from the one dominating access that last touched its bytes.
//!
//! ```llvm
//! ; before                 ; after
//! store i32 %x, ptr %p     store i32 %x, ptr %p
//! %v = load i16, ptr %p    %v = trunc i32 %x to i16     ; on a little-endian target
//! ```
//!
//! Invariant: a clobber dominates the load, so what it stored is in scope there.

use memopt_ir::{Inst, Load, Position};
use memopt_memssa::{Clobber, Editor, Location, View};

use super::{FROM_CONSTANT, FROM_LOAD, FROM_MEMSET, FROM_STORE};
use crate::analysis::redundancy::{Source, check_source, read_constant_at};
use crate::analysis::undefined::is_uninitialized;
use crate::{Missed, Report};

pub(super) enum Forwarding {
    From(Source),
    /// The value is not in one place; this is as far back as the location is known to be unchanged.
    Stopped(Clobber, Missed),
}

/// Finds the source of `load`. `earlier` is the nearest dominating access to the same address.
pub(super) fn check(view: &View, load: Load, location: &Location, earlier: Option<Inst>) -> Forwarding {
    if let Some(constant) = read_constant_at(view, location, load) {
        return Forwarding::From(Source::Constant(constant));
    }
    let state = view.ssa().state_before(view.func, load.inst);
    let candidate = earlier.and_then(|earlier| Some((earlier, check_source(view, earlier, location, load).ok()?)));
    let clobber = view.clobber_since(state, location, candidate.map(|(earlier, _)| earlier));
    let source = match (clobber, candidate) {
        (Clobber::None, Some((_, source))) => Ok(source),
        (Clobber::None, None) if is_uninitialized(view, clobber, location) => {
            Ok(Source::Constant(view.ctx.undef(load.ty)))
        }
        (Clobber::None, None) => Err(Missed::NoEarlierAccess),
        (Clobber::Def(def), _) => check_source(view, def, location, load),
        (Clobber::Phi(block), _) => Err(Missed::PathsMerge(block)),
        (Clobber::OutOfBudget(_), _) => Err(Missed::WalkTooLong),
    };
    source.map_or_else(|reason| Forwarding::Stopped(clobber, reason), Forwarding::From)
}

pub(super) fn apply(editor: &mut Editor, report: &mut Report, load: Load, source: Source) {
    let statistic = match source {
        Source::Stored(value, _) if value.as_inst().is_some_and(|inst| editor.func().replacement(inst).is_some()) => {
            &FROM_LOAD
        }
        Source::Stored(..) => &FROM_STORE,
        Source::Loaded(..) => &FROM_LOAD,
        Source::Filled(_) => &FROM_MEMSET,
        Source::Constant(_) => &FROM_CONSTANT,
    };
    report.passed(statistic, load.inst);
    let value = source.materialize(editor, load, Position::Before(load.inst));
    editor.replace_uses(load.inst, value);
}
