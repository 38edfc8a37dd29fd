//! What reads the IR and changes nothing: `-explain`, and the passes that print.

pub(crate) mod explain;
pub(crate) mod print;
pub mod ranking;
