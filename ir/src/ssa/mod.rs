//! Putting variables into SSA form. There are three tools, for three situations:
//!
//! - [`SsaBuilder`], while a front end is still adding blocks.
//! - [`SsaUpdater`], to repair one value in a finished function. It searches only between the uses and the definitions.
//! - [`Promoter`], for many variables of a finished function. It never walks the blocks in between.

mod builder;
mod promoter;
mod redundant;
mod updater;

pub use self::builder::{SsaBuilder, Variable};
pub use self::promoter::{Event, Promoter};
pub use self::redundant::remove_redundant_phis;
pub use self::updater::SsaUpdater;
