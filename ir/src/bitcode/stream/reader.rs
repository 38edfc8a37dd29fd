//! Reads blocks and records.
//!
//! Nothing here trusts a count: each is compared with the bits that are left in its block before it is used.

use super::{
    ARRAY, Abbreviation, BLOB, CHAR6, CHAR6_ALPHABET, DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK, Encoding,
    FIRST_ABBREVIATION, FIXED, Record, SET_BLOCK_ID, TOP_LEVEL_WIDTH, Tail, UNABBREVIATED, VBR,
};
use crate::bitcode::error::{Result, fail};

/// LLVM's longest abbreviation has about ten fields.
const MAX_ABBREVIATION_FIELDS: u64 = 64;

/// A literal field takes no bits, so without this bound a small file could hold a huge number of fields.
const MAX_LITERAL_FIELDS: usize = 8;

/// Block numbers from here up have no meaning yet, and so no abbreviations worth keeping.
const BLOCK_IDS: usize = 32;

/// How many bits one load of eight bytes is certain to give, wherever in its byte the first is.
const PEEK_BITS: u32 = 56;

/// The top bit of each of eight 6-bit chunks.
const VBR6_MORE_BITS: u64 = 0x8208_2082_0820;

/// A position in a file. Past the end it reads zeros, so that the end need only be checked once for each record.
#[derive(Clone, Copy)]
struct Bits<'a> {
    bytes: &'a [u8],
    position_bits: u64,
    end_bits: u64,
}

impl Bits<'_> {
    /// The next [`PEEK_BITS`] bits or more.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.offset();
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&chunk) => u64::from_le_bytes(chunk),
            None => last_word(self.bytes, start),
        };
        word >> (self.position_bits % 8)
    }

    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position_bits += u64::from(width);
        value
    }

    /// Whether a number has a second chunk cannot be predicted, so one or two are read without a branch.
    #[inline(always)]
    fn vbr(&mut self, width: u32) -> u64 {
        let (word, payload) = (self.peek(), (1 << (width - 1)) - 1);
        let has_second = word >> (width - 1) & 1;
        let second = word >> width & has_second.wrapping_neg();
        if second >> (width - 1) & 1 != 0 || 2 * width > PEEK_BITS {
            let value;
            (value, self.position_bits) = long_vbr(self.bytes, self.position_bits, width);
            return value;
        }
        self.position_bits += u64::from(width) << has_second;
        word & payload | (second & payload) << (width - 1)
    }

    /// The commonest encoding. Up to eight chunks are read without a branch, by closing the gaps between their payloads
    /// in three steps.
    #[inline(always)]
    fn vbr6(&mut self) -> u64 {
        let word = self.peek();
        let last_chunks = !word & VBR6_MORE_BITS;
        if last_chunks == 0 {
            let value;
            (value, self.position_bits) = long_vbr(self.bytes, self.position_bits, 6);
            return value;
        }
        self.position_bits += u64::from(last_chunks.trailing_zeros() + 1);
        let chunks = word & (last_chunks ^ (last_chunks - 1));
        let pairs = chunks & 0x01f0_1f01_f01f | (chunks & 0x7c07_c07c_07c0) >> 1;
        let halves = pairs & 0x0003_ff00_03ff | (pairs & 0x3ff0_003f_f000) >> 2;
        halves & 0xf_ffff | (halves & 0x0fff_ff00_0000) >> 4
    }

    #[inline(always)]
    fn field(&mut self, encoding: Encoding) -> u64 {
        match encoding {
            Encoding::Literal(value) => value,
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Vbr(width) => self.vbr(width),
            Encoding::Char6 => CHAR6_ALPHABET[self.fixed(6) as usize].into(),
        }
    }

    /// Reads a count and then that many fields, each of at least `least_bits` bits. `None` if they cannot all be there.
    #[inline(always)]
    fn array(&mut self, fields: &mut Vec<u64>, least_bits: u32, field: impl Fn(&mut Self) -> u64) -> Option<()> {
        let count = self.vbr6();
        if count.saturating_mul(least_bits.into()) > self.remaining_bits() {
            return None;
        }
        fields.reserve(count as usize);
        for _ in 0..count {
            fields.push(field(self));
        }
        Some(())
    }

    #[inline(always)]
    fn align(&mut self) {
        self.position_bits = self.position_bits.next_multiple_of(32);
    }

    #[inline(always)]
    fn remaining_bits(&self) -> u64 {
        self.end_bits.saturating_sub(self.position_bits)
    }

    #[inline(always)]
    fn offset(&self) -> usize {
        (self.position_bits / 8) as usize
    }
}

/// A number of any length, and the position after it. This is no method, so that a [`Bits`] can stay in registers.
#[inline(never)]
fn long_vbr(bytes: &[u8], position_bits: u64, width: u32) -> (u64, u64) {
    let past_end = 8 * bytes.len() as u64 + 1;
    let (mut bits, more, mut value) = (Bits { bytes, position_bits, end_bits: 0 }, 1 << (width - 1), 0);
    for shift in (0..u64::BITS).step_by(width as usize - 1) {
        let chunk = bits.fixed(width);
        value |= (chunk & (more - 1)) << shift;
        if chunk & more == 0 {
            return (value, bits.position_bits);
        }
    }
    // A number of more than 64 bits. Leaving the file has the record refused.
    (value, past_end)
}

/// The fewer than eight bytes from `start` to the end of the file, and then zeros.
#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.get(start..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// Where a block is. It lies within the file, and within the block around it.
#[derive(Clone, Copy)]
pub(in crate::bitcode) struct Extent<'a> {
    pub id: u64,
    abbreviation_width: u32,
    bits: Bits<'a>,
}

impl<'a> Extent<'a> {
    /// Where its contents start in the file, in bytes.
    pub fn offset(&self) -> usize {
        self.bits.offset()
    }

    pub fn size_bytes(&self) -> usize {
        (self.bits.remaining_bits() / 8) as usize
    }

    pub fn enter(&self, info: &'a BlockInfo) -> BlockReader<'a> {
        let inherited = info.0.get(self.id as usize).map_or(&[][..], Vec::as_slice);
        BlockReader { bits: self.bits, width: self.abbreviation_width, inherited, own: Vec::new(), blob: &[] }
    }

    /// Refuses the whole block.
    pub fn unsupported<T>(&self) -> Result<T> {
        fail(self.offset(), format!("block {} is not supported here", self.id))
    }

    /// Has `read` take each record of a block that holds no other blocks, and checks that it takes every field.
    #[inline]
    pub fn for_each_record(&self, info: &BlockInfo, mut read: impl FnMut(&mut Record) -> Result<()>) -> Result<()> {
        let (mut block, mut buffer) = (self.enter(info), Vec::with_capacity(32));
        loop {
            match block.next(&mut buffer)? {
                Entry::Record(mut record) => read(&mut record).and_then(|()| record.finish())?,
                Entry::Block(inner) => return inner.unsupported(),
                Entry::End => return Ok(()),
            }
        }
    }
}

/// The abbreviations that each kind of block starts with.
#[derive(Default)]
pub(in crate::bitcode) struct BlockInfo(Vec<Vec<Abbreviation>>);

impl BlockInfo {
    pub const NONE: &Self = &Self(Vec::new());

    pub fn read(extent: Extent) -> Result<Self> {
        let (mut info, mut target) = (Self(vec![Vec::new(); BLOCK_IDS]), None);
        let (mut block, mut buffer) = (extent.enter(Self::NONE), Vec::new());
        loop {
            let entry = block.next(&mut buffer)?;
            // What was defined since the last record belongs to the block that was named last.
            let defined = std::mem::take(&mut block.own);
            if let Some(abbreviations) = target.and_then(|id: u32| info.0.get_mut(id as usize)) {
                abbreviations.extend(defined);
            }
            match entry {
                Entry::Record(mut record) if record.code == SET_BLOCK_ID => target = Some(record.u32()?),
                // The other records give names to blocks and records, for tools that dump them.
                Entry::Record(_) => {}
                Entry::Block(inner) => return inner.unsupported(),
                Entry::End => return Ok(info),
            }
        }
    }
}

pub(in crate::bitcode) enum Entry<'a, 'r> {
    Record(Record<'a, 'r>),
    /// An inner block, which the reader has stepped over.
    Block(Extent<'a>),
    End,
}

pub(in crate::bitcode) struct BlockReader<'a> {
    bits: Bits<'a>,
    width: u32,
    inherited: &'a [Abbreviation],
    own: Vec<Abbreviation>,
    /// That of the last record.
    blob: &'a [u8],
}

impl<'a> BlockReader<'a> {
    /// The blocks that follow one another in `bytes` from `start`, which is a multiple of 4.
    pub fn top_level(bytes: &'a [u8], start: usize) -> impl Iterator<Item = Result<Extent<'a>>> {
        let bits = Bits { bytes, position_bits: 8 * start as u64, end_bits: 8 * bytes.len() as u64 };
        let mut file = Self { bits, width: TOP_LEVEL_WIDTH, inherited: &[], own: Vec::new(), blob: &[] };
        std::iter::from_fn(move || {
            let offset = file.bits.offset();
            // Archives and object files pad what they hold.
            if bytes.get(offset..)?.iter().all(|byte| matches!(byte, 0 | b'\n')) {
                return None;
            }
            Some(match file.bits.fixed(TOP_LEVEL_WIDTH) {
                ENTER_BLOCK => file.step_over_block(offset),
                _ => fail(offset, "expected the start of a block"),
            })
        })
    }

    /// Reads the fields of `bytes` that are written in 6-bit chunks, until they end.
    pub fn vbr6_fields(bytes: &[u8]) -> impl Iterator<Item = u64> {
        let mut bits = Bits { bytes, position_bits: 0, end_bits: 8 * bytes.len() as u64 };
        std::iter::from_fn(move || {
            let field = bits.vbr6();
            (bits.position_bits <= bits.end_bits).then_some(field)
        })
    }

    /// The next record or inner block. A record's fields are kept in `buffer`.
    ///
    /// This is inlined so that a record is built where it is used. Copying one stalls the processor for longer than
    /// reading a short one takes.
    #[inline(always)]
    pub fn next<'r>(&mut self, buffer: &'r mut Vec<u64>) -> Result<Entry<'a, 'r>> {
        loop {
            let offset = self.bits.offset();
            match self.bits.fixed(self.width) {
                END_BLOCK => return self.end(offset).map(|()| Entry::End),
                ENTER_BLOCK => return self.step_over_block(offset).map(Entry::Block),
                DEFINE_ABBREVIATION => self.define_abbreviation(offset)?,
                number => {
                    let code = self.read_record(number, offset, buffer)?;
                    return Ok(Entry::Record(Record { code, fields: buffer, blob: self.blob, offset }));
                }
            }
        }
    }

    fn end(&mut self, offset: usize) -> Result<()> {
        self.bits.align();
        if self.bits.position_bits != self.bits.end_bits {
            return fail(offset, "this block does not end where its length says");
        }
        Ok(())
    }

    fn define_abbreviation(&mut self, offset: usize) -> Result<()> {
        let Some(abbreviation) = self.abbreviation() else { return fail(offset, "this abbreviation is malformed") };
        self.own.push(abbreviation);
        Ok(())
    }

    /// Reads the record with this abbreviation number into `fields` and `self.blob`, and returns its code.
    #[inline(never)]
    fn read_record(&mut self, number: u64, offset: usize, fields: &mut Vec<u64>) -> Result<u64> {
        let mut bits = self.bits;
        self.blob = &[];
        fields.clear();
        let (code, tail) = if number == UNABBREVIATED {
            (bits.vbr6(), Tail::Array(Encoding::Vbr(6)))
        } else {
            let index = (number - FIRST_ABBREVIATION) as usize;
            let found = self.inherited.get(index).or_else(|| self.own.get(index - self.inherited.len()));
            let Some(abbreviation) = found else { return fail(offset, format!("unknown abbreviation {number}")) };
            let code = bits.field(abbreviation.code);
            for &encoding in &abbreviation.fields {
                fields.push(bits.field(encoding));
            }
            (code, abbreviation.tail)
        };
        let is_whole = match tail {
            Tail::None => Some(()),
            Tail::Array(Encoding::Vbr(6)) => bits.array(fields, 6, Bits::vbr6),
            Tail::Array(Encoding::Char6) => bits.array(fields, 6, |bits| bits.field(Encoding::Char6)),
            Tail::Array(Encoding::Fixed(width)) => bits.array(fields, width, |bits| bits.fixed(width)),
            Tail::Array(encoding) => bits.array(fields, 2, |bits| bits.field(encoding)),
            Tail::Blob => Self::blob(&mut bits).map(|bytes| self.blob = bytes),
        };
        self.bits.position_bits = bits.position_bits;
        if is_whole.is_none() || bits.position_bits > bits.end_bits {
            return fail(offset, "this record runs past the end of its block");
        }
        Ok(code)
    }

    #[inline(always)]
    fn blob(bits: &mut Bits<'a>) -> Option<&'a [u8]> {
        let length = usize::try_from(bits.vbr(6)).ok()?;
        bits.align();
        let blob = bits.bytes.get(bits.offset()..)?.get(..length)?;
        bits.position_bits += 8 * length as u64;
        bits.align();
        Some(blob)
    }

    fn step_over_block(&mut self, offset: usize) -> Result<Extent<'a>> {
        let (id, width) = (self.bits.vbr(8), self.bits.vbr(4));
        self.bits.align();
        let end_bits = 32 * self.bits.fixed(32) + self.bits.position_bits;
        if end_bits > 8 * self.bits.bytes.len() as u64 {
            return fail(offset, "this block runs past the end of the file, which may have been cut short");
        }
        if end_bits > self.bits.end_bits || !(2..=32).contains(&width) {
            return fail(offset, "the header of this block is malformed");
        }
        let extent = Extent { id, abbreviation_width: width as u32, bits: Bits { end_bits, ..self.bits } };
        self.bits.position_bits = end_bits;
        Ok(extent)
    }

    /// Reads a definition. An array is the last field but one, and the last is its element; a blob is the last.
    fn abbreviation(&mut self) -> Option<Abbreviation> {
        let count = self.bits.vbr(5);
        if count > MAX_ABBREVIATION_FIELDS {
            return None;
        }
        let (mut fields, mut is_array, mut tail) = (Vec::new(), false, Tail::None);
        for remaining in (0..count).rev() {
            if self.bits.fixed(1) == 1 {
                fields.push(Encoding::Literal(self.bits.vbr(8)));
                continue;
            }
            match (self.bits.fixed(3), remaining) {
                (kind @ (FIXED | VBR), _) => fields.push(match (kind, self.bits.vbr(5)) {
                    (_, 0) => Encoding::Literal(0),
                    (FIXED, width @ ..=32) => Encoding::Fixed(width as u32),
                    (VBR, width @ 2..=32) => Encoding::Vbr(width as u32),
                    _ => return None,
                }),
                (CHAR6, _) => fields.push(Encoding::Char6),
                (ARRAY, 1) => is_array = true,
                (BLOB, 0) if !is_array => tail = Tail::Blob,
                _ => return None,
            }
        }
        if is_array {
            tail = Tail::Array(fields.pop()?);
        }
        // Nothing would bound the length of an array whose elements take no bits.
        if matches!(tail, Tail::Array(Encoding::Literal(_))) || self.bits.position_bits > self.bits.end_bits {
            return None;
        }
        if fields.iter().filter(|field| matches!(field, Encoding::Literal(_))).count() > MAX_LITERAL_FIELDS {
            return None;
        }
        let (&code, fields) = fields.split_first()?;
        Some(Abbreviation { code, fields: fields.into(), tail })
    }
}
