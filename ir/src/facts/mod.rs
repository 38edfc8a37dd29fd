//! What is known of a value without running the program: its bits, its bounds, its induction, and what branches imply.

pub(crate) mod bits;
mod conditions;
mod defined;
mod induction;
mod known;
mod ranges;

pub use self::conditions::{implications, is_edge_taken};
pub use self::defined::is_well_defined;
pub use self::induction::{Induction, header_phi, split_step};
pub use self::known::Known;
pub use self::ranges::{Interval, Ranges};
