//! A record that has been read, whose fields are taken one by one and checked as they are.

use crate::bitcode::error::{Result, fail};

#[derive(Clone)]
pub(in crate::bitcode) struct Record<'a, 'r> {
    pub code: u64,
    /// The fields that have not been taken yet.
    pub fields: &'r [u64],
    pub blob: &'a [u8],
    /// Where it starts in the file, in bytes.
    pub offset: usize,
}

impl<'r> Record<'_, 'r> {
    #[cold]
    pub fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        fail(self.offset, message)
    }

    /// Refuses the whole record, which was found in a block of this kind.
    #[cold]
    pub fn unsupported<T>(&self, block: &str) -> Result<T> {
        self.fail(format!("{block} record {} is not supported", self.code))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    #[inline]
    pub fn optional(&mut self) -> Option<u64> {
        self.fields.split_off_first().copied()
    }

    #[inline]
    pub fn u64(&mut self) -> Result<u64> {
        match self.optional() {
            Some(field) => Ok(field),
            None => self.fail("this record has too few fields"),
        }
    }

    /// A number of at most `bits` bits, which is at most 32.
    #[inline]
    pub fn bits(&mut self, bits: u32) -> Result<u32> {
        match self.u64()? {
            field if field >> bits == 0 => Ok(field as u32),
            field => self.fail(format!("the number {field} does not fit in {bits} bits")),
        }
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.bits(32)
    }

    #[inline]
    pub fn bool(&mut self) -> Result<bool> {
        Ok(self.bits(1)? != 0)
    }

    /// The entry of `table` that the next field is the index of. `what` says what the entries are.
    #[inline]
    pub fn pick<T: Copy>(&mut self, table: &[T], what: &str) -> Result<T> {
        let index = self.u64()?;
        self.entry(table, index, what)
    }

    /// Like [`Record::pick`], where the indices start at 1 and 0 is none.
    #[inline]
    pub fn pick_optional<T: Copy>(&mut self, table: &[T], what: &str) -> Result<Option<T>> {
        self.u64()?.checked_sub(1).map(|index| self.entry(table, index, what)).transpose()
    }

    /// The entry of `table` at an index that came from this record.
    #[inline]
    pub fn entry<T: Copy>(&self, table: &[T], index: u64, what: &str) -> Result<T> {
        match usize::try_from(index).ok().and_then(|index| table.get(index)) {
            Some(&entry) => Ok(entry),
            None => self.unknown(what, index),
        }
    }

    #[cold]
    pub fn unknown<T>(&self, what: &str, number: u64) -> Result<T> {
        self.fail(format!("unknown {what} {number}"))
    }

    /// The next `count` fields.
    pub fn take(&mut self, count: u64) -> Result<&'r [u64]> {
        match usize::try_from(count).ok().and_then(|count| self.fields.split_off(..count)) {
            Some(fields) => Ok(fields),
            None => self.fail("this record has too few fields"),
        }
    }

    #[inline]
    pub fn rest(&mut self) -> &'r [u64] {
        std::mem::take(&mut self.fields)
    }

    /// Puts the remaining fields, each of which is a byte, in `text`.
    #[inline]
    pub fn text_into(&mut self, text: &mut Vec<u8>) -> Result<()> {
        let fields = self.rest();
        text.clear();
        text.extend(fields.iter().map(|&field| field as u8));
        if fields.iter().all(|&field| field <= 0xff) { Ok(()) } else { self.fail("a character is wider than a byte") }
    }

    /// The remaining fields, each of which is a byte.
    pub fn text(&mut self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        self.text_into(&mut text).map(|()| text)
    }

    /// The next `count` fields, each of which is a byte.
    pub fn text_of_length(&mut self, count: u64) -> Result<Vec<u8>> {
        Self { fields: self.take(count)?, ..*self }.text()
    }

    /// Checks that no field is left. One that a later LLVM has added would otherwise be lost in silence.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        self.fail(format!("this record, with code {}, has more fields than LLVM 22 gives it", self.code))
    }
}
