//! Sets that know nothing of the IR.

pub(crate) mod byte_set;
pub(crate) mod parallel;
pub(crate) mod sparse_set;

/// The greatest common divisor.
pub(crate) fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
