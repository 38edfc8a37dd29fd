//! Where each instruction was in the text that it was parsed from.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::{Global, Inst, Module};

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
    pub(super) fn new(source: &[u8], module: &Module, by_function: &[Vec<u32>]) -> Self {
        let mut offsets = SecondaryMap::new();
        for (func, insts) in module.functions.iter().zip(by_function) {
            offsets[func.global()] = insts.clone();
        }
        let after_newlines = memchr::memchr_iter(b'\n', source).map(|newline| newline as u32 + 1);
        Self { offsets, line_starts: std::iter::once(0).chain(after_newlines).collect() }
    }

    /// Where `inst` of `function` starts. `None` if it was made after parsing.
    pub fn get(&self, function: Global, inst: Inst) -> Option<Span> {
        let offset = *self.offsets[function].get(inst.index())?;
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Some(Span { offset: offset as usize, line, column: (1 + offset - self.line_starts[line - 1]) as usize })
    }
}
