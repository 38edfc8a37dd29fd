//! What the accesses that stay cost, and what would cure them.
//!
//! A [`Profile`] says how often each block runs. It is read from the counters that [`add_counters`] puts in a program, or
//! else estimated. [`Trials`] then applies each remedy that might help to a copy of a function, runs the passes again, and
//! weighs what is left by the same profile.

mod counters;
mod cures;
mod local_copy;
mod profile;
mod restrict;
mod same_address;
mod watches;

pub use self::counters::add_counters;
pub use self::cures::{Cure, Remedy, Trials};
pub use self::local_copy::Span;
pub use self::profile::{Basis, Profile};
pub use self::restrict::Parameter;
pub use self::watches::Watches;
