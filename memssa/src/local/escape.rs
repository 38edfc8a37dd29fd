//! Escape analysis: whether an object can be reached once its function has returned.
//!
//! Capture tracking gives up where a pointer is stored. The points-to sets follow it through memory and into callees,
//! so each object gets the better of the two answers.

use std::cell::OnceCell;

use memopt_ir::Inst;

use super::points_to::KnownToCallers;
use crate::{PointsTo, View};

/// How far an object is known.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum EscapeLevel {
    /// Only to its function and the calls that this makes.
    None,
    /// Also to the caller, through the result or through memory that an argument leads to.
    Caller,
    /// Also through a global, or to code outside the module.
    Global,
}

/// The escape levels of one function's objects.
pub struct EscapeAnalysis<'a> {
    view: View<'a>,
    known_to_callers: OnceCell<KnownToCallers>,
}

impl<'a> EscapeAnalysis<'a> {
    /// Starts the analysis. Its work is done as it is asked.
    pub fn new(view: View<'a>) -> Self {
        Self { view, known_to_callers: OnceCell::new() }
    }

    /// How far the object that an `alloca` or an allocation makes is known.
    pub fn level(&self, site: Inst) -> EscapeLevel {
        let escape = self.view.escape(site.into());
        let local = match (escape.through, escape.is_returned) {
            (None, false) => return EscapeLevel::None,
            (None, true) => EscapeLevel::Caller,
            (Some(_), _) => EscapeLevel::Global,
        };
        local.min(self.level_by_points_to(site))
    }

    /// The level that the points-to sets alone can show.
    pub fn level_by_points_to(&self, site: Inst) -> EscapeLevel {
        let view = &self.view;
        let level = |sets: &PointsTo| {
            let known = self.known_to_callers.get_or_init(|| sets.known_to_callers(view.func.global()));
            sets.escape_level(view, site.into(), known)
        };
        view.facts.points_to().map_or(EscapeLevel::Global, level)
    }
}
