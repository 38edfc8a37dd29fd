//! The limit on a pass's own searches over accesses and blocks.

use memopt_memssa::View;

use crate::Missed;

/// For each unit of `-memssa-check-limit`, how many blocks, or accesses that the index could not rule out, one search
/// may visit. LLVM's searches stop at two hundred blocks.
const STEPS_PER_UNIT: u32 = 6;
const FAILURES_PER_CUT: u32 = 128;
const MAX_DIVISOR: u32 = 10;

/// What one search may still spend. Accesses that plainly touch other memory are free, as they are for the walker.
pub(crate) struct Budget {
    effort_at_start: u32,
    steps: u32,
    /// The search gets this fraction of the limit.
    divisor: u32,
}

impl Budget {
    pub(crate) fn new(view: &View) -> Self {
        Self::after_failures(view, 0)
    }

    /// The budget in a function where so many searches have already run out of it, as the next probably will.
    pub(crate) fn after_failures(view: &View, failures: u32) -> Self {
        Self { effort_at_start: view.effort(), steps: 0, divisor: (1 + failures / FAILURES_PER_CUT).min(MAX_DIVISOR) }
    }

    /// Pays for looking at an access.
    #[inline]
    pub(crate) fn access(&mut self, view: &View) -> Result<(), Missed> {
        self.steps += u32::from(view.spend_linear_step());
        self.check(view)
    }

    /// Pays for looking at a block.
    #[inline]
    pub(crate) fn block(&mut self, view: &View) -> Result<(), Missed> {
        view.spend_linear_step();
        self.steps += 1;
        self.check(view)
    }

    /// Whether the search is long enough for a lookup in the index to be quicker than the next steps.
    #[inline]
    pub(crate) fn has_gone_far(&self) -> bool {
        self.steps >= 48
    }

    #[inline]
    fn check(&self, view: &View) -> Result<(), Missed> {
        let spent = (view.effort().wrapping_sub(self.effort_at_start) / 2).max(self.steps / STEPS_PER_UNIT);
        if spent.saturating_mul(self.divisor) < view.walk_budget() { Ok(()) } else { Err(Missed::WalkTooLong) }
    }
}
