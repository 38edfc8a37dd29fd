//! Writes blocks and records. Each record takes the first abbreviation of its block that it fits, so that what makes
//! the records need not know of abbreviations at all.

use super::{
    ARRAY, Abbreviation, BLOB, BLOCK_INFO_ID, CHAR6, CHAR6_ALPHABET, DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK,
    Encoding, FIRST_ABBREVIATION, FIXED, SET_BLOCK_ID, TOP_LEVEL_WIDTH, Tail, UNABBREVIATED, VBR,
};

/// Each byte's place in the alphabet, or 64 if it has none.
const CHAR6_PLACES: [u8; 256] = {
    let (mut places, mut place) = ([64; 256], 0);
    while place < 64 {
        places[CHAR6_ALPHABET[place] as usize] = place as u8;
        place += 1;
    }
    places
};

impl Encoding {
    #[inline(always)]
    fn fits(self, field: u64) -> bool {
        match self {
            Self::Literal(value) => field == value,
            Self::Fixed(width) => field >> width == 0,
            Self::Vbr(_) => true,
            Self::Char6 => field <= 0xff && CHAR6_PLACES[field as usize] < 64,
        }
    }
}

impl Abbreviation {
    #[inline(always)]
    fn fits(&self, code: u64, fields: &[u64]) -> bool {
        if self.code != Encoding::Literal(code) {
            return false;
        }
        let Some((singles, rest)) = fields.split_at_checked(self.fields.len()) else { return false };
        let tail_fits = match self.tail {
            Tail::None => rest.is_empty(),
            Tail::Array(element) => rest.iter().all(|&field| element.fits(field)),
            Tail::Blob => false,
        };
        tail_fits && self.fields.iter().zip(singles).all(|(encoding, &field)| encoding.fits(field))
    }
}

/// A kind of block, and the abbreviations that its records may take.
pub(in crate::bitcode) struct BlockFormat {
    pub id: u64,
    pub abbreviations: Vec<Abbreviation>,
}

impl BlockFormat {
    /// The width of an abbreviation number.
    fn width(&self) -> u32 {
        (FIRST_ABBREVIATION + self.abbreviations.len() as u64 - 1).ilog2() + 1
    }
}

pub(in crate::bitcode) struct Writer<'a> {
    /// Always a whole number of 32-bit words.
    bytes: Vec<u8>,
    /// The bits that follow `bytes`, of which there are fewer than 32.
    pending: u64,
    pending_bits: u32,
    width: u32,
    abbreviations: &'a [Abbreviation],
    /// The fields of the record being made.
    pub fields: Vec<u64>,
}

impl<'a> Writer<'a> {
    /// A stream that starts with `magic`, outside any block.
    pub fn new(magic: [u8; 4]) -> Self {
        let (bytes, fields) = (magic.to_vec(), Vec::new());
        Self { bytes, pending: 0, pending_bits: 0, width: TOP_LEVEL_WIDTH, abbreviations: &[], fields }
    }

    /// A part of a block's contents, for [`Writer::append`].
    pub fn part_of(format: &'a BlockFormat) -> Self {
        Self { bytes: Vec::new(), width: format.width(), abbreviations: &format.abbreviations, ..Self::new([0; 4]) }
    }

    /// Adds a part of the current block. If the part holds blocks, this stream must have just ended one, since
    /// blocks are aligned.
    pub fn append(&mut self, part: &Self) {
        if self.pending_bits == 0 {
            self.bytes.extend_from_slice(&part.bytes);
        } else {
            part.bytes.as_chunks().0.iter().for_each(|&word| self.fixed(u32::from_le_bytes(word).into(), 32));
        }
        self.fixed(part.pending, part.pending_bits);
    }

    /// The whole stream, padded to a 32-bit boundary.
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.align();
        self.bytes
    }

    #[inline(always)]
    fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += width;
        if self.pending_bits >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    #[inline(always)]
    fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    #[inline(always)]
    fn field(&mut self, encoding: Encoding, value: u64) {
        match encoding {
            Encoding::Literal(_) => {}
            Encoding::Fixed(width) => self.fixed(value, width),
            Encoding::Vbr(width) => self.vbr(value, width),
            Encoding::Char6 => self.fixed(CHAR6_PLACES[value as usize].into(), 6),
        }
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_bits) % 32);
    }

    /// `fields` in 6-bit chunks, padded to a 32-bit boundary.
    pub fn vbr6_bytes(fields: impl Iterator<Item = u64>) -> Vec<u8> {
        let mut writer = Self { bytes: Vec::new(), ..Self::new([0; 4]) };
        fields.for_each(|field| writer.vbr(field, 6));
        writer.into_bytes()
    }

    /// Adds a field to the record being made.
    #[inline(always)]
    pub fn push(&mut self, field: impl Into<u64>) -> &mut Self {
        self.fields.push(field.into());
        self
    }

    /// Adds these fields to the record being made.
    #[inline(always)]
    pub fn extend(&mut self, fields: impl IntoIterator<Item = u64>) -> &mut Self {
        self.fields.extend(fields);
        self
    }

    /// Adds a field for each byte to the record being made.
    #[inline]
    pub fn text(&mut self, text: &[u8]) -> &mut Self {
        self.extend(text.iter().map(|&byte| byte.into()))
    }

    /// Writes the record that has been made.
    #[inline]
    pub fn record(&mut self, code: impl Into<u64>) {
        self.record_with_code(code.into());
    }

    fn record_with_code(&mut self, code: u64) {
        let (mut fields, abbreviations) = (std::mem::take(&mut self.fields), self.abbreviations);
        match abbreviations.iter().position(|abbreviation| abbreviation.fits(code, &fields)) {
            Some(index) => {
                let rest = self.single_fields(index, &fields);
                if let Tail::Array(element) = abbreviations[index].tail {
                    self.vbr(rest.len() as u64, 6);
                    rest.iter().for_each(|&field| self.field(element, field));
                }
            }
            None => {
                self.fixed(UNABBREVIATED, self.width);
                self.vbr(code, 6);
                self.vbr(fields.len() as u64, 6);
                fields.iter().for_each(|&field| self.vbr(field, 6));
            }
        }
        fields.clear();
        self.fields = fields;
    }

    /// Starts a record with the abbreviation at `index`, and returns the fields that belong to its tail.
    #[inline(always)]
    fn single_fields<'f>(&mut self, index: usize, fields: &'f [u64]) -> &'f [u64] {
        let encodings = &self.abbreviations[index].fields;
        self.fixed(FIRST_ABBREVIATION + index as u64, self.width);
        encodings.iter().zip(fields).for_each(|(&encoding, &field)| self.field(encoding, field));
        &fields[encodings.len()..]
    }

    /// Writes the record that has been made, with `blob` after its fields.
    pub fn record_with_blob(&mut self, code: impl Into<u64>, blob: &[u8]) {
        let (code, fields) = (Encoding::Literal(code.into()), std::mem::take(&mut self.fields));
        let index = self.abbreviations.iter().position(|shape| shape.code == code && shape.tail == Tail::Blob);
        self.single_fields(index.expect("a record with a blob has an abbreviation"), &fields);
        self.vbr(blob.len() as u64, 6);
        self.align();
        self.bytes.extend_from_slice(blob);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    /// Writes a block whose abbreviations [`Writer::block_info`] has defined, or which has none.
    #[inline]
    pub fn block<T>(&mut self, format: &'a BlockFormat, contents: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.enter(format.id, format.width(), &format.abbreviations);
        let result = contents(self);
        self.leave(outer);
        result
    }

    /// Writes a block that starts by defining its own abbreviations.
    pub fn self_contained_block<T>(&mut self, format: &'a BlockFormat, contents: impl FnOnce(&mut Self) -> T) -> T {
        self.block(format, |writer| {
            format.abbreviations.iter().for_each(|abbreviation| writer.define(abbreviation));
            contents(writer)
        })
    }

    /// Defines the abbreviations of these kinds of block, for all that follow.
    pub fn block_info(&mut self, formats: &[&BlockFormat]) {
        let outer = self.enter(BLOCK_INFO_ID, TOP_LEVEL_WIDTH, &[]);
        for format in formats {
            self.push(format.id).record(SET_BLOCK_ID);
            format.abbreviations.iter().for_each(|abbreviation| self.define(abbreviation));
        }
        self.leave(outer);
    }

    fn enter(&mut self, id: u64, width: u32, abbreviations: &'a [Abbreviation]) -> Outer<'a> {
        self.fixed(ENTER_BLOCK, self.width);
        self.vbr(id, 8);
        self.vbr(width.into(), 4);
        self.align();
        self.fixed(0, 32);
        Outer {
            contents_offset: self.bytes.len(),
            width: std::mem::replace(&mut self.width, width),
            abbreviations: std::mem::replace(&mut self.abbreviations, abbreviations),
        }
    }

    fn leave(&mut self, outer: Outer<'a>) {
        self.fixed(END_BLOCK, self.width);
        self.align();
        let start = outer.contents_offset;
        let words = u32::try_from((self.bytes.len() - start) / 4).expect("a block is smaller than 16 GiB");
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        (self.width, self.abbreviations) = (outer.width, outer.abbreviations);
    }

    fn define(&mut self, abbreviation: &Abbreviation) {
        let tail_count = match abbreviation.tail {
            Tail::None => 0,
            Tail::Blob => 1,
            Tail::Array(_) => 2,
        };
        self.fixed(DEFINE_ABBREVIATION, self.width);
        self.vbr(1 + abbreviation.fields.len() as u64 + tail_count, 5);
        self.define_field(abbreviation.code);
        abbreviation.fields.iter().for_each(|&encoding| self.define_field(encoding));
        match abbreviation.tail {
            Tail::None => {}
            Tail::Blob => self.define_kind(BLOB),
            Tail::Array(element) => {
                self.define_kind(ARRAY);
                self.define_field(element);
            }
        }
    }

    fn define_field(&mut self, encoding: Encoding) {
        match encoding {
            Encoding::Literal(value) => {
                self.fixed(1, 1);
                self.vbr(value, 8);
            }
            Encoding::Fixed(width) | Encoding::Vbr(width) => {
                self.define_kind(if let Encoding::Fixed(_) = encoding { FIXED } else { VBR });
                self.vbr(width.into(), 5);
            }
            Encoding::Char6 => self.define_kind(CHAR6),
        }
    }

    /// A zero bit, which says that the field is no literal, and the number of its encoding.
    fn define_kind(&mut self, kind: u64) {
        self.fixed(kind << 1, 4);
    }
}

/// What ending a block needs: where its length goes, and the state of the block around it.
struct Outer<'a> {
    contents_offset: usize,
    width: u32,
    abbreviations: &'a [Abbreviation],
}
