//! `loop-simplify`: gives each loop a preheader, one back edge, and exits that only the loop leads to.
//!
//! The other loop passes need that form too, so the work is in [`loop_form`].

use crate::PassInfo;
use crate::pass::Action;
use crate::utils::loop_form;

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: loop_form::COUNTED,
    ..PassInfo::new(
        "loop-simplify",
        "Gives loops a preheader, one back edge and exits of their own",
        Action::Function(loop_form::simplify_loops),
    )
};
