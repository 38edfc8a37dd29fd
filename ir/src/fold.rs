//! Folding: finding a constant, or a value that already exists, that an instruction may be replaced by.
//!
//! Nothing here creates or changes an instruction. A result may be more defined than the instruction, never less.

pub use crate::eval::cast;
pub use crate::facts::is_well_defined;
#[doc(hidden)]
pub use crate::simplify::find_member_value;
pub use crate::simplify::{load_from_constant, simplify, simplify_binary, simplify_cast, simplify_icmp};
