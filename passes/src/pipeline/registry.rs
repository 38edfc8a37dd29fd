//! The table of passes.

use crate::PassInfo;
use crate::pass::Action;

static VERIFY: PassInfo = PassInfo::new("verify", "Checks that the IR is well formed", Action::Verify);

/// Every pass, in the order that `-print-passes` lists them.
pub fn all_passes() -> &'static [&'static PassInfo] {
    #[rustfmt::skip]
    static PASSES: &[&PassInfo] = &[
        &crate::transforms::cfg::adce::PASS,
        &crate::transforms::ipo::const_globals::PASS,
        &crate::transforms::memory::const_tables::PASS,
        &crate::transforms::scalar::dce::PASS,
        &crate::transforms::ipo::devirtualize::PASS,
        &crate::transforms::memory::dse::PASS,
        &crate::transforms::scalar::early_cse::PASS,
        &crate::transforms::ipo::function_attrs::PASS,
        &crate::transforms::memory::gvn::PASS,
        &crate::transforms::memory::heap_to_stack::PASS,
        &crate::transforms::scalar::instsimplify::PASS,
        &crate::transforms::loops::lcssa::PASS,
        &crate::transforms::loops::licm::PASS,
        &crate::transforms::loops::loop_simplify::PASS,
        &crate::transforms::memory::memcpyopt::PASS,
        &crate::inspect::print::aa_eval::PASS,
        &crate::inspect::print::dot::PASS,
        &crate::inspect::print::memory_ssa::PASS,
        &crate::inspect::print::memory_ssa::WALKER_PASS,
        &crate::inspect::print::points_to::PASS,
        &crate::inspect::print::points_to::ESCAPE_PASS,
        &crate::inspect::print::points_to::SHAPE_PASS,
        &crate::analysis::require::GLOBALS,
        &crate::analysis::require::POINTS_TO,
        &crate::analysis::require::SELECTIVE,
        &crate::transforms::cfg::simplifycfg::PASS,
        &crate::transforms::memory::sroa::PASS,
        &crate::transforms::memory::sroa::mem2reg::PASS,
        &crate::transforms::ipo::thread_local_atomics::PASS,
        &crate::transforms::ipo::thread_local_locks::PASS,
        &VERIFY,
        &crate::transforms::cfg::correlated_propagation::PASS,
        &crate::transforms::cfg::jump_threading::PASS,
        &crate::transforms::cfg::lower_expect::IS_CONSTANT,
        &crate::transforms::cfg::lower_expect::PASS,
        &crate::transforms::cfg::sccp::PASS,
        &crate::transforms::cfg::tailcallelim::PASS,
        &crate::transforms::ipo::argpromotion::PASS,
        &crate::transforms::ipo::deadargelim::PASS,
        &crate::transforms::ipo::globaldce::LENT_BODIES,
        &crate::transforms::ipo::globaldce::PASS,
        &crate::transforms::ipo::globalopt::INTERNALIZE,
        &crate::transforms::ipo::globalopt::PASS,
        &crate::transforms::ipo::inline::ALWAYS,
        &crate::transforms::ipo::inline::PASS,
        &crate::transforms::ipo::ipsccp::PASS,
        &crate::transforms::loops::indvars::PASS,
        &crate::transforms::loops::loop_deletion::PASS,
        &crate::transforms::loops::loop_idiom::PASS,
        &crate::transforms::loops::loop_rotate::PASS,
        &crate::transforms::loops::loop_unroll::FULL,
        &crate::transforms::loops::loop_unroll::PASS,
        &crate::transforms::loops::loop_unswitch::PASS,
        &crate::transforms::scalar::instcombine::PASS,
        &crate::transforms::scalar::reassociate::PASS,
    ];
    PASSES
}
