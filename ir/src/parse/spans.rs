//! Where each instruction was in the text that it was parsed from.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::{Global, Inst};

const UNKNOWN: u32 = u32::MAX;

/// The start of an instruction in a text.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Span {
    /// The place in bytes from the start of the text.
    pub offset: usize,
    /// The line, from 1.
    pub line: usize,
    /// The column in bytes, from 1.
    pub column: usize,
}

/// A side table from instructions to their places in the text. Indices never move, so it stays true as passes run.
#[derive(Clone, Debug, Default)]
pub struct SourceSpans {
    /// By function, and then by instruction.
    offsets: SecondaryMap<Global, Vec<u32>>,
    line_starts: Vec<u32>,
}

impl SourceSpans {
    /// A table for `source`, given the byte at which each instruction starts. A text has at most 4 GiB.
    pub fn new(source: &[u8], starts: impl IntoIterator<Item = (Global, Inst, usize)>) -> Self {
        let mut offsets = SecondaryMap::<Global, Vec<u32>>::new();
        for (function, inst, offset) in starts.into_iter().filter(|start| start.2 < source.len()) {
            let offsets = &mut offsets[function];
            offsets.resize(offsets.len().max(inst.index() + 1), UNKNOWN);
            offsets[inst.index()] = offset as u32;
        }
        let after_newlines = memchr::memchr_iter(b'\n', source).map(|newline| newline as u32 + 1);
        Self { offsets, line_starts: std::iter::once(0).chain(after_newlines).collect() }
    }

    /// Where `inst` of `function` starts. `None` if it was made after parsing.
    pub fn get(&self, function: Global, inst: Inst) -> Option<Span> {
        let offset = *self.offsets[function].get(inst.index()).filter(|&&offset| offset != UNKNOWN)?;
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Some(Span { offset: offset as usize, line, column: (1 + offset - self.line_starts[line - 1]) as usize })
    }
}
