//! The top level of a file: its wrapper, the block that names its producer, its module and its string table.

use crate::bitcode::error::{Error, Result, fail};
use crate::bitcode::format::codes::{BlockId, IdentificationCode, STRING_CODE};
use crate::bitcode::format::{EPOCH, MAGIC, WRAPPER_MAGIC};
use crate::bitcode::stream::{BlockInfo, BlockReader, Entry, Extent};

/// The versions of LLVM whose every record is known.
const VERSIONS: std::ops::RangeInclusive<u32> = 19..=22;

/// A larger file could hold more values or nodes than their 30-bit indices can name.
const MAX_FILE_BYTES: usize = 1 << 30;

pub(super) struct Container<'a> {
    pub module: Extent<'a>,
    /// The names of globals, comdats and partitions.
    pub strings: &'a [u8],
    /// Such as `LLVM22.1.2-rust-1.95.0-stable`.
    producer: Vec<u8>,
}

impl<'a> Container<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let (bytes, start) = unwrap(bytes)?;
        if !bytes[start..].starts_with(&MAGIC) {
            return fail(start, "this is not bitcode");
        }
        if bytes.len() > MAX_FILE_BYTES {
            return fail(0, "this file is too large: the limit is 1 GiB");
        }
        let (mut module, mut strings, mut producer) = (None, None, Vec::new());
        for extent in BlockReader::top_level(bytes, start + MAGIC.len()) {
            let extent = extent?;
            match BlockId::from_number(extent.id) {
                Some(BlockId::Identification) => producer = identification(extent)?,
                Some(BlockId::Module) if module.is_none() => module = Some(extent),
                Some(BlockId::Module) => {
                    let message = "this file holds several modules: take them apart with llvm-modextract";
                    return fail(extent.offset(), message);
                }
                Some(BlockId::StringTable) if strings.is_none() => strings = Some(string_table(extent)?),
                // An index for linkers, which they make again when it is missing.
                Some(BlockId::SymbolTable) => {}
                _ => return extent.unsupported(),
            }
        }
        match (module, strings) {
            (Some(module), Some(strings)) => Ok(Self { module, strings, producer }),
            (None, _) => fail(bytes.len(), "this file ends before its module"),
            (_, None) => fail(bytes.len(), "this file ends before its string table"),
        }
    }

    /// Adds the likely cause to an error in a file from another version of LLVM.
    pub fn explain(&self, mut error: Box<Error>) -> Box<Error> {
        let producer = String::from_utf8_lossy(&self.producer);
        let major = producer.strip_prefix("LLVM").and_then(|version| version.split('.').next()?.parse::<u32>().ok());
        if let Some(major) = major.filter(|major| !VERSIONS.contains(major)) {
            let (first, last) = VERSIONS.into_inner();
            error.message += &format!("; this file is from LLVM {major}, and only {first} to {last} are supported");
        }
        error
    }
}

/// The file up to the end of the bitcode in it, and where that starts.
fn unwrap(bytes: &[u8]) -> Result<(&[u8], usize)> {
    if !bytes.starts_with(&WRAPPER_MAGIC) {
        return Ok((bytes, 0));
    }
    if let [_magic, _version, start, size, ..] = *bytes.as_chunks().0 {
        let [start, size] = [start, size].map(|word| u32::from_le_bytes(word) as usize);
        if let Some(bytes) = start.checked_add(size).and_then(|end| bytes.get(..end))
            && start.is_multiple_of(4)
        {
            return Ok((bytes, start));
        }
    }
    fail(0, "the wrapper names bytes that are not in the file, which may have been cut short")
}

/// Checks the epoch, and returns the producer.
fn identification(extent: Extent) -> Result<Vec<u8>> {
    let mut producer = Vec::new();
    extent.for_each_record(BlockInfo::NONE, |record| match IdentificationCode::from_number(record.code) {
        Some(IdentificationCode::Producer) => record.text_into(&mut producer),
        Some(IdentificationCode::Epoch) => match record.u64()? {
            EPOCH => Ok(()),
            epoch => record.fail(format!("bitcode of epoch {epoch} is not supported")),
        },
        None => record.unsupported("identification"),
    })?;
    Ok(producer)
}

fn string_table(extent: Extent<'_>) -> Result<&[u8]> {
    match extent.enter(BlockInfo::NONE).next(&mut Vec::new())? {
        Entry::Record(record) if record.code == STRING_CODE => Ok(record.blob),
        _ => fail(extent.offset(), "the string table is malformed"),
    }
}
