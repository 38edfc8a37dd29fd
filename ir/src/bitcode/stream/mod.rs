//! The bitstream container: nested blocks of records, each a code and a list of 64-bit fields.
//!
//! A record is either unabbreviated, with every field in 6-bit chunks, or follows an [`Abbreviation`] that the stream
//! has defined. A block starts and ends on a 32-bit boundary and states its length, so that it can be skipped, and so
//! that blocks can be read and written on different threads.

mod reader;
mod record;
mod writer;

pub(super) use self::reader::{BlockInfo, BlockReader, Entry, Extent};
pub(super) use self::record::Record;
pub(super) use self::writer::{BlockFormat, Writer};

/// The abbreviation numbers that mean the same in every block.
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// The block that defines abbreviations for other blocks, and its record that says for which.
pub(super) const BLOCK_INFO_ID: u64 = 0;
const SET_BLOCK_ID: u64 = 1;

/// The width of an abbreviation number outside any block.
const TOP_LEVEL_WIDTH: u32 = 2;

/// The numbers by which an abbreviation's definition names its encodings.
const FIXED: u64 = 1;
const VBR: u64 = 2;
const ARRAY: u64 = 3;
const CHAR6: u64 = 4;
const BLOB: u64 = 5;

const CHAR6_ALPHABET: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// How one field is written.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Encoding {
    /// In no bits: it always has this value.
    Literal(u64),
    /// In this many bits, from 1 to 32.
    Fixed(u32),
    /// In chunks of this many bits, from 2 to 32, whose top bit says that another follows.
    Vbr(u32),
    /// As a place in [`CHAR6_ALPHABET`].
    Char6,
}

/// What follows the single fields of an abbreviated record.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Tail {
    None,
    /// A count, and that many fields.
    Array(Encoding),
    /// A count, and that many bytes on a 32-bit boundary.
    Blob,
}

/// The shape of a record.
#[derive(Clone, Debug)]
pub(super) struct Abbreviation {
    pub code: Encoding,
    pub fields: Box<[Encoding]>,
    pub tail: Tail,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Numbers of every length, at every position in a byte, since the reader has a path for short ones and one for long ones.
    #[test]
    fn every_number_is_read_as_it_was_written() {
        let numbers: Vec<u64> = (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit, u64::MAX >> bit]).collect();
        for width in 2..=32 {
            let abbreviation =
                Abbreviation { code: Encoding::Literal(1), fields: [].into(), tail: Tail::Array(Encoding::Vbr(width)) };
            let format = BlockFormat { id: 8, abbreviations: vec![abbreviation] };
            // The second code has no abbreviation.
            let records = || (0..8).flat_map(|skipped| [1, 2].map(|code| (code, numbers[skipped..].to_vec())));
            let mut w = Writer::new([0; 4]);
            w.self_contained_block(&format, |w| records().for_each(|(code, fields)| w.extend(fields).record(code)));

            let (bytes, mut read) = (w.into_bytes(), Vec::<(u64, Vec<u64>)>::new());
            let block = BlockReader::top_level(&bytes, 4).next().unwrap().unwrap();
            let keep = |record: &mut Record| {
                read.push((record.code, record.rest().to_vec()));
                Ok(())
            };
            block.for_each_record(BlockInfo::NONE, keep).unwrap();
            assert_eq!(read, records().collect::<Vec<_>>(), "chunks of {width} bits");
        }
    }
}
