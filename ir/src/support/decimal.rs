//! Short decimal numbers, read and written with all their digits in one register.
//!
//! Most operands are numbered, and a loop over the digits would mispredict the length of each. The first digit is the
//! lowest byte.

const ZEROS: u64 = u64::from_le_bytes(*b"00000000");

/// The numbers below this have at most eight digits.
pub(crate) const SHORT_LIMIT: u32 = 100_000_000;

/// The number that `text` starts with and its length, if it has from one to seven digits.
#[inline(always)]
pub(crate) fn read_short(text: [u8; 8]) -> Option<(u32, usize)> {
    let digits = u64::from_le_bytes(text) ^ ZEROS;
    // Adding 6 takes a byte from 10 up out of its low half. A carry spoils only what follows a byte that is no digit.
    let others = (digits | digits.wrapping_add(0x0606_0606_0606_0606)) & 0xf0f0_f0f0_f0f0_f0f0;
    let length @ 1..8 = others.trailing_zeros() as usize / 8 else { return None };
    let digits = digits << (64 - 8 * length);
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((quads.wrapping_mul(10_000).wrapping_add(quads >> 32) as u32, length))
}

/// The text of a number below [`SHORT_LIMIT`], and its length.
#[inline(always)]
pub(crate) fn write_short(number: u32) -> ([u8; 8], usize) {
    let quads = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    // Each product and shift divides all the lanes at once, by 100 and then by 10.
    let hundreds = (quads * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let pairs = hundreds | (quads - 100 * hundreds) << 16;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    let digits = tens | (pairs - 10 * tens) << 8;
    let leading_zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    (((digits | ZEROS) >> (8 * leading_zeros)).to_le_bytes(), 8 - leading_zeros)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples() -> impl Iterator<Item = u32> {
        (0..20_000).chain((0..SHORT_LIMIT).step_by(9_973)).chain((1..9).map(|digits| 10u32.pow(digits) - 1))
    }

    #[test]
    fn writes_as_the_library_does() {
        for number in samples() {
            let (text, length) = write_short(number);
            assert_eq!(&text[..length], number.to_string().as_bytes());
        }
    }

    #[test]
    fn reads_up_to_any_other_byte() {
        let others = (0..=u8::MAX).filter(|byte| !byte.is_ascii_digit());
        for (number, other) in samples().zip(others.clone().cycle()) {
            let digits = number.to_string();
            let text = [digits.as_bytes(), &[other], b"9999999"].concat();
            let expected = (digits.len() < 8).then_some((number, digits.len()));
            assert_eq!(read_short(*text.first_chunk().unwrap()), expected);
        }
        others.for_each(|other| assert_eq!(read_short([other; 8]), None));
    }
}
