//! Memory is bytes: what a load of one type reads where another was written.

pub use crate::eval::bytes::{MAX_BYTES, find_member, plain_size, read_constant, repeated_byte, sets_every_bit};
pub use crate::simplify::bytes::{
    can_extract, can_insert, can_splat, concatenate, extract, extract_member, insert, splat,
};
