//! `loop-simplify`: gives each loop a preheader, one back edge, and exits that only the loop leads to.
//!
//! ```llvm
//! ; before                                    ; after
//!   br i1 %enter, label %loop, label %done      br i1 %enter, label %preheader, label %done
//! loop:                                       preheader:
//!   br i1 %more, label %loop, label %done       br label %loop
//!                                             loop:
//!                                               br i1 %more, label %loop, label %exit
//!                                             exit:
//!                                               br label %done
//! ```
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
